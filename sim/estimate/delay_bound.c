// The bound assumes an idle system. Nodes are grouped into four sites, each with the best speed, rate and latency of
// its nodes.
#include "sim/estimate/delay_bound.h"

#include "sim/core/min_max.h"
#include "sim/estimate/task_cost.h"
#include "sim/model/compute/scheduler.h"

#include <math.h>

typedef enum { SITE_DEVICE, SITE_LOCAL_EDGE, SITE_REMOTE_EDGE, SITE_CLOUD, SITE_COUNT } Site;

// The rate is stored inverted to avoid divisions.
typedef struct {
  double s_per_bit, latency_s;
} PathCost;

// The sites' costs for the devices of one cell. For the controller, every edge server is remote and has no transfer
// cost.
typedef struct {
  double s_per_cycle[SITE_COUNT];     // infinite for an unreachable site
  PathCost path_costs[SITE_COUNT][2]; // by Direction
} CellCostTable;

typedef struct {
  double finish_s[SITE_COUNT];
  double run_s;          // the minimum over the sites
  double head_s, tail_s; // the minimum times before its start and after its finish
} TaskBound;

typedef struct {
  double cycles_per_s, cores;
} Capacity;

struct DelayBound {
  Arena *arena;
  const Scenario *scenario;
  const CellCostTable **tables; // the controller's, then by cell; cells with equal costs share a table
  CellCostTable *newest, scratch;
  double (*group_speed_hz)[TIER_COUNT]; // the highest, by `name_id`
  double tier_speed_hz[TIER_COUNT];
  Capacity servers;
  TaskBound *tasks;
  int32_t task_capacity;
};

static void add_capacity(Capacity *capacity, const NodeGroup *group) {
  double cores = get_cpu_scheduler(group)->has_unlimited_cores ? INFINITY : (double)group->cores;
  capacity->cores += cores;
  capacity->cycles_per_s += cores * group->speed_hz;
}

DelayBound *delay_bound_create(Arena *arena, const Scenario *scenario) {
  DelayBound *bound = NEW(arena, DelayBound, 1);
  *bound = (DelayBound){
      .arena = arena, .scenario = scenario, .tables = NEW(arena, const CellCostTable *, scenario->cell_count + 1)};
  int32_t name_count = 0;
  for (int32_t i = 0; i < scenario->group_count; i++)
    if (scenario->groups[i].name_id >= name_count) name_count = scenario->groups[i].name_id + 1;
  bound->group_speed_hz = arena_alloc(arena, name_count, sizeof *bound->group_speed_hz);
  for (int32_t server = 0; server < scenario->server_count; server++) {
    const NodeGroup *group = get_node_group(scenario, server);
    Tier tier = get_node_tier(scenario, server);
    add_capacity(&bound->servers, group);
    bound->tier_speed_hz[tier] = max_double(bound->tier_speed_hz[tier], group->speed_hz);
    if (group->name_id >= 0)
      bound->group_speed_hz[group->name_id][tier] =
          max_double(bound->group_speed_hz[group->name_id][tier], group->speed_hz);
  }
  return bound;
}

static constexpr PathCost NO_PATH_COST = {INFINITY, INFINITY};

static void include_path(PathCost *cost, Path path) {
  if (path.rate_bps > 0)
    *cost = (PathCost){min_double(cost->s_per_bit, 1 / path.rate_bps), min_double(cost->latency_s, path.latency_s)};
}

// The best costs among `count` servers.
static void compute_path_costs(Sim *sim, const Job *job, const int32_t *servers, int32_t count,
                               PathCost path_costs[2]) {
  path_costs[UP] = path_costs[DOWN] = NO_PATH_COST;
  for (int32_t i = 0; i < count; i++) {
    include_path(&path_costs[UP], sim_get_best_path(sim, job, job->source, servers[i]));
    include_path(&path_costs[DOWN], sim_get_best_path(sim, job, servers[i], job->source));
  }
}

