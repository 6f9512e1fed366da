// Deep Q-learning: epsilon-greedy actions, uniform replay, a copied target network, the Huber loss and Adam.
#pragma once

#include "rl/learner.h"
#include "rl/network.h"

typedef struct {
  RlShape shape; // One output for each action.
  float learning_rate, discount;
  float epsilon_start, epsilon_end; // Linear in the progress.
  int batch_size, replay_size;
  int target_period; // Updates between copies to the target network.

  // Extensions; 0 disables each.
  int update_period; // Steps per update.
  int warmup_steps;  // Steps before the first update, if more than a batch.
  int return_steps;  // The n of the n-step return.
  bool double_q;     // The online network picks the successor's action.
  bool anneal;       // The learning rate falls to 0 with the progress.
  bool fit_scaling;  // Inputs are standardized on the warm-up's states.
} RlDqnConfig;

typedef struct RlDqn RlDqn;

// Returns null if allocation fails or a size is out of range.
[[nodiscard]] RlDqn *rl_dqn_create(const RlDqnConfig *config, const gsl_rng *rng);
void rl_dqn_free(RlDqn *dqn);

// `progress` is the completed fraction of training, from 0 to 1.
void rl_dqn_set_progress(RlDqn *dqn, float progress);

// Returns an epsilon-greedy action, and stores the decision in the replay buffer.
int rl_dqn_select_action(RlDqn *dqn, const RlDecision *decision);
void rl_dqn_record_reward(RlDqn *dqn, int64_t id, float reward);

// `final_state` is the state to bootstrap from if the trajectory was truncated, and null if it terminated.
// `allowed` is its action mask, as in RlDecision.
void rl_dqn_end_trajectory(RlDqn *dqn, int64_t trajectory_id, const float *final_state, const bool *allowed);

// Terminates every trajectory. Decisions that have no reward yet are discarded, and ids may be reused.
void rl_dqn_end_episode(RlDqn *dqn);

RlStatus rl_dqn_get_status(const RlDqn *dqn);

// Returns the online network. The greedy action is rl_argmax of its outputs.
RlNetwork *rl_dqn_get_network(RlDqn *dqn);
