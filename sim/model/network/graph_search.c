#include "sim/model/network/graph_search.h"

#include <math.h>

static constexpr SearchLabel UNREACHED_LABEL = {.distance = {INFINITY, 0, NO_VERTEX}};

void graph_search_create(GraphSearch *search, Arena *arena, const RouteGraph *graph) {
  const NetworkGraph *spec = graph->spec;
  *search = (GraphSearch){.arena = arena,
                          .graph = graph,
                          .labels = NEW(arena, SearchLabel, spec->vertex_count),
                          .unreached_members = NEW(arena, int32_t, spec->mesh_count ? spec->vertex_count : 0),
                          .unreached_counts = NEW(arena, int32_t, spec->mesh_count)};
  for (int32_t vertex = 0; vertex < spec->vertex_count; vertex++) search->labels[vertex] = UNREACHED_LABEL;
  for (int32_t mesh = 0; mesh < spec->mesh_count; mesh++) search->unreached_counts[mesh] = -1;
}

void graph_search_begin(GraphSearch *search, SearchOptions options) {
  for (int32_t i = 0; i < search->labelled_vertices.count; i++)
    search->labels[search->labelled_vertices.items[i]] = UNREACHED_LABEL;
  for (int32_t i = 0; i < search->entered_meshes.count; i++)
    search->unreached_counts[search->entered_meshes.items[i]] = -1;
  search->labelled_vertices.count = search->entered_meshes.count = search->frontier.count = 0;
  search->unexpanded_vertex = NO_VERTEX;
  search->options = options;
}

// The origin that `vertex` passes to its neighbours.
static int32_t get_passed_origin(const GraphSearch *search, int32_t vertex) {
  return search->options.keeps_origin ? search->labels[vertex].distance.origin : vertex;
}

static bool is_preferred(Distance distance, Distance other) {
  if (distance.latency_ps != other.latency_ps) return distance.latency_ps < other.latency_ps;
  return distance.hop_count != other.hop_count ? distance.hop_count < other.hop_count : distance.origin < other.origin;
}

// Equally distant vertices leave the heap in order of their passed origins, so the first to reach a mesh is preferred.
void graph_search_add_source(GraphSearch *search, int32_t vertex, Distance distance) {
  SearchLabel *label = &search->labels[vertex];
  if (!is_preferred(distance, label->distance)) return;
  if (label->distance.latency_ps == INFINITY) LIST_PUSH(search->arena, search->labelled_vertices, vertex);
  label->distance = distance;
  heap_set(search->arena, &search->frontier, &label->entry, distance.latency_ps,
           (uint64_t)distance.hop_count << 32 | (uint32_t)get_passed_origin(search, vertex));
}

static void relax_link(GraphSearch *search, int32_t from, int32_t to, double latency_ps) {
  const Distance *to_target = search->options.target_distances;
  if (to_target) {
    const RouteVertex *vertices = search->graph->vertices;
    Distance before = to_target[vertices[from].core_index], after = to_target[vertices[to].core_index];
    if (after.latency_ps + latency_ps != before.latency_ps || after.hop_count + 1 != before.hop_count) return;
  }
  Distance distance = search->labels[from].distance;
  graph_search_add_source(
      search, to,
      (Distance){distance.latency_ps + latency_ps, distance.hop_count + 1, get_passed_origin(search, from)});
}

// A member that one link of the mesh has reached cannot gain from a link that starts farther from the source.
static void expand_mesh(GraphSearch *search, int32_t vertex, int32_t mesh_index) {
  const Mesh *mesh = &search->graph->spec->meshes[mesh_index];
  int32_t *members = search->unreached_members + mesh->first_vertex, *count = &search->unreached_counts[mesh_index];
  bool is_intact = search->options.is_intact;
  if (!is_intact && route_graph_is_vertex_down(search->graph, vertex)) return;
  if (*count < 0) {
    LIST_PUSH(search->arena, search->entered_meshes, mesh_index);
    *count = 0;
    for (int32_t member = mesh->first_vertex; member < mesh->first_vertex + mesh->vertex_count; member++)
      if (is_intact || !route_graph_is_vertex_down(search->graph, member)) members[(*count)++] = member;
  }
  double latency_ps = get_latency_ps(mesh->spec);
  int32_t remaining_count = 0;
  for (int32_t i = 0; i < *count; i++) {
    if (members[i] == vertex) continue;
    if (!is_intact && route_graph_is_mesh_link_down(search->graph, vertex, members[i]))
      members[remaining_count++] = members[i];
    else
      relax_link(search, vertex, members[i], latency_ps);
  }
  *count = remaining_count;
}

static void expand_vertex(GraphSearch *search, int32_t vertex) {
  const RouteGraph *graph = search->graph;
  const RouteVertex *state = &graph->vertices[vertex];
  int32_t end = search->options.is_core_only ? state->core_arc_end : state[1].first_arc;
  for (const RouteArc *arc = graph->arcs + state->first_arc; arc < graph->arcs + end; arc++)
    if (search->options.is_intact || !route_graph_is_link_down(graph, arc->link))
      relax_link(search, vertex, arc->target, arc->latency_ps);
  if (state->mesh != NO_MESH) expand_mesh(search, vertex, state->mesh);
}

int32_t graph_search_next(GraphSearch *search) {
  if (search->unexpanded_vertex != NO_VERTEX) expand_vertex(search, search->unexpanded_vertex);
  search->unexpanded_vertex =
      search->frontier.count ? (int32_t)(CONTAINER_OF(heap_pop(&search->frontier), SearchLabel, entry) - search->labels)
                             : NO_VERTEX;
  return search->unexpanded_vertex;
}
