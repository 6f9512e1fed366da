#include "sim/study/monitor.h"

#include <math.h>
#include <time.h>

const Error interrupted_error = {ERROR_INTERRUPTED, "interrupted"};

double get_wall_time_s() {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

Monitor monitor_start(const mecsim_callbacks *callbacks) {
  double now_s = get_wall_time_s();
  return (Monitor){callbacks ? *callbacks : (mecsim_callbacks){0}, now_s, now_s};
}

bool monitor_is_due(const Monitor *monitor) {
  return get_wall_time_s() - monitor->reported_s >= MONITOR_INTERVAL_S;
}

bool monitor_report(Monitor *monitor, mecsim_progress progress) {
  progress.struct_size = sizeof progress;
  monitor->reported_s = get_wall_time_s();
  progress.elapsed_s = monitor->reported_s - monitor->started_s;
  bool has_estimate = progress.fraction > 0 && progress.elapsed_s > 0.5;
  progress.left_s = has_estimate ? progress.elapsed_s * (1 - progress.fraction) / progress.fraction : NAN;
  return !monitor->callbacks.progress || monitor->callbacks.progress(monitor->callbacks.context, &progress);
}

void monitor_report_if_due(Monitor *monitor, mecsim_progress progress) {
  if (monitor_is_due(monitor) && !monitor_report(monitor, progress)) error_raise(&interrupted_error);
}

void monitor_warn(const Monitor *monitor, const char *message) {
  if (monitor->callbacks.warning) monitor->callbacks.warning(monitor->callbacks.context, message);
}
