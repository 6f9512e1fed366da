// The data flow of a task: readiness, inputs, successors, result and retries.
#pragma once

#include "sim/model/engine/state.h"

void task_make_ready(Sim *sim, Task *task);
// Ends the current attempt. Schedules a retry if one is left, and otherwise aborts the job for `reason`.
void task_fail(Sim *sim, Task *task, LossReason reason);
// As task_fail, for a part whose node is down.
void part_fail(Sim *sim, const Part *part);

// Both return false if a transfer is impossible. The caller then aborts the job.
// Sends a new part its share of the task's input, and the data of the predecessors that have been computed.
[[nodiscard]] bool part_fetch_inputs(Sim *sim, Part *part);
// Sends the result of a computed part and, if it is the task's last, the data for the successors.
[[nodiscard]] bool part_send_outputs(Sim *sim, Part *part);

// A transfer of `part` has arrived.
void part_receive_transfer(Sim *sim, Part *part);
