// Errors in scenarios state the line, the cause and a remedy.
#include "sim/scenario/scenario_limits.h"
#include "sim/scenario/sections.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <string.h>

typedef struct {
  const char *text, *message;
} Case;

static const char *get_error_message(void **state, const char *text) {
  return get_scenario_error(*state, (ScenarioRequest){.text = text});
}

// Each case's text goes between `prefix`, which has one line break, and `suffix`.
static void assert_errors_on_line_2(void **state, const char *prefix, const char *suffix, const Case *cases,
                                    int count) {
  for (int i = 0; i < count; i++) {
    const char *message = get_error_message(state, arena_printf(*state, "%s%s%s", prefix, cases[i].text, suffix));
    assert_contains(message, cases[i].message);
    assert_contains(message, "test.yaml:2: ");
  }
}

#define CELLS "cells: {count: 2, devices: [{name: a, speed: 1 GHz}, {name: b, speed: 1 GHz}], edge: {speed: 1 GHz}}"
#define JOB "workloads: {task: {work: 1 MI}}"

static void test_invalid_yaml(void **state) {
  static const Case cases[] = {
      {"\tseed: 1", "not tabs"},
      {"seed: [1, 2\nwarmup: 1 s", "close each ["},
      {"seed: \"1", "close the quotation"},
      {"seed 1\nwarmup: 1 s", "a space after the colon"},
      {"seed: \xff", "save the file as UTF-8"},
      {"name: b", "'name' is given twice"},
      {"seed: &a [1, *a]", "cycle"},
      {"seed: *nowhere", "has no anchor"},
      {"seed: !include other.yaml", "the tag '!include'"},
      {"<<: 3", "merges maps only"},
      {"[a]: 1", "a key must be a string"},
      {"seed: \"a\\0b\"", "zero byte"},
      {"--- {seed: 1}", "a second YAML document"},
  };
  assert_errors_on_line_2(state, "name: 'a'\n", "\n", cases, COUNT_OF(cases));
  assert_contains(get_error_message(state, ""), "test.yaml:1: this is not a scenario");
  assert_contains(get_error_message(state, "```yaml\nname: a\n```"), "Markdown code fence");
  assert_contains(get_error_message(state, "name: a"), "needs `cells`");
}

static void test_invalid_top_level_keys(void **state) {
  static const Case cases[] = {
      {"durations: 1 s", "did you mean 'duration'?"},
      {"deadline: 1 s", "'deadline' is a key of a workload, not of the scenario"},
      {"duration:", "duration has no value"},
      {"duration: 1e300 s", "at most"},
      {"duration: unlimited", "must be a time"},
      {"seed: -1", "seed must be an integer"},
      {"seed: 9223372036854775808", "seed must be an integer"},
      {"episodes: 2.5", "an integer"},
      {"episodes: 1.000", "an integer"},
      {"episodes: 1e10", "at most"},
      {"network: ns-2", "network cannot be 'ns-2'"},
      {"name: \"a\\nb\"", "control character"},
      {"warmup: 5 s\nduration: 5 s", "shorter than duration"},
      {"warmup: 5 s", "no job to measure"},
      {"objective: {deadline: 0, energy: 0}", "every weight"},
      {"handover: {interval: 2 s}", "handover has no effect"},
      {"cloud: 5 GHz", "a server of the cloud needs keys"},
      {"cloud: {cores: 2}", "needs `speed`"},
      {"cloud: {speed: 0 Hz}", "above 0"},
      {"cloud: {speed: 1e-300 Hz}", "at least"},
      {"cloud: {speed: 1,5 GHz}", "decimal point"},
      {"cloud: {speed:1 GHz}", "space after the colon"},
      {"cloud: {speed: 1 GHz, battery: 1 J}", "'battery' is a key of a cell's device"},
      {"cloud: {speed: 1 GHz, idle_power: 2 W, busy_power: 1 W}", "below idle_power"},
      {"cloud: {speed: 1 GHz, speed_levels: [2 GHz]}", "above the node's speed"},
      {"cloud: {speed: 1 GHz, sharing: none, queue_limit: 1}", "queue_limit has no effect"},
      {"cloud: {speed: 1 GHz, name: edge7}", "already means"},
      {"cloud: {speed: 1 GHz, name: a}", "another tier"},
      {"cloud: {speed: 1 GHz, count: 10000000}", "the limit is 10000000"},
      {"devices: {speed: 1 GHz}", "the cells have none"},
      {"mec_links: {latency: 1 ms}", "needs `rate`"},
      {"mec_links: {rate: 1 Gbps, down_rate: 1 Gbps}", "not of the MEC links"},
      {"mec_links: {rate: 1 Gbps, layout: [cell0, cell1]}", "pairs of cells"},
      {"mec_links: {rate: 1 Gbps, layout: [[0, 2]]}", "no cell '2'"},
      {"mec_links: {rate: 1 Gbps, layout: [[1, 1]]}", "to itself"},
      {"mec_links: {rate: 1 Gbps, layout: [[0, 1], [1, 0]]}", "twice"},
      {"faults: [{node: edge2, at: 1 s}]", "the last is edge1"},
      {"faults: [{node: cloud, at: 1 s}]", "has no cloud"},
      {"faults: [{node: edge0}]", "at, mean_time_to_failure"},
      {"faults: [{node: edge0, link: radio0, at: 1 s}]", "keep one"},
      {"faults: [{node: edge0, mean_time_to_failure: 1 s, for: 1 s}]", "for has no effect"},
      {"faults: [{link: mec0-1, at: 1 s}]", "has no mec0-1"},
      {"faults: [{link: radio2, at: 1 s}]", "cells count from 0 to 1"},
      {"faults: [{link: wifi, at: 1 s}]", "not a link's name"},
  };
  assert_errors_on_line_2(state, CELLS "\n", "\n" JOB, cases, COUNT_OF(cases));
}

