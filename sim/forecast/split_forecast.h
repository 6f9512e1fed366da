// Forecasts a cell's uploads and its servers after one action, with max-min sharing and without new arrivals. Times
// are from now.
#pragma once

#include "sim/forecast/split_problem.h"

// All shares are 0 for the forecast without the new task.
typedef struct {
  double shares[TIER_COUNT], speeds_hz[TIER_COUNT];
  int power_level;   // an index in `power_levels`
  bool has_priority; // its uploads have a `bandwidth_share` of all that they can use, so that those without one pause
} SplitAction;

// The terms that follow from an action alone.
typedef struct {
  double compute_s[TIER_COUNT];
  double energy_cost;       // the terms of energy, cost and carbon in the reward
  double radio_s, server_s; // the seconds of the shared radio, and the core-seconds of the servers for each core
} SplitUsage;

typedef struct {
  double finish_s;
  double slack_s, exposure_s; // of its most critical part; later arrivals can delay that during `exposure_s`
  double on_time_probability;
  double value; // its reward, without energy and the delay until now
} TaskForecast;

typedef struct {
  double sent_s, start_s, computed_s, finish_s;
} PartForecast;

// Both arrays are indexed as those of the SplitProblem.
typedef struct {
  TaskForecast tasks[MAX_FORECAST_TASKS];
  PartForecast parts[MAX_FORECAST_PARTS];
  int task_count, part_count;
  double own_finish_s[TIER_COUNT]; // of the new task's parts
  double total_value;              // of all tasks
} SplitForecast;

SplitUsage split_get_usage(const SplitProblem *problem, const SplitAction *action);

// A task with the slack s is on time with the probability 1 - exp(-s / (`risk` * exposure + error)) / 2, where the
// error is that of its work. With a negative slack only that error can make it on time. It overwrites the new task's
// elements of `problem->parts`.
void split_forecast(SplitProblem *problem, const SplitAction *action, const SplitUsage *usage, double risk,
                    SplitForecast *forecast);

// Assigns the task, and tracks it. `forecast` is the last one of `problem`, and is that of `action`.
void split_apply(const SplitProblem *problem, CellTracker *tracker, const SplitAction *action,
                 const SplitForecast *forecast);
