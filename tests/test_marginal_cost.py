"""The rules `marginal-cost` and `drift-plus-penalty`, against hand derivations and against `greedy`."""

import json

import pytest
from conftest import ROOT, query_rows

# An upload takes 1 s alone. A task takes 10 s on its device and 1 ms on the edge.
TWO_UPLOADS = """
objective: {deadline: 1, energy: 0.1}
cells:
  - devices: {count: 2, speed: 1 MHz, energy: 1 nJ/bit}
    radio: {rate: 8 Mbps, energy: 10 nJ/bit}
    edge: {speed: 10 GHz, sharing: none}
workloads:
  - {name: first, from: [device0], deadline: 1.2 s, task: &task {size: 1 MB, work: 10 Mcycles}}
  - {name: second, from: [device1], arrivals: {at: [0.1 s]}, deadline: 2.5 s, task: *task}
"""


@pytest.fixture
def run_policies(mecsim, tmp_path):
    """Runs one replication of a scenario, given by name or as YAML text. Returns a query function."""

    def run(scenario, policies, *settings):
        if "\n" in scenario:
            (tmp_path / "scenario.yaml").write_text(scenario)
            scenario = "scenario.yaml"
        (tmp_path / "results.db").unlink(missing_ok=True)
        settings = ("replications=1", f"policies={json.dumps(policies)}", *settings)
        mecsim("run", scenario, "-j", 1, *(f"--set={setting}" for setting in settings))
        return lambda sql: query_rows(tmp_path / "results.db", sql)

    return run


STATUS_SQL = "SELECT status FROM jobs ORDER BY job_id"
REWARD_SQL = "SELECT policy, mean_reward FROM summary"


def test_an_upload_that_would_make_an_earlier_task_late_stays_on_its_device(run_policies):
    """Sharing the radio would meet the second deadline and miss the first, at more energy."""
    assert run_policies(TWO_UPLOADS, ["greedy"])(STATUS_SQL) == [("late",), ("done",)]
    without_priority = {"name": "marginal-cost", "upload_priority": False}
    assert run_policies(TWO_UPLOADS, [without_priority])(STATUS_SQL) == [("done",), ("late",)]


def test_upload_priority_meets_both_deadlines(run_policies):
    """The first upload takes 0.88 s with the whole radio, and the second then takes 0.75 s."""
    assert run_policies(TWO_UPLOADS, ["marginal-cost"])(STATUS_SQL) == [("done",), ("done",)]


def test_speed_and_split_are_chosen_together(run_policies):
    """At 500 MHz the device finishes half the task at 0.25 nJ/cycle, and the edge takes the rest at 0.8 nJ/cycle."""
    scenario = """
cells:
  - devices: {speed: 1 GHz, speed_levels: [500 MHz, 1 GHz], capacitance: 1e-27}
    radio: {rate: 1 Gbps, sharing: none}
    edge: {speed: 10 GHz, energy: 0.8 nJ/cycle, sharing: none}
workloads: [{deadline: 1 s, task: {size: 1 kB, work: 1 Gcycles}}]
"""
    for name in ("marginal-cost", "drift-plus-penalty"):
        assert run_policies(scenario, [name])("SELECT energy_j FROM jobs") == [(pytest.approx(0.125 + 0.4),)]


def test_transmit_power_falls_where_the_deadline_allows(run_policies):
    scenario = """
objective: {deadline: 1, energy: 1, energy_scope: device}
cells: [{positions: {grid: 100 m}, radio: {bandwidth: 1 MHz}, edge: {speed: 10 GHz}}]
devices: {speed: 1 GHz, positions: {random: [50 m, 50 m]}}
workloads: [{deadline: 100 s, task: {size: 1 MB, work: 1 Mcycles, pin: edge}}]
"""
    query = run_policies(scenario, ["edge", "marginal-cost"])
    energy_j = dict(query("SELECT policy, task_energy_j FROM summary WHERE met_fraction = 1"))
    assert energy_j["marginal-cost"] < energy_j["edge"] / 10


@pytest.mark.parametrize("objective", ["{deadline: 1, energy: 1}", "{deadline: 1, energy: 1, delay: 2}"])
def test_rule_attains_the_bound_without_contention(run_policies, objective):
    query = run_policies("partial-offloading", ["marginal-cost"], "episodes=5", f"objective={objective}")
    [(reward, bound)] = query("SELECT mean_reward, reward_bound FROM summary")
    assert reward == pytest.approx(bound, abs=1e-6)


@pytest.mark.parametrize("sharing", ["fifo", "fair", "edf"])
def test_rules_beat_greedy_under_contention(run_policies, sharing):
    policies = ["greedy", "drift-plus-penalty", "marginal-cost"]
    rewards = dict(run_policies("busy-cells", policies, "episodes=1", f"cells.0.edge.sharing={sharing}")(REWARD_SQL))
    assert rewards["greedy"] < rewards["drift-plus-penalty"] < rewards["marginal-cost"] - 0.03


def test_rule_follows_a_weight_on_cost(run_policies):
    """The cloud is faster than the edge, but only it has a price."""
    scenario = """
objective: {deadline: 1, delay: 0.01, cost: %s}
cells: [{devices: {speed: 1 MHz}, radio: {rate: 1 Gbps}, edge: {speed: 1 GHz}, uplink: {rate: 1 Gbps}}]
cloud: {speed: 9 GHz, sharing: none, price_per_busy_core_hour: 1}
workloads: [{deadline: 10 s, task: {size: 1 kB, work: 1 Gcycles}}]
"""
    for weight, expected_share in [(0, 1), (1, 0)]:
        query = run_policies(scenario % weight, ["marginal-cost"])
        assert query("SELECT cloud_share FROM tasks") == [(pytest.approx(expected_share, abs=0.01),)]


def test_a_full_queue_is_avoided(run_policies):
    scenario = (ROOT / "tests/cases/policies/greedy-queue-limit.yaml").read_text()
    for lost, job_count in run_policies(scenario, ["marginal-cost", "drift-plus-penalty"])(
        "SELECT lost, jobs FROM summary"
    ):
        assert lost < 0.02 * job_count


def test_work_errors_leave_a_margin_on_the_device(run_policies):
    """A local share that just meets the deadline would be late for half of the tasks."""
    query = run_policies("partial-offloading", ["greedy", "marginal-cost"], "episodes=10", "workloads.0.work_error=0.1")
    met_fractions = dict(query("SELECT policy, met_fraction FROM summary"))
    assert met_fractions["marginal-cost"] > 0.8 > met_fractions["greedy"]


def test_forecast_includes_tcp_handshake_and_slow_start(run_policies):
    rewards = dict(run_policies("packets", ["greedy", "marginal-cost"], "duration=20 s")(REWARD_SQL))
    assert rewards["marginal-cost"] > rewards["greedy"] + 0.2


def test_a_dag_is_refused(mecsim):
    assert "is a DAG" in mecsim("run", "mobile-app", "-p", "marginal-cost", status=2).stderr
