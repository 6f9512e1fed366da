"""Fixtures that run the built program."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAM = Path(os.environ.get("MECSIM", ROOT / "build" / "mecsim"))


def query_rows(database, sql, *parameters):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql, parameters).fetchall()


@pytest.fixture
def mecsim(tmp_path):
    """Returns a function that runs the program in `tmp_path` and asserts that it exits with `status`."""

    def run_program(*arguments, status=0, **options):
        command = [PROGRAM, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, errors="replace", cwd=tmp_path, timeout=300, **options)
        assert result.returncode == status, result.stderr
        return result

    return run_program
