"""Service level objectives and sweep ranges."""

import math
import shutil
import sqlite3
from contextlib import closing

import pytest
from conftest import query_rows
from study_support import write_file

VERDICTS = "SELECT metric, verdict FROM slo_results ORDER BY study_id, point, metric"


def create_queue(slo, top="duration: 1000 s\nreplications: 5", server="", workload=""):
    """M/M/1 with a service rate of 10/s at 50% load, so that delays are exponential with a mean of 0.2 s."""
    return f"""\
{top}
cells: [{{edge: {{speed: 1 GHz{server}}}}}]
workloads:
  - {{name: w, from: controller, arrivals: {{poisson: 5/s}}, task: {{work: {{exponential: 100 Mcycles}}}},
     slo: {{{slo}}}{workload}}}
policies: [edge]
"""


@pytest.fixture
def run_scenario(mecsim, tmp_path):
    def run_and_query(text, sql=VERDICTS, *options, status=0):
        mecsim("run", write_file(tmp_path, text), "--log", "summary", *options, status=status)
        return query_rows(tmp_path / "results.db", sql)

    return run_and_query


@pytest.mark.parametrize("top", ["duration: 2000 s\nreplications: 5", "duration: 10000 s"])
def test_estimates_agree_with_queueing_theory(run_scenario, top):
    expected = {
        "p5_delay": -0.2 * math.log(0.95),
        "p90_delay": 0.2 * math.log(10),
        "p99.5_delay": 0.2 * math.log(200),
        "p995_delay": 0.2 * math.log(200),
        "mean_delay": 0.2,
        "met_fraction": 1 - math.exp(-2.5),
    }
    slo = ", ".join(f"{metric}: {'50%' if 'fraction' in metric else '10 s'}" for metric in expected)
    sql = "SELECT metric, low, value, high, verdict FROM slo_results"
    rows = run_scenario(create_queue(slo, top, workload=", deadline: 500 ms"), sql)
    assert len(rows) == len(expected)
    for metric, low, value, high, verdict in rows:
        assert low < value < high and abs(value - expected[metric]) < high - low and verdict == "pass", metric
        assert value == pytest.approx(expected[metric], rel=0.1)


@pytest.mark.parametrize("replications", [1, 5])
def test_limit_at_the_true_value_is_rarely_decided(run_scenario, replications):
    top = f"duration: {1000 // replications + 10} s\nwarmup: 10 s\nreplications: {replications}"
    slo = f"p99_delay: {0.2 * math.log(100)} s, mean_delay: 0.2 s, met_fraction: 0.99"
    scenario = create_queue(slo, top + "\nsweep: {seed: {from: 1, to: 60}}", workload=", deadline: 921.034 ms")
    sql = "SELECT sum(verdict = 'pass'), sum(verdict = 'fail') FROM slo_results GROUP BY metric"
    assert all(pass_count <= 5 and fail_count <= 5 for pass_count, fail_count in run_scenario(scenario, sql))


@pytest.mark.parametrize("replications", [1, 3])
def test_lost_jobs_fail_percentiles_and_means(run_scenario, replications):
    # M/M/1/1 loses a third of the jobs.
    top = f"duration: 500 s\nreplications: {replications}"
    scenario = create_queue("p50_delay: 1 s, p90_delay: 100 s, mean_delay: 100 s", top, ", queue_limit: 0")
    assert run_scenario(scenario) == [("mean_delay", "fail"), ("p50_delay", "pass"), ("p90_delay", "fail")]


def test_mean_omits_the_jobs_that_a_limit_on_losses_allows(run_scenario):
    scenario = create_queue("mean_delay: 120 ms, lost_fraction: 40%", server=", queue_limit: 0")
    assert run_scenario(scenario, "SELECT value, verdict FROM slo_results ORDER BY metric") == [
        (pytest.approx(1 / 3, abs=0.01), "pass"),
        (pytest.approx(0.1, abs=0.003), "pass"),
    ]


