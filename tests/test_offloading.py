"""The offloading agents: that they learn on short budgets, the order of waiting tasks, and agent files."""

import json

import numpy as np
import pytest
from conftest import ROOT, query_rows
from safetensors import safe_open

PARTIAL = ROOT / "scenarios" / "partial-offloading.yaml"
BUSY = ROOT / "scenarios" / "busy-cells.yaml"
BATCH = ROOT / "scenarios" / "shared-batch.yaml"

# Each task can run only on the edge. Its upload takes 1 s alone, and its computation 1 ms.
QUEUE = """
cells: [{devices: {count: 3, speed: 1 GHz}, radio: {rate: 8 Mbps}, edge: {speed: 1 GHz}}]
workloads:
  - {name: a, from: [device0], deadline: 9 s, task: &task {size: 1 MB, work: 1 Mcycles, pin: edge}}
  - {name: b, from: [device1], deadline: 5 s, task: *task}
  - {name: c, from: [device2], deadline: 0.4 s, on_deadline: drop, arrivals: {at: [0.5 s]}, task: *task}
"""


def format_overrides(*settings):
    return [word for setting in settings for word in ("--set", setting)]


@pytest.fixture
def run_rewards(mecsim, tmp_path):
    """Runs one replication of the given policies, and returns the mean reward of each by label."""

    def run(scenario, policies, *settings):
        (tmp_path / "results.db").unlink(missing_ok=True)
        mecsim(
            "run", scenario, "-j", 1, *format_overrides("replications=1", f"policies={json.dumps(policies)}", *settings)
        )
        return dict(query_rows(tmp_path / "results.db", "SELECT policy, mean_reward FROM summary"))

    return run


def test_agents_on_observations_approach_the_optimum_without_sharing(run_rewards, tmp_path):
    learners = [
        {"name": name, "inputs": "observation", "train_episodes": 2500} for name in ("hierarchical", "static", "select")
    ]
    published = {**learners[0], "label": "published", "as_published": True}
    actual = run_rewards(PARTIAL, ["greedy", "local", "edge", "cloud", published, *learners], "episodes=40")
    [(best_unsplit,)] = query_rows(
        tmp_path / "results.db",
        """SELECT avg(best) FROM (SELECT max(reward) AS best FROM tasks JOIN runs USING (run_id)
           WHERE policy IN ('local', 'edge', 'cloud') GROUP BY job_id)""",
    )
    assert actual["hierarchical"] > 0.95 * actual["greedy"]
    assert actual["published"] > 0.85 * actual["greedy"]
    assert actual["static"] > 0.85 * actual["greedy"]
    assert 0.9 * best_unsplit < actual["select"] <= best_unsplit + 1e-9


@pytest.mark.parametrize("on_deadline", ["finish", "drop"])
def test_hierarchical_on_observations_beats_greedy_under_contention(run_rewards, on_deadline):
    policies = ["greedy", {"name": "hierarchical", "inputs": "observation", "train_episodes": 200}]
    actual = run_rewards(BUSY, policies, "duration=60 s", "episodes=10", f"workloads.0.on_deadline={on_deadline}")
    assert actual["hierarchical"] > actual["greedy"] + 0.01


def test_an_agent_follows_the_objective(run_rewards):
    policies = ["greedy", {"name": "hierarchical", "inputs": "observation", "train_episodes": 2500}]
    actual = run_rewards(PARTIAL, policies, "episodes=20", "objective={deadline: 0, energy: 0, delay: 100}")
    assert actual["greedy"] >= actual["hierarchical"] > 1.15 * actual["greedy"]


def test_a_learned_order_beats_arrival_order(run_rewards):
    policies = [{"name": "hierarchical", "label": o, "order": o, "train_episodes": 800} for o in ("fifo", "learned")]
    actual = run_rewards(BATCH, policies, "episodes=40")
    assert actual["learned"] > actual["fifo"] + 0.05


@pytest.mark.parametrize(
    ("order", "delays"),
    [("fifo", [1.001, 2.001, None]), ("deadline", [2.001, 1.001, None])],
)
def test_queued_tasks_upload_in_the_configured_order(run_rewards, tmp_path, order, delays):
    (tmp_path / "queue.yaml").write_text(QUEUE)
    run_rewards("queue.yaml", [{"name": "select", "order": order, "train_episodes": 1}])
    actual = query_rows(tmp_path / "results.db", "SELECT round(delay_s, 6) FROM jobs ORDER BY job_id")
    assert [delay for (delay,) in actual] == delays


def test_a_collapse_to_one_action_is_reported(mecsim):
    settings = format_overrides("policies.select.learning_rate=1", "policies.select.train_episodes=500")
    settings += format_overrides("policies.select.inputs=observation")
    process = mecsim("train", PARTIAL, "--policy", "select", "-o", "agent.safetensors", *settings)
    assert "collapsed to one action" in process.stderr
    assert "learning_rate" in process.stderr


def train_agent(mecsim, scenario, policy):
    mecsim(
        "train",
        scenario,
        "-p",
        policy["name"],
        "-o",
        "agent.safetensors",
        *format_overrides(f"policies=[{json.dumps(policy)}]"),
    )


@pytest.mark.parametrize(
    "policy", [{"name": "select"}, {"name": "static"}, {"name": "hierarchical", "order": "learned"}]
)
def test_agent_file_reproduces_the_agent_and_runs_on_a_larger_network(mecsim, run_rewards, tmp_path, policy):
    trained = {**policy, "train_episodes": 60, "hidden_width": 24}
    train_agent(mecsim, BATCH, trained)
    loaded = {**policy, "label": "loaded", "agent": str(tmp_path / "agent.safetensors")}
    actual = run_rewards(BATCH, [trained, loaded], "episodes=5")
    assert actual["loaded"] == actual[policy["name"]]
    assert run_rewards(BATCH, [loaded], "episodes=1", "cells.0.count=5", "cells.0.devices.count=40").keys() == {
        "loaded"
    }


