"""Runs sb3_checks.py with PEER_PYTHON, or else the interpreter that `make build/peers/bin/python` installs."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, query_rows
from python_package import mecsim  # noqa: F401 (sets the environment variables that select the package)

PEER_PYTHON = Path(os.environ.get("PEER_PYTHON", ROOT / "build" / "peers" / "bin" / "python"))
pytestmark = pytest.mark.skipif(not PEER_PYTHON.exists(), reason="Stable-Baselines3 is not installed")


def test_stable_baselines_checks_pass(tmp_path):
    command = [PEER_PYTHON, ROOT / "tests" / "sb3_checks.py"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert result.returncode == 0, result.stderr


def test_short_ppo_example_beats_its_fixed_action(tmp_path):
    command = [PEER_PYTHON, ROOT / "examples" / "delayed_rewards.py", "32768", "10"]
    subprocess.run(command, cwd=tmp_path, timeout=600, check=True)
    rewards = dict(query_rows(tmp_path / "results.db", "SELECT policy, avg(mean_reward) FROM summary GROUP BY policy"))
    assert rewards["ppo"] > rewards["rest_on_edge"] + 0.1
