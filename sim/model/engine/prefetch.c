#include "sim/model/engine/prefetch.h"

#include "sim/model/engine/job_transfers.h"
#include "sim/model/network/links.h"

constexpr int32_t MIN_NODES_TO_PREFETCH = 20000;
constexpr size_t LINK_HOT_BYTES = offsetof(Link, id);

static void prefetch_job(const Task *task) {
  prefetch_bytes(task, sizeof *task);
  prefetch_bytes((const char *)task - sizeof(Job), sizeof(Job)); // the address of a one-task job
}

static void prefetch_server(const Sim *sim, int32_t node) {
  if (is_device(sim, node)) return;
  prefetch_bytes(&sim->compute.servers[node], offsetof(Node, downtime));
  prefetch(&sim->scenario->nodes[node]);
}

static void prefetch_source(const Sim *sim, int32_t source) {
  if (source == CONTROLLER) return;
  prefetch(&sim->scenario->nodes[source]);
  const Device *device = radio_get_device(&sim->radio, source);
  if (!device) return;
  prefetch_bytes(device, sizeof *device);
  prefetch(&sim->devices[device - sim->radio.devices].newest_job);
}

static void prefetch_access_route(const Cell *cell, Direction direction) {
  if (!cell->access_routes[direction]) return;
  prefetch_bytes(cell->access_routes[direction], sizeof(Route) + sizeof(Hop));
  prefetch_bytes(&cell->radio[direction], LINK_HOT_BYTES);
}

static void prefetch_members(const VirtualTimeQueue *queue) {
  if (queue->members.items != queue->inline_slots && queue->members.count)
    prefetch_bytes(queue->members.items, 2 * sizeof queue->inline_slots);
}

void prefetch_route(Clock *, Timer *timer, int step) {
  const Route *route = CONTAINER_OF(timer, Route, flows.timer);
  if (step == 0) {
    prefetch_bytes(&route->latency_s, sizeof(Route) + sizeof(Hop) - offsetof(Route, latency_s));
    prefetch_members(&route->flows);
  }
  if (step == 0 || !route->flows.members.count) return;
  const JobTransfer *record = CONTAINER_OF(route->flows.members.items[0].entry, JobTransfer, transfer.entry);
  if (step == 1) {
    prefetch_bytes(record, sizeof *record);
    for (int32_t hop = 0; hop < route->hop_count; hop++) prefetch_bytes(route->hops[hop].link, LINK_HOT_BYTES);
  } else if (step == 2) {
    prefetch(&record->part->transfer_energy_j);
  }
}

void prefetch_transfer(Clock *clock, Timer *timer, int step) {
  const Sim *sim = get_clock_sim(clock);
  const JobTransfer *record = CONTAINER_OF(timer, JobTransfer, transfer.timer);
  const Transfer *transfer = &record->transfer;
  if (step == 0) {
    prefetch_bytes(record->part, sizeof(Part));
    prefetch_server(sim, transfer->to);
  } else if (step == 1) {
    prefetch_job(record->part->task);
    if (!is_device(sim, transfer->to)) prefetch_members(&sim->compute.servers[transfer->to].running);
  } else if (step == 2 && record->part->state == PART_RETURNING) {
    const Job *job = record->part->task->job;
    prefetch_source(sim, transfer->to);
    prefetch(&sim->scenario->nodes[transfer->from]);
    if (job->older) prefetch(&job->older->newer);
    if (job->newer) prefetch(&job->newer->older);
  }
}

void prefetch_node(Clock *clock, Timer *timer, int step) {
  const Sim *sim = get_clock_sim(clock);
  const Node *node = CONTAINER_OF(timer, Node, running.timer);
  if (step == 0) {
    prefetch_bytes(&node->group, offsetof(Node, downtime) - offsetof(Node, group));
    prefetch_members(&node->running);
  }
  if (step == 0 || !node->running.members.count) return;
  const Part *part = CONTAINER_OF(node->running.members.items[0].entry, Part, execution.entry);
  if (step == 1) {
    prefetch_bytes(part, sizeof *part);
    prefetch(node->scheduler_state);
    prefetch(&sim->scenario->nodes[node->id]);
    if (node->cell != NO_CELL) prefetch(&sim->network.cells[node->cell]);
  } else if (step == 2) {
    prefetch_job(part->task);
    if (node->cell != NO_CELL) prefetch_access_route(&sim->network.cells[node->cell], DOWN);
  } else if (part->task->job->source != CONTROLLER) {
    const Job *job = part->task->job;
    const Map *mesh_links = &sim->network.mesh_links;
    prefetch_source(sim, job->source);
    if (mesh_links->count && node->cell != NO_CELL)
      prefetch(map_get_first_slot(mesh_links, make_mesh_link_key(node->cell, job->cell)));
  }
}

static int32_t peek_arrival_cell(const Sim *sim, int offset) {
  return sim_get_cell(sim, arrivals_peek_source(&sim->arrivals, offset));
}

void prefetch_arrivals(const Sim *sim) {
  const Scenario *scenario = sim->scenario;
  if (scenario->node_count < MIN_NODES_TO_PREFETCH) return;
  prefetch_source(sim, arrivals_peek_source(&sim->arrivals, 3));
  int32_t cell = peek_arrival_cell(sim, 2);
  if (cell != NO_CELL) {
    prefetch_bytes(&scenario->cells[cell], sizeof(CellSpec));
    prefetch(&sim->network.cells[cell]);
  }
  cell = peek_arrival_cell(sim, 1);
  if (cell == NO_CELL) return;
  prefetch_access_route(&sim->network.cells[cell], UP);
  if (scenario->cells[cell].server_count) prefetch_server(sim, scenario->cells[cell].first_server);
}
