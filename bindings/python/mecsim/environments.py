"""The Gymnasium environments. docs/python.md lists their features, actions and rewards."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from . import _structs as c
from ._library import BadInput, Overrides, ScenarioSource, validate_integer
from ._simulations import ClosedSimulations, EnvironmentOptions, Simulations
from .games import EdgeScope, Mask, Observation, OffloadAction, create_offload_game, create_schedule_game

if TYPE_CHECKING:
    from typing_extensions import Unpack

Info = dict[str, Any]


class Payment(NamedTuple):
    """The reward and outcome of one decision. `decision_id` is 0 for a job lost with no task placed."""

    decision_id: int
    reward: float
    delay_s: float
    energy_j: float


PAYMENT_DTYPE = np.dtype({"names": Payment._fields, "formats": ["i8", "f8", "f8", "f8"], "itemsize": c.FEEDBACK.size})


class _EnvironmentBase:
    """The state that single and vector environments share."""

    def __init__(self, simulations: Simulations) -> None:
        self._simulations = simulations
        self._is_seeded = [False] * len(simulations.rewards)
        self.feature_names = simulations.feature_names
        self.job_unit_s = simulations.job_unit_s

    def _reset_simulation(
        self, index: int, seed: int | None, evaluation_draws: c.Draws | None, random: np.random.Generator
    ) -> None:
        """`seed` restarts the sequence of training episodes, which an evaluation episode only interrupts."""
        if seed is None and not self._is_seeded[index]:
            seed = int(random.integers(1 << 63))
        if seed is not None:
            self._simulations.reset(index, c.Draws(validate_integer("seed", seed, bits=64)))
            self._is_seeded[index] = True
        if seed is None or evaluation_draws:
            self._simulations.reset(index, evaluation_draws)

    def _apply_overrides(self, options: Info) -> None:
        """Removes `overrides` from the `options` of `reset`. They stay in effect until that option is given again."""
        if "overrides" not in options:
            return
        simulations = self._simulations.apply_overrides(options.pop("overrides"))
        if simulations is not self._simulations:
            self._simulations.check_same_spaces(simulations)
            self._simulations.close()
            _EnvironmentBase.__init__(self, simulations)

    def _destroy_simulations(self) -> None:
        simulations, self._simulations = self._simulations, cast(Simulations, ClosedSimulations())
        simulations.close()

    def __getstate__(self) -> None:
        raise TypeError("a mecsim environment cannot be copied or pickled; create another with the same arguments")


class _Env(_EnvironmentBase, gymnasium.Env[Observation, Any]):
    def __init__(self, simulations: Simulations, render_mode: None) -> None:
        super().__init__(simulations)
        self.render_mode = render_mode
        self.observation_space = simulations.observation_space
        self.action_space = simulations.action_space
        self._is_running = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """With the option `replication` or `episode`, starts that evaluation episode; otherwise a training episode."""
        gymnasium.Env.reset(self, seed=seed)
        options = dict(options or {})
        self._is_running = False
        self._apply_overrides(options)
        evaluation_draws = self._simulations.create_evaluation_draws(options, seed, 0) if options else None
        self._reset_simulation(0, seed, evaluation_draws, self.np_random)
        self._is_running = True
        info = {"action_mask": self.action_masks().view(np.int8), "decision_id": 1, "paid": []}
        return self._simulations.observations[0].copy(), info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        simulations = self._simulations
        if not self._is_running:
            raise gymnasium.error.ResetNeeded("no episode is running; call reset")
        simulations.write_action(0, action)
        simulations.step()
        decision_id, feedback_count = simulations.decision_ids.item(0), simulations.first_feedback.item(1)
        self._is_running = decision_id != 0
        rows = c.FEEDBACK.iter_unpack(simulations.read_feedback(feedback_count)) if feedback_count else ()
        info = {
            "action_mask": simulations.masks[0].astype(np.int8),
            "decision_id": decision_id,
            "paid": [tuple.__new__(Payment, row[:4]) for row in rows],
        }
        return (
            simulations.observations[0].copy(),
            simulations.rewards.item(0),
            simulations.terminated.item(0),
            simulations.truncated.item(0),
            info,
        )

    def action_masks(self) -> Mask:
        """Returns the mask of allowed actions or tiers. MaskablePPO requires this method."""
        return np.array(self._simulations.masks[0])

    def close(self) -> None:
        self._destroy_simulations()


class _VectorEnv(_EnvironmentBase, VectorEnv[Observation, Any, NDArray[Any]]):
    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012 (as in the base class)

    def __init__(self, simulations: Simulations, max_episode_steps: int | None, render_mode: None) -> None:
        super().__init__(simulations)
        self.render_mode = render_mode
        self.num_envs = len(simulations.rewards)
        # gymnasium.make reads -1 as no limit.
        self._max_episode_steps = (
            0
            if max_episode_steps is None or max_episode_steps == -1
            else validate_integer("max_episode_steps", max_episode_steps, 1, 63)
        )
        self._step_counts = np.zeros(self.num_envs, np.int64)  # Only with `max_episode_steps`.
        self.single_observation_space = simulations.observation_space
        self.single_action_space = simulations.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all_true_mask = np.ones(self.num_envs, np.bool_)
        self._all_true_mask.flags.writeable = False

    def _build_info(self, has_info: Mask) -> Info:
        return {
            "action_mask": self._simulations.masks.astype(np.int8),
            "_action_mask": has_info,
            "decision_id": self._simulations.decision_ids.copy(),
            "_decision_id": has_info,
        }

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Environment i gets `seed` + i or, with the options of a single one, `replication` + i.

        The option `reset_mask` selects the environments to reset.
        """
        options = dict(options or {})
        reset_mask = self._validate_reset_mask(options.pop("reset_mask", self._all_true_mask))
        if "overrides" in options and not reset_mask.all():
            raise BadInput("`overrides` applies to all environments; omit `reset_mask`")
        self._apply_overrides(options)
        if isinstance(seed, Sequence):
            if len(seed) != self.num_envs:
                raise BadInput(f"`seed` has {len(seed)} elements; expected num_envs={self.num_envs}")
            seeds = evaluation_seeds = seed
        else:
            VectorEnv.reset(self, seed=seed)
            seeds = [None if seed is None else seed + index for index in range(self.num_envs)]
            evaluation_seeds = [seed] * self.num_envs
        simulations = self._simulations
        for index in np.flatnonzero(reset_mask).tolist():
            draws = simulations.create_evaluation_draws(options, evaluation_seeds[index], index) if options else None
            self._reset_simulation(index, seeds[index], draws, self.np_random)
        self._step_counts[reset_mask] = 0
        return simulations.observations.copy(), self._build_info(reset_mask)

    def _validate_reset_mask(self, reset_mask: object) -> Mask:
        """Raises the exception types of SyncVectorEnv. Returns a copy."""
        if not isinstance(reset_mask, np.ndarray) or reset_mask.dtype != np.bool_:
            raise TypeError(f"`reset_mask` is {reset_mask!r}; expected a NumPy array of dtype bool")
        if reset_mask.shape != (self.num_envs,) or not reset_mask.any():
            raise BadInput(f"`reset_mask` is {reset_mask!r}; expected shape ({self.num_envs},) and at least one True")
        return reset_mask.copy()

    def step(self, actions: Any) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        simulations = self._simulations
        simulations.write_actions(actions)
        if self._max_episode_steps:
            restarted = self._step_with_time_limit()
            truncated = simulations.truncated | (self._step_counts >= self._max_episode_steps)
        else:
            simulations.step()
            restarted, truncated = None, simulations.truncated.copy()
        info = self._build_info(self._all_true_mask)
        if simulations.first_feedback[-1]:
            info["paid"], info["_paid"] = self._split_feedback(restarted)
        return (
            simulations.observations.copy(),
            simulations.rewards.copy(),
            simulations.terminated.copy(),
            truncated,
            info,
        )

    def _step_with_time_limit(self) -> Mask:
        """Steps as if each environment had a TimeLimit wrapper. Returns the mask of those that began an episode."""
        simulations = self._simulations
        has_ended = simulations.terminated | simulations.truncated
        # The library does not know the limit, so it steps these once more before they are reset.
        has_expired = (self._step_counts >= self._max_episode_steps) & ~has_ended
        simulations.actions[has_expired] = 0
        simulations.step()
        for index in np.flatnonzero(has_expired).tolist():
            simulations.reset(index, None)
        restarted: Mask = has_ended | has_expired
        self._step_counts += 1
        self._step_counts[restarted] = 0
        return restarted

    def _split_feedback(self, restarted: Mask | None) -> tuple[NDArray[np.object_], Mask]:
        first = self._simulations.first_feedback
        table = np.frombuffer(self._simulations.read_feedback(first.item(-1)), PAYMENT_DTYPE)
        has_feedback, bounds = first[1:] > first[:-1], first.tolist()
        if restarted is not None:
            has_feedback &= ~restarted
        feedback_by_env = np.empty(self.num_envs, np.object_)
        for index in np.flatnonzero(has_feedback).tolist():
            feedback_by_env[index] = table[bounds[index] : bounds[index + 1]]
        return feedback_by_env, has_feedback

    def action_masks(self) -> Mask:
        return self._simulations.masks.copy()

    def close_extras(self, **kwargs: Any) -> None:
        self._destroy_simulations()


