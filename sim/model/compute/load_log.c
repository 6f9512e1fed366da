#include "sim/model/compute/load_log.h"

#include "sim/core/min_max.h"

#include <math.h>
#include <string.h>

constexpr int INTERVAL_COUNT = 200;
constexpr int INTERVALS_PER_DURATION = 100;
constexpr double INITIAL_INTERVAL_S = 1e-3; // if the run's length is not known

typedef struct {
  double busy_cores, queue_length, since_s; // the current values
  double busy_s[INTERVAL_COUNT], queued_s[INTERVAL_COUNT];
} LoadSeries;

struct LoadLog {
  const Clock *clock;
  const Scenario *scenario;
  LoadSeries **series; // by server; NULL until it has a record
  double interval_s;
  double observed_s[INTERVAL_COUNT]; // summed over episodes
};

LoadLog *load_log_create(const Clock *clock, const Scenario *scenario) {
  double length_s = scenario->duration_s > 0 ? min_double(scenario->duration_s, scenario->stop_s) : scenario->stop_s;
  LoadLog *log = NEW(clock->arena, LoadLog, 1);
  log->clock = clock;
  log->scenario = scenario;
  log->series = NEW(clock->arena, LoadSeries *, scenario->server_count);
  log->interval_s = isfinite(length_s) && length_s > 0 ? length_s / INTERVALS_PER_DURATION : INITIAL_INTERVAL_S;
  return log;
}

static void merge_interval_pairs(double *sums) {
  for (int i = 0; i < INTERVAL_COUNT / 2; i++) sums[i] = sums[2 * i] + sums[2 * i + 1];
  memset(sums + INTERVAL_COUNT / 2, 0, INTERVAL_COUNT / 2 * sizeof *sums);
}

static void widen_intervals(LoadLog *log, double time_s) {
  while (time_s > INTERVAL_COUNT * log->interval_s) {
    log->interval_s *= 2;
    merge_interval_pairs(log->observed_s);
    for (int32_t server = 0; server < log->scenario->server_count; server++) {
      if (!log->series[server]) continue;
      merge_interval_pairs(log->series[server]->busy_s);
      merge_interval_pairs(log->series[server]->queued_s);
    }
  }
}

static void add_span(const LoadLog *log, double *sums, double from_s, double to_s, double value) {
  if (value == 0) return;
  for (int i = (int)(from_s / log->interval_s); i < INTERVAL_COUNT && i * log->interval_s < to_s; i++)
    sums[i] += value * (min_double(to_s, (i + 1) * log->interval_s) - max_double(from_s, i * log->interval_s));
}

void load_log_record(LoadLog *log, int32_t server, double busy_cores, double queue_length) {
  if (!log->series[server]) log->series[server] = NEW(log->clock->arena, LoadSeries, 1);
  LoadSeries *series = log->series[server];
  double now_s = min_double(log->clock->now_s, log->clock->end_s);
  widen_intervals(log, now_s);
  add_span(log, series->busy_s, series->since_s, now_s, series->busy_cores);
  add_span(log, series->queued_s, series->since_s, now_s, series->queue_length);
  series->busy_cores = busy_cores;
  series->queue_length = queue_length;
  series->since_s = now_s;
}

void load_log_end_episode(LoadLog *log) {
  widen_intervals(log, log->clock->end_s);
  add_span(log, log->observed_s, 0, log->clock->end_s, 1);
}

void load_log_visit(const LoadLog *log, void (*visit)(void *context, const LoadSample *sample), void *context) {
  for (int32_t server = 0; server < log->scenario->server_count; server++) {
    const LoadSeries *series = log->series[server];
    int32_t cores = get_node_group(log->scenario, server)->cores;
    for (int i = 0; i < INTERVAL_COUNT && log->observed_s[i] > 1e-9 * log->interval_s; i++) {
      LoadSample sample = {.node = server, .time_s = i * log->interval_s};
      if (series) {
        sample.utilization = series->busy_s[i] / (log->observed_s[i] * cores);
        sample.queue_length = series->queued_s[i] / log->observed_s[i];
      }
      visit(context, &sample);
    }
  }
}
