"""Extends the reference model to the graphs of docs/network.md, with routes from NetworkX, and generates them."""

from fractions import Fraction
from itertools import combinations, pairwise
from math import inf

import networkx as nx
from reference_model import CLOUD, Network, Simulation, Transfer
from reference_scenarios import (
    ReferenceCase,
    add_links,
    add_nodes,
    add_workload,
    draw_value,
    draw_value_or_zero,
    format_quantity,
    set_times,
)

NODE_SHARING_MODES = ["fifo", "fair"]
LINK_SHARING_MODES = ["fair", "fair", "fair", "none"]


class GraphNetwork(Network):
    """The vertices of `graph` are names, in the order of their numbers. Each edge has `channels`, by sending vertex."""

    def __init__(self):
        super().__init__({})
        self.graph = nx.MultiGraph()
        self.sites = {}  # maps a cell's index to its vertex
        self.down = set()  # names of links and vertices
        self.cached_routes = {}

    def get_vertex(self, node):
        return self.sites.get(node.location, node.location)

    def build_live_graph(self, down):
        """Returns a simple graph with the preferred one of parallel links. A weight orders by latency, then by hops."""
        live = nx.Graph()
        live.add_nodes_from(self.graph)
        for a, b, edge in self.graph.edges(data=True):
            channel = edge["channels"][edge["first_end"]]
            preference = (channel.latency, -channel.rate)
            if not down & {a, b, channel.link} and preference < live.edges.get((a, b), {}).get("preference", (inf,)):
                weight = int(channel.latency * 10**9) + 1
                live.add_edge(a, b, channels=edge["channels"], preference=preference, weight=weight)
        return live

    def find_path(self, live, source, target):
        candidates = live.copy()
        candidates.remove_nodes_from({CLOUD} - {source, target})
        if not nx.has_path(candidates, source, target):
            return None
        paths = nx.all_shortest_paths(candidates, source, target, weight="weight")
        path = min(paths, key=lambda vertices: [list(live).index(vertex) for vertex in reversed(vertices)])
        return [live.edges[a, b]["channels"][a] for a, b in pairwise(path)]

    def find_wired_route(self, a, b):
        key = (a, b, frozenset(self.down))
        if key not in self.cached_routes:
            self.cached_routes[key] = self.compute_wired_route(a, b)
        return self.cached_routes[key]

    def compute_wired_route(self, a, b):
        live = self.build_live_graph(self.down)
        if (route := self.find_path(live, a, b)) is not None:
            return route
        up, down = self.find_path(live, a, CLOUD), self.find_path(live, CLOUD, b)
        return None if None in (up, down) else up + down

    def find_route(self, a, b):
        if a is b or None in (a, b):
            return []
        middle = self.find_wired_route(self.get_vertex(a), self.get_vertex(b))
        up = [self.channels[("radio", a.location), a.location]] if a.tier == "local" else []
        down = [self.channels[b.location, ("radio", b.location)]] if b.tier == "local" else []
        return None if middle is None or self.is_broken(up + down) else up + middle + down

    def is_broken(self, route):
        down_links = {edge["name"] for *ends, edge in self.graph.edges(data=True) if self.down.intersection(ends)}
        return any(channel.link in self.down | down_links for channel in route)


class GraphSimulation(Simulation):
    """`faults` may also name links and vertices. The graph is connected, so a transfer without a route only waits."""

    def start_transfer(self, part, sender, receiver, bits):
        if part.job.status or not bits or (route := self.network.find_route(sender, receiver)) == []:
            return
        self.transfers.append(Transfer(part, (sender, receiver), route, bits))

    def apply_faults(self):
        super().apply_faults()
        self.network.down = {target for target in self.down if isinstance(target, str)}
        self.down -= self.network.down
        for transfer in self.transfers:
            if transfer.remaining_bits and (transfer.route is None or self.network.is_broken(transfer.route)):
                transfer.route = self.network.find_route(*transfer.endpoints)

    def advance_time(self):
        transfers = self.transfers
        self.transfers = [transfer for transfer in transfers if transfer.route is not None]
        super().advance_time()
        self.transfers = transfers


def add_link_group(rng, case, ends_by_name):
    """Adds identical links, and returns their entry in the scenario."""
    placeholders = {name: ((name, 0), (name, 1)) for name in ends_by_name}
    entry = add_links(rng, case, placeholders, LINK_SHARING_MODES)
    for name, (a, b) in ends_by_name.items():
        up, down = (case.network.channels.pop(key) for key in (placeholders[name], placeholders[name][::-1]))
        case.network.graph.add_edge(a, b, name=name, first_end=a, channels={a: up, b: down})
    return entry


