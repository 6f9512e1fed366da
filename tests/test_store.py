"""The views agree with each other, and with aggregates of the logged jobs."""

import math

import pytest
from conftest import query_rows
from pytest import approx
from study_support import LEARNING, MIXED, QUEUE, write_file

COLUMNS = {
    "runs": "run_id study_id scenario policy replication seed network status scenario_text overrides version",
    "params": "run_id path value",
    "summary": "run_id policy replication jobs met_fraction mean_delay_s p95_delay_s p99_delay_s task_energy_j"
    " total_energy_j load_std_s mean_reward reward_bound delay_bound_s",
    "workload_summary": "run_id workload done late dropped failed unfinished met_fraction mean_delay_s p50_delay_s"
    " p95_delay_s p99_delay_s p999_delay_s max_delay_s energy_j",
    "jobs": "run_id episode job_id workload source arrival_s finish_s delay_s deadline_s status energy_j",
    "tasks": "run_id job_id task size_bits work_cycles ready_s finish_s delay_s energy_j local_share edge_share"
    " cloud_share reward",
    "parts": "run_id job_id task node tier share upload_s wait_s compute_s download_s start_s finish_s"
    " transfer_energy_j compute_energy_j backlog_s",
    "nodes": "run_id node tier busy_s utilization energy_j",
    "links": "run_id link bits utilization energy_j packets drops retransmissions",
    "load": "run_id node time_s utilization queue_length",
    "training": "run_id episode train_reward test_reward",
    "incidents": "run_id episode time_s kind node link",
}


@pytest.fixture
def mixed(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, MIXED))
    return tmp_path / "results.db"


def test_every_view_has_its_columns(mixed):
    for view, columns in COLUMNS.items():
        assert set(columns.split()) <= {
            name for (name,) in query_rows(mixed, "SELECT name FROM pragma_table_info(?)", view)
        }
    assert query_rows(mixed, "SELECT * FROM pragma_application_id, pragma_user_version") == [(0x4D454353, 2)]


def test_summaries_follow_from_the_jobs_after_the_warm_up(mixed):
    assert {status for (status,) in query_rows(mixed, "SELECT status FROM jobs")} == {
        "done",
        "late",
        "dropped",
        "failed",
    }
    assert query_rows(mixed, "SELECT count(*) FROM jobs WHERE arrival_s < 2")[0][0] > 0
    sums = "count(*), avg(status = 'done'), avg(j.delay_s), sum(j.energy_j), avg(reward)"
    logged = "FROM jobs j JOIN tasks USING (run_id, job_id) WHERE arrival_s >= 2"
    for stored, grouping in [
        ("SELECT jobs, met_fraction, mean_delay_s, task_energy_j, mean_reward FROM summary", "run_id"),
        ("SELECT jobs, met_fraction, mean_delay_s, energy_j, mean_reward FROM workload_summary", "run_id, workload"),
    ]:
        expected = query_rows(mixed, f"SELECT {sums} {logged} GROUP BY {grouping} ORDER BY {grouping}")
        assert query_rows(mixed, f"{stored} ORDER BY {grouping}") == [approx(row) for row in expected]


