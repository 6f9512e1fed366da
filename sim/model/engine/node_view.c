// The queries of engine/view.h about the load of nodes, and about a task on a node.
#include "sim/model/engine/allocation.h"
#include "sim/model/engine/batches.h"
#include "sim/model/engine/services.h"
#include "sim/model/engine/state.h"

#include <math.h>

static inline NodeLoad observe_load(const Sim *sim, int32_t node) {
  if (sim->delayed_loads && !is_device(sim, node)) return delayed_loads_get(sim->delayed_loads, node);
  return compute_get_node_load(&sim->compute, node);
}

double sim_get_load_s(const Sim *sim, int32_t node) {
  return observe_load(sim, node).load_s;
}

int32_t sim_get_part_count(const Sim *sim, int32_t node) {
  if (sim->delayed_loads) return observe_load(sim, node).execution_count;
  const Node *state = compute_find_node(&sim->compute, node);
  return state ? state->execution_count : 0;
}

int32_t sim_get_queue_length(const Sim *sim, int32_t node) {
  return observe_load(sim, node).queued_count;
}

int32_t sim_get_free_cores(const Sim *sim, int32_t node) {
  const NodeGroup *group = get_node_group(sim->scenario, node);
  if (get_cpu_scheduler(group)->has_unlimited_cores) return INT32_MAX;
  int32_t free_cores = group->cores - sim_get_part_count(sim, node);
  return free_cores > 0 ? free_cores : 0;
}

double task_get_default_speed_hz(const Scenario *scenario, const Task *task, int32_t node) {
  return resolve_allocation(scenario, task, node, (Allocation){}).speed_hz;
}

static ExecutionForecast forecast_execution(const Sim *sim, const Task *task, int32_t id) {
  const NodeGroup *group = get_node_group(sim->scenario, id);
  Allocation allocation = resolve_allocation(sim->scenario, task, id, (Allocation){});
  Execution probe = create_execution(group, task, allocation.cpu_share);
  const Node *node = compute_find_node(&sim->compute, id);
  ExecutionForecast forecast = {0, probe.allocated_cores > 0 ? 1 / probe.allocated_cores : 1};
  if (node) {
    NodeLoad load = observe_load(sim, id);
    forecast = compute_forecast_execution(&sim->compute, node, &load, &probe);
    // Each part ahead holds its core for the rest of its last slot: half a slot on average.
    if (forecast.wait_s > 0 && !node->scheduler->shares_cores)
      forecast.wait_s += sim->clock.slot_s / 2 * (load.execution_count - group->cores) / group->cores;
  }
  if (allocation.speed_hz < group->speed_hz) forecast.slowdown *= group->speed_hz / allocation.speed_hz;
  return forecast;
}

double sim_estimate_wait_s(const Sim *sim, const Task *task, int32_t node) {
  double wait_s = forecast_execution(sim, task, node).wait_s;
  return task->request ? services_estimate_wait_s(sim, task, node, wait_s) : wait_s;
}

double sim_estimate_slowdown(const Sim *sim, const Task *task, int32_t node) {
  bool has_default_speed = task->spec && task->spec->allocation.speed_hz > 0;
  if (!has_default_speed && !get_cpu_scheduler(get_node_group(sim->scenario, node))->shares_cores) return 1;
  return forecast_execution(sim, task, node).slowdown;
}

AdmissionForecast sim_forecast_admission(const Sim *sim, const Task *task, int32_t node) {
  const NodeGroup *group = get_node_group(sim->scenario, node);
  if (group->queue_limit == INT32_MAX) return (AdmissionForecast){};
  if (task->request && task->request->group->batching != BATCHING_NONE) {
    Instance *instance = instances_find(&sim->services->instances, node, task->request->service);
    bool is_full = instance && batches_are_queue_limited(sim, get_instance_queue(instance));
    return is_full ? (AdmissionForecast){INFINITY, sim_estimate_wait_s(sim, task, node)} : (AdmissionForecast){};
  }
  NodeLoad load = observe_load(sim, node);
  return compute_forecast_admission(group, &load);
}
