"""Prints the fraction of tasks that Tang and Wong's baselines drop: python tang_wong.py [EPISODES]"""

import random
import sqlite3
import sys
from pathlib import Path

import mecsim

SCENARIO = Path(__file__).parents[2] / "scenarios" / "published" / "tang-wong.yaml"


class UniformOverAll:
    """Selects the device or any of the servers, with equal probability."""

    first_index = 0

    def begin_run(self, run):
        self.random = random.Random(run.seed)

    def __call__(self, decision):
        return self.random.choice(decision.nodes[self.first_index :])


class UniformOverServers(UniformOverAll):
    first_index = 1  # the device is the first candidate


episode_count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
policies = ["local", ("uniform", UniformOverAll), ("uniform-servers", UniformOverServers)]
results = mecsim.run(SCENARIO, policies, "tang-wong.db", overrides={"episodes": episode_count}, log="summary")
sql = "SELECT policy, 1.0 * dropped / jobs FROM summary WHERE study_id = ?"
for policy, dropped in sqlite3.connect(results.database).execute(sql, [results.study_id]):
    print(f"{policy:16} {dropped:.4f}")
