// The state behind a mecsim_env, which its entry points share.
#pragma once

#include "sim/api/call.h"
#include "sim/core/region.h"
#include "sim/core/worker_pool.h"
#include "sim/environment/environment_instance.h"
#include "sim/packets/packets.h"

// The part of a slot that a snapshot saves.
typedef struct {
  EnvironmentInstance *instance;
  EpisodeSeed training_seed; // of the next training episode
  enum { SLOT_NEW, SLOT_RUNNING, SLOT_ENDED, SLOT_FAILED } state;
} SlotProgress;

typedef struct Env Env;

typedef struct {
  SlotProgress progress;
  Env *env;
  Arena *owner;   // of all below, so that a step allocates nothing from the environment's arena
  Error *error;   // of its last step, if that has failed
  Arena *arena;   // owns the instance, or else `initial_image`
  Region *region; // holds the instance; null without snapshots

  // Of the instance that was created last.
  const Scenario *scenario;
  EpisodeSeed speed_seed; // its seed and replication select the random speeds
  bool has_random_speeds;
  EnvironmentInstance *initial_instance;
  void *initial_image; // of `region`, before the first episode
} Slot;

struct Env {
  mecsim_env public;
  Arena *arena;
  int64_t creation_time_ns; // distinguishes it from a destroyed environment at the same address
  mecsim_env_options options;
  const Scenario *scenario;
  EnvironmentSpec spec;
  PacketOptions packets;
  Slot *slots;
  WorkerPool *workers; // null with one thread
  bool is_in_callback; // `options.control` is running

  float *observations;
  bool *masks, *terminated, *truncated;
  int64_t *decision_ids;
  const mecsim_decision **decisions;
  int32_t *task_indices;
  double *rewards, *agent_rewards, *times_s;
  int32_t *first_feedback;
  LIST(mecsim_feedback) feedback;
};

// Raises an input error if `env` is null or in its control function, or if `index` is out of range.
Slot *env_get_slot(const Env *env, int32_t index);
// Also raises one if that simulation has no episode, or has failed.
Slot *env_get_started_slot(const Env *env, int32_t index);
// The rows of simulation `index`.
InstanceArrays env_get_arrays(const Env *env, int32_t index);