def test_percentiles_are_within_one_percent_and_rank_lost_jobs_last(mixed):
    seen = set()
    columns = "run_id, workload, p50_delay_s, p95_delay_s, p99_delay_s, p999_delay_s, max_delay_s"
    for run, workload, *stored in query_rows(mixed, f"SELECT {columns} FROM workload_summary"):
        sql = "SELECT delay_s FROM jobs WHERE run_id = ? AND workload = ? AND arrival_s >= 2"
        delays = sorted(math.inf if delay is None else delay for (delay,) in query_rows(mixed, sql, run, workload))
        expected = [delays[-(-len(delays) * per_mille // 1000) - 1] for per_mille in (500, 950, 990, 999, 1000)]
        assert stored == approx(expected, rel=0.01)
        seen.update(map(math.isinf, stored))
    assert seen == {True, False}


def test_each_histogram_row_counts_the_jobs_in_its_range(mixed):
    stored = query_rows(mixed, "SELECT workload, low_s, high_s, jobs FROM delay_histogram WHERE run_id = 1")
    jobs = query_rows(
        mixed, "SELECT workload, delay_s FROM jobs WHERE run_id = 1 AND arrival_s >= 2 AND delay_s NOT NULL"
    )
    assert sum(count for *_, count in stored) == len(jobs)
    for workload, low, high, count in stored:
        assert count == sum(name == workload and low <= delay < high for name, delay in jobs)


def test_parts_add_up_to_tasks_and_tiers(mixed):
    assert query_rows(mixed, "SELECT count(*) FROM parts WHERE share < 1")[0][0] > 0
    from_parts = """SELECT sum(transfer_energy_j + compute_energy_j), total(share * (tier = 'local')),
        total(share * (tier = 'edge')), total(share * (tier = 'cloud')), max(upload_s + wait_s + compute_s + download_s)
        FROM parts JOIN jobs USING (run_id, job_id) WHERE delay_s NOT NULL GROUP BY run_id, job_id"""
    tasks = "SELECT energy_j, local_share, edge_share, cloud_share, delay_s FROM tasks WHERE delay_s NOT NULL"
    assert query_rows(mixed, tasks) == [approx(row) for row in query_rows(mixed, from_parts)]
    by_tier = """SELECT count(*), sum(transfer_energy_j), sum(compute_energy_j)
        FROM parts JOIN jobs USING (run_id, job_id) WHERE arrival_s >= 2 GROUP BY run_id, tier ORDER BY run_id, tier"""
    tiers = "SELECT parts, transfer_energy_j, compute_energy_j FROM tier_summary WHERE parts ORDER BY run_id, tier"
    assert query_rows(mixed, tiers) == [approx(row) for row in query_rows(mixed, by_tier)]


def test_incidents_and_topology_are_stored(mixed):
    assert query_rows(mixed, "SELECT episode, time_s, kind, node FROM incidents WHERE run_id = 1") == [
        (episode, time_s, kind, "edge0") for episode in (0, 1) for time_s, kind in [(10, "node_down"), (13, "node_up")]
    ]
    assert query_rows(mixed, "SELECT cell, devices, servers, radio_bps FROM cells") == [
        (0, 3, 1, 50e6),
        (1, 3, 1, 50e6),
    ]
    assert query_rows(mixed, "SELECT node, cell FROM servers") == [("edge0", 0), ("edge1", 1), ("cloud0", None)]
    assert query_rows(mixed, "SELECT DISTINCT packets FROM links") == [(None,)]


def test_summary_log_stores_only_summaries(mecsim, mixed, tmp_path):
    mecsim("run", "s.yaml", "--log", "summary", "-o", "short.db")
    short = tmp_path / "short.db"
    for view in ["jobs", "tasks", "parts", "load", "nodes WHERE tier = 'local'"]:
        assert query_rows(mixed, f"SELECT * FROM {view}")
        assert not query_rows(short, f"SELECT * FROM {view}")
    for view in ["summary", "workload_summary", "delay_histogram", "tier_summary", "links", "incidents"]:
        assert query_rows(short, f"SELECT * FROM {view}") == query_rows(mixed, f"SELECT * FROM {view}")


def test_job_is_found_by_its_key_and_not_by_a_scan(mixed):
    sql = """SELECT count(*), avg(wait_s) FROM jobs JOIN tasks USING (run_id, job_id) JOIN parts USING (run_id, job_id)
        WHERE run_id = 2 AND job_id = 7"""
    steps = [step for *_, step in query_rows(mixed, f"EXPLAIN QUERY PLAN {sql}")]
    searches = [step for step in steps if "task_log" in step]
    assert len(searches) == 3
    assert all("PRIMARY KEY (run_id=? AND job_id=?" in step for step in searches)


def test_dag_job_is_kept_for_a_schedule_chart(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, LEARNING))
    database = tmp_path / "results.db"
    columns = "run_id, job_id, task, node, start_s, finish_s"
    assert query_rows(database, f"SELECT {columns} FROM schedule") == query_rows(
        database, f"SELECT {columns} FROM parts"
    )
    gaps = """SELECT b.start_s - a.finish_s FROM schedule_edges e JOIN schedule a USING (run_id)
        JOIN schedule b USING (run_id) WHERE a.position = from_position AND b.position = to_position"""
    assert min(query_rows(database, gaps)) == (0,)
    assert query_rows(database, "SELECT DISTINCT reward FROM tasks") == [(None,)]
    assert query_rows(database, "SELECT DISTINCT policy FROM training JOIN runs USING (run_id)") == [("dqn",)]


def test_each_attempt_of_a_retried_task_is_a_part(mecsim, tmp_path):
    scenario = """\
cells: [{edge: {count: 2, speed: 1 GHz}}]
workloads: [{name: w, from: controller, retries: 1, task: {work: 2 Gcycles}}]
faults: [{node: edge0, at: 1 s}]
policies: [edge]
"""
    mecsim("run", write_file(tmp_path, scenario))
    database = tmp_path / "results.db"
    assert query_rows(database, "SELECT attempt, node FROM parts ORDER BY attempt") == [(1, "edge0"), (2, "edge1")]
    assert query_rows(database, "SELECT edge_share, finish_s FROM tasks") == [(1, 3)]


def test_spool_overflow_to_file_loses_no_row(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE))
    database = tmp_path / "results.db"
    [(jobs, mean)] = query_rows(database, "SELECT jobs, mean_delay_s FROM summary")
    sql = "SELECT count(*), max(job_id) - min(job_id) + 1, avg(delay_s) FROM jobs"
    assert query_rows(database, sql) == [(jobs, jobs, approx(mean))]
    assert jobs == approx(10_000, rel=0.05)


def test_run_without_jobs_has_no_means(mecsim, tmp_path):
    result = mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=1 ns")
    assert query_rows(tmp_path / "results.db", "SELECT jobs, met_fraction, p99_delay_s FROM summary") == [
        (0, None, None)
    ]
    assert "0 jobs" in result.stdout
