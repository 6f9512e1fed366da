#include "sim/model/engine/deadlines.h"

#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/network/transfers.h"

static bool needs_time_to_compute(const Sim *sim, const Task *task, double time_s) {
  if (!task->placed) return task->work_cycles > 0;
  for (const Part *part = task->parts; part && part->state != PART_LOST; part = part->next)
    if (sim_get_remaining_s(sim, part) > time_s) return true;
  return false;
}

static bool needs_time_to_arrive(const Sim *sim, const Transfer *transfer, double time_s) {
  if (transfer->state == TRANSFER_PROPAGATING) return transfer->timer.time_s > sim->clock.now_s + time_s;
  if (transfer->state == TRANSFER_WAITING) return true;
  const Route *route = transfer->route;
  double peak_bps = route->max_rate_bps;
  for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++)
    peak_bps = min_double(peak_bps, hop->link->capacity * hop->weight);
  return route->latency_s + (transfer->bits - transfer_get_sent_bits(&sim->network, transfer)) / peak_bps > time_s;
}

// False only if the job certainly needs more than `time_s`.
static bool may_finish_within(const Sim *sim, const Job *job, double time_s) {
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    if (task->state < TASK_COMPUTED && needs_time_to_compute(sim, task, time_s)) return false;
  for (const JobTransfer *record = job->transfers; record; record = record->next)
    if (needs_time_to_arrive(sim, &record->transfer, time_s)) return false;
  return true;
}

// A job that finishes within the grace period is on time, so its drop is deferred if it could.
static void expire_deadline(Clock *clock, Timer *timer) {
  if (clock_defer_timer(clock, timer, TIMER_DEADLINE)) return;
  Sim *sim = get_clock_sim(clock);
  Job *job = CONTAINER_OF(timer, Job, deadline_timer);
  double grace_end_s = job_get_grace_end_s(job);
  if (!clock_is_due(clock, grace_end_s) && may_finish_within(sim, job, grace_end_s - clock->now_s))
    timer_set(clock, timer, TIMER_DEADLINE, grace_end_s);
  else
    job_abort(sim, job, LOSS_DEADLINE);
}

const TimerType DEADLINE_TIMER = {.fire = expire_deadline};

bool drop_if_late(Sim *sim, const Part *part, double run_s) {
  const Task *task = part->task;
  Job *job = task->job;
  if (!job->workload->drops_early) return false;
  double return_s =
      task->result_bits > 0
          ? path_get_transfer_time_s(sim_get_best_path(sim, job, part->node, job->source), task->result_bits)
          : 0;
  if (sim->clock.now_s + run_s + return_s <= job_get_grace_end_s(job)) return false;
  job_abort(sim, job, LOSS_DROP_EARLY);
  return true;
}
