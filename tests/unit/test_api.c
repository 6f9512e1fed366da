#include "tests/unit/support/check.h"

#include "sim/api/call.h"
#include "sim/study/study.h"

#include <gsl/gsl_sf_log.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SERVER                                                                                                         \
  "cells: [{edge: {speed: 1 GHz}}]\n"                                                                                  \
  "workloads: [{name: w, from: controller, arrivals: {periodic: 1 s}, task: {work: 500 Mcycles}}]\n"

static int create_temporary_file(void **state) {
  char *path = *state = strdup("/tmp/mecsim-test-XXXXXX");
  return close(mkstemp(path));
}

static int remove_temporary_file(void **state) {
  int result = unlink(*state);
  free(*state);
  return result;
}

static void assert_query_result(const char *database, const char *sql, const char *expected) {
  char text[256] = "";
  FILE *out = fmemopen(text, sizeof text, "w");
  assert_int_equal(mecsim_query(database, sql, MECSIM_CSV, out, nullptr), MECSIM_OK);
  fclose(out);
  assert_string_equal(strchr(text, '\n') + 1, expected);
}

static void test_run_and_query_in_memory_scenario(void **state) {
  mecsim_scenario scenario = {.text = SERVER "duration: 4 s\npolicies: [edge]\n"};
  mecsim_outcome outcome;
  assert_int_equal(mecsim_run(&scenario, &(mecsim_run_options){.output = *state}, &outcome, nullptr), MECSIM_OK);
  assert_true(outcome.study_id == 1 && outcome.runs == 1 && outcome.done == 1 && !outcome.failed);
  assert_query_result(*state, "SELECT jobs, mean_delay_s FROM summary", "4,0.5\n");
  assert_true(isnan(gsl_sf_log(-1)));
}

static void test_null_arguments_are_rejected(void **state) {
  mecsim_error error;
  assert_int_equal(mecsim_run(nullptr, nullptr, nullptr, &error), MECSIM_BAD_INPUT);
  assert_non_null(strstr(error.message, "`scenario` is NULL"));
  assert_int_equal(mecsim_check(&(mecsim_scenario){}, stdout, nullptr), MECSIM_BAD_INPUT);
  assert_int_equal(mecsim_compare(*state, nullptr, nullptr, nullptr), MECSIM_BAD_INPUT);
  assert_int_equal(mecsim_merge(*state, nullptr, 0, nullptr, nullptr, nullptr), MECSIM_BAD_INPUT);
  assert_int_equal(mecsim_repeat(nullptr, nullptr, nullptr, nullptr), MECSIM_BAD_INPUT);
}

static void assert_reserved_error(mecsim_status status, const mecsim_error *error, const char *struct_name) {
  assert_int_equal(status, MECSIM_BAD_INPUT);
  assert_non_null(strstr(error->message, "zero-initialize"));
  assert_non_null(strstr(error->message, struct_name));
}

static void test_nonzero_reserved_is_rejected(void **state) {
  const char *path = *state;
  mecsim_error error;
  mecsim_scenario scenario = {.text = SERVER "duration: 1 s\npolicies: [edge]\n"};
  mecsim_callbacks callbacks = {.reserved = {1}};
  mecsim_cluster cluster = {.reserved = {1}};
  mecsim_run_options options[] = {{.output = path, .reserved = {1}},
                                  {.output = path, .callbacks = callbacks},
                                  {.output = path, .cluster = &cluster}};
  const char *names[] = {"mecsim_run_options", "mecsim_callbacks", "mecsim_cluster"};
  for (int i = 0; i < COUNT_OF(options); i++)
    assert_reserved_error(mecsim_run(&scenario, &options[i], nullptr, &error), &error, names[i]);
  assert_reserved_error(mecsim_train(&scenario, path, &callbacks, &error), &error, "mecsim_callbacks");
  assert_reserved_error(mecsim_merge(path, &path, 1, &callbacks, nullptr, &error), &error, "mecsim_callbacks");
  assert_reserved_error(mecsim_repeat(&(mecsim_stored_run){.reserved = {1}}, nullptr, nullptr, &error), &error,
                        "mecsim_stored_run");
  assert_reserved_error(mecsim_compare(path, &(mecsim_compare_options){.reserved = {1}}, stdout, &error), &error,
                        "mecsim_compare_options");
  assert_reserved_error(mecsim_report(path, &(mecsim_report_options){.reserved = {1}}, &error), &error,
                        "mecsim_report_options");
  scenario.reserved[COUNT_OF(scenario.reserved) - 1] = 1;
  assert_reserved_error(mecsim_check(&scenario, stdout, &error), &error, "mecsim_scenario");
}

static bool stop_after_one_run(void *calling_thread, const mecsim_progress *progress) {
  assert_true(pthread_equal(*(pthread_t *)calling_thread, pthread_self()));
  assert_int_equal(progress->struct_size, sizeof *progress);
  return !progress->done;
}

static void test_progress_callback_interrupts_on_calling_thread(void **state) {
  pthread_t calling_thread = pthread_self();
  mecsim_scenario scenario = {.text = SERVER "policies: [edge]\nsweep: {duration: [1 s, 1e12 s]}\n"};
  for (int threads = 1; threads <= 2; threads++) {
    mecsim_run_options options = {.output = *state,
                                  .log = MECSIM_LOG_SUMMARY,
                                  .threads = threads,
                                  .callbacks = {.context = &calling_thread, .progress = stop_after_one_run}};
    mecsim_outcome outcome;
    assert_int_equal(mecsim_run(&scenario, &options, &outcome, nullptr), MECSIM_INTERRUPTED);
    assert_true(outcome.study_id == threads && outcome.runs == 2 && outcome.done == 1);
  }
}

