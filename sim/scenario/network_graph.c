#include "sim/scenario/network_graph.h"

#include "sim/scenario/topology/topology_file.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_to_range(int32_t vertex, int32_t first_vertex, int32_t vertex_count) {
  return vertex < first_vertex ? -1 : vertex - first_vertex >= vertex_count;
}

static int compare_to_mesh(const void *vertex, const void *item) {
  const Mesh *mesh = item;
  return compare_to_range(*(const int32_t *)vertex, mesh->first_vertex, mesh->vertex_count);
}

static int compare_to_vertex_group(const void *vertex, const void *item) {
  const VertexGroup *group = item;
  return compare_to_range(*(const int32_t *)vertex, group->first_vertex, group->vertex_count);
}

const Mesh *find_vertex_mesh(const NetworkGraph *graph, int32_t vertex) {
  return graph->mesh_count ? bsearch(&vertex, graph->meshes, graph->mesh_count, sizeof(Mesh), compare_to_mesh)
                           : nullptr;
}

const Arc *find_arc(const NetworkGraph *graph, int32_t source, int32_t target) {
  int32_t low = graph->first_arc[source], end = graph->first_arc[source + 1];
  for (int32_t high = end; low < high;) {
    int32_t middle = low + (high - low) / 2;
    if (graph->arcs[middle].target < target)
      low = middle + 1;
    else
      high = middle;
  }
  return low < end && graph->arcs[low].target == target ? &graph->arcs[low] : nullptr;
}

WiredLink get_wired_link(const NetworkGraph *graph, LinkId id) {
  if (id.kind == LINK_WIRED) return graph->links[id.index];
  const Mesh *mesh = find_vertex_mesh(graph, id.vertex);
  assert(id.kind == LINK_MESH && mesh);
  return (WiredLink){.spec = mesh->spec,
                     .vertices = {id.vertex, id.other_vertex},
                     .named_ends = {id.vertex, id.other_vertex},
                     .group = mesh->group};
}

GraphName format_vertex_name(const NetworkGraph *graph, int32_t vertex) {
  if (vertex == graph->cloud_vertex) return (GraphName){"cloud"};
  const VertexGroup *group =
      bsearch(&vertex, graph->vertex_groups, graph->vertex_group_count, sizeof *group, compare_to_vertex_group);
  int32_t member = vertex - group->first_vertex;
  GraphName name;
  if (group->file_vertices)
    snprintf(name.text, sizeof name.text, "%s", group->file_vertices[member].name);
  else if (!group->name)
    snprintf(name.text, sizeof name.text, "cell%d", vertex);
  else if (group->first_member < 0)
    snprintf(name.text, sizeof name.text, "%s", group->name);
  else
    snprintf(name.text, sizeof name.text, "%s%d", group->name, group->first_member + member);
  return name;
}

static GraphName format_link_ends(const NetworkGraph *graph, const WiredLink *link) {
  constexpr int max_end_bytes = MAX_GRAPH_NAME_BYTES + 12;
  GraphName name;
  int length = snprintf(name.text, sizeof name.text, "%.*s-%.*s", max_end_bytes,
                        format_vertex_name(graph, link->named_ends[0]).text, max_end_bytes,
                        format_vertex_name(graph, link->named_ends[1]).text);
  if (link->parallel_number) snprintf(name.text + length, sizeof name.text - length, "#%d", link->parallel_number);
  return name;
}

GraphName format_graph_link_name(const NetworkGraph *graph, LinkId id) {
  GraphName name;
  if (id.kind == LINK_RADIO) {
    snprintf(name.text, sizeof name.text, "radio%d", id.cell);
    return name;
  }
  WiredLink link = get_wired_link(graph, id);
  const LinkGroup *group = &graph->link_groups[link.group];
  if (group->origin == ORIGIN_UPLINK)
    snprintf(name.text, sizeof name.text, "uplink%d", link.named_ends[0]);
  else if (group->origin == ORIGIN_MEC_LINKS)
    snprintf(name.text, sizeof name.text, "mec%d-%d", link.named_ends[0], link.named_ends[1]);
  else if (group->name && group->link_count == 1)
    snprintf(name.text, sizeof name.text, "%s", group->name);
  else if (group->name && id.kind == LINK_WIRED)
    snprintf(name.text, sizeof name.text, "%s%d", group->name, id.index - group->first_link);
  else
    return format_link_ends(graph, &link);
  return name;
}
