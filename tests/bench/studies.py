"""Start-up time, scaling with core count and run length, and query time of a study."""

import statistics
import subprocess
import time
from pathlib import Path

from measurement import BENCHMARK_SCENARIOS, SCENARIOS, measure_resources, run_query

STREAM_TASKS_PER_S = 48
DELAY_BY_SOURCE_SQL = "SELECT source, avg(delay_s) FROM jobs GROUP BY source"
WAIT_BY_NODE_SQL = "SELECT node, avg(wait_s) FROM parts GROUP BY node"
MINIMAL_SCENARIO = """
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, task: {work: 1 Gcycles}}]
policies: [edge]
"""


def measure_wall_time_s(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return time.perf_counter() - started


def measure_startup(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    scenario = temporary_directory / "smallest.yaml"
    scenario.write_text(MINIMAL_SCENARIO)
    times_s = [
        measure_wall_time_s(mecsim, "run", scenario, "-o", temporary_directory / f"smallest-{i}.db") for i in range(21)
    ]
    return {"smallest_run_ms": 1000 * statistics.median(times_s)}


def measure_scaling(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    scenario = temporary_directory / "training-sweep.yaml"
    sweep = "sweep: {policies.dqn.learning_rate: [0.005, 0.0005, 0.0001, 0.00005]}\n"
    scenario.write_text(f"{(SCENARIOS / 'smart-factory.yaml').read_text()}\n{sweep}")
    options = ["--policy=dqn", "--set=replications=2", "--set=policies.dqn.train_episodes=1000"]
    serial_s, parallel_s = (
        measure_wall_time_s(mecsim, "run", scenario, *options, "-j", j, "-o", temporary_directory / f"j{j}.db")
        for j in (1, 2)
    )
    return {"two_core_speedup": serial_s / parallel_s}


def measure_long_run(mecsim: Path, temporary_directory: Path, tasks: int = 10_000_000) -> dict[str, float]:
    database = temporary_directory / "long.db"
    usages = []
    for count in (tasks // 10, tasks):
        database.unlink(missing_ok=True)
        duration = f"--set=duration={count / STREAM_TASKS_PER_S} s"
        usages.append(measure_resources(mecsim, "run", SCENARIOS / "stream.yaml", duration, "-o", database))
    short, long = usages
    logged = run_query(mecsim, database, "SELECT count(*) AS tasks FROM tasks")[0]["tasks"]
    metrics = {
        "logged_tasks_per_s": logged / long.cpu_s,
        "logged_bytes_per_task": database.stat().st_size / logged,
        "logged_peak_mb": long.peak_mb,
        "ten_times_longer_time_ratio": long.cpu_s / short.cpu_s,
        "ten_times_longer_memory_ratio": long.peak_mb / short.peak_mb,
        "slowest_named_query_s": max(
            measure_resources(mecsim, "query", database, row["name"]).cpu_s for row in run_query(mecsim)
        ),
        "mean_delay_by_source_s": measure_resources(mecsim, "query", database, DELAY_BY_SOURCE_SQL).cpu_s,
        "mean_wait_by_node_s": measure_resources(mecsim, "query", database, WAIT_BY_NODE_SQL).cpu_s,
        "compare_s": measure_resources(mecsim, "compare", database).cpu_s,
        "report_s": measure_resources(mecsim, "report", database, "-o", temporary_directory / "long.html").cpu_s,
    }
    database.unlink()
    return metrics


def measure_split_log(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    database = temporary_directory / "split.db"
    measure_resources(mecsim, "run", BENCHMARK_SCENARIOS / "split-logged.yaml", "-o", database)
    task_count = run_query(mecsim, database, "SELECT tasks FROM summary")[0]["tasks"]
    return {"split_logged_bytes_per_task": database.stat().st_size / task_count}


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    return (
        measure_startup(mecsim, temporary_directory)
        | measure_scaling(mecsim, temporary_directory)
        | measure_split_log(mecsim, temporary_directory)
        | measure_long_run(mecsim, temporary_directory)
    )
