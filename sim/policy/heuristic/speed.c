#include "sim/policy/heuristic/speed.h"

#include "sim/core/min_max.h"
#include "sim/estimate/charges.h"

#include <math.h>

// The search for the speed of one part that gives the highest reward and is on time.
typedef struct {
  const Scenario *scenario;
  const Task *task;
  const RewardContext *reward_context;
  TierCost cost;
  double share;
  double compute_cycles; // `cost.compute_s` multiplied by the speed that it assumes
  double best_hz, best_reward;
} SpeedSearch;

static void evaluate_speed(SpeedSearch *search, double speed_hz) {
  TierCost cost = search->cost;
  cost.compute_s = search->compute_cycles / speed_hz;
  double finish_s = tier_cost_get_finish_s(&cost, search->share);
  double energy_j = search->share * estimate_compute_energy_j(search->scenario, search->task, cost.node, speed_hz);
  Charges charges = {};
  if (search->scenario->objective.weighs_charges)
    charges = add_charges(charges, search->share,
                          estimate_compute_charges(search->scenario, search->task, cost.node, speed_hz));
  double reward =
      compute_reward(search->reward_context,
                     (JobOutcome){.is_on_time = true, .delay_s = finish_s, .energy_j = energy_j, .charges = charges});
  if (!is_within_deadline(search->reward_context, finish_s) || reward <= search->best_reward) return;
  search->best_hz = speed_hz;
  search->best_reward = reward;
}

// The cost is a f² + b / f in the speed f, so it is lowest at cbrt(b / 2a), or at the nearest speed that is on time.
static double find_best_continuous_speed_hz(const SpeedSearch *search, const NodeGroup *group) {
  const RewardContext *context = search->reward_context;
  double energy_weight = context->scale.energy_j > 0 ? context->objective->energy / context->scale.energy_j : 0;
  double delay_weight = context->scale.delay_s > 0 ? context->objective->delay / context->scale.delay_s : 0;
  double cycles = estimate_run_time_s(search->scenario, search->task, search->cost.node) * group->speed_hz;
  double busy_weight = 0;
  if (group->tariff && context->objective->weighs_charges) {
    energy_weight +=
        weigh_charges(context, tariff_charge_computation(group->tariff, search->task->job->arrival_s, 0, 1));
    busy_weight = weigh_charges(context, tariff_charge_computation(group->tariff, 0, 1, 0));
  }
  double a = energy_weight * cycles * group->capacitance;
  double b = energy_weight * cycles * (group->busy_power_w - group->idle_power_w) / group->cores +
             delay_weight * search->compute_cycles + busy_weight * cycles;
  double available_s = tier_cost_get_max_compute_s(&search->cost, search->share, context->remaining_time_s);
  if (a == 0 || available_s <= 0) return group->speed_hz;
  double speed_hz = max_double(cbrt(b / (2 * a)), search->share * search->compute_cycles / available_s);
  return min_double(group->speed_hz, max_double(group->min_speed_hz, speed_hz));
}

double choose_deadline_speed_hz(const Scenario *scenario, const Task *task, TierCost cost, double share,
                                const RewardContext *reward_context) {
  const NodeGroup *group = get_node_group(scenario, cost.node);
  SpeedSearch search = {.scenario = scenario,
                        .task = task,
                        .reward_context = reward_context,
                        .cost = cost,
                        .share = share,
                        .compute_cycles = cost.compute_s * task_get_default_speed_hz(scenario, task, cost.node),
                        .best_hz = group->speed_hz,
                        .best_reward = -INFINITY};
  for (int32_t level = group->speed_level_count - 1; level >= 0; level--)
    evaluate_speed(&search, group->speed_levels_hz[level]);
  if (group->min_speed_hz > 0) evaluate_speed(&search, find_best_continuous_speed_hz(&search, group));
  return search.best_hz;
}

void assign_tier_shares(Policy *policy, Task *task, const int32_t nodes[TIER_COUNT], const double shares[TIER_COUNT],
                        SpeedRule rule) {
  const Scenario *scenario = policy->scenario;
  Placement placements[TIER_COUNT];
  unsigned set = 0;
  bool has_levels = false;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    placements[tier] = (Placement){.node = nodes[tier], .share = shares[tier]};
    if (shares[tier] <= 0) continue;
    const NodeGroup *group = get_node_group(scenario, nodes[tier]);
    set |= 1U << tier;
    has_levels |= group->speed_level_count > 1;
    if (rule == SPEED_LOWEST) placements[tier].allocation.speed_hz = group->speed_levels_hz[0];
  }
  if (rule == SPEED_DEADLINE && has_levels && task->job->task_count == 1) {
    TierCost costs[TIER_COUNT];
    estimate_tier_costs(policy->sim, task, nodes, set, costs);
    RewardContext reward_context = reward_get_context(policy->reward_calculator, policy->sim, task->job);
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
      if (set >> tier & 1)
        placements[tier].allocation.speed_hz =
            choose_deadline_speed_hz(scenario, task, costs[tier], shares[tier], &reward_context);
  }
  sim_assign(policy->sim, task, placements, TIER_COUNT);
}
