// The parsed form of valid scenarios.
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#define JOB "workloads: [{task: {work: 1 MI}}]\n"
#define CONTROLLER_JOB "workloads: [{from: controller, task: {work: 1 MI}}]\n"
#define MIXED                                                                                                          \
  "cells:\n"                                                                                                           \
  "  - count: 2\n"                                                                                                     \
  "    devices: [{name: cameras, count: 2, speed: 1 GHz}, {name: robots, speed: 2 GHz}]\n"                             \
  "    radio: {rate: 10 Mbps}\n"                                                                                       \
  "    edge: {name: small, speed: 3 GHz}\n"                                                                            \
  "  - edge: [{name: big, count: 2, speed: 4 GHz}, {name: small, speed: 3 GHz}, {count: 0, speed: 1 Hz}]\n"            \
  "    uplink: {rate: 1 Gbps, down_rate: unlimited}\n"                                                                 \
  "cloud: {speed: 9 GHz}\n"

static const Scenario *parse_scenario(void **state, const char *yaml) {
  return read_scenario_string(*state, yaml, nullptr);
}

static void assert_integers_equal(const int32_t *actual, int32_t actual_count, const int32_t *expected, int32_t count) {
  assert_int_equal(actual_count, count);
  for (int32_t i = 0; i < count; i++) assert_int_equal(actual[i], expected[i]);
}

#define assert_list_equal(actual, count, ...)                                                                          \
  assert_integers_equal(actual, count, (const int32_t[]){__VA_ARGS__}, COUNT_OF(((const int32_t[]){__VA_ARGS__})))

static void test_default_values(void **state) {
  const Scenario *scenario = parse_scenario(state, "cells: {devices: {speed: 1 GHz, idle_power: 2 W}}\n" JOB);
  assert_string_equal(scenario->name, "test");
  assert_true(scenario->seed == 1 && scenario->episodes == 1 && scenario->replications == 1);
  assert_true(scenario->duration_s == 0 && isinf(scenario->stop_s) && scenario->network == NETWORK_FLOW);
  assert_int_equal(scenario->backlog_limit, 400003);
  Objective objective = scenario->objective;
  assert_true(!objective.given && objective.deadline == 1 && objective.energy == 1 && objective.delay == 0);
  const NodeGroup *group = scenario->groups;
  assert_true(group->cores == 1 && group->queue_limit == INT32_MAX && group->busy_power_w == 2 && group->name_id == -1);
  assert_true(group->speed_level_count == 1 && group->speed_levels_hz[0] == 1e9);
  const Workload *workload = scenario->workloads;
  assert_true(isinf(workload->deadline_s.a) && workload->arrivals.count == 1 && workload->arrivals.times_s[0] == 0);
  assert_string_equal(workload->graphs->tasks->name, "task");
}

static void test_node_numbering(void **state) {
  const Scenario *scenario = parse_scenario(state, MIXED JOB);
  assert_true(scenario->edge_count == 5 && scenario->server_count == 6 && scenario->node_count == 12);
  static const struct {
    double ghz;
    int32_t member, cell;
  } expected[] = {{3, 0, 0}, {3, 1, 1}, {4, 0, 2}, {4, 1, 2}, {3, 0, 2}, {9, 0, NO_CELL},
                  {1, 0, 0}, {1, 1, 0}, {2, 0, 0}, {1, 2, 1}, {1, 3, 1}, {2, 1, 1}};
  for (int32_t node = 0; node < COUNT_OF(expected); node++) {
    assert_near(get_node_group(scenario, node)->speed_hz, expected[node].ghz * 1e9, 0);
    assert_int_equal(scenario->nodes[node].member, expected[node].member);
    assert_int_equal(scenario->nodes[node].cell, expected[node].cell);
  }
  assert_int_equal(scenario->group_count, 6);
  assert_int_equal(get_node_group(scenario, 0)->name_id, get_node_group(scenario, 4)->name_id);
  const CellSpec *cells = scenario->cells;
  assert_true(cells[2].first_server == 2 && cells[2].server_count == 3 && !cells[2].radio && !cells[0].uplink);
  assert_true(cells[1].radio->rate_bps[DOWN] == 1e7 && isinf(cells[2].uplink->rate_bps[DOWN]));
}

