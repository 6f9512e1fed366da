// Writes the per-job rows of a run.
#pragma once

#include "sim/model/engine/sim.h"
#include "sim/store/spool.h"

typedef struct JobLog JobLog;

// The simulation must have `records_history`.
JobLog *job_log_create(Arena *arena, Spool *spool, const Scenario *scenario);
// Writes the rows of the views `jobs`, `tasks` and `parts` for a job that has ended.
void job_log_write(JobLog *log, int32_t episode, const Job *job, double reward);
// Call after the last job.
void job_log_finish(JobLog *log);

// Returns the task name that the log omits if the jobs of `workload` have one task; otherwise NULL.
const char *job_log_get_implicit_task_name(const Workload *workload);

// Writes the rows of `schedule` and `schedule_edges` for a completed job.
void job_log_write_schedule(Spool *spool, const Scenario *scenario, const Job *job);
