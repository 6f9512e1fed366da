"""The output of the commands, and their usage errors."""

import csv
import io
import json
import math
import os
import pty
import re
import signal
import statistics
import unicodedata

import pytest
from conftest import PROGRAM, ROOT, query_rows
from pytest import approx
from study_support import LEARNING, MIXED, QUEUE, list_file_names, start_program, write_file

T_975_WITH_2_DEGREES = 4.302653

# Two jobs of 1 Gcycles, together. Locally they end after 1 and 2 s; on the edge after 0.25 and 0.5 s.
# Split over both, one job alone would take 0.2 s.
PAIR = """\
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 1 Gbps}
    edge: {speed: 4 GHz}
workloads:
  - {name: w, arrivals: {at: [0 s, 0 s]}, deadline: 1.5 s, task: {work: 1 Gcycles}}
policies: [local, edge]
"""


def read_comparison(mecsim, *options):
    return json.loads(mecsim("compare", "results.db", "--json", *options).stdout)


def compute_expected_interval(values):
    mean, half = statistics.mean(values), T_975_WITH_2_DEGREES * statistics.stdev(values) / math.sqrt(3)
    return approx([mean, mean - half, mean + half], rel=1e-5)


def test_every_command_has_help_and_is_documented(mecsim):
    commands = re.findall(r"^  (\w+) ", mecsim("--help").stdout, re.M)
    assert {"run", "check", "policies", "train", "compare", "query", "merge", "validate", "repeat"} <= set(commands)
    manual = (ROOT / "docs" / "commands.md").read_text()
    for command in commands:
        text = mecsim(command, "--help").stdout
        assert text.startswith(f"Usage: mecsim {command} ")
        for word in {f"mecsim {command}", *re.findall(r"--[a-z]+", text)} - {"--usage"}:
            assert word in manual


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage"),
        ("rnu s.yaml", "did you mean 'run'"),
        ("s.yaml", "mecsim run s.yaml"),
        ("run", "SCENARIO"),
        ("run absent.yaml", "absent.yaml"),
        ("run s.yaml s.yaml", "too many"),
        ("run s.yaml -j 0", "positive integer"),
        ("run s.yaml --log all", "tasks or summary"),
        ("run s.yaml --policy egde", "did you mean 'edge'"),
        ("run s.yaml --set policies=local,edge", "put a list in brackets"),
        ("run s.yaml --set name=''", "name is empty"),
        ("run s.yaml --set replications=500000 --set sweep.seed=[1,x]", "at most 1000000 runs"),
        ("run s.yaml --policy cloud", "cloud"),
        ("run s.yaml --pcap captures", "--network ns3"),
        ("run s.yaml -o .", "not a file"),
        ("train s.yaml", "-o FILE"),
        ("train s.yaml -o agent.safetensors", "nothing to train"),
        ("train s.yaml --policy select -o s.yaml", "not an agent file"),
        ("policies gredy", "did you mean 'greedy'"),
        ("compare absent.db", "absent.db: No such file"),
        ("compare s.yaml", "not a mecsim results database"),
        ("merge -o all.db s.yaml", "not a mecsim results database"),
        ("repeat absent.db first", "run_id"),
    ],
)
def test_usage_error_has_message_and_writes_nothing(mecsim, tmp_path, arguments, message):
    write_file(tmp_path, PAIR)
    result = mecsim(*arguments.split(), status=2)
    assert message in result.stderr
    assert not result.stdout
    assert list_file_names(tmp_path) == ["s.yaml"]
    assert (tmp_path / "s.yaml").read_text() == PAIR


def test_invalid_last_sweep_point_is_rejected_before_any_write(mecsim, tmp_path):
    write_file(tmp_path, PAIR + "sweep:\n  cells.0.edge.speed: [1 GHz, 2 GB]\n")
    for command in ["run", "check"]:
        assert "s.yaml:9:" in mecsim(command, "s.yaml", status=2).stderr
    assert list_file_names(tmp_path) == ["s.yaml"]


def test_table_omits_uninformative_metrics(mecsim, tmp_path):
    result = mecsim("run", write_file(tmp_path, PAIR))
    assert result.stdout == (
        "Study 1: s, 2 jobs a run\n"
        "\n"
        "policy  met (%)  mean delay (s)  p99 delay (s)  delay bound (s)\n"
        "local      50.0           1.500          2.000            0.200\n"
        "edge      100.0           0.375          0.500            0.200\n"
    )
    assert not result.stderr
    assert mecsim("compare", "results.db").stdout == result.stdout
    assert not mecsim("run", "s.yaml", "--quiet").stdout
    assert mecsim("compare", "results.db").stdout.startswith("Study 2:")


