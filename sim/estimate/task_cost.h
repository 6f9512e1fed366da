// Time and energy estimates for one task on one node. Policies, environments, ranks and bounds get these quantities
// from here and not from the engine, so a new cost (a cold start, an allocation) is added in one module.
#pragma once

#include "sim/model/engine/view.h"

// Computation

// The whole task on a dedicated core at full speed. Infinite if the task's `times` omit `node`.
static inline double estimate_run_time_s(const Scenario *scenario, const Task *task, int32_t node) {
  return task_get_run_time_s(scenario, task, node);
}

// The same at the task's default speed.
static inline double estimate_default_run_time_s(const Scenario *scenario, const Task *task, int32_t node) {
  double run_s = estimate_run_time_s(scenario, task, node);
  if (!task->spec || task->spec->allocation.speed_hz == 0) return run_s;
  return run_s * (get_node_group(scenario, node)->speed_hz / task_get_default_speed_hz(scenario, task, node));
}

// The duration of a cold start of the task's service that began now; 0 if it is warm. `task->request` is not null.
static inline double estimate_cold_start_s(Sim *sim, const Task *task, int32_t node) {
  return sim_estimate_cold_start_s(sim, task->request->service, node);
}

// As estimate_run_time_s, with the task's default allocation, beside the tasks that now share the node's cores.
static inline double estimate_shared_run_time_s(const Sim *sim, const Task *task, int32_t node) {
  return estimate_run_time_s(sim_get_scenario(sim), task, node) * sim_estimate_slowdown(sim, task, node);
}

// Time from now until `node` could start the task, transfers excluded.
static inline double estimate_start_delay_s(const Sim *sim, const Task *task, int32_t node) {
  return sim_estimate_wait_s(sim, task, node);
}

// Energy to compute the whole task at `speed_hz`. As every estimate of energy, it is within the objective's
// `energy_scope`.
static inline double estimate_compute_energy_j(const Scenario *scenario, const Task *task, int32_t node,
                                               double speed_hz) {
  if (scenario->objective.energy_scope == ENERGY_SCOPE_DEVICE && node < scenario->server_count) return 0;
  return task_get_energy_j(scenario, task, node, speed_hz);
}

static inline double estimate_full_speed_energy_j(const Scenario *scenario, const Task *task, int32_t node) {
  return estimate_compute_energy_j(scenario, task, node, get_node_group(scenario, node)->speed_hz);
}

static inline double estimate_default_energy_j(const Scenario *scenario, const Task *task, int32_t node) {
  return estimate_compute_energy_j(scenario, task, node, task_get_default_speed_hz(scenario, task, node));
}

// Transfers

// The current path, with the rate that a new transfer would get beside the running ones.
Path estimate_shared_path(Sim *sim, int32_t from, int32_t to);
// The current path, unshared, or the intact path while it is disconnected. `rate_bps` is 0 if neither exists.
Path estimate_planned_path(Sim *sim, const Job *job, int32_t from, int32_t to);
// The same from the task's device, at the `transmit_power` and `bandwidth_share` of the task's keys.
Path estimate_planned_upload_path(Sim *sim, const Task *task, int32_t to);
// Duration of a transfer that has the current path to itself. 0 if `bits` is 0; infinite without a path.
double estimate_unshared_transfer_s(Sim *sim, int32_t from, int32_t to, double bits);

// Divisible tasks

// A share s of the task finishes after max(up_latency_s + s * upload_s, wait_s) + s * compute_s + return_s, and uses
// s * energy_j + return_energy_j.
typedef struct {
  int32_t node; // NO_NODE if the tier cannot be used
  double up_latency_s, upload_s, wait_s, compute_s, return_s;
  double energy_j, return_energy_j;
  double slot_s;                   // above 0: each of the three stages ends at a multiple of it
  Charges charges, return_charges; // as the energies; 0 unless the objective weighs them
} TierCost;

// The cost on an idle `node`, with the input sent over `up` and the result over `down`.
TierCost estimate_idle_cost(const Scenario *scenario, const Task *task, int32_t node, Path up, Path down);
// The same, given the node's current load and the task's default allocation.
TierCost estimate_loaded_cost(const Sim *sim, const Task *task, int32_t node, Path up, Path down);
double tier_cost_get_finish_s(const TierCost *cost, double share);
// The longest that the computation of `share` may take for it to finish within `time_s`. It may be negative.
double tier_cost_get_max_compute_s(const TierCost *cost, double share, double time_s);
// The largest share, in [0, 1], that finishes within `time_s`.
double tier_cost_get_max_share(const TierCost *cost, double time_s);

// Whole tasks

// Time from now until the result of a ready task placed on `node` would be back at its source. It covers the input
// and the predecessors' data at shared rates, the node's queue, the computation and the return.
double estimate_finish_s(Sim *sim, const Task *task, int32_t node);

// At shared rates: until the last input has arrived, and for the result.
typedef struct {
  double inputs_s, return_s;
} TransferTimes;

// The two steps of estimate_finish_s. `up` and `down` are NULL, or the sim_get_task_path to and from `node`. `wait_s`
// is from estimate_start_delay_s.
TransferTimes estimate_transfer_times(Sim *sim, const Task *task, int32_t node, const Path *up, const Path *down);
double estimate_finish_after_s(const Sim *sim, const Task *task, int32_t node, double wait_s, TransferTimes transfers);

// Energy of the input, the computation at the default speed and the result.
double estimate_round_trip_energy_j(Sim *sim, const Task *task, int32_t node);
// The same, plus the data from the predecessors of a ready task.
double estimate_total_energy_j(Sim *sim, const Task *task, int32_t node);

// Replaces an infinite time where sums must stay finite.
constexpr double MAX_ESTIMATE_S = 1e12;

static inline double clamp_estimate_s(double time_s) {
  return time_s < MAX_ESTIMATE_S ? time_s : MAX_ESTIMATE_S;
}

// Times are from now.
typedef struct {
  int32_t node;
  bool has_free_core; // one that no assigned task will take
  double wait_s, run_s;
  double finish_s; // at most MAX_ESTIMATE_S
} PlacementEstimate;

// For a ready task. With `job_transfers_data` false, no path is computed.
PlacementEstimate estimate_placement(Sim *sim, const Task *task, int32_t node, bool job_transfers_data);

// Whether no pin, `times` or service restricts the task. `spec` may be null.
static inline bool task_spec_is_unrestricted(const TaskSpec *spec) {
  return !spec || (spec->pin.kind == TARGET_ANY && !spec->time_count && !spec->service);
}

// If it has neither, its run time on every node is its work divided by the node's speed.
static inline bool task_has_pin_or_times(const Task *task) {
  return task->spec && (task->spec->pin.kind != TARGET_ANY || task->spec->time_count);
}

static inline bool task_is_unrestricted(const Task *task) {
  return task_spec_is_unrestricted(task->spec);
}
