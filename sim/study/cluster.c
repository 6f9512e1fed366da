#include "sim/study/cluster.h"

#include <string.h>
#include <time.h>

// Rank 0 sends run requests, then one stop request. A worker replies to a run request with blocks of rows followed by a
// status, and to the stop request with an acknowledgement.
typedef struct {
  RunSpec spec; // its `run_id` is 0 in a stop request
  uint64_t digest;
} RunMessage;

typedef struct {
  Error error; // ERROR_NONE if the run is done; the message is then a warning, or empty
  bool is_fatal;
} StatusMessage;

// The last byte of a worker's message.
typedef enum : char { MESSAGE_ROWS, MESSAGE_STATUS, MESSAGE_STOPPED } MessageKind;

typedef struct {
  const mecsim_cluster *cluster;
  Arena *arena;
  char *bytes;
  size_t size;
  int32_t from;
} Mailbox;

// A blocking MPI call would spin, and take a core from the runs.
static void sleep_between_polls() {
  nanosleep(&(struct timespec){.tv_nsec = 500000}, nullptr);
}

static bool try_receive_message(Mailbox *mailbox) {
  const mecsim_cluster *cluster = mailbox->cluster;
  if (!cluster->probe(cluster->context, &mailbox->from, &mailbox->size)) return false;
  mailbox->bytes = arena_resize(mailbox->arena, mailbox->bytes, mailbox->size, 1);
  cluster->receive(cluster->context, mailbox->from, mailbox->bytes, mailbox->size);
  return true;
}

static void send_reply(Mailbox *mailbox, MessageKind kind, const void *bytes, size_t size) {
  mailbox->bytes = arena_resize(mailbox->arena, mailbox->bytes, size + 1, 1);
  *(char *)mempcpy(mailbox->bytes, bytes, size) = kind;
  mailbox->cluster->send(mailbox->cluster->context, 0, mailbox->bytes, size + 1);
}

// Rank 0

typedef struct {
  int32_t run;
  RunResult result;
} RankState;

static void destroy_result(void *rank) {
  arena_destroy(((RankState *)rank)->result.arena);
}

static bool dispatch_run(const mecsim_cluster *cluster, RunScheduler *scheduler, RankState *rank, int32_t rank_index) {
  const Plan *plan = scheduler_get_plan(scheduler);
  rank->run = scheduler_take_run(scheduler);
  if (rank->run == NO_RUN) return false;
  rank->result.arena = arena_create(nullptr);
  rank->result.rows = spool_create(rank->result.arena, plan->request->options.output);
  RunMessage message = {scheduler_get_run_spec(scheduler, rank->run), plan->digest};
  cluster->send(cluster->context, rank_index, &message, sizeof message);
  return true;
}

static RunResult take_result(RankState *rank, const StatusMessage *status) {
  RunResult result = rank->result;
  result.error = status->error;
  result.is_fatal = status->is_fatal;
  if (!status->error.kind && *status->error.message)
    result.warning = arena_copy_string(result.arena, status->error.message);
  rank->result = (RunResult){0};
  return result;
}

void cluster_dispatch_runs(Arena *arena, const mecsim_cluster *cluster, RunScheduler *scheduler) {
  Mailbox mailbox = {.cluster = cluster, .arena = arena};
  RankState *ranks = NEW(arena, RankState, cluster->size);
  int32_t busy_count = 0;
  for (int32_t rank_index = 1; rank_index < cluster->size; rank_index++)
    busy_count +=
        dispatch_run(cluster, scheduler, arena_register_cleanup(arena, &ranks[rank_index], destroy_result), rank_index);
  for (; busy_count && !scheduler_is_stopping(scheduler); scheduler_report_progress(scheduler)) {
    if (!try_receive_message(&mailbox)) {
      sleep_between_polls();
      continue;
    }
    RankState *rank = &ranks[mailbox.from];
    if (mailbox.bytes[mailbox.size - 1] == MESSAGE_ROWS) {
      spool_add_block(rank->result.rows, (SpoolBlock){mailbox.bytes, mailbox.size - 1});
      continue;
    }
    int32_t run = rank->run;
    RunResult result = take_result(rank, (const StatusMessage *)mailbox.bytes);
    scheduler_record_result(scheduler, run, &result);
    busy_count -= !dispatch_run(cluster, scheduler, rank, mailbox.from);
  }
}

void cluster_stop_workers(Arena *arena, const mecsim_cluster *cluster) {
  Mailbox mailbox = {.cluster = cluster, .arena = arena};
  for (int32_t rank_index = 1; rank_index < cluster->size; rank_index++)
    cluster->send(cluster->context, rank_index, &(RunMessage){}, sizeof(RunMessage));
  for (int32_t running_count = cluster->size - 1; running_count;)
    if (try_receive_message(&mailbox))
      running_count -= mailbox.bytes[mailbox.size - 1] == MESSAGE_STOPPED;
    else
      sleep_between_polls();
}

// Worker ranks

typedef struct {
  const StudyRequest *request;
  Mailbox mailbox;
  Monitor monitor;
  const Plan *plan;
  RunMessage message;
  RunResult result;
} Worker;

// The only message that can arrive during a run is the stop request.
static void report_progress_and_poll(void *context, bool is_training, double fraction) {
  Worker *worker = context;
  Mailbox *mailbox = &worker->mailbox;
  if (!monitor_is_due(&worker->monitor)) return;
  mecsim_progress progress = {.runs = 1, .fraction = fraction, .activity = is_training ? "training" : "evaluating"};
  if (!monitor_report(&worker->monitor, progress) ||
      mailbox->cluster->probe(mailbox->cluster->context, &mailbox->from, &mailbox->size))
    error_raise(&interrupted_error);
}

static void execute_and_send_run(void *context) {
  Worker *worker = context;
  if (!worker->plan) worker->plan = plan_create(worker->mailbox.arena, worker->request);
  if (worker->plan->digest != worker->message.digest)
    raise_runtime_error(
        "rank %d has another scenario, input file, option or version than rank 0; give all ranks the same",
        worker->mailbox.cluster->rank);
  worker->result =
      plan_execute_run(worker->plan, worker->message.spec, (RunProgressCallback){worker, report_progress_and_poll});
  if (worker->result.error.kind) return;
  for (SpoolBlock block; (block = spool_take_block(worker->result.rows)).size;)
    send_reply(&worker->mailbox, MESSAGE_ROWS, block.bytes, block.size);
}

static void handle_run_message(Worker *worker) {
  StatusMessage status;
  memset(&status, 0, sizeof status);
  const RunResult *result = &worker->result;
  status.is_fatal = !error_guard(&status.error, execute_and_send_run, worker) || result->is_fatal;
  if (result->error.kind) status.error = result->error;
  if (!status.error.kind && result->warning)
    snprintf(status.error.message, sizeof status.error.message, "%s", result->warning);
  arena_destroy(result->arena);
  worker->result = (RunResult){0};
  send_reply(&worker->mailbox, MESSAGE_STATUS, &status, sizeof status);
}

void cluster_run_worker(Arena *arena, const StudyRequest *request) {
  Worker worker = {.request = request,
                   .mailbox = {.cluster = request->options.cluster, .arena = arena},
                   .monitor = monitor_start(&request->options.callbacks)};
  for (;;) {
    while (!try_receive_message(&worker.mailbox)) sleep_between_polls();
    worker.message = *(const RunMessage *)worker.mailbox.bytes;
    if (!worker.message.spec.run_id) break;
    handle_run_message(&worker);
  }
  send_reply(&worker.mailbox, MESSAGE_STOPPED, "", 0);
}
