"""A study gives the same rows in every execution mode, and no failure loses a finished run."""

import os
import pty
import random
import re
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing

import pytest
from conftest import PROGRAM, query_rows
from study_support import (
    LEARNING,
    MIXED,
    QUEUE,
    list_file_names,
    read_all_tables,
    start_program,
    wait_until,
    write_file,
)

# Two quick runs, then one that continues until it is stopped.
ENDLESS = QUEUE + "sweep: {duration: [1 s, 2 s, 1e9 s]}\n"
TRACED = QUEUE.replace("{poisson: 10/s}", "{trace: arrivals.csv}")
# The second point's queue grows without bound.
OVERLOADED = QUEUE + "backlog_limit: 200\nsweep: {cells.0.edge.speed: [1 GHz, 1 MHz, 2 GHz]}\n"

MPI = {
    "launcher": ["mpirun", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "3"],
    "env": {
        **os.environ,
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's own
    },
}
needs_mpi = pytest.mark.skipif(not (PROGRAM.parent / "mecsim-mpi.so").exists(), reason="built without MPI")


def get_statuses(database):
    return [status for (status,) in query_rows(database, "SELECT status FROM runs ORDER BY run_id")]


def assert_consistent(database):
    """Finished runs have all their rows, and other runs have none."""
    assert query_rows(database, "PRAGMA integrity_check") == [("ok",)]
    logged = query_rows(database, "SELECT run_id, count(*) FROM jobs GROUP BY run_id")
    assert logged == query_rows(database, "SELECT run_id, jobs FROM summary ORDER BY run_id")
    assert [run for run, _ in logged] == [
        run for (run,) in query_rows(database, "SELECT run_id FROM runs WHERE status = 'done'")
    ]


@pytest.mark.parametrize(
    "scenario",
    [
        MIXED + "sweep: {cells.0.edge.cores: [1, 2]}\n",
        LEARNING + "sweep: {policies.dqn.learning_rate: [0.01, 0.001]}\n",
    ],
    ids=["rules", "learner"],
)
@pytest.mark.parametrize("mode", ["threads", pytest.param("mpi", marks=needs_mpi)])
def test_sweep_gives_the_same_rows_in_parallel(mecsim, tmp_path, scenario, mode):
    table = mecsim("run", write_file(tmp_path, scenario), "-j", 1, "-o", "one.db").stdout
    arguments, options = (["-j", 4], {}) if mode == "threads" else ([], MPI)
    with start_program(tmp_path, "run", "s.yaml", "-o", "many.db", *arguments, **options) as process:
        output, errors = process.communicate()
        assert (process.returncode, output) == (0, table), errors
    assert read_all_tables(tmp_path / "many.db") == read_all_tables(tmp_path / "one.db")
    assert list_file_names(tmp_path) == ["many.db", "one.db", "s.yaml"]


def test_resume_after_kills_at_random_moments_gives_the_same_rows(mecsim, tmp_path):
    scenario = write_file(tmp_path, QUEUE + "replications: 4\nsweep: {cells.0.edge.cores: [1, 2, 3]}\n")
    started = time.monotonic()
    mecsim("run", scenario, "-o", "whole.db")
    uninterrupted_s = time.monotonic() - started
    database, generator = tmp_path / "results.db", random.Random(1)
    for attempt in range(8):
        with start_program(tmp_path, "run", scenario, "--resume") as process:
            time.sleep(generator.uniform(0, uninterrupted_s * attempt / 12))
            process.kill()
    mecsim("run", scenario, "--resume")
    assert read_all_tables(database) == read_all_tables(tmp_path / "whole.db")
    assert list_file_names(tmp_path) == ["results.db", "s.yaml", "whole.db"]


