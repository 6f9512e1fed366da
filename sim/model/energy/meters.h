// The energy that nodes use: the cost of a computation, and a meter for each node.
#pragma once

#include "sim/scenario/scenario.h"

// The energy, above idle power, of computing `cycles` on an input of `size_bits` at `speed_hz`.
static inline double energy_compute_dynamic_j(const NodeGroup *group, double size_bits, double cycles,
                                              double speed_hz) {
  double cycle_j = group->energy_j_per_cycle + group->capacitance * speed_hz * speed_hz;
  double extra_w = group->busy_power_w - group->idle_power_w;
  if (extra_w != 0) cycle_j += extra_w / (group->cores * speed_hz);
  return size_bits * group->energy_j_per_bit + cycles * cycle_j;
}

// Dynamic energy only.
typedef struct {
  double episode_j, total_j;
} EnergyMeter;

// Read-only outside this module.
typedef struct {
  Arena *arena;
  const Scenario *scenario;
  bool has_dynamic_energy;    // false if every computation costs 0 J
  EnergyMeter *by_node;       // NULL unless `has_dynamic_energy`
  LIST(int32_t) active_nodes; // includes each node whose `episode_j` is not 0
} EnergyMeters;

void energy_meters_create(EnergyMeters *meters, Arena *arena, const Scenario *scenario);
// `energy_j` may be negative, to discount energy that was used before a reset and is added later.
void energy_meters_add(EnergyMeters *meters, int32_t node, double energy_j);
// Discards the readings of this episode.
void energy_meters_reset(EnergyMeters *meters);
// Moves the readings of this episode to the totals.
void energy_meters_end_episode(EnergyMeters *meters);
// The node's dynamic energy over finished episodes, plus its idle power for `uptime_s`.
double energy_meters_get_total_j(const EnergyMeters *meters, int32_t node, double uptime_s);
