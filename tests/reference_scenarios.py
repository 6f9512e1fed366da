"""Generates scenarios without distributions, both as mecsim's input and as the reference model's objects."""

from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from math import inf

from reference_model import CLOUD, Channel, Job, Network, Node, Task

TIER_PREFIXES = {"local": "device", "edge": "edge", "cloud": "cloud"}


@dataclass
class ReferenceCase:
    scenario: dict = field(default_factory=dict)
    nodes: list = field(default_factory=list)
    network: Network = field(default_factory=lambda: Network({}))
    arrivals: list = field(default_factory=list)  # the arguments of each Job
    faults: list = field(default_factory=list)
    times: dict = field(default_factory=dict)

    def get_tier_nodes(self, name):
        return [node for node in self.nodes if node.tier == name]

    def create_jobs(self):
        sorted_arrivals = sorted(self.arrivals, key=lambda arguments: arguments["arrival"])
        return [Job(index, **arguments) for index, arguments in enumerate(sorted_arrivals)]


def draw_value(rng, low, high):
    """Returns a value with six decimals, which prints exactly and makes coincident event times unlikely."""
    return Fraction(rng.randint(round(low * 10**6), round(high * 10**6)), 10**6)


def draw_value_or_zero(rng, low, high):
    return draw_value(rng, low, high) if rng.random() < 0.6 else 0


def format_quantity(value, unit):
    return f"{float(value)!r} {unit}"


def add_nodes(rng, case, tier, location, count, sharing_modes):
    """Adds a group of identical nodes, and returns its entry in the scenario."""
    speed = draw_value(rng, *{"local": (1, 2), "edge": (1, 5), "cloud": (3, 9)}[tier]) * 10**9
    common = {"cores": rng.choice([1, 1, 2, 3]), "sharing": rng.choice(sharing_modes)}
    if len(sharing_modes) > 2 and common["sharing"] not in ("fair", "none") and rng.random() < 0.2:
        common["queue_limit"] = rng.randint(0, 3)
    idle, capacitance = draw_value_or_zero(rng, 0.1, 2), draw_value_or_zero(rng, 0.1, 2) / Fraction(10**20)
    busy, joules, unit = (
        idle + draw_value_or_zero(rng, 1, 9),
        draw_value_or_zero(rng, 0.1, 2),
        rng.choice(["bit", "cycle"]),
    )
    entry = common | {"count": count, "speed": format_quantity(speed, "Hz"), "capacitance": float(capacitance / 10**8)}
    entry |= {
        "idle_power": format_quantity(idle, "W"),
        "busy_power": format_quantity(busy, "W"),
        "energy": format_quantity(joules, f"nJ/{unit}"),
    }
    values = common | {"capacitance": capacitance / 10**8, "idle_power": idle, "busy_power": busy}
    values[f"joules_per_{unit}"] = joules / Fraction(10**9)
    if len(sharing_modes) > 2 and tier == "local" and rng.random() < 0.2:
        values["battery"] = draw_value(rng, 1, 12)
        entry["battery"] = format_quantity(values["battery"], "J")
    for _ in range(count):
        case.nodes.append(
            Node(f"{TIER_PREFIXES[tier]}{len(case.get_tier_nodes(tier))}", tier, location, speed, **values)
        )
    return entry


def add_links(rng, case, endpoints_by_name, sharing_modes, *, symmetric=False):
    """Adds identical links, and returns their entry in the scenario."""
    rate, latency, joules = (
        draw_value(rng, 5, 60) * 10**6,
        draw_value_or_zero(rng, 0.001, 0.05),
        draw_value_or_zero(rng, 10, 200),
    )
    down_rate, sharing = rate if symmetric else draw_value(rng, 5, 60) * 10**6, rng.choice(sharing_modes)
    for name, (a, b) in endpoints_by_name.items():
        for endpoints, direction, bps in ((a, b), "up", rate), ((b, a), "down", down_rate):
            case.network.channels[endpoints] = Channel(name, direction, bps, latency, sharing, joules / Fraction(10**9))
    entry = {
        "rate": format_quantity(rate, "bps"),
        "latency": format_quantity(latency, "s"),
        "energy": format_quantity(joules, "nJ/bit"),
    }
    return entry | {"sharing": sharing} | ({} if symmetric else {"down_rate": format_quantity(down_rate, "bps")})


def generate_mec_pairs(rng, cells):
    """Returns the edges of a full mesh or a forest, so that every shortest path is unique."""
    if rng.random() < 0.25:
        return list(combinations(range(cells), 2))
    return [(rng.randrange(cell), cell) for cell in range(1, cells) if rng.random() < 0.8]


