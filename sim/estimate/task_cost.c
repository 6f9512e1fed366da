#include "sim/estimate/task_cost.h"

#include "sim/estimate/charges.h"

#include <assert.h>
#include <math.h>

static Path forecast_path(Sim *sim, Path path, TransferQuery query) {
  if (path.rate_bps > 0 && path.rate_bps < INFINITY) {
    sim_forecast_rates(sim, &query, 1);
    path.rate_bps = query.rate_bps;
  }
  return path;
}

Path estimate_shared_path(Sim *sim, int32_t from, int32_t to) {
  return forecast_path(sim, sim_get_path(sim, from, to), (TransferQuery){.from = from, .to = to});
}

Path estimate_planned_path(Sim *sim, const Job *job, int32_t from, int32_t to) {
  Path path = sim_get_path(sim, from, to);
  return path.rate_bps <= 0 ? sim_get_intact_path(sim, job, from, to) : path;
}

Path estimate_planned_upload_path(Sim *sim, const Task *task, int32_t to) {
  int32_t from = task->job->source;
  Path path = sim_get_task_path(sim, task, from, to);
  if (path.rate_bps <= 0) return sim_get_intact_path(sim, task->job, from, to);
  const Allocation *allocation = sim_get_upload_allocation(sim, task, from);
  if (!allocation || allocation->bandwidth_share == 0) return path;
  return forecast_path(sim, path, (TransferQuery){.from = from, .to = to, .allocation = allocation});
}

double estimate_unshared_transfer_s(Sim *sim, int32_t from, int32_t to, double bits) {
  return bits > 0 ? path_get_transfer_time_s(sim_get_path(sim, from, to), bits) : 0;
}

// `path` is that of sim_get_task_path, or NULL if the caller does not have it.
static double estimate_shared_transfer_s(Sim *sim, const Task *task, int32_t from, int32_t to, double bits,
                                         const Path *path) {
  if (bits <= 0) return 0;
  TransferQuery query = {.from = from, .to = to, .allocation = sim_get_upload_allocation(sim, task, from)};
  return path_get_transfer_time_s(forecast_path(sim, path ? *path : sim_get_task_path(sim, task, from, to), query),
                                  bits);
}

static double estimate_transfer_energy_j(Sim *sim, const Task *task, int32_t from, int32_t to, double bits) {
  return bits > 0 ? bits * sim_get_task_path(sim, task, from, to).energy_j_per_bit : 0;
}

[[gnu::cold]] static void set_charges(TierCost *cost, const Scenario *scenario, const Task *task, double speed_hz,
                                      const Path *up, const Path *down) {
  cost->charges =
      add_charges(estimate_compute_charges(scenario, task, cost->node, speed_hz), task->size_bits, up->charges_per_bit);
  cost->return_charges = add_charges((Charges){}, task->result_bits, down->charges_per_bit);
}

TierCost estimate_idle_cost(const Scenario *scenario, const Task *task, int32_t node, Path up, Path down) {
  double size_bits = task->size_bits;
  TierCost cost = {.node = node,
                   .up_latency_s = size_bits > 0 ? up.latency_s : 0,
                   .upload_s = size_bits > 0 ? size_bits / up.rate_bps : 0,
                   .compute_s = estimate_run_time_s(scenario, task, node),
                   .return_s = path_get_transfer_time_s(down, task->result_bits),
                   .energy_j = size_bits * up.energy_j_per_bit + estimate_full_speed_energy_j(scenario, task, node),
                   .return_energy_j = task->result_bits * down.energy_j_per_bit};
  if (scenario->objective.weighs_charges)
    set_charges(&cost, scenario, task, get_node_group(scenario, node)->speed_hz, &up, &down);
  return cost;
}

TierCost estimate_loaded_cost(const Sim *sim, const Task *task, int32_t node, Path up, Path down) {
  TierCost cost = estimate_idle_cost(sim_get_scenario(sim), task, node, up, down);
  cost.wait_s = estimate_start_delay_s(sim, task, node);
  cost.slot_s = sim_get_scenario(sim)->slot_s;
  cost.compute_s = estimate_shared_run_time_s(sim, task, node);
  if (task->spec && task->spec->allocation.speed_hz > 0) {
    const Scenario *scenario = sim_get_scenario(sim);
    cost.energy_j +=
        estimate_default_energy_j(scenario, task, node) - estimate_full_speed_energy_j(scenario, task, node);
    if (scenario->objective.weighs_charges)
      set_charges(&cost, scenario, task, task_get_default_speed_hz(scenario, task, node), &up, &down);
  }
  return cost;
}

static double add_stage_times_s(double start_s, double compute_s, double return_s, double slot_s) {
  if (slot_s == 0) return start_s + compute_s + return_s;
  return round_up_to_slot(start_s, slot_s) + round_up_to_slot(compute_s, slot_s) + round_up_to_slot(return_s, slot_s);
}

static double round_down_to_slot(double time_s, double slot_s) {
  return slot_s > 0 ? floor(time_s / slot_s + 1e-9) * slot_s : time_s;
}

double tier_cost_get_finish_s(const TierCost *cost, double share) {
  double arrival_s = cost->up_latency_s + share * cost->upload_s;
  return add_stage_times_s(arrival_s > cost->wait_s ? arrival_s : cost->wait_s, share * cost->compute_s, cost->return_s,
                           cost->slot_s);
}

