"""mecsim.Simulation: steps, snapshots, redrawn arrivals, plans, and the state that decisions and feedback expose."""

import math
import random
import re
import statistics
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from python_package import mecsim
from random_scenarios import generate_scenario
from service_scenarios import MOVEMENT
from service_scenarios import generate_scenario as generate_service_scenario
from test_abi import STRUCTS

TIERS = ("local", "edge", "cloud")
# The device is node 2; the edge server is node 0, and the cloud node 1.
SYSTEM = {
    "cells": [
        {
            "devices": {"speed": "1 GHz", "energy": "1 nJ/cycle"},
            "radio": {"rate": "8 Mbps", "energy": "100 nJ/bit"},
            "edge": {"speed": "4 GHz", "energy": "2 nJ/cycle"},
            "uplink": {"rate": "4 Mbps", "energy": "50 nJ/bit"},
        }
    ],
    "cloud": {"speed": "8 GHz", "energy": "4 nJ/cycle"},
}
TASK = {"size": "1 MB", "work": "1 Gcycles"}
FORK = {
    "tasks": [
        {"name": "a", "work": "1 Gcycles"},
        {"name": "b", "work": "4 Gcycles"},
        {"name": "c", "work": "2 Gcycles", "pin": "device"},
    ],
    "edges": [{"from": "a", "to": "b", "data": "1 MB"}, {"from": "a", "to": "c"}],
}


def create_scenario(arrivals, **keys):
    return SYSTEM | {"workloads": [{"arrivals": arrivals, "task": TASK}]} | keys


def choose_answer(decision):
    """A function of the whole decision, so that any difference in the state changes what follows."""
    rng = random.Random(repr((decision.id, decision.now_s, decision.task[1:], decision.nodes)))
    draw = rng.random()
    if draw < 0.1:
        return mecsim.WaitUntil(decision.now_s + 0.2)
    return mecsim.REJECT if draw < 0.13 else rng.choice(decision.nodes)


def record_steps(simulation, decision, step_limit=math.inf):
    steps = []
    while decision and len(steps) < step_limit:
        state = repr((decision.id, decision.now_s, list(decision.tasks), decision.nodes, decision.unusable))
        decision, feedback = simulation.step(choose_answer(decision))
        steps.append((state, repr(feedback)))
    return decision, steps


def assert_snapshots_continue_exactly(scenario, rng):
    simulation = mecsim.Simulation(scenario)
    _, expected = record_steps(simulation, simulation.reset(seed=1))
    decision, snapshots, step_index = simulation.reset(seed=1), {}, 0
    for next_index in sorted({rng.randrange(len(expected)) for _ in range(3)}):
        decision, _ = record_steps(simulation, decision, next_index - step_index)
        snapshots[step_index := next_index] = simulation.snapshot()
    for step_index in rng.sample(sorted(snapshots), len(snapshots)):
        record_steps(simulation, simulation.reset(replication=step_index), 20)
        record_steps(simulation, simulation.restore(snapshots[step_index], seed=step_index), 20)
        assert record_steps(simulation, simulation.restore(snapshots[step_index]))[1] == expected[step_index:]


@pytest.mark.parametrize("seed", range(12))
def test_restored_snapshot_continues_exactly(seed):
    rng = random.Random(seed)
    scenario = generate_scenario(rng, with_mobility_and_faults=seed % 3 > 0)
    if seed % 4 == 0:
        scenario["slot"] = "50 ms"
    assert_snapshots_continue_exactly(scenario, rng)


@pytest.mark.parametrize("seed", range(8))
def test_restored_snapshot_continues_exactly_with_services(seed):
    scenario = generate_service_scenario(seed, ["mobility", "battery"][: seed % 3]) | {
        "duration": "8 s",
        "warmup": None,
    }
    assert_snapshots_continue_exactly(scenario, random.Random(seed))