static void test_sources_are_union_of_from(void **state) {
  const Workload *workloads = parse_scenario(state, MIXED "workloads:\n"
                                                          "  - {from: robots, task: &t {work: 1 MI}}\n"
                                                          "  - {from: [device5, cameras, device0], task: *t}\n"
                                                          "  - {from: cell1, task: *t}\n"
                                                          "  - {from: controller, task: *t}\n")
                                  ->workloads;
  assert_list_equal(workloads[0].sources, workloads[0].source_count, 8, 11);
  assert_list_equal(workloads[1].sources, workloads[1].source_count, 6, 7, 9, 10, 11);
  assert_list_equal(workloads[2].sources, workloads[2].source_count, 9, 10, 11);
  assert_list_equal(workloads[3].sources, workloads[3].source_count, CONTROLLER);
}

static void test_run_times_sorted_by_specificity(void **state) {
  const Scenario *scenario =
      parse_scenario(state, MIXED "workloads:\n"
                                  "  - from: robots\n"
                                  "    dag:\n"
                                  "      tasks:\n"
                                  "        - {name: a, times: {edge: 3 s, big: 2 s, edge3: 1 s}}\n"
                                  "        - {name: b, work: 1 MI, pin: robots}\n"
                                  "      edges: [{from: b, to: a, data: 1 kB}]\n");
  const Graph *graph = scenario->workloads->graphs;
  const RunTime *times = graph->tasks[0].times;
  assert_true(times[0].run_s == 1 && times[1].run_s == 2 && times[2].run_s == 3);
  assert_true(target_contains(scenario, times[1].target, 2) && !target_contains(scenario, times[1].target, 4));
  assert_true(graph->tasks[1].pin.kind == TARGET_TIER && graph->tasks[1].pin.index == TIER_LOCAL);
  assert_true(graph->edges->data_bits.a == 8000 && graph->order[0] == 1);
}

static const NetworkGraph *read_layout(void **state, int cells, const char *name) {
  return &parse_scenario(
              state,
              arena_printf(
                  *state,
                  "cells: {count: %d, edge: {speed: 1 GHz}}\nmec_links: {rate: 1 Gbps, layout: %s}\n" CONTROLLER_JOB,
                  cells, name))
              ->graph;
}

static int32_t *list_arc_targets(void **state, const NetworkGraph *graph) {
  int32_t *targets = NEW(*state, int32_t, 2 * graph->link_count);
  for (int32_t i = 0; i < 2 * graph->link_count; i++) targets[i] = graph->arcs[i].target;
  return targets;
}

static void test_layout_adjacency_lists(void **state) {
  const NetworkGraph *ring = read_layout(state, 4, "ring"), *star = read_layout(state, 3, "Star"),
                     *two = read_layout(state, 2, "ring");
  assert_list_equal(list_arc_targets(state, ring), ring->first_arc[4], 1, 3, 0, 2, 1, 3, 0, 2);
  assert_list_equal(list_arc_targets(state, star), star->first_arc[3], 1, 2, 0, 0);
  assert_list_equal(list_arc_targets(state, two), two->first_arc[2], 1, 0);
  const NetworkGraph *pairs = read_layout(state, 4, "[[cell3, cell1], [0, 1]]");
  assert_list_equal(pairs->first_arc, 5, 0, 1, 3, 3, 4);
  assert_list_equal(list_arc_targets(state, pairs), 4, 1, 0, 3, 1);
  const NetworkGraph *mesh = read_layout(state, 3, "mesh");
  assert_true(mesh->mesh_count == 1 && mesh->meshes->vertex_count == 3 && mesh->link_count == 0);
  assert_int_equal(read_layout(state, 1, "mesh")->mesh_count, 0);
}

