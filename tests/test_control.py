"""Policies that start and stop instances and servers at a `control_interval`."""

import json
import math
import random
import re
import subprocess
import sys

import gymnasium
import pytest
from conftest import PROGRAM, ROOT, query_rows
from python_package import mecsim as package
from service_scenarios import FEATURE_SETS, generate_scenario
from test_ns3_worker import requires_worker

# The image takes 2 s to download, the start-up 1 s, and a task 1 s.
SCENARIO = {
    "duration": "20 s",
    "control_interval": "1 s",
    "services": [
        {"name": "red", "memory": "1 GB", "image_size": "250 MB", "startup_time": "1 s"},
        {"name": "blue", "memory": "1 GB", "startup_time": "1 s"},
    ],
    "cells": [{"edge": {"speed": "1 GHz", "memory": "2 GB", "idle_power": "1 W"}, "uplink": {"rate": "1 Gbps"}}],
    "cloud": {"speed": "1 GHz", "memory": "500 MB"},
    "workloads": [
        {"from": "controller", "arrivals": {"at": ["5 s", "10 s"]}, "task": {"service": "red", "work": "1 Gcycles"}}
    ],
}
SERVERS = {"cells.0.edge.count": 2, "cells.0.edge.autoscaling": {"boot_time": "2 s", "interval": "1 s"}}


class Script:
    """Runs `commands[time_s]`, a list of (method, *arguments), and records the tables of each call."""

    def __init__(self, commands, scales_servers=False):
        self.commands, self.scales_servers = commands, scales_servers
        self.servers, self.services, self.instances = {}, {}, {}

    def control(self, control):
        now_s = control.now_s
        self.servers[now_s], self.services[now_s] = control.servers, control.services
        self.instances[now_s] = control.instances
        for method, *arguments in self.commands.get(now_s, ()):
            getattr(control, method)(*arguments)

    def list_states(self, service_id, *times_s):
        return [
            next((instance.state for instance in self.instances[time_s] if instance.service_id == service_id), None)
            for time_s in times_s
        ]


@pytest.fixture
def run(tmp_path):
    """Returns a function that runs policies, and returns a function that queries their results."""

    def run_policies(*policies, scenario=SCENARIO, overrides=None):
        package.run(scenario, policies, tmp_path / "results.db", overrides=overrides)
        return lambda sql: query_rows(tmp_path / "results.db", sql)

    return run_policies


@pytest.mark.parametrize(
    ("commands", "expected_delays_s", "expected_start_count"),
    [
        ({}, [4, 1], 1),
        ({0: [("start_instance", "red", 0)]}, [1, 1], 1),
        ({4: [("start_instance", "red", 0)]}, [3, 1], 1),
        ({0: [("start_instance", "red", 0)], 1: [("stop_instance", "red", 0)]}, [4, 1], 2),  # loses the partial image
        ({0: [("start_instance", "red", 0)], 4: [("stop_instance", "red", 0)]}, [2, 1], 2),  # keeps the image
        ({6: [("stop_instance", "red", 0)]}, [4, 2], 2),  # the first task finishes before the stop
        ({6: [("stop_instance", "red", 0)], 7: [("start_instance", "red", 0)]}, [4, 1], 1),
    ],
)
def test_instance_commands_give_derived_delays(run, commands, expected_delays_s, expected_start_count):
    query = run(Script(commands))
    assert [delay_s for (delay_s,) in query("SELECT delay_s FROM jobs")] == pytest.approx(expected_delays_s)
    assert query("SELECT cold_starts FROM summary") == [(expected_start_count,)]


@requires_worker
def test_instance_is_started_in_advance_on_ns3(run):
    overrides = {"network": "ns3", "services.red.image_size": "1 MB"}
    query = run(Script({3: [("start_instance", "red", 0)]}), overrides=overrides)
    assert query("SELECT mean_delay_s, cold_starts FROM summary") == [(pytest.approx(1), 1)]


def test_tables_show_state_of_each_interval(run):
    script = Script({})
    run(script, overrides={"warmup": "8.5 s", "services.blue.preload": "edge"})
    assert list(script.servers) == list(range(20))
    assert script.list_states(0, 5, 6, 7, 8, 9) == [None, "starting", "starting", "warm", "warm"]
    assert script.list_states(1, 0, 19) == ["warm", "warm"]
    assert [time_s for time_s, services in script.services.items() if services[0].request_count] == [6, 11]
    utilizations = [servers[0].utilization for servers in script.servers.values()]
    assert utilizations == pytest.approx([float(time_s in (9, 11)) for time_s in range(20)])
    assert [script.servers[time_s][0].free_memory_bits for time_s in (5, 6)] == [8e9, 0]
    assert script.instances[15][1] == package.Instance(0, 0, 0, True, False, pytest.approx(4), "warm")
    assert script.services[0][0] == package.Service(0, 0, 8e9, 2e9, 1, math.inf, "red")