def test_means_and_paired_differences_have_student_t_intervals(mecsim, tmp_path):
    table = mecsim("run", write_file(tmp_path, MIXED)).stdout
    assert "Differences from edge, on the same jobs" in table
    assert "lost (%)" in table
    assert max(map(len, table.splitlines())) <= 120
    delays = {}
    for policy, delay in query_rows(
        tmp_path / "results.db", "SELECT policy, mean_delay_s FROM summary ORDER BY replication"
    ):
        delays.setdefault(policy, []).append(delay)
    for baseline, options in [("edge", []), ("greedy", ["--baseline", "greedy"])]:
        rows = {row["policy"]: row for row in read_comparison(mecsim, *options) if row["metric"] == "mean_delay_s"}
        local = rows["local"]
        assert [local["mean"], local["low"], local["high"]] == compute_expected_interval(delays["local"])
        differences = [own - other for own, other in zip(delays["local"], delays[baseline], strict=True)]
        assert [local["difference"], local["difference_low"], local["difference_high"]] == compute_expected_interval(
            differences
        )
        assert (local["against"], rows[baseline]["against"]) == (baseline, None)
    assert "did you mean 'greedy'" in mecsim("compare", "results.db", "--baseline", "gredy", status=2).stderr
    assert "no study 7" in mecsim("compare", "results.db", "--study", 7, status=2).stderr


def test_swept_values_are_in_params_and_in_the_table(mecsim, tmp_path):
    scenario = write_file(tmp_path, PAIR + "sweep: {cells.0.edge.speed: [2 GHz, 4 GHz]}\n")
    lines = mecsim("run", scenario, "--seed", 5, "--policy", "edge").stdout.splitlines()
    assert [line.split()[:5] for line in lines[3:]] == [
        ["2", "GHz", "edge", "100.0", "750"],
        ["4", "GHz", "edge", "100.0", "375"],
    ]
    assert lines[2].startswith("edge.speed  policy")
    assert query_rows(tmp_path / "results.db", "SELECT * FROM params ORDER BY run_id, swept") == [
        (1, "seed", "5", 5, 0),
        (1, "cells.0.edge.speed", "2 GHz", 2e9, 1),
        (2, "seed", "5", 5, 0),
        (2, "cells.0.edge.speed", "4 GHz", 4e9, 1),
    ]


def test_two_studies_are_compared_pair_by_pair(mecsim, tmp_path):
    scenario = write_file(tmp_path, QUEUE + "replications: 3\nsweep: {duration: [10 s, 20 s]}\n")
    for option in ["name=slow", "cells.0.edge.speed=2 GHz", "seed=2"]:
        mecsim("run", scenario, "--set", option)
    sql = "SELECT b.mean_delay_s - a.mean_delay_s FROM summary a JOIN summary b USING (point, replication)"
    pairs = query_rows(tmp_path / "results.db", f"{sql} WHERE a.study_id = 1 AND b.study_id = 2 AND point = 1")
    last = [row for row in read_comparison(mecsim, "--study", 1, "--study", 2) if row["metric"] == "mean_delay_s"][-1]
    assert (last["set:duration"], last["set:cells.0.edge.speed"]) == ("20 s", "2 GHz")
    assert [last["difference"], last["difference_low"], last["difference_high"]] == compute_expected_interval(
        [d for (d,) in pairs]
    )
    assert "on the same jobs" in mecsim("compare", "results.db", "--study", 1, "--study", 2).stdout
    assert "jobs were not the same" in mecsim("compare", "results.db", "--study", 1, "--study", 3).stdout


def test_query_takes_a_study(mecsim, tmp_path):
    for policy in ["local", "edge"]:
        mecsim("run", write_file(tmp_path, PAIR), "--policy", policy)
    for options, policy in [([], "edge"), (["--study", 1], "local")]:
        for query in ["deadline-misses", "SELECT policy FROM latest_runs"]:
            rows = json.loads(mecsim("query", "results.db", query, "--json", *options).stdout)
            assert [row["policy"] for row in rows] == [policy]
    assert "no study 3" in mecsim("query", "results.db", "incidents", "--study", 3, status=2).stderr
    assert "mean_delay_s" in mecsim("query", "results.db", "PRAGMA table_info(summary)").stdout


def test_sweep_given_with_set_has_linear_size(mecsim, tmp_path):
    sizes = []
    for count in (300, 900):
        options = ["--set", "duration=1 ms", "--set", f"sweep.seed={list(range(10**6, 10**6 + count))}", "-q"]
        mecsim("run", write_file(tmp_path, QUEUE), *options, "-o", f"{count}.db")
        sizes.append((tmp_path / f"{count}.db").stat().st_size)
    assert sizes[1] < 3 * sizes[0]
    sql = "SELECT path, swept FROM params WHERE run_id = 900 ORDER BY path"
    assert query_rows(tmp_path / "900.db", sql) == [("duration", 0), ("seed", 1), ("sweep.seed", 0)]


