"""Switches, links, sites and topology files, from the scenario to `check` and the database."""

import collections
import gzip
import json
import math
import random

import networkx as nx
import pytest
from conftest import ROOT, query_rows

JOB = "workloads: [{task: {size: 1 MB, work: 1 Mcycles}}]\npolicies: [random]\n"
DEVICE = "devices: {speed: 1 GHz}, radio: {rate: unlimited}"
TREE = f"""\
cells:
  - {{name: access, count: 5, {DEVICE}}}
  - {{name: metro, edge: {{speed: 1 GHz}}}}
switches: [{{name: agg, count: 2}}, core]
links:
  - {{between: [access, agg], rate: 1 Gbps}}
  - {{between: [agg, metro], rate: 8 Mbps, down_rate: 4 Mbps, name: trunk}}
  - {{among: [agg, core], layout: ring, rate: 1 Gbps, latency: 1 ms}}
  - {{between: [agg1, agg0], rate: 2 Gbps, latency: 2 ms}}
{JOB}"""
AT_EVERY_VERTEX = f"cells: {{site: topology, {DEVICE}, edge: {{speed: 1 GHz}}}}\n{JOB}"
LINKS_SQL = "SELECT link, rate_bps, down_rate_bps, latency_s FROM wired_links ORDER BY position"


@pytest.fixture
def run_scenario(mecsim, tmp_path):
    """Returns a function that runs a scenario, and returns one that queries its results."""

    def run_and_connect(text, *options):
        (tmp_path / "s.yaml").write_text(text)
        (tmp_path / "results.db").unlink(missing_ok=True)
        mecsim("run", "s.yaml", *options)
        return lambda sql: query_rows(tmp_path / "results.db", sql)

    return run_and_connect


@pytest.fixture
def check_scenario(mecsim, tmp_path):
    """Returns a function that gives the output of `check`, or its error message if `status` is not 0."""

    def write_and_check(text, *options, status=0):
        (tmp_path / "s.yaml").write_text(text)
        result = mecsim("check", "s.yaml", *options, status=status)
        return result.stderr if status else result.stdout

    return write_and_check


def list_column(query, sql):
    return [value for (value,) in query(sql)]


def test_groups_expand_into_named_vertices_and_links(run_scenario):
    query = run_scenario(TREE)
    access = [f"access{index}" for index in range(5)]
    assert list_column(query, "SELECT name FROM vertices") == [*access, "metro", "agg0", "agg1", "core"]
    expected = [f"{cell}-agg{switch}" for cell, switch in zip(access, [0, 0, 0, 1, 1], strict=True)]
    expected += ["trunk0", "trunk1", "agg0-agg1#1", "agg1-core", "agg0-core", "agg1-agg0#2"]
    assert list_column(query, "SELECT link FROM wired_links") == expected
    assert set(list_column(query, "SELECT link FROM links WHERE link NOT LIKE 'radio%'")) == set(expected)
    assert query("SELECT rate_bps, down_rate_bps FROM wired_links WHERE link = 'trunk1'") == [(8e6, 4e6)]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("link: trunk", ["trunk0", "trunk1"]),
        ("link: trunk1", ["trunk1"]),
        ("link: core-agg0", ["agg0-core"]),
        ("link: agg0-agg1", ["agg0-agg1#1", "agg1-agg0#2"]),
        ("link: 'agg0-agg1#2'", ["agg1-agg0#2"]),
        ("link: radio", [f"radio{index}" for index in range(5)]),
        ("link: metro", ["metro"]),
        ("node: agg", ["agg0", "agg1"]),
        ("node: metro", ["edge0", "metro"]),
        ("node: cell1", ["access1", "radio1"]),
    ],
)
def test_fault_targets(run_scenario, target, expected):
    query = run_scenario(f"{TREE}duration: 3 s\nfaults: [{{{target}, at: 0.1 s, for: 0.1 s}}]\n")
    sql = "SELECT coalesce(node, link) FROM incidents WHERE kind LIKE '%down' ORDER BY 1"
    assert list_column(query, sql) == expected


