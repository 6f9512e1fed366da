// Evolution strategies on a problem whose optimum is known.
#include "rl/evolution.h"
#include "sim/core/random.h"
#include "tests/unit/support/check.h"

constexpr int PARAMETER_COUNT = 13;
constexpr int FROZEN_INDEX = 5;

typedef struct {
  RlNetwork *network;
  RlEvolution *evolution;
  Random random;
} Problem;

static int create_problem(void **state) {
  Problem *problem = *state = test_calloc(1, sizeof *problem);
  float deviations[PARAMETER_COUNT];
  for (int i = 0; i < PARAMETER_COUNT; i++) deviations[i] = i == FROZEN_INDEX ? 0 : 0.1F;
  problem->network =
      rl_network_create((RlShape){.input_count = 2, .output_count = 1, .hidden_layer_count = 1, .width = 3});
  assert_int_equal(problem->network->parameter_count, PARAMETER_COUNT);
  problem->evolution = rl_evolution_create(problem->network, deviations);
  random_seed(&problem->random, 1);
  return 0;
}

static int destroy_problem(void **state) {
  Problem *problem = *state;
  rl_evolution_free(problem->evolution);
  rl_network_free(problem->network);
  test_free(problem);
  return 0;
}

// Highest where parameter i is i / 10.
static double compute_reward(const RlNetwork *network) {
  double reward = 0;
  for (int i = 0; i < PARAMETER_COUNT; i++) reward -= pow(network->parameters[i] - i / 10.0, 2);
  return reward;
}

static void test_converges_with_noise_and_frozen_parameter(void **state) {
  Problem *problem = *state;
  float direction[PARAMETER_COUNT];
  for (int trial = 0; trial < 8000; trial++) {
    rl_evolution_sample_direction(problem->evolution, &problem->random.gsl, direction);
    double gain = compute_reward(rl_evolution_perturb_network(problem->evolution, direction, 1));
    gain -= compute_reward(rl_evolution_perturb_network(problem->evolution, direction, -1));
    rl_evolution_record_gain(problem->evolution, direction, gain + 0.2 * (gsl_rng_uniform(&problem->random.gsl) - 0.5));
    if (trial % 8 == 7) rl_evolution_update_network(problem->evolution, 0.02F * (1 - (float)trial / 8000));
  }
  assert_int_equal(rl_evolution_get_status(problem->evolution), RL_OK);
  for (int i = 0; i < PARAMETER_COUNT; i++)
    assert_near(problem->network->parameters[i], i == FROZEN_INDEX ? 0 : i / 10.0, 0.03);
}

static void test_nan_gain_reports_divergence(void **state) {
  Problem *problem = *state;
  float direction[PARAMETER_COUNT];
  rl_evolution_sample_direction(problem->evolution, &problem->random.gsl, direction);
  rl_evolution_record_gain(problem->evolution, direction, NAN);
  rl_evolution_update_network(problem->evolution, 0.1F);
  assert_int_equal(rl_evolution_get_status(problem->evolution), RL_DIVERGED);
  for (int i = 0; i < PARAMETER_COUNT; i++) assert_near(problem->network->parameters[i], 0, 0);
}

#define WITH_PROBLEM(test) cmocka_unit_test_setup_teardown(test, create_problem, destroy_problem)

int main() {
  const struct CMUnitTest tests[] = {
      WITH_PROBLEM(test_converges_with_noise_and_frozen_parameter),
      WITH_PROBLEM(test_nan_gain_reports_divergence),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
