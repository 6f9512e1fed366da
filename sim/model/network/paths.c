#include "sim/model/network/paths.h"

#include "sim/core/min_max.h"
#include "sim/model/network/links.h"
#include "sim/model/network/path_bounds.h"
#include "sim/model/network/radio_access.h"
#include "sim/model/network/rate_solver.h"
#include "sim/model/network/routes.h"
#include "sim/model/network/tcp.h"

constexpr int MAX_QUERY_COUNT = 4;

static const Path FREE_PATH = {.rate_bps = INFINITY};
static const Path NO_PATH = {.rate_bps = 0};

static Path extend_path(Path path, const LinkSpec *link, double rate_bps) {
  return (Path){min_double(path.rate_bps, rate_bps), path.latency_s + link->latency_s,
                path.energy_j_per_bit + link->energy_j_per_bit,
                add_charges(path.charges_per_bit, 1, link->charges_per_bit)};
}

static bool counts_device_energy_only(const Network *network) {
  return network->scenario->objective.energy_scope == ENERGY_SCOPE_DEVICE;
}

// The device's part of the energy of `network->path`: its radio's, and `transmit_j_per_bit` if it is the sender.
static double get_device_j_per_bit(const Network *network, Endpoint from, Endpoint to, double transmit_j_per_bit) {
  if (from.on_radio) return network->path.items[0]->spec->energy_j_per_bit + transmit_j_per_bit;
  return to.on_radio ? network->path.items[network->path.count - 1]->spec->energy_j_per_bit : 0;
}

// An intact path has every traced rate at its peak.
static Path find_path(Network *network, Endpoint from, Endpoint to, SourceAttachment source, bool is_intact) {
  if (!routes_are_connected(network, from, to, is_intact)) return NO_PATH;
  routes_trace_path(network, from, to, is_intact, false);
  Path path = FREE_PATH;
  double transmit_j_per_bit = 0, loss_probability = 0;
  for (int32_t i = 0; i < network->path.count; i++) {
    const Link *link = network->path.items[i];
    double rate_bps = is_intact ? link->spec->rate_bps[link->rate_state->direction] : link->rate_state->rate_bps;
    if (link->uses_airtime && source.rates_bps) {
      rate_bps = source.rates_bps[link->direction];
      transmit_j_per_bit +=
          (link->direction == UP ? source.transmit_power_w : link_get_transmit_power_w(link)) / rate_bps;
    }
    path = extend_path(path, link->spec, rate_bps);
    loss_probability = tcp_add_link_loss(loss_probability, link->spec);
  }
  // Intact paths are used for bounds, and packets can exceed the mean rate under loss.
  if (loss_probability > 0 && !(is_intact && network->transport->advance))
    path.rate_bps = min_double(path.rate_bps, tcp_compute_loss_limited_rate_bps(path.latency_s, loss_probability));
  path.energy_j_per_bit += transmit_j_per_bit;
  if (counts_device_energy_only(network))
    path.energy_j_per_bit = get_device_j_per_bit(network, from, to, transmit_j_per_bit);
  return path;
}

// A device in a handover will soon be connected to its new station, so estimates use that one.
static Route *find_expected_route(Network *network, int32_t from, int32_t to) {
  const Device *device = network_find_device(network, from, to);
  if (device && !device->in_coverage) return nullptr;
  return routes_find(network, from, to);
}

// Fills the entry of `rates_bps` for `direction`.
static SourceAttachment get_current_attachment(const Network *network, Device *device, Direction direction,
                                               const Allocation *allocation, double rates_bps[2]) {
  const Radio *radio = network->radio;
  if (!device || radio_get_rates_bps(radio, device)[direction] == 0) return (SourceAttachment){};
  double power_w = get_allocated_power_w(allocation, radio_get_transmit_power_w(radio, device, direction));
  rates_bps[direction] = network->radio_access || allocation
                             ? radio_access_get_rate_bps(network, device, direction, power_w)
                             : device->rates_bps[direction];
  return (SourceAttachment){device->cell, rates_bps, power_w};
}

Path paths_get_current(Network *network, int32_t from, int32_t to, const Allocation *allocation) {
  if (are_nodes_colocated(network->scenario, from, to)) return FREE_PATH;
  Device *device = network_find_device(network, from, to);
  if (device && !device->in_coverage) return NO_PATH;
  double rates_bps[2] = {};
  return find_path(network, network_get_endpoint(network, from), network_get_endpoint(network, to),
                   get_current_attachment(network, device, from > to ? UP : DOWN, allocation, rates_bps), false);
}

