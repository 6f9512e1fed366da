"""Rewards of jobs that are lost or never placed, and the upper bound on the reward."""

import random

import pytest
from python_package import mecsim
from random_scenarios import generate_scenario

OBJECTIVES = [None, None, {"delay": 0.5}, {"deadline": 0.2, "energy": 3, "delay": 1, "balance": 1}]
# Two tasks in sequence, each 1 s and 1 J. The server fails permanently after 0.5 s.
LOST_DAG = {
    "objective": {"delay": 1},
    "cells": [{"edge": {"speed": "1 GHz", "energy": "1 nJ/cycle"}}],
    "faults": [{"node": "edge0", "at": "0.5 s"}],
    "workloads": [{"from": "controller", "deadline": "9 s", "dag": {"random": {"tasks": 2, "work": "1 Gcycles"}}}],
}


def wait_forever(decision):
    return mecsim.WAIT


def place_feasible_tasks(decision):
    """Never places a task that would be late, which saves its energy."""
    for index, task in enumerate(decision.tasks):
        node = min(decision.nodes_for(index), key=lambda node: node.finish_s, default=None)
        if node and decision.now_s + node.finish_s <= task.due_s:
            return mecsim.Assignment([mecsim.Part(node)], task=index)
    return mecsim.WAIT


@pytest.mark.filterwarnings("ignore:overloaded")
@pytest.mark.parametrize("seed", range(32))
def test_no_policy_exceeds_reward_bound(seed, tmp_path):
    rng = random.Random(seed)
    scenario = generate_scenario(rng, with_dags=False, with_mobility_and_faults=seed % 4 == 0)
    if "faults" in scenario:
        scenario["stop"] = "12 s"  # Otherwise devices move until the stall timeout.
    if objective := rng.choice(OBJECTIVES):
        scenario["objective"] = objective
    if seed % 2:  # Most jobs must be late, so that losing them is attractive.
        scenario["workloads"][0]["deadline"] = {"uniform": ["1 ms", "100 ms"]}
    policies = ["greedy", "random", "local", "edge", "cloud", wait_forever, place_feasible_tasks]
    rows = mecsim.run(scenario, policies, tmp_path / "results.db").table("workload_summary")
    assert rows.mean_reward.notna().sum() >= len(policies)
    assert rows[rows.mean_reward > rows.reward_bound + 1e-9].empty


def test_withholding_late_tasks_earns_nothing(tmp_path):
    """The job can only be late. Run locally it uses E_max, and never placed it is charged as much."""
    scenario = {
        "cells": [{"devices": {"speed": "1 GHz", "energy": "1 nJ/cycle"}}],
        "workloads": [{"deadline": "0.5 s", "task": {"work": "1 Gcycles"}}],
    }
    summary = mecsim.run(scenario, ["local", place_feasible_tasks], tmp_path / "results.db").summary
    assert list(summary.unfinished) == [0, 1]
    assert [*summary.mean_reward, *summary.reward_bound] == [-1] * 4


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, -1 - (0.5 + 2) / 2),  # E_max is 2 J, and T_max 2 s.
        ({"workloads.0.on_deadline": "drop"}, -0.5 / 2 - (0.5 + 2) / 2),
        ({"stop": "0.25 s"}, 0),
        ({"stop": "0.25 s", "objective": None}, 0),
        ({"stop": "0.25 s", "objective": None, "workloads.0.deadline": None}, -0.25 / 2 - 4),
    ],
)
def test_reward_of_lost_dag_matches_hand_derivation(overrides, expected):
    env = mecsim.ScheduleEnv(LOST_DAG, overrides=overrides)
    env.reset(seed=1)
    _, reward, terminated, truncated, _ = env.step(0)
    assert (reward, terminated or truncated) == (pytest.approx(expected), True)


@pytest.mark.parametrize("seed", range(8))
def test_greedy_attains_the_bound_on_delay_without_contention(seed, tmp_path):
    """A deadline that is always met changes nothing, but selects the general computation of reward and bound."""
    rng = random.Random(seed)

    def draw_node():
        return {"speed": f"{rng.randint(1, 9)} GHz", "sharing": "none"}

    def draw_link():
        return {"rate": f"{rng.randint(10, 99)} Mbps", "latency": f"{rng.randint(0, 300)} ms", "sharing": "none"}

    task = {"size": {"exponential": "1 MB"}, "work": {"exponential": "1 Gcycles"}, "result": f"{seed % 2} kB"}
    scenario = {
        "duration": "50 s",
        "objective": {"delay": 1},
        "cells": [{"devices": draw_node(), "radio": draw_link(), "edge": draw_node(), "uplink": draw_link()}],
        "cloud": draw_node(),
        "workloads": [{"from": "devices" if seed else "controller", "arrivals": {"poisson": "1/s"}, "task": task}],
        "sweep": {"workloads.0.deadline": ["unlimited", "1000 s"]},
    }
    summary = mecsim.run(scenario, ["greedy"], tmp_path / "results.db").summary
    assert [*summary.mean_reward, *summary.reward_bound] == pytest.approx([summary.mean_reward[0]] * 4, abs=1e-9)
