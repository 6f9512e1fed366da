"""Idle energy, utilization and load are measured from `warmup` to `duration`, and the energy of jobs whole."""

import pytest
from conftest import query_rows

# The upload takes 10 s and 1 J. The task then runs on edge0 from 10 s to 30 s, for 20 J.
SCENARIO = """
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 1 Mbps, energy: 100 nJ/bit}
    edge: {count: 2, speed: 1 GHz, energy: 1 nJ/cycle, idle_power: 5 W}
workloads: [{task: {size: 10 Mbit, work: 20 Gcycles}}]
policies: [edge]
"""


@pytest.mark.parametrize(
    ("settings", "window_s", "sending_s", "busy_s", "job_energy_j"),
    [
        ([], 30, 10, 20, 21),
        (["duration=4 s"], 4, 4, 0, 21),
        (["duration=16 s"], 16, 10, 6, 21),
        (["duration=50 s"], 50, 10, 20, 21),
        (["duration=16 s", "stop=20 s"], 16, 10, 6, 11),
        (["duration=50 s", "stop=20 s"], 20, 10, 10, 11),
    ],
)
def test_usage_is_measured_in_window(mecsim, tmp_path, settings, window_s, sending_s, busy_s, job_energy_j):
    (tmp_path / "scenario.yaml").write_text(SCENARIO)
    mecsim("run", "scenario.yaml", *(word for setting in ["episodes=2", *settings] for word in ("--set", setting)))
    database = tmp_path / "results.db"
    assert query_rows(database, "SELECT measured_s, total_energy_j, load_std_s FROM summary") == [
        pytest.approx((2 * window_s, 2 * (10 * window_s + job_energy_j), busy_s / 2))
    ]
    assert query_rows(database, "SELECT busy_s, utilization FROM nodes WHERE node = 'edge0'") == [
        pytest.approx((2 * busy_s, busy_s / window_s))
    ]
    assert query_rows(database, "SELECT utilization FROM links WHERE direction = 'up'") == [
        pytest.approx((sending_s / window_s,))
    ]
