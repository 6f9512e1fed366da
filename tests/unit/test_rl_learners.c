// Each learner on small problems whose optimum is known.
#include "rl/action.h"
#include "rl/two_level.h"
#include "sim/core/random.h"
#include "tests/unit/support/check.h"

#include <pthread.h>
#include <string.h>

static RlDqnConfig create_dqn_config(int input_count, int action_count, float discount) {
  return (RlDqnConfig){.shape = {input_count, action_count, 2, 32},
                       .learning_rate = 0.003F,
                       .discount = discount,
                       .epsilon_start = 0.5F,
                       .epsilon_end = 0.2F,
                       .batch_size = 32,
                       .replay_size = 1000,
                       .target_period = 30,
                       .anneal = true};
}

static RlPpoConfig create_ppo_config(RlActionKind kind, int input_count, int action_count, float discount) {
  return (RlPpoConfig){.kind = kind,
                       .shape = {input_count, action_count, 2, 32},
                       .learning_rate = 0.003F,
                       .discount = discount,
                       .gae_lambda = 0.9F,
                       .clip = 0.2F,
                       .rollout_steps = 256,
                       .batch_size = 64,
                       .epochs = 3,
                       .deviation_start = 0.5F,
                       .anneal = true};
}

static float compute_output(RlNetwork *network, float state, int output) {
  return rl_network_forward(network, &state, 1)[output];
}

// Rewards are delayed by MEAN_REWARD_DELAY steps on average, and are delivered in random order.
constexpr int MEAN_REWARD_DELAY = 20;
constexpr int TRAJECTORY_COUNT = 3;
typedef struct {
  int64_t id;
  float reward;
} DelayedReward;

static DelayedReward exchange_reward(DelayedReward *pending_rewards, DelayedReward inserted, const gsl_rng *rng) {
  DelayedReward *slot = &pending_rewards[gsl_rng_uniform_int(rng, MEAN_REWARD_DELAY)], delivered = *slot;
  *slot = inserted;
  return delivered;
}

// In state 0, action 0 has reward 0.3 and stays; action 1 has reward 0 and leads to state 1. There, their rewards are 2
// and 0, and both lead back. Action 2 is never allowed. At discount 1/2, V(0) = V(1) / 2 and V(1) = 2 + V(0) / 2, so
// V(0) = 4/3 and V(1) = 8/3; Q(0, 0) is only 0.3 + 2/3.
static void train_on_two_state_mdp(RlDqn *dqn, RlPpo *ppo, int steps, const gsl_rng *rng) {
  float states[TRAJECTORY_COUNT] = {0};
  DelayedReward pending_rewards[MEAN_REWARD_DELAY] = {0};
  for (int id = 1; id <= steps; id++) {
    int trajectory_id = gsl_rng_uniform_int(rng, TRAJECTORY_COUNT);
    RlDecision decision = {.id = id,
                           .trajectory_id = trajectory_id,
                           .state = &states[trajectory_id],
                           .allowed = (bool[]){true, true, false}};
    dqn ? rl_dqn_set_progress(dqn, (float)id / steps) : rl_ppo_set_progress(ppo, (float)id / steps);
    int action = dqn ? rl_dqn_select_action(dqn, &decision) : rl_ppo_select_discrete_action(ppo, &decision);
    if (action == 2) fail_msg("took an action that is not allowed");
    DelayedReward delivered = exchange_reward(pending_rewards,
                                              (DelayedReward){id, action == 1             ? 0
                                                                  : states[trajectory_id] ? 2
                                                                                          : 0.3F},
                                              rng);
    states[trajectory_id] = !states[trajectory_id] && action == 1;
    dqn ? rl_dqn_record_reward(dqn, delivered.id, delivered.reward)
        : rl_ppo_record_reward(ppo, delivered.id, delivered.reward);
  }
}

static void test_dqn_converges_with_delayed_rewards(void **) {
  for (int extended = 0; extended < 2; extended++) {
    Random random;
    random_seed(&random, 1);
    RlDqnConfig config = create_dqn_config(1, 3, 0.5F);
    config.double_q = config.fit_scaling = extended;
    RlDqn *dqn = rl_dqn_create(&config, &random.gsl);
    RlNetwork *network = rl_dqn_get_network(dqn);
    network->parameters[network->parameter_count - 1] = 100; // Exposes a TD target that ignores the mask.
    train_on_two_state_mdp(dqn, nullptr, 5000, &random.gsl);
    assert_near(compute_output(network, 0, 0), 0.3 + 2.0 / 3, 0.01);
    assert_near(compute_output(network, 0, 1), 4.0 / 3, 0.01);
    assert_near(compute_output(network, 1, 0), 8.0 / 3, 0.01);
    assert_near(compute_output(network, 1, 1), 2.0 / 3, 0.01);
    rl_dqn_free(dqn);
  }
}

