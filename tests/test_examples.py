"""Every shipped scenario runs, and some match independent results."""

import re

import pytest
from conftest import ROOT, query_rows

SCENARIOS = ROOT / "scenarios"
LEARNERS = "dqn|ranker|hierarchical|static|select"


@pytest.mark.parametrize("scenario", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
def test_example_runs(mecsim, tmp_path, scenario):
    """Shortened to 20 s of simulated time and two training episodes."""
    text = scenario.read_text()
    settings = ["replications=1", "episodes=1", "network=flow"]
    settings += ["duration=20 s"] if re.search(r"^duration", text, re.M) else []
    entries = text[text.index("\npolicies:") :]
    labels = re.findall(rf"name: (?:{LEARNERS}), label: ([\w-]+)|(?<![\w-])({LEARNERS})(?![\w.-]|, label)", entries)
    settings += [f"policies.{label or name}.train_episodes=2" for label, name in labels]
    mecsim("check", scenario)
    mecsim("run", scenario, "--log=summary", *(f"--set={setting}" for setting in settings))
    # A sweep may include a point with so little capacity that every job is dropped.
    sql = "SELECT DISTINCT max(done + late) > 0 FROM summary GROUP BY policy"
    assert query_rows(tmp_path / "results.db", sql) == [(1,)]


def test_stream_mean_delay_matches_simgrid(mecsim, tmp_path):
    mecsim("run", SCENARIOS / "stream.yaml", "--log=summary", "--set=duration=10000 s")
    assert query_rows(tmp_path / "results.db", "SELECT mean_delay_s FROM summary") == [
        (pytest.approx(0.219, rel=0.01),)
    ]


@pytest.mark.parametrize("devices", [16, 32])
def test_greedy_meets_bound_without_contention(mecsim, tmp_path, devices):
    mecsim("run", SCENARIOS / "partial-offloading.yaml", "--policy=greedy", f"--set=cells.0.devices.count={devices}")
    for reward, bound in query_rows(tmp_path / "results.db", "SELECT mean_reward, reward_bound FROM summary"):
        assert reward == pytest.approx(bound, abs=1e-9)
        assert bound == pytest.approx(0.596, abs=0.01)


@pytest.mark.parametrize(
    ("setting", "resource"), [("cells.0.edge.speed=1 MHz", "edge"), ("cells.0.radio.rate=1 Mbps", r"radio\d \(up\)")]
)
def test_overload_is_predicted_and_names_resource(mecsim, setting, resource):
    arguments = [SCENARIOS / "stream.yaml", f"--set={setting}", "--set=backlog_limit=5000"]
    assert re.search(f"Saturated: the backlog at {resource}", mecsim("check", *arguments).stdout)
    assert re.search(f"overloaded.* is at {resource}", mecsim("run", *arguments, status=1).stderr)