def test_sweep_given_with_set_is_compared_by_its_values(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "sweep.seed=[1, 2]")
    mecsim("run", "s.yaml", "--set", "sweep={seed: [2, 3]}")
    assert [name for name in read_comparison(mecsim, "--study", 1, "--study", 2)[0] if "set:" in name] == ["set:seed"]


def test_run_without_jobs_is_reported(mecsim, tmp_path):
    assert "no job to measure" not in mecsim("run", write_file(tmp_path, QUEUE)).stdout
    assert "no job to measure" in mecsim("run", "s.yaml", "--set", "duration=1 ns").stdout


def test_columns_line_up_under_wide_and_combining_characters(mecsim, tmp_path):
    labels = "[{name: local, label: 엣지 서버}, {name: edge, label: cafe\u0301}]"
    lines = mecsim("run", write_file(tmp_path, PAIR.replace("[local, edge]", labels)), env={"LC_ALL": "C"}).stdout

    def get_display_width(line):
        return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W") for c in line)

    assert "엣지 서버" in lines
    assert len({get_display_width(line) for line in lines.splitlines()[2:]}) == 1


@pytest.mark.parametrize(
    ("name", "in_csv"),
    [
        ("</script><b>=1+1", "</script><b>=1+1"),
        ("=1+1", "'=1+1"),
        ("@SUM(1;2)", "'@SUM(1;2)"),
        ("-3", "-3"),
        ('a,"b"\\ %s', 'a,"b"\\ %s'),
        ("'); DROP TABLE nodes; --", "'); DROP TABLE nodes; --"),
    ],
)
def test_user_strings_are_escaped_in_every_format(mecsim, tmp_path, name, in_csv):
    mecsim("run", write_file(tmp_path, PAIR.replace("name: w", f"name: {json.dumps(name)}")))
    sql = "SELECT DISTINCT workload FROM jobs"
    assert query_rows(tmp_path / "results.db", sql) == [(name,)]
    assert json.loads(mecsim("query", "results.db", sql, "--json").stdout) == [{"workload": name}]
    assert list(csv.reader(io.StringIO(mecsim("query", "results.db", sql, "--csv").stdout))) == [["workload"], [in_csv]]


def test_query_writes_each_kind_of_value(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, PAIR))
    sql = "SELECT 0.1 + 0.2 AS a, 9007199254740993 AS b, NULL AS c, 9e999 AS d, 'x' || char(27, 10) || 'y' AS e"
    assert json.loads(mecsim("query", "results.db", sql, "--json").stdout) == [
        {"a": 0.1 + 0.2, "b": 9007199254740993, "c": None, "d": math.inf, "e": "x\x1b\ny"}
    ]
    assert mecsim("query", "results.db", sql, "--csv").stdout == (
        'a,b,c,d,e\n0.30000000000000004,9007199254740993,,Inf,"x\x1b\ny"\n'
    )
    assert mecsim("query", "results.db", sql).stdout.splitlines()[1] == "0.3  9007199254740993     Inf  x  y"
    assert json.loads(mecsim("query", "results.db", "SELECT 1 WHERE 0", "--json").stdout) == []
    many = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 10001) SELECT i FROM n"
    words = mecsim("query", "results.db", many).stdout.split()
    assert [int(word) for word in words if word != "i"] == list(range(1, 10002))


def test_every_named_query_returns_rows_and_is_documented(mecsim, tmp_path):
    names = [row["name"] for row in json.loads(mecsim("query", "--json").stdout)]
    assert names == sorted(path.stem for path in (ROOT / "data" / "queries").iterdir())
    mecsim(
        "run", write_file(tmp_path, MIXED), "-p", "select", "-p", "edge", "--set", "policies.select.train_episodes=2"
    )
    for name in names:
        assert json.loads(mecsim("query", "results.db", name, "--json").stdout), name
        assert f"`{name}`" in (ROOT / "docs" / "sql.md").read_text()


