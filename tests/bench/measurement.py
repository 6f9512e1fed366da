"""Measurement utilities shared by the benchmarks."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "scenarios"
BENCHMARK_SCENARIOS = ROOT / "tests/bench/scenarios"


class ResourceUsage(NamedTuple):
    cpu_s: float
    peak_mb: float


def measure_resources(*command: object) -> ResourceUsage:
    """Runs `command`. Peak memory is sampled from /proc, because ru_maxrss includes this parent process's memory."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        peak_kb = 0
        while not (wait_result := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(ProcessLookupError):
                if match := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                    peak_kb = int(match[1])
            time.sleep(0.005)
    if wait_result[1]:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(wait_result[1]), process.args)
    return ResourceUsage(wait_result[2].ru_utime + wait_result[2].ru_stime, peak_kb / 1000)


def run_query(mecsim: Path, *arguments: object) -> list[dict[str, float]]:
    return json.loads(subprocess.check_output([mecsim, "query", "--json", *map(str, arguments)]))


def read_printed_metrics(*command: object) -> dict[str, float]:
    """Runs `command`, and parses its first output line, of the form `name value name value`."""
    tokens = subprocess.check_output(list(map(str, command)), text=True).splitlines()[0].split()
    return dict(zip(tokens[::2], map(float, tokens[1::2]), strict=True))


# Runs a scenario file with overrides, on one thread, and writes its summaries to a database.
Runner = Callable[[Path, Path, list[str]], ResourceUsage]


class TaskCost(NamedTuple):
    cost: float  # CPU time per task, as a multiple of that of stream.yaml
    peak_mb: float


class CostMeter:
    """Measures scenarios relative to stream.yaml. A `runner` of None is the command line."""

    def __init__(self, mecsim: Path, directory: Path) -> None:
        self.mecsim, self.database = mecsim, directory / "cost.db"
        self.start_up_times_s: dict[Runner | None, float] = {}
        self.stream_task_s = self.measure_task_s(SCENARIOS / "stream.yaml", ["duration=10000 s"], None, 3)[0]

    def run_command_line(self, scenario: Path, database: Path, overrides: list[str]) -> ResourceUsage:
        options = [f"--set={override}" for override in overrides]
        command = [self.mecsim, "run", scenario, "-j1", "--quiet", "--log=summary", "-o", database]
        return measure_resources(*command, *options)

    def measure_run(
        self, scenario: Path, overrides: list[str], runner: Runner | None = None, round_count: int = 3
    ) -> ResourceUsage:
        """Returns the minimum time and the maximum memory of `round_count` runs."""
        usages = []
        for _ in range(round_count):
            self.database.unlink(missing_ok=True)
            usages.append((runner or self.run_command_line)(scenario, self.database, overrides))
        return ResourceUsage(min(usage.cpu_s for usage in usages), max(usage.peak_mb for usage in usages))

    def measure_start_up_s(self, runner: Runner | None = None) -> float:
        """The time of stream.yaml with almost no tasks."""
        if runner not in self.start_up_times_s:
            usage = self.measure_run(SCENARIOS / "stream.yaml", ["duration=0.1 s"], runner, 5)
            self.start_up_times_s[runner] = usage.cpu_s
        return self.start_up_times_s[runner]

    def measure_task_s(
        self, scenario: Path, overrides: list[str], runner: Runner | None, round_count: int
    ) -> tuple[float, float]:
        """Returns the CPU time per task, without the start-up time, and the peak memory in megabytes."""
        start_up_s = self.measure_start_up_s(runner)
        cpu_s, peak_mb = self.measure_run(scenario, overrides, runner, round_count)
        task_count = run_query(self.mecsim, self.database, "SELECT tasks FROM summary")[0]["tasks"]
        return (cpu_s - start_up_s) / task_count, peak_mb

    def measure_cost(
        self, scenario: Path, overrides: list[str], runner: Runner | None = None, round_count: int = 3
    ) -> TaskCost:
        task_s, peak_mb = self.measure_task_s(scenario, overrides, runner, round_count)
        return TaskCost(task_s / self.stream_task_s, peak_mb)
