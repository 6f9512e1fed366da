// The state of the network module. It is read-only outside sim/model/network.
#pragma once

#include "sim/core/map.h"
#include "sim/core/pool.h"
#include "sim/model/network/couplings.h"
#include "sim/model/network/mesh_usage.h"
#include "sim/model/network/path.h"
#include "sim/model/network/server_order.h"
#include "sim/model/network/transport.h"
#include "sim/model/radio/radio.h"

// The network sets timers of these types. Its caller defines them, and so receives every completion.
typedef struct {
  const TimerType *transmission_end;       // see flow_begin_completion
  const TimerType *group_transmission_end; // see flow_begin_group_completion
  const TimerType *transfer_arrival;       // `Transfer.timer`; the transfer is complete
  const TimerType *rate_change;            // see links_advance_rate_trace
} NetworkTimerTypes;

typedef struct {
  Route *access_routes[2]; // between its devices and its servers, by Direction; created on first use
  Link *radio;             // a pair, by Direction; NULL if it has none
} Cell;

typedef struct RadioAccess RadioAccess;

constexpr int MAX_POOLED_HOPS = 16;

typedef struct {
  Clock *clock;
  Arena *arena;
  const Scenario *scenario;
  const Radio *radio;
  NetworkTimerTypes timer_types;
  bool links_can_fail;
  bool can_change; // a missing route may appear later, so a transfer without one waits

  // links.c
  Cell *cells;
  Link *wired_links;     // pairs, by index in NetworkGraph.links
  Link *mesh_prototypes; // pairs, by mesh: they stand for its links in estimates, and carry nothing
  Map mesh_links, rate_states_by_spec;
  LIST(Link *) link_pairs;
  LIST(LinkRateState *) rate_states;
  Slab link_slab;
  Pool mesh_pair_pool;
  MeshUsage evicted_usage;                 // of the links that are not in `mesh_links`
  double script_end_s, max_trace_period_s; // the last point, and the longest period, of any rate trace

  Router router;
  NearestServers nearest_edges, nearest_clouds;
  ServerOrders edge_orders;

  // routes.c
  LIST(Link *) path; // the result of routes_trace_path
  Map routes, cap_links;
  Pool route_pools[MAX_POOLED_HOPS]; // by hop count, from 1
  int64_t cached_hop_count, max_cached_hop_count;

  // rate_solver.c
  Couplings couplings;
  Heap capture_candidates;
  int64_t solve_id;
  RateChanges changes;

  RadioAccess *radio_access; // NULL until it is needed

  // transfers.c
  const TransportBackend *transport;
  void *transport_state;
  int64_t sending_count;

  // paths.c
  Path best_radio_paths[2];        // by Direction
  Path *best_hops[2];              // by vertex; without and with uplinks
  int32_t *equivalent_server_ends; // by server; see paths_find_equivalent_servers
  int32_t fastest_edge;
  ServerPaths *server_paths;       // NULL until it is needed
  LIST(int32_t) cloud_group_nodes; // the first node of each cloud group
} Network;

// Where a transfer starts or ends: a cell's station, a device on its radio, or a cloud.
typedef struct {
  int32_t site; // a cell or, for a cloud, a vertex; each cell's number is also that of a vertex
  bool on_radio;
} Endpoint;

// The cell of an edge server or a device; NO_CELL for a cloud. `node` is not CONTROLLER.
static inline int32_t network_get_cell(const Network *network, int32_t node) {
  const Device *device = radio_get_device(network->radio, node);
  return device ? device->cell : network->scenario->nodes[node].cell;
}

// `node` is not CONTROLLER.
static inline Endpoint network_get_endpoint(const Network *network, int32_t node) {
  const Scenario *scenario = network->scenario;
  if (node >= scenario->server_count) return (Endpoint){network_get_cell(network, node), true};
  return (Endpoint){node < scenario->edge_count ? scenario->nodes[node].cell : get_node_group(scenario, node)->vertex,
                    false};
}

static inline int32_t get_site_vertex(const Scenario *scenario, int32_t site) {
  return site < scenario->cell_count ? scenario->cells[site].vertex : site;
}

// Whether data between two nodes crosses no link.
static inline bool are_nodes_colocated(const Scenario *scenario, int32_t from, int32_t to) {
  if (from == to || from == CONTROLLER || to == CONTROLLER) return true;
  if (from >= scenario->server_count || to >= scenario->server_count) return false;
  return get_node_vertex(scenario, from) == get_node_vertex(scenario, to);
}

// Which of two nodes is a device, if either is: devices have the highest indices.
static inline int32_t select_device_end(int32_t from, int32_t to) {
  return from > to ? from : to;
}

// The tracked device among two nodes, or NULL.
static inline Device *network_find_device(const Network *network, int32_t from, int32_t to) {
  return radio_get_device(network->radio, select_device_end(from, to));
}
