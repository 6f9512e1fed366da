"""Agents that were trained in an environment, as policies for `mecsim.run`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _structs as c
from ._library import BadInput, get_choice_index, validate_integer
from .decisions import Decision, Feedback

Observation = NDArray[np.float32]
Mask = NDArray[np.bool_]
Actor = Callable[[Observation, Mask], ArrayLike]
ObservationFunction = Callable[[Decision], ArrayLike]
RewardFunction = Callable[[Feedback], float]
Resource = Literal["speed", "cpu_share", "bandwidth_share", "transmit_power"]
OffloadAction = Literal["shares", "tier"]
EdgeScope = Literal["cell", "reachable"]


def create_offload_game(action: OffloadAction, edge_scope: EdgeScope) -> c.Game:
    picks_tier = get_choice_index("action", action, "shares", "tier")
    return c.Game(c.OFFLOAD, picks_tier, get_choice_index("edge_scope", edge_scope, "cell", "reachable"))


def create_schedule_game(window: int) -> c.Game:
    return c.Game(c.SCHEDULE, window=validate_integer("window", window, 1))


def extend_game(game: c.Game, allocation: Sequence[Resource], observation_fn: ObservationFunction | None) -> c.Game:
    """Returns a copy of `game` with these options."""
    resources = get_args(Resource)
    names = [allocation] if isinstance(allocation, str) else allocation
    bits = [1 << get_choice_index("allocation", name, *resources) for name in names]
    if bits != sorted(set(bits)):
        raise BadInput(f"allocation is {allocation!r}; expected distinct names in the order {', '.join(resources)}")
    extended = c.Game.from_buffer_copy(game)
    extended.allocation, extended.provides_decisions = sum(bits), observation_fn is not None
    return extended


def call_with_decision(observation_fn: ObservationFunction, decision: Decision) -> ArrayLike:
    try:
        return observation_fn(decision)
    finally:
        decision._address = 0


@dataclass(frozen=True)
class GamePolicy:
    """A function from an observation and its mask to an action, and the encoding of both."""

    act: Actor
    game: c.Game
    observation_fn: ObservationFunction | None = None


def offload_policy(
    act: Actor,
    *,
    action: OffloadAction = "shares",
    edge_scope: EdgeScope = "cell",
    allocation: Sequence[Resource] = (),
    observation_fn: ObservationFunction | None = None,
) -> GamePolicy:
    """`act` uses the observations and actions of mecsim/Offload-v0 with these options."""
    game = extend_game(create_offload_game(action, edge_scope), allocation, observation_fn)
    return GamePolicy(act, game, observation_fn)


def schedule_policy(
    act: Actor,
    *,
    window: int = 1,
    allocation: Sequence[Resource] = (),
    observation_fn: ObservationFunction | None = None,
) -> GamePolicy:
    """`act` uses the observations and actions of mecsim/Schedule-v0 with these options."""
    return GamePolicy(act, extend_game(create_schedule_game(window), allocation, observation_fn), observation_fn)
