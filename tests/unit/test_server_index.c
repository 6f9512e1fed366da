// The kinetic tree, and the searches that it speeds up, each against a scan of all servers.
#include "sim/core/kinetic_tree.h"
#include "sim/estimate/tiers.h"
#include "sim/model/engine/state.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

// All numbers are integers, so the comparisons are exact.
static void check_tree(Arena *arena, int32_t count, Random *random) {
  KineticTree tree = kinetic_tree_create(arena, count);
  double *values = NEW(arena, double, count), *falls = NEW(arena, double, count);
  for (int32_t i = 0; i < count; i++) values[i] = INFINITY;
  for (int now_s = 0; now_s < 3000; now_s++) {
    for (int32_t i = 0; i < count; i++) values[i] -= falls[i];
    int32_t index = (int32_t)gsl_rng_uniform_int(&random->gsl, count);
    values[index] = now_s % 7 ? (double)gsl_rng_uniform_int(&random->gsl, 200) : INFINITY;
    falls[index] = (double)gsl_rng_uniform_int(&random->gsl, 4);
    kinetic_tree_set(&tree, index, values[index], falls[index], now_s);
    kinetic_tree_advance(&tree, now_s);
    int32_t end = (int32_t)gsl_rng_uniform_int(&random->gsl, count + 1);
    int32_t first = (int32_t)gsl_rng_uniform_int(&random->gsl, end + 1), expected_next = end;
    double expected_min = INFINITY, max_value = (double)gsl_rng_uniform_int(&random->gsl, 300) - 250;
    for (int32_t i = end - 1; i >= first; i--) {
      expected_min = fmin(expected_min, values[i]);
      if (values[i] <= max_value) expected_next = i;
    }
    assert_true(kinetic_tree_get_min(&tree, first, end) == expected_min);
    assert_int_equal(kinetic_tree_find_next(&tree, first, end, max_value), expected_next);
  }
}

static void test_tree_matches_scan(void **state) {
  Random random;
  random_seed(&random, 1);
  const int32_t counts[] = {1, 2, 7, 64, 100};
  for (int i = 0; i < COUNT_OF(counts); i++) check_tree(*state, counts[i], &random);
}

// A later server wins only if it is lower by more than the rounding tolerance.
static int32_t scan_edge_servers(Sim *sim, const Task *task, bool compares_finish_times) {
  int32_t best = compares_finish_times ? find_tier_node(sim, task, TIER_EDGE, EDGE_SCOPE_CELL) : NO_NODE;
  double best_s = best == NO_NODE ? INFINITY : estimate_finish_s(sim, task, best);
  for (int32_t node = 0; node < sim->scenario->edge_count; node++) {
    if (!sim_is_usable(sim, task, node)) continue;
    double value_s = compares_finish_times ? estimate_finish_s(sim, task, node) : sim_get_load_s(sim, node);
    if (!(value_s * (1 + 1e-12) + 4 * TIME_TOLERANCE * sim->clock.now_s < best_s)) continue;
    best = node;
    best_s = value_s;
  }
  return best;
}

// Every second task goes to a random server, so that loads differ. Times repeat in a second episode.
static void check_choices(Arena *arena, const char *edge_keys, const char *other_keys) {
  const char *yaml = arena_printf(
      arena,
      "duration: 3 s\n"
      "cells: [{count: 60, devices: {speed: 1 kHz}, radio: {rate: 1 Gbps}, edge: {speed: 1 GHz, cores: 2, %s}},\n"
      "        {name: pool, edge: {name: scaled, count: 20, speed: 2 GHz, autoscaling: {interval: 0.3 s}}}]\n"
      "mec_links: {rate: 10 Gbps, latency: 1 ms}\n"
      "workloads:\n"
      "  - {arrivals: {periodic: 1 s, phase: 0 s}, task: {work: 500 Mcycles, size: 1 kB}}\n"
      "  - {arrivals: {poisson: 3/s}, priority: 1, deadline: 1 s, on_deadline: drop,\n"
      "     task: {work: {exponential: 600 Mcycles}, size: 1 kB}}\n"
      "  - {arrivals: {poisson: 0.2/s}, task: {work: 100 Mcycles, pin: edge7}}\n%s\n",
      edge_keys, other_keys);
  Sim *sim = sim_create(arena, read_scenario_string(arena, yaml, nullptr), (SimOptions){0});
  Random random;
  random_seed(&random, 2);
  int busy_count = 0;
  for (int episode = 0; episode < 2; episode++) {
    sim_begin_episode(sim, (EpisodeSeed){.episode = episode}, (Observer){0});
    for (Decision decision; sim_next(sim, &decision);) {
      int32_t node = sim_find_least_loaded_edge(sim, decision.task);
      assert_int_equal(node, scan_edge_servers(sim, decision.task, false));
      if (node == NO_NODE) {
        sim_reject(sim, decision.task);
        continue;
      }
      busy_count += sim_get_load_s(sim, node) > 0;
      assert_int_equal(find_tier_node(sim, decision.task, TIER_EDGE, EDGE_SCOPE_REACHABLE),
                       scan_edge_servers(sim, decision.task, true));
      int32_t other = (int32_t)gsl_rng_uniform_int(&random.gsl, 120);
      sim_assign_whole(sim, decision.task, other < 60 && sim_is_usable(sim, decision.task, other) ? other : node);
    }
  }
  assert_non_null(sim->compute.server_index);
  assert_true(busy_count > 50);
}

static void test_choices_match_scan_under_each_scheduler(void **state) {
  const char *const keys[] = {"sharing: fifo", "sharing: fair", "sharing: fair_per_source", "sharing: priority",
                              "sharing: edf, preemptive: true"};
  for (int i = 0; i < COUNT_OF(keys); i++) check_choices(*state, keys[i], "");
}

static void test_choices_match_scan_with_faults_delays_and_slots(void **state) {
  check_choices(*state, "sharing: fifo",
                "faults: [{node: edge, mean_time_to_failure: 5 s, mean_time_to_repair: 0.3 s}]");
  check_choices(*state, "sharing: fifo", "observation: {delay: 2 ms}");
  check_choices(*state, "sharing: fifo", "slot: 10 ms");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_tree_matches_scan),
                                     cmocka_unit_test(test_choices_match_scan_under_each_scheduler),
                                     cmocka_unit_test(test_choices_match_scan_with_faults_delays_and_slots)};
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
