"""A failed allocation is an error, not a crash."""

import os
import random
import subprocess

import pytest
from conftest import PROGRAM, ROOT
from random_scenarios import generate_scenario, write_scenario

GROWTH = float(os.environ.get("MECSIM_ALLOCATION_GROWTH", "1.1"))


@pytest.mark.parametrize("with_dags", [False, True], ids=["tasks", "dags"])
def test_allocation_failure_exits_with_error(tmp_path, with_dags):
    preload = tmp_path / "failing_malloc.so"
    source = ROOT / "tests" / "faults" / "failing_malloc.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", preload], check=True)
    scenario = generate_scenario(random.Random(1), with_dags=with_dags, with_mobility_and_faults=True) | {
        "duration": "2 s"
    }
    learners = ["dqn", "ranker"] if with_dags else ["hierarchical", "select"]
    scenario["policies"] = ["greedy", "heft", *({"name": name, "train_episodes": 1} for name in learners)]
    command = [PROGRAM, "run", write_scenario(scenario, tmp_path / "random.yaml"), "-j", "2", "-o"]
    allocation_index = 1
    while True:
        environment = os.environ | {"LD_PRELOAD": str(preload), "FAIL_ALLOCATION": str(allocation_index)}
        result = subprocess.run(
            [*command, tmp_path / f"{allocation_index}.db"], env=environment, capture_output=True, timeout=60
        )
        if result.returncode == 0:
            break
        assert (result.returncode, b"memory" in result.stderr) == (1, True), (allocation_index, result.stderr)
        allocation_index = int(allocation_index * GROWTH) + 1
    assert allocation_index > 1000
