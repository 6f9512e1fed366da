#include "sim/environment/control_view.h"

#include "sim/model/engine/control.h"

#include <math.h>
#include <stdio.h>

static_assert((int)MECSIM_SERVER_ON == SERVER_ON && (int)MECSIM_SERVER_BOOTING == SERVER_BOOTING &&
                  (int)MECSIM_SERVER_DRAINING == SERVER_DRAINING && (int)MECSIM_SERVER_OFF == SERVER_OFF,
              "a ServerState is a mecsim_server_state");

struct ControlView {
  mecsim_control control;
  Controller controller;
  Dispatcher *dispatcher;
  void (*callback)(void *context, mecsim_control *control);
  void *context;
  mecsim_server *servers;
  double *previous_busy_s; // by server
  mecsim_service *services;
  LIST(mecsim_instance) instances;
  Error error; // of a command, which cannot raise it through the user's code
};

// The arguments and the result of one function of a mecsim_control.
typedef struct {
  ControlView *view;
  const char *name;
  int32_t service, node;
  bool is_start;
  double cold_start_s;
} Command;

static ControlView *get_view(const mecsim_control *control) {
  return CONTAINER_OF(control, ControlView, control);
}

static void check_range(const Command *command, const char *argument, int32_t value, int32_t count, const char *noun) {
  if (value >= 0 && value < count) return;
  double now_s = command->view->control.now_s;
  if (!count) raise_runtime_error("invalid `%s` at %g s: the scenario has no %ss", command->name, now_s, noun);
  raise_runtime_error("invalid `%s` at %g s: `%s` is %d, expected a %s from 0 to %d", command->name, now_s, argument,
                      value, noun, count - 1);
}

static void apply_instance_command(void *context) {
  const Command *command = context;
  const ControlView *view = command->view;
  const Scenario *scenario = view->dispatcher->scenario;
  Sim *sim = view->dispatcher->sim;
  check_range(command, "service_id", command->service, view->control.service_count, "service");
  check_range(command, "node", command->node, scenario->node_count, "node");
  if (!command->is_start)
    sim_stop_instance(sim, command->service, command->node);
  else if (sim_can_host_service(sim, command->service, command->node))
    sim_start_instance(sim, command->service, command->node);
  else
    raise_runtime_error("invalid `%s` at %g s: %s cannot hold service '%.60s', or has no route to its image",
                        command->name, view->control.now_s, format_node_name(scenario, command->node).text,
                        scenario->services->names[command->service]);
}

static void apply_server_command(void *context) {
  const Command *command = context;
  const ControlView *view = command->view;
  if (!view->controller.scales_servers)
    raise_runtime_error("invalid `%s` at %g s: `scales_servers` is false; set it, which replaces the formula of "
                        "`autoscaling`",
                        command->name, view->control.now_s);
  check_range(command, "node", command->node, view->control.server_count, "server");
  sim_switch_server(view->dispatcher->sim, command->node, command->is_start);
}

static mecsim_status run_command(Command *command, void (*body)(void *context)) {
  ControlView *view = command->view;
  if (!view->error.kind && error_guard(&view->error, body, command)) return MECSIM_OK;
  snprintf(view->control.error.message, sizeof view->control.error.message, "%s", view->error.message);
  return MECSIM_BAD_INPUT;
}

static mecsim_status start_instance(mecsim_control *control, int32_t service, int32_t node) {
  return run_command(&(Command){get_view(control), "start_instance", service, node, true, 0}, apply_instance_command);
}

static mecsim_status stop_instance(mecsim_control *control, int32_t service, int32_t node) {
  return run_command(&(Command){get_view(control), "stop_instance", service, node, false, 0}, apply_instance_command);
}

static mecsim_status start_server(mecsim_control *control, int32_t node) {
  return run_command(&(Command){get_view(control), "start_server", 0, node, true, 0}, apply_server_command);
}

static mecsim_status stop_server(mecsim_control *control, int32_t node) {
  return run_command(&(Command){get_view(control), "stop_server", 0, node, false, 0}, apply_server_command);
}

static void forecast_cold_start(void *context) {
  Command *command = context;
  Sim *sim = command->view->dispatcher->sim;
  command->cold_start_s = sim_can_host_service(sim, command->service, command->node)
                              ? sim_estimate_cold_start_s(sim, command->service, command->node)
                              : INFINITY;
}

static double get_cold_start_s(mecsim_control *control, int32_t service, int32_t node) {
  Command command = {.view = get_view(control), .service = service, .node = node};
  bool is_valid = service >= 0 && service < control->service_count && node >= 0 &&
                  node < command.view->dispatcher->scenario->node_count;
  return is_valid && run_command(&command, forecast_cold_start) == MECSIM_OK ? command.cold_start_s : NAN;
}

