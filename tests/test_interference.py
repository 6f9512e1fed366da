"""Interference against a direct evaluation of its formula, hexagonal layouts, frequency reuse and Rician fading."""

import re
from itertools import combinations, pairwise
from math import dist, sqrt

import numpy as np
import pytest
from conftest import query_rows
from random_scenarios import write_scenario

BANDWIDTH_HZ, NOISE_W, REFERENCE_GAIN = 1e6, 1e-13, 1e-4
DEVICE_POWER_W, STATION_POWER_W = 0.2, 1
SIZE_BITS, RESULT_BITS = 1e6, 1.5e6
RADIO = {
    "bandwidth": f"{BANDWIDTH_HZ} Hz",
    "noise": f"{NOISE_W} W",
    "reference_loss": "40 dB",
    "transmit_power": f"{DEVICE_POWER_W} W",
    "station_power": f"{STATION_POWER_W} W",
}


def format_points(points):
    return {"at": [[f"{x} m", f"{y} m"] for x, y in points]}


def run_scenario(mecsim, tmp_path, cells, **keys):
    scenario = {
        "cells": [{"edge": {"speed": "1 GHz", "sharing": "none"}} | cells],
        "workloads": [{"from": "controller", "task": {"work": "1 Mcycles"}}],
        "policies": ["edge"],
    }
    mecsim("run", write_scenario(scenario | keys, tmp_path / "scenario.yaml"))
    return tmp_path / "results.db"


def integrate_rates(gains, device_cells, devices, start_times, end_times, *, is_uplink):
    """Returns the bits that the formula gives each transfer between its recorded times."""
    bits, times = np.zeros(len(devices)), np.unique([start_times, end_times])
    for start_time, end_time in pairwise(times):
        active = np.flatnonzero((start_times <= start_time) & (start_time < end_times))
        cells = device_cells[devices[active]]
        if is_uplink:
            senders = np.unique(devices[active])
            sender_cells = device_cells[senders]
            powers = DEVICE_POWER_W / np.bincount(sender_cells)[sender_cells]
            interference = powers @ (gains[np.ix_(senders, cells)] * (sender_cells[:, None] != cells))
        else:
            stations = np.unique(cells)
            interference = STATION_POWER_W * (gains[np.ix_(devices[active], stations)] * (cells[:, None] != stations))
            interference = interference.sum(axis=1)
        signal = (DEVICE_POWER_W if is_uplink else STATION_POWER_W) * gains[devices[active], cells]
        rates = BANDWIDTH_HZ * np.log2(1 + signal / (NOISE_W + interference)) / np.bincount(cells)[cells]
        bits[active] += rates * (end_time - start_time)
    return bits


@pytest.mark.parametrize(
    ("cell_count", "radio_keys", "arrivals", "max_error", "max_mean_error"),
    [
        (30, {}, {"poisson": "0.4/s"}, 1e-6, 1e-6),
        (250, {"interference_tolerance": 0}, {"poisson": "0.4/s"}, 1e-6, 1e-6),
        (250, {}, {"poisson": "0.4/s"}, 0.05, 0.01),
        (250, {}, {"poisson": "0.02/s"}, 0.05, 0.01),
        (250, {}, {"at": ["0 s"]}, 0.05, 0.01),
    ],
    ids=["small", "large_exact", "large_busy", "large_sparse", "large_burst"],
)
def test_rates_match_formula(mecsim, tmp_path, cell_count, radio_keys, arrivals, max_error, max_mean_error):
    rng, side_m = np.random.default_rng(cell_count), 250 * sqrt(cell_count)
    stations, positions = rng.uniform(0, side_m, (cell_count, 2)), rng.uniform(0, side_m, (2 * cell_count, 2))
    task = {"size": f"{SIZE_BITS} bit", "result": f"{RESULT_BITS} bit", "work": "1 Mcycles"}
    database = run_scenario(
        mecsim,
        tmp_path,
        {"positions": format_points(stations), "radio": RADIO | {"channel": 1} | radio_keys},
        duration="3 s",
        devices={"speed": "1 GHz", "positions": format_points(positions)},
        workloads=[{"arrivals": arrivals, "task": task}],
    )
    sql = """SELECT CAST(substr(source, 7) AS INTEGER), arrival_s, start_s, p.finish_s, end_s
             FROM jobs JOIN parts p USING (job_id)"""
    devices, arrival, start, finish, end = np.array(query_rows(database, sql)).T
    assert len(devices) > 20
    gains = REFERENCE_GAIN * np.maximum(1, np.linalg.norm(positions[:, None] - stations, axis=2)) ** -3.0
    arguments = gains, gains.argmax(axis=1), devices.astype(int)
    for ratios in (
        integrate_rates(*arguments, arrival, start, is_uplink=True) / SIZE_BITS,
        integrate_rates(*arguments, finish, end, is_uplink=False) / RESULT_BITS,
    ):
        assert abs(ratios - 1).max() < max_error
        assert abs(ratios - 1).mean() < max_mean_error


