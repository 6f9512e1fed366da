// The speeds of nodes: continuous ranges, and random speeds.
#pragma once

#include "sim/scenario/scenario.h"

constexpr int MAX_CONTINUOUS_SPEED_LEVELS = 3;

// Sets the levels of a group that has a `min_speed_hz`: the bounds of its range and, if it lies between them, the speed
// of least energy per cycle. They are stored in `levels`.
void set_continuous_speed_levels(NodeGroup *group, double levels[MAX_CONTINUOUS_SPEED_LEVELS]);

bool scenario_has_random_speeds(const Scenario *scenario);

// Returns `scenario` if no speed is random. Otherwise returns a shallow copy in which each node of random speed is a
// group of its own, with the speed that it has in `replication`. The same applies to the training scenario.
const Scenario *scenario_draw_speeds(Arena *arena, const Scenario *scenario, uint64_t seed, int32_t replication);