static void update_server(ControlView *view, int32_t id) {
  const Sim *sim = view->dispatcher->sim;
  const NodeGroup *group = get_node_group(view->dispatcher->scenario, id);
  ServerStatus status = sim_get_server_status(sim, id);
  double busy_s = fmax(0, status.busy_s - view->previous_busy_s[id]);
  view->previous_busy_s[id] = status.busy_s;
  view->servers[id] = (mecsim_server){.id = id,
                                      .cell = sim_get_cell(sim, id),
                                      .cores = group->cores,
                                      .part_count = sim_get_part_count(sim, id),
                                      .queue_length = sim_get_queue_length(sim, id),
                                      .has_fault = status.has_fault,
                                      .speed_hz = group->speed_hz,
                                      .load_s = sim_get_load_s(sim, id),
                                      .utilization = busy_s / (view->control.interval_s * group->cores),
                                      .boot_s = group->autoscaling ? group->autoscaling->boot_s : 0,
                                      .free_memory_bits = status.free_space.memory_bits,
                                      .free_storage_bits = status.free_space.storage_bits,
                                      .tier = (mecsim_tier)group->tier,
                                      .state = (mecsim_server_state)status.state,
                                      .group = group->name};
}

static void append_instance(void *context, const InstanceStatus *status) {
  ControlView *view = context;
  LIST_PUSH(view->dispatcher->arena, view->instances,
            (mecsim_instance){.service_id = status->service,
                              .node = status->node,
                              .part_count = status->part_count,
                              .has_image = status->has_image,
                              .is_preloaded = status->is_preloaded,
                              .idle_s = status->idle_s,
                              .state = (mecsim_instance_state)status->state});
}

static void call_user(void *context) {
  ControlView *view = context;
  mecsim_control *control = &view->control;
  Sim *sim = view->dispatcher->sim;
  for (int32_t id = 0; id < control->server_count; id++) update_server(view, id);
  for (int32_t id = 0; id < control->service_count; id++)
    view->services[id].request_count = sim_take_request_count(sim, id);
  view->instances.count = 0;
  sim_visit_instances(sim, append_instance, view);
  control->now_s = sim_get_time_s(sim);
  control->instances = view->instances.items;
  control->instance_count = view->instances.count;
  control->pending_count = view->dispatcher->count;
  view->callback(view->context, control);
}

static mecsim_service *create_service_table(Arena *arena, const ServiceCatalog *catalog) {
  mecsim_service *services = NEW(arena, mecsim_service, catalog->service_count);
  for (int32_t id = 0; id < catalog->service_count; id++) {
    const ServiceGroup *group = get_service_group(catalog, id);
    services[id] = (mecsim_service){.id = id,
                                    .memory_bits = group->memory_bits,
                                    .image_bits = group->image_bits,
                                    .startup_s = group->startup_s,
                                    .keep_alive_s = group->keep_alive_s,
                                    .name = catalog->names[id]};
  }
  return services;
}

ControlView *control_view_create(Dispatcher *dispatcher, bool scales_servers,
                                 void (*callback)(void *context, mecsim_control *control), void *context) {
  Arena *arena = dispatcher->arena;
  const Scenario *scenario = dispatcher->scenario;
  ControlView *view = NEW(arena, ControlView, 1);
  view->controller = (Controller){.on_interval = call_user, .context = view, .scales_servers = scales_servers};
  view->dispatcher = dispatcher;
  view->callback = callback;
  view->context = context;
  view->servers = NEW(arena, mecsim_server, scenario->server_count);
  view->previous_busy_s = NEW(arena, double, scenario->server_count);
  if (scenario->services) view->services = create_service_table(arena, scenario->services);
  view->control = (mecsim_control){.interval_s = scenario->control_interval_s,
                                   .servers = view->servers,
                                   .services = view->services,
                                   .server_count = scenario->server_count,
                                   .service_count = scenario->services ? scenario->services->service_count : 0,
                                   .start_instance = start_instance,
                                   .stop_instance = stop_instance,
                                   .start_server = start_server,
                                   .stop_server = stop_server,
                                   .cold_start_s_for = get_cold_start_s,
                                   .struct_size = sizeof(mecsim_control)};
  return view;
}

void control_view_begin_episode(ControlView *view) {
  for (int32_t id = 0; id < view->control.server_count; id++) view->previous_busy_s[id] = 0;
  sim_begin_control(view->dispatcher->sim, &view->controller);
}

void control_check_commands(const mecsim_control *control) {
  const ControlView *view = get_view(control);
  if (view->error.kind) error_raise(&view->error);
}

void control_check_options(const Scenario *scenario, InputLocation location, const char *subject, bool has_control,
                           bool scales_servers) {
  if (scales_servers && !has_control)
    raise_input_error(location, "%s has `scales_servers` without a control function; add one, or remove that", subject);
  if (has_control && scenario->control_interval_s == 0)
    raise_input_error(location,
                      "%s has a control function, which is called at the scenario's `control_interval`; add that key, "
                      "as in `control_interval: 10 s`",
                      subject);
}
