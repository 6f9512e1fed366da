// Dispatches ready tasks with a network that scores task-node pairs. It starts the best pair repeatedly, until
// waiting, which scores 0, is better.
#pragma once

#include "rl/network.h"
#include "sim/environment/pair_environment.h"
#include "sim/policy/learned/action_collapse.h"

typedef struct {
  Policy *policy;
  PairEnvironment *environment;
  Backlog *backlog;
  RlNetwork *network; // set before each episode; it may be replaced between decisions
  ActionCollapseStats collapse_stats;
  // Optional. Receives each observation that is scored.
  void (*on_observation)(Policy *policy, const float *rows, int row_count);
  float observation[MAX_PAIRS * PAIR_FEATURE_COUNT];
} PairDispatcher;

PairDispatcher *pair_dispatcher_create(Policy *policy);
void pair_dispatcher_begin_episode(PairDispatcher *dispatcher);
void pair_dispatcher_handle_decision(PairDispatcher *dispatcher, const Decision *decision);
// Returns the job's reward.
double pair_dispatcher_end_job(PairDispatcher *dispatcher, const Job *job);
