// A piecewise constant function of episode time.
#pragma once

#include <stdint.h>

typedef struct {
  double time_s, value;
  double integral; // of the series, from 0 to `time_s`
} SeriesPoint;

// Each value holds until the next point. Times ascend strictly, from 0. No value is negative.
typedef struct {
  const SeriesPoint *points;
  int32_t count;   // 0 if there is no series
  double period_s; // the repetition period, greater than the last time; 0 keeps the last value
  double max_value;
} TimeSeries;

// Returns the integral from 0 to `time_s`, which may be infinite.
double series_integrate(const TimeSeries *series, double time_s);
// Returns the last time at which the integral is at most `integral`; infinite if it never exceeds that.
double series_invert_integral(const TimeSeries *series, double integral);
// `series` has points.
double series_get_value(const TimeSeries *series, double time_s);
// Returns the time of the first point after `time_s`, with repetitions; infinite if there is none.
double series_get_next_time_s(const TimeSeries *series, double time_s);
