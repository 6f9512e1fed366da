"""Starting and stopping instances and servers at the scenario's `control_interval`. mecsim.h describes each field."""

from collections.abc import Callable
from functools import cached_property
from math import isnan
from struct import Struct
from typing import Any, NamedTuple

from . import _structs as c
from ._library import PROCESS_MEMORY, BadInput, MecsimError, decode_string, validate_integer
from .decisions import TIERS, Node, TableReader

SERVER_STATES = ("on", "booting", "draining", "off")
INSTANCE_STATES = ("stopped", "waiting", "starting", "warm")


class Server(NamedTuple):
    """The state of an edge or cloud server."""

    id: int
    cell: int
    cores: int
    part_count: int
    queue_length: int
    has_fault: bool
    speed_hz: float
    load_s: float
    utilization: float
    boot_s: float
    free_memory_bits: float
    free_storage_bits: float
    tier: str
    state: str
    group: str | None


class Service(NamedTuple):
    """A service, and the number of tasks that have arrived for it in the last interval."""

    id: int
    request_count: int
    memory_bits: float
    image_bits: float
    startup_s: float
    keep_alive_s: float
    name: str


class Instance(NamedTuple):
    """A service on a node."""

    service_id: int
    node: int
    part_count: int
    has_image: bool
    is_preloaded: bool
    idle_s: float
    state: str


ServiceReference = Service | str | int
NodeReference = Server | Node | int


class Control:
    """Valid until the control function returns. Its lists are copies of the state at the start of the call."""

    def __init__(self, reader: TableReader, address: int) -> None:
        self._reader, self._address = reader, address
        self._struct = c.Control.from_address(address)
        self.now_s: float = self._struct.now_s
        self.interval_s: float = self._struct.interval_s
        self.pending_count: int = self._struct.pending_count
        self.simulation: int = self._struct.simulation

    def _get_struct(self) -> c.Control:
        if not self._address:
            raise MecsimError(f"the control of {self.now_s:g} s has expired; use it before the function returns")
        return self._struct

    def _read_rows(self, row_format: Struct, name: str) -> list[tuple[Any, ...]]:
        struct = self._get_struct()
        address, count = getattr(struct, f"{name}s") or 0, getattr(struct, f"{name}_count")
        return list(row_format.iter_unpack(PROCESS_MEMORY[address : address + count * row_format.size]))

    @cached_property
    def servers(self) -> list[Server]:
        """By `id`."""
        strings = self._reader.strings
        return [
            Server._make((*fields, TIERS[tier], SERVER_STATES[state], strings[group]))
            for *fields, tier, state, group in self._read_rows(c.SERVER, "server")
        ]

    @cached_property
    def services(self) -> list[Service]:
        """By `id`."""
        strings = self._reader.strings
        return [Service._make((*fields, strings[name])) for *fields, name in self._read_rows(c.SERVICE, "service")]

    @cached_property
    def instances(self) -> list[Instance]:
        """By node: all that are not stopped, or that have their image."""
        rows = self._read_rows(c.INSTANCE, "instance")
        return [Instance._make((*fields, INSTANCE_STATES[state])) for *fields, state in rows]

    def _get_service_id(self, service: ServiceReference) -> int:
        if not isinstance(service, str):
            return service.id if isinstance(service, Service) else validate_integer("service", service)
        service_ids = self._reader.service_ids
        if not service_ids:
            service_ids.update((listed.name, listed.id) for listed in self.services)
        if service not in service_ids:
            raise BadInput(f"no service is named {service!r}; expected one of: {', '.join(service_ids):.200}")
        return service_ids[service]

    def _run_command(self, function: Callable[..., int], *arguments: int) -> None:
        if function(self._address, *arguments):
            raise BadInput(decode_string(self._struct.error.message))

    def start_instance(self, service: ServiceReference, node: NodeReference) -> None:
        """Begins a cold start. If the instance is warm, this counts as a use for `keep_alive` and `lru`."""
        self._run_command(self._get_struct().start_instance, self._get_service_id(service), _get_node_id(node))

    def stop_instance(self, service: ServiceReference, node: NodeReference) -> None:
        """Stops the instance as soon as it has no part. Does nothing to a preloaded instance."""
        self._run_command(self._get_struct().stop_instance, self._get_service_id(service), _get_node_id(node))

    def start_server(self, node: NodeReference) -> None:
        """Switches the server on. Requires `scales_servers`."""
        self._run_command(self._get_struct().start_server, _get_node_id(node))

    def stop_server(self, node: NodeReference) -> None:
        """Lets the server finish its tasks, and switches it off. Requires `scales_servers`."""
        self._run_command(self._get_struct().stop_server, _get_node_id(node))

    def get_cold_start_s(self, service: ServiceReference, node: NodeReference) -> float:
        """A forecast of the time until the service would be warm; infinite if the node cannot hold or download it."""
        service_id, node_id = self._get_service_id(service), _get_node_id(node)
        time_s: float = self._get_struct().cold_start_s_for(self._address, service_id, node_id)
        if isnan(time_s):
            raise BadInput(f"invalid service={service_id} or node={node_id}; expected the id of a service and a node")
        return time_s


ControlFunction = Callable[[Control], object]


def _get_node_id(node: NodeReference) -> int:
    return node.id if isinstance(node, Server | Node) else validate_integer("node", node)


def call_with_control(function: ControlFunction, reader: TableReader, address: int) -> None:
    control = Control(reader, address)
    try:
        function(control)
    finally:
        control._address = 0


class ControlCallback:
    """Adapts the `control_fn` of an environment. An exception cannot unwind through C, so it is stored."""

    def __init__(self, function: ControlFunction, reader: TableReader) -> None:
        if not callable(function):
            raise BadInput(f"control_fn is {function!r:.100}; expected a function of a mecsim.Control")
        exceptions: list[BaseException] = []

        def call_function(_context: int, address: int) -> int:
            try:
                call_with_control(function, reader, address)
            except BaseException as exception:
                exceptions.append(exception)
                return c.FAILURE
            return c.OK

        self.exceptions, self.pointer = exceptions, c.ControlCallback(call_function)
