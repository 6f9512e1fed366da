"""Invariants that hold for every policy on any scenario. This is also the conformance suite for policies."""

import os
import random
import re
import subprocess

import pytest
from conftest import PROGRAM, query_rows
from random_scenarios import add_resource_control, generate_scenario, write_scenario

SEEDS = range(int(os.environ.get("MECSIM_PROPERTY_SEEDS", "8")))
HEURISTICS = [
    "edge",
    "cloud",
    "random",
    "round-robin",
    "least-loaded",
    "greedy",
    "shortest-job",
    "heft",
    "cpop",
    "peft",
    {"name": "heft", "label": "heft-contention", "link_contention": True},
]
LEARNERS = [{"name": name, "train_episodes": 2} for name in ("dqn", "ranker")]
SINGLE_TASK_POLICIES = [
    "local",
    {"name": "split", "local": 0.2, "edge": 0.5, "cloud": 0.3},
    {"name": "greedy", "label": "greedy-reachable", "edge_scope": "reachable"},
    {"name": "edge", "label": "edge-slow", "speed": "lowest"},
    "marginal-cost",
    {"name": "drift-plus-penalty", "order": "shortest", "edge_scope": "reachable"},
    {"name": "hierarchical", "label": "ordered", "train_episodes": 2, "order": "learned", "edge_scope": "reachable"},
    *({"name": name, "train_episodes": 2} for name in ("hierarchical", "static", "select")),
]
VIEWS = ["summary", "workload_summary", "jobs", "tasks", "parts", "nodes", "links", "load", "training", "incidents"]

# Each query returns the rows that violate an invariant.
INVARIANTS = {
    "every job has one status": """
        SELECT run_id FROM summary s WHERE jobs != done + late + dropped + failed + unfinished
        OR jobs != (SELECT count(DISTINCT job_id) FROM jobs j WHERE j.run_id = s.run_id)
        OR jobs != (SELECT count(*) FROM jobs j WHERE j.run_id = s.run_id)""",
    "only completed jobs have a delay": "SELECT * FROM jobs WHERE (status IN ('done', 'late')) = (delay_s IS NULL)",
    "a job is late if and only if its delay exceeds its deadline": """
        SELECT * FROM jobs WHERE (status = 'late') != (delay_s > coalesce(deadline_s, 1e999) + 1e-9)""",
    "job energy equals the sum over its parts": """
        SELECT * FROM jobs j WHERE abs(energy_j - (SELECT total(transfer_energy_j + compute_energy_j) FROM parts p
          WHERE p.run_id = j.run_id AND p.job_id = j.job_id)) > 1e-9""",
    "transfer energy equals link energy": """
        SELECT run_id FROM runs r WHERE abs((SELECT total(transfer_energy_j) FROM parts p WHERE p.run_id = r.run_id)
          - (SELECT total(energy_j) FROM links l WHERE l.run_id = r.run_id)) > 1e-6""",
    "total energy equals node energy plus link energy": """
        SELECT run_id FROM summary s WHERE abs(total_energy_j
          - (SELECT total(energy_j) FROM nodes n WHERE n.run_id = s.run_id)
          - (SELECT total(energy_j) FROM links l WHERE l.run_id = s.run_id)) > 1e-6""",
    "no link exceeds its capacity": "SELECT * FROM links WHERE utilization > 1 + 1e-9 OR bits < 0",
    "part durations are non-negative": "SELECT * FROM parts WHERE min(upload_s, wait_s, compute_s, download_s) < 0",
    "a finished task's shares sum to 1": """
        SELECT * FROM tasks WHERE finish_s IS NOT NULL AND abs(local_share + edge_share + cloud_share - 1) > 1e-6""",
    "reward does not exceed its upper bound": "SELECT * FROM summary WHERE mean_reward > reward_bound + 1e-9",
    "delay is not below its lower bound": """
        SELECT * FROM summary WHERE lost = 0 AND mean_delay_s < delay_bound_s - 1e-9""",
    "jobs are identical under every policy": """
        SELECT job_id FROM jobs GROUP BY job_id, episode, workload, source, arrival_s, deadline_s
        HAVING count(*) != (SELECT count(*) FROM runs)""",
    "movement and faults are the same under every policy": """
        SELECT * FROM incidents WHERE time_s < 10 AND coalesce(node, '') != 'device0' AND kind NOT LIKE 'battery%'
          AND NOT (kind = 'node_up' AND node LIKE 'device%')
        GROUP BY episode, round(time_s, 9), kind, node, link, from_cell, to_cell, x_m, y_m
        HAVING count(*) != (SELECT count(*) FROM runs)""",
}


