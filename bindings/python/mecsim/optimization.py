"""The search for the best system that meets the service level objectives."""

import json
from collections.abc import Sequence
from ctypes import byref
from dataclasses import dataclass
from typing import Any, Literal

from . import _structs as c
from ._callbacks import CallMonitor
from ._library import (
    FilePath,
    Overrides,
    ScenarioSource,
    call_library_for_string,
    get_choice_index,
    library,
    validate_integer,
)
from .results import Results
from .studies import Entry, create_run_options, create_study_scenario

_JSON = 2


@dataclass(frozen=True)
class Optimum:
    """The answer of `optimize`. Unless `passes`, it is the point that is nearest to passing."""

    passes: bool
    point: dict[str, Any]  # the swept values by path, which `overrides` accepts
    policy: str
    value: float | None  # None if every run of the point was stopped as overloaded
    low: float | None
    high: float | None
    run_count: int
    objectives: list[dict[str, Any]]  # its rows of `slo_results`
    assumptions: list[str]
    results: Results


def optimize(
    scenario: ScenarioSource,
    policies: Sequence[Entry] = (),
    output: FilePath = "results.db",
    *,
    minimize: Literal["cost", "energy", "carbon"] = "cost",
    overrides: Overrides | None = None,
    max_runs: int | None = None,
    log: Literal["tasks", "summary"] = "summary",
    threads: int | None = None,
    resume: bool = False,
) -> Optimum:
    """Searches the scenario's sweep and the policies, and adds the runs to the database `output` as one study.

    The other arguments are those of `run`. After `max_runs` runs, 2,000 by default, it only confirms its best point.
    """
    monitor = CallMonitor()
    source, _callback_policies = create_study_scenario(scenario, policies, overrides, monitor)
    options = create_run_options(output, log, threads, resume, monitor)
    search = c.SearchOptions(
        minimize=get_choice_index("minimize", minimize, "cost", "energy", "carbon"),
        max_runs=0 if max_runs is None else validate_integer("max_runs", max_runs, 1),
        format=_JSON,
    )

    def call_optimize(stream: object, error: object) -> int:
        status = int(library.mecsim_optimize(byref(source), byref(options), byref(search), stream, None, error))
        return 0 if status == c.SLO_UNMET else status

    with monitor.watch_call():
        answer = json.loads(call_library_for_string(call_optimize))
    del answer["minimize"]
    return Optimum(passes=answer.pop("status") == "found", results=Results(output, answer.pop("study_id")), **answer)
