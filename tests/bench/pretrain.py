"""Trains the agent that `{name: hierarchical, agent: pretrained}` loads, in about two minutes.

    python tests/bench/pretrain.py build/mecsim data/pretrained.safetensors

The scenario has many independent cells, each with its own random devices, radio, server and workload. An agent's
features are dimensionless, so every cell has a mean deadline of 1 s and a mean input of 1 Mbit. There are few kinds of
edge server, because the bound of each job considers every kind.
"""

import json
import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file, save_file

SEED = 7
CELL_COUNT = 360
DURATION_S = 30
MAX_ARRIVALS_PER_S = 12
# On an unseen scenario the residual is partly wrong. Halving it quarters the loss from its errors, to second order, and
# keeps three quarters of the gain from the rest.
RESIDUAL_WEIGHT = 0.5
POLICY = {"name": "hierarchical", "train_episodes": 50, "hidden_width": 48, "replay_size": 400_000}


def draw_log_uniform(generator: random.Random, low: float, high: float) -> float:
    return math.exp(generator.uniform(math.log(low), math.log(high)))


def draw_distribution(generator: random.Random, mean: float, unit: str) -> dict[str, object]:
    spread = generator.uniform(0.2, 0.7)
    family, parameters = generator.choice([("uniform", (1 - spread, 1 + spread)), ("lognormal", (1, spread))])
    return {family: [f"{mean * parameter:.4g} {unit}" for parameter in parameters]}


def draw_arrivals(generator: random.Random, rate_per_s: float) -> dict[str, object]:
    """For one device: Poisson, periodic with a random phase, or bursts in which all devices fire together."""
    period_s = 1 / rate_per_s
    kind = generator.choices(["poisson", "periodic", "bursts"], [6, 1, 2])[0]
    if kind == "poisson" or period_s > DURATION_S / 2:
        return {"poisson": f"{rate_per_s:.4g}/s"}
    jitter_s = period_s * generator.uniform(0.02, 0.25)
    arrivals: dict[str, object] = {"periodic": f"{period_s:.4g} s", "jitter": f"{jitter_s:.4g} s"}
    return arrivals | {"phase": f"{period_s / 2:.4g} s"} if kind == "bursts" else arrivals


def draw_cell(generator: random.Random, name: str) -> tuple[dict[str, object], dict[str, object]]:
    """Returns a cell and its workload. Times and energies are those of a mean task."""
    local_s, radio_s = draw_log_uniform(generator, 0.7, 4), draw_log_uniform(generator, 0.015, 0.5)
    edge_s, cores = min(local_s, draw_log_uniform(generator, 0.1, 1)), generator.choice([1, 2, 2, 4, 4, 8])
    load = generator.uniform(0.3, 1.9)
    arrivals_per_s = min(MAX_ARRIVALS_PER_S, load / max(radio_s, edge_s / cores))
    device_count = max(2, round(arrivals_per_s * local_s / draw_log_uniform(generator, 0.15, 1.1)))
    edge_ghz, edge_nj_per_cycle = generator.choice([(2, 1), (2, 0.5), (5, 1.5)])
    work_gcycles, local_nj_per_cycle = edge_s * edge_ghz, edge_nj_per_cycle / draw_log_uniform(generator, 0.35, 2.5)
    speed_hz, local_j = round(1e9 * work_gcycles / local_s), work_gcycles * local_nj_per_cycle
    devices: dict[str, object] = {"name": name, "count": device_count, "speed": f"{speed_hz} Hz"}
    if generator.random() < 0.2:
        levels = [f"{speed_hz * step // 3} Hz" for step in (1, 2, 3)]
        devices |= {"speed_levels": levels, "capacitance": 1e-9 * local_nj_per_cycle / speed_hz**2}
    else:
        devices["energy"] = f"{local_nj_per_cycle:.4g} nJ/cycle"
    radio_energy = f"{local_j * draw_log_uniform(generator, 10, 1500):.4g} nJ/bit"
    cell: dict[str, object] = {
        "devices": devices,
        "radio": {"rate": f"{1 / radio_s:.4g} Mbps", "latency": "5 ms", "energy": radio_energy},
        "edge": {
            "speed": f"{edge_ghz} GHz",
            "cores": cores,
            "sharing": generator.choices(["fifo", "fair", "edf"], [6, 2, 1])[0],
            "energy": f"{edge_nj_per_cycle} nJ/cycle",
        },
    }
    if generator.random() < 0.75:
        cell["uplink"] = {
            "rate": f"{1 / draw_log_uniform(generator, max(radio_s, 0.05), 1.5):.4g} Mbps",
            "latency": f"{draw_log_uniform(generator, 10, 200):.4g} ms",
            "energy": f"{local_j * draw_log_uniform(generator, 100, 4000):.4g} nJ/bit",
        }
    is_proportional = generator.random() < 0.5
    work = (
        f"{1000 * work_gcycles:.4g} cycles/bit"
        if is_proportional
        else draw_distribution(generator, work_gcycles, "Gcycles")
    )
    workload: dict[str, object] = {
        "name": name,
        "from": name,
        "arrivals": draw_arrivals(generator, arrivals_per_s / device_count),
        "task": {"size": draw_distribution(generator, 125, "kB"), "work": work, "result": "3 kB"},
    }
    if generator.random() < 0.85:
        workload["deadline"] = "1 s" if generator.random() < 0.3 else draw_distribution(generator, 1, "s")
        workload["on_deadline"] = generator.choice(["finish", "finish", "drop"])
    return cell, workload


def create_scenario() -> dict[str, object]:
    generator = random.Random(SEED)
    cells, workloads = zip(*(draw_cell(generator, f"group{index}_") for index in range(CELL_COUNT)), strict=True)
    return {
        "seed": SEED,
        "duration": f"{DURATION_S} s",
        "cells": cells,
        "cloud": {"speed": "9 GHz", "energy": "2 nJ/cycle", "sharing": "none"},
        "workloads": workloads,
        "policies": [POLICY],
    }


def shrink_residual(agent_path: str) -> None:
    with safe_open(agent_path, "numpy") as file:
        metadata = file.metadata()
    tensors = load_file(agent_path)
    for name in ("values.4.weight", "values.4.bias"):
        tensors[name] = tensors[name] * RESIDUAL_WEIGHT
    save_file(tensors, agent_path, metadata)


if __name__ == "__main__":
    program, agent_path = sys.argv[1:]
    with tempfile.TemporaryDirectory() as directory:
        scenario_path = Path(directory, "randomized.yaml")
        scenario_path.write_text(json.dumps(create_scenario(), indent=1))
        subprocess.run([program, "train", scenario_path, "-o", agent_path], check=True)
    shrink_residual(agent_path)
