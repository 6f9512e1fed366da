#include "sim/environment/station_queues.h"

#include "sim/core/pool.h"

#include <math.h>
#include <string.h>

const char *const queued_task_feature_names[] = {
    "log_time_left",     "time_left",        "local_fit",          "log_upload_time", "radio_need",
    "radio_urgency",     "needs_radio",      "queue_length",       "queue_time_left", "queue_radio_need",
    "queue_needs_radio", "queue_local_only", "queue_edge_backlog", "queue_log_length"};

struct QueuedTask {
  HeapEntry entry;
  Task *task;
  int32_t cell, server;                              // `server` is the nearest that it could use
  double absolute_deadline_s, local_run_s, upload_s; // `upload_s` is for the whole task, alone on its route
};

typedef struct {
  Heap queued_tasks;
  bool listed;
} Station;

struct StationQueues {
  Arena *arena;
  QueueOrder order;
  Station *stations;
  LIST(int32_t) listed; // every cell with a non-empty queue, and possibly others
  Pool pool;
};

StationQueues *station_queues_create(Arena *arena, const Scenario *scenario, QueueOrder order) {
  StationQueues *queues = NEW(arena, StationQueues, 1);
  *queues = (StationQueues){.arena = arena, .order = order, .stations = NEW(arena, Station, scenario->cell_count)};
  return queues;
}

static QueuedTask *get_queued_task(const StationQueues *queues, int32_t cell, int index) {
  return CONTAINER_OF(queues->stations[cell].queued_tasks.items[index].entry, QueuedTask, entry);
}

void station_queues_remove_task(StationQueues *queues, QueuedTask *queued_task) {
  heap_remove(&queues->stations[queued_task->cell].queued_tasks, &queued_task->entry);
  pool_free(&queues->pool, queued_task, sizeof *queued_task);
}

void station_queues_clear(StationQueues *queues) {
  for (int32_t i = 0; i < queues->listed.count; i++) {
    int32_t cell = queues->listed.items[i];
    while (station_queues_get_length(queues, cell))
      station_queues_remove_task(queues, get_queued_task(queues, cell, 0));
    queues->stations[cell].listed = false;
  }
  queues->listed.count = 0;
}

// The estimates for a queued task if it were dequeued now.
typedef struct {
  double remaining_time_s, local_share;
  double radio_time_s; // on the radio, for what the device cannot finish in time
  bool needs_radio;
} QueuedTaskEstimate;

static QueuedTaskEstimate estimate_queued_task(const QueuedTask *queued_task, double now_s) {
  QueuedTaskEstimate estimate = {.remaining_time_s = fmax(1e-9, queued_task->absolute_deadline_s - now_s)};
  estimate.local_share =
      estimate.remaining_time_s >= queued_task->local_run_s ? 1 : estimate.remaining_time_s / queued_task->local_run_s;
  estimate.radio_time_s = estimate.local_share < 1 ? (1 - estimate.local_share) * fmin(queued_task->upload_s, 1e9) : 0;
  estimate.needs_radio = estimate.local_share < 1 && estimate.radio_time_s < estimate.remaining_time_s;
  return estimate;
}

static double get_order_key(QueueOrder order, const QueuedTask *queued_task, double now_s) {
  if (order == ORDER_FIFO) return 0;
  if (order != ORDER_SHORTEST) return queued_task->absolute_deadline_s;
  return queued_task->absolute_deadline_s < INFINITY ? estimate_queued_task(queued_task, now_s).radio_time_s
                                                     : queued_task->upload_s;
}

QueuedTask *station_queues_add_task(StationQueues *queues, Sim *sim, Task *task) {
  Job *job = task->job;
  int32_t cell = sim_get_cell(sim, job->source), server = sim_find_node_on_tier(sim, task, TIER_EDGE);
  if (server == NO_NODE) server = sim_find_node_on_tier(sim, task, TIER_CLOUD);
  if (cell == NO_CELL || server == NO_NODE) return nullptr;
  QueuedTask *queued_task = pool_allocate(queues->arena, &queues->pool, sizeof *queued_task);
  *queued_task = (QueuedTask){.task = task,
                              .cell = cell,
                              .server = server,
                              .absolute_deadline_s = job->absolute_deadline_s,
                              .local_run_s = sim_is_allowed(sim, task, job->source)
                                                 ? estimate_run_time_s(sim_get_scenario(sim), task, job->source)
                                                 : INFINITY,
                              .upload_s = estimate_unshared_transfer_s(sim, job->source, server, task->size_bits)};
  Station *station = &queues->stations[cell];
  heap_set(queues->arena, &station->queued_tasks, &queued_task->entry,
           get_order_key(queues->order, queued_task, sim_get_time_s(sim)), job->id);
  if (!station->listed) LIST_PUSH(queues->arena, queues->listed, cell);
  station->listed = true;
  return queued_task;
}