static void test_ppo_converges_with_delayed_rewards(void **) {
  Random random;
  random_seed(&random, 1);
  RlPpoConfig config = create_ppo_config(RL_ACTION_DISCRETE, 1, 3, 0.5F);
  RlPpo *ppo = rl_ppo_create(&config, &random.gsl);
  train_on_two_state_mdp(nullptr, ppo, 20000, &random.gsl);
  assert_near(compute_output(rl_ppo_get_critic(ppo), 0, 0), 4.0 / 3, 0.03);
  assert_near(compute_output(rl_ppo_get_critic(ppo), 1, 0), 8.0 / 3, 0.03);
  rl_ppo_free(ppo);
}

// Episodes of two steps with reward 1, at discount 1/2. The value is 1.5 if they terminate, and 2 if truncated.
static void test_truncation_bootstraps_from_final_state(void **) {
  for (int variant = 0; variant < 4; variant++) {
    bool is_truncated = variant % 2;
    Random random;
    random_seed(&random, 1);
    RlDqnConfig sets = create_dqn_config(1, 1, 0.5F);
    sets.return_steps = variant < 2 ? 1 : 3;
    RlPpoConfig shares = create_ppo_config(RL_ACTION_DISCRETE, 1, 1, 0.5F);
    RlDqn *dqn = rl_dqn_create(&sets, &random.gsl);
    RlPpo *ppo = rl_ppo_create(&shares, &random.gsl);
    for (int step = 0; step < 6000; step++) {
      RlDecision decision = {.id = step % 2, .state = (float[]){step % 2}};
      rl_dqn_select_action(dqn, &decision);
      rl_ppo_select_discrete_action(ppo, &decision);
      rl_dqn_record_reward(dqn, decision.id, 1);
      rl_ppo_record_reward(ppo, decision.id, 1);
      if (step % 2 == 0) continue;
      rl_dqn_end_trajectory(dqn, 0, is_truncated ? (float[]){0} : nullptr, nullptr);
      rl_ppo_end_trajectory(ppo, 0, is_truncated ? (float[]){0} : nullptr);
    }
    assert_near(compute_output(rl_dqn_get_network(dqn), 0, 0), is_truncated ? 2 : 1.5, 0.03);
    assert_near(compute_output(rl_ppo_get_critic(ppo), 0, 0), is_truncated ? 2 : 1.5, 0.03);
    rl_dqn_free(dqn);
    rl_ppo_free(ppo);
  }
}

static void test_ppo_fits_gaussian_action(void **) {
  Random random;
  random_seed(&random, 1);
  RlPpoConfig config = create_ppo_config(RL_ACTION_GAUSSIAN, 1, 1, 0);
  RlPpo *ppo = rl_ppo_create(&config, &random.gsl);
  for (int id = 0; id < 30000; id++) {
    float input = gsl_rng_uniform(&random.gsl), action;
    rl_ppo_set_progress(ppo, id / 30000.0F);
    rl_ppo_select_continuous_action(ppo, &(RlDecision){.id = id, .state = &input}, &action);
    rl_ppo_record_reward(ppo, id, -fabsf(action - (2 * input - 1)));
  }
  assert_near(compute_output(rl_ppo_get_actor(ppo), 0.2F, 0), -0.6, 0.05);
  assert_near(compute_output(rl_ppo_get_actor(ppo), 0.9F, 0), 0.8, 0.05);
  rl_ppo_free(ppo);
}

static void test_ppo_ranks_variable_candidate_count(void **) {
  Random random;
  random_seed(&random, 1);
  RlPpoConfig config = create_ppo_config(RL_ACTION_CANDIDATE, 1, 1, 0);
  config.candidate_input_count = 1;
  config.fit_scaling = true;
  RlPpo *ppo = rl_ppo_create(&config, &random.gsl);
  for (int id = 0; id < 15000; id++) {
    float rows[6];
    for (int i = 0; i < 6; i++) rows[i] = 1000 * gsl_rng_uniform(&random.gsl);
    rl_ppo_set_progress(ppo, id / 15000.0F);
    RlDecision decision = {.id = id, .state = (float[]){id % 6}, .candidates = rows, .candidate_count = 1 + id % 6};
    rl_ppo_record_reward(ppo, id - 1, 0); // Already rewarded, so ignored.
    int choice = rl_ppo_select_discrete_action(ppo, &decision);
    rl_ppo_record_reward(ppo, id, -fabsf(rows[choice] - 600) / 1000);
  }
  float rows[11];
  for (int i = 0; i < 11; i++) rows[i] = 100 * i;
  assert_int_equal(rl_argmax(rl_network_forward(rl_ppo_get_actor(ppo), rows, 11), nullptr, 11), 6);
  rl_ppo_free(ppo);
}

