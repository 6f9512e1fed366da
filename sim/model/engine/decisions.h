// The queue of decisions: arrived jobs, ready tasks and held tasks.
#pragma once

#include "sim/model/engine/state.h"

// Call when capacity or reachability has changed. If tasks are held, DECIDE_HELD follows within the instant.
static inline void request_dispatch(Sim *sim) {
  sim->decisions.needs_dispatch = true;
}

// Orders tasks by job, then by index.
static inline int compare_task_order(const Task *first, const Task *second) {
  if (first->job != second->job) return first->job->id < second->job->id ? -1 : 1;
  return first->index - second->index;
}

void decisions_add_job(Sim *sim, Job *job);
void decisions_add_task(Sim *sim, Task *task);
// Does nothing unless `task` is held.
void decisions_remove_held_task(Sim *sim, Task *task);
void decisions_clear(Sim *sim);

// Each returns false if there is no such decision.
[[nodiscard]] bool decisions_pop_job(Sim *sim, Decision *decision);
[[nodiscard]] bool decisions_pop_task(Sim *sim, Decision *decision);
[[nodiscard]] bool decisions_pop_dispatch(Sim *sim, Decision *decision);
