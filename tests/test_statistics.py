"""Estimates over replications and overload detection, against queueing theory and the logged jobs."""

import json
import math
import os
import sqlite3
import statistics
from contextlib import closing
from functools import partial

import pytest
from conftest import query_rows
from pytest import approx
from study_support import MIXED, write_file


def create_mm1_scenario(utilization, duration_s, replications, extra=""):
    """The service rate is 10/s, so the delay is exponential with the rate 10 (1 - utilization) per second."""
    return f"""\
duration: {duration_s} s
replications: {replications}
cells: [{{edge: {{speed: 1 GHz}}}}]
workloads:
  - from: controller
    arrivals: {{poisson: {10 * utilization}/s}}
    deadline: 0.5 s
    task: {{work: {{exponential: 100 Mcycles}}}}
policies: [edge]
{extra}
"""


def read_metric(mecsim, metric, *options):
    rows = json.loads(mecsim("compare", "results.db", "--json", *options).stdout)
    return [row for row in rows if row["metric"] == metric]


def run_query(mecsim, query):
    return json.loads(mecsim("query", "results.db", query, "--json").stdout)


def execute_sql(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(sql)


def test_intervals_cover_mm1_values_in_90_percent_of_200_studies(mecsim, tmp_path):
    scenario = create_mm1_scenario(0.5, 210, 10, f"warmup: 10 s\nsweep: {{seed: {list(range(1, 201))}}}")
    assert mecsim("run", write_file(tmp_path, scenario), "--log", "summary", "-q").stderr == ""
    expected = {"mean_delay_s": 1 / 5, "p99_delay_s": math.log(100) / 5, "met_fraction": 1 - math.exp(-5 * 0.5)}
    for metric, value in expected.items():
        rows = read_metric(mecsim, metric)
        assert len(rows) == 200
        assert 180 <= sum(row["low"] <= value <= row["high"] for row in rows) < 200, metric


def get_percentile(delays, per_mille):
    return sorted(delays)[-(-len(delays) * per_mille // 1000) - 1]


def test_percentiles_are_those_of_the_pooled_jobs(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, MIXED), "--set", "replications=6")
    sql = """SELECT coalesce(delay_s, 9e999) FROM jobs JOIN runs USING (run_id)
             WHERE policy = ? AND workload LIKE ? AND arrival_s >= 2"""

    def read_delays(policy, workload="%"):
        return [delay for (delay,) in query_rows(tmp_path / "results.db", sql, policy, workload)]

    rows = run_query(mecsim, "delay-percentiles")
    assert len(rows) == 6
    for row in rows:
        delays = read_delays(row["policy"], row["workload"])
        expected = [get_percentile(delays, per_mille) for per_mille in (500, 950, 990, 999)]
        assert [row["p50_s"], row["p95_s"], row["p99_s"], row["p999_s"]] == approx(expected, rel=0.016)
    for row in run_query(mecsim, "SELECT policy, pooled_delay_s(run_id, 50) AS p50 FROM summary GROUP BY policy"):
        assert row["p50"] == approx(get_percentile(read_delays(row["policy"]), 500), rel=0.016)
    invalid = "SELECT pooled_delay_s(run_id, 80) FROM summary"
    assert "expected 50, 95, 99 or 99.9" in mecsim("query", "results.db", invalid, status=2).stderr


def test_percentile_interval_and_difference_are_the_jackknife(mecsim, tmp_path):
    scenario = write_file(tmp_path, create_mm1_scenario(0.7, 1000, 4))
    mecsim("run", scenario)
    mecsim("run", scenario, "--set", "cells.0.edge.speed=1.2 GHz")

    def compute_percentile(study, per_mille, omitted=-1):
        sql = "SELECT delay_s FROM jobs JOIN runs USING (run_id) WHERE study_id = ? AND replication <> ?"
        delays = [delay for (delay,) in query_rows(tmp_path / "results.db", sql, study, omitted)]
        return get_percentile(delays, per_mille)

    def compute_margin(statistic):
        """That of the p99 is at least the square root of 5 times that of the p95."""
        margins = []
        for per_mille, factor in [(990, 1), (950, math.sqrt(5))]:
            values = [statistic(per_mille, omitted) for omitted in range(4)]
            margins.append(factor * 3.182446 * math.sqrt(3 * statistics.pvariance(values)))
        return approx(max(margins), rel=0.1)

    slow, fast = read_metric(mecsim, "p99_delay_s", "--study", 1, "--study", 2)
    assert slow["mean"] == approx(compute_percentile(1, 990), rel=0.008)
    assert slow["high"] - slow["mean"] == compute_margin(partial(compute_percentile, 1))
    assert fast["difference"] == approx(fast["mean"] - slow["mean"])
    assert fast["difference_high"] - fast["difference"] == compute_margin(
        lambda *arguments: compute_percentile(2, *arguments) - compute_percentile(1, *arguments)
    )
    [row] = run_query(mecsim, "delay-percentiles")
    assert [row["p99_low_s"], row["p99_s"], row["p99_high_s"]] == [fast["low"], fast["mean"], fast["high"]]


# 20 jobs a run. Rarely, the server fails and a job is lost, which makes that run's own p99 infinite.
RARE_LOSS = """\
duration: 20 s
replications: 200
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, arrivals: {periodic: 1 s}, task: {work: {uniform: [100 Mcycles, 200 Mcycles]}}}]
faults: [{node: edge0, mean_time_to_failure: 100 s, mean_time_to_repair: 1 ms}]
policies: [edge]
"""


def test_run_with_infinite_p99_does_not_make_the_pooled_one_infinite(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, RARE_LOSS))
    assert query_rows(tmp_path / "results.db", "SELECT max(p99_delay_s) FROM summary") == [(math.inf,)]
    assert read_metric(mecsim, "p99_delay_s")[0]["mean"] == approx(0.199, rel=0.01)


def test_incidents_query_averages_over_all_runs(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, RARE_LOSS))
    sql = "SELECT count(*), count(DISTINCT run_id) FROM incidents WHERE kind = 'node_down'"
    [(fault_count, run_count)] = query_rows(tmp_path / "results.db", sql)
    assert 0 < run_count < 100
    assert [row["incidents"] for row in run_query(mecsim, "incidents") if row["kind"] == "node_down"] == [
        fault_count / 200
    ]