@pytest.mark.parametrize("access", ["tdma", "ofdma"])
def test_restored_snapshot_continues_exactly_with_interference(access):
    radio = {"bandwidth": "5 MHz", "channel": 1, "access": access, "fading": "rayleigh", "transmit_queue": "fifo"}
    scenario = {
        "duration": "4 s",
        "handover": {"interval": "200 ms"},
        "cells": [{"count": 3, "positions": {"grid": "200 m"}, "radio": radio, "edge": {"speed": "8 GHz"}}],
        "devices": {"count": 9, "speed": "1 GHz", "positions": {"random": ["300 m", "300 m"]}, "movement": MOVEMENT},
        "workloads": [{"arrivals": {"poisson": "2/s"}, "task": {"size": "100 kB", "work": "200 Mcycles"}}],
    }
    assert_snapshots_continue_exactly(scenario, random.Random(access))


def test_snapshot_rewinds_a_streamed_trace(tmp_path):
    row_count = 70_000
    (tmp_path / "trace.csv").write_text("time [s]\n" + "".join(f"{2 * i}\n" for i in range(row_count)))
    scenario = create_scenario({"trace": str(tmp_path / "trace.csv")})
    assert "streamed" in mecsim.check(scenario)
    simulation = mecsim.Simulation(scenario)

    def list_arrivals_s(decision):
        times_s = [decision.task.arrival_s]
        return times_s + [simulation.step(0)[0].task.arrival_s for _ in range(5000)]  # More than one block.

    first = simulation.reset()
    snapshot = simulation.snapshot()
    expected = [first.now_s + 2 * i for i in range(5001)]
    assert list_arrivals_s(first) == expected
    assert list_arrivals_s(simulation.restore(snapshot)) == expected
    assert list_arrivals_s(simulation.restore(snapshot, seed=1)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_steps_match_study(seed, tmp_path):
    scenario = generate_scenario(random.Random(seed), with_mobility_and_faults=seed % 2 == 1)
    scenario |= {"replications": 2, "episodes": 2}
    jobs = mecsim.run(scenario, [choose_answer], tmp_path / "results.db").table("jobs")
    simulation, delays_s = mecsim.Simulation(scenario), set()
    decision = simulation.reset(replication=1, episode=1)
    while decision:
        decision, feedback = simulation.step(choose_answer(decision))
        delays_s |= {item.delay_s for item in feedback}
    assert delays_s - {math.inf} == set(jobs.query("replication == 1 and episode == 1").delay_s.dropna())


def list_future_arrivals(simulation, decision, count=math.inf):
    arrivals = []
    while len(arrivals) < count and (decision := simulation.step(mecsim.REJECT)[0]):
        arrivals.append((decision.task.arrival_s, decision.task.source))
    return arrivals


@pytest.mark.parametrize("keys", [{}, {"slot": "300 ms"}])
@pytest.mark.parametrize(
    "arrivals",
    [
        {"periodic": "700 ms"},
        {"periodic": "100 ms", "phase": "0 s"},
        {"periodic": "1 s", "start_time": "3 s"},
        {"periodic": "1 s", "on_time": "2 s", "off_time": "2 s"},
        {"interval": "1 s"},
        {"at": ["0 s", "1 s", "1 s", "2 s", "5 s", "9 s"]},
    ],
    ids=str,
)
def test_redraw_keeps_deterministic_arrivals(arrivals, keys):
    scenario = create_scenario(arrivals, duration="10 s", **keys)
    simulation = mecsim.Simulation(scenario, overrides={"cells.0.devices.count": 3})
    decision = simulation.reset()
    for _ in range(8):
        if decision.now_s > 2 or decision.id > 4:
            snapshot = simulation.snapshot()
            expected = list_future_arrivals(simulation, decision)
            assert list_future_arrivals(simulation, simulation.restore(snapshot, seed=3)) == expected
            simulation.restore(snapshot)
        decision, _ = simulation.step(mecsim.REJECT)


@pytest.mark.parametrize(
    ("arrivals", "expected_wait_s"),
    [
        ({"poisson": "2/s"}, lambda now_s, last_s: 0.5),
        ({"interval": {"uniform": ["0 s", "4 s"]}}, lambda now_s, last_s: (last_s + 4 - now_s) / 2),
        ({"periodic": "1 s", "phase": "0 s", "probability": 0.25}, lambda now_s, last_s: math.ceil(now_s) + 3 - now_s),
    ],
)
def test_redrawn_arrival_has_its_conditional_mean(arrivals, expected_wait_s):
    simulation = mecsim.Simulation(create_scenario(arrivals, duration="1000 s"))
    last_s = simulation.reset().now_s
    # A wait moves the time past the last arrival.
    decision, _ = simulation.step(mecsim.WaitUntil(last_s + 0.4))
    last_s, now_s, snapshot = decision.tasks[-1].arrival_s, decision.now_s, simulation.snapshot()

    def measure_wait_s(seed):
        decision = simulation.restore(snapshot, seed=seed)
        while decision.now_s == now_s:
            decision, _ = simulation.step(mecsim.REJECT)
        return decision.now_s - now_s

    waits_s = [measure_wait_s(seed) for seed in range(1000)]
    error_s = statistics.stdev(waits_s) / math.sqrt(1000)
    assert statistics.fmean(waits_s) == pytest.approx(expected_wait_s(now_s, last_s), abs=4 * error_s)
    assert measure_wait_s(7) == waits_s[7]


def test_redraw_changes_the_jobs_of_a_closed_loop():
    workload = {"arrivals": {"think_time": "1 s"}, "task": {"work": {"exponential": "1 Gcycles"}}}
    simulation = mecsim.Simulation(SYSTEM | {"workloads": [workload], "duration": "100 s"})
    simulation.reset()
    snapshot, work_cycles = simulation.snapshot(), []
    for seed in (None, 1, 2, 1):
        simulation.restore(snapshot, seed=seed)
        work_cycles.append(simulation.step(0)[0].task.work_cycles)
    assert len(set(work_cycles)) == 3 and work_cycles[1] == work_cycles[3]


def test_feedback_divides_energy():
    simulation = mecsim.Simulation(create_scenario({"at": ["0 s"]}))
    simulation.reset()
    decision, [feedback] = simulation.step({2: 0.5, 1: 0.5})
    assert (decision, feedback.status, feedback.source, feedback.agent, feedback.cell) == (None, "done", 2, 0, 0)
    # The device computes half, and sends 4 Mbit at 100 nJ each.
    expected = (0.5 + 0.4, 0.2, 2, 3.1)
    assert (
        feedback.device_energy_j,
        feedback.network_energy_j,
        feedback.server_energy_j,
        feedback.energy_j,
    ) == pytest.approx(expected)


def test_decision_has_queue_lengths():
    simulation = mecsim.Simulation(create_scenario({"at": ["0 s"] * 5 + ["0.5 s"]}))
    simulation.reset()
    for node in (2, 2, 2, 0, 0):
        decision, _ = simulation.step(node)
    device, edge, _ = decision.nodes
    assert (device.part_count, device.queue_length) == (3, 2)
    assert (edge.part_count, edge.queue_length, edge.route_transfer_count) == (2, 0, 2)


def create_fork_simulation():
    return mecsim.Simulation(SYSTEM | {"workloads": [{"arrivals": {"at": ["0 s"]}, "dag": FORK}]})


def test_decision_has_the_whole_dag():
    simulation = create_fork_simulation()
    decision = simulation.reset()
    assert [(task.name, task.work_cycles) for task in decision.job.tasks] == [("a", 1e9), ("b", 4e9), ("c", 2e9)]
    assert decision.job.edges == [(0, 1, 8e6), (0, 2, 0)]
    assert [decision.get_run_time_s(index, 0) for index in range(3)] == [0.25, 1, math.inf]
    assert [decision.get_transfer_time_s(2, node, 8e6) for node in range(3)] == [1, 2, 0]
    with pytest.raises(mecsim.BadInput, match="task_index=3"):
        decision.get_run_time_s(3, 0)
    decision, _ = simulation.step(2)
    assert [(task.node, task.is_computed) for task in decision.job.tasks] == [(2, True), (-1, False), (-1, False)]
    with pytest.raises(mecsim.BadInput, match="task 0 of job 0 has been placed"):
        simulation.step(mecsim.Plan([2, 0, 2]))


def test_plan_places_the_whole_job():
    simulation = create_fork_simulation()
    simulation.reset()
    for parts, message in (([2, 0], "2 parts, expected 3"), ([2, 0, 0], "excluded by its `pin`")):
        with pytest.raises(mecsim.BadInput, match=message):
            simulation.step(mecsim.Plan(parts))
    decision, feedback = simulation.step(mecsim.Plan([2, 1, mecsim.Part(2)]))
    # a takes 1 s, its data 2 s, and b 0.5 s.
    assert (decision, [(item.decision_id, item.delay_s) for item in feedback]) == (None, [(1, 3.5)] * 3)


@pytest.mark.parametrize("seed", range(4))
def test_every_planned_task_gets_feedback(seed, tmp_path):
    class Planner:
        def __call__(self, decision):
            job = decision.job
            if decision.task.job_id in planned:  # A retry.
                open_counts[decision.id] = 1
                return decision.nodes[0]
            planned.add(decision.task.job_id)
            open_counts[decision.id] = len(job.tasks)
            return mecsim.Plan([rng.choice(decision.nodes) for _ in job.tasks])

        def feedback(self, feedback):
            if feedback.decision_id:
                open_counts[feedback.decision_id] -= 1

    rng, open_counts, planned = random.Random(seed), {}, set()
    scenario = generate_scenario(rng, with_mobility_and_faults=True) | {"episodes": 1, "replications": 1}
    mecsim.run(scenario, [Planner], tmp_path / "results.db")
    assert set(open_counts.values()) == {0}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({0: math.nan}, "`share` is nan, expected 0 to 1"),
        ({0: -0.5, 2: 1.5}, "`share` is -0.5, expected 0 to 1"),
        (mecsim.Part(0, cpu_share=2), "`cpu_share` is 2, expected .* to 1"),
        (9, "`node` is 9, expected 0 to 2"),
        (np.zeros(3), "invalid answer array"),
    ],
)
def test_invalid_answer_leaves_the_simulation_unchanged(answer, message):
    simulation = mecsim.Simulation(create_scenario({"at": ["0 s"]}))
    decision = simulation.reset()
    with pytest.raises(mecsim.BadInput, match=message):
        simulation.step(answer)
    assert len(decision.tasks) == 1
    assert simulation.step(0)[1][0].delay_s == 1.25
    with pytest.raises(mecsim.MecsimError, match="has expired"):
        decision.job_for(0)
    with pytest.raises(mecsim.MecsimError, match="call reset"):
        simulation.step(0)


