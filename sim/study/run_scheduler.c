#include "sim/study/run_scheduler.h"

#include "sim/store/slo_verdicts.h"
#include "sim/study/lock.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

constexpr double LOCK_WARNING_DELAY_S = 5;
// The cost of storing every task, relative to simulating it on the flow model.
constexpr double LOGGING_COST = 1.5;

typedef struct {
  LIST(int32_t) runs;
  int32_t taken_count;
} RunQueue;

typedef struct {
  int64_t run_id;
  double completed_cost;
  bool has_overload_warning; // set in the first run of each policy at each point
} RunState;

struct RunScheduler {
  Arena *arena;
  const Plan *plan;
  StudyIds ids;
  pthread_t owner;
  Monitor monitor;        // used only by `owner`
  double search_fraction; // likewise
  char search_activity[96];
  atomic_bool is_stopping;

  pthread_mutex_t database_mutex;
  Database *database;
  bool has_warned_of_lock;

  pthread_mutex_t mutex;                   // guards the fields below; never held while blocking
  RunQueue queues[2];                      // indexed by `needs_calling_thread`
  LIST(RunState) runs;                     // as in the plan
  double total_completed_cost, total_cost; // in the units of get_run_cost
  int32_t done, failed, reported_run, first_failed_run;
  const char *reported_stage;
  Error stop_reason, first_failure;
  LIST(const char *) warnings;
  int32_t reported_warning_count;
  Arena *warning_arena;
};

void scheduler_request_stop(RunScheduler *scheduler, const Error *reason) {
  pthread_mutex_lock(&scheduler->mutex);
  if (!scheduler->is_stopping) scheduler->stop_reason = *reason;
  scheduler->is_stopping = true;
  pthread_mutex_unlock(&scheduler->mutex);
}

bool scheduler_is_stopping(RunScheduler *scheduler) {
  return scheduler->is_stopping;
}

static void report_warnings(RunScheduler *scheduler) {
  for (;;) {
    pthread_mutex_lock(&scheduler->mutex);
    const char *warning = scheduler->reported_warning_count < scheduler->warnings.count
                              ? scheduler->warnings.items[scheduler->reported_warning_count++]
                              : nullptr;
    pthread_mutex_unlock(&scheduler->mutex);
    if (!warning) return;
    monitor_warn(&scheduler->monitor, warning);
  }
}

static bool is_owner(const RunScheduler *scheduler) {
  return pthread_equal(scheduler->owner, pthread_self());
}

void scheduler_report_progress(RunScheduler *scheduler) {
  if (!is_owner(scheduler) || !monitor_is_due(&scheduler->monitor)) return;
  report_warnings(scheduler);
  char activity[128] = "starting";
  pthread_mutex_lock(&scheduler->mutex);
  mecsim_progress progress = {
      .runs = scheduler->plan->runs.count,
      .done = scheduler->done,
      .failed = scheduler->failed,
      .fraction = scheduler->total_cost > 0 ? scheduler->total_completed_cost / scheduler->total_cost : 0,
      .activity = activity};
  if (scheduler->reported_run != NO_RUN)
    snprintf(activity, sizeof activity, "%s %s", scheduler->reported_stage,
             scheduler->plan->runs.items[scheduler->reported_run].policy);
  pthread_mutex_unlock(&scheduler->mutex);
  if (scheduler->plan->request->search) {
    progress.fraction = scheduler->search_fraction;
    progress.activity = scheduler->search_activity;
  }
  if (!monitor_report(&scheduler->monitor, progress)) scheduler_request_stop(scheduler, &interrupted_error);
}

typedef struct {
  RunScheduler *scheduler;
  const char *message;
} Warning;

static void queue_warning(void *context) {
  const Warning *warning = context;
  RunScheduler *scheduler = warning->scheduler;
  LIST_PUSH(scheduler->warning_arena, scheduler->warnings,
            arena_copy_string(scheduler->warning_arena, warning->message));
}

static void queue_warning_with_lock(void *context) {
  call_with_lock(&((Warning *)context)->scheduler->mutex, queue_warning, context);
}

