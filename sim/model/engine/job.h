// Jobs in flight. Policies read them, and observers get each as a record when it ends. Times are from the
// episode's start, and NaN for what has not happened.
#pragma once

#include "sim/core/clock.h"
#include "sim/model/compute/execution.h"
#include "sim/model/engine/part_history.h"
#include "sim/model/engine/service_request.h"
#include "sim/scenario/scenario.h"

// The rounding error that a difference of times near `time_s` may have.
static inline double get_clock_error_s(double time_s) {
  return get_deadline_grace_s(0, time_s);
}

typedef enum { JOB_DONE, JOB_LATE, JOB_DROPPED, JOB_FAILED, JOB_UNFINISHED, JOB_RUNNING } JobStatus;

// Why a job was lost. Databases store these values, and the view `loss_reasons` names them.
typedef enum : uint8_t {
  LOSS_NONE,
  // JOB_DROPPED
  LOSS_QUEUE_LIMIT,
  LOSS_DEADLINE,
  LOSS_DROP_EARLY,
  LOSS_REJECTION,
  LOSS_KV_CACHE,
  // JOB_FAILED
  LOSS_TIMEOUT,
  LOSS_FAULT,
  LOSS_BATTERY,
  LOSS_NO_ROUTE,
  // JOB_UNFINISHED
  LOSS_STOP,
  LOSS_STALL,
  LOSS_REASON_COUNT,
} LossReason;

typedef struct Job Job;
typedef struct Task Task;
typedef struct JobTransfer JobTransfer;
typedef struct TransferPlan TransferPlan;

typedef enum { PART_UPLOADING, PART_QUEUED, PART_RUNNING, PART_RETURNING, PART_FINISHED, PART_LOST } PartState;

// The share of a task on one node.
typedef struct Part {
  Task *task;
  struct Part *next;
  int32_t node;
  PartState state;
  double share;
  Allocation allocation; // resolved: see resolve_allocation
  double run_s;          // on a dedicated core
  double backlog_s;      // the node's load when it was assigned
  double min_backlog_s;  // the minimum load of any edge server then; only if the objective weighs balance
  double assigned_s;     // or, if it was planned, when its task became ready
  double queued_s, start_s, finish_s, returned_s;
  double transfer_energy_j, compute_energy_j; // data from predecessors is charged to the part that receives it
  double device_transfer_energy_j;            // the part of `transfer_energy_j` that the job's device used

  ServiceUse *service_use; // NULL unless it has been a user of an instance
  PartHistory *history;    // NULL until it has something to record
  Execution execution;
  int32_t awaited_inputs;
  float sinr_integral_s, sinr_duration_s; // the linear SINR of its uploads, over the time in which they were sent
} Part;

typedef enum { TASK_WAITING, TASK_READY, TASK_COMPUTED, TASK_FINISHED } TaskState;

struct Task {
  Job *job;
  const TaskSpec *spec;      // NULL in a random graph
  const double *run_times_s; // by entry of its `times`; NULL unless they are drawn
  ServiceRequest *request;   // NULL if it needs no service
  Part *parts;               // the latest attempt first; those of earlier attempts are PART_LOST
  double size_bits, result_bits;
  double work_cycles;        // with `times`: 0 until it is placed
  double actual_work_cycles; // above 0 if `work_cycles` is an estimate; see work_error.h
  double ready_s, finish_s;
  double energy_j; // set when its job ends
  int64_t decision_id;
  int64_t policy_tag; // 0 at first; for the policy to use
  int32_t index;
  TaskState state;
  bool placed;

  // Also the timeout of the current attempt.
  Timer retry_timer;
  int32_t awaited_predecessors, retries;
  int32_t held_position; // its index among the held tasks plus 1, or 0
  int8_t parts_to_compute, parts_to_return;
};

static inline double task_get_listed_time_s(const Task *task, int32_t index) {
  return task->run_times_s ? task->run_times_s[index] : task->spec->times[index].run_s;
}

struct Job {
  int64_t id; // ascends over a simulation's episodes
  const Workload *workload;
  const Graph *graph;
  Task *tasks;
  double *edge_bits; // by edge of `graph`
  int32_t task_count;
  int32_t source; // a device, or CONTROLLER
  int32_t cell;   // the source's at arrival; NO_CELL for the controller
  JobStatus status;
  double radio_bps[2]; // the source's own rates at arrival, on a radio that has a bandwidth
  double arrival_s;
  double relative_deadline_s; // from its arrival; infinite for none
  double absolute_deadline_s; // arrival_s + relative_deadline_s
  double finish_s;            // when it ended, with any status
  double energy_j;            // set when it ends
  void *policy_data;          // NULL at first; for the policy to use
  Arena *arena; // lives as long as the job, so a policy may allocate from it; NULL until job_get_arena creates it

  int32_t unfinished_tasks;
  LossReason loss_reason;
  Timer deadline_timer;
  JobTransfer *transfers;
  TransferPlan *transfer_plan;            // NULL unless sim_plan_transfer has created it
  Charges transfer_charges;               // only if the objective weighs them
  Job *older, *newer;                     // all jobs in flight
  Job *older_of_device, *newer_of_device; // where devices are tracked
};

static inline bool job_is_lost(const Job *job) {
  return job->status > JOB_LATE && job->status != JOB_RUNNING;
}

// Whether `stop` ended the job before its deadline, so that it neither met nor missed it.
static inline bool job_is_censored(const Scenario *scenario, const Job *job) {
  return job->status == JOB_UNFINISHED && job->finish_s >= scenario->stop_s &&
         job->absolute_deadline_s < __builtin_inf() && job->absolute_deadline_s > get_instant_end_s(scenario->stop_s);
}

// Infinite for a lost job.
static inline double job_get_delay_s(const Job *job) {
  return job_is_lost(job) ? __builtin_inf() : job->finish_s - job->arrival_s;
}

// The energy that the job's own device has used for it, to compute and on its radio.
double job_get_device_energy_j(const Job *job);

// A task of a random graph is t0, t1, ..., written into `buffer`.
const char *get_task_name(const Task *task, Name *buffer);
