// The routes of the offered load against the router's, on random graphs with many equal paths.
#include "sim/model/network/nearest_servers.h"
#include "sim/model/network/route_forest.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

constexpr int CELL_COUNT = 16;

// A ring with chords. Three cells have servers, and three others have uplinks.
static const Scenario *create_scenario(Arena *arena, Random *random) {
  const char *cells = "", *pairs = "";
  for (int cell = 0; cell < CELL_COUNT; cell++) {
    const char *keys = cell % 7 == 0 ? ", edge: {speed: 1 GHz}" : cell % 6 == 3 ? ", uplink: {rate: 1 Gbps}" : "";
    cells = arena_printf(arena, "%s{radio: {rate: 1 Gbps}%s}, ", cells, keys);
    pairs = arena_printf(arena, "%s[cell%d, cell%d], ", pairs, cell, (cell + 1) % CELL_COUNT);
    int other = cell + 2 + (int)gsl_rng_uniform_int(&random->gsl, 30);
    if (other < CELL_COUNT - 1) pairs = arena_printf(arena, "%s[cell%d, cell%d], ", pairs, cell, other);
  }
  return read_scenario_string(
      arena,
      arena_printf(arena,
                   "cells: [%s]\nmec_links: {rate: 1 Gbps, latency: 1 ms, layout: [%s]}\n"
                   "cloud: {speed: 1 GHz}\nworkloads: [{from: controller, task: {work: 1 MI}}]\n",
                   cells, pairs),
      nullptr);
}

static void check_route(Arena *arena, Router *router, Tier tier, int32_t root, int32_t cell) {
  const Scenario *scenario = router->scenario;
  VertexDemand *demands = NEW(arena, VertexDemand, scenario->graph.vertex_count);
  demands[cell] = (VertexDemand){.cycles = 1, .bits[DOWN] = 1};
  LinkDemands links = {.arena = arena};
  route_forest_propagate(route_forest_create(arena, scenario, tier), demands, &links);
  assert_true(demands[root].cycles == 1);
  router_find_path(router, &router->intact, root, cell);
  assert_int_equal(links.links.count, router->path.count);
  for (int32_t i = 0; i < router->path.count; i++)
    assert_int_equal(links.links.items[i].id.index, router->path.items[router->path.count - 1 - i].link);
}

static void test_routes_are_those_of_the_router(void **state) {
  Random random;
  random_seed(&random, 1);
  for (int round = 0; round < 30; round++) {
    const Scenario *scenario = create_scenario(*state, &random);
    Router router;
    NearestServers edges;
    router_create(&router, *state, scenario);
    nearest_servers_create(&edges, &router, 0, scenario->edge_count);
    for (int32_t cell = 0; cell < CELL_COUNT; cell++) {
      int32_t server = nearest_servers_get_distance(&edges, &router.intact, cell).origin;
      check_route(*state, &router, TIER_EDGE, get_node_vertex(scenario, server), cell);
      check_route(*state, &router, TIER_CLOUD, scenario->graph.cloud_vertex, cell);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_routes_are_those_of_the_router)};
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