Path paths_get_radio(Network *network, int32_t node, Direction direction, RadioEstimate estimate) {
  assert(direction == UP || direction == DOWN);
  Device *device = radio_get_device(network->radio, node);
  if (device && !device->in_coverage) return NO_PATH;
  Endpoint sender = {network_get_cell(network, node), direction == UP}, receiver = {sender.site, direction == DOWN};
  double rates_bps[2] = {};
  Path path = find_path(network, sender, receiver,
                        get_current_attachment(network, device, direction, nullptr, rates_bps), false);
  // The bound below assumes that the new transfer competes with all others on the link of the cell.
  bool is_plain = !network->radio_access && network->scenario->cells[sender.site].radio &&
                  network->scenario->cells[sender.site].radio->transmit_queue == TRANSMIT_QUEUE_NONE;
  if (estimate == RADIO_UNSHARED || path.rate_bps <= 0 || !is_plain) return path;
  const Link *link = &network->cells[sender.site].radio[direction];
  double weight = link->uses_airtime ? rates_bps[direction] : 1;
  path.rate_bps =
      min_double(path.rate_bps, path_bounds_compute_shared_rate_bps(link, weight, estimate == RADIO_SHARED));
  return path;
}

// Whether the only wired links of `vertex`, uplinks apart, are those of a mesh.
static bool has_only_mesh_links(const RouteGraph *graph, int32_t vertex) {
  const RouteVertex *state = &graph->vertices[vertex];
  return state->mesh != NO_MESH && state->first_arc == state[1].first_arc;
}

static bool are_servers_equivalent(const Network *network, int32_t server, int32_t other) {
  const RouteGraph *graph = &network->router.graph;
  int32_t vertex = get_node_vertex(network->scenario, server), other_vertex = get_node_vertex(network->scenario, other);
  return network->scenario->nodes[server].group == network->scenario->nodes[other].group &&
         (vertex == other_vertex || (has_only_mesh_links(graph, vertex) && has_only_mesh_links(graph, other_vertex) &&
                                     graph->vertices[vertex].mesh == graph->vertices[other_vertex].mesh));
}

int32_t paths_find_equivalent_servers(Network *network, int32_t cell, int32_t server) {
  const Scenario *scenario = network->scenario;
  if (!network->equivalent_server_ends) {
    int32_t *ends = network->equivalent_server_ends = NEW(network->arena, int32_t, scenario->server_count);
    for (int32_t node = scenario->server_count - 1; node >= 0; node--)
      ends[node] = node + 1 < scenario->server_count && are_servers_equivalent(network, node, node + 1) ? ends[node + 1]
                                                                                                        : node + 1;
  }
  int32_t end = network->equivalent_server_ends[server], vertex = get_node_vertex(scenario, server);
  if (cell == NO_CELL || vertex == get_node_vertex(scenario, end - 1)) return end;
  // The servers span a mesh. Its links are alike from one of its own cells, in each of their two directions.
  const RouteVertex *vertices = network->router.graph.vertices;
  const CellSpec *source = &scenario->cells[cell];
  if (source->vertex != cell || vertices[cell].mesh != vertices[vertex].mesh || vertex == cell ||
      scenario->nodes[server].cell != vertex)
    return server + 1;
  if (vertex > cell) return end;
  return source->first_server > server && source->first_server < end ? source->first_server
         : scenario->nodes[end - 1].cell < cell                      ? end
                                                                     : server + 1;
}

static Endpoint get_endpoint_at_arrival(const Network *network, SourceAttachment source, int32_t node) {
  return node >= network->scenario->server_count ? (Endpoint){source.cell, true} : network_get_endpoint(network, node);
}

static Path find_intact_path(Network *network, SourceAttachment source, Endpoint from, Endpoint to) {
  return find_path(network, from, to, source, true);
}

Path paths_get_intact(Network *network, SourceAttachment source, int32_t from, int32_t to) {
  if (are_nodes_colocated(network->scenario, from, to)) return FREE_PATH;
  return find_intact_path(network, source, get_endpoint_at_arrival(network, source, from),
                          get_endpoint_at_arrival(network, source, to));
}

