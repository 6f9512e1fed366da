// The features of a task and its three tiers. Their number is independent of the network.
#pragma once

#include "sim/environment/environment.h"

constexpr int OFFLOAD_FEATURE_COUNT = 37;

extern const char *const offload_feature_names[OFFLOAD_FEATURE_COUNT];

typedef struct {
  int32_t nodes[TIER_COUNT];     // as from find_tier_nodes
  bool allowed[TIER_COUNT];      // the tiers that have a node
  TierCost costs[TIER_COUNT];    // each as if the task used no other tier
  double max_shares[TIER_COUNT]; // the share that each could then finish by the deadline

} OffloadView;

// For the ready task of a one-task job, fills `view` and `observation`. Every feature is finite.
void encode_offload_features(Sim *sim, const Task *task, const RewardContext *reward_context, EdgeScope scope,
                             OffloadView *view, float observation[OFFLOAD_FEATURE_COUNT]);
