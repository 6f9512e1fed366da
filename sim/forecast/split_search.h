// Searches the actions of a SplitProblem for the highest score: the forecast gain in reward, minus a charge for the
// resources that later tasks will lack.
#pragma once

#include "sim/forecast/split_forecast.h"

constexpr double DEFAULT_PRICE = 0.1;
constexpr double DEFAULT_RISK = 0.2;

#define UPLOAD_PRIORITY_HELP "An upload may take a bandwidth_share that pauses earlier uploads. Ignored on ns-3"

typedef struct {
  double risk; // as in split_forecast
  double radio_price_per_s, server_price_per_s, local_price_per_s;
  bool counts_earlier_tasks; // the gain includes the change of their forecast rewards
  bool uses_priority;        // search actions that have it, where the problem allows that
} SplitScoring;

typedef struct {
  SplitAction action;
  SplitUsage usage;
  double score;
  double charge; // the prices' part of it, negated
} SplitCandidate;

// A variant is a set of tiers, with or without priority, at one class of the device's speed levels.
constexpr int MAX_SPEED_CLASSES = 4;
constexpr int MAX_SPLIT_CANDIDATES = TIER_SET_COUNT * 2 * MAX_SPEED_CLASSES;

// The actions that a search may return.
typedef enum { SPLITS_ANY, SPLITS_ALL_TIERS, SPLITS_ONE_TIER } SplitSpace;

typedef struct {
  SplitProblem *problem;
  SplitScoring scoring;
  SplitSpace space;
  SplitForecast baseline; // without the new task
  SplitForecast forecast; // of the action that was evaluated last
  // The best of each variant. One that is far worse than the best may have a rough candidate, or none.
  SplitCandidate candidates[MAX_SPLIT_CANDIDATES];
  int candidate_count;
  uint8_t candidate_numbers[MAX_SPLIT_CANDIDATES]; // by variant: an index in `candidates` plus 1, or 0
  const SplitCandidate *best;
} SplitSearch;

// The time of a typical task on the cell's bottleneck: the greater of its radio time and its edge time for each core.
// It is 0 if neither is shared.
double split_get_typical_time_s(const SplitProblem *problem);

// The scoring of the `marginal-cost` policy. `price` is charged for the typical time, in units of the largest weight.
SplitScoring split_get_marginal_cost_scoring(const SplitProblem *problem, double price, double risk);

// Fills `search`. `best` is never null.
void split_search_run(SplitSearch *search, SplitProblem *problem, SplitScoring scoring, SplitSpace space);

// Scores one action, and leaves its forecast in `search->forecast`.
SplitCandidate split_search_evaluate(SplitSearch *search, const SplitAction *action);

// The largest share that the device could finish by the deadline at `speed_hz`.
double split_get_max_local_share(const SplitProblem *problem, double speed_hz);

// After the local share of `action` has changed from `old_share`, scales a continuous speed so that the device finishes
// at the same time, if only the deadline makes that time matter.
void split_fit_local_speed(const SplitProblem *problem, double old_share, SplitAction *action);
