// The residual DQN on trajectories whose values are known.
#include "rl/residual_dqn.h"
#include "sim/core/random.h"
#include "tests/unit/support/check.h"

constexpr float DISCOUNT = 0.5F;
constexpr int EPISODE_COUNT = 40;
constexpr int STEP_COUNT = 1000;

static RlResidualDqn *create_learner(const Random *random) {
  RlResidualDqnConfig config = {.shape = {.input_count = 1, .output_count = 1, .hidden_layer_count = 1, .width = 8},
                                .exogenous_count = 1,
                                .group_count = 1,
                                .learning_rate = 0.01F,
                                .discount = DISCOUNT,
                                .lambda = 0.5F,
                                .batch_size = 32,
                                .replay_size = 5000,
                                .update_period = 16,
                                .min_update_steps = 100,
                                .max_input_scale = 10};
  RlResidualDqn *dqn = rl_residual_dqn_create(&config, &random->gsl);
  assert_non_null(dqn);
  return dqn;
}

static float get_residual(RlResidualDqn *dqn, float feature) {
  return *rl_network_forward(rl_residual_dqn_get_network(dqn), &feature, 1);
}

// An action with the feature 1 has a reward of 0.25, and lowers the next prior by 2. Each prior also has a large
// exogenous term.
static void test_residual_is_the_effect_on_the_next_step(void **) {
  Random random;
  random_seed(&random, 1);
  RlResidualDqn *dqn = create_learner(&random);
  assert_near(get_residual(dqn, 1), 0, 0);
  for (int episode = 0; episode < EPISODE_COUNT; episode++) {
    int64_t step = RL_NO_STEP;
    float feature = 0;
    for (int i = 0; i < STEP_COUNT; i++) {
      float exogenous = (float)gsl_rng_uniform(&random.gsl), prior = 5 * exogenous - 2 * feature;
      feature = (float)gsl_rng_uniform_int(&random.gsl, 2);
      step = rl_residual_dqn_add_step(dqn, 0, step, &feature, &exogenous, prior);
      rl_residual_dqn_add_reward(dqn, step, 0.25F * feature);
    }
    rl_residual_dqn_truncate_trajectory(dqn, step);
    rl_residual_dqn_end_episode(dqn, (float)episode / EPISODE_COUNT);
  }
  assert_near(get_residual(dqn, 1) - get_residual(dqn, 0), 0.25 - 2 * DISCOUNT, 0.05);
  assert_int_equal(rl_residual_dqn_get_status(dqn), RL_OK);
  rl_residual_dqn_free(dqn);
}

static void test_nan_reward_reports_divergence(void **) {
  Random random;
  random_seed(&random, 1);
  RlResidualDqn *dqn = create_learner(&random);
  float feature = 1;
  for (int i = 0; i < STEP_COUNT; i++)
    rl_residual_dqn_add_reward(dqn, rl_residual_dqn_add_step(dqn, 0, RL_NO_STEP, &feature, &feature, 0), NAN);
  rl_residual_dqn_end_episode(dqn, 0);
  assert_int_equal(rl_residual_dqn_get_status(dqn), RL_DIVERGED);
  assert_near(get_residual(dqn, 1), 0, 0);
  rl_residual_dqn_free(dqn);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_residual_is_the_effect_on_the_next_step),
      cmocka_unit_test(test_nan_reward_reports_divergence),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
