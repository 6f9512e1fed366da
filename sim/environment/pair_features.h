// The features of a ready task on a node. Each is a ratio in [-1, 1], so none depends on a scenario's units or on the
// size of its jobs or network. docs/dag-agents.md defines them.
#pragma once

#include "sim/environment/dispatch_state.h"

typedef enum {
  // Of the system and the job.
  PAIR_HELD_TASKS,
  PAIR_JOBS,
  PAIR_FREE_NODES,
  PAIR_NEXT_FREE,
  PAIR_BATTERY_USED,
  PAIR_RADIO_TIME,
  PAIR_JOB_EXCESS,
  PAIR_JOB_BEHIND,
  PAIR_JOB_WORK,
  PAIR_JOB_WIDTH,
  PAIR_URGENCY,
  // Of the task.
  PAIR_RANK,
  PAIR_SLACK,
  PAIR_LENGTH,
  PAIR_SUCCESSORS,
  PAIR_UNLOCKS,
  // Of the task on the node.
  PAIR_SPEED,
  PAIR_REGRET,
  PAIR_OVERRUN,
  PAIR_LATENESS,
  PAIR_QUEUE,
  PAIR_TRANSFER,
  PAIR_RETURN_TIME,
  PAIR_ENERGY,
  PAIR_BACKLOG,
  PAIR_EXCESS_WORK,
  PAIR_IS_LOCAL,
  PAIR_IS_CLOUD,
  PAIR_IS_DOWN,
  PAIR_FEATURE_COUNT
} PairFeature;

extern const char *const pair_feature_names[PAIR_FEATURE_COUNT];

// Writes a row of PAIR_FEATURE_COUNT features for each of the first `row_count` estimates. Relative features compare it
// with all `count` estimates, which may be of any nodes that the task is allowed on.
void encode_pair_features(const DispatchState *dispatch_state, const Task *task, const PlacementEstimate *estimates,
                          int count, int row_count, float *rows);
