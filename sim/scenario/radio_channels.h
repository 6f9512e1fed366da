// Which cells share a channel, and what else follows from a radio's keys.
#pragma once

#include "sim/scenario/scenario.h"

constexpr int32_t MAX_CELLS_WITH_CHANNEL = 20'000;
constexpr int32_t MAX_EXACT_CHANNEL_CELLS = 2000; // memory grows with their square
// By default a channel with up to this many cells is exact, and a larger one has this tolerance.
constexpr int32_t MAX_DEFAULT_EXACT_CELLS = 100;
constexpr double DEFAULT_INTERFERENCE_TOLERANCE = 0.05;

static inline bool has_channel_number(const Channel *channel) {
  return channel->bandwidth_hz > 0 && (channel->number != NO_CHANNEL || channel->frequency_reuse);
}

// Returns the channel number of each cell, or NO_CHANNEL; NULL if no cell has one. With `frequency_reuse` the result
// depends on the positions of the stations.
const int32_t *assign_radio_channels(Arena *arena, const Scenario *scenario);

// `cell_count` is the number of cells on the channel.
static inline double get_interference_tolerance(const Channel *channel, int32_t cell_count) {
  if (channel->interference_tolerance >= 0) return channel->interference_tolerance;
  return cell_count > MAX_DEFAULT_EXACT_CELLS ? DEFAULT_INTERFERENCE_TOLERANCE : 0;
}

// The transmit power of `device` while it is attached to `cell`, which has a radio.
static inline double get_device_transmit_power_w(const Scenario *scenario, int32_t device, int32_t cell) {
  double power_w = get_node_group(scenario, device)->transmit_power_w;
  return power_w > 0 ? power_w : scenario->cells[cell].radio->channel.transmit_power_w;
}

static inline double compute_squared_distance_m2(Point a, Point b) {
  return (a.x_m - b.x_m) * (a.x_m - b.x_m) + (a.y_m - b.y_m) * (a.y_m - b.y_m);
}

static inline bool are_points_equal(Point a, Point b) {
  return a.x_m == b.x_m && a.y_m == b.y_m;
}
