"""The overhead of mecsim and its worker relative to a plain ns-3 program with the same transfers."""

import resource
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

SENDER_COUNT = 8
REPEAT_COUNT = 3
# Bytes per transfer, seconds between rounds, number of rounds, and cycles computed after each transfer. The plain
# program computes nothing; in mecsim each completed computation is an additional clock synchronization.
WORKLOADS = {
    "large": (1_000_000, 2, 10, 0),
    "small": (10_000, 0.05, 1000, 0),
    "small_with_tasks": (10_000, 0.05, 1000, 1000),
}

SCENARIO = """
duration: {duration} s
network: ns3
cells:
  - devices: {{count: {senders}, speed: 1 GHz}}
    radio: {{rate: 100 Mbps, latency: 2 ms}}
    uplink: {{rate: 50 Mbps, latency: 5 ms}}
cloud: {{speed: 1 GHz, sharing: none}}
workloads:
  - {{name: upload, arrivals: {{periodic: {period} s, phase: 0 s}}, task: {{size: {size} B, work: {work} cycles}}}}
policies: [cloud]
"""


def measure_cpu_s(command: list) -> tuple[float, str]:
    """Returns the CPU time of `command`, including the child processes that it reaps, and its output."""

    def get_children_cpu_s() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = get_children_cpu_s()
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout
    return get_children_cpu_s() - before, output


def check_same_transfers(database: Path, plain_output: str) -> None:
    with closing(sqlite3.connect(database)) as connection:
        jobs, delay_s = connection.execute("SELECT jobs, mean_delay_s FROM summary").fetchone()
    plain_jobs, plain_delay_s = map(float, plain_output.split())
    if jobs != plain_jobs or abs(delay_s / plain_delay_s - 1) > 0.01:
        raise RuntimeError(
            f"expected {plain_jobs} transfers with mean delay {plain_delay_s} s, got {jobs} and {delay_s} s"
        )


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    """Returns both programs' minimum CPU seconds and the relative overhead, per workload. Empty without ns-3."""
    build = mecsim.resolve().parent
    if not (build / "mecsim-ns3").exists():
        return {}
    plain = build / "tests/bench/ns3_plain"
    metrics = {}
    for name, (size, period, rounds, work) in WORKLOADS.items():
        scenario, database = temporary_directory / f"ns3-{name}.yaml", temporary_directory / f"ns3-{name}.db"
        scenario.write_text(
            SCENARIO.format(duration=period * (rounds - 0.5), senders=SENDER_COUNT, period=period, size=size, work=work)
        )
        mecsim_times_s, plain_times_s = [], []
        for _ in range(REPEAT_COUNT):
            mecsim_times_s.append(
                measure_cpu_s([mecsim, "run", scenario, "-o", database, "--log", "summary", "--quiet"])[0]
            )
            cpu_s, output = measure_cpu_s([plain, SENDER_COUNT, size, period, rounds])
            plain_times_s.append(cpu_s)
        check_same_transfers(database, output)
        metrics[f"{name}_mecsim_s"], metrics[f"{name}_plain_s"] = min(mecsim_times_s), min(plain_times_s)
        metrics[f"{name}_overhead"] = min(mecsim_times_s) / min(plain_times_s) - 1
    return metrics
