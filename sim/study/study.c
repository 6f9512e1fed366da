#include "sim/study/study.h"

#include "sim/study/cluster.h"
#include "sim/study/monitor.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <time.h>

typedef struct {
  RunScheduler *scheduler;
  int32_t run;
} ActiveRun;

static void report_run_progress(void *context, bool is_training, double fraction) {
  const ActiveRun *active = context;
  scheduler_update_progress(active->scheduler, active->run, is_training, fraction);
}

static void execute_runs(RunScheduler *scheduler) {
  for (int32_t run; (run = scheduler_take_run(scheduler)) != NO_RUN;) {
    RunResult result = plan_execute_run(scheduler_get_plan(scheduler), scheduler_get_run_spec(scheduler, run),
                                        (RunProgressCallback){&(ActiveRun){scheduler, run}, report_run_progress});
    scheduler_record_result(scheduler, run, &result);
  }
}

typedef struct {
  RunScheduler *scheduler;
  locale_t locale;
} WorkerArguments;

// A new thread starts in the host program's locale, which would change how input files are parsed.
static void *run_worker_thread(void *context) {
  const WorkerArguments *arguments = context;
  locale_t host_locale = uselocale(arguments->locale);
  execute_runs(arguments->scheduler);
  uselocale(host_locale);
  return nullptr;
}

static int32_t get_core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

static void join_while_reporting(pthread_t thread, RunScheduler *scheduler) {
  for (;; scheduler_report_progress(scheduler)) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += (long)(MONITOR_INTERVAL_S / 4 * 1e9);
    deadline = (struct timespec){deadline.tv_sec + deadline.tv_nsec / 1000000000, deadline.tv_nsec % 1000000000};
    if (!pthread_timedjoin_np(thread, nullptr, &deadline)) return;
  }
}

typedef struct {
  Arena *arena;
  RunScheduler *scheduler;
} ClusterDispatch;

static void dispatch_to_cluster(void *context) {
  const ClusterDispatch *dispatch = context;
  cluster_dispatch_runs(dispatch->arena, scheduler_get_plan(dispatch->scheduler)->request->options.cluster,
                        dispatch->scheduler);
}

// The calling thread executes runs if it is the only thread or some runs need it; otherwise it only reports progress.
// No error is raised while worker threads are running.
void study_execute_pending_runs(Arena *arena, RunScheduler *scheduler) {
  const mecsim_run_options *options = &scheduler_get_plan(scheduler)->request->options;
  int32_t thread_count = options->threads > 0 ? options->threads : options->cluster ? 1 : get_core_count();
  int32_t any_thread_run_count = scheduler_count_pending_runs(scheduler, false), started_count = 0;
  bool has_calling_thread_runs = scheduler_count_pending_runs(scheduler, true);
  if (thread_count > any_thread_run_count + has_calling_thread_runs)
    thread_count = any_thread_run_count + has_calling_thread_runs;
  bool uses_calling_thread = !options->cluster && (thread_count == 1 || has_calling_thread_runs);
  thread_count -= uses_calling_thread;
  pthread_t *threads = NEW(arena, pthread_t, thread_count);
  WorkerArguments arguments = {scheduler, uselocale(nullptr)};
  while (started_count < thread_count &&
         !pthread_create(&threads[started_count], nullptr, run_worker_thread, &arguments))
    started_count++;
  Error error;
  if (options->cluster && !error_guard(&error, dispatch_to_cluster, &(ClusterDispatch){arena, scheduler}))
    scheduler_request_stop(scheduler, &error);
  if (uses_calling_thread) execute_runs(scheduler);
  for (int32_t i = 0; i < started_count; i++) join_while_reporting(threads[i], scheduler);
  execute_runs(scheduler); // if no thread could be started
}

typedef struct {
  Arena *arena;
  const StudyRequest *request;
  void (*coordinate)(Arena *arena, Plan *plan, void *context);
  void *context;
} Study;

static void coordinate_study(void *context) {
  Study *study = context;
  Plan *plan = plan_create(study->arena, study->request);
  Monitor monitor = monitor_start(&study->request->options.callbacks);
  for (int32_t i = 0; i < plan->warnings.starts.count; i++)
    monitor_warn(&monitor, string_table_get(&plan->warnings, i));
  study->coordinate(study->arena, plan, study->context);
}

void study_coordinate(Arena *parent, const StudyRequest *request,
                      void (*coordinate)(Arena *arena, Plan *plan, void *context), void *context) {
  const mecsim_cluster *cluster = request->options.cluster;
  Study study = {arena_create(parent), request, coordinate, context};
  Error error = {0};
  if (cluster && cluster->rank)
    cluster_run_worker(study.arena, request);
  else
    (void)error_guard(&error, coordinate_study, &study);
  arena_destroy(study.arena);
  if (cluster && !cluster->rank) cluster_stop_workers(parent, cluster);
  if (error.kind) error_raise(&error);
}

static void execute_plan(Arena *arena, Plan *plan, void *outcome) {
  RunScheduler *scheduler = scheduler_create(arena, plan);
  study_execute_pending_runs(arena, scheduler);
  scheduler_finish_study(scheduler, outcome);
}

void study_run(Arena *parent, const StudyRequest *request, mecsim_outcome *outcome) {
  study_coordinate(parent, request, execute_plan, outcome);
}
