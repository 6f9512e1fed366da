// Routes mean demand from every vertex to the nearest servers of a tier, for the offered load.
#pragma once

#include "sim/core/map.h"
#include "sim/scenario/scenario.h"

typedef struct {
  double cycles;
  double bits[2]; // by Direction: toward the servers, and back
} VertexDemand;

static inline void add_vertex_demand(VertexDemand *sum, const VertexDemand *part, double share) {
  sum->cycles += share * part->cycles;
  for (Direction direction = UP; direction <= DOWN; direction++) sum->bits[direction] += share * part->bits[direction];
}

typedef struct {
  LinkId id;
  double bits[2]; // by Direction of the link
} LinkDemand;

// The wired links that carry demand, in order of first use.
typedef struct {
  Arena *arena;
  LIST(LinkDemand) links;
  Map index_by_id;
} LinkDemands;

typedef struct RouteForest RouteForest;

// Finds the router's path from the nearest servers of `tier` to each vertex, in O(links × log vertices) time. Both
// directions use it, although the router may take another path of equal length toward the servers.
RouteForest *route_forest_create(Arena *arena, const Scenario *scenario, Tier tier);
bool route_forest_contains(const RouteForest *forest, int32_t vertex);
// Moves `demands`, which is indexed by vertex, to the vertices with servers, and adds its bits to the links on the way.
// Demand that is equally near to several of them is divided, as the least loaded one would be chosen.
void route_forest_propagate(RouteForest *forest, VertexDemand *demands, LinkDemands *links);
