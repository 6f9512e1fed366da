// The trajectory of one moving device: straight segments between waypoints.
#pragma once

#include "sim/model/radio/coverage.h"

typedef struct {
  int32_t node;
  const Movement *movement;
  const Track *track; // NULL for random waypoint
  uint64_t seed;
  double start_s; // of the first segment; at most 0
  Waypoint from, to;
  int64_t segment_count; // begun so far
  int64_t position_tick; // of its device's cached position
  int64_t paused_tick;   // the last tick before its device was paused
} MobilityState;

// `node` is a device whose group has a movement.
MobilityState mobility_create(const Scenario *scenario, int32_t node);
// Restarts at `start_s` from the first waypoint of the track or, if there is none, from `position`.
void mobility_begin_episode(MobilityState *state, uint64_t seed, Point position);
// Returns the position at `time_s`, which must not decrease within an episode.
Point mobility_advance(MobilityState *state, double time_s);
// Call after mobility_advance has returned `position`. Before the resulting time, the device stays at `position` or in
// the interior of `area`.
double mobility_find_exit_s(const MobilityState *state, Point position, Rectangle area);
// Advances towards `time_s` by a bounded number of segments. Returns true if mobility_advance has none left to skip.
[[nodiscard]] bool mobility_skip_segments(MobilityState *state, double time_s);
// The time of the last waypoint of the track; 0 if there is none.
double mobility_get_track_end_s(const MobilityState *state);
