// A job's mean costs over the nodes that could run it, and the ranks of list scheduling that follow from them.
#pragma once

#include "sim/estimate/task_cost.h"

// Caches what is the same for all jobs of one scenario.
typedef struct RankCalculator RankCalculator;

RankCalculator *rank_calculator_create(Arena *arena, const Scenario *scenario);

// The arrays are indexed by task. All values assume an intact, idle network.
typedef struct {
  const Job *job;
  double *run_s;             // the mean over the nodes that the task is allowed on
  double *upward_s;          // the longest path of mean costs from its start to the job's end, results included
  double total_run_s;        // of all tasks
  Path between_nodes;        // the mean over pairs of different nodes
  Path input, result;        // the means from and to the job's source
  bool is_partitioned;       // the job transfers data, and some of its servers cannot reach each other
  const int32_t *group_ends; // for find_uniform_range_end; null unless the job's source reaches every server
} JobRanks;

// By server: the end of its run of servers of one group.
const int32_t *list_group_ends(Arena *arena, const Scenario *scenario);
// The end of the range of servers from `server` on that are of one group, and on which `task` has the same run time and
// is either allowed or not.
int32_t find_uniform_range_end(const int32_t *group_ends, const Task *task, int32_t server);

// The same for all tasks of a job.
int32_t find_job_range_end(const JobRanks *ranks, int32_t server);

// Whether the paths from the job's source to the servers differ enough that sim_list_server_paths is the faster way to
// find them.
bool has_many_server_paths(Sim *sim, const Job *job);

static inline Path get_directed_path(WiredPath path, Direction direction) {
  return (Path){.rate_bps = path.rate_bps[direction], .latency_s = path.latency_s};
}

// Allocates from `arena`, such as job_get_arena(sim, job).
JobRanks compute_job_ranks(Arena *arena, RankCalculator *rank_calculator, Sim *sim, const Job *job);

// The mean run times of all tasks in sequence, plus the time to send all the job's data once over the mean path.
double estimate_serial_time_s(RankCalculator *rank_calculator, Sim *sim, const Job *job);

static inline double get_mean_transfer_s(const JobRanks *ranks, int32_t edge) {
  return path_get_transfer_time_s(ranks->between_nodes, ranks->job->edge_bits[edge]);
}

// Whether `node` has no path from `anchor_node`; branches of a job placed on both could never join. `anchor_node` is
// the first node used by a job that `is_partitioned`, and otherwise NO_NODE.
static inline bool is_outside_partition(Sim *sim, const Job *job, int32_t anchor_node, int32_t node) {
  return anchor_node != NO_NODE && sim_get_intact_path(sim, job, anchor_node, node).rate_bps <= 0;
}

// The longest path of mean costs from the job's arrival to each task's start.
double *compute_downward_ranks_s(Arena *arena, const JobRanks *ranks);

// Returns all task indices in list order: the next is the highest-priority task whose predecessors are listed.
// Priorities equal within 1e-9 keep file order.
int32_t *sort_tasks_by_priority(Arena *arena, const Graph *graph, const double *priorities);

// Whether `rank_s` exceeds `other_s` by more than 1e-9 s (relative, below 1 s) plus a rounding tolerance.
static inline bool rank_exceeds(double rank_s, double other_s) {
  return rank_s - other_s > 1e-9 * (rank_s < 1 ? rank_s : 1) + 1e-13 * rank_s;
}

// A job's nodes are indexed from 0: its device, if it has one, and then the servers.
static inline int32_t get_job_node_count(const Scenario *scenario, const Job *job) {
  return scenario->server_count + (job->source != CONTROLLER);
}

static inline int32_t get_job_node(const Job *job, int32_t node_index) {
  return job->source == CONTROLLER ? node_index : node_index ? node_index - 1 : job->source;
}

static inline int32_t get_job_node_index(const Job *job, int32_t node) {
  return node == job->source ? 0 : node + (job->source != CONTROLLER);
}
