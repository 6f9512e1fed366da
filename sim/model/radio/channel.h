// The capacity of a radio channel. Gains are in nepers: natural logarithms of power ratios.
#pragma once

#include "sim/scenario/scenario.h"

#include <math.h>

constexpr double NEPERS_PER_DB = M_LN10 / 10;
constexpr int MAX_SHADOWING_DEVIATIONS = 3;

// Variates that belong to a position or a time come from a hash, so they do not depend on the order of queries.
static inline double hash_to_open_unit_interval(uint64_t hash) {
  return ((double)(hash >> 12) + 0.5) * 0x1p-52;
}

// The fading gain that `hash` selects. `channel` has fading.
double channel_draw_fading_gain(const Channel *channel, uint64_t hash);
// The shadowing gain at `quantile` of its distribution.
double channel_compute_shadowing(const Channel *channel, double quantile);
// The ratio of received to transmitted power. `gain` is relative to the reference distance of 1 m.
double channel_compute_linear_gain(const Channel *channel, double gain);
// The Shannon capacity at the linear `sinr`, at most the link's rate.
double channel_compute_rate_bps(const LinkSpec *radio, Direction direction, double sinr);
// An upper bound of the rate on `radio` of any transmitter with `power_w`.
double channel_compute_peak_rate_bps(const LinkSpec *radio, Direction direction, double power_w);

// The device's for UP, the station's for DOWN.
static inline double channel_get_transmit_power_w(const Channel *channel, Direction direction) {
  return direction == UP ? channel->transmit_power_w : channel->station_power_w;
}
