#include "sim/model/network/router.h"

#include <math.h>
#include <string.h>

constexpr int64_t TREE_CACHE_BYTES = 16 << 20;
constexpr int32_t MIN_CACHED_TREES = 8;

typedef struct CachedTree {
  Distance *distances; // by `core_index`
  int32_t root_index;
  bool was_used; // since the eviction scan last passed it
} CachedTree;

typedef struct TreeRoot {
  int32_t tree_position; // the index of its tree plus 1, or 0
  int32_t search_cost;   // vertices visited by searches from or to it since it last had a tree
} TreeRoot;

// Connectivity

static void label_components(Router *router, Connectivity *connectivity) {
  const Scenario *scenario = router->scenario;
  GraphSearch *search = &router->search;
  graph_search_begin(search, (SearchOptions){.is_intact = connectivity->is_intact});
  int32_t component_count = 0;
  // The cells' vertices come first, so that their components have the lowest numbers.
  for (int32_t i = 0; i < scenario->cell_count + scenario->graph.vertex_count; i++) {
    int32_t vertex = i < scenario->cell_count ? scenario->cells[i].vertex : i - scenario->cell_count;
    if (i == scenario->cell_count) connectivity->cell_component_count = component_count;
    if (graph_search_get_distance(search, vertex).latency_ps < INFINITY) continue;
    graph_search_add_source(search, vertex, (Distance){});
    while ((vertex = graph_search_next(search)) != NO_VERTEX) connectivity->component_ids[vertex] = component_count;
    component_count++;
  }
}

static void find_gateways(Router *router, Connectivity *connectivity) {
  const NetworkGraph *spec = router->graph.spec;
  GraphSearch *search = &router->search;
  graph_search_begin(search, (SearchOptions){.is_intact = connectivity->is_intact, .keeps_origin = true});
  for (int32_t i = spec->first_arc[spec->cloud_vertex]; i < spec->first_arc[spec->cloud_vertex + 1]; i++) {
    Arc arc = spec->arcs[i];
    if (!connectivity->is_intact && route_graph_is_link_down(&router->graph, arc.link)) continue;
    double latency_ps = route_graph_get_uplink_latency_ps(&router->graph, arc.link);
    graph_search_add_source(search, arc.target, (Distance){latency_ps, 1, i});
  }
  for (int32_t vertex = 0; vertex < spec->vertex_count; vertex++) connectivity->gateway_links[vertex] = NO_LINK;
  for (int32_t vertex; (vertex = graph_search_next(search)) != NO_VERTEX;)
    connectivity->gateway_links[vertex] = spec->arcs[graph_search_get_distance(search, vertex).origin].link;
}

static void compute_connectivity(Router *router, Connectivity *connectivity) {
  const RouteGraph *graph = &router->graph;
  TreeCache *cache = &connectivity->tree_cache;
  if (!connectivity->component_ids) {
    connectivity->component_ids = NEW(router->arena, int32_t, graph->spec->vertex_count);
    connectivity->gateway_links = NEW(router->arena, int32_t, graph->spec->vertex_count);
    cache->trees = NEW(router->arena, CachedTree, router->max_tree_count);
    cache->roots = NEW(router->arena, TreeRoot, graph->core_count);
  }
  memset(cache->roots, 0, graph->core_count * sizeof *cache->roots);
  cache->tree_count = 0;
  label_components(router, connectivity);
  find_gateways(router, connectivity);
  connectivity->generation = graph->generation;
}

void router_create(Router *router, Arena *arena, const Scenario *scenario) {
  *router = (Router){.arena = arena, .scenario = scenario, .intact.is_intact = true, .live.generation = -1};
  route_graph_create(&router->graph, arena, &scenario->graph);
  graph_search_create(&router->search, arena, &router->graph);
  int32_t core_count = router->graph.core_count;
  int64_t tree_count = TREE_CACHE_BYTES / (core_count * (int64_t)sizeof(Distance));
  if (tree_count < MIN_CACHED_TREES) tree_count = MIN_CACHED_TREES;
  router->max_tree_count = tree_count < core_count ? (int32_t)tree_count : core_count;
  compute_connectivity(router, &router->intact);
}

Connectivity *router_get_live_connectivity(Router *router) {
  if (!router->graph.down_count) return &router->intact;
  if (router->live.generation != router->graph.generation) compute_connectivity(router, &router->live);
  return &router->live;
}

// Shortest-path trees