def test_resume_repeats_no_finished_run(mecsim, tmp_path):
    scenario, database = write_file(tmp_path, QUEUE + "sweep: {duration: [1 s, 2 s, 2e4 s]}\n"), tmp_path / "results.db"
    mecsim("run", scenario, status=1, preexec_fn=create_file_size_limiter(2**20))
    before = query_rows(database, "SELECT * FROM timings")
    assert len(before) == 2
    assert "2 of 3 runs are done" in mecsim("compare", "results.db").stdout
    mecsim("run", scenario, "--resume")
    assert query_rows(database, "SELECT * FROM timings")[:2] == before
    assert get_statuses(database) == ["done"] * 3


@pytest.mark.parametrize(
    ("file", "addition", "options", "message"),
    [
        ("s.yaml", "seed: 2\n", [], "the scenario has changed"),
        ("arrivals.csv", "3\n", [], "input file"),
        ("s.yaml", "", ["--seed", 2], "seed=2"),
        ("s.yaml", "", ["--policy", "random"], "random"),
        ("s.yaml", "", ["--log", "summary"], "--log tasks"),
    ],
)
def test_resume_rejects_changed_configuration(mecsim, tmp_path, file, addition, options, message):
    write_file(tmp_path, "time (s)\n1\n2\n", "arrivals.csv")
    mecsim("run", write_file(tmp_path, TRACED))
    write_file(tmp_path, (tmp_path / file).read_text() + addition, file)
    assert message in mecsim("run", "s.yaml", "--resume", *options, status=2).stderr
    assert get_statuses(tmp_path / "results.db") == ["done"]


@pytest.mark.parametrize(("threads", "signal_number"), [(1, signal.SIGINT), (3, signal.SIGINT), (3, signal.SIGTERM)])
def test_interrupted_study_keeps_its_finished_runs(tmp_path, threads, signal_number):
    database = tmp_path / "results.db"
    with start_program(tmp_path, "run", write_file(tmp_path, ENDLESS), "-j", threads) as process:
        wait_until(database, "SELECT count(*) = 2 FROM summary")
        process.send_signal(signal_number)
        assert process.communicate() == (
            "",
            "mecsim: interrupted; 2 of 3 runs are stored, and --resume will do the rest\n",
        )
        assert process.returncode == 1
    assert get_statuses(database) == ["done", "done", "pending"]
    assert_consistent(database)
    assert list_file_names(tmp_path) == ["results.db", "s.yaml"]


def create_file_size_limiter(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


# Space runs out in a run's own rows, or only when they join the others in the database.
@pytest.mark.parametrize("durations", ["[1 s, 1e4 s]", str([f"{500 + i} s" for i in range(12)])])
def test_full_disk_loses_no_finished_run(mecsim, tmp_path, durations):
    scenario, database = write_file(tmp_path, QUEUE + f"sweep: {{duration: {durations}}}\n"), tmp_path / "results.db"
    result = mecsim("run", scenario, "-j", 1, status=1, preexec_fn=create_file_size_limiter(2 * 2**20))
    stored = get_statuses(database).count("done")
    assert re.search(f"(File too large|the disk may be full); {stored} of", result.stderr)
    assert stored > 0
    assert_consistent(database)
    mecsim("run", scenario, "--resume")
    assert set(get_statuses(database)) == {"done"}
    assert_consistent(database)
    assert list_file_names(tmp_path) == ["results.db", "s.yaml"]


def make_database(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("my thesis\n" * 100), "not a mecsim results database"),
        (lambda path: path.write_text("x"), "not a mecsim results database"),
        (lambda path: make_database(path, "CREATE TABLE runs (x)"), "not a mecsim results database"),
        (lambda path: make_database(path, "PRAGMA application_id = 0x4D454353; PRAGMA user_version = 99"), "later"),
    ],
)
def test_foreign_output_file_is_not_modified(mecsim, tmp_path, make, message):
    make(tmp_path / "theirs")
    before = (tmp_path / "theirs").read_bytes()
    assert message in mecsim("run", write_file(tmp_path, QUEUE), "-o", "theirs", status=2).stderr
    assert (tmp_path / "theirs").read_bytes() == before
    assert list_file_names(tmp_path) == ["s.yaml", "theirs"]