def test_parts_of_a_cell_fail_at_the_same_random_times(run_scenario):
    fault = "{node: metro, mean_time_to_failure: 1 s, mean_time_to_repair: 1 s}"
    query = run_scenario(f"{TREE}duration: 30 s\nfaults: [{fault}]\n", "--set", "workloads.0.arrivals={at: [29 s]}")
    sql = "SELECT time_s FROM incidents WHERE kind = '{}_down'"
    assert query(sql.format("vertex")) == query(sql.format("node"))
    assert len(query(sql.format("node"))) > 5


def test_cell_groups_and_sites_are_sources(run_scenario):
    cells = f"cells: [{{name: a, count: 4, site: s, {DEVICE}}}, {{name: b, site: a3, {DEVICE}}}]\n"
    text = f"{cells}switches: {{name: s, count: 2}}\n{JOB}"
    for source, expected in {"a": "0123", "a2": "2", "b": "4", "s1": "234"}.items():
        query = run_scenario(text, "--set", f"workloads.0.from={source}")
        assert list_column(query, "SELECT source FROM jobs ORDER BY 1") == [f"device{index}" for index in expected]


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("[agg, metro]", "[agg, metor]", 7, "no cell or switch is named 'metor'; did you mean 'metro'?"),
        ("[agg1, agg0]", "[agg2, agg0]", 9, "the last is agg1"),
        ("[agg1, agg0]", "[agg, agg]", 9, "links agg0 to itself"),
        ("[agg1, agg0]", "[agg1, agg0, core]", 9, "between takes two ends"),
        ("[agg1, agg0]", "[agg1, cloud]", 9, "make it the cloud's `site`"),
        ("[agg, core]", "[agg, agg1]", 8, "names agg1 twice"),
        ("[agg, metro]", "[agg, core]", 2, "device0 of workload 'workload0' can reach no server from access0"),
        ("rate: 2 Gbps, ", "", 9, "needs `rate`"),
        ("name: trunk", "name: uplink3", 7, "already means other links"),
        ("}, core]", "}, core, agg1]", 9, "'agg1' means both"),
        ("}, core]", "}, core, metro]", 3, "is taken by a switch"),
        ("count: 2}", "count: 1000000}", 4, "more than 1000000 switches"),
        ("count: 5,", "count: 5, site: agg,", 2, "make `count` a multiple of 2"),
        ("name: metro,", "name: metro, site: agg0,", 7, "which are at one site"),
        ("policies:", "faults: {link: trunc, at: 1 s}\npolicies:", 11, "did you mean 'trunk'?"),
        ("policies:", "faults: {link: access0-core, at: 1 s}\npolicies:", 11, "has no access0-core"),
    ],
)
def test_invalid_graph_is_rejected_with_line_and_remedy(check_scenario, old, new, line, message):
    error = check_scenario(TREE.replace(old, new), status=2)
    assert f"s.yaml:{line}:" in error
    assert message in error


def test_large_mesh_is_implicit(check_scenario, run_scenario):
    text = f"cells: [{{name: a, count: 40, {DEVICE}}}, {{edge: {{speed: 1 GHz}}}}]\n{JOB}"
    text += "links: [{among: a, rate: 8 Mbps}, {between: [a0, cell40], rate: unlimited}]\n"
    query = run_scenario(text, "--policy", "edge")
    assert query("SELECT vertex, other_vertex FROM wired_links WHERE link IS NULL") == [(0, 39)]
    assert query("SELECT direction, bits FROM links WHERE link = 'a0-a39' AND bits > 0") == [("down", 8e6)]
    large = text.replace("count: 40", "count: 200000").replace("cell40", "cell200000")
    assert "19999900000 links, a mesh of a0 to a199999" in check_scenario(large)


def test_offered_load_agrees_with_the_simulation(check_scenario, run_scenario):
    text = (ROOT / "scenarios" / "metro.yaml").read_text()
    options = ["--set", "faults=[]", "--set", "duration=100 s", "--set", "replications=1", "--log", "summary"]
    query = run_scenario(text, *options, "--policy", "cloud")
    # 240 devices send 2 Mbit a second over the 2 Gbps link to the nearer cloud.
    assert ["core-west", "(up)", "24%"] in [line.split() for line in check_scenario(text).splitlines()]
    busiest = query("SELECT link, direction, utilization FROM links ORDER BY 3 DESC LIMIT 1")
    assert busiest == [("core-west", "up", pytest.approx(0.24, rel=0.05))]


