// Switches the servers of groups with `autoscaling` on and off. Each cell's copy of a group scales on its own.
#pragma once

#include "sim/model/engine/control.h"
#include "sim/model/engine/state.h"

// Leaves `sim->autoscaler` NULL unless a group has `autoscaling`, or a `control_interval` allows switching any server.
void autoscaler_create(Sim *sim);
// Call after compute_begin_episode and services_begin_episode.
void autoscaler_begin_episode(Sim *sim);
// Call before the nodes' busy time is reset at the end of the warm-up.
void autoscaler_end_warmup(Sim *sim);
// Returns `node` if it takes tasks. Otherwise returns a server of its group that does or is booting, or else switches
// `node` on.
int32_t autoscaler_select_server(Sim *sim, const Task *task, int32_t node);
// Whether `node` is off or booting.
bool autoscaler_is_stopped(const Sim *sim, int32_t node);
// For the rest of the episode, only autoscaler_switch_server and tasks switch servers.
void autoscaler_disable_formula(Sim *sim);
// Does nothing if the server is already in that state, or on its way to it.
void autoscaler_switch_server(Sim *sim, int32_t node, bool is_on);
ServerState autoscaler_get_state(const Sim *sim, int32_t node);
// The core-seconds that a server has used since the start of the episode.
double autoscaler_get_busy_s(const Sim *sim, int32_t node);
// Switches off the servers that have been scaled down and have finished their tasks.
void autoscaler_update(Sim *sim);