static void test_positional_and_named_distribution_parameters(void **state) {
  static const struct {
    const char *text;
    DistributionKind kind;
    double mean;
  } cases[] = {
      {"{uniform: [1 s, 3 s]}", DISTRIBUTION_UNIFORM, 2},
      {"{exponential: 500 ms}", DISTRIBUTION_EXPONENTIAL, 0.5},
      {"{normal: {deviation: 1 ms, mean: 2 s}}", DISTRIBUTION_NORMAL, 2},
      {"{lognormal: [3 s, 1 s]}", DISTRIBUTION_LOGNORMAL, 3},
      {"{gamma: {shape: 2, mean: 4 s}}", DISTRIBUTION_GAMMA, 4},
      {"{weibull: [2 s, 0.5]}", DISTRIBUTION_WEIBULL, 4},
      {"{pareto: [1 s, 3]}", DISTRIBUTION_PARETO, 1.5},
      {"{choice: [1 s, 2 s, 6 s]}", DISTRIBUTION_CHOICE, 3},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const char *yaml = arena_printf(*state, MIXED "workloads: [{deadline: %s, task: {work: 1 MI}}]", cases[i].text);
    const Distribution *deadline = &parse_scenario(state, yaml)->workloads->deadline_s;
    assert_int_equal(deadline->kind, cases[i].kind);
    assert_near(distribution_get_mean(deadline), cases[i].mean, 1e-12);
  }
}

static void test_arrival_and_job_forms(void **state) {
  const Scenario *scenario = parse_scenario(
      state, MIXED "duration: 1 min\nworkloads:\n"
                   "  - {arrivals: {periodic: 1 s}, task: {size: 1 B, work: {gamma: {shape: 2, mean: 9 cycles/bit}}}}\n"
                   "  - {arrivals: {periodic: 1 s}, from: controller, task: {work: 1 MI}}\n"
                   "  - {arrivals: {at: [2 s, 1 s]}, dag: {random: {tasks: {uniform: [5, 50]}, work: 1 MI}}}\n");
  const Workload *workloads = scenario->workloads;
  assert_true(isnan(workloads[0].arrivals.phase_s) && workloads[0].graphs->tasks->work_per_bit);
  assert_true(workloads[1].arrivals.phase_s == 0 && !workloads[1].graphs->tasks->work_per_bit);
  assert_true(workloads[2].arrivals.times_s[0] == 1 && !workloads[2].graph_count);
  assert_int_equal(workloads[2].random_graph.task_count.kind, DISTRIBUTION_UNIFORM_COUNT);
  assert_int_equal(scenario->backlog_limit, 400000 + 2 * 6 + 50);
}

static void test_explicit_keys_override_merge_keys(void **state) {
  const Scenario *scenario =
      parse_scenario(state, "---\ndefinitions: [&a {speed: 1 GHz, cores: 2}, &b {cores: 3, sharing: EDF, count: 7}]\n"
                            "cells: [{edge: {count: 1, <<: [*a, *b], speed_levels: [0.5 GHz, 1 GHz, 200 MHz]}}]\n"
                            "seed: 9007199254740993\nfaults:\n" CONTROLLER_JOB "---\n");
  const NodeGroup *group = scenario->groups;
  assert_true(scenario->edge_count == 1 && group->cores == 2 && group->sharing == SHARING_EDF);
  assert_true(group->speed_level_count == 3 && group->speed_levels_hz[0] == 2e8 && group->speed_levels_hz[2] == 1e9);
  assert_int_equal(scenario->seed, 9007199254740993U);
}

static void test_no_break_spaces(void **state) {
  const Scenario *scenario =
      parse_scenario(state, "cells:\n\u00a0\u00a0-\u00a0devices:\u00a0{count: 3,\u00a0speed: 2\u00a0GHz}\n" JOB);
  assert_true(scenario->node_count == 3 && scenario->groups->speed_hz == 2e9);
}

static void test_faults_expand_per_node_and_link(void **state) {
  const Scenario *scenario = parse_scenario(state, MIXED JOB "mec_links: {rate: 1 Gbps, layout: line}\nfaults:\n"
                                                             "  - {node: small, mean_time_to_failure: 1 h}\n"
                                                             "  - {link: [mec2-1, uplink2], at: 3 s, for: 2 s}\n");
  const Fault *faults = scenario->faults;
  assert_int_equal(scenario->fault_count, 5);
  assert_true(faults[0].node == 0 && faults[1].node == 1 && faults[2].node == 4);
  assert_true(faults[2].mean_time_to_failure_s == 3600 && isinf(faults[2].mean_time_to_repair_s));
  assert_string_equal(format_graph_link_name(&scenario->graph, faults[3].link).text, "mec1-2");
  assert_true(faults[4].node == -1 && faults[4].link.index == scenario->cells[2].uplink_link && faults[4].at_s == 3 &&
              faults[4].for_s == 2);
}