typedef struct {
  pthread_t calling_thread;
  int32_t runs;
} RunLog;

// Fails the run unless it executes on the calling thread, in replication order.
static mecsim_status record_run(mecsim_player *player) {
  RunLog *run_log = player->context;
  bool is_expected = pthread_equal(run_log->calling_thread, pthread_self()) && player->replication == run_log->runs++;
  return is_expected ? MECSIM_OK : MECSIM_FAILURE;
}

static mecsim_status fail_decision(mecsim_player *, const mecsim_decision *, mecsim_answer *) {
  return MECSIM_FAILURE;
}

static void test_non_concurrent_policy_runs_on_calling_thread(void **state) {
  RunLog run_log = {pthread_self(), 0};
  mecsim_policy policy = {.name = "mine", .context = &run_log, .begin_run = record_run, .decide = fail_decision};
  mecsim_scenario scenario = {.text =
                                  "cells: [{edge: {speed: 1 GHz}}]\nduration: 1 ns\nreplications: 20\n"
                                  "workloads: [{from: controller, arrivals: {poisson: 1/s}, task: {work: 1 cycles}}]\n"
                                  "policies: [edge, mine, random]\n",
                              .own_policies = &policy,
                              .own_policy_count = 1};
  mecsim_outcome outcome;
  assert_int_equal(mecsim_run(&scenario, &(mecsim_run_options){.output = *state, .threads = 3}, &outcome, nullptr),
                   MECSIM_OK);
  assert_int_equal(outcome.done, 60);
  assert_int_equal(run_log.runs, 20);
  // Only the callback policy's runs need `own_policy` to be repeated.
  assert_int_equal(mecsim_repeat(&(mecsim_stored_run){.database = *state, .run_id = 60}, nullptr, nullptr, nullptr),
                   MECSIM_OK);
  assert_int_equal(mecsim_repeat(&(mecsim_stored_run){.database = *state, .run_id = 21}, nullptr, nullptr, nullptr),
                   MECSIM_BAD_INPUT);
}

// A mock of a policy that loads code in its `check` function.
static thread_local int load_count;

static void count_load(const Scenario *, const PolicySpec *) {
  load_count++;
}

static void assign_to_first_server(Policy *policy, const Decision *decision) {
  sim_assign_whole(policy->sim, decision->task, 0);
}

static const Key plugin_keys[] = {{.name = "plugin", .type = KEY_PATH}, {0}};
static const PolicyKind plugin_kind = {
    .schema = {"plugin", "", {plugin_keys}, sizeof(char *)}, .check = count_load, .decide = assign_to_first_server};
static const PolicySchema *const mock_catalog[] = {&plugin_kind.schema, nullptr};

static void run_mock_plugin(Arena *arena, void *database) {
  ScenarioRequest scenario = {.path = "own.yaml",
                              .text = SERVER "duration: 1 s\npolicies: [{label: mine, plugin: /bin/sh}]\n",
                              .catalog = mock_catalog};
  StudyRequest request = api_study_request(scenario, &(mecsim_run_options){.output = database});
  study_run(arena, &request, &(mecsim_outcome){});
}

static void repeat_mock_plugin(Arena *arena, void *context) {
  const mecsim_stored_run *stored = context;
  StudyRequest request =
      api_study_request((ScenarioRequest){.catalog = mock_catalog}, &(mecsim_run_options){.output = stored->database});
  study_repeat(arena, stored, request, &(mecsim_outcome){});
}

static void test_repeat_loads_only_explicit_plugin(void **state) {
  assert_int_equal(api_call(run_mock_plugin, *state, nullptr, nullptr), MECSIM_OK);
  load_count = 0;
  mecsim_error error;
  mecsim_stored_run stored = {.database = *state, .run_id = 1};
  assert_int_equal(api_call(repeat_mock_plugin, &stored, nullptr, &error), MECSIM_BAD_INPUT);
  assert_non_null(strstr(error.message, "--plugin"));
  stored.plugin = "/bin/ls";
  assert_int_equal(api_call(repeat_mock_plugin, &stored, nullptr, nullptr), MECSIM_BAD_INPUT);
  assert_int_equal(load_count, 0);
  stored.plugin = "/bin/../bin/sh";
  assert_int_equal(api_call(repeat_mock_plugin, &stored, nullptr, nullptr), MECSIM_OK);
  assert_int_equal(load_count, 1);
  assert_query_result(*state, "SELECT policy, mean_delay_s FROM summary", "mine,0.5\nmine,0.5\n");
}

#define WITH_FILE(test) cmocka_unit_test_setup_teardown(test, create_temporary_file, remove_temporary_file)

int main() {
  const struct CMUnitTest tests[] = {WITH_FILE(test_run_and_query_in_memory_scenario),
                                     WITH_FILE(test_null_arguments_are_rejected),
                                     WITH_FILE(test_nonzero_reserved_is_rejected),
                                     WITH_FILE(test_progress_callback_interrupts_on_calling_thread),
                                     WITH_FILE(test_non_concurrent_policy_runs_on_calling_thread),
                                     WITH_FILE(test_repeat_loads_only_explicit_plugin)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
