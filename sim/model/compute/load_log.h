// Each server's busy cores and queue length over time, in a bounded number of intervals that widen as a run grows.
#pragma once

#include "sim/core/clock.h"
#include "sim/scenario/scenario.h"

// Means over one interval and over the episodes. A run has at most 200 intervals, all of one length.
typedef struct {
  int32_t node;
  double time_s; // the interval's start
  double utilization, queue_length;
} LoadSample;

typedef struct LoadLog LoadLog;

LoadLog *load_log_create(const Clock *clock, const Scenario *scenario);
// The values hold from now until the next call for `server`.
void load_log_record(LoadLog *log, int32_t server, double busy_cores, double queue_length);
void load_log_end_episode(LoadLog *log);
// By server, then by time.
void load_log_visit(const LoadLog *log, void (*visit)(void *context, const LoadSample *sample), void *context);
