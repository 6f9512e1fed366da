"""`mecsim trace` follows the Trace Event Format, and agrees with the view `parts`."""

import itertools
import json
import random
import resource
from collections import defaultdict

import pytest
from conftest import query_rows
from pytest import approx
from python_package import mecsim as package
from random_scenarios import generate_scenario, write_scenario
from study_support import QUEUE, list_file_names, write_file

# The fields that the format requires of each phase, beside `name`, `ph`, `pid` and `tid`.
REQUIRED_FIELDS = {
    "M": {"args": dict},
    "X": {"ts": int | float, "dur": int | float},
    "i": {"ts": int | float, "s": str},
}


def reject_constant(name):
    raise ValueError(f"{name} is not JSON")


def read_trace(path):
    """Checks the format. Returns the complete events, each with the name of its `track`, and the instant events."""
    events = json.loads(path.read_text(), parse_constant=reject_constant)["traceEvents"]
    for event in events:
        for field, field_type in ({"name": str, "pid": int, "tid": int} | REQUIRED_FIELDS[event["ph"]]).items():
            assert isinstance(event[field], field_type), event
    tracks = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert len(set(tracks.values())) == len(tracks)
    slices = [event | {"track": tracks[event["pid"]]} for event in events if event["ph"] == "X"]
    threads = defaultdict(list)
    for event in slices:
        threads[event["tid"]].append((round(event["ts"] * 1000), round(event["dur"] * 1000), event["pid"]))
    for thread in threads.values():
        for (start_ns, duration_ns, pid), (next_start_ns, _, next_pid) in itertools.pairwise(sorted(thread)):
            assert (duration_ns >= 0, start_ns + duration_ns <= next_start_ns, pid) == (True, True, next_pid)
    return slices, [event for event in events if event["ph"] == "i"]


def test_window_of_a_known_schedule(mecsim, tmp_path):
    name = 'a"\\</script>é'
    scenario = f"""\
cells: [{{devices: {{count: 2, speed: 1 GHz}}, radio: {{rate: 8 Mbps}}, edge: {{speed: 1 GHz}}}}]
workloads: [{{name: {json.dumps(name)}, arrivals: {{at: [0 s]}}, task: {{size: 1 MB, work: 3 Gcycles}}}}]
faults: [{{link: radio0, at: 4 s, for: 10 s}}]
policies: [edge]
"""
    mecsim("run", write_file(tmp_path, scenario))
    assert "2 jobs from 1 s to 6 s" in mecsim("trace", "results.db", 1, "--from", "1s", "--to", "6000 ms").stdout
    slices, instants = read_trace(tmp_path / "trace.json")
    assert sorted((s["track"], s["name"], s["args"]["job_id"], s["ts"] / 1e6, s["dur"] / 1e6) for s in slices) == [
        ("edge0", "queue", 1, 2, 3),
        ("edge0", "task", 0, 2, 3),
        ("edge0", "task", 1, 5, 1),
        ("jobs", name, 0, 1, 4),
        ("jobs", name, 1, 1, 5),
        ("radio0 (up)", "upload", 0, 1, 1),
        ("radio0 (up)", "upload", 1, 1, 1),
    ]
    assert [(event["name"], event["ts"]) for event in instants] == [("link_down radio0", 4e6)]


@pytest.mark.parametrize("seed", range(6))
def test_computations_equal_the_parts_of_the_window(tmp_path, seed):
    scenario = generate_scenario(random.Random(seed), with_dags=seed > 1, with_mobility_and_faults=seed % 2 == 1)
    scenario["policies"] = ["heft" if seed > 3 else "random"]
    database = tmp_path / "results.db"
    results = package.run(write_scenario(scenario, tmp_path / "s.yaml"), output=database)
    slices, _ = read_trace(results.trace(1, tmp_path / "trace.json", from_s=2.5, to_s=7, episode=1))
    computations = {
        (s["args"]["job_id"], s["name"], s["track"], s["args"].get("attempt", 1)): (s["ts"] / 1e6, s["dur"] / 1e6)
        for s in slices
        if s["cat"] == "compute"
    }
    parts = query_rows(
        database,
        """SELECT job_id, task, node, attempt, max(start_s, 2.5), min(p.finish_s, 7) - max(start_s, 2.5)
           FROM parts p JOIN jobs USING (run_id, job_id)
           WHERE episode = 1 AND start_s < 7 AND coalesce(p.finish_s, end_s) > 2.5""",
    )
    assert parts and set(computations) <= {part[:4] for part in parts}
    for *key, start_s, duration_s in parts:
        if duration_s:
            assert computations[tuple(key)] == approx((start_s, duration_s), abs=1e-8)
    jobs = query_rows(database, "SELECT job_id FROM jobs WHERE episode = 1 AND arrival_s < 7 AND end_s > 2.5")
    assert {job_id for (job_id,) in jobs} == {s["args"]["job_id"] for s in slices if s["cat"] == "job"}


def test_default_window_of_a_long_run_is_bounded(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=2100 s")
    output = mecsim("trace", "results.db", 1).stdout
    assert "20000 jobs" in output and "--from and --to" in output


def test_bad_input_gets_a_remedy_and_loses_nothing(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=20 s")
    mecsim("trace", "results.db", 1, "--to", "1 s")
    earlier_trace = (tmp_path / "trace.json").read_text()
    for options, message in [
        (["--from", "5"], "unit"),
        (["--from", "2 s", "--to", "1 s"], "is empty"),
        (["--from", "-1 s"], "from 0 s on"),
        (["--from", "1 h"], "start it earlier"),
        (["--episode", "1"], "from 0 to 0"),
        (["-o", "results.db"], "not overwritten"),
        (["-o", "results.db-wal"], "reserves"),
        (["-o", "missing/trace.json"], "cannot write to its directory"),
    ]:
        assert message in mecsim("trace", "results.db", 1, *options, status=2).stderr

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    assert "cannot write the trace" in mecsim("trace", "results.db", 1, status=1, preexec_fn=limit_file_size).stderr
    assert (tmp_path / "trace.json").read_text() == earlier_trace
    assert list_file_names(tmp_path) == ["results.db", "s.yaml", "trace.json"]
    mecsim("trace", "results.db", 1)
    assert len((tmp_path / "trace.json").read_text()) > len(earlier_trace)
