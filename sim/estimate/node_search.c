#include "sim/estimate/node_search.h"

#include "sim/core/min_max.h"
#include "sim/model/engine/route_view.h"

#include <math.h>

// Lower bounds for the edge servers at vertices other than those of the task's source and inputs. A server at a wired
// latency d from `origin` starts after max(start_s, origin_start_s + d), and its result takes `return_s`, or
// origin_return_s + d if that is longer. A term that does not depend on d is minus infinity.
typedef struct {
  int32_t origin; // NO_VERTEX if nothing depends on d
  double start_s, origin_start_s;
  double return_s, origin_return_s;
} RemoteBound;

// After this many remote servers have passed the general bounds, tighter ones are worth two forecasts.
constexpr int MAX_LOOSE_VISITS = 2;

// A remote server that the bounds have not excluded, and that awaits its evaluation.
typedef struct {
  double min_finish_s, node_start_s, run_s;
  double start_s, return_s; // the arguments of `evaluate`
  int32_t node;
} DeferredServer;

constexpr int MAX_DEFERRED_SERVERS = 12;

typedef struct {
  NodeSearch *search;
  const Scenario *scenario;
  int32_t source_vertex; // NO_VERTEX for the controller
  bool is_connected_only;
  int32_t near_vertices[MAX_BOUNDED_INPUTS + 1]; // those to which the bounds do not apply
  int near_count;
  int remote_visit_count;
  // Set after MAX_LOOSE_VISITS: the least times for the input and the result over idle wired links.
  double idle_start_s, idle_return_s;
  // Forecasts are costly, so servers are evaluated in the order of their bounds. The last has the lowest.
  DeferredServer *deferred; // of MAX_DEFERRED_SERVERS
  int deferred_count;
} EdgeScan;

static void offer_node(NodeSearch *search, int32_t node, double min_start_s, double min_return_s) {
  double time_s = search->evaluate(search, node, min_start_s, min_return_s);
  if (!node_search_may_win(search, node, time_s)) return;
  search->best_node = node;
  search->best_s = time_s;
}

void node_search_visit(NodeSearch *search, int32_t node) {
  offer_node(search, node, search->now_s, 0);
}

static void visit_if_usable(NodeSearch *search, int32_t node) {
  if (node != search->best_node && sim_is_usable(search->sim, search->task, node)) node_search_visit(search, node);
}

static int32_t get_current_vertex(Sim *sim, const Scenario *scenario, int32_t node) {
  if (node == CONTROLLER) return NO_VERTEX;
  return node < scenario->server_count ? get_node_vertex(scenario, node)
                                       : scenario->cells[sim_get_cell(sim, node)].vertex;
}

static bool is_near_vertex(const EdgeScan *scan, int32_t vertex) {
  for (int i = 0; i < scan->near_count; i++)
    if (scan->near_vertices[i] == vertex) return true;
  return false;
}

static bool is_in_scope(const EdgeScan *scan, int32_t vertex) {
  return !scan->is_connected_only || scan->source_vertex == NO_VERTEX ||
         sim_are_vertices_connected(scan->search->sim, scan->source_vertex, vertex);
}

static void visit_near_vertex(EdgeScan *scan, int32_t vertex) {
  if (vertex == NO_VERTEX || is_near_vertex(scan, vertex)) return;
  scan->near_vertices[scan->near_count++] = vertex;
  Sim *sim = scan->search->sim;
  if (!is_in_scope(scan, vertex)) return;
  for (int32_t node = sim_get_first_edge_at(sim, vertex); node >= 0; node = sim_get_next_edge_at(sim, node))
    visit_if_usable(scan->search, node);
}

// A transfer between `node` and a remote server takes at least `without_wire_s` plus `wire_latency_s`.
typedef struct {
  double without_wire_s, wire_latency_s;
} TransferBound;

