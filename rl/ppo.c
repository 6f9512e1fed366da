#include "rl/ppo.h"

#include "rl/action.h"
#include "rl/adam.h"
#include "rl/replay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  void *items;
  size_t bytes;
} Buffer;

struct RlPpo {
  RlPpoConfig config;
  const gsl_rng *rng;
  RlNetwork *actor, *critic;
  RlAdam *actor_adam, *critic_adam, *deviation_adam;
  float *log_deviation, *deviation, *deviation_gradient;
  RlReplay replay;
  float progress;
  bool has_updated;
  int64_t first_unvalued_position; // The first position whose value is not yet estimated.
  float advantage_mean, advantage_scale;
  Buffer steps, input_buffer, output_gradient;
};

// The steps of one forward pass.
typedef struct {
  RlStep **steps;
  int count;
} Batch;

static bool has_candidates(const RlPpo *ppo) {
  return ppo->config.kind == RL_ACTION_CANDIDATE;
}

static bool is_continuous(const RlPpo *ppo) {
  return ppo->config.kind == RL_ACTION_SHARES || ppo->config.kind == RL_ACTION_GAUSSIAN;
}

static bool set_failure_status(RlPpo *ppo, RlStatus status) {
  ppo->replay.status = status;
  return false;
}

// Does not preserve the contents.
static bool reserve_buffer(RlPpo *ppo, Buffer *buffer, size_t bytes) {
  if (bytes <= buffer->bytes) return true;
  free(buffer->items);
  buffer->items = malloc(2 * bytes);
  buffer->bytes = buffer->items ? 2 * bytes : 0;
  return buffer->items || set_failure_status(ppo, RL_OUT_OF_MEMORY);
}

static bool allocate_buffers(RlPpo *ppo) {
  RlShape actor = ppo->config.shape, critic = actor;
  if (has_candidates(ppo)) actor.input_count = ppo->config.candidate_input_count;
  critic.output_count = 1;
  ppo->actor = rl_network_create(actor);
  ppo->critic = rl_network_create(critic);
  if (!ppo->actor || !ppo->critic) return false;
  ppo->actor_adam = rl_adam_create(ppo->actor->parameter_count);
  ppo->critic_adam = rl_adam_create(ppo->critic->parameter_count);
  ppo->deviation_adam = rl_adam_create(actor.output_count);
  ppo->log_deviation = calloc(actor.output_count, sizeof(float));
  ppo->deviation = calloc(actor.output_count, sizeof(float));
  ppo->deviation_gradient = calloc(actor.output_count, sizeof(float));
  RlReplayShape replay = {.input_count = critic.input_count,
                          .action_size = is_continuous(ppo) ? actor.output_count : 0,
                          .action_count = actor.output_count,
                          .candidate_input_count = has_candidates(ppo) ? actor.input_count : 0,
                          .capacity = ppo->config.rollout_steps * 5LL / 4 + 1,
                          .is_growable = true};
  return ppo->actor_adam && ppo->critic_adam && ppo->deviation_adam && ppo->log_deviation && ppo->deviation &&
         ppo->deviation_gradient && rl_replay_init(&ppo->replay, replay);
}

static void set_deviation(RlPpo *ppo, float deviation) {
  for (int action = 0; action < ppo->config.shape.output_count; action++) {
    ppo->deviation[action] = deviation;
    ppo->log_deviation[action] = logf(deviation);
  }
}

RlPpo *rl_ppo_create(const RlPpoConfig *config, const gsl_rng *rng) {
  bool is_valid = config->rollout_steps > 0 && config->batch_size > 0 &&
                  (config->kind != RL_ACTION_CANDIDATE || config->shape.output_count == 1);
  RlPpo *ppo = is_valid ? calloc(1, sizeof *ppo) : nullptr;
  if (!ppo) return nullptr;
  *ppo = (RlPpo){.config = *config, .rng = rng};
  if (!allocate_buffers(ppo)) {
    rl_ppo_free(ppo);
    return nullptr;
  }
  rl_network_randomize(ppo->actor, rng, 0.01F);
  rl_network_randomize(ppo->critic, rng, 0.1F);
  if (is_continuous(ppo)) set_deviation(ppo, config->deviation_start);
  return ppo;
}

