#include "rl/dqn.h"

#include "rl/action.h"
#include "rl/adam.h"
#include "rl/replay.h"

#include <stdlib.h>
#include <string.h>

// One row of a batch. Its TD target is reward + discount * the value of `successor`.
typedef struct {
  RlStep *step, *successor;
  float reward, discount;
} Sample;

struct RlDqn {
  RlDqnConfig config;
  const gsl_rng *rng;
  RlNetwork *online, *target;
  RlAdam *adam;
  RlReplay replay;
  float progress;
  int64_t update_count, processed_step_count;
  Sample *samples;
  float *states, *successor_states, *output_gradient;
};

static int max_int(int a, int b) {
  return a > b ? a : b;
}

static bool allocate_buffers(RlDqn *dqn) {
  const RlDqnConfig *config = &dqn->config;
  RlShape shape = config->shape;
  dqn->online = rl_network_create(shape);
  dqn->target = rl_network_create(shape);
  if (!dqn->online || !dqn->target) return false;
  dqn->adam = rl_adam_create(dqn->online->parameter_count);
  dqn->samples = calloc(config->batch_size, sizeof *dqn->samples);
  dqn->states = calloc(config->warmup_steps, shape.input_count * sizeof(float));
  dqn->successor_states = calloc(config->batch_size, shape.input_count * sizeof(float));
  dqn->output_gradient = calloc(config->batch_size, shape.output_count * sizeof(float));
  RlReplayShape replay = {
      .input_count = shape.input_count, .action_count = shape.output_count, .capacity = config->replay_size};
  return dqn->adam && dqn->samples && dqn->states && dqn->successor_states && dqn->output_gradient &&
         rl_replay_init(&dqn->replay, replay) && rl_network_reserve(dqn->online, config->batch_size) &&
         rl_network_reserve(dqn->target, config->batch_size);
}

RlDqn *rl_dqn_create(const RlDqnConfig *config, const gsl_rng *rng) {
  RlDqn *dqn = config->batch_size > 0 && config->target_period > 0 ? calloc(1, sizeof *dqn) : nullptr;
  if (!dqn) return nullptr;
  *dqn = (RlDqn){.config = *config, .rng = rng};
  dqn->config.update_period = max_int(config->update_period, 1);
  dqn->config.return_steps = config->discount > 0 ? max_int(config->return_steps, 1) : 1;
  dqn->config.warmup_steps = max_int(config->warmup_steps, config->batch_size);
  dqn->config.replay_size = max_int(config->replay_size, 2 * dqn->config.warmup_steps);
  if (!allocate_buffers(dqn)) {
    rl_dqn_free(dqn);
    return nullptr;
  }
  rl_network_randomize(dqn->online, rng, 0.1F);
  rl_network_copy(dqn->target, dqn->online);
  return dqn;
}

void rl_dqn_free(RlDqn *dqn) {
  if (!dqn) return;
  rl_network_free(dqn->online);
  rl_network_free(dqn->target);
  rl_adam_free(dqn->adam);
  rl_replay_release(&dqn->replay);
  free(dqn->samples);
  free(dqn->states);
  free(dqn->successor_states);
  free(dqn->output_gradient);
  free(dqn);
}

static RlStep *sample_step(const RlDqn *dqn) {
  const RlReplay *replay = &dqn->replay;
  return rl_replay_get_step(replay,
                            replay->first + (int64_t)(gsl_rng_uniform(dqn->rng) * (replay->end - replay->first)));
}

static Sample compute_n_step_return(const RlDqn *dqn, RlStep *step) {
  Sample sample = {.step = step, .successor = step, .discount = 1};
  for (int reward_count = 0;
       reward_count < dqn->config.return_steps && (reward_count == 0 || rl_step_is_ready(sample.successor));
       reward_count++) {
    sample.reward += sample.discount * sample.successor->reward;
    sample.discount *= sample.successor->next == RL_NEXT_NONE ? 0 : dqn->config.discount;
    if (sample.discount == 0) break;
    sample.successor = rl_replay_get_step(&dqn->replay, sample.successor->next);
  }
  return sample;
}

static void sample_batch(RlDqn *dqn) {
  size_t input_count = dqn->config.shape.input_count, row_count = dqn->config.batch_size;
  // Separate passes let the cache misses overlap.
  for (size_t row = 0; row < row_count; row++) {
    dqn->samples[row].step = sample_step(dqn);
    __builtin_prefetch(dqn->samples[row].step);
    __builtin_prefetch(dqn->samples[row].step->state + input_count);
  }
  for (size_t row = 0; row < row_count; row++) {
    RlStep *step = dqn->samples[row].step;
    while (!rl_step_is_ready(step)) step = sample_step(dqn);
    dqn->samples[row] = compute_n_step_return(dqn, step);
    __builtin_prefetch(dqn->samples[row].successor->state + input_count);
  }
  for (size_t row = 0; row < row_count; row++) {
    memcpy(dqn->states + row * input_count, dqn->samples[row].step->state, input_count * sizeof(float));
    memcpy(dqn->successor_states + row * input_count, dqn->samples[row].successor->state, input_count * sizeof(float));
  }
}