@pytest.mark.parametrize("name", [":memory:", "file:a.db?mode=memory", "it's 100%.db"])
def test_any_output_name_is_a_file(mecsim, tmp_path, name):
    mecsim("run", write_file(tmp_path, LEARNING), "-o", name)
    mecsim("merge", "-o", "all.db", name)
    assert get_statuses(tmp_path / name) == get_statuses(tmp_path / "all.db") == ["done"] * 4


def test_processes_can_write_one_database_at_once(tmp_path):
    arguments = ["run", write_file(tmp_path, QUEUE + "replications: 4\n"), "--seed"]
    with (
        start_program(tmp_path, *arguments, 1) as a,
        start_program(tmp_path, *arguments, 2) as b,
        start_program(tmp_path, *arguments, 3) as c,
    ):
        assert [(process.communicate()[1], process.returncode) for process in (a, b, c)] == [("", 0)] * 3
    sql = "SELECT seed, count(DISTINCT study_id), sum(status = 'done') FROM runs GROUP BY seed"
    assert query_rows(tmp_path / "results.db", sql) == [(1, 1, 4), (2, 1, 4), (3, 1, 4)]
    assert_consistent(tmp_path / "results.db")
    assert list_file_names(tmp_path) == ["results.db", "s.yaml"]


def test_reader_and_writer_do_not_block_each_other(mecsim, tmp_path):
    database = tmp_path / "results.db"
    with start_program(tmp_path, "run", write_file(tmp_path, QUEUE + "replications: 10000\n"), "-j", 2):
        wait_until(database, "SELECT count(*) FROM summary")
        with closing(sqlite3.connect(database, timeout=0)) as reader:
            reader.execute("BEGIN")
            seen = reader.execute("SELECT count(*), sum(jobs) FROM summary").fetchone()
            wait_until(database, f"SELECT count(*) > {seen[0] + 1} FROM summary")
            assert reader.execute("SELECT count(DISTINCT run_id), count(*) FROM jobs").fetchone() == seen
        assert "of 10000 runs are done" in mecsim("compare", "results.db").stdout


