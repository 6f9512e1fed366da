// Queries of a running simulation, for policies. As an endpoint of a path, CONTROLLER is reached at no cost.
#pragma once

#include "sim/model/compute/admission_forecast.h"
#include "sim/model/engine/sim.h"
#include "sim/model/network/path.h"

constexpr int32_t NO_NODE = -2;

// Nodes

// Also false for a server that autoscaling has switched off, is booting or is draining.
bool sim_node_is_up(const Sim *sim, int32_t node);
// The next seven see a server as it was `observation_delay_s` ago.
// Seconds of work assigned to it and not yet done.
double sim_get_load_s(const Sim *sim, int32_t node);
// Parts assigned to it and not yet computed.
int32_t sim_get_part_count(const Sim *sim, int32_t node);
// Those of them that have their input and wait for a core.
int32_t sim_get_queue_length(const Sim *sim, int32_t node);
// Cores that no assigned part will take; INT32_MAX if the cores are unlimited.
int32_t sim_get_free_cores(const Sim *sim, int32_t node);
// A forecast for `task` with its default allocation: how long from now until it could start, and by what factor
// sharing and that allocation would lengthen its run time.
double sim_estimate_wait_s(const Sim *sim, const Task *task, int32_t node);
double sim_estimate_slowdown(const Sim *sim, const Task *task, int32_t node);
// When the input of `task` could arrive at `node` without exceeding its `queue_limit`.
AdmissionForecast sim_forecast_admission(const Sim *sim, const Task *task, int32_t node);
// Seconds of its `run_s` that a part still needs.
double sim_get_remaining_s(const Sim *sim, const Part *part);
// From 1 down to 0; 1 without a battery.
double sim_get_battery_fraction(const Sim *sim, int32_t device);
// The power that charges its battery now; 0 for any other node.
double sim_get_harvest_power_w(const Sim *sim, int32_t device);
// The cell that a device is attached to, or was last; a server's cell; NO_CELL for the cloud and the controller.
int32_t sim_get_cell(const Sim *sim, int32_t node);

// The lowest speed of a node of `group` that is at least `speed_hz`, or else the highest.
double round_up_speed_hz(const NodeGroup *group, double speed_hz);

// Tasks on nodes

// The whole task on a dedicated core at full speed; infinite if its `times` exclude the node.
double task_get_run_time_s(const Scenario *scenario, const Task *task, int32_t node);
// The speed that the task has on `node` unless a policy selects another.
double task_get_default_speed_hz(const Scenario *scenario, const Task *task, int32_t node);
// Of computing the whole task at `speed_hz`.
double task_get_energy_j(const Scenario *scenario, const Task *task, int32_t node, double speed_hz);

// Whether the task may be assigned there: its pin and `times` allow it, and an intact network reaches it.
bool sim_is_allowed(const Sim *sim, const Task *task, int32_t node);
// Allowed, up, and reached now from the task's source and from predecessors that send it data.
bool sim_is_usable(Sim *sim, const Task *task, int32_t node);
// The usable nodes or, if there are none, the allowed ones: the device, then servers in order. Valid until the next
// call. Raises an input error if no node is allowed.
const int32_t *sim_list_candidates(Sim *sim, const Task *task, int32_t *count);
// The task's device, "the edge" or "the cloud". Usable if the tier has a usable node, else allowed, else NO_NODE.
int32_t sim_find_node_on_tier(Sim *sim, const Task *task, Tier tier);
// Of all usable edge servers, in any cell; NO_NODE if there is none.
int32_t sim_find_least_loaded_edge(Sim *sim, const Task *task);
// Whether an intact network gives a source any node on the tier; for a device with a position, from some station.
bool sim_source_has_tier(Sim *sim, int32_t source, Tier tier);
// Whether links that are up, other than uplinks, join two vertices, or they are the same.
bool sim_are_vertices_connected(Sim *sim, int32_t vertex, int32_t other_vertex);
// The first node of each cloud group.
const int32_t *sim_list_cloud_groups(const Sim *sim, int32_t *count);

// Services. `service` is an index in the scenario's ServiceCatalog.

bool sim_is_service_warm(const Sim *sim, int32_t service, int32_t node);
// A forecast of the time until it would be warm; 0 if it is, and infinite while its image cannot be reached.
double sim_estimate_cold_start_s(Sim *sim, int32_t service, int32_t node);

// The network

// As the network is now, interference included. The latency includes the wait in the sender's transmit queue.
Path sim_get_path(Sim *sim, int32_t from, int32_t to);
// The same for data that `task` receives, at the transmit power of its keys.
Path sim_get_task_path(Sim *sim, const Task *task, int32_t from, int32_t to);
// The allocation that the keys of `task` give to data from node `from`, for a TransferQuery; NULL if they give none.
const Allocation *sim_get_upload_allocation(const Sim *sim, const Task *task, int32_t from);
// The ratio of received to transmitted power between a device and its station, fading included. NaN unless `device` is
// a device whose radio has a bandwidth.
double sim_get_channel_gain(const Sim *sim, int32_t device);
// The highest `transmit_power_w` of an allocation now; 0 unless `device` is a device whose cell has a radio.
double sim_get_max_transmit_power_w(const Sim *sim, int32_t device);
// With nothing down and every traced rate at its peak, and with the job's device where it was at arrival.
Path sim_get_intact_path(Sim *sim, const Job *job, int32_t from, int32_t to);
// No transfer of the job between these nodes does better, whatever moves or fails. For bounds.
Path sim_get_best_path(Sim *sim, const Job *job, int32_t from, int32_t to);
// The same, to (UP) or from any edge server outside the cell of the job's device. Returns the number of paths;
// one that does not exist has a rate of 0.
int sim_get_best_remote_paths(Sim *sim, const Job *job, Direction direction, Path paths[2]);
// `cell` or else the first of the nearest cells with servers, when nothing is down; NO_CELL if only uplinks reach one.
int32_t sim_get_nearest_server_cell(Sim *sim, int32_t cell);

// Fills in the rates that up to 4 new transfers, started together, would get beside those now running.
void sim_forecast_rates(Sim *sim, TransferQuery *queries, int count);

// Links that are not shared count as empty.
Congestion sim_get_congestion(Sim *sim, int32_t from, int32_t to);

typedef struct {
  double unsent_bits, rate_bps;
} UploadProgress;

// Returns false unless the part's input is being sent now, at a finite rate above 0.
bool sim_get_upload_progress(Sim *sim, const Part *part, UploadProgress *progress);
