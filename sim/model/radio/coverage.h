// Base stations: path loss and shadowing, and the search for the station that serves a position.
#pragma once

#include "sim/scenario/scenario.h"

typedef struct Coverage Coverage;

typedef struct {
  int32_t cell;       // NO_CELL out of coverage
  float max_radius_m; // the repair of a station that is farther away would not change `cell`
} Association;

typedef struct {
  Point low, high;
} Rectangle;

Coverage *coverage_create(Arena *arena, const Scenario *scenario);
// Draws the shadowing of the episode, and sets every station up.
void coverage_begin_episode(Coverage *coverage, EpisodeSeed episode_seed);

// Whether some station has every position in range.
bool coverage_is_unlimited(const Coverage *coverage);

// In both, `cell` must have a radio.
void coverage_set_station_down(Coverage *coverage, int32_t cell, bool is_down);
// Path loss and shadowing in nepers, relative to the reference distance of 1 m.
double coverage_compute_gain(const Coverage *coverage, int32_t cell, Point position);
// The random bits that select that shadowing; see hash_to_open_unit_interval.
uint64_t coverage_hash_shadowing(const Coverage *coverage, int32_t cell, Point position);

// The strongest station that is up and in range. `serving_cell`, which may be NO_CELL, is favoured by the
// handover hysteresis.
Association coverage_find_best_station(const Coverage *coverage, Point position, int32_t serving_cell);
// The strongest station, whatever its range or state; cell 0 if no cell has a radio.
int32_t coverage_find_strongest_station(const Coverage *coverage, Point position);
