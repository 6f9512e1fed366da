"""Plug-ins, through the program."""

import subprocess

import pytest
from conftest import ROOT, query_rows

SCENARIO = """\
cells: [{devices: {speed: 1 GHz}, radio: {rate: 1 Gbps}, edge: {speed: 4 GHz}}]
workloads: [{name: w, task: {work: 4 Gcycles}}]
policies: [edge, {label: mine, plugin: mine.so}]
"""
DECIDE = "static mecsim_status decide(mecsim_player *p, const mecsim_decision *d, mecsim_answer *a) { %s; return 0; }\n"
PLUGIN = DECIDE + "MECSIM_PLUGIN(.decide = decide);\n"


@pytest.fixture
def compile_plugin(tmp_path):
    (tmp_path / "s.yaml").write_text(SCENARIO)

    def compile_source(source):
        command = ["cc", "-shared", "-fPIC", "-fvisibility=hidden", f"-I{ROOT}/sim", "-xc", "-", "-o", "mine.so"]
        subprocess.run(command, input="#include <mecsim.h>\n" + source, text=True, cwd=tmp_path, check=True)

    return compile_source


def test_example_receives_swept_parameters(mecsim, compile_plugin, tmp_path):
    compile_plugin((ROOT / "examples" / "plugin.c").read_text())
    mecsim("run", "s.yaml", "--policy", "mine", "--set", "sweep={policies.mine.parameters.patience: [3.9, 4.1]}")
    assert query_rows(tmp_path / "results.db", "SELECT delay_s FROM jobs ORDER BY run_id") == [(1,), (4,)]


def test_example_matches_greedy_on_dags_with_threads(mecsim, compile_plugin, tmp_path):
    compile_plugin((ROOT / "examples" / "plugin.c").read_text())
    mecsim("run", "factory-stream", "--set=duration=100 s", "--set=policies=[greedy, {plugin: mine.so}]", "-j", 3)
    sql = "SELECT replication, job_id, finish_s FROM jobs JOIN runs USING (run_id) WHERE policy = ? ORDER BY 1, 2"
    greedy, plugin = (query_rows(tmp_path / "results.db", sql, policy) for policy in ("greedy", "plugin"))
    assert len(greedy) > 100 and plugin == greedy


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        (PLUGIN % "", 1, "its shares must sum to 1"),
        (PLUGIN % "a->parts[0] = (mecsim_part){1 << 30, 1}", 1, "there is no such node"),
        (PLUGIN % "a->task = -1", 1, "not among those pending"),
        (
            PLUGIN % 'sprintf(p->error.message, "%s", "mock error"); return MECSIM_FAILURE',
            1,
            "'mine' failed: mock error",
        ),
        (PLUGIN % "return d->nodes_for(d, 1).count == 0", 1, "set no error message"),
        (DECIDE % "" + "const mecsim_plugin mecsim_plugin_entry = {99};", 2, "built for ABI version 99"),
        (DECIDE % "", 2, "s.yaml:3: mine.so is not a plug-in"),
        ("MECSIM_PLUGIN(0);", 2, "exactly one of `decide` and `act`"),
        ("void absent(void);" + PLUGIN % "absent()", 2, "undefined symbol: absent"),
    ],
)
def test_invalid_plugin_fails_only_its_run(mecsim, compile_plugin, tmp_path, source, status, message):
    compile_plugin(source)
    assert message in mecsim("run", "s.yaml", status=status).stderr
    assert query_rows(tmp_path / "results.db", "SELECT policy, status FROM runs") == [
        ("edge", "done"),
        ("mine", "failed"),
    ]


def test_missing_plugin_is_rejected_before_any_run(mecsim, compile_plugin, tmp_path):
    assert "s.yaml:3: cannot read the plug-in" in mecsim("run", "s.yaml", status=2).stderr
    assert not (tmp_path / "results.db").exists()


def test_plugin_loads_only_for_run_or_explicit_repeat(mecsim, compile_plugin, tmp_path):
    constructor = '__attribute__((constructor)) static void mark(void) { fclose(fopen("loaded", "w")); }\n'
    compile_plugin(constructor + PLUGIN % "a->parts[0].share = 1")
    marker_file = tmp_path / "loaded"
    mecsim("run", "s.yaml")
    marker_file.unlink()
    mecsim("check", "s.yaml")
    for command in (["compare"], ["report"], ["merge", "-o", "merged.db"]):
        mecsim(*command, "results.db")
    mecsim("repeat", "results.db", 1)
    (tmp_path / "plain.yaml").write_text(SCENARIO.replace(", {label: mine, plugin: mine.so}", ""))
    mecsim("run", "plain.yaml", "--resume")
    assert "name it with --plugin" in mecsim("repeat", "results.db", 2, status=2).stderr
    mecsim("repeat", "results.db", 2, "--plugin", "s.yaml", status=2)
    assert not marker_file.exists()
    mecsim("repeat", "results.db", 2, "--plugin", "mine.so")
    assert marker_file.exists()
