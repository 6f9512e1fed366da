#include "sim/environment/environment_instance.h"

#include "sim/environment/answers.h"

#include <math.h>
#include <string.h>

static void encode_tasks(EnvironmentInstance *instance, Task *const *tasks, int32_t task_count) {
  Environment *environment = instance->dispatcher->environment;
  if (instance->agents) {
    agent_group_observe_tasks(instance->agents, tasks, task_count);
  } else if (environment) {
    environment_observe(environment, tasks, task_count, instance->arrays.observations);
    memcpy(instance->arrays.masks, environment->mask, environment->shape.mask_size * sizeof(bool));
  }
}

static void observe_decision(EnvironmentInstance *instance) {
  encode_tasks(instance, instance->dispatcher->tasks, instance->dispatcher->count);
  if (instance->view) decision_view_update(instance->view);
}

static void observe_final_state(void *context) {
  EnvironmentInstance *instance = context;
  const Dispatcher *dispatcher = instance->dispatcher;
  // At `max_steps`, the final state has been observed already. Before the first action, the episode is skipped.
  if (instance->last_agent_decision_id || dispatcher->decision_id == 1) return;
  Task *const *tasks = dispatcher->count ? dispatcher->tasks : probe_task_make_ready(instance->probe, instance->sim);
  int32_t task_count = dispatcher->count ? dispatcher->count : 1;
  encode_tasks(instance, tasks, task_count);
  if (instance->view) decision_view_freeze(instance->view, tasks, task_count);
}

static void on_job_ended(void *context, const Job *job) {
  EnvironmentInstance *instance = context;
  Environment *environment = instance->dispatcher->environment;
  dispatcher_end_job(instance->dispatcher, job,
                     environment ? environment_end_job(environment, job)
                                 : reward_compute_for_job(instance->reward_calculator, instance->sim, job));
}

static void buffer_feedback(void *context, const mecsim_feedback *feedback) {
  EnvironmentInstance *instance = context;
  if (instance->last_agent_decision_id) {
    if (!feedback->decision_id || feedback->decision_id > instance->last_agent_decision_id) return;
    assert(instance->pending_reward_count > 0);
    instance->pending_reward_count--;
  }
  LIST_PUSH(instance->dispatcher->arena, instance->feedback, *feedback);
}

EnvironmentInstance *environment_instance_create(Arena *arena, const Scenario *scenario, const EnvironmentSpec *spec,
                                                 const mecsim_env_options *options, SimOptions sim_options,
                                                 InstanceArrays arrays) {
  bool is_raw = spec->options.kind == MECSIM_RAW;
  EnvironmentInstance *instance = NEW(arena, EnvironmentInstance, 1);
  instance->arrays = arrays;
  instance->max_steps = options->max_steps;
  instance->reward_calculator = reward_calculator_create(arena, scenario);
  instance->dispatcher = dispatcher_create(arena, scenario, instance->reward_calculator, is_raw ? nullptr : spec,
                                           buffer_feedback, instance);
  instance->sim = sim_create(arena, scenario, sim_options);
  if (isfinite(scenario->stop_s)) instance->probe = NEW(arena, ProbeTask, 1);
  if (is_raw || spec->options.provides_decisions)
    instance->view = decision_view_create(instance->dispatcher, scenario, options->nearest_only);
  if (options->agents != MECSIM_ONE_AGENT) {
    AgentGroup *agents = agent_group_create(instance->dispatcher, options->agents, options->simultaneous);
    agents->observations = arrays.observations;
    agents->masks = arrays.masks;
    agents->task_indices = arrays.task_indices;
    instance->agents = agents;
  }
  return instance;
}

// Returns false if the episode ends first.
static bool run_until_decision(EnvironmentInstance *instance) {
  for (Decision decision; !dispatcher_needs_answer(instance->dispatcher);
       dispatcher_handle_decision(instance->dispatcher, &decision))
    if (!sim_next(instance->sim, &decision)) return false;
  return true;
}

bool environment_instance_reset(EnvironmentInstance *instance, EpisodeSeed episode_seed) {
  sim_begin_episode(instance->sim, episode_seed,
                    (Observer){.context = instance, .on_job_ended = on_job_ended, .on_stop = observe_final_state});
  dispatcher_begin_episode(instance->dispatcher, instance->sim);
  if (instance->control_view) control_view_begin_episode(instance->control_view);
  if (instance->agents) agent_group_begin_episode(instance->agents);
  instance->feedback.count = 0;
  instance->step_count = instance->last_agent_decision_id = 0;
  if (!run_until_decision(instance)) return false;
  observe_decision(instance);
  return true;
}

// Runs until all the agent's decisions have their rewards. Further tasks go to their earliest-finish nodes.
static void drain_pending_rewards(EnvironmentInstance *instance) {
  Dispatcher *dispatcher = instance->dispatcher;
  if (instance->view) decision_view_freeze(instance->view, dispatcher->tasks, dispatcher->count);
  instance->last_agent_decision_id = dispatcher->decision_id - 1;
  instance->pending_reward_count = dispatcher->open_decision_count;
  while (instance->pending_reward_count && run_until_decision(instance)) {
    Placement placement = {.node = find_earliest_finish_node(instance->sim, dispatcher->tasks[0]), .share = 1};
    dispatcher_assign_task(dispatcher, 0, &placement, 1);
  }
}

void environment_instance_check_action(const EnvironmentInstance *instance) {
  const Environment *environment = instance->dispatcher->environment;
  const AgentGroup *agents = instance->agents;
  char reason[MAX_ACTION_REASON_SIZE];
  if (!environment) {
    answer_check(instance->dispatcher, instance->arrays.answer);
  } else if (!agents) {
    if (!environment_validate_action(&environment->shape, instance->arrays.actions, reason))
      raise_runtime_error("invalid action: %s", reason);
  } else {
    for (int32_t i = 0; i < agents->active_agents.count; i++) {
      int32_t agent = agents->active_agents.items[i].agent;
      const double *action = instance->arrays.actions + (size_t)agent * environment->shape.action_size;
      if (!environment_validate_action(&environment->shape, action, reason))
        raise_runtime_error("invalid action of agent %d: %s", agent, reason);
    }
  }
}

EpisodeStatus environment_instance_step(EnvironmentInstance *instance) {
  Dispatcher *dispatcher = instance->dispatcher;
  if (instance->view) decision_view_check_error(instance->view);
  if (instance->probe) probe_task_copy(instance->probe, dispatcher->tasks[0]);
  if (instance->agents)
    agent_group_apply_actions(instance->agents, instance->arrays.actions);
  else if (dispatcher->environment)
    dispatcher_apply_action(dispatcher, instance->arrays.actions);
  else
    answer_apply(dispatcher, instance->arrays.answer);
  if (!run_until_decision(instance))
    return sim_get_time_s(instance->sim) >= dispatcher->scenario->stop_s ? EPISODE_TRUNCATED : EPISODE_TERMINATED;
  observe_decision(instance);
  if (++instance->step_count != instance->max_steps) return EPISODE_RUNNING;
  drain_pending_rewards(instance);
  return EPISODE_TRUNCATED;
}
