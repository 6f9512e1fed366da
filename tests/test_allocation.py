"""Allocations, rejections and timed waits from Python policies, and what those policies observe."""

import math
import re
from statistics import mean, stdev

import pytest
from conftest import ROOT, query_rows
from python_package import mecsim


def create_scenario(edge=(), task=(), arrivals=("0 s",), **settings):
    return {
        "cells": [{"edge": {"speed": "10 GHz", "sharing": "fair", "min_speed": "1 GHz", **dict(edge)}}],
        "workloads": [
            {"from": "controller", "arrivals": {"at": list(arrivals)}, "task": {"work": "10 Gcycles", **dict(task)}}
        ],
        **settings,
    }


@pytest.fixture
def run_policy(tmp_path):
    """Returns a function that runs one policy and returns the rows of `sql`."""

    def run(scenario, policy, sql="SELECT status, end_s FROM jobs ORDER BY job_id"):
        database = tmp_path / f"{len(list(tmp_path.glob('*.db')))}.db"
        mecsim.run(scenario, [policy if isinstance(policy, str) else ("own", policy)], database)
        return query_rows(database, sql)

    return run


def test_policy_overrides_default_allocation_of_task(run_policy):
    scenario = create_scenario(task={"cpu_share": 0.5, "speed": "5 GHz"})
    sql = "SELECT compute_s, cpu_share, reduced_speed_hz FROM parts"
    assert run_policy(scenario, lambda decision: decision.nodes[0], sql) == [(4, 0.5, 5e9)]
    assert run_policy(scenario, lambda _: mecsim.Part(0, cpu_share=0.25, speed_hz=8e9), sql) == [(5, 0.25, 8e9)]


def test_forecast_includes_default_allocation(run_policy):
    forecasts = []

    def record_forecast(decision):
        forecasts.append(decision.nodes[0].finish_s)
        return 0

    run_policy(create_scenario(task={"cpu_share": 0.8, "speed": "5 GHz"}, arrivals=["0 s"] * 2), record_forecast)
    assert forecasts == pytest.approx([2 / 0.8, 2 / 0.5])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (mecsim.Part(0, cpu_share=math.nan), "`cpu_share` is nan, expected 1e-12 to 1"),
        (mecsim.Part(0, cpu_share=-0.5), "`cpu_share` is -0.5, expected 1e-12 to 1"),
        (mecsim.Part(0, cpu_share=1.5), "`cpu_share` is 1.5, expected 1e-12 to 1"),
        (mecsim.Part(0, speed_hz=5e8), "`speed_hz` is 500000000, expected 1000000000 to 10000000000 on edge0"),
        (mecsim.Part(0, speed_hz=math.inf), "`speed_hz` is inf, expected 1000000000 to"),
        (mecsim.Part(0, speed_hz=math.nan), "`speed_hz` is nan, expected 1000000000 to"),
        (mecsim.WaitUntil(1), "`until_s` is 1, expected above the current time, 1,"),
        (mecsim.WaitUntil(0), "`time_s` is 0, expected a time after"),
        (mecsim.WaitUntil(math.inf), "`until_s` is inf"),
        (mecsim.Reject(1), "`task` is 1, expected 0 to 0"),
    ],
)
def test_invalid_answer_names_value_and_range(run_policy, answer, message):
    with pytest.raises(mecsim.MecsimError, match=re.escape(message)):
        run_policy(create_scenario(arrivals=["1 s"]), lambda _: answer)


def test_cpu_share_on_queueing_node_is_invalid(run_policy):
    with pytest.raises(mecsim.MecsimError, match=r"`cpu_share` is 0\.5, expected 0 on edge0"):
        run_policy(create_scenario(edge={"sharing": "fifo"}), lambda _: mecsim.Part(0, cpu_share=0.5))


@pytest.mark.parametrize(
    ("allocation", "message"),
    [
        ({"bandwidth_share": -0.1}, "`bandwidth_share` is -0.1, expected 0 to 1"),
        ({"bandwidth_share": math.nan}, "`bandwidth_share` is nan, expected 0 to 1"),
        ({"transmit_power_w": 1.5}, "`transmit_power_w` is 1.5, expected 0 to 1,"),
    ],
)
def test_invalid_radio_allocation_names_value_and_range(run_policy, allocation, message):
    with pytest.raises(mecsim.MecsimError, match=re.escape(message)):
        run_policy(ROOT / "scenarios" / "published" / "lodco.yaml", lambda _: mecsim.Part(0, **allocation))


def test_rejection_drops_job_and_gets_feedback(run_policy):
    outcomes = {}

    class RejectSecond:
        def __call__(self, decision):
            return mecsim.Reject(1) if len(decision.tasks) == 2 else 0

        def feedback(self, feedback):
            outcomes[feedback.decision_id] = (feedback.job_id, feedback.status)

    assert run_policy(create_scenario(arrivals=["2 s"] * 2), RejectSecond) == [("done", 3), ("dropped", 2)]
    assert outcomes == {1: (1, "dropped"), 2: (0, "done")}


@pytest.mark.parametrize(("settings", "end_s"), [({}, 3.25), ({"slot": "500 ms"}, 3.5)])
def test_timed_wait_calls_policy_again(run_policy, settings, end_s):
    def wait_then_place(decision):
        return 0 if decision.now_s >= 2.25 else mecsim.WaitUntil(2.25)

    assert run_policy(create_scenario(**settings), wait_then_place) == [("done", end_s)]


