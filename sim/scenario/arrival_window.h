// When a workload's sources may have arrivals, and how many they are expected to have.
#pragma once

#include "sim/core/clock.h"
#include "sim/scenario/arrival_span.h"

// The bounds that arrival times are compared with allow for rounding: 3 x 0.3 s is just under 0.9 s, and must not
// count as before it.
typedef struct {
  double start_s;
  double min_s, end_s; // `min_s` is inclusive and `end_s` exclusive
} TimeWindow;

// Returns the track of a device that does not exist throughout, and NULL for any other source.
const Track *find_presence_track(const Scenario *scenario, int32_t source);
// Combines the end of arrivals, `start_time` and `end_time` and, unless `source` is CONTROLLER, its presence.
TimeWindow get_arrival_window(const Scenario *scenario, const Arrivals *arrivals, int32_t source);

// Returns the expected arrivals of one source in an episode, if they do not come from a trace. For a closed loop it is
// an upper bound, which takes the delay of a job as 0.
double estimate_source_job_count(const Scenario *scenario, const Arrivals *arrivals, int32_t source);
// The sum over the workload's sources; for a trace, its rows in the episode.
double estimate_job_count(const Scenario *scenario, const Workload *workload);