// SQLite busy handler; must not raise. Returns true to retry. While `waited_s` is below 1 s it retries even after a
// stop request, so that a completed run is committed.
static bool should_retry_lock(void *context, double waited_s) {
  RunScheduler *scheduler = context;
  Error ignored;
  if (waited_s >= LOCK_WARNING_DELAY_S && !scheduler->has_warned_of_lock)
    scheduler->has_warned_of_lock = error_guard(
        &ignored, queue_warning_with_lock, &(Warning){scheduler, "waiting for another process to unlock the database"});
  scheduler_report_progress(scheduler);
  return !scheduler->is_stopping || waited_s < 1;
}

static double get_storage_cost(const Plan *plan) {
  return plan->request->options.log == MECSIM_LOG_TASKS ? LOGGING_COST : 0;
}

static double get_run_cost(const Plan *plan, int32_t run) {
  return plan->traits.items[run].training_cost + plan->traits.items[run].evaluation_cost + get_storage_cost(plan);
}

// Orders runs by descending cost, so that no long run starts last.
static int compare_costs_descending(const void *one, const void *other, void *plan) {
  int32_t a = *(const int32_t *)one, b = *(const int32_t *)other;
  double difference = get_run_cost(plan, b) - get_run_cost(plan, a);
  return difference > 0 ? 1 : difference < 0 ? -1 : a - b;
}

RunScheduler *scheduler_create(Arena *arena, const Plan *plan) {
  const mecsim_run_options *options = &plan->request->options;
  int32_t count = plan->runs.count;
  RunScheduler *scheduler = NEW(arena, RunScheduler, 1);
  *scheduler = (RunScheduler){.arena = arena,
                              .plan = plan,
                              .owner = pthread_self(),
                              .monitor = monitor_start(&options->callbacks),
                              .database_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .reported_run = NO_RUN,
                              .search_activity = "searching",
                              .warning_arena = arena_create(arena)};
  scheduler->database = database_open_writer(arena, options->output, (BusyHandler){scheduler, should_retry_lock});
  StudyConfig config = plan_get_study_config(arena, plan, scheduler->database);
  bool *done = NEW(arena, bool, count);
  if (options->resume) scheduler->ids = studies_resume(arena, scheduler->database, &config, done, count);
  if (!scheduler->ids.study_id)
    scheduler->ids = studies_add(arena, scheduler->database, &config, plan->runs.items, count, plan->point_rows);
  for (int32_t run = 0; run < count; run++) scheduler_add_run(scheduler, scheduler->ids.first_run_id + run, done[run]);
  RunQueue *queue = &scheduler->queues[false];
  if (queue->runs.count)
    qsort_r(queue->runs.items, queue->runs.count, sizeof(int32_t), compare_costs_descending, (void *)plan);
  return scheduler;
}

void scheduler_add_run(RunScheduler *scheduler, int64_t run_id, bool is_done) {
  int32_t run = scheduler->runs.count;
  LIST_PUSH(scheduler->arena, scheduler->runs, (RunState){.run_id = run_id});
  scheduler->done += is_done;
  if (is_done) return;
  LIST_PUSH(scheduler->arena, scheduler->queues[scheduler->plan->traits.items[run].needs_calling_thread].runs, run);
  scheduler->total_cost += get_run_cost(scheduler->plan, run);
}

void scheduler_set_search_progress(RunScheduler *scheduler, double fraction, const char *activity) {
  scheduler->search_fraction = fraction;
  snprintf(scheduler->search_activity, sizeof scheduler->search_activity, "%s", activity);
}

Database *scheduler_get_database(const RunScheduler *scheduler) {
  return scheduler->database;
}

int64_t scheduler_get_study_id(const RunScheduler *scheduler) {
  return scheduler->ids.study_id;
}

const Plan *scheduler_get_plan(const RunScheduler *scheduler) {
  return scheduler->plan;
}

int32_t scheduler_count_pending_runs(RunScheduler *scheduler, bool needs_calling_thread) {
  pthread_mutex_lock(&scheduler->mutex);
  int32_t pending_count =
      scheduler->queues[needs_calling_thread].runs.count - scheduler->queues[needs_calling_thread].taken_count;
  pthread_mutex_unlock(&scheduler->mutex);
  return pending_count;
}

RunSpec scheduler_get_run_spec(const RunScheduler *scheduler, int32_t run) {
  return plan_get_run_spec(scheduler->plan, run, scheduler->runs.items[run].run_id);
}

