// Pareto fronts of servers, against a hand derivation.
#include "sim/reward/server_front.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

static void assert_front(ServerFront front, const int32_t *expected, int32_t expected_count) {
  assert_int_equal(front.count, expected_count);
  assert_memory_equal(front.nodes, expected, expected_count * sizeof *expected);
}

// In nJ/cycle, server 4 takes 9 at full speed and 0.25 at its lower level.
static void test_fronts_omit_dominated_servers(void **state) {
  const Scenario *scenario = read_scenario_string(*state,
                                                  "cells:\n"
                                                  "  edge:\n"
                                                  "    - {speed: 2 GHz, energy: 2 nJ/cycle}\n"
                                                  "    - {speed: 4 GHz, energy: 1 nJ/cycle, count: 2}\n"
                                                  "    - {speed: 1 GHz, energy: 3 nJ/cycle}\n"
                                                  "    - {speed: 3 GHz, capacitance: 1e-27, speed_levels: [0.5 GHz]}\n"
                                                  "    - {speed: 2 GHz, energy: 1 nJ/bit}\n"
                                                  "workloads: [{from: controller, task: {work: 1 MI}}]\n",
                                                  nullptr);
  assert_front(server_front_create(*state, scenario, FRONT_CHEAPEST, 0, 6), (int32_t[]){1, 4, 5}, 3);
  assert_front(server_front_create(*state, scenario, FRONT_COSTLIEST, 0, 6), (int32_t[]){3, 4, 5}, 3);
  assert_front(server_front_create(*state, scenario, FRONT_COSTLIEST, 0, 3), (int32_t[]){0}, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_fronts_omit_dominated_servers)};
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