static void compute_cost_table(const DelayBound *bound, Sim *sim, const Job *job, CellCostTable *table) {
  const Scenario *scenario = bound->scenario;
  *table = (CellCostTable){
      .s_per_cycle = {0, INFINITY, 1 / bound->tier_speed_hz[TIER_EDGE], 1 / bound->tier_speed_hz[TIER_CLOUD]}};
  if (job->source == CONTROLLER) return;
  const CellSpec *cell = job->cell == NO_CELL ? nullptr : &scenario->cells[job->cell];
  for (int32_t i = 0; cell && i < cell->server_count; i++)
    table->s_per_cycle[SITE_LOCAL_EDGE] =
        min_double(table->s_per_cycle[SITE_LOCAL_EDGE], 1 / get_node_group(scenario, cell->first_server + i)->speed_hz);
  if (cell && cell->server_count)
    compute_path_costs(sim, job, &cell->first_server, 1, table->path_costs[SITE_LOCAL_EDGE]);
  int32_t cloud_count = 0;
  const int32_t *clouds = sim_list_cloud_groups(sim, &cloud_count);
  if (cloud_count) compute_path_costs(sim, job, clouds, cloud_count, table->path_costs[SITE_CLOUD]);
  for (Direction direction = UP; direction <= DOWN; direction++) {
    Path paths[2];
    PathCost *cost = &table->path_costs[SITE_REMOTE_EDGE][direction];
    *cost = NO_PATH_COST;
    for (int i = sim_get_best_remote_paths(sim, job, direction, paths) - 1; i >= 0; i--) include_path(cost, paths[i]);
  }
  for (Site site = SITE_LOCAL_EDGE; site < SITE_COUNT; site++)
    if (isinf(table->path_costs[site][UP].s_per_bit)) table->s_per_cycle[site] = INFINITY;
}

static bool are_tables_equal(const CellCostTable *a, const CellCostTable *b) {
  for (Site site = 0; site < SITE_COUNT; site++)
    for (Direction direction = UP; direction <= DOWN; direction++) {
      PathCost cost = a->path_costs[site][direction], other = b->path_costs[site][direction];
      if (a->s_per_cycle[site] != b->s_per_cycle[site] || cost.s_per_bit != other.s_per_bit ||
          cost.latency_s != other.latency_s)
        return false;
    }
  return true;
}

[[gnu::noinline]] static const CellCostTable *create_cost_table(DelayBound *bound, Sim *sim, const Job *job) {
  const CellCostTable **cached = &bound->tables[job->cell + 1];
  compute_cost_table(bound, sim, job, &bound->scratch);
  // With positions, each device has its own rates, so nothing is cached.
  if (bound->scenario->has_positions) return &bound->scratch;
  if (!bound->newest || !are_tables_equal(bound->newest, &bound->scratch)) {
    bound->newest = NEW(bound->arena, CellCostTable, 1);
    *bound->newest = bound->scratch;
  }
  return *cached = bound->newest;
}

static inline double get_transfer_time_s(const CellCostTable *table, Site site, Direction direction, double bits) {
  const PathCost *cost = &table->path_costs[site][direction];
  return bits > 0 ? bits * cost->s_per_bit + cost->latency_s : 0;
}

// The speed of the fastest server of `target` at a site; 0 if it has none there.
static double get_target_speed_hz(const DelayBound *bound, const Job *job, Target target, Site site) {
  const Scenario *scenario = bound->scenario;
  Tier tier = site == SITE_CLOUD ? TIER_CLOUD : TIER_EDGE;
  switch (target.kind) {
  case TARGET_TIER: return target.index == (int32_t)tier ? bound->tier_speed_hz[tier] : 0;
  case TARGET_GROUP: return bound->group_speed_hz[target.index][tier];
  case TARGET_NODE:
    if (get_node_tier(scenario, target.index) != tier) return 0;
    if (tier == TIER_EDGE && (scenario->nodes[target.index].cell == job->cell) != (site == SITE_LOCAL_EDGE)) return 0;
    return get_node_group(scenario, target.index)->speed_hz;
  default: return bound->tier_speed_hz[tier];
  }
}

[[gnu::noinline]] static double estimate_restricted_run_s(const DelayBound *bound, const Task *task, Site site,
                                                          double s_per_cycle) {
  const TaskSpec *spec = task->spec;
  double speed_hz = get_target_speed_hz(bound, task->job, spec->pin, site), run_s = INFINITY;
  if (speed_hz == 0) return INFINITY;
  if (!spec->time_count) return task->work_cycles * max_double(s_per_cycle, 1 / speed_hz);
  for (int32_t i = 0; i < spec->time_count; i++)
    if (get_target_speed_hz(bound, task->job, spec->times[i].target, site) > 0)
      run_s = min_double(run_s, task_get_listed_time_s(task, i));
  return run_s;
}

static inline void estimate_site_run_times(const DelayBound *bound, const CellCostTable *table, const Task *task,
                                           double runs_s[SITE_COUNT]) {
  int32_t source = task->job->source;
  bool is_unrestricted = !task_has_pin_or_times(task);
  bool on_device = node_has_processor(bound->scenario, source) &&
                   (is_unrestricted || target_contains(bound->scenario, task->spec->pin, source));
  runs_s[SITE_DEVICE] = on_device ? estimate_run_time_s(bound->scenario, task, source) : INFINITY;
  for (Site site = SITE_LOCAL_EDGE; site < SITE_COUNT; site++) {
    double s_per_cycle = table->s_per_cycle[site];
    runs_s[site] = s_per_cycle == INFINITY ? INFINITY
                   : is_unrestricted       ? task->work_cycles * s_per_cycle
                                           : estimate_restricted_run_s(bound, task, site, s_per_cycle);
  }
}

