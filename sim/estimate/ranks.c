#include "sim/estimate/ranks.h"

#include "sim/estimate/job_cost.h"
#include "sim/model/engine/route_view.h"

#include <math.h>
#include <stdlib.h>

// With more servers than this, means over their pairs are taken over this many, evenly spaced.
constexpr int MAX_SAMPLED_SERVERS = 128;

typedef struct {
  double count, s_per_bit, latency_s;
} PathSum;

// Sums over the servers that the jobs of one cell reach.
typedef struct {
  PathSum pairs, inputs, results;
  double s_per_cycle;
  int32_t server_count;
  bool is_cached;
} ReachableServerTotals;

// The servers whose wired paths from one cell have the same rates. The latency is the sum over them.
typedef struct {
  WiredPath path;
  int32_t server_count;
  double s_per_cycle; // likewise
} ServerClass;

typedef LIST(ServerClass) ServerClasses;

struct RankCalculator {
  Arena *arena;
  const int32_t *group_ends;
  ServerClasses *classes_by_cell; // each is empty until it is needed
  const Scenario *scenario;
  bool has_server_pairs, is_partitioned;
  PathSum server_pairs;
  ReachableServerTotals *reachable_totals; // the controller's, then by cell
};

const int32_t *list_group_ends(Arena *arena, const Scenario *scenario) {
  int32_t *ends = NEW(arena, int32_t, scenario->server_count);
  for (int32_t server = scenario->server_count - 1, end = server + 1; server >= 0; server--) {
    if (scenario->nodes[server].group != scenario->nodes[end - 1].group) end = server + 1;
    ends[server] = end;
  }
  return ends;
}

RankCalculator *rank_calculator_create(Arena *arena, const Scenario *scenario) {
  RankCalculator *rank_calculator = NEW(arena, RankCalculator, 1);
  rank_calculator->arena = arena;
  rank_calculator->scenario = scenario;
  rank_calculator->group_ends = list_group_ends(arena, scenario);
  rank_calculator->reachable_totals = NEW(arena, ReachableServerTotals, scenario->cell_count + 1);
  return rank_calculator;
}

static bool add_path(PathSum *sum, Path path, double weight) {
  if (path.rate_bps <= 0) return false;
  sum->count += weight;
  sum->s_per_bit += weight / path.rate_bps;
  sum->latency_s += weight * path.latency_s;
  return true;
}

static Path get_mean_path(PathSum sum) {
  return (Path){.rate_bps = sum.s_per_bit > 0 ? sum.count / sum.s_per_bit : INFINITY,
                .latency_s = sum.count > 0 ? sum.latency_s / sum.count : 0};
}

static void sum_server_pairs(RankCalculator *rank_calculator, Sim *sim, const Job *job) {
  int64_t server_count = rank_calculator->scenario->server_count;
  int64_t sample_count = server_count < MAX_SAMPLED_SERVERS ? server_count : MAX_SAMPLED_SERVERS;
  for (int64_t from = 0; from < sample_count; from++)
    for (int64_t to = 0; to < sample_count; to++) {
      if (from == to) continue;
      Path path = sim_get_intact_path(sim, job, from * server_count / sample_count, to * server_count / sample_count);
      double weight = (double)(server_count * (server_count - 1)) / (double)(sample_count * (sample_count - 1));
      rank_calculator->is_partitioned |= !add_path(&rank_calculator->server_pairs, path, weight);
    }
  rank_calculator->has_server_pairs = true;
}

bool has_many_server_paths(Sim *sim, const Job *job) {
  constexpr int MAX_SEPARATE_PATHS = 16;
  int32_t server = 0, server_count = sim_get_scenario(sim)->server_count;
  if (job->source == CONTROLLER || server_count <= MAX_SEPARATE_PATHS) return false;
  for (int i = 0; i < MAX_SEPARATE_PATHS && server < server_count; i++)
    server = sim_find_equivalent_servers(sim, job, server);
  return server < server_count;
}