def test_start_renews_keep_alive_and_order_of_eviction(run):
    script = Script({0: [("start_instance", "blue", 0)], 3: [("start_instance", "blue", 0)]})
    run(script, overrides={"services.blue.keep_alive": "2.5 s"})
    assert script.list_states(1, 1, 5, 6) == ["warm", "warm", None]

    script = Script({time_s: [("start_instance", name, 0)] for time_s, name in enumerate(["f0", "f1", "f1", "f0"])})
    run(script, overrides={"services.1": {"name": "f", "count": 2, "memory": "1 GB"}})
    assert script.list_states(1, 5, 6) + script.list_states(2, 5, 6) == ["warm", "warm", "warm", None]


def test_start_waits_for_memory(run):
    script = Script({6: [("start_instance", "blue", 0)]})
    query = run(script, overrides={"cells.0.edge.memory": "1 GB", "workloads.0.arrivals.at": ["5 s"]})
    assert script.list_states(1, 7, 9, 10) == ["waiting", "waiting", "warm"]
    assert query("SELECT delay_s FROM jobs") == [(pytest.approx(4),)]


def test_servers_boot_drain_and_draw_idle_power(run):
    commands = {
        1: [("start_server", 1), ("start_instance", "red", 1)],
        4: [("stop_server", 0)],
        11: [("stop_server", 1)],
    }
    script = Script(commands, scales_servers=True)
    query = run(script, overrides=SERVERS | {"workloads.0.task.work": "2 Gcycles"})
    states = [script.servers[time_s][1].state for time_s in (1, 2, 4, 11, 13)]
    assert states == ["off", "booting", "on", "on", "off"]
    # The boot ends at 3 s, and the instance is warm at 6 s.
    assert query("SELECT node, finish_s FROM parts") == [("edge1", pytest.approx(8)), ("edge1", pytest.approx(12))]
    assert query("SELECT energy_j FROM nodes WHERE tier = 'edge'") == [(pytest.approx(4),), (pytest.approx(11),)]


def test_task_switches_on_stopped_server_without_autoscaling(run):
    query = run(Script({2: [("stop_server", 0)]}, scales_servers=True))
    assert query("SELECT delay_s FROM jobs") == [(pytest.approx(4),), (pytest.approx(1),)]
    assert query("SELECT energy_j FROM nodes WHERE tier = 'edge'") == [(pytest.approx(17),)]


class FormulaAutoscaler:
    """The formula of `autoscaling`, without a delay."""

    scales_servers = True

    def control(self, control):
        count = max(1, math.ceil(sum(server.utilization for server in control.servers) / 0.5 - 1e-6))
        for server in control.servers:
            (control.start_server if server.id < count else control.stop_server)(server)


def test_own_autoscaler_matches_built_in_one(run):
    autoscaling = {"target_utilization": 0.5, "interval": "5 s", "boot_time": "1 s", "scale_down_delay": "0 s"}
    arrivals = {"poisson": "20/s", "on_time": {"exponential": "20 s"}, "off_time": {"exponential": "20 s"}}
    scenario = {
        "duration": "300 s",
        "control_interval": "5 s",
        "cells": [{"edge": {"count": 6, "speed": "1 GHz", "idle_power": "1 W", "autoscaling": autoscaling}}],
        "workloads": [{"from": "controller", "arrivals": arrivals, "task": {"work": {"exponential": "100 Mcycles"}}}],
    }
    query = run(("built-in", Script({})), FormulaAutoscaler, scenario=scenario)
    built_in, own = query("SELECT mean_delay_s, total_energy_j FROM summary")
    assert own == pytest.approx(built_in) and 400 < own[1] < 1500


def test_control_interval_changes_no_built_in_result(run):
    scenario = generate_scenario(3) | {"sweep": {"control_interval": ["1 s", "7 s"]}}
    run("greedy", "random", scenario=scenario)
    rows = run("greedy", "random", scenario=generate_scenario(3))("SELECT mean_delay_s, total_energy_j FROM summary")
    assert rows[:2] == rows[2:4] == rows[4:]


class RandomCommands:
    scales_servers = True

    def begin_run(self, run):
        self.generator = random.Random(run.seed)

    def control(self, control):
        choose = self.generator.choice
        for _ in range(3):
            service, node = choose(control.services), self.generator.randrange(len(control.servers) + 2)
            if math.isfinite(control.get_cold_start_s(service, node)):
                choose([control.start_instance, control.stop_instance])(service, node)
        choose([control.start_server, control.stop_server])(choose(control.servers))
        assert all(server.free_memory_bits >= 0 and server.free_storage_bits >= 0 for server in control.servers)