static TransferBound bound_transfer(const EdgeScan *scan, int32_t node, Direction direction, double bits,
                                    bool includes_uplinks) {
  Sim *sim = scan->search->sim;
  int32_t vertex = get_current_vertex(sim, scan->scenario, node);
  Path hop = sim_get_best_hop(sim, vertex, includes_uplinks || vertex == scan->scenario->graph.cloud_vertex);
  RadioEstimate estimate = !scan->search->has_shared_rates ? RADIO_UNSHARED
                           : includes_uplinks              ? RADIO_SHARED
                                                           : RADIO_SHARED_WITHOUT_UPLINKS;
  Path radio = node < scan->scenario->server_count ? (Path){.rate_bps = INFINITY}
                                                   : sim_get_radio_path(sim, node, direction, estimate);
  if (hop.rate_bps <= 0 || radio.rate_bps <= 0) return (TransferBound){};
  return (TransferBound){bits / min_double(radio.rate_bps, hop.rate_bps) + radio.latency_s, hop.latency_s};
}

// The origin is the vertex of the input that would arrive last.
static void include_input(const EdgeScan *scan, RemoteBound *bound, TaskInput input, bool includes_uplinks) {
  bound->start_s = max_double(bound->start_s, input.ready_s);
  if (input.bits <= 0 || input.node == CONTROLLER) return;
  TransferBound transfer = bound_transfer(scan, input.node, UP, input.bits, includes_uplinks);
  int32_t vertex = get_current_vertex(scan->search->sim, scan->scenario, input.node);
  double sent_s = input.ready_s + transfer.without_wire_s;
  bound->start_s = max_double(bound->start_s, sent_s + transfer.wire_latency_s);
  if (sent_s <= bound->origin_start_s || vertex == scan->scenario->graph.cloud_vertex) return;
  bound->origin = vertex;
  bound->origin_start_s = sent_s;
}

static RemoteBound compute_remote_bound(const EdgeScan *scan) {
  const NodeSearch *search = scan->search;
  const Task *task = search->task;
  int32_t source = task->job->source;
  bool has_components = sim_has_separate_components(search->sim);
  bool includes_uplinks = has_components && (!scan->is_connected_only || search->input_count || source == CONTROLLER);
  RemoteBound bound = {NO_VERTEX, search->now_s, -INFINITY, search->min_after_s, -INFINITY};
  include_input(scan, &bound, (TaskInput){source, search->now_s, task->size_bits}, includes_uplinks);
  for (int i = 0; i < search->input_count; i++) include_input(scan, &bound, search->inputs[i], includes_uplinks);
  if (task->result_bits > 0 && source != CONTROLLER && !search->ignores_return) {
    TransferBound transfer = bound_transfer(scan, source, DOWN, task->result_bits, includes_uplinks);
    bound.return_s = transfer.without_wire_s + transfer.wire_latency_s;
    if (bound.origin == NO_VERTEX) bound.origin = scan->source_vertex;
    if (bound.origin == scan->source_vertex) bound.origin_return_s = transfer.without_wire_s;
  }
  if (includes_uplinks) bound = (RemoteBound){NO_VERTEX, bound.start_s, -INFINITY, bound.return_s, -INFINITY};
  return bound;
}

// `local_server` is in the cell of the task's device.
static double bound_idle_transfer_s(const EdgeScan *scan, int32_t local_server, Direction direction, double bits) {
  if (bits <= 0) return 0;
  Sim *sim = scan->search->sim;
  int32_t device = scan->search->task->job->source;
  Path radio = direction == UP ? estimate_shared_path(sim, device, local_server)
                               : estimate_shared_path(sim, local_server, device);
  Path hop = sim_get_best_hop(sim, scan->source_vertex, true);
  return radio.rate_bps > 0 ? bits / min_double(radio.rate_bps, hop.rate_bps) + radio.latency_s + hop.latency_s : 0;
}

