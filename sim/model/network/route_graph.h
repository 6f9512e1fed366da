// The wired network as routing sees it: without the uplinks, with its faults, and divided into a core and the pendant
// trees that hang from it. Paths in a tree are unique, so only the core needs searches.
#pragma once

#include "sim/core/heap.h"
#include "sim/core/map.h"
#include "sim/scenario/scenario.h"

constexpr int32_t NO_MESH = -1;

typedef struct {
  int32_t target, link;
  double latency_ps;
} RouteArc;

typedef struct {
  int32_t depth;                   // the hop count to the core; 0 in the core
  int32_t parent;                  // in a pendant tree: the next vertex towards the core
  int32_t parent_link;             // the preferred link to `parent`
  int32_t core_index;              // in the core: counts its vertices from 0
  int32_t mesh;                    // an index in NetworkGraph.meshes, or NO_MESH. Every mesh is in the core
  int32_t first_arc, core_arc_end; // its arcs end at the next vertex's `first_arc`; those within the core come first
  int32_t fault_count;             // now in force
} RouteVertex;

typedef struct {
  const NetworkGraph *spec;
  RouteVertex *vertices; // with one more at the end, for `first_arc`
  RouteArc *arcs;
  int32_t core_count;
  // The scenario has only `mec_links` and `uplink`. A cell then uses the uplink and the servers of the nearest cell
  // that has them, whatever that uplink's latency and those servers' load.
  bool has_only_mec_links;

  int32_t *link_fault_counts; // by link
  Map mesh_fault_counts;      // of int32_t, by make_mesh_link_key
  int32_t down_count;         // of links and vertices
  int32_t generation;         // counts failures and repairs
} RouteGraph;

void route_graph_create(RouteGraph *graph, Arena *arena, const NetworkGraph *spec);

// Each adds or removes one fault; faults nest. Returns whether the state of the link or vertex changed.
bool route_graph_update_link_fault(RouteGraph *graph, Arena *arena, LinkId id, bool is_failure);
bool route_graph_update_vertex_fault(RouteGraph *graph, int32_t vertex, bool is_failure);
void route_graph_clear_faults(RouteGraph *graph);

// Rounded to an integer, so that paths of equal latency compare equal in any order of summation.
static inline double get_latency_ps(const LinkSpec *link) {
  return __builtin_rint(link->latency_s * 1e12);
}

// The latency by which uplinks are chosen.
static inline double route_graph_get_uplink_latency_ps(const RouteGraph *graph, int32_t link) {
  return graph->has_only_mec_links ? 0 : get_latency_ps(graph->spec->links[link].spec);
}

// The same for either order.
static inline uint64_t make_mesh_link_key(int32_t vertex, int32_t other_vertex) {
  return vertex < other_vertex ? (uint64_t)vertex << 32 | other_vertex : (uint64_t)other_vertex << 32 | vertex;
}

static inline bool route_graph_is_vertex_down(const RouteGraph *graph, int32_t vertex) {
  return graph->vertices[vertex].fault_count;
}

// `link` is an index in NetworkGraph.links.
static inline bool route_graph_is_link_down(const RouteGraph *graph, int32_t link) {
  const int32_t *ends = graph->spec->links[link].vertices;
  return graph->link_fault_counts[link] || route_graph_is_vertex_down(graph, ends[0]) ||
         route_graph_is_vertex_down(graph, ends[1]);
}

static inline bool route_graph_is_mesh_link_down(const RouteGraph *graph, int32_t vertex, int32_t other_vertex) {
  const int32_t *fault_count = map_get(&graph->mesh_fault_counts, make_mesh_link_key(vertex, other_vertex));
  return (fault_count && *fault_count) || route_graph_is_vertex_down(graph, vertex) ||
         route_graph_is_vertex_down(graph, other_vertex);
}
