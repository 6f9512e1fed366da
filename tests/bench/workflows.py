"""Time and memory to read, plan and simulate workflows."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from measurement import measure_resources

SCENARIO = """
cells:
  - {{count: 2, edge: {{speed: 1 GHz}}}}
  - edge: {{speed: 2 GHz}}
  - edge: {{speed: 4 GHz}}
mec_links: {{rate: 100 Mbps}}
workloads:
  - {{from: controller, dag: {{file: {file}}}}}
policies: [heft]
"""


def select_parents(task: int, window: int) -> list[int]:
    """Returns up to three of the `window` tasks that precede `task`."""
    return sorted({task - 1 - task * prime % 1009 % min(task, window) for prime in (211, 457, 809)}) if task else []


def write_json_array(output_file: TextIO, items: Iterator[dict[str, object]]) -> None:
    """Writes `items` as a JSON array incrementally, because a child's peak memory includes that of its parent."""
    for index, item in enumerate(items):
        output_file.write(",\n" if index else "[")
        output_file.write(json.dumps(item))
    output_file.write("]")


def write_workflow(path: Path, task_count: int, window: int) -> Path:
    """WfFormat 1.5, in which each task writes one file for its children. Returns a scenario that runs it."""
    rng = random.Random(1)
    tasks: Iterator[dict[str, object]] = (
        {
            "name": "step",
            "id": f"step_{task:08}",
            "parents": [f"step_{parent:08}" for parent in select_parents(task, window)],
            "inputFiles": [f"step_{parent:08}.out" for parent in select_parents(task, window)],
            "outputFiles": [f"step_{task:08}.out"],
        }
        for task in range(task_count)
    )
    with path.open("w") as output_file:
        output_file.write('{"schemaVersion": "1.5", "workflow": {"specification": {"tasks": ')
        write_json_array(output_file, tasks)
        output_file.write(', "files": ')
        write_json_array(
            output_file, ({"id": f"step_{i:08}.out", "sizeInBytes": rng.randrange(10**7)} for i in range(task_count))
        )
        output_file.write('}, "execution": {"tasks": ')
        write_json_array(
            output_file, ({"id": f"step_{i:08}", "runtimeInSeconds": rng.uniform(1, 20)} for i in range(task_count))
        )
        output_file.write("}}}")
    scenario = path.with_suffix(".yaml")
    scenario.write_text(SCENARIO.format(file=path.name))
    return scenario


def run_scenario(mecsim: Path, scenario: Path, *options: str) -> tuple[float, float]:
    """Returns CPU seconds, and peak memory in megabytes."""
    return measure_resources(mecsim, "run", scenario, "-o", scenario.with_suffix(".db"), "-j", "1", "--quiet", *options)


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    """The time for 1,000 tasks includes simulating the plan, so planning alone takes less."""
    episodes = 300
    small = write_workflow(temporary_directory / "small.json", 1000, window=100)
    small_s, _ = run_scenario(mecsim, small, "--log", "summary", "--set", f"episodes={episodes}")
    large_s, large_mb = run_scenario(mecsim, write_workflow(temporary_directory / "large.json", 100_000, window=1000))
    chain_s, chain_mb = run_scenario(mecsim, write_workflow(temporary_directory / "chain.json", 100_000, window=1))
    return {
        "heft_1000_tasks_ms": 1000 * small_s / episodes,
        "workflow_100000_tasks_s": large_s,
        "workflow_100000_tasks_mb": large_mb,
        "chain_100000_tasks_s": chain_s,
        "chain_100000_tasks_mb": chain_mb,
    }
