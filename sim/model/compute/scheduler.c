#include "sim/model/compute/scheduler.h"

#include <string.h>

static const CpuScheduler FAIR_SCHEDULER = {.shares_cores = true};
static const CpuScheduler UNLIMITED_SCHEDULER = {.has_unlimited_cores = true};

// Non-preemptive queues. The state is a heap, ordered by the discipline's key and then by admission.

static void insert_by_key(Heap *queue, Clock *clock, Execution *execution, double key) {
  heap_set(clock->arena, queue, &execution->entry, key, clock->sequence++);
}

// An execution of zero length precedes one planned for the same time that would delay it.
static void plan_fifo(void *state, Clock *clock, Execution *execution, double planned_start_s) {
  uint64_t has_length = planned_start_s + execution->run_s > planned_start_s;
  heap_set(clock->arena, state, &execution->entry, planned_start_s, has_length << 63 | clock->sequence++);
}

static void enqueue_fifo(void *state, Clock *clock, Execution *execution) {
  bool is_planned = execution->entry.position;
  if (!is_planned) insert_by_key(state, clock, execution, 0);
}

static double get_priority_key(const Execution *execution) {
  return (double)INT32_MAX - execution->priority;
}

static double get_deadline_key(const Execution *execution) {
  return execution->absolute_deadline_s;
}

static void enqueue_by_priority(void *state, Clock *clock, Execution *execution) {
  insert_by_key(state, clock, execution, get_priority_key(execution));
}

// The lowest bit of a tie-breaker, which is set once the key has been merged with those that it ties with.
constexpr uint64_t MERGED_FLAG = 1;

static void enqueue_by_deadline(void *state, Clock *clock, Execution *execution) {
  heap_set(clock->arena, state, &execution->entry, execution->absolute_deadline_s, clock->sequence++ << 1);
}

// A planned execution that has not been admitted blocks those behind it.
static Execution *dequeue_first(void *state) {
  Heap *queue = state;
  if (!queue->count || get_entry_execution(queue->items[0].entry)->state != EXECUTION_QUEUED) return nullptr;
  return get_entry_execution(heap_pop(queue));
}

// Deadlines that differ by rounding are equal, so the order of admission decides.
static Execution *dequeue_by_deadline(void *state) {
  Heap *queue = state;
  if (queue->count > 1 && !(queue->items[0].tie_breaker & MERGED_FLAG))
    heap_merge_ties(queue, get_instant_end_s(queue->items[0].key), MERGED_FLAG);
  return dequeue_first(queue);
}

static void remove_from_queue(void *state, Execution *execution) {
  heap_remove(state, &execution->entry);
}

static int32_t list_queued(const void *state, Execution **executions) {
  const Heap *queue = state;
  int32_t count = 0;
  for (int32_t i = 0; i < queue->count; i++) {
    Execution *execution = get_entry_execution(queue->items[i].entry);
    if (execution->state == EXECUTION_QUEUED) executions[count++] = execution;
  }
  return count;
}

// Bounds the cost of a forecast.
constexpr int MAX_COUNTED_EXECUTIONS = 128;

// Adds the executions of the subtree at `index` whose keys are at most `max_key`.
static bool add_work_ahead(const Heap *queue, int64_t index, double max_key, QueuedWork *work) {
  if (index >= queue->count || queue->items[index].key > max_key) return true;
  if (++work->count > MAX_COUNTED_EXECUTIONS) return false;
  work->run_s += get_entry_execution(queue->items[index].entry)->run_s;
  for (int child = 1; child <= 4; child++)
    if (!add_work_ahead(queue, 4 * index + child, max_key, work)) return false;
  return true;
}

static bool sum_work_by_priority(const void *state, const Execution *probe, QueuedWork *work) {
  return add_work_ahead(state, 0, get_priority_key(probe), work);
}

static bool sum_work_by_deadline(const void *state, const Execution *probe, QueuedWork *work) {
  return add_work_ahead(state, 0, get_instant_end_s(get_deadline_key(probe)), work);
}

// Preemptive queues. A suspended execution keeps its position among those of equal key.

typedef struct {
  Heap queue;   // first, so that the operations above apply to it
  Heap running; // the worst first
  Arena *arena;
  double (*get_key)(const Execution *execution);
} PreemptiveQueue;

