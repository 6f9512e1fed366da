// The unit of work that a node schedules.
#pragma once

#include "sim/core/heap.h"

typedef enum : uint8_t {
  EXECUTION_RESERVED, // assigned to a node, but not yet admitted
  EXECUTION_QUEUED,
  EXECUTION_RUNNING,
  EXECUTION_ENDED, // completed or cancelled
} ExecutionState;

// Embedded in its owner's record. The owner sets the fields before `entry`, and zeroes the others.
typedef struct {
  double run_s; // on a dedicated core; a suspension subtracts what has run
  double absolute_deadline_s;
  double allocated_cores; // above 0 and at most 1, if the scheduler `shares_cores`; 0 for no allocation
  int32_t priority;       // higher runs first
  int32_t source;         // of its job

  HeapEntry entry; // in the scheduler's queue, or among the node's running executions
  ExecutionState state;
  // For preemptive schedulers.
  HeapEntry preemption_entry;
  uint64_t admission_order;
} Execution;

static inline Execution *get_entry_execution(HeapEntry *entry) {
  return CONTAINER_OF(entry, Execution, entry);
}
