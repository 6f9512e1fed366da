// PEFT's table. A task's optimistic cost on a node is the minimum time from its finish there to the job's end, if no
// task waits. Consecutive servers that have equal costs for every task share a column.
#pragma once

#include "sim/estimate/ranks.h"

typedef struct {
  int32_t node; // its first
  int32_t node_count;
  Path to_source;
} CostColumn;

typedef struct {
  LIST(CostColumn) columns; // in order of `node`, so the job's device is last
  double *after_s;          // by task, then by column
  double *mean_s;           // by task, over the nodes that it is allowed on
  double *min_edge_s;       // by task, over the edge servers that it is allowed on; 0 if there is none
} OptimisticCosts;

// Raises an input error at `location` if the table would be too large.
const OptimisticCosts *compute_optimistic_costs(Arena *arena, Sim *sim, const JobRanks *ranks, InputLocation location);
// `node` is a server or the job's device.
double get_optimistic_cost_s(const OptimisticCosts *costs, const Task *task, int32_t node);
