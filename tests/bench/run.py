"""Runs the benchmarks and prints their figures: run.py MECSIM [PART]..."""

import importlib
import sys
import tempfile
import time
import traceback
from pathlib import Path

# Each module that defines run_benchmark is a part. The first ones measure the simulation's speed.
FIRST_BENCHMARKS = ["streams", "networks", "features"]


def list_benchmarks() -> list[str]:
    paths = sorted(Path(__file__).parent.glob("*.py"))
    names = [path.stem for path in paths if "\ndef run_benchmark(" in path.read_text()]
    return list(dict.fromkeys(FIRST_BENCHMARKS + names))


def print_figures(benchmark: str, mecsim: Path) -> None:
    module = importlib.import_module(benchmark)
    print(f"\n{benchmark}: {module.__doc__.splitlines()[0]}", flush=True)
    start_s = time.perf_counter()
    with tempfile.TemporaryDirectory() as temporary_directory:
        figures = module.run_benchmark(mecsim, Path(temporary_directory))
    for name, value in (figures | {"benchmark_wall_s": time.perf_counter() - start_s}).items():
        print(f"  {name:<44}{value:>14,.0f}" if abs(value) >= 1000 else f"  {name:<44}{value:>14.3g}", flush=True)


if __name__ == "__main__":
    failed_benchmarks = []
    for benchmark in sys.argv[2:] or list_benchmarks():
        try:
            print_figures(benchmark, Path(sys.argv[1]).resolve())
        except Exception:
            traceback.print_exc()
            failed_benchmarks.append(benchmark)
    if failed_benchmarks:
        sys.exit(f"failed: {', '.join(failed_benchmarks)}")
