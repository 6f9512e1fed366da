"""`mecsim optimize`, against Erlang's C formula and full sweeps. tests/bench/search.py has the larger experiments."""

import json
import shutil
import signal

import pytest
from conftest import query_rows
from python_package import mecsim as package
from study_support import read_all_tables, start_program, wait_until, write_file
from test_studies import MPI, needs_mpi

CORES = "cells.0.edge.cores"
# M/M/c with an offered load of 6.5.
QUEUE = """\
duration: 60 s
warmup: 5 s
replications: 3
cells: [{edge: {speed: 1 GHz, price_per_core_hour: 360}}]
workloads:
  - {name: w, from: controller, arrivals: {poisson: 65/s}, task: {work: {exponential: 100 Mcycles}},
     slo: {mean_delay: 170 ms}}
policies: [edge]
sweep: {cells.0.edge.cores: {from: 1, to: 128}}
"""

# The device is too slow, and the cloud is dearer than three edge servers.
TIERS = """\
duration: 100 s
replications: 3
cells:
  - devices: {speed: 100 MHz}
    radio: {rate: 1 Gbps}
    edge: {speed: 1 GHz, price_per_hour: 36, capacitance: 1e-27, carbon_intensity: 400 g/kWh}
    uplink: {rate: 1 Gbps, price_per_gb: 100}
cloud: {speed: 10 GHz, sharing: none, energy: 5 nJ/cycle, carbon_intensity: 10 g/kWh}
workloads: [{arrivals: {poisson: 10/s}, task: {size: 100 kB, work: 200 Mcycles}, slo: {p90_delay: 700 ms}}]
policies: [local, cloud, edge]
sweep:
  cells.0.edge.count: [4, 1, 3, 2]
  cells.0.edge.speed: [1 GHz, 500 MHz]
"""


def compute_mean_delay_s(core_count, load=6.5, service_s=0.1):
    blocking = 1.0
    for count in range(1, core_count + 1):
        blocking = load * blocking / (count + load * blocking)
    waiting = blocking / (1 - load / core_count * (1 - blocking))
    return service_s * (1 + waiting / (core_count - load))


@pytest.fixture
def optimize(mecsim, tmp_path):
    def run_search(text, *options, status=0):
        return json.loads(mecsim("optimize", write_file(tmp_path, text), "--json", *options, status=status).stdout)

    return run_search


def test_answer_is_that_of_erlang_c(optimize, tmp_path):
    expected = next(count for count in range(7, 129) if compute_mean_delay_s(count) <= 0.17)
    answer = optimize(QUEUE, "--minimize", "cost")
    assert (answer["point"], answer["policy"]) == ({CORES: expected}, "edge")
    assert answer["value"] == pytest.approx(expected * 5.5)
    assert any("monotonic" in note and CORES in note for note in answer["assumptions"])
    database = tmp_path / "results.db"
    assert query_rows(database, "SELECT count(*) FROM runs") == [(answer["run_count"],)]
    assert answer["run_count"] <= 128 * 3 / 5
    # The verdict is that of replications on which no decision was based.
    sql = """SELECT verdict, replications, (SELECT count(*) FROM runs WHERE replication >= 1000)
             FROM searches JOIN slo_results USING (study_id, point, policy)"""
    [(verdict, replication_count, fresh_count)] = query_rows(database, sql)
    assert verdict == "pass" and replication_count == fresh_count >= 3


@pytest.mark.parametrize(
    ("quantity", "column"), [("cost", "cost"), ("energy", "total_energy_j"), ("carbon", "carbon_g")]
)
def test_answer_is_that_of_the_full_sweep(mecsim, optimize, tmp_path, quantity, column):
    mecsim("run", write_file(tmp_path, TIERS), "-o", "full.db", "--log", "summary")
    sql = f"""SELECT policy, avg({column}) AS mean FROM summary JOIN slo_results USING (point, policy)
              WHERE verdict = 'pass' GROUP BY point, policy ORDER BY mean"""
    policy, value = query_rows(tmp_path / "full.db", sql)[0]
    answer = optimize(TIERS, "--minimize", quantity)
    assert (answer["policy"], answer["value"]) == (policy, pytest.approx(value, rel=0.05))


def test_without_a_passing_point_it_names_the_nearest(mecsim, optimize):
    options = ("--set", f"sweep.{CORES}={{from: 1, to: 7}}", "--set", "backlog_limit=500")
    answer = optimize(QUEUE, *options, status=3)
    assert (answer["status"], answer["point"]) == ("none", {CORES: 7})
    result = mecsim("optimize", "s.yaml", *options, status=3)
    assert "nearest" in result.stdout and result.stderr.count("\n") == 1 and "widen the sweep" in result.stderr


