"""Policies written in Python, their results, and agent files."""

import math
import random
import re
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, query_rows
from python_package import mecsim
from random_scenarios import generate_scenario

SERVERS = {
    "cells": [{"edge": [{"name": "slow", "speed": "1 GHz"}, {"name": "fast", "speed": "2 GHz"}]}],
    "workloads": [{"name": "w", "from": "controller", "arrivals": {"at": ["0 s"] * 3}, "task": {"work": "2 Gcycles"}}],
}
TIERS = {
    "cells": [
        {
            "devices": {"speed": "2 GHz", "speed_levels": ["1 GHz", "2 GHz"], "capacitance": 1e-27},
            "radio": {"rate": "8 Mbps", "down_rate": "16 Mbps", "latency": "10 ms", "energy": "100 nJ/bit"},
            "edge": {"speed": "4 GHz", "cores": 2},
            "uplink": {"rate": "4 Mbps", "latency": "40 ms"},
        }
    ],
    "cloud": {"speed": "8 GHz"},
    "workloads": [
        {
            "name": "frame",
            "arrivals": {"at": ["1 s"]},
            "deadline": "2 s",
            "task": {"size": "1 MB", "work": "1 Gcycles", "result": "100 kB"},
        }
    ],
}


@pytest.fixture(autouse=True)
def change_to_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def get_column(results, name, table="jobs"):
    return list(results.table(table)[name])


def assert_same_rows(
    results, first_label, second_label, tables=("jobs", "tasks", "parts", "nodes", "links", "load", "summary")
):
    for name in tables:
        table = results.table(name).drop(columns="run_id")
        first, second = (table[table.policy == label].drop(columns="policy") for label in (first_label, second_label))
        assert first.reset_index(drop=True).equals(second.reset_index(drop=True)), name


def my_least_loaded(decision):
    servers = [node for node in decision.nodes if node.tier == "edge" and node.is_up]
    return min(servers, key=lambda node: node.load_s) if servers else min(decision.nodes, key=lambda n: n.finish_s)


@pytest.mark.parametrize(
    ("scenario", "overrides"),
    [
        ("stream", {"duration": "20 s"}),
        ("smart-factory", {"episodes": 10}),
        ("mobile-app", {"duration": "10 s", "faults": [{"node": "edge0", "at": "3 s", "for": "2 s"}]}),
        ("partial-offloading", {"episodes": 2}),
    ],
)
def test_python_least_loaded_matches_built_in(scenario, overrides):
    results = mecsim.run(scenario, ["least-loaded", my_least_loaded], overrides=overrides)
    assert len(results.table("tasks")) > 500
    assert_same_rows(results, "least-loaded", "my_least_loaded")
    assert "my_least_loaded" in results.compare()
    assert "my_least_loaded" in results.report().read_text()


@pytest.mark.parametrize("nearest_only", [False, True])
def test_nearest_edge_server_matches_edge_policy(nearest_only):
    def custom_policy(decision):
        assert len(decision.nodes) == (2 if nearest_only else 7)
        return next(node for node in decision.nodes if node.is_nearest and node.tier == "edge")

    custom_policy.nearest_only = nearest_only
    overrides = {"duration": "5 s", "cells.0.edge.count": 2, "mec_links": {"rate": "1 Gbps"}}
    assert_same_rows(mecsim.run("stream", ["edge", custom_policy], overrides=overrides), "edge", "custom_policy")


def test_decision_matches_hand_derivation():
    decisions = []
    mecsim.run(TIERS, [("spy", lambda decision: decisions.append(decision) or decision.nodes[0])])
    [decision] = decisions
    assert (decision.id, decision.now_s, decision.unusable) == (1, 1, [])
    assert decision.task == mecsim.Task(
        0, 0, 1, 0, 2, 8e6, 1e9, 8e5, 1, 1, 3, 0, "frame", decision.task.name, 0, 0, -1, False, None, -1, 0, 0
    )
    device, edge, cloud = decision.nodes
    inf = math.inf
    assert device[:16] == pytest.approx((2, 0, 0, 1, True, True, 0, 0, 0.5, 0.5, 4, inf, inf, 0, 0, 1))
    assert edge[:16] == pytest.approx((0, 0, 0, 2, True, True, 0, 0, 0.25, 1.32, 0.88, 8e6, 16e6, 0.01, 0, 1))
    assert cloud[:16] == pytest.approx((1, -1, 0, 1, True, True, 0, 0, 0.125, 2.425, 0.88, 4e6, 4e6, 0.05, 0, 1))
    assert [(node.tier, node.cores, node.speed_hz, node.levels_hz) for node in (device, edge)] == [
        ("local", 1, 2e9, (1e9, 2e9)),
        ("edge", 2, 4e9, (4e9,)),
    ]
    with pytest.raises(mecsim.MecsimError, match="has expired"):
        decision.tasks[0]
    with pytest.raises(mecsim.MecsimError, match="has expired"):
        decision.nodes_for(0)


