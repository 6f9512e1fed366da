"""The invariants of every policy, bounds included, on random graphs whose links differ in rate, latency and energy."""

import random

import pytest
from conftest import query_rows
from random_scenarios import generate_scenario, sample_options, write_scenario
from test_properties import HEURISTICS, INVARIANTS


def generate_wired_link(rng, ends):
    options = sample_options(rng, energy=f"{rng.choice([1, 40])} nJ/bit", down_rate="15 Mbps")
    return {
        "between": ends,
        "rate": f"{rng.choice([2, 20, 500])} Mbps",
        "latency": f"{rng.randint(0, 30)} ms",
        **options,
    }


def generate_graph_scenario(rng, with_dags):
    """Access cells without servers, cells with servers, and two clouds, joined by a random connected graph."""
    scenario = generate_scenario(rng, with_dags=with_dags) | {"episodes": 1, "switches": [{"name": "s", "count": 4}]}
    scenario.pop("mec_links", None)
    cell = scenario["cells"][0] | {"count": 2}
    scenario["cells"] = [cell, {"count": 3, "devices": cell["devices"], "radio": cell["radio"]}]
    vertices = rng.sample([f"cell{i}" for i in range(5)] + [f"s{i}" for i in range(4)], 9)
    pairs = [[vertices[rng.randrange(i)], vertices[i]] for i in range(1, 9)] + [
        rng.sample(vertices, 2) for _ in range(2)
    ]
    scenario["links"] = [generate_wired_link(rng, ends) for ends in pairs]
    scenario["cloud"] = [scenario["cloud"], {"site": rng.choice(vertices), "speed": "30 GHz", "energy": "0.1 nJ/cycle"}]
    # A light load, so that delays and rewards come close to their bounds.
    for workload in scenario["workloads"]:
        workload["arrivals"] = {"poisson": "0.1/s"}
    return scenario


@pytest.mark.parametrize("seed", range(12))
def test_invariants_hold_on_random_graph(mecsim, tmp_path, seed):
    scenario = generate_graph_scenario(random.Random(seed), with_dags=seed % 3 == 0)
    scenario["policies"] = [*HEURISTICS, {"name": "greedy", "label": "greedy-reachable", "edge_scope": "reachable"}]
    mecsim("run", write_scenario(scenario, tmp_path / "graph.yaml"), "-o", "graph.db", "-j", 1)
    database = tmp_path / "graph.db"
    assert query_rows(database, "SELECT count(*) FROM summary WHERE done + late > 0") != [(0,)]
    for invariant, sql in INVARIANTS.items():
        assert query_rows(database, sql)[:3] == [], invariant


def test_bounds_allow_for_a_farther_server_behind_a_faster_link(mecsim, tmp_path):
    """1 Mbit takes 1 s to the nearest server, and 10 ms plus 5 ms of latency to the other, which computes for 0.1 s."""
    (tmp_path / "far.yaml").write_text("""
cells:
  - {devices: {count: 1, speed: 1 kHz}, radio: {rate: 100 Mbps}}
  - {count: 2, edge: {speed: 10 GHz}}
links:
  - {between: [cell0, cell1], rate: 1 Mbps, latency: 1 ms}
  - {between: [cell0, cell2], rate: 1 Gbps, latency: 5 ms}
workloads: [{deadline: 0.5 s, task: {size: 1 Mbit, work: 1 Gcycles}}]
policies: [{name: edge, edge_scope: reachable}]
""")
    mecsim("run", "far.yaml", "-o", "far.db")
    sql = "SELECT mean_delay_s, delay_bound_s, reward_bound - mean_reward FROM summary"
    [(delay_s, bound_s, reward_margin)] = query_rows(tmp_path / "far.db", sql)
    assert delay_s == pytest.approx(0.115)
    assert 0.11 < bound_s <= delay_s
    assert reward_margin >= 0