double tier_cost_get_max_compute_s(const TierCost *cost, double share, double time_s) {
  TierCost without_computation = *cost;
  without_computation.compute_s = 0;
  return round_down_to_slot(time_s - tier_cost_get_finish_s(&without_computation, share), cost->slot_s);
}

// Returns `available_s` / `required_s`, clamped to [0, 1].
static double get_feasible_fraction(double available_s, double required_s) {
  if (!(available_s >= 0)) return 0;
  return available_s >= required_s ? 1 : available_s / required_s;
}

// The upload and the computation divide the available slots in proportion to their lengths, rounded either way.
static double get_max_slotted_share(const TierCost *cost, double time_s) {
  double slot_s = cost->slot_s, available_s = round_down_to_slot(time_s - cost->return_s, slot_s), max_share = 0;
  double total_s = cost->upload_s + cost->compute_s;
  if (available_s == INFINITY) return 1;
  double ideal_start_s =
      cost->up_latency_s + (total_s > 0 ? (available_s - cost->up_latency_s) * cost->upload_s / total_s : 0);
  for (int i = 0; i < 2; i++) {
    double start_s =
        fmax(round_up_to_slot(cost->wait_s, slot_s), round_down_to_slot(ideal_start_s, slot_s) + i * slot_s);
    max_share = fmax(max_share, fmin(get_feasible_fraction(start_s - cost->up_latency_s, cost->upload_s),
                                     get_feasible_fraction(available_s - start_s, cost->compute_s)));
  }
  return max_share;
}

double tier_cost_get_max_share(const TierCost *cost, double time_s) {
  if (cost->slot_s > 0) return get_max_slotted_share(cost, time_s);
  double upload_limit =
      get_feasible_fraction(time_s - cost->return_s - cost->up_latency_s, cost->upload_s + cost->compute_s);
  double queue_limit = get_feasible_fraction(time_s - cost->return_s - cost->wait_s, cost->compute_s);
  return upload_limit < queue_limit ? upload_limit : queue_limit;
}

// The node that computed the predecessor at the start of `edge`.
static int32_t get_predecessor_node(const Job *job, int32_t edge) {
  const Part *part = job->tasks[job->graph->edges[edge].from].parts;
  assert(part);
  return part->node;
}

TransferTimes estimate_transfer_times(Sim *sim, const Task *task, int32_t node, const Path *up, const Path *down) {
  const Job *job = task->job;
  const Graph *graph = job->graph;
  double start_s = estimate_shared_transfer_s(sim, task, job->source, node, task->size_bits, up);
  for (int32_t i = graph->first_in[task->index]; i < graph->first_in[task->index + 1]; i++) {
    int32_t edge = graph->incoming[i];
    start_s = fmax(start_s, estimate_shared_transfer_s(sim, task, get_predecessor_node(job, edge), node,
                                                       job->edge_bits[edge], nullptr));
  }
  return (TransferTimes){start_s, estimate_shared_transfer_s(sim, task, node, job->source, task->result_bits, down)};
}

double estimate_finish_after_s(const Sim *sim, const Task *task, int32_t node, double wait_s, TransferTimes transfers) {
  return add_stage_times_s(fmax(wait_s, transfers.inputs_s), estimate_shared_run_time_s(sim, task, node),
                           transfers.return_s, sim_get_scenario(sim)->slot_s);
}

double estimate_finish_s(Sim *sim, const Task *task, int32_t node) {
  return estimate_finish_after_s(sim, task, node, estimate_start_delay_s(sim, task, node),
                                 estimate_transfer_times(sim, task, node, nullptr, nullptr));
}

double estimate_round_trip_energy_j(Sim *sim, const Task *task, int32_t node) {
  int32_t source = task->job->source;
  return estimate_default_energy_j(sim_get_scenario(sim), task, node) +
         estimate_transfer_energy_j(sim, task, source, node, task->size_bits) +
         estimate_transfer_energy_j(sim, task, node, source, task->result_bits);
}

double estimate_total_energy_j(Sim *sim, const Task *task, int32_t node) {
  const Job *job = task->job;
  double energy_j = estimate_round_trip_energy_j(sim, task, node);
  for (int32_t i = job->graph->first_in[task->index]; i < job->graph->first_in[task->index + 1]; i++) {
    int32_t edge = job->graph->incoming[i];
    energy_j += estimate_transfer_energy_j(sim, task, get_predecessor_node(job, edge), node, job->edge_bits[edge]);
  }
  return energy_j;
}

PlacementEstimate estimate_placement(Sim *sim, const Task *task, int32_t node, bool job_transfers_data) {
  PlacementEstimate estimate = {.node = node, .has_free_core = sim_get_free_cores(sim, node) > 0};
  if (!estimate.has_free_core || task->request) estimate.wait_s = estimate_start_delay_s(sim, task, node);
  estimate.run_s = estimate_shared_run_time_s(sim, task, node);
  estimate.finish_s = clamp_estimate_s(
      job_transfers_data ? estimate_finish_s(sim, task, node)
                         : add_stage_times_s(estimate.wait_s, estimate.run_s, 0, sim_get_scenario(sim)->slot_s));
  return estimate;
}
