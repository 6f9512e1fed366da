"""Nothing that a host program does with its own descriptors or locale affects a study, or the reverse."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from conftest import PROGRAM, query_rows
from python_package import mecsim as package
from study_support import QUEUE, write_file

# Runs 10 replications on one thread. Before replication 2, it copies the database files and runs the command in its
# arguments. It is killed before replication 9.
HOST = """\
import glob, os, shutil, signal, subprocess, sys, mecsim

def copy_files():
    for path in glob.glob("results.db*"):
        shutil.copy(path, "copy-" + path)

class Policy:
    def begin_run(self, run):
        if run.replication == 2:
            copy_files()
            subprocess.run([sys.argv[1], *sys.argv[2:]], check=True)
        if run.replication == 9:
            os.kill(os.getpid(), signal.SIGKILL)

    def __call__(self, decision):
        return decision.nodes[0]

mecsim.run("s.yaml", [("mine", Policy())], threads=1, overrides={"replications": 10})
"""
SHORT_QUEUE = QUEUE.replace("1000 s", "5 s")


@pytest.mark.parametrize(
    ("arguments", "added_run_count"), [(["query", "results.db", "studies"], 0), (["run", "s.yaml"], 1)]
)
def test_copying_the_database_during_a_study_loses_no_run(tmp_path, arguments, added_run_count):
    write_file(tmp_path, SHORT_QUEUE)
    process = subprocess.run([sys.executable, "-c", HOST, PROGRAM, *arguments], cwd=tmp_path, capture_output=True)
    assert process.returncode == -signal.SIGKILL, process.stderr
    assert query_rows(tmp_path / "results.db", "SELECT count(*) FROM summary") == [(9 + added_run_count,)]
    assert query_rows(tmp_path / "results.db", "PRAGMA integrity_check") == [("ok",)]


def test_library_keeps_the_locks_of_the_hosts_own_connection(tmp_path):
    database = tmp_path / "results.db"
    results = package.run(tmp_path / write_file(tmp_path, SHORT_QUEUE), output=database)
    write_lock = [sys.executable, "-c", f"import sqlite3; sqlite3.connect('{database}', 0).execute('BEGIN IMMEDIATE')"]
    descriptor_count = len(os.listdir("/proc/self/fd"))
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        for _ in range(20):
            results.compare()
        assert len(os.listdir("/proc/self/fd")) <= descriptor_count + 2
        assert b"database is locked" in subprocess.run(write_lock, capture_output=True).stderr
    results.compare()
    assert len(os.listdir("/proc/self/fd")) <= descriptor_count


def test_query_covers_its_own_study_and_cannot_change_the_process(tmp_path):
    scenario, database = tmp_path / write_file(tmp_path, SHORT_QUEUE), tmp_path / "results.db"
    first = package.run(scenario, ["edge"], database)
    with pytest.raises(package.BadInput, match="only reads"):
        first.query("PRAGMA hard_heap_limit = 100000")
    second = package.run(scenario, ["random"], database)
    assert [list(results.query("deadline-misses").policy) for results in (first, second)] == [["edge"], ["random"]]


@pytest.mark.skipif(
    not (shutil.which("localedef") and Path("/usr/share/i18n/locales/tr_TR").exists()), reason="needs locale sources"
)
def test_worker_threads_ignore_the_hosts_locale(tmp_path):
    # In Turkish the lower case of I is not i, and the decimal separator is a comma.
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR"], check=True)
    write_file(tmp_path, "time (s),SIZE (kB)\n1.5,2.5\n", "jobs.csv")
    scenario = QUEUE.replace("{poisson: 10/s}", "{trace: jobs.csv}") + "sweep: {seed: [1, 2, 3, 4]}\n"
    script = "import locale, mecsim; locale.setlocale(locale.LC_ALL, 'tr_TR'); mecsim.run('s.yaml', threads=2)"
    script += "; mecsim.run('slow.yaml', output='slow.db', threads=2)"
    write_file(
        tmp_path, QUEUE.replace("1000 s", "50.5 s").replace("1 GHz", "100 MHz") + "replications: 2\n", "slow.yaml"
    )
    write_file(tmp_path, scenario)
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"LOCPATH": str(tmp_path)}, check=True
    )
    assert query_rows(tmp_path / "results.db", "SELECT ready_s, size_bits FROM tasks") == [(1.5, 20000)] * 4
    assert query_rows(tmp_path / "slow.db", "SELECT instr(message, 'after 50.5 s') > 0 FROM runs") == [(1,)] * 2
