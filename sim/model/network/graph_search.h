// Dijkstra's algorithm on the wired network. It never enters the cloud vertex. Its cost follows the vertices that it
// visits, and a mesh costs its vertex count, not its link count.
#pragma once

#include "sim/model/network/route_graph.h"

// Paths are ordered by latency, then by hop count.
typedef struct {
  double latency_ps; // an integer, so that sums are exact; infinite without a path
  int32_t hop_count;
  int32_t origin; // the previous vertex or, with `keeps_origin`, that of the source; the lowest among equal paths
} Distance;

typedef struct {
  bool is_intact;    // ignores faults
  bool is_core_only; // does not enter pendant trees
  bool keeps_origin;
  // Optional, with `is_core_only`: the distances to one target, by `core_index`. Only shortest paths to it are visited.
  const Distance *target_distances;
} SearchOptions;

typedef struct {
  Distance distance;
  HeapEntry entry;
} SearchLabel;

typedef struct {
  Arena *arena;
  const RouteGraph *graph;
  SearchOptions options;
  SearchLabel *labels; // by vertex
  LIST(int32_t) labelled_vertices;
  Heap frontier;
  int32_t unexpanded_vertex;
  // Each mesh lists, from the index `first_vertex` on, the members that none of its links has reached yet.
  int32_t *unreached_members;
  int32_t *unreached_counts; // by mesh; -1 until the search enters it
  LIST(int32_t) entered_meshes;
} GraphSearch;

void graph_search_create(GraphSearch *search, Arena *arena, const RouteGraph *graph);
// Discards the previous search.
void graph_search_begin(GraphSearch *search, SearchOptions options);
void graph_search_add_source(GraphSearch *search, int32_t vertex, Distance distance);
// Returns the nearest vertex that it has not yet returned, whose distance is then final, or NO_VERTEX.
int32_t graph_search_next(GraphSearch *search);

static inline Distance graph_search_get_distance(const GraphSearch *search, int32_t vertex) {
  return search->labels[vertex].distance;
}