static bool has_equal_rates(WiredPath path, WiredPath other) {
  return path.rate_bps[UP] == other.rate_bps[UP] && path.rate_bps[DOWN] == other.rate_bps[DOWN];
}

// Returns an empty list if sim_list_server_paths has no result.
static const ServerClasses *get_server_classes(RankCalculator *rank_calculator, Sim *sim, int32_t cell) {
  const Scenario *scenario = rank_calculator->scenario;
  if (!rank_calculator->classes_by_cell)
    rank_calculator->classes_by_cell = NEW(rank_calculator->arena, ServerClasses, scenario->cell_count);
  ServerClasses *classes = &rank_calculator->classes_by_cell[cell];
  const WiredPath *paths = classes->count ? nullptr : sim_list_server_paths(sim, cell);
  for (int32_t server = 0, index = 0; paths && server < scenario->server_count; server++) {
    WiredPath path = paths[server];
    if (!classes->count || !has_equal_rates(classes->items[index].path, path))
      for (index = 0; index < classes->count && !has_equal_rates(classes->items[index].path, path);) index++;
    if (index == classes->count)
      LIST_PUSH(rank_calculator->arena, *classes,
                (ServerClass){.path.rate_bps = {path.rate_bps[UP], path.rate_bps[DOWN]}});
    ServerClass *server_class = &classes->items[index];
    server_class->path.latency_s += path.latency_s;
    server_class->server_count++;
    server_class->s_per_cycle += 1 / get_node_group(scenario, server)->speed_hz;
  }
  return classes;
}

// Returns false, and adds nothing, if the source cannot reach these `count` servers.
static bool add_source_paths(ReachableServerTotals *totals, Path up, Path down, int32_t count) {
  if (!add_path(&totals->inputs, up, count)) return false;
  add_path(&totals->results, down, count);
  add_path(&totals->pairs, up, count);
  add_path(&totals->pairs, down, count);
  return true;
}

static void add_server_classes(ReachableServerTotals *totals, const ServerClasses *classes, WiredPath radio) {
  for (const ServerClass *servers = classes->items; servers < classes->items + classes->count; servers++) {
    WiredPath mean = servers->path;
    mean.latency_s /= servers->server_count;
    mean = join_wired_paths(radio, mean);
    if (!add_source_paths(totals, get_directed_path(mean, UP), get_directed_path(mean, DOWN), servers->server_count))
      continue;
    totals->server_count += servers->server_count;
    totals->s_per_cycle += servers->s_per_cycle;
  }
}

static ReachableServerTotals sum_reachable_servers(RankCalculator *rank_calculator, Sim *sim, const Job *job) {
  // The source itself is one of the nodes that an input may go to.
  ReachableServerTotals totals = {
      .is_cached = true, .pairs = rank_calculator->server_pairs, .inputs.count = 1, .results.count = 1};
  const ServerClasses *classes =
      has_many_server_paths(sim, job) ? get_server_classes(rank_calculator, sim, job->cell) : nullptr;
  if (classes && classes->count) {
    add_server_classes(&totals, classes, sim_get_intact_radio_path(sim, job));
    return totals;
  }
  for (int32_t server = 0, end = 0; server < rank_calculator->scenario->server_count; server = end) {
    end = sim_find_equivalent_servers(sim, job, server);
    int32_t count = end - server;
    if (job->source != CONTROLLER && !add_source_paths(&totals, sim_get_intact_path(sim, job, job->source, server),
                                                       sim_get_intact_path(sim, job, server, job->source), count))
      continue;
    totals.server_count += count;
    totals.s_per_cycle += count / get_node_group(rank_calculator->scenario, server)->speed_hz;
  }
  return totals;
}

static const ReachableServerTotals *get_reachable_totals(RankCalculator *rank_calculator, Sim *sim, const Job *job) {
  if (!rank_calculator->has_server_pairs) sum_server_pairs(rank_calculator, sim, job);
  ReachableServerTotals *totals = &rank_calculator->reachable_totals[job->cell + 1];
  // With positions, each device has its own rates, so nothing is cached.
  if (!totals->is_cached || (rank_calculator->scenario->has_positions && job->source != CONTROLLER))
    *totals = sum_reachable_servers(rank_calculator, sim, job);
  return totals;
}

