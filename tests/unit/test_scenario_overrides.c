// Overrides, sweeps and policy selection.
#include "sim/scenario/document.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <string.h>

typedef struct {
  double rate;
  int32_t steps;
  const char *agent;
} Learner;

static const Key LEARNER_KEYS[] = {
    {.name = "learning_rate",
     .type = KEY_NUMBER,
     .offset = offsetof(Learner, rate),
     .default_value = "0.5",
     .maximum = 1},
    {.name = "steps", .type = KEY_COUNT, .offset = offsetof(Learner, steps), .default_value = "1e4"},
    {0},
};
static const Key FILE_KEYS[] = {{.name = "agent", .type = KEY_PATH, .offset = offsetof(Learner, agent)}, {0}};
static const Key PLUGIN_KEYS[] = {{.name = "plugin", .type = KEY_PATH, .required = true, .help = "A library"}, {0}};
static const PolicySchema DQN = {"dqn", "", {LEARNER_KEYS, FILE_KEYS}, sizeof(Learner)},
                          ROUND_ROBIN = {.name = "round-robin"}, PLUGIN = {"plugin", "", {PLUGIN_KEYS}, sizeof(char *)};
static const PolicySchema *const CATALOG[] = {&DQN, &ROUND_ROBIN, &PLUGIN, nullptr};

#define BASE                                                                                                           \
  "cells:\n"                                                                                                           \
  "  - {devices: {name: phones, speed: 1 GHz}, edge: &server {speed: 2 GHz}}\n"                                        \
  "  - {name: hot, edge: *server}\n"                                                                                   \
  "workloads: [{name: w, deadline: 1 s, task: {work: 1 MI}}]\n"

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, nullptr})

static int32_t count_strings(const char *const *strings) {
  int32_t count = 0;
  while (strings && strings[count]) count++;
  return count;
}

static ScenarioRequest create_request(const char *text, const char *const *overrides, const char *const *policies) {
  return (ScenarioRequest){
      "in/test.yaml", text,  overrides, count_strings(overrides), policies, count_strings(policies),
      CATALOG,        false, false};
}

static const Scenario *read_with_overrides(void **state, const char *text, const char *const *overrides,
                                           const char *const *policies) {
  return &read_scenario_point(*state, create_request(text, overrides, policies), 0)->scenario;
}

static int32_t count_sweep_points(void **state, const char *text, const char *const *overrides,
                                  const char *const *policies) {
  ScenarioRequest request = create_request(text, overrides, policies);
  read_scenario_point(*state, request, 0);
  return scenario_file_get_point_count(scenario_file_open(*state, &request));
}

static const Learner *get_learner(const Scenario *scenario, int32_t policy) {
  return scenario->policies[policy].settings;
}

static void test_override_by_index_or_name(void **state) {
  const Scenario *scenario = read_with_overrides(
      state, BASE,
      STRINGS("cells.0.devices.count=2", "cells.0.devices.phones.cores=3", "cells.0.devices.0.speed = 5 GHz",
              "workloads.w.deadline.uniform=[1 s, 3 s]", "cloud.speed=9 GHz", "faults.0.node=edge1", "faults.0.at=1 s"),
      nullptr);
  const NodeGroup *phones = get_node_group(scenario, 4);
  assert_true(scenario->node_count == 5 && phones->cores == 3 && phones->speed_hz == 5e9);
  assert_int_equal(scenario->workloads->deadline_s.kind, DISTRIBUTION_UNIFORM);
  assert_true(get_node_group(scenario, 2)->speed_hz == 9e9 && scenario->faults->node == 1);
}

static void test_override_through_alias_changes_one_value(void **state) {
  const Scenario *scenario = read_with_overrides(state, BASE, STRINGS("cells.hot.edge.speed=7 GHz"), nullptr);
  assert_true(get_node_group(scenario, 0)->speed_hz == 2e9 && get_node_group(scenario, 1)->speed_hz == 7e9);
  scenario = read_with_overrides(state, BASE, STRINGS("cells.0.edge.speed=7 GHz"), nullptr);
  assert_true(get_node_group(scenario, 0)->speed_hz == 7e9 && get_node_group(scenario, 1)->speed_hz == 2e9);
}

static void test_override_order_and_null(void **state) {
  const Scenario *scenario =
      read_with_overrides(state, BASE, STRINGS("seed=4", "seed=5", "workloads.0.deadline=null"), nullptr);
  assert_true(scenario->seed == 5 && isinf(scenario->workloads->deadline_s.a));
}

