#include "sim/policy/learned/pair_dispatcher.h"

PairDispatcher *pair_dispatcher_create(Policy *policy) {
  PairDispatcher *dispatcher = NEW(policy->arena, PairDispatcher, 1);
  dispatcher->policy = policy;
  dispatcher->environment = pair_environment_create(policy->arena, policy->scenario, policy->reward_calculator);
  dispatcher->backlog = backlog_create(policy->arena);
  return dispatcher;
}

void pair_dispatcher_begin_episode(PairDispatcher *dispatcher) {
  environment_begin_episode(&dispatcher->environment->base, dispatcher->policy->sim);
  backlog_begin_episode(dispatcher->backlog);
  action_collapse_begin_episode(&dispatcher->collapse_stats, dispatcher->policy);
}

double pair_dispatcher_end_job(PairDispatcher *dispatcher, const Job *job) {
  backlog_remove_job(dispatcher->backlog, job);
  return environment_end_job(&dispatcher->environment->base, job);
}

// Returns the index of the best pair of the last observation, or -1 to wait.
static int find_best_pair(PairDispatcher *dispatcher) {
  const PairEnvironment *environment = dispatcher->environment;
  if (!environment->pair_count) return -1;
  if (dispatcher->on_observation)
    dispatcher->on_observation(dispatcher->policy, dispatcher->observation, environment->pair_count);
  const float *scores = rl_network_forward(dispatcher->network, dispatcher->observation, environment->pair_count);
  if (!scores) raise_runtime_error("out of memory");
  int best = -1;
  for (int i = 0; i < environment->pair_count; i++)
    if ((scores[i] >= 0 || !environment->pairs[i].may_wait) && (best < 0 || scores[i] > scores[best])) best = i;
  return best;
}

// An assignment can lose the job at once, before its end is reported.
static void release_assigned_task(PairDispatcher *dispatcher, const Task *task) {
  backlog_remove_task(dispatcher->backlog, task);
  if (task->job->status == JOB_RUNNING) return;
  dispatch_state_remove_job(dispatcher->environment->state, task->job);
  backlog_remove_job(dispatcher->backlog, task->job);
}

// Returns whether a task was started.
static bool start_best_pair(PairDispatcher *dispatcher, Task *const *tasks, int task_count, bool tasks_can_wait) {
  PairEnvironment *environment = dispatcher->environment;
  environment->tasks_can_wait = tasks_can_wait;
  environment_observe(&environment->base, tasks, task_count, dispatcher->observation);
  int best = find_best_pair(dispatcher);
  if (best < 0) return false;
  if (dispatcher->policy->episode_seed.phase == PHASE_VALIDATION)
    action_collapse_record_node(&dispatcher->collapse_stats, dispatcher->policy->scenario,
                                environment->pairs[best].node, environment->pairs[best].is_wasteful);
  release_assigned_task(dispatcher, tasks[environment_act(&environment->base, &(double){best}).task_index]);
  return true;
}

static bool runs_only_on_device(const Scenario *scenario, const Task *task) {
  if (task->job->source == CONTROLLER) return false;
  if (!scenario->server_count) return true;
  Target pin = task->spec ? task->spec->pin : (Target){};
  return pin.kind == TARGET_TIER && pin.index == TIER_LOCAL;
}

static void add_ready_task(PairDispatcher *dispatcher, Task *task) {
  DispatchState *state = dispatcher->environment->state;
  dispatch_state_add_ready_task(state, task);
  if (runs_only_on_device(dispatcher->policy->scenario, task)) {
    dispatch_state_assign_task(state, task, task->job->source);
    release_assigned_task(dispatcher, task);
  } else if (!backlog_add_task(dispatcher->backlog, dispatcher->policy->sim, task)) {
    start_best_pair(dispatcher, &task, 1, false);
  }
}

// Returns whether a task was started.
static bool start_held_task(PairDispatcher *dispatcher) {
  Task *tasks[MAX_SHORTLIST_TASKS];
  int listed_count = backlog_shortlist_tasks(dispatcher->backlog, sim_get_time_s(dispatcher->policy->sim), tasks);
  bool has_free_server = listed_count && dispatch_state_has_free_server(dispatcher->environment->state);
  int count = 0;
  for (int i = 0; i < listed_count; i++)
    if (has_free_server || tasks[i]->job->source != CONTROLLER ||
        get_job_dispatch_state(tasks[i]->job)->transfer_bits > 0)
      tasks[count++] = tasks[i];
  return count && start_best_pair(dispatcher, tasks, count, true);
}

void pair_dispatcher_handle_decision(PairDispatcher *dispatcher, const Decision *decision) {
  dispatch_state_begin_decision(dispatcher->environment->state);
  if (decision->kind == DECIDE_TASK)
    add_ready_task(dispatcher, decision->task);
  else
    while (start_held_task(dispatcher) || backlog_advance_new_jobs(dispatcher->backlog)) continue;
}