def test_study_waits_for_a_lock_until_it_is_interrupted(mecsim, tmp_path):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=1 s")
    master_fd, slave_fd = pty.openpty()
    with closing(sqlite3.connect(tmp_path / "results.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with start_program(tmp_path, "run", "s.yaml", stderr=slave_fd) as process:
            os.close(slave_fd)
            assert b"0%" in os.read(master_fd, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait() == 1
    os.close(master_fd)
    assert get_statuses(tmp_path / "results.db") == ["done"]


@pytest.mark.parametrize("options", [{}, pytest.param(MPI, marks=needs_mpi)], ids=["threads", "mpi"])
def test_failed_run_does_not_affect_other_runs(mecsim, tmp_path, options):
    with start_program(tmp_path, "run", write_file(tmp_path, OVERLOADED), **options) as process:
        output, errors = process.communicate()
        assert process.returncode == 1
    [(message,)] = query_rows(tmp_path / "results.db", "SELECT message FROM runs WHERE run_id = 2")
    assert f"{message} (run 2: edge, replication 0; 1 of 3 runs failed)" in errors
    assert "2 of 3 runs are done" in output
    assert f"Failed: edge, run 2: {message}" in mecsim("compare", "results.db").stdout
    assert get_statuses(tmp_path / "results.db") == ["done", "failed", "done"]
    assert_consistent(tmp_path / "results.db")


@needs_mpi
def test_ranks_stop_together_on_bad_input_and_on_a_signal(tmp_path):
    with start_program(tmp_path, "run", write_file(tmp_path, QUEUE), "--policy", "egde", **MPI) as process:
        assert process.communicate()[1].count("did you mean 'edge'") == 1
        assert process.returncode == 2
    with start_program(tmp_path, "run", write_file(tmp_path, ENDLESS), "--log", "summary", **MPI) as process:
        wait_until(tmp_path / "results.db", "SELECT count(*) = 2 FROM summary")
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert get_statuses(tmp_path / "results.db") == ["done", "done", "pending"]


def test_merging_equals_running_into_one_database(mecsim, tmp_path):
    scenarios = [
        write_file(tmp_path, MIXED + "sweep: {duration: [5 s, 12 s]}\n"),
        write_file(tmp_path, LEARNING, "learning.yaml"),
    ]
    for number, scenario in enumerate(scenarios):
        mecsim("run", scenario, "-o", f"{number}.db")
        mecsim("run", scenario, "-o", "both.db")
    assert "Copied 22 finished runs" in mecsim("merge", "-o", "merged.db", "0.db", "1.db").stdout
    assert "Copied 0 finished runs" in mecsim("merge", "-o", "merged.db", "1.db", "merged.db").stdout
    assert read_all_tables(tmp_path / "merged.db") == read_all_tables(tmp_path / "both.db")
    assert list_file_names(tmp_path) == ["0.db", "1.db", "both.db", "learning.yaml", "merged.db", "s.yaml"]


def test_merging_resumed_copy_completes_study(mecsim, tmp_path):
    scenario = write_file(tmp_path, QUEUE + "sweep: {duration: [1 s, 2000 s]}\n")
    mecsim("run", scenario, "-j", 1, status=1, preexec_fn=create_file_size_limiter(2**20))
    shutil.copy(tmp_path / "results.db", tmp_path / "copy.db")
    mecsim("run", scenario, "--resume", "-o", "copy.db")
    assert "Copied 1 finished run " in mecsim("merge", "-o", "results.db", "copy.db").stdout
    assert read_all_tables(tmp_path / "results.db") == read_all_tables(tmp_path / "copy.db")


def test_stored_run_is_repeated_from_its_database_alone(mecsim, tmp_path):
    scenario = write_file(tmp_path, LEARNING + "sweep: {cells.0.edge.count: [2, 3]}\n")
    mecsim("run", scenario, "--seed", 9, "--log", "summary")
    (tmp_path / scenario).unlink()
    mecsim("repeat", "results.db", 8)
    database = tmp_path / "results.db"
    sql = "SELECT point, policy, replication, mean_delay_s, load_std_s FROM summary WHERE run_id = ?"
    assert query_rows(database, sql, 9) == query_rows(database, sql, 8)
    assert query_rows(database, "SELECT run_id, count(*) FROM tasks GROUP BY run_id") == [(9, 6)]
    mecsim("repeat", "results.db", 9, "-o", "again.db")
    assert "no run 10" in mecsim("repeat", "results.db", 10, status=2).stderr
    make_database(database, "UPDATE run_totals SET mean_delay_s = 1 WHERE run_id = 1")
    assert "differs from that of run 1" in mecsim("repeat", "results.db", 1, status=1).stderr


@pytest.mark.parametrize("label", ["mine", "greedy"])
def test_label_from_set_option_is_selected_and_repeated(mecsim, tmp_path, label):
    options = ["--set", f"policies.0.label={label}", "--policy", label, "--policy", "random"]
    mecsim("run", write_file(tmp_path, QUEUE), *options)
    mecsim("repeat", "results.db", 1)
    assert query_rows(tmp_path / "results.db", "SELECT policy FROM summary") == [(label,), ("random",), (label,)]


def test_repeat_needs_the_same_input_files(mecsim, tmp_path):
    write_file(tmp_path, "time (s)\n1\n2\n", "arrivals.csv")
    mecsim("run", write_file(tmp_path, TRACED))
    (tmp_path / "moved").mkdir()
    shutil.copy(tmp_path / "arrivals.csv", tmp_path / "moved")
    write_file(tmp_path, "time (s)\n1\n3\n", "arrivals.csv")
    assert "input file has changed" in mecsim("repeat", "results.db", 1, status=2).stderr
    mecsim("repeat", "results.db", 1, "--folder", "moved")
    assert query_rows(tmp_path / "results.db", "SELECT arrival_s FROM jobs WHERE run_id = 2") == [(1,), (2,)]