@pytest.mark.parametrize(
    ("change", "metrics"),
    [
        ("UPDATE run_totals SET mean_delay_s = NULL WHERE run_id = 5", ["mean_delay_s"]),
        ("DELETE FROM run_totals WHERE run_id = 5", ["mean_delay_s", "p99_delay_s", "met_fraction"]),
    ],
    ids=["all jobs lost", "run failed"],
)
def test_no_difference_omits_a_replication(mecsim, tmp_path, change, metrics):
    mecsim("run", write_file(tmp_path, create_mm1_scenario(0.5, 20, 3)), "--policy=edge", "--policy=random")
    assert [read_metric(mecsim, metric)[1]["difference"] for metric in metrics] == [0] * len(metrics)
    execute_sql(tmp_path / "results.db", change)
    assert [read_metric(mecsim, metric)[1]["difference"] for metric in metrics] == [None] * len(metrics)
    assert "A difference is -" in mecsim("compare", "results.db").stdout


def test_proportion_without_a_miss_has_the_binomial_interval(mecsim, tmp_path):
    scenario = write_file(tmp_path, create_mm1_scenario(0.5, 2000, 3).replace("0.5 s", "1000 s"))
    table = mecsim("run", scenario, "--log", "summary", "--policy=edge", "--policy=random").stdout
    assert "100.0 ±0.1" in table and "+0.0  ±0.1" in table
    [(job_count,)] = query_rows(tmp_path / "results.db", "SELECT sum(jobs) FROM summary WHERE policy = 'edge'")
    edge, random = read_metric(mecsim, "met_fraction")
    assert [edge["low"], edge["mean"], edge["high"]] == approx([0.025 ** (1 / job_count), 1, 1], abs=1e-12)
    assert random["difference_high"] == approx(1 - edge["low"])


