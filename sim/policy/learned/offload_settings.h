// The parameters of the offloading agents.
#pragma once

#include "rl/two_level.h"
#include "sim/environment/station_queues.h"
#include "sim/policy/policy.h"

typedef struct {
  TrainingSettings training;
  EdgeScope edge_scope;
  QueueOrder order;
  bool as_published, upload_priority;
  enum { INPUTS_FORECAST, INPUTS_OBSERVATION } inputs;
  int32_t hidden_layers, hidden_width;
  double learning_rate, discount, gae_lambda, clip, entropy;
  int32_t rollout_steps, batch_size, epochs;
  double noise_start, noise_end;
  double set_learning_rate, epsilon_start, epsilon_end;
  int32_t replay_size, update_period, return_steps;
} OffloadSettings;

// The keys of all three agents, of those that choose shares, and of their DQN.
extern const Key offload_keys[], share_keys[], tier_set_keys[];

// An agent file has this network if its `inputs` are the forecast.
#define VALUE_NETWORK_NAME "values"

// Returns the settings of `spec`, with `inputs` as its agent file or `as_published` implies, and with the defaults that
// depend on `inputs`.
OffloadSettings offload_resolve_settings(const PolicySpec *spec);

// Both leave the shape's inputs and outputs to the caller.
RlPpoConfig offload_get_ppo_config(const OffloadSettings *settings, RlActionKind kind, float discount);
RlDqnConfig offload_get_dqn_config(const OffloadSettings *settings, float discount);
