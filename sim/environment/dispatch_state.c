#include "sim/environment/dispatch_state.h"

#include "sim/estimate/tiers.h"

#include <assert.h>
#include <math.h>
#include <string.h>

constexpr int MAX_FREE_SERVERS = 4;
constexpr int MAX_BUSY_SERVERS_SCANNED = 16;

DispatchState *dispatch_state_create(Arena *arena, const Scenario *scenario) {
  int32_t count = scenario->server_count;
  DispatchState *dispatch_state = NEW(arena, DispatchState, 1);
  *dispatch_state = (DispatchState){.arena = arena,
                                    .scenario = scenario,
                                    .rank_calculator = rank_calculator_create(arena, scenario),
                                    .by_speed = sort_servers_by_speed(arena, scenario),
                                    .free_indices = NEW(arena, int32_t, count),

                                    .assigned_work_s = NEW(arena, double, scenario->edge_count),
                                    .cores = !count};
  for (int32_t server = 0; server < count; server++) dispatch_state->cores += get_node_group(scenario, server)->cores;
  return dispatch_state;
}

// heap_clear would access the entries of an abandoned episode's jobs, which are freed.
void dispatch_state_begin_episode(DispatchState *dispatch_state, Sim *sim) {
  dispatch_state->sim = sim;
  dispatch_state->mean_assigned_work_s = 0;
  memset(dispatch_state->assigned_work_s, 0, dispatch_state->scenario->edge_count * sizeof(double));
  dispatch_state->waiting_jobs.count = dispatch_state->open_jobs.count = dispatch_state->held_count = 0;
}

// Jobs

static JobDispatchState *begin_job(DispatchState *dispatch_state, Job *job) {
  Arena *arena = job_get_arena(dispatch_state->sim, job);
  JobDispatchState *job_state = job->policy_data = NEW(arena, JobDispatchState, 1);
  job_state->ranks = compute_job_ranks(arena, dispatch_state->rank_calculator, dispatch_state->sim, job);
  job_state->unstarted_s = job_state->ranks.total_run_s;
  job_state->unstarted_count = job->task_count;
  job_state->anchor_node = NO_NODE;
  job_state->frontier_entries = NEW(arena, HeapEntry, job->task_count);
  job_state->expected_finish_s = NEW(arena, double, job->task_count);
  for (int32_t task = 0; task < job->task_count; task++)
    if (job_state->ranks.upward_s[task] > job_state->max_rank_s)
      job_state->max_rank_s = job_state->ranks.upward_s[task];
  job_state->transfer_bits = get_job_transfer_bits(job);
  double total_s = job_state->unstarted_s > 0 ? job_state->unstarted_s : job_state->max_rank_s;
  job_state->mean_task_s = total_s > 0 ? total_s / job->task_count : 1;
  job_state->max_energy_j = estimate_job_max_energy_j(dispatch_state->sim, &dispatch_state->by_speed, job);
  return job_state;
}

static void update_job_heap(DispatchState *dispatch_state, Heap *jobs, JobDispatchState *job_state, HeapEntry *entry,
                            bool is_member) {
  if (is_member)
    heap_set(dispatch_state->arena, jobs, entry, job_state->unstarted_s, job_state->ranks.job->id);
  else
    heap_remove(jobs, entry);
}

static void adjust_counts(DispatchState *dispatch_state, JobDispatchState *job_state, int32_t held_count,
                          int32_t unstarted_count, double work_s) {
  dispatch_state->held_count += held_count;
  job_state->held_count += held_count;
  job_state->unstarted_count += unstarted_count;
  assert(dispatch_state->held_count >= 0 && job_state->held_count >= 0 && job_state->unstarted_count >= 0);
  job_state->unstarted_s = job_state->unstarted_s + work_s > 0 ? job_state->unstarted_s + work_s : 0;
  update_job_heap(dispatch_state, &dispatch_state->waiting_jobs, job_state, &job_state->waiting_entry,
                  job_state->held_count > 0);
  update_job_heap(dispatch_state, &dispatch_state->open_jobs, job_state, &job_state->open_entry,
                  job_state->unstarted_count > 0);
}

static const Task *get_frontier_task(const JobDispatchState *job_state, int32_t index) {
  return &job_state->ranks.job->tasks[job_state->frontier.items[index].entry - job_state->frontier_entries];
}

