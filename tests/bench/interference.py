"""The cost of interference for each task, and the error of its approximation, on 1,000 cells with 20,000 devices."""

from pathlib import Path

from measurement import measure_resources, run_query

ROUND_COUNT = 3
SCENARIO = """\
duration: 2 s
cells:
  - count: 1000
    positions: {grid: 500 m, columns: 40, origin: [250 m, 250 m]}
    radio: {bandwidth: 20 MHz}
    edge: {speed: 4 GHz, cores: 4}
devices: {count: 20000, speed: 1 GHz, positions: {random: [20 km, 12.5 km]}}
workloads: [{arrivals: {poisson: 1/s}, task: {size: 50 kB, result: 25 kB, work: 100 Mcycles}}]
policies: [edge]
"""
ONE_CHANNEL = ["cells.0.radio.channel=1"]
HEAVY_LOAD = ["workloads.0.task.size=125 kB", "workloads.0.task.result=75 kB"]
# Each variant: the overrides of both runs, and those that add interference.
VARIANTS = {
    "one_channel": ([], ONE_CHANNEL),
    "heavy_load": (HEAVY_LOAD, ONE_CHANNEL),
    "reuse_3": ([], ["cells.0.radio.frequency_reuse=3"]),
    "full_buffer": ([], [*ONE_CHANNEL, "cells.0.radio.interference=full_buffer"]),
    "shadowing": (["cells.0.radio.shadowing=6 dB"], ONE_CHANNEL),
}
ERROR_SQL = """
SELECT 100 * abs(avg(a.upload_s + a.download_s) / avg(e.upload_s + e.download_s) - 1) AS mean_error_percent,
       100 * avg(abs((a.upload_s + a.download_s) / (e.upload_s + e.download_s) - 1)) AS task_error_percent
FROM parts a JOIN parts e USING (job_id) WHERE a.run_id = 1 AND e.run_id = 2"""


def run_scenario(mecsim: Path, directory: Path, database: str, overrides: list[str], log: str) -> float:
    """Returns the CPU time in seconds."""
    options = [f"--set={override}" for override in overrides]
    command = [mecsim, "run", directory / "cells.yaml", "-j1", f"--log={log}", "-o", directory / database, *options]
    return measure_resources(*command).cpu_s


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    (temporary_directory / "cells.yaml").write_text(SCENARIO)
    metrics = {}
    for name, (common, interfering) in VARIANTS.items():
        rounds = [
            [
                run_scenario(mecsim, temporary_directory, "timed.db", o, "summary")
                for o in (common, common + interfering)
            ]
            for _ in range(ROUND_COUNT)
        ]
        isolated_s, interfering_s = map(min, zip(*rounds, strict=True))
        metrics[f"{name}_cost_ratio"] = interfering_s / isolated_s
        for tolerance in [], ["cells.0.radio.interference_tolerance=0"]:
            overrides = [*common, *interfering, *tolerance, "duration=0.2 s"]
            run_scenario(mecsim, temporary_directory, f"{name}.db", overrides, "tasks")
        errors = run_query(mecsim, temporary_directory / f"{name}.db", ERROR_SQL)[0]
        metrics |= {f"{name}_{key}": value for key, value in errors.items()}
    return metrics
