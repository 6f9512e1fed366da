"""The report in headless Chromium. Every test also asserts that there is no console message and no request."""

import csv
import io
import itertools
import json
import math
import re
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest
from browser import CHROMIUM, Browser
from conftest import ROOT, query_rows
from study_support import LEARNING, MIXED, QUEUE, write_file

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

CITY = """\
duration: 60 s
cells:
  - count: 4
    positions: {grid: 500 m}
    radio: {bandwidth: 20 MHz, range: 900 m}
    edge: {speed: 8 GHz}
mec_links: {rate: 1 Gbps, layout: ring}
devices: {count: 20, speed: 1 GHz, positions: {random: [500 m, 500 m]}, movement: {random_waypoint: {speed: 90 km/h}}}
faults: [{node: edge3, at: 10 s, for: 5 s}, {link: radio1, at: 20 s, for: 1 s}]
workloads: [{name: w, arrivals: {poisson: 0.2/s}, task: {size: 10 kB, work: 100 Mcycles}}]
policies: [edge]
"""

# On two cores: a from 0 to 1 s, then b until 3 s beside c until 2 s, then d until 4 s.
DIAMOND = """\
cells: [{edge: {speed: 1 GHz, cores: 2}}]
workloads:
  - name: w
    from: controller
    dag:
      tasks: [{name: a, work: 1 Gflop}, {name: b, work: 2 Gflop}, {name: c, work: 1 Gflop}, {name: d, work: 1 Gflop}]
      edges: [{from: a, to: b}, {from: a, to: c}, {from: b, to: d}, {from: c, to: d}]
policies: [heft]
"""

CELLS = """\
cells:
  - {count: %d, devices: {speed: 1 GHz}, radio: {rate: 1 Gbps}, edge: {speed: 1 GHz}, uplink: {rate: 1 Gbps}}
mec_links: {rate: 1 Gbps, layout: %s}
cloud: {speed: 1 GHz}
workloads:
  - {task: {size: {uniform: [1 MB, 2 MB]}, work: {uniform: [1 Gcycles, 2 Gcycles]}, pin: edge1}}
  - {task: {size: {uniform: [1 MB, 2 MB]}, work: 1 Gcycles, pin: cloud}}
policies: [edge]
"""

# Without a queue, two of the three jobs are lost and the mean delay is 1 s. With one, it is 2 s.
LOSSY = """\
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, arrivals: {at: [0 s, 0 s, 0 s]}, deadline: 4 s, task: {work: 1 Gcycles}}]
policies: [edge]
sweep: {cells.0.edge.queue_limit: [0, 2]}
"""

# A job of 10 ms arrives every 100 ms. The 20 that arrive while the server is down fail.
OUTAGE = """\
duration: 20 s
cells: [{edge: {speed: 1 GHz}}]
faults: [{node: edge0, at: 10 s, for: 2 s}]
workloads: [{from: controller, arrivals: {periodic: 100 ms, phase: 50 ms}, task: {work: 10 Mcycles}}]
policies: [edge]
"""

# Jobs of 100 ms arrive in fours, every second, and one of them may wait. With 1, 2, 3, 4 and 5 cores, the last of four
# is lost, is lost, takes 200 ms, takes 100 ms, and takes 100 ms. An hour costs 1 for each core.
PRICED = """\
duration: 1 h
replications: 2
cells:
  - devices: {count: 4, speed: 1 MHz}
    radio: {rate: 1 Gbps}
    edge: {speed: 1 GHz, queue_limit: 1, price_per_core_hour: 1}
workloads:
  - {name: <b>w, arrivals: {periodic: 1 s, phase: 0 s}, task: {work: 100 Mcycles}, slo: {p99_delay: 150 ms}}
  - {name: other, from: device0, arrivals: {at: [500 ms]}, task: {work: 1 Mcycles}}
policies: [edge]
sweep: {cells.0.edge.cores: {from: 1, to: 5}}
"""


