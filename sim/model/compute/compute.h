// The compute module: nodes, which queue and run executions. It calls nothing above it: starts and completions are
// return values.
#pragma once

#include "sim/core/pool.h"
#include "sim/core/time_integral.h"
#include "sim/core/virtual_time.h"
#include "sim/model/compute/load_log.h"
#include "sim/model/compute/scheduler.h"

typedef struct AllocatedExecutions AllocatedExecutions;
typedef struct ServerIndex ServerIndex;

// Read-only outside this module. The fields before `downtime` are those that each event uses.
typedef struct {
  VirtualTimeQueue running; // without an allocation
  const NodeGroup *group;
  const CpuScheduler *scheduler;
  void *scheduler_state;
  AllocatedExecutions *allocated; // NULL until an execution has an allocation
  double waiting_s;               // the run time of its reserved and queued executions
  int32_t id, cell;
  int32_t execution_count; // reserved, queued and running
  int32_t queued_count, running_count;
  int32_t fault_count; // now in force
  bool has_changed;
  bool is_indexed; // `server_index` is up to date for it
  bool is_absent;  // counts as downtime, but the node still computes
  bool is_offline; // set by its owner, before compute_set_absent: it is to get no new tasks
  double busy_s;   // in this episode
  TimeIntegral downtime;
  double total_busy_s, total_down_s; // over finished measurement windows
} Node;

// The executions of one node that have `allocated_cores`. Each runs for run_s / allocated_cores units of a virtual time
// whose rate is the scale of the share rule, so a change of that scale costs the same for any number of them.
struct AllocatedExecutions {
  VirtualTimeQueue running;
  Node *node;
  double running_cores;    // the sum of their `allocated_cores`
  double weighted_key_sum; // of `running`, each key multiplied by `allocated_cores`
  double assigned_cores;   // as `running_cores`, with the reserved and queued executions
  int32_t assigned_count;
};

// Read-only outside this module.
typedef struct {
  Clock *clock;
  Node *servers;
  Node **device_nodes; // by node - server_count; each is created when it first has work or a fault
  int32_t server_count;
  LIST(Node *) changed_nodes; // since the last compute_update_rates
  LoadLog *load_log;          // NULL unless load is sampled
  bool has_delayed_observer;  // set by its owner; a reservation then counts as a change of its node
  ServerIndex *server_index;  // NULL until server_index_get
  LIST(Node *) stale_servers; // those that have changed since it was last updated
  LIST(Node *) nodes;         // all that exist
  Slab slab;
  Arena *arena;
  const Scenario *scenario;
  const TimerType *completion_timer_type;
  TimerType allocated_completion_timer_type; // fires the same function
} Compute;

// A timer of `completion_timer_type` fires when a node completes executions; see compute_begin_completion.
void compute_create(Compute *compute, Clock *clock, const Scenario *scenario, const TimerType *completion_timer_type,
                    bool samples_load);
// Every execution must have ended. Sets all nodes up, and resets usage.
void compute_begin_episode(Compute *compute);
// Counts busy time and downtime from now on only. Call compute_discount_usage for each running execution next.
void compute_reset_usage(Compute *compute);
// Adds the busy time and downtime until now to the totals. Call it once in each episode.
void compute_end_window(Compute *compute);
void compute_end_episode(Compute *compute);

// NULL for a device that has never been used.
static inline Node *compute_find_node(const Compute *compute, int32_t id) {
  return id >= compute->server_count ? compute->device_nodes[id - compute->server_count] : &compute->servers[id];
}

Node *compute_get_or_create_node(Compute *compute, int32_t id);

void compute_add_stale_server(Compute *compute, Node *node);

// Call when a value that server_index.c reads has changed other than by the passing of time.
static inline void compute_invalidate_index(Compute *compute, Node *node) {
  if (UNLIKELY(node->is_indexed)) compute_add_stale_server(compute, node);
}

// An execution's life: reserve, admit, start, then complete. It may be cancelled at any point.

// Counts `execution` in the node's load. `planned_start_s` is NaN unless a planner has fixed its start order.
void compute_reserve(Compute *compute, Node *node, Execution *execution, double planned_start_s);

typedef enum { ADMISSION_STARTED, ADMISSION_QUEUED, ADMISSION_NODE_DOWN, ADMISSION_QUEUE_FULL } Admission;

// After either of the last two results the execution is still reserved.
[[nodiscard]] Admission compute_admit(Compute *compute, Node *node, Execution *execution);
// The same for a node that is up, whatever its `queue_limit`.
[[nodiscard]] Admission compute_admit_without_limit(Compute *compute, Node *node, Execution *execution);
// Lengthens or shortens an execution that has no allocation, and is running or has been preempted.
void compute_set_remaining(Compute *compute, Node *node, Execution *execution, double remaining_s);
// Starts and returns a queued execution, or NULL if none can start. Before time advances, call it until then for each
// of `changed_nodes`, and then call compute_update_rates.
[[nodiscard]] Execution *compute_start_next(Compute *compute, Node *node);
// If the first queued execution preempts a running one, queues that again and returns it, with the core-seconds that it
// has used since it last started in `used_s`. Otherwise returns NULL. Call it when compute_start_next returns NULL.
[[nodiscard]] Execution *compute_preempt(Compute *compute, Node *node, double *used_s);
// Sets the service rate and the completion timer of each of `changed_nodes`, and empties that list.
void compute_update_rates(Compute *compute);

// Returns the node whose completion timer has fired. Call compute_pop_completed on it until that returns NULL.
Node *compute_begin_completion(Compute *compute, Timer *timer);
[[nodiscard]] Execution *compute_pop_completed(Compute *compute, Node *node);
// Ends an execution early. Returns the core-seconds that it used.
double compute_cancel(Compute *compute, Node *node, Execution *execution);

// Busy time is recorded when an execution ends, so this subtracts in advance what a running one has used until now.
// Returns those core-seconds.
double compute_discount_usage(Compute *compute, Node *node, const Execution *execution);

// Faults nest. Each returns whether the node's state changed. The caller cancels the executions of a node that fails.
bool compute_add_fault(Compute *compute, Node *node);
bool compute_remove_fault(Compute *compute, Node *node);
void compute_set_absent(Compute *compute, Node *node, bool is_absent);

static inline bool compute_draws_idle_power(const Node *node) {
  return !node->fault_count && !node->is_absent;
}

// Queries

// Writes the running and queued executions, at most `node->execution_count`, and returns their count.
int32_t compute_list_admitted(const Node *node, Execution **executions);
// `index` is below `node->running_count`.
Execution *node_get_running(const Node *node, int32_t index);
// The part of `run_s` that is still to run; 0 once it has ended.
double compute_get_remaining_s(const Compute *compute, const Node *node, const Execution *execution);
// The standard deviation of this episode's busy time over the first `count` servers; NaN if `count` is 0.
double compute_get_busy_deviation_s(const Compute *compute, int32_t count);

static inline int32_t node_count_admitted(const Node *node) {
  return node->queued_count + node->running_count;
}

// The run time that is left of all executions of a node. It creates no node.
double compute_get_load_s(const Compute *compute, int32_t id);
// The number of cores in use.
double node_get_busy_cores(const Node *node);
