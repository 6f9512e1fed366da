// Compares policies: estimates over replications, their 95% confidence intervals, and paired differences.
#pragma once

#include "sim/mecsim.h"
#include "sim/report/metrics.h"
#include "sim/store/pooled_delays.h"

// One run.
typedef struct {
  int64_t run_id, jobs_digest;
  int32_t replication;
  bool has_deadlines;
  double values[METRIC_COUNT], weights[METRIC_COUNT];
} Sample;

typedef struct {
  const char *path, *value;
  bool is_swept;
} PointSetting;

typedef struct {
  int64_t study_id;
  int32_t point;
  LIST(PointSetting) settings;
} ComparedPoint;

// The finished runs of one policy at one sweep point.
typedef struct ComparisonRow {
  const ComparedPoint *point;
  const char *policy;
  const char *workload;                              // NULL for all together
  int32_t workload_position;                         // or ALL_WORKLOADS
  const char *overloaded;                            // the node or link of its first overloaded run, or NULL
  int32_t overloaded_count;                          // of runs
  int64_t job_count;                                 // of all its runs
  const PooledPercentile *percentiles[METRIC_COUNT]; // NULL unless the metric is a pooled percentile
  LIST(Sample) samples;                              // by replication
  Estimate means[METRIC_COUNT];

  // In the first study, the baseline policy at this point. In a later study, the same policy at the same point of the
  // first study, or else that point's baseline. NULL if there is none, or this row is the baseline.
  const struct ComparisonRow *reference;
  Estimate differences[METRIC_COUNT]; // this row minus `reference`; absent unless every replication is paired
  bool has_same_jobs;
} ComparisonRow;

typedef struct {
  LIST(ComparisonRow) rows;          // by study, point, policy and workload
  LIST(const char *) paths;          // paths that are swept, or differ between the studies
  bool is_informative[METRIC_COUNT]; // false where the scenario makes a metric absent or trivial
  MetricInfo metrics[METRIC_COUNT];  // `metric_info`, and the user metrics of the studies
  int metric_count;
  const int64_t *studies;
  int32_t study_count;
  bool uses_reward, has_empty_runs, has_censored_jobs, has_overloaded_runs;
} Comparison;

// Loads the studies of `options`. With `by_workload`, each workload has its own rows.
Comparison *comparison_load(Arena *arena, Database *database, const mecsim_compare_options *options, bool by_workload);

// Whether `row` has lost so many jobs that its p99 delay is infinite, and the metrics that losses lower mislead.
static inline bool has_heavy_losses(const ComparisonRow *row) {
  return row->means[METRIC_LOST].value > 0.01;
}

// Returns the value that `point` sets for `path`, or NULL if it sets none.
const char *get_point_setting(const ComparedPoint *point, const char *path);

// Writes the comparison in `options->format`.
void comparison_write(Arena *arena, Database *database, const mecsim_compare_options *options, FILE *out);

// Writes the error of a study on the flow model relative to the same study on ns-3.
void comparison_write_validation(Arena *arena, Database *database, int64_t flow_study, int64_t packet_study, FILE *out);
