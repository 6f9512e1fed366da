#include "sim/model/engine/batches.h"

#include "sim/model/engine/deadlines.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/parts.h"
#include "sim/model/engine/tasks.h"

#include <math.h>

static Node *get_queue_node(const Sim *sim, const InstanceQueue *queue) {
  return compute_find_node(&sim->compute, queue->instance.host->node);
}

void batch_submit(Sim *sim, InstanceQueue *queue, const Part *first) {
  Services *services = sim->services;
  Batch *batch = services->free_batches;
  if (batch) {
    services->free_batches = batch->next_free;
  } else {
    batch = NEW(sim->arena, Batch, 1);
    internal_job_initialize(sim, &batch->internal);
  }
  queue->batch = batch;
  batch->queue = queue;
  batch->is_formed = false;
  TAILQ_INIT(&batch->members);
  Node *node = get_queue_node(sim, queue);
  Part *part = &batch->internal.part;
  part->node = node->id;
  part->state = PART_QUEUED;
  part->allocation.speed_hz = node->group->speed_hz;
  part->compute_energy_j = batch->internal.task.size_bits = 0;
  part->execution = (Execution){.run_s = queue->instance.group->fixed_cycles / node->group->speed_hz,
                                .absolute_deadline_s = first->execution.absolute_deadline_s,
                                .priority = first->execution.priority,
                                .source = first->execution.source};
  compute_reserve(&sim->compute, node, &part->execution, NAN);
  if (compute_admit_without_limit(&sim->compute, node, &part->execution) == ADMISSION_STARTED &&
      batch_start(sim, batch))
    part_record_start(sim, part);
}

void batch_set_work(Sim *sim, Batch *batch, double cycles) {
  Part *part = &batch->internal.part;
  Node *node = get_queue_node(sim, batch->queue);
  double used_s = batch->is_formed ? part->run_s - compute_get_remaining_s(&sim->compute, node, &part->execution) : 0;
  batch->internal.task.work_cycles = cycles;
  part->run_s = cycles / node->group->speed_hz;
  compute_set_remaining(&sim->compute, node, &part->execution, max_double(0, part->run_s - used_s));
  batch->is_formed = true;
}

void batch_destroy(Sim *sim, Batch *batch) {
  part_cancel(sim, &batch->internal.part);
  if (batch->queue->batch == batch) batch->queue->batch = nullptr;
  batch->next_free = sim->services->free_batches;
  sim->services->free_batches = batch;
}

void batch_finish_member(Sim *sim, Part *part) {
  part->state = PART_RETURNING;
  part->finish_s = sim->clock.now_s;
  sim->serving->release_part(sim, part);
  if (!part_send_outputs(sim, part)) job_fail_transfer(sim, part->task->job);
}

// A dropped job may have other parts in the list, so the scan restarts.
void queue_drop_late_parts(Sim *sim, InstanceQueue *queue, int32_t count) {
  if (!sim->drops_early) return;
  double speed_hz = queue->instance.host->group->speed_hz;
  int32_t index = 0;
  for (ServiceUse *use = TAILQ_FIRST(&queue->waiting); use && index < count;) {
    Part *part = use->part;
    bool is_dropped = drop_if_late(sim, part, part->run_s + request_get_fixed_cycles(part->task->request) / speed_hz);
    use = is_dropped ? TAILQ_FIRST(&queue->waiting) : TAILQ_NEXT(use, link);
    index = is_dropped ? 0 : index + 1;
  }
}

// The parts that the next batch could take at once do not count as waiting.
bool batches_are_queue_limited(const Sim *sim, const InstanceQueue *queue) {
  const ServiceGroup *group = queue->instance.group;
  const Node *node = get_queue_node(sim, queue);
  if (node->group->queue_limit == INT32_MAX) return false;
  int64_t room = group->max_batch_size;
  if (group->batching == BATCHING_CONTINUOUS)
    room -= queue->generating.count + queue->admitted_count;
  else if (node->running_count >= node->group->cores)
    room = 0;
  return queue->waiting_count >= room + node->group->queue_limit;
}

// Dynamic batching

// Infinite if no part waits.
static double get_due_s(const InstanceQueue *queue) {
  const ServiceGroup *group = queue->instance.group;
  if (queue->waiting_count >= group->max_batch_size) return 0;
  return queue->waiting_count ? TAILQ_FIRST(&queue->waiting)->part->queued_s + group->max_wait_s : INFINITY;
}

static void end_max_wait(Clock *clock, Timer *timer) {
  queue_mark_changed(get_clock_sim(clock), CONTAINER_OF(timer, InstanceQueue, timer));
}

