"""dqn and ranker: that they learn on short budgets, handle pins and faults, and are reproduced by their agent files."""

import json

import pytest
from conftest import ROOT, query_rows

SMART = ROOT / "scenarios" / "smart-factory.yaml"
STREAM = ROOT / "scenarios" / "factory-stream.yaml"
LARGE = ROOT / "scenarios" / "large-factory.yaml"
DAG_DATA = ROOT / "scenarios" / "dag-data.yaml"
MOBILE = ROOT / "scenarios" / "mobile-app.yaml"


def create_learner_spec(name, episodes, **keys):
    return {"name": name, "train_episodes": episodes, **keys}


def format_options(policies, *settings):
    return [f"--set={setting}" for setting in ("replications=1", f"policies={json.dumps(policies)}", *settings)]


@pytest.fixture
def run_summary(mecsim, tmp_path):
    """Runs one replication of the given policies, and returns columns of the summary by label."""

    def run(scenario, policies, *settings, columns="mean_delay_s"):
        (tmp_path / "results.db").unlink(missing_ok=True)
        mecsim("run", scenario, "-j", 1, *format_options(policies, *settings))
        rows = query_rows(tmp_path / "results.db", f"SELECT policy, {columns} FROM summary")
        return {label: values if len(values) > 1 else values[0] for label, *values in rows}

    return run


@pytest.fixture
def write_scenario(tmp_path):
    def write(text):
        (tmp_path / "scenario.yaml").write_text(text)
        return tmp_path / "scenario.yaml"

    return write


def test_dqn_balances_loads_and_shortens_the_makespan(run_summary):
    actual = run_summary(SMART, ["random", create_learner_spec("dqn", 3000)], columns="mean_delay_s, load_std_s")
    assert actual["dqn"][0] < 0.9 * actual["random"][0]
    assert actual["dqn"][1] < 0.3 * actual["random"][1]


def test_dqn_returns_the_published_reward(run_summary, write_scenario, tmp_path):
    """On one server, tasks of 1, 3 and 2 s go by depth and then work. They end after 2, 5 and 6 s of the job's 6 s."""
    text = """
cells: [{edge: {speed: 1 GHz}}]
workloads:
  - name: job
    from: controller
    dag:
      tasks: [{name: last, work: 1 Gcycles}, {name: long, work: 3 Gcycles}, {name: short, work: 2 Gcycles}]
      edges: [{from: short, to: last}]
"""
    run_summary(write_scenario(text), [create_learner_spec("dqn", 1)])
    assert query_rows(tmp_path / "results.db", "SELECT test_reward FROM training") == [(pytest.approx(-0.5 * 13 / 6),)]


def test_ranker_outperforms_initial_network_and_heuristics_and_scales(mecsim, run_summary):
    mecsim("train", STREAM, "-o", "agent.safetensors", *format_options([create_learner_spec("ranker", 40)]))
    trained = {"name": "ranker", "agent": "agent.safetensors"}
    start = create_learner_spec("ranker", 1, label="start", learning_rate=1e-9)
    actual = run_summary(STREAM, ["heft", "shortest-job", start, trained], "episodes=3")
    assert actual["ranker"] < 0.97 * min(actual["start"], actual["shortest-job"])
    assert actual["ranker"] < 0.75 * actual["heft"]
    actual = run_summary(LARGE, ["heft", "shortest-job", trained], "duration=3000 s")
    assert actual["ranker"] < 1.05 * min(actual["heft"], actual["shortest-job"])


def test_ranker_file_needs_training_with_transfers(mecsim):
    loaded = [{"name": "ranker", "agent": "agent.safetensors"}]
    mecsim("train", SMART, "-o", "agent.safetensors", *format_options([create_learner_spec("ranker", 1)]))
    assert "trained without transfers" in mecsim("run", DAG_DATA, *format_options(loaded), status=2).stderr
    mecsim("run", DAG_DATA, *format_options(loaded, "duration=100 s", "mec_links={rate: unlimited}"))
    mecsim(
        "train",
        DAG_DATA,
        "-o",
        "agent.safetensors",
        *format_options([create_learner_spec("ranker", 1)], "duration=500 s"),
    )
    mecsim("run", DAG_DATA, *format_options(loaded, "duration=100 s"))


def test_link_contention_makes_heft_outperform_greedy_on_thin_links(run_summary):
    contention = {"name": "heft", "label": "contention", "link_contention": True}
    actual = run_summary(DAG_DATA, ["greedy", "heft", contention], "duration=1000 s")
    assert actual["contention"] < actual["greedy"] < actual["heft"] / 2


