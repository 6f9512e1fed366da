"""The options that all environments share, and user-defined metrics."""

import math
import re
import statistics

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from python_package import mecsim

pytestmark = pytest.mark.filterwarnings("ignore:.*Box observation space", "ignore:.*alternative render modes")

# A task takes 2 s on its device and 1 s on one of the two cores of the edge server.
SCENARIO = {
    "cells": [
        {
            "devices": {"speed": "1 GHz", "min_speed": "100 MHz"},
            "radio": {"rate": "8 Mbps"},
            "edge": {"speed": "2 GHz", "cores": 2, "sharing": "fair"},
        }
    ],
    "workloads": [{"arrivals": {"at": ["0 s", "10 s"]}, "task": {"work": "2 Gcycles"}}],
}


def observe_time(decision):
    return [decision.now_s, decision.nodes[1].run_s]


def test_functions_replace_observations_and_rewards():
    options = {"observation_fn": observe_time, "reward_fn": lambda feedback: 10 * feedback.delay_s}
    env = gymnasium.make("mecsim/Schedule-v0", scenario=SCENARIO, **options)
    assert env.reset()[0].tolist() == [0, 1]
    observation, reward, _, _, info = env.step(0)
    assert (observation.tolist(), reward, info["paid"]) == ([10, 1], 20, [(1, 20, 2, 0)])
    check_env(env.unwrapped)

    envs = gymnasium.make_vec("mecsim/Offload-v0", 2, scenario=SCENARIO, action="tier", **options)
    envs.reset()
    observations, rewards, *_, info = envs.step([0, 1])
    assert (observations.tolist(), rewards.tolist(), info["paid"][1]["reward"]) == ([[10, 1]] * 2, [20, 10], [10])


@pytest.mark.parametrize(("options", "final_s"), [({"overrides": {"stop": "1 s"}}, 1), ({"max_steps": 1}, 10)])
def test_observation_fn_sees_the_state_at_truncation(options, final_s):
    env = mecsim.OffloadEnv(SCENARIO, observation_fn=lambda d: [d.now_s, d.job.tasks[0].work_cycles], **options)
    env.reset()
    observation, _, _, truncated, _ = env.step([1, 0, 0])
    assert (observation.tolist(), truncated) == ([final_s, 2e9], True)


def test_invalid_function_results_are_named():
    env = mecsim.OffloadEnv(SCENARIO, observation_fn=lambda decision: [0] * decision.id)
    env.reset()
    with pytest.raises(mecsim.BadInput, match=r"shape \(2,\); expected \(1,\)"):
        env.step([1, 0, 0])
    env = mecsim.OffloadEnv(SCENARIO, reward_fn=lambda feedback: math.nan)
    env.reset()
    with pytest.raises(mecsim.BadInput, match="reward_fn returned nan"):
        env.step([1, 0, 0])


@pytest.mark.parametrize(
    ("action", "delay_s"), [((0, [0.25, 0.5]), 8), ((1, [0.25, 0.125]), 4), ((1, [0, 0]), 1), ((0, [0.01, 0]), 20)]
)
def test_actions_allocate(action, delay_s, tmp_path):
    allocation = ("speed", "cpu_share")
    env = mecsim.ScheduleEnv(SCENARIO, allocation=allocation, overrides={"workloads.0.arrivals.at": ["0 s"]})
    env.reset()
    assert env.step(action)[4]["paid"][0].delay_s == pytest.approx(delay_s)
    check_env(env)
    envs = mecsim.OffloadVectorEnv(1, SCENARIO, allocation=allocation, max_steps=1)
    envs.reset()
    assert envs.step([[1 - action[0], action[0], 0, *action[1]]])[4]["paid"][0]["delay_s"] == pytest.approx([delay_s])
    policy = mecsim.schedule_policy(lambda observation, mask: action, allocation=allocation)
    assert mecsim.run(SCENARIO, [policy], tmp_path / "results.db").table("jobs").delay_s[0] == pytest.approx(delay_s)