JobDispatchState *dispatch_state_add_ready_task(DispatchState *dispatch_state, Task *task) {
  Job *job = task->job;
  JobDispatchState *job_state =
      get_job_dispatch_state(job) ? get_job_dispatch_state(job) : begin_job(dispatch_state, job);
  while (job_state->frontier.count && get_frontier_task(job_state, 0)->state >= TASK_COMPUTED)
    heap_pop(&job_state->frontier);
  heap_set(job->arena, &job_state->frontier, &job_state->frontier_entries[task->index],
           job_state->max_rank_s - job_state->ranks.upward_s[task->index], task->index);
  // A retried task was counted as started.
  adjust_counts(dispatch_state, job_state, 1, task->parts != nullptr,
                task->parts ? job_state->ranks.run_s[task->index] : 0);
  return job_state;
}

double dispatch_state_get_excess_work(const DispatchState *dispatch_state, const Job *job, int32_t node) {
  double excess_s = node < dispatch_state->scenario->edge_count
                        ? dispatch_state->assigned_work_s[node] - dispatch_state->mean_assigned_work_s
                        : 0;
  return excess_s / (fabs(excess_s) + get_job_dispatch_state(job)->mean_task_s);
}

void dispatch_state_assign_task(DispatchState *dispatch_state, Task *task, int32_t node) {
  JobDispatchState *job_state = get_job_dispatch_state(task->job);
  if (job_state->ranks.is_partitioned && job_state->anchor_node == NO_NODE) job_state->anchor_node = node;
  double run_s = estimate_run_time_s(dispatch_state->scenario, task, node);
  job_state->expected_finish_s[task->index] =
      sim_get_time_s(dispatch_state->sim) + estimate_start_delay_s(dispatch_state->sim, task, node) + run_s;
  if (node < dispatch_state->scenario->edge_count) {
    if (dispatch_state->assigned_work_s[node] > dispatch_state->mean_assigned_work_s)
      job_state->excess_work += dispatch_state_get_excess_work(dispatch_state, task->job, node);
    dispatch_state->assigned_work_s[node] += run_s;
    dispatch_state->mean_assigned_work_s += run_s / dispatch_state->scenario->edge_count;
  }
  adjust_counts(dispatch_state, job_state, -1, -1, -job_state->ranks.run_s[task->index]);
  sim_assign_whole(dispatch_state->sim, task, node);
}

void dispatch_state_remove_job(DispatchState *dispatch_state, const Job *job) {
  JobDispatchState *job_state = get_job_dispatch_state(job);
  if (job_state) adjust_counts(dispatch_state, job_state, -job_state->held_count, -job_state->unstarted_count, 0);
}

// The top of the heap and its children hold the longest path, or nearly.
double dispatch_state_get_remaining_path_s(const DispatchState *dispatch_state, const Job *job) {
  const JobDispatchState *job_state = get_job_dispatch_state(job);
  double longest_s = 0, now_s = sim_get_time_s(dispatch_state->sim);
  for (int32_t index = 0; index < job_state->frontier.count && index < 5; index++) {
    const Task *task = get_frontier_task(job_state, index);
    if (task->state >= TASK_COMPUTED) continue;
    double path_s = job_state->ranks.upward_s[task->index],
           remaining_s = job_state->expected_finish_s[task->index] - now_s;
    if (task->placed) path_s += (remaining_s > 0 ? remaining_s : 0) - job_state->ranks.run_s[task->index];
    if (path_s > longest_s) longest_s = path_s;
  }
  return longest_s;
}

// Nodes

// Scans the servers once per decision. A listed server may have become busy since.
static void list_free_servers(DispatchState *dispatch_state) {
  if (dispatch_state->free_count >= 0) return;
  dispatch_state->free_count = 0;
  for (int32_t index = 0; index < dispatch_state->scenario->server_count; index++)
    if (sim_get_free_cores(dispatch_state->sim, dispatch_state->by_speed.servers[index]) > 0)
      dispatch_state->free_indices[dispatch_state->free_count++] = index;
}

bool dispatch_state_has_free_server(DispatchState *dispatch_state) {
  list_free_servers(dispatch_state);
  while (dispatch_state->free_count &&
         !sim_get_free_cores(
             dispatch_state->sim,
             dispatch_state->by_speed.servers[dispatch_state->free_indices[dispatch_state->free_count - 1]]))
    dispatch_state->free_count--;
  return dispatch_state->free_count > 0;
}

typedef struct {
  DispatchState *dispatch_state;
  const Task *task;
  int32_t *nodes;
  int count;
} Shortlist;

