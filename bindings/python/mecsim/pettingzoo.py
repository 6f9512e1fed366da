"""PettingZoo environments, with an agent for each device or cell. docs/multi-agent.md describes them."""

from collections.abc import Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv

from . import _structs as c
from ._library import BadInput, Overrides, ScenarioSource, get_choice_index
from ._simulations import EnvironmentOptions, Simulations
from .environments import Info, Payment, _EnvironmentBase
from .games import EdgeScope, Observation, create_offload_game, create_schedule_game

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FEEDBACK_AGENT, _FEEDBACK_CELL = 8, 9  # Indices in a row of c.FEEDBACK.


class _MultiAgentBase(_EnvironmentBase):
    """The state that the parallel and the turn-based environment share."""

    _is_simultaneous: bool

    def __init__(
        self,
        scenario: ScenarioSource = "busy-cells",
        *,
        overrides: Overrides | None = None,
        agents: Literal["device", "cell"] = "device",
        action: Literal["node", "tier", "shares"] = "node",
        edge_scope: EdgeScope = "cell",
        max_steps: int | None = None,
        render_mode: None = None,
        **options: "Unpack[EnvironmentOptions]",
    ) -> None:
        agent_kind = c.AGENT_PER_DEVICE + get_choice_index("agents", agents, "device", "cell")
        get_choice_index("action", action, "node", "tier", "shares")
        game = create_schedule_game(1) if action == "node" else create_offload_game(action, edge_scope)
        simulations = Simulations(
            scenario, overrides, game, 1, max_steps, agents=agent_kind, simultaneous=self._is_simultaneous, **options
        )
        super().__init__(simulations)
        has_controller = int(simulations.env.has_controller_agent)
        self.possible_agents = [f"{agents}_{i}" for i in range(simulations.env.agent_count - has_controller)]
        self.possible_agents += ["controller_0"] * has_controller
        self.agents: list[str] = []
        self.render_mode = render_mode
        self.state_space = spaces.Box(0, 1, (simulations.env.state_size,), np.float32)
        self._rows = {agent: row for row, agent in enumerate(self.possible_agents)}
        self._observation_space, self._action_space = simulations.observation_space, simulations.action_space
        self._action_spaces: dict[str, spaces.Space[Any]] = {}
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Box:
        return self._observation_space

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Each agent has its own space, so that seeding one does not affect the samples of another."""
        if agent not in self._action_spaces:
            self._action_spaces[agent] = deepcopy(self._action_space)
        return self._action_spaces[agent]

    def state(self) -> NDArray[np.float32]:
        """Four features of each node: the servers, then the devices."""
        return self._simulations.read_state()

    def render(self) -> None:
        """There are no render modes."""

    def close(self) -> None:
        self._destroy_simulations()

    def _begin_episode(self, seed: int | None, options: Info | None) -> None:
        if seed is not None:
            self._random, _ = seeding.np_random(seed)
        # PettingZoo's API tests require that unknown options are ignored.
        options = {key: value for key, value in (options or {}).items() if key != "options"}
        self.agents = []
        self._apply_overrides(options)
        evaluation_draws = self._simulations.create_evaluation_draws(options, seed, 0) if options else None
        self._reset_simulation(0, seed, evaluation_draws, self._random)
        self.agents = self.possible_agents.copy()

    def _build_infos(self, feedback_count: int) -> dict[str, Info]:
        simulations = self._simulations
        first_id, time_s = simulations.decision_ids.item(0), simulations.times_s.item(0)
        # PettingZoo passes an `action_mask` to `sample`, and only a Discrete space takes this one.
        mask_key = "action_mask" if isinstance(self._action_space, spaces.Discrete) else "placement_mask"
        infos: list[Info] = [
            {
                mask_key: mask,
                "decision_id": first_id + task_index if task_index >= 0 and first_id else 0,
                "paid": [],
                "time_s": time_s,
            }
            for mask, task_index in zip(
                simulations.masks.astype(np.int8), simulations.task_indices.tolist(), strict=True
            )
        ]
        find_agent, new = simulations.find_agent, tuple.__new__
        for row in c.FEEDBACK.iter_unpack(simulations.read_feedback(feedback_count)):
            infos[find_agent(row[_FEEDBACK_AGENT], row[_FEEDBACK_CELL])]["paid"].append(new(Payment, row[:4]))
        return dict(zip(self.possible_agents, infos, strict=True))

    def _step_simulation(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        """Returns the rewards, terminations, truncations and infos."""
        simulations, agents = self._simulations, self.possible_agents
        simulations.step()
        return (
            dict(zip(agents, simulations.agent_rewards.tolist(), strict=True)),
            dict.fromkeys(agents, simulations.terminated.item(0)),
            dict.fromkeys(agents, simulations.truncated.item(0)),
            self._build_infos(simulations.first_feedback.item(1)),
        )


class ParallelOffloadEnv(_MultiAgentBase, ParallelEnv):  # type: ignore[misc]
    """In each step, every agent that has a pending task places its oldest one. Other agents' actions are ignored."""

    metadata = {"name": "mecsim_parallel_v0", "render_modes": []}  # noqa: RUF012 (as in the base class)
    _is_simultaneous = True

    def _copy_observations(self) -> dict[str, Observation]:
        return dict(zip(self.possible_agents, self._simulations.observations.copy(), strict=True))

    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        self._begin_episode(seed, options)
        return self._copy_observations(), self._build_infos(0)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        simulations = self._simulations
        if not self.agents:
            raise ResetNeeded("no episode is running; call reset")
        for row in (simulations.task_indices >= 0).nonzero()[0].tolist():
            agent = self.possible_agents[row]
            if agent not in actions:
                raise BadInput(f"{agent} has a pending task and no action; expected one of {self._action_space}")
            simulations.write_action(row, actions[agent])
        results = self._step_simulation()
        if not simulations.decision_ids.item(0):
            self.agents = []
        return (self._copy_observations(), *results)


class TurnBasedOffloadEnv(_MultiAgentBase, AECEnv):  # type: ignore[misc]
    """The agent of the oldest pending task is selected, and places that task."""

    metadata = {"name": "mecsim_v0", "render_modes": [], "is_parallelizable": False}  # noqa: RUF012 (as above)
    _is_simultaneous = False

    def _select_agent(self) -> None:
        self.agent_selection = self.possible_agents[self._simulations.task_indices.argmax()]

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        self._begin_episode(seed, options)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = self._build_infos(0)
        self._skip_agent_selection = None
        self._select_agent()

    def observe(self, agent: str) -> Observation:
        return np.array(self._simulations.observations[self._rows[agent]])

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("no episode is running; call reset")
        selected = self.agent_selection
        if self.terminations[selected] or self.truncations[selected]:
            self._was_dead_step(action)
            return
        self._simulations.write_action(self._rows[selected], action)
        previous_infos = self.infos
        self.rewards, self.terminations, self.truncations, self.infos = self._step_simulation()
        # As the reward of `last()` does, `paid` covers all steps since the agent's last action.
        for agent, info in previous_infos.items():
            if info["paid"] and agent != selected:
                self.infos[agent]["paid"][:0] = info["paid"]
        self._cumulative_rewards[selected] = 0.0
        self._accumulate_rewards()
        self._select_agent()


parallel_env = ParallelOffloadEnv
env = TurnBasedOffloadEnv
