// Tracks the remaining work of a dispatcher's jobs, and shortlists the nodes for a task. It uses `job->policy_data`.
// Report every ready task and ended job to it, and assign tasks through it.
#pragma once

#include "sim/estimate/job_cost.h"
#include "sim/estimate/ranks.h"

// Times are mean run times over the nodes that could run a task.
typedef struct {
  JobRanks ranks;
  double mean_task_s;   // of a mean task; above 0
  double unstarted_s;   // of the tasks not yet assigned
  double max_energy_j;  // estimate_job_max_energy_j
  double transfer_bits; // get_job_transfer_bits
  double max_rank_s;    // of any task
  double excess_work;   // the positive values of dispatch_state_get_excess_work, summed over its assignments
  int32_t held_count;
  int32_t anchor_node; // see is_outside_partition
  Heap frontier;       // ready and assigned tasks by upward rank; computed ones leave when they reach the top
  HeapEntry *frontier_entries;
  double *expected_finish_s; // by task; set when it is assigned
  int32_t unstarted_count;
  HeapEntry waiting_entry, open_entry;
  void *user_data; // null at first
} JobDispatchState;

typedef struct {
  Arena *arena;
  const Scenario *scenario;
  Sim *sim;
  RankCalculator *rank_calculator;
  ServerOrder by_speed;
  int32_t *free_indices;   // in `by_speed`, of the servers that had a free core as the decision began
  int32_t free_count;      // -1 until they are listed
  double cores;            // of all servers
  double *assigned_work_s; // by edge server: the work assigned to it in this episode
  double mean_assigned_work_s;
  Heap waiting_jobs; // those with held tasks, by `unstarted_s`
  Heap open_jobs;    // likewise, those with any task not yet assigned
  int32_t held_count;
} DispatchState;

DispatchState *dispatch_state_create(Arena *arena, const Scenario *scenario);
void dispatch_state_begin_episode(DispatchState *dispatch_state, Sim *sim);
// For each DECIDE_TASK.
JobDispatchState *dispatch_state_add_ready_task(DispatchState *dispatch_state, Task *task);
// Calls sim_assign_whole.
void dispatch_state_assign_task(DispatchState *dispatch_state, Task *task, int32_t node);
// Idempotent.
void dispatch_state_remove_job(DispatchState *dispatch_state, const Job *job);

// Returns null until the job's first task is ready.
static inline JobDispatchState *get_job_dispatch_state(const Job *job) {
  return job->policy_data;
}

// The longest path of mean costs that the job has left.
double dispatch_state_get_remaining_path_s(const DispatchState *dispatch_state, const Job *job);

// In [-1, 1]: the work assigned to an edge server beyond the mean, relative to a mean task of `job`. 0 for other nodes.
double dispatch_state_get_excess_work(const DispatchState *dispatch_state, const Job *job, int32_t node);

// Call at each decision in which the next two functions are used.
static inline void dispatch_state_begin_decision(DispatchState *dispatch_state) {
  dispatch_state->free_count = -1;
}

bool dispatch_state_has_free_server(DispatchState *dispatch_state);

constexpr int MAX_SHORTLIST_NODES = 10;

// Returns the number of `nodes` written, at least 1. These are all the task's candidates if there are few. Otherwise
// they are its device, the node with most of its data, its edge, the cloud, the fastest free servers, and the fast busy
// server that would finish first.
int dispatch_state_shortlist_nodes(DispatchState *dispatch_state, const Task *task, int32_t nodes[MAX_SHORTLIST_NODES]);
