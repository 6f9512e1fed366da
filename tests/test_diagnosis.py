"""`mecsim explain`, the timeline and the summaries of the log, against hand derivations and the documented views."""

import json
import math
import random
import shutil

import pytest
from conftest import ROOT, query_rows
from pytest import approx
from python_package import mecsim as package
from random_scenarios import add_resource_control, generate_scenario, write_scenario
from study_support import MIXED, QUEUE, write_file


@pytest.fixture
def explain(mecsim, tmp_path):
    """Returns a function that runs a scenario, and returns the steps of one job as tuples."""

    def run_and_explain(scenario, job_id=0):
        (tmp_path / "results.db").unlink(missing_ok=True)
        mecsim("run", write_file(tmp_path, scenario))
        steps = json.loads(mecsim("explain", "results.db", 1, job_id, "--json").stdout)
        return [(step["step"], step["resource"], step["duration_s"], step["slowdown_s"]) for step in steps]

    return run_and_explain


def approx_steps(*steps):
    return [approx(step, abs=1e-4) for step in steps]


def test_shared_radio_and_core(explain):
    # Both jobs get half of the radio and of the core.
    scenario = """\
cells:
  - devices: {count: 2, speed: 1 GHz}
    radio: {rate: 8 Mbps, latency: 100 ms}
    edge: {speed: 1 GHz, sharing: fair}
workloads: [{name: w, arrivals: {at: [3 s]}, task: {size: 1 MB, work: 3 Gcycles, result: 500 kB}}]
policies: [edge]
"""
    assert explain(scenario) == approx_steps(
        ("upload", "radio0", 2.1, 1), ("compute", "edge0", 6, 3), ("download", "radio0", 1.1, 0.5)
    )


def test_bottleneck_is_the_link_that_limited_the_transfer_for_longest(explain):
    # Four transfers share the uplink for 4 s. The last then sends 1 MB alone, which its radio limits for 1 s.
    scenario = """\
cells:
  - devices: {count: 4, speed: 1 GHz}
    radio: {rate: 8 Mbps, sharing: none}
    uplink: {rate: 16 Mbps}
cloud: {speed: 1 GHz, sharing: none}
workloads:
  - {name: long, from: device0, arrivals: {at: [0 s]}, task: {size: 3 MB, work: 1 Gcycles}}
  - {name: short, from: [device1, device2, device3], arrivals: {at: [0 s]}, task: {size: 2 MB, work: 1 Gcycles}}
policies: [cloud]
"""
    assert explain(scenario) == approx_steps(("upload", "uplink0", 5, 2), ("compute", "cloud0", 1, 0))


def test_a_varying_rate_is_not_sharing(explain, tmp_path):
    write_file(tmp_path, "time_s,rate_mbps\n0,8\n1,24\n100,24\n", "rates.csv")
    scenario = """\
cells: [{devices: {speed: 1 GHz}, radio: {rate: {trace: rates.csv}}, edge: {speed: 1 GHz}}]
workloads: [{name: w, arrivals: {at: [0 s]}, task: {size: 4 MB, work: 1 Gcycles}}]
policies: [edge]
"""
    assert explain(scenario) == approx_steps(("upload", "radio0", 2, 0), ("compute", "edge0", 1, 0))


def test_link_failure_and_transmit_queue(explain):
    scenario = """\
cells: [{devices: {speed: 1 GHz}, radio: {rate: 8 Mbps, transmit_queue: fifo}, edge: {speed: 1 GHz}}]
workloads: [{name: w, arrivals: {at: [0 s, 10 s, 10 s]}, task: {size: 2 MB, work: 3 Gcycles}}]
faults: [{link: radio0, at: 1 s, for: 3 s}]
policies: [edge]
"""
    assert explain(scenario) == approx_steps(
        ("no_route", None, 3, None), ("upload", "radio0", 2, 0), ("compute", "edge0", 3, 0)
    )
    assert explain(scenario, 2) == approx_steps(
        ("upload", "radio0", 4, 2), ("queue", "edge0", 1, None), ("compute", "edge0", 3, 0)
    )


