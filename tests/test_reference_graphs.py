"""Compares mecsim with the reference model, job by job, on random graphs with faults and several clouds."""

import random

import pytest
from conftest import query_rows
from random_scenarios import write_scenario
from reference_graphs import GraphSimulation, generate_graph_case
from test_reference import SEEDS, check_jobs_and_parts, check_summary, check_totals, create_replay_policy


def select_nearest_server(simulation, job, tier):
    """Returns the least loaded of the usable servers with the least latency, or None. A cell's own come first."""
    network = simulation.network
    servers = [node for node in simulation.nodes if node.tier == tier and node not in simulation.down]
    routes = {node: route for node in servers if (route := network.find_route(job.source, node))}
    if tier == "edge":
        routes = {node: route for node, route in routes.items() if not any("uplink" in hop.link for hop in route)}

    def get_sort_key(node):
        latency = sum(channel.latency for channel in routes[node])
        return node.location != job.source.location, latency, simulation.get_load_s(node)

    return min(routes, key=get_sort_key, default=None)


def create_checked_policy(case, database, run, policy):
    """Returns a policy that replays mecsim's placements, and checks those of `edge` and `cloud`."""
    replay_placement = create_replay_policy(case, database, run, None)

    def place_task(simulation, job, task):
        placement = replay_placement(simulation, job, task)
        is_tied = any(part.finish == simulation.now and part.job is not job for part in simulation.parts)
        if policy in ("edge", "cloud") and job.source and not is_tied:
            server = select_nearest_server(simulation, job, policy)
            assert server is None or placement[0][0].name == server.name, (policy, job.index)
        return placement

    return place_task


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("max_task_count", [1, 4], ids=["tasks", "dags"])
def test_graphs_match_reference_model(mecsim, tmp_path, seed, max_task_count):
    case = generate_graph_case(random.Random(f"graph {seed} {max_task_count}"), max_task_count)
    scenario = case.scenario | {"policies": ["edge", "cloud", "random"]}
    mecsim("run", write_scenario(scenario, tmp_path / "scenario.yaml"))
    database = tmp_path / "results.db"
    for run, policy in query_rows(database, "SELECT run_id, policy FROM runs"):
        case.network.down = set()
        place_task = create_checked_policy(case, database, run, policy)
        simulation = GraphSimulation(
            case.nodes, case.network, case.create_jobs(), case.faults, place_task, **case.times
        ).run()
        for check in check_jobs_and_parts, check_totals, check_summary:
            check(simulation, database, run, policy)
