"""Environments with several threads, and with many servers."""

import os
import random
import warnings

import numpy as np
import pytest
from python_package import mecsim
from random_scenarios import generate_scenario


def run_vector_steps(envs, step_count):
    """Returns everything that the steps return, as bytes."""
    envs.action_space.seed(1)
    envs.reset(seed=1)
    results = []
    for _ in range(step_count):
        *arrays, info = envs.step(envs.action_space.sample())
        payments = [paid.tolist() for paid in info.get("paid", []) if paid is not None]
        results.append((*(array.tobytes() for array in arrays), info["decision_id"].tobytes(), repr(payments)))
    return results


@pytest.mark.parametrize("with_dags", [False, True])
def test_results_do_not_depend_on_the_thread_count(with_dags):
    scenario = generate_scenario(random.Random(3), with_dags=with_dags, with_mobility_and_faults=True)
    env_class = mecsim.ScheduleVectorEnv if with_dags else mecsim.OffloadVectorEnv
    expected = run_vector_steps(env_class(13, scenario, max_steps=25), 60)
    for thread_count in (2, 5, 40):
        assert run_vector_steps(env_class(13, scenario, max_steps=25, threads=thread_count), 60) == expected


@pytest.mark.parametrize("thread_count", [1, 3])
def test_failure_in_a_step_reaches_the_caller(thread_count):
    overrides = {"backlog_limit": 5, "workloads.0.arrivals.poisson": "100/s"}
    envs = mecsim.OffloadVectorEnv(6, "stream", overrides=overrides, threads=thread_count)
    with pytest.raises(RuntimeError, match="backlog_limit"):
        run_vector_steps(envs, 100)
    envs.reset(seed=2)


def test_forked_process_steps_without_the_threads():
    expected = run_vector_steps(mecsim.OffloadVectorEnv(8, "stream"), 5)
    envs = mecsim.OffloadVectorEnv(8, "stream", threads=2)
    with warnings.catch_warnings(action="ignore"):
        process_id = os.fork()
    if process_id == 0:
        exit_code = 1
        try:
            is_equal = run_vector_steps(envs, 5) == expected
            envs.close()
            exit_code = int(not is_equal)
        finally:
            os._exit(exit_code)
    assert os.waitpid(process_id, 0)[1] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "integer from 1"),
        ({"threads": 2000}, "expected from 1 to 1024"),
        ({"threads": 2, "overrides": {"network": "ns3"}}, "ns-3 worker belongs to one thread"),
        ({"threads": 2, "control_fn": print}, "control function runs on the calling thread"),
    ],
)
def test_invalid_thread_counts_are_rejected(options, message):
    with pytest.raises(mecsim.BadInput, match=message):
        mecsim.OffloadVectorEnv(4, "stream", **options)


@pytest.mark.parametrize("layout", ["mesh", "ring", None])
def test_schedule_features_equal_the_estimates_of_each_node(layout):
    """Servers share estimates in the features, but not in `decision.nodes`."""
    link = {"rate": "20 Mbps", "latency": "5 ms"}
    tasks = [{"name": name, "size": "100 kB", "work": "1 Gcycles", "result": "200 kB"} for name in "abc"]
    tasks[1]["pin"] = "edge4"
    edges = [{"from": name, "to": "c", "data": "1 MB"} for name in "ab"]
    cell = {"devices": {"speed": "1 GHz"}, "radio": {"rate": "50 Mbps"}, "uplink": link}
    scenario = {
        "duration": "30 s",
        "cells": [{**cell, "count": 6, "edge": {"count": 2, "speed": f"{speed} GHz"}} for speed in (2, 3)],
        "cloud": {"count": 3, "speed": "9 GHz"},
        "faults": [{"node": "edge", "mean_time_to_failure": "20 s", "mean_time_to_repair": "2 s"}],
        "workloads": [{"arrivals": {"poisson": "0.2/s"}, "retries": 9, "dag": {"tasks": tasks, "edges": edges}}],
    }
    if layout:
        scenario["mec_links"] = {"layout": layout, **link}

    def observe_finish_times(decision):
        finish_times_s = np.zeros(28)
        for node in decision.nodes:
            finish_times_s[0 if node.id == decision.task.source else node.id + 1] = node.finish_s
        return finish_times_s

    env, reference = mecsim.ScheduleEnv(scenario), mecsim.ScheduleEnv(scenario, observation_fn=observe_finish_times)
    columns = [index for index, name in enumerate(env.feature_names) if name.endswith("_finish")]
    observation, finish_times_s = env.reset(seed=1)[0], reference.reset(seed=1)[0]
    generator = random.Random(1)
    for _ in range(120):
        expected = finish_times_s / (finish_times_s + 2 * env.job_unit_s / len(tasks))
        assert observation[columns] == pytest.approx(expected, abs=1e-6)
        action = generator.choice(np.flatnonzero(finish_times_s).tolist())
        observation, finish_times_s = env.step(action)[0], reference.step(action)[0]