class Page:
    def __init__(self, browser):
        self.evaluate, self.download = browser.evaluate, browser.download

    @staticmethod
    def find_card_script(title):
        return f"[...document.querySelectorAll('h3')].find(h => h.textContent == {json.dumps(title)}).closest('figure')"

    def get_texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll('{selector}')].map(each => each.textContent)")

    def select_option(self, text, title=None):
        """Selects an option in the card `title`, or else in the navigation bar."""
        within = self.find_card_script(title) if title else "document.querySelector('#bar')"
        option = f"[...{within}.querySelectorAll('option')].find(o => o.textContent == {json.dumps(text)})"
        self.evaluate(f"(o => (o.selected = true, o.parentNode.dispatchEvent(new Event('change'))))({option})")

    def select_every_option(self):
        self.evaluate("""for (const option of document.querySelectorAll('figure option'))
                           option.selected = true, option.parentNode.dispatchEvent(new Event('change'))""")

    def evaluate_on_chart(self, title, expression):
        return self.evaluate(
            f"(chart => {expression})(Chart.getChart({self.find_card_script(title)}.querySelector('canvas')))"
        )

    def get_series(self, title):
        return dict(
            self.evaluate_on_chart(title, "chart.data.datasets.filter(d => d.label).map(d => [d.label, d.data])")
        )

    def get_drawn_texts(self, title):
        """Returns the strings that the chart of the card `title` draws on its canvas."""
        return self.evaluate_on_chart(
            title, "{const texts = []; chart.ctx.fillText = text => texts.push(text); chart.draw(); return texts}"
        )

    def click_download(self, title, button):
        buttons = f"[...{self.find_card_script(title)}.querySelectorAll('button')]"
        return self.download(f"{buttons}.find(b => b.textContent == '{button}').click()")

    def download_csv(self, title):
        return list(csv.DictReader(io.StringIO(self.click_download(title, "CSV").decode("utf-8-sig"))))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    opened = Browser(tmp_path_factory.mktemp("chromium"))
    yield opened
    opened.close()


@pytest.fixture
def open_report(mecsim, browser, tmp_path):
    def run_and_open(scenario, *options, status=0):
        mecsim("run", write_file(tmp_path, scenario), *options, status=status)
        mecsim("report", "results.db")
        browser.open(tmp_path / "report.html")
        return Page(browser)

    yield run_and_open
    assert browser.get_console_messages_and_requests() == []


def test_figures_agree_with_the_comparison_and_the_log(open_report, mecsim, tmp_path):
    page = open_report(MIXED)
    page.select_every_option()
    assert {"Energy against delay", "Shares by tier", "Load per server over time", "Network graph"} <= set(
        page.get_texts("h3")
    )
    assert not {"Learning", "Sweep", "Schedule"} & set(page.get_texts("nav a"))
    assert page.get_texts("pre") == [MIXED]

    compared = {
        (row["policy"], row["metric"]): row for row in json.loads(mecsim("compare", "results.db", "--json").stdout)
    }
    saved = page.download_csv("Means")
    assert len(saved) >= 18
    for row in saved:
        expected = compared[row["policy"], row["metric"]]
        for column in ("mean", "low", "high"):
            number = None if expected[column] is None else pytest.approx(expected[column], rel=1e-5, abs=1e-7)
            assert (float(row[column]) if row[column] else None) == number
    met = [100 * compared[policy, "met_fraction"]["mean"] for policy in ("edge", "local", "greedy")]
    assert page.get_series("Deadlines met") == {"Deadlines met": pytest.approx(met)}
    assert page.evaluate_on_chart("Deadlines met", "chart.options.scales.x.title.text") == "Deadlines met (%)"

    page.select_option("alarm", "Distribution of delay")
    sql = """SELECT 100 * avg(delay_s IS NOT NULL) FROM jobs JOIN runs USING (run_id)
             WHERE policy = 'local' AND workload = 'alarm' AND arrival_s >= 2"""
    [(completed,)] = query_rows(tmp_path / "results.db", sql)
    assert page.get_series("Distribution of delay")["local"][-1]["y"] == pytest.approx(completed)
    assert completed < 90

    image = page.click_download("Network graph", "PNG")
    assert image.startswith(b"\x89PNG")
    assert struct.unpack(">I", image[16:20])[0] > 2000


