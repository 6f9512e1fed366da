// The policies that follow a fixed rule.
#pragma once

#include "sim/policy/policy.h"

extern const PolicyKind local_policy, edge_policy, cloud_policy, split_policy;  // fixed.c
extern const PolicyKind random_policy, round_robin_policy, least_loaded_policy; // balancers.c
extern const PolicyKind marginal_cost_policy, drift_plus_penalty_policy;        // marginal_cost.c
extern const PolicyKind greedy_policy;
