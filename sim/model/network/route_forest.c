#include "sim/model/network/route_forest.h"

#include "sim/model/network/router.h"

#include <math.h>

// The `origin` of a distance is a server or, from `server_count` on, an arc of the cloud vertex.
typedef struct {
  Distance distance;
  int32_t root;
  int32_t rank;      // the number of vertices settled up to this one; 0 without a route
  int32_t last_user; // of a root: the last vertex that sent demand toward it, plus 1
} ForestVertex;

struct RouteForest {
  Arena *arena;
  const Scenario *scenario;
  const NetworkGraph *graph;
  RouteGraph route_graph;
  GraphSearch search;
  ForestVertex *vertices;
  LIST(int32_t) order;   // settled vertices, nearest first
  int32_t *mesh_entries; // by mesh: the first of its vertices that was settled, plus 1
  Arc cloud_hop;         // unless the cloud vertex is a root
};

static void settle_vertex(RouteForest *forest, int32_t index, Distance distance, int32_t root) {
  LIST_PUSH(forest->arena, forest->order, index);
  forest->vertices[index] = (ForestVertex){distance, root, forest->order.count, 0};
  int32_t mesh = forest->route_graph.vertices[index].mesh;
  if (mesh == NO_MESH) return;
  int32_t *entry = &forest->mesh_entries[mesh];
  Distance best = *entry ? forest->vertices[*entry - 1].distance : distance;
  if (!*entry || (index < *entry && best.latency_ps == distance.latency_ps && best.hop_count == distance.hop_count &&
                  best.origin == distance.origin))
    *entry = index + 1;
}

static void run_search(RouteForest *forest) {
  for (int32_t index; (index = graph_search_next(&forest->search)) != NO_VERTEX;) {
    Distance distance = graph_search_get_distance(&forest->search, index);
    settle_vertex(forest, index, distance,
                  distance.origin < forest->scenario->server_count
                      ? get_node_vertex(forest->scenario, distance.origin)
                      : forest->vertices[forest->graph->cloud_vertex].root);
  }
}

static Distance cross_uplink(const RouteForest *forest, Distance distance, int32_t arc) {
  const NetworkGraph *graph = forest->graph;
  double latency_ps = route_graph_get_uplink_latency_ps(&forest->route_graph, graph->arcs[arc].link);
  return (Distance){distance.latency_ps + latency_ps, distance.hop_count + 1, forest->scenario->server_count + arc};
}

// The cloud vertex has been settled.
static void add_uplink_sources(RouteForest *forest) {
  const NetworkGraph *graph = forest->graph;
  for (int32_t i = graph->first_arc[graph->cloud_vertex]; i < graph->first_arc[graph->cloud_vertex + 1]; i++)
    if (!route_forest_contains(forest, graph->arcs[i].target))
      graph_search_add_source(&forest->search, graph->arcs[i].target,
                              cross_uplink(forest, forest->vertices[graph->cloud_vertex].distance, i));
}

// Vertices that have no other route to a server reach one through the cloud vertex.
static void route_through_cloud(RouteForest *forest) {
  const NetworkGraph *graph = forest->graph;
  Distance best = {.latency_ps = INFINITY};
  for (int32_t i = graph->first_arc[graph->cloud_vertex]; i < graph->first_arc[graph->cloud_vertex + 1]; i++) {
    const ForestVertex *gateway = &forest->vertices[graph->arcs[i].target];
    Distance distance = cross_uplink(forest, gateway->distance, i);
    if (!gateway->rank || distance.latency_ps >= best.latency_ps) continue;
    best = distance;
    forest->cloud_hop = graph->arcs[i];
  }
  if (best.latency_ps == INFINITY) return;
  settle_vertex(forest, graph->cloud_vertex, best, forest->vertices[forest->cloud_hop.target].root);
  add_uplink_sources(forest);
  run_search(forest);
}

RouteForest *route_forest_create(Arena *arena, const Scenario *scenario, Tier tier) {
  const NetworkGraph *graph = &scenario->graph;
  RouteForest *forest = NEW(arena, RouteForest, 1);
  *forest = (RouteForest){.arena = arena,
                          .scenario = scenario,
                          .graph = graph,
                          .vertices = NEW(arena, ForestVertex, graph->vertex_count),
                          .mesh_entries = NEW(arena, int32_t, graph->mesh_count)};
  route_graph_create(&forest->route_graph, arena, graph);
  graph_search_create(&forest->search, arena, &forest->route_graph);
  graph_search_begin(&forest->search, (SearchOptions){.is_intact = true, .keeps_origin = true});
  for (int32_t node = 0; node < scenario->server_count; node++) {
    if (get_node_tier(scenario, node) != tier) continue;
    int32_t vertex = get_node_vertex(scenario, node);
    if (vertex != graph->cloud_vertex) {
      graph_search_add_source(&forest->search, vertex, (Distance){.origin = node});
    } else if (!route_forest_contains(forest, vertex)) {
      settle_vertex(forest, vertex, (Distance){.origin = node}, vertex);
      add_uplink_sources(forest);
    }
  }
  run_search(forest);
  if (!route_forest_contains(forest, graph->cloud_vertex)) route_through_cloud(forest);
  return forest;
}

