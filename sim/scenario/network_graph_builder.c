#include "sim/scenario/network_graph_builder.h"

#include "sim/scenario/scenario_limits.h"

#include <stdlib.h>

// A mesh of `links` up to this size has explicit links, so that the results list each of them.
constexpr int32_t MAX_EXPLICIT_MESH_VERTICES = 32;

static LinkGroup *get_current_group(const GraphBuilder *builder) {
  return &builder->groups.items[builder->groups.count - 1];
}

void graph_builder_begin_group(GraphBuilder *builder, LinkGroup group, InputLocation location) {
  group.first_link = builder->links.count;
  group.link_count = 0;
  LIST_PUSH(builder->arena, builder->groups, group);
  builder->location = location;
}

static void check_link_limit(const GraphBuilder *builder, int64_t added_count) {
  if (builder->links.count + added_count > MAX_LINKS)
    raise_input_error(builder->location,
                      "the network has more than %d links, which is the limit; link fewer vertices, or join them "
                      "through a switch",
                      MAX_LINKS);
}

void graph_builder_add_link(GraphBuilder *builder, int32_t end, int32_t other_end, const LinkSpec *spec) {
  WiredLink link = {.spec = spec,
                    .vertices = {resolve_site(builder->scenario, end), resolve_site(builder->scenario, other_end)},
                    .named_ends = {end, other_end},
                    .group = builder->groups.count - 1};
  if (link.vertices[0] == link.vertices[1]) return;
  check_link_limit(builder, 1);
  LIST_PUSH(builder->arena, builder->links, link);
  get_current_group(builder)->link_count++;
}

static bool can_be_implicit_mesh(const GraphBuilder *builder, VertexList members) {
  if (members.count <= (get_current_group(builder)->origin == ORIGIN_MEC_LINKS ? 1 : MAX_EXPLICIT_MESH_VERTICES))
    return false;
  int32_t first = vertex_list_get(members, 0);
  for (int32_t i = 0; i < members.count; i++)
    if (vertex_list_get(members, i) != first + i || resolve_site(builder->scenario, first + i) != first + i)
      return false;
  for (int32_t i = 0; i < builder->meshes.count; i++) {
    const Mesh *mesh = &builder->meshes.items[i];
    if (first < mesh->first_vertex + mesh->vertex_count && mesh->first_vertex < first + members.count) return false;
  }
  return true;
}

static void add_mesh(GraphBuilder *builder, VertexList members, const LinkSpec *spec) {
  if (can_be_implicit_mesh(builder, members)) {
    LIST_PUSH(builder->arena, builder->meshes,
              (Mesh){spec, vertex_list_get(members, 0), members.count, builder->groups.count - 1});
    return;
  }
  check_link_limit(builder, (int64_t)members.count * (members.count - 1) / 2);
  for (int32_t i = 0; i < members.count; i++)
    for (int32_t j = i + 1; j < members.count; j++)
      graph_builder_add_link(builder, vertex_list_get(members, i), vertex_list_get(members, j), spec);
}

void graph_builder_add_layout(GraphBuilder *builder, VertexList members, LinkLayout layout) {
  const LinkSpec *spec = get_current_group(builder)->spec;
  if (layout == LAYOUT_MESH) {
    add_mesh(builder, members, spec);
    return;
  }
  for (int32_t i = 1; i < members.count; i++)
    graph_builder_add_link(builder, vertex_list_get(members, layout == LAYOUT_STAR ? 0 : i - 1),
                           vertex_list_get(members, i), spec);
  if (layout == LAYOUT_RING && members.count > 2)
    graph_builder_add_link(builder, vertex_list_get(members, 0), vertex_list_get(members, members.count - 1), spec);
}

static int compare_meshes(const void *one, const void *other) {
  return ((const Mesh *)one)->first_vertex - ((const Mesh *)other)->first_vertex;
}

