"""Compares interference, radio access and radio allocations with the reference model, on random scenarios."""

import random
from math import log10

import pytest
from conftest import query_rows
from random_scenarios import write_scenario
from reference_radio import RadioSetup, RadioSimulation, Station
from reference_scenarios import draw_value, format_quantity, generate_contended_case
from test_reference import SEEDS, check_jobs_and_parts, check_totals, create_replay_policy

WIRED_RATE_FACTOR = 1000


def multiply_wired_rates(entry):
    if isinstance(entry, list):
        for item in entry:
            multiply_wired_rates(item)
    elif isinstance(entry, dict):
        for key, value in entry.items():
            if key in ("rate", "down_rate"):
                entry[key] = format_quantity(float(value.split()[0]) * WIRED_RATE_FACTOR, "bps")
            elif key != "radio":
                multiply_wired_rates(value)


def remove_wired_bottlenecks(case):
    multiply_wired_rates(case.scenario)
    for channel in case.network.channels.values():
        channel.rate *= 1 if channel.link.startswith("radio") else WIRED_RATE_FACTOR


def format_points(points):
    return {"at": [[format_quantity(coordinate, "m") for coordinate in point] for point in points]}


def add_bandwidth(rng, radio, station, interference):
    station.bandwidth = float(draw_value(rng, 1, 6) * 10**6)
    station.access = rng.choice(["tdma", "ofdma"])
    station.transmit_power = float(draw_value(rng, 0.1, 0.5))
    station.path_loss_exponent = float(draw_value(rng, 2.95, 3.05))
    radio |= {
        "bandwidth": format_quantity(station.bandwidth, "Hz"),
        "access": station.access,
        "transmit_power": format_quantity(station.transmit_power, "W"),
        "path_loss_exponent": station.path_loss_exponent,
        "noise": format_quantity(station.noise, "W"),
    }
    if channel := rng.choice([None, 1, 1, 1, 1, 2]):
        station.channel, station.interference = channel, interference
        radio |= {"channel": channel, "interference": interference}


def add_stations(rng, case, setup, *, has_bandwidth):
    """Moves each cell's devices to the top level, at positions where that cell's station is the strongest."""
    interference = rng.choice(["active", "active", "full_buffer"])
    for index, cell in enumerate(case.scenario["cells"]):
        station = Station((300 * (index % 2), 300 * (index // 2)), rng.choice(["none", "fifo"]))
        setup.stations.append(station)
        radio, sharing = cell["radio"], rng.choice(["fair", "fair", "per_device", "none"])
        radio |= {"sharing": sharing, "transmit_queue": station.transmit_queue, "reference_loss": "40 dB"}
        for channel in case.network.channels.values():
            if channel.link == f"radio{index}":
                channel.sharing = sharing
        if has_bandwidth:
            add_bandwidth(rng, radio, station, interference)
        devices = [node for node in case.get_tier_nodes("local") if node.location == index]
        for device in devices:
            setup.device_positions[device] = tuple(centre + rng.uniform(-90, 90) for centre in station.position)
        cell["positions"] = format_points([station.position])
        group = cell.pop("devices") | {"positions": format_points(setup.device_positions[node] for node in devices)}
        if has_bandwidth and rng.random() < 0.4:
            power = float(draw_value(rng, 0.1, 1))
            setup.device_powers |= dict.fromkeys(devices, power)
            group["transmit_power"] = format_quantity(power, "W")
        case.scenario.setdefault("devices", []).append(group)


def add_allocations(rng, case, setup, *, has_bandwidth):
    task_lists = list({id(arrival["tasks"]): arrival["tasks"] for arrival in case.arrivals}.values())
    for workload, tasks in zip(case.scenario["workloads"], task_lists, strict=True):
        entries = workload["dag"]["tasks"] if "dag" in workload else [workload["task"]]
        for entry, task in zip(entries, tasks, strict=True):
            allocation = setup.allocations[task] = {}
            if workload["from"] != "controller" and rng.random() < 0.6:
                allocation["bandwidth_share"] = draw_value(rng, 0.05, 0.8)
                entry["bandwidth_share"] = float(allocation["bandwidth_share"])
            if workload["from"] != "controller" and has_bandwidth and rng.random() < 0.5:
                allocation["transmit_power"] = float(draw_value(rng, 0.01, 0.1))
                entry["transmit_power"] = format_quantity(allocation["transmit_power"], "W")


def order_parts_by_tier(place_task):
    """A transmit queue keeps the order of placement, which the database does not record."""
    tiers = ["local", "edge", "cloud"]
    return lambda *arguments: sorted(place_task(*arguments), key=lambda placement: tiers.index(placement[0].tier))


def check_mean_sinr(simulation, database, run, policy):
    sql = """SELECT job_id, task, node, upload_sinr_db FROM parts
             WHERE run_id = ? AND upload_sinr_db NOT NULL ORDER BY 1, 2, 3"""
    expected = sorted(
        (part.job.index, part.task.name, part.node.name, pytest.approx(10 * log10(integral / duration), abs=1e-4))
        for part, integral in simulation.sinr_integrals.items()
        if (duration := simulation.sinr_durations[part])
    )
    assert query_rows(database, sql, run) == expected, f"SINR of {policy}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("has_bandwidth", [False, True], ids=["fixed_rate", "sinr"])
def test_radios_match_reference_model(mecsim, tmp_path, seed, has_bandwidth):
    rng = random.Random(f"radio {seed} {has_bandwidth}")
    case, setup = generate_contended_case(rng, rng.choice([1, 1, 4])), RadioSetup([], {}, {}, {})
    add_stations(rng, case, setup, has_bandwidth=has_bandwidth)
    if seed % 3:
        add_allocations(rng, case, setup, has_bandwidth=has_bandwidth)
    if has_bandwidth:
        remove_wired_bottlenecks(case)
    mecsim("run", write_scenario(case.scenario | {"policies": ["random", "greedy"]}, tmp_path / "scenario.yaml"))
    database = tmp_path / "results.db"
    for run, policy in query_rows(database, "SELECT run_id, policy FROM runs"):
        place_task = order_parts_by_tier(create_replay_policy(case, database, run, policy))
        simulation = RadioSimulation(
            setup, case.nodes, case.network, case.create_jobs(), case.faults, place_task, **case.times
        ).run()
        for check in check_jobs_and_parts, check_totals, check_mean_sinr:
            check(simulation, database, run, policy)
