#include "sim/store/slo_sample.h"

#include "sim/store/interval.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const VERDICT_NAMES[] = {"inconclusive", "pass", "fail"};

// Each octave has 2^RANGE_BITS ranges.
constexpr int RANGE_BITS = 5;
constexpr double MIN_RESOLVED_TIME_S = 0x1p-48;
constexpr double RELATIVE_TOLERANCE = 1e-9;
constexpr int NO_GROUP = -1;

// Observations

void slo_sample_add_range(SloSample *sample, int group, double min_s, double max_s, double count) {
  uint64_t bits = 0;
  memcpy(&bits, &(double){min_s > MIN_RESOLVED_TIME_S ? min_s : MIN_RESOLVED_TIME_S}, sizeof bits);
  uint64_t index = bits >> (52 - RANGE_BITS);
  TimeRangeCounts *range = map_get(&sample->ranges_by_index, index);
  if (!range) {
    range = NEW(sample->arena, TimeRangeCounts, 1);
    memcpy(&range->low_s, &(uint64_t){index << (52 - RANGE_BITS)}, sizeof bits);
    range->min_s = INFINITY;
    map_put(sample->arena, &sample->ranges_by_index, index, range);
    LIST_PUSH(sample->arena, sample->ranges, range);
  }
  if (min_s < range->min_s) range->min_s = min_s;
  if (max_s > range->max_s) range->max_s = max_s;
  range->counts[group] += count;
}

static SloTotals add_totals(SloTotals one, SloTotals other) {
  return (SloTotals){one.job_count + other.job_count, one.lost_count + other.lost_count, one.total + other.total};
}

// Joins the batches in pairs.
static void double_batch_size(SloSample *sample) {
  for (int batch = 0; batch < MAX_SLO_GROUPS; batch++) {
    int first = 2 * batch;
    bool is_used = first < MAX_SLO_GROUPS;
    sample->groups[batch] = is_used ? add_totals(sample->groups[first], sample->groups[first + 1]) : (SloTotals){};
    for (int32_t i = 0; i < sample->ranges.count; i++) {
      double *counts = sample->ranges.items[i]->counts;
      counts[batch] = is_used ? counts[first] + counts[first + 1] : 0;
    }
  }
  sample->batch = MAX_SLO_GROUPS / 2;
  sample->batch_size *= 2;
}

void slo_sample_add_job(SloSample *sample, double time_s, bool is_violation) {
  if (sample->batch_size == 0) sample->batch_size = 1;
  sample->batch += sample->groups[sample->batch].job_count == sample->batch_size;
  if (sample->batch == MAX_SLO_GROUPS) double_batch_size(sample);
  SloStatistic statistic = sample->slo->statistic;
  SloTotals *totals = &sample->groups[sample->batch];
  bool is_lost = time_s == INFINITY;
  totals->job_count++;
  totals->lost_count += is_lost;
  totals->total += statistic != SLO_MEAN ? is_violation : is_lost ? 0 : time_s;
  if (!is_lost && (statistic == SLO_PERCENTILE || statistic == SLO_MET_FRACTION))
    slo_sample_add_range(sample, sample->batch, time_s, time_s, 1);
}

SloTotals slo_sample_sum_totals(const SloSample *sample) {
  SloTotals sum = {};
  for (int group = 0; group < MAX_SLO_GROUPS; group++) sum = add_totals(sum, sample->groups[group]);
  return sum;
}

double sum_range_counts(const TimeRangeCounts *range) {
  double sum = 0;
  for (int group = 0; group < MAX_SLO_GROUPS; group++) sum += range->counts[group];
  return sum;
}

// Statistics. Each omits `omitted_group`, unless that is NO_GROUP.

typedef double (*Statistic)(const SloSample *sample, double tail_fraction, int omitted_group);

static SloTotals sum_other_totals(const SloSample *sample, int omitted_group) {
  SloTotals sum = {};
  for (int group = 0; group < MAX_SLO_GROUPS; group++)
    if (group != omitted_group) sum = add_totals(sum, sample->groups[group]);
  return sum;
}

