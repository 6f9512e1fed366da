// The table of jobs in flight, and the end of a job.
#pragma once

#include "sim/model/engine/state.h"

// The unit of `job_pool`. Most jobs have one task, which then needs no allocation.
typedef struct {
  Job job;
  Task only_task;
} JobRecord;

// The last time at which the job is on time. It is in a later instant than the absolute deadline.
static inline double job_get_grace_end_s(const Job *job) {
  return job->absolute_deadline_s + get_deadline_grace_s(job->relative_deadline_s, job->absolute_deadline_s);
}

void job_insert(Sim *sim, Job *job);
// Takes the job out of the table, without ending it.
void job_remove(Sim *sim, Job *job);
// All its tasks have finished.
void job_finish(Sim *sim, Job *job);
// Cancels all its work, and gives it the status that `reason` implies. Does nothing if it has already ended.
void job_abort(Sim *sim, Job *job, LossReason reason);
// Aborts a job because its source is down or, if it is not, because its data has no route.
void job_fail_transfer(Sim *sim, Job *job);
// The reason for losing a job to `node`, which is down.
LossReason get_node_loss_reason(const Sim *sim, int32_t node);
// Cancels the parts of the current attempt, and a pending retry. The caller cancels the transfers first.
void task_cancel(Sim *sim, Task *task);

// Ended jobs stay valid for the rest of their instant, whose lists may still point at them. Call this after it.
void free_ended_jobs(Sim *sim);
