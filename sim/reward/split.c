#include "sim/reward/split.h"

#include <math.h>

constexpr int BISECTION_STEPS = 50;

Split split_evaluate(const TierCost costs[TIER_COUNT], const double shares[TIER_COUNT],
                     const RewardContext *reward_context) {
  Split split = {0};
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (shares[tier] <= 0) continue;
    double finish_s = tier_cost_get_finish_s(&costs[tier], shares[tier]);
    split.shares[tier] = shares[tier];
    if (finish_s > split.delay_s) split.delay_s = finish_s;
    split.energy_j += shares[tier] * costs[tier].energy_j + costs[tier].return_energy_j;
  }
  Charges charges = {};
  for (Tier tier = 0; reward_context->objective->weighs_charges && tier < TIER_COUNT; tier++)
    if (shares[tier] > 0)
      charges = add_charges(add_charges(charges, 1, costs[tier].return_charges), shares[tier], costs[tier].charges);
  bool on_time = isfinite(split.delay_s) && is_within_deadline(reward_context, split.delay_s);
  if (split.delay_s > reward_context->clock_error_s) split.clock_error = reward_context->clock_error_s / split.delay_s;
  split.reward = compute_reward(
      reward_context,
      (JobOutcome){.is_on_time = on_time, .delay_s = split.delay_s, .energy_j = split.energy_j, .charges = charges});
  return split;
}

bool split_is_better(const Split *split, const Split *other) {
  double tolerance = 1e-12 + split->clock_error;
  if (split->reward > other->reward + tolerance) return true;
  return split->reward >= other->reward - tolerance && split->delay_s < other->delay_s * (1 - tolerance);
}

typedef struct {
  const TierCost *costs;
  const RewardContext *reward_context;
  Tier tiers[TIER_COUNT]; // in ascending order of get_share_penalty
  int count;
  Split best;
} SplitSearch;

static double sum_max_shares(const SplitSearch *search, int count, double time_s) {
  double max_share = 0;
  for (int i = 0; i < count; i++) max_share += tier_cost_get_max_share(&search->costs[search->tiers[i]], time_s);
  return max_share;
}

// Gives each tier, in order, the largest share that finishes by `time_s`. A split with an empty tier belongs to a
// smaller set, and is skipped.
static void evaluate_time_limit(SplitSearch *search, double time_s) {
  double shares[TIER_COUNT] = {0}, remaining_share = 1;
  for (int i = 0; i < search->count; i++) {
    Tier tier = search->tiers[i];
    double max_share = i + 1 < search->count ? tier_cost_get_max_share(&search->costs[tier], time_s) : remaining_share;
    if (max_share <= 0 || (i + 1 < search->count && max_share >= remaining_share)) return;
    shares[tier] = max_share;
    remaining_share -= max_share;
  }
  Split split = split_evaluate(search->costs, shares, search->reward_context);
  if (split_is_better(&split, &search->best)) search->best = split;
}

// The earliest time by which the first `count` tiers can finish the whole task.
static double find_min_finish_s(const SplitSearch *search, int count) {
  LinearDelay delays[TIER_COUNT] = {};
  bool is_linear = true;
  for (int i = 0; i < count; i++) {
    const TierCost *cost = &search->costs[search->tiers[i]];
    delays[i] = (LinearDelay){cost->up_latency_s + cost->return_s, cost->upload_s + cost->compute_s};
    is_linear &= cost->wait_s <= cost->up_latency_s && delays[i].divisible_s > 0 && cost->slot_s == 0;
  }
  if (is_linear) return split_find_min_delay_s(delays, count);
  double low_s = 0, high_s = INFINITY;
  for (int i = 0; i < count; i++) high_s = fmin(high_s, tier_cost_get_finish_s(&search->costs[search->tiers[i]], 1));
  for (int step = 0; step < BISECTION_STEPS && isfinite(high_s); step++) {
    double middle_s = (low_s + high_s) / 2;
    *(sum_max_shares(search, count, middle_s) >= 1 ? &high_s : &low_s) = middle_s;
  }
  return high_s;
}

// The reward is piecewise linear in the time limit, so its maximum is at the deadline or at a breakpoint: the fastest
// split, or where a tier's queue stops limiting its share. At the other breakpoints a tier leaves the set.
static void evaluate_breakpoints(SplitSearch *search) {
  double fastest_s = find_min_finish_s(search, search->count);
  evaluate_time_limit(search, fastest_s);
  for (int i = 0; i + 1 < search->count; i++) {
    const TierCost *cost = &search->costs[search->tiers[i]];
    double share = (cost->wait_s - cost->up_latency_s) / cost->upload_s;
    if (share > 0 && share < 1 && tier_cost_get_finish_s(cost, share) > fastest_s)
      evaluate_time_limit(search, tier_cost_get_finish_s(cost, share));
  }
}

// Orders tiers by what a unit of share costs on them.
static double get_share_penalty(const TierCost *cost, const RewardContext *context) {
  if (!context->objective->weighs_charges) return cost->energy_j;
  return -compute_reward(context, (JobOutcome){.energy_j = cost->energy_j, .charges = cost->charges});
}

Split split_find_best(const TierCost costs[TIER_COUNT], unsigned set, const RewardContext *reward_context) {
  SplitSearch search = {
      .costs = costs, .reward_context = reward_context, .best = {.reward = -INFINITY, .delay_s = INFINITY}};
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!(set >> tier & 1)) continue;
    if (costs[tier].node == NO_NODE) return search.best;
    int index = search.count++;
    double penalty = get_share_penalty(&costs[tier], reward_context);
    for (; index && get_share_penalty(&costs[search.tiers[index - 1]], reward_context) > penalty; index--)
      search.tiers[index] = search.tiers[index - 1];
    search.tiers[index] = tier;
  }
  bool is_single_tier = search.count == 1;
  if (is_single_tier || sum_max_shares(&search, search.count, reward_context->remaining_time_s) >= 1)
    evaluate_time_limit(&search, reward_context->remaining_time_s);
  if (!is_single_tier && (reward_context->objective->delay > 0 || reward_context->prefers_speed))
    evaluate_breakpoints(&search);
  return search.best;
}
