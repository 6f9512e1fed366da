// The state that cold starts and batches share.
#pragma once

#include "sim/model/engine/state.h"
#include "sim/model/service/instances.h"

typedef TAILQ_HEAD(UseList, ServiceUse) UseList;

// The transfers and executions of an instance belong to a job that no policy or observer sees. Its id is negative.
typedef struct {
  Job job;
  Task task;
  Part part;
} InternalJob;

typedef struct Batch Batch;
typedef struct Download Download;

// An instance, and the parts that wait for it.
typedef struct InstanceQueue {
  Instance instance;
  UseList waiting; // in order of arrival
  int32_t waiting_count;
  bool has_changed; // is in `changed_queues`
  double cold_since_s, ready_s;
  Timer timer;        // the end of the start-up, and then of `max_wait`
  Download *download; // NULL until it first needs one
  Batch *batch;       // the one that waits for a core; of a language model, the only one

  // Language models: see continuous_batching.c.
  UseList admitted;
  int32_t admitted_count;
  bool is_blocked, has_lost_request;
  Heap generating; // by the iteration in which each request ends
  double iteration_count;
  double decode_energy_j; // of a request that had decoded in every iteration
} InstanceQueue;

struct Services {
  InstanceTable instances;
  LIST(InstanceQueue *) changed_queues; // may be able to start a batch
  Pool request_pool, use_pool;
  Batch *free_batches;
  int64_t *request_counts; // by service; NULL without a Controller
  int64_t last_internal_id;
  int64_t cold_start_count; // after the warm-up, over all episodes
};

static inline InstanceQueue *get_instance_queue(Instance *instance) {
  return CONTAINER_OF(instance, InstanceQueue, instance);
}

// Call before the first use of the lists. Later calls do nothing.
static inline void queue_initialize_lists(InstanceQueue *queue) {
  if (queue->waiting.tqh_last) return;
  TAILQ_INIT(&queue->waiting);
  TAILQ_INIT(&queue->admitted);
}

static inline void queue_mark_changed(Sim *sim, InstanceQueue *queue) {
  if (queue->has_changed) return;
  queue->has_changed = true;
  LIST_PUSH(sim->arena, sim->services->changed_queues, queue);
}

static inline void queue_remove_waiting(InstanceQueue *queue, ServiceUse *use) {
  assert(use->state == USE_WAITING);
  TAILQ_REMOVE(&queue->waiting, use, link);
  queue->waiting_count--;
  use->state = USE_DETACHED;
}

static inline void internal_job_initialize(Sim *sim, InternalJob *internal) {
  *internal = (InternalJob){.job = {.id = --sim->services->last_internal_id,
                                    .workload = sim->scenario->workloads,
                                    .tasks = &internal->task,
                                    .source = CONTROLLER,
                                    .cell = NO_CELL,
                                    .status = JOB_RUNNING},
                            .task = {.job = &internal->job, .parts = &internal->part},
                            .part = {.task = &internal->task, .share = 1}};
}
