"""A simulation that the caller steps, with the decisions and answers of a policy. See docs/simulation.md."""

from typing import cast

from . import _structs as c
from ._library import PROCESS_MEMORY, BadInput, MecsimError, Overrides, ScenarioSource, validate_integer
from ._simulations import Simulations, SnapshotHandle
from .control import ControlFunction
from .decisions import Answer, AnswerWriter, Decision, Feedback, FixedNodeReader, TableReader, read_feedback


class Snapshot:
    """The whole state of a Simulation. It can be restored any number of times, in that simulation only."""

    __slots__ = ("_handle", "_owner", "_reader", "_simulations", "_training_position")

    def __init__(self, owner: "Simulation") -> None:
        self._owner, self._simulations, self._training_position = owner, owner._simulations, owner._training_position
        self._reader: TableReader = owner._reader
        self._handle: SnapshotHandle = owner._simulations.save_snapshot(0)

    @property
    def size_bytes(self) -> int:
        return cast(int, self._handle.pointer.contents.size_bytes)


class Simulation:
    """Runs a scenario from one decision to the next. Its memory is released when it and its snapshots are deleted."""

    def __init__(
        self,
        scenario: ScenarioSource,
        *,
        overrides: Overrides | None = None,
        nearest_only: bool = False,
        max_steps: int | None = None,
        control_fn: ControlFunction | None = None,
        scales_servers: bool = False,
    ) -> None:
        game = c.Game(c.RAW)
        self._writer = AnswerWriter()
        self._decision: Decision | None = None
        self._select_simulations(
            Simulations(
                scenario,
                overrides,
                game,
                1,
                max_steps,
                nearest_only=nearest_only,
                control_fn=control_fn,
                scales_servers=scales_servers,
                snapshots=True,
            )
        )
        self._training_position = (self._simulations.scenario_seed, 0)  # The seed, and the number of episodes begun.
        self._needs_training_position = False

    def _select_simulations(self, simulations: Simulations) -> None:
        self._expire_decision()
        self._simulations = simulations
        self._is_lazy = not simulations.env.has_random_speeds
        # `training` may give the nodes of training episodes other speeds than those of evaluation episodes.
        self._training_reader, self._evaluation_reader = (
            FixedNodeReader(simulations.reader) if self._is_lazy else simulations.reader for _ in range(2)
        )
        self._reader = self._training_reader
        # A memoryview is indexed several times faster than an array.
        self._answer_memory = PROCESS_MEMORY[simulations.env.answers : simulations.env.answers + c.ANSWER.size]
        self._decision_ids, self._decision_addresses = (
            simulations.decision_ids.data,
            simulations.decision_addresses.data,
        )
        self._first_feedback = simulations.first_feedback.data
        self._needs_training_position = True

    def _expire_decision(self) -> None:
        if self._decision is not None:
            self._decision._address = 0
            self._decision = None

    def _read_decision(self) -> Decision | None:
        if self._decision_ids[0]:
            self._decision = Decision(self._reader, self._decision_addresses[0], self._is_lazy)
        return self._decision

    def reset(
        self,
        *,
        seed: int | None = None,
        replication: int | None = None,
        episode: int | None = None,
        overrides: Overrides | None = None,
    ) -> Decision:
        """Starts the next training episode, and returns its first decision. `seed` restarts their sequence.

        With `replication` or `episode`, starts that evaluation episode of a study instead. `overrides` are added to
        those of the constructor, until they are given again.
        """
        if overrides is not None and (variant := self._simulations.apply_overrides(overrides)) is not self._simulations:
            self._select_simulations(variant)
        self._expire_decision()
        simulations = self._simulations
        if replication is not None or episode is not None:
            options = {"replication": replication or 0, "episode": episode or 0}
            self._reader = self._evaluation_reader
            simulations.reset(0, simulations.create_evaluation_draws(options, seed, 0))
        else:
            position = self._training_position if seed is None else (validate_integer("seed", seed, bits=64), 0)
            self._reader = self._training_reader
            simulations.reset(0, c.Draws(*position) if seed is not None or self._needs_training_position else None)
            self._training_position, self._needs_training_position = (position[0], position[1] + 1), False
        return cast(Decision, self._read_decision())

    def step(self, answer: Answer) -> tuple[Decision | None, list[Feedback]]:
        """Returns the next decision, or None at the end of the episode, and the feedback since the last decision.

        An invalid answer raises BadInput, and leaves the simulation unchanged.
        """
        decision, simulations = self._decision, self._simulations
        if decision is None:
            raise MecsimError("no episode is running; call reset or restore")
        self._writer.write_answer(self._answer_memory, answer)
        try:
            if status := simulations.call_step():
                raise simulations.create_exception(status)
        except BaseException:
            if not self._decision_addresses[0] or self._decision_ids[0] != decision.id:
                self._expire_decision()
            raise
        decision._address = 0
        self._decision = None
        feedback_count = self._first_feedback[1]
        return self._read_decision(), read_feedback(simulations.env.feedback, feedback_count) if feedback_count else []

    @property
    def truncated(self) -> bool:
        """Whether `stop` or `max_steps` ended the episode."""
        return bool(self._simulations.truncated[0])

    def snapshot(self) -> Snapshot:
        """Saves the current state. Raises BadInput on ns-3."""
        return Snapshot(self)

    def restore(self, snapshot: Snapshot, *, seed: int | None = None) -> Decision | None:
        """Returns to the state of `snapshot`, and returns its decision.

        With `seed`, the future random arrivals and their jobs are redrawn; equal seeds give equal arrivals.
        """
        if not isinstance(snapshot, Snapshot) or snapshot._owner is not self:
            raise BadInput(f"invalid snapshot {snapshot!r:.100}; expected a result of this simulation's snapshot()")
        if seed is not None:
            seed = validate_integer("seed", seed, bits=64)
        if snapshot._simulations is not self._simulations:
            self._select_simulations(snapshot._simulations)
        self._expire_decision()
        self._training_position, self._reader = snapshot._training_position, snapshot._reader
        self._simulations.restore_snapshot(0, snapshot._handle)
        if seed is not None:
            self._simulations.redraw_arrivals(0, seed)
        return self._read_decision()

    def __getstate__(self) -> None:
        raise TypeError("a Simulation cannot be copied or pickled; use snapshot and restore")
