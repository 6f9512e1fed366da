// Antithetic evolution strategies. A network is evaluated with its parameters perturbed by plus and minus a random
// direction, on the same random seed, and Adam ascends the estimated gradient. It needs no per-decision reward.
#pragma once

#include "rl/learner.h"
#include "rl/network.h"

typedef struct RlEvolution RlEvolution;

// `network` is trained in place, and must outlive the result. `deviations` is the perturbation size of each parameter;
// 0 freezes it. Returns null if allocation fails.
[[nodiscard]] RlEvolution *rl_evolution_create(RlNetwork *network, const float *deviations);
void rl_evolution_free(RlEvolution *evolution);

// Fills `direction`, which has one element for each parameter.
void rl_evolution_sample_direction(const RlEvolution *evolution, const gsl_rng *rng, float *direction);
// Returns a copy of the network perturbed by `sign` * `direction`, valid until the next call.
RlNetwork *rl_evolution_perturb_network(RlEvolution *evolution, const float *direction, float sign);
// `gain` is the reward with sign 1 minus that with sign -1.
void rl_evolution_record_gain(RlEvolution *evolution, const float *direction, double gain);
// Updates the network from the gains recorded since the last step.
void rl_evolution_update_network(RlEvolution *evolution, float learning_rate);

RlStatus rl_evolution_get_status(const RlEvolution *evolution);
