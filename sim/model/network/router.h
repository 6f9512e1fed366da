// Finds the wired path with the least latency and then the fewest hops. Among equal paths, each step back from the
// receiver goes to the lowest-numbered vertex. A path crosses the cloud vertex only if there is no other.
#pragma once

#include "sim/model/network/graph_search.h"

typedef struct {
  int32_t from, to;
  int32_t link; // in NetworkGraph.links, or NO_LINK for the link of a mesh
} WiredHop;

// The shortest-path trees of the core vertices that are used most, in a bounded amount of memory.
typedef struct {
  struct CachedTree *trees;
  int32_t tree_count, next_eviction;
  struct TreeRoot *roots; // by `core_index`
} TreeCache;

// The network either with every link up, or as it is now. The arrays are by vertex.
typedef struct {
  int32_t *component_ids; // equal for vertices that are connected without the uplinks
  int32_t *gateway_links; // the uplink on the path to the cloud vertex, or NO_LINK
  int32_t cell_component_count;
  int32_t generation;
  bool is_intact;
  TreeCache tree_cache;
} Connectivity;

typedef struct {
  Arena *arena;
  const Scenario *scenario;
  RouteGraph graph;
  GraphSearch search;
  Connectivity intact, live;
  int32_t max_tree_count;
  LIST(WiredHop) path; // the result of router_find_path
  LIST(WiredHop) descent;
} Router;

void router_create(Router *router, Arena *arena, const Scenario *scenario);

// With the links that are up now. It is recomputed after a fault or a repair.
Connectivity *router_get_live_connectivity(Router *router);

static inline bool router_are_connected(const Router *router, const Connectivity *connectivity, int32_t from,
                                        int32_t to) {
  int32_t cloud_vertex = router->graph.spec->cloud_vertex;
  return connectivity->component_ids[from] == connectivity->component_ids[to] ||
         ((from == cloud_vertex || connectivity->gateway_links[from] != NO_LINK) &&
          (to == cloud_vertex || connectivity->gateway_links[to] != NO_LINK));
}

// The preferred link between neighbours, or NO_LINK for that of their mesh. One must be up.
int32_t router_find_link(const RouteGraph *graph, bool is_intact, int32_t from, int32_t to);
// Fills `router->path`. The vertices must be connected; if they are the same, the path is empty.
void router_find_path(Router *router, Connectivity *connectivity, int32_t from, int32_t to);

// The hop that a path takes between two neighbours when every link is up.
WiredHop router_get_intact_hop(const Router *router, int32_t from, int32_t to);

static inline const LinkSpec *get_hop_spec(const RouteGraph *graph, WiredHop hop) {
  return hop.link == NO_LINK ? graph->spec->meshes[graph->vertices[hop.from].mesh].spec
                             : graph->spec->links[hop.link].spec;
}

static inline Direction get_hop_direction(const NetworkGraph *graph, WiredHop hop) {
  return (hop.link == NO_LINK ? hop.from < hop.to : graph->links[hop.link].vertices[0] == hop.from) ? UP : DOWN;
}
