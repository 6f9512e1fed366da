"""Running, checking and training, as on the command line."""

from collections.abc import Mapping, Sequence
from ctypes import byref
from typing import Literal

from . import _structs as c
from ._callbacks import CallbackPolicy, CallMonitor, Policy
from ._library import (
    BadInput,
    FilePath,
    Overrides,
    ScenarioSource,
    call_library,
    call_library_for_string,
    create_scenario_struct,
    encode_string,
    get_choice_index,
    library,
    validate_integer,
)
from .games import GamePolicy
from .metrics import Metric, validate_metrics
from .results import Results

Entry = str | Policy | tuple[str, Policy]


def _get_policy_name(policy: object) -> str:
    function = policy.act if isinstance(policy, GamePolicy) else policy
    return str(getattr(function, "__name__", type(function).__name__))


def create_study_scenario(
    scenario: ScenarioSource, policies: Sequence[Entry], overrides: Overrides | None, monitor: CallMonitor
) -> tuple[c.Scenario, list[CallbackPolicy]]:
    """Returns the struct, and the policies that must stay alive while it is used."""
    names, callback_policies = [], []
    for entry in [policies] if isinstance(policies, str) else policies:
        if isinstance(entry, str):
            names.append(entry)
        else:
            name, policy = entry if isinstance(entry, tuple) else (_get_policy_name(entry), entry)
            names.append(name)
            callback_policies.append(CallbackPolicy(name, policy, monitor))
    source = create_scenario_struct(
        scenario, overrides, names, [callback_policy.struct for callback_policy in callback_policies]
    )
    return source, callback_policies


def create_run_options(
    output: FilePath, log: str, threads: int | None, resume: bool, monitor: CallMonitor
) -> c.RunOptions:
    return c.RunOptions(
        output=encode_string(output),
        log=get_choice_index("log", log, "tasks", "summary"),
        threads=0 if threads is None else validate_integer("threads", threads, 1),
        resume=resume,
        callbacks=monitor.callbacks,
    )


def run(
    scenario: ScenarioSource,
    policies: Sequence[Entry] = (),
    output: FilePath = "results.db",
    *,
    overrides: Overrides | None = None,
    log: Literal["tasks", "summary"] = "tasks",
    threads: int | None = None,
    resume: bool = False,
    require_slo: bool = False,
    metrics: Mapping[str, Metric] | None = None,
) -> Results:
    """Runs the policies on the same jobs, and adds them to the database `output` as one study.

    `scenario` is a file, the name of an example, or a dict. `overrides` maps dotted paths to values.

    A policy is a built-in name, a label in the file, a callable from a Decision to an Answer, or (label, callable).
    By default the file's are run. A class gets a new instance for each run. A callable may have the methods
    `begin_run(run)`, `begin_episode(number)`, `feedback(feedback)` and `control(control)`, and the flags `nearest_only`
    and `scales_servers`. An exception in it stops the study, and is raised here; finished runs are kept.

    With `require_slo`, it raises SloUnmet unless every service level objective passes.

    `metrics` maps names to functions from a JobRecord to a number, whose means are stored in `user_metrics`.
    """
    if metrics:
        validate_metrics(metrics)
        if log == "summary":
            raise BadInput("`metrics` are computed from the stored jobs, and log is 'summary'; use log='tasks'")
    monitor = CallMonitor()
    source, _callback_policies = create_study_scenario(scenario, policies, overrides, monitor)
    options = create_run_options(output, log, threads, resume, monitor)
    options.require_slo = require_slo
    outcome = c.Outcome()
    with monitor.watch_call():
        call_library(library.mecsim_run, byref(source), byref(options), byref(outcome))
    results = Results(output, outcome.study_id)
    if metrics:
        results._store_metrics(metrics)
    return results


def train(scenario: ScenarioSource, policy: str, output: FilePath, *, overrides: Overrides | None = None) -> None:
    """Trains a built-in learner, and saves it in the agent file `output`."""
    monitor = CallMonitor()
    source = create_scenario_struct(scenario, overrides, [policy])
    with monitor.watch_call():
        call_library(library.mecsim_train, byref(source), encode_string(output), byref(monitor.callbacks))


def check(scenario: ScenarioSource, *, overrides: Overrides | None = None) -> str:
    """Validates a scenario, and describes its topology and its offered load. BadInput has a line for each error."""
    source = create_scenario_struct(scenario, overrides)

    def call_list_errors(stream: object, _error: object) -> int:
        library.mecsim_list_errors(byref(source), stream, None)
        return 0

    try:
        return call_library_for_string(library.mecsim_check, byref(source))
    except BadInput as error:
        raise BadInput(call_library_for_string(call_list_errors).strip() or str(error)) from None
