// The replay buffer: a ring of steps in decision order. A step is stored immediately, and is ready for training once
// its reward and its successor are both known. A successor is newer, so it is never evicted first.
#pragma once

#include "rl/index.h"
#include "rl/learner.h"

constexpr int RL_NEXT_UNKNOWN = -1;
constexpr int RL_NEXT_NONE = -2;

typedef struct {
  int64_t next; // The successor's position, or one of the above.
  float reward;
  int32_t choice;
  bool has_reward;
  bool is_consumed; // Excluded from further updates.

  // Used by PPO only.
  float log_probability, value, advantage;
  int32_t candidate_count;
  float *candidates;

  float state[]; // Then the action vector, then the mask.
} RlStep;

typedef struct {
  int input_count, action_size, action_count, candidate_input_count;
  int64_t capacity;
  bool is_growable; // Otherwise a full ring evicts its oldest step.
} RlReplayShape;

typedef struct {
  RlReplayShape shape;
  size_t stride;
  char *steps;
  int64_t slot_count;        // The capacity, rounded up to a power of two.
  int64_t first, end;        // The range of stored positions, which increase monotonically.
  int64_t episode_first;     // The first position of the current episode.
  int64_t ready_count;       // Steps that are ready now.
  int64_t total_ready_count; // Steps that have ever become ready.
  RlIndex unrewarded, trajectory_tails;
  RlStatus status;
} RlReplay;

[[nodiscard]] bool rl_replay_init(RlReplay *replay, RlReplayShape shape);
void rl_replay_release(RlReplay *replay);

// Returns the new step, valid until the next is added; NULL once `status` is not RL_OK.
RlStep *rl_replay_add(RlReplay *replay, const RlDecision *decision);

// Ignores an id that awaits no reward.
void rl_replay_set_reward(RlReplay *replay, int64_t id, float reward);

// A non-null `final_state` means truncation: the last step bootstraps from that state, with the mask `allowed`.
void rl_replay_end_trajectory(RlReplay *replay, int64_t trajectory_id, const float *final_state, const bool *allowed);

// Terminates every trajectory, and marks the steps that have no reward as consumed.
void rl_replay_end_episode(RlReplay *replay);

void rl_replay_mark_consumed(RlReplay *replay, RlStep *step);
void rl_replay_discard_consumed(RlReplay *replay);

static inline RlStep *rl_replay_get_step(const RlReplay *replay, int64_t position) {
  return (RlStep *)(replay->steps + (size_t)(position & (replay->slot_count - 1)) * replay->stride);
}

static inline bool rl_step_is_ready(const RlStep *step) {
  return step->has_reward && step->next != RL_NEXT_UNKNOWN && !step->is_consumed;
}

static inline float *rl_step_get_action(const RlReplay *replay, RlStep *step) {
  return step->state + replay->shape.input_count;
}

static inline bool *rl_step_get_mask(const RlReplay *replay, RlStep *step) {
  return (bool *)(rl_step_get_action(replay, step) + replay->shape.action_size);
}
