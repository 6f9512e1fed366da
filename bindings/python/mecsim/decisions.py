"""The input and output of a policy. mecsim.h describes each field; times are from the start of the episode."""

from collections.abc import Mapping, Sequence
from copy import copy
from ctypes import Array, addressof, c_char, c_double, create_string_buffer, string_at
from enum import Enum
from functools import cache
from itertools import repeat
from math import isnan
from operator import add, index
from struct import Struct
from struct import error as StructError
from typing import Any, NamedTuple, overload

from . import _structs as c
from ._library import PROCESS_MEMORY, BadInput, MecsimError, decode_string, validate_integer

TIERS = ("local", "edge", "cloud")
STATUSES = ("done", "late", "dropped", "failed", "unfinished", "retried")
# Bound once, because each decision uses them.
_NODE_SIZE, _FEEDBACK_SIZE = c.NODE.size, c.FEEDBACK.size
_unpack_decision, _unpack_task, _unpack_feedback = c.DECISION.unpack_from, c.TASK.unpack_from, c.FEEDBACK.unpack_from
_copy_task = Struct(f"{c.TASK.size}s").unpack_from
_new_tuple = tuple.__new__


class Task(NamedTuple):
    """A pending task, which is ready and not yet placed, or any task of a Job."""

    job_id: int
    task_index: int
    job_task_count: int
    successor_count: int
    source: int
    size_bits: float
    work_cycles: float
    result_bits: float
    arrival_s: float
    ready_s: float
    due_s: float
    path_after_s: float
    workload: str
    name: str
    agent: int
    cell: int
    node: int
    is_computed: bool
    service: str | None
    service_id: int
    prompt_tokens: int
    output_tokens: int


class Edge(NamedTuple):
    """A dependency between two tasks of a job, which are given by their `task_index`."""

    predecessor: int
    successor: int
    data_bits: float


class Job(NamedTuple):
    """The whole DAG of a job."""

    tasks: list[Task]
    edges: list[Edge]


class Node(NamedTuple):
    """The current state of a node, and its costs for one task."""

    id: int
    cell: int
    part_count: int
    free_cores: int
    is_up: bool
    is_nearest: bool
    load_s: float
    wait_s: float
    run_s: float
    finish_s: float
    energy_j: float
    up_rate_bps: float
    down_rate_bps: float
    latency_s: float
    route_backlog_s: float
    battery: float
    harvest_power_w: float
    queue_length: int
    route_transfer_count: int
    channel_gain: float
    max_transmit_power_w: float
    cold_start_s: float
    is_warm: bool
    # The rest is constant in a run.
    tier: str
    cores: int
    speed_hz: float
    levels_hz: tuple[float, ...]
    min_speed_hz: float
    battery_j: float
    shares_cores: bool


class Part(NamedTuple):
    """A share of a task on a node, and its allocation. An allocation field that is 0 selects the default."""

    node: Node | int
    share: float = 1.0
    speed_hz: float = 0.0
    cpu_share: float = 0.0
    bandwidth_share: float = 0.0
    transmit_power_w: float = 0.0


class Assignment(NamedTuple):
    """The parts of the task at index `task` in `Decision.tasks`."""

    parts: Sequence[Part]
    task: int = 0


class Plan(NamedTuple):
    """A node or a Part for each task, by `task_index`, of the job of the task at index `task` in `Decision.tasks`."""

    parts: Sequence[Node | int | Part]
    task: int = 0


class Wait(Enum):
    WAIT = "wait"


class WaitUntil(NamedTuple):
    """As WAIT, but the policy is called again at `time_s` at the latest."""

    time_s: float


class Reject(NamedTuple):
    """Drops the job of the task at index `task` in `Decision.tasks`."""

    task: int = 0


WAIT = Wait.WAIT
REJECT = Reject()
Answer = Node | int | Mapping[Node, float] | Mapping[int, float] | Part | Assignment | Plan | Wait | WaitUntil | Reject


class Feedback(NamedTuple):
    """The outcome of a decision that placed a task."""

    decision_id: int
    reward: float
    delay_s: float
    energy_j: float
    status: str
    task_index: int
    job_id: int
    source: int
    agent: int
    cell: int
    job_task_count: int
    deadline_s: float
    device_energy_j: float
    network_energy_j: float
    server_energy_j: float
    time_to_first_token_s: float
    time_per_output_token_s: float