static void add_bootstrap_values(RlDqn *dqn) {
  int row_count = dqn->config.batch_size, action_count = dqn->config.shape.output_count;
  const float *values = rl_network_forward(dqn->target, dqn->successor_states, row_count);
  const float *scores =
      dqn->config.double_q ? rl_network_forward(dqn->online, dqn->successor_states, row_count) : values;
  for (Sample *sample = dqn->samples; sample < dqn->samples + row_count;
       sample++, values += action_count, scores += action_count)
    sample->reward +=
        sample->discount * values[rl_argmax(scores, rl_step_get_mask(&dqn->replay, sample->successor), action_count)];
}

static void run_gradient_step(RlDqn *dqn) {
  const RlDqnConfig *config = &dqn->config;
  size_t row_count = config->batch_size, action_count = config->shape.output_count;
  sample_batch(dqn);
  if (config->discount > 0) add_bootstrap_values(dqn);
  const float *values = rl_network_forward(dqn->online, dqn->states, row_count);
  memset(dqn->output_gradient, 0, row_count * action_count * sizeof(float));
  for (size_t row = 0; row < row_count; row++) {
    size_t output_index = row * action_count + dqn->samples[row].step->choice;
    dqn->output_gradient[output_index] =
        rl_compute_huber_gradient(values[output_index] - dqn->samples[row].reward) / row_count;
  }
  rl_network_backward(dqn->online, dqn->output_gradient);
  float learning_rate = config->learning_rate * (config->anneal ? 1 - dqn->progress : 1);
  if (!rl_adam_step(dqn->adam, dqn->online->parameters, dqn->online->gradient, learning_rate, 0))
    dqn->replay.status = RL_DIVERGED;
  if (++dqn->update_count % config->target_period == 0) rl_network_copy(dqn->target, dqn->online);
}

static void fit_scaling(RlDqn *dqn) {
  size_t input_count = dqn->config.shape.input_count, row_count = dqn->config.warmup_steps;
  for (size_t row = 0; row < row_count; row++)
    memcpy(dqn->states + row * input_count, sample_step(dqn)->state, input_count * sizeof(float));
  rl_network_fit_scaling(dqn->online, dqn->states, row_count);
  rl_network_copy(dqn->target, dqn->online);
}

// Runs one update per `update_period` steps that have become ready since the last call.
static void run_due_updates(RlDqn *dqn) {
  const RlDqnConfig *config = &dqn->config;
  for (; dqn->processed_step_count < dqn->replay.total_ready_count; dqn->processed_step_count++) {
    int64_t steps_after_warmup = dqn->processed_step_count + 1 - config->warmup_steps;
    if (steps_after_warmup < 0 || steps_after_warmup % config->update_period) continue;
    if (dqn->replay.status != RL_OK || dqn->replay.ready_count == 0) continue;
    if (dqn->update_count == 0 && config->fit_scaling) fit_scaling(dqn);
    run_gradient_step(dqn);
  }
}

void rl_dqn_set_progress(RlDqn *dqn, float progress) {
  dqn->progress = progress;
}

int rl_dqn_select_action(RlDqn *dqn, const RlDecision *decision) {
  const RlDqnConfig *config = &dqn->config;
  RlStep *step = rl_replay_add(&dqn->replay, decision);
  run_due_updates(dqn);
  float epsilon = config->epsilon_start + (config->epsilon_end - config->epsilon_start) * dqn->progress;
  int action_count = config->shape.output_count;
  int choice = gsl_rng_uniform(dqn->rng) < epsilon
                   ? rl_sample_uniform_action(dqn->rng, decision->allowed, action_count)
                   : rl_argmax(rl_network_forward(dqn->online, decision->state, 1), decision->allowed, action_count);
  if (step) step->choice = choice;
  return choice;
}

void rl_dqn_record_reward(RlDqn *dqn, int64_t id, float reward) {
  rl_replay_set_reward(&dqn->replay, id, reward);
  run_due_updates(dqn);
}

void rl_dqn_end_trajectory(RlDqn *dqn, int64_t trajectory_id, const float *final_state, const bool *allowed) {
  rl_replay_end_trajectory(&dqn->replay, trajectory_id, final_state, allowed);
  run_due_updates(dqn);
}

void rl_dqn_end_episode(RlDqn *dqn) {
  rl_replay_end_episode(&dqn->replay);
  run_due_updates(dqn);
}

RlStatus rl_dqn_get_status(const RlDqn *dqn) {
  return dqn->replay.status;
}

RlNetwork *rl_dqn_get_network(RlDqn *dqn) {
  return dqn->online;
}
