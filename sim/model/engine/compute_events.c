#include "sim/model/engine/compute_events.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/parts.h"
#include "sim/model/engine/prefetch.h"
#include "sim/model/engine/serving.h"
#include "sim/model/engine/tasks.h"

#include <stdlib.h>

static void complete_executions(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  Node *node = compute_begin_completion(&sim->compute, timer);
  request_dispatch(sim);
  for (Execution *execution; (execution = compute_pop_completed(&sim->compute, node));) {
    Part *part = get_execution_part(execution);
    part_record_completion(sim, part);
    if (UNLIKELY(sim->has_serving) && serving_complete_part(sim, part)) continue;
    if (!part_send_outputs(sim, part)) job_fail_transfer(sim, part->task->job);
  }
}

const TimerType EXECUTION_COMPLETION_TIMER = {complete_executions, prefetch_node};

static void publish_loads(Clock *clock, Timer *) {
  Sim *sim = get_clock_sim(clock);
  delayed_loads_publish(sim->delayed_loads);
  request_dispatch(sim);
}

const TimerType LOAD_PUBLICATION_TIMER = {.fire = publish_loads};

static void start_part(Sim *sim, Part *part) {
  if (LIKELY(!sim->has_serving) || serving_start_part(sim, part)) part_record_start(sim, part);
}

static void admit_part(Sim *sim, Part *part) {
  if (LIKELY(!sim->has_serving))
    part->queued_s = sim->clock.now_s;
  else if (serving_hold_part(sim, part))
    return;
  switch (compute_admit(&sim->compute, compute_find_node(&sim->compute, part->node), &part->execution)) {
  case ADMISSION_STARTED: start_part(sim, part); break;
  case ADMISSION_QUEUED: part->state = PART_QUEUED; break;
  case ADMISSION_NODE_DOWN: part_fail(sim, part); break;
  case ADMISSION_QUEUE_FULL: job_abort(sim, part->task->job, LOSS_QUEUE_LIMIT); break;
  }
}

static int compare_part_order(const Part *first, const Part *second) {
  return first->task != second->task ? compare_task_order(first->task, second->task) : first->node - second->node;
}

static int compare_parts(const void *first, const void *second) {
  return compare_part_order(*(Part *const *)first, *(Part *const *)second);
}

static int compare_executions(const void *first, const void *second) {
  return compare_part_order(get_execution_part(*(Execution *const *)first),
                            get_execution_part(*(Execution *const *)second));
}

void admit_arrived_parts(Sim *sim) {
  Part **parts = sim->arrived_parts.items;
  int32_t count = sim->arrived_parts.count;
  if (UNLIKELY(count > 1)) qsort(parts, count, sizeof *parts, compare_parts);
  sim->arrived_parts.count = 0;
  for (int32_t i = 0; i < count; i++)
    if (parts[i]->state == PART_UPLOADING) admit_part(sim, parts[i]);
}

[[gnu::noinline]] static void schedule_node(Sim *sim, Node *node) {
  while (node->queued_count) {
    for (Execution *execution; (execution = compute_start_next(&sim->compute, node));)
      start_part(sim, get_execution_part(execution));
    double used_s = 0;
    Execution *suspended = compute_preempt(&sim->compute, node, &used_s);
    if (!suspended) return;
    part_record_suspension(sim, get_execution_part(suspended), used_s);
  }
}

void start_executions(Sim *sim) {
  Compute *compute = &sim->compute;
  for (int32_t i = 0; i < compute->changed_nodes.count; i++)
    if (compute->changed_nodes.items[i]->queued_count) schedule_node(sim, compute->changed_nodes.items[i]);
}

void schedule_changed_nodes(Sim *sim) {
  Compute *compute = &sim->compute;
  start_executions(sim);
  int32_t changed_count = compute->changed_nodes.count;
  compute_update_rates(compute);
  // That has emptied the list, but its items remain.
  for (int32_t i = 0; UNLIKELY(sim->delayed_loads) && i < changed_count; i++)
    if (!is_device(sim, compute->changed_nodes.items[i]->id))
      delayed_loads_record(sim->delayed_loads, compute->changed_nodes.items[i]);
}

void fail_admitted_parts(Sim *sim, const Node *node) {
  Execution **executions = NEW(sim->arena, Execution *, node->execution_count);
  int32_t count = compute_list_admitted(node, executions);
  qsort(executions, count, sizeof *executions, compare_executions);
  for (int32_t i = 0; i < count; i++) {
    const Part *part = get_execution_part(executions[i]);
    if (part->state != PART_LOST) part_fail(sim, part);
  }
  arena_free(executions);
}
