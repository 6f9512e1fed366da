"""The error rates of verdicts, and the answers of searches against Erlang's C formula and full sweeps.

It takes minutes, so `make bench` omits it: python tests/bench/planning.py build/mecsim [EXPERIMENT...]
"""

import json
import math
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

SERVICE_S = 0.1

QUEUE = """
duration: 200 s
warmup: 10 s
replications: 5
cells: [{edge: {speed: 1 GHz, price_per_core_hour: 1}}]
workloads: [{name: w, from: controller, task: {work: {exponential: 100 Mcycles}}}]
policies: [edge]
"""

STAGES = """
duration: 60 s
warmup: 5 s
replications: 3
cells:
  - edge:
      - {name: decode, speed: 1 GHz, price_per_core_hour: 0.7}
      - {name: detect, speed: 1 GHz, price_per_core_hour: 3}
      - {name: track, speed: 1 GHz, price_per_core_hour: 1.1}
workloads:
  - from: controller
    arrivals: {poisson: 50/s}
    slo: {p95_delay: 700 ms}
    dag:
      tasks:
        - {name: a, pin: decode, work: {exponential: 100 Mcycles}}
        - {name: b, pin: detect, work: {exponential: 80 Mcycles}}
        - {name: c, pin: track, work: {exponential: 60 Mcycles}}
      edges: [{from: a, to: b}, {from: b, to: c}]
policies: [least-loaded]
sweep:
  cells.0.edge.decode.cores: {from: 1, to: 13}
  cells.0.edge.detect.cores: {from: 1, to: 13}
  cells.0.edge.track.cores: {from: 1, to: 12}
"""

# Small batches overload the servers, and large ones or long waits miss the limit.
BATCHES = """
duration: 6 s
warmup: 1 s
replications: 3
services: [{name: detector, preload: edge, batching: {fixed_work: 8 Mcycles}}]
cells: [{edge: {speed: 1 GHz, price_per_hour: 1}}]
workloads:
  - from: controller
    arrivals: {poisson: 800/s}
    slo: {p95_delay: 36 ms}
    task: {service: detector, work: 2 Mcycles}
policies: [least-loaded]
sweep:
  cells.0.edge.count: {from: 1, to: 14}
  services.detector.batching.max_size: {from: 1, to: 12}
  services.detector.batching.max_wait: {from: 0 ms, to: 33 ms, step: 3 ms}
"""


class Experiment:
    def __init__(self, mecsim: Path, directory: Path, text: str) -> None:
        self.mecsim, self.scenario, self.database = mecsim, directory / "s.yaml", directory / "results.db"
        self.scenario.write_text(text)

    def execute(self, command: str, overrides: dict[str, object], *options: str) -> str:
        self.database.unlink(missing_ok=True)
        settings = [f"--set={path}={value}" for path, value in overrides.items()]
        arguments = [command, self.scenario, "-q", "-j1", "-o", self.database, "--log=summary", *settings, *options]
        result = subprocess.run([self.mecsim, *map(str, arguments)], capture_output=True, text=True, check=False)
        if result.returncode:
            sys.exit(result.stderr)
        return result.stdout

    def query(self, sql: str) -> list[tuple[float, ...]]:
        with closing(sqlite3.connect(self.database)) as connection:
            return connection.execute(sql).fetchall()


def compute_delay_percentile_s(core_count: int, load: float, tail_fraction: float) -> float:
    """Of M/M/c. A job waits with Erlang's C probability, for an exponential time, and is then served."""
    blocking = 1.0
    for count in range(1, core_count + 1):
        blocking = load * blocking / (count + load * blocking)
    waiting, rate = blocking / (1 - load / core_count * (1 - blocking)), core_count - load + 1e-9
    low, high = 0.0, 1e4
    for _ in range(60):
        time = (low + high) / 2
        delayed_tail = (rate * math.exp(-time) - math.exp(-rate * time)) / (rate - 1)
        low, high = (
            (time, high) if (1 - waiting) * math.exp(-time) + waiting * delayed_tail > tail_fraction else (low, time)
        )
    return low * SERVICE_S