static const Scenario *read_city_scenario(void **state, int seed) {
  return parse_scenario(
      state,
      arena_printf(*state,
                   "seed: %d\n"
                   "cells: {count: 5, positions: {grid: 500 m}, radio: {bandwidth: 10 MHz}, devices: {speed: 1 GHz}}\n"
                   "devices:\n"
                   "  - {speed: 1 GHz, positions: {at: [[-1 km, 20 m], [0 m, 0 m]]}, movement: {random_waypoint: "
                   "{speed: 3.6 km/h}}}\n"
                   "  - {count: 400, speed: 1 GHz, positions: {random: [100 m, 10 m], origin: [50 m, 0 m]}}\n" JOB,
                   seed));
}

static void test_station_and_device_positions(void **state) {
  const Scenario *scenario = read_city_scenario(state, 1);
  const Point *points = scenario->device_positions;
  assert_true(scenario->has_positions && scenario->node_count == 407);
  assert_true(scenario->cells[4].position.x_m == 500 && scenario->cells[4].position.y_m == 500);
  assert_true(scenario->nodes[4].cell == 4 && points[4].y_m == 500);
  assert_true(scenario->nodes[5].cell == NO_CELL && points[5].x_m == -1000);
  const Movement *movement = &get_node_group(scenario, 5)->movement;
  assert_true(movement->low.x_m == -1000 && movement->high.x_m == 1000 && movement->high.y_m == 500);
  assert_near(movement->speed_mps.a, 1, 1e-15);
  double mean_x_m = 0;
  for (int32_t i = 7; i < 407; i++) {
    assert_true(points[i].x_m >= 50 && points[i].x_m <= 150 && points[i].y_m >= 0 && points[i].y_m <= 10);
    mean_x_m += points[i].x_m / 400;
  }
  assert_near(mean_x_m, 100, 5);
  assert_true(read_city_scenario(state, 1)->device_positions[9].x_m == points[9].x_m);
  assert_true(read_city_scenario(state, 2)->device_positions[9].x_m != points[9].x_m);
}

static void test_channel_from_frequency_and_noise_figure(void **state) {
  const LinkSpec *radio = read_city_scenario(state, 1)->cells->radio;
  assert_true(isinf(radio->rate_bps[UP]) && isinf(radio->channel.range_m));
  assert_near(radio->channel.reference_loss_db, 40.05, 0.005);               // Friis at 2.4 GHz and 1 m
  assert_near(10 * log10(radio->channel.noise_w) + 30, -174 + 70 + 7, 1e-9); // dBm over 10 MHz
  assert_near(radio->channel.transmit_power_w, 0.19953, 1e-5);
}

static void test_one_million_devices(void **state) {
  const Scenario *scenario =
      parse_scenario(state, "cells: {count: 31250, devices: {count: 32, speed: 1 GHz}, edge: {speed: 1 GHz}}\n" JOB);
  assert_int_equal(scenario->workloads->source_count, 1000000);
  assert_int_equal(scenario->nodes[scenario->workloads->sources[999999]].cell, 31249);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_default_values),
      cmocka_unit_test(test_node_numbering),
      cmocka_unit_test(test_sources_are_union_of_from),
      cmocka_unit_test(test_run_times_sorted_by_specificity),
      cmocka_unit_test(test_layout_adjacency_lists),
      cmocka_unit_test(test_positional_and_named_distribution_parameters),
      cmocka_unit_test(test_arrival_and_job_forms),
      cmocka_unit_test(test_explicit_keys_override_merge_keys),
      cmocka_unit_test(test_no_break_spaces),
      cmocka_unit_test(test_faults_expand_per_node_and_link),
      cmocka_unit_test(test_station_and_device_positions),
      cmocka_unit_test(test_channel_from_frequency_and_noise_figure),
      cmocka_unit_test(test_one_million_devices),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
