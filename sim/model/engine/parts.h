// A part on its node: its record, its execution and the energy of that.
#pragma once

#include "sim/model/engine/state.h"

static inline Part *get_execution_part(Execution *execution) {
  return CONTAINER_OF(execution, Part, execution);
}

// Adds a part to `task`, and reserves its execution. `planned_start_s` is NaN unless the task is planned.
Part *part_create(Sim *sim, Task *task, const Placement *placement, double planned_start_s);
// Call when the compute module has started, or has completed, the part's execution.
void part_record_start(Sim *sim, Part *part);
void part_record_completion(Sim *sim, Part *part);
// Call when it has been preempted, with the core-seconds that it used since it last started.
void part_record_suspension(Sim *sim, Part *part, double used_s);
// Cancels the execution if it has not ended, and makes the part PART_LOST.
void part_cancel(Sim *sim, Part *part);

// The dynamic power that it draws on a dedicated core; 0 if its run time is 0.
double part_get_power_w(const Sim *sim, const Part *part);