def test_met_fraction_omits_runs_without_a_job_that_has_a_deadline(mecsim, tmp_path):
    scenario = """\
duration: 10 s
replications: 20
cells: [{edge: {speed: 1 GHz, sharing: none}}]
workloads:
  - {from: controller, arrivals: {periodic: 1 s}, task: {work: 1 Mcycles}}
  - {from: controller, arrivals: {poisson: 0.1/s}, deadline: 1 ms, task: {work: 2 Mcycles}}
policies: [edge]
"""
    mecsim("run", write_file(tmp_path, scenario))
    assert query_rows(tmp_path / "results.db", "SELECT DISTINCT met_fraction FROM summary ORDER BY 1") == [(0,), (1,)]
    assert read_metric(mecsim, "met_fraction")[0]["mean"] == 0


def test_stop_censors_only_jobs_before_their_deadline(mecsim, tmp_path):
    scenario = """\
stop: 10 s
cells: [{edge: {speed: 1 GHz, sharing: none}}]
workloads:
  - {name: censored, from: controller, arrivals: {at: [0 s, 9.8 s]}, deadline: 5 s, task: {work: 500 Mcycles}}
  - {name: missed, from: controller, deadline: 5 s, task: {work: 20 Gcycles}}
  - {name: without-deadline, from: controller, task: {work: 20 Gcycles}}
policies: [edge]
"""
    assert "`stop` cut off" in mecsim("run", write_file(tmp_path, scenario)).stdout
    sql = "SELECT unfinished, censored, lost, met_fraction, met_fraction_jobs FROM summary"
    assert query_rows(tmp_path / "results.db", sql) == [(3, 1, 2, 0.5, 2)]
    assert [row["missed_fraction"] for row in run_query(mecsim, "deadline-misses")] == [0, 1, 1]
    assert [row["p99_s"] for row in run_query(mecsim, "delay-percentiles")] == [0.5, math.inf, math.inf]
    assert read_metric(mecsim, "lost_fraction")[0]["mean"] == approx(2 / 3)


def test_reward_is_shown_only_where_it_is_the_goal_and_its_share_is_meaningful(mecsim, tmp_path):
    scenario = write_file(tmp_path, MIXED)
    assert "reward" not in mecsim("run", scenario, "--policy=edge", "--policy=local").stdout
    assert "reward" in mecsim("run", scenario, "--policy=edge", "--set", "objective={delay: 0.1}").stdout
    assert "reward" in mecsim("run", scenario, "--policy=greedy", "-o", "greedy.db").stdout
    # The second study has the runs 7 to 9.
    execute_sql(tmp_path / "results.db", "UPDATE run_totals SET mean_reward = 0.1, reward_bound = 0.1 * (run_id - 6)")
    assert read_metric(mecsim, "reward_share")[0]["mean"] == approx(0.3 / 0.6)
    for change in ["reward_bound = -0.01 WHERE run_id = 7", "mean_reward = -1, reward_bound = 0.01"]:
        execute_sql(tmp_path / "results.db", f"UPDATE run_totals SET {change}")
        assert "of bound" not in mecsim("compare", "results.db").stdout


def test_device_energy_equals_the_charge_that_batteries_lose(mecsim, tmp_path):
    # Idle for 10 s at 1 W, 2 J of computation, and 8 Mbit up and 16 Mbit down at 100 nJ/bit.
    scenario = """\
duration: 10 s
cells:
  - devices: {speed: 1 GHz, idle_power: 1 W, energy: 2 nJ/cycle}
    radio: {rate: 100 Mbps, energy: 100 nJ/bit}
    edge: {speed: 1 GHz, idle_power: 5 W}
workloads: [{task: {size: 1 MB, result: 2 MB, work: 1 Gcycles}}]
policies: [local, edge]
"""
    assert "device energy (J)" in mecsim("run", write_file(tmp_path, scenario)).stdout
    assert [row["mean"] for row in read_metric(mecsim, "device_energy_j")] == approx([12, 12.4])


# 12 devices offer 105% of the server's capacity, and 9.6% of the radio's.
OVERLOADED = """\
duration: 60 s
replications: 2
cells: [{devices: {count: 12, speed: 1 MHz}, radio: {rate: 100 Mbps}, edge: {speed: 4 GHz}}]
workloads: [{arrivals: {periodic: 100 ms}, deadline: 5 s, task: {size: 10 kB, work: 35 Mcycles}}]
policies: [edge]
"""


