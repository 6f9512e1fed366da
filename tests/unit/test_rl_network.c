// Networks, Adam and action distributions, against plain arithmetic and finite differences.
#include "rl/action.h"
#include "rl/adam.h"
#include "rl/index.h"
#include "rl/network.h"
#include "sim/core/random.h"
#include "tests/unit/support/check.h"

#include <gsl/gsl_randist.h>
#include <string.h>

constexpr int MAX_ROWS = 150;
constexpr int MAX_SIZE = 70;

static void fill_uniform(float *values, size_t count, const gsl_rng *rng) {
  for (size_t i = 0; i < count; i++) values[i] = gsl_ran_flat(rng, -1, 1);
}

// The sum of weights x outputs, by the definition and in double precision, with one parameter perturbed.
static double compute_reference_loss(const RlNetwork *network, const float *inputs, const float *weights, int row_count,
                                     size_t perturbed_index, double perturbation) {
  double loss = 0;
  for (int row = 0; row < row_count; row++) {
    double values[MAX_SIZE] = {0}, sums[MAX_SIZE] = {0};
    for (int i = 0; i < network->shape.input_count; i++)
      values[i] = (*inputs++ - network->input_shift[i]) * network->input_scale[i];
    for (const RlLayer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
      for (int out = 0; out < layer->output_count; out++) {
        sums[out] = 0;
        for (size_t in = 0, offset = layer->weights + out; offset < layer->biases + layer->output_count;
             in++, offset += layer->output_count)
          sums[out] += (offset < layer->biases ? values[in] : 1) *
                       (network->parameters[offset] + (offset == perturbed_index ? perturbation : 0));
      }
      for (int out = 0; out < layer->output_count; out++) values[out] = fmax(0, sums[out]);
    }
    for (int out = 0; out < network->shape.output_count; out++) loss += *weights++ * sums[out];
  }
  return loss;
}

static void check_network(RlShape shape, int row_count, const gsl_rng *rng) {
  float inputs[MAX_ROWS * MAX_SIZE] = {0}, weights[MAX_ROWS * MAX_SIZE] = {0};
  RlNetwork *network = rl_network_create(shape);
  rl_network_randomize(network, rng, 1);
  for (int i = 0; i < network->layer_count; i++)
    fill_uniform(network->parameters + network->layers[i].biases, network->layers[i].output_count, rng);
  fill_uniform(network->input_shift, shape.input_count, rng);
  fill_uniform(network->input_scale, shape.input_count, rng);
  fill_uniform(inputs, row_count * shape.input_count, rng);
  fill_uniform(weights, row_count * shape.output_count, rng);

  const float *outputs = rl_network_forward(network, inputs, row_count);
  double loss = 0;
  for (int i = 0; i < row_count * shape.output_count; i++) loss += weights[i] * outputs[i];
  assert_near(loss, compute_reference_loss(network, inputs, weights, row_count, 0, 0), 1e-4);

  rl_network_backward(network, weights);
  for (size_t offset = 0; offset < network->parameter_count; offset += 1 + network->parameter_count / 120) {
    double loss_difference = compute_reference_loss(network, inputs, weights, row_count, offset, 1e-8) -
                             compute_reference_loss(network, inputs, weights, row_count, offset, -1e-8);
    assert_near(network->gradient[offset], loss_difference / 2e-8, 2e-4);
  }
  rl_network_free(network);
}

static void test_gradients_match_finite_differences(void **) {
  Random random;
  random_seed(&random, 1);
  check_network((RlShape){9, 5, 2, 64}, 32, &random.gsl);
  check_network((RlShape){3, 1, 2, 16}, MAX_ROWS, &random.gsl);
  check_network((RlShape){1, 1, 1, 1}, 1, &random.gsl);
  for (int trial = 0; trial < 20; trial++) {
    int sizes[5], limits[5] = {20, MAX_SIZE, 3, 20, 80};
    for (int i = 0; i < 5; i++) sizes[i] = 1 + gsl_rng_uniform_int(&random.gsl, limits[i]);
    check_network((RlShape){sizes[0], sizes[1], sizes[2], sizes[3]}, sizes[4], &random.gsl);
  }
}

