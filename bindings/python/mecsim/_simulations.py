"""A mecsim_env, with its arrays as NumPy views. The views dangle once it is destroyed, so callers get copies."""

import weakref
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char, c_uint64, c_void_p
from functools import partial
from math import isfinite
from typing import Any, TypedDict

import numpy as np
from gymnasium import spaces
from gymnasium.error import ClosedEnvironmentError
from numpy.typing import DTypeLike, NDArray

from . import _structs as c
from ._library import (
    PROCESS_MEMORY,
    BadInput,
    Overrides,
    ScenarioSource,
    call_library,
    create_exception,
    create_scenario_struct,
    decode_string,
    library,
    validate_integer,
)
from .control import ControlCallback, ControlFunction
from .decisions import Decision, TableReader, read_feedback
from .games import ObservationFunction, Resource, RewardFunction, call_with_decision, extend_game


class EnvironmentOptions(TypedDict, total=False):
    """The options that every environment takes. docs/python.md describes them."""

    allocation: Sequence[Resource]
    observation_fn: ObservationFunction | None
    observation_space: spaces.Box | None
    reward_fn: RewardFunction | None
    nearest_only: bool
    control_fn: ControlFunction | None
    scales_servers: bool


def _create_array_view(address: int, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    memory = (c_char * (np.dtype(dtype).itemsize * int(np.prod(shape)))).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


class SnapshotHandle:
    """Owns a mecsim_snapshot."""

    __slots__ = ("pointer",)

    def __init__(self) -> None:
        self.pointer = POINTER(c.Snapshot)()

    def __del__(self, destroy: Any = library.mecsim_snapshot_destroy) -> None:
        destroy(self.pointer)

    def __getstate__(self) -> None:
        raise TypeError("a snapshot cannot be copied or pickled; it can be restored any number of times")


class Simulations:
    """With `agents`, there is one simulation, and the arrays have a row for each agent."""

    def __init__(
        self,
        scenario: ScenarioSource,
        overrides: Overrides | None,
        game: c.Game,
        count: int,
        max_steps: int | None,
        *,
        allocation: Sequence[Resource] = (),
        observation_fn: ObservationFunction | None = None,
        observation_space: spaces.Box | None = None,
        reward_fn: RewardFunction | None = None,
        nearest_only: bool = False,
        control_fn: ControlFunction | None = None,
        scales_servers: bool = False,
        snapshots: bool = False,
        agents: int = 0,
        simultaneous: bool = False,
        threads: int = 1,
        reset_overrides: Overrides | None = None,
    ) -> None:
        arguments = {name: value for name, value in locals().items() if name != "self"}
        self._create_variant = partial(Simulations, **arguments)
        source = create_scenario_struct(scenario, {**(overrides or {}), **(reset_overrides or {})})
        self._settings = source.overrides[: source.override_count]
        steps = 0 if max_steps is None else validate_integer("max_steps", max_steps, 1, 63)
        game = extend_game(game, allocation, observation_fn)
        count = validate_integer("num_envs", count, 1)
        options = c.EnvOptions(game, count, steps, agents, simultaneous, nearest_only, snapshots, scales_servers)
        options.threads = validate_integer("threads", threads, 1)
        # A decision reads its strings through the reader, so that keeps the environment alive.
        self.reader = TableReader()
        self._control = None if control_fn is None else ControlCallback(control_fn, self.reader)
        if self._control:
            options.control = self._control.pointer
        self._handle = POINTER(c.Env)()
        call_library(library.mecsim_env_create, byref(source), byref(options), byref(self._handle))
        self.close = weakref.finalize(self.reader, library.mecsim_env_destroy, self._handle)
        self._error = c.Error()
        self._error_pointer = byref(self._error)
        # Returns a mecsim_status.
        self.call_step = partial(library.mecsim_env_step, byref(self._handle.contents), self._error_pointer)

        env = self.env = self._handle.contents
        self._agents, self._observation_fn, self._reward_fn = agents, observation_fn, reward_fn
        self.scenario_seed: int = env.scenario_seed
        self.feature_names = tuple(decode_string(env.shape.features[i]) for i in range(env.shape.observation_size))
        self.job_unit_s: float = env.shape.job_unit_s
        self.can_wait = game.kind == c.SCHEDULE
        self._create_array_views()
        if game.kind != c.RAW:
            self._create_spaces(game, observation_space)

    def _create_array_views(self) -> None:
        env = self.env
        shape, count, row_count = env.shape, env.count, env.count * env.agent_count
        self.actions = _create_array_view(
            env.actions, np.float64, row_count, *[shape.action_size] * (shape.action_size != 1)
        )
        self.observations = _create_array_view(env.observations, np.float32, row_count, shape.observation_size)
        self.masks = _create_array_view(env.masks, np.bool_, row_count, shape.mask_size)
        self.task_indices = _create_array_view(env.task_indices, np.int32, row_count)
        self.agent_rewards = _create_array_view(env.agent_rewards, np.float64, row_count)
        self.decision_ids = _create_array_view(env.decision_ids, np.int64, count)
        self.decision_addresses = _create_array_view(env.decisions, np.uintp, count)
        self.rewards = _create_array_view(env.rewards, np.float64, count)
        self.times_s = _create_array_view(env.times_s, np.float64, count)
        self.terminated = _create_array_view(env.terminated, np.bool_, count)
        self.truncated = _create_array_view(env.truncated, np.bool_, count)
        self.first_feedback = _create_array_view(env.first_feedback, np.int32, count + 1)

    def _create_spaces(self, game: c.Game, observation_space: spaces.Box | None) -> None:
        shape = self.env.shape
        self.action_space: spaces.Space[Any] = spaces.Discrete(shape.mask_size)
        self._has_tuple_actions = shape.allocation_size > 0 and shape.action_size == shape.allocation_size + 1
        if self._has_tuple_actions:
            self.action_space = spaces.Tuple((self.action_space, spaces.Box(0, 1, (shape.allocation_size,))))
        elif shape.action_size > 1:
            self.action_space = spaces.Box(0, 1, (shape.action_size,), np.float32)

        if observation_space is not None and not (self._observation_fn and isinstance(observation_space, spaces.Box)):
            raise BadInput(f"observation_space is {observation_space!r}; expected a Box, and an observation_fn")
        if not self._observation_fn:
            # The largest offloading features are logarithms of up to 100,000.
            low, high = (-12, 12) if game.kind == c.OFFLOAD else (0, 1)
            self.observation_space: spaces.Box[Any] = spaces.Box(low, high, (shape.observation_size,), np.float32)
            return
        if observation_space is None:
            # An evaluation episode leaves the sequence of training episodes unchanged.
            self._call(library.mecsim_env_reset, 0, byref(c.Draws(self.scenario_seed, evaluation=True)))
            example = call_with_decision(self._observation_fn, Decision(self.reader, self.decision_addresses.item(0)))
            observation_space = spaces.Box(-np.inf, np.inf, np.shape(example), np.float32)
        self.observation_space, self.feature_names = observation_space, ()
        self.observations = np.zeros((len(self.masks), *observation_space.shape), observation_space.dtype)

    def apply_overrides(self, overrides: Overrides | None) -> "Simulations":
        """Returns simulations that have `overrides` after the original ones: `self` if those are in effect."""
        arguments = self._create_variant.keywords
        source = create_scenario_struct(arguments["scenario"], {**(arguments["overrides"] or {}), **(overrides or {})})
        if source.overrides[: source.override_count] == self._settings:
            return self
        return self._create_variant(reset_overrides=overrides)

    def check_same_spaces(self, other: "Simulations") -> None:
        for name in ("observation_space", "action_space"):
            if getattr(other, name) != getattr(self, name):
                raise BadInput(
                    f"`overrides` would change {name} from {getattr(self, name)} to {getattr(other, name)}; create "
                    "another environment"
                )
        if (other.env.agent_count, other.env.state_size) != (self.env.agent_count, self.env.state_size):
            raise BadInput("`overrides` would change the number of agents or nodes; create another environment")

    def create_exception(self, status: int) -> BaseException:
        """The exception of a call that has failed: that of `control_fn`, if it raised one."""
        if self._control and self._control.exceptions:
            return self._control.exceptions.pop()
        return create_exception(status, self._error)

    def _call(self, function: Any, *arguments: object) -> None:
        status = function(self._handle, *arguments, self._error_pointer)
        if status:
            raise self.create_exception(status)

    def reset(self, index: int, draws: c.Draws | None) -> None:
        self._call(library.mecsim_env_reset, index, draws and byref(draws))
        self._compute_observations(index)

    def write_action(self, row: int, action: Any) -> None:
        try:
            values = np.hstack(action) if self._has_tuple_actions else action
            if self.actions.ndim > 1 and np.shape(values) != self.actions.shape[1:]:
                raise ValueError
            self.actions[row] = values if self.actions.ndim > 1 else float(values)
        except (TypeError, ValueError):
            raise BadInput(f"invalid action {action!r}; expected an element of {self.action_space}") from None

    def write_actions(self, actions: Any) -> None:
        try:
            values = np.column_stack(actions) if self._has_tuple_actions else np.asarray(actions, np.float64)
        except (TypeError, ValueError):
            raise BadInput(f"invalid actions {actions!r:.200}; expected a batch of {self.action_space}") from None
        if values.shape != self.actions.shape:
            raise BadInput(f"`actions` has shape {values.shape}; expected {self.actions.shape}")
        self.actions[...] = values

    def step(self) -> None:
        status = self.call_step()
        if status:
            raise self.create_exception(status)
        if self._reward_fn:
            self._compute_rewards(self._reward_fn)
        if self._observation_fn:
            for index in range(len(self.rewards)):
                self._compute_observations(index)

    def find_agent(self, device: int, cell: int) -> int:
        """The row of the agent of a job; -1, the last row, for the controller."""
        return cell if self._agents == c.AGENT_PER_CELL else device

    def _compute_rewards(self, reward_fn: RewardFunction) -> None:
        """Replaces the rewards in the library's arrays."""
        self.rewards[:] = self.agent_rewards[:] = 0
        bounds = self.first_feedback.tolist()
        for index in range(len(self.rewards)):
            address = (self.env.feedback or 0) + bounds[index] * c.FEEDBACK.size
            for feedback in read_feedback(address, bounds[index + 1] - bounds[index]):
                reward = float(reward_fn(feedback))
                if not isfinite(reward):
                    raise BadInput(f"reward_fn returned {reward} for {feedback}; expected a finite number")
                PROCESS_MEMORY[address : address + c.FEEDBACK.size].cast("d")[1] = reward
                address += c.FEEDBACK.size
                self.rewards[index] += reward
                if self._agents:
                    self.agent_rewards[self.find_agent(feedback.agent, feedback.cell)] += reward

    def _compute_observations(self, index: int) -> None:
        if not self._observation_fn or not (address := self.decision_addresses.item(index)):
            return
        decision = Decision(self.reader, address)
        if not self._agents:
            self._store_observation(index, call_with_decision(self._observation_fn, decision))
            return
        self.observations[...] = 0
        for agent in np.flatnonzero(self.task_indices >= 0).tolist():
            agent_decision = decision._copy_for_task(self.task_indices.item(agent))
            if agent_decision.nodes:  # A final state has only those of its first task.
                self._store_observation(agent, call_with_decision(self._observation_fn, agent_decision))

    def _store_observation(self, row: int, observation: Any) -> None:
        if np.shape(observation) != self.observations.shape[1:]:
            raise BadInput(
                f"observation_fn returned shape {np.shape(observation)}; expected {self.observations.shape[1:]}"
            )
        self.observations[row] = observation

    def read_feedback(self, count: int) -> bytes:
        address = self.env.feedback or 0
        return PROCESS_MEMORY[address : address + count * c.FEEDBACK.size].tobytes()

    def read_state(self) -> NDArray[np.float32]:
        state = np.empty(self.env.state_size, np.float32)
        self._call(library.mecsim_env_get_state, 0, c_void_p(state.ctypes.data))
        return state

    def save_snapshot(self, index: int) -> SnapshotHandle:
        snapshot = SnapshotHandle()
        self._call(library.mecsim_env_snapshot, index, byref(snapshot.pointer))
        return snapshot

    def restore_snapshot(self, index: int, snapshot: SnapshotHandle) -> None:
        self._call(library.mecsim_env_restore, snapshot.pointer)
        self._compute_observations(index)

    def redraw_arrivals(self, index: int, seed: int) -> None:
        self._call(library.mecsim_env_redraw_arrivals, index, c_uint64(seed))

    def create_evaluation_draws(self, options: dict[str, Any], seed: int | None, index: int) -> c.Draws:
        """Identifies the evaluation episode that the `options` of `reset` select for simulation `index`."""
        if unknown := set(options) - {"replication", "episode"}:
            raise BadInput(f"reset has no option {unknown.pop()!r}; expected replication, episode or overrides")
        return c.Draws(
            self.scenario_seed if seed is None else validate_integer("seed", seed, bits=64),
            validate_integer("episode", options.get("episode", 0), bits=62),
            validate_integer("replication", options.get("replication", 0) + index),
            True,
        )


class ClosedSimulations:
    """Replaces destroyed Simulations, so that any use raises ClosedEnvironmentError."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise ClosedEnvironmentError("the environment is closed")

    def close(self) -> None:
        pass