// One task

// A share s of the task ends after fixed_s + s * per_share_s.
typedef struct {
  double fixed_s, per_share_s;
} LinearCost;

static inline LinearCost get_linear_cost(const CellCostTable *table, const Task *task, Site site, double run_s) {
  LinearCost cost = {get_transfer_time_s(table, site, DOWN, task->result_bits), run_s};
  if (task->size_bits <= 0) return cost;
  const PathCost *up = &table->path_costs[site][UP];
  return (LinearCost){cost.fixed_s + up->latency_s, run_s + task->size_bits * up->s_per_bit};
}

// In the optimal split all parts finish together. A tier is added if its fixed delay is below the others' finish time.
static inline double compute_best_split_s(LinearCost local, LinearCost edge, LinearCost cloud) {
  const LinearCost costs[] = {local, edge.fixed_s <= cloud.fixed_s ? edge : cloud,
                              edge.fixed_s <= cloud.fixed_s ? cloud : edge};
  double end_s = INFINITY, per_share_s = INFINITY;
  for (int i = 0; i < COUNT_OF(costs); i++) {
    LinearCost cost = costs[i];
    if (cost.per_share_s == INFINITY || cost.fixed_s >= end_s) continue;
    // The tiers added so far are equivalent to one tier with this `per_share_s`.
    double share = per_share_s == INFINITY ? 1 : (end_s - cost.fixed_s) / (per_share_s + cost.per_share_s);
    end_s = cost.fixed_s + share * cost.per_share_s;
    per_share_s =
        per_share_s == INFINITY ? cost.per_share_s : per_share_s * cost.per_share_s / (per_share_s + cost.per_share_s);
    if (per_share_s == 0) break;
  }
  return end_s;
}

static double compute_task_bound_s(const DelayBound *bound, const CellCostTable *table, const Task *task) {
  double runs_s[SITE_COUNT];
  estimate_site_run_times(bound, table, task, runs_s);
  LinearCost local = {0, runs_s[SITE_DEVICE]}, cloud = get_linear_cost(table, task, SITE_CLOUD, runs_s[SITE_CLOUD]);
  LinearCost local_edge = get_linear_cost(table, task, SITE_LOCAL_EDGE, runs_s[SITE_LOCAL_EDGE]);
  LinearCost remote_edge = get_linear_cost(table, task, SITE_REMOTE_EDGE, runs_s[SITE_REMOTE_EDGE]);
  double end_s = compute_best_split_s(local, local_edge, cloud);
  if (remote_edge.per_share_s < local_edge.per_share_s || remote_edge.fixed_s < local_edge.fixed_s)
    end_s = min_double(end_s, compute_best_split_s(local, remote_edge, cloud));
  return end_s;
}

// Several tasks

// Only transfers to and from the device are counted.
static void add_arrival(const CellCostTable *table, const double finish_s[SITE_COUNT], double bits,
                        double start_s[SITE_COUNT]) {
  double on_servers_s = INFINITY, at_device_s = finish_s[SITE_DEVICE];
  for (Site site = SITE_LOCAL_EDGE; site < SITE_COUNT; site++) {
    on_servers_s = min_double(on_servers_s, finish_s[site]);
    at_device_s = min_double(at_device_s, finish_s[site] + get_transfer_time_s(table, site, DOWN, bits));
  }
  start_s[SITE_DEVICE] = max_double(start_s[SITE_DEVICE], at_device_s);
  for (Site site = SITE_LOCAL_EDGE; site < SITE_COUNT; site++)
    start_s[site] = max_double(
        start_s[site], min_double(on_servers_s, finish_s[SITE_DEVICE] + get_transfer_time_s(table, site, UP, bits)));
}

