"""Callbacks from the library. Exceptions cannot unwind through C, so the first is stored and raised on return."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import memmove, string_at
from functools import partial
from types import FrameType
from typing import Any, Protocol

import numpy as np

from . import _structs as c
from ._library import PROCESS_MEMORY, MecsimError, decode_string, encode_string
from .control import Control, call_with_control
from .decisions import Answer, AnswerWriter, Decision, FixedNodeReader, Run, read_feedback
from .games import GamePolicy, call_with_decision

DecisionFunction = Callable[[Decision], Answer]


class Controller(Protocol):
    def control(self, control: Control, /) -> object: ...


Policy = DecisionFunction | type[DecisionFunction] | GamePolicy | Controller | type[Controller]


class CallMonitor:
    """Monitors one library call: interrupts it after an exception or a signal, and forwards its warnings."""

    def __init__(self) -> None:
        self.exception: BaseException | None = None
        self._may_raise = False
        self._warnings: list[bytes] = []
        self.callbacks = c.Callbacks(
            progress=c.ProgressCallback(lambda _context, _progress: self.exception is None),
            warning=c.WarningCallback(lambda _context, message: self._warnings.append(message)),
        )

    def call_guarded(self, function: Callable[..., None], player: int, *arguments: int) -> int:
        """Calls `function` and returns a mecsim_status. An exception is stored in `self.exception`."""
        try:
            try:
                self._may_raise = True
                if self.exception is not None:
                    return c.INTERRUPTED
                function(player, *arguments)
                return c.OK
            finally:
                self._may_raise = False
        except BaseException as exception:
            self.exception = exception
            if not isinstance(exception, Exception):
                return c.INTERRUPTED
            message = f"{type(exception).__name__}: {exception}".encode(errors="replace")[:900]
            c.Player.from_address(player).error.message = decode_string(message).encode()[:1000]
            return c.FAILURE

    def _run_signal_handler(self, handler: Callable[..., object], signal_number: int, frame: FrameType | None) -> None:
        """Stores an exception that `handler` raises outside `call_guarded`, where ctypes would discard it."""
        try:
            handler(signal_number, frame)
        except BaseException as exception:
            if self._may_raise:
                self._may_raise = False
                raise
            self.exception = exception

    @contextmanager
    def watch_call(self) -> Iterator[None]:
        signal_numbers = signal.valid_signals() if threading.current_thread() is threading.main_thread() else ()
        handlers = {
            signal_number: handler
            for signal_number in signal_numbers
            if callable(handler := signal.getsignal(signal_number))
        }
        try:
            for signal_number, handler in handlers.items():
                signal.signal(signal_number, partial(self._run_signal_handler, handler))
            yield
        except MecsimError:
            if self.exception is None:
                raise
        finally:
            for signal_number, handler in handlers.items():
                signal.signal(signal_number, handler)
        if self.exception is not None:
            raise self.exception
        for message in self._warnings:
            warnings.warn(decode_string(message), RuntimeWarning, stacklevel=4)


def _is_instance_callable(source: object) -> bool:
    return any("__call__" in vars(base) for base in source.__mro__) if isinstance(source, type) else callable(source)


class CallbackPolicy:
    """Adapts a Python policy to mecsim_policy. Its runs execute sequentially, on the calling thread."""

    def __init__(self, name: str, policy: Policy, monitor: CallMonitor) -> None:
        self._source: Any = policy.act if isinstance(policy, GamePolicy) else policy
        has_control = callable(getattr(self._source, "control", None))
        if not callable(self._source) and not has_control:
            raise TypeError(f"invalid policy {self._source!r}; expected a name, a function, or a class with __call__")
        self._instance: Any = None
        self._reader, self._writer = FixedNodeReader(), AnswerWriter()
        self._observation_fn = policy.observation_fn if isinstance(policy, GamePolicy) else None
        self.struct = c.Policy(
            name=encode_string(name), begin_run=c.BeginCallback(partial(monitor.call_guarded, self._begin_run))
        )
        if isinstance(policy, GamePolicy):
            self.struct.game = policy.game
            self.struct.act = c.ActCallback(partial(monitor.call_guarded, self._act))
        elif not has_control or _is_instance_callable(self._source):
            self.struct.decide = c.DecideCallback(partial(monitor.call_guarded, self._decide))
        self.struct.nearest_only = getattr(self._source, "nearest_only", False)
        self.struct.scales_servers = getattr(self._source, "scales_servers", False)
        if has_control:
            self.struct.control = c.ControlCallback(partial(monitor.call_guarded, self._control))
        if hasattr(self._source, "begin_episode"):
            self.struct.begin_episode = c.BeginCallback(partial(monitor.call_guarded, self._begin_episode))
        if hasattr(self._source, "feedback"):
            self.struct.feedback = c.FeedbackCallback(partial(monitor.call_guarded, self._feedback))

    def _begin_run(self, address: int) -> None:
        player = c.Player.from_address(address)
        self._reader, self._shape = FixedNodeReader(), player.shape
        self._instance = self._source() if isinstance(self._source, type) else self._source
        if hasattr(self._instance, "begin_run"):
            names, values = player.parameter_names, player.parameter_values
            parameters = {decode_string(names[i]): decode_string(values[i]) for i in range(player.parameter_count)}
            self._instance.begin_run(Run(decode_string(player.label), player.seed, player.replication, parameters))

    def _begin_episode(self, player: int) -> None:
        self._instance.begin_episode(c.Player.from_address(player).episode)

    def _decide(self, _player: int, address: int, answer: int) -> None:
        decision = Decision(self._reader, address)
        try:
            self._writer.write_answer(PROCESS_MEMORY[answer : answer + c.ANSWER.size], self._instance(decision))
        finally:
            decision._address = 0

    def _act(self, player: int, observation: int, mask: int, action: int) -> None:
        shape = self._shape
        if self._observation_fn:
            decision = Decision(self._reader, c.Player.from_address(player).decision)
            features = np.asarray(call_with_decision(self._observation_fn, decision), np.float32)
        else:
            features = np.frombuffer(bytearray(string_at(observation, 4 * shape.observation_size)), np.float32)
        allowed = np.frombuffer(bytearray(string_at(mask, shape.mask_size)), np.bool_)
        chosen = self._instance(features, allowed)
        action_values = np.asarray(np.hstack(chosen) if isinstance(chosen, tuple) else chosen, np.float64)
        if action_values.size != shape.action_size:
            raise MecsimError(f"invalid action {action_values}; expected {shape.action_size} element(s)")
        memmove(action, action_values.tobytes(), action_values.nbytes)

    def _control(self, _player: int, address: int) -> None:
        call_with_control(self._instance.control, self._reader, address)

    def _feedback(self, _player: int, address: int) -> None:
        self._instance.feedback(*read_feedback(address, 1))
