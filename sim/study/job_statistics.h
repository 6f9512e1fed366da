// Accumulates the statistics of a run's jobs as they end.
#pragma once

#include "sim/model/engine/sim.h"
#include "sim/store/spool.h"

typedef struct JobStatistics JobStatistics;

JobStatistics *job_statistics_create(Arena *arena, const Scenario *scenario);

// The reward and its bound are NaN for a job of several tasks.
void job_statistics_add(JobStatistics *statistics, const Job *job, double reward, double reward_bound,
                        double delay_bound_s);

// Properties of a run that its jobs do not determine.
typedef struct {
  const char *overloaded; // the overloaded node or link, or NULL
  bool uses_reward;
} RunFlags;

// Writes the rows of `summary`, `workload_summary`, `delay_histogram` and `tier_summary`.
void job_statistics_write(JobStatistics *statistics, const Sim *sim, RunFlags flags, Spool *spool);
