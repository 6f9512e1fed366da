"""Prints the mean delay of MRLCO's task graphs, all local and all remote: python mrlco.py DIRECTORY"""

import re
import sqlite3
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import mean

import mecsim

SCENARIO = Path(__file__).parents[2] / "scenarios" / "published" / "mrlco.yaml"
SERVER_BYTES_PER_S, LINK_BYTES_PER_S = 10 * 2**20, 7 * 2**20 / 8


def read_graph(path):
    """Returns the tasks, as (name, bytes, result bytes) in descending order of upward rank, and the edges."""
    text = path.read_text()
    rows = re.findall(r'^\s*(\w+) \[size="(\d+)".*expect_size="(\d+)"', text, re.M)
    sizes, edges = {name: int(size) for name, size, _ in rows}, set(re.findall(r"(\w+) -> (\w+)", text))
    get_rank = cache(lambda name: sizes[name] + max((get_rank(b) for a, b in edges if a == name), default=0))
    return sorted(((name, int(size), int(result)) for name, size, result in rows), key=lambda t: -get_rank(t[0])), edges


def simulate_mean_delay_s(graphs, pin):
    workloads = []
    for index, (tasks, edges) in enumerate(graphs):
        entries = [
            {"name": n, "size": f"{s} B", "work": f"{s} cycles", "result": f"{r} B", "pin": pin} for n, s, r in tasks
        ]
        ordered_edges = sorted(edges | set(pairwise(task[0] for task in tasks)))  # a plan fixes the order of all tasks
        dag = {"tasks": entries, "edges": [{"from": a, "to": b} for a, b in ordered_edges]}
        workloads.append({"arrivals": {"at": [f"{index * 100_000} s"]}, "dag": dag})
    mecsim.run(SCENARIO, ["heft"], "mrlco.db", overrides={"workloads": workloads})
    return sqlite3.connect("mrlco.db").execute("SELECT mean_delay_s FROM summary ORDER BY run_id DESC").fetchone()[0]


def compute_remote_delay_s(tasks, edges, entries_occupy_link):
    """The all-remote delay by recurrence. In the authors' code, the upload of an entry task leaves the link free."""
    link_free_s = server_free_s = delay_s = 0
    uploaded_s = {}
    for name, size, result in tasks:
        predecessors_s = [uploaded_s[a] for a, b in edges if b == name]
        uploaded_s[name] = max([link_free_s, *predecessors_s]) + size / LINK_BYTES_PER_S
        if predecessors_s or entries_occupy_link:
            link_free_s = uploaded_s[name]
        server_free_s = max(server_free_s, uploaded_s[name]) + size / SERVER_BYTES_PER_S
        delay_s = max(delay_s, server_free_s + result / LINK_BYTES_PER_S)
    return delay_s


graphs = [read_graph(path) for path in sorted(Path(sys.argv[1]).glob("*.gv"))] if len(sys.argv) == 2 else []
if not graphs:
    sys.exit("expected one argument: a directory of .gv files")
print(f"all-local {simulate_mean_delay_s(graphs, 'device'):.2f} s")
print(f"all-remote {simulate_mean_delay_s(graphs, 'edge'):.2f} s")
for label, entries_occupy_link in ("recurrence", True), ("recurrence-free-entries", False):
    print(f"{label} {mean(compute_remote_delay_s(*graph, entries_occupy_link) for graph in graphs):.2f} s")
