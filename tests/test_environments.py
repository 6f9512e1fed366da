"""The Gymnasium environments."""

import ctypes
import gc
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from python_package import mecsim
from random_scenarios import generate_scenario

OFFLOAD, SCHEDULE = "mecsim/Offload-v0", "mecsim/Schedule-v0"
ENVIRONMENTS = [
    (OFFLOAD, {"scenario": "partial-offloading"}),
    (OFFLOAD, {"scenario": "stream", "action": "tier", "edge_scope": "reachable", "max_steps": 20}),
    (SCHEDULE, {"scenario": "smart-factory"}),
    (SCHEDULE, {"scenario": "mobile-app", "window": 3, "overrides": {"duration": "1 s"}}),
]
TWO_JOBS = {
    "cells": [{"edge": [{"name": "slow", "speed": "1 GHz"}, {"name": "fast", "speed": "3 GHz"}]}],
    "workloads": [{"name": "w", "from": "controller", "arrivals": {"at": ["0 s"] * 2}, "task": {"work": "3 Gcycles"}}],
}


def run_episode(env, select_action, **reset):
    """Returns the steps of one episode as (decision id, observation, reward, terminated, truncated, feedback)."""
    observation, info = env.reset(**reset)
    steps = []
    while not steps or not any(steps[-1][3:5]):
        decision_id = info["decision_id"]
        observation, reward, terminated, truncated, info = env.step(select_action(observation, info["action_mask"]))
        assert observation in env.observation_space
        steps.append((decision_id, observation, reward, terminated, truncated, info["paid"]))
    return steps


def collect_feedback(steps):
    return [item for step in steps for item in step[5]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "options"), ENVIRONMENTS)
def test_check_env_passes(name, options):
    check_env(gymnasium.make(name, **options).unwrapped)


@pytest.mark.parametrize("max_episode_steps", [None, 7, 30])
@pytest.mark.parametrize(("name", "options"), ENVIRONMENTS)
def test_vector_env_matches_sync_vector_env(name, options, max_episode_steps):
    options = options | {"max_episode_steps": max_episode_steps}
    native_env, sync_env = (gymnasium.make_vec(name, 3, mode, **options) for mode in ("vector_entry_point", "sync"))
    assert isinstance(native_env, mecsim.OffloadVectorEnv | mecsim.ScheduleVectorEnv)
    assert native_env.metadata["autoreset_mode"] == sync_env.metadata["autoreset_mode"]
    np.testing.assert_array_equal(native_env.reset(seed=5)[0], sync_env.reset(seed=5)[0])
    native_env.action_space.seed(1)
    episode_end_count = 0
    for step in range(250):
        if step in (10, 35):
            reset_mask = np.array([step == 10, False, True])
            (observations, info), (expected, expected_info) = (
                env.reset(seed=9 if step == 10 else None, options={"reset_mask": reset_mask})
                for env in (native_env, sync_env)
            )
            np.testing.assert_equal((observations, info["_action_mask"]), (expected, expected_info["_action_mask"]))
        actions = native_env.action_space.sample()
        (*arrays, info), (*expected, expected_info) = native_env.step(actions), sync_env.step(actions)
        np.testing.assert_equal(arrays, expected)
        for key in ("action_mask", "decision_id"):
            np.testing.assert_array_equal(info[key], expected_info[key])
        feedback = [[] if table is None else table.tolist() for table in info.get("paid", [None] * 3)]
        assert feedback == list(expected_info["paid"])
        episode_end_count += (arrays[2] | arrays[3]).sum()
    assert episode_end_count >= 3


@pytest.mark.parametrize("seed", range(8))
def test_offload_rewards_match_study(seed, tmp_path):
    def act(observation, mask):
        return np.abs(observation[:3]) / 12

    scenario = generate_scenario(random.Random(seed), with_dags=False, with_mobility_and_faults=seed % 2 == 1)
    scenario |= {"replications": 2, "episodes": 2}
    steps = run_episode(gymnasium.make(OFFLOAD, scenario=scenario), act, options={"replication": 1, "episode": 1})
    feedback = collect_feedback(steps)
    assert sorted(item.decision_id for item in feedback if item.decision_id) == [step[0] for step in steps]
    assert all(step[2] == pytest.approx(sum(item.reward for item in step[5])) for step in steps)
    results = mecsim.run(scenario, [mecsim.offload_policy(act)], tmp_path / "results.db")
    sql = "SELECT total(reward) AS reward FROM tasks JOIN jobs USING (run_id, job_id) WHERE run_id = 2 AND episode = 1"
    assert sum(item.reward for item in feedback) == pytest.approx(results.query(sql).reward[0])


@pytest.mark.parametrize("seed", range(8))
def test_schedule_delays_match_study(seed, tmp_path):
    def act(observation, mask):
        return np.flatnonzero(mask)[int(observation.sum() * 1e4) % mask.sum()]

    scenario = generate_scenario(random.Random(seed), with_mobility_and_faults=seed % 2 == 1) | {
        "replications": 1,
        "episodes": 1,
    }
    feedback = collect_feedback(
        run_episode(gymnasium.make(SCHEDULE, scenario=scenario, window=2), act, options={"episode": 0})
    )
    jobs = mecsim.run(scenario, [mecsim.schedule_policy(act, window=2)], tmp_path / "results.db").table("jobs")
    assert {item.delay_s for item in feedback} - {np.inf} == set(jobs.delay_s.dropna())


