// Routes, nearest servers and pruned searches on random graphs with faults, against exhaustive answers.
#include "sim/estimate/tiers.h"
#include "sim/model/engine/state.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

constexpr int CELL_COUNT = 12;
constexpr int MAX_VERTEX_COUNT = 64;

static int draw_index(Random *random, int count) {
  return (int)gsl_rng_uniform_int(&random->gsl, count);
}

// Few distinct latencies, so that routes tie.
static const char *draw_link_keys(Arena *arena, Random *random) {
  int rate_mbps = 10 << draw_index(random, 4);
  return arena_printf(arena, "rate: %d Mbps, latency: %d ms", rate_mbps, draw_index(random, 4));
}

// Each cell hangs from a switch or an earlier cell. The switches form a ring with chords, or an implicit mesh.
static const char *draw_links(Arena *arena, Random *random, int switch_count, bool has_mesh) {
  const char *links = arena_printf(arena, "  - {among: s, layout: %s, %s}\n", has_mesh ? "mesh" : "ring",
                                   draw_link_keys(arena, random));
  for (int i = 0; i < CELL_COUNT + 3; i++) {
    int cell = i % CELL_COUNT;
    bool hangs_from_cell = cell && !draw_index(random, 3);
    int parent = draw_index(random, hangs_from_cell ? cell : switch_count);
    links = arena_printf(arena, "%s  - {between: [cell%d, %s%d], name: l%c, %s}\n", links, cell,
                         hangs_from_cell ? "cell" : "s", parent, 'a' + i, draw_link_keys(arena, random));
  }
  return links;
}

static const Scenario *draw_scenario(Arena *arena, Random *random, bool has_mesh, bool has_faults) {
  int switch_count = has_mesh ? 34 : 7;
  const char *faults =
      "faults: [{link: [la, ld, lm, s0, s3, s1-s2], mean_time_to_failure: 1 s, mean_time_to_repair: 0.5 s}]\n";
  const char *yaml = arena_printf(
      arena,
      "duration: 3 s\n"
      "cells:\n"
      "  - {count: 4, devices: {count: 2, speed: 1 GHz}, radio: {rate: 50 Mbps}}\n"
      "  - {count: 6, devices: {count: 2, speed: 1 GHz}, radio: {rate: 50 Mbps, latency: 1 ms}, edge: {speed: 2 GHz}}\n"
      "  - {count: 2, edge: {count: 2, speed: 3 GHz, sharing: fair}}\n"
      "switches: [{name: s, count: %d}]\n"
      "links:\n%s%s"
      "cloud: [{name: east, site: s2, speed: 2 GHz}, {name: west, site: s5, speed: 2 GHz}]\n"
      "workloads: [{arrivals: {poisson: 2/s}, task: {size: {exponential: 100 kB}, work: 0.4 Gcycles, result: 50 "
      "kB}}]\n",
      switch_count, draw_links(arena, random, switch_count, has_mesh), has_faults ? faults : "");
  return read_scenario_string(arena, yaml, nullptr);
}

typedef struct {
  double latency_s[MAX_VERTEX_COUNT][MAX_VERTEX_COUNT];
} LatencyTable;

// Floyd and Warshall's algorithm on the links that are up.
static void compute_latencies(const RouteGraph *graph, LatencyTable *table) {
  const NetworkGraph *spec = graph->spec;
  int count = spec->vertex_count;
  assert_true(count <= MAX_VERTEX_COUNT);
  for (int a = 0; a < count; a++)
    for (int b = 0; b < count; b++) {
      const Mesh *mesh = find_vertex_mesh(spec, a);
      bool is_meshed = mesh && mesh == find_vertex_mesh(spec, b) && !route_graph_is_mesh_link_down(graph, a, b);
      table->latency_s[a][b] = a == b ? 0 : is_meshed ? mesh->spec->latency_s : INFINITY;
    }
  for (int link = 0; link < spec->link_count; link++) {
    int a = spec->links[link].vertices[0], b = spec->links[link].vertices[1];
    if (!route_graph_is_link_down(graph, link))
      table->latency_s[a][b] = table->latency_s[b][a] = fmin(table->latency_s[a][b], spec->links[link].spec->latency_s);
  }
  for (int via = 0; via < count; via++)
    for (int a = 0; a < count; a++)
      for (int b = 0; b < count; b++)
        table->latency_s[a][b] =
            min_double(table->latency_s[a][b], table->latency_s[a][via] + table->latency_s[via][b]);
}

static void check_latencies(Sim *sim, const Task *task, const LatencyTable *table) {
  const Scenario *scenario = sim->scenario;
  int32_t source = task->job->source, vertex = get_node_vertex(scenario, source);
  double min_latency_s[TIER_COUNT] = {INFINITY, INFINITY, INFINITY};
  for (int32_t node = 0; node < scenario->server_count; node++) {
    double expected_s = table->latency_s[vertex][get_node_vertex(scenario, node)];
    Tier tier = get_node_tier(scenario, node);
    min_latency_s[tier] = fmin(min_latency_s[tier], expected_s);
    for (Direction direction = UP; direction <= DOWN; direction++) {
      Path path = direction == UP ? sim_get_path(sim, source, node) : sim_get_path(sim, node, source);
      assert_near(path.rate_bps > 0 ? path.latency_s - scenario->cells[vertex].radio->latency_s : INFINITY, expected_s,
                  1e-12);
    }
  }
  for (Tier tier = TIER_EDGE; tier <= TIER_CLOUD; tier++)
    assert_near(table->latency_s[vertex][get_node_vertex(scenario, sim_find_node_on_tier(sim, task, tier))],
                min_latency_s[tier], 1e-12);
}

static void check_searches(Sim *sim, const Task *task) {
  double min_s = estimate_finish_s(sim, task, task->job->source), min_edge_s = INFINITY;
  for (int32_t node = 0; node < sim->scenario->server_count; node++) {
    double finish_s = estimate_finish_s(sim, task, node);
    min_s = fmin(min_s, finish_s);
    if (node < sim->scenario->edge_count) min_edge_s = fmin(min_edge_s, finish_s);
  }
  assert_near(estimate_finish_s(sim, task, find_earliest_finish_node(sim, task)), min_s, 1e-9);
  assert_near(estimate_finish_s(sim, task, find_tier_node(sim, task, TIER_EDGE, EDGE_SCOPE_REACHABLE)), min_edge_s,
              1e-9);
}

static void test_routes_and_searches_match_exhaustive_answers(void **state) {
  LatencyTable *table = NEW(*state, LatencyTable, 1);
  int decision_count = 0;
  for (uint64_t seed = 0; seed < 24; seed++) {
    Random random;
    random_seed(&random, seed);
    Sim *sim = sim_create(*state, draw_scenario(*state, &random, seed % 3 == 0, seed % 2), (SimOptions){});
    sim_begin_episode(sim, (EpisodeSeed){.seed = seed}, (Observer){});
    const RouteGraph *graph = &sim->network.router.graph;
    int32_t generation = -1;
    for (Decision decision; sim_next(sim, &decision); decision_count++) {
      if (generation != graph->generation) compute_latencies(graph, table);
      generation = graph->generation;
      check_latencies(sim, decision.task, table);
      check_searches(sim, decision.task);
      sim_assign_whole(sim, decision.task, draw_index(&random, sim->scenario->server_count));
    }
  }
  assert_true(decision_count > 2000);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_routes_and_searches_match_exhaustive_answers)};
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