int32_t station_queues_find_idle_cell(StationQueues *queues, Sim *sim, int32_t *cursor) {
  while (*cursor < queues->listed.count) {
    int32_t cell = queues->listed.items[*cursor];
    if (station_queues_get_length(queues, cell) == 0) {
      queues->stations[cell].listed = false;
      queues->listed.items[*cursor] = queues->listed.items[--queues->listed.count];
      continue;
    }
    const QueuedTask *head = get_queued_task(queues, cell, 0);
    if (sim_get_congestion(sim, head->task->job->source, head->server).transfer_count == 0) return cell;
    ++*cursor;
  }
  return NO_CELL;
}

int station_queues_get_length(const StationQueues *queues, int32_t cell) {
  int32_t count = queues->stations[cell].queued_tasks.count;
  return count < QUEUE_HORIZON ? count : QUEUE_HORIZON;
}

Task *station_queues_get_task(const StationQueues *queues, int32_t cell, int index) {
  return get_queued_task(queues, cell, index)->task;
}

static void encode_queued_task_features(const QueuedTask *queued_task, QueuedTaskEstimate estimate, double unit_s,
                                        float *features) {
  *features++ = feature_log(fmax(estimate.remaining_time_s / unit_s, 0.1));
  *features++ = feature_squash(estimate.remaining_time_s, 8 * unit_s);
  *features++ = estimate.local_share;
  *features++ = feature_log(queued_task->upload_s / unit_s);
  *features++ = feature_squash(estimate.radio_time_s, unit_s);
  *features++ = feature_squash(estimate.radio_time_s, estimate.remaining_time_s);
  *features = estimate.needs_radio;
}

void encode_queue_features(const StationQueues *queues, Sim *sim, int32_t cell, float features[QUEUE_FEATURE_COUNT],
                           float *queued_tasks) {
  int length = cell == NO_CELL ? 0 : station_queues_get_length(queues, cell);
  memset(features, 0, QUEUE_FEATURE_COUNT * sizeof *features);
  if (length == 0) return;
  double unit_s = 1e-9; // the mean upload time
  for (int index = 0; index < length; index++)
    unit_s += fmin(get_queued_task(queues, cell, index)->upload_s, 1e9) / length;
  float time_left = 0, radio_time = 0, radio_task_count = 0, local_task_count = 0;
  for (int index = 0; index < length; index++) {
    const QueuedTask *queued_task = get_queued_task(queues, cell, index);
    QueuedTaskEstimate estimate = estimate_queued_task(queued_task, sim_get_time_s(sim));
    if (queued_tasks)
      encode_queued_task_features(queued_task, estimate, unit_s, queued_tasks + index * QUEUED_TASK_FEATURE_COUNT);
    local_task_count += estimate.local_share == 1;
    if (!estimate.needs_radio) continue;
    radio_task_count++;
    radio_time += estimate.radio_time_s / unit_s;
    time_left += feature_squash(estimate.remaining_time_s, 8 * unit_s);
  }
  const QueuedTask *head = get_queued_task(queues, cell, 0);
  const float summary[QUEUE_FEATURE_COUNT] = {
      (float)length / QUEUE_HORIZON,    time_left / QUEUE_HORIZON,
      radio_time / QUEUE_HORIZON,       radio_task_count / QUEUE_HORIZON,
      local_task_count / QUEUE_HORIZON, feature_squash(estimate_start_delay_s(sim, head->task, head->server), unit_s),
      feature_log(1 + length)};
  memcpy(features, summary, sizeof summary);
  for (int index = 1; queued_tasks && index <= length; index++)
    memcpy(queued_tasks + index * QUEUED_TASK_FEATURE_COUNT - QUEUE_FEATURE_COUNT, summary, sizeof summary);
}
