// PPO on the pendulum swing-up task, set up as in peers/sb3_pendulum.py: pendulum [STEPS [SEED]]
#include "rl/ppo.h"
#include "sim/core/random.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

constexpr int PENDULUM_COUNT = 4;
constexpr int EPISODE_STEPS = 200;
constexpr int TEST_EPISODES = 100;

typedef struct {
  double angle, angular_velocity;
  float state[3];
} Pendulum;

static void update_observation(Pendulum *pendulum) {
  pendulum->state[0] = cosf(pendulum->angle);
  pendulum->state[1] = sinf(pendulum->angle);
  pendulum->state[2] = pendulum->angular_velocity;
}

static void reset_pendulum(Pendulum *pendulum, const gsl_rng *rng) {
  pendulum->angle = gsl_ran_flat(rng, -M_PI, M_PI);
  pendulum->angular_velocity = gsl_ran_flat(rng, -1, 1);
  update_observation(pendulum);
}

static double clamp_magnitude(double value, double limit) {
  return value > limit ? limit : value < -limit ? -limit : value;
}

// Returns the reward. The rod weighs 1 kg and is 1 m long, gravity is 10 m/s^2, and a step takes 50 ms.
static double apply_torque(Pendulum *pendulum, double torque) {
  torque = clamp_magnitude(torque, 2);
  double cost = pendulum->angle * pendulum->angle + 0.1 * pendulum->angular_velocity * pendulum->angular_velocity +
                0.001 * torque * torque;
  pendulum->angular_velocity =
      clamp_magnitude(pendulum->angular_velocity + (15 * pendulum->state[1] + 3 * torque) * 0.05, 8);
  pendulum->angle += pendulum->angular_velocity * 0.05;
  if (fabs(pendulum->angle) > M_PI) pendulum->angle -= copysign(2 * M_PI, pendulum->angle);
  update_observation(pendulum);
  return -cost;
}

static void train_agent(RlPpo *ppo, long steps, const gsl_rng *rng) {
  Pendulum pendulums[PENDULUM_COUNT];
  for (long step = 0; step < steps; step++) {
    long trajectory_id = step % PENDULUM_COUNT, episode_step = step / PENDULUM_COUNT % EPISODE_STEPS;
    Pendulum *pendulum = &pendulums[trajectory_id];
    if (episode_step == 0) reset_pendulum(pendulum, rng);
    float torque;
    rl_ppo_select_continuous_action(
        ppo, &(RlDecision){.id = step, .trajectory_id = trajectory_id, .state = pendulum->state}, &torque);
    rl_ppo_record_reward(ppo, step, apply_torque(pendulum, torque));
    if (episode_step == EPISODE_STEPS - 1) rl_ppo_end_trajectory(ppo, trajectory_id, pendulum->state);
  }
  rl_ppo_end_episode(ppo);
}

static double compute_mean_return(RlNetwork *actor, const gsl_rng *rng) {
  double sum = 0;
  for (int episode = 0; episode < TEST_EPISODES; episode++) {
    Pendulum pendulum;
    reset_pendulum(&pendulum, rng);
    for (int step = 0; step < EPISODE_STEPS; step++)
      sum += apply_torque(&pendulum, *rl_network_forward(actor, pendulum.state, 1));
  }
  return sum / TEST_EPISODES;
}

int main(int argc, char **argv) {
  long steps = argc > 1 ? strtol(argv[1], nullptr, 10) : 409600;
  Random random;
  random_seed(&random, argc > 2 ? strtoul(argv[2], nullptr, 10) : 0);
  RlPpoConfig config = {.kind = RL_ACTION_GAUSSIAN,
                        .shape = {.input_count = 3, .output_count = 1, .hidden_layer_count = 2, .width = 64},
                        .learning_rate = 0.001F,
                        .discount = 0.9F,
                        .gae_lambda = 0.95F,
                        .clip = 0.2F,
                        .rollout_steps = PENDULUM_COUNT * 1024,
                        .batch_size = 256,
                        .epochs = 2,
                        .deviation_start = 1,
                        .max_gradient_norm = 0.5F};
  RlPpo *ppo = rl_ppo_create(&config, &random.gsl);
  if (!ppo) return 1;
  // The timing excludes initializing the matrix library, as the peer's excludes importing PyTorch.
  rl_network_forward(rl_ppo_get_actor(ppo), (float[3]){0}, 1);
  clock_t start = clock();
  train_agent(ppo, steps, &random.gsl);
  double cpu_us = 1e6 * (clock() - start) / CLOCKS_PER_SEC;
  printf("cpu_us_per_step %.3f return %.1f\n", cpu_us / steps, compute_mean_return(rl_ppo_get_actor(ppo), &random.gsl));
  RlStatus status = rl_ppo_get_status(ppo);
  rl_ppo_free(ppo);
  return status != RL_OK;
}
