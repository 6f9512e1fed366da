#include "sim/model/network/nearest_servers.h"

#include "sim/core/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void nearest_servers_create(NearestServers *servers, Router *router, int32_t first_node, int32_t end_node) {
  *servers = (NearestServers){.router = router, .first_node = first_node, .end_node = end_node};
}

void nearest_servers_index(NearestServers *servers) {
  if (servers->first_at_vertex) return;
  const Router *router = servers->router;
  int32_t vertex_count = router->graph.spec->vertex_count;
  servers->first_at_vertex = NEW(router->arena, int32_t, vertex_count);
  servers->next_at_vertex = NEW(router->arena, int32_t, servers->end_node);
  servers->has_server_in_subtree = NEW(router->arena, bool, vertex_count);
  for (int32_t vertex = 0; vertex < vertex_count; vertex++) servers->first_at_vertex[vertex] = -1;
  for (int32_t node = servers->end_node - 1; node >= servers->first_node; node--) {
    int32_t vertex = get_node_vertex(router->scenario, node);
    servers->next_at_vertex[node] = servers->first_at_vertex[vertex];
    servers->first_at_vertex[vertex] = node;
    for (; vertex != NO_VERTEX && !servers->has_server_in_subtree[vertex];
         vertex = router->graph.vertices[vertex].parent)
      servers->has_server_in_subtree[vertex] = true;
  }
}

static void compute_distances(const NearestServers *servers, bool is_intact, Distance *distances) {
  GraphSearch *search = &servers->router->search;
  int32_t vertex_count = search->graph->spec->vertex_count;
  graph_search_begin(search, (SearchOptions){.is_intact = is_intact, .keeps_origin = true});
  for (int32_t vertex = 0; vertex < vertex_count; vertex++)
    if (servers->first_at_vertex[vertex] >= 0)
      graph_search_add_source(search, vertex, (Distance){.origin = servers->first_at_vertex[vertex]});
  while (graph_search_next(search) != NO_VERTEX) continue;
  for (int32_t vertex = 0; vertex < vertex_count; vertex++)
    distances[vertex] = graph_search_get_distance(search, vertex);
}

static NearestServerCache *get_cache(NearestServers *servers, const Connectivity *connectivity) {
  NearestServerCache *cache = &servers->caches[connectivity->is_intact];
  if (cache->distances && cache->generation == connectivity->generation) return cache;
  const Router *router = servers->router;
  nearest_servers_index(servers);
  Distance *distances = cache->distances ?: NEW(router->arena, Distance, router->graph.spec->vertex_count);
  arena_destroy(cache->list_arena);
  *cache = (NearestServerCache){.distances = distances, .generation = connectivity->generation};
  compute_distances(servers, connectivity->is_intact, distances);
  return cache;
}

Distance nearest_servers_get_distance(NearestServers *servers, const Connectivity *connectivity, int32_t vertex) {
  return get_cache(servers, connectivity)->distances[vertex];
}

static void collect_servers_at(NearestServers *servers, int32_t vertex) {
  for (int32_t node = servers->first_at_vertex[vertex]; node >= 0; node = servers->next_at_vertex[node])
    LIST_PUSH(servers->router->arena, servers->scratch, node);
}

// The latency to the cloud vertex; infinite if it has no server or no path.
static double compute_cloud_latency_ps(const NearestServers *servers, Connectivity *connectivity, int32_t vertex) {
  Router *router = servers->router;
  int32_t cloud_vertex = router->graph.spec->cloud_vertex;
  if (servers->first_at_vertex[cloud_vertex] < 0 || connectivity->gateway_links[vertex] == NO_LINK) return INFINITY;
  router_find_path(router, connectivity, vertex, cloud_vertex);
  double latency_ps = 0;
  for (int32_t i = 0; i < router->path.count; i++)
    latency_ps += get_latency_ps(get_hop_spec(&router->graph, router->path.items[i]));
  return latency_ps;
}

static void collect_nearest_servers(NearestServers *servers, Connectivity *connectivity, int32_t source) {
  double direct_ps = nearest_servers_get_distance(servers, connectivity, source).latency_ps;
  double cloud_ps = compute_cloud_latency_ps(servers, connectivity, source);
  GraphSearch *search = &servers->router->search;
  servers->scratch.count = 0;
  if (cloud_ps <= direct_ps && cloud_ps < INFINITY) collect_servers_at(servers, search->graph->spec->cloud_vertex);
  if (direct_ps > cloud_ps || direct_ps == INFINITY) return;
  graph_search_begin(search, (SearchOptions){.is_intact = connectivity->is_intact});
  graph_search_add_source(search, source, (Distance){});
  // The margin covers sums that are too large to be exact.
  for (int32_t vertex; (vertex = graph_search_next(search)) != NO_VERTEX &&
                       graph_search_get_distance(search, vertex).latency_ps <= direct_ps * (1 + 1e-14);)
    collect_servers_at(servers, vertex);
}

static int compare_nodes(const void *node, const void *other_node) {
  return *(const int32_t *)node - *(const int32_t *)other_node;
}

// Returns a lasting copy of `servers->scratch`, sorted.
static ServerList intern_list(NearestServers *servers, NearestServerCache *cache) {
  int32_t *nodes = servers->scratch.items, count = servers->scratch.count;
  if (!count) return (ServerList){servers->first_at_vertex, 0};
  qsort(nodes, count, sizeof *nodes, compare_nodes);
  uint64_t hash = 0;
  for (int32_t i = 0; i < count; i++) hash = hash_mix(hash, nodes[i]);
  int32_t *stored = map_get(&cache->lists_by_hash, hash); // the count, then the nodes
  if (!stored || stored[0] != count || memcmp(stored + 1, nodes, count * sizeof *nodes) != 0) {
    stored = NEW(cache->list_arena, int32_t, count + 1);
    stored[0] = count;
    memcpy(stored + 1, nodes, count * sizeof *nodes);
    map_put(cache->list_arena, &cache->lists_by_hash, hash, stored);
  }
  return (ServerList){stored + 1, count};
}

// Whether every path from `vertex` to a server leads through its parent.
static bool shares_list_with_parent(const NearestServers *servers, const Connectivity *connectivity, int32_t vertex) {
  const RouteGraph *graph = &servers->router->graph;
  int32_t parent = graph->vertices[vertex].parent;
  return parent != NO_VERTEX && !servers->has_server_in_subtree[vertex] &&
         connectivity->component_ids[parent] == connectivity->component_ids[vertex] &&
         (servers->first_at_vertex[graph->spec->cloud_vertex] < 0 || connectivity->gateway_links[vertex] == NO_LINK);
}

ServerList nearest_servers_list(NearestServers *servers, Connectivity *connectivity, int32_t vertex) {
  NearestServerCache *cache = get_cache(servers, connectivity);
  const Router *router = servers->router;
  if (!cache->lists) {
    cache->list_arena = arena_create(router->arena);
    cache->lists = NEW(cache->list_arena, ServerList, router->graph.spec->vertex_count);
  }
  ServerList *lists = cache->lists;
  int32_t source = vertex;
  while (!lists[source].nodes && shares_list_with_parent(servers, connectivity, source))
    source = router->graph.vertices[source].parent;
  if (!lists[source].nodes) {
    collect_nearest_servers(servers, connectivity, source);
    lists[source] = intern_list(servers, cache);
  }
  return lists[vertex] = lists[source];
}
