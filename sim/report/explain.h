// `mecsim explain`: where the time of a job, or of the slowest jobs of a run, went.
#pragma once

#include "sim/mecsim.h"
#include "sim/store/database.h"

void explain_job(Arena *arena, Database *database, int64_t run_id, int64_t job_id, mecsim_format format, FILE *out);
// Covers the slowest 1% of the completed jobs after the warm-up.
void explain_slowest_jobs(Arena *arena, Database *database, int64_t run_id, mecsim_format format, FILE *out);
