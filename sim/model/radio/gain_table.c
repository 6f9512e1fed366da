#include "sim/model/radio/gain_table.h"

#include "sim/model/radio/channel.h"

static const float *create_path_gains(Arena *arena, double path_loss_exponent) {
  constexpr int STEPS_PER_OCTAVE = 1 << PATH_GAIN_MANTISSA_BITS;
  int count = (int)get_path_gain_index(MAX_SQUARED_DISTANCE_M2) + 1;
  float *gains = NEW(arena, float, count);
  for (int i = 0; i < count; i++) {
    double distance_m2 = ldexp(1 + (i % STEPS_PER_OCTAVE + 0.5) / STEPS_PER_OCTAVE, i / STEPS_PER_OCTAVE);
    gains[i] = (float)pow(distance_m2, -path_loss_exponent / 2);
  }
  return gains;
}

static const float *create_shadowing_gains(Arena *arena, const Channel *channel) {
  constexpr int COUNT = 1 << SHADOWING_QUANTILE_BITS;
  float *gains = NEW(arena, float, COUNT);
  for (int i = 0; i < COUNT; i++) gains[i] = (float)exp(channel_compute_shadowing(channel, (i + 0.5) / COUNT));
  return gains;
}

const GainTable *gain_table_create(Arena *arena, const Channel *channel) {
  GainTable *table = NEW(arena, GainTable, 1);
  *table = (GainTable){channel->path_loss_exponent, channel->shadowing_db,
                       create_path_gains(arena, channel->path_loss_exponent),
                       channel->shadowing_db > 0 ? create_shadowing_gains(arena, channel) : nullptr};
  return table;
}