def test_split_follows_its_slowest_part(explain):
    scenario = """\
cells: [{devices: {speed: 1 GHz}, radio: {rate: 8 Mbps}, edge: {speed: 4 GHz}}]
workloads: [{name: w, arrivals: {at: [1 s]}, task: {size: 1 MB, work: 4 Gcycles}}]
policies: [{name: split, local: LOCAL, edge: EDGE}]
"""
    assert explain(scenario.replace("LOCAL", "0.5").replace("EDGE", "0.5")) == approx_steps(
        ("compute", "device0", 2, 0)
    )
    assert explain(scenario.replace("LOCAL", "0.25").replace("EDGE", "0.75")) == approx_steps(
        ("upload", "radio0", 0.75, 0), ("compute", "edge0", 0.75, 0)
    )


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        # A planner sends the data of `early` at 1 s, and it arrives at 4 s, after `late` has ended.
        ("heft", [("compute", "edge0", 1, 0), ("upload", "mec0-1", 3, 0), ("compute", "edge1", 1, 0)]),
        # A dispatcher sends it when `join` is ready, at 2 s.
        ("least-loaded", [("compute", "edge1", 2, 0), ("upload", "mec0-1", 3, 0), ("compute", "edge1", 1, 0)]),
    ],
)
def test_dag_follows_the_predecessor_that_delayed_it(explain, policy, expected):
    scenario = f"""\
cells: [{{count: 2, edge: {{speed: 1 GHz}}}}]
mec_links: {{rate: 8 Mbps}}
workloads:
  - from: controller
    dag:
      tasks:
        - {{name: join, work: 1 Gcycles, pin: edge1}}
        - {{name: early, work: 1 Gcycles, pin: edge0}}
        - {{name: late, work: 2 Gcycles, pin: edge1}}
      edges: [{{from: early, to: join, data: 3 MB}}, {{from: late, to: join}}]
policies: [{policy}]
"""
    assert explain(scenario) == approx_steps(*expected)


def test_log_keeps_times_exact_at_every_scale(mecsim, tmp_path):
    arrivals_s = [0, 1e-7, 0.003, 0.7, 1e3 / 3, 1e9 / 7]
    times = ", ".join(f"{time_s!r} s" for time_s in arrivals_s)
    scenario = f"""\
cells: [{{edge: {{speed: 3 GHz, sharing: none}}}}]
workloads:
  - {{from: controller, arrivals: {{at: [{times}]}}, task: {{work: 1 Gcycles}}}}
policies: [edge]
"""
    mecsim("run", write_file(tmp_path, scenario))
    sql = """SELECT arrival_s, start_s, p.finish_s, j.finish_s, delay_s, compute_s
             FROM jobs j JOIN parts p USING (run_id, job_id) ORDER BY job_id"""
    rows = query_rows(tmp_path / "results.db", sql)
    assert [row[:2] for row in rows] == [(time_s, time_s) for time_s in arrivals_s]
    for arrival_s, _, computed_s, finish_s, delay_s, compute_s in rows:
        assert (computed_s, delay_s, compute_s) == (finish_s, finish_s - arrival_s, finish_s - arrival_s)
        assert finish_s == approx(arrival_s + 1 / 3, rel=1e-15)


def test_retry_and_loss(explain, mecsim):
    scenario = """\
cells: [{edge: {count: 2, speed: 1 GHz}}]
workloads: [{name: w, from: controller, retries: 1, retry_delay: 500 ms, task: {work: 2 Gcycles}}]
faults: [{node: edge0, at: 1 s}]
policies: [edge]
"""
    failure = [("compute", "edge0", 1, None), ("retry_delay", None, 0.5, None)]
    assert explain(scenario) == approx_steps(*failure, ("compute", "edge1", 2, 0))
    scenario = scenario.replace("1 s}]", "1 s}, {node: edge1, at: 3 s}]")
    assert explain(scenario) == approx_steps(*failure, ("compute", "edge1", 1.5, None))
    assert "failed (fault) after 3 s" in mecsim("explain", "results.db", 1, 0).stdout


def test_cold_start_and_batch(explain):
    # The batch is due 3 s after the first request. It takes 1 s, plus 1 s for each of its two requests.
    scenario = """\
cells: [{edge: {speed: 1 GHz}}]
services: [{name: s, startup_time: 2 s, batching: {max_size: 4, max_wait: 3 s, fixed_work: 1 Gcycles}}]
workloads: [{name: w, from: controller, arrivals: {at: [0 s, 1 s]}, task: {service: s, work: 1 Gcycles}}]
policies: [edge]
"""
    assert explain(scenario) == approx_steps(
        ("cold_start", "edge0", 2, None), ("batch", "edge0", 1, None), ("compute", "edge0", 3, 1)
    )


def test_wait_for_a_decision_and_rejection_from_python(tmp_path):
    def place_late_or_reject(decision):
        if decision.now_s < 2:
            return wait
        return package.REJECT if decision.task.job_id else decision.nodes[0]

    wait = package.WaitUntil(2)
    scenario = {
        "cells": [{"edge": {"speed": "1 GHz"}}],
        "workloads": [{"from": "controller", "arrivals": {"at": ["0 s", "0.5 s"]}, "task": {"work": "1 Gcycles"}}],
    }
    results = package.run(scenario, [place_late_or_reject], tmp_path / "results.db")
    assert read_steps(results, 1, 0, "step", "duration_s") == [("decision", 2), ("compute", 1)]
    assert read_steps(results, 1, 1, "step", "duration_s") == [("decision", 1.5)]
    assert "dropped (rejection)" in results.explain(1, 1, as_text=True)
    with pytest.raises(package.BadInput, match="no job 2; write a job_id from 0 to 1"):
        results.explain(1, 2)


