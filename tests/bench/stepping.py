"""Decisions per CPU second of mecsim.Simulation, the cost of a snapshot, and steps of the parallel environment."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DURATION_S = 0.2
# The system of Tang and Wong (2022).
SLOTTED_SYSTEM = {
    "duration": "10 s",
    "slot": "100 ms",
    "cells": [
        {
            "devices": {"count": 50, "speed": "2.5 GHz"},
            "radio": {"rate": "14 Mbps", "sharing": "per_device", "transmit_queue": "fifo"},
            "edge": {"count": 5, "speed": "41.8 GHz", "sharing": "fair_per_source"},
        }
    ],
    "workloads": [
        {
            "arrivals": {"periodic": "100 ms", "phase": "0 s", "probability": 0.3},
            "deadline": "1 s",
            "on_deadline": "drop",
            "task": {"size": {"uniform": ["2 Mbit", "5 Mbit"]}, "work": "297 cycles/bit"},
        }
    ],
}


def measure_rate_per_s(run_batch):
    """Returns the best of three rates. `run_batch` returns the number of its operations."""
    rates_per_s = []
    for _ in range(3):
        count, start_s = 0, time.process_time()
        while (elapsed_s := time.process_time() - start_s) < DURATION_S:
            count += run_batch()
        rates_per_s.append(count / elapsed_s)
    return max(rates_per_s)


def measure_package():
    import mecsim
    import numpy as np
    from mecsim.pettingzoo import parallel_env

    simulation, nearest_simulation = (mecsim.Simulation("busy-cells", nearest_only=flag) for flag in (False, True))

    def run_episode(stepped, reads_nodes):
        decision, step_count = stepped.reset(), 0
        while decision:
            decision, _ = stepped.step(decision.nodes[0] if reads_nodes else decision.task.source)
            step_count += 1
        return step_count

    def repeat_snapshot():
        for _ in range(100):
            simulation.restore(simulation.snapshot())
        return 100

    parallel = parallel_env(SLOTTED_SYSTEM)
    choices = np.random.default_rng(1).integers(6, size=(100, 50)).tolist()
    actions = [dict(zip(parallel.possible_agents, row, strict=True)) for row in choices]

    def run_parallel_episode():
        parallel.reset()
        step_count = 0
        while parallel.agents:
            parallel.step(actions[step_count])
            step_count += 1
        return step_count

    figures = {
        "decisions_per_s": measure_rate_per_s(lambda: run_episode(simulation, False)),
        "decisions_reading_nodes_per_s": measure_rate_per_s(lambda: run_episode(simulation, True)),
        "nearest_only_decisions_per_s": measure_rate_per_s(lambda: run_episode(nearest_simulation, False)),
        "nearest_only_reading_nodes_per_s": measure_rate_per_s(lambda: run_episode(nearest_simulation, True)),
    }
    decision = simulation.reset()
    for _ in range(2000):
        nearest_nodes = [node.id for node in decision.nodes if node.is_nearest]
        decision, _ = simulation.step(dict(zip(nearest_nodes, (0.45, 0.45, 0.1), strict=True)))
    return figures | {
        "snapshot_kb": simulation.snapshot().size_bytes / 1000,
        "snapshot_and_restore_us": 1e6 / measure_rate_per_s(repeat_snapshot),
        "parallel_steps_per_s": measure_rate_per_s(run_parallel_episode),
    }


def run_benchmark(mecsim: Path, _work_directory: Path) -> dict[str, float]:
    variables = {"MECSIM_LIBRARY": str(mecsim.parent / "libmecsim.so"), "PYTHONPATH": str(ROOT / "bindings" / "python")}
    return json.loads(subprocess.check_output([sys.executable, __file__], env=os.environ | variables))


if __name__ == "__main__":
    print(json.dumps(measure_package()))
