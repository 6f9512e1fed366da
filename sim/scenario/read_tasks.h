// Reads the tasks of one workload.
#pragma once

#include "sim/scenario/reading.h"

// Callers initialize `reader` and `workload`.
typedef struct {
  Reader *reader;
  const Workload *workload; // its sources are set
  int32_t *sources_by_name; // counted on first use
} TaskReader;

// A NULL `map` gives an empty task. `task->name` stays as it is unless the map has one.
void read_task(TaskReader *tasks, const Value *map, TaskSpec *task);
// Raises an input error if neither `map` nor the arrival trace determines the work of `task`.
void require_work(const Value *map, const TaskSpec *task, bool trace_has_work, bool trace_has_size);
