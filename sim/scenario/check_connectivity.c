// Rejects a source that has a radio but no route to any server, which is almost always a missing link.
#include "sim/scenario/reading.h"

// Union-find with path halving.
static int32_t find_root(int32_t *parents, int32_t vertex) {
  while (parents[vertex] != vertex) vertex = parents[vertex] = parents[parents[vertex]];
  return vertex;
}

static void unite_components(int32_t *parents, int32_t vertex, int32_t other_vertex) {
  int32_t root = find_root(parents, vertex);
  parents[root] = find_root(parents, other_vertex);
}

// Returns, for each cell, whether it has a route to a server.
static const bool *find_served_cells(Arena *arena, const Scenario *scenario) {
  const NetworkGraph *graph = &scenario->graph;
  int32_t *parents = NEW(arena, int32_t, graph->vertex_count);
  for (int32_t vertex = 0; vertex < graph->vertex_count; vertex++) parents[vertex] = vertex;
  for (int32_t i = 0; i < graph->link_count; i++)
    unite_components(parents, graph->links[i].vertices[0], graph->links[i].vertices[1]);
  for (int32_t i = 0; i < graph->mesh_count; i++)
    for (int32_t member = 1; member < graph->meshes[i].vertex_count; member++)
      unite_components(parents, graph->meshes[i].first_vertex + member, graph->meshes[i].first_vertex);
  bool *has_server = NEW(arena, bool, graph->vertex_count), *is_served = NEW(arena, bool, scenario->cell_count);
  for (int32_t node = 0; node < scenario->server_count; node++)
    has_server[find_root(parents, get_node_vertex(scenario, node))] = true;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    is_served[cell] = has_server[find_root(parents, scenario->cells[cell].vertex)];
  return is_served;
}

void check_connectivity(Reader *reader) {
  const Scenario *scenario = reader->scenario;
  if (!scenario->server_count) return;
  const bool *is_served = find_served_cells(reader->scratch, scenario);
  bool has_served_station = false;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    has_served_station |= scenario->cells[cell].radio && is_served[cell];
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++)
    for (int32_t i = 0; i < workload->source_count && workload->sources[i] != CONTROLLER; i++) {
      int32_t source = workload->sources[i], cell = scenario->nodes[source].cell;
      if (cell == NO_CELL ? has_served_station : !scenario->cells[cell].radio || is_served[cell]) continue;
      raise_input_error(get_node_group(scenario, source)->location,
                        "%s of workload '%.60s' can reach no server from %s; add `links` that lead to one, or remove "
                        "the `radio` to compute locally",
                        format_node_name(scenario, source).text, workload->name,
                        cell == NO_CELL ? "any station"
                                        : format_vertex_name(&scenario->graph, scenario->cells[cell].vertex).text);
    }
}
