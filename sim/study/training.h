// Trains a learning policy on the flow model of its training scenario, and keeps its best checkpoint.
#pragma once

#include "sim/policy/policy.h"

// Rewards are sums over an episode.
typedef struct {
  int32_t episode;     // the number of completed training episodes
  double train_reward; // mean since the previous point
  double test_reward;  // mean over the validation episodes, without exploration
} CurvePoint;

typedef struct {
  const CurvePoint *curve;
  int32_t point_count;
  const char *warning; // a diagnosis of failed training with a remedy, or NULL
} TrainingResult;

// Loads `agent` instead, if that is set. Does nothing for a policy that does not learn. `report_progress` is optional,
// is called at least once an episode with the fraction done, and may raise an error to interrupt. The result is in the
// policy's arena.
TrainingResult policy_train(Policy *policy, void (*report_progress)(void *context, double fraction), void *context);