class OffloadEnv(_Env):
    """Splits each one-task job over its device, its edge server and the cloud."""

    def __init__(
        self,
        scenario: ScenarioSource = "partial-offloading",
        *,
        overrides: Overrides | None = None,
        action: OffloadAction = "shares",
        edge_scope: EdgeScope = "cell",
        max_steps: int | None = None,
        render_mode: None = None,
        **options: "Unpack[EnvironmentOptions]",
    ) -> None:
        super().__init__(
            Simulations(scenario, overrides, create_offload_game(action, edge_scope), 1, max_steps, **options),
            render_mode,
        )


class ScheduleEnv(_Env):
    """Places one of the `window` oldest ready tasks on a node, or waits."""

    def __init__(
        self,
        scenario: ScenarioSource = "smart-factory",
        *,
        overrides: Overrides | None = None,
        window: int = 1,
        max_steps: int | None = None,
        render_mode: None = None,
        **options: "Unpack[EnvironmentOptions]",
    ) -> None:
        super().__init__(
            Simulations(scenario, overrides, create_schedule_game(window), 1, max_steps, **options), render_mode
        )


class OffloadVectorEnv(_VectorEnv):
    """A batch of OffloadEnv, stepped in one C call."""

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioSource = "partial-offloading",
        *,
        overrides: Overrides | None = None,
        action: OffloadAction = "shares",
        edge_scope: EdgeScope = "cell",
        max_steps: int | None = None,
        max_episode_steps: int | None = None,
        threads: int = 1,
        render_mode: None = None,
        **options: "Unpack[EnvironmentOptions]",
    ) -> None:
        game = create_offload_game(action, edge_scope)
        super().__init__(
            Simulations(scenario, overrides, game, num_envs, max_steps, threads=threads, **options),
            max_episode_steps,
            render_mode,
        )


class ScheduleVectorEnv(_VectorEnv):
    """A batch of ScheduleEnv, stepped in one C call."""

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioSource = "smart-factory",
        *,
        overrides: Overrides | None = None,
        window: int = 1,
        max_steps: int | None = None,
        max_episode_steps: int | None = None,
        threads: int = 1,
        render_mode: None = None,
        **options: "Unpack[EnvironmentOptions]",
    ) -> None:
        super().__init__(
            Simulations(
                scenario, overrides, create_schedule_game(window), num_envs, max_steps, threads=threads, **options
            ),
            max_episode_steps,
            render_mode,
        )
