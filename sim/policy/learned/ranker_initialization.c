#include "sim/policy/learned/ranker_initialization.h"

#include <gsl/gsl_randist.h>
#include <math.h>

// Prefers short jobs, high ranks and early finishes, and penalizes queueing.
static const float RULE_WEIGHTS[PAIR_FEATURE_COUNT] = {[PAIR_JOB_EXCESS] = -3, [PAIR_JOB_BEHIND] = -1,
                                                       [PAIR_RANK] = 2,        [PAIR_SLACK] = -1,
                                                       [PAIR_REGRET] = -4,     [PAIR_QUEUE] = -2};
constexpr float RULE_BIAS = 7;

// Limits the scaling of a feature with little variance.
constexpr double MIN_DEVIATION = 0.2;

void feature_moments_add_rows(FeatureMoments *moments, const float *rows, int count) {
  moments->count += count;
  for (int index = 0; index < count * PAIR_FEATURE_COUNT; index++) {
    moments->sums[index % PAIR_FEATURE_COUNT] += rows[index];
    moments->squares[index % PAIR_FEATURE_COUNT] += (double)rows[index] * rows[index];
  }
}

// z = relu(z) - relu(-z)
void ranker_imitate_rule(RlNetwork *network) {
  const RlLayer *hidden = &network->layers[0];
  for (int unit = 0; unit < 2; unit++) {
    float sign = unit ? -1 : 1, bias = RULE_BIAS;
    for (int input = 0; input < PAIR_FEATURE_COUNT; input++) {
      network->parameters[hidden->weights + (size_t)input * hidden->output_count + unit] =
          sign * RULE_WEIGHTS[input] / network->input_scale[input];
      bias += RULE_WEIGHTS[input] * network->input_shift[input];
    }
    network->parameters[hidden->biases + unit] = sign * bias;
    network->parameters[network->layers[1].weights + unit] = sign;
  }
}

void ranker_initialize_training(RlNetwork *network, const FeatureMoments *moments, const gsl_rng *rng, float noise,
                                float *deviations) {
  const RlLayer *hidden = &network->layers[0];
  double count = fmax(1, moments->count);
  for (size_t index = 0; index < network->parameter_count; index++) deviations[index] = noise;
  for (int input = 0; input < PAIR_FEATURE_COUNT; input++) {
    double mean = moments->sums[input] / count;
    double deviation = sqrt(fmax(0, moments->squares[input] / count - mean * mean));
    network->input_shift[input] = (float)mean;
    network->input_scale[input] = (float)(1 / fmax(deviation, MIN_DEVIATION));
    for (int unit = 0; unit < hidden->output_count; unit++) {
      size_t index = hidden->weights + (size_t)input * hidden->output_count + unit;
      if (deviation > 1e-5)
        network->parameters[index] = (float)gsl_ran_gaussian(rng, 1 / sqrt(PAIR_FEATURE_COUNT));
      else
        deviations[index] = 0;
    }
  }
  ranker_imitate_rule(network);
}
