"""Training episodes: the split of arrival traces, the `training` key, and truncation."""

import subprocess

import pytest
from conftest import PROGRAM, query_rows
from python_package import mecsim

SELECT = {"name": "select", "train_episodes": 2}
# Job i arrives at i seconds and takes (i + 1) ms, so its delay identifies it.
ROWS = [f"{index},{index + 1}" for index in range(10)]


def write_trace(path, rows):
    path.write_text("\n".join(["time (s),work (Mcycles)", *rows]) + "\n")
    return str(path)


@pytest.fixture
def scenario(tmp_path):
    return {
        "objective": {"deadline": 0, "delay": 1},
        "cells": [{"devices": {"speed": "1 GHz"}}],
        "workloads": [{"name": "w", "arrivals": {"trace": write_trace(tmp_path / "trace.csv", ROWS)}}],
    }


@pytest.fixture
def run_study(tmp_path):
    def run(scenario, policies=()):
        return mecsim.run(scenario, policies, tmp_path / "results.db")

    return run


def get_arrivals_s(results):
    """Returns the arrival times of each run."""
    return [list(jobs.arrival_s) for _, jobs in results.table("jobs").groupby("run_id")]


def get_training_job_count(results):
    """Each job runs on its only node in T_max, so its reward is -1."""
    training = results.table("training")
    [reward] = {*training.train_reward.round(6), *training.test_reward.round(6)}
    return -reward


def list_episode_jobs(env, **reset):
    env.reset(**reset)
    jobs, has_ended = [], False
    while not has_ended:
        _, _, has_ended, _, info = env.step([1, 0, 0])
        jobs += [round(payment.delay_s * 1000) - 1 for payment in info["paid"]]
    return jobs


def test_agents_train_on_the_first_half_and_all_policies_are_measured_on_the_second(scenario, run_study, tmp_path):
    results = run_study(scenario | {"policies": ["local", SELECT]})
    assert get_arrivals_s(results) == [[5, 6, 7, 8, 9]] * 2
    assert get_training_job_count(results) == 5
    assert list(results.summary.measured_s) == pytest.approx([9.01 - 5] * 2)
    assert query_rows(tmp_path / "results.db", "SELECT point, split_s FROM trace_splits") == [(0, 5)]
    assert "second half of the trace, from 5 s" in results.compare()
    assert "second half of the trace, from 5 s" in mecsim.check(scenario | {"policies": [SELECT]})


def test_trace_is_whole_without_an_agent(scenario, run_study):
    results = run_study(scenario, ["local"])
    assert get_arrivals_s(results) == [list(range(10))]
    assert "half" not in results.compare()


def test_points_without_an_agent_are_split_too(scenario, run_study):
    results = run_study(scenario | {"policies": ["local"], "sweep": {"policies": [["local"], [SELECT]]}})
    assert get_arrivals_s(results) == [[5, 6, 7, 8, 9]] * 2


def test_warmup_precedes_the_split(scenario, run_study):
    results = run_study(scenario | {"warmup": "2 s", "policies": [SELECT]})
    assert (get_arrivals_s(results), list(results.summary.jobs)) == ([[3, 4, 5, 6, 7, 8, 9]], [5])


@pytest.mark.parametrize(
    ("training", "training_jobs", "evaluation_jobs"),
    [
        (None, range(5), range(5, 10)),
        ({"workloads.w.arrivals.start_time": "2 s"}, range(2, 5), range(5, 10)),
        ({"duration": "3 s"}, range(3), range(5, 10)),
        ({"duration": "100 s"}, range(5), range(5, 10)),
        ({"workloads.w.arrivals.time_origin": "-7 s"}, range(5), range(5, 10)),
        ({"workloads.w.arrivals": {"at": ["0 s"]}, "workloads.w.task.work": "21 Mcycles"}, [20], range(10)),
    ],
)
def test_environment_keeps_training_and_evaluation_rows_apart(scenario, training, training_jobs, evaluation_jobs):
    env = mecsim.OffloadEnv(scenario | {"training": training})
    assert list_episode_jobs(env, seed=1) == list(training_jobs)
    assert list_episode_jobs(env, options={"replication": 0}) == list(evaluation_jobs)
    assert list_episode_jobs(env) == list(training_jobs)


def test_disjoint_windows_of_one_trace_are_not_split(scenario):
    scenario["workloads"][0]["arrivals"]["start_time"] = "3 s"
    scenario["training"] = {"workloads.w.arrivals.start_time": None, "workloads.w.arrivals.end_time": "3 s"}
    env = mecsim.OffloadEnv(scenario)
    assert list_episode_jobs(env, seed=1) == [0, 1, 2]
    assert list_episode_jobs(env, options={"episode": 0}) == list(range(3, 10))


def test_study_with_an_external_agent_is_split_and_repeatable(scenario, run_study, tmp_path):
    results = run_study(scenario, ["local", ("agent", mecsim.offload_policy(lambda *_: [1, 0, 0]))])
    assert get_arrivals_s(results) == [[5, 6, 7, 8, 9]] * 2
    subprocess.run([PROGRAM, "repeat", "results.db", "1"], cwd=tmp_path, check=True, capture_output=True)
    assert query_rows(tmp_path / "results.db", "SELECT jobs FROM summary") == [(5,)] * 3