// Returns `end`, or less so that the node of `target` is alone in its range.
static int32_t split_range_at_target(Target target, int32_t server, int32_t end) {
  if (target.kind != TARGET_NODE || target.index < server || target.index >= end) return end;
  return target.index == server ? server + 1 : target.index;
}

int32_t find_uniform_range_end(const int32_t *group_ends, const Task *task, int32_t server) {
  const TaskSpec *spec = task->spec;
  if (!group_ends || task->request) return server + 1;
  if (!spec) return group_ends[server];
  int32_t end = split_range_at_target(spec->pin, server, group_ends[server]);
  for (int32_t i = 0; i < spec->time_count; i++) end = split_range_at_target(spec->times[i].target, server, end);
  return end;
}

int32_t find_job_range_end(const JobRanks *ranks, int32_t server) {
  int32_t end = INT32_MAX;
  for (int32_t task = 0; task < ranks->job->task_count && end > server + 1; task++) {
    int32_t task_end = find_uniform_range_end(ranks->group_ends, &ranks->job->tasks[task], server);
    if (task_end < end) end = task_end;
  }
  return end;
}

static const int32_t *get_group_ends(const RankCalculator *rank_calculator, const ReachableServerTotals *totals) {
  return totals->server_count == rank_calculator->scenario->server_count ? rank_calculator->group_ends : nullptr;
}

// `s_per_cycle` is from compute_mean_s_per_cycle.
static double estimate_mean_run_s(const Sim *sim, const Task *task, const int32_t *group_ends, double s_per_cycle) {
  if (task_is_unrestricted(task)) return task->work_cycles * s_per_cycle;
  const Scenario *scenario = sim_get_scenario(sim);
  int32_t source = task->job->source, count = source != CONTROLLER && sim_is_allowed(sim, task, source);
  double sum_s = count ? estimate_run_time_s(scenario, task, source) : 0;
  for (int32_t server = 0, end = 0; server < scenario->server_count; server = end) {
    end = find_uniform_range_end(group_ends, task, server);
    if (!sim_is_allowed(sim, task, server)) continue;
    sum_s += (end - server) * estimate_run_time_s(scenario, task, server);
    count += end - server;
  }
  return count ? sum_s / count : 0;
}

static double compute_mean_s_per_cycle(const Scenario *scenario, const ReachableServerTotals *totals, const Job *job) {
  bool has_device = node_has_processor(scenario, job->source);
  double sum_s_per_cycle = totals->s_per_cycle + (has_device ? 1 / get_node_group(scenario, job->source)->speed_hz : 0);
  return sum_s_per_cycle / fmax(1, totals->server_count + has_device);
}

double estimate_serial_time_s(RankCalculator *rank_calculator, Sim *sim, const Job *job) {
  const ReachableServerTotals *totals = get_reachable_totals(rank_calculator, sim, job);
  double s_per_cycle = compute_mean_s_per_cycle(rank_calculator->scenario, totals, job), total_run_s = 0;
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    total_run_s += estimate_mean_run_s(sim, task, get_group_ends(rank_calculator, totals), s_per_cycle);
  return total_run_s + path_get_transfer_time_s(get_mean_path(totals->pairs), get_job_transfer_bits(job));
}

static bool has_edge_data(const Job *job) {
  for (int32_t edge = 0; edge < job->graph->edge_count; edge++)
    if (job->edge_bits[edge] > 0) return true;
  return false;
}