def test_names_are_escaped(open_report):
    workload, label, formula = "</script><b>=1+1", "<!--<script>__proto__", '=1+1,"é"'
    scenario = MIXED.replace("name: frame", f"name: '{workload}'").replace("name: alarm", f"name: '{formula}'")
    scenario = scenario.replace("[edge, local, greedy]", f"[{{name: edge, label: '{label}'}}, local]")
    page = open_report(f"name: <img src=x>\n{scenario}")
    page.select_every_option()
    assert page.evaluate("document.querySelectorAll('b, img').length") == 0
    assert page.get_texts("h1") == ["<img src=x>"]
    assert {workload, label, formula} <= set(page.get_texts("td"))
    saved = page.download_csv("By workload")
    assert {row["workload"] for row in saved} == {workload, "'" + formula}
    assert {row["policy"] for row in saved} == {label, "local"}


def test_sweep_selector_updates_charts(open_report, tmp_path):
    sweep = "sweep: {cells.0.edge.speed: [2 GHz, 500 MHz, 1 GHz], cells.0.edge.sharing: [fifo, fair]}\n"
    page = open_report(QUEUE + sweep, "--set", "duration=50 s", "--log", "summary")
    page.select_option("fair")
    page.select_option("500 MHz")
    sql = """SELECT s.number, 1000 * mean_delay_s FROM summary JOIN params s USING (run_id) JOIN params q USING (run_id)
             WHERE s.path LIKE '%speed' AND q.value = 'fair' ORDER BY s.number"""
    expected = [pytest.approx({"x": x, "y": y}) for x, y in query_rows(tmp_path / "results.db", sql)]
    assert page.get_series("Mean delay by cells.0.edge.speed") == {"edge": expected}
    assert "cells.0.edge.speed = 500 MHz, cells.0.edge.sharing = fair" in page.get_texts("h2 small")
    assert [row["speed_hz"] for row in page.download_csv("Servers")] == ["500000000"]
    assert "Load per server over time" not in page.get_texts("h3")


def test_learning_curves_and_warnings(open_report, tmp_path):
    page = open_report(LEARNING + "sweep: {policies.dqn.learning_rate: [1e-9, 0.01]}\n")
    page.select_every_option()
    page.select_option("validation", "Learning curves")
    sql = """SELECT avg(test_reward), min(test_reward), max(test_reward) FROM training JOIN runs USING (run_id)
             WHERE point = 0 GROUP BY episode"""
    expected = [pytest.approx(line) for line in zip(*query_rows(tmp_path / "results.db", sql), strict=True)]
    assert page.evaluate_on_chart("Learning curves", "chart.data.datasets.map(d => d.data.map(({y}) => y))") == expected
    assert list(page.get_series("Learning curves by policies.dqn.learning_rate")) == ["1e-9", "0.01"]
    [(warning,)] = query_rows(
        tmp_path / "results.db", "SELECT message FROM runs WHERE message NOT NULL ORDER BY run_id LIMIT 1"
    )
    assert warning in page.get_texts(".notice")[0]


def test_overloaded_runs_are_marked(open_report):
    scenario = QUEUE + "replications: 2\nsweep: {cells.0.edge.speed: [200 MHz, 1 GHz]}\n"
    page = open_report(scenario, "--set", "duration=100 s")
    assert "overloaded: the backlog at edge0" in page.get_texts(".notice")[0]
    assert "Overloaded" in page.get_texts("th")
    assert [row["overloaded"] for row in page.download_csv("Means") if row["metric"] == "p99_delay_s"] == ["edge0", ""]
    assert "Overloaded: edge at 200 MHz." in page.get_texts("figcaption")


