// random, round-robin and least-loaded: load balancers that ignore the task's properties.
#include "sim/estimate/requirements.h"
#include "sim/estimate/tiers.h"
#include "sim/policy/heuristic/policies.h"

static void decide_random(Policy *policy, const Decision *decision) {
  if (decision->kind != DECIDE_TASK) return;
  Task *task = decision->task;
  int32_t count = 0, tier_nodes[TIER_COUNT];
  const int32_t *nodes = tier_nodes;
  if (task->job->source == CONTROLLER) {
    nodes = sim_list_candidates(policy->sim, task, &count);
  } else {
    find_tier_nodes(policy->sim, task, EDGE_SCOPE_CELL, tier_nodes);
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
      if (tier_nodes[tier] != NO_NODE) tier_nodes[count++] = tier_nodes[tier];
  }
  sim_assign_whole(policy->sim, task, nodes[gsl_rng_uniform_int(&policy->random.gsl, count)]);
}

const PolicyKind random_policy = {
    .schema = {.name = "random", .help = "Any tier for a device's task, any server for the controller's"},
    .decide = decide_random};

static void require_edge(const Scenario *scenario, const PolicySpec *spec) {
  require_tier(scenario, spec, TIER_EDGE);
}

// If `node` is NO_NODE, assigns the task to its earliest-finish node.
static void assign_with_fallback(Sim *sim, Task *task, int32_t node) {
  sim_assign_whole(sim, task, node != NO_NODE ? node : find_earliest_finish_node(sim, task));
}

static void create_next_index(Policy *policy) {
  policy->state = NEW(policy->arena, int32_t, 1);
}

static void reset_next_index(Policy *policy) {
  *(int32_t *)policy->state = 0;
}

static void decide_round_robin(Policy *policy, const Decision *decision) {
  if (decision->kind != DECIDE_TASK) return;
  int32_t *next_index = policy->state, edge_count = policy->scenario->edge_count, chosen = NO_NODE;
  for (int32_t step = 0; step < edge_count && chosen == NO_NODE; step++)
    if (sim_is_usable(policy->sim, decision->task, (*next_index + step) % edge_count))
      chosen = (*next_index + step) % edge_count;
  if (chosen != NO_NODE) *next_index = chosen + 1;
  assign_with_fallback(policy->sim, decision->task, chosen);
}

const PolicyKind round_robin_policy = {
    .schema = {.name = "round-robin", .help = "The next reachable edge server in turn"},
    .check = require_edge,
    .create = create_next_index,
    .begin_episode = reset_next_index,
    .decide = decide_round_robin};

static void decide_least_loaded(Policy *policy, const Decision *decision) {
  if (decision->kind != DECIDE_TASK) return;
  assign_with_fallback(policy->sim, decision->task, sim_find_least_loaded_edge(policy->sim, decision->task));
}

const PolicyKind least_loaded_policy = {
    .schema = {.name = "least-loaded", .help = "The reachable edge server with the least load"},
    .check = require_edge,
    .decide = decide_least_loaded};
