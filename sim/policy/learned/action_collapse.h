// Detects an agent that has collapsed to one action: in the last validation, at least 99% of its actions were the
// same although better ones were available.
#pragma once

#include "sim/policy/policy.h"

typedef struct {
  bool has_node_actions;           // otherwise the actions are shares by tier
  double first_action[TIER_COUNT]; // a node is in element 0
  int64_t decision_count, same_action_count;
  double regret; // summed over the decisions
} ActionCollapseStats;

// Call as each episode begins. The first episode of a validation resets `stats`.
void action_collapse_begin_episode(ActionCollapseStats *stats, const Policy *policy);

// Record only validation decisions. All devices count as one node. `is_wasteful`: another node would have finished the
// task much sooner.
void action_collapse_record_node(ActionCollapseStats *stats, const Scenario *scenario, int32_t node, bool is_wasteful);
// `regret` is the estimated reward lost against the best single tier, in reward units. It is ignored if not finite.
void action_collapse_record_shares(ActionCollapseStats *stats, const double shares[TIER_COUNT], double regret);

// Returns a warning allocated from `policy->arena`, or null.
const char *action_collapse_get_warning(const ActionCollapseStats *stats, const Policy *policy);