@pytest.mark.parametrize("seed", range(20))
def test_random_commands_never_deadlock(run, seed):
    scenario = generate_scenario(seed, FEATURE_SETS[seed % len(FEATURE_SETS)])
    query = run(RandomCommands, scenario=scenario, overrides={"control_interval": "300 ms"})
    assert query("SELECT unfinished, done > 0 FROM summary") == [(0, 1)]


def test_endless_commands_do_not_keep_stalled_episode_running(run):
    class RestartingPolicy:
        def __call__(self, _decision):
            return package.WAIT

        def control(self, control):
            control.stop_instance("blue", 0)
            control.start_instance("blue", 0)

    query = run(RestartingPolicy, overrides={"control_interval": "100 s", "services.blue.startup_time": "150 s"})
    assert query("SELECT unfinished FROM summary") == [(2,)]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("start_instance", 2, 0), "`service_id` is 2, expected a service from 0 to 1"),
        (("stop_instance", 0, 9), "`node` is 9, expected a node from 0 to 1"),
        (("start_instance", "red", 1), "at 3 s: cloud0 cannot hold service 'red'"),
        (("start_instance", "green", 0), "no service is named 'green'; expected one of: red, blue"),
        (("stop_server", 0), "`scales_servers` is false"),
        (("get_cold_start_s", 0, 2), "invalid service=0 or node=2"),
    ],
)
def test_invalid_command_names_value(run, command, message):
    with pytest.raises(package.BadInput, match=message):
        run(Script({3: [command]}))


def test_control_requires_control_interval(run):
    scenario = {key: value for key, value in SCENARIO.items() if key != "control_interval"}
    with pytest.raises(package.BadInput, match=r"'Script' has a control function.*`control_interval: 10 s`"):
        run(Script({}), scenario=scenario)
    with pytest.raises(package.BadInput, match="the environment has a control function"):
        package.Simulation(scenario, control_fn=print)


def test_simulation_calls_control_function_after_restore():
    script = Script({7: [("stop_instance", "red", 0)]})
    simulation = package.Simulation(SCENARIO, control_fn=script.control)
    decision = simulation.reset()
    assert (decision.task.service, decision.task.service_id, list(script.servers)) == ("red", 0, list(range(6)))
    snapshot = simulation.snapshot()
    assert not simulation.step(0)[0].nodes[0].is_warm
    script.commands = {}
    simulation.restore(snapshot)
    assert simulation.step(0)[0].nodes[0].is_warm


def test_exception_of_control_function_reaches_caller():
    def use_simulation(control):
        if control.now_s == 7:
            simulation.reset()

    simulation = package.Simulation(SCENARIO, control_fn=use_simulation)
    simulation.reset()
    with pytest.raises(package.BadInput, match="inside its control function"):
        simulation.step(0)
    assert simulation.reset().now_s == 5


def test_vector_environment_names_simulation_and_control_expires():
    controls = []
    env = gymnasium.make_vec("mecsim/Schedule-v0", 2, scenario=SCENARIO, control_fn=controls.append)
    env.reset(seed=1)
    assert [control.simulation for control in controls] == [0] * 6 + [1] * 6
    with pytest.raises(package.MecsimError, match="has expired"):
        controls[0].start_instance(0, 0)


@pytest.mark.parametrize(("service_id", "expected_status"), [(0, 0), (7, 1)])
def test_plugin_starts_instance(tmp_path, service_id, expected_status):
    source = f"""#include <mecsim.h>
    static mecsim_status control(mecsim_player *player, mecsim_control *control) {{
      if (control->instance_count == 0) control->start_instance(control, {service_id}, control->servers[0].id);
      return MECSIM_OK;
    }}
    MECSIM_PLUGIN(.control = control);"""
    command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/sim", "-xc", "-", "-o", "mine.so"]
    subprocess.run(command, input=source, text=True, cwd=tmp_path, check=True)
    (tmp_path / "s.yaml").write_text(json.dumps(SCENARIO | {"policies": ["edge", {"plugin": "mine.so"}]}))
    result = subprocess.run([PROGRAM, "run", "s.yaml"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == expected_status
    assert ("`service_id` is 7" in result.stderr) == bool(expected_status)
    delays_s = [delay_s for (delay_s,) in query_rows(tmp_path / "results.db", "SELECT mean_delay_s FROM summary")]
    assert delays_s == pytest.approx([2.5] if expected_status else [2.5, 1])


def test_prewarming_example_gives_documented_delays(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples" / "prewarming.py"], cwd=tmp_path, check=True)
    rows = query_rows(tmp_path / "results.db", "SELECT mean_delay_s FROM summary")
    assert rows == [(pytest.approx(2.1, abs=0.05),), (pytest.approx(0.18, abs=0.01),)]


def test_documented_policy_runs(tmp_path):
    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "control.md").read_text(), re.S)
    assert "KeepRequestedWarm" in subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