def get_node_group(scenario, node):
    cell = scenario["cells"][0]
    if not node.startswith("device"):
        return cell["edge"] if node.startswith("edge") else scenario["cloud"]
    in_cell = int(node.removeprefix("device")) < cell["count"] * cell["devices"]["count"]
    return cell["devices"] if in_cell else scenario["devices"]


def check_nodes(scenario, database):
    """Checks that no node runs more tasks than it has cores, and that node energy is task energy plus idle energy."""
    sql = "SELECT run_id, node, total(compute_energy_j) FROM parts GROUP BY run_id, node"
    task_energy_j = {(run, node): energy for run, node, energy in query_rows(database, sql)}
    sql = "SELECT run_id, node, utilization, energy_j, measured_s FROM nodes JOIN summary USING (run_id)"
    for run, node, utilization, energy, measured_s in query_rows(database, sql):
        group = get_node_group(scenario, node)
        idle_energy_j = measured_s if "idle_power" in group else 0
        residual_energy_j = energy - task_energy_j.get((run, node), 0)
        assert (-1e-6 if "faults" in scenario else idle_energy_j - 1e-6) < residual_energy_j < idle_energy_j + 1e-6, (
            node
        )
        assert group["sharing"] == "none" or utilization <= 1 + 1e-9, node
    sql = """SELECT node, max(running) FROM (
               SELECT node, sum(step) OVER (PARTITION BY run_id, episode, node ORDER BY time_s, step) AS running FROM (
                 SELECT run_id, episode, node, iif(step > 0, start_s, p.finish_s) AS time_s, step
                 FROM parts p JOIN jobs USING (run_id, job_id), (SELECT 1 AS step UNION SELECT -1)
                 WHERE p.finish_s IS NOT NULL)) GROUP BY node"""
    for node, max_concurrent_tasks in query_rows(database, sql):
        group = get_node_group(scenario, node)
        can_overlap = group["sharing"] in ("fair", "fair_per_source", "none") or "preemptive" in group
        assert can_overlap or max_concurrent_tasks <= group["cores"], node


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("with_mobility_and_faults", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("with_dags", [False, True], ids=["tasks", "dags"])
def test_invariants_hold_on_random_scenario(mecsim, tmp_path, seed, with_mobility_and_faults, with_dags):
    scenario = generate_scenario(
        random.Random(f"{seed} {with_mobility_and_faults} {with_dags}"),
        with_dags=with_dags,
        with_mobility_and_faults=with_mobility_and_faults,
    )
    if seed % 2:
        add_resource_control(random.Random(f"control {seed} {with_mobility_and_faults} {with_dags}"), scenario)
    scenario["policies"] = HEURISTICS + LEARNERS + ([] if with_dags else SINGLE_TASK_POLICIES)
    path = write_scenario(scenario, tmp_path / "random.yaml")
    mecsim("run", path, "-o", "one.db", "-j", 1)
    mecsim("run", path, "-o", "three.db", "-j", 3)
    database = tmp_path / "one.db"
    assert query_rows(database, "SELECT count(*) FROM summary WHERE done + late > 0") != [(0,)]
    for invariant, sql in INVARIANTS.items():
        assert query_rows(database, sql)[:3] == [], invariant
    if not with_mobility_and_faults and "stop" not in scenario:
        assert query_rows(database, "SELECT policy FROM summary WHERE failed + unfinished > 0") == []
    check_nodes(scenario, database)
    for view in VIEWS:
        assert query_rows(database, f"SELECT * FROM {view}") == query_rows(
            tmp_path / "three.db", f"SELECT * FROM {view}"
        ), view


def test_suite_covers_every_policy():
    listing = subprocess.run([PROGRAM, "policies"], capture_output=True, text=True, check=True).stdout
    tested = {
        entry if isinstance(entry, str) else entry["name"] for entry in HEURISTICS + LEARNERS + SINGLE_TASK_POLICIES
    }
    assert set(re.findall(r"^[a-z-]+", listing, re.M)) - {"plugin"} == tested
