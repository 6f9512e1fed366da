// The ranker's environment. An observation has a row of PAIR_FEATURE_COUNT features for each of `pair_count` task-node
// pairs. The action is the index of a pair; to wait, apply no action.
#pragma once

#include "sim/environment/backlog.h"
#include "sim/environment/environment.h"
#include "sim/environment/pair_features.h"

constexpr int MAX_PAIRS = MAX_SHORTLIST_TASKS * MAX_SHORTLIST_NODES;

typedef struct {
  int32_t task_index, node;
  bool may_wait;    // one of the task's nodes is busy, so another decision will follow
  bool is_wasteful; // another node would finish the task in under half the time
} Pair;

typedef struct {
  Environment base;
  DispatchState *state;   // the caller adds each ready task
  double typical_delay_s; // see reward_compute_for_scheduler; initially 1
  bool tasks_can_wait;    // set before each observation; if false, no pair has `may_wait`

  // Of the last observation.
  int pair_count;
  Pair pairs[MAX_PAIRS];
} PairEnvironment;

// At most MAX_SHORTLIST_TASKS tasks may be observed at once.
PairEnvironment *pair_environment_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator);
