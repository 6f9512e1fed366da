"""Journal modes and locks of a results database, and its migration from format 1."""

import fcntl
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing

import pytest
from conftest import PROGRAM, ROOT, query_rows
from study_support import QUEUE, create_preload_environment, list_file_names, start_program, wait_until, write_file

FORMAT_1 = ROOT / "tests/fixtures/format-1/results.db"
ENDLESS = QUEUE + "sweep: {duration: [1 s, 2 s, 1e9 s]}\n"
FILE_SYSTEMS = {"nfs": 0x6969, "fuse": 0x65735546, "gfs2": 0x01161970, "ocfs2": 0x7461636F, "panfs": 0xAAD7AAEA}
KILL_AT_WRITE = """\
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
  static int count;
  if (++count == atoi(getenv("KILL_AT_WRITE"))) raise(SIGKILL);
  return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}
ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off_t offset) {
  return pwrite(descriptor, bytes, size, offset);
}
"""


def simulate_file_system(directory, name):
    body = f"s->f_type = {FILE_SYSTEMS[name]}; return 0;"
    return create_preload_environment(
        directory, f"#include <sys/vfs.h>\nint statfs(const char *p, struct statfs *s) {{{body}}}"
    )


def create_database_in_wal_mode(mecsim, directory):
    mecsim("run", write_file(directory, QUEUE), "--set", "duration=1 s")
    assert query_rows(directory / "results.db", "PRAGMA journal_mode = WAL") == [("wal",)]
    return directory / "results.db"


@pytest.mark.parametrize("name", FILE_SYSTEMS)
def test_study_on_shared_file_system_leaves_wal_mode(mecsim, tmp_path, name):
    database, environment = create_database_in_wal_mode(mecsim, tmp_path), simulate_file_system(tmp_path, name)
    with start_program(tmp_path, "run", write_file(tmp_path, ENDLESS), "--log", "summary", env=environment):
        wait_until(database, "SELECT count(*) = 3 FROM summary")
        assert query_rows(database, "PRAGMA journal_mode") == [("delete",)]


def test_reader_on_shared_file_system_leaves_wal_mode(mecsim, tmp_path):
    database = create_database_in_wal_mode(mecsim, tmp_path)
    mecsim("compare", database, env=simulate_file_system(tmp_path, "nfs"))
    assert query_rows(database, "PRAGMA journal_mode") == [("delete",)]


def test_commit_waits_for_another_connections_checkpoint(tmp_path):
    """The two must not overlap, because of the WAL-reset bug of SQLite before 3.51.3."""
    database, checkpoint_lock_byte = tmp_path / "results.db", 121
    scenario = write_file(tmp_path, QUEUE + "replications: 10000\n")
    with start_program(tmp_path, "run", scenario, "--log", "summary", "-j", 1) as process:
        wait_until(database, "SELECT count(*) FROM summary")
        with open(f"{database}-shm", "r+b") as index:
            fcntl.fcntl(index, fcntl.F_OFD_SETLKW, struct.pack("hhqqi", fcntl.F_WRLCK, 0, checkpoint_lock_byte, 1, 0))
            [(run_count,)] = query_rows(database, "SELECT count(*) FROM summary")
            assert "waiting for another process" in process.stderr.readline()
            assert query_rows(database, "SELECT count(*) FROM summary") == [(run_count,)]
        wait_until(database, f"SELECT count(*) > {run_count} FROM summary")


def read_columns(database):
    sql = """SELECT t.name, c.name, c.type, "notnull", dflt_value, pk FROM sqlite_schema t, pragma_table_info(t.name) c
             WHERE t.type = 'table'"""
    return sorted(query_rows(database, sql))


