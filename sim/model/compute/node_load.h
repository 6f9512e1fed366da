// The load of a node as a policy sees it, and the forecasts that follow from it.
#pragma once

#include "sim/model/compute/admission_forecast.h"
#include "sim/model/compute/compute.h"

typedef struct {
  double load_s;
  double first_finish_s; // from now, of the running executions on dedicated cores; infinite if there is none
  double assigned_cores; // the sum of the allocations of all its executions
  int32_t execution_count, queued_count, running_count, allocated_count;
} NodeLoad;

// The current load. It creates no node.
static inline NodeLoad compute_get_node_load(const Compute *compute, int32_t id) {
  const Node *node = compute_find_node(compute, id);
  if (!node) return (NodeLoad){};
  double served = virtual_time_get_served(&node->running, compute->clock->now_s);
  return (NodeLoad){.load_s = compute_get_load_s(compute, id),
                    .first_finish_s = heap_get_min_key(&node->running.members) - served,
                    .assigned_cores = node->allocated ? node->allocated->assigned_cores : 0,
                    .execution_count = node->execution_count,
                    .queued_count = node->queued_count,
                    .running_count = node->running_count,
                    .allocated_count = node->allocated ? node->allocated->assigned_count : 0};
}

typedef struct {
  double wait_s;   // from now until it could start
  double slowdown; // the factor by which sharing would lengthen its run time
} ExecutionForecast;

// Forecasts one more execution, `probe`, whose `run_s` is not used. `load` may be out of date.
ExecutionForecast compute_forecast_execution(const Compute *compute, const Node *node, const NodeLoad *load,
                                             const Execution *probe);

// `load` is that of a node of `group`.
AdmissionForecast compute_forecast_admission(const NodeGroup *group, const NodeLoad *load);
