#include "sim/environment/agent_group.h"

#include <string.h>

enum { STATE_UP, STATE_LOAD, STATE_PARTS, STATE_PENDING, STATE_FEATURE_COUNT };

bool has_controller_jobs(const Scenario *scenario) {
  for (int32_t i = 0; i < scenario->workload_count; i++)
    if (scenario->workloads[i].sources[0] == CONTROLLER) return true;
  return false;
}

int32_t count_agents(const Scenario *scenario, mecsim_agents kind) {
  if (kind == MECSIM_ONE_AGENT) return 1;
  int32_t device_count = scenario->node_count - scenario->server_count;
  return has_controller_jobs(scenario) +
         (kind == MECSIM_AGENT_PER_CELL && device_count ? scenario->cell_count : device_count);
}

int32_t agent_group_find_agent(const AgentGroup *group, int32_t source, int32_t cell) {
  if (source == CONTROLLER) return group->agent_count - 1;
  assert(cell >= 0);
  return group->kind == MECSIM_AGENT_PER_CELL ? cell : source - group->dispatcher->scenario->server_count;
}

AgentGroup *agent_group_create(Dispatcher *dispatcher, mecsim_agents kind, bool is_simultaneous) {
  AgentGroup *group = NEW(dispatcher->arena, AgentGroup, 1);
  int32_t agent_count = count_agents(dispatcher->scenario, kind);
  *group = (AgentGroup){.dispatcher = dispatcher,
                        .kind = kind,
                        .is_simultaneous = is_simultaneous,
                        .agent_count = agent_count,
                        .wait_rounds = NEW(dispatcher->arena, int64_t, agent_count)};
  if (is_simultaneous) dispatcher->decides_immediately = false;
  return group;
}

static float *get_observation(const AgentGroup *group, int32_t agent) {
  return group->observations + (size_t)agent * group->dispatcher->environment->shape.observation_size;
}

static bool *get_mask(const AgentGroup *group, int32_t agent) {
  return group->masks + (size_t)agent * group->dispatcher->environment->shape.mask_size;
}

static void deactivate_agent(AgentGroup *group, int32_t agent) {
  const mecsim_game_shape *shape = &group->dispatcher->environment->shape;
  memset(get_observation(group, agent), 0, shape->observation_size * sizeof(float));
  memset(get_mask(group, agent), false, shape->mask_size);
  get_mask(group, agent)[shape->mask_size - 1] = true;
  group->task_indices[agent] = NO_TASK;
}

void agent_group_begin_episode(AgentGroup *group) {
  for (int32_t agent = 0; agent < group->agent_count; agent++) deactivate_agent(group, agent);
  group->active_agents.count = 0;
  group->round++;
}

static int32_t find_task_agent(const AgentGroup *group, const Task *task) {
  return agent_group_find_agent(group, task->job->source, task->job->cell);
}

void agent_group_observe_tasks(AgentGroup *group, Task *const *tasks, int32_t task_count) {
  Environment *environment = group->dispatcher->environment;
  while (group->active_agents.count)
    deactivate_agent(group, group->active_agents.items[--group->active_agents.count].agent);
  int32_t max_active_count = group->is_simultaneous ? group->agent_count : 1;
  for (int32_t i = 0; i < task_count && group->active_agents.count < max_active_count; i++) {
    int32_t agent = find_task_agent(group, tasks[i]);
    if (group->task_indices[agent] != NO_TASK || group->wait_rounds[agent] == group->round) continue;
    LIST_PUSH(group->dispatcher->arena, group->active_agents, (ActiveAgent){agent, tasks[i]});
    group->task_indices[agent] = i;
    environment_observe(environment, tasks + i, task_count - i, get_observation(group, agent));
    memcpy(get_mask(group, agent), environment->mask, environment->shape.mask_size);
  }
}

static bool have_all_agents_waited(const AgentGroup *group) {
  const Dispatcher *dispatcher = group->dispatcher;
  for (int32_t i = 0; i < dispatcher->count; i++)
    if (group->wait_rounds[find_task_agent(group, dispatcher->tasks[i])] != group->round) return false;
  return true;
}

void agent_group_apply_actions(AgentGroup *group, const double *actions) {
  Dispatcher *dispatcher = group->dispatcher;
  Environment *environment = dispatcher->environment;
  int64_t first_id = dispatcher->decision_id;
  for (int32_t i = 0; i < group->active_agents.count; i++) {
    ActiveAgent active = group->active_agents.items[i];
    dispatcher->decision_id = first_id + group->task_indices[active.agent];
    int32_t index = dispatcher_find_pending(dispatcher, active.task);
    environment_select_tasks(environment, dispatcher->tasks + index, dispatcher->count - index,
                             get_mask(group, active.agent));
    const double *action = actions + (size_t)active.agent * environment->shape.action_size;
    if (environment_act(environment, action).task_index == NO_TASK) {
      group->wait_rounds[active.agent] = group->round;
      dispatcher->decision_id++;
    } else {
      dispatcher_record_assignment(dispatcher, index);
    }
  }
  if (!dispatcher->count || !have_all_agents_waited(group)) return;
  dispatcher->is_deciding = false;
  group->round++;
}

int32_t get_global_state_size(const Scenario *scenario) {
  return scenario->node_count * STATE_FEATURE_COUNT;
}

void encode_global_state(const Dispatcher *dispatcher, float *state) {
  const Sim *sim = dispatcher->sim;
  int32_t node_count = dispatcher->scenario->node_count;
  double task_unit_s = dispatcher->environment ? dispatcher->environment->shape.task_unit_s : 0;
  memset(state, 0, get_global_state_size(dispatcher->scenario) * sizeof *state);
  for (int32_t i = 0; i < dispatcher->count; i++)
    if (dispatcher->views[i].source != CONTROLLER)
      state[dispatcher->views[i].source * STATE_FEATURE_COUNT + STATE_PENDING]++;
  for (int32_t node = 0; node < node_count; node++, state += STATE_FEATURE_COUNT) {
    bool is_device = node >= dispatcher->scenario->server_count;
    state[STATE_UP] = !sim_node_is_up(sim, node) ? 0 : is_device ? sim_get_battery_fraction(sim, node) : 1;
    state[STATE_LOAD] = feature_squash(sim_get_load_s(sim, node), task_unit_s > 0 ? 2 * task_unit_s : 1);
    state[STATE_PARTS] = feature_squash(sim_get_part_count(sim, node), 4);
    state[STATE_PENDING] = feature_squash(state[STATE_PENDING], 4);
  }
}