static void test_out_of_range_shapes_are_rejected(void **) {
  assert_null(rl_network_create((RlShape){0, 1, 1, 1}));
  assert_null(rl_network_create((RlShape){1, 1, RL_MAX_HIDDEN_LAYERS + 1, 1}));
  assert_null(rl_network_create((RlShape){1, 1, 1, RL_MAX_WIDTH + 1}));
}

static void test_scaling_only_shifts_constant_input(void **) {
  RlNetwork *network = rl_network_create((RlShape){2, 1, 1, 1});
  rl_network_fit_scaling(network, (float[]){1, 7, 5, 7}, 2);
  assert_near(network->input_shift[0], 3, 0);
  assert_near(network->input_scale[0], 0.5, 0);
  assert_near(network->input_shift[1], 7, 0);
  assert_near(network->input_scale[1], 1, 0);
  rl_network_free(network);
}

static void test_adam_matches_definition(void **) {
  RlAdam *adam = rl_adam_create(2);
  float parameters[2] = {0};
  double expected = 0, first = 0, second = 0;
  for (int step = 1; step <= 50; step++) {
    float gradient[2] = {3 * sinf(step), 4 * sinf(step)};
    double clipped_gradient = gradient[0] * fmin(1, 2 / hypotf(gradient[0], gradient[1]));
    first = 0.9 * first + 0.1 * clipped_gradient;
    second = 0.999 * second + 0.001 * clipped_gradient * clipped_gradient;
    expected -= 0.01 * first / (1 - pow(0.9, step)) / (sqrt(second / (1 - pow(0.999, step))) + 1e-8);
    assert_true(rl_adam_step(adam, parameters, gradient, 0.01F, 2));
    assert_near(parameters[0], expected, 1e-6);
    assert_near(gradient[0], 0, 0);
  }
  assert_false(rl_adam_step(adam, parameters, (float[]){1, NAN}, 0.01F, 2));
  assert_near(parameters[0], expected, 1e-6);
  rl_adam_free(adam);
}

static void test_huber_gradient_is_clamped(void **) {
  assert_near(rl_compute_huber_gradient(0.25F), 0.25, 0);
  assert_near(rl_compute_huber_gradient(3), 1, 0);
  assert_near(rl_compute_huber_gradient(-3), -1, 0);
}

// 2 log p(action 2) + 0.3 entropy, where action 1 is not allowed.
static double compute_softmax_objective(const float *logits, int perturbed_index, double perturbation) {
  double exponentials[4], sum = 0, entropy = 0;
  for (int i = 0; i < 4; i++)
    sum += exponentials[i] = i == 1 ? 0 : exp(logits[i] + (i == perturbed_index ? perturbation : 0));
  for (int i = 0; i < 4; i++) entropy -= i == 1 ? 0 : exponentials[i] / sum * log(exponentials[i] / sum);
  return 2 * log(exponentials[2] / sum) + 0.3 * entropy;
}

static void test_softmax_gradient_matches_finite_differences(void **) {
  float logits[4] = {0.3F, 90, -1, 1.2F}, gradient[4];
  float log_normalizer = rl_softmax(logits, (bool[]){true, false, true, true}, 4, gradient);
  assert_near(gradient[1], 0, 0);
  assert_near(log_normalizer, log(exp(0.3) + exp(-1) + exp(1.2)), 1e-6);
  rl_compute_softmax_gradient(logits, log_normalizer, 4, 2, 2, 0.3F, gradient);
  for (int i = 0; i < 4; i++)
    assert_near(gradient[i],
                (compute_softmax_objective(logits, i, 1e-6) - compute_softmax_objective(logits, i, -1e-6)) / 2e-6,
                1e-5);
}

