"""Runs each recipe of docs/formats.md on a small file in the data set's format."""

import re
import shutil

import pytest
from conftest import ROOT, query_rows

SECTION = (ROOT / "docs" / "formats.md").read_text().split("## Recipes")[1].split("\n## ")[0]
RECIPES = dict(re.findall(r"^### (.*?)\n+```yaml\n(.*?)```", SECTION, re.M | re.S))

NODES = "devices: {count: 2, speed: 1 GHz}, edge: {speed: 1 GHz, sharing: none}"
CELLS = f"cells: {{{NODES}, radio: {{rate: unlimited}}}}\n"
JOBS = "SELECT arrival_s, source, size_bits / 8, work_cycles / 1e9 FROM jobs JOIN tasks USING (run_id, job_id)"
JOB_COUNTS = "SELECT source, count(*), min(arrival_s) FROM jobs GROUP BY source"
DELAYS = "SELECT arrival_s, delay_s FROM jobs"
UPLOAD = "SELECT upload_s FROM parts"  # of 60,000 bits

EXPECTED = {
    "Parallel Workloads Archive": (JOBS, [(10, "device0", 0, 120), (45, "device1", 0, 30)]),
    "Azure Functions 2019": (JOB_COUNTS, [("device0", 6, 0), ("device1", 3, 60)]),
    "Azure Functions 2021": (JOBS, [(1, "device1", 0, 3), (2, "device0", 0, 0.5), (6, "device0", 0, 0.25)]),
    "Azure LLM inference": (JOBS, [(0, "device0", 400, 0.2), (1.5, "device1", 1200, 0.5)]),
    "Mooncake": (JOBS, [(0, "device0", 2400, 0.0192), (1.5, "device1", 3600, 0.0288)]),
    "Alibaba cluster trace 2018": (DELAYS, [(10, 10 + 5), (30, 2)]),
    "RayCloudSim": (JOBS, [(1, "device0", 2.5e6, 2), (3, "device1", 1.25e6, 0.5)]),
    "Mahimahi": (UPLOAD, [(0.010,)]),  # the fifth packet
    "Norway HSDPA, as seconds and Mbps": (UPLOAD, [(0.015,)]),
    "UCC 5G": (UPLOAD, [(1.5,)]),
    "EUA sites and users": ("SELECT count(*), round(max(y_m) - min(y_m)) FROM cells", [(2, 1110)]),
    "SUMO": (JOB_COUNTS, [("device0", 3, 0), ("device1", 2, 2)]),
    "Cabspotting": (JOB_COUNTS, [("device0", 5, 0), ("device1", 2, 2)]),
    "DAGBench and SAGA": (DELAYS, [(0, 5), (0, 5)]),
    "GraphML without weights": (DELAYS, [(0, 2), (0, 2)]),
}


def complete_scenario(recipe):
    """Returns a scenario around `recipe`, according to its first key."""
    indented = recipe.replace("\n", "\n  ") + "\n"
    key = recipe.split(":")[0]
    if key == "radio":
        nodes = "devices: {speed: 1 GHz}\n  edge: {speed: 1 GHz}"
        return f"cells:\n  {nodes}\n  {indented}workloads: {{task: {{size: 60 kbit, work: 1 MI}}}}\n"
    if key == "positions":
        return f"cells:\n  edge: {{speed: 1 GHz}}\n  {indented}workloads: {{from: controller, task: {{work: 1 MI}}}}\n"
    if key == "movement":
        return (
            "cells: {positions: {grid: 1 m}, radio: {rate: 1 Mbps}, edge: {speed: 1 GHz}}\n"
            f"devices:\n  speed: 1 GHz\n  {indented}"
            "workloads: {arrivals: {periodic: 1 s, phase: 0 s}, task: {work: 1 MI}}\n"
        )
    return CELLS + recipe


@pytest.mark.parametrize("name", sorted({*RECIPES, *EXPECTED}))
def test_recipe_gives_expected_rows(mecsim, tmp_path, name):
    shutil.copytree(ROOT / "tests" / "fixtures" / "data-sets", tmp_path, dirs_exist_ok=True)
    (tmp_path / "s.yaml").write_text(complete_scenario(RECIPES[name]))
    assert not mecsim("run", "s.yaml", "--policy", "edge", "-o", "r.db", "-q").stderr
    query, expected = EXPECTED[name]
    assert sorted(query_rows(tmp_path / "r.db", query)) == [pytest.approx(row) for row in expected]
