#include "sim/store/interval.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

// The probability outside each end of an interval.
constexpr double TAIL_PROBABILITY = 0.025;

static Estimate create_t_interval(double value, double standard_error, int32_t count) {
  double margin = gsl_cdf_tdist_Qinv(TAIL_PROBABILITY, count - 1) * standard_error;
  return (Estimate){value, value - margin, value + margin, count};
}

Estimate estimate_mean(double *values, int32_t count) {
  int32_t kept_count = 0;
  double sum = 0;
  for (int32_t i = 0; i < count; i++)
    if (!isnan(values[i])) sum += values[kept_count++] = values[i];
  if (!kept_count) return NO_ESTIMATE;
  if (kept_count == 1 || !isfinite(sum)) return (Estimate){sum, NAN, NAN, kept_count};
  double mean = gsl_stats_mean(values, 1, kept_count);
  return create_t_interval(mean, gsl_stats_sd_m(values, 1, kept_count, mean) / sqrt(kept_count), kept_count);
}

Estimate estimate_by_jackknife(double value, const double *partial_values, int group_count) {
  if (group_count < 2 || !isfinite(value)) return (Estimate){value, NAN, NAN, 0};
  double variance = gsl_stats_tss(partial_values, 1, group_count) * (group_count - 1) / group_count;
  Estimate estimate = create_t_interval(value, isfinite(variance) ? sqrt(variance) : INFINITY, group_count);
  estimate.count = 0;
  return estimate;
}

// Returns the lower Clopper-Pearson limit. GSL's beta quantile does not converge for large counts. There, Paulson's
// approximation of the equivalent F quantile is accurate to 0.1% of the interval's width.
static double compute_lower_limit(double success_count, double trial_count) {
  if (success_count < 0.5) return 0;
  double a = success_count, b = trial_count - success_count + 1;
  if (b < 1.5) return pow(TAIL_PROBABILITY, 1 / a);
  if (a > 1000 && b > 1000) {
    double z = gsl_cdf_ugaussian_Pinv(TAIL_PROBABILITY), u = 1 / (9 * a), v = 1 / (9 * b);
    double discriminant = (1 - u) * (1 - u) * v + (1 - v) * (1 - v) * u - z * z * u * v;
    double ratio = pow(((1 - u) * (1 - v) + z * sqrt(discriminant)) / ((1 - v) * (1 - v) - z * z * v), 3);
    return a * ratio / (b + a * ratio);
  }
  double low = 0, high = success_count / trial_count;
  for (int step = 0; step < 50; step++)
    *(gsl_cdf_beta_P((low + high) / 2, a, b) < TAIL_PROBABILITY ? &low : &high) = (low + high) / 2;
  return low;
}

void widen_proportion_interval(Estimate *estimate, double success_count, double trial_count) {
  if (isnan(estimate->low) || !(trial_count > 0)) return;
  estimate->low = fmax(0, fmin(estimate->low, compute_lower_limit(success_count, trial_count)));
  estimate->high = fmin(1, fmax(estimate->high, 1 - compute_lower_limit(trial_count - success_count, trial_count)));
}

void widen_proportion_difference(Estimate *estimate, double trial_count) {
  if (isnan(estimate->low) || !(trial_count > 0)) return;
  double margin = 1 - compute_lower_limit(trial_count, trial_count);
  estimate->low = fmin(estimate->low, estimate->value - margin);
  estimate->high = fmax(estimate->high, estimate->value + margin);
}

double estimate_get_margin(Estimate estimate) {
  return fmax(estimate.value - estimate.low, estimate.high - estimate.value);
}

bool estimate_excludes_zero(Estimate estimate) {
  return estimate.low > 1e-12 || estimate.high < -1e-12;
}
