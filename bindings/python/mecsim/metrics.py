"""User-defined metrics of stored jobs, with the intervals of docs/statistics.md."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_double
from math import fsum, isnan, nan
from typing import NamedTuple

from ._library import BadInput, library


class JobRecord(NamedTuple):
    """A row of the view `jobs`, with the sums over its tasks. A value that is NULL there is None."""

    episode: int
    job_id: int
    workload: str
    source: str
    arrival_s: float
    finish_s: float | None
    delay_s: float | None
    deadline_s: float | None
    status: str
    energy_j: float
    task_count: int
    size_bits: float
    work_cycles: float
    reward: float | None


# Returns None or NaN for a job that the metric omits.
Metric = Callable[[JobRecord], float | None]


class MetricEstimate(NamedTuple):
    """The mean of the runs' means, and its paired difference from the baseline, each with its 95% interval."""

    point: int
    metric: str
    policy: str
    mean: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float


class RunValue(NamedTuple):
    """A row of the table `user_metrics`: the mean of a metric over the `jobs` of a run that it does not omit."""

    run_id: int
    position: int
    metric: str
    value: float | None
    jobs: int


_COLUMNS = ", ".join(RunValue._fields)
_RUNS_SQL = """SELECT run_id, r.point, r.policy, r.replication, s.jobs
FROM runs r JOIN summary s USING (run_id) WHERE r.study_id = ? ORDER BY run_id"""
_JOBS_SQL = f"SELECT {', '.join(JobRecord._fields[:10])} FROM jobs WHERE run_id = ? ORDER BY arrival_s DESC LIMIT ?"
_TASK_SUMS_SQL = """SELECT job_id, count(*), total(size_bits), total(work_cycles), sum(reward)
FROM tasks WHERE run_id = ? GROUP BY job_id"""


def validate_metrics(metrics: Mapping[str, Metric]) -> None:
    if (
        not isinstance(metrics, Mapping)
        or not metrics
        or not all(isinstance(name, str) and callable(metric) for name, metric in metrics.items())
    ):
        raise BadInput(f"metrics is {metrics!r:.200}; expected a dict from names to functions of a job")


def _read_jobs(connection: sqlite3.Connection, run_id: int, measured_count: int) -> list[JobRecord]:
    """The jobs that the summary omits are those of the warm-up, which arrive first."""
    sums = {row[0]: row[1:] for row in connection.execute(_TASK_SUMS_SQL, [run_id])}
    jobs = [JobRecord._make(row + sums[row[1]]) for row in connection.execute(_JOBS_SQL, [run_id, measured_count])]
    if len(jobs) < measured_count:
        raise BadInput(f"run {run_id} has no stored jobs; run the study with log='tasks'")
    return sorted(jobs)


def compute_run_values(connection: sqlite3.Connection, study_id: int, metrics: Mapping[str, Metric]) -> list[RunValue]:
    validate_metrics(metrics)
    run_values = []
    for run_id, *_, measured_count in connection.execute(_RUNS_SQL, [study_id]).fetchall():
        jobs = _read_jobs(connection, run_id, measured_count)
        for position, (name, metric) in enumerate(metrics.items()):
            values = [float(value) for value in map(metric, jobs) if value is not None and not isnan(value)]
            run_values.append(
                RunValue(run_id, position, name, fsum(values) / len(values) if values else None, len(values))
            )
    return run_values


def store_run_values(connection: sqlite3.Connection, run_values: Sequence[RunValue]) -> None:
    """Replaces the stored metrics of these runs, in one transaction."""
    with connection:
        connection.executemany("DELETE FROM user_metrics WHERE run_id = ?", {(row.run_id,) for row in run_values})
        connection.executemany(f"INSERT INTO user_metrics ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)", run_values)


def read_run_values(connection: sqlite3.Connection, study_id: int) -> list[RunValue]:
    if not connection.execute("SELECT 1 FROM sqlite_schema WHERE name = 'user_metrics'").fetchone():
        return []  # A read-only file of format 1.
    sql = f"SELECT {_COLUMNS} FROM user_metrics JOIN planned_runs USING (run_id) WHERE study_id = ? ORDER BY 1, 2"
    return list(map(RunValue._make, connection.execute(sql, [study_id])))


def _estimate_mean(values: Sequence[float]) -> tuple[float, float, float]:
    low, high = c_double(), c_double()
    mean = library.mecsim_estimate_mean((c_double * len(values))(*values), len(values), byref(low), byref(high))
    return mean, low.value, high.value


def estimate_metrics(
    connection: sqlite3.Connection, study_id: int, run_values: Sequence[RunValue], baseline: str | None
) -> list[MetricEstimate]:
    runs = {row[0]: row[1:] for row in connection.execute(_RUNS_SQL, [study_id])}
    if baseline is not None and baseline not in (policies := sorted({run[1] for run in runs.values()})):
        raise BadInput(f"baseline is {baseline!r}; expected one of: {', '.join(policies)}")
    # By point and metric, then policy, then replication.
    run_means: dict[tuple[int, str], dict[str, dict[int, float]]] = {}
    for row in run_values:
        point, policy, replication, _ = runs[row.run_id]
        by_replication = run_means.setdefault((point, row.metric), {}).setdefault(policy, {})
        by_replication[replication] = nan if row.value is None else row.value
    estimates = []
    for (point, name), by_policy in run_means.items():
        reference = by_policy.get(next(iter(by_policy)) if baseline is None else baseline, {})
        for policy, means in by_policy.items():
            differences = [mean - reference.get(replication, nan) for replication, mean in means.items()]
            difference = (nan, nan, nan) if means is reference else _estimate_mean(differences)
            estimates.append(MetricEstimate(point, name, policy, *_estimate_mean([*means.values()]), *difference))
    return estimates
