"""Tests the TCP correction in complete runs of the flow model."""

import pytest
from conftest import query_rows

COMPETING_TRANSFERS_SCENARIO = """
tcp: {correction: true}
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 100 Mbps, latency: 10 ms}
    edge: {speed: 1 GHz}
    uplink: {rate: 20 Mbps, latency: 10 ms}
cloud: {speed: 1 GHz}
workloads:
  - {name: far, task: {size: 14.6 MB, work: 1 Mcycles, pin: cloud0}}
  - {name: near, arrivals: {at: [0 s, 2 s]}, task: {size: 146 kB, work: 1 Mcycles, pin: edge0}}
policies: [greedy]
"""


def test_competing_transfer_exceeds_fair_rate_only_until_window_is_full(mecsim, tmp_path):
    (tmp_path / "s.yaml").write_text(COMPETING_TRANSFERS_SCENARIO)
    mecsim("run", "s.yaml")
    delays = [delay for (delay,) in query_rows(tmp_path / "results.db", "SELECT delay_s FROM jobs ORDER BY job_id")]
    packet_bits = 1502 * 8
    edge_upload_s = 100 * packet_bits / 80e6
    # The cloud transfer initially gets half of the radio, 30 Mbps above its fair rate. By 2 s it is limited to 20 Mbps.
    contention_delay_s = 30e6 * edge_upload_s / 80e6
    cloud_upload_s = 10_000 * packet_bits / 20e6 + packet_bits / 100e6
    assert delays == pytest.approx(
        [cloud_upload_s + 0.021, edge_upload_s + contention_delay_s + 0.011, edge_upload_s + 0.011], abs=1e-9
    )
