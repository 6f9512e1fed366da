"""The examples of docs/published-models.md give the expected figures."""

import re
import subprocess
import sys

import pytest
import python_package  # noqa: F401 (it sets the environment of the examples)
from conftest import ROOT

MIB = 2**20


@pytest.fixture
def run_example(tmp_path):
    """Returns a function that runs an example, and returns the numbers of each output line by its first word."""

    def run(name, *arguments):
        command = [sys.executable, ROOT / "examples" / "published" / f"{name}.py", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        lines = result.stdout.splitlines()
        return {line.split()[0]: [float(number) for number in re.findall(r"\d+\.\d+", line)] for line in lines}

    return run


def test_tang_wong_drop_rates_match_authors_code(run_example):
    """10 episodes have 15,000 tasks, and a sampling error of about 0.008."""
    dropped = run_example("tang_wong", 10)
    for policy, expected in {"local": 0.514, "uniform": 0.093, "uniform-servers": 0.219}.items():
        assert dropped[policy] == [pytest.approx(expected, abs=0.025)], policy


def test_square_root_shares_give_closed_form_delay(run_example):
    total_s = run_example("joint_allocation")
    assert total_s["square-root"] == pytest.approx(total_s["formula"], abs=2e-6)
    assert total_s["square-root"] < total_s["equal"]


def test_lodco_beats_greedy_policies(run_example):
    rows = run_example("lodco", 6)
    for policy in "greedy-local", "greedy-edge", "greedy-local-edge":
        assert rows["lodco"][0] < 0.9 * rows[policy][0], policy
    min_charge_mj, max_charge_mj = rows["charge"]
    assert 2 < min_charge_mj < max_charge_mj < 18.048


def test_mrlco_matches_hand_derivation(run_example, tmp_path):
    """Tasks of 140, 70 and 35 MiB upload in 160, 80 and 40 s, and compute in 14, 7 and 3.5 s. A result takes 8 s.

    The last upload ends at 280 s, or at 200 s if the two entry tasks leave the link free.
    """
    nodes = [f'{n} [size="{size * MIB}", expect_size="{7 * MIB}"]' for n, size in ((1, 70), (2, 140), (3, 35))]
    (tmp_path / "join.gv").write_text("\n".join(["digraph G {", *nodes, "1 -> 3", "2 -> 3", "}"]))
    expected = {"all-local": [245], "all-remote": [291.5], "recurrence": [291.5], "recurrence-free-entries": [211.5]}
    assert run_example("mrlco", tmp_path) == expected
