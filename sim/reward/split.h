// The reward-maximizing division of a task among tiers whose costs are linear in their shares.
#pragma once

#include "sim/estimate/tiers.h"
#include "sim/reward/reward.h"

typedef struct {
  double shares[TIER_COUNT];
  double delay_s, energy_j, reward;
  double clock_error; // the relative error that the clock's rounding gives `delay_s`, the shares and `reward`
} Split;

// On an idle node, a share s above 0 finishes after fixed_s + s * divisible_s.
typedef struct {
  double fixed_s, divisible_s;
} LinearDelay;

// The minimum delay of a task that is divided among `count` idle nodes, from 1 to TIER_COUNT. Reorders `delays`.
static inline double split_find_min_delay_s(LinearDelay *delays, int count) {
  for (int i = 1; i < count; i++)
    for (int j = i; j && delays[j].fixed_s < delays[j - 1].fixed_s; j--) {
      LinearDelay earlier = delays[j];
      delays[j] = delays[j - 1];
      delays[j - 1] = earlier;
    }
  // Parts that finish simultaneously act as one node, which each further node shortens if it can start in time.
  LinearDelay joint = delays[0];
  for (int i = 1; i < count && delays[i].fixed_s < joint.fixed_s + joint.divisible_s; i++) {
    if (delays[i].divisible_s == __builtin_inf()) continue;
    double weight = 1 / (1 + delays[i].divisible_s / joint.divisible_s);
    joint = (LinearDelay){joint.fixed_s + weight * (delays[i].fixed_s - joint.fixed_s), weight * delays[i].divisible_s};
  }
  return joint.fixed_s + joint.divisible_s;
}

// The estimated outcome and reward of `shares`.
Split split_evaluate(const TierCost costs[TIER_COUNT], const double shares[TIER_COUNT], const RewardContext *context);
// The best split over exactly the tiers in `set`. Its reward is -infinity if there is none.
Split split_find_best(const TierCost costs[TIER_COUNT], unsigned set, const RewardContext *context);
// Compares by higher reward, then by shorter delay.
bool split_is_better(const Split *split, const Split *other);
