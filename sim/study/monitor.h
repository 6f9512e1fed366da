// Reports the progress of a long call to the library's caller, which can request a stop.
#pragma once

#include "sim/core/error.h"
#include "sim/mecsim.h"

constexpr double MONITOR_INTERVAL_S = 0.1;

typedef struct {
  mecsim_callbacks callbacks;
  double started_s, reported_s;
} Monitor;

// Returns the time on the monotonic clock.
double get_wall_time_s();

// `callbacks` may be NULL.
Monitor monitor_start(const mecsim_callbacks *callbacks);
bool monitor_is_due(const Monitor *monitor);
// Sets `elapsed_s` and `left_s`, and invokes the progress callback. Returns false if it requests a stop.
bool monitor_report(Monitor *monitor, mecsim_progress progress);
// Reports if MONITOR_INTERVAL_S has passed, and raises ERROR_INTERRUPTED on a stop request.
void monitor_report_if_due(Monitor *monitor, mecsim_progress progress);
void monitor_warn(const Monitor *monitor, const char *message);

extern const Error interrupted_error;
