#include "sim/policy/planner/planner.h"

#include "sim/core/map.h"
#include "sim/core/min_max.h"
#include "sim/estimate/task_cost.h"
#include "sim/model/compute/scheduler.h"
#include "sim/policy/planner/link_planner.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

constexpr int PATH_CACHE_SIZE = 1024;
// A scan of fewer edge servers is faster than the updates of a GapIndex.
constexpr int MIN_GAP_INDEX_SERVERS = 24;

typedef struct {
  int64_t job_serial;
  int32_t from, to;
  Path path;
} CachedPath;

// Data that the current task needs.
typedef struct {
  int32_t node, index; // `index` makes the order total
  double bits, ready_s;
} Input;

// The planned use of one service on one node.
typedef struct {
  int64_t job_serial; // of the last user
  double warm_s, last_finish_s;
} PlannedInstance;

struct Planner {
  const Scenario *scenario;
  Sim *sim;
  ScheduleSet set;
  Schedule *schedules;       // by node
  GapIndex *gap_index;       // of the edge servers, without provisional spans; null if they are few
  LinkPlanner *link_planner; // null unless links are reserved
  Map instances;             // of PlannedInstance, by get_instance_key
  const Job *job;
  Slot *slots;

  const Task *task;   // the last one planned or evaluated
  LIST(Input) inputs; // of `task`; by ready time if links are reserved
  double computed_s;  // when its last predecessor finishes
  CachedPath paths[PATH_CACHE_SIZE];
};

Planner *planner_create(Arena *arena, const Scenario *scenario, bool reserves_links) {
  Planner *planner = NEW(arena, Planner, 1);
  planner->scenario = scenario;
  planner->set.store.arena = arena;
  planner->schedules = NEW(arena, Schedule, scenario->node_count);
  if (scenario->edge_count >= MIN_GAP_INDEX_SERVERS) planner->gap_index = gap_index_create(arena, scenario->edge_count);
  if (reserves_links) planner->link_planner = link_planner_create(arena, &planner->set);
  return planner;
}

void planner_begin_episode(Planner *planner, Sim *sim) {
  planner->sim = sim;
  planner->set.episode_start_serial = planner->set.job_serial;
  if (planner->gap_index) gap_index_clear(planner->gap_index);
}

const Slot *planner_begin_job(Planner *planner, Job *job) {
  planner->set.job_serial++;
  planner->job = job;
  planner->task = nullptr;
  planner->slots = NEW(job_get_arena(planner->sim, job), Slot, job->task_count);
  for (int32_t task = 0; task < job->task_count; task++) planner->slots[task].node = NO_NODE;
  return planner->slots;
}

// Returns null for a node with unlimited cores.
static Schedule *get_schedule(Planner *planner, int32_t node) {
  Schedule *schedule = &planner->schedules[node];
  if (schedule_is_synchronized(&planner->set, schedule)) return schedule;
  const NodeGroup *group = get_node_group(planner->scenario, node);
  if (get_cpu_scheduler(group)->has_unlimited_cores) return nullptr;
  schedule_synchronize(&planner->set, schedule, group->cores, sim_get_time_s(planner->sim),
                       sim_get_load_s(planner->sim, node));
  return schedule;
}

static void update_gap_index(Planner *planner, int32_t node) {
  if (planner->gap_index && node < planner->scenario->edge_count)
    gap_index_update(planner->gap_index, node, &planner->schedules[node].timeline);
}

int32_t planner_skip_busy_servers(const Planner *planner, int32_t server, int32_t end, GapQuery query) {
  query.duration_s *= GAP_TOLERANCE * GAP_TOLERANCE;
  return planner->gap_index ? gap_index_find_next(planner->gap_index, server, end, query) : server;
}

// Transfers

static int compare_inputs(const void *left, const void *right) {
  const Input *a = left, *b = right;
  return a->ready_s != b->ready_s ? (a->ready_s < b->ready_s ? -1 : 1) : a->index - b->index;
}

