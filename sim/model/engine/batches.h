// A batch runs on its node as the part of an internal job, so schedulers, meters and batteries treat it as any other.
#pragma once

#include "sim/model/engine/instance_queue.h"

struct Batch {
  InternalJob internal;
  InstanceQueue *queue;
  Batch *next_free;
  bool is_formed; // it has had a core, so its members and its work are known
  UseList members;
  double total_run_s; // of its members; the weights by which they divide its energy
  int32_t size;
  // Of a language model: a run of iterations with the same requests.
  double iteration_count, prefill_cycles;
  int32_t older_count;
};

static inline Batch *get_part_batch(Part *part) {
  return CONTAINER_OF(part, Batch, internal.part);
}

// batches.c

// Call when the execution of an internal job has started. Returns false if the batch has been cancelled instead.
[[nodiscard]] bool batch_start(Sim *sim, Batch *batch);
// Call after part_record_completion.
void batch_complete(Sim *sim, Batch *batch);
// At the end of the warm-up; see compute_discount_usage.
void batches_discount_usage(Sim *sim);
// Fails the members of the node's dynamic batches.
void batches_fail_node(Sim *sim, int32_t id);
// Whether the node's `queue_limit` leaves no room for one more waiting part.
bool batches_are_queue_limited(const Sim *sim, const InstanceQueue *queue);

// Dynamic batching: submits a batch if one is due, and removes a part that is being cancelled.
void batches_update(Sim *sim, InstanceQueue *queue);
void batches_remove_part(Sim *sim, InstanceQueue *queue, ServiceUse *use);

// Shared with continuous batching.
// Makes `queue->batch`, which waits for a core with the priority and deadline of `first`.
void batch_submit(Sim *sim, InstanceQueue *queue, const Part *first);
// Sets the whole work of a batch that has started.
void batch_set_work(Sim *sim, Batch *batch, double cycles);
// Cancels the batch if it has not completed, and frees it.
void batch_destroy(Sim *sim, Batch *batch);
// Ends the computation of a part that has left its batch, and sends its outputs.
void batch_finish_member(Sim *sim, Part *part);
// Drops those of the first `count` waiting parts that have `drop_early` and could not finish in time.
void queue_drop_late_parts(Sim *sim, InstanceQueue *queue, int32_t count);

// continuous_batching.c

void models_update_host(Sim *sim, Host *host);
void model_update(Sim *sim, InstanceQueue *queue);
void model_form_batch(Sim *sim, InstanceQueue *queue);
void model_complete_batch(Sim *sim, InstanceQueue *queue);
void model_remove_request(Sim *sim, InstanceQueue *queue, ServiceUse *use);