// The best of all radios in each field, since a device may hand over to any.
static Path find_best_radio_path(const Radio *radio, Direction direction) {
  Path best = {0, INFINITY, INFINITY, {}};
  for (int32_t i = 0; i < radio->specs.count; i++) {
    const LinkSpec *spec = radio->specs.items[i];
    Path path = extend_path(FREE_PATH, spec, radio_compute_peak_rate_bps(radio, spec, direction));
    best = (Path){max_double(best.rate_bps, path.rate_bps),
                  min_double(best.latency_s, path.latency_s),
                  min_double(best.energy_j_per_bit, path.energy_j_per_bit),
                  {}};
  }
  return radio->specs.count ? best : NO_PATH;
}

void paths_create(Network *network) {
  for (Direction direction = UP; direction <= DOWN; direction++)
    network->best_radio_paths[direction] = find_best_radio_path(network->radio, direction);
  const Scenario *scenario = network->scenario;
  for (int32_t node = 0; node < scenario->edge_count; node++)
    if (get_node_group(scenario, node)->speed_hz > get_node_group(scenario, network->fastest_edge)->speed_hz)
      network->fastest_edge = node;
  for (int32_t node = scenario->edge_count; node < scenario->server_count; node++)
    if (node == scenario->edge_count || scenario->nodes[node].group != scenario->nodes[node - 1].group)
      LIST_PUSH(network->arena, network->cloud_group_nodes, node);
}

// A detour may have a higher rate than the usual route, so in a network that changes only the radio bounds a path.
Path paths_get_best(Network *network, SourceAttachment source, int32_t from, int32_t to) {
  const Scenario *scenario = network->scenario;
  if (!network->can_change || are_nodes_colocated(scenario, from, to))
    return paths_get_intact(network, source, from, to);
  if (select_device_end(from, to) < scenario->server_count) return FREE_PATH;
  return network->best_radio_paths[from >= scenario->server_count ? UP : DOWN];
}

static Path find_source_path(Network *network, SourceAttachment source, Direction direction, int32_t remote_site) {
  Endpoint device = {source.cell, true}, remote = {remote_site, false};
  return direction == UP ? find_intact_path(network, source, device, remote)
                         : find_intact_path(network, source, remote, device);
}

// Bounds the paths to the edge servers of other cells in the source's component. `rate_bps` is 0 if there are none.
static Path find_best_direct_path(Network *network, SourceAttachment source, Direction direction) {
  const Scenario *scenario = network->scenario;
  const CellSpec *cell = &scenario->cells[source.cell];
  Distance nearest = nearest_servers_get_distance(&network->nearest_edges, &network->router.intact, cell->vertex);
  if (nearest.latency_ps == INFINITY) return NO_PATH;
  Path radio = find_source_path(network, source, direction, source.cell);
  const int32_t *next_at_vertex = network->nearest_edges.next_at_vertex;
  bool shares_vertex = !nearest.hop_count && (scenario->nodes[nearest.origin].cell != source.cell ||
                                              next_at_vertex[cell->first_server + cell->server_count - 1] >= 0);
  if (shares_vertex) return radio;
  if (nearest.hop_count && network->router.graph.has_only_mec_links)
    return find_source_path(network, source, direction, scenario->nodes[nearest.origin].cell);
  Path hop = path_bounds_get_best_hop(network, cell->vertex, false);
  if (hop.rate_bps <= 0) return NO_PATH;
  return (Path){
      min_double(radio.rate_bps, hop.rate_bps),
      nearest.hop_count ? find_source_path(network, source, direction, scenario->nodes[nearest.origin].cell).latency_s
                        : radio.latency_s + hop.latency_s,
      radio.energy_j_per_bit + (counts_device_energy_only(network) ? 0 : hop.energy_j_per_bit), radio.charges_per_bit};
}

int paths_get_best_remote(Network *network, SourceAttachment source, Direction direction, Path paths[2]) {
  if (source.cell == NO_CELL || network->can_change) {
    paths[0] = source.cell == NO_CELL ? FREE_PATH : network->best_radio_paths[direction];
    return 1;
  }
  const Scenario *scenario = network->scenario;
  const Connectivity *connectivity = &network->router.intact;
  paths[0] = find_best_direct_path(network, source, direction);
  paths[1] = connectivity->cell_component_count > 1
                 ? find_source_path(network, source, direction, scenario->graph.cloud_vertex)
                 : NO_PATH;
  return 2;
}