def test_timed_wait_does_not_extend_episode(run_policy):
    def wait_for_batch(decision):
        return mecsim.WaitUntil(1000) if decision.now_s == 0 else 0

    assert run_policy(create_scenario(arrivals=["0 s", "1 s"]), wait_for_batch, "SELECT measured_s FROM summary") == [
        (3,)
    ]


def test_policy_sees_delayed_load(run_policy):
    """The first task runs from 0 to 1 s, and the others are rejected. At time t the policy sees time t - 0.5 s."""
    observations = []

    def record_load(decision):
        observations.append((decision.nodes[0].load_s, decision.nodes[0].part_count))
        return mecsim.REJECT if decision.now_s else 0

    arrivals = ["0 s", "0.25 s", "0.5 s", "1.25 s", "1.5 s"]
    run_policy(create_scenario(arrivals=arrivals, observation={"delay": "0.5 s"}), record_load)
    assert observations == [(0, 0), (0, 0), (1, 1), (0.25, 1), (0, 0)]


def test_work_error_changes_observations_only(run_policy):
    estimates = []

    def record_work(decision):
        estimates.append(decision.task.work_cycles / 1e10)
        assert decision.nodes[0].run_s == pytest.approx(estimates[-1])
        return 0

    edge, arrivals = {"energy": "1 nJ/cycle"}, [f"{2 * i} s" for i in range(3000)]
    sql = "SELECT work_cycles, delay_s, energy_j, reward FROM tasks"
    actual = run_policy(create_scenario(edge, {"work_error": 0.3}, arrivals), record_work, sql)
    assert actual == run_policy(create_scenario(edge, {}, arrivals), "edge", sql)
    assert (mean(estimates), stdev(estimates)) == pytest.approx((1, 0.3), abs=0.02)


def test_random_speeds_differ_by_node_and_replication_only(tmp_path):
    edge = {"count": 200, "speed": {"uniform": ["2 GHz", "4 GHz"]}}
    database = tmp_path / "results.db"
    mecsim.run(create_scenario(edge, replications=2), ["edge", "heft"], database)
    sql = "SELECT speed_hz FROM nodes JOIN runs USING (run_id) WHERE policy = ? ORDER BY replication, node"
    speeds = [speed for (speed,) in query_rows(database, sql, "edge")]
    assert speeds == [speed for (speed,) in query_rows(database, sql, "heft")]
    assert len(set(speeds)) == 400
    assert (mean(speeds), stdev(speeds)) == pytest.approx((3e9, 2e9 / math.sqrt(12)), rel=0.08)
    sql = "SELECT delay_s FROM jobs JOIN runs USING (run_id) WHERE policy = 'heft' ORDER BY replication"
    assert query_rows(database, sql) == [(pytest.approx(1e10 / max(speeds[i : i + 200])),) for i in (0, 200)]


def test_environment_has_the_speeds_of_its_replication(tmp_path):
    scenario = create_scenario({"speed": {"uniform": ["2 GHz", "4 GHz"]}}, replications=2)
    mecsim.run(scenario, ["edge"], tmp_path / "results.db")
    environment = mecsim.ScheduleEnv(scenario)
    for replication, delay_s in query_rows(tmp_path / "results.db", "SELECT replication, mean_delay_s FROM summary"):
        environment.reset(options={"replication": replication})
        info = environment.step(0)[-1]
        assert [payment.delay_s for payment in info["paid"]] == [pytest.approx(delay_s)]


def test_random_harvest_is_drawn_for_each_slot(run_policy):
    powers, charges = [], []

    def record_battery(decision):
        powers.append(decision.nodes[0].harvest_power_w)
        charges.append(decision.nodes[0].battery * decision.nodes[0].battery_j)
        return mecsim.REJECT

    device = {"speed": "1 GHz", "battery": "1 kJ", "battery_initial": 0, "harvest_power": {"uniform": ["0 W", "2 W"]}}
    workload = {"arrivals": {"periodic": "100 ms", "phase": "0 s"}, "task": {"work": "1 Mcycles"}}
    scenario = {"duration": "50 s", "slot": "100 ms", "cells": [{"devices": device}], "workloads": [workload]}
    run_policy(scenario, record_battery)
    assert len(set(powers)) == 500
    assert mean(powers) == pytest.approx(1, abs=0.1)
    assert charges == pytest.approx([0.1 * sum(powers[:slot]) for slot in range(500)])


@pytest.mark.parametrize(
    ("path", "values", "expected_delays_s"),
    [
        ("workloads.0.task.cpu_share", [0.5, 0.25], [4, 6]),
        ("workloads.0.task.bandwidth_share", [0.5, 0.25], [4, 6]),
        ("workloads.0.task.speed", ["1 GHz", "500 MHz"], [4, 6]),
        ("slot", ["1 s", "1.5 s"], [4, 6]),
        ("cells.0.edge.sharing", ["fair_per_source", "none"], [3.5, 3]),
    ],
)
def test_sweep_over_allocation_keys(tmp_path, path, values, expected_delays_s):
    """Two tasks of one device, each of which would take 1 s to upload and 1 s to compute if it were alone."""
    edge = {"speed": "1 GHz", "min_speed": "100 MHz", "sharing": "fair"}
    scenario = {
        "cells": [{"devices": {"speed": "1 GHz"}, "radio": {"rate": "8 Mbps"}, "edge": edge}],
        "workloads": [{"arrivals": {"at": ["0 s", "0 s"]}, "task": {"size": "1 MB", "work": "1 Gcycles"}}],
        "sweep": {path: values},
    }
    summary = mecsim.run(scenario, ["edge"], tmp_path / "results.db").summary
    assert summary.mean_delay_s.tolist() == pytest.approx(expected_delays_s)