// Over idle wired links, a transfer is no faster than one to the device's own cell. Over others it may be, if it slows
// a transfer that shares its airtime.
static bool is_excluded_by_idle_path(EdgeScan *scan, int32_t node, int32_t vertex, double start_s, double run_s) {
  NodeSearch *search = scan->search;
  const Task *task = search->task;
  if (!search->has_shared_rates || scan->source_vertex == NO_VERTEX || scan->remote_visit_count++ < MAX_LOOSE_VISITS)
    return false;
  const CellSpec *cell = &scan->scenario->cells[sim_get_cell(search->sim, task->job->source)];
  if (scan->remote_visit_count == MAX_LOOSE_VISITS + 1 && cell->server_count) {
    scan->idle_start_s = bound_idle_transfer_s(scan, cell->first_server, UP, task->size_bits);
    scan->idle_return_s = bound_idle_transfer_s(scan, cell->first_server, DOWN, task->result_bits);
  }
  return !node_search_may_win(search, node, max_double(start_s, scan->idle_start_s) + run_s + scan->idle_return_s) &&
         sim_are_vertices_connected(search->sim, scan->source_vertex, vertex) &&
         sim_is_wired_path_idle(search->sim, scan->source_vertex, vertex);
}

// The first server from `node` on whose load does not exclude it. The other arguments are lower bounds.
static int32_t skip_loaded_servers(NodeSearch *search, int32_t node, int32_t end, double start_s, double run_s,
                                   double return_s) {
  if ((!search->has_shared_rates && !search->skip_servers) || search->best_node == NO_NODE) return node;
  bool may_win_tie = search->best_node != search->preferred_node &&
                     (node < search->best_node || (search->preferred_node >= node && search->preferred_node < end));
  // Half of the tolerance covers the rounding errors of the index.
  double tolerance_s = search->best_s * search->relative_tolerance + search->absolute_tolerance_s;
  double max_finish_s = search->best_s + (may_win_tie ? 1.5 : -0.5) * tolerance_s - return_s;
  if (!isfinite(max_finish_s)) return node;
  if (search->skip_servers) return search->skip_servers(search, node, end, start_s, max_finish_s - run_s, run_s);
  return sim_skip_loaded_servers(search->sim, search->task, node, end, max_finish_s - run_s,
                                 run_s > 0 ? (max_finish_s - start_s) / run_s : INFINITY);
}

static void evaluate_remote_server(EdgeScan *scan, const DeferredServer *server) {
  NodeSearch *search = scan->search;
  int32_t node = server->node, vertex = get_node_vertex(scan->scenario, node);
  if (node != search->best_node && node_search_may_win(search, node, server->min_finish_s) &&
      !is_near_vertex(scan, vertex) &&
      !is_excluded_by_idle_path(scan, node, vertex, server->node_start_s, server->run_s) && is_in_scope(scan, vertex) &&
      sim_is_usable(search->sim, search->task, node))
    offer_node(search, node, server->start_s, server->return_s);
}

// Evaluates those whose bound is at most `max_s`.
static void evaluate_deferred_servers(EdgeScan *scan, double max_s) {
  while (scan->deferred_count && scan->deferred[scan->deferred_count - 1].min_finish_s <= max_s)
    evaluate_remote_server(scan, &scan->deferred[--scan->deferred_count]);
}

static void defer_server(EdgeScan *scan, DeferredServer server) {
  int index = scan->deferred_count++;
  for (; index && scan->deferred[index - 1].min_finish_s <= server.min_finish_s; index--)
    scan->deferred[index] = scan->deferred[index - 1];
  scan->deferred[index] = server;
  if (scan->deferred_count == MAX_DEFERRED_SERVERS) evaluate_deferred_servers(scan, INFINITY);
}

static DeferredServer bound_server(const EdgeScan *scan, int32_t node, double start_s, double return_s) {
  const NodeSearch *search = scan->search;
  LoadBound load =
      search->has_shared_rates ? sim_bound_server_load(search->sim, search->task, node) : (LoadBound){0, 1};
  double run_s = estimate_run_time_s(scan->scenario, search->task, node) * load.slowdown;
  double node_start_s = max_double(start_s, load.wait_s);
  return (DeferredServer){node_start_s + run_s + return_s, node_start_s, run_s, start_s, return_s, node};
}

