#include "rl/action.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static bool is_allowed(const bool *allowed, int action) {
  return !allowed || allowed[action];
}

int rl_argmax(const float *scores, const bool *allowed, int count) {
  int best_action = 0;
  while (best_action < count - 1 && !is_allowed(allowed, best_action)) best_action++;
  float max_score = scores[best_action];
  for (int action = best_action + 1; action < count; action++) {
    bool is_better = is_allowed(allowed, action) & (scores[action] > max_score);
    best_action = is_better ? action : best_action;
    max_score = is_better ? scores[action] : max_score;
  }
  return best_action;
}

int rl_sample_uniform_action(const gsl_rng *rng, const bool *allowed, int count) {
  int allowed_count = 0, action = 0;
  for (int i = 0; i < count; i++) allowed_count += is_allowed(allowed, i);
  for (int skip = (int)(gsl_rng_uniform(rng) * allowed_count); action < count - 1; action++)
    if (is_allowed(allowed, action) && skip-- == 0) break;
  return action;
}

float rl_softmax(const float *logits, const bool *allowed, int count, float *probabilities) {
  constexpr float min_exponent = -40; // Smaller exponents would lead to denormal gradients.
  int best_action = rl_argmax(logits, allowed, count);
  float max_score = logits[best_action], sum = 0;
  for (int action = 0; action < count; action++) {
    float exponent = logits[action] - max_score;
    probabilities[action] = action == best_action                                    ? 1
                            : is_allowed(allowed, action) && exponent > min_exponent ? expf(exponent)
                                                                                     : 0;
    sum += probabilities[action];
  }
  for (int action = 0; action < count; action++) probabilities[action] /= sum;
  return max_score + logf(sum);
}

int rl_sample_categorical(const gsl_rng *rng, const float *probabilities, int count) {
  double remaining_probability = gsl_rng_uniform(rng);
  int choice = 0;
  for (int action = 0; action < count && remaining_probability >= 0; action++) {
    if (probabilities[action] > 0) choice = action;
    remaining_probability -= probabilities[action];
  }
  return choice;
}

void rl_compute_softmax_gradient(const float *logits, float log_normalizer, int count, int choice, float weight,
                                 float entropy_weight, float *probabilities) {
  float entropy = 0;
  for (int action = 0; action < count; action++) entropy -= probabilities[action] * (logits[action] - log_normalizer);
  for (int action = 0; action < count; action++)
    probabilities[action] *= -weight - entropy_weight * (logits[action] - log_normalizer + entropy);
  probabilities[choice] += weight;
}

void rl_gaussian_sample(const RlGaussian *gaussian, const gsl_rng *rng, float *action) {
  for (int i = 0; i < gaussian->count; i++)
    action[i] = is_allowed(gaussian->allowed, i)
                    ? gaussian->mean[i] + gsl_ran_gaussian_ziggurat(rng, gaussian->deviation[i])
                    : 0;
}

float rl_gaussian_compute_log_density(const RlGaussian *gaussian, const float *action) {
  float sum = 0;
  for (int i = 0; i < gaussian->count; i++) {
    float z_score = (action[i] - gaussian->mean[i]) / gaussian->deviation[i];
    if (is_allowed(gaussian->allowed, i)) sum -= z_score * z_score / 2 + gaussian->log_deviation[i];
  }
  return sum;
}

void rl_gaussian_compute_gradient(const RlGaussian *gaussian, const float *action, float weight, float entropy_weight,
                                  float *mean_gradient, float *log_deviation_gradient) {
  for (int i = 0; i < gaussian->count; i++) {
    mean_gradient[i] = 0;
    if (!is_allowed(gaussian->allowed, i)) continue;
    float z_score = (action[i] - gaussian->mean[i]) / gaussian->deviation[i];
    mean_gradient[i] = weight * z_score / gaussian->deviation[i];
    log_deviation_gradient[i] += weight * (z_score * z_score - 1) + entropy_weight;
  }
}
