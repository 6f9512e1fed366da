// A task's `policy_tag` is minus its number in order of readiness while it is pending, and then its decision's id.
#include "sim/environment/dispatcher.h"

#include <math.h>
#include <string.h>

static_assert((int)MECSIM_DONE == JOB_DONE && (int)MECSIM_LATE == JOB_LATE && (int)MECSIM_DROPPED == JOB_DROPPED &&
                  (int)MECSIM_FAILED == JOB_FAILED && (int)MECSIM_UNFINISHED == JOB_UNFINISHED,
              "a JobStatus is a mecsim_job_status");

static void shift_window(Dispatcher *dispatcher, int32_t distance) {
  dispatcher->tasks += distance;
  dispatcher->views += distance;
  dispatcher->offset += distance;
}

static void move_pending(Dispatcher *dispatcher, int32_t to, int32_t from, int32_t count) {
  if (count <= 0) return;
  memmove(dispatcher->tasks + to, dispatcher->tasks + from, count * sizeof(Task *));
  memmove(dispatcher->views + to, dispatcher->views + from, count * sizeof(mecsim_task));
}

static void reserve_capacity(Dispatcher *dispatcher) {
  if (dispatcher->offset + dispatcher->count < dispatcher->capacity) return;
  move_pending(dispatcher, -dispatcher->offset, 0, dispatcher->count);
  shift_window(dispatcher, -dispatcher->offset);
  if (dispatcher->count <= dispatcher->capacity / 2) return;
  Arena *arena = dispatcher->arena;
  int32_t capacity = dispatcher->capacity;
  dispatcher->tasks = arena_grow_list(arena, dispatcher->tasks, &capacity, sizeof(Task *));
  dispatcher->views = arena_grow_list(arena, dispatcher->views, &dispatcher->capacity, sizeof(mecsim_task));
}

// Moves the shorter side, so that removing the oldest or the newest task takes constant time.
static void remove_pending(Dispatcher *dispatcher, int32_t index) {
  dispatcher->tasks[index]->policy_tag = 0;
  int32_t later_count = --dispatcher->count - index;
  if (later_count <= index) {
    move_pending(dispatcher, index, index + 1, later_count);
  } else {
    move_pending(dispatcher, 1, 0, index);
    shift_window(dispatcher, 1);
  }
}

int32_t dispatcher_find_pending(const Dispatcher *dispatcher, const Task *task) {
  int32_t low = 0, high = dispatcher->count - 1;
  while (low < high) {
    int32_t middle = low + (high - low) / 2;
    if (dispatcher->tasks[middle]->policy_tag > task->policy_tag)
      low = middle + 1;
    else
      high = middle;
  }
  assert(dispatcher->tasks[low] == task);
  return low;
}

static void remove_job(Dispatcher *dispatcher, const Job *job) {
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    if (task->policy_tag < 0) remove_pending(dispatcher, dispatcher_find_pending(dispatcher, task));
}

Dispatcher *dispatcher_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator,
                              const EnvironmentSpec *spec, FeedbackCallback *on_feedback, void *context) {
  Dispatcher *dispatcher = NEW(arena, Dispatcher, 1);
  *dispatcher =
      (Dispatcher){.arena = arena,
                   .scenario = scenario,
                   .rank_calculator = rank_calculator_create(arena, scenario),
                   .environment = spec ? environment_create(arena, scenario, reward_calculator, spec) : nullptr,
                   .decides_immediately = spec && environment_decides_immediately(spec),
                   .on_feedback = on_feedback,
                   .context = context,
                   .tasks = NEW(arena, Task *, 1),
                   .views = NEW(arena, mecsim_task, 1),
                   .capacity = 1};
  return dispatcher;
}

void dispatcher_begin_episode(Dispatcher *dispatcher, Sim *sim) {
  dispatcher->sim = sim;
  if (dispatcher->environment) environment_begin_episode(dispatcher->environment, sim);
  dispatcher->count = 0;
  dispatcher->open_decision_count = 0;
  dispatcher->decision_id = 1;
  dispatcher->is_deciding = false;
}

static void attach_job_ranks(Dispatcher *dispatcher, Job *job) {
  Arena *arena = job_get_arena(dispatcher->sim, job);
  JobRanks *ranks = job->policy_data = NEW(arena, JobRanks, 1);
  *ranks = compute_job_ranks(arena, dispatcher->rank_calculator, dispatcher->sim, job);
}

double get_pending_path_after_s(const Task *task) {
  const int32_t *first_out = task->job->graph->first_out;
  if (first_out[task->index] == first_out[task->index + 1]) return 0;
  const JobRanks *ranks = task->job->policy_data;
  return ranks->upward_s[task->index] - ranks->run_s[task->index];
}

static int32_t get_agent_id(const Scenario *scenario, const Job *job) {
  return job->source == CONTROLLER ? -1 : job->source - scenario->server_count;
}

mecsim_task create_task_view(const Scenario *scenario, const Task *task) {
  const Job *job = task->job;
  int32_t index = task->index, successor_count = job->graph->first_out[index + 1] - job->graph->first_out[index];
  const ServiceRequest *request = task->request;
  return (mecsim_task){.job_id = job->id,
                       .index = index,
                       .job_task_count = job->task_count,
                       .successor_count = successor_count,
                       .source = job->source,
                       .size_bits = task->size_bits,
                       .work_cycles = task->work_cycles,
                       .result_bits = task->result_bits,
                       .arrival_s = job->arrival_s,
                       .ready_s = task->ready_s,
                       .due_s = job->absolute_deadline_s,
                       .path_after_s = get_pending_path_after_s(task),
                       .workload = job->workload->name,
                       .name = task->spec ? task->spec->name : nullptr,
                       .agent = get_agent_id(scenario, job),
                       .cell = job->cell,
                       .node = task->placed ? task->parts->node : -1,
                       .is_computed = task->state >= TASK_COMPUTED,
                       .service = request ? scenario->services->names[request->service] : nullptr,
                       .service_id = request ? request->service : -1,
                       .prompt_tokens = request ? request->prompt_tokens : 0,
                       .output_tokens = request ? request->output_tokens : 0};
}

