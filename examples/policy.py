"""Compares two Python policies with built-in ones: python policy.py [SCENARIO]"""

import random
import sys

import mecsim


def soonest(decision):
    return min(decision.nodes, key=lambda node: node.finish_s)


class TierBandit:
    """An epsilon-greedy bandit over tiers. Rewards are delayed, so it stores the tier of each pending decision."""

    nearest_only = True

    def begin_run(self, run):
        self.random = random.Random(run.seed)
        self.values = {"local": 1.0, "edge": 1.0, "cloud": 1.0}

    def begin_episode(self, episode):
        self.tiers = {}

    def __call__(self, decision):
        nodes = decision.nodes
        explores = self.random.random() < 0.05
        node = self.random.choice(nodes) if explores else max(nodes, key=lambda node: self.values[node.tier])
        self.tiers[decision.id] = node.tier
        return node

    def feedback(self, feedback):
        if tier := self.tiers.pop(feedback.decision_id, None):
            self.values[tier] += 0.05 * (feedback.reward - self.values[tier])


scenario = sys.argv[1] if len(sys.argv) > 1 else "partial-offloading"
print(mecsim.run(scenario, ["random", "greedy", soonest, TierBandit], overrides={"episodes": 10}).compare())
