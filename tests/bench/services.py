"""The CPU time of a task with a service, as a multiple of that of a task of stream.yaml."""

from pathlib import Path

from measurement import SCENARIOS, CostMeter

DURATION = "duration=10000 s"
FUNCTIONS = "{name: f, count: %d, memory: 100 MB, startup_time: 100 ms, keep_alive: 10 min}"
ZIPF_DEMAND = "workloads.0.task.service={group: f, zipf: 0.8}"


def list_model_overrides(output_tokens):
    """The work of an iteration is scaled so that the load is the same for any number of output tokens."""
    work = f"iteration_work: {1000 / output_tokens} Mcycles, decode_work: {100 / output_tokens} Mcycles"
    return [
        f"services=[{{name: m, preload: edge, llm: {{{work}, prefill_work: 0.1 Mcycles, kv_cache_per_token: 1 kB}}}}]",
        "cells.0.edge.memory=16 GB",
        "workloads.0.task.work=null",
        "workloads.0.task.service=m",
        "workloads.0.task.prompt_tokens={uniform: [10, 1000]}",
        f"workloads.0.task.output_tokens={{uniform: [{0.5 * output_tokens}, {1.5 * output_tokens}]}}",
    ]


# Overrides of stream.yaml.
VARIANTS = {
    "one_service": [f"services=[{FUNCTIONS % 1}]", "workloads.0.task.service=f"],
    "10000_services": [f"services=[{FUNCTIONS % 10_000}]", ZIPF_DEMAND],
    "10000_services_with_eviction": [f"services=[{FUNCTIONS % 10_000}]", ZIPF_DEMAND, "cells.0.edge.memory=100 GB"],
    "batching": [
        "services=[{name: m, preload: edge, batching: {max_size: 8, max_wait: 100 ms, fixed_work: 100 Mcycles}}]",
        "workloads.0.task.service=m",
    ],
    "model_10_tokens": list_model_overrides(10),
    "model_10000_tokens": list_model_overrides(10_000),
}


def run_benchmark(mecsim: Path, work_directory: Path) -> dict[str, float]:
    meter = CostMeter(mecsim, work_directory)
    return {
        f"{name}_cost": meter.measure_cost(SCENARIOS / "stream.yaml", [DURATION, *overrides]).cost
        for name, overrides in VARIANTS.items()
    }