@pytest.mark.parametrize(
    ("answer", "delay_s", "energy_j"),
    [
        (lambda nodes: np.int64(0), 1.32, 0.88),
        (lambda nodes: mecsim.Part(nodes[0], speed_hz=1e9), 1, 1),
        (lambda nodes: {nodes[0]: 0.75, nodes[1]: 0.25, nodes[2]: 0}, 0.3825, 3.28),
        (lambda nodes: mecsim.Assignment([mecsim.Part(2, 0.5, 1e9), mecsim.Part(0, 0.5)]), 0.695, 0.98),
    ],
)
def test_answer_types(answer, delay_s, energy_j):
    results = mecsim.run(TIERS, [("mine", lambda decision: answer(decision.nodes))])
    assert get_column(results, "delay_s") + get_column(results, "energy_j") == pytest.approx([delay_s, energy_j])


def test_policy_waits_and_selects_pending_task():
    def place_newest_on_fast_server(decision):
        last = len(decision.tasks) - 1
        fast = decision.nodes_for(last)[1]
        return mecsim.Assignment([mecsim.Part(fast)], last) if fast.free_cores else mecsim.WAIT

    assert get_column(mecsim.run(SERVERS, [place_newest_on_fast_server]), "delay_s") == [3, 2, 1]


def test_failed_node_is_listed_as_unusable():
    decisions = []
    faults = {"faults": [{"node": "edge0", "at": "0 s"}]}
    mecsim.run(SERVERS, [("spy", lambda decision: decisions.append(decision) or decision.nodes[0])], overrides=faults)
    assert [[(node.id, node.is_up) for node in nodes] for nodes in (decisions[0].nodes, decisions[0].unusable)] == [
        [(1, True)],
        [(0, False)],
    ]


def test_unplaced_tasks_end_unfinished():
    results = mecsim.run("stream", [("idle", lambda decision: mecsim.WAIT)], overrides={"duration": "5 s"})
    assert set(get_column(results, "status")) == {"unfinished"}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "return a node"),
        ("edge0", "return a node"),
        (2**32, "return a node"),
        (dict.fromkeys(range(4), 0.25), "up to 3 nodes"),
        (7, "no such node"),
        ({}, "sum to 1"),
        ({0: math.nan}, "`share` is nan"),
        ({0: 0.5, 1: 0.5}, "two parts on the edge tier"),
        (mecsim.Part(0, 1, 3e9), "no such speed level"),
        (mecsim.Assignment([mecsim.Part(0)], 3), "not among those pending"),
    ],
)
def test_invalid_answer_fails_run(answer, message):
    with pytest.raises(mecsim.MecsimError, match=message):
        mecsim.run(SERVERS, ["edge", ("mine", lambda decision: answer)], threads=1)
    assert query_rows("results.db", "SELECT policy, status FROM runs") == [("edge", "done"), ("mine", "failed")]


class RandomPolicy:
    """Answers at random, and tracks the decisions that await feedback."""

    received = None

    def begin_run(self, run):
        self.random, self.pending = random.Random(run.seed), {}

    def begin_episode(self, episode):
        assert not self.pending

    def __call__(self, decision):
        if any(node.part_count for node in decision.nodes) and self.random.random() < 0.2:
            return mecsim.WAIT
        task_index = self.random.randrange(len(decision.tasks))
        task = decision.tasks[task_index]
        self.pending[decision.id] = (task.job_id, task.task_index)
        return mecsim.Assignment([mecsim.Part(self.random.choice(decision.nodes_for(task_index)))], task_index)

    def feedback(self, feedback):
        if feedback.decision_id:
            assert self.pending.pop(feedback.decision_id) == (feedback.job_id, feedback.task_index)
        self.received.append(feedback)


