// The resources that a part gets: what the policy requests, or else the defaults of its task.
#pragma once

#include "sim/model/engine/job.h"

// Returns `requested` with its zero fields replaced by the task's keys, as far as those apply to `node`. The result's
// `speed_hz` is above 0.
Allocation resolve_allocation(const Scenario *scenario, const Task *task, int32_t node, Allocation requested);

// Returns true if `allocation` is valid on `node`. Otherwise writes the invalid value and its range to `reason`.
[[nodiscard]] bool validate_allocation(const Scenario *scenario, int32_t node, Allocation allocation, char *reason,
                                       size_t reason_size);

// The execution, with a run time of 0, of a part of `task` on a node of `group`. `cpu_share` is resolved.
static inline Execution create_execution(const NodeGroup *group, const Task *task, double cpu_share) {
  const Job *job = task->job;
  double cores = cpu_share * group->cores;
  return (Execution){.absolute_deadline_s = job->absolute_deadline_s,
                     .allocated_cores = cores < 1 ? cores : 1,
                     .priority = job->workload->priority,
                     .source = job->source};
}