static void add_input(Planner *planner, int32_t node, double bits, double ready_s) {
  planner->computed_s = max_double(planner->computed_s, ready_s);
  if (bits <= 0) return;
  LIST_PUSH(planner->set.store.arena, planner->inputs, (Input){node, planner->inputs.count, bits, ready_s});
}

static void select_task(Planner *planner, const Task *task) {
  if (planner->task == task) return;
  const Job *job = task->job;
  const Graph *graph = job->graph;
  planner->task = task;
  planner->inputs.count = 0;
  planner->computed_s = 0;
  add_input(planner, job->source, task->size_bits, sim_get_time_s(planner->sim));
  for (int32_t i = graph->first_in[task->index]; i < graph->first_in[task->index + 1]; i++) {
    int32_t edge = graph->incoming[i];
    const Slot *predecessor = &planner->slots[graph->edges[edge].from];
    assert(predecessor->node != NO_NODE);
    add_input(planner, predecessor->node, job->edge_bits[edge], predecessor->finish_s);
  }
  if (planner->link_planner && planner->inputs.count > 1)
    qsort(planner->inputs.items, planner->inputs.count, sizeof(Input), compare_inputs);
}

// Paths that do not depend on the task's allocation are cached for each job.
static Path get_path(Planner *planner, int32_t from, int32_t to) {
  if (from >= planner->scenario->server_count && sim_get_upload_allocation(planner->sim, planner->task, from))
    return estimate_planned_upload_path(planner->sim, planner->task, to);
  int64_t job_serial = planner->set.job_serial;
  CachedPath *cached = &planner->paths[((uint32_t)from * 33 + (uint32_t)to) % PATH_CACHE_SIZE];
  if (cached->job_serial != job_serial || cached->from != from || cached->to != to)
    *cached = (CachedPath){job_serial, from, to, estimate_planned_path(planner->sim, planner->job, from, to)};
  return cached->path;
}

// Returns the time from `data.ready_s` until the data arrives at `to`; infinite if even the intact network has no path.
// `reservations` is as for link_planner_add_transfer.
static double plan_transfer_s(Planner *planner, Input data, int32_t to, LinkReservation **reservations) {
  if (data.bits <= 0 || data.node == to || data.node == CONTROLLER || to == CONTROLLER) return 0;
  Path path = get_path(planner, data.node, to);
  if (!planner->link_planner || path.rate_bps <= 0 || isinf(path.rate_bps))
    return path_get_transfer_time_s(path, data.bits);
  TransferRequest request = {data.node, to, data.bits, data.ready_s, path};
  return link_planner_add_transfer(planner->link_planner, planner->task, &request, reservations) - data.ready_s;
}

// Returns the time at which the current task's data has arrived at `node`.
static double plan_inputs(Planner *planner, int32_t node, LinkReservation **reservations) {
  if (planner->link_planner) link_planner_begin_series(planner->link_planner, planner->sim);
  double ready_s = planner->computed_s;
  for (const Input *input = planner->inputs.items; input < planner->inputs.items + planner->inputs.count; input++)
    ready_s = max_double(ready_s, input->ready_s + plan_transfer_s(planner, *input, node, reservations));
  return isfinite(ready_s) ? ready_s : planner->computed_s;
}

static double plan_result_s(Planner *planner, const Slot *slot, LinkReservation **reservations) {
  Input result = {.node = slot->node, .bits = planner->task->result_bits, .ready_s = slot->finish_s};
  return plan_transfer_s(planner, result, planner->job->source, reservations);
}

// Services

static uint64_t get_instance_key(const Task *task, int32_t node) {
  return (uint64_t)node << 32 | (uint32_t)task->request->service;
}

// Null unless the plan keeps the instance alive until the current task is ready.
static const PlannedInstance *find_planned_instance(const Planner *planner, int32_t node) {
  const PlannedInstance *instance = map_get(&planner->instances, get_instance_key(planner->task, node));
  bool is_alive = instance && instance->job_serial > planner->set.episode_start_serial &&
                  instance->last_finish_s > sim_get_time_s(planner->sim) &&
                  instance->last_finish_s + planner->task->request->group->keep_alive_s >= planner->computed_s;
  return is_alive ? instance : nullptr;
}

