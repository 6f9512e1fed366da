"""Events whose times differ by rounding are simultaneous, so neither the unit nor the origin of time affects a run."""

import os
import random

import pytest
from conftest import query_rows
from random_scenarios import write_scenario

SEEDS = range(int(os.environ.get("MECSIM_PROPERTY_SEEDS", "12")))
TEN_YEARS_S = 3650 * 86400
# Each is (seconds per time unit, start time in seconds). The first has integer times, which are exact.
TIME_SCALES = [(1, 0), (0.1, 0), (1e-3, 0), (1 / 3, 0), (7e-10, 0), (1234567.89, 0), (0.1, TEN_YEARS_S - 100)]


def generate_scenario(rng, unit_s, start_s):
    """Returns a scenario whose times are small multiples of `unit_s`, so that many events coincide."""

    def format_time(units, origin_s=0):
        return f"{origin_s + units * unit_s!r} s"

    def generate_task():
        return {
            "work": f"{rng.randint(1, 4) * unit_s * 1e9!r} cycles",
            "size": f"{rng.randint(0, 2) * unit_s * 1e9!r} bit",
            "result": f"{rng.randint(0, 1) * unit_s * 1e9!r} bit",
        }

    def generate_node(count):
        sharing = rng.choice(["fifo", "fifo", "priority", "edf", "edf", "fair"])
        node = {"count": count, "speed": "1 GHz", "cores": rng.randint(1, 2), "sharing": sharing}
        return node | {"queue_limit": rng.randint(0, 3)}

    def generate_workload():
        periodic = {"periodic": format_time(rng.randint(3, 9)), "phase": format_time(rng.randint(0, 2), start_s)}
        closed_loop = {"think_time": format_time(rng.randint(1, 4)), "start_time": format_time(1, start_s)}
        return {
            "arrivals": rng.choice([periodic, periodic, periodic, closed_loop]),
            "deadline": format_time(rng.randint(3, 10)),
            "on_deadline": rng.choice(["finish", "drop"]),
            "priority": rng.randint(0, 1),
            "retries": rng.randint(0, 1),
            "retry_delay": format_time(rng.randint(1, 2)),
            "task": generate_task(),
        } | rng.choice([{}, {"from": "controller"}])

    radio = {"rate": "1 Gbps", "latency": format_time(rng.randint(0, 1)), "sharing": rng.choice(["none", "fair"])}
    return {
        "duration": format_time(150, start_s),
        "warmup": format_time(rng.randint(1, 20), start_s),
        "stop": format_time(rng.randint(148, 160), start_s),
        "cells": [{"devices": generate_node(2), "radio": radio, "edge": generate_node(rng.randint(1, 2))}],
        "faults": [
            target | {"at": format_time(rng.randint(1, 140), start_s), "for": format_time(rng.randint(1, 5))}
            for target in [{"node": "edge0"}, {"node": "device0"}, {"link": "radio0"}] * 4
        ],
        "workloads": [generate_workload() for _ in range(3)],
        "policies": ["edge", "round-robin", "least-loaded", "random", "greedy", "shortest-job"],
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_scaling_or_shifting_time_changes_no_status(mecsim, tmp_path, seed):
    results = []
    for index, (unit_s, start_s) in enumerate(TIME_SCALES):
        scenario = generate_scenario(random.Random(seed), unit_s, start_s)
        database = tmp_path / f"{index}.db"
        mecsim("run", write_scenario(scenario, tmp_path / "scenario.yaml"), "-o", database, "-j", 1)
        jobs = query_rows(
            database,
            "SELECT policy, job_id, workload, source, jobs.status FROM jobs JOIN runs USING (run_id) ORDER BY 1, 2",
        )
        results.append(jobs + query_rows(database, "SELECT policy, jobs, met_fraction FROM summary ORDER BY 1"))
        differences = [pair for pair in zip(results[0], results[index], strict=False) if pair[0] != pair[1]]
        assert differences[:2] == [] and len(results[index]) == len(results[0]), (unit_s, start_s)
    assert len({row[-1] for row in results[0] if len(row) == 5}) > 1


def test_rounding_errors_do_not_accumulate_in_busy_period(mecsim, tmp_path):
    # 20,000 jobs of 0.1 s run back to back, and the last completes as the fault begins. Completions come first.
    scenario = {
        "cells": [{"edge": {"speed": "1 GHz"}}],
        "faults": [{"node": "edge0", "at": "1002000 s"}],
        "workloads": [{"from": "controller", "arrivals": {"at": ["1e6 s"] * 20000}, "task": {"work": "100 Mcycles"}}],
        "policies": ["edge"],
    }
    mecsim("run", write_scenario(scenario, tmp_path / "scenario.yaml"))
    sql = "SELECT count(*), max(finish_s) FROM jobs WHERE status = 'done'"
    assert query_rows(tmp_path / "results.db", sql) == [(20000, pytest.approx(1002000, rel=1e-15))]


def test_job_that_is_late_by_100_us_after_ten_years_is_late(mecsim, tmp_path):
    workload = {"from": "controller", "arrivals": {"at": [f"{TEN_YEARS_S} s"]}, "task": {"work": "100 Mcycles"}}
    scenario = {
        "cells": [{"edge": {"speed": "1 GHz", "sharing": "none"}}],
        "workloads": [workload | {"deadline": deadline} for deadline in ("100 ms", "99.9 ms")],
        "policies": ["edge"],
    }
    mecsim("run", write_scenario(scenario, tmp_path / "scenario.yaml"))
    assert query_rows(tmp_path / "results.db", "SELECT status FROM jobs ORDER BY job_id") == [("done",), ("late",)]
