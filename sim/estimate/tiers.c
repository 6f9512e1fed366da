#include "sim/estimate/tiers.h"

#include "sim/estimate/node_search.h"

#include <math.h>
#include <string.h>

// Added to the finish time on a node whose queue is full, so that such a node wins only if all are full.
constexpr double FULL_QUEUE_PENALTY_S = 1e6;

static double evaluate_finish_s(NodeSearch *search, int32_t node, double min_start_s, double min_return_s) {
  Sim *sim = search->sim;
  double start_s = fmax(estimate_start_delay_s(sim, search->task, node), min_start_s);
  double min_finish_s = start_s + estimate_shared_run_time_s(sim, search->task, node) + min_return_s;
  if (!node_search_may_win(search, node, min_finish_s)) return INFINITY;
  bool is_full = sim_forecast_admission(sim, search->task, node).certain_s > 0;
  return estimate_finish_s(sim, search->task, node) + (is_full ? FULL_QUEUE_PENALTY_S : 0);
}

static void begin_search(NodeSearch *search, Sim *sim, const Task *task, int32_t preferred_node) {
  *search = (NodeSearch){
      .sim = sim,
      .task = task,
      .evaluate = evaluate_finish_s,
      .has_shared_rates = !sim_get_upload_allocation(sim, task, task->job->source), // a share may exceed the fair rate
      .relative_tolerance = 1e-12,
      .absolute_tolerance_s = get_clock_error_s(sim_get_time_s(sim)),
      .preferred_node = preferred_node,
      .best_node = NO_NODE};
  const Job *job = task->job;
  for (int32_t i = job->graph->first_in[task->index]; i < job->graph->first_in[task->index + 1]; i++) {
    int32_t edge = job->graph->incoming[i];
    node_search_add_input(search,
                          (TaskInput){job->tasks[job->graph->edges[edge].from].parts->node, 0, job->edge_bits[edge]});
  }
}

int32_t find_earliest_finish_node(Sim *sim, const Task *task) {
  NodeSearch search;
  begin_search(&search, sim, task, task->job->source);
  node_search_visit_candidates(&search);
  return search.best_node;
}

int32_t find_tier_node(Sim *sim, const Task *task, Tier tier, EdgeScope scope) {
  int32_t nearest = sim_find_node_on_tier(sim, task, tier);
  if (tier != TIER_EDGE || scope == EDGE_SCOPE_CELL || nearest == NO_NODE || !sim_is_usable(sim, task, nearest))
    return nearest;
  NodeSearch search;
  begin_search(&search, sim, task, nearest);
  node_search_visit(&search, nearest);
  node_search_visit_connected_edges(&search);
  return search.best_node;
}

void find_tier_nodes(Sim *sim, const Task *task, EdgeScope scope, int32_t nodes[TIER_COUNT]) {
  bool usable[TIER_COUNT], any_usable = false, any_exists = false;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    nodes[tier] = find_tier_node(sim, task, tier, scope);
    usable[tier] = nodes[tier] != NO_NODE && sim_is_usable(sim, task, nodes[tier]);
    any_usable |= usable[tier];
    any_exists |= nodes[tier] != NO_NODE;
  }
  for (Tier tier = 0; tier < TIER_COUNT && any_usable; tier++)
    if (!usable[tier]) nodes[tier] = NO_NODE;
  if (any_exists) return;
  int32_t count = 0, node = sim_list_candidates(sim, task, &count)[0];
  nodes[get_node_tier(sim_get_scenario(sim), node)] = node;
}

// The unshared paths between the task's source and the nodes of the tiers in `set`, by Direction and tier.
typedef struct {
  Path paths[2][TIER_COUNT];
} TierPaths;

static inline void find_tier_paths(Sim *sim, const Task *task, const int32_t *nodes, unsigned set, TierPaths *result) {
  int32_t source = task->job->source;
  result->paths[UP][TIER_LOCAL] = result->paths[DOWN][TIER_LOCAL] = (Path){.rate_bps = INFINITY};
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++) {
    if (!(set >> tier & 1)) continue;
    result->paths[UP][tier] = sim_get_task_path(sim, task, source, nodes[tier]);
    result->paths[DOWN][tier] = sim_get_task_path(sim, task, nodes[tier], source);
  }
}

// Replaces the rates of the remote tiers in `set` by those of transfers that start together.
static void forecast_tier_rates(Sim *sim, const Task *task, const int32_t *nodes, unsigned set, TierPaths *result) {
  int32_t source = task->job->source;
  for (Direction direction = UP; direction <= DOWN; direction++) {
    if ((direction == UP ? task->size_bits : task->result_bits) <= 0) continue;
    TransferQuery queries[TIER_COUNT];
    int count = 0;
    for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++)
      if (set >> tier & 1)
        queries[count++] = direction == UP
                               ? (TransferQuery){source, nodes[tier], 0, sim_get_upload_allocation(sim, task, source)}
                               : (TransferQuery){.from = nodes[tier], .to = source};
    if (count) sim_forecast_rates(sim, queries, count);
    count = 0;
    for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++)
      if (set >> tier & 1) result->paths[direction][tier].rate_bps = queries[count++].rate_bps;
  }
}

// Returns `set` without the tiers that have no node.
static unsigned estimate_joint_costs(Sim *sim, const Task *task, const int32_t *nodes, unsigned set, TierPaths *paths,
                                     TierCost costs[TIER_COUNT]) {
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (nodes[tier] == NO_NODE) set &= ~(1U << tier);
  find_tier_paths(sim, task, nodes, set, paths);
  forecast_tier_rates(sim, task, nodes, set, paths);
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    costs[tier] = set >> tier & 1
                      ? estimate_loaded_cost(sim, task, nodes[tier], paths->paths[UP][tier], paths->paths[DOWN][tier])
                      : (TierCost){.node = NO_NODE};
  return set;
}

void estimate_tier_costs(Sim *sim, const Task *task, const int32_t nodes[TIER_COUNT], unsigned set,
                         TierCost costs[TIER_COUNT]) {
  TierPaths paths;
  estimate_joint_costs(sim, task, nodes, set, &paths, costs);
}

void estimate_joint_and_single_costs(Sim *sim, const Task *task, const int32_t nodes[TIER_COUNT],
                                     TierCost joint[TIER_COUNT], TierCost single[TIER_COUNT]) {
  TierPaths paths;
  unsigned set = estimate_joint_costs(sim, task, nodes, ALL_TIERS, &paths, joint);
  memcpy(single, joint, TIER_COUNT * sizeof *joint);
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT && (set | 1U << TIER_LOCAL) == ALL_TIERS; tier++) {
    forecast_tier_rates(sim, task, nodes, 1U << tier, &paths);
    if (task->size_bits > 0) single[tier].upload_s = task->size_bits / paths.paths[UP][tier].rate_bps;
    single[tier].return_s = path_get_transfer_time_s(paths.paths[DOWN][tier], task->result_bits);
  }
}
