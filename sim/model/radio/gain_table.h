// Tables that replace the logarithms in path loss and shadowing, for sums over many sources.
#pragma once

#include "sim/core/min_max.h"
#include "sim/scenario/scenario.h"

#include <string.h>

// The squared distance is rounded to 1/512 of itself, so the error is below 0.1% times the path loss exponent.
constexpr int PATH_GAIN_MANTISSA_BITS = 8;
constexpr int SHADOWING_QUANTILE_BITS = 14;
constexpr double MAX_SQUARED_DISTANCE_M2 = 0x1p63;

// Linear power gains.
typedef struct {
  double path_loss_exponent, shadowing_db;
  const float *path_gains;      // relative to the reference distance of 1 m
  const float *shadowing_gains; // by the high bits of coverage_hash_shadowing; NULL without shadowing
} GainTable;

const GainTable *gain_table_create(Arena *arena, const Channel *channel);

// The exponent and the high mantissa bits of `distance_m2`, which is at least 1, counted from those of 1.
static inline uint64_t get_path_gain_index(double distance_m2) {
  uint64_t bits;
  memcpy(&bits, &distance_m2, sizeof bits);
  return (bits >> (52 - PATH_GAIN_MANTISSA_BITS)) - (1023U << PATH_GAIN_MANTISSA_BITS);
}

static inline double gain_table_get_path_gain(const GainTable *table, Point station, Point device) {
  double x_m = station.x_m - device.x_m, y_m = station.y_m - device.y_m;
  double distance_m2 = min_double(max_double(x_m * x_m + y_m * y_m, 1), MAX_SQUARED_DISTANCE_M2);
  return table->path_gains[get_path_gain_index(distance_m2)];
}

static inline double gain_table_get_shadowing_gain(const GainTable *table, uint64_t hash) {
  return table->shadowing_gains[hash >> (64 - SHADOWING_QUANTILE_BITS)];
}