// A cold start begins when the first task that needs it is ready. Infinite while the image cannot be reached.
static double estimate_warm_s(const Planner *planner, int32_t node) {
  double warm_s = planner->computed_s + estimate_cold_start_s(planner->sim, planner->task, node);
  const PlannedInstance *instance = find_planned_instance(planner, node);
  return instance ? min_double(instance->warm_s, warm_s) : warm_s;
}

static void reserve_instance(Planner *planner, const Slot *slot) {
  double warm_s = estimate_warm_s(planner, slot->node);
  const PlannedInstance *previous = find_planned_instance(planner, slot->node);
  double last_finish_s = max_double(slot->finish_s, previous ? previous->last_finish_s : 0);
  uint64_t key = get_instance_key(planner->task, slot->node);
  PlannedInstance *instance = map_get(&planner->instances, key);
  if (!instance) {
    instance = NEW(planner->set.store.arena, PlannedInstance, 1);
    map_put(planner->set.store.arena, &planner->instances, key, instance);
  }
  *instance = (PlannedInstance){planner->set.job_serial, warm_s, last_finish_s};
}

// Slots

static Span find_node_span(Planner *planner, const Task *task, int32_t node, double ready_s) {
  double run_s = estimate_default_run_time_s(planner->scenario, task, node);
  const Schedule *schedule = get_schedule(planner, node);
  return schedule ? schedule_find_span(schedule, ready_s, run_s) : (Span){ready_s, ready_s + run_s};
}

double planner_bound_finish_s(Planner *planner, const Task *task, int32_t node, double min_start_s) {
  return find_node_span(planner, task, node, min_start_s).end_s;
}

Slot planner_find_slot(Planner *planner, const Task *task, int32_t node) {
  select_task(planner, task);
  Slot slot = {.node = node, .ready_s = plan_inputs(planner, node, nullptr)};
  if (task->request) {
    double warm_s = estimate_warm_s(planner, node);
    slot.lacks_image = isinf(warm_s);
    if (!slot.lacks_image) slot.ready_s = max_double(slot.ready_s, warm_s);
  }
  Span span = find_node_span(planner, task, node, slot.ready_s);
  slot.start_s = span.start_s;
  slot.finish_s = span.end_s;
  slot.return_s = plan_result_s(planner, &slot, nullptr);
  return slot;
}

// A task that takes no time still needs a core at that instant.
static Span get_reserved_span(const Slot *slot) {
  return (Span){slot->start_s, slot->finish_s > slot->start_s ? slot->finish_s : nextafter(slot->start_s, INFINITY)};
}

void planner_reserve_slot(Planner *planner, Task *task, Slot slot) {
  assert(task == planner->task && planner->slots[task->index].node == NO_NODE);
  Schedule *schedule = get_schedule(planner, slot.node);
  if (schedule) schedule_reserve_span(&planner->set, schedule, get_reserved_span(&slot));
  update_gap_index(planner, slot.node);
  if (task->request) reserve_instance(planner, &slot);
  if (planner->link_planner) {
    plan_inputs(planner, slot.node, &slot.link_reservations);
    plan_result_s(planner, &slot, &slot.link_reservations);
  }
  planner->slots[task->index] = slot;
  sim_plan(planner->sim, task, slot.node, slot.start_s);
}

void planner_end_job(Planner *planner, const Job *job, const Slot *slots) {
  double now_s = sim_get_time_s(planner->sim);
  for (const Slot *slot = slots; slot < slots + job->task_count; slot++) {
    if (slot->link_reservations) link_planner_release(planner->link_planner, slot->link_reservations, now_s);
    if (slot->node == NO_NODE || slot->finish_s <= now_s) continue;
    schedule_release_span(&planner->set, &planner->schedules[slot->node], get_reserved_span(slot), now_s);
    update_gap_index(planner, slot->node);
  }
}