def test_overrides_persist_and_snapshots_keep_theirs():
    simulation = mecsim.Simulation(create_scenario({"poisson": "1/s"}, duration="100 s"))
    first = simulation.reset()
    snapshot = simulation.snapshot()
    second = simulation.reset(overrides={"cells.0.edge.speed": "2 GHz"})
    assert [second.nodes[1].run_s, simulation.reset().nodes[1].run_s] == [0.5, 0.5]
    assert simulation.restore(snapshot).nodes == first.nodes
    assert simulation.reset().now_s == second.now_s != first.now_s
    with pytest.raises(mecsim.BadInput, match="this simulation's snapshot"):
        create_fork_simulation().restore(snapshot)


def test_snapshot_recovers_from_a_failure():
    simulation = mecsim.Simulation(create_scenario({"periodic": "100 ms"}, duration="10 s", backlog_limit=5))
    simulation.reset()
    snapshot = simulation.snapshot()
    with pytest.raises(mecsim.MecsimError, match="overloaded"):
        for _ in range(100):
            simulation.step(2)
    assert len(list_future_arrivals(simulation, simulation.restore(snapshot))) == 99


def test_snapshot_is_refused_on_ns3():
    try:
        simulation = mecsim.Simulation(create_scenario({"at": ["0 s"]}, network="ns3"))
        simulation.reset()
    except mecsim.MecsimError as error:
        pytest.skip(str(error))
    with pytest.raises(mecsim.BadInput, match="ns-3 has no snapshots"):
        simulation.snapshot()


