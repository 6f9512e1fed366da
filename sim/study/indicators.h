// The throughput and utilization of a run, and the means that only some features have: the table `run_indicators`.
#pragma once

#include "sim/model/engine/sim.h"
#include "sim/store/spool.h"

typedef struct {
  double window_start_s, window_end_s; // of the measurement window; the end is infinite without a `duration`
  int64_t completed_count;             // jobs that were completed within the window, whenever they arrived
  bool reads_parts;                    // the scenario has services, or a radio with a bandwidth
  int64_t batched_count, batch_size_sum, upload_count;
  double sinr_sum_db;
} Indicators;

Indicators indicators_create(const Scenario *scenario);

void indicators_add_parts(Indicators *indicators, const Job *job);

// Call for every job that has ended, including those of the warm-up.
static inline void indicators_add_job(Indicators *indicators, const Job *job) {
  if (job->status <= JOB_LATE && job->finish_s >= indicators->window_start_s &&
      job->finish_s <= indicators->window_end_s)
    indicators->completed_count++;
  if (indicators->reads_parts) indicators_add_parts(indicators, job);
}

void indicators_write(const Indicators *indicators, const Sim *sim, Spool *spool);