def read_steps(results, run_id, job_id, *columns):
    table = results.explain(run_id, job_id)
    rows = table if isinstance(table, list) else table.to_dict("records")
    return [tuple(row[column] for column in columns) for row in rows]


def add_services(rng, scenario):
    batch = {"max_size": 3, "max_wait": "200 ms", "fixed_work": "100 Mcycles"}
    scenario["services"] = [{"name": "s", "startup_time": "400 ms", "keep_alive": "1 s", "batching": batch}]
    for workload in scenario["workloads"]:
        workload |= {"timeout": "1.5 s", "retries": rng.randint(0, 2), "retry_delay": "100 ms"}
        if "task" in workload:
            workload["task"]["service"] = "s"


@pytest.mark.parametrize("seed", range(12))
def test_steps_sum_to_the_delay_and_agree_with_parts(tmp_path, seed):
    rng = random.Random(seed)
    scenario = generate_scenario(rng, with_mobility_and_faults=seed % 2 == 1) | {"episodes": 1, "duration": "4 s"}
    if seed % 3 == 1:
        add_resource_control(rng, scenario)
    if seed % 3 == 2:
        add_services(rng, scenario)
    database = tmp_path / "results.db"
    scenario["policies"] = [rng.choice(["random", "greedy", "heft", "shortest-job"])]
    results = package.run(write_scenario(scenario, tmp_path / "s.yaml"), output=database)
    parts = {
        (job_id, task, attempt, node): (upload_s, wait_s, start_s, compute_s)
        for job_id, task, attempt, node, upload_s, wait_s, start_s, compute_s in query_rows(
            database, "SELECT job_id, task, attempt, node, upload_s, wait_s, start_s, compute_s FROM parts"
        )
    }
    jobs = query_rows(database, "SELECT job_id, arrival_s, end_s, delay_s, loss_reason FROM jobs")
    assert len(jobs) > 4
    for job_id, arrival_s, end_s, delay_s, loss_reason in rng.sample(jobs, min(len(jobs), 25)):
        assert (delay_s is None) == (loss_reason is not None)
        steps = read_steps(results, 1, job_id, "task", "attempt", "step", "resource", "start_s", "duration_s")
        assert math.fsum(step[-1] for step in steps) == approx(end_s - arrival_s, rel=1e-12, abs=1e-12)
        for task, attempt, kind, resource, start_s, duration_s in steps:
            assert duration_s > 0
            # A gap in the path would become a wait for a decision, which only `shortest-job` causes.
            assert kind != "decision" or scenario["policies"] == ["shortest-job"]
            if kind == "compute" and delay_s is not None:
                *_, part_start_s, compute_s = parts[job_id, task, attempt, resource]
                assert (start_s, duration_s) == approx((part_start_s, compute_s or duration_s))
        if delay_s is not None and steps:
            assert steps[-1][2] in ("compute", "download")


