#include "sim/model/engine/decisions.h"

#include "sim/model/engine/radio_ticks.h"

#include <stdlib.h>

void decisions_add_job(Sim *sim, Job *job) {
  LIST_PUSH(sim->arena, sim->decisions.offered_jobs, job);
}

void decisions_add_task(Sim *sim, Task *task) {
  DecisionQueue *queue = &sim->decisions;
  int32_t count = queue->ready_tasks.count;
  if (count && compare_task_order(task, queue->ready_tasks.items[count - 1]) < 0) queue->ready_is_unsorted = true;
  LIST_PUSH(sim->arena, queue->ready_tasks, task);
}

static void hold_task(Sim *sim, Task *task) {
  assert(!task->held_position);
  LIST_PUSH(sim->arena, sim->decisions.held_tasks, task);
  task->held_position = sim->decisions.held_tasks.count;
  request_dispatch(sim);
}

void decisions_remove_held_task(Sim *sim, Task *task) {
  if (!task->held_position) return;
  DecisionQueue *queue = &sim->decisions;
  assert(queue->held_tasks.items[task->held_position - 1] == task);
  Task *last = queue->held_tasks.items[--queue->held_tasks.count];
  queue->held_tasks.items[task->held_position - 1] = last;
  last->held_position = task->held_position;
  task->held_position = 0;
  if (!queue->held_tasks.count) timer_cancel(&sim->clock, &queue->wake_timer, TIMER_FINISH);
}

// The timer may fire a rounding error early, and the policy must not see a time before the one that it requested.
static void wake_policy(Clock *clock, Timer *) {
  Sim *sim = get_clock_sim(clock);
  clock->now_s = max_double(clock->now_s, sim->decisions.wake_s);
  request_dispatch(sim);
}

void sim_request_decision(Sim *sim, double time_s) {
  static const TimerType WAKE_TIMER = {.fire = wake_policy};
  DecisionQueue *queue = &sim->decisions;
  assert(time_s > sim->clock.now_s && time_s < __builtin_inf());
  if (!queue->held_tasks.count) return;
  queue->wake_s = time_s;
  queue->wake_timer.type = &WAKE_TIMER;
  timer_set(&sim->clock, &queue->wake_timer, TIMER_FINISH, clock_get_effective_time_s(&sim->clock, time_s));
}

void decisions_clear(Sim *sim) {
  DecisionQueue *queue = &sim->decisions;
  assert(!queue->held_tasks.count);
  queue->offered_jobs.count = queue->next_offered = 0;
  queue->ready_tasks.count = queue->next_ready = 0;
}

bool decisions_pop_job(Sim *sim, Decision *decision) {
  DecisionQueue *queue = &sim->decisions;
  while (queue->next_offered < queue->offered_jobs.count) {
    Job *job = queue->offered_jobs.items[queue->next_offered++];
    if (job->status != JOB_RUNNING) continue;
    *decision = (Decision){.kind = DECIDE_JOB, .id = queue->next_id++, .job = job};
    return true;
  }
  queue->offered_jobs.count = queue->next_offered = 0;
  return false;
}

static int compare_tasks(const void *first, const void *second) {
  return compare_task_order(*(Task *const *)first, *(Task *const *)second);
}

bool decisions_pop_task(Sim *sim, Decision *decision) {
  DecisionQueue *queue = &sim->decisions;
  if (queue->ready_is_unsorted)
    qsort(queue->ready_tasks.items + queue->next_ready, queue->ready_tasks.count - queue->next_ready, sizeof(Task *),
          compare_tasks);
  queue->ready_is_unsorted = false;
  while (queue->next_ready < queue->ready_tasks.count) {
    Task *task = queue->ready_tasks.items[queue->next_ready++];
    if (task->placed || task->job->status != JOB_RUNNING) continue;
    if (sim->radio.needs_ticks) resume_device(sim, task->job->source);
    task->decision_id = queue->next_id++;
    hold_task(sim, task);
    *decision = (Decision){.kind = DECIDE_TASK, .id = task->decision_id, .job = task->job, .task = task};
    return true;
  }
  queue->ready_tasks.count = queue->next_ready = 0;
  return false;
}

bool decisions_pop_dispatch(Sim *sim, Decision *decision) {
  DecisionQueue *queue = &sim->decisions;
  if (!queue->held_tasks.count || !queue->needs_dispatch) return false;
  queue->needs_dispatch = false;
  *decision = (Decision){.kind = DECIDE_HELD, .id = queue->next_id++};
  return true;
}