static void test_invalid_workloads(void **state) {
  static const Case cases[] = {
      {"name: w", "needs `task` or `dag`"},
      {"task: {size: 1 MB}", "needs `work` or `times`"},
      {"task: {work: -1 MI}", "at least 0"},
      {"task: {work: 5 cycles/bit}", "no `size`"},
      {"task: {work: [1 MI, 2 MI]}", "{uniform: [low, high]}"},
      {"task: {work: {uniform: [2 MI, 1 MI]}}", "reversed"},
      {"task: {work: {uniform: [1 MI]}}", "takes two values"},
      {"task: {work: {exponental: 1 MI}}", "did you mean 'exponential'?"},
      {"task: {work: {pareto: [1 MI, 1]}}", "shape is 1"},
      {"task: {work: {lognormal: [0 MI, 1 MI]}}", "above 0"},
      {"task: {work: 1 MI, times: {edge: 1 s}}", "work has no effect beside `times`"},
      {"task: {work: 1 MI, pin: egde}", "did you mean 'edge'?"},
      {"task: {work: 1 MI, pin: device0}", "cannot run the jobs of other devices"},
      {"from: a, task: {work: 1 MI, pin: b}", "its job's source"},
      {"from: controller, task: {work: 1 MI, pin: device}", "have no device"},
      {"task: {times: {a: 1 s, device0: 1 s, device1: 1 s}}", "leaves some jobs no node"},
      {"task: {times: {edge0: 1 s}, pin: edge1}", "what `pin` names"},
      {"task: {times: {device: 1 s, local: 2 s}}", "twice"},
      {"from: edge0, task: {work: 1 MI}", "jobs come from devices"},
      {"from: [a, controller], task: {work: 1 MI}", "a workload of its own"},
      {"on_deadline: drop, task: {work: 1 MI}", "without a `deadline`"},
      {"retry_delay: 1 s, task: {work: 1 MI}", "without `retries`"},
      {"task: {work: 1 MI}, dag: {}", "beside `dag`"},
      {"task: {work: 1 MI}, arrivals: {poisson: 1/s}", "duration"},
      {"task: {work: 1 MI}, arrivals: {periodic: 0 s}", "periodic is 0 s"},
      {"task: {work: 1 MI}, arrivals: {periodic: 1 s, jitter: 0.6 s}", "at most 500 ms"},
      {"task: {work: 1 MI}, arrivals: {periodic: 1 s, at: [1 s]}", "keep one"},
      {"task: {work: 1 MI}, arrivals: {at: [1 s], phase: 1 s}", "phase has no effect"},
      {"task: {work: 1 MI}, arrivals: {at: []}", "at is empty"},
      {"task: {work: 1 MI}}, {name: workload0, task: {work: 1 MI}", "two workloads are named"},
      {"dag: {tasks: [{name: a, work: 1 MI}, {name: a, work: 1 MI}]}", "two tasks are named 'a'"},
      {"dag: {tasks: [{name: load, work: 1 MI}], edges: [{from: laod, to: load}]}", "did you mean 'load'?"},
      {"dag: {tasks: [{name: a, work: 1 MI}], edges: [{from: a, to: a}]}", "cycle"},
      {"dag: {random: {tasks: {exponential: 9}, work: 1 MI}}", "needs an upper bound"},
      {"dag: {random: {tasks: 100000, work: 1 MI}}", "edges, and the limit"},
      {"dag: {file: nowhere.json}", "nowhere.json"},
  };
  assert_errors_on_line_2(state, CELLS "\nworkloads: [{", "}]", cases, COUNT_OF(cases));
  assert_contains(
      get_error_message(state, CELLS "\nstop: 1e9 s\nworkloads: {task: {work: 1 MI}, arrivals: {periodic: 1 ns}}"),
      "jobs in an episode");
}

