"""Steps per CPU second of the environments and of CartPole, and tasks per CPU second of user-defined policies."""

import itertools
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DURATION_S = 0.5
VECTOR_SIZE = 256
ENVIRONMENTS = {
    "offload": ("mecsim/Offload-v0", {"scenario": "partial-offloading"}),
    "offload_stream": ("mecsim/Offload-v0", {"scenario": "stream"}),
    "offload_busy_cells": ("mecsim/Offload-v0", {"scenario": "busy-cells"}),
    "schedule": ("mecsim/Schedule-v0", {"scenario": "smart-factory"}),
    "cartpole": ("CartPole-v1", {}),
}


def measure_steps_per_s(env, env_count, clock=time.process_time):
    """Steps `env` with random actions. In a vector of `env_count` environments, autoreset steps are not counted."""
    env.action_space.seed(1)
    actions = [env.action_space.sample() for _ in range(200)]
    env.reset(seed=1)
    steps, start = 0, clock()
    while (elapsed_s := clock() - start) < DURATION_S:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if env_count > 1:
                steps -= int((terminated | truncated).sum())
            elif terminated or truncated:
                env.reset()
        steps += env_count * len(actions)
    env.close()
    return steps / elapsed_s


def choose_earliest_finish(decision):
    return min(decision.nodes, key=lambda node: node.finish_s)


def measure_in_python(temporary_directory):
    import gymnasium
    import mecsim

    metrics = {}
    for name, (env_id, options) in ENVIRONMENTS.items():
        metrics[f"{name}_steps_per_s"] = measure_steps_per_s(gymnasium.make(env_id, **options), 1)
        vector = gymnasium.make_vec(env_id, VECTOR_SIZE, **options)
        metrics[f"{name}_vector_steps_per_s"] = measure_steps_per_s(vector, VECTOR_SIZE)
    for thread_count in (1, 2):
        vector = gymnasium.make_vec("mecsim/Offload-v0", VECTOR_SIZE, scenario="busy-cells", threads=thread_count)
        rate = measure_steps_per_s(vector, VECTOR_SIZE, time.perf_counter)
        metrics[f"offload_busy_cells_{thread_count}_threads_steps_per_wall_s"] = rate
    for name, cell_count in itertools.product(("Offload", "Schedule"), (100, 1000)):
        overrides = {"cells.0.count": cell_count, "mec_links": {"rate": "1 Gbps", "latency": "1 ms"}}
        env = gymnasium.make(f"mecsim/{name}-v0", scenario="busy-cells", overrides=overrides)
        metrics[f"{name.lower()}_{cell_count}_cells_steps_per_s"] = measure_steps_per_s(env, 1)
    for name, policy, duration in (
        ("python_builtin", "edge", "10000 s"),
        ("python_policy", choose_earliest_finish, "1000 s"),
    ):
        start = time.process_time()
        results = mecsim.run(
            "stream", [policy], temporary_directory / f"{name}.db", overrides={"duration": duration}, log="summary"
        )
        metrics[f"stream_{name}_tasks_per_s"] = get_job_count(results.database) / (time.process_time() - start)
    return metrics


def get_job_count(database):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("SELECT sum(jobs) FROM summary").fetchone()[0]


def measure_plugin_tasks_per_s(mecsim, temporary_directory):
    plugin, database = temporary_directory / "plugin.so", temporary_directory / "plugin.db"
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}/sim", ROOT / "examples/plugin.c", "-o", plugin], check=True
    )
    options = ["--set=duration=10000 s", f"--set=policies=[{{plugin: '{plugin}'}}]", "--log=summary", "--quiet"]
    before = os.times()
    subprocess.run([mecsim, "run", "stream", "-o", database, *options], check=True)
    after = os.times()
    return get_job_count(database) / (sum(after[2:4]) - sum(before[2:4]))


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    """Requires libmecsim.so in the directory of `mecsim`, and Gymnasium in the current Python environment."""
    mecsim, temporary_directory = mecsim.resolve(), Path(tempfile.mkdtemp(dir=temporary_directory)).resolve()
    environment = {
        "MECSIM_LIBRARY": str(mecsim.parent / "libmecsim.so"),
        "PYTHONPATH": str(ROOT / "bindings" / "python"),
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, __file__, "--in-python", temporary_directory]
    metrics = json.loads(subprocess.check_output(command, env=os.environ | environment))
    return metrics | {"stream_c_plugin_tasks_per_s": measure_plugin_tasks_per_s(mecsim, temporary_directory)}


if __name__ == "__main__":
    if sys.argv[1:2] == ["--in-python"]:
        print(json.dumps(measure_in_python(Path(sys.argv[2]))))
    else:
        with tempfile.TemporaryDirectory() as directory:
            for key, value in run_benchmark(ROOT / "build" / "mecsim", Path(directory)).items():
                print(f"{key:40} {value:12,.0f}")
