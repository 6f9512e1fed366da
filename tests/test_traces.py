"""Streamed and compressed traces, and the clock that dated files share."""

import gzip
import random
import subprocess
import sys

import pytest
from conftest import PROGRAM, query_rows

STREAMED_ROW_COUNT = 70_000  # above the count that is held in memory
HEADER = "time (ms),device,size (B)\n"


def write_scenario(directory, *workloads, extra=""):
    entries = "".join(f"  - {{arrivals: {{{arrivals}}}, task: {{work: 1 kcycles}}}}\n" for arrivals in workloads)
    (directory / "s.yaml").write_text(
        "cells: {devices: {count: 3, speed: 1 GHz}}\npolicies: [local]\n" + f"workloads:\n{entries}{extra}"
    )


def generate_rows(count):
    """Returns rows in time order, with many equal times."""
    generator = random.Random(1)
    return [(index // 7, generator.randrange(3), index) for index in range(count)]


def format_rows(rows):
    return HEADER + "".join(f"{time_ms},{device},{size}\n" for time_ms, device, size in rows)


@pytest.mark.parametrize("variant", ["plain", "gzip", "crlf", "unsorted"])
def test_long_trace_gives_its_rows_in_each_episode(mecsim, tmp_path, variant):
    rows = generate_rows(STREAMED_ROW_COUNT)
    text = format_rows(rows[7:] + rows[:7] if variant == "unsorted" else rows)
    data = text.replace("\n", "\r\n" if variant == "crlf" else "\n").encode()
    (tmp_path / "t.csv").write_bytes(gzip.compress(data, 1) if variant == "gzip" else data)
    write_scenario(tmp_path, "trace: t.csv, start_time: 8.5 s", extra="episodes: 2\n")
    assert ("streamed" in mecsim("check", "s.yaml").stdout) == (variant != "unsorted")
    mecsim("run", "s.yaml", "-o", "r.db")
    query = """SELECT round(arrival_s * 1000), source, size_bits / 8
               FROM jobs JOIN tasks USING (run_id, job_id) ORDER BY job_id"""
    expected = [(time_ms, f"device{device}", size) for time_ms, device, size in sorted(rows) if time_ms >= 8500]
    assert query_rows(tmp_path / "r.db", query) == 2 * expected


def measure_peak_kb(directory):
    """Uses a small parent process, because a child's peak starts at its parent's."""
    script = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    command = [sys.executable, "-S", "-c", script, PROGRAM, "run", "s.yaml", "--log", "summary", "-q"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True)
    assert not result.stderr
    return int(result.stdout.split()[-1])


def test_memory_does_not_grow_with_trace_length(tmp_path):
    write_scenario(tmp_path, "trace: t.csv")
    peaks_kb = []
    for row_count in (100_000, 700_000):
        (tmp_path / "t.csv").write_text("time (ms)\n" + "\n".join(map(str, range(row_count))))
        peaks_kb.append(measure_peak_kb(tmp_path))
    assert peaks_kb[1] - peaks_kb[0] < 8_000  # the further rows would take 33 MB


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "gzip file is truncated"),
        (lambda data: data[:-1], "gzip file is truncated"),
        (lambda data: data[:-8] + bytes([data[-8] ^ 1]) + data[-7:], "gzip file is corrupt"),
    ],
)
@pytest.mark.parametrize("is_positions", [False, True])
def test_damaged_gzip_is_rejected(mecsim, tmp_path, damage, message, is_positions):
    text = format_rows(generate_rows(20_000)).replace(HEADER, "x,y,z\n" if is_positions else HEADER)
    (tmp_path / "t.gz").write_bytes(damage(gzip.compress(text.encode())))
    write_scenario(tmp_path, "at: 0 s" if is_positions else "trace: t.gz")
    overrides = ["--set", "cells.positions={file: t.gz}", "--set", "cells.count=1"] if is_positions else []
    assert message in mecsim("check", "s.yaml", *overrides, status=2).stderr


@pytest.mark.parametrize(
    ("filler", "message"), [(b"1", "longer than the limit of 16 MB"), (b" " * 9999 + b"\n", "more than 300 times")]
)
def test_gzip_expansion_is_limited(mecsim, tmp_path, filler, message):
    member = gzip.compress(filler * (1_000_000 // len(filler)))
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"time (s)\n1\n") + member * 1000)
    write_scenario(tmp_path, "trace: t.gz")
    assert message in mecsim("check", "s.yaml", status=2).stderr


def test_overlapping_files_share_a_clock(mecsim, tmp_path):
    # b overlaps a and c, which do not overlap each other; d overlaps none. 1714550400 is 2024-05-01 08:00:00.
    (tmp_path / "c.csv").write_text("time (s)\n1714550430\n1714550440\n")
    (tmp_path / "b.csv").write_text("time\n2024-05-01T10:00:10+02:00\n2024-05-01T10:00:35+02:00\n")
    (tmp_path / "a.csv").write_text("time\n2024-05-01 08:00:00\n2024-05-01 08:00:20\n")
    (tmp_path / "d.csv").write_text("time,kind\n2024-05-02 08:00:00,x\n2024-05-02 08:00:07,y\n")
    traces = ["c.csv", "b.csv", "a.csv", "d.csv, where: {kind: y}", "d.csv, where: {kind: x}"]
    # Before the clocks are merged, no job seems to arrive after the warm-up.
    write_scenario(tmp_path, *(f"trace: {trace}" for trace in traces), extra="warmup: 38 s\nsweep: {seed: [1, 2]}\n")
    mecsim("run", "s.yaml", "-o", "r.db")
    rows = query_rows(tmp_path / "r.db", "SELECT arrival_s FROM jobs WHERE run_id = 2 ORDER BY workload, job_id")
    assert [time_s for (time_s,) in rows] == [30, 40, 10, 35, 0, 20, 7, 0]


def test_check_lists_read_and_ignored_columns(mecsim, tmp_path):
    (tmp_path / "t.csv").write_text("note,Time (s),kind\na,1,x\n")
    write_scenario(tmp_path, "trace: t.csv, where: {kind: x}")
    assert "t.csv: 1 row; reads 'Time (s)' as time, 'kind'; ignores 'note'\n" in mecsim("check", "s.yaml").stdout
