"""Scenarios and helpers that the tests of studies share."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

from conftest import PROGRAM, query_rows

# Every kind of row: whole and split tasks, a DAG, late, dropped and failed jobs, energy, a fault and a warm-up.
MIXED = """\
duration: 30 s
warmup: 2 s
episodes: 2
replications: 3
cells:
  - count: 2
    devices: {count: 3, speed: 1 GHz, energy: 20 nJ/bit}
    radio: {rate: 50 Mbps, latency: 2 ms, energy: 20 nJ/bit}
    edge: {speed: 4 GHz, idle_power: 1 W, busy_power: 3 W}
    uplink: {rate: 50 Mbps, latency: 20 ms}
cloud: {speed: 20 GHz, sharing: none, energy: 80 nJ/bit}
workloads:
  - name: frame
    arrivals: {poisson: 1/s}
    deadline: 600 ms
    task: {size: {exponential: 1 MB}, work: {exponential: 500 Mcycles}, result: 10 kB}
  - name: alarm
    arrivals: {poisson: 0.3/s}
    deadline: 200 ms
    on_deadline: drop
    task: {size: 100 kB, work: {exponential: 300 Mcycles}}
faults: [{node: edge0, at: 10 s, for: 3 s}]
policies: [edge, local, greedy]
"""

# 10,000 jobs a run at the default duration.
QUEUE = """\
duration: 1000 s
cells: [{edge: {speed: 1 GHz}}]
workloads:
  - {name: w, from: controller, arrivals: {poisson: 10/s}, task: {work: {exponential: 40 Mcycles}}}
policies: [edge]
"""

LEARNING = """\
replications: 2
cells: [{edge: {count: 3, speed: 1 GHz}}]
workloads:
  - name: w
    from: controller
    dag: {random: {tasks: 6, edge_probability: 0.3, work: {uniform: [1 Gcycles, 2 Gcycles]}, data: 0 B}}
policies: [least-loaded, {name: dqn, train_episodes: 20}]
"""


def write_file(directory, text, name="s.yaml"):
    (directory / name).write_text(text)
    return name


def read_all_tables(database):
    """Returns all rows in their stored order, except from the tables that hold wall-clock times."""
    tables = query_rows(
        database, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('studies', 'timings')"
    )
    return {name: query_rows(database, f"SELECT * FROM {name}") for (name,) in tables}


def list_file_names(directory):
    return sorted(path.name for path in directory.iterdir())


@contextmanager
def start_program(directory, *arguments, launcher=(), **options):
    """Starts the program in the background, and kills it when the block ends."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen([*launcher, PROGRAM, *map(str, arguments)], cwd=directory, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(database, sql):
    """Polls `database`, which is being written, until the first value of `sql` is true."""
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        if database.exists():
            with closing(sqlite3.connect(database, timeout=60)) as connection:
                has_schema = connection.execute("PRAGMA user_version").fetchone()[0]
                if has_schema and connection.execute(sql).fetchone()[0]:
                    return
        time.sleep(0.005)
    raise AssertionError(f"timeout while waiting for: {sql}")


def create_preload_environment(directory, source):
    """Compiles the C `source`, and returns an environment in which it replaces functions of the C library."""
    library = directory / "preload.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-xc", "-", "-o", library], input=source, text=True, check=True
    )
    return {**os.environ, "LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
