// Acts on the results of the compute module. Parts are admitted and started only after every other event of an
// instant, so that the order of simultaneous events cannot change which runs first.
#pragma once

#include "sim/model/engine/state.h"

extern const TimerType EXECUTION_COMPLETION_TIMER, LOAD_PUBLICATION_TIMER;

// Empties `sim->arrived_parts`. It may abort jobs.
void admit_arrived_parts(Sim *sim);
// Starts queued parts on free cores, and updates the service rates of the nodes that have changed.
void schedule_changed_nodes(Sim *sim);
// Fails the task of each part that is running or queued on `node`.
void fail_admitted_parts(Sim *sim, const Node *node);
// The first step of schedule_changed_nodes, which may be repeated.
void start_executions(Sim *sim);
