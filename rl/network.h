// A multilayer perceptron with ReLU between its layers, over one flat block of parameters.
// A network holds its own workspace, so one thread uses it at a time.
#pragma once

#include "rl/matrix.h"

#include <gsl/gsl_rng.h>
#include <stddef.h>

constexpr int RL_MAX_HIDDEN_LAYERS = 8;
constexpr int RL_MAX_WIDTH = 1024;
constexpr int RL_MAX_INPUTS = 16384;
constexpr int RL_MAX_OUTPUTS = 16384;

typedef struct {
  int input_count, output_count;
  int hidden_layer_count, width;
} RlShape;

typedef struct {
  int input_count, output_count;
  size_t weights, biases; // Offsets in the block. Weights are inputs x outputs.
  RlProduct forward_product, weight_gradient_product, input_gradient_product;
} RlLayer;

typedef struct {
  RlShape shape;
  int layer_count;
  RlLayer layers[RL_MAX_HIDDEN_LAYERS + 1];
  size_t parameter_count;
  float *parameters, *gradient;
  float *input_shift, *input_scale; // The first layer receives (input - shift) * scale.

  // Workspace.
  int row_count, row_capacity;
  float *activations[RL_MAX_HIDDEN_LAYERS + 2], *deltas[2], *transposed;
} RlNetwork;

[[nodiscard]] bool rl_shape_is_valid(RlShape shape);

// All weights are 0 and inputs are unscaled. Returns null if `shape` is invalid or allocation fails.
[[nodiscard]] RlNetwork *rl_network_create(RlShape shape);
void rl_network_free(RlNetwork *network);

// He initialization. Outputs start about `output_gain` times as large as the inputs.
void rl_network_randomize(RlNetwork *network, const gsl_rng *rng, float output_gain);

// Copies weights and input scaling between networks of the same shape.
void rl_network_copy(RlNetwork *destination, const RlNetwork *source);

// Scales each input to mean 0 and deviation 1 over the sample rows. A nearly constant input is only shifted.
void rl_network_fit_scaling(RlNetwork *network, const float *samples, size_t row_count);

// The same, with a factor of at most `max_scale`, which a constant input gets too.
void rl_network_fit_bounded_scaling(RlNetwork *network, const float *samples, size_t row_count, float max_scale);

[[nodiscard]] bool rl_network_is_finite(const RlNetwork *network);

// Grows the workspace, initially of one row, to `row_count` rows. Returns false if allocation fails.
[[nodiscard]] bool rl_network_reserve(RlNetwork *network, int row_count);

// Returns rows x outputs, valid until the next forward pass. Returns null if the workspace cannot grow.
const float *rl_network_forward(RlNetwork *network, const float *inputs, int row_count);

// Backpropagates `output_gradient` through the last forward pass, and accumulates into `network->gradient`.
void rl_network_backward(RlNetwork *network, const float *output_gradient);
