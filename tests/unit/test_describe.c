// The offered load and the description, against hand derivations.
#include "sim/report/describe.h"
#include "sim/report/describe_load.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <stdlib.h>
#include <string.h>

static OfferedLoad estimate_load(void **state, const char *yaml, Tier tier) {
  return estimate_offered_load(*state, read_scenario_string(*state, yaml, nullptr), tier);
}

static void assert_peak(OfferedLoad load, int resource, const char *name, double busy_s) {
  assert_string_equal(load.peaks[resource].name, name);
  assert_near(load.peaks[resource].busy_s, busy_s, 1e-9);
}

static const char *print_to_string(Arena *arena, const Scenario *scenario, const PolicySchema *const *catalog) {
  char *text = nullptr;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (scenario)
    describe_scenario(out, scenario);
  else
    describe_policies(out, catalog);
  fclose(out);
  return arena_register_cleanup(arena, text, free);
}

static const char *describe_yaml(void **state, const char *yaml) {
  return print_to_string(*state, read_scenario_string(*state, yaml, nullptr), nullptr);
}

// 100 jobs from each of 4 devices in cell0 and cell1, each of 1 Gcycle, 8 Mbit in and 16 Mbit back.
#define LINE                                                                                                           \
  "duration: 100 s\n"                                                                                                  \
  "cells:\n"                                                                                                           \
  "  - {count: 2, devices: {count: 2, speed: 2 GHz}, radio: {rate: 100 Mbps, down_rate: 400 Mbps}}\n"                  \
  "  - {edge: {count: 2, cores: 2, speed: 2 GHz}}\n"                                                                   \
  "  - {uplink: {rate: 40 Mbps}}\n"                                                                                    \
  "mec_links: {rate: 200 Mbps, layout: line}\n"                                                                        \
  "cloud: {speed: 10 GHz}\n"                                                                                           \
  "workloads: {arrivals: {poisson: 1/s}, task: {size: 1 MB, work: 125 cycles/bit, result: 2 MB}}\n"

static void load_follows_the_route_to_each_tier(void **state) {
  OfferedLoad local = estimate_load(state, LINE, TIER_LOCAL), edge = estimate_load(state, LINE, TIER_EDGE),
              cloud = estimate_load(state, LINE, TIER_CLOUD);
  assert_peak(local, TIER_LOCAL, "device0", 50);
  assert_peak(local, RESOURCE_RADIO, "", 0);
  assert_peak(edge, TIER_EDGE, "edge0 to edge1", 400 / 8.0);
  assert_peak(edge, RESOURCE_RADIO, "radio0 (up)", 200 * 8 / 100.0);
  assert_peak(edge, RESOURCE_MEC, "mec1-2 (down)", 400 * 16 / 200.0);
  assert_peak(edge, RESOURCE_UPLINK, "", 0);
  assert_peak(cloud, TIER_CLOUD, "cloud0", 40);
  assert_peak(cloud, RESOURCE_UPLINK, "uplink3 (down)", 400 * 16 / 40.0);
  assert_contains(describe_yaml(state, LINE),
                  "160%\n    mec1-2 (down)            32%\n    Saturated: the backlog at uplink3 (down)");
}

static void pinned_tasks_load_their_own_nodes_and_the_links_between(void **state) {
  const char *yaml = "cells: {devices: {speed: 1 GHz}, radio: {rate: 8 Mbps}, uplink: {rate: 4 Mbps},\n"
                     "        edge: [{speed: 1 GHz}, {name: gpu, count: 2, speed: 5 GHz}]}\n"
                     "cloud: {speed: 2 GHz}\n"
                     "workloads:\n"
                     "  dag:\n"
                     "    tasks: [{name: a, work: 3 Gcycles, pin: device}, {name: b, work: 20 Gcycles, pin: gpu}, "
                     "{name: c, times: {cloud: 7 s}}]\n"
                     "    edges: [{from: a, to: b, data: 5 MB}, {from: b, to: c, data: 3 MB}]\n";
  OfferedLoad load = estimate_load(state, yaml, TIER_EDGE);
  assert_peak(load, TIER_LOCAL, "device0", 3);
  assert_peak(load, TIER_EDGE, "edge1", 2);
  assert_peak(load, TIER_CLOUD, "cloud0", 7);
  assert_peak(load, RESOURCE_RADIO, "radio0 (up)", 5);
  assert_peak(load, RESOURCE_UPLINK, "uplink0 (up)", 6);
}

static void disconnected_device_runs_its_tasks_locally(void **state) {
  OfferedLoad load = estimate_load(
      state, "cells: {devices: {speed: 1 GHz}, edge: {speed: 1 GHz}}\nworkloads: {task: {work: 2 Gcycles}}", TIER_EDGE);
  assert_true(load.has_unreachable_jobs);
  assert_peak(load, TIER_LOCAL, "device0", 2);
}

static void devices_with_positions_are_spread_over_the_radios(void **state) {
  OfferedLoad load =
      estimate_load(state,
                    "cells: {count: 4, positions: {grid: 1 km}, radio: {rate: 8 Mbps}, edge: {speed: 1 GHz}}\n"
                    "devices: {count: 12, speed: 1 GHz, positions: {random: [1 km, 1 km]}}\n"
                    "workloads: {task: {work: 2 Gcycles, size: 1 MB}}",
                    TIER_EDGE);
  assert_peak(load, TIER_EDGE, "edge0", 6);
  assert_peak(load, RESOURCE_RADIO, "radio0 (up)", 3);
}

