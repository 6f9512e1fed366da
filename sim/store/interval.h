// Estimates over replications, with 95% confidence intervals.
#pragma once

#include <stdint.h>

typedef struct {
  double value;     // NaN without data; may be infinite
  double low, high; // NaN if there is no interval
  int32_t count;    // of the replications that it is based on
} Estimate;

constexpr Estimate NO_ESTIMATE = {__builtin_nan(""), __builtin_nan(""), __builtin_nan(""), 0};

// Returns the mean and Student's interval, which needs two finite values. Skips NaNs, and reorders `values`.
Estimate estimate_mean(double *values, int32_t count);

// Returns `value` with the jackknife interval. `partial_values[i]` is the same statistic without group i of the
// replications. The interval is unbounded if one of them is not finite. The result's `count` is 0.
Estimate estimate_by_jackknife(double value, const double *partial_values, int group_count);

// Widens the interval of a proportion to contain the Clopper-Pearson interval of the pooled counts, and limits it to
// [0, 1]. An estimate without an interval gets none, because the trials of one run are not independent.
void widen_proportion_interval(Estimate *estimate, double success_count, double trial_count);
// Widens the interval of a difference of proportions to the size of an effect that `trial_count` trials could miss.
void widen_proportion_difference(Estimate *estimate, double trial_count);

// Returns the distance from the value to the farther end of the interval; NaN if there is none.
double estimate_get_margin(Estimate estimate);
bool estimate_excludes_zero(Estimate estimate);
