// The queries of engine/view.h that one module answers.
#include "sim/model/engine/job_transfers.h"
#include "sim/model/network/paths.h"

#include "sim/model/engine/radio_allocation.h"
#include "sim/model/engine/transmit_queue.h"
#include "sim/model/network/routes.h"
#include "sim/model/network/transfers.h"

#include <math.h>

const Scenario *sim_get_scenario(const Sim *sim) {
  return sim->scenario;
}

double sim_get_time_s(const Sim *sim) {
  return sim->clock.now_s;
}

// Nodes

bool sim_node_is_up(const Sim *sim, int32_t node) {
  const Node *state = node == CONTROLLER ? nullptr : compute_find_node(&sim->compute, node);
  return !state || (!state->fault_count && !state->is_offline);
}

double sim_get_remaining_s(const Sim *sim, const Part *part) {
  return compute_get_remaining_s(&sim->compute, compute_find_node(&sim->compute, part->node), &part->execution);
}

// The network

int32_t sim_get_cell(const Sim *sim, int32_t node) {
  return node == CONTROLLER ? NO_CELL : network_get_cell(&sim->network, node);
}

bool sim_are_vertices_connected(Sim *sim, int32_t vertex, int32_t other_vertex) {
  const Connectivity *connectivity = routes_get_connectivity(&sim->network, false);
  return connectivity->component_ids[vertex] == connectivity->component_ids[other_vertex];
}

int32_t sim_get_nearest_server_cell(Sim *sim, int32_t cell) {
  const CellSpec *spec = &sim->scenario->cells[cell];
  if (spec->server_count) return cell;
  Network *network = &sim->network;
  int32_t node = nearest_servers_get_distance(&network->nearest_edges, &network->router.intact, spec->vertex).origin;
  return node < 0 ? NO_CELL : sim->scenario->nodes[node].cell;
}

const int32_t *sim_list_cloud_groups(const Sim *sim, int32_t *count) {
  *count = sim->network.cloud_group_nodes.count;
  return sim->network.cloud_group_nodes.items;
}

static SourceAttachment get_source_attachment(const Sim *sim, const Job *job) {
  double power_w = job->radio_bps[UP] > 0 ? get_device_transmit_power_w(sim->scenario, job->source, job->cell) : 0;
  return (SourceAttachment){job->cell, job->radio_bps, power_w};
}

// A lower transmit power takes less energy for each bit, so a bound counts none if the job has chosen its power.
static SourceAttachment get_best_source_attachment(const Sim *sim, const Job *job) {
  SourceAttachment source = get_source_attachment(sim, job);
  if (source.transmit_power_w > 0 && task_has_transmit_power(job->tasks)) source.transmit_power_w = 0;
  return source;
}

static Path get_current_path(Sim *sim, int32_t from, int32_t to, const Allocation *allocation) {
  Path path = paths_get_current(&sim->network, from, to, allocation);
  if (sim->transmit_queues && from != to) path.latency_s += transmit_queue_estimate_wait_s(sim, from, path.rate_bps);
  return path;
}

Path sim_get_path(Sim *sim, int32_t from, int32_t to) {
  return get_current_path(sim, from, to, nullptr);
}

Path sim_get_task_path(Sim *sim, const Task *task, int32_t from, int32_t to) {
  return get_current_path(sim, from, to, sim_get_upload_allocation(sim, task, from));
}

const Allocation *sim_get_upload_allocation(const Sim *sim, const Task *task, int32_t from) {
  return task->spec && is_device(sim, from) ? select_radio_allocation(&task->spec->allocation) : nullptr;
}

double sim_get_channel_gain(const Sim *sim, int32_t device) {
  Device *state = radio_get_device(&sim->radio, device);
  return state ? radio_get_gain(&sim->radio, state) : NAN;
}

double sim_get_max_transmit_power_w(const Sim *sim, int32_t device) {
  if (!is_device(sim, device)) return 0;
  int32_t cell = sim_get_cell(sim, device);
  return sim->scenario->cells[cell].radio ? get_device_transmit_power_w(sim->scenario, device, cell) : 0;
}

Path sim_get_intact_path(Sim *sim, const Job *job, int32_t from, int32_t to) {
  return paths_get_intact(&sim->network, get_source_attachment(sim, job), from, to);
}

Path sim_get_best_path(Sim *sim, const Job *job, int32_t from, int32_t to) {
  return paths_get_best(&sim->network, get_best_source_attachment(sim, job), from, to);
}

int sim_get_best_remote_paths(Sim *sim, const Job *job, Direction direction, Path paths[2]) {
  return paths_get_best_remote(&sim->network, get_best_source_attachment(sim, job), direction, paths);
}

void sim_forecast_rates(Sim *sim, TransferQuery *queries, int count) {
  const JobTransfer *blocker = sim->transmit_queues && count ? transmit_queue_get_blocker(sim, queries->from) : nullptr;
  paths_forecast_rates(&sim->network, queries, count,
                       blocker && blocker->transfer.route ? &blocker->transfer : nullptr);
}

Congestion sim_get_congestion(Sim *sim, int32_t from, int32_t to) {
  return paths_get_congestion(&sim->network, from, to);
}

bool sim_get_upload_progress(Sim *sim, const Part *part, UploadProgress *progress) {
  const JobTransfer *record = part->state == PART_UPLOADING ? part->task->job->transfers : nullptr;
  while (record && (record->part != part || record->transfer.state != TRANSFER_SENDING)) record = record->next;
  if (!record) return false;
  const Transfer *transfer = &record->transfer;
  *progress = (UploadProgress){fmax(0, transfer->bits - transfer_get_sent_bits(&sim->network, transfer)),
                               transfer_get_rate_bps(&sim->network, transfer)};
  return progress->rate_bps > 0 && isfinite(progress->rate_bps);
}
