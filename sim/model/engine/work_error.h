// Errors in the work that policies see. While a job runs, `work_cycles` is the estimate and `actual_work_cycles` the
// truth. When it ends, `work_cycles` becomes the truth, so results, rewards and bounds use that.
#pragma once

#include "sim/model/engine/job.h"

// Multiplies the work of each task that has a `work_error` by a log-normal factor of mean 1.
static inline void job_apply_work_errors(Job *job, Random *random) {
  for (Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
    double deviation = task->spec && task->spec->has_work_error ? task->spec->work_error : job->workload->work_error;
    if (deviation == 0) continue;
    task->actual_work_cycles = task->work_cycles;
    task->work_cycles *=
        distribution_sample(&(Distribution){.kind = DISTRIBUTION_LOGNORMAL, .a = 1, .b = deviation}, random);
  }
}
