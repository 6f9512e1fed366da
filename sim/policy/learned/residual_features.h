// The inputs of a residual agent. They describe the cell as it would be after an action, and are all dimensionless:
// times are in units of T, the cell's running mean of `scale_s`, and rewards in units of the largest weight.
#pragma once

#include "sim/forecast/split_search.h"

// A row has the features of the action, then those of the present, then those of the scenario.
constexpr int ACTION_FEATURE_COUNT = 18;
constexpr int PRESENT_FEATURE_COUNT = 5;
constexpr int SCENARIO_FEATURE_COUNT = 12;
constexpr int VALUE_FEATURE_COUNT = ACTION_FEATURE_COUNT + PRESENT_FEATURE_COUNT + SCENARIO_FEATURE_COUNT;
constexpr int SHARE_FEATURE_COUNT = 8;
constexpr int EXOGENOUS_FEATURE_COUNT = 8;

extern const char *const value_feature_names[VALUE_FEATURE_COUNT];
extern const char *const share_feature_names[SHARE_FEATURE_COUNT];

constexpr int ARRIVAL_WINDOW_COUNT = 3;
constexpr int MAX_BUSY_DEVICES = 32;

// What the features need of a cell's past, beyond the CellTracker. Zero-initialize it at each episode, except for
// `device_count`.
typedef struct {
  double device_count;
  double last_arrival_s;
  double arrival_counts[ARRIVAL_WINDOW_COUNT]; // exponentially decayed, from the shortest window to the longest
  double elapsed_fraction;                     // of the longest window's weight, since the episode began
  int busy_count;
  struct {
    int32_t device;
    double free_s; // absolute
  } busy_devices[MAX_BUSY_DEVICES];
} CellHistory;

// The terms of a row that no action changes.
typedef struct {
  float features[PRESENT_FEATURE_COUNT + SCENARIO_FEATURE_COUNT];
  float exogenous_features[EXOGENOUS_FEATURE_COUNT]; // of the task and its arrival, which no earlier action affects
  double per_unit_s;                                 // 1 / T
  double device_backlog, device_backlog_squared;     // of the other devices
  double device_weight;
} FeatureContext;

// Counts the arrival of the task of `problem`.
void begin_feature_context(const SplitProblem *problem, CellHistory *history, FeatureContext *context);
// Records the local part of the action that was taken.
void cell_history_add_forecast(CellHistory *history, const SplitProblem *problem, const SplitForecast *forecast);

// `candidate` is the last that `search` has evaluated.
void encode_value_features(const SplitSearch *search, const SplitCandidate *candidate, const FeatureContext *context,
                           float row[VALUE_FEATURE_COUNT]);
void encode_share_features(const SplitSearch *search, const SplitCandidate *candidate, const FeatureContext *context,
                           float row[SHARE_FEATURE_COUNT]);
