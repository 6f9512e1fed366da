#include "sim/model/engine/control.h"

#include "sim/model/engine/autoscaler.h"
#include "sim/model/engine/services.h"
#include "sim/model/engine/transfer_record.h"
#include "sim/scenario/service_limits.h"

#include <math.h>

static bool has_future_arrivals(Sim *sim) {
  return arrivals_peek_time_s(&sim->arrivals) < INFINITY || (sim->closed_loop && sim->closed_loop->thinking.count);
}

// Downloads of images do not count.
static bool is_computing_or_sending(const Sim *sim) {
  for (int32_t i = 0; i < sim->compute.nodes.count; i++)
    if (sim->compute.nodes.items[i]->running_count) return true;
  for (const Job *job = sim->jobs.oldest; job; job = job->newer)
    for (const JobTransfer *record = job->transfers; record && !job_is_internal(job); record = record->next)
      if (record->transfer.state != TRANSFER_WAITING) return true;
  return false;
}

// A cold start lengthens the episode, so calls that continued until its end could keep it from ending.
static bool needs_control(Sim *sim, Controller *controller) {
  double now_s = sim->clock.now_s;
  bool has_arrivals = now_s < sim->min_length_s || has_future_arrivals(sim);
  if (!has_arrivals && !sim->jobs.task_count) return false;
  if (!has_arrivals && sim->jobs.task_count == controller->last_task_count && isinf(sim->scenario->stop_s)) {
    if (now_s <= max_double(controller->last_progress_s, sim->script_end_s) + sim->stall_timeout_s) return true;
    if (!is_computing_or_sending(sim)) return false;
  }
  controller->last_task_count = sim->jobs.task_count;
  controller->last_progress_s = now_s;
  return true;
}

static void call_controller(Clock *clock, Timer *timer) {
  Controller *controller = CONTAINER_OF(timer, Controller, timer);
  Sim *sim = controller->sim;
  if (!needs_control(sim, controller)) return;
  timer_set(clock, timer, TIMER_BACKGROUND, (double)++controller->interval_index * sim->scenario->control_interval_s);
  sim->steps_until_progress -= 64; // the callback may be slow
  controller->on_interval(controller->context);
}

// Preloaded instances otherwise have no record until their first task.
static void create_preloaded_instances(Sim *sim) {
  const Scenario *scenario = sim->scenario;
  const ServiceCatalog *catalog = scenario->services;
  for (const ServiceGroup *group = catalog->groups; group < catalog->groups + catalog->group_count; group++)
    for (int32_t node = 0; group->preload_count && node < scenario->node_count; node++)
      for (int32_t i = 0; i < group->count && service_is_preloaded(scenario, group, node); i++)
        instances_get_or_create(&sim->services->instances, node, group->first_service + i);
}

void sim_begin_control(Sim *sim, Controller *controller) {
  static const TimerType CONTROL_TIMER = {.fire = call_controller};
  assert(sim->scenario->control_interval_s > 0 && sim->clock.now_s == 0);
  controller->sim = sim;
  controller->timer = (Timer){.type = &CONTROL_TIMER};
  controller->interval_index = controller->last_task_count = 0;
  controller->last_progress_s = 0;
  timer_set(&sim->clock, &controller->timer, TIMER_BACKGROUND, 0);
  if (controller->scales_servers && sim->autoscaler) autoscaler_disable_formula(sim);
  Services *services = sim->services;
  if (!services) return;
  services->request_counts = NEW(services->instances.arena, int64_t, sim->scenario->services->service_count);
  create_preloaded_instances(sim);
}

ServerStatus sim_get_server_status(const Sim *sim, int32_t server) {
  const NodeGroup *group = get_node_group(sim->scenario, server);
  ServerStatus status = {.state = autoscaler_get_state(sim, server),
                         .has_fault = compute_find_node(&sim->compute, server)->fault_count > 0,
                         .busy_s = autoscaler_get_busy_s(sim, server),
                         .free_space = {group->memory_bits, group->storage_bits}};
  if (!sim->services) return status;
  const Host *host = sim->services->instances.hosts[server];
  status.free_space = host ? (ServiceSpace){host->free_memory_bits, host->free_storage_bits}
                           : get_unreserved_space(sim->scenario, server);
  return status;
}

void sim_switch_server(Sim *sim, int32_t server, bool is_on) {
  autoscaler_switch_server(sim, server, is_on);
}

// The record of a preloaded instance is stopped until it has a user.
static InstanceState get_visible_state(const Sim *sim, const Instance *instance) {
  if (instance->state != INSTANCE_STOPPED || !instance->is_preloaded || instance->host->is_down) return instance->state;
  return sim_is_service_warm(sim, instance->service, instance->host->node) ? INSTANCE_WARM : INSTANCE_STARTING;
}

void sim_visit_instances(const Sim *sim, void (*visit)(void *context, const InstanceStatus *status), void *context) {
  for (int32_t node = 0; sim->services && node < sim->scenario->node_count; node++) {
    const Host *host = sim->services->instances.hosts[node];
    for (int32_t i = 0; host && i < host->instances.count; i++) {
      const Instance *instance = host->instances.items[i];
      InstanceState state = get_visible_state(sim, instance);
      bool has_image = instance->has_image && instance->group->image_bits > 0;
      if (state == INSTANCE_STOPPED && !has_image) continue;
      bool is_idle = state == INSTANCE_WARM && !instance->user_count && !instance->is_preloaded;
      visit(context,
            &(InstanceStatus){instance->service, node, instance->user_count, state, has_image, instance->is_preloaded,
                              is_idle ? sim->clock.now_s - instance->idle_since_s : 0});
    }
  }
}

int64_t sim_take_request_count(Sim *sim, int32_t service) {
  int64_t count = sim->services->request_counts[service];
  sim->services->request_counts[service] = 0;
  return count;
}

bool sim_can_host_service(const Sim *sim, int32_t service, int32_t node) {
  ServiceRequest request = {.group = get_service_group(sim->scenario->services, service), .service = service};
  return services_allow_node(sim, &request, node);
}

void sim_start_instance(Sim *sim, int32_t service, int32_t node) {
  InstanceTable *table = &sim->services->instances;
  Instance *instance = instances_get_or_create(table, node, service);
  if (instance->is_preloaded) return;
  queue_initialize_lists(get_instance_queue(instance));
  instance_request_start(table, instance);
  services_start_waiting(sim, instance->host);
}

void sim_stop_instance(Sim *sim, int32_t service, int32_t node) {
  InstanceTable *table = &sim->services->instances;
  Instance *instance = instances_find(table, node, service);
  if (!instance || instance->is_preloaded) return;
  if (instance->user_count)
    instance->stops_when_idle = true;
  else if (instance->state == INSTANCE_WAITING)
    instance_cancel_start(table, instance);
  else
    queue_stop_instance(sim, get_instance_queue(instance));
}
