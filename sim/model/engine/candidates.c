// The nodes on which a task may run.
#include "sim/model/compute/server_index.h"
#include "sim/model/engine/services.h"
#include "sim/model/engine/state.h"
#include "sim/model/network/routes.h"

#include <math.h>

[[gnu::noinline]] static bool is_reachable(Sim *sim, int32_t from, int32_t to) {
  Network *network = &sim->network;
  return are_nodes_colocated(sim->scenario, from, to) ||
         routes_are_connected(network, network_get_endpoint(network, from), network_get_endpoint(network, to), false);
}

[[gnu::noinline]] static bool meets_requirements(const Sim *sim, const Task *task, int32_t node) {
  const TaskSpec *spec = task->spec;
  if (spec && !target_contains(sim->scenario, spec->pin, node)) return false;
  if (spec && spec->time_count && task_get_run_time_s(sim->scenario, task, node) == INFINITY) return false;
  return !task->request || services_allow_node(sim, task->request, node);
}

bool sim_is_allowed(const Sim *sim, const Task *task, int32_t node) {
  const Job *job = task->job;
  const TaskSpec *spec = task->spec;
  if (is_device(sim, node) && (node != job->source || !node_has_processor(sim->scenario, node))) return false;
  if (UNLIKELY(task->request || (spec && (spec->pin.kind != TARGET_ANY || spec->time_count))) &&
      !meets_requirements(sim, task, node))
    return false;
  if (job->source == CONTROLLER || job->source == node) return true;
  return routes_are_connected_intact(&sim->network, network_get_endpoint(&sim->network, job->source),
                                     network_get_endpoint(&sim->network, node));
}

[[gnu::noinline]] static bool is_reachable_from_predecessors(Sim *sim, const Task *task, int32_t node) {
  const Job *job = task->job;
  const Graph *graph = job->graph;
  for (int32_t i = graph->first_in[task->index]; i < graph->first_in[task->index + 1]; i++) {
    int32_t edge = graph->incoming[i];
    const Task *predecessor = &job->tasks[graph->edges[edge].from];
    if (job->edge_bits[edge] > 0 && predecessor->placed && !is_reachable(sim, predecessor->parts->node, node))
      return false;
  }
  return true;
}

bool sim_is_usable(Sim *sim, const Task *task, int32_t node) {
  const Job *job = task->job;
  if (!sim_is_allowed(sim, task, node) || !sim_node_is_up(sim, node)) return false;
  if (task->request && !services_fit_cache(sim, task->request, node)) return false;
  if (sim->network.can_change && job->source != node) {
    const Device *device = radio_get_device(&sim->radio, job->source);
    if ((device && !device->in_coverage) || !is_reachable(sim, job->source, node)) return false;
  }
  return job->task_count == 1 || is_reachable_from_predecessors(sim, task, node);
}

static bool is_eligible(Sim *sim, const Task *task, int32_t node, bool must_be_usable) {
  return must_be_usable ? sim_is_usable(sim, task, node) : sim_is_allowed(sim, task, node);
}

static int32_t list_candidates(Sim *sim, const Task *task, bool must_be_usable) {
  int32_t count = 0, source = task->job->source;
  if (source != CONTROLLER && is_eligible(sim, task, source, must_be_usable)) sim->candidates[count++] = source;
  for (int32_t node = 0; node < sim->scenario->server_count; node++)
    if (is_eligible(sim, task, node, must_be_usable)) sim->candidates[count++] = node;
  return count;
}

const int32_t *sim_list_candidates(Sim *sim, const Task *task, int32_t *count) {
  *count = list_candidates(sim, task, true);
  if (!*count) *count = list_candidates(sim, task, false);
  if (*count) return sim->candidates;
  Name buffer;
  const Job *job = task->job;
  raise_input_error(
      task->spec ? (InputLocation){job->graph->file, task->spec->line} : job->workload->location,
      "%s reaches no node that may run task '%s'; add a server or a link to one, or change the task's pin or times",
      format_node_name(sim->scenario, job->source).text, get_task_name(task, &buffer));
}

// Loads that differ by rounding alone are a tie.
static double get_load_tolerance_s(const Sim *sim, double load_s) {
  return 1e-12 * load_s + 4 * TIME_TOLERANCE * sim->clock.now_s;
}