static double compute_critical_path_s(DelayBound *bound, const CellCostTable *table, const Job *job) {
  const Graph *graph = job->graph;
  double longest_s = 0;
  for (int32_t i = 0; i < job->task_count; i++) {
    const Task *task = &job->tasks[graph->order[i]];
    TaskBound *task_bound = &bound->tasks[task->index];
    double runs_s[SITE_COUNT], start_s[SITE_COUNT], returned_s = INFINITY;
    estimate_site_run_times(bound, table, task, runs_s);
    for (Site site = 0; site < SITE_COUNT; site++)
      start_s[site] = get_transfer_time_s(table, site, UP, task->size_bits);
    for (int32_t in = graph->first_in[task->index]; in < graph->first_in[task->index + 1]; in++) {
      int32_t edge = graph->incoming[in];
      add_arrival(table, bound->tasks[graph->edges[edge].from].finish_s, job->edge_bits[edge], start_s);
    }
    *task_bound = (TaskBound){.run_s = INFINITY, .head_s = INFINITY};
    for (Site site = 0; site < SITE_COUNT; site++) {
      task_bound->finish_s[site] = start_s[site] + runs_s[site];
      task_bound->run_s = min_double(task_bound->run_s, runs_s[site]);
      if (runs_s[site] < INFINITY) task_bound->head_s = min_double(task_bound->head_s, start_s[site]);
      returned_s = min_double(returned_s,
                              task_bound->finish_s[site] + get_transfer_time_s(table, site, DOWN, task->result_bits));
    }
    longest_s = max_double(longest_s, returned_s);
  }
  return longest_s;
}

// A set of tasks, none of which can start before `head_s` or be followed by less than `tail_s`.
typedef struct {
  double head_s, tail_s, cycles, run_s;
} Batch;

static void add_to_batch(Batch *batch, const Task *task, const TaskBound *task_bound) {
  batch->head_s = min_double(batch->head_s, task_bound->head_s);
  batch->tail_s = min_double(batch->tail_s, task_bound->tail_s);
  batch->run_s += task_bound->run_s;
  if (!task->spec || !task->spec->time_count) batch->cycles += task->work_cycles;
}

static double compute_batch_bound_s(const Batch *batch, Capacity capacity) {
  if (batch->run_s == 0) return 0;
  return batch->head_s + max_double(batch->cycles / capacity.cycles_per_s, batch->run_s / capacity.cores) +
         batch->tail_s;
}

// The work divided by the capacity of all cores: for all tasks, and for those that are neither entry nor exit tasks.
static double compute_capacity_bound_s(DelayBound *bound, const Job *job) {
  const Graph *graph = job->graph;
  Batch all = {INFINITY, INFINITY, 0, 0}, inner = all;
  for (int32_t i = job->task_count - 1; i >= 0; i--) {
    int32_t task = graph->order[i];
    TaskBound *task_bound = &bound->tasks[task];
    for (int32_t edge = graph->first_out[task]; edge < graph->first_out[task + 1]; edge++) {
      const TaskBound *next = &bound->tasks[graph->edges[edge].to];
      task_bound->tail_s = max_double(task_bound->tail_s, next->run_s + next->tail_s);
    }
    add_to_batch(&all, &job->tasks[task], task_bound);
    if (graph->depth[task] && graph->first_out[task] < graph->first_out[task + 1])
      add_to_batch(&inner, &job->tasks[task], task_bound);
  }
  Capacity capacity = bound->servers;
  if (node_has_processor(bound->scenario, job->source))
    add_capacity(&capacity, get_node_group(bound->scenario, job->source));
  return max_double(compute_batch_bound_s(&all, capacity), compute_batch_bound_s(&inner, capacity));
}

[[gnu::noinline]] static double compute_dag_bound_s(DelayBound *bound, const CellCostTable *table, const Job *job) {
  if (job->task_count > bound->task_capacity) {
    bound->tasks = arena_resize(bound->arena, bound->tasks, job->task_count, sizeof *bound->tasks);
    bound->task_capacity = job->task_count;
  }
  double path_s = compute_critical_path_s(bound, table, job);
  return max_double(path_s, compute_capacity_bound_s(bound, job));
}

// However a task is split, each of its batches takes the fixed work. An instance may be warm, so cold starts add
// nothing.
static double compute_fixed_work_bound_s(const DelayBound *bound, const Job *job) {
  double speed_hz = max_double(bound->tier_speed_hz[TIER_EDGE], bound->tier_speed_hz[TIER_CLOUD]), cycles = 0;
  if (job->source != CONTROLLER)
    speed_hz = max_double(speed_hz, get_node_group(bound->scenario, job->source)->speed_hz);
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    if (task->request)
      cycles = max_double(cycles, request_get_fixed_cycles(task->request) +
                                      (task->request->output_tokens ? task->work_cycles : 0));
  return cycles / speed_hz;
}

double delay_bound_compute_s(DelayBound *bound, Sim *sim, const Job *job) {
  const CellCostTable *table = bound->tables[job->cell + 1];
  if (!table) table = create_cost_table(bound, sim, job);
  double delay_s =
      job->task_count == 1 ? compute_task_bound_s(bound, table, job->tasks) : compute_dag_bound_s(bound, table, job);
  if (bound->scenario->services) delay_s = max_double(delay_s, compute_fixed_work_bound_s(bound, job));
  // A job with no allowed node is lost, and must not make the mean infinite.
  return isfinite(delay_s) ? delay_s : 0;
}
