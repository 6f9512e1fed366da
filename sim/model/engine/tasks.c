#include "sim/model/engine/tasks.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/history.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/jobs.h"

void task_make_ready(Sim *sim, Task *task) {
  assert(task->state == TASK_WAITING && !task->awaited_predecessors);
  task->state = TASK_READY;
  if (!task->retries) task->ready_s = sim->clock.now_s;
  if (!task->placed) {
    decisions_add_task(sim, task);
    return;
  }
  task->parts->assigned_s = sim->clock.now_s;
  if (sim->has_serving) sim->serving->begin_attempt(sim, task);
}

static void receive_input(Sim *sim, Part *part) {
  assert(part->awaited_inputs > 0);
  if (!--part->awaited_inputs) LIST_PUSH(sim->arena, sim->arrived_parts, part);
}

[[nodiscard]] static bool send_input(Sim *sim, Part *part, int32_t from, double bits) {
  SendResult result = job_transfer_send(sim, part, from, part->node, bits);
  if (result == SEND_DELIVERED) receive_input(sim, part);
  return result != SEND_FAILED;
}

bool part_fetch_inputs(Sim *sim, Part *part) {
  const Task *task = part->task;
  const Job *job = task->job;
  const Graph *graph = job->graph;
  int32_t first = graph->first_in[task->index], end = graph->first_in[task->index + 1];
  part->awaited_inputs = 1 + end - first;
  for (int32_t i = first; i < end; i++) {
    int32_t edge = graph->incoming[i];
    const Task *predecessor = &job->tasks[graph->edges[edge].from];
    if (predecessor->state >= TASK_COMPUTED && !send_input(sim, part, predecessor->parts->node, job->edge_bits[edge]))
      return false;
  }
  return send_input(sim, part, job->source, part->share * task->size_bits);
}

static void receive_result(Sim *sim, Part *part) {
  Task *task = part->task;
  part->state = PART_FINISHED;
  part->returned_s = sim->clock.now_s;
  if (--task->parts_to_return) return;
  task->state = TASK_FINISHED;
  timer_cancel(&sim->clock, &task->retry_timer, TIMER_DEADLINE);
  task->finish_s = sim->clock.now_s;
  if (!--task->job->unfinished_tasks) job_finish(sim, task->job);
}

void part_receive_transfer(Sim *sim, Part *part) {
  if (part->state == PART_RETURNING)
    receive_result(sim, part);
  else
    receive_input(sim, part);
}

[[nodiscard]] static bool release_successors(Sim *sim, Task *task) {
  Job *job = task->job;
  const Graph *graph = job->graph;
  task->state = TASK_COMPUTED;
  for (int32_t edge = graph->first_out[task->index]; edge < graph->first_out[task->index + 1]; edge++) {
    Task *successor = &job->tasks[graph->edges[edge].to];
    if (successor->placed && !send_input(sim, successor->parts, task->parts->node, job->edge_bits[edge])) return false;
    if (!--successor->awaited_predecessors) task_make_ready(sim, successor);
  }
  return true;
}

bool part_send_outputs(Sim *sim, Part *part) {
  Task *task = part->task;
  assert(part->state == PART_RETURNING && task->parts_to_compute > 0);
  if (!--task->parts_to_compute && !release_successors(sim, task)) return false;
  SendResult result = job_transfer_send(sim, part, part->node, task->job->source, task->result_bits);
  if (result == SEND_DELIVERED) receive_result(sim, part);
  return result != SEND_FAILED;
}

static void retry_task(Clock *clock, Timer *timer) {
  task_make_ready(get_clock_sim(clock), CONTAINER_OF(timer, Task, retry_timer));
}

static const TimerType RETRY_TIMER = {.fire = retry_task};

void part_fail(Sim *sim, const Part *part) {
  task_fail(sim, part->task, get_node_loss_reason(sim, part->node));
}

void task_fail(Sim *sim, Task *task, LossReason reason) {
  const Workload *workload = task->job->workload;
  if (task->retries == workload->retries) {
    job_abort(sim, task->job, reason);
    return;
  }
  job_cancel_transfers(sim, task->job, task);
  if (sim->options.records_history) history_record_failure(sim, task);
  task_cancel(sim, task);
  task->retries++;
  task->state = TASK_WAITING;
  task->placed = false;
  task->parts_to_compute = task->parts_to_return = 0;
  task->retry_timer.type = &RETRY_TIMER;
  timer_set(&sim->clock, &task->retry_timer, TIMER_FINISH,
            clock_get_effective_time_s(&sim->clock, sim->clock.now_s + workload->retry_delay_s));
}
