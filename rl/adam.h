// Adam, with PyTorch's defaults, and the Huber loss.
#pragma once

#include <stddef.h>

typedef struct RlAdam RlAdam;

// Returns null if allocation fails.
[[nodiscard]] RlAdam *rl_adam_create(size_t parameter_count);
void rl_adam_free(RlAdam *adam);

// Updates `parameters` and clears `gradient`. If `max_norm` is positive, the gradient is first clipped to that norm.
// Returns false, and leaves `parameters` unchanged, if the gradient is not finite.
[[nodiscard]] bool rl_adam_step(RlAdam *adam, float *parameters, float *gradient, float learning_rate, float max_norm);

// Returns the derivative of the Huber loss, which is error^2 / 2 for |error| <= 1 and |error| - 1/2 otherwise.
static inline float rl_compute_huber_gradient(float error) {
  return error > 1 ? 1 : error < -1 ? -1 : error;
}