@pytest.mark.parametrize(
    ("overrides", "resource"),
    [
        ([], "edge0"),
        (["episodes=3", "warmup=10 s"], "edge0"),
        (["stop=60 s"], "edge0"),
        (["cells.0.edge.sharing=fair"], "edge0"),
        (["policies=[heft]"], "edge0"),
        (["policies=[shortest-job]"], "edge0"),
        (["cells.0.edge.count=4", "cells.0.edge.speed=1 GHz", "policies=[least-loaded]"], "edge"),
        (["policies=[local]"], "device"),
        (["cells.0.edge.speed=8 GHz", "cells.0.radio.rate=9 Mbps"], "radio0 (up)"),
        (["cells.0.edge.speed=4.4 GHz"], None),
        (["workloads.0.on_deadline=drop", "workloads.0.deadline=0.5 s"], None),
        (["cells.0.edge.sharing=none", "cells.0.edge.speed=1 kHz"], None),
        (["cells.0.edge.speed=8 GHz", "cells.0.radio.latency=100 s"], None),
        (["cells.0.edge.speed=8 GHz", "faults=[{link: radio0, at: 20 s, for: 5 s}]"], None),
    ],
    ids=str,
)
def test_growing_backlog_is_marked_with_its_resource(mecsim, tmp_path, overrides, resource):
    result = mecsim("run", write_file(tmp_path, OVERLOADED), *(f"--set={override}" for override in overrides))
    stored = query_rows(tmp_path / "results.db", "SELECT overloaded, message FROM summary JOIN runs USING (run_id)")
    if resource is None:
        assert (stored, result.stderr) == ([(None, None)] * 2, "")
        assert "overloaded" not in result.stdout
        return
    assert all(name.startswith(resource) and f"overloaded: the backlog at {name}" in text for name, text in stored)
    assert result.stderr.count(f"warning: overloaded: the backlog at {resource}") == 1
    assert "overloaded" in result.stdout and resource in result.stdout
    assert read_metric(mecsim, "met_fraction")[0]["overloaded"].startswith(resource)
    assert run_query(mecsim, "deadline-misses")[0]["overloaded"].startswith(resource)


@pytest.mark.parametrize(("utilization", "expected"), [(0.8, 0), (1.2, 100)])
def test_overload_detection_separates_stable_from_unstable_mm1(mecsim, tmp_path, utilization, expected):
    durations = "[3 s, 10 s, 30 s, 300 s]" if utilization < 1 else "[500 s]"
    scenario = create_mm1_scenario(utilization, 1, 100, f"sweep: {{duration: {durations}}}")
    mecsim("run", write_file(tmp_path, scenario), "--log", "summary")
    assert query_rows(tmp_path / "results.db", "SELECT count(overloaded) FROM summary") == [(expected,)]


def test_runs_pair_up_and_repeat_without_fused_multiply_add(mecsim, tmp_path):
    """The tunable makes glibc use the libm functions of an older CPU, if this one has FMA."""
    old_cpu = os.environ | {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"}
    scenario = create_mm1_scenario(0.5, 5000, 1).replace(
        "{exponential: 100 Mcycles}", "{lognormal: {mean: 100 Mcycles, deviation: 50 Mcycles}}"
    )
    mecsim("run", write_file(tmp_path, scenario))
    mecsim("repeat", "results.db", 1, env=old_cpu)
    mecsim("run", "s.yaml", "--seed", 2)
    sql = "SELECT jobs_digest FROM summary ORDER BY run_id"
    first, repeated, other_seed = query_rows(tmp_path / "results.db", sql)
    assert first == repeated != other_seed


def test_repeat_reports_differences_of_rounding(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, create_mm1_scenario(0.5, 10, 1)))
    assert mecsim("repeat", "results.db", 1).stderr == ""
    execute_sql(tmp_path / "results.db", "UPDATE run_totals SET mean_delay_s = mean_delay_s * (1 + 1e-12)")
    assert "except for rounding" in mecsim("repeat", "results.db", 1).stderr
    execute_sql(tmp_path / "results.db", "UPDATE run_totals SET mean_delay_s = mean_delay_s * (1 + 1e-5)")
    assert "mean_delay_s is" in mecsim("repeat", "results.db", 1, status=1).stderr
