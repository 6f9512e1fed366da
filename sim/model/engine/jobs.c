#include "sim/model/engine/jobs.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/parts.h"
#include "sim/model/engine/transfer_plan.h"

#include <stdio.h>

const char *get_task_name(const Task *task, Name *buffer) {
  if (task->spec) return task->spec->name;
  snprintf(buffer->text, sizeof buffer->text, "t%d", task->index);
  return buffer->text;
}

double job_get_device_energy_j(const Job *job) {
  double energy_j = 0;
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    for (const Part *part = task->parts; part; part = part->next)
      energy_j += part->device_transfer_energy_j + (part->node == job->source ? part->compute_energy_j : 0);
  return energy_j;
}

Arena *job_get_arena(Sim *sim, Job *job) {
  if (!job->arena) job->arena = arena_create(sim->arena);
  return job->arena;
}

void job_insert(Sim *sim, Job *job) {
  JobTable *jobs = &sim->jobs;
  job->older = jobs->newest;
  *(job->older ? &job->older->newer : &jobs->oldest) = job;
  jobs->newest = job;
  jobs->task_count += job->task_count;
  jobs->episode_task_count += job->task_count;
  DeviceRecord *device = find_device_record(sim, job->source);
  if (!device) return;
  job->older_of_device = device->newest_job;
  if (job->older_of_device) job->older_of_device->newer_of_device = job;
  device->newest_job = job;
}

// The job keeps its own pointers, so that an iteration over jobs may abort the current one.
void job_remove(Sim *sim, Job *job) {
  JobTable *jobs = &sim->jobs;
  *(job->older ? &job->older->newer : &jobs->oldest) = job->newer;
  *(job->newer ? &job->newer->older : &jobs->newest) = job->older;
  jobs->task_count -= job->task_count;
  DeviceRecord *device = find_device_record(sim, job->source);
  if (!device) return;
  if (job->older_of_device) job->older_of_device->newer_of_device = job->newer_of_device;
  *(job->newer_of_device ? &job->newer_of_device->older_of_device : &device->newest_job) = job->older_of_device;
}

static void end_job(Sim *sim, Job *job, JobStatus status) {
  assert(job->status == JOB_RUNNING && status != JOB_RUNNING && !job->transfers);
  job->status = status;
  job->finish_s = sim->clock.now_s;
  timer_cancel(&sim->clock, &job->deadline_timer, TIMER_DEADLINE);
  if (UNLIKELY(job->transfer_plan)) transfer_plan_end_job(sim, job);
  for (Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
    for (const Part *part = task->parts; part; part = part->next)
      task->energy_j += part->transfer_energy_j + part->compute_energy_j;
    job->energy_j += task->energy_j;
    if (task->actual_work_cycles > 0) task->work_cycles = task->actual_work_cycles;
  }
  job_remove(sim, job);
  LIST_PUSH(sim->arena, sim->jobs.ended, job);
  if (sim->closed_loop && status != JOB_UNFINISHED && !has_reached_task_limit(sim)) {
    closed_loop_end_job(sim->closed_loop, job->workload, job->source, sim->clock.now_s);
    schedule_arrival(sim);
  }
}

void job_finish(Sim *sim, Job *job) {
  bool is_on_time = sim->clock.now_s <= job_get_grace_end_s(job);
  end_job(sim, job, is_on_time ? JOB_DONE : JOB_LATE);
}

void task_cancel(Sim *sim, Task *task) {
  decisions_remove_held_task(sim, task);
  timer_cancel(&sim->clock, &task->retry_timer, TIMER_FINISH);
  if (task->state == TASK_FINISHED) return;
  for (Part *part = task->parts; part && part->state != PART_LOST; part = part->next) part_cancel(sim, part);
}

void job_abort(Sim *sim, Job *job, LossReason reason) {
  if (job->status != JOB_RUNNING) return;
  if (job_is_internal(job)) {
    sim->serving->cancel_download(sim, job);
    return;
  }
  JobStatus status = reason >= LOSS_STOP ? JOB_UNFINISHED : reason >= LOSS_TIMEOUT ? JOB_FAILED : JOB_DROPPED;
  job->loss_reason = reason;
  job_cancel_transfers(sim, job, nullptr);
  for (int32_t i = 0; i < job->task_count; i++) task_cancel(sim, &job->tasks[i]);
  if (status != JOB_UNFINISHED) sim->clock.end_s = max_double(sim->clock.end_s, sim->clock.now_s);
  request_dispatch(sim);
  end_job(sim, job, status);
}

LossReason get_node_loss_reason(const Sim *sim, int32_t node) {
  const Battery *battery = batteries_find(&sim->batteries, node);
  return battery && battery->is_empty ? LOSS_BATTERY : LOSS_FAULT;
}

void job_fail_transfer(Sim *sim, Job *job) {
  bool is_source_down = job->source != CONTROLLER && !sim_node_is_up(sim, job->source);
  job_abort(sim, job, is_source_down ? get_node_loss_reason(sim, job->source) : LOSS_NO_ROUTE);
}

static void free_job(JobTable *jobs, Job *job) {
  for (int32_t i = 0; i < job->task_count; i++)
    for (Part *part = job->tasks[i].parts, *next; part; part = next) {
      assert(part->execution.state == EXECUTION_ENDED);
      next = part->next;
      if (part->history) pool_free(&jobs->part_history_pool, part->history, sizeof(PartHistory));
      pool_free(&jobs->part_pool, part, sizeof *part);
    }
  if (job->arena) arena_destroy(job->arena);
  pool_free(&jobs->job_pool, job, sizeof(JobRecord));
}

void free_ended_jobs(Sim *sim) {
  JobTable *jobs = &sim->jobs;
  assert(jobs->next_unreported == jobs->ended.count);
  if (sim->services) sim->serving->free_ended_requests(sim);
  for (int32_t i = 0; i < jobs->ended.count; i++) free_job(jobs, jobs->ended.items[i]);
  jobs->ended.count = jobs->next_unreported = 0;
}
