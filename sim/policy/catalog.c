#include "sim/policy/external/registry.h"
#include "sim/policy/heuristic/policies.h"
#include "sim/policy/learned/policies.h"
#include "sim/policy/planner/policies.h"

const PolicySchema *const policy_catalog[] = {
    &local_policy.schema,
    &edge_policy.schema,
    &cloud_policy.schema,
    &split_policy.schema,
    &random_policy.schema,
    &round_robin_policy.schema,
    &least_loaded_policy.schema,
    &greedy_policy.schema,
    &marginal_cost_policy.schema,
    &drift_plus_penalty_policy.schema,
    &shortest_job_policy.schema,
    &heft_policy.schema,
    &cpop_policy.schema,
    &peft_policy.schema,
    &hierarchical_policy.schema,
    &static_policy.schema,
    &select_policy.schema,
    &dqn_policy.schema,
    &ranker_policy.schema,
    &plugin_policy.schema,
    nullptr,
};