// Returns false if no server at this latency or beyond can win.
static bool visit_run(EdgeScan *scan, const RemoteBound *bound, ServerRun run, double min_run_s) {
  NodeSearch *search = scan->search;
  double start_s = max_double(bound->start_s, bound->origin_start_s + run.latency_s);
  double return_s = max_double(bound->return_s, bound->origin_return_s + run.latency_s);
  double min_s = start_s + min_run_s + return_s;
  evaluate_deferred_servers(scan, min_s);
  if (!node_search_may_win(search, 0, min_s)) return false;
  int32_t lightest = search->has_shared_rates
                         ? sim_find_lightest_server(search->sim, search->task, run.first_node, run.end_node, start_s)
                         : NO_NODE;
  if (lightest != NO_NODE)
    evaluate_remote_server(scan, (DeferredServer[]){bound_server(scan, lightest, start_s, return_s)});
  for (int32_t node = run.first_node; node < run.end_node && node_search_may_win(search, node, min_s); node++) {
    node = skip_loaded_servers(search, node, run.end_node, start_s, min_run_s, return_s);
    if (node == run.end_node) break;
    DeferredServer server = bound_server(scan, node, start_s, return_s);
    if (node == lightest || !node_search_may_win(search, node, server.min_finish_s)) continue;
    if (search->has_shared_rates && server.min_finish_s > min_s)
      defer_server(scan, server);
    else
      evaluate_remote_server(scan, &server);
  }
  return true;
}

static void visit_edges(NodeSearch *search, bool is_connected_only) {
  Sim *sim = search->sim;
  const Scenario *scenario = sim_get_scenario(sim);
  if (!scenario->edge_count) return;
  DeferredServer deferred[MAX_DEFERRED_SERVERS];
  EdgeScan scan = {.search = search,
                   .deferred = deferred,
                   .scenario = scenario,
                   .source_vertex = get_current_vertex(sim, scenario, search->task->job->source),
                   .is_connected_only = is_connected_only};
  visit_near_vertex(&scan, scan.source_vertex);
  for (int i = 0; i < search->input_count; i++)
    if (search->inputs[i].bits > 0) visit_near_vertex(&scan, get_current_vertex(sim, scenario, search->inputs[i].node));
  RemoteBound bound = compute_remote_bound(&scan);
  double min_run_s =
      !task_has_pin_or_times(search->task) ? estimate_run_time_s(scenario, search->task, sim_get_fastest_edge(sim)) : 0;
  if (bound.origin == NO_VERTEX) {
    visit_run(&scan, &bound, (ServerRun){0, scenario->edge_count, 0}, min_run_s);
  } else if (node_search_may_win(search, 0, bound.start_s + min_run_s + bound.return_s)) {
    ServerCursor cursor = {.vertex = bound.origin};
    for (ServerRun run; sim_next_server_run(sim, &cursor, &run) && visit_run(&scan, &bound, run, min_run_s);) continue;
  }
  evaluate_deferred_servers(&scan, INFINITY);
}

void node_search_visit_connected_edges(NodeSearch *search) {
  visit_edges(search, true);
}

void node_search_visit_candidates(NodeSearch *search) {
  const Scenario *scenario = sim_get_scenario(search->sim);
  int32_t source = search->task->job->source;
  if (source != CONTROLLER) visit_if_usable(search, source);
  for (int32_t node = scenario->edge_count; node < scenario->server_count; node++) visit_if_usable(search, node);
  visit_edges(search, false);
  if (search->best_node != NO_NODE) return;
  int32_t count = 0;
  const int32_t *candidates = sim_list_candidates(search->sim, search->task, &count);
  for (int32_t i = 0; i < count; i++) node_search_visit(search, candidates[i]);
}