static void test_policy_overrides(void **state) {
  const Scenario *scenario =
      read_with_overrides(state, BASE "policies: [dqn, {name: dqn, label: lr0.1, steps: 3}]",
                          STRINGS("policies.dqn.learning_rate=0.25", "policies.lr0.1.learning_rate=0.1"), nullptr);
  assert_true(get_learner(scenario, 0)->rate == 0.25 && get_learner(scenario, 0)->steps == 10000);
  assert_true(get_learner(scenario, 1)->rate == 0.1 && get_learner(scenario, 1)->steps == 3);
  scenario =
      read_with_overrides(state, BASE "policies: [round-robin]", STRINGS("policies.dqn.steps=7"), STRINGS("dqn"));
  assert_true(scenario->policy_count == 1 && get_learner(scenario, 0)->steps == 7);
}

static void test_override_of_single_item_list(void **state) {
  assert_int_equal(
      get_learner(read_with_overrides(state, BASE "policies: dqn", STRINGS("policies.dqn.steps=7"), nullptr), 0)->steps,
      7);
  const Scenario *scenario = read_with_overrides(state, BASE "policies: [{name: dqn, label: steps}]",
                                                 STRINGS("policies.steps.steps=8"), nullptr);
  assert_int_equal(get_learner(scenario, 0)->steps, 8);
}

static void test_policy_selection_order(void **state) {
  const Scenario *scenario =
      read_with_overrides(state, BASE "policies: [{name: dqn, steps: 3}, {label: mine, plugin: a.so}]", nullptr,
                          STRINGS("mine", "Round_Robin", "dqn", "mine"));
  assert_int_equal(scenario->policy_count, 3);
  assert_ptr_equal(scenario->policies[0].schema, &PLUGIN);
  assert_string_equal(scenario->policies[1].label, "round-robin");
  assert_int_equal(get_learner(scenario, 2)->steps, 3);
}

static void test_relative_path_base(void **state) {
  const char *text = BASE "policies: [{name: dqn, agent: a}, {name: dqn, label: b}, {name: dqn, label: c, agent: a}]";
  const SweepPoint *point =
      read_scenario_point(*state, create_request(text, STRINGS("policies.b.agent=b"), nullptr), 0);
  assert_int_equal(point->input_file_count, 2);
  assert_string_equal(point->input_files[0], "in/a");
  assert_string_equal(point->input_files[1], "b");
}

#define SWEPT                                                                                                          \
  BASE "policies: [round-robin, dqn]\n"                                                                                \
       "sweep:\n"                                                                                                      \
       "  seed: [7, 8]\n"                                                                                              \
       "  cells.hot.edge: [{speed: 3 GHz}, [{speed: 4 GHz, count: 2}]]\n"                                              \
       "  policies.dqn.steps: [1, 2, 3]\n"

static void test_sweep_point_order(void **state) {
  assert_int_equal(count_sweep_points(state, SWEPT, nullptr, nullptr), 12);
  for (int32_t i = 0; i < 12; i++) {
    const SweepPoint *point = read_scenario_point(*state, create_request(SWEPT, STRINGS("episodes=2"), nullptr), i);
    assert_int_equal(point->scenario.seed, 7 + i / 6);
    assert_int_equal(point->scenario.edge_count, 2 + i / 3 % 2);
    assert_int_equal(get_learner(&point->scenario, 1)->steps, 1 + i % 3);
    assert_true(point->setting_count == 4 && point->override_count == 1);
    assert_string_equal(point->settings[0].path, "episodes");
    assert_string_equal(point->settings[2].value, i / 3 % 2 ? "[{speed: 4 GHz, count: 2}]" : "{speed: 3 GHz}");
  }
}

static void test_overrides_and_selection_reduce_sweep(void **state) {
  assert_int_equal(count_sweep_points(state, SWEPT, STRINGS("seed=1"), nullptr), 6);
  assert_int_equal(count_sweep_points(state, SWEPT, STRINGS("policies.1.steps=9"), nullptr), 4);
  assert_int_equal(count_sweep_points(state, SWEPT, nullptr, STRINGS("round-robin")), 4);
  assert_int_equal(count_sweep_points(state, SWEPT, nullptr, STRINGS("dqn")), 12);
  assert_int_equal(count_sweep_points(state, SWEPT, STRINGS("sweep=null"), nullptr), 1);
  assert_int_equal(
      count_sweep_points(state, SWEPT, STRINGS("sweep.seed=null", "sweep.cells.0.edge.cores=[1, 2, 3]"), nullptr), 18);
}