def read_feedback(address: int, count: int) -> list[Feedback]:
    feedback = []
    while count:
        fields = [*_unpack_feedback(PROCESS_MEMORY, address)]
        fields[4] = STATUSES[fields[4]]
        feedback.append(_new_tuple(Feedback, fields))
        address += _FEEDBACK_SIZE
        count -= 1
    return feedback


class Run(NamedTuple):
    """One run of a policy. It is repeatable if the policy seeds its random generator with `seed`."""

    label: str
    seed: int
    replication: int
    parameters: dict[str, str]


# Two views of c.NODE: the fields that change, and the bytes of the constant ones, which are a key to their values.
_unpack_node_states = Struct("4i??10d48xd8x2i3d?55x").iter_unpack
_unpack_node_keys = Struct("104x48s8x?95x").iter_unpack
_NODE_CONSTANTS = Struct("iidPi2d")
_NODE_TYPES = repeat(Node)
_FIRST_CONSTANT = Node._fields.index("tier")


class _NodeConstants(dict[tuple[bytes, bool], tuple[Any, ...]]):
    def __missing__(self, key: tuple[bytes, bool]) -> tuple[Any, ...]:
        tier, cores, speed_hz, levels, level_count, min_speed_hz, battery_j = _NODE_CONSTANTS.unpack(key[0])
        levels_hz = tuple((c_double * level_count).from_address(levels))
        constants = self[key] = (TIERS[tier], cores, speed_hz, levels_hz, min_speed_hz, battery_j, key[1])
        return constants


class _Strings(dict[int, Any]):
    def __missing__(self, address: int) -> str:
        string = self[address] = decode_string(string_at(address))
        return string


class TableReader:
    """Copies the library's tables. Strings and speed levels are cached by address, which is valid for one run."""

    def __init__(self) -> None:
        self.strings = _Strings({0: None})
        self.service_ids: dict[str, int] = {}
        self._get_node_constants = _NodeConstants().__getitem__

    def read_task(self, memory: bytes | memoryview, offset: int) -> Task:
        fields, strings = [*_unpack_task(memory, offset)], self.strings
        fields[12], fields[18] = strings[fields[12]], strings[fields[18]]
        fields[13] = strings[fields[13]] if fields[13] else f"t{fields[1]}"
        return _new_tuple(Task, fields)

    def read_nodes(self, table: bytes) -> list[Node]:
        constants = map(self._get_node_constants, _unpack_node_keys(table))
        return [*map(_new_tuple, _NODE_TYPES, map(add, _unpack_node_states(table), constants))]


class FixedNodeReader(TableReader):
    """A faster reader, for tables in which an id always has the same speeds and capacities. It keeps `owner` alive."""

    def __init__(self, owner: object = None) -> None:
        super().__init__()
        self._owner = owner
        self._constants_by_id: dict[int, tuple[Any, ...]] = {}

    def read_nodes(self, table: bytes) -> list[Node]:
        constants = self._constants_by_id
        try:
            return [_new_tuple(Node, row + constants[row[0]]) for row in _unpack_node_states(table)]
        except KeyError:
            nodes = super().read_nodes(table)
            constants.update((node.id, node[_FIRST_CONSTANT:]) for node in nodes)
            return nodes


def _copy_node_table(address: int, count: int) -> bytes:
    return PROCESS_MEMORY[address : address + count * _NODE_SIZE].tobytes()


# Indices in a row of c.DECISION.
_TASKS, _TASK_COUNT, _NODE_COUNT, _NODES_FOR, _JOB_FOR, _RUN_S_FOR, _TRANSFER_S_FOR = 2, 3, 5, 7, 9, 10, 11


def _validate_node(node: Node | int) -> int:
    return node.id if isinstance(node, Node) else validate_integer("node", node, -1)