def test_named_queries_default_to_latest_study(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=5 s")
    mecsim("run", write_file(tmp_path, PAIR))

    def run_named_query(name, *columns):
        rows = json.loads(mecsim("query", "results.db", name, "--json").stdout)
        return [tuple(row[column] for column in ("policy", *columns)) for row in rows]

    assert run_named_query("delay-percentiles", "p50_s", "p99_s") == [("local", 1, 2), ("edge", 0.25, 0.5)]
    assert run_named_query("deadline-misses", "late", "missed_fraction") == [("local", 1, 0.5), ("edge", 0, 0)]
    assert run_named_query("load-per-server", "busy_s") == [("local", 0), ("edge", 0.5)]
    assert run_named_query("delay-breakdown", "wait_s", "compute_s") == [("local", 0.5, 1), ("edge", 0.125, 0.25)]
    assert run_named_query("slowest-jobs", "delay_s") == [("local", 2), ("local", 1), ("edge", 0.5), ("edge", 0.25)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("DELETE FROM studies", "only reads"),
        ("SELECT 1; DROP TABLE studies", "only reads"),
        ("ATTACH 'other.db' AS other", "only reads"),
        ("VACUUM INTO 'other.db'", "only reads"),
        ("PRAGMA user_version = 9", "only reads"),
        ("PRAGMA hard_heap_limit = 100000", "only reads"),
        ("PRAGMA temp_store_directory = '.'", "only reads"),
        ('SELECT avg("mean_dely_s") FROM summary', "no such column: mean_dely_s; did you mean 'mean_delay_s'"),
        ('SELECT * FROM summary WHERE policy = "edge"', "a string takes single quotes"),
        ("SELECT s.met_fracton FROM summary s", "did you mean 'met_fraction'"),
        ("SELECT * FROM sumary", "did you mean 'summary'"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT dlay FROM jobs", "no such column: dlay"),
        ("delay-percentile", "did you mean 'delay-percentiles'"),
    ],
)
def test_query_cannot_write(mecsim, tmp_path, sql, message):
    mecsim("run", write_file(tmp_path, PAIR))
    before = (tmp_path / "results.db").read_bytes()
    assert message in mecsim("query", "results.db", sql, status=2).stderr
    assert (tmp_path / "results.db").read_bytes() == before
    assert list_file_names(tmp_path) == ["results.db", "s.yaml"]


def test_saved_agent_reproduces_replication_0(mecsim, tmp_path):
    scenario = write_file(tmp_path, LEARNING)
    mecsim("train", scenario, "-o", "agent.safetensors")
    mecsim("run", scenario, "--policy", "dqn")
    mecsim("run", scenario, "--policy", "dqn", "--set", "policies.dqn.agent=agent.safetensors")
    sql = "SELECT task, node, start_s FROM parts WHERE run_id = ?"
    assert query_rows(tmp_path / "results.db", sql, 3) == query_rows(tmp_path / "results.db", sql, 1) != []
    assert query_rows(tmp_path / "results.db", "SELECT DISTINCT run_id FROM training") == [(1,), (2,)]


def test_terminal_shows_progress_bar_with_remaining_time(tmp_path):
    master_fd, slave_fd = pty.openpty()
    arguments = ["run", write_file(tmp_path, LEARNING), "-j", 1, "--set", "policies.dqn.train_episodes=1000000"]
    with start_program(tmp_path, *arguments, stderr=slave_fd) as process:
        os.close(slave_fd)
        shown = ""
        while "left" not in shown or not shown.endswith("\033[K"):
            shown += os.read(master_fd, 4096).decode()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1
    os.close(master_fd)
    assert re.search(r"\r\[[#.]+\] +\d+%, [\d.]+ \w+ left, 0/4 runs, training dqn", shown)


def test_output_that_cannot_be_written_is_a_failure(mecsim, tmp_path):
    with open("/dev/full", "w") as full, start_program(tmp_path, "policies", stdout=full) as process:
        assert "cannot write the output" in process.communicate()[1]
        assert process.returncode == 1


@pytest.mark.skipif(not (PROGRAM.parent / "mecsim-ns3").exists(), reason="built without ns-3")
def test_validate_compares_flow_model_with_ns3(mecsim, tmp_path):
    scenario = write_file(tmp_path, PAIR.replace("task: {", "task: {size: 200 kB, ").replace("1 Gbps", "10 Mbps"))
    policies = ["--policy=local", "--policy=edge", "--policy=select", "--set=policies.select.train_episodes=20"]
    text = mecsim("validate", scenario, *policies, "--pcap", "captures").stdout
    database = tmp_path / "results.db"
    sql = "SELECT mean_delay_s FROM summary JOIN runs r USING (run_id) WHERE r.policy = 'edge' ORDER BY network"
    (flow,), (packets,) = query_rows(database, sql)
    assert flow == approx(0.32 + 0.375)
    assert flow < packets
    assert re.search(rf"^edge +{flow:.3f} +{packets:.3f} +{100 * (flow / packets - 1):.1f} ", text, re.M)
    assert "Ranking by mean delay: no policies change order" in text
    curve = "SELECT episode, test_reward FROM training JOIN runs USING (run_id) WHERE network = ?"
    assert query_rows(database, curve, "ns3") == query_rows(database, curve, "flow") != []
    assert query_rows(database, "SELECT max(packets) FROM links")[0][0] > 400e3 / 1500
    assert "run2-episode0-radio0.pcap" in list_file_names(tmp_path / "captures")