def test_approximation_keeps_shadowing(mecsim, tmp_path):
    """Sources beyond the nearest cells keep their own shadowing: under `full_buffer` only the tables differ."""
    radio = RADIO | {"channel": 1, "interference": "full_buffer", "shadowing": "8 dB", "sharing": "none"}
    database = run_scenario(
        mecsim,
        tmp_path,
        {"count": 127, "positions": {"hexagonal": "200 m"}, "radio": radio},
        devices={"count": 200, "speed": "1 GHz", "positions": {"random": ["1 km", "1 km"]}},
        workloads=[{"task": {"result": "1 Mbit", "work": "1 Mcycles"}}],
        sweep={"cells.0.radio.interference_tolerance": [0, 0.02]},
    )
    times_s = np.reshape(query_rows(database, "SELECT download_s FROM parts ORDER BY run_id, job_id"), (2, -1))
    assert 0 < abs(times_s[1] / times_s[0] - 1).max() < 0.01


@pytest.mark.parametrize("reuse", [3, 4, 5, 7, 12])
def test_hexagonal_reuse_separates_cochannel_cells(mecsim, tmp_path, reuse):
    cells = {"count": 61, "positions": {"hexagonal": "500 m"}, "radio": RADIO | {"frequency_reuse": reuse}}
    rows = query_rows(run_scenario(mecsim, tmp_path, cells), "SELECT x_m, y_m, channel FROM cells ORDER BY cell")
    pairs = [(dist(a[:2], b[:2]) / 500, a[2] == b[2]) for a, b in combinations(rows, 2)]
    assert rows[0][:2] == (0, 0)
    assert min(pairs)[0] == pytest.approx(1)
    assert sum(distance < 1.01 for distance, _ in pairs) == 156  # 9k² + 3k edges in k = 4 complete rings
    assert {channel for *_, channel in rows} == set(range(1, reuse + 1))
    reuse_distance = min(distance for distance, is_cochannel in pairs if is_cochannel)
    assert reuse_distance > 1.7 if reuse == 5 else reuse_distance == pytest.approx(sqrt(reuse))


def test_two_channels_form_checkerboard(mecsim, tmp_path):
    cells = {"count": 16, "positions": {"grid": "100 m"}, "radio": RADIO | {"frequency_reuse": 2}}
    rows = query_rows(run_scenario(mecsim, tmp_path, cells), "SELECT channel FROM cells ORDER BY cell")
    assert rows == [(1 + (row + column) % 2,) for row in range(4) for column in range(4)]


@pytest.mark.parametrize("k_factor", [0, 3, 20])
def test_rician_gain_has_expected_moments(mecsim, tmp_path, k_factor):
    database = run_scenario(
        mecsim,
        tmp_path,
        {"positions": format_points([(0, 0)]), "radio": RADIO | {"fading": {"rician": k_factor}, "sharing": "none"}},
        devices={"speed": "1 GHz", "positions": format_points([(100, 0)] * 8000)},
        workloads=[{"task": {"size": "1 bit", "work": "1 Mcycles"}}],
    )
    mean_snr = DEVICE_POWER_W * REFERENCE_GAIN * 100**-3 / NOISE_W
    gains = 10 ** (np.array(query_rows(database, "SELECT upload_sinr_db FROM parts")) / 10) / mean_snr
    assert gains.mean() == pytest.approx(1, rel=0.04)
    assert gains.var() == pytest.approx((2 * k_factor + 1) / (k_factor + 1) ** 2, rel=0.1)


@pytest.mark.parametrize(("transmit_queue", "longest_queue"), [("none", "radio0 (up)"), ("fifo", "device0 (transmit")])
def test_overload_of_one_device_is_predicted_and_named(mecsim, tmp_path, transmit_queue, longest_queue):
    """Each device offers 4 Mbps, and device0 another 8 Mbps, to its own 8 Mbps."""
    radio = {"rate": "8 Mbps", "sharing": "per_device", "transmit_queue": transmit_queue}
    task = {"size": "1 Mbit", "work": "1 Mcycles"}
    scenario = {
        "duration": "1000 s",
        "backlog_limit": 200,
        "cells": [{"devices": {"count": 4, "speed": "1 GHz"}, "radio": radio, "edge": {"speed": "1 GHz"}}],
        "workloads": [
            {"arrivals": {"poisson": "4/s"}, "task": task},
            {"from": "device0", "arrivals": {"poisson": "8/s"}, "task": task},
        ],
        "policies": ["edge"],
    }
    path = write_scenario(scenario, tmp_path / "scenario.yaml")
    assert re.search(r"radio0 \(up\) +150%", mecsim("check", path).stdout)
    assert f"is at {longest_queue}" in mecsim("run", path, status=1).stderr
