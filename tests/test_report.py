"""`mecsim report`: the file that it writes, and the data in it. test_report_page.py opens it in a browser."""

import json
import re
import resource
import signal

import pytest
from conftest import query_rows
from study_support import MIXED, QUEUE, list_file_names, write_file

WIDE = """\
cells: [{count: 1100, edge: {speed: 1 GHz}}]
mec_links: {rate: 1 Gbps}
workloads:
  - name: w
    from: controller
    dag: {random: {tasks: 20000, edge_probability: 0.0001, work: {uniform: [1 Gcycles, 2 Gcycles]}}}
policies: [random]
"""


def read_report_data(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(), re.S)[1])


def decode_table(table):
    return [dict(zip(table[0], row, strict=True)) for row in table[1:]]


@pytest.fixture
def database(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=10 s")
    return tmp_path / "results.db"


def test_latest_study_is_the_default_and_a_report_is_replaced(mecsim, database, tmp_path):
    mecsim("run", "s.yaml", "--set", "duration=20 s")
    before, report = database.read_bytes(), tmp_path / "report.html"
    assert mecsim("report", database).stdout == "Wrote report.html.\n"
    assert read_report_data(report)["study_id"] == 2
    mecsim("report", database, "--study", 1)
    assert read_report_data(report)["study_id"] == 1
    assert re.search(r"Chart\.js v[34].*?MIT License", report.read_text(), re.S)
    assert database.read_bytes() == before
    assert list_file_names(tmp_path) == ["report.html", "results.db", "s.yaml"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "results.db"], "not a mecsim report"),
        (["-o", "link.html"], "not a mecsim report"),
        (["-o", "s.yaml"], "not a mecsim report"),
        (["-o", "results.db-wal"], "SQLite reserves"),
        (["-o", "."], "not a file"),
        (["-o", ""], "no name"),
        (["-o", "absent/report.html"], "cannot write to its directory"),
        (["--study", 7], "study 7"),
        (["--study", 1, "--study", 1], "one study"),
        (["--baseline", "egde"], "edge"),
    ],
)
def test_input_errors_modify_no_file(mecsim, database, tmp_path, options, message):
    (tmp_path / "link.html").symlink_to(database)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in mecsim("report", database, *options, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_failed_write_keeps_the_earlier_report(mecsim, database, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    mecsim("report", database)
    before = (tmp_path / "report.html").read_bytes()
    assert "cannot write the report" in mecsim("report", database, status=1, preexec_fn=limit_file_size).stderr
    assert (tmp_path / "report.html").read_bytes() == before
    assert list_file_names(tmp_path) == ["report.html", "results.db", "s.yaml"]


def test_study_without_finished_run_is_rejected(mecsim, tmp_path):
    overloaded = ["--set", "backlog_limit=100", "--set", "cells.0.edge.speed=1 MHz"]
    mecsim("run", write_file(tmp_path, QUEUE), *overloaded, status=1)
    assert "no finished run" in mecsim("report", "results.db", status=2).stderr


def test_histograms_count_the_logged_jobs(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, MIXED))
    mecsim("report", "results.db")
    [point] = read_report_data(tmp_path / "report.html")["details"]
    sql = "SELECT delay_s FROM jobs JOIN runs USING (run_id) WHERE policy = ? AND workload LIKE ? AND arrival_s >= 2"
    assert [detail["policy"] for detail in point["policies"]] == ["edge", "local", "greedy"]
    for detail in point["policies"]:
        for workload in decode_table(detail["workloads"]):
            delays = [
                d for (d,) in query_rows(tmp_path / "results.db", sql, detail["policy"], workload["workload"] or "%")
            ]
            buckets = [
                bucket for bucket in decode_table(detail["delays"]) if bucket["position"] == workload["position"]
            ]
            half = buckets[: len(buckets) // 2]
            assert workload["jobs"] == len(delays)
            assert sum(bucket["jobs"] for bucket in half) == sum(
                d is not None and d < half[-1]["high_s"] for d in delays
            )


def test_many_servers_and_tasks_are_sampled(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, WIDE))
    mecsim("report", "results.db")
    assert (tmp_path / "report.html").stat().st_size < 500_000
    [detail] = read_report_data(tmp_path / "report.html")["details"][0]["policies"]
    shown = [server["utilization"] for server in decode_table(detail["load"])]
    [extremes] = query_rows(tmp_path / "results.db", "SELECT max(utilization), min(utilization) FROM nodes")
    assert len(shown) == 32
    assert (shown[0], shown[-1]) == pytest.approx(extremes)
    sql = "SELECT count(*) FROM parts GROUP BY node ORDER BY sum(compute_s) DESC LIMIT 32"
    assert sum(bar["tasks"] for bar in decode_table(detail["schedule"])) == sum(
        n for (n,) in query_rows(tmp_path / "results.db", sql)
    )


def test_long_sweep_has_all_means_and_spread_details(mecsim, tmp_path):
    seeds = list(range(1, 161))
    options = ["--set", f"sweep.seed={seeds}", "--set", "duration=1 s", "--set", "cells.0.edge.count=32"]
    mecsim("run", write_file(tmp_path, QUEUE), *options, "--policy=edge", "--policy=random")
    mecsim("report", "results.db")
    data = read_report_data(tmp_path / "report.html")
    detailed = sorted(point["point"] for point in data["details"])
    assert len(decode_table(data["comparison"])) == 2 * len(seeds)
    assert 20 < len(detailed) < len(seeds)
    assert set(range(0, len(seeds), 8)) <= set(detailed)
    assert (tmp_path / "report.html").stat().st_size < 4 << 20
