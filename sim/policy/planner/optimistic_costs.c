#include "sim/policy/planner/optimistic_costs.h"

#include "sim/core/min_max.h"
#include "sim/model/engine/route_view.h"

#include <math.h>

constexpr int MAX_OPTIMISTIC_COSTS = 100000000;

static bool returns_results(const Job *job) {
  for (int32_t task = 0; task < job->task_count && job->source != CONTROLLER; task++)
    if (job->tasks[task].result_bits > 0) return true;
  return false;
}

// Without results, the paths to the source have no effect.
static void list_columns(Arena *arena, Sim *sim, const JobRanks *ranks, OptimisticCosts *costs) {
  const Job *job = ranks->job;
  bool needs_paths = returns_results(job);
  const WiredPath *paths =
      needs_paths && has_many_server_paths(sim, job) ? sim_list_server_paths(sim, job->cell) : nullptr;
  WiredPath radio = paths ? sim_get_intact_radio_path(sim, job) : (WiredPath){};
  for (int32_t server = 0, range_end = 0, end = 0; server < sim_get_scenario(sim)->server_count; server = end) {
    if (server == range_end) range_end = find_job_range_end(ranks, server);
    end = range_end;
    Path path = {.rate_bps = INFINITY};
    if (paths) {
      for (end = server + 1; end < range_end && paths[end].latency_s == paths[server].latency_s &&
                             paths[end].rate_bps[DOWN] == paths[server].rate_bps[DOWN];)
        end++;
      path = get_directed_path(join_wired_paths(radio, paths[server]), DOWN);
    } else if (needs_paths) {
      int32_t equivalent_end = sim_find_equivalent_servers(sim, job, server);
      if (equivalent_end < end) end = equivalent_end;
      path = sim_get_intact_path(sim, job, server, job->source);
    }
    LIST_PUSH(arena, costs->columns, (CostColumn){server, end - server, path});
  }
  if (job->source != CONTROLLER) LIST_PUSH(arena, costs->columns, (CostColumn){job->source, 1, {.rate_bps = INFINITY}});
}

// Completes a task's costs, and fills `from_start_s` with them plus its run times. Returns the minimum of those sums.
static double finalize_task_costs(Sim *sim, OptimisticCosts *costs, const Task *task, double *from_start_s) {
  const Scenario *scenario = sim_get_scenario(sim);
  double *after_s = costs->after_s + (size_t)task->index * costs->columns.count;
  double sum_s = 0, min_s = INFINITY, min_edge_s = INFINITY;
  int32_t allowed_count = 0;
  for (int32_t i = 0; i < costs->columns.count; i++) {
    const CostColumn *column = &costs->columns.items[i];
    from_start_s[i] = INFINITY;
    if (!sim_is_allowed(sim, task, column->node)) continue;
    double return_s = path_get_transfer_time_s(column->to_source, task->result_bits);
    if (isfinite(return_s)) after_s[i] = max_double(after_s[i], return_s);
    from_start_s[i] = estimate_run_time_s(scenario, task, column->node) + after_s[i];
    min_s = min_double(min_s, from_start_s[i]);
    if (column->node < scenario->edge_count) min_edge_s = min_double(min_edge_s, after_s[i]);
    sum_s += column->node_count * after_s[i];
    allowed_count += column->node_count;
  }
  costs->mean_s[task->index] = allowed_count ? sum_s / allowed_count : 0;
  costs->min_edge_s[task->index] = isfinite(min_edge_s) ? min_edge_s : 0;
  return allowed_count ? min_s : 0;
}

const OptimisticCosts *compute_optimistic_costs(Arena *arena, Sim *sim, const JobRanks *ranks, InputLocation location) {
  const Job *job = ranks->job;
  const Graph *graph = job->graph;
  OptimisticCosts *costs = NEW(arena, OptimisticCosts, 1);
  list_columns(arena, sim, ranks, costs);
  int32_t column_count = costs->columns.count;
  size_t cost_count = (size_t)job->task_count * column_count;
  if (cost_count > MAX_OPTIMISTIC_COSTS)
    raise_input_error(location,
                      "peft would need a table of %d tasks by %d kinds of node, and its limit is %d cells; use heft",
                      job->task_count, column_count, MAX_OPTIMISTIC_COSTS);
  costs->after_s = NEW(arena, double, cost_count);
  costs->mean_s = NEW(arena, double, job->task_count);
  costs->min_edge_s = NEW(arena, double, job->task_count);
  double *from_start_s = NEW(arena, double, column_count);
  for (int32_t i = job->task_count - 1; i >= 0; i--) {
    int32_t task = graph->order[i];
    double min_s = finalize_task_costs(sim, costs, &job->tasks[task], from_start_s);
    for (int32_t in = graph->first_in[task]; in < graph->first_in[task + 1]; in++) {
      int32_t edge = graph->incoming[in];
      double other_node_s = min_s + get_mean_transfer_s(ranks, edge);
      double *after_s = costs->after_s + (size_t)graph->edges[edge].from * column_count;
      for (int32_t column = 0; column < column_count; column++)
        after_s[column] = max_double(after_s[column], min_double(from_start_s[column], other_node_s));
    }
  }
  return costs;
}

double get_optimistic_cost_s(const OptimisticCosts *costs, const Task *task, int32_t node) {
  int32_t low = 0, high = costs->columns.count - 1;
  while (low < high) {
    int32_t middle = high - (high - low) / 2;
    if (costs->columns.items[middle].node <= node)
      low = middle;
    else
      high = middle - 1;
  }
  return costs->after_s[(size_t)task->index * costs->columns.count + low];
}
