// Selects a node on each tier for a task, and estimates the task's cost there.
#pragma once

#include "sim/estimate/task_cost.h"

typedef enum { EDGE_SCOPE_CELL, EDGE_SCOPE_REACHABLE } EdgeScope;

#define EDGE_SCOPE_KEY(Settings)                                                                                       \
  {.name = "edge_scope",                                                                                               \
   .type = KEY_CHOICE,                                                                                                 \
   .offset = offsetof(Settings, edge_scope),                                                                           \
   .default_value = "cell",                                                                                            \
   .choices = (const char *const[]){"cell", "reachable", nullptr},                                                     \
   .help =                                                                                                             \
       "The edge is the least-loaded server of the task's cell, or the one over MEC links that would finish first"}

// A set of tiers has bit t for tier t, so the non-empty sets are numbered from 1 to TIER_SET_COUNT.
constexpr unsigned TIER_SET_COUNT = (1U << TIER_COUNT) - 1;
constexpr unsigned ALL_TIERS = TIER_SET_COUNT;

// Returns the node that represents `tier`, or NO_NODE. It is unusable if the tier has no usable node.
int32_t find_tier_node(Sim *sim, const Task *task, Tier tier, EdgeScope scope);

// Fills `nodes` by tier. Unusable tiers get NO_NODE, unless all are unusable; at least one tier has a node.
void find_tier_nodes(Sim *sim, const Task *task, EdgeScope scope, int32_t nodes[TIER_COUNT]);

// Returns the candidate with the minimum estimate_finish_s.
int32_t find_earliest_finish_node(Sim *sim, const Task *task);

// Fills `costs` for the tiers in `set`, given each node's load and the rates that their parts would get if started
// together beside the running transfers. Other tiers get NO_NODE.
void estimate_tier_costs(Sim *sim, const Task *task, const int32_t nodes[TIER_COUNT], unsigned set,
                         TierCost costs[TIER_COUNT]);
// Fills `joint` as for ALL_TIERS, and `single` as for each tier alone.
void estimate_joint_and_single_costs(Sim *sim, const Task *task, const int32_t nodes[TIER_COUNT],
                                     TierCost joint[TIER_COUNT], TierCost single[TIER_COUNT]);
