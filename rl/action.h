// Action distributions over a network's outputs: sampling, probabilities and gradients.
// `allowed` may be NULL, which allows all `count` actions.
#pragma once

#include <gsl/gsl_rng.h>

// Returns the allowed action with the maximum score; ties go to the lowest index.
int rl_argmax(const float *scores, const bool *allowed, int count);
int rl_sample_uniform_action(const gsl_rng *rng, const bool *allowed, int count);

// Masked actions get probability exactly 0. Returns the log of the normalizer. `probabilities` may alias `logits`.
float rl_softmax(const float *logits, const bool *allowed, int count, float *probabilities);
int rl_sample_categorical(const gsl_rng *rng, const float *probabilities, int count);

// Overwrites the softmax `probabilities` with the gradient, with respect to `logits`, of
// weight * log p(choice) + entropy_weight * entropy.
void rl_compute_softmax_gradient(const float *logits, float log_normalizer, int count, int choice, float weight,
                                 float entropy_weight, float *probabilities);

// Independent normal variates. Masked components are ignored.
typedef struct {
  int count;
  const float *mean, *log_deviation, *deviation;
  const bool *allowed;
} RlGaussian;

void rl_gaussian_sample(const RlGaussian *gaussian, const gsl_rng *rng, float *action);

// Omits the additive constant.
float rl_gaussian_compute_log_density(const RlGaussian *gaussian, const float *action);

// Computes the gradient of weight * log density + entropy_weight * entropy. Overwrites `mean_gradient`, and
// accumulates into `log_deviation_gradient`.
void rl_gaussian_compute_gradient(const RlGaussian *gaussian, const float *action, float weight, float entropy_weight,
                                  float *mean_gradient, float *log_deviation_gradient);