@pytest.mark.parametrize("top", ["duration: 200 s", "duration: 200 s\nbacklog_limit: 50"])
def test_overloaded_run_fails_any_limit(run_scenario, top):
    options = ("--set", "cells.0.edge.speed=250 MHz", "--require-slo")
    rows = run_scenario(
        create_queue("p50_delay: 1 h", top), "SELECT verdict, reason FROM slo_results", *options, status=3
    )
    assert rows == [("fail", "overloaded")]


def test_too_few_jobs_cannot_pass_a_high_percentile(run_scenario):
    scenario = create_queue("p50_delay: 1 h, p999_delay: 1 h, lost_fraction: 0.1%", "duration: 100 s\nreplications: 3")
    assert run_scenario(scenario, "SELECT verdict, reason FROM slo_results ORDER BY metric") == [
        ("inconclusive", "too few jobs"),
        ("pass", None),
        ("inconclusive", "too few jobs"),
    ]


def test_one_replication_of_random_speeds_is_inconclusive(run_scenario):
    scenario = create_queue("p50_delay: 1 h", "duration: 500 s\nsweep: {replications: [1, 5]}")
    rows = run_scenario(scenario, VERDICTS, "--set", "cells.0.edge.speed={uniform: [1 GHz, 2 GHz]}")
    assert [verdict for _, verdict in rows] == ["inconclusive", "pass"]


def test_constant_delay_passes_a_limit_that_equals_it(run_scenario):
    scenario = """\
duration: 1000 s
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, arrivals: {periodic: 1 s}, task: {work: 100 Mcycles}, slo: {lost_fraction: 0}}]
policies: [edge]
sweep: {workloads.0.slo.p99_delay: [100 ms, 99.99 ms]}
"""
    assert [verdict for _, verdict in run_scenario(scenario)] == ["pass", "pass", "pass", "fail"]


def test_token_times_are_those_of_the_summary(run_scenario):
    scenario = """\
duration: 300 s
cells: [{edge: {speed: 1 GHz}}]
services:
  - name: m
    llm: {max_batch_size: 8, iteration_work: 10 Mcycles, prefill_work: 100 kcycles, decode_work: 1 Mcycles}
workloads:
  - from: controller
    arrivals: {poisson: 3/s}
    task: {service: m, prompt_tokens: {uniform: [100, 900]}, output_tokens: 20}
    slo: {p95_time_to_first_token: 1 s, p50_time_per_output_token: 5 ms}
policies: [edge]
"""
    sql = """SELECT value, iif(metric LIKE 'p95%', p95_time_to_first_token_s, p50_time_per_output_token_s), verdict
             FROM slo_results, summary ORDER BY metric"""
    rows = run_scenario(scenario, sql)
    assert [verdict for _, _, verdict in rows] == ["fail", "pass"]
    assert all(value == pytest.approx(expected, rel=0.02) for value, expected, _ in rows)


def test_require_slo_sets_the_exit_status(mecsim, tmp_path):
    name = write_file(tmp_path, create_queue("p99_delay: 2 s", "duration: 500 s\nreplications: 4"))
    assert "p99_delay <= 2 s" in mecsim("run", name, "--require-slo").stdout
    for limit, remedy in [("200 ms", "1 fail"), ("921 ms", "raise `replications`")]:
        options = ("--set", f"workloads.w.slo.p99_delay={limit}")
        assert remedy in mecsim("run", name, "--require-slo", *options, status=3).stderr
        mecsim("run", name, *options)
    assert "add one" in mecsim("run", name, "--require-slo", "--set", "workloads.w.slo=null", status=2).stderr


def remove_runs(database, condition):
    """Returns the runs that match `condition` to the state of an interrupted study."""
    with closing(sqlite3.connect(database)) as connection, connection:
        sql = """SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND c.name = 'run_id'"""
        for (table,) in connection.execute(sql).fetchall():
            if table != "planned_runs":
                connection.execute(f"DELETE FROM {table} WHERE {condition}")
        connection.execute(f"UPDATE planned_runs SET status = 'pending' WHERE {condition}")
        connection.execute("DELETE FROM slo_verdicts")


