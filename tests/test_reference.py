"""Compares mecsim with the reference model, job by job, on random scenarios."""

import os
import random
from fractions import Fraction
from math import ceil, inf
from statistics import mean, pstdev

import pytest
from conftest import query_rows
from random_scenarios import write_scenario
from reference_model import Simulation
from reference_scenarios import generate_contended_case

SEEDS = range(int(os.environ.get("MECSIM_REFERENCE_SEEDS", "12")))
SHARES = {"local": Fraction(1, 5), "edge": Fraction(1, 2), "cloud": Fraction(3, 10)}
STATUSES = ["done", "late", "dropped", "failed", "unfinished"]


def assert_rows_equal(actual, expected, description):
    for actual_row, row in zip(actual, expected, strict=True):
        expected_row = [
            cell if isinstance(cell, str | None) else pytest.approx(float(cell), 1e-7, 1e-7) for cell in row
        ]
        assert list(actual_row) == expected_row, description


def select_edge_server(simulation, job):
    servers = [node for node in simulation.nodes if node.tier == "edge" and node not in simulation.down]
    if job.source:
        cells = simulation.network.find_mec_routes(job.source.location)
        nearest = next((cell for cell in cells if any(node.location == cell for node in servers)), None)
        servers = [node for node in servers if node.location == nearest]
    return min(servers, key=simulation.get_load_s, default=None)


def select_least_loaded(simulation, job):
    servers = [node for node in simulation.nodes if node.tier == "edge" and node not in simulation.down]
    return min(servers, key=simulation.get_load_s, default=None)


def create_replay_policy(case, database, run, policy):
    """Returns a policy that replays mecsim's placements, and checks each server choice that the model specifies."""
    nodes = {node.name: node for node in case.nodes}
    placements = {}
    for job, task, node, share in query_rows(
        database, "SELECT job_id, task, node, share FROM parts WHERE run_id = ?", run
    ):
        placements.setdefault((job, task), []).append((nodes[node], Fraction(share).limit_denominator(10**12)))

    def place_task(simulation, job, task):
        placement = placements[job.index, task.name]
        select_server = {
            "edge": select_edge_server,
            "split": select_edge_server,
            "least-loaded": select_least_loaded,
        }.get(policy)
        # Rounding determines the order in which mecsim processes two simultaneous completions.
        is_tied = any(part.finish == simulation.now and part.job is not job for part in simulation.parts)
        if select_server and not is_tied and (server := select_server(simulation, job)):
            assert [node.name for node, _ in placement if node.tier == "edge"] == [server.name], (policy, job.index)
        return placement

    return place_task


def check_jobs_and_parts(simulation, database, run, policy):
    sql = "SELECT job_id, status, arrival_s, end_s, energy_j FROM jobs WHERE run_id = ? ORDER BY job_id"
    expected = [(job.index, job.status, job.arrival, job.end, job.energy) for job in simulation.jobs]
    assert_rows_equal(query_rows(database, sql, run), expected, f"jobs of {policy}")
    sql = """SELECT job_id, task, node, start_s, wait_s, finish_s, download_s, backlog_s
             FROM parts JOIN (SELECT job_id FROM jobs WHERE run_id = ?1 AND delay_s NOT NULL) USING (job_id)
             WHERE run_id = ?1 ORDER BY 1, 2, 3"""
    parts = [p for job in simulation.jobs if job.status in STATUSES[:2] for parts in job.parts.values() for p in parts]
    expected = [
        (
            p.job.index,
            p.task.name,
            p.node.name,
            p.start,
            p.start - p.queued,
            p.finish,
            p.returned - p.finish,
            p.backlog,
        )
        for p in parts
    ]
    assert_rows_equal(query_rows(database, sql, run), sorted(expected), f"parts of {policy}")


def check_totals(simulation, database, run, policy):
    measured_s, busy, bits, energy = (
        min(simulation.now, simulation.duration or inf) - simulation.warmup,
        simulation.busy,
        simulation.bits,
        simulation.energy,
    )
    sql = "SELECT node, busy_s, utilization, energy_j FROM nodes WHERE run_id = ? ORDER BY node"
    expected = [
        (node.name, busy[node], busy[node] / (node.cores * measured_s), energy[node]) for node in simulation.nodes
    ]
    assert_rows_equal(query_rows(database, sql, run), sorted(expected), f"nodes of {policy}")
    sql = "SELECT link, direction, bits, energy_j FROM links WHERE run_id = ? AND bits > 0 ORDER BY 1, 2"
    expected = [(channel.link, channel.direction, bits[channel], energy[channel]) for channel in +bits]
    assert_rows_equal(query_rows(database, sql, run), sorted(expected), f"links of {policy}")


def check_summary(simulation, database, run, policy):
    jobs = [job for job in simulation.jobs if job.arrival >= simulation.warmup]
    uncensored = [
        job for job in jobs if job.status != "unfinished" or not simulation.stop < job.absolute_deadline < inf
    ]
    delays = sorted(job.end - job.arrival if job.status in STATUSES[:2] else inf for job in uncensored)
    finite = [delay for delay in delays if delay < inf]
    expected = [sum(job.status == status for job in jobs) for status in STATUSES]
    expected += [mean(finite) if finite else None, sum(job.energy for job in jobs), simulation.energy.total()]
    expected += [pstdev(float(simulation.busy[node]) for node in simulation.nodes if node.tier == "edge")]
    sql = f"SELECT {', '.join(STATUSES)}, mean_delay_s, task_energy_j, total_energy_j, load_std_s FROM summary"
    assert_rows_equal(query_rows(database, sql + " WHERE run_id = ?", run), [expected], f"summary of {policy}")
    expected = tuple(float(delays[ceil(len(delays) * percent / 100) - 1]) for percent in (50, 95))
    actual = query_rows(database, "SELECT p50_delay_s, p95_delay_s FROM summary WHERE run_id = ?", run)
    assert actual == [pytest.approx(expected, rel=0.01)], f"percentiles of {policy}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("max_task_count", [1, 5], ids=["tasks", "dags"])
def test_dispatchers_match_reference_model(mecsim, tmp_path, seed, max_task_count):
    case = generate_contended_case(random.Random(f"{seed} {max_task_count}"), max_task_count)
    policies = ["edge", "least-loaded", "random", "greedy"]
    if max_task_count == 1:
        policies.append({"name": "split"} | {tier: float(share) for tier, share in SHARES.items()})
    mecsim("run", write_scenario(case.scenario | {"policies": policies}, tmp_path / "scenario.yaml"))
    database = tmp_path / "results.db"
    for run, policy in query_rows(database, "SELECT run_id, policy FROM runs"):
        place_task = create_replay_policy(case, database, run, policy)
        simulation = Simulation(
            case.nodes, case.network, case.create_jobs(), case.faults, place_task, **case.times
        ).run()
        for check in check_jobs_and_parts, check_totals, check_summary:
            check(simulation, database, run, policy)