def test_policy_uses_observation_fn(tmp_path):
    policy = mecsim.schedule_policy(lambda observation, mask: observation[0] > 5, observation_fn=observe_time)
    assert mecsim.run(SCENARIO, [policy], tmp_path / "results.db").table("jobs").delay_s.tolist()[:2] == [2, 1]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ([1, -0.5, 0, 0], "weight 1 is -0.5, expected 0 to 1"),
        ([1, 0, np.nan, 0], "weight 2 is nan, expected 0 to 1"),
        ([1, 0, 0, 1.5], "allocation value 0 is 1.5, expected 0 to 1"),
        ([1, 0, 0], r"invalid action \[1, 0, 0\]; expected an element of Box\(0.0, 1.0, \(4,\)"),
    ],
)
def test_invalid_action_names_its_value_and_range(action, message):
    env = mecsim.OffloadEnv(SCENARIO, allocation=["speed"])
    env.reset()
    with pytest.raises(mecsim.BadInput, match=message):
        env.step(action)


def test_reset_takes_overrides():
    env = mecsim.ScheduleEnv(SCENARIO, observation_fn=observe_time)
    assert env.reset(options={"overrides": {"cells.0.edge.speed": "4 GHz"}})[0][1] == 0.5
    assert env.reset()[0][1] == 0.5
    assert env.reset(options={"overrides": {}, "episode": 0})[0][1] == 1
    with pytest.raises(mecsim.BadInput, match="would change action_space"):
        env.reset(options={"overrides": {"cells.0.edge.count": 2}})
    envs = mecsim.ScheduleVectorEnv(2, SCENARIO, observation_fn=observe_time)
    assert envs.reset(options={"overrides": {"cells.0.edge.speed": "8 GHz"}})[0][:, 1].tolist() == [0.25, 0.25]


def test_metrics_have_paired_intervals(tmp_path):
    overrides = {"duration": "20 s", "warmup": "5 s", "episodes": 2, "replications": 3}
    metrics = {"delay": lambda job: job.delay_s, "edge_only": lambda job: None, "reward": lambda job: job.reward}
    results = mecsim.run("busy-cells", ["local", "greedy"], tmp_path / "r.db", overrides=overrides, metrics=metrics)
    table = results.compare_metrics().set_index(["metric", "policy"])
    local, greedy = (results.summary.query(f"policy == '{name}'").mean_delay_s.values for name in ("local", "greedy"))
    margin_s = 4.302653 * statistics.stdev(greedy - local) / math.sqrt(3)  # Student's t with 2 degrees of freedom.
    row = table.loc["delay", "greedy"]
    expected = (greedy.mean(), (greedy - local).mean(), (greedy - local).mean() + margin_s)
    assert (row["mean"], row.difference, row.difference_high) == pytest.approx(expected)
    assert math.isnan(table.loc["edge_only", "local"]["mean"])
    [printed] = re.findall(r"  delay +reward\nlocal .*\ngreedy .* (\S+) ±\S+ +\S+ ±\S+\n", results.compare())
    assert float(printed) == pytest.approx(greedy.mean(), rel=0.01)
    stored = results.table("user_metrics").query("metric == 'delay' and policy == 'greedy'")
    assert stored.value.tolist() == pytest.approx(greedy) and stored.jobs.min() > 300
    assert mecsim.Results(tmp_path / "r.db").compare() == results.compare()
    assert results.compare_metrics({"one": lambda job: 1})["mean"].tolist() == [1, 1]
    reversed_row = results.compare_metrics(baseline="greedy").iloc[0]
    assert reversed_row.difference == pytest.approx(-row.difference)
    with pytest.raises(mecsim.BadInput, match="log='tasks'"):
        mecsim.run("busy-cells", ["local"], tmp_path / "r.db", log="summary", metrics=metrics)
