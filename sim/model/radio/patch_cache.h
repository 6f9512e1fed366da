// The stations that can serve each square of constant shadowing. With them, attaching a moving device takes a few
// comparisons, and gives an area in which it needs no further update.
#pragma once

#include "sim/model/radio/coverage.h"

typedef struct PatchCache PatchCache;

// `coverage` and `moving_device_count` only select its size.
PatchCache *patch_cache_create(Arena *arena, const Coverage *coverage, int32_t moving_device_count);
// Call when the shadowing or the positions of the stations have changed. A fault does not affect it.
void patch_cache_clear(PatchCache *cache);

// As coverage_find_best_station. While no station fails or is repaired, a device that the result serves keeps that cell
// throughout the interior of `stable_area`, which may be empty.
Association patch_cache_find_best_station(PatchCache *cache, const Coverage *coverage, Point position,
                                          int32_t serving_cell, Rectangle *stable_area);
