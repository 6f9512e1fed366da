"""A rollout policy on busy-cells, beside greedy on the same jobs: python rollout.py [DURATION_S [REPLICATIONS]]"""

import statistics
import sys

import mecsim

HORIZON_S = 0.6  # Later arrivals of a rollout are rejected, and not counted.
ROLLOUT_COUNT = 2


def list_splits(decision):
    """Keeps on the device what it can finish in time, and divides the rest between the edge and the cloud."""
    device, edge, cloud = decision.nodes
    time_left_s = decision.task.due_s - decision.now_s
    local = min(1, max(0, 0.999 * (time_left_s - device.wait_s) / device.run_s))
    rest = 1 - local
    return [{device.id: local, edge.id: rest * part, cloud.id: rest * (1 - part)} for part in (1, 0.7, 0.4, 0)]


def choose_base_answer(decision):
    """Offloads if the edge is forecast to finish its share in time."""
    device, edge, _ = decision.nodes
    split = list_splits(decision)[0]
    finish_s = max(edge.wait_s, edge.route_backlog_s) + split[edge.id] * (edge.finish_s - edge.wait_s)
    return split if decision.now_s + finish_s <= decision.task.due_s else device


def run_rollout(simulation, snapshot, open_ids, answer, seed):
    """Returns the total reward of the decisions `open_ids`, of this one, and of redrawn arrivals until the horizon."""
    decision = simulation.restore(snapshot, seed=seed)
    horizon_s, counted_ids, total_reward = decision.now_s + HORIZON_S, {*open_ids, decision.id}, 0
    while decision and (counted_ids or decision.now_s < horizon_s):
        decision, feedback = simulation.step(answer)
        for item in feedback:
            if item.decision_id in counted_ids:
                counted_ids.remove(item.decision_id)
                total_reward += item.reward
        answer = mecsim.REJECT
        if decision and decision.now_s < horizon_s:
            answer = choose_base_answer(decision)
            counted_ids.add(decision.id)
    return total_reward


def run_episode(simulation, replication):
    decision, open_ids, rewards = simulation.reset(replication=replication), set(), []
    while decision:
        answers, snapshot = [*list_splits(decision), decision.nodes[0]], simulation.snapshot()
        seeds = range(ROLLOUT_COUNT)  # All answers meet the same arrivals.
        values = [sum(run_rollout(simulation, snapshot, open_ids, each, seed) for seed in seeds) for each in answers]
        open_ids.add(simulation.restore(snapshot).id)
        decision, feedback = simulation.step(answers[values.index(max(values))])
        open_ids -= {item.decision_id for item in feedback}
        rewards += [item.reward for item in feedback]
    return statistics.fmean(rewards)


duration_s = int(sys.argv[1]) if len(sys.argv) > 1 else 60
replication_count = int(sys.argv[2]) if len(sys.argv) > 2 else 5
overrides = {"duration": f"{duration_s} s", "episodes": 1, "replications": replication_count}
simulation = mecsim.Simulation("busy-cells", overrides=overrides, nearest_only=True)
greedy_rewards = mecsim.run("busy-cells", ["greedy"], overrides=overrides).summary.mean_reward  # needs pandas
for replication, greedy_reward in enumerate(greedy_rewards):
    print(f"replication {replication}: rollout {run_episode(simulation, replication):.3f}, greedy {greedy_reward:.3f}")