def test_failed_runs_are_reported(open_report):
    page = open_report(QUEUE + "sweep: {cells.0.edge.speed: [1 MHz, 1 GHz]}\n", "--set", "backlog_limit=100", status=1)
    unfinished, failure = page.get_texts(".notice")
    assert "1 of 2 runs are done" in unfinished
    assert "edge at cells.0.edge.speed = 1 MHz, run 1: overloaded" in failure


def test_schedule_of_a_diamond(open_report):
    bars = open_report(DIAMOND).get_series("Schedule of a job")
    spans = {kind: {bar["span"]["task"]: bar["x"] for bar in own} for kind, own in bars.items()}
    assert spans == {"task": {"c": [1, 2]}, "on the chain that ended last": {"a": [0, 1], "b": [1, 3], "d": [3, 4]}}
    assert {bar["y"] for own in bars.values() for bar in own} == {"edge0", "edge0 (2)"}


def test_slowest_jobs_show_their_waits(open_report):
    bars = open_report(LOSSY, "--set", "cells.0.edge.queue_limit=2").get_series("Slowest jobs")
    assert {step: [(bar["y"].split(",")[0], bar["x"]) for bar in own] for step, own in bars.items()} == {
        "queue": [("job 2", [0, 2]), ("job 1", [0, 1])],
        "compute": [("job 2", [2, 3]), ("job 1", [1, 2]), ("job 0", [0, 1])],
    }


def test_map_shows_stations_devices_and_incidents(open_report, tmp_path):
    page = open_report(CITY)
    layers = page.get_series("Map")
    [(handovers,)] = query_rows(tmp_path / "results.db", "SELECT count(*) FROM incidents WHERE kind = 'handover'")
    assert {name: len(marks) for name, marks in layers.items()} == {
        "fault": 2,
        "station": 4,
        "handover": handovers,
        "moving device, at its start": 20,
    }
    assert layers["fault"] == [{"name": "edge3", "x": 500, "y": 500}, {"name": "radio1", "x": 500, "y": 0}]
    across, up = page.evaluate_on_chart(
        "Map", "Object.values(chart.scales).map(s => s.getPixelForValue(500) - s.getPixelForValue(0))"
    )
    assert abs(across) == pytest.approx(abs(up), rel=0.01)
    assert [bar["x"] for bar in page.get_series("Outages")["down, then repaired"]] == [[10, 15], [20, 21]]


def get_graph_records(page):
    """Returns the rows of the network graph's CSV file by name: those of its nodes, and those of its links."""
    rows = page.download_csv("Network graph")
    return tuple({row["name"]: row for row in rows if (row["kind"] == "link") == is_link} for is_link in (False, True))


def get_node_pixels(page):
    return page.evaluate_on_chart(
        "Network graph",
        """chart.data.datasets.flatMap((d, i) => d.label == 'link' ? [] : chart.getDatasetMeta(i).data)
           .map(({x, y}) => [x, y])""",
    )


def test_network_graph_shows_the_utilization_of_each_link(open_report, tmp_path):
    scenario = (ROOT / "scenarios" / "metro.yaml").read_text().replace("core", "<core>").replace("<core>s", "cores")
    page = open_report(scenario, "--set", "duration=20 s", "--set", "replications=1", "--policy", "cloud")
    counts = {"cloud": 2, "cell with servers": 2, "cell": 12, "switch": 4, "link": 21}
    assert {label: len(points) for label, points in page.get_series("Network graph").items()} == counts
    sql = "SELECT link, max(utilization) FROM links WHERE link NOT LIKE 'radio%' GROUP BY link"
    nodes, links = get_graph_records(page)
    drawn = {name: float(row["utilization"]) for name, row in links.items()}
    assert drawn == pytest.approx(dict(query_rows(tmp_path / "results.db", sql)))
    assert drawn["<core>-west"] > 0.2
    [(utilization,)] = query_rows(tmp_path / "results.db", "SELECT utilization FROM nodes WHERE node = 'cloud0'")
    assert float(nodes["west"]["utilization"]) == pytest.approx(utilization)


