// What a node can ever hold.
#pragma once

#include "sim/scenario/scenario.h"

static inline bool service_is_preloaded(const Scenario *scenario, const ServiceGroup *service, int32_t node) {
  for (int32_t i = 0; i < service->preload_count; i++)
    if (target_contains(scenario, service->preload_targets[i], node)) return node_has_processor(scenario, node);
  return false;
}

// The memory and storage of `node` that preloaded services do not use. Either may be infinite.
static inline ServiceSpace get_unreserved_space(const Scenario *scenario, int32_t node) {
  const NodeGroup *group = get_node_group(scenario, node);
  ServiceSpace preloaded = scenario->services->preloaded ? scenario->services->preloaded[node] : (ServiceSpace){};
  return (ServiceSpace){group->memory_bits - preloaded.memory_bits, group->storage_bits - preloaded.storage_bits};
}

// Whether an instance of `service`, its image and `cache_bits` of KV cache fit once all that can be evicted has been.
static inline bool node_can_hold(const Scenario *scenario, int32_t node, const ServiceGroup *service,
                                 double cache_bits) {
  if (!node_has_processor(scenario, node)) return false;
  ServiceSpace space = get_unreserved_space(scenario, node);
  if (service_is_preloaded(scenario, service, node)) return cache_bits <= space.memory_bits;
  return service->memory_bits + cache_bits <= space.memory_bits && service->image_bits <= space.storage_bits;
}
