// Percentiles of delay over the pooled jobs of several runs, from their stored histograms.
#pragma once

#include "sim/store/database.h"
#include "sim/store/interval.h"

// The jackknife omits replications in groups: replication r is in group r % MAX_JACKKNIFE_GROUPS. Omitting single
// ones among many small replications would move a percentile too little to measure its variance.
constexpr int MAX_JACKKNIFE_GROUPS = 20;
constexpr int32_t ALL_WORKLOADS = -1;

typedef struct {
  Estimate estimate;
  int group_count;
  double partial_values_s[MAX_JACKKNIFE_GROUPS]; // the percentile without each group that has jobs
  // The same for the next lower stored percentile, scaled to the variability that they imply for this one.
  double scaled_lower_values_s[MAX_JACKKNIFE_GROUPS];
  double run_spread_s; // the range of the runs' own percentiles
} PooledPercentile;

typedef struct DelayPooler DelayPooler;

DelayPooler *delay_pooler_create(Arena *arena, Database *database);

// Returns the percentile by nearest rank, with lost jobs ranked as infinite and censored jobs omitted. `workload` is
// a position in `workload_summary`, or ALL_WORKLOADS. Raises an input error unless `percent` is 50, 95, 99 or 99.9.
PooledPercentile pool_delay_percentile(DelayPooler *pooler, const int64_t *run_ids, int32_t run_count, int32_t workload,
                                       double percent);

// Both percentiles must be over the same replications.
Estimate estimate_percentile_difference(const PooledPercentile *percentile, const PooledPercentile *reference);

// Defines the SQL aggregates pooled_delay_s, pooled_delay_low_s and pooled_delay_high_s, which take
// (run_id, percent) or (run_id, percent, workload position). `arena` must outlive the statements that use them.
void register_pooled_delay_functions(Arena *arena, Database *database);
