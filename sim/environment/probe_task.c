#include "sim/environment/probe_task.h"

#include <math.h>

void probe_task_copy(ProbeTask *probe, const Task *task) {
  static const int32_t zeros[2] = {};
  const Job *job = task->job;
  int32_t *indices = (int32_t *)zeros;
  probe->graph = (Graph){.tasks = (TaskSpec *)task->spec,
                         .task_count = 1,
                         .first_out = indices,
                         .first_in = indices,
                         .order = indices,
                         .depth = indices};
  probe->task = (Task){.job = &probe->job,
                       .spec = task->spec,
                       .size_bits = task->size_bits,
                       .result_bits = task->result_bits,
                       .work_cycles = task->work_cycles,
                       .finish_s = NAN,
                       .state = TASK_READY};
  probe->job = (Job){.id = job->id,
                     .workload = job->workload,
                     .graph = &probe->graph,
                     .tasks = &probe->task,
                     .task_count = 1,
                     .unfinished_tasks = 1,
                     .source = job->source,
                     .cell = job->cell,
                     .status = JOB_RUNNING,
                     .radio_bps = {job->radio_bps[UP], job->radio_bps[DOWN]},
                     .relative_deadline_s = job->relative_deadline_s,
                     .finish_s = NAN};
  if (task->request) {
    probe->request = *task->request;
    probe->task.request = &probe->request;
  }
  probe->pending[0] = &probe->task;
}

Task *const *probe_task_make_ready(ProbeTask *probe, const Sim *sim) {
  probe->task.ready_s = probe->job.arrival_s = sim_get_time_s(sim);
  probe->job.absolute_deadline_s = probe->job.arrival_s + probe->job.relative_deadline_s;
  return probe->pending;
}
