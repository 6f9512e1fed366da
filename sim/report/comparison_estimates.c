#include "sim/report/comparison_estimates.h"

#include <math.h>

// In a run that happens to have no job with a deadline, `met_fraction` is over all jobs. That is another quantity.
static void omit_runs_without_deadlines(ComparisonRow *row) {
  bool has_deadlines = false;
  for (int32_t i = 0; i < row->samples.count; i++) has_deadlines |= row->samples.items[i].has_deadlines;
  for (Sample *sample = row->samples.items; has_deadlines && sample < row->samples.items + row->samples.count; sample++)
    if (!sample->has_deadlines) {
      sample->values[METRIC_MET] = NAN;
      sample->weights[METRIC_MET] = 0;
    }
}

// Replaces each value by its linearized contribution to the ratio of the sums, so that their mean is that ratio. A
// share has a meaning only if the numerator is not negative and every denominator is positive; otherwise it is NaN.
static void linearize_share(ComparisonRow *row, Metric metric) {
  double value_sum = 0, weight_sum = 0, count = 0;
  bool has_positive_weights = true;
  Sample *end = row->samples.items + row->samples.count;
  for (const Sample *sample = row->samples.items; sample < end; sample++) {
    if (isnan(sample->values[metric])) continue;
    value_sum += sample->values[metric];
    weight_sum += sample->weights[metric];
    has_positive_weights &= sample->weights[metric] > 0;
    count++;
  }
  double share = has_positive_weights && value_sum >= 0 ? value_sum / weight_sum : NAN;
  for (Sample *sample = row->samples.items; sample < end; sample++)
    sample->values[metric] = share + (sample->values[metric] - share * sample->weights[metric]) * count / weight_sum;
}

static Estimate estimate_metric(Arena *arena, const ComparisonRow *row, Metric metric) {
  double *values = NEW(arena, double, row->samples.count), success_count = 0, trial_count = 0;
  for (int32_t i = 0; i < row->samples.count; i++) {
    const Sample *sample = &row->samples.items[i];
    values[i] = sample->values[metric];
    if (isnan(values[i])) continue;
    success_count += round(values[i] * sample->weights[metric]);
    trial_count += sample->weights[metric];
  }
  Estimate estimate = estimate_mean(values, row->samples.count);
  arena_free(values);
  if (metric_info[metric].aggregation == AGGREGATE_PROPORTION)
    widen_proportion_interval(&estimate, success_count, trial_count);
  return estimate;
}

void estimate_row_means(Arena *arena, DelayPooler *pooler, ComparisonRow *row) {
  int64_t *run_ids = NEW(arena, int64_t, row->samples.count);
  for (int32_t i = 0; i < row->samples.count; i++) run_ids[i] = row->samples.items[i].run_id;
  omit_runs_without_deadlines(row);
  for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
    Aggregation aggregation = metric_info[metric].aggregation;
    if (aggregation == AGGREGATE_SHARE) linearize_share(row, metric);
    if (aggregation != AGGREGATE_POOLED_PERCENTILE) {
      row->means[metric] = estimate_metric(arena, row, metric);
      continue;
    }
    PooledPercentile *percentile = NEW(arena, PooledPercentile, 1);
    *percentile =
        pool_delay_percentile(pooler, run_ids, row->samples.count, row->workload_position, metric_info[metric].percent);
    row->percentiles[metric] = percentile;
    row->means[metric] = percentile->estimate;
  }
  arena_free(run_ids);
}

// Returns NO_ESTIMATE if a pair has no difference, unless neither of its runs has a job that the metric counts.
static Estimate estimate_difference(Arena *arena, const ComparisonRow *row, Metric metric) {
  if (row->percentiles[metric])
    return estimate_percentile_difference(row->percentiles[metric], row->reference->percentiles[metric]);
  double *differences = NEW(arena, double, row->samples.count), trial_count = 0;
  bool is_complete = true;
  for (int32_t i = 0; i < row->samples.count; i++) {
    const Sample *sample = &row->samples.items[i], *partner = &row->reference->samples.items[i];
    differences[i] = sample->values[metric] - partner->values[metric];
    is_complete &= !isnan(differences[i]) || !(sample->weights[metric] > 0 || partner->weights[metric] > 0);
    trial_count += fmin(sample->weights[metric], partner->weights[metric]);
  }
  Estimate estimate = is_complete ? estimate_mean(differences, row->samples.count) : NO_ESTIMATE;
  arena_free(differences);
  if (metric_info[metric].aggregation == AGGREGATE_PROPORTION) widen_proportion_difference(&estimate, trial_count);
  return estimate;
}

void estimate_row_differences(Arena *arena, ComparisonRow *row) {
  const ComparisonRow *reference = row->reference;
  bool is_paired = reference && reference->samples.count == row->samples.count;
  row->has_same_jobs = true;
  for (int32_t i = 0; is_paired && i < row->samples.count; i++) {
    const Sample *sample = &row->samples.items[i], *partner = &reference->samples.items[i];
    is_paired = sample->replication == partner->replication;
    row->has_same_jobs &= !is_paired || sample->jobs_digest == partner->jobs_digest;
  }
  for (Metric metric = 0; metric < METRIC_COUNT; metric++)
    row->differences[metric] = is_paired ? estimate_difference(arena, row, metric) : NO_ESTIMATE;
}