void rl_ppo_free(RlPpo *ppo) {
  if (!ppo) return;
  rl_network_free(ppo->actor);
  rl_network_free(ppo->critic);
  rl_adam_free(ppo->actor_adam);
  rl_adam_free(ppo->critic_adam);
  rl_adam_free(ppo->deviation_adam);
  rl_replay_release(&ppo->replay);
  free(ppo->log_deviation);
  free(ppo->deviation);
  free(ppo->deviation_gradient);
  free(ppo->steps.items);
  free(ppo->input_buffer.items);
  free(ppo->output_gradient.items);
  free(ppo);
}

static RlGaussian get_action_distribution(const RlPpo *ppo, const float *mean, const bool *allowed) {
  return (RlGaussian){ppo->config.shape.output_count, mean, ppo->log_deviation, ppo->deviation, allowed};
}

// Copies the inputs of `network` for `batch` to `input_buffer`. Returns the row count, or 0 if allocation fails.
static size_t gather_inputs(RlPpo *ppo, const RlNetwork *network, Batch batch) {
  bool candidates = network == ppo->actor && has_candidates(ppo);
  size_t row_count = 0, width = network->shape.input_count;
  for (int i = 0; i < batch.count; i++) row_count += candidates ? batch.steps[i]->candidate_count : 1;
  if (!reserve_buffer(ppo, &ppo->input_buffer, row_count * width * sizeof(float))) return 0;
  float *to = ppo->input_buffer.items;
  for (int i = 0; i < batch.count; i++) {
    const RlStep *step = batch.steps[i];
    size_t float_count = candidates ? step->candidate_count * width : width;
    memcpy(to, candidates ? step->candidates : step->state, float_count * sizeof *to);
    to += float_count;
  }
  return row_count;
}

// Also reserves `output_gradient`. Returns null if allocation fails.
static const float *run_forward_pass(RlPpo *ppo, RlNetwork *network, const float *inputs, size_t row_count) {
  bool is_reserved = row_count > 0 && reserve_buffer(ppo, &ppo->output_gradient,
                                                     row_count * network->shape.output_count * sizeof(float));
  const float *outputs = is_reserved ? rl_network_forward(network, inputs, row_count) : nullptr;
  if (!outputs) set_failure_status(ppo, RL_OUT_OF_MEMORY);
  return outputs;
}

static const float *forward_batch(RlPpo *ppo, RlNetwork *network, Batch batch) {
  size_t row_count = gather_inputs(ppo, network, batch);
  return run_forward_pass(ppo, network, ppo->input_buffer.items, row_count);
}

static bool fit_scaling(RlPpo *ppo, RlNetwork *network, Batch batch) {
  size_t row_count = gather_inputs(ppo, network, batch);
  if (row_count) rl_network_fit_scaling(network, ppo->input_buffer.items, row_count);
  return row_count;
}

// Runs the critic on the states added since the last rollout.
static bool estimate_values(RlPpo *ppo) {
  RlReplay *replay = &ppo->replay;
  while (ppo->first_unvalued_position < replay->end) {
    Batch batch = {.steps = ppo->steps.items};
    while (batch.count < ppo->config.batch_size && ppo->first_unvalued_position < replay->end)
      batch.steps[batch.count++] = rl_replay_get_step(replay, ppo->first_unvalued_position++);
    const float *values = forward_batch(ppo, ppo->critic, batch);
    if (!values) return false;
    for (int i = 0; i < batch.count; i++) batch.steps[i]->value = values[i];
  }
  return true;
}

// The ready steps, newest first.
static Batch list_ready_steps(const RlPpo *ppo) {
  Batch rollout = {.steps = ppo->steps.items};
  for (int64_t position = ppo->replay.end - 1; position >= ppo->replay.first; position--) {
    RlStep *step = rl_replay_get_step(&ppo->replay, position);
    if (rl_step_is_ready(step)) rollout.steps[rollout.count++] = step;
  }
  return rollout;
}

// A successor that is not ready has no advantage yet, so the estimate stops at its value.
static void estimate_advantages(RlPpo *ppo, Batch rollout) {
  double sum = 0, sum_of_squares = 0;
  for (int i = 0; i < rollout.count; i++) {
    RlStep *step = rollout.steps[i];
    step->advantage = step->reward - step->value;
    if (step->next != RL_NEXT_NONE) {
      const RlStep *next = rl_replay_get_step(&ppo->replay, step->next);
      step->advantage += ppo->config.discount * (next->value + ppo->config.gae_lambda * next->advantage);
    }
    sum += step->advantage;
    sum_of_squares += (double)step->advantage * step->advantage;
  }
  double mean = sum / rollout.count;
  ppo->advantage_mean = mean;
  ppo->advantage_scale = 1 / (sqrt(fmax(0, sum_of_squares / rollout.count - mean * mean)) + 1e-8);
}

