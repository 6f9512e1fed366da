#include "rl/vector.h"

#include <math.h>

// The loader selects a clone for the CPU, before ThreadSanitizer is initialized. Builds with clang need no clones.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif
#define SIMD_FOR(index, count) _Pragma("omp simd") for (size_t index = 0; index < (size_t)(count); index++)

VECTORIZED void rl_scale_rows(int row_count, int width, const float *source, const float *shift, const float *scale,
                              float *destination) {
  for (int row = 0; row < row_count; row++, source += width, destination += width) {
    SIMD_FOR(i, width) destination[i] = (source[i] - shift[i]) * scale[i];
  }
}

VECTORIZED void rl_dot_rows(int row_count, int width, const float *source, const float *weights, float *destination) {
  typedef float FloatVector __attribute__((vector_size(32), aligned(sizeof(float)), may_alias));
  for (int row = 0; row < row_count; row++, source += width) {
    FloatVector even = {0}, odd = {0};
    int i = 0;
    for (; i + 16 <= width; i += 16) {
      even += *(const FloatVector *)(source + i) * *(const FloatVector *)(weights + i);
      odd += *(const FloatVector *)(source + i + 8) * *(const FloatVector *)(weights + i + 8);
    }
    even += odd;
    even += __builtin_shufflevector(even, even, 4, 5, 6, 7, 0, 1, 2, 3);
    even += __builtin_shufflevector(even, even, 2, 3, 0, 1, 6, 7, 4, 5);
    float sum = even[0] + even[1];
    for (; i < width; i++) sum += source[i] * weights[i];
    destination[row] = sum;
  }
}

// NaN passes through, so that a diverged network shows in its outputs.
static inline float clamp_below(float sum, float min_value) {
  return min_value > sum ? min_value : sum;
}

// Uses tiles of a fixed width, whose biases stay in registers.
VECTORIZED void rl_activate_rows(int row_count, int width, const float *restrict biases, float min_value,
                                 float *restrict values) {
  constexpr int TILE_WIDTH = 32;
  size_t stride = width, count = row_count * stride, first = 0;
  for (; first + TILE_WIDTH <= stride; first += TILE_WIDTH)
    for (size_t offset = first; offset < count; offset += stride) {
      SIMD_FOR(i, TILE_WIDTH) values[offset + i] = clamp_below(values[offset + i] + biases[first + i], min_value);
    }
  for (size_t offset = first; offset < count && first < stride; offset += stride) {
    SIMD_FOR(i, stride - first) values[offset + i] = clamp_below(values[offset + i] + biases[first + i], min_value);
  }
}

VECTORIZED void rl_add_rows(int row_count, int width, const float *source, float *sum) {
  size_t stride = width;
  for (; row_count >= 4; row_count -= 4, source += 4 * stride) {
    SIMD_FOR(i, width) sum[i] += (source[i] + source[stride + i]) + (source[2 * stride + i] + source[3 * stride + i]);
  }
  for (; row_count > 0; row_count--, source += stride) {
    SIMD_FOR(i, width) sum[i] += source[i];
  }
}

VECTORIZED void rl_relu_backward(size_t count, const float *activations, float *gradient) {
  SIMD_FOR(i, count) {
    float output_gradient = gradient[i];
    gradient[i] = activations[i] > 0 ? output_gradient : 0;
  }
}

VECTORIZED float rl_sum_squares(size_t count, const float *values) {
  constexpr int LANES = 32;
  float lanes[LANES] = {0}, sum = 0;
  for (; count >= LANES; count -= LANES, values += LANES) {
    SIMD_FOR(i, LANES) lanes[i] += values[i] * values[i];
  }
  for (size_t i = 0; i < count; i++) sum += values[i] * values[i];
  for (int i = 0; i < LANES; i++) sum += lanes[i];
  return sum;
}

VECTORIZED void rl_adam_update(size_t count, RlAdamFactors factors, float *parameters, float *gradient,
                               float *first_moments, float *second_moments) {
  // The moments of an inactive unit decay toward 0. They are clamped to avoid denormal numbers, which are slow.
  constexpr float min_moment = 1e-30F;
  SIMD_FOR(i, count) {
    float scaled_gradient = gradient[i] * factors.gradient_scale;
    float mean = factors.first_decay * first_moments[i] + (1 - factors.first_decay) * scaled_gradient;
    float square =
        factors.second_decay * second_moments[i] + (1 - factors.second_decay) * scaled_gradient * scaled_gradient;
    mean = fabsf(mean) < min_moment ? 0 : mean;
    square = square < min_moment ? min_moment : square;
    first_moments[i] = mean;
    second_moments[i] = square;
    parameters[i] -= factors.step * mean / (sqrtf(square) + factors.epsilon);
    gradient[i] = 0;
  }
}
