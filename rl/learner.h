// The types that all learners share.
//
// A learner stores each decision when it selects the action. Rewards may be recorded later, in any order. A decision's
// successor is the next one in its trajectory. Updates run inside those calls.
// A learner draws only from the generator that it is given, which must outlive it.
#pragma once

#include <stdint.h>

typedef struct {
  int64_t id;            // Unique among the decisions that await a reward.
  int64_t trajectory_id; // Arbitrary.
  const float *state;
  const bool *allowed; // One for each action, at least one of them true. NULL allows all.

  // For RL_ACTION_CANDIDATE only: a row of features for each candidate.
  const float *candidates;
  int candidate_count;
} RlDecision;

// Failure is permanent: the learner still returns allowed actions, but no longer updates its networks.
typedef enum { RL_OK, RL_OUT_OF_MEMORY, RL_DIVERGED } RlStatus;
