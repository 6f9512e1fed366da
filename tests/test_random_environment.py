"""The distributions of shadowing, fading, positions and the initial state of faults."""

from math import exp, log10
from statistics import mean, stdev

import pytest
from conftest import query_rows
from random_scenarios import write_scenario

SIZE_BITS = 1e3
BANDWIDTH_HZ = 1e6


def create_scenario(radio, **keys):
    """Returns a scenario with one short upload. At 100 m its mean SNR is 1 W x 1e-4 / 100^3 / 1e-13 W = 1000."""
    channel = {"bandwidth": "1 MHz", "transmit_power": "1 W", "reference_loss": "40 dB", "noise": "1e-13 W"}
    return {
        "cells": [{"positions": {"at": [["0 m", "0 m"]]}, "radio": channel | radio, "edge": {"speed": "1 GHz"}}],
        "devices": {"speed": "1 GHz", "positions": {"at": [["100 m", "0 m"]]}},
        "workloads": [{"task": {"size": "1000 bit", "work": "1 cycles"}}],
        "policies": ["edge"],
    } | keys


@pytest.fixture
def measure_gains(mecsim, tmp_path):
    """Returns a function that runs a scenario, and returns each upload's SNR relative to 1000."""

    def run_and_invert_capacity(scenario):
        database = tmp_path / f"{len(list(tmp_path.glob('*.db')))}.db"
        mecsim("run", write_scenario(scenario, tmp_path / "scenario.yaml"), "-o", database, "-j", 1)
        rows = query_rows(database, "SELECT upload_s FROM parts ORDER BY run_id, job_id")
        return [(2 ** (SIZE_BITS / upload_s / BANDWIDTH_HZ) - 1) / 1000 for (upload_s,) in rows]

    return run_and_invert_capacity


def test_shadowing_has_given_deviation(measure_gains):
    gains_db = [10 * log10(gain) for gain in measure_gains(create_scenario({"shadowing": "6 dB"}, episodes=4000))]
    assert mean(gains_db) == pytest.approx(0, abs=0.3)
    assert stdev(gains_db) == pytest.approx(6, rel=0.04)


def test_rayleigh_fading_gain_is_exponential_with_mean_1(measure_gains):
    gains = measure_gains(create_scenario({"fading": "rayleigh"}, episodes=4000))
    assert mean(gains) == pytest.approx(1, rel=0.05)
    for threshold in 0.1, 0.5, 1, 2, 3:
        assert mean(gain > threshold for gain in gains) == pytest.approx(exp(-threshold), abs=0.025)


@pytest.mark.parametrize("owner", ["station", "device"])
def test_random_positions_are_drawn_for_each_replication(measure_gains, owner):
    # The distance is uniform from 50 m to 150 m, and the gain is (100 m / distance)^3.
    scenario = create_scenario({}, replications=150, episodes=2)
    group = scenario["devices"] if owner == "device" else scenario["cells"][0]
    group["positions"] = {"random": ["100 m", "0 m"], "origin": ["50 m" if owner == "device" else "150 m", "0 m"]}
    distances_m = [100 / gain ** (1 / 3) for gain in measure_gains(scenario)]
    assert distances_m[::2] == distances_m[1::2]
    assert 50 <= min(distances_m) < 55 and 145 < max(distances_m) <= 150
    assert stdev(distances_m) == pytest.approx(100 / 12**0.5, rel=0.12)

    group["positions"]["seed"] = 7
    scenario["replications"] = 3
    assert len({*measure_gains(scenario | {"seed": 1}), *measure_gains(scenario | {"seed": 2})}) == 1


def test_random_waypoint_starts_in_stationary_state(measure_gains):
    # On a line, the stationary density is 6x(1 - x). Its deviation is sqrt(1 / 20), where the uniform one's is 0.29.
    scenario = create_scenario({}, episodes=10, replications=150)
    scenario["devices"] |= {
        "positions": {"random": ["100 m", "0 m"], "origin": ["50 m", "0 m"]},
        "movement": {"random_waypoint": {"speed": "1 m/s", "area": [["50 m", "0 m"], ["150 m", "0 m"]]}},
    }
    assert stdev(100 / gain ** (1 / 3) for gain in measure_gains(scenario)) == pytest.approx(100 / 20**0.5, rel=0.05)


@pytest.mark.parametrize(("repair", "expected"), [({"mean_time_to_repair": "1 h"}, 0.25), ({}, 0)])
def test_links_start_in_stationary_state(mecsim, tmp_path, repair, expected):
    fault = {"link": "radio0", "mean_time_to_failure": "3 h"} | repair
    mecsim("run", write_scenario(create_scenario({}, episodes=2000, faults=[fault]), tmp_path / "scenario.yaml"))
    sql = "SELECT count(*) / 2000.0 FROM incidents WHERE kind = 'link_down' AND time_s = 0"
    assert query_rows(tmp_path / "results.db", sql) == [(pytest.approx(expected, rel=0.12),)]
