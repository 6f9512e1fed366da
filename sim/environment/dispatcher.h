// Holds the pending tasks of an external agent, numbers its decisions, and delivers their feedback.
// It uses `job->policy_data` and `task->policy_tag`.
#pragma once

#include "sim/environment/environment_spec.h"
#include "sim/estimate/ranks.h"

typedef void FeedbackCallback(void *context, const mecsim_feedback *feedback);

typedef struct {
  Arena *arena;
  const Scenario *scenario;
  Sim *sim;
  RankCalculator *rank_calculator;
  Environment *environment; // null if the agent answers with placements
  bool decides_immediately; // see environment_decides_immediately
  FeedbackCallback *on_feedback;
  void *context;

  // The pending tasks, oldest first. Both arrays start at `offset` in allocations of `capacity` elements.
  Task **tasks;
  mecsim_task *views;
  int32_t count, offset, capacity;

  bool is_deciding;
  int64_t decision_id;         // of the next answer
  int64_t ready_task_count;    // over all episodes
  int64_t open_decision_count; // decisions whose feedback is outstanding
} Dispatcher;

// `spec` is null for an agent that answers with placements.
Dispatcher *dispatcher_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator,
                              const EnvironmentSpec *spec, FeedbackCallback *on_feedback, void *context);
void dispatcher_begin_episode(Dispatcher *dispatcher, Sim *sim);
// Call for each decision of sim_next.
void dispatcher_handle_decision(Dispatcher *dispatcher, const Decision *decision);

// While this holds, answer with dispatcher_assign_task, dispatcher_defer_tasks or dispatcher_apply_action.
static inline bool dispatcher_needs_answer(const Dispatcher *dispatcher) {
  return dispatcher->is_deciding && dispatcher->count;
}

// `index` is into the pending tasks.
void dispatcher_assign_task(Dispatcher *dispatcher, int32_t index, const Placement *placements, int count);
// Keeps the pending tasks until the simulation changes.
void dispatcher_defer_tasks(Dispatcher *dispatcher);
// Each numbers a decision that the caller has applied: on the pending task `index`, or on every task of `job`.
void dispatcher_record_assignment(Dispatcher *dispatcher, int32_t index);
void dispatcher_record_plan(Dispatcher *dispatcher, Job *job);
// Returns the index of a pending task.
int32_t dispatcher_find_pending(const Dispatcher *dispatcher, const Task *task);

// With an environment: environment_observe and environment_act on the pending tasks.
void dispatcher_observe_tasks(Dispatcher *dispatcher, float *observation, bool *mask);
void dispatcher_apply_action(Dispatcher *dispatcher, const double *action);

// Divides `reward` equally among the decisions of a job that has ended. They get 0 if job_is_censored.
void dispatcher_end_job(Dispatcher *dispatcher, const Job *job, double reward);

// `task` is of a job that has a pending task.
mecsim_task create_task_view(const Scenario *scenario, const Task *task);
// The longest path of mean costs from the finish of a pending task to the end of its job; 0 without successors.
double get_pending_path_after_s(const Task *task);