def assert_has_format_1_values(database, original):
    assert query_rows(database, "PRAGMA integrity_check") == [("ok",)]
    # The log moves to other tables, so its views are compared.
    tables = query_rows(original, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'job_log'")
    for (table,) in [*tables, ("jobs",), ("tasks",), ("parts",)]:
        columns = ", ".join(name for (name,) in query_rows(original, "SELECT name FROM pragma_table_info(?)", table))
        sql = f"SELECT {columns} FROM {table}"
        assert query_rows(database, sql) == query_rows(original, sql), table


@pytest.fixture
def old_database(tmp_path):
    shutil.copy(FORMAT_1, tmp_path / "original.db")
    return shutil.copy(FORMAT_1, tmp_path / "old.db")


def test_migration_gives_the_current_schema_and_keeps_every_value(mecsim, tmp_path, old_database):
    with closing(sqlite3.connect(old_database)) as connection:
        connection.executescript("CREATE TABLE mine AS SELECT 7; CREATE VIEW my_view AS SELECT jobs FROM summary")
    mecsim("compare", old_database)
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=1 s")
    assert_has_format_1_values(old_database, tmp_path / "original.db")
    assert query_rows(old_database, "SELECT DISTINCT user_version, format FROM pragma_user_version, summary") == [
        (2, 1)
    ]
    assert query_rows(old_database, "SELECT DISTINCT * FROM mine JOIN my_view")
    assert [row for row in read_columns(old_database) if row[0] != "mine"] == read_columns(tmp_path / "results.db")
    sql = "SELECT name, sql FROM sqlite_schema WHERE type <> 'table' AND name <> 'my_view' ORDER BY name"
    assert query_rows(old_database, sql) == query_rows(tmp_path / "results.db", sql)


@pytest.mark.parametrize("arguments", [["compare", "old.db"], ["merge", "-o", "old.db", "old.db"]])
def test_killed_migration_loses_nothing(mecsim, tmp_path, old_database, arguments):
    environment = create_preload_environment(tmp_path, KILL_AT_WRITE)
    formats = set()
    for write_index in range(1, 1000, 4):
        shutil.copy(FORMAT_1, old_database)
        environment["KILL_AT_WRITE"] = str(write_index)
        if subprocess.run([PROGRAM, *arguments], cwd=tmp_path, env=environment, capture_output=True).returncode == 0:
            break
        formats.update(query_rows(old_database, "PRAGMA user_version")[0])
        mecsim("compare", old_database)
        assert_has_format_1_values(old_database, tmp_path / "original.db")
    assert 1 in formats and 10 < write_index < 990


def test_read_only_format_1_database_is_read_and_merged_unchanged(mecsim, tmp_path, old_database):
    # File permissions would not stop the superuser.
    source = "int access(const char *path, int mode) { return mode == 2 ? -1 : faccessat(AT_FDCWD, path, mode, 0); }"
    environment = create_preload_environment(tmp_path, f"#include <fcntl.h>\n#include <unistd.h>\n{source}")
    environment["TMPDIR"] = str(tmp_path)
    assert "heft" in mecsim("query", "old.db", "delay-percentiles", env=environment).stdout
    mecsim("merge", "-o", "new.db", "old.db", env=environment)
    assert old_database.read_bytes() == FORMAT_1.read_bytes()
    assert_has_format_1_values(tmp_path / "new.db", tmp_path / "original.db")
    assert list_file_names(tmp_path) == ["new.db", "old.db", "original.db", "preload.so"]


def test_formats_are_not_mixed_silently(mecsim, tmp_path, old_database):
    mecsim("run", write_file(tmp_path, QUEUE), "--set", "duration=1 s")
    assert mecsim("merge", "-o", "all.db", "old.db").stderr == ""
    assert "several formats" in mecsim("merge", "-o", "all.db", "results.db").stderr
    assert query_rows(tmp_path / "all.db", "SELECT study_id, format FROM studies") == [(1, 1), (2, 1), (3, 2)]
    assert "study 1 has format 1" in mecsim("compare", "all.db", "--study", 1, "--study", 3, status=2).stderr
    assert "format 1" in mecsim("compare", "all.db", "--study", 1).stdout
    assert "format" not in mecsim("compare", "all.db").stdout
    shutil.copytree(FORMAT_1.parent, tmp_path / "copy")
    assert "format 1" in mecsim("run", "copy/scenario.yaml", "-o", "old.db", "--resume", status=2).stderr
