// What ns-3 cannot express is rejected with key and line.
#include "sim/packets/packets.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <stdlib.h>
#include <string.h>

static void run_packets_check(void *scenario) {
  packets_check(scenario);
}

// `cell` starts on line 4, and `extra_yaml` follows it. An empty `expected` means that the scenario is accepted.
static void assert_check_result(const char *devices, const char *cell, const char *extra_yaml, const char *expected) {
  Arena *arena = arena_create(nullptr);
  const char *yaml = arena_printf(arena,
                                  "cells:\n  - edge: {speed: 1 GHz}\n    devices: {speed: 1 GHz, %s}\n%s\n%s\n"
                                  "cloud: {speed: 1 GHz}\nworkloads: [{name: w, task: {work: 1 cycles}}]\n",
                                  devices, cell, extra_yaml);
  Error error = {0};
  bool is_accepted = error_guard(&error, run_packets_check, (void *)read_scenario_string(arena, yaml, nullptr));
  arena_destroy(arena);
  if (is_accepted != !*expected || !strstr(error.message, expected))
    fail_msg("the message is '%s', expected '%s'", error.message, expected);
  if (!is_accepted) assert_int_equal(error.kind, ERROR_INPUT);
}

static void test_unshared_and_unlimited_links(void **) {
  assert_check_result("", "    radio:\n      rate: 1 Mbps\n      sharing: none", "",
                      "test.yaml:6: ns-3 cannot express `sharing: none`");
  assert_check_result("", "    radio:\n      rate: 1 Mbps\n      down_rate: unlimited", "",
                      "test.yaml:6: ns-3 cannot express `down_rate: unlimited`");
  assert_check_result("", "    radio: {rate: 1 Mbps}\n    uplink: {rate: unlimited}", "",
                      "test.yaml:5: ns-3 cannot express `rate: unlimited`");
  assert_check_result("", "    radio: {rate: 1 Mbps}\n    count: 2", "mec_links: {rate: 1 Gbps, sharing: none}",
                      "test.yaml:6: ns-3 cannot express `sharing: none`");
  assert_check_result("", "    radio: {rate: 1 kbps}", "", "test.yaml:4: on ns-3 `rate` must be from 10 kbps");
  assert_check_result("sharing: none", "    radio: {rate: 1 Mbps}", "", "");
}

static void test_wifi_and_lte(void **) {
  assert_check_result("count: 128", "    radio: {rate: 100 Mbps, technology: wifi}", "", "");
  assert_check_result("count: 129", "    radio: {rate: 100 Mbps, technology: wifi}", "", "at most 128 devices");
  assert_check_result("", "    radio: {rate: 100 Mbps, down_rate: 200 Mbps, technology: wifi}", "",
                      "remove `down_rate`");
  assert_check_result("", "    radio: {rate: 18 Mbps, down_rate: 75 Mbps, technology: lte}", "", "");
  assert_check_result("", "    radio: {rate: 100 Mbps, technology: lte}", "", "the nearest is `75.38 Mbps`");
  assert_check_result("", "    radio: {rate: 10 Gbps, technology: wifi}", "", "the nearest is `1560 Mbps`");
}

static void test_positions(void **) {
  const char *positions_yaml = "    positions: {grid: 1 m}\ndevices: {speed: 1 GHz, positions: {grid: 1 m}}";
  assert_check_result("", "    radio: {rate: 1 Mbps}", positions_yaml, "");
  assert_check_result("", "    radio: {bandwidth: 20 MHz}", positions_yaml,
                      "test.yaml:4: ns-3 cannot give each device its own rate");
  assert_check_result("", "    radio: {rate: 75 Mbps, technology: lte}", positions_yaml,
                      "test.yaml:4: `technology: lte` cannot serve");
}

int main() {
  // The check only asks whether the worker is a program.
  setenv("MECSIM_NS3_WORKER", "/proc/self/exe", 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_unshared_and_unlimited_links),
      cmocka_unit_test(test_wifi_and_lte),
      cmocka_unit_test(test_positions),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