// Evicts by the clock algorithm once the cache is full.
static CachedTree *allocate_tree(Router *router, TreeCache *cache) {
  if (cache->tree_count < router->max_tree_count) {
    CachedTree *tree = &cache->trees[cache->tree_count++];
    if (!tree->distances) tree->distances = NEW(router->arena, Distance, router->graph.core_count);
    return tree;
  }
  for (;;) {
    CachedTree *tree = &cache->trees[cache->next_eviction];
    cache->next_eviction = (cache->next_eviction + 1) % cache->tree_count;
    if (!tree->was_used) {
      cache->roots[tree->root_index] = (TreeRoot){};
      return tree;
    }
    tree->was_used = false;
  }
}

static void build_tree(Router *router, Connectivity *connectivity, int32_t root) {
  const RouteGraph *graph = &router->graph;
  TreeCache *cache = &connectivity->tree_cache;
  CachedTree *tree = allocate_tree(router, cache);
  tree->root_index = graph->vertices[root].core_index;
  cache->roots[tree->root_index].tree_position = (int32_t)(tree - cache->trees) + 1;
  GraphSearch *search = &router->search;
  graph_search_begin(search, (SearchOptions){.is_intact = connectivity->is_intact, .is_core_only = true});
  graph_search_add_source(search, root, (Distance){});
  for (int32_t vertex; (vertex = graph_search_next(search)) != NO_VERTEX;)
    tree->distances[graph->vertices[vertex].core_index] = graph_search_get_distance(search, vertex);
}

// Returns the distances from `root` within its component, or NULL. A tree is built once the searches that it would
// have saved have cost as much as it does.
static const Distance *find_tree(Router *router, Connectivity *connectivity, int32_t root) {
  TreeCache *cache = &connectivity->tree_cache;
  const TreeRoot *state = &cache->roots[router->graph.vertices[root].core_index];
  if (!state->tree_position && state->search_cost < router->graph.core_count) return nullptr;
  if (!state->tree_position) build_tree(router, connectivity, root);
  CachedTree *tree = &cache->trees[state->tree_position - 1];
  tree->was_used = true;
  return tree->distances;
}

// Paths

int32_t router_find_link(const RouteGraph *graph, bool is_intact, int32_t from, int32_t to) {
  const NetworkGraph *spec = graph->spec;
  const Arc *arc = find_arc(spec, from, to), *end = spec->arcs + spec->first_arc[from + 1];
  while (arc && !is_intact && route_graph_is_link_down(graph, arc->link))
    arc = arc + 1 < end && arc[1].target == to ? arc + 1 : nullptr;
  if (!arc) return NO_LINK;
  int32_t mesh = graph->vertices[from].mesh;
  if (mesh == NO_MESH || mesh != graph->vertices[to].mesh) return arc->link;
  if (!is_intact && route_graph_is_mesh_link_down(graph, from, to)) return arc->link;
  const LinkSpec *own = spec->links[arc->link].spec, *meshed = spec->meshes[mesh].spec;
  bool prefers_mesh = own->latency_s != meshed->latency_s ? meshed->latency_s < own->latency_s
                                                          : meshed->rate_bps[UP] >= own->rate_bps[UP];
  return prefers_mesh ? NO_LINK : arc->link;
}

WiredHop router_get_intact_hop(const Router *router, int32_t from, int32_t to) {
  return (WiredHop){from, to, router_find_link(&router->graph, true, from, to)};
}

// If either end has no other link in the core, every path between them contains a link of their mesh.
static bool is_mesh_link_shortest(const RouteGraph *graph, int32_t from, int32_t to) {
  const RouteVertex *sender = &graph->vertices[from], *receiver = &graph->vertices[to];
  return sender->mesh != NO_MESH && sender->mesh == receiver->mesh &&
         (sender->first_arc == sender->core_arc_end || receiver->first_arc == receiver->core_arc_end);
}

static void search_core_path(Router *router, Connectivity *connectivity, int32_t from, int32_t to) {
  GraphSearch *search = &router->search;
  const Distance *target_distances = find_tree(router, connectivity, to);
  graph_search_begin(search, (SearchOptions){.is_intact = connectivity->is_intact,
                                             .is_core_only = true,
                                             .target_distances = target_distances});
  graph_search_add_source(search, from, (Distance){});
  for (int32_t vertex; (vertex = graph_search_next(search)) != to;) assert(vertex != NO_VERTEX);
  TreeRoot *roots = connectivity->tree_cache.roots;
  roots[router->graph.vertices[from].core_index].search_cost += search->labelled_vertices.count;
  if (!target_distances) roots[router->graph.vertices[to].core_index].search_cost += search->labelled_vertices.count;
}

