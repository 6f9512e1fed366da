// `sharing: fair_per_source`: one FIFO queue for each source. The first executions of the queues share the cores.
#include "sim/core/map.h"
#include "sim/model/compute/scheduler.h"

typedef struct {
  Execution *first; // running, or in `startable`; NULL if the queue is empty
  Heap followers;
  double followers_s; // their run time
} SourceQueue;

typedef struct {
  Map by_source;
  LIST(SourceQueue *) queues;
  Heap startable; // first executions that have not started
  Clock *clock;
} SourceQueues;

static uint64_t get_source_key(int32_t source) {
  return (uint64_t)((int64_t)source - CONTROLLER) + 1;
}

static SourceQueue *find_queue(const SourceQueues *state, int32_t source) {
  return map_get(&state->by_source, get_source_key(source));
}

static void append_execution(Clock *clock, Heap *heap, Execution *execution) {
  heap_set(clock->arena, heap, &execution->entry, 0, clock->sequence++);
}

static void remove_follower(SourceQueue *queue, Execution *execution) {
  heap_remove(&queue->followers, &execution->entry);
  queue->followers_s = queue->followers.count ? queue->followers_s - execution->run_s : 0;
}

static void replace_first(SourceQueues *state, SourceQueue *queue) {
  queue->first = queue->followers.count ? get_entry_execution(queue->followers.items[0].entry) : nullptr;
  if (!queue->first) return;
  remove_follower(queue, queue->first);
  append_execution(state->clock, &state->startable, queue->first);
}

static void enqueue_execution(void *state, Clock *clock, Execution *execution) {
  SourceQueues *queues = state;
  queues->clock = clock;
  SourceQueue *queue = find_queue(queues, execution->source);
  if (!queue) {
    queue = NEW(clock->arena, SourceQueue, 1);
    map_put(clock->arena, &queues->by_source, get_source_key(execution->source), queue);
    LIST_PUSH(clock->arena, queues->queues, queue);
  }
  append_execution(clock, queue->first ? &queue->followers : &queues->startable, execution);
  if (queue->first)
    queue->followers_s += execution->run_s;
  else
    queue->first = execution;
}

static Execution *dequeue_execution(void *state) {
  Heap *startable = &((SourceQueues *)state)->startable;
  return startable->count ? get_entry_execution(heap_pop(startable)) : nullptr;
}

static void release_execution(void *state, Execution *execution) {
  SourceQueue *queue = find_queue(state, execution->source);
  assert(queue->first == execution);
  replace_first(state, queue);
}

static void remove_execution(void *state, Execution *execution) {
  if (execution->state != EXECUTION_QUEUED) return;
  SourceQueues *queues = state;
  SourceQueue *queue = find_queue(queues, execution->source);
  if (queue->first != execution) {
    remove_follower(queue, execution);
    return;
  }
  heap_remove(&queues->startable, &execution->entry);
  replace_first(queues, queue);
}

static int32_t list_heap(const Heap *heap, Execution **executions) {
  for (int32_t i = 0; i < heap->count; i++) executions[i] = get_entry_execution(heap->items[i].entry);
  return heap->count;
}

static int32_t list_queued(const void *state, Execution **executions) {
  const SourceQueues *queues = state;
  int32_t count = list_heap(&queues->startable, executions);
  for (int32_t i = 0; i < queues->queues.count; i++)
    count += list_heap(&queues->queues.items[i]->followers, executions + count);
  return count;
}

static const Execution *find_source_backlog(const void *state, int32_t source, double *queued_s) {
  const SourceQueue *queue = find_queue(state, source);
  *queued_s = 0;
  if (!queue || !queue->first) return nullptr;
  bool is_running = queue->first->state == EXECUTION_RUNNING;
  *queued_s = queue->followers_s + (is_running ? 0 : queue->first->run_s);
  return is_running ? queue->first : nullptr;
}

const CpuScheduler FAIR_PER_SOURCE_SCHEDULER = {.has_queue = true,
                                                .shares_cores = true,
                                                .state_size = sizeof(SourceQueues),
                                                .enqueue = enqueue_execution,
                                                .dequeue = dequeue_execution,
                                                .remove = remove_execution,
                                                .list_queued = list_queued,
                                                .release = release_execution,
                                                .find_source_backlog = find_source_backlog};