static bool is_lower_load(const Sim *sim, double load_s, double other_load_s) {
  return load_s + get_load_tolerance_s(sim, load_s) < other_load_s;
}

// What a scan for the least load may skip.
typedef struct {
  const KineticTree *index; // NULL to skip nothing
  double min_s, max_s;      // no load is below the first, and none above the second can affect the result
} LoadBounds;

// Ties are not transitive, so a chain of them can reach one tolerance higher for each server.
static LoadBounds bound_least_load(Sim *sim, const Task *task, int32_t first, int32_t end) {
  const KineticTree *index = server_index_get(&sim->compute, sim->delayed_loads, INDEX_LOAD);
  double min_s = kinetic_tree_get_min(index, first, end);
  int32_t node = kinetic_tree_find_next(index, first, end, min_s);
  double load_s = node < end && sim_is_usable(sim, task, node) ? sim_get_load_s(sim, node) : INFINITY;
  return (LoadBounds){index, max_double(0, min_s), load_s + 2.0 * (end - first) * get_load_tolerance_s(sim, load_s)};
}

[[gnu::noinline]] static int32_t scan_for_least_loaded(Sim *sim, const Task *task, int32_t first, int32_t end,
                                                       bool must_be_usable) {
  LoadBounds bounds =
      must_be_usable && end - first >= MIN_INDEXED_SERVERS ? bound_least_load(sim, task, first, end) : (LoadBounds){};
  int32_t best = NO_NODE;
  double best_s = INFINITY;
  for (int32_t node = first; node < end && is_lower_load(sim, bounds.min_s, best_s); node++) {
    if (bounds.index) node = kinetic_tree_find_next(bounds.index, node, end, min_double(bounds.max_s, best_s));
    if (node == end) break;
    double load_s = sim_get_load_s(sim, node);
    if (!is_lower_load(sim, load_s, best_s) || !is_eligible(sim, task, node, must_be_usable)) continue;
    best = node;
    best_s = load_s;
  }
  return best;
}

static int32_t find_least_loaded(Sim *sim, const Task *task, int32_t first, int32_t end, bool must_be_usable) {
  if (end - first != 1) return scan_for_least_loaded(sim, task, first, end, must_be_usable);
  return is_eligible(sim, task, first, must_be_usable) ? first : NO_NODE;
}

int32_t sim_find_least_loaded_edge(Sim *sim, const Task *task) {
  return find_least_loaded(sim, task, 0, sim->scenario->edge_count, true);
}

static int32_t find_least_loaded_in_cell(Sim *sim, const Task *task, int32_t cell, bool must_be_usable) {
  const CellSpec *spec = &sim->scenario->cells[cell];
  return find_least_loaded(sim, task, spec->first_server, spec->first_server + spec->server_count, must_be_usable);
}

static int32_t find_least_loaded_listed(Sim *sim, const Task *task, ServerList servers, bool must_be_usable) {
  int32_t best = NO_NODE;
  double best_s = INFINITY;
  for (int32_t i = 0; i < servers.count && is_lower_load(sim, 0, best_s); i++) {
    double load_s = sim_get_load_s(sim, servers.nodes[i]);
    if (!is_lower_load(sim, load_s, best_s) || !is_eligible(sim, task, servers.nodes[i], must_be_usable)) continue;
    best = servers.nodes[i];
    best_s = load_s;
  }
  return best;
}

static Distance measure_path(Router *router, Connectivity *connectivity, int32_t from, int32_t to) {
  router_find_path(router, connectivity, from, to);
  Distance distance = {.hop_count = router->path.count};
  for (int32_t i = 0; i < router->path.count; i++)
    distance.latency_ps += get_latency_ps(get_hop_spec(&router->graph, router->path.items[i]));
  return distance;
}

