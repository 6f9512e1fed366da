// Scenarios on disk, and the keys that name other files.
#include "sim/report/describe_load.h"
#include "tests/unit/support/sample_files.h"
#include "tests/unit/support/scenario_text.h"

#include <stdio.h>
#include <sys/stat.h>

static const char *write_binary_file(const SampleDirectory *samples, const char *name, const char *bytes,
                                     size_t length) {
  const char *path = write_sample_file(samples, name, "");
  FILE *file = open_test_file(path, "wb");
  assert_int_equal(fwrite(bytes, 1, length, file), length);
  fclose(file);
  return path;
}

static const SweepPoint *read_scenario_file(const SampleDirectory *samples, const char *text) {
  return read_scenario_point(samples->arena, (ScenarioRequest){.path = write_sample_file(samples, "s.yaml", text)}, 0);
}

static void test_byte_order_marks_and_utf16(void **state) {
  const SampleDirectory *samples = *state;
  static const char plain[] = "cells:\r\n- devices: {speed: 2 GHz}\r\nworkloads: {task: {work: 1 MI}}\r\n";
  char utf16[2 * sizeof plain] = "\xff\xfe";
  for (size_t i = 0; plain[i]; i++) utf16[2 + 2 * i] = plain[i];
  const char *paths[] = {write_sample_file(samples, "my.run.yaml", arena_printf(samples->arena, "\ufeff%s", plain)),
                         write_binary_file(samples, "my.run.yml", utf16, sizeof utf16)};
  for (int i = 0; i < COUNT_OF(paths); i++) {
    ScenarioRequest request = {.path = paths[i]};
    assert_string_equal(read_scenario_point(samples->arena, request, 0)->scenario.name, "my.run");
    assert_string_equal(scenario_file_get_text(scenario_file_open(samples->arena, &request)), plain);
  }
  assert_contains(
      get_scenario_error(samples->arena, (ScenarioRequest){.path = write_binary_file(samples, "a.db", "SQLite\0a", 8)}),
      "not a text file");
  assert_contains(get_scenario_error(samples->arena, (ScenarioRequest){.path = samples->directory}), "cannot read");
}

static void test_workflow_cache(void **state) {
  const SampleDirectory *samples = *state;
  assert_int_equal(mkdir(arena_printf(samples->arena, "%s/set", samples->directory), 0700), 0);
  write_sample_file(samples, "set/b.dot", "digraph { a [Weight=1]; b [Weight=1]; a -> b }");
  write_sample_file(samples, "set/a.dot", "digraph { a [Weight=3] }");
  ScenarioRequest request = {
      .path = write_sample_file(samples, "s.yaml",
                                "cells: {edge: {speed: 1 GHz}}\n"
                                "workloads: {from: controller, dag: {file: [set, set/a.dot]}}\n"
                                "sweep: {workloads.0.dag.reference_speed: [1 GHz, 2 GHz], seed: [1, 2]}")};
  assert_int_equal(read_scenario_point(samples->arena, request, 0)->input_file_count, 2);
  ScenarioFile *file = scenario_file_open(samples->arena, &request);
  Arena *first = arena_create(samples->arena);
  const TaskSpec *tasks = scenario_file_read(first, file, 0)->scenario.workloads->graphs->tasks;
  arena_destroy(first);
  const Workload *workload = scenario_file_read(samples->arena, file, 1)->scenario.workloads;
  assert_true(workload->graph_count == 3 && workload->graphs[1].task_count == 2);
  assert_ptr_equal(workload->graphs->tasks, tasks);
  assert_contains(workload->graphs->file, "set/a.dot");
  assert_near(tasks->work.a, 3e9, 0);
  assert_near(scenario_file_read(samples->arena, file, 2)->scenario.workloads->graphs->tasks->work.a, 6e9, 0);
}

static void test_arrival_and_rate_traces(void **state) {
  const SampleDirectory *samples = *state;
  write_sample_file(samples, "jobs.csv", "time (s),size (MB),work (Gcycles)\n0,1,2\n4,3,1\n");
  write_sample_file(samples, "rates.csv", "time (s),rate (Mbps)\n0,2\n1,10\n");
  const SweepPoint *point = read_scenario_file(
      samples, "cells: {devices: {speed: 1 GHz}, edge: {speed: 1 GHz}, radio: {rate: {trace: rates.csv, repeat: no}}}\n"
               "workloads: {arrivals: {trace: jobs.csv}}\n");
  const LinkSpec *radio = point->scenario.cells->radio;
  assert_true(point->input_file_count == 2 && radio->rate_bps[DOWN] == 1e7 && radio->trace[DOWN].count == 2);
  OfferedLoad load = estimate_offered_load(samples->arena, &point->scenario, TIER_EDGE);
  assert_near(load.peaks[TIER_EDGE].busy_s, 3, 1e-9);
  assert_near(load.peaks[RESOURCE_RADIO].busy_s, 32 / ((2 + 3 * 10) / 4.0), 1e-9);
}

static void test_trace_without_work_is_rejected(void **state) {
  const SampleDirectory *samples = *state;
  write_sample_file(samples, "jobs.csv", "time (s)\n0\n");
  const char *path = write_sample_file(samples, "s.yaml",
                                       "cells: {devices: {speed: 1 GHz}}\n"
                                       "workloads: {arrivals: {trace: jobs.csv}, task: {work: 5 cycles/bit}}\n");
  assert_contains(get_scenario_error(samples->arena, (ScenarioRequest){.path = path}), "s.yaml:2: work is per bit");
}

static void test_position_and_movement_files(void **state) {
  const SampleDirectory *samples = *state;
  write_sample_file(samples, "sites.csv", "lat,lon\n0,10\n0,10.01\n");
  write_sample_file(samples, "users.csv", "lat,lon\n0,10.01\n1,10\n");
  write_sample_file(samples, "cars.ns2",
                    "$node_(0) set X_ 5\n$node_(0) set Y_ 6\n$ns_ at 1 \"$node_(0) setdest 15 6 2\"\n");
  const Scenario *scenario =
      &read_scenario_file(samples, "cells: {positions: {file: sites.csv}, radio: {rate: 1 Mbps}}\n"
                                   "devices: [{count: 1, speed: 1 GHz, positions: {file: users.csv}}, {speed: 1 "
                                   "GHz, movement: {file: cars.ns2}}]\n"
                                   "workloads: {task: {work: 1 MI}}\n")
           ->scenario;
  assert_true(scenario->cell_count == 2 && scenario->node_count == 2);
  assert_near(scenario->cells[1].position.x_m - scenario->cells[0].position.x_m, 1113,
              2); // 0.01 degrees of the equator
  assert_near(scenario->device_positions[0].x_m, scenario->cells[1].position.x_m, 1e-6);
  assert_true(get_node_group(scenario, 1)->movement.kind == MOVEMENT_TRACKS && scenario->device_positions[1].y_m == 6);
}

int main() {
  const struct CMUnitTest tests[] = {
      SAMPLES_TEST(test_byte_order_marks_and_utf16),  SAMPLES_TEST(test_workflow_cache),
      SAMPLES_TEST(test_arrival_and_rate_traces),     SAMPLES_TEST(test_trace_without_work_is_rejected),
      SAMPLES_TEST(test_position_and_movement_files),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