static void test_invalid_positions_and_radios(void **state) {
  static const Case cases[] = {
      {"{radio: {rate: 1 Mbps, range: 1 km}}]", "range has no effect unless cells have `positions`"},
      {"{positions: {grid: 1 m}}, {count: 2}]", "for all or for none"},
      {"{count: 2, positions: {at: [[0 m, 0 m]]}}]", "only 1 positions"},
      {"{positions: {at: [[0, 0]]}}]", "needs a unit"},
      {"{positions: {random: 1 km}}]", "a pair of lengths"},
      {"{positions: {grid: 1 m}, radio: {rate: 1 Mbps, noise: -90 dBm}}]", "without `bandwidth`"},
      {"{positions: {grid: 1 m}, radio: {bandwidth: 1 MHz, frequency: 1 GHz, reference_loss: 3 dB}}]",
       "frequency has no effect"},
      {"{positions: {grid: 1 m}, radio: {bandwidth: 1 MHz, rate: {trace: a.csv}}}]", "keep one"},
      {"{positions: {grid: 1 m}}], devices: {speed: 1 GHz}", "need `positions`"},
      {"{positions: {grid: 1 m}}], devices: {speed: 1 GHz, positions: {grid: 1 m}}", "give a cell a `radio`"},
      {"{positions: {grid: 1 m}, radio: {rate: 1 Mbps}}], devices: {speed: 1 GHz, positions: {grid: 1 m}, movement: "
       "{random_waypoint: {speed: 1 m/s}}}",
       "add an `area`"},
      {"{count: 1000000}, {count: 1}]", "more than 1000000 cells"},
  };
  assert_errors_on_line_2(state, "{" JOB ",\ncells: [", "}", cases, COUNT_OF(cases));
}

static char *repeat_string(Arena *arena, const char *head, const char *piece, size_t count) {
  char *text = NEW(arena, char, strlen(head) + count * strlen(piece) + 1), *end = stpcpy(text, head);
  while (count--) end = stpcpy(end, piece);
  return text;
}

static void test_document_limits(void **state) {
  assert_contains(get_error_message(state, repeat_string(*state, "a: ", "[", 100000)), "nested more than 32 deep");
  assert_contains(get_error_message(state, repeat_string(*state, "a: ", "x", MAX_STRING_BYTES + 1)),
                  "longer than 4096 bytes");
  assert_contains(get_error_message(state, repeat_string(*state, "a: 1", " ", MAX_SCENARIO_BYTES)),
                  "larger than 16000000 bytes");
  assert_contains(get_error_message(state, repeat_string(*state, "", "%TAG !a! b\n", 101)),
                  "directives are not supported");
  const char *wide = "a0: &a0 [x, x]\n", *deep = wide;
  for (int i = 1; i < 40; i++) {
    wide = arena_printf(*state, "%sa%d: &a%d [*a%d, *a%d, *a%d]\n", wide, i, i, i - 1, i - 1, i - 1);
    deep = arena_printf(*state, "%sa%d: &a%d [*a%d]\n", deep, i, i, i - 1);
  }
  assert_contains(get_error_message(state, wide), "more than 2000000 values");
  assert_contains(get_error_message(state, deep), "nested more than 32 deep");
}

static void test_keys_are_documented_and_unique(void **) {
  for (const Section *const *section = SECTIONS; *section; section++)
    for (int table = 0; table < SECTION_TABLES; table++)
      for (const Key *key = (*section)->keys[table]; key && key->name; key++) {
        assert_true(key->help && *key->help);
        assert_ptr_equal(section_find_key(*section, key->name), key);
      }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_invalid_yaml),      cmocka_unit_test(test_invalid_top_level_keys),
      cmocka_unit_test(test_invalid_workloads), cmocka_unit_test(test_invalid_positions_and_radios),
      cmocka_unit_test(test_document_limits),   cmocka_unit_test(test_keys_are_documented_and_unique),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
