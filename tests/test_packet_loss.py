"""On the flow model, `packet_loss` limits each transfer to MSS / RTT x sqrt(3 / 2p)."""

import pytest
from conftest import query_rows
from random_scenarios import write_scenario


def compute_limit_bps(round_trip_s, loss_probability):
    return 1448 * 8 / round_trip_s * (1.5 / loss_probability) ** 0.5


def run_uploads(mecsim, tmp_path, radio, uplink, pins):
    """Returns the upload time of one simultaneous 80 Mbit task for each of `pins`."""
    node = {"speed": "1 GHz"}
    scenario = {
        "cells": [{"devices": node, "edge": node, "radio": radio, "uplink": uplink}],
        "cloud": node,
        "workloads": [{"task": {"size": "80 Mbit", "work": "1 cycles", "pin": pin}} for pin in pins],
        "policies": ["greedy"],
    }
    mecsim("run", write_scenario(scenario, tmp_path / "scenario.yaml"))
    return [
        upload_s for (upload_s,) in query_rows(tmp_path / "results.db", "SELECT upload_s FROM parts ORDER BY job_id")
    ]


def test_losses_and_latencies_of_route_combine(mecsim, tmp_path):
    link = {"rate": "100 Mbps", "latency": "10 ms", "packet_loss": 0.1}
    expected_s = 80e6 / compute_limit_bps(0.04, 1 - 0.9**2) + 0.02
    assert run_uploads(mecsim, tmp_path, link, link, ["cloud"]) == [pytest.approx(expected_s)]


def test_limited_transfer_leaves_capacity_to_others(mecsim, tmp_path):
    uplink = {"rate": "100 Mbps", "latency": "10 ms", "packet_loss": 0.01}
    limit_bps = compute_limit_bps(0.02, 0.01)
    assert run_uploads(mecsim, tmp_path, {"rate": "100 Mbps"}, uplink, ["cloud", "edge"]) == pytest.approx(
        [80e6 / limit_bps + 0.01, 80e6 / (100e6 - limit_bps)]
    )


def test_limit_above_fair_share_has_no_effect(mecsim, tmp_path):
    radio = {"rate": "10 Mbps", "latency": "10 ms", "packet_loss": 0.01}
    assert run_uploads(mecsim, tmp_path, radio, {"rate": "1 Gbps"}, ["edge"] * 2) == pytest.approx([16.01] * 2)
