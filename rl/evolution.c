#include "rl/evolution.h"

#include "rl/adam.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int SIGNS_PER_DRAW = 16;

struct RlEvolution {
  RlNetwork *network, *perturbed_network;
  RlAdam *adam;
  double squared_gain_sum;
  RlStatus status;
  float deviations[];
};

RlEvolution *rl_evolution_create(RlNetwork *network, const float *deviations) {
  size_t bytes = network->parameter_count * sizeof *deviations;
  RlEvolution *evolution = calloc(1, sizeof *evolution + bytes);
  if (!evolution) return nullptr;
  memcpy(evolution->deviations, deviations, bytes);
  evolution->network = network;
  evolution->perturbed_network = rl_network_create(network->shape);
  evolution->adam = rl_adam_create(network->parameter_count);
  if (evolution->perturbed_network && evolution->adam) return evolution;
  rl_evolution_free(evolution);
  return nullptr;
}

void rl_evolution_free(RlEvolution *evolution) {
  if (!evolution) return;
  rl_network_free(evolution->perturbed_network);
  rl_adam_free(evolution->adam);
  free(evolution);
}

// Random signs estimate the gradient as well as normal variates do, and cost one bit each.
void rl_evolution_sample_direction(const RlEvolution *evolution, const gsl_rng *rng, float *direction) {
  unsigned long bits = 0;
  for (size_t i = 0; i < evolution->network->parameter_count; i++, bits >>= 1) {
    if (i % SIGNS_PER_DRAW == 0) bits = gsl_rng_uniform_int(rng, 1UL << SIGNS_PER_DRAW);
    direction[i] = evolution->deviations[i] * (float)(2 * (int)(bits & 1) - 1);
  }
}

RlNetwork *rl_evolution_perturb_network(RlEvolution *evolution, const float *direction, float sign) {
  RlNetwork *perturbed_network = evolution->perturbed_network;
  rl_network_copy(perturbed_network, evolution->network);
  for (size_t i = 0; i < perturbed_network->parameter_count; i++)
    perturbed_network->parameters[i] += sign * direction[i];
  return perturbed_network;
}

void rl_evolution_record_gain(RlEvolution *evolution, const float *direction, double gain) {
  RlNetwork *network = evolution->network;
  if (gain == 0) return;
  evolution->squared_gain_sum += gain * gain;
  for (size_t i = 0; i < network->parameter_count; i++) network->gradient[i] -= (float)gain * direction[i];
}

// Normalizes the step's gains to unit length, so that an outlier cannot dominate Adam's moments.
void rl_evolution_update_network(RlEvolution *evolution, float learning_rate) {
  RlNetwork *network = evolution->network;
  if (evolution->status != RL_OK || evolution->squared_gain_sum == 0) return;
  double scale = 1 / sqrt(evolution->squared_gain_sum);
  evolution->squared_gain_sum = 0;
  for (size_t i = 0; i < network->parameter_count; i++) network->gradient[i] = (float)(network->gradient[i] * scale);
  if (!rl_adam_step(evolution->adam, network->parameters, network->gradient, learning_rate, 0))
    evolution->status = RL_DIVERGED;
}

RlStatus rl_evolution_get_status(const RlEvolution *evolution) {
  return evolution->status;
}
