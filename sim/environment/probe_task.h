// An observation describes a pending task, and a truncated episode usually has none. Its final state is then observed
// through a probe: a copy of an earlier task that arrives at the time of the truncation, and is never simulated.
#pragma once

#include "sim/model/engine/view.h"

typedef struct {
  Job job; // of one task
  Task task;
  ServiceRequest request;
  Graph graph;
  Task *pending[1];
} ProbeTask;

// Copies a ready `task`, without the other tasks of its job. The probe outlives the job, and must not be moved.
void probe_task_copy(ProbeTask *probe, const Task *task);

// Sets the probe's arrival time to now. Returns a list of its one task, for environment_observe.
Task *const *probe_task_make_ready(ProbeTask *probe, const Sim *sim);
