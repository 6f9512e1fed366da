"""Compares random allocations, preemption and per-source queues with the reference model, job by job."""

import random
from fractions import Fraction

import pytest
from conftest import query_rows
from python_package import mecsim
from reference_model import Simulation
from reference_radio import RadioSetup, RadioSimulation, is_upload
from reference_scenarios import generate_contended_case
from test_radio_reference import add_stations, check_mean_sinr, remove_wired_bottlenecks
from test_reference import SEEDS, check_jobs_and_parts, check_summary, check_totals


def assign_schedulers(rng, case):
    """Replaces each group's scheduler, and gives it a continuous speed."""
    cells = case.scenario["cells"]
    groups = [(case.scenario["cloud"], "cloud", "cloud")]
    groups += [(cell["devices"], "local", index) for index, cell in enumerate(cells)]
    groups += [(cell["edge"], "edge", index) for index, cell in enumerate(cells) if "edge" in cell]
    for entry, tier, location in groups:
        sharing = rng.choice(["fair", "fair", "fair_per_source", "priority", "edf"])
        is_preemptive = sharing in ("priority", "edf")
        entry.update({"sharing": sharing, "preemptive": is_preemptive, "min_speed": "100 MHz"})
        for node in case.get_tier_nodes(tier):
            if node.location == location:
                node.sharing, node.is_preemptive = sharing, is_preemptive


class RandomAllocator:
    """Records each choice as the reference model's placement. It prefers the first server, to create contention."""

    def __init__(self, rng, case):
        self.rng, self.placements = rng, {}
        self.nodes = [node for tier in ("edge", "cloud", "local") for node in case.get_tier_nodes(tier)]

    def __call__(self, decision):
        rng, nodes = self.rng, decision.nodes
        node = rng.choice([min(nodes, key=lambda node: node.id), rng.choice(nodes)])
        cpu_share = Fraction(rng.randint(50, 996), 997) if node.shares_cores and rng.random() < 0.6 else 0
        speed_fraction = rng.choice([1, Fraction(rng.randint(400, 990), 991)])
        self.placements[decision.task.job_id, decision.task.name] = (self.nodes[node.id], 1, cpu_share, speed_fraction)
        return mecsim.Part(node, cpu_share=float(cpu_share), speed_hz=float(speed_fraction) * node.speed_hz)


def remove_pins(case):
    """The reference model places pinned tasks without asking the policy, so they could have no allocation."""
    for arrival in case.arrivals:
        for task in arrival["tasks"]:
            task.pin = None
    for workload in case.scenario["workloads"]:
        for task in workload["dag"]["tasks"] if "dag" in workload else []:
            task.pop("pin", None)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("max_task_count", [1, 5], ids=["tasks", "dags"])
def test_random_allocations_match_reference_model(tmp_path, seed, max_task_count):
    rng = random.Random(f"allocation {seed} {max_task_count}")
    case = generate_contended_case(rng, max_task_count)
    assign_schedulers(rng, case)
    remove_pins(case)
    allocator, database = RandomAllocator(rng, case), tmp_path / "results.db"
    mecsim.run(case.scenario, [("allocator", allocator)], database)
    [(run,)] = query_rows(database, "SELECT run_id FROM runs")

    def place_task(_simulation, job, task):
        return [allocator.placements[job.index, task.name]]

    simulation = Simulation(case.nodes, case.network, case.create_jobs(), case.faults, place_task, **case.times).run()
    for check in check_jobs_and_parts, check_totals, check_summary:
        check(simulation, database, run, "allocator")


class AllocatedRadioSimulation(RadioSimulation):
    """`setup.allocations` has an entry for each task of each job."""

    def get_allocation(self, transfer):
        return self.setup.allocations[transfer.part.job.index, transfer.part.task.name] if is_upload(transfer) else {}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("has_bandwidth", [False, True], ids=["fixed_rate", "sinr"])
def test_random_radio_allocations_match_reference_model(tmp_path, seed, has_bandwidth):
    rng = random.Random(f"radio allocation {seed} {has_bandwidth}")
    case, setup = generate_contended_case(rng, rng.choice([1, 1, 4])), RadioSetup([], {}, {}, {})
    add_stations(rng, case, setup, has_bandwidth=has_bandwidth)
    remove_pins(case)
    if has_bandwidth:
        remove_wired_bottlenecks(case)
    nodes, placements = [node for tier in ("edge", "cloud", "local") for node in case.get_tier_nodes(tier)], {}

    def allocate_radio(decision):
        task, node, allocation = decision.task, rng.choice(decision.nodes), {}
        if task.source >= 0 and rng.random() < 0.6:
            allocation["bandwidth_share"] = Fraction(rng.randint(50, 800), 997)
        if has_bandwidth and task.source >= 0 and rng.random() < 0.6:
            allocation["transmit_power"] = rng.uniform(0.1, 1) * node.max_transmit_power_w
        placements[task.job_id, task.name], setup.allocations[task.job_id, task.name] = nodes[node.id], allocation
        share, power_w = float(allocation.get("bandwidth_share", 0)), allocation.get("transmit_power", 0)
        return mecsim.Part(node, bandwidth_share=share, transmit_power_w=power_w)

    def place_task(_simulation, job, task):
        return [(placements[job.index, task.name], 1)]

    database = tmp_path / "results.db"
    mecsim.run(case.scenario, [allocate_radio], database)
    simulation = AllocatedRadioSimulation(
        setup, case.nodes, case.network, case.create_jobs(), case.faults, place_task, **case.times
    ).run()
    for check in check_jobs_and_parts, check_totals, check_mean_sinr:
        check(simulation, database, 1, "allocate_radio")