def test_incompatible_agent_file_is_rejected(mecsim, tmp_path):
    train_agent(mecsim, BATCH, {"name": "static", "train_episodes": 1})
    for policy, reason in [
        ({"name": "select"}, "policy is 'static', expected 'select'"),
        ({"name": "static", "order": "fifo"}, "was trained on 35 features, expected 42"),
    ]:
        policies = json.dumps([{**policy, "agent": str(tmp_path / "agent.safetensors")}])
        assert reason in mecsim("run", BATCH, *format_overrides(f"policies={policies}"), status=2).stderr


def test_safetensors_library_reads_an_agent_file(mecsim, tmp_path):
    train_agent(mecsim, PARTIAL, {"name": "hierarchical", "train_episodes": 100})
    with safe_open(tmp_path / "agent.safetensors", "numpy") as file:
        metadata = file.metadata()
        for network, outputs in [("values", 1), ("share_offsets", 3)]:
            features = json.loads(metadata[f"{network}.features"])
            assert len(set(features)) == len(json.loads(metadata[f"{network}.input_scale"])) == len(features)
            assert file.get_tensor(f"{network}.0.weight").shape == (32, len(features))
            assert file.get_tensor(f"{network}.4.bias").shape == (outputs,)
            assert np.isfinite(file.get_tensor(f"{network}.2.weight")).all()


def test_replications_train_equally_long_so_that_their_curves_can_be_averaged(mecsim, tmp_path):
    settings = ["duration=100 s", "episodes=1", "workloads.0.arrivals={poisson: 0.3/s}", "replications=2"]
    settings += ["policies=[{name: select, hidden_layers: 1, hidden_width: 4}]"]
    mecsim("run", ROOT / "scenarios/partial-offloading.yaml", *(f"--set={setting}" for setting in settings))
    assert query_rows(tmp_path / "results.db", "SELECT DISTINCT count(*) FROM training GROUP BY episode") == [(2,)]


def test_an_agent_that_has_not_learned_is_the_rule(run_rewards):
    """One episode is shorter than the first update."""
    actual = run_rewards(BUSY, ["marginal-cost", {"name": "hierarchical", "train_episodes": 1}], "duration=60 s")
    assert actual["hierarchical"] == actual["marginal-cost"]


def test_harmful_training_is_discarded(run_rewards):
    agent = {"name": "hierarchical", "train_episodes": 4, "set_learning_rate": 0.3, "update_period": 2000}
    actual = run_rewards(BUSY, ["marginal-cost", agent], "duration=60 s", "episodes=2")
    assert actual["hierarchical"] == actual["marginal-cost"]


def scale_bursts(factor):
    """Returns the overrides that multiply all times and sizes of `bursts`, which leaves the problem the same."""
    event, background = "workloads.0", "workloads.1"
    return [
        f"duration={300 * factor} s",
        f"cells.0.radio.latency={4 * factor} ms",
        f"cells.0.uplink.latency={30 * factor} ms",
        f"{event}.arrivals={{periodic: {8 * factor} s, phase: {2 * factor} s, jitter: {750 * factor} ms}}",
        f"{event}.deadline={{uniform: [{factor} s, {2.5 * factor} s]}}",
        f"{event}.task.size={{uniform: [{factor} MB, {4 * factor} MB]}}",
        f"{background}.arrivals={{poisson: {0.08 / factor}/s}}",
        f"{background}.deadline={600 * factor} ms",
        f"{background}.task.size={{exponential: {600 * factor} kB}}",
        *(f"{workload}.task.result={20 * factor} kB" for workload in (event, background)),
    ]


def test_agent_learns_to_beat_the_rule_at_any_scale_and_yields_to_it_elsewhere(mecsim, run_rewards, tmp_path):
    train_agent(mecsim, "bursts", {"name": "hierarchical", "train_episodes": 14})
    policies = ["marginal-cost", {"name": "hierarchical", "agent": str(tmp_path / "agent.safetensors")}]
    expected = run_rewards("bursts", policies)
    assert expected["hierarchical"] > expected["marginal-cost"] + 0.01
    for factor in (0.1, 10):
        assert run_rewards("bursts", policies, *scale_bursts(factor)) == pytest.approx(expected, abs=0.005)
    actual = run_rewards(PARTIAL, policies, "episodes=5")
    assert actual["hierarchical"] == actual["marginal-cost"]


def test_pretrained_agent_beats_the_rule_on_bursts(run_rewards):
    actual = run_rewards("bursts", ["marginal-cost", {"name": "hierarchical", "agent": "pretrained"}], "episodes=2")
    assert actual["hierarchical"] > actual["marginal-cost"]


def test_pretrained_agent_is_refused_for_another_policy(mecsim):
    process = mecsim("run", BATCH, *format_overrides("policies=[{name: static, agent: pretrained}]"), status=2)
    assert "policy is 'hierarchical', expected 'static'" in process.stderr


def test_an_agent_file_that_does_not_suit_the_scenario_draws_a_warning(mecsim):
    agent = {"name": "hierarchical", "agent": str(ROOT / "tests/fixtures/format-1/hierarchical.safetensors")}
    settings = format_overrides("replications=1", "duration=10 s", f"policies={json.dumps([agent])}")
    assert "than an untrained agent" in mecsim("run", "hot-cell", *settings).stderr
