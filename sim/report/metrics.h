// The metrics that comparisons and reports show. To add one, extend Metric and `metric_info`.
#pragma once

constexpr int MAX_USER_METRICS = 12; // in a comparison

typedef enum {
  METRIC_MET,
  METRIC_LOST,
  METRIC_MEAN_DELAY,
  METRIC_P99_DELAY,
  METRIC_P999_DELAY,
  METRIC_P50_FIRST_TOKEN,
  METRIC_P99_FIRST_TOKEN,
  METRIC_P50_OUTPUT_TOKEN,
  METRIC_P99_OUTPUT_TOKEN, // the last one in the terminal's table by workload
  METRIC_DELAY_BOUND,
  METRIC_THROUGHPUT,
  METRIC_EDGE_UTILIZATION,
  METRIC_CLOUD_UTILIZATION,
  METRIC_SERVERS_ON,
  METRIC_BATCH_SIZE,
  METRIC_COLD_STARTS,
  METRIC_SINR,
  METRIC_COST,
  METRIC_CARBON,
  METRIC_ENERGY,
  METRIC_DEVICE_ENERGY,
  METRIC_LOAD_SPREAD,
  METRIC_REWARD,
  METRIC_REWARD_SHARE,
  METRIC_FIRST_USER, // from here on, the rows of `user_metrics`, which a comparison names
  METRIC_COUNT = METRIC_FIRST_USER + MAX_USER_METRICS
} Metric;

// How the values of the replications are combined.
typedef enum {
  AGGREGATE_MEAN,
  AGGREGATE_PROPORTION,        // their mean, with an interval no narrower than the binomial one
  AGGREGATE_POOLED_PERCENTILE, // the percentile of all their jobs
  AGGREGATE_SHARE,             // the sum of the values over the sum of the weights
} Aggregation;

typedef enum {
  QUANTITY_NUMBER,
  QUANTITY_REWARD,
  QUANTITY_FRACTION,
  QUANTITY_TIME,
  QUANTITY_ENERGY,
  QUANTITY_MASS, // in grams
  QUANTITY_JOB_RATE,
  QUANTITY_DECIBELS,
  QUANTITY_COUNT
} MetricQuantity;

// The keys of UNITS in data/report/script/units.js.
extern const char *const quantity_names[QUANTITY_COUNT];

typedef enum {
  ROLE_PRIMARY,   // has paired differences in tables, and its own figures
  ROLE_SECONDARY, // shares a figure with the others of its role
  ROLE_BOUND,     // has no figure
  ROLE_COUNT
} MetricRole;

extern const char *const role_names[ROLE_COUNT];

typedef struct {
  const char *name, *heading, *title; // in CSV and JSON; in the terminal; in the report
  MetricQuantity quantity;
  MetricRole role;
  // Expressions over `s`, which is a row of `run_totals` or of `workload_summary`, and `i`, the run's row of
  // `run_indicators`. Without `workload_sql`, the metric is absent from the comparison by workload.
  const char *run_sql, *workload_sql;
  const char *weight_sql; // the trial count of a proportion, or the denominator of a share; `s.jobs` by default
  Aggregation aggregation;
  double percent;    // of a pooled percentile
  int min_job_count; // tables omit it unless the replications of some row have this many jobs in all
  bool is_higher_better;
  bool is_lowered_by_losses; // losing jobs makes it look better
} MetricInfo;

extern const MetricInfo metric_info[METRIC_COUNT];
