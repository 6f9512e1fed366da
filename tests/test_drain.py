"""A long drain with moving devices is quick, keeps the results of jobs, and can be interrupted."""

import signal
import subprocess

import pytest
from conftest import PROGRAM, query_rows

MOVING_DEVICES = """
cells:
  count: 9
  positions: {grid: 200 m}
  radio: {bandwidth: 1 MHz, shadowing: 4 dB, fading: rayleigh}
  edge: {speed: 1 GHz, sharing: none}
mec_links: {rate: 1 Gbps, latency: 5 ms, layout: mesh}
handover: {interruption: 0 s}
devices:
  count: 5
  speed: 1 Hz
  positions: {random: [400 m, 400 m]}
  movement: {random_waypoint: {speed: 5 m/s}}
"""


def test_idle_devices_are_not_updated_during_long_drain(mecsim, tmp_path):
    (tmp_path / "scenario.yaml").write_text(MOVING_DEVICES + "workloads: {task: {work: 1 Gcycles}}\npolicies: [local]")
    mecsim("run", "scenario.yaml")
    database = tmp_path / "results.db"
    assert query_rows(database, "SELECT done, mean_delay_s FROM summary") == [(5, 1e9)]
    assert 0 < query_rows(database, "SELECT max(time_s) FROM incidents")[0][0] < 2000


def test_paused_devices_receive_results_as_if_never_paused(mecsim, tmp_path):
    workloads = "workloads: {task: {size: 1 MB, work: {uniform: [1500 Gcycles, 4000 Gcycles]}, result: 5 MB}}"
    (tmp_path / "scenario.yaml").write_text(MOVING_DEVICES + workloads + "\npolicies: [edge]\nepisodes: 2")
    mecsim("run", "scenario.yaml", "-o", "paused.db")
    mecsim("run", "scenario.yaml", "-o", "unpaused.db", "--set", "duration=5000 s")
    jobs_sql, count_sql = "SELECT job_id, delay_s, energy_j FROM jobs ORDER BY 1", "SELECT count(*) FROM incidents"
    assert query_rows(tmp_path / "paused.db", count_sql)[0][0] < query_rows(tmp_path / "unpaused.db", count_sql)[0][0]
    expected = query_rows(tmp_path / "unpaused.db", jobs_sql)
    assert query_rows(tmp_path / "paused.db", jobs_sql) == [pytest.approx(row, rel=1e-12) for row in expected]


# Each needs days of CPU time, and has no decision after time 0.
ENDLESS_SCENARIOS = {
    "transfer": MOVING_DEVICES + "workloads: {task: {size: 1e18 bit, work: 1 cycles}}\npolicies: [edge]",
    "resumed-device": MOVING_DEVICES + "workloads: {task: {work: 1e23 cycles, result: 1 kB}}\npolicies: [edge]",
    "training": MOVING_DEVICES + "duration: 1e12 s\nworkloads: {task: {work: 1 cycles}}\npolicies: [select]",
}


@pytest.mark.parametrize(
    ("name", "signal_number"),
    [("transfer", signal.SIGINT), ("resumed-device", signal.SIGTERM), ("training", signal.SIGINT)],
)
def test_signal_stops_run_that_has_no_decisions(tmp_path, name, signal_number):
    (tmp_path / "scenario.yaml").write_text(ENDLESS_SCENARIOS[name])
    command = [PROGRAM, "run", "scenario.yaml", "--log", "summary"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(timeout=1)
            process.send_signal(signal_number)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 1 and "interrupted" in errors, errors
