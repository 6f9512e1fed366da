"""The time and memory of reading an arrival trace, compared with simulating the same load from a Poisson process."""

import gzip
import random
import shutil
from pathlib import Path

from measurement import ResourceUsage, measure_resources

ROW_COUNT = 1_000_000
ROUND_COUNT = 3
RATE_PER_S = 100
SCENARIO = f"""
duration: {ROW_COUNT / RATE_PER_S} s
cells: {{count: 10, devices: {{count: 10, speed: 1 GHz}}, radio: {{rate: 100 Mbps}}, edge: {{speed: 4 GHz}}}}
workloads:
  - arrivals: {{poisson: 1/s}}
    task: {{size: {{uniform: [10 kB, 100 kB]}}, work: {{uniform: [10 Mcycles, 100 Mcycles]}}}}
policies: [edge]
"""
CSV_ROW = "{:.6f},{},{},{}\n"
JSON_ROW = '{{"time_s": {:.6f}, "device": {}, "size_kB": {}, "work_Mcycles": {}}}\n'


def write_trace(path: Path, row_format: str, row_count: int, is_sorted: bool = True) -> Path:
    generator = random.Random(1)
    time_s = 0.0
    with path.open("w") as file:
        file.write("time (s),device,size (kB),work (Mcycles)\n" if row_format == CSV_ROW else "")
        for _ in range(row_count):
            time_s += generator.expovariate(RATE_PER_S)
            values = (int(low + (100 - low) * generator.random()) for low in (0, 10, 10))
            file.write(row_format.format(time_s + (0 if is_sorted else generator.random()), *values))
    return path


def measure_run(mecsim: Path, directory: Path, trace: Path | None, round_count: int = ROUND_COUNT) -> ResourceUsage:
    """Returns the fastest of `round_count` runs."""
    (directory / "s.yaml").write_text(SCENARIO)
    overrides = [f"--set=workloads.0.arrivals={{trace: {trace}}}", "--set=duration=null"] if trace else []
    command = [mecsim, "run", directory / "s.yaml", "--log=summary", "-o", directory / "r.db", *overrides]
    return min(measure_resources(*command) for _ in range(round_count))


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    plain = write_trace(temporary_directory / "t.csv", CSV_ROW, ROW_COUNT)
    compressed = temporary_directory / "t.csv.gz"
    with plain.open("rb") as source, gzip.open(compressed, "wb", 6) as target:
        shutil.copyfileobj(source, target)
    traces = {
        "csv": plain,
        "gzip": compressed,
        "json_lines": write_trace(temporary_directory / "t.jsonl", JSON_ROW, ROW_COUNT),
        "unsorted": write_trace(temporary_directory / "u.csv", CSV_ROW, ROW_COUNT, is_sorted=False),
    }
    simulation_s = measure_run(mecsim, temporary_directory, None).cpu_s
    figures = {"poisson_s": simulation_s}
    for name, trace in traces.items():
        usage = measure_run(mecsim, temporary_directory, trace)
        figures |= {f"{name}_s": usage.cpu_s, f"{name}_mb": usage.peak_mb}
        figures[f"{name}_reading_to_simulating"] = usage.cpu_s / simulation_s - 1
    usage = measure_run(mecsim, temporary_directory, write_trace(plain, CSV_ROW, 10 * ROW_COUNT), 1)
    return figures | {"10_million_rows_s": usage.cpu_s, "10_million_rows_mb": usage.peak_mb}
