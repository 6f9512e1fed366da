// Deep Q-learning of a residual. The value of an action is a prior that the caller computes, plus the output of one
// network for that action's row of features. The network starts at 0, so the first policy is that of the prior.
//
// Targets are lambda-returns, which are cached in the replay buffer and refreshed before each series of gradient steps,
// in place of a target network. The maximum over a successor's actions is the one found when it was recorded.
//
// Each step also has exogenous features, which no earlier action affects. A second network predicts from them the
// temporal-difference error that the step causes. Subtracting that prediction and the mean reward removes noise, and
// changes no comparison of actions if they do not affect the length of a trajectory.
#pragma once

#include "rl/learner.h"
#include "rl/network.h"

constexpr int64_t RL_NO_STEP = -1;

typedef struct {
  RlShape shape; // One output.
  int exogenous_count;
  int group_count; // Of trajectories. Each group has its own mean reward.
  float learning_rate, discount, lambda;
  int batch_size, replay_size;
  int update_period;     // Steps for each gradient step.
  int min_update_steps;  // New steps that a series of gradient steps waits for.
  float max_input_scale; // Inputs are standardized on the first steps, with at most this factor.
} RlResidualDqnConfig;

typedef struct RlResidualDqn RlResidualDqn;

// Returns null if allocation fails or a size is out of range.
[[nodiscard]] RlResidualDqn *rl_residual_dqn_create(const RlResidualDqnConfig *config, const gsl_rng *rng);
void rl_residual_dqn_free(RlResidualDqn *dqn);

// Records the action with the features `row`, after the step `previous` of its trajectory, which may be RL_NO_STEP.
// `prior` is the action's prior, plus the amount by which the best action's value exceeds its own. Returns the step's
// index, which is valid until the episode ends, or RL_NO_STEP after a failure. The next three functions ignore that.
int64_t rl_residual_dqn_add_step(RlResidualDqn *dqn, int32_t group, int64_t previous, const float *row,
                                 const float *exogenous, float prior);
// Adds to the reward of a step: the part of its outcome that its prior does not include.
void rl_residual_dqn_add_reward(RlResidualDqn *dqn, int64_t step, float reward);
// Adds to the prior of a step, as its predecessor sees it.
void rl_residual_dqn_add_prior(RlResidualDqn *dqn, int64_t step, float prior);
// The trajectory was cut off after `step`, whose value is then bootstrapped from. Other last steps are terminal.
void rl_residual_dqn_truncate_trajectory(RlResidualDqn *dqn, int64_t step);

// Ends every trajectory, and trains if enough steps are new. The learning rate falls to 0 with `progress`.
void rl_residual_dqn_end_episode(RlResidualDqn *dqn, float progress);

RlStatus rl_residual_dqn_get_status(const RlResidualDqn *dqn);
RlNetwork *rl_residual_dqn_get_network(RlResidualDqn *dqn);