@pytest.mark.parametrize("seed", range(12))
def test_feedback_matches_database(seed):
    policy = RandomPolicy()
    policy.received = []
    scenario = generate_scenario(random.Random(seed), with_mobility_and_faults=seed % 2 == 1) | {"replications": 1}
    jobs = mecsim.run(scenario, [policy]).table("jobs")
    assert not policy.pending
    received = {item.job_id: (item.status, item.delay_s) for item in policy.received if item.status != "retried"}
    stored = zip(jobs.status, jobs.delay_s.astype(float).fillna(math.inf), strict=True)
    assert received == dict(zip(jobs.job_id, stored, strict=True))


def test_retry_creates_new_decision():
    policy = RandomPolicy()
    policy.received = []
    overrides = {"workloads.0.retries": 1, "workloads.0.arrivals.at": ["0 s"], "workloads.0.retry_delay": "1 s"}
    overrides["faults"] = [{"node": node, "at": "0.5 s", "for": "0.1 s"} for node in ("edge0", "edge1")]
    mecsim.run(SERVERS, [policy], overrides=overrides)
    assert [(item.decision_id, item.status) for item in policy.received] == [(1, "retried"), (2, "done")]
    assert policy.received[0][1:4] == (0, math.inf, 0)


def test_policy_class_is_instantiated_per_run():
    runs = []

    class Mine:
        def begin_run(self, run):
            assert not vars(self) and threading.current_thread() is threading.main_thread()
            self.node = int(run.parameters["node"])
            runs.append(run)

        def __call__(self, decision):
            return self.node

    scenario = SERVERS | {"replications": 2, "policies": ["edge", {"name": "Mine", "parameters": {"node": 0}}]}
    scenario["sweep"] = {"policies.Mine.parameters.node": [0, 1]}
    summary = mecsim.run(scenario, ["edge", Mine], threads=2).summary
    assert list(summary[summary.policy == "Mine"].mean_delay_s) == [4, 4, 2, 2]
    assert [run.replication for run in runs] == [0, 1, 0, 1]
    assert runs[0].seed == runs[2].seed != runs[1].seed


def test_duplicate_policy_name_is_rejected():
    with pytest.raises(mecsim.BadInput, match="already a policy named 'least_loaded'"):
        mecsim.run(SERVERS, [("least_loaded", my_least_loaded)])
    with pytest.raises(mecsim.BadInput, match="'mine' would not be run"):
        mecsim.run(SERVERS | {"policies": [{"name": "edge", "label": "mine"}]}, [("mine", my_least_loaded)])


@pytest.mark.parametrize("hook", ["__init__", "begin_run", "begin_episode", "__call__", "feedback"])
def test_callback_exception_propagates(hook):
    def raise_error(*_):
        raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError, match="mine") as exception_info:
        mecsim.run(
            SERVERS, [type("Mine", (), {"__call__": lambda *_: 0, hook: raise_error})], overrides={"replications": 2}
        )
    assert exception_info.traceback[-1].name == "raise_error"
    assert [status for (status,) in query_rows("results.db", "SELECT status FROM runs")].count("failed") == 1


