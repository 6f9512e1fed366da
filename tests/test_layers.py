"""Includes follow the module dependencies of docs/architecture.md, and form no cycle."""

import graphlib
import re
from pathlib import PurePosixPath

from conftest import ROOT

# Direct dependencies. A module may also include its dependencies' dependencies.
DEPENDENCIES = {
    "core": [],
    "mecsim.h": [],
    "abi.h": ["core", "mecsim.h"],
    "scenario": ["core"],
    "model/radio": ["scenario"],
    "model/network": ["model/radio"],
    "model/compute": ["scenario"],
    "model/service": ["model/compute"],
    "model/energy": ["scenario"],
    "model/engine": ["model/network", "model/compute", "model/service", "model/energy"],
    "packets": ["model/network"],
    "estimate": ["model/engine"],
    "reward": ["estimate"],
    "environment": ["reward", "abi.h"],
    "forecast": ["reward"],
    "policy": ["reward"],
    "policy/heuristic": ["policy", "environment", "forecast"],
    "policy/planner": ["policy"],
    "policy/learned": ["environment", "forecast", "policy/planner"],
    "policy/external": ["environment", "policy"],
    "policy/catalog.c": ["policy/heuristic", "policy/planner", "policy/learned", "policy/external"],
    "store": ["model/engine"],
    "study": ["policy/catalog.c", "packets", "store"],
    "report": ["store", "mecsim.h"],
    "api": ["study", "report"],
    "cli": ["mecsim.h"],
}
# The headers that state the engine's interface. The others of sim/model are private to it, and to sim/packets.
PUBLIC_MODEL_HEADERS = {
    f"sim/model/engine/{name}.h" for name in ("sim", "job", "view", "route_view", "contention_view", "usage", "control")
}
PUBLIC_MODEL_HEADERS |= {"sim/model/compute/scheduler.h", "sim/model/network/route_forest.h"}
# What may include from the directories beside sim.
EXTERNAL_USERS = {"rl": {"policy/learned"}, "bindings": {"packets"}}


def list_includes(directory):
    for path in sorted((ROOT / directory).rglob("*.[ch]")):
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
            yield str(path.relative_to(ROOT)), header


def get_module(path):
    """Returns the longest prefix of `path`, below sim, that is a module. Raises StopIteration if there is none."""
    relative_path = PurePosixPath(path).relative_to("sim")
    return next(str(prefix) for prefix in (relative_path, *relative_path.parents) if str(prefix) in DEPENDENCIES)


def get_allowed_modules(module):
    return {module}.union(*(get_allowed_modules(dependency) for dependency in DEPENDENCIES[module]))


def is_allowed(path, header):
    module = get_module(path)
    root = header.split("/")[0]
    if root != "sim":
        return root not in EXTERNAL_USERS or module in EXTERNAL_USERS[root]
    if header.startswith("sim/model/") and not path.startswith(("sim/model/", "sim/packets/")):
        return header in PUBLIC_MODEL_HEADERS and "model/engine" in get_allowed_modules(module)
    return get_module(header) in get_allowed_modules(module)


def test_includes_follow_module_dependencies():
    assert [(path, header) for path, header in list_includes("sim") if not is_allowed(path, header)] == []


def test_headers_form_no_cycle():
    sorter = graphlib.TopologicalSorter()
    for path, header in [*list_includes("sim"), *list_includes("rl")]:
        sorter.add(path, header)
    sorter.prepare()  # raises CycleError


def test_model_files_form_no_cycle():
    """A source file and its header count as one unit, so a cycle of calls shows as a cycle of includes."""
    sorter = graphlib.TopologicalSorter()
    for path, header in list_includes("sim/model"):
        if path[:-2] != header[:-2] and header not in PUBLIC_MODEL_HEADERS:
            sorter.add(path[:-2], header[:-2])
    sorter.prepare()  # raises CycleError


def test_rl_includes_nothing_from_sim():
    assert {header.split("/")[0] for _, header in list_includes("rl")} == {"rl"}
