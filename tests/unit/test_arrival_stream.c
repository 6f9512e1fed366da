// Random access to streamed traces, and detection of their changes.
#include "sim/scenario/formats/arrival_trace.h"
#include "tests/unit/support/sample_files.h"
#include "tests/unit/support/scenario_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int ROW_COUNT = 100'000;

typedef struct {
  const char *path;
  ArrivalReader *reader;
  int64_t verified_count;
} StreamedTrace;

// Row i has the time i / 3, rounded down, and the size i.
static StreamedTrace open_trace(const SampleDirectory *samples) {
  const char *path = write_sample_file(samples, "t.txt", "\ufeff");
  FILE *file = open_test_file(path, "a");
  for (int i = 0; i < ROW_COUNT; i++) fprintf(file, "%d %d\n", i / 3, i);
  fclose(file);
  const char *yaml = "cells: {devices: {speed: 1 GHz}}\n"
                     "workloads: {task: {work: 1 MI}, arrivals: {trace: t.txt, time_column: 1, time_unit: s, "
                     "size_column: 2, size_unit: bit}}";
  ScenarioRequest request = {.path = write_sample_file(samples, "s.yaml", yaml)};
  const Workload *workload = read_scenario_point(samples->arena, request, 0)->scenario.workloads;
  assert_contains(workload->arrivals.trace.file->description, "streamed");
  return (StreamedTrace){path, arrival_reader_create(samples->arena, workload), 0};
}

static void test_random_access(void **state) {
  ArrivalReader *reader = open_trace(*state).reader;
  Random random;
  random_seed(&random, 1);
  for (int i = 0; i < 200; i++) {
    int64_t time_s = i % 50 ? (int64_t)gsl_rng_uniform_int(&random.gsl, ROW_COUNT / 3) : 0;
    int64_t index = arrival_reader_find_row(reader, (double)time_s - (i % 2 ? 0.5 : 0));
    assert_int_equal(index, 3 * time_s);
    assert_near(arrival_reader_get_row(reader, index + 1)->size_bits, (double)index + 1, 0);
  }
  assert_int_equal(arrival_reader_find_row(reader, INFINITY), ROW_COUNT);
}

static void verify_rows(void *context) {
  StreamedTrace *trace = context;
  for (; trace->verified_count < ROW_COUNT; trace->verified_count++)
    assert_near(arrival_reader_get_row(trace->reader, trace->verified_count)->size_bits, (double)trace->verified_count,
                0);
}

static void assert_change_is_detected(StreamedTrace *trace) {
  Error error;
  assert_false(error_guard(&error, verify_rows, trace));
  assert_int_equal(error.kind, ERROR_FAILURE);
  assert_contains(error.message, "changed while the study was running");
}

static void test_changed_file_fails_before_a_changed_row(void **state) {
  StreamedTrace trace = open_trace(*state);
  arrival_reader_get_row(trace.reader, 0);
  FILE *file = open_test_file(trace.path, "r+");
  assert_int_equal(fseek(file, -2, SEEK_END), 0);
  fputc('8', file);
  fclose(file);
  assert_change_is_detected(&trace);
  assert_true(trace.verified_count > ROW_COUNT / 2);

  trace = open_trace(*state);
  assert_int_equal(truncate(trace.path, 4L * CHUNK_BYTES), 0);
  assert_change_is_detected(&trace);

  trace = open_trace(*state);
  assert_int_equal(remove(trace.path), 0);
  assert_change_is_detected(&trace);
}

int main() {
  const struct CMUnitTest tests[] = {
      SAMPLES_TEST(test_random_access),
      SAMPLES_TEST(test_changed_file_fails_before_a_changed_row),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
