"""Compares the offloading agents with the rules, and prints the tables of docs/results.md.

    python tests/bench/offloading.py build/mecsim rules [SCENARIO...]      # about 10 CPU minutes
    python tests/bench/offloading.py build/mecsim actions [SCENARIO...]    # about 4
    python tests/bench/offloading.py build/mecsim order [SCENARIO...]      # about 2

Rules are tuned on one seed, and every policy is evaluated on another. Each replication trains its own agent. A
difference is paired on identical jobs, with the half-width of its 95% confidence interval over replications.
"""

import itertools
import json
import math
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

Policy = dict[str, object]

TUNING_SEED, EVALUATION_SEED = 1, 2028
REPLICATION_COUNT = 5
T_QUANTILE = 2.776  # at 97.5%, for REPLICATION_COUNT - 1 degrees of freedom
EVALUATION_JOB_COUNT = 40_000  # in each replication
# A rule's tuning simulates about twice as many tasks as an agent's training.
SCREENING_JOB_COUNT, FINAL_JOB_COUNT, FINALIST_COUNT = 10_000, 60_000, 3
PRICES, RISKS, PENALTY_WEIGHTS = (0.02, 0.05, 0.1, 0.25, 0.5), (0.05, 0.2, 0.5, 1.2), (1.5, 3, 5, 10, 30)

EXAMPLES = Path(__file__).resolve().parents[2] / "scenarios"
HELD_OUT = {path.stem: path for path in sorted((Path(__file__).parent / "held-out").glob("*.yaml"))}
SCENARIOS = ["busy-cells", "hot-cell", "city", "ar-glasses", "bursts", *HELD_OUT]
SETTINGS = {"city": ["duration=60 s"]}
ACTIONS: dict[str, Policy] = {
    "split": {"upload_priority": False},
    "split, priority": {},
    "split, order: deadline": {"upload_priority": False, "order": "deadline"},
    "split, order: shortest": {"upload_priority": False, "order": "shortest"},
}


class Experiment:
    def __init__(self, program: str, scenario: str):
        self.program, self.scenario = program, scenario
        [(self.jobs_per_episode,)] = self.query_study(
            [{"name": "local"}], TUNING_SEED, 1, 1, "SELECT jobs FROM summary"
        )

    def query_study(
        self, policies: list[Policy], seed: int, replication_count: int, episode_count: int, sql: str
    ) -> list[tuple[float, ...]]:
        labelled = [policy | {"label": f"policy{index}"} for index, policy in enumerate(policies)]
        settings = [*SETTINGS.get(self.scenario, []), f"policies={json.dumps(labelled)}"]
        settings += [f"replications={replication_count}", f"episodes={episode_count}"]
        with tempfile.TemporaryDirectory() as directory:
            database = Path(directory, "results.db")
            command = [
                self.program,
                "run",
                HELD_OUT.get(self.scenario, EXAMPLES / f"{self.scenario}.yaml"),
                "--seed",
                seed,
                "-j",
                1,
            ]
            command += ["--log", "summary", "-o", database, *(f"--set={setting}" for setting in settings)]
            subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
            with closing(sqlite3.connect(database)) as connection:
                return connection.execute(sql).fetchall()

    def measure_rewards(
        self, policies: list[Policy], seed: int, replication_count: int, job_count: int
    ) -> list[list[float]]:
        """Returns each policy's mean reward in each replication."""
        sql = "SELECT mean_reward FROM summary ORDER BY CAST(substr(policy, 7) AS INTEGER), replication"
        rows = self.query_study(policies, seed, replication_count, math.ceil(job_count / self.jobs_per_episode), sql)
        return [
            [reward for (reward,) in rows[first : first + replication_count]]
            for first in range(0, len(rows), replication_count)
        ]

    def rank_policies(self, policies: list[Policy], job_count: int) -> list[Policy]:
        rewards = self.measure_rewards(policies, TUNING_SEED, 1, job_count)
        return [policies[index] for index in sorted(range(len(policies)), key=rewards.__getitem__, reverse=True)]

    def tune_rule(self, default: Policy, grid: list[Policy]) -> Policy:
        """Screens `grid`, then compares its best points and the default on more jobs."""
        finalists = self.rank_policies([default | point for point in grid], SCREENING_JOB_COUNT)[:FINALIST_COUNT]
        return self.rank_policies([default, *finalists], FINAL_JOB_COUNT)[0]

    def tune_marginal_cost(self, actions: Policy) -> Policy:
        grid: list[Policy] = [{"price": price, "risk": risk} for price, risk in itertools.product(PRICES, RISKS)]
        return self.tune_rule({"name": "marginal-cost", "price": 0.1, "risk": 0.2} | actions, grid)

    def evaluate_policies(self, policies: list[Policy], job_count: int = EVALUATION_JOB_COUNT) -> list[list[float]]:
        return self.measure_rewards(policies, EVALUATION_SEED, REPLICATION_COUNT, job_count)


