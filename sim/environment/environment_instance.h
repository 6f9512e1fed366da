// One simulation of a mecsim_env. It runs to each decision, and buffers the feedback until the caller reads it.
#pragma once

#include "sim/environment/agent_group.h"
#include "sim/environment/control_view.h"
#include "sim/environment/decision_view.h"
#include "sim/environment/probe_task.h"

typedef enum { EPISODE_RUNNING, EPISODE_TERMINATED, EPISODE_TRUNCATED } EpisodeStatus;

// The caller's arrays, with a row for each agent.
typedef struct {
  float *observations;
  bool *masks;
  int32_t *task_indices;
  const double *actions;
  const mecsim_answer *answer; // replaces `actions` in MECSIM_RAW
} InstanceArrays;

typedef struct {
  Sim *sim;
  Dispatcher *dispatcher;
  RewardCalculator *reward_calculator;
  InstanceArrays arrays;
  AgentGroup *agents;        // null for one agent
  DecisionView *view;        // null unless the game provides decisions
  ControlView *control_view; // null without a control function; the caller sets it before the first reset
  ProbeTask *probe;          // the oldest task of the last decision; null without `stop`
  int64_t step_count;        // of this episode
  int64_t max_steps;         // 0 for no limit

  // Set once `max_steps` is reached.
  int64_t last_agent_decision_id; // later decisions are not the agent's
  int64_t pending_reward_count;   // of the agent's decisions

  LIST(mecsim_feedback) feedback; // the caller empties it
} EnvironmentInstance;

// After any of these functions but environment_instance_check_action has raised an error, the instance can only be
// destroyed, with `arena`.
EnvironmentInstance *environment_instance_create(Arena *arena, const Scenario *scenario, const EnvironmentSpec *spec,
                                                 const mecsim_env_options *options, SimOptions sim_options,
                                                 InstanceArrays arrays);
// Starts an episode and observes its first decision. Returns false if it has none.
[[nodiscard]] bool environment_instance_reset(EnvironmentInstance *instance, EpisodeSeed episode_seed);
// Raises an error that names the value and its range if the action in `arrays` is invalid.
void environment_instance_check_action(const EnvironmentInstance *instance);
// Applies that action, and observes the next decision or, at `stop`, the final state.
EpisodeStatus environment_instance_step(EnvironmentInstance *instance);
