// Tasks that wait at their stations for the radio.
#pragma once

#include "sim/environment/environment.h"

typedef enum { ORDER_NONE, ORDER_FIFO, ORDER_DEADLINE, ORDER_SHORTEST, ORDER_LEARNED } QueueOrder;

#define ORDER_HELP                                                                                                     \
  "Tasks wait at their station until its radio is free, and leave in this order; with none, no task waits"

// An agent observes at most this many tasks of a station, from near the head of its queue.
constexpr int QUEUE_HORIZON = 32;
constexpr int QUEUE_FEATURE_COUNT = 7;
constexpr int QUEUED_TASK_FEATURE_COUNT = 7 + QUEUE_FEATURE_COUNT;

// A queued task's own features, then its queue's.
extern const char *const queued_task_feature_names[QUEUED_TASK_FEATURE_COUNT];
#define QUEUE_FEATURE_NAMES (queued_task_feature_names + QUEUED_TASK_FEATURE_COUNT - QUEUE_FEATURE_COUNT)

typedef struct StationQueues StationQueues;
typedef struct QueuedTask QueuedTask;

StationQueues *station_queues_create(Arena *arena, const Scenario *scenario, QueueOrder order);
void station_queues_clear(StationQueues *queues);

// Returns null, and adds nothing, for a task that has no station or no server.
QueuedTask *station_queues_add_task(StationQueues *queues, Sim *sim, Task *task);
void station_queues_remove_task(StationQueues *queues, QueuedTask *queued_task);

// The next cell where tasks wait and the radio is free, or NO_CELL. Start `cursor` at 0.
int32_t station_queues_find_idle_cell(StationQueues *queues, Sim *sim, int32_t *cursor);

// At most QUEUE_HORIZON. Index 0 is the first task in order of arrival or of deadline.
int station_queues_get_length(const StationQueues *queues, int32_t cell);
Task *station_queues_get_task(const StationQueues *queues, int32_t cell, int index);

// `cell` may be NO_CELL. `queued_tasks` is null, or gets a row for each task up to station_queues_get_length.
void encode_queue_features(const StationQueues *queues, Sim *sim, int32_t cell, float features[QUEUE_FEATURE_COUNT],
                           float *queued_tasks);
