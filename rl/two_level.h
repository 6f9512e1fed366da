// The two-level agent: DQN picks a non-empty set of targets, and PPO, given the state and that set, picks their shares.
// Targets outside the set get exactly 0. Both learn from the same reward.
//
// Action a of the first level is the set whose bits are those of a + 1. The second level's inputs are the state, then
// 1 or 0 for each target. A decision's `allowed` has one entry for each target.
#pragma once

#include "rl/dqn.h"
#include "rl/ppo.h"

constexpr int RL_MAX_TARGETS = 6;
constexpr int RL_MAX_TWO_LEVEL_INPUTS = 256;

typedef struct {
  RlDqn *sets;
  RlPpo *shares;
} RlTwoLevel;

// Sets the shapes' inputs and outputs, and the kind of action. Returns false if allocation fails or a size is out of
// range.
[[nodiscard]] bool rl_two_level_init(RlTwoLevel *agent, int input_count, int target_count, RlDqnConfig sets,
                                     RlPpoConfig shares, const gsl_rng *rng);
void rl_two_level_release(RlTwoLevel *agent);

void rl_two_level_set_progress(RlTwoLevel *agent, float progress);
void rl_two_level_select_shares(RlTwoLevel *agent, const RlDecision *decision, float *shares);
void rl_two_level_record_reward(RlTwoLevel *agent, int64_t id, float reward);
// Ends the trajectory of `final_decision`, and bootstraps both levels from its state. Its id is unused.
void rl_two_level_truncate_trajectory(RlTwoLevel *agent, const RlDecision *final_decision);
void rl_two_level_end_episode(RlTwoLevel *agent);
RlStatus rl_two_level_get_status(const RlTwoLevel *agent);

// Acts greedily, with the first level's network and the second level's actor.
void rl_two_level_select_greedy_shares(RlNetwork *sets, RlNetwork *actor, const float *state, const bool *allowed,
                                       float *shares);
