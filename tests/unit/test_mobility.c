// The radio module updates a device only when it may hand over. This compares it with an update of every device in
// every tick, against every station.
#include "sim/model/radio/channel.h"
#include "sim/model/radio/radio.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

typedef struct {
  Radio radio;
  int32_t *cells; // by device: the expected one
  bool *is_down;  // by cell
  int handover_count;
} Reference;

static int32_t scan_stations(const Reference *reference, Point position, int32_t serving_cell) {
  const Scenario *scenario = reference->radio.scenario;
  int32_t best = NO_CELL;
  double best_db = -INFINITY;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++) {
    const Channel *channel = &scenario->cells[cell].radio->channel;
    Point station = scenario->cells[cell].position;
    if (reference->is_down[cell] || hypot(position.x_m - station.x_m, position.y_m - station.y_m) > channel->range_m)
      continue;
    double db = 10 * log10(channel->station_power_w) - channel->reference_loss_db +
                coverage_compute_gain(reference->radio.coverage, cell, position) / NEPERS_PER_DB +
                (cell == serving_cell ? scenario->handover.hysteresis_db : 0);
    if (db < best_db || (db == best_db && cell != serving_cell)) continue;
    best = cell;
    best_db = db;
  }
  return best;
}

// Positions come from copies, so that the module's cached ones stay out of date.
static void check_devices(Reference *reference, bool has_handovers) {
  const Radio *radio = &reference->radio;
  int32_t handover_count = 0;
  for (int32_t i = 0; i < radio->device_count; i++) {
    const Device *device = radio_get_device(radio, radio->first_device + i);
    Point position = device->position;
    if (device->moving_index >= 0) {
      MobilityState state = radio->moving_devices.items[device->moving_index];
      position = mobility_advance(&state, (double)radio->tick * radio->scenario->handover.interval_s);
    }
    int32_t cell = scan_stations(reference, position, reference->cells[i]);
    assert_int_equal(device->in_coverage ? device->cell : NO_CELL, cell);
    if (has_handovers && cell != reference->cells[i]) {
      assert_true(handover_count < radio->handovers.count);
      Handover expected = {radio->first_device + i, reference->cells[i], cell};
      assert_memory_equal(&radio->handovers.items[handover_count++], &expected, sizeof expected);
    }
    reference->cells[i] = cell;
  }
  if (has_handovers) assert_int_equal(radio->handovers.count, handover_count);
  reference->handover_count += handover_count;
}

static void check_handovers(Arena *arena, const char *cells, const char *handover) {
  const char *yaml = arena_printf(arena,
                                  "cells: %s\n"
                                  "handover: %s\n"
                                  "devices:\n"
                                  "  - {count: 5, speed: 1 GHz, positions: {random: [900 m, 900 m]}}\n"
                                  "  - count: 25\n"
                                  "    speed: 1 GHz\n"
                                  "    positions: {random: [900 m, 900 m]}\n"
                                  "    movement: {random_waypoint: {speed: {uniform: [1 m/s, 30 m/s]}, pause: 5 s,\n"
                                  "                                 area: [[-200 m, -200 m], [900 m, 900 m]]}}\n"
                                  "workloads: [{task: {work: 1 MI}}]\n",
                                  cells, handover);
  const Scenario *scenario = read_scenario_string(arena, yaml, nullptr);
  Reference reference = {};
  radio_create(&reference.radio, arena, scenario, true);
  Random random;
  random_seed(&random, 5);
  for (int32_t replication = 0; replication < 2; replication++) {
    reference.cells = NEW(arena, int32_t, reference.radio.device_count);
    reference.is_down = NEW(arena, bool, scenario->cell_count);
    for (int32_t i = 0; i < reference.radio.device_count; i++) reference.cells[i] = NO_CELL;
    radio_begin_episode(&reference.radio, (EpisodeSeed){.seed = scenario->seed, .replication = replication});
    check_devices(&reference, false);
    for (int tick = 1; tick <= 400; tick++) {
      radio_advance_tick(&reference.radio);
      check_devices(&reference, true);
      if (tick < 200 || tick % 4) continue;
      int32_t cell = (int32_t)gsl_rng_uniform_int(&random.gsl, scenario->cell_count);
      radio_set_station_down(&reference.radio, cell, reference.is_down[cell] ^= true);
      check_devices(&reference, true);
    }
  }
  assert_true(reference.handover_count > 200);
}

static void test_handovers_under_shadowing(void **state) {
  check_handovers(*state, "[{count: 16, positions: {grid: 300 m}, radio: {rate: 1 Mbps, shadowing: 6 dB}}]", "{}");
}

static void test_handovers_without_shadowing_or_hysteresis(void **state) {
  check_handovers(*state, "[{count: 16, positions: {random: [900 m, 900 m]}, radio: {rate: 1 Mbps}}]",
                  "{hysteresis: 0 dB, interval: 0.3 s}");
}

static void test_handovers_between_unequal_stations_with_ranges(void **state) {
  check_handovers(
      *state,
      "[{count: 20, positions: {random: [900 m, 900 m]}, radio: {rate: 1 Mbps, range: 90 m, shadowing: 3 dB}},"
      " {count: 4, positions: {grid: 600 m},"
      "  radio: {rate: 1 Mbps, station_power: 5 W, path_loss_exponent: 3.5, range: 350 m}}]",
      "{}");
}

static void test_handovers_among_too_many_candidates(void **state) {
  check_handovers(*state, "[{count: 40, positions: {random: [60 m, 60 m]}, radio: {rate: 1 Mbps, shadowing: 1 dB}}]",
                  "{hysteresis: 1 dB}");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_handovers_under_shadowing),
                                     cmocka_unit_test(test_handovers_without_shadowing_or_hysteresis),
                                     cmocka_unit_test(test_handovers_between_unequal_stations_with_ranges),
                                     cmocka_unit_test(test_handovers_among_too_many_candidates)};
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
