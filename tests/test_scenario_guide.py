"""Tests `mecsim check` on the first scenario of docs/scenario.md, against the page and against a run."""

import re

import pytest
from conftest import ROOT, query_rows

CODE_BLOCKS = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs" / "scenario.md").read_text(), re.S)


@pytest.fixture
def scenario(tmp_path):
    path = tmp_path / "first.yaml"
    path.write_text(CODE_BLOCKS[0])
    return path


def test_check_output_matches_guide(mecsim, scenario):
    expected_output = next(block for block in CODE_BLOCKS if "Saturated" in block)
    assert expected_output in mecsim("check", scenario, "--set", "workloads.frame.arrivals.poisson=0.3/s").stdout


def test_predicted_load_matches_measured_utilization(mecsim, scenario, tmp_path):
    predicted = dict(re.findall(r"^ +(\w+)(?: \(up\))? +([\d.]+)%$", mecsim("check", scenario).stdout, re.M))
    mecsim("run", scenario, "--set", "duration=20000 s", "--log", "summary", "--policy", "edge", "--policy", "cloud")
    database = tmp_path / "results.db"
    for node in ("edge0", "cloud0"):
        [(measured,)] = query_rows(database, "SELECT max(utilization) FROM nodes WHERE node = ?", node)
        assert 100 * measured == pytest.approx(float(predicted[node]), rel=0.03)
    for link in ("radio0", "uplink0"):
        [(measured,)] = query_rows(database, "SELECT max(utilization) FROM links WHERE link LIKE ?", link + "%")
        assert 100 * measured == pytest.approx(float(predicted[link]), rel=0.03)
