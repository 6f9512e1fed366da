"""Each feature's CPU time per task, as a multiple of that of scenarios/stream.yaml, and its peak memory.

The first four costs are those of the command line. The next two repeat the small, heavy run through C and Python.
"""

import fnmatch
import importlib
import math
import os
import random
import sys
import time
import warnings
from pathlib import Path
from string import Template

from feature_table import BASE_SCENARIO, FEATURES
from measurement import ROOT, CostMeter, ResourceUsage, Runner, measure_resources

TASK_COUNT = 50_000
SMALL_SIZE, LARGE_SIZE = 100, 1000
RATES_PER_S = {"light": 0.3, "heavy": 1.0}


def write_topology(path: Path, size: int) -> None:
    """A grid of `size` vertices, with rows of 10."""
    vertices = [f'node [ id {i} label "v{i}_" ]' for i in range(size)]
    pairs = [(i - step, i) for i in range(size) for step in (1, 10) if i >= step and (step == 10 or i % 10)]
    edges = [f"edge [ source {source} target {target} ]" for source, target in pairs]
    path.write_text("\n".join(["graph [", *vertices, *edges, "]"]))


def write_inputs(directory: Path, size: int, rate_per_s: float) -> dict[str, object]:
    """Writes base.yaml and the files that rows read. Returns the variables of the overrides."""
    device_count = 10 * size
    duration_s = TASK_COUNT / (device_count * rate_per_s)
    variables = {
        "directory": directory,
        "size": size,
        "half_size": size // 2,
        "device_count": device_count,
        "rate": rate_per_s,
        "dag_rate": rate_per_s / 10,
        "think_time": 1 / rate_per_s - 0.3,
        "duration": duration_s,
        "width": 300 * math.sqrt(size),
        "total_mbps": 100 * size,
        "trunk_mbps": 3 * size,
    }
    directory.mkdir()
    (directory / "base.yaml").write_text(Template(BASE_SCENARIO).substitute(variables))
    (directory / "rates.csv").write_text("time (s),rate (Mbps)\n0,100\n0.5,60\n1,140\n1.5,100\n")
    generator = random.Random(1)
    times_s = sorted(generator.uniform(0, duration_s) for _ in range(TASK_COUNT))
    rows = [f"{time_s:.6f},{generator.randrange(device_count)}\n" for time_s in times_s]
    (directory / "arrivals.csv").write_text("time (s),device\n" + "".join(rows))
    write_topology(directory / "topology.gml", size)
    return variables


def get_library_runners(mecsim: Path) -> list[Runner]:
    """For C, then Python. The second runs in this process, so it measures no memory."""
    os.environ |= {"MECSIM_LIBRARY": str(mecsim.parent / "libmecsim.so"), "OPENBLAS_NUM_THREADS": "1"}
    sys.path.insert(0, str(ROOT / "bindings/python"))
    package = importlib.import_module("mecsim")

    def run_in_c(scenario: Path, database: Path, overrides: list[str]) -> ResourceUsage:
        return measure_resources(mecsim.parent / "tests/bench/run_scenario", scenario, database, *overrides)

    def run_in_python(scenario: Path, database: Path, overrides: list[str]) -> ResourceUsage:
        values = dict(override.split("=", 1) for override in overrides)
        start_s = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            package.run(scenario, output=database, overrides=values, log="summary", threads=1)
        return ResourceUsage(time.process_time() - start_s, math.nan)

    return [run_in_c, run_in_python]


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    """Prints the rows whose names match one of the shell patterns in the variable FEATURES; by default all."""
    patterns = os.environ.get("FEATURES", "").split() or ["*"]
    inputs = {}
    for size in SMALL_SIZE, LARGE_SIZE:
        for load, rate_per_s in RATES_PER_S.items():
            directory = temporary_directory / f"{size}-{load}"
            inputs[size, load] = directory / "base.yaml", write_inputs(directory, size, rate_per_s)
    meter = CostMeter(mecsim, temporary_directory)
    runs: list[tuple[Runner | None, tuple[int, str]]] = [(None, key) for key in inputs]
    runs += [(runner, (SMALL_SIZE, "heavy")) for runner in get_library_runners(mecsim)]
    headings = [*(f"{size} {load}" for size, load in inputs), "C", "Python", "growth", "MB"]
    print(f"  {'':<22}" + "".join(f"{heading:>11}" for heading in headings))
    rows = []
    for name, templates in FEATURES.items():
        if not any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
            continue
        results = []
        for runner, key in runs:
            scenario, variables = inputs[key]
            overrides = [Template(template).substitute(variables) for template in templates]
            results.append(meter.measure_cost(scenario, overrides, runner, round_count=1))
        costs = [result.cost for result in results]
        growth = max(costs[2] / costs[0], costs[3] / costs[1])
        peak_mb = max(result.peak_mb for result in results[: len(inputs)])
        rows.append((max(costs), growth, peak_mb))
        print(f"  {name:<22}" + "".join(f"{figure:>11.1f}" for figure in (*costs, growth, peak_mb)), flush=True)
    if not rows:
        raise ValueError(f"FEATURES is {' '.join(patterns)}, which matches none of: {' '.join(FEATURES)}")
    maxima = zip(("max_cost", "max_growth", "max_mb"), map(max, zip(*rows, strict=True)), strict=True)
    return {"stream_task_us": 1e6 * meter.stream_task_s, **dict(maxima)}