def measure_verdicts(mecsim: Path, directory: Path) -> None:
    """M/M/1, with each limit at the true value, so that every pass and every fail is an error."""
    experiment = Experiment(mecsim, directory, QUEUE)
    for load, replication_count in [(0.5, 1), (0.5, 5), (0.8, 1), (0.8, 5)]:
        mean_s = SERVICE_S / (1 - load)
        p99 = f"{mean_s * math.log(100)} s"
        overrides: dict[str, object] = {
            "duration": f"{50 + 1000 / replication_count} s",
            "warmup": "50 s",
            "replications": replication_count,
            "workloads.w.arrivals.poisson": f"{load / SERVICE_S}/s",
            "workloads.w.deadline": p99,
            "workloads.w.slo": f"{{p99_delay: {p99}, mean_delay: {mean_s} s, met_fraction: 99%}}",
            "sweep.seed": "{from: 2001, to: 2200}",
        }
        experiment.execute("run", overrides)
        sql = "SELECT metric, sum(verdict = 'pass'), sum(verdict = 'fail') FROM slo_results GROUP BY metric"
        print(f"load {load}, {replication_count} replications; passes and fails of 200:", experiment.query(sql))


def measure_erlang(mecsim: Path, directory: Path) -> None:
    experiment = Experiment(mecsim, directory, QUEUE)
    for load, limit_s, duration in [(5, 0.55, "1000 s"), (20, 0.6, "400 s"), (20, 0.49, "400 s")]:
        percentiles_s = {count: compute_delay_percentile_s(count, load, 0.01) for count in range(load + 1, 129)}
        expected = min(count for count, time_s in percentiles_s.items() if time_s <= limit_s)
        overrides: dict[str, object] = {
            "duration": duration,
            "workloads.w.arrivals.poisson": f"{load / SERVICE_S}/s",
            "workloads.w.slo.p99_delay": f"{limit_s} s",
            "sweep.cells.0.edge.cores": "{from: 1, to: 128}",
        }
        answers = [
            json.loads(experiment.execute("optimize", overrides | {"seed": seed}, "--json")) for seed in range(101, 121)
        ]
        print(
            f"load {load}, p99 <= {limit_s} s: {expected} cores give {percentiles_s[expected]:.3f} s,",
            f"and one fewer {percentiles_s[expected - 1]:.3f} s. Answers:",
            sorted(answer["point"]["cells.0.edge.cores"] for answer in answers),
            "Runs, of 640:",
            sorted(answer["run_count"] for answer in answers),
        )


def compare_with_sweep(mecsim: Path, directory: Path, text: str) -> None:
    experiment = Experiment(mecsim, directory, text)
    experiment.execute("run", {})
    lowest_cost = "(SELECT min(cost) FROM summary JOIN slo_results USING (point) WHERE {})"
    [(run_count, optimum, estimated_optimum)] = experiment.query(
        f"""SELECT count(*), {lowest_cost.format("verdict = 'pass'")},
                   {lowest_cost.format("verdict <> 'fail' AND value <= threshold")} FROM runs"""
    )
    print(f"Full sweep: {run_count} runs. Its optimum by estimates alone: {estimated_optimum / optimum:.3f}")
    for seed in range(1, 6):
        answer = json.loads(experiment.execute("optimize", {"seed": seed}, "--json"))
        print(
            f"seed {seed}: {answer['value'] / optimum:.3f} of the optimum, in {answer['run_count']} runs,",
            list(answer["point"].values()),
        )


EXPERIMENTS = {
    "verdicts": measure_verdicts,
    "erlang": measure_erlang,
    "stages": lambda mecsim, directory: compare_with_sweep(mecsim, directory, STAGES),
    "batches": lambda mecsim, directory: compare_with_sweep(mecsim, directory, BATCHES),
}

if __name__ == "__main__":
    for name in sys.argv[2:] or EXPERIMENTS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as temporary_directory:
            EXPERIMENTS[name](Path(sys.argv[1]).resolve(), Path(temporary_directory))
