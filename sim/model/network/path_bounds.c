#include "sim/model/network/path_bounds.h"

#include "sim/core/min_max.h"

#include <math.h>

static constexpr Path NO_HOP = {0, INFINITY, INFINITY, {}};

static Path get_peak_path(const LinkSpec *link) {
  return (Path){max_double(link->rate_bps[UP], link->rate_bps[DOWN]), link->latency_s, link->energy_j_per_bit, {}};
}

static Path select_best_fields(Path path, Path other) {
  return (Path){max_double(path.rate_bps, other.rate_bps),
                min_double(path.latency_s, other.latency_s),
                min_double(path.energy_j_per_bit, other.energy_j_per_bit),
                {}};
}

static Path compute_best_hop(Network *network, int32_t vertex, bool includes_uplinks) {
  const NetworkGraph *graph = &network->scenario->graph;
  int32_t mesh = network->router.graph.vertices[vertex].mesh;
  Path best = mesh == NO_MESH ? NO_HOP : get_peak_path(graph->meshes[mesh].spec);
  for (int32_t i = graph->first_arc[vertex]; i < graph->first_arc[vertex + 1]; i++) {
    Path hop = get_peak_path(graph->links[graph->arcs[i].link].spec);
    if (graph->arcs[i].target == graph->cloud_vertex) {
      if (!includes_uplinks) continue;
      // No edge server is at the cloud vertex, so another uplink follows.
      Path next = path_bounds_get_best_hop(network, graph->cloud_vertex, true);
      hop = (Path){min_double(hop.rate_bps, next.rate_bps),
                   hop.latency_s + next.latency_s,
                   hop.energy_j_per_bit + next.energy_j_per_bit,
                   {}};
    }
    best = select_best_fields(best, hop);
  }
  return best;
}

Path path_bounds_get_best_hop(Network *network, int32_t vertex, bool includes_uplinks) {
  Path **best_hops = &network->best_hops[includes_uplinks];
  if (!*best_hops) *best_hops = NEW(network->arena, Path, network->scenario->graph.vertex_count);
  Path *best = &(*best_hops)[vertex];
  if (best->rate_bps == 0 && best->latency_s == 0) *best = compute_best_hop(network, vertex, includes_uplinks);
  return *best;
}

// The capacity of its own link that each transfer of the hop's route gets at least, unless that link limits it: its
// other links give it an equal share, even with the new transfer.
static double compute_guaranteed_level(const Hop *hop, bool may_use_uplinks) {
  const Route *route = hop->route;
  double rate_bps = INFINITY;
  for (const Hop *other = route->hops; other < route->hops + route->constraint_count; other++) {
    const Link *link = other->link;
    int32_t count = link->transfer_count + (may_use_uplinks || !link->is_uplink);
    if (other != hop) rate_bps = min_double(rate_bps, other->weight * link->capacity / (link->is_shared ? count : 1));
  }
  return rate_bps / hop->weight;
}

// Water-filling, in which each transfer is limited to its guaranteed level.
double path_bounds_compute_shared_rate_bps(const Link *link, double weight, bool may_use_uplinks) {
  if (!link_is_contended(link)) return link->capacity * weight;
  double level = link->capacity / (link->transfer_count + 1);
  // Without couplings, every route on the link has no other hop.
  for (double previous_level = 0; link->load && level > previous_level;) {
    double spare = link->capacity, unlimited_count = 1;
    for (const Hop *hop = link->active_hops; hop; hop = hop->next) {
      double guaranteed_level = compute_guaranteed_level(hop, may_use_uplinks);
      if (guaranteed_level < level)
        spare -= hop->route->transfer_count * guaranteed_level;
      else
        unlimited_count += hop->route->transfer_count;
    }
    previous_level = level;
    level = max_double(level, spare / unlimited_count);
  }
  return level * weight;
}