def test_schedule_matches_hand_derivation():
    env = gymnasium.make(SCHEDULE, scenario=TWO_JOBS).unwrapped
    assert env.job_unit_s == 2  # The mean of 3 s and 1 s.
    _, info = env.reset()
    assert list(info["action_mask"]) == [1, 1, 0]  # No pending event would end a wait.
    observation, *_, info = env.step(1)
    assert list(info["action_mask"]) == [1, 1, 1]
    features = dict(zip(env.feature_names, observation, strict=True))
    expected = {"run": 1 / 3, "load": 1 / 5, "wait": 1 / 3, "finish": 2 / 6, "lag": 0, "allowed": 1, "energy": 0}
    assert {name: features[f"task0_edge1_{name}"] for name in expected} == pytest.approx(expected)
    assert (features["task0_edge0_lag"], features["pending"]) == pytest.approx((1 / 2, 1 / 5))
    assert env.step(2)[4]["paid"] == [(1, -0.5, 1, 0)]
    _, reward, terminated, truncated, info = env.step(2)  # Masked, so it counts as the slow server.
    assert (reward, terminated, truncated, info["paid"]) == (-2, True, False, [(3, -2, 4, 0)])
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_dag_reward_is_divided_among_decisions():
    env = gymnasium.make(SCHEDULE)
    feedback = collect_feedback(run_episode(env, lambda observation, mask: 0, seed=1))
    assert len(feedback) == 30
    assert [item.reward for item in feedback] == pytest.approx(
        [-feedback[0].delay_s / env.unwrapped.job_unit_s / 30] * 30
    )


def test_max_steps_truncates_and_returns_pending_rewards():
    limited, unlimited = (
        run_episode(
            mecsim.OffloadEnv("stream", overrides={"duration": "3 s"}, max_steps=limit), lambda *_: [1, 1, 0], seed=3
        )
        for limit in (25, None)
    )
    assert [len(limited), *limited[-1][3:5], *unlimited[-1][3:5]] == [25, False, True, True, False]
    np.testing.assert_array_equal(limited[-1][1], unlimited[24][1])
    assert len(collect_feedback(unlimited[:25])) < 25
    assert sorted(item.decision_id for item in collect_feedback(limited)) == list(range(1, 26))


def test_stop_truncates_only_with_unfinished_jobs():
    for stop, expected_flags in (("2 s", (False, True)), ("20 s", (True, False))):
        steps = run_episode(mecsim.ScheduleEnv(TWO_JOBS, overrides={"stop": stop}), lambda *_: 0)
        assert (steps[-1][3:5], len(collect_feedback(steps))) == (expected_flags, 2)


@pytest.mark.parametrize(
    ("env_class", "action", "feature", "expected"),
    [
        (mecsim.ScheduleEnv, 0, "task0_local_wait", 2 / (2 + 3)),  # In units of the mean run time, 3 s.
        (mecsim.OffloadEnv, [1, 0, 0], "local_backlog", 2 / (2 + 8)),  # In units of the deadline.
    ],
)
def test_stop_returns_the_final_state(env_class, action, feature, expected):
    """At 1 s the device has 2 s of work left, which the next task would wait for."""
    workload = {"deadline": "8 s", "task": {"work": "3 Gcycles"}}
    env = env_class({"stop": "1 s", "cells": [{"devices": {"speed": "1 GHz"}}], "workloads": [workload]})
    index = env.feature_names.index(feature)
    assert env.reset(seed=1)[0][index] == 0
    observation, reward, terminated, truncated, _ = env.step(action)
    assert (observation[index], reward, terminated, truncated) == (pytest.approx(expected), 0, False, True)


def test_stop_returns_the_tasks_that_are_still_pending():
    env = mecsim.ScheduleEnv(TWO_JOBS, overrides={"stop": "2 s"})
    env.reset(seed=1)
    env.step(0)
    features = dict(zip(env.feature_names, env.step(2)[0], strict=True))
    assert (features["task0_job_age"], features["task0_edge0_wait"]) == pytest.approx((2 / (2 + 8), 1 / (1 + 2)))


@pytest.mark.parametrize("seed", range(12))
def test_final_state_is_in_the_observation_space(seed):
    with_dags = seed % 2 == 0
    scenario = generate_scenario(random.Random(seed), with_dags=with_dags, with_mobility_and_faults=True)
    env = (mecsim.ScheduleEnv if with_dags else mecsim.OffloadEnv)(scenario | {"stop": "7.3 s"})
    env.action_space.seed(seed)
    for episode in range(4):
        assert run_episode(env, lambda *_: env.action_space.sample(), seed=episode)[-1][4]


