// The hot elementwise loops. Each gives bit-identical results at every SIMD width.
#pragma once

#include <stddef.h>

// destination = (source - shift) * scale, on each row.
void rl_scale_rows(int row_count, int width, const float *source, const float *shift, const float *scale,
                   float *destination);
void rl_dot_rows(int row_count, int width, const float *source, const float *weights, float *destination);
// values = max(values + biases, min_value), on each row.
void rl_activate_rows(int row_count, int width, const float *biases, float min_value, float *values);
void rl_add_rows(int row_count, int width, const float *source, float *sum);
void rl_relu_backward(size_t count, const float *activations, float *gradient);
float rl_sum_squares(size_t count, const float *values);

typedef struct {
  float gradient_scale, first_decay, second_decay, step, epsilon;
} RlAdamFactors;

// Also clears the gradient.
void rl_adam_update(size_t count, RlAdamFactors factors, float *parameters, float *gradient, float *first_moments,
                    float *second_moments);