// Appends the hops between two core vertices to `router->descent`, last hop first.
static void append_core_hops(Router *router, Connectivity *connectivity, int32_t from, int32_t to) {
  const RouteGraph *graph = &router->graph;
  if (is_mesh_link_shortest(graph, from, to) &&
      (connectivity->is_intact || !route_graph_is_mesh_link_down(graph, from, to))) {
    LIST_PUSH(router->arena, router->descent, (WiredHop){from, to, NO_LINK});
    return;
  }
  const Distance *distances = find_tree(router, connectivity, from);
  if (!distances) search_core_path(router, connectivity, from, to);
  while (to != from) {
    int32_t previous =
        (distances ? distances[graph->vertices[to].core_index] : graph_search_get_distance(&router->search, to)).origin;
    LIST_PUSH(router->arena, router->descent,
              (WiredHop){previous, to, router_find_link(graph, connectivity->is_intact, previous, to)});
    to = previous;
  }
}

static bool is_hop_down(const RouteGraph *graph, WiredHop hop) {
  return hop.link == NO_LINK ? route_graph_is_mesh_link_down(graph, hop.from, hop.to)
                             : route_graph_is_link_down(graph, hop.link);
}

// The intact path is still the shortest if it is up, and its tree survives faults elsewhere.
static void append_core_path(Router *router, Connectivity *connectivity, int32_t from, int32_t to) {
  int32_t first = router->descent.count;
  append_core_hops(router, &router->intact, from, to);
  for (int32_t i = first; !connectivity->is_intact && i < router->descent.count; i++) {
    if (!is_hop_down(&router->graph, router->descent.items[i])) continue;
    router->descent.count = first;
    append_core_hops(router, connectivity, from, to);
    return;
  }
}

static int32_t get_parent_link(const RouteGraph *graph, bool is_intact, int32_t vertex) {
  const RouteVertex *state = &graph->vertices[vertex];
  return is_intact || !route_graph_is_link_down(graph, state->parent_link)
             ? state->parent_link
             : router_find_link(graph, false, vertex, state->parent);
}

// The vertices are in one component.
static void append_direct_path(Router *router, Connectivity *connectivity, int32_t from, int32_t to) {
  const RouteGraph *graph = &router->graph;
  const RouteVertex *vertices = graph->vertices;
  router->descent.count = 0;
  while (from != to && (vertices[from].depth || vertices[to].depth)) {
    if (vertices[from].depth >= vertices[to].depth) {
      LIST_PUSH(router->arena, router->path,
                (WiredHop){from, vertices[from].parent, get_parent_link(graph, connectivity->is_intact, from)});
      from = vertices[from].parent;
    } else {
      LIST_PUSH(router->arena, router->descent,
                (WiredHop){vertices[to].parent, to, get_parent_link(graph, connectivity->is_intact, to)});
      to = vertices[to].parent;
    }
  }
  if (from != to) append_core_path(router, connectivity, from, to);
  for (int32_t i = router->descent.count - 1; i >= 0; i--)
    LIST_PUSH(router->arena, router->path, router->descent.items[i]);
}

void router_find_path(Router *router, Connectivity *connectivity, int32_t from, int32_t to) {
  assert(router_are_connected(router, connectivity, from, to));
  const NetworkGraph *spec = router->graph.spec;
  router->path.count = 0;
  if (connectivity->component_ids[from] == connectivity->component_ids[to]) {
    append_direct_path(router, connectivity, from, to);
    return;
  }
  if (from != spec->cloud_vertex) {
    int32_t uplink = connectivity->gateway_links[from], gateway = spec->links[uplink].vertices[0];
    append_direct_path(router, connectivity, from, gateway);
    LIST_PUSH(router->arena, router->path, (WiredHop){gateway, spec->cloud_vertex, uplink});
  }
  if (to != spec->cloud_vertex) {
    int32_t uplink = connectivity->gateway_links[to], gateway = spec->links[uplink].vertices[0];
    LIST_PUSH(router->arena, router->path, (WiredHop){spec->cloud_vertex, gateway, uplink});
    append_direct_path(router, connectivity, gateway, to);
  }
}
