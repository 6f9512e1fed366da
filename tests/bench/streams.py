"""Simulated tasks per CPU second, compared with SimGrid."""

from pathlib import Path

from measurement import BENCHMARK_SCENARIOS, SCENARIOS, measure_resources, read_printed_metrics, run_query

ROUND_COUNT = 3
CONCURRENT_TRANSFERS = [
    "cells.0.count=1",
    "cells.0.devices.count=10000",
    "cells.0.radio.rate=200 Gbps",
    "cells.0.uplink={rate: 100 Gbps, latency: 5 ms}",
    "cloud={speed: 10 GHz, sharing: none}",
    "workloads.0.arrivals={periodic: 1 s, phase: 0 s}",
    "duration=50 s",
    "policies=[cloud]",
]
MESH = ["cells.0.count=1000", "mec_links={rate: 1 Gbps, latency: 1 ms}", "duration=60 s"]
# Tasks are sent to other cells, so all 500,000 links carry traffic.
ALL_PAIRS = [*MESH, "policies=[round-robin]"]
# The policy evaluates every server for each task.
REACHABLE = [*MESH, "duration=10 s", "policies=[{name: edge, edge_scope: reachable}]"]
CITY = [
    "cells.0.count=1000",
    "cells.0.positions={grid: 400 m}",
    "devices.count=100000",
    "devices.positions={random: [12 km, 12 km]}",
    "duration=40 s",
    "replications=1",
    "policies=[edge]",
]


def measure_throughput(
    mecsim: Path, temporary_directory: Path, overrides: list[str], scenario=SCENARIOS / "stream.yaml", log="summary"
) -> tuple[float, float]:
    """Returns tasks per CPU second, and peak memory in megabytes."""
    database = temporary_directory / "stream.db"
    database.unlink(missing_ok=True)
    options = [f"--set={override}" for override in overrides]
    usage = measure_resources(mecsim, "run", scenario, "-j1", f"--log={log}", "-o", database, *options)
    return run_query(mecsim, database, "SELECT tasks FROM summary")[0]["tasks"] / usage.cpu_s, usage.peak_mb


def run_round(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    simgrid = mecsim.parent / "tests/bench/simgrid_stream"
    million, million_mb = measure_throughput(mecsim, temporary_directory, ["cells.0.count=31250", "duration=10 s"])
    return {
        "simgrid_96_devices": read_printed_metrics(simgrid, 3, 4000)["tasks_per_cpu_s"],
        "96_devices": measure_throughput(mecsim, temporary_directory, [])[0],
        "logged": measure_throughput(mecsim, temporary_directory, [], log="tasks")[0],
        "simgrid_9600_devices": read_printed_metrics(simgrid, 300, 40)["tasks_per_cpu_s"],
        "9600_devices": measure_throughput(mecsim, temporary_directory, ["cells.0.count=300", "duration=400 s"])[0],
        "mm1": measure_throughput(mecsim, temporary_directory, [], BENCHMARK_SCENARIOS / "mm1.yaml")[0],
        "million_devices": million,
        "million_devices_mb": million_mb,
        "10000_transfers": measure_throughput(mecsim, temporary_directory, CONCURRENT_TRANSFERS)[0],
        "1000_cell_mesh": measure_throughput(mecsim, temporary_directory, MESH)[0],
        "1000_cell_mesh_all_pairs": measure_throughput(mecsim, temporary_directory, ALL_PAIRS)[0],
        "1000_cell_mesh_reachable": measure_throughput(mecsim, temporary_directory, REACHABLE)[0],
        "100000_moving_devices": measure_throughput(mecsim, temporary_directory, CITY, SCENARIOS / "city.yaml")[0],
    }


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    """Returns the maximum of each figure over ROUND_COUNT rounds, SimGrid's too, since other load only slows a run."""
    rounds = [run_round(mecsim, temporary_directory) for _ in range(ROUND_COUNT)]
    best = {name: max(metrics[name] for metrics in rounds) for name in rounds[0]}
    peers = {"96_devices": "simgrid_96_devices", "logged": "simgrid_96_devices", "9600_devices": "simgrid_9600_devices"}
    large = ["million_devices", "10000_transfers", "1000_cell_mesh", "1000_cell_mesh_all_pairs"]
    ratios = {f"ratio_{name}": best[name] / best[peer] for name, peer in peers.items()}
    return best | ratios | {f"{name}_share_of_96": best[name] / best["96_devices"] for name in large}
