#include "rl/residual_dqn.h"

#include "rl/adam.h"

#include <stdlib.h>
#include <string.h>

// A series of gradient steps also waits until this fraction of the buffer is new, which limits the cost of refreshing.
constexpr int64_t BUFFER_FRACTION_DIVISOR = 8;

// A group's mean reward includes this many transitions at the mean of all groups.
constexpr double GROUP_PRIOR_COUNT = 50;
constexpr int BASELINE_WIDTH = 16;
constexpr float WEIGHT_DECAY = 0.2F; // decoupled, for each unit of the learning rate
// A policy needs the mean return, so the loss is quadratic over all but extreme errors.
constexpr float HUBER_THRESHOLD = 4;

typedef struct {
  int32_t successor_distance; // 0 if it has no successor
  int32_t group;
  bool is_truncated;
  float reward, prior;
} Step;

typedef struct {
  double sum, count;
} RewardMean;

// A network that is fitted to one target for each step.
typedef struct {
  RlNetwork *network;
  RlAdam *adam;
  float *rows, *outputs, *targets;
  float *batch_rows, *batch_errors;
} Regression;

struct RlResidualDqn {
  RlResidualDqnConfig config;
  const gsl_rng *rng;
  Regression values, baselines;
  RewardMean *group_means;
  RlStatus status;
  Step *steps; // oldest first
  int64_t count, capacity, new_count;
  bool has_scaling;
};

static bool init_regression(Regression *regression, RlShape shape, int batch_size, const gsl_rng *rng) {
  regression->network = rl_network_create(shape);
  if (!regression->network) return false;
  rl_network_randomize(regression->network, rng, 0);
  regression->adam = rl_adam_create(regression->network->parameter_count);
  regression->batch_rows = calloc(batch_size, shape.input_count * sizeof(float));
  regression->batch_errors = calloc(batch_size, sizeof(float));
  return regression->adam && regression->batch_rows && regression->batch_errors &&
         rl_network_reserve(regression->network, batch_size);
}

static void release_regression(Regression *regression) {
  rl_network_free(regression->network);
  rl_adam_free(regression->adam);
  free(regression->rows);
  free(regression->outputs);
  free(regression->targets);
  free(regression->batch_rows);
  free(regression->batch_errors);
}

RlResidualDqn *rl_residual_dqn_create(const RlResidualDqnConfig *config, const gsl_rng *rng) {
  bool is_valid = config->batch_size > 0 && config->update_period > 0 && config->shape.output_count == 1;
  RlResidualDqn *dqn = is_valid ? calloc(1, sizeof *dqn) : nullptr;
  if (!dqn) return nullptr;
  *dqn = (RlResidualDqn){.config = *config, .rng = rng, .group_means = calloc(config->group_count, sizeof(RewardMean))};
  if (dqn->group_means && init_regression(&dqn->values, config->shape, config->batch_size, rng) &&
      init_regression(&dqn->baselines, (RlShape){config->exogenous_count, 1, 2, BASELINE_WIDTH}, config->batch_size,
                      rng))
    return dqn;
  rl_residual_dqn_free(dqn);
  return nullptr;
}

void rl_residual_dqn_free(RlResidualDqn *dqn) {
  if (!dqn) return;
  release_regression(&dqn->values);
  release_regression(&dqn->baselines);
  free(dqn->steps);
  free(dqn->group_means);
  free(dqn);
}

static size_t get_row_bytes(const Regression *regression) {
  return regression->network->shape.input_count * sizeof(float);
}

static float *get_row(const Regression *regression, int64_t step) {
  return regression->rows + step * regression->network->shape.input_count;
}

static bool resize_floats(float **array, size_t bytes) {
  float *resized = realloc(*array, bytes);
  if (resized) *array = resized;
  return resized;
}

static bool resize_regression(Regression *regression, int64_t capacity) {
  return resize_floats(&regression->rows, capacity * get_row_bytes(regression)) &&
         resize_floats(&regression->outputs, capacity * sizeof(float)) &&
         resize_floats(&regression->targets, capacity * sizeof(float));
}