def test_resumed_and_merged_studies_have_the_verdicts_of_a_whole_one(mecsim, run_scenario, tmp_path):
    scenario, sql = (
        create_queue("p99_delay: 2 s, mean_delay: 0.1 s", "duration: 300 s\nreplications: 4"),
        "SELECT * FROM slo_results",
    )
    expected = run_scenario(scenario, sql)
    shutil.copy(tmp_path / "results.db", tmp_path / "even.db")
    remove_runs(tmp_path / "even.db", "run_id % 2 = 1")
    remove_runs(tmp_path / "results.db", "run_id % 2 = 0")
    assert query_rows(tmp_path / "even.db", "SELECT DISTINCT verdict, reason FROM slo_results") == [
        ("inconclusive", "runs are pending")
    ]
    mecsim("merge", "-o", "merged.db", "even.db", "results.db")
    assert query_rows(tmp_path / "merged.db", sql) == expected
    assert run_scenario(scenario, sql, "--resume") == expected


@pytest.mark.parametrize(
    ("slo", "message"),
    [
        ("p99_delay: 50", "p99_delay needs a unit"),
        ("p99_latency: 50 ms", "unknown quantity"),
        ("met_fracton: 99%", "did you mean 'met_fraction'?"),
        ("met_fraction: 99", "write a value of at most 1"),
        ("max_delay: 1 s", "limit a percentile"),
        ("p100_delay: 1 s", "limit a percentile"),
        ("p99_time_to_first_token: 1 s", "needs a service with `llm`"),
    ],
)
def test_invalid_objective_is_reported_with_its_line(mecsim, tmp_path, slo, message):
    error = mecsim("check", write_file(tmp_path, create_queue(slo, "duration: 1 s")), status=2).stderr
    assert error.startswith("s.yaml:5: ") and message in error


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("cells.0.edge.cores", "from: 2, to: 4", "2,3,4"),
        ("cells.0.edge.cores", "from: 1, to: 8, factor: 1.5", "1,2,3,5,8"),
        ("cells.0.edge.speed", "from: 500 MHz, to: 2.2 GHz, factor: 2", "500 MHz,1000 MHz,2000 MHz"),
        ("cells.0.edge.speed", "from: 1 GHz, to: 1.3 GHz, step: 100 MHz", "1 GHz,1.1 GHz,1.2 GHz,1.3 GHz"),
        ("workloads.w.arrivals.poisson", "from: 1/s, to: 2/s, step: 30/min", "1/s,1.5/s,2/s"),
        ("cells.0.edge.idle_power", "from: -3 dBm, to: 3 dBm, step: 3 dB", "-3 dBm,0 dBm,3 dBm"),
    ],
)
def test_range_lists_its_values(run_scenario, path, text, expected):
    scenario = create_queue("p50_delay: 1 s", f"duration: 1 s\nsweep: {{{path}: {{{text}}}}}")
    assert run_scenario(scenario, "SELECT group_concat(value) FROM settings") == [(expected,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from: 2 GHz, to: 1 GHz", "is empty, as 2 GHz is above 1 GHz; swap"),
        ("from: 1 GHz, to: 4", "give both the same unit"),
        ("from: 500 MHz, to: 2 GHz", "add `step` or `factor`"),
        ("from: 1 GHz, to: 2 GHz, step: 0 GHz", "write a step above 0"),
        ("from: 1 GHz, to: 2 GHz, step: 1 Hz", "use a larger step"),
        ("from: 1 GHz, to: 2 GHz, factor: 1", "`factor` above 1"),
        ("from: 1 GHz, too: 2 GHz", "did you mean 'to'?"),
        ("from: slow, to: fast", "list the values"),
    ],
)
def test_invalid_range_is_reported_with_its_line(mecsim, tmp_path, text, message):
    scenario = create_queue("p50_delay: 1 s", f"duration: 1 s\nsweep: {{cells.0.edge.speed: {{{text}}}}}")
    error = mecsim("check", write_file(tmp_path, scenario), status=2).stderr
    assert error.startswith("s.yaml:2: ") and message in error