class Decision:
    """`task` is the oldest pending task, `nodes` are its candidates, and `unusable` are down or unreachable.

    These attributes are copies. The other members are valid only until the simulation continues.
    """

    __slots__ = ("_address", "_nodes", "_reader", "_row", "_table", "_task", "_task_index", "_unusable", "id", "now_s")
    id: int
    now_s: float
    _unusable: list[Node]

    def __init__(self, reader: TableReader, address: int, is_lazy: bool = False) -> None:
        """With `is_lazy`, rows are unpacked on first use. The strings and speed levels must then outlive `reader`."""
        row = self._row = _unpack_decision(PROCESS_MEMORY, address)
        self.id, self.now_s, tasks, _, table, count, unusable_count, _, _, _, _, _ = row
        self._reader = reader
        self._address = address
        self._task_index = 0
        self._task: Task | bytes = _copy_task(PROCESS_MEMORY, tasks)[0]
        self._table = PROCESS_MEMORY[table : table + (count + unusable_count) * _NODE_SIZE].tobytes()
        self._nodes: list[Node] | None = None
        if not is_lazy:
            self._task = reader.read_task(self._task, 0)
            self._unpack_nodes(count)

    def _unpack_nodes(self, count: int) -> list[Node]:
        nodes = self._nodes = self._reader.read_nodes(self._table)
        if len(nodes) > count:
            self._unusable = nodes[count:]
            del nodes[count:]
        return nodes

    @property
    def task(self) -> Task:
        if type(self._task) is bytes:
            self._task = self._reader.read_task(self._task, 0)
        return self._task  # type: ignore[return-value]

    @property
    def nodes(self) -> list[Node]:
        return self._unpack_nodes(self._row[_NODE_COUNT]) if self._nodes is None else self._nodes

    @property
    def unusable(self) -> list[Node]:
        if self._nodes is None:
            self._unpack_nodes(self._row[_NODE_COUNT])
        return getattr(self, "_unusable", [])

    @property
    def tasks(self) -> Sequence[Task]:
        """All pending tasks, in the order in which they became ready."""
        return _PendingTasks(self)

    def nodes_for(self, task: int) -> list[Node]:
        """The candidates of the task at index `task` in `tasks`."""
        table = c.NodesFor(self._row[_NODES_FOR])(self._address, self._normalize_index(task))
        return self._reader.read_nodes(_copy_node_table(table.items or 0, table.count))

    @property
    def job(self) -> Job:
        """The job of `task`."""
        return self.job_for(self._task_index)

    def job_for(self, task: int) -> Job:
        """The job of the task at index `task` in `tasks`."""
        address = c.JobFor(self._row[_JOB_FOR])(self._address, self._normalize_index(task))
        if not address:
            raise MecsimError(f"the job of task {task} is not available in decision {self.id}")
        tasks, edges, task_count, edge_count, _ = c.JOB.unpack_from(PROCESS_MEMORY, address)
        return Job(
            [self._reader.read_task(PROCESS_MEMORY, tasks + i * c.TASK.size) for i in range(task_count)],
            list(map(Edge._make, c.EDGE.iter_unpack(PROCESS_MEMORY[edges : edges + edge_count * c.EDGE.size]))),
        )

    def get_run_time_s(self, task_index: int, node: Node | int, task: int | None = None) -> float:
        """The time on a dedicated core of a task of `job`, or of `job_for(task)`; infinite if it may not run there."""
        indices = (self._select_task(task), validate_integer("task_index", task_index), _validate_node(node))
        time_s: float = c.RunTimeFor(self._row[_RUN_S_FOR])(self._address, *indices)
        if isnan(time_s):
            raise BadInput(
                f"invalid task_index={task_index} or node={indices[2]}; expected a task of the job, and a server or "
                "the job's device"
            )
        return time_s

    def get_transfer_time_s(self, start: Node | int, end: Node | int, bits: float, task: int | None = None) -> float:
        """The time to send `bits` between two nodes of `job`, or of `job_for(task)`, without contention."""
        indices = (self._select_task(task), _validate_node(start), _validate_node(end))
        time_s: float = c.TransferTimeFor(self._row[_TRANSFER_S_FOR])(self._address, *indices, bits)
        if isnan(time_s):
            raise BadInput(
                f"invalid start={indices[1]}, end={indices[2]} or bits={bits}; expected servers or the job's source, "
                "and at least 0 bits"
            )
        return time_s

    def _select_task(self, task: int | None) -> int:
        return self._normalize_index(self._task_index if task is None else task)

    def _copy_for_task(self, task: int) -> "Decision":
        """The decision of the agent that is offered the task at index `task` in `tasks`."""
        decision = copy(self)
        if task:
            table = c.NodesFor(self._row[_NODES_FOR])(self._address, task)
            decision._table = _copy_node_table(table.items or 0, table.count + table.unusable_count)
            decision._unusable = []
            decision._unpack_nodes(table.count)
            decision.id, decision._task, decision._task_index = self.id + task, self.tasks[task], task
        return decision

    def _normalize_index(self, task: int) -> int:
        if not self._address:
            raise MecsimError(f"decision {self.id} has expired; copy list(decision.tasks) before the policy returns")
        return range(self._row[_TASK_COUNT])[task]

    def __repr__(self) -> str:
        return f"<Decision {self.id} at {self.now_s:g} s: {len(self.tasks)} pending, {len(self.nodes)} candidates>"


