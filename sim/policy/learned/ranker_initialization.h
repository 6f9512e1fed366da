// The ranker's initial network. Two hidden units reproduce a linear rule exactly; the others have random input weights
// and zero output weights.
#pragma once

#include "rl/network.h"
#include "sim/environment/pair_features.h"

// Zero-initialize it.
typedef struct {
  double count, sums[PAIR_FEATURE_COUNT], squares[PAIR_FEATURE_COUNT];
} FeatureMoments;

void feature_moments_add_rows(FeatureMoments *moments, const float *rows, int count);

// For a network of one hidden layer, at least 2 wide, whose weights are all 0.
void ranker_imitate_rule(RlNetwork *network);

// Standardizes the inputs without changing any score, and randomizes the other hidden units. Sets the `deviations` of
// each parameter's perturbation: `noise`, or 0 for the weights of a constant feature.
void ranker_initialize_training(RlNetwork *network, const FeatureMoments *moments, const gsl_rng *rng, float noise,
                                float *deviations);