def test_offered_load_is_divided_among_equally_near_servers(check_scenario):
    text = f"cells: [{{name: a, {DEVICE}}}, {{name: b, count: 2, edge: {{speed: 1 MHz}}}}]\n{JOB}"
    lines = check_scenario(text + "links: {between: [a, b], rate: 1 Mbps, latency: 1 ms}\n").splitlines()
    assert {("edge0", "500", "ms"), ("a-b0", "(up)", "4", "s")} <= {tuple(line.split()) for line in lines}


def write_graph(graph, path):
    if path.suffix == ".json":
        path.write_text(json.dumps(nx.node_link_data(graph)))
    else:
        (nx.write_gml if path.suffix == ".gml" else nx.write_graphml)(graph, path)


@pytest.mark.parametrize("extension", ["gml", "graphml", "json"])
def test_latency_of_a_topology_file_matches_networkx(run_scenario, tmp_path, extension):
    rng = random.Random(extension)
    graph = nx.relabel_nodes(nx.connected_watts_strogatz_graph(30, 4, 0.3, seed=5), lambda i: f"Zürich & {i}")
    for a, b in graph.edges:
        graph.edges[a, b].update(delay=rng.uniform(1, 9), capacity=8)
    write_graph(graph, tmp_path / f"net.{extension}")
    attributes = "rate_attribute: capacity, rate_unit: Mbps, latency_attribute: delay, latency_unit: ms"
    query = run_scenario(
        f"topology: {{file: net.{extension}, {attributes}}}\ncells: {{site: topology, {DEVICE}}}\n"
        f"cloud: {{site: Zürich & 7, speed: 1 GHz, sharing: none}}\n{JOB}",
        *("--policy", "cloud", "--set", "topology.sharing=none"),
    )
    delays_ms = nx.single_source_dijkstra_path_length(graph, "Zürich & 7", weight="delay")
    expected = [1 + delays_ms[name] / 1e3 if delays_ms[name] else 0 for name in graph]
    assert list_column(query, "SELECT upload_s FROM parts ORDER BY job_id") == pytest.approx(expected, rel=1e-9)


ZOO_STYLE = """\
graph [
  node [ id 0 label "Pole" Latitude 90 Longitude 0 ]
  node [ id 1 label "Equator" Latitude 0 Longitude 30 ]
  node [ id 4 label "None" ]
  node [ id 5 label "None" ]
  edge [ source 0 target 1 LinkSpeedRaw 155000000.0 ]
  edge [ source 0 target 1 dist 200 ]
  edge [ source 1 target 4 ]
  edge [ source 4 target 4 ]
  edge [ source 4 target 5 dist 0 ]
]
"""


@pytest.mark.parametrize(("name", "encoding"), [("zoo.GML", "utf-8-sig"), ("zoo.gml.gz", "utf-8")])
def test_default_rates_and_latencies(run_scenario, tmp_path, name, encoding):
    content = ZOO_STYLE.replace("\n", "\r\n").encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    query = run_scenario(f"topology: {{file: {name}, rate: 1 Gbps, latency: 7 ms}}\n{AT_EVERY_VERTEX}")
    assert query(LINKS_SQL) == [
        ("Pole-Equator#1", 155e6, 155e6, pytest.approx(6371 * math.pi / 2 * 5e-6)),
        ("Pole-Equator#2", 1e9, 1e9, pytest.approx(0.001)),
        ("Equator-None#4", 1e9, 1e9, 0.007),
        ("None#4-None#5", 1e9, 1e9, 0),
    ]


def test_opposite_edges_of_a_directed_graph_are_one_link(run_scenario, tmp_path):
    graph = nx.DiGraph([("a", "b", {"bw": "1 Mbps", "dist": 200}), ("b", "a", {"bw": "3 Mbps", "dist": 600})])
    write_graph(graph, tmp_path / "net.graphml")
    query = run_scenario(f"topology: {{file: net.graphml, rate_attribute: bw}}\n{AT_EVERY_VERTEX}")
    assert query(LINKS_SQL) == [("a-b", 1e6, 3e6, pytest.approx(0.002))]