int32_t scheduler_take_run(RunScheduler *scheduler) {
  pthread_mutex_lock(&scheduler->mutex);
  RunQueue *queue =
      &scheduler
           ->queues[is_owner(scheduler) && scheduler->queues[true].taken_count < scheduler->queues[true].runs.count];
  int32_t run = scheduler->is_stopping || queue->taken_count == queue->runs.count
                    ? NO_RUN
                    : queue->runs.items[queue->taken_count++];
  pthread_mutex_unlock(&scheduler->mutex);
  return run;
}

static void set_completed_cost(RunScheduler *scheduler, int32_t run, double completed_cost) {
  scheduler->total_completed_cost += completed_cost - scheduler->runs.items[run].completed_cost;
  scheduler->runs.items[run].completed_cost = completed_cost;
}

static void set_run_progress(RunScheduler *scheduler, int32_t run, const char *stage, double completed_cost) {
  pthread_mutex_lock(&scheduler->mutex);
  set_completed_cost(scheduler, run, completed_cost);
  if (scheduler->reported_run == NO_RUN) scheduler->reported_run = run;
  if (scheduler->reported_run == run) scheduler->reported_stage = stage;
  pthread_mutex_unlock(&scheduler->mutex);
  scheduler_report_progress(scheduler);
}

void scheduler_update_progress(RunScheduler *scheduler, int32_t run, bool is_training, double fraction) {
  const RunTraits *traits = &scheduler->plan->traits.items[run];
  if (is_training)
    set_run_progress(scheduler, run, "training", fraction * traits->training_cost);
  else
    set_run_progress(scheduler, run, "evaluating", traits->training_cost + fraction * traits->evaluation_cost);
  if (scheduler->is_stopping) error_raise(&interrupted_error);
}

typedef struct {
  RunScheduler *scheduler;
  int32_t run;
  const RunResult *result;
} FinishedRun;

// Does not raise on a stop request: a finished run is always stored.
static void report_storage_progress(void *context, double fraction) {
  const FinishedRun *finished = context;
  const Plan *plan = finished->scheduler->plan;
  set_run_progress(finished->scheduler, finished->run, "storing",
                   get_run_cost(plan, finished->run) - (1 - fraction) * get_storage_cost(plan));
}

static void unlock_mutex(void *mutex) {
  pthread_mutex_unlock(mutex);
}

// On an error, destroying `result->arena` rolls back the transaction and releases the mutex.
static void store_result(RunScheduler *scheduler, int32_t run, const RunResult *result) {
  Arena *arena = arena_create(result->arena);
  pthread_mutex_lock(&scheduler->database_mutex);
  arena_register_cleanup(arena, &scheduler->database_mutex, unlock_mutex);
  if (result->error.kind)
    studies_fail_run(arena, scheduler->database, scheduler->runs.items[run].run_id, result->error.message);
  else
    studies_finish_run(arena, scheduler->database, scheduler->runs.items[run].run_id, result->rows, result->warning);
  arena_destroy(arena);
}

static const char *format_run_title(Arena *arena, const RunScheduler *scheduler, int32_t run) {
  const RunKey *key = &scheduler->plan->runs.items[run];
  return arena_printf(arena, "run %lld: %s, replication %d", (long long)scheduler->runs.items[run].run_id, key->policy,
                      key->replication);
}

static bool is_overload_message(const char *message) {
  return !strncmp(message, "overloaded", strlen("overloaded"));
}

// The replications of an overloaded policy would all give the same warning, and a search expects it. Call it with
// `mutex` held.
static bool is_repeated_overload_warning(RunScheduler *scheduler, int32_t run, const char *warning) {
  if (!is_overload_message(warning)) return false;
  if (scheduler->plan->request->search) return true;
  int32_t first_run = run - scheduler->plan->runs.items[run].replication;
  if (first_run < 0) return false;
  bool has_warned = scheduler->runs.items[first_run].has_overload_warning;
  scheduler->runs.items[first_run].has_overload_warning = true;
  return has_warned;
}

