#include "rl/adam.h"

#include "rl/vector.h"

#include <math.h>
#include <stdlib.h>

constexpr double FIRST_DECAY = 0.9;
constexpr double SECOND_DECAY = 0.999;
constexpr double EPSILON = 1e-8;

struct RlAdam {
  size_t count;
  double first_correction, second_correction; // the bias corrections, 1 - decay^steps
  float moments[];
};

RlAdam *rl_adam_create(size_t parameter_count) {
  RlAdam *adam = calloc(1, sizeof *adam + 2 * parameter_count * sizeof(float));
  if (adam) adam->count = parameter_count;
  return adam;
}

void rl_adam_free(RlAdam *adam) {
  free(adam);
}

bool rl_adam_step(RlAdam *adam, float *parameters, float *gradient, float learning_rate, float max_norm) {
  float norm = sqrtf(rl_sum_squares(adam->count, gradient));
  if (!isfinite(norm)) return false;
  adam->first_correction += (1 - FIRST_DECAY) * (1 - adam->first_correction);
  adam->second_correction += (1 - SECOND_DECAY) * (1 - adam->second_correction);
  double sqrt_second_correction = sqrt(adam->second_correction);
  RlAdamFactors factors = {.gradient_scale = max_norm > 0 && norm > max_norm ? max_norm / norm : 1,
                           .first_decay = FIRST_DECAY,
                           .second_decay = SECOND_DECAY,
                           .step = learning_rate * sqrt_second_correction / adam->first_correction,
                           .epsilon = EPSILON * sqrt_second_correction};
  rl_adam_update(adam->count, factors, parameters, gradient, adam->moments, adam->moments + adam->count);
  return true;
}
