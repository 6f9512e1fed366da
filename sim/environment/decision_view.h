// Presents the pending tasks of a dispatcher as a mecsim_decision, to a callback or to the caller of an environment.
#pragma once

#include "sim/environment/dispatcher.h"

typedef struct {
  mecsim_decision decision;
  Dispatcher *dispatcher;
  bool nearest_only;
  bool is_frozen;
  mecsim_node *first_table, *other_table;
  LIST(mecsim_task) frozen_tasks, job_tasks;
  LIST(mecsim_edge) job_edges;
  mecsim_job job;
  Error error; // of a function of `decision`, which cannot raise it through the user's code
} DecisionView;

DecisionView *decision_view_create(Dispatcher *dispatcher, const Scenario *scenario, bool nearest_only);
// Call when dispatcher_needs_answer. `view->decision` is then valid until the simulation changes.
void decision_view_update(DecisionView *view);
// As decision_view_update, but copies `tasks`, and the nodes and the job of the first, so that they outlive the
// episode.
void decision_view_freeze(DecisionView *view, Task *const *tasks, int32_t task_count);

static inline void decision_view_check_error(const DecisionView *view) {
  if (view->error.kind) error_raise(&view->error);
}