// Maps [0, infinity] onto itself in reverse order, without rounding: such doubles order as their bit patterns do.
static double reverse_key(double key) {
  constexpr uint64_t INFINITY_BITS = 0x7ffULL << 52;
  uint64_t bits;
  memcpy(&bits, &key, sizeof bits);
  bits = INFINITY_BITS - bits;
  memcpy(&key, &bits, sizeof key);
  return key;
}

static void enqueue_preemptive(PreemptiveQueue *state, Clock *clock, Execution *execution,
                               double (*get_key)(const Execution *execution)) {
  state->arena = clock->arena;
  state->get_key = get_key;
  if (!execution->admission_order) execution->admission_order = ++clock->sequence;
  heap_set(clock->arena, &state->queue, &execution->entry, get_key(execution), execution->admission_order << 1);
}

static void enqueue_preemptive_by_priority(void *state, Clock *clock, Execution *execution) {
  enqueue_preemptive(state, clock, execution, get_priority_key);
}

static void enqueue_preemptive_by_deadline(void *state, Clock *clock, Execution *execution) {
  enqueue_preemptive(state, clock, execution, get_deadline_key);
}

static Execution *dequeue_preemptive(void *state) {
  PreemptiveQueue *queues = state;
  Execution *execution = dequeue_by_deadline(state); // distinct priorities are never close enough to tie
  double key = reverse_key(queues->get_key(execution));
  heap_set(queues->arena, &queues->running, &execution->preemption_entry, key, ~execution->admission_order);
  return execution;
}

static void release_preemptive(void *state, Execution *execution) {
  heap_remove(&((PreemptiveQueue *)state)->running, &execution->preemption_entry);
}

static Execution *find_preempted(const void *state, const Execution *rival) {
  const PreemptiveQueue *queues = state;
  if (!queues->running.count) return nullptr;
  double key = rival ? queues->get_key(rival) : heap_get_min_key(&queues->queue);
  Execution *worst = CONTAINER_OF(queues->running.items[0].entry, Execution, preemption_entry);
  return get_instant_end_s(key) < queues->get_key(worst) ? worst : nullptr;
}

#define HEAP_OPERATIONS .has_queue = true, .remove = remove_from_queue, .list_queued = list_queued
#define QUEUE_OPERATIONS HEAP_OPERATIONS, .state_size = sizeof(Heap)
#define PREEMPTIVE_OPERATIONS                                                                                          \
  HEAP_OPERATIONS, .state_size = sizeof(PreemptiveQueue), .dequeue = dequeue_preemptive,                               \
      .release = release_preemptive, .find_preempted = find_preempted

static const CpuScheduler FIFO_SCHEDULER = {QUEUE_OPERATIONS, .plan = plan_fifo, .enqueue = enqueue_fifo,
                                            .dequeue = dequeue_first};
static const CpuScheduler PRIORITY_SCHEDULER = {
    QUEUE_OPERATIONS, .enqueue = enqueue_by_priority, .sum_work_ahead = sum_work_by_priority, .dequeue = dequeue_first,
    .preemptive_variant = &(const CpuScheduler){PREEMPTIVE_OPERATIONS, .enqueue = enqueue_preemptive_by_priority,
                                                .sum_work_ahead = sum_work_by_priority}};
static const CpuScheduler EDF_SCHEDULER = {
    QUEUE_OPERATIONS, .enqueue = enqueue_by_deadline, .sum_work_ahead = sum_work_by_deadline,
    .dequeue = dequeue_by_deadline,
    .preemptive_variant = &(const CpuScheduler){PREEMPTIVE_OPERATIONS, .enqueue = enqueue_preemptive_by_deadline,
                                                .sum_work_ahead = sum_work_by_deadline}};

const CpuScheduler *const CPU_SCHEDULERS[] = {
    [SHARING_FIFO] = &FIFO_SCHEDULER,         [SHARING_FAIR] = &FAIR_SCHEDULER,
    [SHARING_PRIORITY] = &PRIORITY_SCHEDULER, [SHARING_EDF] = &EDF_SCHEDULER,
    [SHARING_NONE] = &UNLIMITED_SCHEDULER,    [SHARING_FAIR_PER_SOURCE] = &FAIR_PER_SOURCE_SCHEDULER,
};
const int CPU_SCHEDULER_COUNT = COUNT_OF(CPU_SCHEDULERS);