def add_topology(rng, case, node_sharing_modes, link_sharing_modes):
    """A cell may lack servers or an uplink, but can always reach at least one of each."""
    cells = [{} for _ in range(rng.randint(1, 4))]
    if pairs := generate_mec_pairs(rng, len(cells)):
        links = add_links(rng, case, {f"mec{a}-{b}": (a, b) for a, b in pairs}, link_sharing_modes, symmetric=True)
        case.scenario["mec_links"] = links | {"layout": [[f"cell{a}", f"cell{b}"] for a, b in pairs]}
    for index, cell in enumerate(cells):
        is_component_root = all(b != index for _, b in pairs)
        cell["devices"] = add_nodes(rng, case, "local", index, rng.randint(1, 2), node_sharing_modes)
        cell["radio"] = add_links(rng, case, {f"radio{index}": (("radio", index), index)}, link_sharing_modes)
        if is_component_root or rng.random() < 0.7:
            cell["edge"] = add_nodes(rng, case, "edge", index, rng.randint(1, 2), node_sharing_modes)
        if is_component_root or rng.random() < 0.5:
            cell["uplink"] = add_links(rng, case, {f"uplink{index}": (index, CLOUD)}, link_sharing_modes)
    case.scenario |= {"cells": cells, "cloud": add_nodes(rng, case, "cloud", CLOUD, 1, node_sharing_modes)}


def generate_tasks(rng, case, count):
    tasks = []
    for index in range(count):
        task = Task(
            f"t{index}",
            draw_value(rng, 0.1, 2) * 10**9,
            draw_value_or_zero(rng, 1, 8) * 10**6,
            draw_value_or_zero(rng, 0.1, 3) * 10**6,
        )
        task.predecessor_bits = {
            other.name: draw_value_or_zero(rng, 0.1, 6) * 10**6 for other in tasks if rng.random() < 0.4
        }
        if count > 1 and rng.random() < 0.15:
            task.pin = rng.choice(case.get_tier_nodes("edge") + case.get_tier_nodes("cloud"))
        tasks.append(task)
    rng.shuffle(tasks)
    return tasks


def format_job(tasks):
    entries = [
        {
            "name": t.name,
            "work": format_quantity(t.work, "cycles"),
            "size": format_quantity(t.size, "bit"),
            "result": format_quantity(t.result, "bit"),
        }
        | ({"pin": t.pin.name} if t.pin else {})
        for t in tasks
    ]
    edges = [
        {"from": a, "to": t.name, "data": format_quantity(bits, "bit")}
        for t in tasks
        for a, bits in t.predecessor_bits.items()
    ]
    return {"task": entries[0]} if len(tasks) == 1 else {"dag": {"tasks": entries, "edges": edges}}


def add_workload(rng, case, max_task_count, *, may_drop):
    devices = case.get_tier_nodes("local")
    sources = [device for device in devices if rng.random() < 0.6] or devices[:1]
    if max_task_count > 1 and rng.random() < 0.3:
        sources = [None]
    times = sorted(draw_value_or_zero(rng, 0.001, 3.9) for _ in range(rng.randint(1, 3)))
    job = {"tasks": generate_tasks(rng, case, rng.randint(1, max_task_count)), "priority": rng.randint(0, 1)}
    entry = format_job(job["tasks"]) | {
        "priority": job["priority"],
        "arrivals": {"at": [format_quantity(t, "s") for t in times]},
    }
    entry["from"] = [source.name for source in sources] if sources[0] else "controller"
    if deadline := draw_value_or_zero(rng, 0.3, 4):
        job |= {"deadline": deadline, "drops_at_deadline": may_drop and rng.random() < 0.5}
        entry |= {
            "deadline": format_quantity(deadline, "s"),
            "on_deadline": "drop" if job["drops_at_deadline"] else "finish",
        }
    case.scenario.setdefault("workloads", []).append(entry)
    case.arrivals += [job | {"source": source, "arrival": time} for source in sources for time in times]


def add_fault(rng, case):
    node, start_time, duration = rng.choice(case.nodes), draw_value(rng, 0.1, 4), draw_value_or_zero(rng, 0.1, 2)
    case.faults.append((node, start_time, start_time + duration if duration else inf))
    entry = {
        "node": node.name,
        "at": format_quantity(start_time, "s"),
        "for": format_quantity(duration, "s") if duration else "unlimited",
    }
    case.scenario.setdefault("faults", []).append(entry)


def set_times(case, **times):
    case.times = times
    case.scenario |= {key: format_quantity(time, "s") for key, time in times.items()}


def generate_contended_case(rng, max_task_count):
    case = ReferenceCase()
    add_topology(rng, case, ["fifo", "fifo", "fair", "priority", "edf", "none"], ["fair", "fair", "fair", "none"])
    for _ in range(rng.randint(1, 3)):
        add_workload(rng, case, max_task_count, may_drop=True)
    for _ in range(rng.choice([0, 0, 1, 3])):
        add_fault(rng, case)
    stop_time = {"stop": draw_value(rng, 4, 5)} if rng.random() < 0.25 else {}
    warmup = min(draw_value_or_zero(rng, 0.1, 1), case.create_jobs()[-1].arrival)
    set_times(case, duration=4, warmup=warmup, **stop_time)
    return case
