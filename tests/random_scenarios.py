"""Generates seeded random scenarios that combine model features. They are written as JSON, a subset of YAML."""

import json


def sample_options(rng, **options):
    """Returns a subset of `options` that includes each item with probability 0.5."""
    return {key: value for key, value in options.items() if rng.random() < 0.5}


def generate_node(rng, count, low_ghz, high_ghz):
    speed = rng.randint(low_ghz, high_ghz)
    options = sample_options(
        rng,
        energy=rng.choice(["20 nJ/bit", "0.5 nJ/cycle"]),
        capacitance=1e-29,
        speed_levels=[f"{speed / 2} GHz", f"{speed} GHz"],
    )
    if rng.random() < 0.5:
        options |= {"idle_power": "1 W", "busy_power": "5 W"}
    sharing = rng.choice(["fifo", "fifo", "fair", "priority", "edf", "none"])
    if sharing in ("fifo", "priority", "edf") and rng.random() < 0.25:
        options["queue_limit"] = rng.randint(0, 4)
    return {"count": count, "speed": f"{speed} GHz", "cores": rng.randint(1, 3), "sharing": sharing, **options}


def generate_link(rng):
    return {"rate": f"{rng.choice([20, 50, 100])} Mbps", **sample_options(rng, latency="3 ms", energy="10 nJ/bit")}


def generate_workload(rng, name, with_dags, from_controller):
    work = {"uniform": ["0.1 Gcycles", "2 Gcycles"]}
    workload = {
        "name": name,
        "arrivals": rng.choice([{"poisson": "0.4/s"}, {"periodic": "2 s"}, {"at": ["0 s", "0 s", "3 s"]}]),
        **sample_options(rng, deadline={"uniform": ["0.3 s", "4 s"]}, priority=1),
    }
    if "deadline" in workload and rng.random() < 0.4:
        workload["on_deadline"] = "drop"
    if from_controller:
        workload["from"] = "controller"
    if with_dags and rng.random() < 0.6:
        shape = {"tasks": {"uniform": [2, 7]}, "edge_probability": 0.4, "work": work}
        return workload | {"dag": {"random": shape | sample_options(rng, data={"exponential": "200 kB"})}}
    return workload | {"task": {"work": work, "size": {"exponential": "500 kB"}, **sample_options(rng, result="50 kB")}}


def add_radio_access(rng, scenario):
    """Adds interference, other ways to share the radio, and radio allocations to `scenario` in place."""
    radio = scenario["cells"][0]["radio"]
    radio |= sample_options(rng, sharing="per_device", transmit_queue="fifo")
    allocation = {"bandwidth_share": 0.4}
    if "bandwidth" in radio:
        radio |= {"frequency_reuse": rng.choice([1, 1, 2])}
        radio |= sample_options(rng, access="ofdma", interference="full_buffer", interference_tolerance=0.05)
        scenario["devices"] |= sample_options(rng, transmit_power="0.5 W")
        allocation["transmit_power"] = "50 mW"
    for workload in scenario["workloads"]:
        if "task" in workload and "from" not in workload:
            workload["task"] |= sample_options(rng, **allocation)


def add_mobility_and_faults(rng, scenario):
    """Adds mobility, a radio channel model, faults and batteries to `scenario` in place."""
    cell = scenario["cells"][0]
    cell["positions"] = {"grid": "300 m"}
    if rng.random() < 0.7:
        cell["radio"] = {
            "bandwidth": "10 MHz",
            **sample_options(rng, shadowing="6 dB", fading="rayleigh", energy="5 nJ/bit"),
        }
    cell["radio"] |= sample_options(rng, range="200 m")
    movement = {"random_waypoint": {"speed": {"uniform": ["10 m/s", "80 m/s"]}, "pause": "1 s"}}
    scenario["devices"] = generate_node(rng, 4, 1, 2) | {
        "positions": {"random": ["500 m", "500 m"]},
        "movement": movement,
    }
    scenario["devices"] |= sample_options(rng, battery="8 J")
    failure_process = {"mean_time_to_failure": "6 s", "mean_time_to_repair": "1 s"}
    targets = [{"node": "edge"}, {"node": "cloud0"}, {"node": "device0"}, {"link": "radio1"}, {"link": "uplink0"}]
    targets += [{"link": "mec0-1"}] if "mec_links" in scenario else []
    scenario["faults"] = [target | failure_process for target in rng.sample(targets, 3)]
    scenario["faults"].append({"node": "edge1", "at": "4 s", **sample_options(rng, **{"for": "2 s"})})
    for workload in scenario["workloads"]:
        workload |= sample_options(rng, retries=2)
    if rng.random() < 0.6:
        add_radio_access(rng, scenario)


def add_resource_control(rng, scenario):
    """Adds allocations, schedulers, slots, harvesting and inexact observations to `scenario` in place."""
    cell = scenario["cells"][0]
    for group in filter(None, [cell["devices"], cell["edge"], scenario["cloud"], scenario.get("devices")]):
        if group["sharing"] in ("priority", "edf"):
            group["preemptive"] = True
        elif group["sharing"] == "fifo":
            group["sharing"] = rng.choice(["fifo", "fair", "fair_per_source"])
        if "speed_levels" not in group:
            group["min_speed"] = "400 MHz"
        if rng.random() < 0.4:
            group["speed"] = {"uniform": [group["speed"], "20 GHz" if group is scenario["cloud"] else "6 GHz"]}
        if "battery" in group:
            group["harvest_power"] = rng.choice(["0.7 W", {"exponential": "0.5 W"}])
            group |= sample_options(rng, battery_initial="30%", restart_level="5%")
    for workload in scenario["workloads"]:
        workload |= sample_options(rng, work_error=0.5)
        if "task" in workload:
            workload["task"] |= sample_options(rng, speed="1.5 GHz")
            if cell["edge"]["sharing"].startswith("fair"):
                workload["task"] |= sample_options(rng, cpu_share=0.4)
    objective = {"delay": 0.3} | sample_options(rng, energy_scope="device", normalize=False)
    scenario |= sample_options(rng, slot="70 ms", observation={"delay": "300 ms"}, objective=objective)


def generate_scenario(rng, *, with_dags=True, with_mobility_and_faults=False):
    cell = {
        "count": rng.randint(2, 4),
        "devices": generate_node(rng, 2, 1, 2),
        "edge": generate_node(rng, rng.randint(1, 2), 2, 6),
    }
    scenario = {
        "seed": rng.randrange(1000),
        "duration": "10 s",
        "episodes": 2,
        "cells": [cell | {"radio": generate_link(rng), "uplink": generate_link(rng)}],
        "cloud": generate_node(rng, 1, 5, 20),
        "workloads": [generate_workload(rng, "first", with_dags, False)],
        **sample_options(rng, mec_links=generate_link(rng) | {"layout": rng.choice(["mesh", "ring", "star"])}),
    }
    if rng.random() < 0.7:
        scenario["workloads"].append(generate_workload(rng, "second", with_dags, with_dags and rng.random() < 0.5))
    if rng.random() < 0.2:
        scenario["stop"] = "10.5 s"
    if with_mobility_and_faults:
        add_mobility_and_faults(rng, scenario)
    return scenario


def write_scenario(scenario, path):
    path.write_text(json.dumps(scenario, indent=1))
    return path
