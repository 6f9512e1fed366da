"""CPU time per task on large and multi-hop networks, as a multiple of that of scenarios/stream.yaml."""

from pathlib import Path

from measurement import BENCHMARK_SCENARIOS, CostMeter

# The overrides of a larger run of each scenario.
LARGER_RUNS = {
    "tree-backhaul": ["duration=25 s"],
    "ring-reachable": ["cells.0.count=1000"],
    "airtime-burst": ["devices.count=16000"],
    "city-reachable": ["duration=5 s"],
    "heft-1000": ["cells.0.count=10000", "cloud.cores=10000"],
    "least-loaded-10000": ["duration=1 s", "workloads.w.arrivals.poisson=1/s"],
    "sparse-mobility": ["duration=18000 s"],
}


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    meter = CostMeter(mecsim, temporary_directory)
    figures = {"start_up_ms": 1e3 * meter.measure_start_up_s(), "stream_task_us": 1e6 * meter.stream_task_s}
    for name, larger_overrides in LARGER_RUNS.items():
        for label, overrides in ((name, []), (f"{name}_larger", larger_overrides)):
            result = meter.measure_cost(BENCHMARK_SCENARIOS / f"{name}.yaml", overrides)
            figures |= {f"{label}_cost": result.cost, f"{label}_mb": result.peak_mb}
    figures["long-drain_ms"] = 1e3 * meter.measure_run(BENCHMARK_SCENARIOS / "long-drain.yaml", []).cpu_s
    return figures