// Measures the path to each eligible server. It is needed only if none of the nearest is eligible.
static int32_t scan_for_nearest(Sim *sim, const Task *task, const NearestServers *servers, int32_t vertex,
                                bool must_be_usable) {
  Router *router = &sim->network.router;
  Connectivity *connectivity = routes_get_connectivity(&sim->network, !must_be_usable);
  int32_t best = NO_NODE;
  Distance best_distance = {.latency_ps = INFINITY};
  for (int32_t node = servers->first_node; node < servers->end_node; node++) {
    if (!is_eligible(sim, task, node, must_be_usable)) continue;
    Distance distance = measure_path(router, connectivity, vertex, get_node_vertex(sim->scenario, node));
    if (distance.latency_ps > best_distance.latency_ps) continue;
    if (best != NO_NODE && distance.latency_ps == best_distance.latency_ps) {
      bool compares_hops = router->graph.has_only_mec_links && sim_get_cell(sim, node) != sim_get_cell(sim, best);
      if (compares_hops ? distance.hop_count >= best_distance.hop_count
                        : !is_lower_load(sim, sim_get_load_s(sim, node), sim_get_load_s(sim, best)))
        continue;
    }
    best = node;
    best_distance = distance;
  }
  return best;
}

// The least loaded of the eligible servers that have the least latency from `cell`.
[[gnu::noinline]] static int32_t find_nearest(Sim *sim, const Task *task, NearestServers *servers, int32_t cell,
                                              bool must_be_usable) {
  Connectivity *connectivity = routes_get_connectivity(&sim->network, !must_be_usable);
  int32_t vertex = sim->scenario->cells[cell].vertex, best = NO_NODE;
  if (sim->network.router.graph.has_only_mec_links) {
    int32_t node = nearest_servers_get_distance(servers, connectivity, vertex).origin;
    if (node >= 0) best = find_least_loaded_in_cell(sim, task, sim_get_cell(sim, node), must_be_usable);
  } else {
    best = find_least_loaded_listed(sim, task, nearest_servers_list(servers, connectivity, vertex), must_be_usable);
  }
  return best != NO_NODE ? best : scan_for_nearest(sim, task, servers, vertex, must_be_usable);
}

static int32_t find_on_tier(Sim *sim, const Task *task, Tier tier, bool must_be_usable) {
  Network *network = &sim->network;
  int32_t source = task->job->source;
  if (tier == TIER_LOCAL) return source != CONTROLLER && sim_is_allowed(sim, task, source) ? source : NO_NODE;
  NearestServers *servers = tier == TIER_CLOUD ? &network->nearest_clouds : &network->nearest_edges;
  bool has_one_site =
      tier == TIER_CLOUD && (network->cloud_group_nodes.count < 2 || network->router.graph.has_only_mec_links);
  if (source == CONTROLLER || has_one_site)
    return find_least_loaded(sim, task, servers->first_node, servers->end_node, must_be_usable);
  const Device *device = radio_get_device(&sim->radio, source);
  if (must_be_usable && device && !device->in_coverage) return NO_NODE;
  int32_t cell = sim_get_cell(sim, source);
  int32_t own = tier == TIER_EDGE ? find_least_loaded_in_cell(sim, task, cell, must_be_usable) : NO_NODE;
  return own != NO_NODE ? own : find_nearest(sim, task, servers, cell, must_be_usable);
}

int32_t sim_find_node_on_tier(Sim *sim, const Task *task, Tier tier) {
  int32_t node = find_on_tier(sim, task, tier, true);
  return node != NO_NODE ? node : find_on_tier(sim, task, tier, false);
}

static bool cell_has_tier(Sim *sim, int32_t cell, Tier tier) {
  Network *network = &sim->network;
  const CellSpec *spec = &sim->scenario->cells[cell];
  NearestServers *servers = tier == TIER_CLOUD ? &network->nearest_clouds : &network->nearest_edges;
  if (!spec->radio) return false;
  if (tier == TIER_EDGE && spec->server_count) return true;
  if (nearest_servers_get_distance(servers, &network->router.intact, spec->vertex).origin >= 0) return true;
  for (int32_t node = servers->first_node; node < servers->end_node; node++)
    if (routes_are_connected_intact(network, (Endpoint){cell, true}, network_get_endpoint(network, node))) return true;
  return false;
}

bool sim_source_has_tier(Sim *sim, int32_t source, Tier tier) {
  const Scenario *scenario = sim->scenario;
  if (tier == TIER_LOCAL) return node_has_processor(scenario, source);
  if (tier == TIER_EDGE ? !scenario->edge_count : scenario->server_count == scenario->edge_count) return false;
  if (source == CONTROLLER) return true;
  if (scenario->nodes[source].cell != NO_CELL) return cell_has_tier(sim, scenario->nodes[source].cell, tier);
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    if (cell_has_tier(sim, cell, tier)) return true;
  return false;
}
