#include "sim/model/network/route_graph.h"

#include <string.h>

// Whether the arc at `index`, which leaves `vertex`, is the preferred one to its target, and is no uplink.
static bool is_preferred_arc(const NetworkGraph *spec, int32_t vertex, int32_t index) {
  int32_t target = spec->arcs[index].target;
  return vertex != spec->cloud_vertex && target != spec->cloud_vertex &&
         (index == spec->first_arc[vertex] || spec->arcs[index - 1].target != target);
}

// Removes vertices that have one neighbour until none is left. Fills `order` with them, and returns their count.
static int32_t remove_leaves(RouteGraph *graph, int32_t *degrees, int32_t *order) {
  const NetworkGraph *spec = graph->spec;
  int32_t count = 0;
  for (int32_t vertex = 0; vertex < spec->vertex_count; vertex++) {
    for (int32_t i = spec->first_arc[vertex]; i < spec->first_arc[vertex + 1]; i++)
      degrees[vertex] += is_preferred_arc(spec, vertex, i);
    if (degrees[vertex] == 1 && graph->vertices[vertex].mesh == NO_MESH) order[count++] = vertex;
  }
  for (int32_t next = 0; next < count; next++) {
    int32_t leaf = order[next];
    for (int32_t i = spec->first_arc[leaf]; degrees[leaf] && i < spec->first_arc[leaf + 1]; i++) {
      Arc arc = spec->arcs[i];
      if (!is_preferred_arc(spec, leaf, i) || !degrees[arc.target]) continue;
      degrees[leaf] = 0;
      graph->vertices[leaf].parent = arc.target;
      graph->vertices[leaf].parent_link = arc.link;
      if (--degrees[arc.target] == 1 && graph->vertices[arc.target].mesh == NO_MESH) order[count++] = arc.target;
    }
  }
  return count;
}

// Of a component that is a tree, one vertex stays in the core.
static void find_pendant_trees(RouteGraph *graph, Arena *arena) {
  int32_t vertex_count = graph->spec->vertex_count;
  int32_t *degrees = NEW(arena, int32_t, vertex_count), *order = NEW(arena, int32_t, vertex_count);
  for (int32_t i = remove_leaves(graph, degrees, order) - 1; i >= 0; i--) {
    RouteVertex *vertex = &graph->vertices[order[i]];
    if (vertex->parent != NO_VERTEX) vertex->depth = graph->vertices[vertex->parent].depth + 1;
  }
  for (int32_t vertex = 0; vertex < vertex_count; vertex++)
    if (!graph->vertices[vertex].depth) graph->vertices[vertex].core_index = graph->core_count++;
  arena_free(degrees);
  arena_free(order);
}

// Appends those arcs of `vertex` that are, or are not, within the core. Returns the new arc count.
static int32_t append_arcs(RouteGraph *graph, int32_t count, int32_t vertex, bool is_core) {
  const NetworkGraph *spec = graph->spec;
  for (int32_t i = spec->first_arc[vertex]; vertex != spec->cloud_vertex && i < spec->first_arc[vertex + 1]; i++) {
    Arc arc = spec->arcs[i];
    bool joins_core_vertices = !graph->vertices[vertex].depth && !graph->vertices[arc.target].depth;
    if (arc.target != spec->cloud_vertex && joins_core_vertices == is_core)
      graph->arcs[count++] = (RouteArc){arc.target, arc.link, get_latency_ps(spec->links[arc.link].spec)};
  }
  return count;
}

void route_graph_create(RouteGraph *graph, Arena *arena, const NetworkGraph *spec) {
  int32_t uplink_count = spec->first_arc[spec->cloud_vertex + 1] - spec->first_arc[spec->cloud_vertex];
  *graph = (RouteGraph){.spec = spec,
                        .vertices = NEW(arena, RouteVertex, spec->vertex_count + 1),
                        .arcs = NEW(arena, RouteArc, 2 * (size_t)(spec->link_count - uplink_count)),
                        .has_only_mec_links = spec->cloud_vertex == spec->cell_count,
                        .link_fault_counts = NEW(arena, int32_t, spec->link_count)};
  for (int32_t i = 0; i < spec->link_group_count; i++)
    graph->has_only_mec_links &= spec->link_groups[i].origin <= ORIGIN_MEC_LINKS;
  for (int32_t vertex = 0; vertex < spec->vertex_count; vertex++)
    graph->vertices[vertex] = (RouteVertex){.parent = NO_VERTEX, .mesh = NO_MESH};
  for (int32_t mesh = 0; mesh < spec->mesh_count; mesh++)
    for (int32_t i = 0; i < spec->meshes[mesh].vertex_count; i++)
      graph->vertices[spec->meshes[mesh].first_vertex + i].mesh = mesh;
  find_pendant_trees(graph, arena);
  for (int32_t vertex = 0; vertex < spec->vertex_count; vertex++) {
    RouteVertex *state = &graph->vertices[vertex];
    state->core_arc_end = append_arcs(graph, state->first_arc, vertex, true);
    state[1].first_arc = append_arcs(graph, state->core_arc_end, vertex, false);
  }
}

static bool update_fault_count(RouteGraph *graph, int32_t *fault_count, bool is_failure) {
  *fault_count += is_failure ? 1 : -1;
  assert(*fault_count >= 0);
  bool has_changed = *fault_count == (is_failure ? 1 : 0);
  graph->generation += has_changed;
  if (has_changed) graph->down_count += is_failure ? 1 : -1;
  return has_changed;
}

bool route_graph_update_link_fault(RouteGraph *graph, Arena *arena, LinkId id, bool is_failure) {
  if (id.kind == LINK_WIRED) return update_fault_count(graph, &graph->link_fault_counts[id.index], is_failure);
  uint64_t key = make_mesh_link_key(id.vertex, id.other_vertex);
  if (!map_get(&graph->mesh_fault_counts, key)) map_put(arena, &graph->mesh_fault_counts, key, NEW(arena, int32_t, 1));
  return update_fault_count(graph, map_get(&graph->mesh_fault_counts, key), is_failure);
}

bool route_graph_update_vertex_fault(RouteGraph *graph, int32_t vertex, bool is_failure) {
  return update_fault_count(graph, &graph->vertices[vertex].fault_count, is_failure);
}

void route_graph_clear_faults(RouteGraph *graph) {
  graph->generation++;
  graph->down_count = 0;
  memset(graph->link_fault_counts, 0, graph->spec->link_count * sizeof *graph->link_fault_counts);
  for (int32_t vertex = 0; vertex < graph->spec->vertex_count; vertex++) graph->vertices[vertex].fault_count = 0;
  for (size_t i = 0; i < graph->mesh_fault_counts.capacity; i++) {
    int32_t *fault_count = graph->mesh_fault_counts.slots[i].value;
    if (fault_count) *fault_count = 0;
  }
}