static void divide_energy(const Scenario *scenario, const Task *task, mecsim_feedback *feedback) {
  for (const Part *part = task->parts; part; part = part->next) {
    feedback->device_energy_j += part->device_transfer_energy_j;
    feedback->network_energy_j += part->transfer_energy_j - part->device_transfer_energy_j;
    if (part->node < scenario->server_count)
      feedback->server_energy_j += part->compute_energy_j;
    else
      feedback->device_energy_j += part->compute_energy_j;
  }
}

static void send_feedback(Dispatcher *dispatcher, const Task *task, mecsim_job_status status, double reward) {
  const Job *job = task->job;
  dispatcher->open_decision_count -= task->policy_tag > 0;
  mecsim_feedback feedback = {.decision_id = task->policy_tag,
                              .reward = reward,
                              .delay_s = status == MECSIM_RETRIED ? INFINITY : job_get_delay_s(job),
                              .energy_j = task->energy_j,
                              .status = status,
                              .task_index = task->index,
                              .job_id = job->id,
                              .source = job->source,
                              .agent = get_agent_id(dispatcher->scenario, job),
                              .cell = job->cell,
                              .job_task_count = job->task_count,
                              .deadline_s = job->relative_deadline_s};
  if (status != MECSIM_RETRIED) divide_energy(dispatcher->scenario, task, &feedback);
  if (status != MECSIM_RETRIED && task->request) {
    // fmax replaces NaN by 0.
    feedback.time_to_first_token_s = fmax(0, task->request->time_to_first_token_s);
    feedback.time_per_output_token_s = fmax(0, task->request->time_per_output_token_s);
  }
  dispatcher->on_feedback(dispatcher->context, &feedback);
}

void dispatcher_handle_decision(Dispatcher *dispatcher, const Decision *decision) {
  dispatcher->is_deciding = decision->kind == DECIDE_HELD || dispatcher->decides_immediately;
  if (decision->kind != DECIDE_TASK) return;
  Task *task = decision->task;
  if (task->policy_tag > 0) send_feedback(dispatcher, task, MECSIM_RETRIED, 0);
  if (task->job->task_count > 1 && !task->job->policy_data) attach_job_ranks(dispatcher, task->job);
  reserve_capacity(dispatcher);
  dispatcher->views[dispatcher->count] = create_task_view(dispatcher->scenario, task);
  dispatcher->tasks[dispatcher->count++] = task;
  task->policy_tag = -++dispatcher->ready_task_count;
}

void dispatcher_record_assignment(Dispatcher *dispatcher, int32_t index) {
  Task *task = dispatcher->tasks[index];

  remove_pending(dispatcher, index);
  task->policy_tag = dispatcher->decision_id++;
  dispatcher->open_decision_count++;
  if (task->job->status != JOB_RUNNING) remove_job(dispatcher, task->job);
}

void dispatcher_record_plan(Dispatcher *dispatcher, Job *job) {
  remove_job(dispatcher, job);
  for (int32_t i = 0; i < job->task_count; i++) job->tasks[i].policy_tag = dispatcher->decision_id;
  dispatcher->decision_id++;
  dispatcher->open_decision_count += job->task_count;
}

void dispatcher_assign_task(Dispatcher *dispatcher, int32_t index, const Placement *placements, int count) {
  assert(dispatcher_needs_answer(dispatcher) && index >= 0 && index < dispatcher->count);
  sim_assign(dispatcher->sim, dispatcher->tasks[index], placements, count);
  dispatcher_record_assignment(dispatcher, index);
}

void dispatcher_defer_tasks(Dispatcher *dispatcher) {
  dispatcher->is_deciding = false;
  dispatcher->decision_id++;
}

void dispatcher_observe_tasks(Dispatcher *dispatcher, float *observation, bool *mask) {
  Environment *environment = dispatcher->environment;
  environment_observe(environment, dispatcher->tasks, dispatcher->count, observation);
  memcpy(mask, environment->mask, environment->shape.mask_size * sizeof *mask);
}

void dispatcher_apply_action(Dispatcher *dispatcher, const double *action) {
  int32_t index = environment_act(dispatcher->environment, action).task_index;
  if (index == NO_TASK)
    dispatcher_defer_tasks(dispatcher);
  else
    dispatcher_record_assignment(dispatcher, index);
}

void dispatcher_end_job(Dispatcher *dispatcher, const Job *job, double reward) {
  if (job_is_censored(sim_get_scenario(dispatcher->sim), job)) reward = 0;
  if (job_is_lost(job)) remove_job(dispatcher, job);
  int32_t decision_count = 0;
  for (int32_t i = 0; i < job->task_count; i++) decision_count += job->tasks[i].policy_tag > 0;
  if (!decision_count) send_feedback(dispatcher, job->tasks, (mecsim_job_status)job->status, reward);
  for (const Task *task = job->tasks; decision_count && task < job->tasks + job->task_count; task++)
    if (task->policy_tag > 0) send_feedback(dispatcher, task, (mecsim_job_status)job->status, reward / decision_count);
}
