// Proximal policy optimization: a clipped objective, generalized advantage estimation, and separate actor and critic.
#pragma once

#include "rl/learner.h"
#include "rl/network.h"

// For the deterministic action, apply the function in parentheses to the actor's outputs.
typedef enum {
  RL_ACTION_DISCRETE,  // One of the allowed actions (rl_argmax).
  RL_ACTION_CANDIDATE, // One of any number of candidates, each scored from its own row of features (rl_argmax).
  RL_ACTION_SHARES,    // Shares that sum to 1 over the allowed actions: a softmax of Gaussian logits (rl_softmax).
  RL_ACTION_GAUSSIAN,  // Unbounded numbers (none).
} RlActionKind;

typedef struct {
  RlActionKind kind;
  RlShape shape;             // The state's size, and the number of actions: 1 for candidates.
  int candidate_input_count; // Features per candidate, which are the actor's inputs. The critic receives the state.
  float learning_rate, discount, gae_lambda, clip;
  int rollout_steps, batch_size, epochs;
  float deviation_start; // Of Gaussian actions and logits.

  // 0 disables each of these.
  float deviation_end; // The deviation falls geometrically to this with the progress, instead of being learned.
  float entropy_weight, max_gradient_norm;
  bool anneal;      // The learning rate and the entropy's weight fall to 0 with the progress.
  bool fit_scaling; // Inputs are standardized on the first rollout.
} RlPpoConfig;

typedef struct RlPpo RlPpo;

// Returns null if allocation fails or a size is out of range.
[[nodiscard]] RlPpo *rl_ppo_create(const RlPpoConfig *config, const gsl_rng *rng);
void rl_ppo_free(RlPpo *ppo);

// `progress` is the completed fraction of training, from 0 to 1.
void rl_ppo_set_progress(RlPpo *ppo, float progress);

// Both sample an action and store the decision: the first for discrete actions and candidates, the second otherwise.
int rl_ppo_select_discrete_action(RlPpo *ppo, const RlDecision *decision);
void rl_ppo_select_continuous_action(RlPpo *ppo, const RlDecision *decision, float *action);

void rl_ppo_record_reward(RlPpo *ppo, int64_t id, float reward);

// `final_state` is the state to bootstrap from if the trajectory was truncated, and null if it terminated.
void rl_ppo_end_trajectory(RlPpo *ppo, int64_t trajectory_id, const float *final_state);

// Terminates every trajectory. Decisions that have no reward yet are discarded, and ids may be reused.
void rl_ppo_end_episode(RlPpo *ppo);

RlStatus rl_ppo_get_status(const RlPpo *ppo);
RlNetwork *rl_ppo_get_actor(RlPpo *ppo);
RlNetwork *rl_ppo_get_critic(RlPpo *ppo);