def test_ranker_follows_the_objective(run_summary):
    settings = ["duration=30 s"]
    columns = "mean_delay_s, task_energy_j"
    default_objective = run_summary(MOBILE, ["heft", create_learner_spec("ranker", 80)], *settings, columns=columns)
    energy_objective = run_summary(
        MOBILE, [create_learner_spec("ranker", 80)], *settings, "objective={deadline: 0, energy: 1}", columns=columns
    )
    assert default_objective["ranker"][0] < 0.9 * min(default_objective["heft"][0], energy_objective["ranker"][0])
    assert energy_objective["ranker"][1] < 0.95 * default_objective["ranker"][1]
    load_std_s = run_summary(
        SMART, ["heft", create_learner_spec("ranker", 10000)], "objective={balance: 1}", columns="load_std_s"
    )
    assert load_std_s["ranker"] < 0.5 * load_std_s["heft"]


@pytest.mark.parametrize("name", ["dqn", "ranker"])
def test_agent_file_reproduces_the_trained_agent(mecsim, run_summary, name):
    mecsim("train", SMART, "-o", "agent.safetensors", *format_options([create_learner_spec(name, 300)]))
    actual = run_summary(
        SMART,
        [create_learner_spec(name, 300), {"name": name, "label": "loaded", "agent": "agent.safetensors"}],
        columns="mean_delay_s, load_std_s",
    )
    assert actual["loaded"] == actual[name]


@pytest.mark.parametrize(
    ("name", "servers", "message"), [("dqn", 6, "trained on 9 features, expected 10"), ("ranker", 5, "dqn")]
)
def test_incompatible_dqn_file_is_rejected(mecsim, name, servers, message):
    mecsim("train", SMART, "-o", "agent.safetensors", *format_options([create_learner_spec("dqn", 2)]))
    arguments = format_options([{"name": name, "agent": "agent.safetensors"}], f"cells.0.edge.count={servers}")
    assert message in mecsim("run", SMART, *arguments, status=2).stderr


@pytest.mark.parametrize("servers", [3, 30])
def test_agents_respect_pins_avoid_a_failed_server_and_retry(run_summary, write_scenario, tmp_path, servers):
    """edge0 is the fastest, and is down from the start. edge1 goes down under its pinned task, which is retried."""
    text = f"""
cells: [{{edge: [{{speed: 9 GHz}}, {{count: {servers}, speed: 1 GHz}}]}}]
faults: [{{node: edge0, at: 0 s}}, {{node: edge1, at: 1.5 s, for: 1 s}}]
workloads:
  - name: job
    from: controller
    arrivals: {{at: [1 s]}}
    retries: 1
    retry_delay: 2 s
    dag:
      tasks: [{{name: a, work: 1 Gcycles, pin: edge1}}, {{name: b, work: 1 Gcycles}}, {{name: c, work: 1 Gcycles}}]
      edges: [{{from: a, to: b}}, {{from: a, to: c}}]
"""
    actual = run_summary(
        write_scenario(text),
        [create_learner_spec("dqn", 20), create_learner_spec("ranker", 20)],
        columns="done, mean_delay_s",
    )
    assert actual["dqn"][0] == 1
    assert actual["ranker"] == [1, pytest.approx(4.5)]


def test_ranker_uses_every_idle_device_and_serves_more_pools_than_it_holds(run_summary, write_scenario):
    """Each of 6 cells has 20 devices that run their task in 1 s, and a server that would need 100 s."""
    text = """
cells: [{count: 6, devices: {count: 20, speed: 1 GHz}, radio: {rate: 1 Gbps}, edge: {speed: 10 MHz}}]
workloads: [{name: job, task: {work: 1 Gcycles}}]
"""
    assert run_summary(write_scenario(text), [create_learner_spec("ranker", 2)], columns="done, max_delay_s") == {
        "ranker": [120, 1]
    }


def test_ranker_continues_after_zero_duration_tasks(run_summary, write_scenario):
    text = """
cells: [{edge: {speed: 1 GHz}}]
workloads:
  - name: job
    from: controller
    dag: {tasks: [{name: a, work: 0 cycles}, {name: b, work: 0 cycles}, {name: c, work: 0 cycles}]}
"""
    assert run_summary(write_scenario(text), [create_learner_spec("ranker", 2)], columns="done, max_delay_s") == {
        "ranker": [1, 0]
    }


def test_action_collapse_is_reported(mecsim):
    arguments = format_options([create_learner_spec("dqn", 300, learning_rate=1)], "episodes=1")
    assert "collapsed to one action" in mecsim("run", SMART, *arguments).stderr
