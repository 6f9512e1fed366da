// Queries and forecasts about services.
#include "sim/model/engine/services.h"
#include "sim/model/engine/usage.h"
#include "sim/model/network/routes.h"
#include "sim/scenario/service_limits.h"

#include <math.h>

static bool is_connected_intact(const Sim *sim, int32_t from, int32_t to) {
  const Network *network = &sim->network;
  return are_nodes_colocated(sim->scenario, from, to) ||
         routes_are_connected_intact(network, network_get_endpoint(network, from), network_get_endpoint(network, to));
}

int32_t find_image_source(Sim *sim, int32_t node) {
  int32_t count = 0, nearest = NO_NODE;
  const int32_t *clouds = sim_list_cloud_groups(sim, &count);
  double min_latency_s = INFINITY;
  for (int32_t i = 0; i < count; i++) {
    Path path = sim_get_path(sim, clouds[i], node);
    double latency_s = path.rate_bps > 0 ? path.latency_s : INFINITY;
    if (latency_s < min_latency_s || (nearest == NO_NODE && is_connected_intact(sim, clouds[i], node))) {
      nearest = clouds[i];
      min_latency_s = latency_s;
    }
  }
  // A device may have moved out of reach since its task was placed.
  return nearest == NO_NODE && count ? clouds[0] : nearest;
}

bool services_allow_node(const Sim *sim, const ServiceRequest *request, int32_t node) {
  const ServiceGroup *group = request->group;
  if (!node_can_hold(sim->scenario, node, group, 0)) return false;
  if (group->image_bits == 0 || get_node_tier(sim->scenario, node) == TIER_CLOUD ||
      service_is_preloaded(sim->scenario, group, node))
    return true;
  int32_t count = 0;
  const int32_t *clouds = sim_list_cloud_groups(sim, &count);
  for (int32_t i = 0; i < count; i++)
    if (is_connected_intact(sim, clouds[i], node)) return true;
  return false;
}

bool services_fit_cache(const Sim *sim, const ServiceRequest *request, int32_t node) {
  return !request->output_tokens || node_can_hold(sim->scenario, node, request->group, request_get_cache_bits(request));
}

int64_t sim_get_cold_start_count(const Sim *sim) {
  return sim->services ? sim->services->cold_start_count : 0;
}

bool sim_is_service_warm(const Sim *sim, int32_t service, int32_t node) {
  const InstanceTable *table = &sim->services->instances;
  const Instance *instance = instances_find(table, node, service);
  if (instance && instance->state != INSTANCE_STOPPED) return instance->state == INSTANCE_WARM;
  const ServiceGroup *group = get_service_group(sim->scenario->services, service);
  const Host *host = table->hosts[node];
  return service_is_preloaded(sim->scenario, group, node) &&
         (!host || (!host->is_down && clock_is_due(&sim->clock, host_get_preload_ready_s(host, group))));
}

double sim_estimate_cold_start_s(Sim *sim, int32_t service, int32_t node) {
  if (sim_is_service_warm(sim, service, node)) return 0;
  const ServiceGroup *group = get_service_group(sim->scenario->services, service);
  Instance *instance = instances_find(&sim->services->instances, node, service);
  if (instance && instance->state == INSTANCE_STARTING) {
    double remaining_s = get_instance_queue(instance)->ready_s - sim->clock.now_s;
    return max_double(remaining_s, instance->has_image ? 0 : group->startup_s);
  }
  if (service_is_preloaded(sim->scenario, group, node)) return group->startup_s;
  const Host *host = sim->services->instances.hosts[node];
  // Without free memory, it starts when the node's tasks have released theirs.
  double time_s = group->startup_s;
  if (host && group->memory_bits > host_get_available_bits(host))
    time_s += sim_get_load_s(sim, node) / host->group->cores;
  if (group->image_bits == 0 || (instance && instance->has_image) || get_node_tier(sim->scenario, node) == TIER_CLOUD)
    return time_s;
  int32_t source = find_image_source(sim, node);
  return source == NO_NODE ? INFINITY
                           : time_s + path_get_transfer_time_s(sim_get_path(sim, source, node), group->image_bits);
}

// The request decodes beside those that the instance has, and waits for a turn if they fill the batch or the memory.
static double estimate_model_wait_s(const Sim *sim, const Task *task, int32_t node, int32_t user_count) {
  const ServiceRequest *request = task->request;
  const ServiceGroup *group = request->group;
  double capacity = group->max_batch_size, cache_bits = request_get_cache_bits(request);
  if (cache_bits > 0) {
    double memory_bits = get_unreserved_space(sim->scenario, node).memory_bits;
    if (!service_is_preloaded(sim->scenario, group, node)) memory_bits -= group->memory_bits;
    capacity = min_double(capacity, floor(memory_bits / cache_bits));
  }
  if (capacity < 1) return INFINITY;
  double other_count = min_double(user_count, capacity - 1);
  double shared_cycles =
      request_get_fixed_cycles(request) + other_count * group->decode_cycles * request->output_tokens;
  double turn_count = max_double(0, user_count + 1 - capacity) / capacity;
  double turn_cycles = request_get_fixed_cycles(request) + capacity * task->work_cycles;
  return (shared_cycles + turn_count * turn_cycles) / get_node_group(sim->scenario, node)->speed_hz;
}

double services_estimate_wait_s(const Sim *sim, const Task *task, int32_t node, double core_wait_s) {
  const ServiceRequest *request = task->request;
  const ServiceGroup *group = request->group;
  // A path query changes only the router's cache.
  double cold_start_s = sim_estimate_cold_start_s((Sim *)sim, request->service, node);
  if (group->batching == BATCHING_NONE) return max_double(core_wait_s, cold_start_s);
  Instance *instance = instances_find(&sim->services->instances, node, request->service);
  int32_t user_count = instance ? instance->user_count : 0;
  if (group->batching == BATCHING_CONTINUOUS)
    return max_double(user_count ? 0 : core_wait_s, cold_start_s) + estimate_model_wait_s(sim, task, node, user_count);
  const InstanceQueue *queue = instance ? get_instance_queue(instance) : nullptr;
  int32_t waiting_count = queue ? queue->waiting_count : 0, batch_count = waiting_count / group->max_batch_size + 1;
  double fill_s = (waiting_count + 1) % group->max_batch_size ? group->max_wait_s : 0;
  if (waiting_count && batch_count == 1) fill_s -= sim->clock.now_s - TAILQ_FIRST(&queue->waiting)->part->queued_s;
  return max_double(max_double(core_wait_s, cold_start_s), fill_s) +
         batch_count * group->fixed_cycles / get_node_group(sim->scenario, node)->speed_hz;
}
