"""A chain and a fork of 100,000 tasks, whose makespans are known."""

import pytest
from conftest import query_rows

TASK_COUNT = 100_000
SCENARIO = """
cells: {edge: {count: 2, speed: 1 GHz, cores: 2}}
workloads: {from: controller, dag: {file: graph.stg}}
policies: [heft, cpop, peft, shortest-job]
"""


@pytest.mark.parametrize(("is_chain", "makespan_s"), [(True, TASK_COUNT / 10), (False, TASK_COUNT / 40)])
def test_makespan_of_identical_tasks_is_optimal(mecsim, tmp_path, is_chain, makespan_s):
    lines = (f"{task} 0.1 1 {task - 1 if is_chain else 0}\n" for task in range(1, TASK_COUNT + 1))
    (tmp_path / "graph.stg").write_text(f"{TASK_COUNT}\n0 0 0\n{''.join(lines)}{TASK_COUNT + 1} 0 1 {TASK_COUNT}\n")
    (tmp_path / "large.yaml").write_text(SCENARIO)
    mecsim("run", "large.yaml", "--log", "summary", "-o", "large.db")
    actual = query_rows(tmp_path / "large.db", "SELECT mean_delay_s, delay_bound_s FROM summary")
    assert actual == [pytest.approx((makespan_s, makespan_s))] * 4