def format_mean(rewards: list[float]) -> str:
    return f"{statistics.mean(rewards):.3f}".replace("-", "\N{MINUS SIGN}")


def format_difference(rewards: list[float], baseline: list[float]) -> str:
    differences = [reward - other for reward, other in zip(rewards, baseline, strict=True)]
    half_width = T_QUANTILE * statistics.stdev(differences) / math.sqrt(REPLICATION_COUNT)
    return f"{statistics.mean(differences):+.4f} ± {half_width:.4f}".replace("-", "\N{MINUS SIGN}")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare_rules(program: str, scenarios: list[str]) -> None:
    print_row(
        "Scenario",
        "greedy",
        "drift-plus-penalty",
        "marginal-cost",
        "Tuned (price, risk)",
        "hierarchical",
        "Against the tuned rule",
        "pretrained against the default rule",
    )
    for scenario in scenarios or SCENARIOS:
        experiment = Experiment(program, scenario)
        tuned_rule = experiment.tune_marginal_cost({})
        drift_rules: list[Policy] = [
            {"name": "drift-plus-penalty", "penalty_weight": weight} for weight in PENALTY_WEIGHTS
        ]
        drift_rule = experiment.rank_policies(drift_rules, 2 * SCREENING_JOB_COUNT)[0]
        agent: Policy = {"name": "hierarchical"}
        greedy, drift, default, tuned, trained, pretrained = experiment.evaluate_policies(
            [
                {"name": "greedy"},
                drift_rule,
                {"name": "marginal-cost"},
                tuned_rule,
                agent,
                agent | {"agent": "pretrained"},
            ]
        )
        print_row(
            f"`{scenario}`",
            *map(format_mean, (greedy, drift, default)),
            f"{format_mean(tuned)} ({tuned_rule['price']}, {tuned_rule['risk']})",
            format_mean(trained),
            format_difference(trained, tuned),
            format_difference(pretrained, default),
        )


def compare_actions(program: str, scenarios: list[str]) -> None:
    print_row("Scenario", "Actions", "Tuned rule", "hierarchical", "Difference")
    for scenario in scenarios or ["busy-cells", "shared-batch"]:
        experiment = Experiment(program, scenario)
        for name, actions in ACTIONS.items():
            policies = [experiment.tune_marginal_cost(actions), {"name": "hierarchical"} | actions]
            rule, agent = experiment.evaluate_policies(policies, EVALUATION_JOB_COUNT // 2)
            print_row(f"`{scenario}`", name, format_mean(rule), format_mean(agent), format_difference(agent, rule))


def compare_learned_order(program: str, scenarios: list[str]) -> None:
    """The rule has no learned order, and gets its best fixed one."""
    for scenario in scenarios or ["shared-batch"]:
        experiment = Experiment(program, scenario)
        rules = [experiment.tune_marginal_cost(actions) for actions in ACTIONS.values() if "order" in actions]
        policies: list[Policy] = [
            experiment.rank_policies(rules, SCREENING_JOB_COUNT)[0],
            {"name": "hierarchical", "upload_priority": False, "order": "learned"},
        ]
        rule, agent = experiment.evaluate_policies(policies, EVALUATION_JOB_COUNT // 2)
        print_row(
            f"`{scenario}`",
            "split, order: learned",
            format_mean(rule),
            format_mean(agent),
            format_difference(agent, rule),
        )


if __name__ == "__main__":
    commands = {"rules": compare_rules, "actions": compare_actions, "order": compare_learned_order}
    commands[sys.argv[2]](sys.argv[1], sys.argv[3:])
