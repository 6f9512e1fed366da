// The time over which a scenario's jobs arrive.
#pragma once

#include "sim/scenario/scenario.h"

// Returns the earlier of `duration` and `stop`; infinite without either.
double get_arrivals_end_s(const Scenario *scenario);
// Returns the time over which jobs arrive; 0 if all arrivals are listed, in which case the backlog is bounded.
double get_arrival_span_s(const Scenario *scenario);
