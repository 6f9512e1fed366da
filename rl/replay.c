#include "rl/replay.h"

#include <stdlib.h>
#include <string.h>

bool rl_replay_init(RlReplay *replay, RlReplayShape shape) {
  size_t bytes =
      sizeof(RlStep) + (shape.input_count + shape.action_size) * sizeof(float) + shape.action_count * sizeof(bool);
  *replay = (RlReplay){.shape = shape, .stride = (bytes + alignof(RlStep) - 1) / alignof(RlStep) * alignof(RlStep)};
  replay->slot_count = 1;
  while (replay->slot_count < shape.capacity) replay->slot_count *= 2;
  replay->steps = calloc(replay->slot_count, replay->stride);
  return replay->steps;
}

static void evict_oldest_step(RlReplay *replay) {
  RlStep *step = rl_replay_get_step(replay, replay->first++);
  replay->ready_count -= rl_step_is_ready(step);
  free(step->candidates);
}

void rl_replay_release(RlReplay *replay) {
  while (replay->first < replay->end) evict_oldest_step(replay);
  free(replay->steps);
  rl_index_release(&replay->unrewarded);
  rl_index_release(&replay->trajectory_tails);
}

static bool reserve_step(RlReplay *replay) {
  if (replay->end - replay->first < replay->shape.capacity) return true;
  if (!replay->shape.is_growable) {
    evict_oldest_step(replay);
    return true;
  }
  RlReplay grown = *replay;
  grown.shape.capacity = grown.slot_count *= 2;
  grown.steps = calloc(grown.slot_count, grown.stride);
  if (!grown.steps) return false;
  for (int64_t position = replay->first; position < replay->end; position++)
    memcpy(rl_replay_get_step(&grown, position), rl_replay_get_step(replay, position), replay->stride);
  free(replay->steps);
  *replay = grown;
  return true;
}

static void count_if_ready(RlReplay *replay, const RlStep *step) {
  replay->ready_count += rl_step_is_ready(step);
  replay->total_ready_count += rl_step_is_ready(step);
}

static void set_successor(RlReplay *replay, int64_t position, int64_t next) {
  if (position < replay->first) return;
  RlStep *step = rl_replay_get_step(replay, position);
  step->next = next;
  count_if_ready(replay, step);
}

static RlStep *set_out_of_memory(RlReplay *replay) {
  replay->status = RL_OUT_OF_MEMORY;
  return nullptr;
}

static RlStep *append_step(RlReplay *replay, int64_t trajectory_id, const float *state, const bool *allowed) {
  if (replay->status != RL_OK) return nullptr;
  if (!reserve_step(replay)) return set_out_of_memory(replay);
  set_successor(replay, rl_index_remove(&replay->trajectory_tails, trajectory_id), replay->end);
  RlStep *step = rl_replay_get_step(replay, replay->end++);
  *step = (RlStep){.next = RL_NEXT_UNKNOWN};
  memcpy(step->state, state, replay->shape.input_count * sizeof *state);
  if (allowed)
    memcpy(rl_step_get_mask(replay, step), allowed, replay->shape.action_count * sizeof *allowed);
  else
    memset(rl_step_get_mask(replay, step), true, replay->shape.action_count * sizeof *allowed);
  return step;
}

RlStep *rl_replay_add(RlReplay *replay, const RlDecision *decision) {
  RlStep *step = append_step(replay, decision->trajectory_id, decision->state, decision->allowed);
  if (!step) return nullptr;
  if (!rl_index_put(&replay->trajectory_tails, decision->trajectory_id, replay->end - 1) ||
      !rl_index_put(&replay->unrewarded, decision->id, replay->end - 1))
    return set_out_of_memory(replay);
  if (replay->shape.candidate_input_count) {
    size_t bytes = sizeof(float) * decision->candidate_count * replay->shape.candidate_input_count;
    step->candidates = malloc(bytes);
    if (!step->candidates) return set_out_of_memory(replay);
    memcpy(step->candidates, decision->candidates, bytes);
    step->candidate_count = decision->candidate_count;
  }
  return step;
}

void rl_replay_set_reward(RlReplay *replay, int64_t id, float reward) {
  int64_t position = rl_index_remove(&replay->unrewarded, id);
  if (position < replay->first) return;
  RlStep *step = rl_replay_get_step(replay, position);
  step->reward = reward;
  step->has_reward = true;
  count_if_ready(replay, step);
}

void rl_replay_end_trajectory(RlReplay *replay, int64_t trajectory_id, const float *final_state, const bool *allowed) {
  RlStep *final_step = final_state ? append_step(replay, trajectory_id, final_state, allowed) : nullptr;
  if (final_step)
    final_step->is_consumed = true;
  else
    set_successor(replay, rl_index_remove(&replay->trajectory_tails, trajectory_id), RL_NEXT_NONE);
}

void rl_replay_end_episode(RlReplay *replay) {
  int64_t start = replay->episode_first > replay->first ? replay->episode_first : replay->first;
  for (int64_t position = start; position < replay->end; position++) {
    RlStep *step = rl_replay_get_step(replay, position);
    if (!step->has_reward) step->is_consumed = true;
    if (step->next == RL_NEXT_UNKNOWN) set_successor(replay, position, RL_NEXT_NONE);
  }
  replay->episode_first = replay->end;
  rl_index_clear(&replay->unrewarded);
  rl_index_clear(&replay->trajectory_tails);
}

void rl_replay_mark_consumed(RlReplay *replay, RlStep *step) {
  replay->ready_count -= rl_step_is_ready(step);
  step->is_consumed = true;
}

void rl_replay_discard_consumed(RlReplay *replay) {
  while (replay->first < replay->end && rl_replay_get_step(replay, replay->first)->is_consumed)
    evict_oldest_step(replay);
}
