// Random positions of stations and devices.
#pragma once

#include "sim/scenario/scenario.h"

// Writes `layout->count` points, which depend on `seed`, `replication` and `layout` alone.
void layout_draw_points(const RandomLayout *layout, uint64_t seed, int32_t replication, Point *points);

// Returns a shallow copy of `scenario` in which each of its `random_layouts` has the positions of `replication`.
const Scenario *layout_draw_scenario(Arena *arena, const Scenario *scenario, uint64_t seed, int32_t replication);
