// The integral of a piecewise constant value over simulated time.
#pragma once

#include "sim/core/clock.h"

// All zeros is the value 0 from time 0. A stalled episode ends before the time that the clock has reached, so the
// integral up to `clock->end_s` is kept as well.
typedef struct {
  double total, value, since_s, total_at_end;
} TimeIntegral;

static inline double time_integral_get_at_end(const TimeIntegral *integral, const Clock *clock) {
  if (integral->since_s > clock->end_s) return integral->total_at_end;
  return integral->total + integral->value * (clock->end_s - integral->since_s);
}

static inline void time_integral_set_value(TimeIntegral *integral, const Clock *clock, double value) {
  *integral = (TimeIntegral){.total = integral->total + integral->value * (clock->now_s - integral->since_s),
                             .total_at_end = time_integral_get_at_end(integral, clock),
                             .value = value,
                             .since_s = clock->now_s};
}

// Discards what has accumulated, and continues from now with `value`.
static inline void time_integral_reset(TimeIntegral *integral, const Clock *clock, double value) {
  *integral = (TimeIntegral){.value = value, .since_s = clock->now_s};
}