// By nearest rank, with lost jobs last; interpolated within a range.
static double compute_percentile(const SloSample *sample, double tail_fraction, int omitted_group) {
  double job_count = sum_other_totals(sample, omitted_group).job_count;
  double rank = fmax(1, job_count - floor(job_count * tail_fraction * (1 + RELATIVE_TOLERANCE)));
  for (int32_t i = 0; i < sample->ranges.count; i++) {
    const TimeRangeCounts *range = sample->ranges.items[i];
    double count = sum_range_counts(range) - (omitted_group == NO_GROUP ? 0 : range->counts[omitted_group]);
    if (rank <= count)
      return range->min_s + (count > 1 ? (rank - 1) / (count - 1) : 0.5) * (range->max_s - range->min_s);
    rank -= count;
  }
  return INFINITY;
}

static double compute_mean(const SloSample *sample, double, int omitted_group) {
  SloTotals sum = sum_other_totals(sample, omitted_group);
  return sum.job_count > sum.lost_count ? sum.total / (sum.job_count - sum.lost_count) : INFINITY;
}

static double compute_violating_fraction(const SloSample *sample, double, int omitted_group) {
  SloTotals sum = sum_other_totals(sample, omitted_group);
  return sum.total / sum.job_count;
}

// Returns the half-width of the jackknife interval; infinite if there is none. Successive batches of one run can be
// correlated, which the variance of a first-order autoregression corrects.
static double compute_margin(const SloSample *sample, Statistic statistic, double tail_fraction) {
  constexpr double MAX_CORRELATION = 0.9;
  double values[MAX_SLO_GROUPS];
  int count = 0;
  for (int group = 0; group < MAX_SLO_GROUPS; group++)
    if (sample->groups[group].job_count > 0) values[count++] = statistic(sample, tail_fraction, group);
  double margin = estimate_by_jackknife(0, values, count).high;
  if (!isfinite(margin)) return INFINITY;
  if (sample->batch_size == 0 || margin == 0) return margin;
  double correlation = fmin(MAX_CORRELATION, fmax(0, gsl_stats_lag1_autocorrelation(values, 1, count)));
  return margin * sqrt((1 + correlation) / (1 - correlation));
}

// Intervals

// Queueing times are skewed, so that a low estimate has a low variance too. The upper margin is therefore applied to
// the logarithm, and widened by a factor that gives it its nominal coverage on M/M/1 at up to 80% load.
static Estimate create_time_interval(double value_s, double margin_s) {
  constexpr double SKEW_FACTOR = 1.4;
  if (value_s == INFINITY) return (Estimate){.value = value_s, .high = INFINITY};
  return (Estimate){.value = value_s,
                    .low = fmax(0, value_s - margin_s),
                    .high = value_s > 0 ? value_s * exp(SKEW_FACTOR * margin_s / value_s) : margin_s};
}

// The Clopper-Pearson interval of `fraction` in `trial_count` independent trials.
static Estimate create_binomial_interval(double fraction, double trial_count) {
  Estimate estimate = {.value = fraction, .low = fraction, .high = fraction};
  widen_proportion_interval(&estimate, fraction * trial_count, trial_count);
  return estimate;
}

// Violations come in clusters. As Korn and Graubard propose, the number of trials is reduced until a binomial variable
// would have the observed variance.
static Estimate estimate_violating_fraction(const SloSample *sample) {
  constexpr double NORMAL_QUANTILE = 1.959964;
  SloTotals sum = slo_sample_sum_totals(sample);
  double fraction = sum.total / sum.job_count, margin = compute_margin(sample, compute_violating_fraction, 0);
  double trial_count = sum.job_count;
  if (margin > 0) trial_count = fmin(trial_count, fraction * (1 - fraction) * pow(NORMAL_QUANTILE / margin, 2));
  return create_binomial_interval(fraction, fmax(1, trial_count));
}

// A sample often lacks the rare long busy periods that dominate a high percentile. A lower percentile depends on more
// jobs, so its margin, scaled as in an exponential tail, is a minimum, up to the value itself.
static Estimate estimate_percentile(const SloSample *sample) {
  constexpr double TAIL_RATIO = 5;
  double tail_fraction = sample->slo->tail_fraction, value = compute_percentile(sample, tail_fraction, NO_GROUP);
  double margin = compute_margin(sample, compute_percentile, tail_fraction);
  double lower_tail_fraction = fmin(0.5, TAIL_RATIO * tail_fraction);
  if (lower_tail_fraction > tail_fraction)
    margin = fmax(margin, fmin(value, sqrt(lower_tail_fraction / tail_fraction) *
                                          compute_margin(sample, compute_percentile, lower_tail_fraction)));
  return create_time_interval(value, margin);
}

// Verdicts

