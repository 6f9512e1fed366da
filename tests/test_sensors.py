"""A device without `speed` computes nothing, under every policy."""

import json
import re

import pytest
from conftest import query_rows

TASK = {"size": "100 kB", "work": {"exponential": "200 Mcycles"}, "result": "1 kB"}
DAG = {"tasks": [TASK | {"name": "a", "work": "0 cycles"}, TASK | {"name": "b"}], "edges": [{"from": "a", "to": "b"}]}
TIMED_TASK = {"size": "100 kB", "times": {"device": "1 ms", "edge": "100 ms"}}
LEARNERS = {"hierarchical", "static", "select", "dqn", "ranker"}
ONE_TASK_POLICIES = {"hierarchical", "static", "select", "split", "marginal-cost", "drift-plus-penalty"}


@pytest.fixture
def write_scenario(tmp_path):
    def write_file(workloads, policies=("greedy",), sensors=None, **cell_keys):
        sensors = {"name": "sensors", "count": 2, "idle_power": "1 mW"} | (sensors or {})
        cell = {"devices": [sensors, {"speed": "1 GHz"}], "radio": {"rate": "100 Mbps", "energy": "10 nJ/bit"}}
        cell |= {"edge": {"speed": "2 GHz", "energy": "1 nJ/cycle"}, "uplink": {"rate": "100 Mbps"}}
        scenario = {
            "duration": "10 s",
            "cells": [cell | cell_keys],
            "cloud": {"speed": "4 GHz"},
            "workloads": [{"arrivals": {"poisson": "0.5/s"}} | workload for workload in workloads],
            "policies": policies,
        }
        (tmp_path / "s.yaml").write_text(json.dumps(scenario, indent=1))
        return "s.yaml"

    return write_file


@pytest.mark.parametrize("has_dag", [False, True])
def test_no_policy_places_task_on_sensor(mecsim, write_scenario, tmp_path, has_dag):
    names = set(re.findall(r"^[a-z-]+$", mecsim("policies").stdout, re.M)) - {"local", "plugin"}
    names -= ONE_TASK_POLICIES if has_dag else set()
    parameters = {"split": {"edge": 0.5, "cloud": 0.5}} | {name: {"train_episodes": 2} for name in LEARNERS}
    workloads = [{"task": TASK}, {"task": TIMED_TASK, "deadline": "1 s"}, {"task": TASK | {"work": "0 cycles"}}]
    policies = [{"name": name} | parameters.get(name, {}) for name in sorted(names)]
    mecsim("run", write_scenario(workloads + [{"dag": DAG}] * has_dag, policies))
    database = tmp_path / "results.db"
    assert query_rows(database, "SELECT DISTINCT node FROM parts WHERE node LIKE 'device%'") == [("device2",)]
    sql = """SELECT count(*) FROM summary WHERE lost = 0 AND delay_bound_s BETWEEN 1e-3 AND mean_delay_s
             AND mean_reward BETWEEN -1e3 AND reward_bound + 1e-9"""
    assert query_rows(database, sql) == [(len(names),)] and len(names) > 10


def test_bounds_equal_results_on_idle_server(mecsim, tmp_path):
    (tmp_path / "s.yaml").write_text("""\
cells: {devices: {count: 1}, radio: {rate: 8 Mbps}, edge: {speed: 1 GHz}}
workloads: {task: {size: 1 MB, work: 2 Gcycles}}
policies: [greedy]
""")
    mecsim("run", "s.yaml")
    sql = "SELECT mean_delay_s, delay_bound_s, mean_reward, reward_bound FROM summary"
    assert query_rows(tmp_path / "results.db", sql) == [pytest.approx((3, 3, 0, 0))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policies": ["local"]}, "needs a device to run on, which device0 .* devices that have a `speed`"),
        ({"sensors": {"cores": 2}}, "cores has no effect on a device without `speed`"),
        ({"radio": None}, "device0 .* has no `speed`, and no `radio`"),
        ({"workloads": [{"task": TASK | {"pin": "device"}}]}, "must run on its device, and device1 has no `speed`"),
        ({"workloads": [{"task": {"times": {"device": "1 s"}}}]}, "must run on its device"),
    ],
)
def test_work_for_sensor_is_refused(mecsim, write_scenario, arguments, message):
    path = write_scenario(**{"workloads": [{"task": TASK}]} | arguments)
    assert re.search(rf"s.yaml:\d+: .*{message}", mecsim("check", path, status=2).stderr)
