// What a policy can see and do at each multiple of the scenario's `control_interval`.
#pragma once

#include "sim/model/engine/sim.h"

// The caller owns it, sets the first three fields, and keeps it in place during an episode.
typedef struct {
  void (*on_interval)(void *context); // called from sim_next; may use the functions below, and raise an error
  void *context;
  bool scales_servers; // disables the formula of `autoscaling`

  Sim *sim;
  Timer timer;
  int64_t interval_index;
  int64_t last_task_count; // in the system, at the last call
  double last_progress_s;  // the last call at which the jobs were not stalled
} Controller;

// Call after sim_begin_episode, in a scenario that has a `control_interval`.
void sim_begin_control(Sim *sim, Controller *controller);

// Servers

typedef enum { SERVER_ON, SERVER_BOOTING, SERVER_DRAINING, SERVER_OFF } ServerState;

typedef struct {
  ServerState state;
  bool has_fault;
  double busy_s; // core-seconds since the start of the episode
  ServiceSpace free_space;
} ServerStatus;

ServerStatus sim_get_server_status(const Sim *sim, int32_t server);
// Starts a server, or lets it finish its tasks and go off. Does nothing if that has been requested already.
void sim_switch_server(Sim *sim, int32_t server, bool is_on);

// Instances. `service` is an index in the scenario's ServiceCatalog.

typedef struct {
  int32_t service, node, part_count;
  int state; // an InstanceState
  bool has_image, is_preloaded;
  double idle_s;
} InstanceStatus;

// Visits, by node, the instances that are not stopped or that have their image.
void sim_visit_instances(const Sim *sim, void (*visit)(void *context, const InstanceStatus *status), void *context);
// Returns the number of tasks that have arrived for `service` since the last call.
int64_t sim_take_request_count(Sim *sim, int32_t service);
// Whether `node` could ever hold an instance of `service`, and get its image.
bool sim_can_host_service(const Sim *sim, int32_t service, int32_t node);
// Requires sim_can_host_service. If the instance is warm and idle, its idle time starts again.
void sim_start_instance(Sim *sim, int32_t service, int32_t node);
// Stops the instance as soon as it has no part, unless it is preloaded.
void sim_stop_instance(Sim *sim, int32_t service, int32_t node);
