#include "sim/store/graph_rows.h"

#include "sim/scenario/topology/topology_file.h"

#include <math.h>

double get_fixed_rate_bps(const LinkSpec *link, Direction direction) {
  return link->trace[direction].count || link->channel.bandwidth_hz > 0 ? NAN : link->rate_bps[direction];
}

static void write_mec_link(Spool *spool, int32_t point, const LinkSpec *link, int32_t cell, int32_t other_cell) {
  static const RowShape shape = {"mec_links", nullptr, "point, cell, other_cell, rate_bps, latency_s"};
  spool_add_row(spool, &shape, NO_STRINGS,
                NUMBERS(point, cell, other_cell, get_fixed_rate_bps(link, UP), link->latency_s));
}

static void write_mec_links(Spool *spool, int32_t point, const NetworkGraph *graph) {
  for (int32_t i = 0; i < graph->mesh_count; i++)
    if (graph->link_groups[graph->meshes[i].group].origin == ORIGIN_MEC_LINKS)
      write_mec_link(spool, point, graph->meshes[i].spec, NO_CELL, NO_CELL);
  for (int32_t i = 0; i < graph->link_count; i++) {
    const WiredLink *link = &graph->links[i];
    if (graph->link_groups[link->group].origin == ORIGIN_MEC_LINKS)
      write_mec_link(spool, point, link->spec, link->named_ends[0], link->named_ends[1]);
  }
}

static void write_vertex(Spool *spool, int32_t point, const NetworkGraph *graph, int32_t vertex,
                         const TopologyVertex *file_vertex) {
  static const RowShape shape = {"vertices", "name, kind", "point, vertex, latitude_deg, longitude_deg"};
  GraphName name = format_vertex_name(graph, vertex);
  const char *kind = vertex < graph->cell_count ? "cell" : vertex < graph->cloud_vertex ? "switch" : "cloud";
  spool_add_row(spool, &shape, STRINGS(name.text, kind),
                NUMBERS(point, vertex, file_vertex ? file_vertex->latitude_deg : NAN,
                        file_vertex ? file_vertex->longitude_deg : NAN));
}

static void write_vertices(Spool *spool, int32_t point, const Scenario *scenario) {
  const NetworkGraph *graph = &scenario->graph;
  for (int32_t i = 0; i < graph->vertex_group_count; i++) {
    const VertexGroup *group = &graph->vertex_groups[i];
    for (int32_t member = 0, vertex = group->first_vertex; member < group->vertex_count; member++, vertex++)
      if (vertex >= graph->cell_count || scenario->cells[vertex].vertex == vertex)
        write_vertex(spool, point, graph, vertex, group->file_vertices ? &group->file_vertices[member] : nullptr);
  }
  bool uses_cloud_vertex = graph->first_arc[graph->cloud_vertex] < graph->first_arc[graph->vertex_count];
  for (int32_t node = scenario->edge_count; node < scenario->server_count; node++)
    uses_cloud_vertex |= get_node_vertex(scenario, node) == graph->cloud_vertex;
  if (uses_cloud_vertex) write_vertex(spool, point, graph, graph->cloud_vertex, nullptr);
}

static void write_wired_link(Spool *spool, int32_t point, int32_t position, const char *name, const WiredLink *link) {
  static const RowShape shape = {"wired_links", "link",
                                 "point, position, vertex, other_vertex, rate_bps, down_rate_bps, latency_s"};
  spool_add_row(spool, &shape, STRINGS(name),
                NUMBERS(point, position, link->vertices[0], link->vertices[1], get_fixed_rate_bps(link->spec, UP),
                        get_fixed_rate_bps(link->spec, DOWN), link->spec->latency_s));
}

static void write_wired_links(Spool *spool, int32_t point, const NetworkGraph *graph) {
  for (int32_t i = 0; i < graph->link_count; i++) {
    GraphName name = format_graph_link_name(graph, (LinkId){.kind = LINK_WIRED, .index = i});
    write_wired_link(spool, point, i, name.text, &graph->links[i]);
  }
  for (int32_t i = 0; i < graph->mesh_count; i++) {
    const Mesh *mesh = &graph->meshes[i];
    WiredLink range = {.spec = mesh->spec,
                       .vertices = {mesh->first_vertex, mesh->first_vertex + mesh->vertex_count - 1}};
    write_wired_link(spool, point, graph->link_count + i, nullptr, &range);
  }
}

void graph_rows_write(Spool *spool, int32_t point, const Scenario *scenario) {
  write_mec_links(spool, point, &scenario->graph);
  if (!scenario->graph.is_explicit) return;
  write_vertices(spool, point, scenario);
  write_wired_links(spool, point, &scenario->graph);
}