@pytest.mark.parametrize("policy", ["'edge'", "lambda decision: decision.nodes[1]", "lambda decision: time.sleep(99)"])
def test_sigint_interrupts_study(policy):
    script = f"""
import os, signal, threading, time, mecsim
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()  # It needs the GIL.
try:
    mecsim.run('stream', [{policy}], overrides={{'duration': '1e9 s'}}, log='summary')
except KeyboardInterrupt:
    print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (process.stdout, process.stderr) == ("True\n", "")
    assert query_rows("results.db", "SELECT status FROM runs") != [("failed",)]


def test_no_signal_is_lost_between_callbacks():
    class Alarm(Exception):
        pass

    def raise_alarm(*_):
        raise Alarm

    def start_timer_and_place(decision):
        if decision.id == 1:
            signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-4, 1e-3))
            start_times.append(time.monotonic())
        assert time.monotonic() < start_times[-1] + 20
        return 0

    start_times, previous = [], signal.signal(signal.SIGALRM, raise_alarm)
    try:
        for _ in range(20):
            with pytest.raises(Alarm):
                mecsim.run(
                    SERVERS,
                    [start_timer_and_place],
                    overrides={"workloads.0.arrivals": {"periodic": "9 s"}, "duration": "1e9 s"},
                )
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_repeat_built_in_run_of_study_with_callback():
    mecsim.run(SERVERS, ["edge", my_least_loaded])
    assert subprocess.run([PROGRAM, "repeat", "results.db", "1", "--quiet"]).returncode == 0
    process = subprocess.run([PROGRAM, "repeat", "results.db", "2"], capture_output=True, text=True)
    assert process.returncode == 2 and "was a callback" in process.stderr


def test_results_select_one_study_with_and_without_pandas(monkeypatch):
    first = mecsim.run(SERVERS, ["edge"], "my #1?.db")
    mecsim.run(SERVERS, ["random", "greedy"], "my #1?.db")
    assert list(first.summary.policy) == ["edge"]
    assert list(mecsim.Results("my #1?.db").summary.policy) == ["random", "greedy"]
    assert len(first.query("studies")) == 2
    assert first.query("SELECT 1 AS a, 2 AS a").to_numpy().tolist() == [[1, 2]]
    assert list(first.query("SELECT job_id, status FROM jobs WHERE 0")) == ["job_id", "status"]
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert first.query("SELECT count(*) AS n FROM runs") == [{"n": 3}]
    assert [job["delay_s"] for job in first.table("jobs")] == [2, 1, 2]
    for call in (lambda: first.table('jobs"; --'), lambda: first.query("DELETE FROM studies")):
        with pytest.raises(mecsim.BadInput):
            call()


def test_bad_input_suggests_correction():
    with pytest.raises(mecsim.BadInput, match="did you mean 'stream'"):
        mecsim.run("strem")
    with pytest.raises(ValueError, match="did you mean 'duration'"):
        mecsim.check("stream", overrides={"duraton": "1 s"})


def hierarchical(networks, observation, mask):
    """An independent implementation of the paper's agent, which omits the last four features."""
    observation = observation[:-4]
    tier_sets = (np.arange(1, 8)[:, None] >> np.arange(3) & 1).astype(np.float32)
    selected_set = tier_sets[np.where((tier_sets <= mask).all(axis=1), networks["sets"](observation), -np.inf).argmax()]
    logits = np.where(selected_set, networks["shares"](np.concatenate([observation, selected_set])), -np.inf)
    return np.exp(logits - logits.max())


def select(networks, observation, mask):
    return np.arange(3) == np.where(mask, networks["tier"](observation), -np.inf).argmax()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize(("act", "scenario"), [(hierarchical, "partial-offloading"), (select, "busy-cells")])
def test_loaded_agent_matches_c_shares(library, act, scenario):
    torch = pytest.importorskip(library)
    entry = {"name": act.__name__, "as_published": act is hierarchical, "inputs": "observation"}
    overrides = {"policies": [entry | {"train_episodes": 120}], "episodes": 3, "replications": 1}
    if act is select:
        overrides |= {"duration": "3 s", "warmup": "0 s"}
    mecsim.train(scenario, act.__name__, "agent.safetensors", overrides=overrides)
    networks = mecsim.load_agent("agent.safetensors").networks
    assert act is hierarchical or networks["tier"].features == mecsim.OffloadEnv().feature_names
    if library == "torch":
        modules = {name: network.to_torch().requires_grad_(False) for name, network in networks.items()}
        networks = {name: lambda x, module=module: module(torch.tensor(x)).numpy() for name, module in modules.items()}
    overrides["policies"] = [entry | {"agent": "agent.safetensors"}]
    tasks = mecsim.run(
        scenario, [act.__name__, mecsim.offload_policy(partial(act, networks))], overrides=overrides
    ).table("tasks")
    in_c, in_python = np.split(tasks[["local_share", "edge_share", "cloud_share"]].to_numpy(), 2)
    assert len(np.unique(in_c, axis=0)) > 1
    np.testing.assert_allclose(in_python, in_c, atol=1e-5)


def test_invalid_agent_file_is_rejected(tmp_path):
    (tmp_path / "junk").write_bytes(b"\x02\0\0\0\0\0\0\0{}")
    for path in ("junk", __file__):
        with pytest.raises(mecsim.BadInput, match="make one with `mecsim train`"):
            mecsim.load_agent(path)


def test_documentation_and_example_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)
    script = "\n".join(block for block in blocks if "to_torch" not in block)
    for arguments in (["-c", script], [ROOT / "examples" / "policy.py"]):
        assert "Differences from" in subprocess.check_output([sys.executable, *arguments], text=True)
