// Threads that run many short, independent items together with the calling thread.
#pragma once

#include "sim/core/arena.h"

typedef struct WorkerPool WorkerPool;

// `thread_count` includes the calling thread. The other threads end with `arena`, and receive no signals.
WorkerPool *worker_pool_create(Arena *arena, int32_t thread_count);
// Calls `run_item` once for each index below `item_count`, in the caller's locale, and returns when all have returned.
// `run_item` must not raise an error. Each thread starts on the same range of indices in every call, and then takes
// what is left of the others, so a thread that is not scheduled, or is missing after a fork, delays nothing.
void worker_pool_run(WorkerPool *pool, int32_t item_count, void (*run_item)(void *context, int32_t index),
                     void *context);