// 2 log density + 0.3 entropy of one normal variate, at 0.9.
static double compute_gaussian_objective(double mean, double log_deviation) {
  return 2 * log(gsl_ran_gaussian_pdf(0.9 - mean, exp(log_deviation))) + 0.3 * log_deviation;
}

static void test_gaussian_gradient_matches_finite_differences(void **) {
  RlGaussian gaussian = {2, (float[]){0.5F, 5}, (float[]){-1, 0}, (float[]){expf(-1), 1}, (bool[]){true, false}};
  float action[2] = {0.9F, 0}, mean_gradient[2], log_deviation_gradient[2] = {0};
  assert_near(rl_gaussian_compute_log_density(&gaussian, action),
              log(gsl_ran_gaussian_pdf(0.4, exp(-1)) * sqrt(2 * M_PI)), 1e-6);
  rl_gaussian_compute_gradient(&gaussian, action, 2, 0.3F, mean_gradient, log_deviation_gradient);
  assert_near(mean_gradient[0],
              (compute_gaussian_objective(0.5 + 1e-6, -1) - compute_gaussian_objective(0.5 - 1e-6, -1)) / 2e-6, 1e-5);
  assert_near(log_deviation_gradient[0],
              (compute_gaussian_objective(0.5, -1 + 1e-6) - compute_gaussian_objective(0.5, -1 - 1e-6)) / 2e-6, 1e-5);
  assert_true(mean_gradient[1] == 0 && log_deviation_gradient[1] == 0);
}

static void test_sampling_respects_probabilities_and_masks(void **) {
  Random random;
  random_seed(&random, 2);
  const bool allowed[4] = {false, true, true, false};
  double uniform[4] = {0}, weighted[4] = {0};
  for (int draw = 0; draw < 20000; draw++) {
    uniform[rl_sample_uniform_action(&random.gsl, allowed, 4)] += 1 / 20000.0;
    weighted[rl_sample_categorical(&random.gsl, (float[]){0, 0.2F, 0.8F, 0}, 4)] += 1 / 20000.0;
  }
  assert_near(uniform[0] + uniform[3] + weighted[0] + weighted[3], 0, 0);
  assert_near(uniform[1], 0.5, 0.015);
  assert_near(weighted[1], 0.2, 0.015);
  assert_int_equal(rl_argmax((float[]){9, 1, 2, 9}, allowed, 4), 2);
  assert_int_equal(rl_argmax((float[]){NAN, NAN, NAN, NAN}, allowed, 4), 1);
}

static void test_index_matches_array(void **) {
  Random random;
  random_seed(&random, 3);
  RlIndex index = {0};
  int64_t positions[300];
  memset(positions, 0xff, sizeof positions);
  for (int iteration = 0; iteration < 50000; iteration++) {
    int slot = gsl_rng_uniform_int(&random.gsl, 300);
    int64_t key = (int64_t)hash_mix(0, slot);
    bool is_insertion = gsl_rng_uniform(&random.gsl) < 0.5;
    assert_true(is_insertion ? rl_index_put(&index, key, iteration) : rl_index_remove(&index, key) == positions[slot]);
    positions[slot] = is_insertion ? iteration : -1;
  }
  rl_index_release(&index);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_gradients_match_finite_differences),
      cmocka_unit_test(test_out_of_range_shapes_are_rejected),
      cmocka_unit_test(test_scaling_only_shifts_constant_input),
      cmocka_unit_test(test_adam_matches_definition),
      cmocka_unit_test(test_huber_gradient_is_clamped),
      cmocka_unit_test(test_softmax_gradient_matches_finite_differences),
      cmocka_unit_test(test_gaussian_gradient_matches_finite_differences),
      cmocka_unit_test(test_sampling_respects_probabilities_and_masks),
      cmocka_unit_test(test_index_matches_array),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
