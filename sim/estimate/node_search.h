// The search for the node on which a task would finish first. It visits the edge servers in order of latency, and
// stops when a lower bound excludes the rest, so its cost follows the servers that could win.
#pragma once

#include "sim/estimate/task_cost.h"

// Data that must reach the task's node.
typedef struct {
  int32_t node;
  double ready_s, bits;
} TaskInput;

// Inputs beyond this many are left out of the bounds.
constexpr int MAX_BOUNDED_INPUTS = 16;

typedef struct NodeSearch NodeSearch;

struct NodeSearch {
  Sim *sim;
  const Task *task;
  // Returns the time to be minimized for a usable node, or infinity if node_search_may_win excludes it. That time is
  // at least `min_start_s` plus the run time plus `min_return_s`.
  double (*evaluate)(NodeSearch *search, int32_t node, double min_start_s, double min_return_s);
  // Optional. Returns the first server from `node` up to `end` that may start the task between the two times, given a
  // run time of at least `run_s`; otherwise `end`.
  int32_t (*skip_servers)(NodeSearch *search, int32_t node, int32_t end, double min_start_s, double max_start_s,
                          double run_s);
  bool has_shared_rates; // `evaluate` uses forecasts, not unshared paths
  bool ignores_return;   // its times may omit the result's transfer
  double min_after_s;    // with `ignores_return`: its times exceed the finish on an edge server by at least this
  double now_s;          // the current time on the scale of its times
  double relative_tolerance, absolute_tolerance_s; // smaller differences are ties
  int32_t preferred_node;                          // wins ties; otherwise the lowest-numbered node does

  TaskInput inputs[MAX_BOUNDED_INPUTS]; // from predecessors
  int input_count;

  int32_t best_node; // NO_NODE at first
  double best_s;
};

// Whether `node` would replace the best node if its time were `time_s`.
static inline bool node_search_may_win(const NodeSearch *search, int32_t node, double time_s) {
  if (search->best_node == NO_NODE) return true;
  if (time_s < search->best_s * (1 - search->relative_tolerance) - search->absolute_tolerance_s) return true;
  return time_s <= search->best_s * (1 + search->relative_tolerance) + search->absolute_tolerance_s &&
         search->best_node != search->preferred_node && (node < search->best_node || node == search->preferred_node);
}

static inline void node_search_add_input(NodeSearch *search, TaskInput input) {
  if (search->input_count < MAX_BOUNDED_INPUTS) search->inputs[search->input_count++] = input;
}

// Evaluates `node` without bounds, whether or not it is usable.
void node_search_visit(NodeSearch *search, int32_t node);
// Searches the usable edge servers that links other than uplinks join to the task's source.
void node_search_visit_connected_edges(NodeSearch *search);
// Searches the nodes of sim_list_candidates, so it always finds one.
void node_search_visit_candidates(NodeSearch *search);