JobRanks compute_job_ranks(Arena *arena, RankCalculator *rank_calculator, Sim *sim, const Job *job) {
  const Graph *graph = job->graph;
  JobRanks ranks = {.job = job, .run_s = NEW(arena, double, 2 * (size_t)job->task_count)};
  ranks.upward_s = ranks.run_s + job->task_count;
  const ReachableServerTotals *totals = get_reachable_totals(rank_calculator, sim, job);
  ranks.group_ends = get_group_ends(rank_calculator, totals);
  ranks.between_nodes = get_mean_path(totals->pairs);
  ranks.input = get_mean_path(totals->inputs);
  ranks.result = get_mean_path(totals->results);
  ranks.is_partitioned = rank_calculator->is_partitioned && job->source == CONTROLLER && has_edge_data(job);
  double s_per_cycle = compute_mean_s_per_cycle(rank_calculator->scenario, totals, job);
  for (int32_t task = 0; task < job->task_count; task++) {
    ranks.run_s[task] = estimate_mean_run_s(sim, &job->tasks[task], ranks.group_ends, s_per_cycle);
    ranks.total_run_s += ranks.run_s[task];
  }
  for (int32_t i = job->task_count - 1; i >= 0; i--) {
    int32_t task = graph->order[i];
    double after_s = path_get_transfer_time_s(ranks.result, job->tasks[task].result_bits);
    for (int32_t edge = graph->first_out[task]; edge < graph->first_out[task + 1]; edge++)
      after_s = fmax(after_s, get_mean_transfer_s(&ranks, edge) + ranks.upward_s[graph->edges[edge].to]);
    ranks.upward_s[task] = ranks.run_s[task] + after_s;
  }
  return ranks;
}

double *compute_downward_ranks_s(Arena *arena, const JobRanks *ranks) {
  const Graph *graph = ranks->job->graph;
  double *downward_s = NEW(arena, double, graph->task_count);
  for (int32_t i = 0; i < graph->task_count; i++) {
    int32_t task = graph->order[i];
    downward_s[task] =
        fmax(downward_s[task], path_get_transfer_time_s(ranks->input, ranks->job->tasks[task].size_bits));
    for (int32_t edge = graph->first_out[task]; edge < graph->first_out[task + 1]; edge++) {
      double *next_s = &downward_s[graph->edges[edge].to];
      *next_s = fmax(*next_s, downward_s[task] + ranks->run_s[task] + get_mean_transfer_s(ranks, edge));
    }
  }
  return downward_s;
}

typedef struct {
  HeapEntry entry;
  int32_t level; // 0 for the highest priority; shared by equal ones
  int32_t unsorted_predecessors;
} SortEntry;

static int compare_priorities(const void *left, const void *right, void *priorities) {
  double a = ((const double *)priorities)[*(const int32_t *)left],
         b = ((const double *)priorities)[*(const int32_t *)right];
  return (a < b) - (a > b);
}

int32_t *sort_tasks_by_priority(Arena *arena, const Graph *graph, const double *priorities) {
  int32_t *order = NEW(arena, int32_t, graph->task_count);
  SortEntry *entries = NEW(arena, SortEntry, graph->task_count);
  for (int32_t task = 0; task < graph->task_count; task++) order[task] = task;
  qsort_r(order, graph->task_count, sizeof *order, compare_priorities, (void *)priorities);
  Heap ready = {0};
  for (int32_t i = 0, level = 0; i < graph->task_count; i++) {
    int32_t task = order[i];
    if (rank_exceeds(priorities[order[level]], priorities[task])) level = i;
    entries[task] =
        (SortEntry){.level = level, .unsorted_predecessors = graph->first_in[task + 1] - graph->first_in[task]};
    if (!entries[task].unsorted_predecessors) heap_set(arena, &ready, &entries[task].entry, level, task);
  }
  for (int32_t i = 0; ready.count; i++) {
    int32_t task = order[i] = (int32_t)(CONTAINER_OF(heap_pop(&ready), SortEntry, entry) - entries);
    for (int32_t edge = graph->first_out[task]; edge < graph->first_out[task + 1]; edge++) {
      int32_t next = graph->edges[edge].to;
      if (!--entries[next].unsorted_predecessors)
        heap_set(arena, &ready, &entries[next].entry, entries[next].level, next);
    }
  }
  arena_free(ready.items);
  arena_free(entries);
  return order;
}