def test_slowest_percent_is_the_mean_of_its_jobs(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=100 s", "--set", "warmup=50 s")
    jobs = query_rows(
        tmp_path / "results.db",
        """SELECT job_id, wait_s, compute_s FROM jobs JOIN parts USING (run_id, job_id) WHERE arrival_s >= 50
           ORDER BY delay_s DESC""",
    )
    ids, waits_s, computations_s = zip(*jobs[: math.ceil(len(jobs) / 100)], strict=True)
    rows = json.loads(mecsim("explain", "results.db", 1, "--json").stdout)
    assert {row["step"]: row["duration_s"] for row in rows} == approx(
        {"queue": sum(waits_s) / len(ids), "compute": sum(computations_s) / len(ids)}
    )
    text = mecsim("explain", "results.db", 1).stdout
    assert f"slowest {len(ids)} of the {len(jobs)} completed" in text
    assert ", ".join(str(job_id) for job_id, *_ in jobs[:5]) in text


@pytest.mark.parametrize("command", ["explain", "trace"])
def test_missing_data_gets_a_remedy_that_works(mecsim, tmp_path, command):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=1 s", "--log", "summary")
    assert "no run 7; the last is 1" in mecsim(command, "results.db", 7, status=2).stderr
    assert "write a run_id" in mecsim(command, "results.db", "edge", status=2).stderr
    assert "`mecsim repeat results.db 1 --log tasks`" in mecsim(command, "results.db", 1, status=2).stderr
    mecsim("repeat", "results.db", 1, "--log", "tasks")
    mecsim(command, "results.db", 2)
    shutil.copy(ROOT / "tests/fixtures/format-1/results.db", tmp_path / "old.db")
    assert "has format 1" in mecsim(command, "old.db", 1, status=2).stderr


def test_names_stay_text(mecsim, tmp_path):
    scenario = QUEUE.replace("name: w", 'name: "a\'%s\\"b"').replace("1000 s", "1 s")
    mecsim("run", write_file(tmp_path, scenario))
    assert "a'%s\"b from controller" in mecsim("explain", "results.db", 1, 0).stdout
    assert "write a job_id" in mecsim("explain", "results.db", 1, "first", status=2).stderr


def get_nearest_rank(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


@pytest.mark.parametrize("has_duration", [True, False])
def test_timeline_follows_from_the_jobs(mecsim, tmp_path, has_duration):
    scenario = MIXED.replace("replications: 3", "").replace("poisson: 1/s", "poisson: 6/s")
    if not has_duration:
        scenario = scenario.replace("duration: 30 s", "stop: 30 s")
    mecsim("run", write_file(tmp_path, scenario), "-p", "edge")
    mecsim("run", "s.yaml", "-p", "edge", "--log", "summary", "-o", "short.db")
    database = tmp_path / "results.db"
    columns = """start_s, end_s, arrivals, throughput_per_s, misses, mean_delay_s, p50_delay_s, p95_delay_s,
        p99_delay_s, max_delay_s"""
    rows = query_rows(database, f"SELECT {columns} FROM timeline")
    assert rows == query_rows(tmp_path / "short.db", f"SELECT {columns} FROM timeline")
    assert 50 <= len(rows) <= 101
    assert [row[0] for row in rows] == approx([0] + [row[1] for row in rows[:-1]])
    is_censored = "status = 'unfinished' AND arrival_s + deadline_s > end_s"
    jobs = query_rows(database, f"SELECT arrival_s, finish_s, delay_s, status, {is_censored} FROM jobs")
    assert sum(row[2] for row in rows) == len(jobs)
    for start_s, end_s, arrivals, throughput, misses, mean_s, *percentiles_s in rows:
        limit_s = math.inf if end_s == rows[-1][1] else end_s
        arrived = [job for job in jobs if start_s <= job[0] < limit_s]
        delays = [math.inf if job[2] is None else job[2] for job in arrived if not job[4]]
        completed = [delay for delay in delays if delay < math.inf]
        completion_count = sum(job[1] is not None and start_s <= job[1] < limit_s for job in jobs)
        assert (arrivals, misses) == (len(arrived), sum(job[3] != "done" and not job[4] for job in arrived))
        assert throughput == approx(completion_count / 2 / (end_s - start_s))
        assert mean_s == (approx(sum(completed) / len(completed)) if completed else None)
        for percent, delay_s in zip((50, 95, 99, 100), percentiles_s, strict=True):
            assert delay_s == (approx(get_nearest_rank(delays, percent), rel=0.016) if delays else None)


def test_summaries_of_the_log_equal_aggregates_of_its_views(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, MIXED), "--set", "cells.0.edge.sharing=fair", "--set", "replications=1")
    measured = "WHERE arrival_s >= 2"
    for stored, aggregate, keys in [
        (
            "completed, late, lost, mean_delay_s, max_delay_s FROM source_summary",
            f"""count(delay_s), sum(status = 'late'), count(loss_reason), avg(delay_s), max(delay_s)
                FROM jobs {measured}""",
            "run_id, source",
        ),
        (
            "parts, mean_wait_s, mean_compute_s, mean_slowdown_s FROM node_summary",
            f"""count(*), avg(wait_s), avg(compute_s), avg(slowdown_s) FROM jobs JOIN parts USING (run_id, job_id)
                {measured} AND compute_s NOT NULL""",
            "run_id, node",
        ),
        ("jobs FROM losses", f"count(*) FROM jobs {measured} AND delay_s IS NULL", "run_id, workload, loss_reason"),
    ]:
        expected = query_rows(tmp_path / "results.db", f"SELECT {keys}, {aggregate} GROUP BY {keys} ORDER BY {keys}")
        actual = query_rows(tmp_path / "results.db", f"SELECT {keys}, {stored} ORDER BY {keys}")
        assert actual and actual == [approx(row) for row in expected]


def test_query_lists_the_documented_views_and_their_columns(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=1 s")
    views = {row["view"]: row["columns"] for row in json.loads(mecsim("query", "results.db", "views", "--json").stdout)}
    assert {"jobs", "tasks", "parts", "summary", "timeline", "losses", "load"} <= set(views)
    assert not {"task_log", "decoded_parts", "planned_runs"} & set(views)
    assert views["losses"] == "run_id workload loss_reason jobs"
    assert views["losses"] in mecsim("query", "results.db").stdout
