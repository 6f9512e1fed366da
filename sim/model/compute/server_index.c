#include "sim/model/compute/server_index.h"

#include "sim/core/min_max.h"

#include <math.h>

struct ServerIndex {
  KineticTree trees[INDEX_KIND_COUNT]; // `nodes` is NULL until the first use
};

typedef struct {
  double value, fall_per_s;
} Line;

// Whatever its priority, an execution that does not preempt waits until the first running one finishes.
static Line bound_wait_s(const Node *node, const NodeLoad *load, double busy_cores) {
  const CpuScheduler *scheduler = node->scheduler;
  int32_t cores = node->group->cores;
  if (scheduler->shares_cores || !scheduler->has_queue || scheduler->find_preempted || load->execution_count < cores)
    return (Line){};
  if (!scheduler->sum_work_ahead && load->execution_count > load->running_count)
    return (Line){load->load_s / cores, busy_cores / cores};
  return load->running_count < cores ? (Line){} : (Line){min_double(load->first_finish_s, load->load_s / cores), 1};
}

// Under `fair_per_source`, a new execution may share its source's core with one that runs.
static double bound_slowdown(const Node *node, const NodeLoad *load) {
  if (!node->scheduler->shares_cores || load->allocated_count) return 1;
  int32_t count = load->execution_count - load->queued_count + !node->scheduler->find_source_backlog;
  return max_double(1, (double)count / node->group->cores);
}

static inline NodeLoad observe_server(const Compute *compute, const DelayedLoads *delayed_loads, int32_t server) {
  return delayed_loads ? delayed_loads_get(delayed_loads, server) : compute_get_node_load(compute, server);
}

ExecutionForecast server_index_bound_forecast(const Compute *compute, const DelayedLoads *delayed_loads,
                                              int32_t server) {
  NodeLoad load = observe_server(compute, delayed_loads, server);
  const Node *node = &compute->servers[server];
  return (ExecutionForecast){bound_wait_s(node, &load, 0).value, bound_slowdown(node, &load)};
}

static void update_server(Compute *compute, const DelayedLoads *delayed_loads, Node *node) {
  NodeLoad load = observe_server(compute, delayed_loads, node->id);
  double busy_cores = delayed_loads ? delayed_loads_get_busy_cores(delayed_loads, node->id) : node_get_busy_cores(node);
  for (ServerIndexKind kind = 0; kind < INDEX_KIND_COUNT; kind++) {
    KineticTree *tree = &compute->server_index->trees[kind];
    if (!tree->nodes) continue;
    Line line = node->fault_count || node->is_offline ? (Line){INFINITY, 0}
                : kind == INDEX_LOAD                  ? (Line){load.load_s, busy_cores}
                : kind == INDEX_WAIT                  ? bound_wait_s(node, &load, busy_cores)
                                                      : (Line){bound_slowdown(node, &load), 0};
    kinetic_tree_set(tree, node->id, line.value, line.fall_per_s, compute->clock->now_s);
  }
  node->is_indexed = true;
}

const KineticTree *server_index_get(Compute *compute, const DelayedLoads *delayed_loads, ServerIndexKind kind) {
  if (!compute->server_index) compute->server_index = NEW(compute->arena, ServerIndex, 1);
  KineticTree *tree = &compute->server_index->trees[kind];
  if (!tree->nodes) {
    *tree = kinetic_tree_create(compute->arena, compute->server_count);
    for (int32_t id = 0; id < compute->server_count; id++) update_server(compute, delayed_loads, &compute->servers[id]);
  }
  while (compute->stale_servers.count)
    update_server(compute, delayed_loads, compute->stale_servers.items[--compute->stale_servers.count]);
  kinetic_tree_advance(tree, compute->clock->now_s);
  return tree;
}