// Returns the derivative of the negated clipped objective with respect to `log_probability`.
static float compute_surrogate_gradient(const RlPpo *ppo, const RlStep *step, float log_probability) {
  float advantage = (step->advantage - ppo->advantage_mean) * ppo->advantage_scale;
  float log_ratio = log_probability - step->log_probability;
  float ratio = expf(log_ratio > 2 ? 2 : log_ratio); // Bounds the weight of a stale step.
  bool clipped = advantage > 0 ? ratio > 1 + ppo->config.clip : ratio < 1 - ppo->config.clip;
  return clipped ? 0 : -advantage * ratio;
}

static float get_annealing_factor(const RlPpo *ppo) {
  return ppo->config.anneal ? 1 - ppo->progress : 1;
}

// Returns the number of actor outputs that belong to `step`.
static int compute_policy_gradient(RlPpo *ppo, RlStep *step, const float *outputs, float sample_weight,
                                   float *gradient) {
  const bool *allowed = has_candidates(ppo) ? nullptr : rl_step_get_mask(&ppo->replay, step);
  int count = has_candidates(ppo) ? step->candidate_count : ppo->config.shape.output_count;
  float entropy_coefficient = -sample_weight * ppo->config.entropy_weight * get_annealing_factor(ppo);
  if (is_continuous(ppo)) {
    RlGaussian gaussian = get_action_distribution(ppo, outputs, allowed);
    const float *action = rl_step_get_action(&ppo->replay, step);
    float surrogate_gradient =
        sample_weight * compute_surrogate_gradient(ppo, step, rl_gaussian_compute_log_density(&gaussian, action));
    rl_gaussian_compute_gradient(&gaussian, action, surrogate_gradient, entropy_coefficient, gradient,
                                 ppo->deviation_gradient);
  } else {
    float log_normalizer = rl_softmax(outputs, allowed, count, gradient);
    float surrogate_gradient =
        sample_weight * compute_surrogate_gradient(ppo, step, outputs[step->choice] - log_normalizer);
    rl_compute_softmax_gradient(outputs, log_normalizer, count, step->choice, surrogate_gradient, entropy_coefficient,
                                gradient);
  }
  return count;
}

static bool apply_adam_step(RlPpo *ppo, RlAdam *adam, float *parameters, float *gradient) {
  float learning_rate = ppo->config.learning_rate * get_annealing_factor(ppo);
  return rl_adam_step(adam, parameters, gradient, learning_rate, ppo->config.max_gradient_norm) ||
         set_failure_status(ppo, RL_DIVERGED);
}

static bool update_actor(RlPpo *ppo, Batch batch) {
  const float *outputs = forward_batch(ppo, ppo->actor, batch);
  if (!outputs) return false;
  float *gradient = ppo->output_gradient.items;
  for (size_t i = 0, offset = 0; i < (size_t)batch.count; i++)
    offset += compute_policy_gradient(ppo, batch.steps[i], outputs + offset, 1.0F / batch.count, gradient + offset);
  rl_network_backward(ppo->actor, gradient);
  if (is_continuous(ppo) && ppo->config.deviation_end == 0) {
    if (!apply_adam_step(ppo, ppo->deviation_adam, ppo->log_deviation, ppo->deviation_gradient)) return false;
    for (int action = 0; action < ppo->config.shape.output_count; action++)
      ppo->deviation[action] = expf(ppo->log_deviation[action]);
  }
  return apply_adam_step(ppo, ppo->actor_adam, ppo->actor->parameters, ppo->actor->gradient);
}

static bool update_critic(RlPpo *ppo, Batch batch) {
  const float *values = forward_batch(ppo, ppo->critic, batch);
  if (!values) return false;
  float *gradient = ppo->output_gradient.items;
  for (int i = 0; i < batch.count; i++)
    gradient[i] = (values[i] - batch.steps[i]->value - batch.steps[i]->advantage) / batch.count;
  rl_network_backward(ppo->critic, gradient);
  return apply_adam_step(ppo, ppo->critic_adam, ppo->critic->parameters, ppo->critic->gradient);
}

// gsl_ran_shuffle swaps byte by byte and divides twice per draw, which shows in a profile.
static void shuffle_steps(const gsl_rng *rng, Batch rollout) {
  for (int last = rollout.count - 1; last > 0; last--) {
    int other = (int)(gsl_rng_uniform(rng) * (last + 1));
    RlStep *step = rollout.steps[other];
    rollout.steps[other] = rollout.steps[last];
    rollout.steps[last] = step;
  }
}

