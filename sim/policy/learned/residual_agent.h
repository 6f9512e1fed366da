// An offloading agent that starts as the `marginal-cost` rule, and learns what its forecast omits: the effect of an
// action on the tasks that have not arrived yet.
//
// The rule's search gives one candidate for each set of tiers. DQN adds a learned residual to each candidate's score,
// and picks the set. PPO then shifts the logits of its shares, and the result is used if it has a higher value.
#pragma once

#include "sim/policy/learned/offload_settings.h"
#include "sim/policy/learned/residual_features.h"
#include "sim/policy/learned/weights.h"

typedef struct ResidualAgent ResidualAgent;

// A job's forecast reward, as it has been credited to the decisions so far. The first member of its `policy_data`.
typedef struct {
  bool is_placed;
  double value, energy_cost;
  int64_t own_step;  // of its placement
  int64_t last_step; // the latest whose forecast included it
} JobCredit;

// Adds its networks to `weights`. `queues` may be null. `random` is null for an agent that will be loaded.
ResidualAgent *residual_agent_create(Policy *policy, const OffloadSettings *settings, SplitSpace space,
                                     const StationQueues *queues, double discount, const Random *random,
                                     Weights *weights);

void residual_agent_begin_episode(ResidualAgent *agent);
// Assigns a ready task. It explores and learns if `policy->learning`.
void residual_agent_offload_task(ResidualAgent *agent, Task *task);
// For each job that has `policy_data`. `reward` is NaN if job_is_censored.
void residual_agent_end_job(ResidualAgent *agent, const Job *job, double reward);
// These two are for learning episodes only. The first is for one that a time or task limit ends.
void residual_agent_truncate_trajectories(ResidualAgent *agent);
void residual_agent_end_episode(ResidualAgent *agent);

// As get_learner_warning.
const char *residual_agent_get_warning(const ResidualAgent *agent);
