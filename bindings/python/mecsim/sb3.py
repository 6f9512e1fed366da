"""Stable-Baselines3 support: a VecEnv, and delayed rewards for on-policy learners. See docs/stable-baselines.md."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from ._library import BadInput, get_choice_index
from .environments import PAYMENT_DTYPE, Info, OffloadVectorEnv, ScheduleVectorEnv
from .games import Observation

Indices = int | Iterable[int] | None
_ENVIRONMENTS = {"mecsim/Offload-v0": OffloadVectorEnv, "mecsim/Schedule-v0": ScheduleVectorEnv}


class MecsimVecEnv(VecEnv):  # type: ignore[misc]
    """`num_envs` copies of a Gymnasium environment, stepped in one C call. `options` are those of the environment.

    `action_fn(observations, actions)` converts a batch of actions in `action_space` to those of the environment.
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        *,
        action_fn: Callable[[Observation, NDArray[Any]], Any] | None = None,
        action_space: spaces.Space[Any] | None = None,
        **options: Any,
    ) -> None:
        if action_space is not None and action_fn is None:
            raise BadInput(f"action_space is {action_space}, and action_fn is None; give both")
        self._action_fn = action_fn
        get_choice_index("env_id", env_id, *_ENVIRONMENTS)
        if "max_episode_steps" in options:
            raise BadInput("`max_episode_steps` would discard delayed rewards; use `max_steps`")
        self.vector_env = _ENVIRONMENTS[env_id](num_envs, snapshots=True, **options)
        self._episode_rewards, self._episode_lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        # Of the last step: each action's decision, whether a reward will follow it, and the feedback.
        self.decision_ids, self.awaits_reward = np.zeros(num_envs, np.int64), np.zeros(num_envs, np.bool_)
        self.paid_envs, self.paid = np.zeros(0, np.int64), np.zeros(0, PAYMENT_DTYPE)
        super().__init__(
            num_envs,
            self.vector_env.single_observation_space,
            self.vector_env.single_action_space if action_space is None else action_space,
        )

    def reset(self) -> Observation:
        options = self._options[0]
        if any(other != options for other in self._options):
            raise BadInput(f"the reset options are {self._options}; expected the same for all environments")
        # An evaluation episode is selected by the scenario's seed, not by the learner's.
        is_evaluation = "replication" in options or "episode" in options
        observations, _ = self.vector_env.reset(seed=None if is_evaluation else self._seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        self._episode_rewards[:] = self._episode_lengths[:] = 0
        return np.asarray(observations)

    def step_async(self, actions: NDArray[Any]) -> None:
        simulations = self.vector_env._simulations
        if self._action_fn:
            actions = self._action_fn(simulations.observations.copy(), actions)
        simulations.write_actions(actions)

    def _step_simulations(self) -> None:
        simulations = self.vector_env._simulations
        self.decision_ids = simulations.decision_ids.copy()
        self.awaits_reward = np.ones(self.num_envs, np.bool_)
        if simulations.can_wait:
            indices = simulations.actions.reshape(self.num_envs, -1)[:, 0]
            self.awaits_reward = ~(simulations.masks[:, -1] & (indices == simulations.masks.shape[1] - 1))
        simulations.step()
        bounds = simulations.first_feedback
        self.paid_envs = np.repeat(np.arange(self.num_envs), bounds[1:] - bounds[:-1])
        self.paid = np.frombuffer(simulations.read_feedback(bounds.item(-1)), PAYMENT_DTYPE)

    def step_wait(self) -> tuple[Observation, NDArray[np.float32], NDArray[np.bool_], list[Info]]:
        simulations = self.vector_env._simulations
        self._step_simulations()
        rewards, dones = simulations.rewards.astype(np.float32), simulations.terminated | simulations.truncated
        self._episode_rewards += simulations.rewards
        self._episode_lengths += 1
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        for index in dones.nonzero()[0].tolist():
            infos[index] = {
                "terminal_observation": simulations.observations[index].copy(),
                "TimeLimit.truncated": simulations.truncated.item(index),
                "episode": {"r": self._episode_rewards.item(index), "l": self._episode_lengths.item(index)},
            }
            self._episode_rewards[index] = self._episode_lengths[index] = 0
            simulations.reset(index, None)
        return simulations.observations.copy(), rewards, dones, infos

    def close(self) -> None:
        self.vector_env.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return [getattr(self.vector_env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise BadInput(f"indices is {indices!r}; expected all, because the environments share their attributes")
        setattr(self.vector_env, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Indices = None, **options: Any) -> list[Any]:
        get_choice_index("method_name", method_name, "action_masks")
        masks = self.vector_env.action_masks()
        return [masks[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class RewardCreditCallback(BaseCallback):  # type: ignore[misc]
    """Moves each reward in the rollout buffer of PPO or A2C to the step of the decision that earned it.

    Some jobs are unfinished at the end of a rollout. The simulations continue under the current policy until those
    have ended, and are then restored from snapshots, so every step of the rollout gets its reward.
    """

    def _init_callback(self) -> None:
        self._env = self.training_env.unwrapped
        if not isinstance(self._env, MecsimVecEnv) or not hasattr(self.model, "rollout_buffer"):
            raise BadInput(
                f"RewardCreditCallback got {type(self.model).__name__} on {type(self._env).__name__}; expected an "
                "on-policy algorithm on a MecsimVecEnv"
            )
        self._normalizer = self.model.get_vec_normalize_env()

    def _on_rollout_start(self) -> None:
        shape = self.model.rollout_buffer.rewards.shape
        self._returned_rewards, self._credited_rewards = np.zeros(shape), np.zeros(shape)
        self._awaits_reward = np.zeros(shape, np.bool_)
        self._step_index = 0

    def _credit_rewards(self, is_counted: NDArray[np.bool_]) -> None:
        """Each step of an episode has the next decision id, so the age of a decision gives its row."""
        env, step_count = self._env, len(self._credited_rewards)
        ids = env.paid["decision_id"]
        rows = self._step_index - np.where(ids > 0, env.decision_ids[env.paid_envs] - ids, 0)
        is_in_rollout = (rows >= 0) & (rows < step_count) & is_counted[env.paid_envs]
        np.add.at(
            self._credited_rewards,
            (rows[is_in_rollout], env.paid_envs[is_in_rollout]),
            env.paid["reward"][is_in_rollout],
        )
        is_in_rollout &= ids > 0
        self._awaits_reward[rows[is_in_rollout], env.paid_envs[is_in_rollout]] = False
        self._step_index += 1

    def _on_step(self) -> bool:
        self._returned_rewards[self._step_index] = self.locals["rewards"]
        self._awaits_reward[self._step_index] = self._env.awaits_reward
        self._credit_rewards(np.ones(self._env.num_envs, np.bool_))
        return True

    def _credit_unfinished_jobs(self) -> None:
        simulations = self._env.vector_env._simulations
        snapshots = [simulations.save_snapshot(index) for index in range(self._env.num_envs)]
        try:
            while (is_waiting := self._awaits_reward.any(axis=0)).any():
                observations = simulations.observations.copy()
                if self._normalizer:
                    observations = self._normalizer.normalize_obs(observations)
                self._env.step_async(self.model.predict(observations)[0])
                self._env._step_simulations()
                self._credit_rewards(np.asarray(is_waiting))
                self._awaits_reward[:, simulations.terminated | simulations.truncated] = False
        finally:
            for index, snapshot in enumerate(snapshots):
                simulations.restore_snapshot(index, snapshot)

    def _on_rollout_end(self) -> None:
        self._credit_unfinished_jobs()
        rewards, buffer = self._credited_rewards, self.model.rollout_buffer
        self.logger.record("rollout/reward_per_step", rewards.mean())
        if self._normalizer:
            rewards = self._normalizer.normalize_reward(rewards)
        # The difference keeps the values that the algorithm added at truncations.
        buffer.rewards += rewards - self._returned_rewards
        with torch.no_grad():
            last_values = self.model.policy.predict_values(self.model.policy.obs_to_tensor(self.locals["new_obs"])[0])
        buffer.compute_returns_and_advantage(last_values, self.locals["dones"])