static bool run_epoch(RlPpo *ppo, Batch rollout) {
  shuffle_steps(ppo->rng, rollout);
  for (int start = 0; start < rollout.count;) {
    // The last batch absorbs the remainder, because a small batch has a noisy gradient.
    int remaining_count = rollout.count - start, size = ppo->config.batch_size;
    Batch batch = {rollout.steps + start, remaining_count / 2 < size ? remaining_count : size};
    if (!update_actor(ppo, batch) || !update_critic(ppo, batch)) return false;
    start += batch.count;
  }
  return true;
}

static void update_if_rollout_complete(RlPpo *ppo) {
  const RlPpoConfig *config = &ppo->config;
  RlReplay *replay = &ppo->replay;
  if (replay->ready_count < config->rollout_steps || replay->status != RL_OK) return;
  if (!reserve_buffer(ppo, &ppo->steps, (replay->end - replay->first) * sizeof(RlStep *))) return;
  if (config->fit_scaling && !ppo->has_updated) {
    Batch first = list_ready_steps(ppo);
    if (!fit_scaling(ppo, ppo->actor, first) || !fit_scaling(ppo, ppo->critic, first)) return;
  }
  ppo->has_updated = true;
  if (!estimate_values(ppo)) return;
  Batch rollout = list_ready_steps(ppo);
  estimate_advantages(ppo, rollout);
  for (int epoch = 0; epoch < config->epochs; epoch++)
    if (!run_epoch(ppo, rollout)) return;
  for (int i = 0; i < rollout.count; i++) rl_replay_mark_consumed(replay, rollout.steps[i]);
  rl_replay_discard_consumed(replay);
  if (is_continuous(ppo) && config->deviation_end > 0)
    set_deviation(ppo, config->deviation_start * powf(config->deviation_end / config->deviation_start, ppo->progress));
}

void rl_ppo_set_progress(RlPpo *ppo, float progress) {
  ppo->progress = progress;
}

int rl_ppo_select_discrete_action(RlPpo *ppo, const RlDecision *decision) {
  bool candidates = has_candidates(ppo);
  const bool *allowed = candidates ? nullptr : decision->allowed;
  int count = candidates ? decision->candidate_count : ppo->config.shape.output_count;
  RlStep *step = rl_replay_add(&ppo->replay, decision);
  update_if_rollout_complete(ppo);
  const float *logits =
      run_forward_pass(ppo, ppo->actor, candidates ? decision->candidates : decision->state, candidates ? count : 1);
  if (!step || !logits) return rl_sample_uniform_action(ppo->rng, allowed, count);
  float *probabilities = ppo->output_gradient.items;
  float log_normalizer = rl_softmax(logits, allowed, count, probabilities);
  step->choice = rl_sample_categorical(ppo->rng, probabilities, count);
  step->log_probability = logits[step->choice] - log_normalizer;
  return step->choice;
}

void rl_ppo_select_continuous_action(RlPpo *ppo, const RlDecision *decision, float *action) {
  RlStep *step = rl_replay_add(&ppo->replay, decision);
  update_if_rollout_complete(ppo);
  RlGaussian gaussian =
      get_action_distribution(ppo, rl_network_forward(ppo->actor, decision->state, 1), decision->allowed);
  rl_gaussian_sample(&gaussian, ppo->rng, action);
  if (step) {
    memcpy(rl_step_get_action(&ppo->replay, step), action, gaussian.count * sizeof *action);
    step->log_probability = rl_gaussian_compute_log_density(&gaussian, action);
  }
  if (ppo->config.kind == RL_ACTION_SHARES) rl_softmax(action, decision->allowed, gaussian.count, action);
}

void rl_ppo_record_reward(RlPpo *ppo, int64_t id, float reward) {
  rl_replay_set_reward(&ppo->replay, id, reward);
}

void rl_ppo_end_trajectory(RlPpo *ppo, int64_t trajectory_id, const float *final_state) {
  rl_replay_end_trajectory(&ppo->replay, trajectory_id, final_state, nullptr);
}

void rl_ppo_end_episode(RlPpo *ppo) {
  rl_replay_end_episode(&ppo->replay);
  update_if_rollout_complete(ppo);
}

RlStatus rl_ppo_get_status(const RlPpo *ppo) {
  return ppo->replay.status;
}

RlNetwork *rl_ppo_get_actor(RlPpo *ppo) {
  return ppo->actor;
}

RlNetwork *rl_ppo_get_critic(RlPpo *ppo) {
  return ppo->critic;
}
