#include "rl/network.h"

#include "rl/vector.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int CACHE_LINE_FLOATS = 16;

static size_t round_up_to_cache_line(size_t float_count) {
  return (float_count + CACHE_LINE_FLOATS - 1) / CACHE_LINE_FLOATS * CACHE_LINE_FLOATS;
}

static float *allocate_floats(size_t count) {
  return aligned_alloc(CACHE_LINE_FLOATS * sizeof(float), round_up_to_cache_line(count) * sizeof(float));
}

static float *allocate_from_block(float **block, size_t count) {
  float *array = *block;
  *block += round_up_to_cache_line(count);
  return array;
}

bool rl_shape_is_valid(RlShape shape) {
  return shape.input_count >= 1 && shape.input_count <= RL_MAX_INPUTS && shape.output_count >= 1 &&
         shape.output_count <= RL_MAX_OUTPUTS && shape.hidden_layer_count >= 1 &&
         shape.hidden_layer_count <= RL_MAX_HIDDEN_LAYERS && shape.width >= 1 && shape.width <= RL_MAX_WIDTH;
}

static void compute_layer_offsets(RlNetwork *network) {
  RlShape shape = network->shape;
  network->layer_count = shape.hidden_layer_count + 1;
  for (int index = 0; index < network->layer_count; index++) {
    RlLayer *layer = &network->layers[index];
    layer->input_count = index == 0 ? shape.input_count : shape.width;
    layer->output_count = index == shape.hidden_layer_count ? shape.output_count : shape.width;
    layer->weights = network->parameter_count;
    layer->biases = layer->weights + (size_t)layer->input_count * layer->output_count;
    network->parameter_count = layer->biases + layer->output_count;
    layer->forward_product = (RlProduct){.inner = layer->input_count, .column_count = layer->output_count};
    layer->weight_gradient_product =
        (RlProduct){.transposed = true, .inner = layer->input_count, .column_count = layer->output_count};
    layer->input_gradient_product = (RlProduct){.inner = layer->output_count, .column_count = layer->input_count};
  }
}

RlNetwork *rl_network_create(RlShape shape) {
  RlNetwork *network = rl_shape_is_valid(shape) ? calloc(1, sizeof *network) : nullptr;
  if (!network) return nullptr;
  network->shape = shape;
  compute_layer_offsets(network);
  size_t max_weight_count = (size_t)shape.width * (shape.output_count > shape.width ? shape.output_count : shape.width);
  size_t float_count = 2 * round_up_to_cache_line(network->parameter_count) +
                       2 * round_up_to_cache_line(shape.input_count) + max_weight_count;
  float *block = network->parameters = allocate_floats(float_count);
  if (!block || !rl_network_reserve(network, 1)) {
    rl_network_free(network);
    return nullptr;
  }
  memset(block, 0, float_count * sizeof *block);
  allocate_from_block(&block, network->parameter_count);
  network->gradient = allocate_from_block(&block, network->parameter_count);
  network->input_shift = allocate_from_block(&block, shape.input_count);
  network->input_scale = allocate_from_block(&block, shape.input_count);
  network->transposed = block;
  for (int input = 0; input < shape.input_count; input++) network->input_scale[input] = 1;
  return network;
}

void rl_network_free(RlNetwork *network) {
  if (!network) return;
  free(network->parameters);
  free(network->activations[0]);
  free(network);
}

void rl_network_randomize(RlNetwork *network, const gsl_rng *rng, float output_gain) {
  for (int index = 0; index < network->layer_count; index++) {
    const RlLayer *layer = &network->layers[index];
    double bound = (index == network->layer_count - 1 ? output_gain : M_SQRT2) * sqrt(3.0 / layer->input_count);
    for (size_t offset = layer->weights; offset < layer->biases; offset++)
      network->parameters[offset] = gsl_ran_flat(rng, -bound, bound);
    memset(network->parameters + layer->biases, 0, layer->output_count * sizeof(float));
  }
}

void rl_network_copy(RlNetwork *destination, const RlNetwork *source) {
  memcpy(destination->parameters, source->parameters, source->parameter_count * sizeof(float));
  memcpy(destination->input_shift, source->input_shift, source->shape.input_count * sizeof(float));
  memcpy(destination->input_scale, source->input_scale, source->shape.input_count * sizeof(float));
}