def test_agent_file_is_measured_on_the_second_half(scenario, run_study, tmp_path):
    agent = str(tmp_path / "agent.safetensors")
    with pytest.warns(match="first half of the trace, before 5 s"):
        mecsim.train(scenario | {"policies": [SELECT]}, "select", agent)
    assert get_arrivals_s(run_study(scenario | {"policies": [{"name": "select", "agent": agent}]})) == [[5, 6, 7, 8, 9]]


def test_training_trace_replaces_the_split(scenario, run_study, tmp_path):
    scenario["training"] = {"workloads.0.arrivals.trace": write_trace(tmp_path / "other.csv", ROWS[:3])}
    results = run_study(scenario | {"policies": [SELECT]})
    assert (get_arrivals_s(results), get_training_job_count(results)) == ([list(range(10))], 3)
    write_trace(tmp_path / "other.csv", ROWS[:4])
    repeat = subprocess.run([PROGRAM, "repeat", "results.db", "1"], cwd=tmp_path, capture_output=True, text=True)
    assert "an input file has changed" in repeat.stderr


def test_another_path_to_the_same_file_is_split(scenario, run_study, tmp_path):
    (tmp_path / "link.csv").symlink_to("trace.csv")
    scenario["training"] = {"workloads.0.arrivals.trace": str(tmp_path / "link.csv")}
    assert get_arrivals_s(run_study(scenario, ["local"])) == [[5, 6, 7, 8, 9]]


def test_rows_of_equal_time_stay_together(scenario, run_study, tmp_path):
    scenario["policies"] = [SELECT]
    write_trace(tmp_path / "trace.csv", ["0,1", "0,1", "0,1", "4,1"])
    assert get_arrivals_s(run_study(scenario)) == [[4]]
    write_trace(tmp_path / "trace.csv", ["0,1", "0,1"])
    with pytest.raises(mecsim.BadInput, match=r"arrive at one time.*training: "):
        run_study(scenario)


@pytest.mark.parametrize(
    ("example", "policy", "shift"),
    [
        (
            "shared-batch",
            {"name": "hierarchical", "order": "learned"},
            {"cells.0.count": 2, "cells.0.devices.count": 5},
        ),
        ("smart-factory", {"name": "ranker"}, {"cells.0.edge.count": 2}),
        ("smart-factory", {"name": "dqn"}, {"workloads.0.dag.random.tasks": 8}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_training_key_equals_an_agent_file_from_the_shifted_scenario(example, policy, shift, tmp_path):
    agent, trained = str(tmp_path / "agent.safetensors"), policy | {"train_episodes": 300}
    common = {"replications": 1, "episodes": 5}
    mecsim.train(example, policy["name"], agent, overrides=common | shift | {"policies": [trained]})
    overrides = common | {f"training.{path}": value for path, value in shift.items()}
    overrides["policies"] = [trained, policy | {"label": "loaded", "agent": agent}]
    summary = mecsim.run(example, (), tmp_path / "results.db", overrides=overrides).summary
    assert summary.mean_delay_s[0] == summary.mean_delay_s[1]


@pytest.mark.parametrize(
    ("training", "message"),
    [
        ({"policies.dqn.learning_rate": 1}, "training cannot change policies.dqn"),
        ({"cells.0.edge.count": 2}, r"number of servers \(5, and 2 in training\)"),
        ({"cells.0.edge.cuont": 2}, "cuont.*count"),
        (["duration"], "training maps"),
    ],
)
def test_invalid_training_is_rejected(training, message):
    with pytest.raises(mecsim.BadInput, match=message):
        mecsim.check("smart-factory", overrides={"training": training, "policies": ["dqn"]})


def test_schedule_environment_rejects_another_number_of_servers():
    with pytest.raises(mecsim.BadInput, match="number of servers"):
        mecsim.ScheduleEnv(overrides={"training.cells.0.edge.count": 2})


@pytest.mark.parametrize(("stop", "expected_value"), [("unlimited", -0.8), ("3 s", -0.8 / (1 - 0.8**2))])
def test_agent_bootstraps_from_the_final_state_at_stop(stop, expected_value, tmp_path):
    """The first job's training signal is 0, and the late second job's is -1. The discount is 0.8.

    At `stop` the device is idle, as for the first job, so that job's value Q solves Q = 0.8 (-1 + 0.8 Q).
    """
    policy = {"name": "hierarchical", "train_episodes": 4000, "update_period": 1, "batch_size": 16, "hidden_width": 16}
    policy["inputs"] = "observation"
    scenario = {
        "duration": "3 s",
        "stop": stop,
        "cells": [{"devices": {"speed": "1 GHz"}}],
        "workloads": [{"arrivals": {"at": ["0 s", "0 s"]}, "deadline": "1.5 s", "task": {"work": "1 Gcycles"}}],
        "policies": [policy],
    }
    mecsim.train(scenario, "hierarchical", tmp_path / "agent.safetensors")
    first_observation, _ = mecsim.OffloadEnv(scenario).reset(seed=1)
    local_value = mecsim.load_agent(tmp_path / "agent.safetensors").networks["sets"](first_observation)[0]
    assert local_value == pytest.approx(expected_value, abs=0.05)
