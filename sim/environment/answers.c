#include "sim/environment/answers.h"

#include "sim/abi.h"

#include <stdarg.h>
#include <stdio.h>

constexpr double MAX_WAIT_UNTIL_S = 1e12;

[[noreturn, gnu::format(printf, 2, 3)]] static void raise_invalid_answer(const Dispatcher *dispatcher,
                                                                         const char *format, ...) {
  char reason[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  raise_runtime_error("invalid answer to decision %lld: %s", (long long)dispatcher->decision_id, reason);
}

static Placement convert_part(const mecsim_part *part) {
  return (Placement){part->node,
                     part->share,
                     {.speed_hz = part->speed_hz,
                      .cpu_share = part->cpu_share,
                      .bandwidth_share = part->bandwidth_share,
                      .transmit_power_w = part->transmit_power_w}};
}

static void convert_parts(const mecsim_answer *answer, Placement placements[TIER_COUNT]) {
  static_assert(COUNT_OF(answer->parts) == TIER_COUNT);
  for (int i = 0; i < TIER_COUNT; i++) placements[i] = convert_part(&answer->parts[i]);
}

static void check_wait(const Dispatcher *dispatcher, const mecsim_answer *answer) {
  double now_s = sim_get_time_s(dispatcher->sim), until_s = answer->until_s;
  if (until_s != 0 && !(until_s > now_s && until_s <= MAX_WAIT_UNTIL_S))
    raise_invalid_answer(dispatcher, "`until_s` is %.17g, expected above the current time, %.17g, and at most %g",
                         until_s, now_s, MAX_WAIT_UNTIL_S);
}

static void check_plan(const Dispatcher *dispatcher, const Job *job, const mecsim_answer *answer) {
  if (answer->plan_count != job->task_count)
    raise_invalid_answer(dispatcher, "its plan has %lld parts, expected %d: one for each task of job %lld",
                         (long long)answer->plan_count, job->task_count, (long long)job->id);
  for (int32_t i = 0; i < job->task_count; i++) {
    if (job->tasks[i].parts)
      raise_invalid_answer(dispatcher, "task %d of job %lld has been placed, expected none before a plan", i,
                           (long long)job->id);
    CHECK_RESERVED(&answer->plan[i], "mecsim_part");
    Placement placement = convert_part(&answer->plan[i]);
    sim_check_placements(dispatcher->sim, &job->tasks[i], &placement, 1);
  }
}

void answer_check(const Dispatcher *dispatcher, const mecsim_answer *answer) {
  CHECK_RESERVED(answer, "mecsim_answer");
  if (answer->wait && answer->reject) raise_invalid_answer(dispatcher, "both `wait` and `reject` are set");
  if (answer->plan && (answer->wait || answer->reject))
    raise_invalid_answer(dispatcher, "both `plan` and `%s` are set", answer->wait ? "wait" : "reject");
  if (answer->wait) {
    check_wait(dispatcher, answer);
    return;
  }
  if (answer->until_s != 0)
    raise_invalid_answer(dispatcher, "`until_s` is %g, expected 0 without `wait`", answer->until_s);
  if (answer->task < 0 || answer->task >= dispatcher->count)
    raise_invalid_answer(dispatcher, "its task is not among those pending: `task` is %d, expected 0 to %d",
                         answer->task, dispatcher->count - 1);
  const Task *task = dispatcher->tasks[answer->task];
  if (answer->plan) check_plan(dispatcher, task->job, answer);
  if (answer->plan || answer->reject) return;
  for (int i = 0; i < TIER_COUNT; i++) CHECK_RESERVED(&answer->parts[i], "mecsim_part");
  Placement placements[TIER_COUNT];
  convert_parts(answer, placements);
  sim_check_placements(dispatcher->sim, task, placements, TIER_COUNT);
}

static void apply_plan(Dispatcher *dispatcher, Job *job, const mecsim_part *plan) {
  for (int32_t i = 0; i < job->task_count; i++) {
    int32_t index = job->graph->order[i];
    sim_assign_in_advance(dispatcher->sim, &job->tasks[index], convert_part(&plan[index]));
  }
  dispatcher_record_plan(dispatcher, job);
}

void answer_apply(Dispatcher *dispatcher, const mecsim_answer *answer) {
  if (answer->wait) {
    if (answer->until_s != 0) sim_request_decision(dispatcher->sim, answer->until_s);
    dispatcher_defer_tasks(dispatcher);
  } else if (answer->reject) {
    sim_reject(dispatcher->sim, dispatcher->tasks[answer->task]);
    dispatcher_record_assignment(dispatcher, answer->task);
  } else if (answer->plan) {
    apply_plan(dispatcher, dispatcher->tasks[answer->task]->job, answer->plan);
  } else {
    Placement placements[TIER_COUNT];
    convert_parts(answer, placements);
    dispatcher_assign_task(dispatcher, answer->task, placements, TIER_COUNT);
  }
}