@pytest.mark.parametrize(("cell_count", "layout"), [(3, "mesh"), (17, "mesh"), (17, "ring"), (1000, "mesh")])
def test_network_graph_has_every_cell_at_a_distinct_position(open_report, tmp_path, cell_count, layout):
    page = open_report(CELLS % (cell_count, layout), "--log", "summary")
    database, (nodes, links) = tmp_path / "results.db", get_graph_records(page)
    utilizations = dict(query_rows(database, "SELECT link, max(utilization) FROM links GROUP BY link"))
    servers = dict(query_rows(database, "SELECT node, utilization FROM nodes"))
    for cell in range(cell_count):
        assert float(nodes[f"cell{cell}"]["utilization"]) == pytest.approx(servers[f"edge{cell}"])
        assert float(nodes[f"cell{cell}"]["radio_utilization"]) == pytest.approx(utilizations[f"radio{cell}"])
        assert float(links[f"uplink{cell}"]["utilization"]) == pytest.approx(utilizations[f"uplink{cell}"])
    mec_links = {name: value for name, value in utilizations.items() if name.startswith("mec") and value}
    assert mec_links
    for name, value in mec_links.items():
        if name not in links:
            cell = name.split("-")[1]
            name, value = f"mesh links of cell{cell}", max(v for n, v in mec_links.items() if cell in n[3:].split("-"))
        assert float(links[name]["utilization"]) == pytest.approx(value)
    assert min(itertools.starmap(math.dist, itertools.combinations(get_node_pixels(page), 2))) > 15


def test_network_graph_follows_coordinates(open_report, tmp_path):
    coordinates = {"a": (0, 0), "b": (0, 2), "c": (1, 0)}
    vertices = [{"id": name, "lat": lat, "lon": lon} for name, (lat, lon) in coordinates.items()] + [{"id": "d"}]
    edges = [{"source": source, "target": target} for source, target in ["ab", "ac", "bd", "cd"]]
    (tmp_path / "map.json").write_text(json.dumps({"nodes": vertices, "links": edges}))
    page = open_report(
        "topology: {file: map.json, rate: 1 Gbps, latency: 1 ms}\n"
        "cells: [{site: topology, edge: {speed: 1 GHz}}]\n"
        "workloads: [{from: controller, task: {work: 1 Gcycles}}]\n"
        "policies: [edge]\n"
    )
    a, b, c, d = get_node_pixels(page)
    width = b[0] - a[0]
    assert (b[1], c, d) == (
        pytest.approx(a[1]),
        pytest.approx([a[0], a[1] - width / 2], abs=1),
        pytest.approx([a[0] + width / 2, a[1] - width / 4], abs=1),
    )


def test_point_that_loses_jobs_is_marked(open_report, mecsim):
    page = open_report(LOSSY)
    assert page.get_texts(".biased") == ["(1.00)"]
    assert re.search(r"0 +edge .* 66\.7 +\(1\.00\) +inf", mecsim("compare", "results.db").stdout)
    assert page.evaluate_on_chart("Mean delay", "chart.data.datasets[0].pointBackgroundColor") == ["#fff", "#0072b2"]
    assert {"67% lost", "deadline 4 s"} <= set(page.get_drawn_texts("Mean delay"))
    assert "deadline 4 s" in page.get_drawn_texts("Tail of delay")


def test_timeline_shows_an_outage_and_its_losses(open_report):
    page = open_report(OUTAGE, "--log", "summary")
    delays, rates = page.get_series("Delay over time"), page.get_series("Load over time")
    assert len(delays["p99"]) >= 10
    for index, point in enumerate(delays["p99"]):
        is_down = 10 < point["x"] < 12
        assert point["y"] == (None if is_down else pytest.approx(10, rel=0.02))
        assert [rates[name][index]["y"] for name in ("arrived", "completed", "lost")] == pytest.approx(
            [10, 0, 10] if is_down else [10, 10, 0]
        )
    assert "edge0 down" in page.get_drawn_texts("Delay over time")
    assert page.get_series("Why jobs were lost") == {"fault": [pytest.approx(10)]}