static void store_and_count_result(void *context) {
  const FinishedRun *finished = context;
  const RunResult *result = finished->result;
  RunScheduler *scheduler = finished->scheduler;
  spool_set_progress_callback(result->rows, report_storage_progress, context);
  store_result(scheduler, finished->run, result);
  pthread_mutex_lock(&scheduler->mutex);
  set_completed_cost(scheduler, finished->run, get_run_cost(scheduler->plan, finished->run));
  if (scheduler->reported_run == finished->run) scheduler->reported_run = NO_RUN;
  if (!result->error.kind || (scheduler->plan->request->search && is_overload_message(result->error.message)))
    scheduler->done++;
  else if (!scheduler->failed++ || finished->run < scheduler->first_failed_run) {
    scheduler->first_failure = result->error;
    scheduler->first_failed_run = finished->run;
  }
  bool should_warn = result->warning && !is_repeated_overload_warning(scheduler, finished->run, result->warning);
  pthread_mutex_unlock(&scheduler->mutex);
  if (should_warn)
    queue_warning_with_lock(
        &(Warning){scheduler, arena_printf(result->arena, "%s (%s)", result->warning,
                                           format_run_title(result->arena, scheduler, finished->run))});
}

void scheduler_record_result(RunScheduler *scheduler, int32_t run, const RunResult *result) {
  assert(run >= 0 && run < scheduler->plan->runs.count);
  Error error;
  if (result->is_fatal)
    scheduler_request_stop(scheduler, &result->error);
  else if (!error_guard(&error, store_and_count_result, &(FinishedRun){scheduler, run, result}))
    scheduler_request_stop(scheduler, &error);
  arena_destroy(result->arena);
}

// A run that was stopped as overloaded is a verdict here. Any other failure is reported as such.
static void require_slos(const RunScheduler *scheduler) {
  Database *database = scheduler->database;
  const SqlValue *study = SQL_VALUES(SQL_INT(scheduler->ids.study_id));
  if (sql_execute(
          database,
          "SELECT 1 FROM planned_runs WHERE study_id = ? AND status <> 'done' AND NOT " SQL_STOPPED_AS_OVERLOADED,
          study))
    return;
  long long counts[COUNT_OF(VERDICT_NAMES)];
  for (int verdict = 0; verdict < COUNT_OF(counts); verdict++)
    counts[verdict] = sql_execute(database, "SELECT count(*) FROM slo_verdicts WHERE study_id = ? AND verdict = ?",
                                  SQL_VALUES(SQL_INT(scheduler->ids.study_id), SQL_STRING(VERDICT_NAMES[verdict])));
  if (!counts[VERDICT_FAIL] && !counts[VERDICT_INCONCLUSIVE]) return;
  Error error = {.kind = ERROR_SLO_UNMET};
  snprintf(error.message, sizeof error.message,
           "the service level objectives are not met (%lld pass, %lld fail, %lld inconclusive); %s",
           counts[VERDICT_PASS], counts[VERDICT_FAIL], counts[VERDICT_INCONCLUSIVE],
           counts[VERDICT_FAIL] ? "the view `slo_results` has the verdicts"
                                : "raise `replications` or `duration` to decide them");
  error_raise(&error);
}

void scheduler_finish_study(RunScheduler *scheduler, mecsim_outcome *outcome) {
  int32_t runs = scheduler->plan->runs.count;
  *outcome = (mecsim_outcome){
      .study_id = scheduler->ids.study_id, .runs = runs, .done = scheduler->done, .failed = scheduler->failed};
  report_warnings(scheduler);
  if (scheduler->plan->request->options.require_slo) require_slos(scheduler);
  scheduler_raise_if_unfinished(scheduler);
}

void scheduler_raise_if_unfinished(RunScheduler *scheduler) {
  int32_t runs = scheduler->plan->runs.count;
  report_warnings(scheduler);
  if (scheduler->done == runs && !(scheduler->is_stopping && scheduler->plan->request->search)) return;
  Error error = scheduler->is_stopping ? scheduler->stop_reason : scheduler->first_failure;
  size_t length = strnlen(error.message, sizeof error.message - 200);
  char *end = error.message + length;
  if (scheduler->is_stopping)
    snprintf(end, sizeof error.message - length, "; %d of %d runs are stored, and --resume will do the rest",
             scheduler->done, runs);
  else if (runs > 1)
    snprintf(end, sizeof error.message - length, " (%.120s; %d of %d runs failed)",
             format_run_title(scheduler->warning_arena, scheduler, scheduler->first_failed_run), scheduler->failed,
             runs);
  error_raise(&error);
}
