#include "sim/model/engine/serving.h"

#include "sim/model/engine/autoscaler.h"
#include "sim/model/engine/batches.h"
#include "sim/model/engine/deadlines.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/services.h"
#include "sim/model/engine/tasks.h"

#include <math.h>

void serving_create(Sim *sim) {
  static const ServingCallbacks CALLBACKS = {serving_begin_attempt, services_release_part, services_cancel_download,
                                             services_free_ended_requests};
  const Scenario *scenario = sim->scenario;
  sim->serving = &CALLBACKS;
  if (scenario->services) sim->services = NEW(sim->arena, Services, 1);
  autoscaler_create(sim);
  for (int32_t i = 0; i < scenario->workload_count; i++) {
    sim->drops_early |= scenario->workloads[i].drops_early;
    sim->has_serving |= scenario->workloads[i].timeout_s < INFINITY;
  }
  sim->has_serving |= sim->services || sim->autoscaler || sim->drops_early;
}

void serving_begin_episode(Sim *sim) {
  if (sim->services) services_begin_episode(sim);
  if (sim->autoscaler) autoscaler_begin_episode(sim);
}

void serving_end_warmup(Sim *sim) {
  if (sim->autoscaler) autoscaler_end_warmup(sim);
}

void serving_discount_usage(Sim *sim) {
  if (sim->services) batches_discount_usage(sim);
}

int serving_adjust_placements(Sim *sim, const Task *task, const Placement *placements, int count,
                              Placement adjusted[TIER_COUNT]) {
  BatchingKind batching = task->request ? task->request->group->batching : BATCHING_NONE;
  int adjusted_count = 0;
  for (const Placement *placement = placements; placement < placements + count; placement++) {
    if (placement->share == 0) continue;
    if (batching != BATCHING_CONTINUOUS || !adjusted_count)
      adjusted[adjusted_count++] = *placement;
    else if (placement->share > adjusted->share)
      *adjusted = *placement;
  }
  for (Placement *placement = adjusted; placement < adjusted + adjusted_count; placement++) {
    if (batching == BATCHING_CONTINUOUS) placement->share = 1;
    if (batching != BATCHING_NONE) placement->allocation.speed_hz = placement->allocation.cpu_share = 0;
    if (sim->autoscaler) placement->node = autoscaler_select_server(sim, task, placement->node);
  }
  return adjusted_count;
}

// An attempt that ends at its timeout has succeeded, and so has one whose successors already have its data.
static void expire_attempt(Clock *clock, Timer *timer) {
  if (clock_defer_timer(clock, timer, TIMER_DEADLINE)) return;
  Task *task = CONTAINER_OF(timer, Task, retry_timer);
  Job *job = task->job;
  const int32_t *first_out = &job->graph->first_out[task->index];
  if (task->state == TASK_COMPUTED && first_out[0] < first_out[1]) return;
  task_fail(get_clock_sim(clock), task, LOSS_TIMEOUT);
}

void serving_begin_attempt(Sim *sim, Task *task) {
  static const TimerType TIMEOUT_TIMER = {.fire = expire_attempt};
  Clock *clock = &sim->clock;
  double timeout_s = task->job->workload->timeout_s;
  if (timeout_s < INFINITY) {
    task->retry_timer.type = &TIMEOUT_TIMER;
    timer_set(clock, &task->retry_timer, TIMER_DEADLINE, clock_get_effective_time_s(clock, clock->now_s + timeout_s));
  }
  if (!task->request) return;
  for (Part *part = task->parts; part && part->state != PART_LOST; part = part->next) services_acquire_part(sim, part);
}

bool serving_hold_part(Sim *sim, Part *part) {
  if (job_is_internal(part->task->job)) {
    services_finish_download(sim, part);
    return true;
  }
  if (isnan(part->queued_s)) part->queued_s = sim->clock.now_s;
  if (compute_find_node(&sim->compute, part->node)->fault_count) return false;
  if (sim->autoscaler && autoscaler_is_stopped(sim, part->node)) return true;
  return part->task->request && services_hold_part(sim, part);
}

bool serving_start_part(Sim *sim, Part *part) {
  if (job_is_internal(part->task->job)) return batch_start(sim, get_part_batch(part));
  return !sim->drops_early || !drop_if_late(sim, part, part->execution.run_s);
}

bool serving_complete_part(Sim *sim, Part *part) {
  if (job_is_internal(part->task->job)) {
    batch_complete(sim, get_part_batch(part));
    return true;
  }
  if (part->service_use) services_release_part(sim, part);
  return false;
}

void serving_update_node(Sim *sim, int32_t node, bool is_up) {
  if (!sim->services) return;
  if (!is_up)
    services_stop_node(sim, node);
  else if (!sim->autoscaler || !autoscaler_is_stopped(sim, node))
    services_resume_node(sim, node, true);
}

void serving_update(Sim *sim) {
  if (sim->services) services_update(sim);
}

bool serving_finish_instant(Sim *sim) {
  if (sim->autoscaler) autoscaler_update(sim);
  return sim->jobs.next_unreported < sim->jobs.ended.count || network_has_pending_changes(&sim->network) ||
         (sim->services && services_have_changed(sim->services));
}
