#include "sim/scenario/series.h"

#include <math.h>

// Returns the last point whose time, or else whose integral, is at most `limit`.
static const SeriesPoint *find_point(const TimeSeries *series, bool is_time, double limit) {
  int32_t low = 0, high = series->count;
  while (high - low > 1) {
    int32_t middle = low + (high - low) / 2;
    *((is_time ? series->points[middle].time_s : series->points[middle].integral) <= limit ? &low : &high) = middle;
  }
  return &series->points[low];
}

static double integrate_first_period(const TimeSeries *series, double time_s) {
  const SeriesPoint *point = find_point(series, true, time_s);
  return point->value > 0 ? point->integral + point->value * (time_s - point->time_s) : point->integral;
}

double series_integrate(const TimeSeries *series, double time_s) {
  if (time_s < series->period_s || !series->period_s || !series->max_value)
    return integrate_first_period(series, time_s);
  if (isinf(time_s)) return INFINITY;
  double period_count = floor(time_s / series->period_s);
  return period_count * integrate_first_period(series, series->period_s) +
         integrate_first_period(series, fmax(0, time_s - period_count * series->period_s));
}

double series_invert_integral(const TimeSeries *series, double integral) {
  if (!series->max_value) return INFINITY;
  double start_s = 0;
  if (series->period_s) {
    double period_integral = integrate_first_period(series, series->period_s);
    double remainder = fmod(integral, period_integral);
    start_s = round((integral - remainder) / period_integral) * series->period_s;
    integral = remainder;
  }
  const SeriesPoint *point = find_point(series, false, integral);
  return point->value > 0 ? start_s + point->time_s + (integral - point->integral) / point->value : INFINITY;
}

double series_get_value(const TimeSeries *series, double time_s) {
  return find_point(series, true, series->period_s ? fmod(time_s, series->period_s) : time_s)->value;
}

double series_get_next_time_s(const TimeSeries *series, double time_s) {
  if (series->count < 2) return INFINITY;
  double start_s = series->period_s ? floor(time_s / series->period_s) * series->period_s : 0;
  const SeriesPoint *point = find_point(series, true, time_s - start_s);
  while (start_s + point->time_s <= time_s) {
    if (++point < series->points + series->count) continue;
    if (!series->period_s) return INFINITY;
    point = series->points;
    start_s += series->period_s;
  }
  return start_s + point->time_s;
}