static void test_override_inside_swept_value(void **state) {
  for (int32_t i = 0; i < 12; i++) {
    const SweepPoint *point =
        read_scenario_point(*state, create_request(SWEPT, STRINGS("cells.1.edge.0.cores=5"), nullptr), i);
    assert_int_equal(get_node_group(&point->scenario, 1)->cores, 5);
  }
}

static void test_override_preserves_line_numbers(void **state) {
  assert_contains(get_scenario_error(*state, create_request(BASE "policies:\n - dqn\n - dqm",
                                                            STRINGS("policies.dqm.steps=1"), nullptr)),
                  "in/test.yaml:7: no policy is named 'dqm'; did you mean 'dqn'?");
}

static void test_invalid_overrides(void **state) {
  static const char *const cases[][2] = {
      {"seed", "--set: 'seed' has no value"},
      {"seed=", "--set: seed has no value"},
      {"cells.0.edge.coers=2", "--set: 'coers' is not a key of a server; did you mean 'cores'?"},
      {"cells.0.edge.speed=2", "--set: speed needs a unit"},
      {"cells.2.edge.count=1", "below 2"},
      {"cells.hoot.edge.count=1", "did you mean 'hot'?"},
      {"cells.0.edge.1.count=1", "not a list"},
      {"cells[0].count=1", "is not a path"},
      {"cells..count=1", "is not a path"},
      {"0=1", "not a list"},
      {"seed=[1", "--set: this is not valid YAML"},
      {"policies.dqn.learning_rate=2", "at most 1"},
      {"policies.dqn.learnin_rate=1", "not a key of the policy dqn; did you mean 'learning_rate'?"},
      {"policies=[dqn, DQN]", "two policies are labelled 'dqn'"},
      {"policies=[{dqn: {steps: 1}}]", "a policy needs `name`"},
      {"policies=[plugin]", "needs `plugin`"},
      {"sweep.seed=3", "needs a list of values"},
      {"sweep.seed=[1, 1]", "lists 1 twice"},
      {"sweep.sweep=[1]", "cannot change `sweep`"},
      {"sweep={cells.1.edge.cores: [1], cells.hot.edge: [1]}", "would undo"},
      {"sweep={a: &x [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], b: *x, c: *x, d: *x, e: *x, f: *x}",
       "more than 100000 combinations"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_contains(get_scenario_error(*state, create_request(BASE "policies: [dqn]", STRINGS(cases[i][0]), nullptr)),
                    cases[i][1]);
  assert_contains(get_scenario_error(*state, create_request(BASE, nullptr, STRINGS("round-robbin"))),
                  "--policy: no policy is named 'round-robbin'; did you mean 'round-robin'?");
}

static void test_value_format_round_trip(void **state) {
  static const char characters[] = "ab1 -:,#[]{}&*!|>'\"%@`~\\?.\n\t<=";
  Random random;
  random_seed(&random, 2);
  for (int i = 0; i < 3000; i++) {
    char text[5] = {0};
    for (int j = 0; j < i % 5; j++) text[j] = characters[gsl_rng_uniform_int(&random.gsl, sizeof characters - 1)];
    const char *line = value_format(*state, value_create_scalar(*state, text, strlen(text), (InputLocation){0}));
    const Value *scalar = document_parse(*state, line, (InputLocation){0});
    const Value *list = document_parse(*state, arena_printf(*state, "[%s]", line), (InputLocation){0});
    assert_true(scalar->kind == VALUE_SCALAR && list->count == 1);
    assert_string_equal(scalar->text, text);
    assert_string_equal(list->items[0]->text, text);
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_override_by_index_or_name),
      cmocka_unit_test(test_override_through_alias_changes_one_value),
      cmocka_unit_test(test_override_order_and_null),
      cmocka_unit_test(test_policy_overrides),
      cmocka_unit_test(test_override_of_single_item_list),
      cmocka_unit_test(test_policy_selection_order),
      cmocka_unit_test(test_relative_path_base),
      cmocka_unit_test(test_sweep_point_order),
      cmocka_unit_test(test_overrides_and_selection_reduce_sweep),
      cmocka_unit_test(test_override_inside_swept_value),
      cmocka_unit_test(test_override_preserves_line_numbers),
      cmocka_unit_test(test_invalid_overrides),
      cmocka_unit_test(test_value_format_round_trip),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
