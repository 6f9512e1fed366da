#include "sim/model/network/server_paths.h"

#include "sim/core/min_max.h"
#include "sim/model/network/links.h"

#include <math.h>

struct ServerPaths {
  Network *network;
  bool has_packet_loss;
  WiredPath *by_vertex, *by_server;
  WiredPath *from_cloud; // by server: from the cloud vertex; NULL until the uplinks are needed
};

static constexpr WiredPath EMPTY_PATH = {.rate_bps = {INFINITY, INFINITY}};

ServerPaths *server_paths_create(Network *network) {
  const NetworkGraph *graph = &network->scenario->graph;
  ServerPaths *paths = NEW(network->arena, ServerPaths, 1);
  *paths = (ServerPaths){.network = network,
                         .by_vertex = NEW(network->arena, WiredPath, graph->vertex_count),
                         .by_server = NEW(network->arena, WiredPath, network->scenario->server_count)};
  for (int32_t i = 0; i < graph->link_count; i++) paths->has_packet_loss |= graph->links[i].spec->packet_loss > 0;
  for (int32_t i = 0; i < graph->mesh_count; i++) paths->has_packet_loss |= graph->meshes[i].spec->packet_loss > 0;
  for (int32_t i = 0; i < network->radio->specs.count; i++)
    paths->has_packet_loss |= network->radio->specs.items[i]->packet_loss > 0;
  return paths;
}

static WiredPath append_hop(Network *network, WiredPath path, WiredHop hop) {
  const Link *up = links_get_hop_link(network, hop, false), *down = up->direction == UP ? up + 1 : up - 1;
  return join_wired_paths(path, (WiredPath){{up->spec->rate_bps[up->rate_state->direction],
                                             down->spec->rate_bps[down->rate_state->direction]},
                                            up->spec->latency_s});
}

static WiredPath trace_path(Network *network, int32_t from, int32_t to) {
  Router *router = &network->router;
  if (!router_are_connected(router, &router->intact, from, to)) return (WiredPath){};
  router_find_path(router, &router->intact, from, to);
  WiredPath path = EMPTY_PATH;
  for (int32_t i = 0; i < router->path.count; i++) path = append_hop(network, path, router->path.items[i]);
  return path;
}

static const WiredPath *get_paths_from_cloud(ServerPaths *paths) {
  const Scenario *scenario = paths->network->scenario;
  if (paths->from_cloud) return paths->from_cloud;
  paths->from_cloud = NEW(paths->network->arena, WiredPath, scenario->server_count);
  for (int32_t server = 0; server < scenario->server_count; server++)
    paths->from_cloud[server] =
        trace_path(paths->network, scenario->graph.cloud_vertex, get_node_vertex(scenario, server));
  return paths->from_cloud;
}

const WiredPath *server_paths_compute(ServerPaths *paths, int32_t vertex) {
  if (paths->has_packet_loss) return nullptr;
  Network *network = paths->network;
  const Scenario *scenario = network->scenario;
  Router *router = &network->router;
  GraphSearch *search = &router->search;
  graph_search_begin(search, (SearchOptions){.is_intact = true});
  graph_search_add_source(search, vertex, (Distance){});
  paths->by_vertex[graph_search_next(search)] = EMPTY_PATH;
  for (int32_t next; (next = graph_search_next(search)) != NO_VERTEX;) {
    int32_t previous = graph_search_get_distance(search, next).origin;
    paths->by_vertex[next] =
        append_hop(network, paths->by_vertex[previous], router_get_intact_hop(router, previous, next));
  }
  WiredPath to_cloud = trace_path(network, vertex, scenario->graph.cloud_vertex);
  const int32_t *component_ids = router->intact.component_ids;
  for (int32_t server = 0; server < scenario->server_count; server++) {
    int32_t target = get_node_vertex(scenario, server);
    paths->by_server[server] = component_ids[target] == component_ids[vertex] ? paths->by_vertex[target]
                               : target == scenario->graph.cloud_vertex
                                   ? to_cloud
                                   : join_wired_paths(to_cloud, get_paths_from_cloud(paths)[server]);
  }
  return paths->by_server;
}
