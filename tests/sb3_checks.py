"""Checks of mecsim.sb3. test_sb3.py runs this script with an interpreter that has Stable-Baselines3."""

import warnings

import gymnasium
import mecsim
import numpy as np
import torch
from mecsim.sb3 import MecsimVecEnv, RewardCreditCallback
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

SHORT = {"scenario": "busy-cells", "overrides": {"duration": "3 s"}}
SETTINGS = {"n_steps": 30, "batch_size": 30, "n_epochs": 1, "gamma": 0, "seed": 1, "device": "cpu"}


def check_environments():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "We recommend you to use a symmetric")
        for env in (mecsim.OffloadEnv(allocation=["speed"]), mecsim.OffloadEnv(action="tier"), mecsim.ScheduleEnv()):
            check_env(env)


def check_vec_env_matches_dummy_vec_env(env_id, **options):
    native = MecsimVecEnv(env_id, 2, **options)
    reference = DummyVecEnv([lambda: gymnasium.make(env_id, **options)] * 2)
    native.seed(4), reference.seed(4), native.action_space.seed(1)
    np.testing.assert_equal(native.reset(), reference.reset())
    done_count = 0
    for _ in range(150):
        actions = np.array([native.action_space.sample() for _ in range(2)])
        (*arrays, infos), (*expected, expected_infos) = native.step(actions), reference.step(actions)
        np.testing.assert_equal(arrays, expected)
        for index in np.flatnonzero(arrays[2]):
            done_count += 1
            for key in ("terminal_observation", "TimeLimit.truncated"):
                np.testing.assert_equal(infos[index][key], expected_infos[index][key])
    assert done_count >= 2


def check_each_step_gets_its_own_reward(env_id):
    """The reward and the observation are both the job's deadline, so they match only in the job's own step."""
    env = MecsimVecEnv(
        env_id,
        3,
        **SHORT,
        observation_fn=lambda decision: [decision.task.due_s - decision.task.arrival_s],
        reward_fn=lambda feedback: feedback.deadline_s,
    )
    model = PPO("MlpPolicy", env, **SETTINGS)
    model.train = lambda: None  # It would reorder the buffer.
    for _ in range(4):
        model.learn(90, RewardCreditCallback(), reset_num_timesteps=False)
        buffer = model.rollout_buffer
        is_placed = buffer.rewards != 0
        assert is_placed.all() if env_id == "mecsim/Offload-v0" else is_placed.mean() > 0.5
        np.testing.assert_allclose(buffer.returns[is_placed], buffer.observations[is_placed, 0], rtol=1e-4)
        np.testing.assert_equal(env.vector_env._simulations.observations, model._last_obs)


def check_training_with_normalization():
    model = PPO("MlpPolicy", VecNormalize(MecsimVecEnv("mecsim/Offload-v0", 2, **SHORT)), **SETTINGS)
    model.learn(120, RewardCreditCallback())
    assert np.count_nonzero(model.rollout_buffer.rewards) == 60


torch.set_num_threads(1)
check_environments()
check_vec_env_matches_dummy_vec_env("mecsim/Offload-v0", **SHORT)
check_vec_env_matches_dummy_vec_env("mecsim/Schedule-v0", max_steps=40)
check_each_step_gets_its_own_reward("mecsim/Offload-v0")
check_each_step_gets_its_own_reward("mecsim/Schedule-v0")
check_training_with_normalization()