static bool grow_buffer(RlResidualDqn *dqn) {
  int64_t capacity = 2 * dqn->capacity + 1024;
  Step *steps = realloc(dqn->steps, capacity * sizeof *steps);
  if (steps) dqn->steps = steps;
  if (!steps || !resize_regression(&dqn->values, capacity) || !resize_regression(&dqn->baselines, capacity))
    return false;
  dqn->capacity = capacity;
  return true;
}

int64_t rl_residual_dqn_add_step(RlResidualDqn *dqn, int32_t group, int64_t previous, const float *row,
                                 const float *exogenous, float prior) {
  if (dqn->status == RL_OK && dqn->count == dqn->capacity && !grow_buffer(dqn)) dqn->status = RL_OUT_OF_MEMORY;
  if (dqn->status != RL_OK) return RL_NO_STEP;
  if (previous != RL_NO_STEP) dqn->steps[previous].successor_distance = (int32_t)(dqn->count - previous);
  dqn->steps[dqn->count] = (Step){.group = group, .prior = prior};
  memcpy(get_row(&dqn->values, dqn->count), row, get_row_bytes(&dqn->values));
  memcpy(get_row(&dqn->baselines, dqn->count), exogenous, get_row_bytes(&dqn->baselines));
  dqn->new_count++;
  return dqn->count++;
}

void rl_residual_dqn_add_reward(RlResidualDqn *dqn, int64_t step, float reward) {
  if (step != RL_NO_STEP) dqn->steps[step].reward += reward;
}

void rl_residual_dqn_add_prior(RlResidualDqn *dqn, int64_t step, float prior) {
  if (step != RL_NO_STEP) dqn->steps[step].prior += prior;
}

void rl_residual_dqn_truncate_trajectory(RlResidualDqn *dqn, int64_t step) {
  if (step != RL_NO_STEP) dqn->steps[step].is_truncated = true;
}

// A successor is newer, so it is never evicted first.
static void evict_oldest_steps(RlResidualDqn *dqn) {
  int64_t kept_count = dqn->new_count > dqn->config.replay_size ? dqn->new_count : dqn->config.replay_size;
  int64_t first = dqn->count - kept_count;
  if (first <= 0) return;
  memmove(dqn->steps, dqn->steps + first, kept_count * sizeof(Step));
  memmove(dqn->values.rows, get_row(&dqn->values, first), kept_count * get_row_bytes(&dqn->values));
  memmove(dqn->baselines.rows, get_row(&dqn->baselines, first), kept_count * get_row_bytes(&dqn->baselines));
  dqn->count = kept_count;
}

static void refresh_outputs(const RlResidualDqn *dqn, Regression *regression) {
  int batch_size = dqn->config.batch_size;
  if (!dqn->has_scaling)
    rl_network_fit_bounded_scaling(regression->network, regression->rows, dqn->count, dqn->config.max_input_scale);
  for (int64_t first = 0; first < dqn->count; first += batch_size) {
    int row_count = dqn->count - first < batch_size ? (int)(dqn->count - first) : batch_size;
    memcpy(regression->outputs + first, rl_network_forward(regression->network, get_row(regression, first), row_count),
           row_count * sizeof(float));
  }
}