def test_plain_reset_returns_to_training_episodes():
    env, reference_env = mecsim.OffloadEnv(), mecsim.OffloadEnv()
    expected = [reference_env.reset(seed=1)[0], reference_env.reset()[0], reference_env.reset()[0]]
    env.reset(seed=1)
    for training_observation in expected[1:]:
        env.reset(options={"replication": 0})
        np.testing.assert_array_equal(env.reset()[0], training_observation)


@pytest.mark.parametrize("seed", [None, 4])
def test_autoreset_returns_to_training_episodes(seed):
    env = mecsim.OffloadVectorEnv(2, max_steps=1)
    evaluation_starts = {
        observation.tobytes()
        for episode in range(4)
        for observation in mecsim.OffloadVectorEnv(2).reset(seed=seed, options={"episode": episode})[0]
    }
    assert env.reset(seed=seed, options={"episode": 0})[0][1].tobytes() in evaluation_starts
    for _ in range(3):
        assert env.step(np.ones((2, 3)))[3].all()
        assert evaluation_starts.isdisjoint(observation.tobytes() for observation in env.step(np.ones((2, 3)))[0])


@pytest.mark.parametrize(
    ("reset_mask", "error"),
    [
        ([True, True], TypeError),
        (np.ones(2), TypeError),
        (np.ones(3, bool), ValueError),
        (np.zeros(2, bool), ValueError),
    ],
)
def test_invalid_reset_mask_is_rejected(reset_mask, error):
    with pytest.raises(error, match="reset_mask"):
        mecsim.OffloadVectorEnv(2).reset(options={"reset_mask": reset_mask})


def test_mid_episode_reset_clears_state():
    used, fresh = (mecsim.ScheduleEnv("mobile-app", overrides={"duration": "2 s"}, window=2) for _ in range(2))
    used.reset(seed=9)
    for action in range(40):
        used.step(action % 9)
    np.testing.assert_equal(
        *(run_episode(env, lambda _, mask: np.flatnonzero(mask)[-1], seed=1) for env in (used, fresh))
    )


def test_episodes_and_unseeded_environments_differ():
    env = mecsim.OffloadEnv()
    starts = [env.reset(seed=1), env.reset(), env.reset(seed=2), env.reset(options={"episode": 0})]
    starts += [mecsim.OffloadEnv().reset(), mecsim.OffloadEnv().reset()]
    assert len({observation.tobytes() for observation, _ in starts}) == len(starts)


def get_allocated_bytes():
    class Usage(ctypes.Structure):
        _fields_ = (("before", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t * 3), ("used", ctypes.c_size_t * 3))

    gc.collect()
    usage = ctypes.CFUNCTYPE(Usage)(("mallinfo2", ctypes.CDLL(None)))()
    return usage.mapped[0] + usage.used[0]


@pytest.mark.parametrize(("name", "options"), ENVIRONMENTS[::2])
def test_resets_do_not_leak_memory(name, options):
    env = gymnasium.make(name, **options)
    action = env.action_space.sample()

    def run_resets(reset_count):
        for reset_index in range(reset_count):
            env.reset()
            for _ in range(reset_index % 3 if reset_index % 100 else 99):
                if env.step(action)[2]:
                    break
            if reset_index % 200 == 0:
                gymnasium.make(name, **options).reset()
        return get_allocated_bytes()

    before = run_resets(1000)
    assert run_resets(10_000) - before < 50_000  # Leaking a minimal block per reset would add 320,000.


def test_invalid_action_leaves_state_unchanged():
    env, reference_env = (mecsim.ScheduleVectorEnv(2) for _ in range(2))
    with pytest.raises(mecsim.BadInput, match="reset it"):
        env.step([0, 0])
    env.reset(seed=1), reference_env.reset(seed=1)
    for actions in ([0, 6], [0, -1], [0, 0.5], [0, np.nan], [0], 0):
        with pytest.raises(mecsim.BadInput):
            env.step(actions)
    np.testing.assert_equal(env.step([1, 2]), reference_env.step([1, 2]))
    single = mecsim.OffloadEnv()
    single.reset()
    for action in (1, [1, 1], [1, np.inf, 1]):
        with pytest.raises(mecsim.BadInput):
            single.step(action)


def test_arrays_outlive_their_environment():
    env = mecsim.OffloadVectorEnv(2)
    observations, _ = env.reset(seed=1)
    before = observations.copy()
    env.step(np.ones((2, 3)))
    env.close()
    env.close()
    np.testing.assert_array_equal(observations, before)
    with pytest.raises(gymnasium.error.ClosedEnvironmentError):
        env.step(np.ones((2, 3)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scenario": "smart-factory"}, "places one-task jobs"),
        ({"overrides": {"sweep": {"seed": [4, 5]}}}, "such as seed=4"),
        ({"action": "both"}, "one of: shares, tier"),
        ({"max_steps": 0}, "integer from 1"),
        ({"scenario": "stream", "overrides": {"duration": "1 ns"}}, "no task needed a decision"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(mecsim.BadInput, match=message):
        mecsim.OffloadEnv(**options).reset(seed=1)