// Each target in use costs 0.1. The optimal shares depend on the state.
static const float optimal_shares[2][3] = {{0, 1, 0}, {0.7F, 0, 0.3F}};

static void *train_two_levels(void *greedy_shares) {
  Random random;
  random_seed(&random, 1);
  RlTwoLevel agent;
  RlDqnConfig sets = create_dqn_config(0, 0, 0);
  sets.update_period = 4;
  RlPpoConfig ppo = create_ppo_config(RL_ACTION_SHARES, 0, 0, 0);
  ppo.deviation_end = 0.1F;
  if (!rl_two_level_init(&agent, 1, 3, sets, ppo, &random.gsl)) return nullptr;
  DelayedReward pending_rewards[MEAN_REWARD_DELAY] = {0};
  for (int id = 1; id <= 20000; id++) {
    float shares[3], reward = 0;
    rl_two_level_set_progress(&agent, id / 20000.0F);
    rl_two_level_select_shares(&agent, &(RlDecision){.id = id, .state = (float[]){id % 2}}, shares);
    for (int i = 0; i < 3; i++) reward -= fabsf(shares[i] - optimal_shares[id % 2][i]) + 0.1F * (shares[i] > 0);
    DelayedReward delivered = exchange_reward(pending_rewards, (DelayedReward){id, reward}, &random.gsl);
    rl_two_level_record_reward(&agent, delivered.id, delivered.reward);
    if (id % 1000 == 0) rl_two_level_end_episode(&agent);
  }
  for (int i = 0; i < 3; i++)
    rl_two_level_select_greedy_shares(rl_dqn_get_network(agent.sets), rl_ppo_get_actor(agent.shares), (float[]){i % 2},
                                      (bool[]){true, i < 2, true}, (float *)greedy_shares + 3 * i);
  rl_two_level_release(&agent);
  return greedy_shares;
}

static void test_two_level_converges_identically_on_two_threads(void **) {
  float main_shares[3][3] = {0}, thread_shares[3][3] = {0};
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, nullptr, train_two_levels, thread_shares), 0);
  train_two_levels(main_shares);
  pthread_join(thread, nullptr);
  assert_memory_equal(main_shares, thread_shares, sizeof main_shares);
  for (int input = 0; input < 2; input++)
    for (int i = 0; i < 3; i++)
      assert_near(main_shares[input][i], optimal_shares[input][i], optimal_shares[input][i] ? 0.02 : 0);
  assert_near(main_shares[2][1], 0, 0);
  assert_near(main_shares[2][0] + main_shares[2][2], 1, 1e-6);
}

static void test_nan_reward_reports_divergence(void **) {
  Random random;
  random_seed(&random, 1);
  RlTwoLevel agent;
  assert_true(rl_two_level_init(&agent, 1, 2, create_dqn_config(0, 0, 0), create_ppo_config(RL_ACTION_SHARES, 0, 0, 0),
                                &random.gsl));
  for (int id = 0; id < 1000; id++) {
    float shares[2];
    rl_two_level_select_shares(&agent, &(RlDecision){.id = id, .state = (float[]){1}}, shares);
    assert_near(shares[0] + shares[1], 1, 1e-6);
    rl_two_level_record_reward(&agent, id, NAN);
  }
  assert_int_equal(rl_dqn_get_status(agent.sets), RL_DIVERGED);
  assert_int_equal(rl_ppo_get_status(agent.shares), RL_DIVERGED);
  rl_two_level_release(&agent);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_dqn_converges_with_delayed_rewards),
      cmocka_unit_test(test_ppo_converges_with_delayed_rewards),
      cmocka_unit_test(test_truncation_bootstraps_from_final_state),
      cmocka_unit_test(test_ppo_fits_gaussian_action),
      cmocka_unit_test(test_ppo_ranks_variable_candidate_count),
      cmocka_unit_test(test_two_level_converges_identically_on_two_threads),
      cmocka_unit_test(test_nan_reward_reports_divergence),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