// Sets the baselines' targets, and the mean rewards of a transition after their outputs are subtracted.
static void refresh_baseline_targets(RlResidualDqn *dqn) {
  const float *values = dqn->values.outputs, *baselines = dqn->baselines.outputs;
  float discount = dqn->config.discount;
  RewardMean total = {.count = 1};
  memset(dqn->group_means, 0, dqn->config.group_count * sizeof(RewardMean));
  memcpy(dqn->baselines.targets, baselines, dqn->count * sizeof(float)); // for steps without a predecessor
  for (int64_t index = 0; index < dqn->count; index++) {
    int64_t next = index + dqn->steps[index].successor_distance;
    if (next == index) continue;
    float reward = dqn->steps[index].reward + discount * dqn->steps[next].prior;
    dqn->baselines.targets[next] = reward + discount * values[next] - values[index];
    RewardMean *mean = &dqn->group_means[dqn->steps[index].group];
    *mean = (RewardMean){mean->sum + reward - baselines[next], mean->count + 1};
    total = (RewardMean){total.sum + reward - baselines[next], total.count + 1};
  }
  for (RewardMean *mean = dqn->group_means; mean < dqn->group_means + dqn->config.group_count; mean++)
    *mean = (RewardMean){mean->sum + GROUP_PRIOR_COUNT * total.sum / total.count, mean->count + GROUP_PRIOR_COUNT};
}

static void refresh_targets(RlResidualDqn *dqn) {
  const RlResidualDqnConfig *config = &dqn->config;
  refresh_outputs(dqn, &dqn->values);
  refresh_outputs(dqn, &dqn->baselines);
  dqn->has_scaling = true;
  refresh_baseline_targets(dqn);
  float *targets = dqn->values.targets;
  const float *values = dqn->values.outputs;
  for (int64_t index = dqn->count - 1; index >= 0; index--) {
    const Step *step = &dqn->steps[index];
    int64_t next = index + step->successor_distance;
    float mean_reward = (float)(dqn->group_means[step->group].sum / dqn->group_means[step->group].count);
    if (next == index)
      targets[index] = step->is_truncated ? values[index] : step->reward;
    else
      targets[index] =
          step->reward - dqn->baselines.outputs[next] - mean_reward +
          config->discount * (dqn->steps[next].prior + values[next] + config->lambda * (targets[next] - values[next]));
  }
}

static void run_gradient_step(RlResidualDqn *dqn, Regression *regression, float learning_rate) {
  int row_count = dqn->config.batch_size;
  RlNetwork *network = regression->network;
  float *errors = regression->batch_errors;
  for (size_t row = 0; row < (size_t)row_count; row++) {
    int64_t step = (int64_t)(gsl_rng_uniform(dqn->rng) * (double)dqn->count);
    memcpy(regression->batch_rows + row * network->shape.input_count, get_row(regression, step),
           get_row_bytes(regression));
    errors[row] = -regression->targets[step];
  }
  const float *outputs = rl_network_forward(network, regression->batch_rows, row_count);
  for (int row = 0; row < row_count; row++)
    errors[row] = rl_compute_huber_gradient((errors[row] + outputs[row]) / HUBER_THRESHOLD) / (float)row_count;
  rl_network_backward(network, errors);
  if (!rl_adam_step(regression->adam, network->parameters, network->gradient, learning_rate, 0))
    dqn->status = RL_DIVERGED;
  for (size_t i = 0; i < network->parameter_count; i++) network->parameters[i] *= 1 - learning_rate * WEIGHT_DECAY;
}

void rl_residual_dqn_end_episode(RlResidualDqn *dqn, float progress) {
  const RlResidualDqnConfig *config = &dqn->config;
  if (dqn->status != RL_OK || dqn->new_count < config->min_update_steps || dqn->new_count == 0 ||
      dqn->new_count < dqn->count / BUFFER_FRACTION_DIVISOR)
    return;
  evict_oldest_steps(dqn);
  refresh_targets(dqn);
  float learning_rate = config->learning_rate * (1 - progress);
  for (int64_t step = 0; step * config->update_period < dqn->new_count && dqn->status == RL_OK; step++) {
    run_gradient_step(dqn, &dqn->values, learning_rate);
    if (step % 2 == 0 && config->discount > 0) run_gradient_step(dqn, &dqn->baselines, learning_rate);
  }
  dqn->new_count = 0;
}

RlStatus rl_residual_dqn_get_status(const RlResidualDqn *dqn) {
  return dqn->status;
}

RlNetwork *rl_residual_dqn_get_network(RlResidualDqn *dqn) {
  return dqn->values.network;
}