bool route_forest_contains(const RouteForest *forest, int32_t vertex) {
  return forest->vertices[vertex].rank;
}

static void add_link_demand(LinkDemands *links, const NetworkGraph *graph, int32_t source, Arc hop,
                            const double bits[2]) {
  if (bits[UP] + bits[DOWN] == 0) return;
  LinkId id =
      hop.link == NO_LINK ? make_mesh_link_id(source, hop.target) : (LinkId){.kind = LINK_WIRED, .index = hop.link};
  // A mesh link's `other_vertex` is above 0, so the two kinds have distinct keys.
  uint64_t key = (uint64_t)id.other_vertex << 32 | (uint32_t)id.index;
  intptr_t number = (intptr_t)map_get(&links->index_by_id, key);
  if (!number) {
    LIST_PUSH(links->arena, links->links, (LinkDemand){.id = id});
    number = links->links.count;
    map_put(links->arena, &links->index_by_id, key, (void *)number);
  }
  bool is_reversed = get_wired_link(graph, id).vertices[0] != source;
  for (Direction direction = UP; direction <= DOWN; direction++)
    links->links.items[number - 1].bits[direction ^ is_reversed] += bits[direction];
}

typedef LIST(Arc) ArcList;

// Whether the route of `index` may continue with that of `neighbour`, over a link of `spec`.
static bool continues_route(const RouteForest *forest, int32_t index, int32_t neighbour, const LinkSpec *spec) {
  Distance distance = forest->vertices[index].distance, rest = forest->vertices[neighbour].distance;
  return neighbour != forest->graph->cloud_vertex && rest.origin == distance.origin &&
         rest.hop_count + 1 == distance.hop_count && rest.latency_ps + get_latency_ps(spec) == distance.latency_ps;
}

// As the router's path from the root, it leads to the lowest-numbered neighbour. Its `link` is NO_LINK in a mesh.
static Arc find_next_hop(const RouteForest *forest, int32_t index) {
  const NetworkGraph *graph = forest->graph;
  if (index == graph->cloud_vertex) return forest->cloud_hop;
  int32_t uplink_arc = forest->vertices[index].distance.origin - forest->scenario->server_count;
  if (uplink_arc >= 0 && graph->arcs[uplink_arc].target == index)
    return (Arc){graph->cloud_vertex, graph->arcs[uplink_arc].link};
  int32_t mesh = forest->route_graph.vertices[index].mesh, next = INT32_MAX;
  if (mesh != NO_MESH && continues_route(forest, index, forest->mesh_entries[mesh] - 1, graph->meshes[mesh].spec))
    next = forest->mesh_entries[mesh] - 1;
  for (const Arc *arc = graph->arcs + graph->first_arc[index]; arc < graph->arcs + graph->first_arc[index + 1]; arc++)
    if (arc->target < next && continues_route(forest, index, arc->target, graph->links[arc->link].spec))
      next = arc->target;
  assert(next != INT32_MAX);
  return (Arc){next, router_find_link(&forest->route_graph, true, index, next)};
}

// Lists the next hop of `index`, and one more for each other root that is as near.
static void list_next_hops(RouteForest *forest, int32_t index, ArcList *hops) {
  const NetworkGraph *graph = forest->graph;
  const ForestVertex *vertex = &forest->vertices[index];
  hops->count = 0;
  LIST_PUSH(forest->arena, *hops, find_next_hop(forest, index));
  forest->vertices[vertex->root].last_user = index + 1;
  if (forest->route_graph.has_only_mec_links) return;
  for (int32_t i = graph->first_arc[index]; i < graph->first_arc[index + 1]; i++) {
    Arc arc = graph->arcs[i];
    const ForestVertex *neighbour = &forest->vertices[arc.target];
    ForestVertex *root = &forest->vertices[neighbour->root];
    if (!neighbour->rank || neighbour->rank > vertex->rank || root->last_user == index + 1 ||
        (arc.target == graph->cloud_vertex && neighbour != root) ||
        neighbour->distance.latency_ps + get_latency_ps(graph->links[arc.link].spec) != vertex->distance.latency_ps)
      continue;
    root->last_user = index + 1;
    LIST_PUSH(forest->arena, *hops, arc);
  }
}

void route_forest_propagate(RouteForest *forest, VertexDemand *demands, LinkDemands *links) {
  ArcList hops = {0};
  for (int32_t i = forest->order.count - 1; i >= 0; i--) {
    int32_t index = forest->order.items[i];
    if (forest->vertices[index].root == index) continue;
    list_next_hops(forest, index, &hops);
    VertexDemand share = {0};
    add_vertex_demand(&share, &demands[index], 1.0 / hops.count);
    demands[index] = (VertexDemand){0};
    for (const Arc *hop = hops.items; hop < hops.items + hops.count; hop++) {
      add_link_demand(links, forest->graph, index, *hop, share.bits);
      add_vertex_demand(&demands[hop->target], &share, 1);
    }
  }
}
