// The observations of one service level objective, in independent groups, and the verdict that they support. The
// groups are replications or, within one run, batches of consecutive jobs. docs/planning.md states the method.
#pragma once

#include "sim/core/map.h"
#include "sim/scenario/planning.h"

constexpr int MAX_SLO_GROUPS = 20;

typedef enum { VERDICT_INCONCLUSIVE, VERDICT_PASS, VERDICT_FAIL } Verdict;

extern const char *const VERDICT_NAMES[VERDICT_FAIL + 1];

typedef struct {
  double value, low, high; // NaN if unknown; may be infinite
  Verdict verdict;
  const char *reason; // NULL if the interval alone explains the verdict
} SloEstimate;

// The times within 3.2% above `low_s`.
typedef struct {
  double low_s, min_s, max_s;
  double counts[MAX_SLO_GROUPS];
} TimeRangeCounts;

// `total` is the sum of the finite times for a mean, and otherwise the number of violations.
typedef struct {
  double job_count, lost_count, total;
} SloTotals;

// Initialize `arena` and `slo`, and zero the rest.
typedef struct {
  Arena *arena;
  const Slo *slo;
  SloTotals groups[MAX_SLO_GROUPS];
  LIST(TimeRangeCounts *) ranges;
  Map ranges_by_index;
  int batch;         // that slo_sample_add_job fills
  double batch_size; // above 0 if the groups are batches
} SloSample;

// Adds the next job of a run. `time_s` is infinite if it was lost. For SLO_MET_FRACTION it is the ratio of its delay
// to its deadline.
void slo_sample_add_job(SloSample *sample, double time_s, bool is_violation);

// Adds `count` times from `min_s` to `max_s`, which are in one range, to a group.
void slo_sample_add_range(SloSample *sample, int group, double min_s, double max_s, double count);

// Over all groups.
SloTotals slo_sample_sum_totals(const SloSample *sample);
double sum_range_counts(const TimeRangeCounts *range);

// Sorts `sample->ranges`.
SloEstimate slo_sample_estimate(SloSample *sample);
