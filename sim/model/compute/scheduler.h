// CPU scheduling disciplines. To add one, define a CpuScheduler and list it in scheduler.c, which also puts it under
// tests/unit/test_schedulers.c.
#pragma once

#include "sim/core/clock.h"
#include "sim/model/compute/execution.h"
#include "sim/scenario/scenario.h"

// Queued executions, and the sum of their run times.
typedef struct {
  int32_t count;
  double run_s;
} QueuedWork;

// Each node has its own `state`: `state_size` bytes, zeroed at first, that only these operations read.
typedef struct CpuScheduler {
  bool has_unlimited_cores; // every execution runs at once at full speed, so load delays nothing
  bool has_queue;           // an admitted execution waits until `dequeue` returns it
  bool shares_cores;        // any number run at once, on equal or allocated shares; otherwise each has a core
  size_t state_size;

  const struct CpuScheduler *preemptive_variant; // NULL if it has none

  // Optional. Fixes the start order of a reserved execution by `planned_start_s`.
  void (*plan)(void *state, Clock *clock, Execution *execution, double planned_start_s);

  // The rest are NULL unless `has_queue`.
  void (*enqueue)(void *state, Clock *clock, Execution *execution);
  // Removes and returns the execution to start on a free core, or NULL if the core must stay idle.
  Execution *(*dequeue)(void *state);
  // Removes a queued or reserved execution. Does nothing if the scheduler does not hold it.
  void (*remove)(void *state, Execution *execution);
  // Writes the queued executions, in any order, and returns their count.
  int32_t (*list_queued)(const void *state, Execution **executions);

  // The rest are optional.
  // Called when an execution stops running, for any reason.
  void (*release)(void *state, Execution *execution);
  // Returns the running execution that `rival` would suspend, or NULL. A NULL `rival` is the first of the queue.
  Execution *(*find_preempted)(const void *state, const Execution *rival);
  // Sums the queued executions that `probe` would not overtake. Returns false if they are too many to count.
  bool (*sum_work_ahead)(const void *state, const Execution *probe, QueuedWork *work);
  // Returns the running execution that a new one from `source` would queue behind, or NULL. Sets `queued_s` to the run
  // time of the queued executions that would precede it.
  const Execution *(*find_source_backlog)(const void *state, int32_t source, double *queued_s);
} CpuScheduler;

// By NodeSharing.
extern const CpuScheduler *const CPU_SCHEDULERS[];
extern const int CPU_SCHEDULER_COUNT;
extern const CpuScheduler FAIR_PER_SOURCE_SCHEDULER; // source_queues.c

static inline const CpuScheduler *get_cpu_scheduler(const NodeGroup *group) {
  const CpuScheduler *scheduler = CPU_SCHEDULERS[group->sharing];
  return group->is_preemptive ? scheduler->preemptive_variant : scheduler;
}