static const char *describe_periodic_load(void **state, const char *period) {
  return describe_yaml(state,
                       arena_printf(*state,
                                    "duration: 60 s\ncells: {edge: {speed: 1 GHz}}\ncloud: {speed: 1 GHz}\n"
                                    "workloads: {from: controller, arrivals: {periodic: %s}, task: {work: 1 Gcycles}}",
                                    period));
}

static void stability_message_depends_on_utilization(void **state) {
  assert_contains(describe_periodic_load(state, "2 s"), "50%\n    Stable.");
  assert_contains(describe_periodic_load(state, "1.2 s"), "Near saturation: expect long queues at edge0");
  assert_contains(describe_periodic_load(state, "0.75 s"), "No single tier is stable");
  assert_contains(describe_periodic_load(state, "0.25 s"),
                  "No policy is stable: the jobs need 200% of all nodes together");
}

static void workflow_description_has_depth_and_critical_path(void **state) {
  const char *text = describe_yaml(
      state, "cells: [{edge: {speed: 1 GHz}}, {edge: {speed: 2 GHz}}]\nmec_links: {rate: 8 Mbps}\n"
             "workloads:\n  from: controller\n  dag:\n"
             "    tasks: [{name: d, work: 2 Gcycles}, {name: c, work: 8 Gcycles}, {name: b, work: 4 Gcycles}, {name: "
             "a, work: 2 Gcycles}]\n"
             "    edges: [{from: a, to: b}, {from: a, to: c, data: 4 MB}, {from: b, to: d}, {from: c, to: d}]\n");
  assert_contains(text, "4 tasks, 4 edges, depth 2");
  assert_contains(text, "compute time 8 s, critical path 6 s");
  assert_contains(text, "data 4 MB on edges: 4 s at 8 Mbps, which is 0.5 of the compute time");
}

static void policies_are_listed_with_range_and_default(void **state) {
  static const Key keys[] = {{.name = "rate",
                              .type = KEY_NUMBER,
                              .positive = true,
                              .maximum = 1,
                              .default_value = "0.01",
                              .help = "Step size"},
                             {0}};
  const char *text = print_to_string(
      *state, nullptr, (const PolicySchema *const[]){&(PolicySchema){"dqn", "Learns", {keys}, 8}, nullptr});
  assert_contains(text, "dqn\n  Learns\n    rate ");
  assert_contains(text, "a number above 0, up to 1 (default 0.01)");
}

// A source alternates between 3 s of thought and 1 s of computation on the edge, or 2 s on its device.
#define CLOSED_LOOP(device_count)                                                                                      \
  "duration: 100 s\n"                                                                                                  \
  "cells: {devices: {count: " #device_count ", speed: 1 GHz}, radio: {rate: 1 Gbps}, edge: {speed: 2 GHz}}\n"          \
  "workloads: {arrivals: {think_time: 3 s}, task: {work: 2 Gcycles}}\n"

static void closed_loop_offers_its_load_without_waiting(void **state) {
  assert_peak(estimate_load(state, CLOSED_LOOP(2), TIER_LOCAL), TIER_LOCAL, "device0", 40);
  assert_peak(estimate_load(state, CLOSED_LOOP(2), TIER_EDGE), TIER_EDGE, "edge0", 50);
  assert_contains(describe_yaml(state, CLOSED_LOOP(8)), "200%\n    Limited by edge0");
}

static void work_of_a_language_model_follows_from_its_tokens(void **state) {
  const char *text = describe_yaml(
      state, "duration: 100 s\n"
             "services: {name: chat, llm: {iteration_work: 8 Mcycles, prefill_work: 1 Mcycles, decode_work: 2 Mcycles, "
             "max_batch_size: 4}}\n"
             "cells: {devices: {count: 1}, radio: {rate: 1 Gbps}, edge: {speed: 1 GHz}}\n"
             "workloads: {arrivals: {poisson: 1/s}, task: {service: chat, prompt_tokens: 100, output_tokens: 51}}\n");
  assert_contains(text, "work 200 Mcycles for 100 prompt and 51 output tokens");
  assert_contains(text, "a sensor");
  assert_contains(text, "30.2%");
  assert_null(strstr(text, "on its device"));
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(load_follows_the_route_to_each_tier),
      cmocka_unit_test(pinned_tasks_load_their_own_nodes_and_the_links_between),
      cmocka_unit_test(disconnected_device_runs_its_tasks_locally),
      cmocka_unit_test(devices_with_positions_are_spread_over_the_radios),
      cmocka_unit_test(stability_message_depends_on_utilization),
      cmocka_unit_test(workflow_description_has_depth_and_critical_path),
      cmocka_unit_test(closed_loop_offers_its_load_without_waiting),
      cmocka_unit_test(work_of_a_language_model_follows_from_its_tokens),
      cmocka_unit_test(policies_are_listed_with_range_and_default),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