void batches_update(Sim *sim, InstanceQueue *queue) {
  static const TimerType MAX_WAIT_TIMER = {.fire = end_max_wait};
  Clock *clock = &sim->clock;
  if (queue->batch) return;
  double due_s = get_due_s(queue);
  if (due_s < INFINITY) due_s = clock_get_effective_time_s(clock, max_double(due_s, clock->now_s));
  if (clock_is_due(clock, due_s)) {
    timer_cancel(clock, &queue->timer, TIMER_FINISH);
    batch_submit(sim, queue, TAILQ_FIRST(&queue->waiting)->part);
  } else if (!queue->timer.location || queue->timer.time_s != due_s) {
    queue->timer.type = &MAX_WAIT_TIMER;
    timer_set(clock, &queue->timer, TIMER_FINISH, due_s);
  }
}

static void form_batch(Sim *sim, InstanceQueue *queue) {
  const ServiceGroup *group = queue->instance.group;
  Batch *batch = queue->batch;
  Node *node = get_queue_node(sim, queue);
  queue->batch = nullptr;
  batch->size = queue->waiting_count < group->max_batch_size ? queue->waiting_count : group->max_batch_size;
  batch->total_run_s = 0;
  for (int32_t i = 0; i < batch->size; i++) {
    ServiceUse *use = TAILQ_FIRST(&queue->waiting);
    Part *part = use->part;
    queue_remove_waiting(queue, use);
    TAILQ_INSERT_TAIL(&batch->members, use, link);
    use->state = USE_BATCHED;
    use->batch = batch;
    use->batch_size = batch->size;
    part->start_s = sim->clock.now_s;
    batch->total_run_s += part->run_s;
    batch->internal.task.size_bits += part->share * part->task->size_bits;
    compute_cancel(&sim->compute, node, &part->execution); // the batch now counts in the load instead
  }
  batch_set_work(sim, batch, group->fixed_cycles + batch->total_run_s * node->group->speed_hz);
}

bool batch_start(Sim *sim, Batch *batch) {
  InstanceQueue *queue = batch->queue;
  const ServiceGroup *group = queue->instance.group;
  if (batch->is_formed) return true;
  queue_drop_late_parts(sim, queue, group->max_batch_size - queue->generating.count - queue->admitted_count);
  if (queue->batch != batch) return false;
  if (group->batching == BATCHING_CONTINUOUS) {
    model_form_batch(sim, queue);
    return true;
  }
  bool is_due = clock_is_due(&sim->clock, get_due_s(queue));
  if (is_due)
    form_batch(sim, queue);
  else
    batch_destroy(sim, batch);
  if (queue->waiting_count) queue_mark_changed(sim, queue);
  return is_due;
}

// `energy_j` is what the whole batch has used.
static void remove_member(Batch *batch, ServiceUse *use, double energy_j) {
  TAILQ_REMOVE(&batch->members, use, link);
  use->state = USE_DETACHED;
  use->part->compute_energy_j +=
      energy_j * (batch->total_run_s > 0 ? use->part->run_s / batch->total_run_s : 1.0 / batch->size);
}

void batch_complete(Sim *sim, Batch *batch) {
  if (batch->queue->instance.group->batching == BATCHING_CONTINUOUS) model_complete_batch(sim, batch->queue);
  for (ServiceUse *use; (use = TAILQ_FIRST(&batch->members));) {
    remove_member(batch, use, batch->internal.part.compute_energy_j);
    batch_finish_member(sim, use->part);
  }
  batch_destroy(sim, batch);
}

// A batch keeps its length when a member is lost, until none is left.
void batches_remove_part(Sim *sim, InstanceQueue *queue, ServiceUse *use) {
  if (use->state == USE_WAITING) {
    queue_remove_waiting(queue, use);
    if (!queue->waiting_count && queue->batch) batch_destroy(sim, queue->batch);
    queue_mark_changed(sim, queue);
    return;
  }
  Batch *batch = use->batch;
  const Part *part = &batch->internal.part;
  remove_member(batch, use, (part->run_s - sim_get_remaining_s(sim, part)) * part_get_power_w(sim, part));
  if (TAILQ_EMPTY(&batch->members) && part->state != PART_RETURNING) batch_destroy(sim, batch);
}

void batches_fail_node(Sim *sim, int32_t id) {
  const Node *node = compute_find_node(&sim->compute, id);
  Execution **executions = NEW(sim->arena, Execution *, node->execution_count);
  int32_t count = compute_list_admitted(node, executions);
  for (int32_t i = 0; i < count; i++) {
    Part *part = get_execution_part(executions[i]);
    if (!job_is_internal(part->task->job)) continue;
    for (ServiceUse *use; (use = TAILQ_FIRST(&get_part_batch(part)->members));) part_fail(sim, use->part);
  }
  arena_free(executions);
}

void batches_discount_usage(Sim *sim) {
  for (int32_t i = 0; i < sim->compute.nodes.count; i++) {
    Node *node = sim->compute.nodes.items[i];
    for (int32_t j = 0; j < node->running_count; j++) {
      const Part *part = get_execution_part(node_get_running(node, j));
      if (!job_is_internal(part->task->job)) continue;
      double used_s = compute_discount_usage(&sim->compute, node, &part->execution);
      energy_meters_add(&sim->energy, node->id, -(used_s * part_get_power_w(sim, part)));
    }
  }
}