@pytest.mark.parametrize(
    ("keys", "site", "message"),
    [
        ("latency: 1 ms", "Pole", "s.yaml:1: the edge between 'Pole' and 'Equator' in zoo.gml has no rate"),
        ("rate: 1 Gbps", "Pole", "s.yaml:1: the edge between 'Equator' and 'None#4' in zoo.gml has no latency"),
        ("rate: 1 Gbps, latency: 1 ms", "None", "s.yaml:2: site: the label 'None' matches 2 vertices"),
        ("rate: 1 Gbps, latency: 1 ms", "equator", "did you mean 'Equator'?"),
        ("rate_attribute: dits", "Pole", "no edge of zoo.gml has the attribute 'dits'; did you mean 'dist'?"),
        ("latency_attribute: dist", "Pole", "add one, as in `latency_unit: ms`"),
        ("format: graphml", "Pole", "this is not valid GraphML"),
    ],
)
def test_invalid_topology_is_rejected(check_scenario, tmp_path, keys, site, message):
    (tmp_path / "zoo.gml").write_text(ZOO_STYLE)
    text = f"topology: {{file: zoo.gml, {keys}}}\ncloud: {{site: {site}, speed: 1 GHz}}\n{AT_EVERY_VERTEX}"
    assert message in check_scenario(text, status=2)


def test_syntax_error_names_the_line_of_the_topology_file(check_scenario, tmp_path):
    (tmp_path / "zoo.gml").write_text(ZOO_STYLE.replace('id 4 label "None"', "id 4 label"))
    error = check_scenario(f"topology: {{file: zoo.gml}}\n{AT_EVERY_VERTEX}", status=2)
    assert error.startswith("zoo.gml:4: this is not valid GML")
    assert error.count("\n") == 1


def test_unknown_graphml_type_lists_the_valid_ones(check_scenario, tmp_path):
    (tmp_path / "zoo.graphml").write_text(
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        '<key attr.name="id" attr.type="integer" for="node" id="d0"/><graph><node id="0"/></graph></graphml>'
    )
    error = check_scenario(f"topology: {{file: zoo.graphml}}\n{AT_EVERY_VERTEX}", status=2)
    assert "'integer'" in error
    assert "write that `attr.type` as boolean, int," in error


def test_links_of_a_mesh_keep_their_usage_while_they_are_evicted(mecsim, tmp_path):
    """Over 2,000 idle routes start an eviction. No transfer spans the end of the warm-up."""
    (tmp_path / "s.yaml").write_text("""\
duration: 100 s
warmup: 5 s
episodes: 2
cells: {count: 60, devices: {speed: 1 GHz}, radio: {rate: unlimited}, edge: {speed: 1 THz}}
mec_links: {rate: 1 Gbps}
workloads:
  - {arrivals: {poisson: 10/s, end_time: 4 s}, task: {size: 1 kB, work: 1 Mcycles}}
  - {arrivals: {poisson: 1/s, start_time: 6 s, end_time: 99 s}, task: {size: 1 kB, result: 3 kB, work: 1 Mcycles}}
policies: [round-robin]
""")
    mecsim("run", "s.yaml", "-o", "r.db")
    expected_bits = collections.Counter()
    sql = "SELECT source, node FROM jobs JOIN parts USING (run_id, job_id) WHERE arrival_s > 5"
    for source, node in query_rows(tmp_path / "r.db", sql):
        cell, server = int(source.removeprefix("device")), int(node.removeprefix("edge"))
        if cell != server:
            link = f"mec{min(cell, server)}-{max(cell, server)}"
            expected_bits[link, "up" if cell < server else "down"] += 8000
            expected_bits[link, "down" if cell < server else "up"] += 24000
    rows = query_rows(tmp_path / "r.db", "SELECT link, direction, bits, utilization FROM links WHERE link LIKE 'mec%'")
    assert len(rows) == len(expected_bits)
    assert {(link, direction): bits for link, direction, bits, _ in rows} == expected_bits
    assert [row[3] for row in rows] == pytest.approx([row[2] / (1e9 * 2 * 95) for row in rows])