// A `max_scale` of 0 is no limit.
void rl_network_fit_bounded_scaling(RlNetwork *network, const float *samples, size_t row_count, float max_scale) {
  int input_count = network->shape.input_count;
  for (int input = 0; input < input_count; input++) {
    double mean = gsl_stats_float_mean(samples + input, input_count, row_count);
    double deviation = gsl_stats_float_sd_with_fixed_mean(samples + input, input_count, row_count, mean);
    network->input_shift[input] = mean;
    if (max_scale > 0)
      network->input_scale[input] = deviation * max_scale > 1 ? 1 / deviation : max_scale;
    else
      network->input_scale[input] = deviation > 1e-3 * (1 + fabs(mean)) ? 1 / deviation : 1;
  }
}

void rl_network_fit_scaling(RlNetwork *network, const float *samples, size_t row_count) {
  rl_network_fit_bounded_scaling(network, samples, row_count, 0);
}

bool rl_network_is_finite(const RlNetwork *network) {
  return isfinite(rl_sum_squares(network->parameter_count, network->parameters)) &&
         isfinite(rl_sum_squares(network->shape.input_count, network->input_shift)) &&
         isfinite(rl_sum_squares(network->shape.input_count, network->input_scale));
}

bool rl_network_reserve(RlNetwork *network, int row_count) {
  if (row_count <= network->row_capacity) return true;
  RlShape shape = network->shape;
  size_t capacity = row_count > network->row_capacity * 3LL / 2 ? row_count : network->row_capacity * 3LL / 2;
  float *block = allocate_floats(round_up_to_cache_line(capacity * shape.input_count) +
                                 round_up_to_cache_line(capacity * shape.output_count) +
                                 (shape.hidden_layer_count + 2) * round_up_to_cache_line(capacity * shape.width));
  if (!block) return false;
  free(network->activations[0]);
  network->activations[0] = allocate_from_block(&block, capacity * shape.input_count);
  for (int index = 0; index < network->layer_count; index++)
    network->activations[index + 1] = allocate_from_block(&block, capacity * network->layers[index].output_count);
  for (int index = 0; index < 2; index++) network->deltas[index] = allocate_from_block(&block, capacity * shape.width);
  network->row_capacity = capacity;
  network->row_count = 0;
  return true;
}

const float *rl_network_forward(RlNetwork *network, const float *inputs, int row_count) {
  if (!rl_network_reserve(network, row_count)) return nullptr;
  network->row_count = row_count;
  float *const *activations = network->activations;
  rl_scale_rows(row_count, network->shape.input_count, inputs, network->input_shift, network->input_scale,
                activations[0]);
  for (int index = 0; index < network->layer_count; index++) {
    RlLayer *layer = &network->layers[index];
    rl_multiply(&layer->forward_product, row_count, activations[index], network->parameters + layer->weights,
                activations[index + 1]);
    rl_activate_rows(row_count, layer->output_count, network->parameters + layer->biases,
                     index + 1 < network->layer_count ? 0 : -INFINITY, activations[index + 1]);
  }
  return activations[network->layer_count];
}

void rl_network_backward(RlNetwork *network, const float *output_gradient) {
  int row_count = network->row_count;
  const float *delta = output_gradient;
  for (int index = network->layer_count - 1; index >= 0; index--) {
    RlLayer *layer = &network->layers[index];
    rl_add_rows(row_count, layer->output_count, delta, network->gradient + layer->biases);
    rl_multiply(&layer->weight_gradient_product, row_count, network->activations[index], delta,
                network->gradient + layer->weights);
    if (index == 0) break;
    float *input_delta = network->deltas[index % 2];
    rl_transpose(layer->input_count, layer->output_count, network->parameters + layer->weights, network->transposed);
    rl_multiply(&layer->input_gradient_product, row_count, delta, network->transposed, input_delta);
    rl_relu_backward((size_t)row_count * layer->input_count, network->activations[index], input_delta);
    delta = input_delta;
  }
}
