// The policies that learn.
#pragma once

#include "sim/policy/policy.h"

// Seok et al.'s two-level offloading agent, and the two agents that they compare it with.
extern const PolicyKind hierarchical_policy, static_policy, select_policy;
// Schedulers of DAG jobs.
extern const PolicyKind dqn_policy, ranker_policy;
