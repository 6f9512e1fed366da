// The alternating on and off periods of one source. They depend only on its seed, whatever the times at which they are
// queried.
#pragma once

#include "sim/scenario/scenario.h"

typedef struct {
  uint64_t seed;
  int64_t period_count;
  double end_s; // of the current period
  bool is_on;
} OnOffState;

// Starts in the stationary state at `start_s`.
OnOffState on_off_create(const Arrivals *arrivals, uint64_t seed, double start_s);
// Returns the first time from `time_s` on at which the source is on. `time_s` must not decrease between calls.
double on_off_find_active_s(OnOffState *state, const Arrivals *arrivals, double time_s);

// Draws the time from a random instant to the next event of a stationary renewal process with these intervals.
double draw_residual_time_s(const Distribution *interval_s, Random *random);