static bool can_use_node(const Shortlist *list, int32_t node) {
  const Job *job = list->task->job;
  Sim *sim = list->dispatch_state->sim;
  if (job->source == CONTROLLER && get_job_dispatch_state(job)->transfer_bits == 0 && task_is_unrestricted(list->task))
    return sim_node_is_up(sim, node);
  return sim_is_usable(sim, list->task, node) &&
         !is_outside_partition(sim, job, get_job_dispatch_state(job)->anchor_node, node);
}

// Returns whether the node is on the list now.
static bool add_node(Shortlist *list, int32_t node) {
  for (int i = 0; i < list->count; i++)
    if (list->nodes[i] == node) return true;
  if (node < 0 || !can_use_node(list, node)) return false;
  assert(list->count < MAX_SHORTLIST_NODES);
  list->nodes[list->count++] = node;
  return true;
}

static int32_t find_max_data_node(const Task *task) {
  const Job *job = task->job;
  int32_t node = NO_NODE;
  double max_bits = 0;
  for (int32_t i = job->graph->first_in[task->index]; i < job->graph->first_in[task->index + 1]; i++) {
    int32_t edge = job->graph->incoming[i];
    if (job->edge_bits[edge] <= max_bits) continue;
    max_bits = job->edge_bits[edge];
    node = job->tasks[job->graph->edges[edge].from].parts->node;
  }
  return node;
}

// Adds at most one server of each group.
static void add_free_servers(Shortlist *list) {
  DispatchState *dispatch_state = list->dispatch_state;
  list_free_servers(dispatch_state);
  for (int32_t i = 0, min_index = 0, added = 0; i < dispatch_state->free_count && added < MAX_FREE_SERVERS; i++) {
    int32_t index = dispatch_state->free_indices[i], node = dispatch_state->by_speed.servers[index];
    if (index < min_index || !sim_get_free_cores(dispatch_state->sim, node) || !add_node(list, node)) continue;
    added++;
    min_index = dispatch_state->by_speed.group_ends[index];
  }
}

// Scans the fastest servers, and continues only while none is usable and the list is empty.
static void add_busy_server(Shortlist *list) {
  const DispatchState *dispatch_state = list->dispatch_state;
  int32_t best_node = NO_NODE;
  double min_finish_s = INFINITY;
  for (int32_t index = 0; index < dispatch_state->scenario->server_count; index++) {
    if (index >= MAX_BUSY_SERVERS_SCANNED && (list->count || best_node != NO_NODE)) break;
    int32_t node = dispatch_state->by_speed.servers[index];
    if (sim_get_free_cores(dispatch_state->sim, node)) continue;
    double finish_s = estimate_start_delay_s(dispatch_state->sim, list->task, node) +
                      estimate_run_time_s(dispatch_state->scenario, list->task, node);
    if (finish_s >= min_finish_s || !can_use_node(list, node)) continue;
    best_node = node;
    min_finish_s = finish_s;
  }
  add_node(list, best_node);
}

static void add_preferred_nodes(Shortlist *list) {
  Sim *sim = list->dispatch_state->sim;
  const Task *task = list->task;
  if (get_job_dispatch_state(task->job)->transfer_bits > 0) add_node(list, find_max_data_node(task));
  if (task->job->source != CONTROLLER) add_node(list, sim_find_node_on_tier(sim, task, TIER_EDGE));
  add_node(list, sim_find_node_on_tier(sim, task, TIER_CLOUD));
  // The run time of a task with `times` is independent of the node's speed.
  if (task->spec && task->spec->time_count) add_node(list, find_earliest_finish_node(sim, task));
  add_free_servers(list);
  add_busy_server(list);
}

int dispatch_state_shortlist_nodes(DispatchState *dispatch_state, const Task *task,
                                   int32_t nodes[MAX_SHORTLIST_NODES]) {
  Shortlist list = {dispatch_state, task, nodes, 0};
  add_node(&list, task->job->source);
  if (dispatch_state->scenario->server_count >= MAX_SHORTLIST_NODES)
    add_preferred_nodes(&list);
  else
    for (int32_t node = 0; node < dispatch_state->scenario->server_count; node++)
      if (can_use_node(&list, node)) nodes[list.count++] = node;
  if (!list.count) nodes[list.count++] = find_earliest_finish_node(dispatch_state->sim, task);
  return list.count;
}