RADIO_SCENARIO = {
    "cells": [
        {
            "positions": {"at": [["0 m", "0 m"]]},
            "radio": {
                "bandwidth": "2 MHz",
                "access": "ofdma",
                "transmit_power": "1 W",
                "reference_loss": "40 dB",
                "path_loss_exponent": 3,
                "noise": "1e-13 W",
            },
            "edge": {"speed": "1 GHz"},
        }
    ],
    "devices": {"speed": "1 GHz", "positions": {"at": [["100 m", "0 m"]]}},
    "workloads": [{"task": {"size": "10 Mbit", "work": "1 Mcycles"}}],
}


def test_radio_is_observed_and_allocated():
    simulation = mecsim.Simulation(RADIO_SCENARIO)
    edge = simulation.reset().nodes[1]
    assert (edge.channel_gain * 1e10, edge.max_transmit_power_w) == pytest.approx((1, 1))
    with pytest.raises(mecsim.BadInput, match="`transmit_power_w` is 2, expected 0 to 1"):
        simulation.step(mecsim.Part(edge, transmit_power_w=2))
    with pytest.raises(mecsim.BadInput, match=r"`bandwidth_share` is -0\.1, expected 0 to 1"):
        simulation.step(mecsim.Part(edge, bandwidth_share=-0.1))
    _, [feedback] = simulation.step(mecsim.Part(edge, bandwidth_share=0.5, transmit_power_w=0.25))
    upload_s = 10 / math.log2(501)  # At 0.25 W, the SNR over half of the band is 500.
    assert (feedback.delay_s, feedback.device_energy_j) == pytest.approx((upload_s + 0.001, 0.25 * upload_s))
    env = mecsim.ScheduleEnv(RADIO_SCENARIO, allocation=["bandwidth_share", "transmit_power"])
    env.reset()
    assert env.step((1, [0.5, 0.25]))[4]["paid"][0].delay_s == feedback.delay_s


