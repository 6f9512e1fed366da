// Divides one task of a one-task job among the three tiers. It is Offload-v0, and the environment of the built-in
// offloading agents. The mask has an entry for each tier.
#pragma once

#include "sim/environment/competing_uploads.h"
#include "sim/environment/station_queues.h"

typedef enum {
  OFFLOAD_ACTION_TIER,    // the index of one tier
  OFFLOAD_ACTION_WEIGHTS, // a weight for each tier; clamped to [0, 1], masked and normalized
  OFFLOAD_ACTION_SHARES,  // a share for each tier, applied unchanged
} OffloadActionType;

// An observation has the task's features, then those of competing uploads, then those of its station's queue.
typedef struct {
  OffloadActionType action_type;
  EdgeScope edge_scope;
  bool observes_competing_uploads;
  const StationQueues *queues; // null to omit the queue's features
} OffloadOptions;

constexpr int MAX_OFFLOAD_OBSERVATION_SIZE = OFFLOAD_FEATURE_COUNT + COMPETITION_FEATURE_COUNT + QUEUE_FEATURE_COUNT;

typedef struct {
  Environment base;
  OffloadOptions options;
  UploadTracker *uploads; // null without `observes_competing_uploads`

  // Of the last observation.
  RewardContext reward_context;
  OffloadView view;
  CompetingUploads competitors; // only with `uploads`
} OffloadEnvironment;

mecsim_game_shape offload_environment_get_shape(Arena *arena, OffloadOptions options);
OffloadEnvironment *offload_environment_create(Arena *arena, const Scenario *scenario,
                                               RewardCalculator *reward_calculator, OffloadOptions options);
