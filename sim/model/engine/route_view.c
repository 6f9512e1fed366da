#include "sim/model/engine/route_view.h"

#include "sim/model/compute/server_index.h"
#include "sim/model/engine/state.h"
#include "sim/model/network/path_bounds.h"
#include "sim/model/network/paths.h"
#include "sim/model/network/routes.h"
#include "sim/model/network/server_paths.h"

int32_t sim_get_first_edge_at(Sim *sim, int32_t vertex) {
  nearest_servers_index(&sim->network.nearest_edges);
  return sim->network.nearest_edges.first_at_vertex[vertex];
}

int32_t sim_get_next_edge_at(const Sim *sim, int32_t node) {
  return sim->network.nearest_edges.next_at_vertex[node];
}

bool sim_next_server_run(Sim *sim, ServerCursor *cursor, ServerRun *run) {
  return server_order_next(&sim->network.edge_orders, &sim->network.nearest_edges, cursor, run);
}

static bool has_cpu_share(const Task *task) {
  return task->spec && task->spec->allocation.cpu_share > 0;
}

// A request may join a batch without waiting for a core, so the bounds of the index do not apply to it.
LoadBound sim_bound_server_load(const Sim *sim, const Task *task, int32_t node) {
  if (task->request) return (LoadBound){sim_estimate_wait_s(sim, task, node), 1};
  ExecutionForecast bound = server_index_bound_forecast(&sim->compute, sim->delayed_loads, node);
  return (LoadBound){bound.wait_s, has_cpu_share(task) ? 1 : bound.slowdown};
}

// Returns the index that suits the first server of the range, or NULL.
static const KineticTree *select_index(Sim *sim, const Task *task, int32_t first, int32_t end, bool *is_of_slowdown) {
  if (end - first < MIN_INDEXED_SERVERS || task->request) return nullptr;
  *is_of_slowdown = sim->compute.servers[first].scheduler->shares_cores;
  if (*is_of_slowdown && has_cpu_share(task)) return nullptr;
  return server_index_get(&sim->compute, sim->delayed_loads, *is_of_slowdown ? INDEX_SLOWDOWN : INDEX_WAIT);
}

int32_t sim_find_lightest_server(Sim *sim, const Task *task, int32_t first, int32_t end, double free_wait_s) {
  bool is_of_slowdown = false;
  const KineticTree *index = select_index(sim, task, first, end, &is_of_slowdown);
  if (!index) return NO_NODE;
  double max_value = max_double(kinetic_tree_get_min(index, first, end), is_of_slowdown ? 1 : free_wait_s);
  int32_t node = kinetic_tree_find_next(index, first, end, max_value);
  return node < end ? node : NO_NODE;
}

int32_t sim_skip_loaded_servers(Sim *sim, const Task *task, int32_t node, int32_t end, double max_wait_s,
                                double max_slowdown) {
  bool is_of_slowdown = false;
  const KineticTree *index = select_index(sim, task, node, end, &is_of_slowdown);
  return index ? kinetic_tree_find_next(index, node, end, is_of_slowdown ? max_slowdown : max_wait_s) : node;
}

int32_t sim_skip_servers_above_load(Sim *sim, int32_t node, int32_t end, double max_load_s) {
  if (end - node < MIN_INDEXED_SERVERS) return node;
  return kinetic_tree_find_next(server_index_get(&sim->compute, sim->delayed_loads, INDEX_LOAD), node, end, max_load_s);
}

int32_t sim_get_fastest_edge(const Sim *sim) {
  return sim->network.fastest_edge;
}

bool sim_has_separate_components(Sim *sim) {
  return routes_get_connectivity(&sim->network, false)->cell_component_count > 1;
}

Path sim_get_best_hop(Sim *sim, int32_t vertex, bool includes_uplinks) {
  return path_bounds_get_best_hop(&sim->network, vertex, includes_uplinks);
}

static bool is_hop_idle(const Network *network, WiredHop hop) {
  const Link *pair = hop.link == NO_LINK ? map_get(&network->mesh_links, make_mesh_link_key(hop.from, hop.to))
                                         : &network->wired_links[2 * (size_t)hop.link];
  return !pair || (!pair[UP].transfer_count && !pair[DOWN].transfer_count);
}

static bool is_path_idle(Network *network, int32_t from, int32_t to) {
  Router *router = &network->router;
  router_find_path(router, routes_get_connectivity(network, false), from, to);
  for (int32_t i = 0; i < router->path.count; i++)
    if (!is_hop_idle(network, router->path.items[i])) return false;
  return true;
}

// Of several equal paths, the two directions may take different ones.
bool sim_is_wired_path_idle(Sim *sim, int32_t vertex, int32_t other_vertex) {
  return is_path_idle(&sim->network, vertex, other_vertex) &&
         (sim->network.router.path.count == 1 || is_path_idle(&sim->network, other_vertex, vertex));
}

// A class is an odd number for a vertex, or the address of what its links share.
uint64_t sim_get_path_class(Sim *sim, int32_t vertex, int32_t server) {
  const Network *network = &sim->network;
  const RouteGraph *graph = &network->router.graph;
  int32_t other = get_node_vertex(sim->scenario, server), mesh = graph->vertices[vertex].mesh;
  uint64_t vertex_class = 2 * (uint64_t)other + 1;
  if (other == vertex || graph->down_count) return vertex_class;
  if (mesh != NO_MESH && mesh == graph->vertices[other].mesh) {
    bool is_direct = graph->vertices[vertex].first_arc == graph->vertices[vertex + 1].first_arc;
    return is_direct && is_hop_idle(network, (WiredHop){vertex, other, NO_LINK})
               ? (uintptr_t)&network->mesh_prototypes[2 * mesh + (vertex > other)]
               : vertex_class;
  }
  const Connectivity *connectivity = &network->router.intact;
  int32_t uplink = connectivity->gateway_links[other];
  bool uses_own_uplink = connectivity->component_ids[vertex] != connectivity->component_ids[other] &&
                         uplink != NO_LINK && graph->spec->links[uplink].vertices[0] == other;
  return uses_own_uplink && is_hop_idle(network, (WiredHop){.link = uplink})
             ? (uintptr_t)graph->spec->links[uplink].spec
             : vertex_class;
}

Path sim_get_radio_path(Sim *sim, int32_t device, Direction direction, RadioEstimate estimate) {
  return paths_get_radio(&sim->network, device, direction, estimate);
}

int32_t sim_find_equivalent_servers(Sim *sim, const Job *job, int32_t server) {
  return paths_find_equivalent_servers(&sim->network, job->cell, server);
}

const WiredPath *sim_list_server_paths(Sim *sim, int32_t cell) {
  Network *network = &sim->network;
  if (!network->server_paths) network->server_paths = server_paths_create(network);
  return server_paths_compute(network->server_paths, sim->scenario->cells[cell].vertex);
}

WiredPath sim_get_intact_radio_path(const Sim *sim, const Job *job) {
  const Link *radio = sim->network.cells[job->cell].radio;
  if (!radio) return (WiredPath){};
  WiredPath path = {.latency_s = radio->spec->latency_s};
  for (Direction direction = UP; direction <= DOWN; direction++)
    path.rate_bps[direction] =
        radio->uses_airtime ? job->radio_bps[direction] : radio->spec->rate_bps[radio[direction].rate_state->direction];
  return path;
}
