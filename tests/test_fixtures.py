"""Databases and agent files of each released format still load completely. Never regenerate these fixtures.

For a new format, add a directory, and record its views with `python tests/test_fixtures.py DIRECTORY`.
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT, query_rows

FORMATS = sorted((ROOT / "tests/fixtures").glob("format-*"))


def compute_fingerprint(database, view, columns):
    rows = sorted(map(repr, query_rows(database, f"SELECT {columns} FROM {view}")))
    return {"columns": columns, "rows": len(rows), "sha1": hashlib.sha1("".join(rows).encode()).hexdigest()}


@pytest.fixture(params=FORMATS, ids=lambda directory: directory.name)
def database(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return tmp_path / "results.db"


def test_every_view_keeps_its_rows(mecsim, database):
    assert "hierarchical" in mecsim("compare", database, "--study", 1).stdout
    for view, stored in json.loads((database.parent / "views.json").read_text()).items():
        assert compute_fingerprint(database, view, stored["columns"]) == stored, view


def test_queries_report_and_merge_read_released_format(mecsim, database):
    outputs = {
        path.stem: mecsim("query", database, path.stem, "--study", 2).stdout
        for path in (ROOT / "data/queries").iterdir()
    }
    assert "heft" in outputs["delay-percentiles"]
    mecsim("report", database, "--study", 2)
    assert "mobile-app" in (database.parent / "report.html").read_text()
    mecsim("merge", database, "-o", "merged.db")
    assert query_rows(database.parent / "merged.db", "SELECT * FROM parts") == query_rows(
        database, "SELECT * FROM parts"
    )


def test_stored_agents_reproduce_their_results(mecsim, database):
    mecsim("run", "scenario.yaml")
    sql = "SELECT mean_delay_s, task_energy_j FROM summary WHERE study_id = ? ORDER BY policy"
    stored = query_rows(database, sql, 1)
    assert len(stored) == 4
    [(study_id,)] = query_rows(database, "SELECT max(study_id) FROM studies")
    assert query_rows(database, sql, study_id) == [pytest.approx(row, rel=1e-3) for row in stored]


def record_views(directory):
    database = directory / "results.db"
    views = {}
    for (view,) in query_rows(database, "SELECT name FROM sqlite_schema WHERE type IN ('view', 'table') ORDER BY name"):
        if f"`{view}`" in (ROOT / "docs/sql.md").read_text():
            columns = ", ".join(name for (name,) in query_rows(database, "SELECT name FROM pragma_table_info(?)", view))
            views[view] = compute_fingerprint(database, view, columns)
    (directory / "views.json").write_text(json.dumps(views, indent=1) + "\n")


if __name__ == "__main__":
    record_views(Path(sys.argv[1]))
