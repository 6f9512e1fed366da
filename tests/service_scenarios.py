"""Seeded random scenarios with services, batches, autoscaling and faults."""

import random

FEATURE_SETS = [(), ("mobility",), ("battery",), ("slot",), ("mobility", "battery", "slot")]
MOVEMENT = {"random_waypoint": {"speed": "30 m/s"}}


def generate_service(generator, name, allows_model):
    service = {
        "name": name,
        "memory": f"{generator.randint(1, 4)} GB",
        "image_size": f"{generator.choice([0, 20, 40])} MB",
        "startup_time": f"{generator.choice([0, 0.3, 1])} s",
        "keep_alive": generator.choice(["0 s", "2 s", "unlimited"]),
    }
    kind = generator.choice(["plain", "batching", "llm" if allows_model else "batching"])
    if kind == "batching":
        max_wait = f"{generator.choice([0, 0.2])} s"
        service["batching"] = {"max_size": generator.randint(1, 5), "max_wait": max_wait, "fixed_work": "50 Mcycles"}
    if kind == "llm":
        service["llm"] = {"iteration_work": "10 Mcycles", "prefill_work": "0.1 Mcycles", "decode_work": "1 Mcycles"}
        service["llm"] |= {"max_batch_size": generator.randint(1, 6), "kv_cache_per_token": "10 MB"}
    return service


def generate_node(generator, is_server=True):
    node = {"speed": "1 GHz", "cores": generator.randint(1, 2), "idle_power": "1 W", "busy_power": "5 W"}
    node |= {"memory": f"{generator.randint(6, 9)} GB", "storage": f"{generator.choice([80, 200])} MB"}
    node["eviction"] = generator.choice(["lru", "lfu"])
    node["sharing"] = generator.choice(["fifo", "fifo", "fair", "priority", "edf", "none", "fair_per_source"])
    if node["sharing"] in ("priority", "edf"):
        node["preemptive"] = generator.random() < 0.5
    if is_server and generator.random() < 0.3:
        node["count"] = 3
        node["autoscaling"] = {"min_count": generator.randint(0, 1), "interval": "2 s", "boot_time": "1 s"}
        node["autoscaling"]["scale_down_delay"] = "3 s"
    return node


def generate_workload(generator, services, allows_dag):
    def generate_task():
        service = generator.choice(services)
        task = {"service": service["name"], "size": generator.choice(["0 B", "100 kB"]), "result": "1 kB"}
        if "llm" in service:
            return task | {"prompt_tokens": {"uniform": [0, 300]}, "output_tokens": {"uniform": [1, 30]}}
        return generator.choice([task, task, task, {}]) | {"work": {"exponential": "100 Mcycles"}}

    workload = {"arrivals": {"poisson": "0.5/s"}, "priority": generator.randint(0, 2), "retries": 2}
    if generator.random() < 0.4:
        workload |= {"deadline": "3 s", "on_deadline": generator.choice(["drop", "drop_early"])}
    if generator.random() < 0.3:
        workload["timeout"] = "2 s"
    if not allows_dag or generator.random() < 0.5:
        return workload | {"task": generate_task()}
    edges = [{"from": first, "to": second, "data": "10 kB"} for first, second in ["ab", "ac", "bd", "cd"]]
    return workload | {"dag": {"tasks": [generate_task() | {"name": name} for name in "abcd"], "edges": edges}}


def add_features(scenario, features):
    """`features` is a collection of "battery", "slot" and "mobility"."""
    [cell] = scenario["cells"]
    if "battery" in features:
        cell["devices"] |= {"battery": "6 J", "harvest_power": {"uniform": ["0 W", "3 W"]}}
    if "slot" in features:
        scenario["slot"] = "50 ms"
    if "mobility" in features:
        scenario["devices"] = cell.pop("devices") | {"positions": {"random": ["300 m", "50 m"]}, "movement": MOVEMENT}
        cell |= {"count": 2, "positions": {"at": [["50 m", "25 m"], ["250 m", "25 m"]]}}
        cell["radio"]["range"] = "95 m"
    return scenario


def generate_scenario(seed, features=()):
    generator = random.Random(seed)
    services = [generate_service(generator, name, "slot" not in features) for name in ("red", "green", "blue", "gray")]
    if generator.random() < 0.4:
        services[0] |= {"preload": "edge", "memory": "1 GB"}
    allows_dag = seed % 2
    cell = {"devices": generate_node(generator, False) | {"count": 2}, "edge": generate_node(generator)}
    cell |= {"radio": {"rate": "200 Mbps", "latency": "1 ms"}, "uplink": {"rate": "400 Mbps", "latency": "10 ms"}}
    outage = {"mean_time_to_failure": "8 s", "mean_time_to_repair": "1 s"}
    targets = [{"node": "edge"}, {"node": "device0"}, {"node": "cloud"}, {"link": "uplink0"}]
    scenario = {
        "seed": seed,
        "duration": "20 s",
        "warmup": f"{generator.choice([0, 5])} s",
        "episodes": 2,
        "services": services,
        "cells": [cell],
        "cloud": generate_node(generator),
        "faults": [target | outage for target in targets if generator.random() < 0.4],
        "workloads": [generate_workload(generator, services, allows_dag) for _ in range(4)],
        "policies": ["edge", "greedy", "random", "round-robin", "least-loaded", "local", "heft"],
    }
    return add_features(scenario, features)