def test_results_do_not_depend_on_threads_or_interruptions(mecsim, optimize, tmp_path):
    scenario = QUEUE.replace("60 s", "300 s")
    expected = optimize(scenario, "-j", "1", "-o", "whole.db")
    with start_program(tmp_path, "optimize", "s.yaml", "-j", "3") as process:
        wait_until(tmp_path / "results.db", "SELECT count(*) >= 2 FROM runs WHERE status = 'done'")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0 or "--resume" in process.stderr.read()
    shutil.copy(tmp_path / "results.db", tmp_path / "partial.db")
    assert optimize(scenario, "--resume", "-j", "3") == expected
    assert read_all_tables(tmp_path / "results.db") == read_all_tables(tmp_path / "whole.db")
    mecsim("merge", "-o", "partial.db", "results.db")
    assert read_all_tables(tmp_path / "partial.db") == read_all_tables(tmp_path / "whole.db")


@needs_mpi
def test_cluster_stores_the_same_search(optimize, tmp_path):
    expected = optimize(TIERS, "-o", "single.db")
    with start_program(tmp_path, "optimize", "s.yaml", "--json", **MPI) as process:
        output, errors = process.communicate(timeout=120)
    assert (process.returncode, json.loads(output)) == (0, expected), errors
    assert read_all_tables(tmp_path / "results.db") == read_all_tables(tmp_path / "single.db")


def test_search_that_reached_its_run_limit_resumes(optimize, tmp_path):
    limited = optimize(QUEUE, "--max-runs", "2")
    assert limited["point"][CORES] > 8 and any("--max-runs" in note for note in limited["assumptions"])
    assert optimize(QUEUE, "--resume")["point"] == {CORES: 8}
    assert query_rows(tmp_path / "results.db", "SELECT count(*) FROM studies") == [(1,)]


def test_huge_sweep_is_checked_searched_repeated_and_reported(mecsim, optimize, tmp_path):
    scenario = QUEUE.replace("to: 128}", "to: 1000}, cells.0.edge.speed: {from: 500 MHz, to: 1500 MHz}")
    write_file(tmp_path, scenario)
    assert "mecsim optimize" in mecsim("run", "s.yaml", status=2).stderr
    assert "use `optimize`" in mecsim("check", "s.yaml").stdout
    # Five cores cannot carry the load below 1.3 GHz, and speed is free.
    assert optimize(scenario, "--set", "duration=25 s", "--max-runs", "100")["point"][CORES] in range(5, 10)
    [(run_id,)] = query_rows(tmp_path / "results.db", "SELECT max(run_id) FROM runs")
    mecsim("repeat", "results.db", run_id)
    mecsim("repeat", "results.db", run_id + 1)
    mecsim("report", "results.db", "--study", "1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "workloads.w.slo=null"], "no workload has a service level objective; add one"),
        (["--minimize", "carbon"], "no carbon to minimize; give a server `carbon_intensity`"),
        (["--minimize", "energy"], "no energy to minimize"),
        (["--minimize", "delay"], "takes cost, energy or carbon"),
        (["--set", "sweep.seed=[1, 2]"], "cannot choose `seed`"),
        (["--set", "sweep.policies=[[edge], [edge, random]]"], "as many policies at every point"),
    ],
)
def test_invalid_search_stores_nothing(mecsim, tmp_path, options, message):
    assert message in mecsim("optimize", write_file(tmp_path, QUEUE), *options, status=2).stderr
    assert not (tmp_path / "results.db").exists()


def test_python_returns_the_answer_and_requires_objectives(tmp_path):
    path, database = tmp_path / write_file(tmp_path, QUEUE), tmp_path / "results.db"
    optimum = package.optimize(path, output=database)
    assert (optimum.passes, optimum.point, optimum.policy) == (True, {CORES: 8}, "edge")
    assert optimum.results.study_id == 1 and len(optimum.results.slo_results) > 1
    assert not package.optimize(path, output=database, overrides={f"sweep.{CORES}": [1, 2]}).passes
    package.run(path, output=database, overrides={CORES: 16}, log="summary", require_slo=True)
    with pytest.raises(package.SloUnmet, match="1 fail"):
        package.run(path, output=database, overrides={CORES: 6}, log="summary", require_slo=True)
