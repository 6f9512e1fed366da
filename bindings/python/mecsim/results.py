"""A study in a results database."""

import csv
import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from ctypes import byref, c_int64, pointer
from functools import partial
from pathlib import Path
from typing import Any

from . import _structs as c
from ._library import (
    BadInput,
    FilePath,
    call_library,
    call_library_for_string,
    encode_string,
    library,
    validate_integer,
)
from .metrics import (
    Metric,
    MetricEstimate,
    compute_run_values,
    estimate_metrics,
    read_run_values,
    store_run_values,
)

_TABLE, _CSV, _JSON = 0, 1, 2
_SLOWEST_JOBS = -1


def _create_table(columns: Sequence[str], rows: list[Any]) -> Any:
    try:
        import pandas
    except ImportError:
        return [dict(zip(columns, row, strict=True)) for row in rows]
    return pandas.DataFrame.from_records(rows, columns=list(columns))


def _read_table(write_rows: Callable[[int], str]) -> Any:
    """`write_rows` returns the rows in a given format. Column names may repeat."""
    records = json.loads(write_rows(_JSON), object_pairs_hook=list)
    if not records:
        return _create_table(next(csv.reader([write_rows(_CSV)])), [])
    return _create_table([column for column, _ in records[0]], [[value for _, value in record] for record in records])


def _encode_time(time_s: float | None) -> bytes | None:
    return None if time_s is None else f"{float(time_s)!r} s".encode()


class Results:
    """One study; by default the latest. Its tables are DataFrames or, without pandas, lists of dicts."""

    def __init__(self, database: FilePath = "results.db", study_id: int | None = None) -> None:
        self.database = Path(database).absolute()
        self.study_id = 0
        where_clause = "" if study_id is None else f"WHERE study_id = {validate_integer('study_id', study_id, 1, 63)}"
        [row] = json.loads(self._run_query(f"SELECT max(study_id) AS id FROM studies {where_clause}", _JSON))
        found_id = row["id"]
        if found_id is None:
            raise BadInput(f"{database}: no study matches study_id={study_id}; query('studies') lists them")
        self.study_id = int(found_id)

    def _run_query(self, query: str, text_format: int) -> str:
        return call_library_for_string(
            library.mecsim_query_study,
            encode_string(self.database),
            c_int64(self.study_id),
            encode_string(query),
            text_format,
        )

    def query(self, name_or_sql: str) -> Any:
        """Runs a named query on this study, or read-only SQL on the whole database."""
        return _read_table(partial(self._run_query, name_or_sql))

    def explain(self, run_id: int, job_id: int | None = None, *, as_text: bool = False) -> Any:
        """The steps of a job's critical path, or their means over the slowest 1% of the run's completed jobs."""
        write_rows = partial(
            call_library_for_string,
            library.mecsim_explain,
            encode_string(self.database),
            c_int64(validate_integer("run_id", run_id, 1, 63)),
            c_int64(_SLOWEST_JOBS if job_id is None else validate_integer("job_id", job_id, 0, 63)),
        )
        return write_rows(_TABLE) if as_text else _read_table(write_rows)

    def trace(
        self,
        run_id: int,
        output: FilePath = "trace.json",
        *,
        from_s: float | None = None,
        to_s: float | None = None,
        episode: int = 0,
    ) -> Path:
        """Writes a time window of a run for Perfetto. By default it starts at 0 s, and has about 20,000 tasks."""
        options = c.TraceOptions(
            encode_string(output), _encode_time(from_s), _encode_time(to_s), validate_integer("episode", episode)
        )
        run = c_int64(validate_integer("run_id", run_id, 1, 63))
        call_library(library.mecsim_trace, encode_string(self.database), run, byref(options), None)
        return Path(output)

    def _connect(self, mode: str = "ro") -> "closing[sqlite3.Connection]":
        return closing(sqlite3.connect(f"{self.database.as_uri()}?mode={mode}", uri=True, timeout=60))

    def table(self, name: str) -> Any:
        """This study's rows of a table or view, such as `tasks`, each with its run's policy and replication."""
        with self._connect() as connection:
            columns = [row[0] for row in connection.execute("SELECT name FROM pragma_table_info(?)", [name])]
            if "run_id" not in columns:
                raise BadInput(f"there is no table of runs named {name!r}; try summary, jobs, tasks, parts or nodes")
            added = [column for column in ("policy", "replication") if column not in columns]
            quoted = name.replace('"', '""')
            select = f'SELECT {"?, " * len(added)}* FROM "{quoted}" WHERE run_id = ?'
            runs = f"SELECT {', '.join([*added, 'run_id'])} FROM runs WHERE study_id = ? ORDER BY run_id"
            rows: list[Any] = []
            for run in connection.execute(runs, [self.study_id]).fetchall():
                rows += connection.execute(select, run)
        return _create_table(added + columns, rows)

    @property
    def summary(self) -> Any:
        """A row for each finished run."""
        return self.table("summary")

    def _store_metrics(self, metrics: Mapping[str, Metric]) -> None:
        with self._connect("rw") as connection:
            store_run_values(connection, compute_run_values(connection, self.study_id, metrics))

    @property
    def slo_results(self) -> Any:
        """A row for each sweep point, policy and service level objective, with its verdict."""
        return self.query(f"SELECT * FROM slo_results WHERE study_id = {self.study_id}")

    def _estimate_metrics(self, metrics: Mapping[str, Metric] | None, baseline: str | None) -> list[MetricEstimate]:
        with self._connect() as connection:
            if metrics is None:
                run_values = read_run_values(connection, self.study_id)
            else:
                run_values = compute_run_values(connection, self.study_id, metrics)
            return estimate_metrics(connection, self.study_id, run_values, baseline) if run_values else []

    def compare_metrics(self, metrics: Mapping[str, Metric] | None = None, baseline: str | None = None) -> Any:
        """A row for each sweep point, metric and policy. The default `metrics` are those that `run` has stored."""
        return _create_table(MetricEstimate._fields, self._estimate_metrics(metrics, baseline))

    def compare(self, baseline: str | None = None) -> str:
        """Means, 95% intervals, and differences from the policy `baseline`, which is the first by default."""
        options = c.CompareOptions(pointer(c_int64(self.study_id)), 1, encode_string(baseline) if baseline else None)
        return call_library_for_string(library.mecsim_compare, encode_string(self.database), byref(options))

    def report(self, output: FilePath = "report.html", baseline: str | None = None) -> Path:
        """Writes the study's tables and figures as one HTML file."""
        options = c.ReportOptions(encode_string(output), self.study_id, encode_string(baseline) if baseline else None)
        call_library(library.mecsim_report, encode_string(self.database), byref(options))
        return Path(output)

    def __repr__(self) -> str:
        return f"Results({str(self.database)!r}, {self.study_id})"
