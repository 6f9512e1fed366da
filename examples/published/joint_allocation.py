"""Allocates the radio and the server among simultaneous tasks: python joint_allocation.py"""

import sqlite3
from pathlib import Path

import mecsim

SCENARIO = Path(__file__).parents[2] / "scenarios" / "published" / "joint-allocation.yaml"


class SquareRootShares:
    """Fixed shares in proportion to size ** exponent and work ** exponent. An exponent of 0.5 is optimal."""

    exponent = 0.5
    size_total = work_total = 0

    def __call__(self, decision):
        if not self.size_total:  # at the first decision, every task is pending
            self.size_total = sum(task.size_bits**self.exponent for task in decision.tasks)
            self.work_total = sum(task.work_cycles**self.exponent for task in decision.tasks)
        return mecsim.Part(
            decision.nodes[-1],
            bandwidth_share=decision.task.size_bits**self.exponent / self.size_total,
            cpu_share=decision.task.work_cycles**self.exponent / self.work_total,
        )


class EqualShares(SquareRootShares):
    exponent = 0


policies = [("square-root", SquareRootShares), ("equal", EqualShares), "edge"]
results = mecsim.run(SCENARIO, policies, "joint-allocation.db")
database = sqlite3.connect(results.database)
sql = "SELECT policy, jobs * mean_delay_s FROM summary WHERE study_id = ?"
for policy, total_s in database.execute(sql, [results.study_id]):
    print(f"{policy:12} {total_s:.6f}")

tasks = database.execute(
    "SELECT size_bits, work_cycles FROM tasks WHERE run_id = (SELECT max(run_id) FROM runs)"
).fetchall()
upload_s = sum(size**0.5 for size, _ in tasks) ** 2 / 20e6
compute_s = sum(work**0.5 for _, work in tasks) ** 2 / 10e9
print(f"{'formula':12} {upload_s + compute_s:.6f}")