def test_released_format_is_drawn(mecsim, browser, tmp_path):
    shutil.copy(ROOT / "tests/fixtures/format-1/results.db", tmp_path)
    mecsim("report", "results.db", "--study", 1)
    browser.open(tmp_path / "report.html")
    nodes, _ = get_graph_records(Page(browser))
    assert browser.get_console_messages_and_requests() == []
    assert {"cell0", "cloud"} <= set(nodes)
    assert float(nodes["cell0"]["utilization"]) > 0


def test_user_metrics_are_compared_and_drawn(mecsim, browser, tmp_path):
    name = "<b>it's</b>"
    mecsim("run", write_file(tmp_path, LOSSY), "--set", "replications=2")
    with closing(sqlite3.connect(tmp_path / "results.db")) as connection, connection:
        connection.execute("INSERT INTO user_metrics SELECT run_id, 0, ?, -run_id, 3 FROM runs", [name])
    rows = json.loads(mecsim("compare", "results.db", "--json").stdout)
    assert [row["mean"] for row in rows if row["metric"] == f"user:{name}"] == [-1.5, -3.5]
    mecsim("report", "results.db")
    browser.open(tmp_path / "report.html")
    assert Page(browser).get_series(name) == {"edge": [{"x": 0, "y": -1.5}, {"x": 2, "y": -3.5}]}
    assert browser.get_console_messages_and_requests() == []


def test_report_opens_with_the_cheapest_point_that_passes(open_report):
    page = open_report(PRICED, "--log", "summary")
    assert page.get_texts("h2")[0] == "Answer"
    assert page.get_texts(".answer p") == ["Meets every objective at the lowest cost:"]
    facts = dict(zip(page.get_texts(".answer dt"), page.get_texts(".answer dd"), strict=True))
    assert (facts["cells.0.edge.cores"], facts["Cost per hour"]) == ("4", "4")
    assert page.get_texts(".answer td")[:2] == ["<b>w: p99 delay", "≤ 150 ms"]
    assert "cells.0.edge.cores = 4" in page.get_texts("h2 small")
    assert [row["verdict"] for row in page.download_csv("Verdicts")] == ["fail"] * 3 + ["pass"] * 2
    front = page.get_series("Cost against tail delay")["Pareto front"]
    assert [(point["x"], point["y"]) for point in front] == [pytest.approx(p, rel=0.01) for p in [(3, 200), (4, 100)]]
    assert {"limit 150 ms", "best", "∞"} <= set(page.get_drawn_texts("Cost against tail delay"))
    assert "limit 150 ms (<b>w)" in page.get_drawn_texts("p99 delay")
    assert page.evaluate("document.querySelectorAll('b').length") == 0


def test_report_names_the_nearest_point_if_none_passes(open_report):
    page = open_report(PRICED, "--log", "summary", "--set", "sweep.cells.0.edge.cores=[1, 3, 2]")
    assert page.get_texts(".answer p") == ["No point meets every objective. The nearest:"]
    assert page.get_texts(".answer dd")[0] == "3"


def test_report_of_a_search_pools_the_scattered_runs_of_its_answer(mecsim, browser, tmp_path):
    scenario = PRICED.replace("1 h", "1 min").replace("to: 5", "to: 32")
    found = json.loads(mecsim("optimize", write_file(tmp_path, scenario), "--json").stdout)
    mecsim("report", "results.db")
    browser.open(tmp_path / "report.html")
    page = Page(browser)
    assert page.get_texts(".answer dd")[0] == "4"
    assert f"The search took {found['run_count']} runs for 32 points." in page.get_texts("figcaption")[0]
    [(job_count,)] = query_rows(
        tmp_path / "results.db", "SELECT sum(jobs) FROM summary JOIN params USING (run_id) WHERE number = 4"
    )
    assert sum(int(row["jobs"]) for row in page.download_csv("Distribution of delay")) == job_count
    assert browser.get_console_messages_and_requests() == []
