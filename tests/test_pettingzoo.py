"""The PettingZoo environments."""

import random
from functools import partial

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from python_package import mecsim
from random_scenarios import generate_scenario

from mecsim.pettingzoo import env, parallel_env  # isort: skip (python_package sets the path)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")

# Two cells of two devices. A task takes 2 s on its device and 1 s on its edge server.
SLOTTED = {
    "slot": "1 s",
    "cells": [
        {"count": 2, "devices": {"count": 2, "speed": "1 GHz"}, "radio": {"rate": "8 Mbps"}, "edge": {"speed": "2 GHz"}}
    ],
    "workloads": [{"arrivals": {"at": ["0 s", "9.5 s"]}, "task": {"work": "2 Gcycles"}}],
}
OPTIONS = [
    {},
    {"agents": "cell"},
    {"action": "tier", "max_steps": 20},
    {"action": "shares", "allocation": ["speed"], "overrides": {"stop": "4 s"}},
    {"observation_fn": lambda decision: [decision.now_s, decision.task.agent], "reward_fn": lambda feedback: 1},
]


@pytest.mark.parametrize("index", range(len(OPTIONS)))
def test_pettingzoo_checks_pass(index):
    scenario = generate_scenario(random.Random(index), with_dags=index < 2, with_mobility_and_faults=index % 2 == 1)
    create_turn_based = partial(env, scenario, **OPTIONS[index])
    create_parallel = partial(parallel_env, scenario | {"slot": "250 ms"}, **OPTIONS[index])
    api_test(create_turn_based(), num_cycles=200)
    seed_test(create_turn_based, num_cycles=50)
    parallel_api_test(create_parallel(), num_cycles=200)
    parallel_seed_test(create_parallel, num_cycles=50)


def test_parallel_step_matches_hand_derivation():
    parallel = parallel_env(SLOTTED, reward_fn=lambda feedback: -feedback.delay_s)
    _, infos = parallel.reset()
    assert [info["action_mask"].tolist() for info in infos.values()] == [[1, 1, 0, 0]] * 2 + [[1, 0, 1, 0]] * 2
    assert parallel.state().reshape(6, 4)[:, 3] == pytest.approx([0, 0, 0.2, 0.2, 0.2, 0.2])
    actions = {"device_0": 1, "device_1": 1, "device_2": 0, "device_3": 2}
    _, rewards, terminations, _, next_infos = parallel.step(actions)
    assert (list(rewards.values()), next_infos["device_0"]["time_s"]) == ([-1, -2, -2, -1], 10)
    assert [info["paid"][0].decision_id for info in next_infos.values()] == [i["decision_id"] for i in infos.values()]
    with pytest.raises(mecsim.BadInput, match="agent 3: the index is 4, expected an integer from 0 to 3"):
        parallel.step(actions | {"device_3": 4})
    with pytest.raises(mecsim.BadInput, match="device_1 has a pending task and no action"):
        parallel.step({"device_0": 0})
    assert not any(terminations.values()) and all(parallel.step(actions)[2].values()) and not parallel.agents


def test_cell_places_one_task_in_each_step():
    parallel = parallel_env(SLOTTED, agents="cell", observation_fn=lambda decision: [decision.task.agent])
    observations, _ = parallel.reset()
    assert {agent: values[0] for agent, values in observations.items()} == {"cell_0": 0, "cell_1": 2}
    observations, *_, infos = parallel.step({"cell_0": 0, "cell_1": 0})
    assert ([values[0] for values in observations.values()], infos["cell_0"]["time_s"]) == ([1, 3], 0)


def test_waiting_agent_does_not_block_the_others():
    turn_based = env(SLOTTED, overrides={"workloads.0.arrivals.at": ["0 s"]})
    turn_based.reset()
    turns = []
    for action in (1, 3, 2, 2, 1):
        turns.append((turn_based.agent_selection, turn_based.last()[4]["time_s"]))
        turn_based.step(action)
    assert turns == [("device_0", 0), ("device_1", 0), ("device_2", 0), ("device_3", 0), ("device_1", 1)]


@pytest.mark.parametrize("seed", range(6))
def test_every_placement_is_paid_to_its_agent(seed):
    scenario = generate_scenario(random.Random(seed), with_mobility_and_faults=seed % 2 == 1) | {"slot": "500 ms"}
    parallel, rng = parallel_env(scenario, agents=["device", "cell"][seed // 3]), np.random.default_rng(seed)
    (_, infos), open_decisions = parallel.reset(seed=seed), {}
    while parallel.agents:
        actions = {agent: rng.choice(np.flatnonzero(info["action_mask"])) for agent, info in infos.items()}
        for agent, info in infos.items():
            if actions[agent] < len(info["action_mask"]) - 1:
                assert open_decisions.setdefault(info["decision_id"], agent) == agent
        _, rewards, _, _, infos = parallel.step(actions)
        for agent, info in infos.items():
            assert rewards[agent] == pytest.approx(sum(payment.reward for payment in info["paid"]))
            assert all(open_decisions.pop(item.decision_id) == agent for item in info["paid"] if item.decision_id)
    assert not open_decisions
