// Divides the pending tasks among agents: one for each device or cell, then one for the controller if it has jobs.
// An agent is active if it is offered its oldest pending task, which it observes and places through the environment.
#pragma once

#include "sim/environment/dispatcher.h"

typedef struct {
  int32_t agent;
  Task *task;
} ActiveAgent;

typedef struct {
  Dispatcher *dispatcher;
  mecsim_agents kind;
  bool is_simultaneous; // otherwise only the agent of the oldest task is active
  int32_t agent_count;
  LIST(ActiveAgent) active_agents; // by the age of their tasks
  int64_t round;                   // counts the times that the pending tasks were deferred
  int64_t *wait_rounds;            // by agent: the last round in which it waited

  // The caller owns these arrays, which have a row for each agent.
  float *observations;
  bool *masks;
  int32_t *task_indices;
} AgentGroup;

bool has_controller_jobs(const Scenario *scenario);
// Returns 1 for MECSIM_ONE_AGENT.
int32_t count_agents(const Scenario *scenario, mecsim_agents kind);
// The agent of a job that arrived at node `source`, in `cell`.
int32_t agent_group_find_agent(const AgentGroup *group, int32_t source, int32_t cell);

AgentGroup *agent_group_create(Dispatcher *dispatcher, mecsim_agents kind, bool is_simultaneous);
// Makes every agent inactive: its observation is zero, and its mask allows only the last action.
void agent_group_begin_episode(AgentGroup *group);
// Activates the agents of `tasks` that have not waited in this round.
void agent_group_observe_tasks(AgentGroup *group, Task *const *tasks, int32_t task_count);
// `actions` has a row for each agent. Those of the active agents are valid. The id of an agent's decision is the
// dispatcher's `decision_id` plus its task index.
void agent_group_apply_actions(AgentGroup *group, const double *actions);

// The global state has four features for each node.
int32_t get_global_state_size(const Scenario *scenario);
void encode_global_state(const Dispatcher *dispatcher, float *state);