static Verdict judge_maximum(Estimate estimate, double maximum) {
  maximum *= 1 + RELATIVE_TOLERANCE;
  return estimate.high <= maximum ? VERDICT_PASS : estimate.low > maximum ? VERDICT_FAIL : VERDICT_INCONCLUSIVE;
}

// The exact count of violations decides if the histogram cannot: with too few jobs, with lost ones, and when the limit
// is within one range.
static SloEstimate judge_percentile(const SloSample *sample) {
  const Slo *slo = sample->slo;
  SloTotals sum = slo_sample_sum_totals(sample);
  Estimate time = estimate_percentile(sample);
  SloEstimate result = {time.value, time.low, time.high, judge_maximum(time, slo->threshold), nullptr};
  Verdict binomial =
      judge_maximum(create_binomial_interval(sum.total / sum.job_count, sum.job_count), slo->tail_fraction);
  if (result.verdict == VERDICT_PASS && binomial != VERDICT_PASS) {
    result = (SloEstimate){time.value, time.low, INFINITY, VERDICT_INCONCLUSIVE, "too few jobs"};
  } else if (result.verdict == VERDICT_FAIL && binomial != VERDICT_FAIL) {
    result = (SloEstimate){time.value, 0, time.high, VERDICT_INCONCLUSIVE, "too few jobs"};
  } else if (result.verdict == VERDICT_INCONCLUSIVE &&
             judge_maximum(estimate_violating_fraction(sample), slo->tail_fraction) == VERDICT_FAIL) {
    result.verdict = VERDICT_FAIL;
    result.low = fmin(time.value, slo->threshold);
  }
  if (time.value == INFINITY) result.reason = "lost jobs";
  return result;
}

static SloEstimate judge_mean(const SloSample *sample) {
  if (slo_sample_sum_totals(sample).lost_count > 0 && !sample->slo->omits_lost_jobs)
    return (SloEstimate){INFINITY, INFINITY, INFINITY, VERDICT_FAIL, "lost jobs; limit lost_fraction to allow some"};
  Estimate time = create_time_interval(compute_mean(sample, 0, NO_GROUP), compute_margin(sample, compute_mean, 0));
  if (time.value == INFINITY) return (SloEstimate){INFINITY, INFINITY, INFINITY, VERDICT_FAIL, "lost jobs"};
  return (SloEstimate){time.value, time.low, time.high, judge_maximum(time, sample->slo->threshold), nullptr};
}

static SloEstimate judge_fraction(const SloSample *sample) {
  const Slo *slo = sample->slo;
  Estimate fraction = estimate_violating_fraction(sample);
  SloEstimate result = {fraction.value, fraction.low, fraction.high, judge_maximum(fraction, slo->tail_fraction),
                        nullptr};
  if (slo->tail_fraction == 0) {
    result.verdict = fraction.value > 0 ? VERDICT_FAIL : VERDICT_PASS;
    result.reason = fraction.value > 0 ? nullptr : "no violation was observed";
  } else if (result.verdict == VERDICT_INCONCLUSIVE && fraction.value == 0) {
    result.reason = "too few jobs";
  } else if (result.verdict == VERDICT_PASS && slo->statistic == SLO_MET_FRACTION &&
             judge_maximum(estimate_percentile(sample), 1) != VERDICT_PASS) {
    // Few misses say little about the size of their clusters, but the delays near the deadline do.
    result.verdict = VERDICT_INCONCLUSIVE;
    result.reason = "delays are near the deadline";
  }
  if (slo->statistic == SLO_MET_FRACTION)
    result = (SloEstimate){1 - result.value, 1 - result.high, 1 - result.low, result.verdict, result.reason};
  return result;
}

static int compare_ranges(const void *one, const void *other) {
  double first_s = (*(TimeRangeCounts *const *)one)->low_s, second_s = (*(TimeRangeCounts *const *)other)->low_s;
  return (first_s > second_s) - (first_s < second_s);
}

SloEstimate slo_sample_estimate(SloSample *sample) {
  if (slo_sample_sum_totals(sample).job_count == 0)
    return (SloEstimate){NAN, NAN, NAN, VERDICT_INCONCLUSIVE, "no jobs"};
  if (sample->ranges.count)
    qsort(sample->ranges.items, sample->ranges.count, sizeof(TimeRangeCounts *), compare_ranges);
  switch (sample->slo->statistic) {
  case SLO_PERCENTILE: return judge_percentile(sample);
  case SLO_MEAN: return judge_mean(sample);
  default: return judge_fraction(sample);
  }
}
