// Services, the tasks' demand for them, and autoscaling. Sizes are whole bits, so their sums are exact.
#pragma once

#include "sim/scenario/graph.h"

#include <gsl/gsl_randist.h>

constexpr int32_t MAX_SERVICES = 1'000'000;
constexpr int32_t MAX_TOKENS = 1'000'000'000;

typedef enum { BATCHING_NONE, BATCHING_DYNAMIC, BATCHING_CONTINUOUS } BatchingKind;

// One entry of `services`: `count` services with equal parameters, numbered from `first_service`.
typedef struct {
  const char *name;
  int32_t first_service, count;
  double memory_bits, image_bits;
  double startup_s, keep_alive_s; // `keep_alive_s` may be infinite
  const Target *preload_targets;
  int32_t preload_count;
  BatchingKind batching;
  int32_t max_batch_size;
  double max_wait_s;                                          // BATCHING_DYNAMIC only
  double fixed_cycles;                                        // of each batch, or of each iteration
  double prefill_cycles, decode_cycles, cache_bits_per_token; // BATCHING_CONTINUOUS only
  InputLocation location;
} ServiceGroup;

typedef struct {
  double memory_bits, storage_bits;
} ServiceSpace;

typedef struct {
  const ServiceGroup *groups;
  int32_t group_count, service_count;
  const int32_t *group_indices;  // by service
  const char *const *names;      // by service
  const ServiceSpace *preloaded; // by node; NULL if no service is preloaded
} ServiceCatalog;

static inline const ServiceGroup *get_service_group(const ServiceCatalog *catalog, int32_t service) {
  return &catalog->groups[catalog->group_indices[service]];
}

// The service that a task needs: one of `count` from `first_service` on, or that of its trace row.
struct ServiceDemand {
  int32_t first_service, count;
  const gsl_ran_discrete_t *popularity; // NULL if they are equally likely
  const int32_t *services_by_id;        // by TraceRow.service_id; NULL without a `service_column`
  Distribution prompt_tokens, output_tokens;
};

typedef struct {
  int32_t min_count;
  double target_utilization, interval_s, boot_s, scale_down_delay_s;
} Autoscaling;
