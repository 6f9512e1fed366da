#include "sim/store/critical_path.h"

#include "sim/model/engine/job.h"

#include <math.h>

const char *get_step_name(StepKind kind) {
  static const char *const names[STEP_KIND_COUNT] = {"decision", "no_route", "upload",   "cold_start", "queue",
                                                     "batch",    "compute",  "download", "retry_delay"};
  return names[kind];
}

// Appends steps from `time_s` on, and cuts them off at `limit_s`.
typedef struct {
  Arena *arena;
  Steps *steps;
  const LoggedPart *part;
  double time_s, limit_s;
} StepCursor;

// An `end_s` of NaN is the limit. A rounding error is no step, and goes to the next. Returns the step, or NULL.
static Step *add_step(StepCursor *cursor, StepKind kind, const char *resource, double end_s) {
  end_s = fmin(end_s, cursor->limit_s);
  if (!(end_s > cursor->time_s + get_clock_error_s(end_s))) return nullptr;
  Steps *steps = cursor->steps;
  LIST_PUSH(cursor->arena, *steps, (Step){kind, cursor->part, resource, nullptr, cursor->time_s, end_s, NAN});
  cursor->time_s = end_s;
  return &steps->items[steps->count - 1];
}

static void add_transfer(StepCursor *cursor, StepKind kind, const LoggedTransfer *transfer, double end_s) {
  add_step(cursor, STEP_NO_ROUTE, nullptr, cursor->time_s + transfer->stalled_s);
  Step *step = add_step(cursor, kind, transfer->link, end_s);
  if (!step) return;
  if (transfer->link) step->direction = transfer->is_down ? "down" : "up";
  step->slowdown_s = transfer->slowdown_fraction * (step->end_s - step->start_s);
}

// Appends the steps of `part`, up to `end_s` or the failure of its attempt.
static void add_part(StepCursor *cursor, const LoggedPart *part, double end_s) {
  cursor->part = part;
  cursor->limit_s = fmin(end_s, part->failed_s);
  add_step(cursor, STEP_DECISION, nullptr, part->sent_s);
  if (!part->node) return;
  add_transfer(cursor, STEP_UPLOAD, &part->input, part->queued_s);
  add_step(cursor, STEP_COLD_START, part->node, cursor->time_s + part->cold_start_s);
  add_step(cursor, part->is_batched ? STEP_BATCH : STEP_QUEUE, part->node, part->start_s);
  Step *step = add_step(cursor, STEP_COMPUTE, part->node, part->finish_s);
  if (step && !isnan(part->finish_s)) step->slowdown_s = part->slowdown_s;
  add_transfer(cursor, STEP_DOWNLOAD, &part->result, part->returned_s);
}

static void add_retry_delay(StepCursor *cursor, double end_s) {
  cursor->limit_s = end_s;
  if (!isnan(cursor->part->retry_s)) add_step(cursor, STEP_RETRY_DELAY, nullptr, cursor->part->retry_s);
}

static double get_last_event_s(const LoggedPart *part) {
  return fmax(fmax(fmax(part->ready_s, part->sent_s), fmax(part->queued_s, part->start_s)),
              fmax(part->finish_s, part->returned_s));
}

// What has not returned is later than what has.
static bool is_later(const LoggedPart *part, const LoggedPart *other) {
  if (isnan(part->returned_s) != isnan(other->returned_s)) return isnan(part->returned_s);
  return get_last_event_s(part) > get_last_event_s(other);
}

// Appends the slowest part of each attempt.
static void add_task(StepCursor *cursor, const LoggedJob *job, const LoggedTask *task, double end_s) {
  const LoggedPart *parts = &job->parts.items[task->first_part];
  for (int32_t index = task->part_count - 1; index >= 0;) {
    const LoggedPart *slowest = &parts[index];
    for (index--; index >= 0 && parts[index].attempt == slowest->attempt; index--)
      if (is_later(&parts[index], slowest)) slowest = &parts[index];
    add_part(cursor, slowest, end_s);
    add_retry_delay(cursor, end_s);
  }
}

// Of tasks that end together, a successor comes later in the file.
static int32_t find_last_task(const LoggedJob *job) {
  const LoggedPart *latest = nullptr;
  int32_t last_task = 0;
  for (int32_t i = 0; i < job->tasks.count; i++) {
    const LoggedPart *part = &job->parts.items[job->tasks.items[i].first_part];
    if (isnan(part->ready_s) || (latest && is_later(latest, part))) continue;
    latest = part;
    last_task = i;
  }
  return last_task;
}

void job_find_critical_path(Arena *arena, const LoggedJob *job, Steps *steps) {
  const LoggedTask *tasks = job->tasks.items;
  int32_t *chain = NEW(arena, int32_t, job->tasks.count), length = 0;
  for (int32_t task = find_last_task(job); task >= 0 && task < job->tasks.count && length < job->tasks.count;
       task = tasks[task].predecessor)
    chain[length++] = task;
  steps->count = 0;
  StepCursor cursor = {.arena = arena, .steps = steps, .time_s = job->arrival_s};
  while (length--) {
    const LoggedTask *task = &tasks[chain[length]];
    add_task(&cursor, job, task, length ? job->parts.items[task->first_part].finish_s : job->end_s);
  }
  arena_free(chain);
  add_step(&cursor, STEP_DECISION, nullptr, job->end_s); // of a retry that was never placed
  if (steps->count) steps->items[steps->count - 1].end_s = job->end_s;
}

void job_list_all_steps(Arena *arena, const LoggedJob *job, Steps *steps) {
  steps->count = 0;
  StepCursor cursor = {.arena = arena, .steps = steps};
  for (const LoggedTask *task = job->tasks.items; task < job->tasks.items + job->tasks.count; task++) {
    const LoggedPart *parts = &job->parts.items[task->first_part];
    double ready_s = parts->ready_s;
    for (int32_t i = task->part_count - 1; i >= 0 && !isnan(ready_s); i--) {
      bool is_first_of_attempt = i == task->part_count - 1 || parts[i + 1].attempt != parts[i].attempt;
      cursor.time_s = is_first_of_attempt ? fmin(ready_s, parts[i].sent_s) : parts[i].sent_s;
      add_part(&cursor, &parts[i], fmin(job->end_s, parts[i].returned_s));
      if (isnan(parts[i].retry_s) || (i && parts[i - 1].attempt == parts[i].attempt)) continue;
      cursor.time_s = parts[i].failed_s;
      add_retry_delay(&cursor, job->end_s);
      ready_s = parts[i].retry_s;
    }
  }
}
