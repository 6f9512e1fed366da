// Accumulates the observations of a run's service level objectives as its jobs end.
#pragma once

#include "sim/model/engine/job.h"
#include "sim/store/spool.h"

typedef struct SloStatistics SloStatistics;

// Returns NULL if the scenario has no service level objective.
SloStatistics *slo_statistics_create(Arena *arena, const Scenario *scenario);
// Call it for the jobs that arrived after the warm-up.
void slo_statistics_add(SloStatistics *statistics, const Job *job);
// Writes the rows of `slo_samples` and `slo_buckets`. `scenario` is the run's before scenario_draw_speeds.
// `is_trained` says that the run has trained its own agent.
void slo_statistics_write(SloStatistics *statistics, const Scenario *scenario, bool is_trained, Spool *spool);
