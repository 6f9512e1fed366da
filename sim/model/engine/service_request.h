// What a task asks of a service, and the record of each of its parts there.
#pragma once

#include "sim/core/heap.h"
#include "sim/scenario/services.h"

#include <sys/queue.h>

typedef struct {
  const ServiceGroup *group;
  int32_t service;
  int32_t prompt_tokens, output_tokens; // 0 unless the service is a language model
  // Of the latest attempt; NaN until they are known. The second stays NaN for an output of one token.
  double time_to_first_token_s, time_per_output_token_s;
} ServiceRequest;

// The KV cache that the request reserves.
static inline double request_get_cache_bits(const ServiceRequest *request) {
  return request->group->cache_bits_per_token * ((double)request->prompt_tokens + request->output_tokens);
}

// The work that the request would cause if it were alone, beside the `work_cycles` of its task.
static inline double request_get_fixed_cycles(const ServiceRequest *request) {
  return request->group->fixed_cycles * (request->output_tokens ? request->output_tokens : 1);
}

typedef struct ServiceUse {
  double cold_start_s; // how long it has waited for the instance, after its inputs had arrived
  int32_t batch_size;  // of its batch, or its first iteration; 0 without one

  // The rest is private to the engine.
  enum : uint8_t {
    USE_DETACHED, // in no list: it uploads, runs outside a batch, or has ended
    USE_WAITING,  // for the instance, or for a batch
    USE_BATCHED,  // in a batch, or admitted to its first iteration
    USE_DECODING,
  } state;
  HeapEntry finish_entry; // among the requests of a model
  struct Part *part;
  struct InstanceQueue *queue; // NULL unless it is a user of the instance
  struct Batch *batch;
  double first_token_s, energy_offset_j;
  TAILQ_ENTRY(ServiceUse) link;
} ServiceUse;
