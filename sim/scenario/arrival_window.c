#include "sim/scenario/arrival_window.h"

#include <math.h>

const Track *find_presence_track(const Scenario *scenario, int32_t source) {
  if (source < scenario->server_count || !scenario->has_positions) return nullptr;
  const Movement *movement = &get_node_group(scenario, source)->movement;
  const Track *track = movement->kind == MOVEMENT_TRACKS ? &movement->tracks[scenario->nodes[source].member] : nullptr;
  return track && isfinite(track->exit_s) ? track : nullptr;
}

TimeWindow get_arrival_window(const Scenario *scenario, const Arrivals *arrivals, int32_t source) {
  TimeWindow window = {.start_s = arrivals->start_s, .end_s = fmin(arrivals->end_s, get_arrivals_end_s(scenario))};
  window.end_s *= 1 - TIME_TOLERANCE;
  const Track *track = find_presence_track(scenario, source);
  if (track) {
    window.start_s = fmax(window.start_s, track->entry_s);
    window.end_s = fmin(window.end_s, nextafter(track->exit_s * (1 + TIME_TOLERANCE), INFINITY));
  }
  window.min_s = window.start_s * (1 - TIME_TOLERANCE);
  return window;
}

static double count_periods(const Arrivals *arrivals, TimeWindow window) {
  if (isnan(arrivals->phase_s)) return (window.end_s - window.start_s) / arrivals->period_s;
  return fmax(0, ceil((window.end_s - arrivals->phase_s) / arrivals->period_s)) -
         fmax(0, ceil((window.min_s - arrivals->phase_s) / arrivals->period_s));
}

double estimate_source_job_count(const Scenario *scenario, const Arrivals *arrivals, int32_t source) {
  TimeWindow window = get_arrival_window(scenario, arrivals, source);
  double span_s = window.end_s - window.start_s, count = 0;
  if (span_s <= 0) return 0;
  const TimeSeries *profile = &arrivals->rate_profile;
  switch (arrivals->kind) {
  case ARRIVALS_POISSON:
    count = profile->count ? series_integrate(profile, window.end_s) - series_integrate(profile, window.start_s)
                           : arrivals->rate_per_s * span_s;
    break;
  case ARRIVALS_PERIODIC: count = arrivals->probability * count_periods(arrivals, window); break;
  case ARRIVALS_RENEWAL: count = span_s / distribution_get_mean(&arrivals->interval_s); break;
  case ARRIVALS_CLOSED_LOOP: return span_s / distribution_get_mean(&arrivals->think_time_s);
  default:
    for (int32_t i = 0; i < arrivals->count; i++)
      count += arrivals->times_s[i] >= window.min_s && arrivals->times_s[i] < window.end_s;
  }
  if (!arrivals->has_on_off) return count;
  double on_s = distribution_get_mean(&arrivals->on_time_s);
  return count * on_s / (on_s + distribution_get_mean(&arrivals->off_time_s));
}

double estimate_job_count(const Scenario *scenario, const Workload *workload) {
  const Arrivals *arrivals = &workload->arrivals;
  if (arrivals->kind == ARRIVALS_TRACE) return (double)(arrivals->trace.end_row - arrivals->trace.first_row);
  if (!arrivals->has_presence)
    return workload->source_count * estimate_source_job_count(scenario, arrivals, CONTROLLER);
  double count = 0;
  for (int32_t i = 0; i < workload->source_count; i++)
    count += estimate_source_job_count(scenario, arrivals, workload->sources[i]);
  return count;
}