class _PendingTasks(Sequence[Task]):
    """Reads tasks lazily, so that the cost of a decision is independent of the queue length."""

    def __init__(self, decision: Decision) -> None:
        self._decision = decision

    def __len__(self) -> int:
        return int(self._decision._row[_TASK_COUNT])

    @overload
    def __getitem__(self, task_index: int) -> Task: ...
    @overload
    def __getitem__(self, task_index: slice) -> list[Task]: ...
    def __getitem__(self, task_index: int | slice) -> Task | list[Task]:
        if isinstance(task_index, slice):
            return [self[i] for i in range(len(self))[task_index]]
        decision = self._decision
        return decision._reader.read_task(
            PROCESS_MEMORY, decision._row[_TASKS] + decision._normalize_index(task_index) * c.TASK.size
        )


_PART_FIELD_COUNT = len(Part._fields)
_NO_PARTS = (0,) * (3 * _PART_FIELD_COUNT)
_NO_PLAN = (0, 0)


def _list_part_fields(part: Part) -> tuple[float, ...]:
    node = part[0]
    return (node.id if isinstance(node, Node) else node, *part[1:])


def _pack_parts(parts: Sequence[Part], task: int = 0) -> bytes:
    fields: list[float] = []
    for part in parts:
        part_fields = _list_part_fields(part if isinstance(part, Part) else Part(*part))
        if part_fields[1]:
            fields += part_fields
    return c.ANSWER.pack(False, task, *fields, *_NO_PARTS[len(fields) :], 0, False, *_NO_PLAN)


@cache
def _pack_node(node_id: int) -> bytes:
    return _pack_parts([Part(node_id)])


class AnswerWriter:
    """Writes answers as mecsim_answer, and keeps the last plan in memory for the library to read."""

    __slots__ = ("_plan",)
    _plan: Array[c_char]

    def _pack_answer(self, answer: Answer) -> bytes:
        if isinstance(answer, int):
            return _pack_node(answer)
        if isinstance(answer, Node):
            return _pack_node(answer.id)
        if isinstance(answer, Part):
            return _pack_parts([answer])
        if isinstance(answer, Assignment):
            return _pack_parts(*answer)
        if isinstance(answer, Wait):
            return c.ANSWER.pack(True, 0, *_NO_PARTS, 0, False, *_NO_PLAN)
        if isinstance(answer, WaitUntil):
            if answer.time_s == 0:  # In C, 0 is a wait without a time.
                raise BadInput("invalid answer: `time_s` is 0, expected a time after the decision's `now_s`")
            return c.ANSWER.pack(True, 0, *_NO_PARTS, answer.time_s, False, *_NO_PLAN)
        if isinstance(answer, Reject):
            return c.ANSWER.pack(False, answer.task, *_NO_PARTS, 0, True, *_NO_PLAN)
        if isinstance(answer, Plan):
            parts = [part if isinstance(part, Part) else Part(part) for part in answer.parts]
            self._plan = create_string_buffer(b"".join(c.PART.pack(*_list_part_fields(part)) for part in parts))
            return c.ANSWER.pack(False, answer.task, *_NO_PARTS, 0, False, addressof(self._plan), len(parts))
        if isinstance(answer, Mapping):
            return _pack_parts([Part(node, share) for node, share in answer.items()])
        return _pack_node(index(answer))

    def write_answer(self, memory: memoryview, answer: Answer) -> None:
        try:
            memory[:] = _pack_node(answer[0]) if type(answer) is Node else self._pack_answer(answer)
        except BadInput:
            raise
        except (StructError, TypeError, ValueError, OverflowError):
            raise BadInput(
                f"invalid answer {answer!r:.200}; return a node, a dict of up to 3 nodes and their shares, a Part, "
                "an Assignment, a Plan, mecsim.WAIT, a WaitUntil or a Reject"
            ) from None
