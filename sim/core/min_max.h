// Unlike fmin and fmax, these are single instructions. They are not for NaN.
#pragma once

static inline double min_double(double a, double b) {
  return a < b ? a : b;
}

static inline double max_double(double a, double b) {
  return a > b ? a : b;
}