def add_named_links(rng, case, ends, pairs):
    name = f"group{len(case.scenario['links'])}x"
    names = [f"{name}{index}" for index in range(len(pairs))] if len(pairs) > 1 else [name]
    case.scenario["links"].append(
        add_link_group(rng, case, dict(zip(names, pairs, strict=True))) | ends | {"name": name}
    )


def add_wired_links(rng, case, switches, vertices):
    """Links the switches by a layout, attaches every other vertex, and adds random links, which may be parallel."""
    layout = rng.choice(["ring", "line", "star", "mesh"])
    pairs = {
        "ring": [*pairwise(switches), (switches[0], switches[-1])],
        "line": list(pairwise(switches)),
        "star": [(switches[0], other) for other in switches[1:]],
        "mesh": list(combinations(switches, 2)),
    }[layout]
    add_named_links(rng, case, {"among": "agg", "layout": layout}, pairs)
    pairs = [(vertex, rng.choice(switches)) for vertex in vertices if vertex not in switches]
    for pair in pairs + [tuple(rng.sample(vertices, 2)) for _ in range(rng.randint(1, 6))]:
        add_named_links(rng, case, {"between": list(pair)}, [pair])


def add_graph(rng, case):
    network, cells = case.network, [{} for _ in range(rng.randint(2, 5))]
    switches = [f"agg{index}" for index in range(rng.randint(3, 5))]
    for index, cell in enumerate(cells):
        if rng.random() < 0.3:
            cell["site"] = rng.choice(switches)
        network.sites[index] = cell.get("site", f"cell{index}")
    vertices = [vertex for vertex in network.sites.values() if vertex not in switches] + switches
    network.graph.add_nodes_from([*vertices, CLOUD])
    case.scenario |= {"cells": cells, "switches": [{"name": "agg", "count": len(switches)}], "links": []}
    add_wired_links(rng, case, switches, vertices)
    for index, cell in enumerate(cells):
        cell["devices"] = add_nodes(rng, case, "local", index, rng.randint(1, 2), NODE_SHARING_MODES)
        cell["radio"] = add_links(rng, case, {f"radio{index}": (("radio", index), index)}, LINK_SHARING_MODES)
        if index == 0 or rng.random() < 0.4:
            cell["edge"] = add_nodes(rng, case, "edge", index, rng.randint(1, 2), NODE_SHARING_MODES)
        if rng.random() < 0.4:
            cell["uplink"] = add_link_group(rng, case, {f"uplink{index}": (network.sites[index], CLOUD)})
    sites = rng.sample(vertices, rng.randint(1, 3)) + [CLOUD] * any("uplink" in cell for cell in cells)
    case.scenario["cloud"] = [
        add_nodes(rng, case, "cloud", site, rng.randint(1, 2), NODE_SHARING_MODES)
        | ({} if site == CLOUD else {"site": site})
        for site in sites
    ]


def draw_fault_target(rng, case):
    """Returns the target of a fault in the scenario, and the nodes and the names of all that it takes down."""
    graph = case.network.graph
    kind = rng.choice(["link", "link", "switch", "cell"])
    if kind == "link":
        name = rng.choice([name for *_, name in graph.edges(data="name")])
        return {"link": name}, [name]
    if kind == "switch":
        name = rng.choice([vertex for vertex in graph if vertex.startswith("agg")])
        return {rng.choice(["node", "link"]): name}, [name]
    index = rng.choice(list(case.network.sites))
    servers = [node for node in case.get_tier_nodes("edge") if node.location == index]
    return {"node": f"cell{index}"}, [f"cell{index}", f"radio{index}", f"uplink{index}", *servers]


def add_graph_fault(rng, case):
    start_time, duration = draw_value(rng, 0.01, 2), draw_value(rng, 0.1, 2)
    entry, targets = draw_fault_target(rng, case)
    case.faults += [(target, start_time, start_time + duration) for target in targets]
    entry |= {"at": format_quantity(start_time, "s"), "for": format_quantity(duration, "s")}
    case.scenario.setdefault("faults", []).append(entry)


def generate_graph_case(rng, max_task_count):
    case = ReferenceCase(network=GraphNetwork())
    add_graph(rng, case)
    for _ in range(rng.randint(2, 3)):
        add_workload(rng, case, max_task_count, may_drop=True)
    for _ in range(rng.choice([0, 3, 8])):
        add_graph_fault(rng, case)
    set_times(case, duration=Fraction(4), warmup=min(draw_value_or_zero(rng, 0.1, 1), case.create_jobs()[-1].arrival))
    return case
