// The jobs of a run by interval of time, in bounded memory. Episodes are overlaid.
#pragma once

#include "sim/model/engine/job.h"
#include "sim/store/spool.h"

typedef struct JobTimeline JobTimeline;

JobTimeline *job_timeline_create(Arena *arena, const Scenario *scenario);
// `job` has ended.
void job_timeline_add(JobTimeline *timeline, const Job *job);
// Writes the rows of `timeline`, and of `losses`.
void job_timeline_write(const JobTimeline *timeline, Spool *spool);