def test_warm_instances_are_observed():
    workload = {"from": "controller", "arrivals": {"at": ["0 s", "1 s", "9 s"]}}
    simulation = mecsim.Simulation(
        {
            "services": [{"name": "detector", "startup_time": "3 s"}],
            "cells": [{"edge": {"count": 2, "speed": "1 GHz"}}],
            "workloads": [workload | {"task": {"service": "detector", "work": "1 Gcycles"}}],
        }
    )
    decision, observed = simulation.reset(), []
    for _ in range(3):
        observed.append([(node.is_warm, node.cold_start_s) for node in decision.nodes])
        decision, _ = simulation.step(decision.nodes[0])
    assert observed == [[(False, 3), (False, 3)], [(False, 2), (False, 3)], [(True, 0), (False, 3)]]


def test_nodes_have_the_values_of_the_c_struct():
    device = {"speed": "1 GHz", "min_speed": "300 MHz", "battery": "5 J", "harvest_power": "2 W", "sharing": "fair"}
    decision = mecsim.Simulation(create_scenario({"at": ["0 s"]}), overrides={"cells.0.devices": device}).reset()
    names = [field.name for field in STRUCTS["mecsim_node"] if not field.name.endswith(("padding", "reserved"))]
    for node, row in zip(decision.nodes, mecsim._structs.NODE.iter_unpack(decision._table), strict=True):
        expected = dict(zip(names, row, strict=True))
        assert expected.pop("level_count") == len(node.levels_hz)
        assert node._asdict() == expected | {"tier": TIERS[expected["tier"]], "levels_hz": node.levels_hz}


def test_node_table_uses_transmit_power_of_task():
    nodes = [
        mecsim.Simulation(RADIO_SCENARIO, overrides={"workloads.0.task": TASK | {"transmit_power": power}})
        .reset()
        .nodes[1]
        for power in ("1 W", "100 mW")
    ]
    for node, power_w in zip(nodes, (1, 0.1), strict=True):
        assert node.up_rate_bps == pytest.approx(2e6 * math.log2(1 + power_w * node.channel_gain / 1e-13))
        assert node.energy_j == pytest.approx(power_w * 8e6 / node.up_rate_bps)


def test_rollout_example_prints_both_rewards(tmp_path):
    command = [sys.executable, ROOT / "examples" / "rollout.py", "2", "1"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    rollout, greedy = map(float, re.fullmatch(r"replication 0: rollout (\S+), greedy (\S+)\n", output).groups())
    assert rollout == pytest.approx(greedy, abs=0.1) and greedy > 0.2


def test_nodes_have_the_speeds_of_their_episode():
    simulation = mecsim.Simulation(create_scenario({"at": ["0 s"]}, training={"cloud.speed": "2 GHz"}))
    unread = simulation.reset()
    snapshot = simulation.snapshot()
    decisions = [simulation.reset(replication=0), unread, simulation.restore(snapshot), simulation.reset(episode=1)]
    assert [decision.nodes[-1].speed_hz for decision in decisions] == [8e9, 2e9, 2e9, 8e9]