static bool has_shared_link(const Route *route) {
  for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++)
    if (hop->link->is_shared) return true;
  return false;
}

static void set_counted(Network *network, const Transfer *transfer, bool is_counted) {
  Route *route = transfer->route;
  if (route->radio_flow) radio_flow_set_counted(network, route->radio_flow, is_counted);
  rate_solver_change_transfer_count(network, route, is_counted ? 1 : -1);
}

// The rate of a transfer that would be alone on each shared link of `route`, and otherwise 0.
static double get_uncontended_rate_bps(const Route *route) {
  double rate_bps = INFINITY;
  for (const Hop *hop = route->hops; hop < route->hops + route->constraint_count; hop++) {
    if (hop->link->uses_airtime || (hop->link->is_shared && hop->link->active_hops)) return 0;
    rate_bps = min_double(rate_bps, hop->link->capacity * hop->weight);
  }
  return rate_bps;
}

// Counts the queries as transfers temporarily, so that the forecast is the solver's own result.
void paths_forecast_rates(Network *network, TransferQuery *queries, int count, const Transfer *predecessor) {
  assert(count <= MAX_QUERY_COUNT);
  Route *routes[MAX_QUERY_COUNT] = {};
  for (int i = 0; i < count; i++) {
    int32_t from = queries[i].from, to = queries[i].to;
    Route *route = are_nodes_colocated(network->scenario, from, to) ? nullptr : find_expected_route(network, from, to);
    const Allocation *allocation = queries[i].allocation;
    bool needs_flow = route && radio_access_needs_flow(network, from, to, allocation);
    if (!route || (!needs_flow && !has_shared_link(route))) {
      queries[i].rate_bps = paths_get_current(network, from, to, nullptr).rate_bps;
      continue;
    }
    queries[i].rate_bps = count == 1 && !needs_flow ? get_uncontended_rate_bps(route) : 0;
    if (queries[i].rate_bps > 0) return;
    routes[i] = needs_flow ? radio_access_add_flow(network, route, from, to, nullptr, allocation)
                           : routes_bind_device(network, route, network_find_device(network, from, to));
    rate_solver_change_transfer_count(network, routes[i], 1);
  }
  if (predecessor) set_counted(network, predecessor, false);
  if (network->radio_access) radio_access_update(network);
  rate_solver_solve(network);
  for (int i = 0; i < count; i++)
    if (routes[i]) queries[i].rate_bps = route_get_rate_bps(routes[i]);
  for (int i = 0; i < count; i++) {
    if (!routes[i]) continue;
    if (routes[i]->radio_flow) radio_access_remove_flow(network, routes[i]->radio_flow, 0);
    rate_solver_change_transfer_count(network, routes[i], -1);
  }
  if (predecessor) set_counted(network, predecessor, true);
}

typedef struct {
  const Network *network;
  double unsent; // in bits, or in seconds of airtime
  int32_t transfer_count;
} LinkBacklog;

static void add_link_backlog(void *context, const Link *link) {
  LinkBacklog *backlog = context;
  const Network *network = backlog->network;
  for (const Hop *hop = link->active_hops; hop; hop = hop->next) {
    backlog->unsent += network->transport->get_unsent_bits(network->transport_state, hop->route) / hop->weight;
    backlog->transfer_count += hop->route->transfer_count;
  }
}

Congestion paths_get_link_congestion(const Network *network, const Link *link, int32_t device) {
  LinkBacklog backlog = {.network = network};
  if (network->radio_access && link->id.kind == LINK_RADIO)
    radio_access_visit_links(network, device, link->direction, add_link_backlog, &backlog);
  else if (link->is_shared)
    add_link_backlog(&backlog, link);
  double capacity = link->uses_airtime ? 1 : link->rate_state->rate_bps;
  return (Congestion){backlog.unsent > 0 ? backlog.unsent / capacity : 0, backlog.transfer_count};
}

Congestion paths_get_congestion(Network *network, int32_t from, int32_t to) {
  Congestion worst = {};
  if (are_nodes_colocated(network->scenario, from, to)) return worst;
  const Route *route = find_expected_route(network, from, to);
  for (int32_t i = 0; route && i < route->hop_count; i++) {
    Congestion congestion = paths_get_link_congestion(network, route->hops[i].link, select_device_end(from, to));
    if (congestion.backlog_s > worst.backlog_s) worst = congestion;
  }
  return worst;
}