// The preference is symmetric, so that both directions use the same one of several parallel links.
static int compare_arcs(const void *one, const void *other, void *context) {
  const Arc *a = one, *b = other;
  if (a->target != b->target) return a->target - b->target;
  const WiredLink *links = context;
  const LinkSpec *first = links[a->link].spec, *second = links[b->link].spec;
  if (first->latency_s != second->latency_s) return first->latency_s < second->latency_s ? -1 : 1;
  if (first->rate_bps[UP] != second->rate_bps[UP]) return first->rate_bps[UP] > second->rate_bps[UP] ? -1 : 1;
  return a->link - b->link;
}

static void sort_arcs(Arc *arcs, int32_t count, WiredLink *links) {
  for (int32_t i = 1; i < count; i++)
    if (arcs[i].target <= arcs[i - 1].target) {
      qsort_r(arcs, count, sizeof *arcs, compare_arcs, links);
      return;
    }
}

static void build_adjacency(GraphBuilder *builder, NetworkGraph *graph) {
  WiredLink *links = builder->links.items;
  // Counts are stored two entries ahead, so that filling the arcs turns the offsets into `first_arc`.
  int32_t *offsets = NEW(builder->arena, int32_t, graph->vertex_count + 2);
  Arc *arcs = NEW(builder->arena, Arc, 2 * (size_t)graph->link_count);
  for (int32_t link = 0; link < graph->link_count; link++)
    for (int end = 0; end < 2; end++) offsets[links[link].vertices[end] + 2]++;
  for (int32_t vertex = 0; vertex < graph->vertex_count; vertex++) offsets[vertex + 2] += offsets[vertex + 1];
  for (int32_t link = 0; link < graph->link_count; link++)
    for (int end = 0; end < 2; end++)
      arcs[offsets[links[link].vertices[end] + 1]++] = (Arc){links[link].vertices[!end], link};
  for (int32_t vertex = 0; vertex < graph->vertex_count; vertex++)
    sort_arcs(arcs + offsets[vertex], offsets[vertex + 1] - offsets[vertex], links);
  graph->first_arc = offsets;
  graph->arcs = arcs;
}

// Returns the first of the arcs that are parallel to `link`, or NULL if its name is unique without a number.
static const Arc *find_parallel_arcs(const NetworkGraph *graph, const WiredLink *link) {
  const LinkGroup *group = &graph->link_groups[link->group];
  if (group->name || group->origin == ORIGIN_UPLINK || group->origin == ORIGIN_MEC_LINKS) return nullptr;
  bool is_ascending = link->vertices[0] < link->vertices[1];
  return find_arc(graph, link->vertices[!is_ascending], link->vertices[is_ascending]);
}

static bool is_parallel_to_mesh_link(const NetworkGraph *graph, const WiredLink *link) {
  const Mesh *mesh = find_vertex_mesh(graph, link->vertices[0]);
  return mesh && mesh == find_vertex_mesh(graph, link->vertices[1]) &&
         graph->link_groups[mesh->group].origin == ORIGIN_LINKS;
}

static void number_parallel_links(GraphBuilder *builder, const NetworkGraph *graph) {
  WiredLink *links = builder->links.items, *end = links + builder->links.count;
  int32_t *counts = NEW(builder->arena, int32_t, 2 * (size_t)graph->link_count); // by first arc
  for (WiredLink *link = links; link < end; link++) {
    const Arc *arc = find_parallel_arcs(graph, link);
    if (arc) link->parallel_number = ++counts[arc - graph->arcs];
  }
  for (WiredLink *link = links; link < end; link++)
    if (link->parallel_number && counts[find_parallel_arcs(graph, link) - graph->arcs] == 1 &&
        !is_parallel_to_mesh_link(graph, link))
      link->parallel_number = 0;
  arena_free(counts);
}

void graph_builder_finish(GraphBuilder *builder) {
  NetworkGraph *graph = &builder->scenario->graph;
  if (builder->meshes.count) qsort(builder->meshes.items, builder->meshes.count, sizeof(Mesh), compare_meshes);
  graph->link_groups = builder->groups.items;
  graph->link_group_count = builder->groups.count;
  graph->links = builder->links.items;
  graph->link_count = builder->links.count;
  graph->meshes = builder->meshes.items;
  graph->mesh_count = builder->meshes.count;
  build_adjacency(builder, graph);
  if (graph->link_count) number_parallel_links(builder, graph);
}
