// The solver, the searches for a node and a station, and the splitter, each against its definition.
#include "sim/model/engine/state.h"
#include "sim/model/network/rate_solver.h"
#include "sim/reward/split.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

static double get_hop_share(const Hop *hop) {
  return route_get_rate_bps(hop->route) / hop->weight;
}

static double sum_used_capacity(const Link *link) {
  double used = 0;
  for (const Hop *hop = link->active_hops; hop; hop = hop->next)
    used += hop->route->transfer_count * get_hop_share(hop);
  return used;
}

// Rates are max-min fair exactly when each route crosses a saturated link on which no other gets more.
static bool has_bottleneck(const Route *route) {
  for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++) {
    bool is_bottleneck = sum_used_capacity(hop->link) >= hop->link->capacity * (1 - 1e-6);
    for (const Hop *other = hop->link->active_hops; other; other = other->next)
      is_bottleneck &= get_hop_share(other) <= get_hop_share(hop) * (1 + 1e-6);
    if (is_bottleneck) return true;
  }
  return false;
}

static int check_rates(Sim *sim) {
  int checked_count = 0;
  rate_solver_solve(&sim->network);
  for (int32_t i = 0; i < sim->network.link_pairs.count; i++)
    for (const Link *link = sim->network.link_pairs.items[i]; link < sim->network.link_pairs.items[i] + 2; link++) {
      assert_true(sum_used_capacity(link) <= link->capacity * (1 + 1e-9));
      for (const Hop *hop = link->active_hops; hop; hop = hop->next, checked_count++)
        assert_true(has_bottleneck(hop->route));
    }
  return checked_count;
}

// The search prunes most nodes, but never one that finishes earlier.
static void check_earliest_finish(Sim *sim, const Task *task) {
  double chosen_s = estimate_finish_s(sim, task, find_earliest_finish_node(sim, task));
  for (int32_t node = 0; node < sim->scenario->server_count; node++)
    assert_true(chosen_s <= estimate_finish_s(sim, task, node) * (1 + 1e-6));
}

static void check_random_traffic(Arena *arena, const char *radio, const char *devices) {
  const char *yaml = arena_printf(
      arena,
      "duration: 30 s\n"
      "cells: [{count: 3, radio: %s, edge: {speed: 1 THz}, uplink: {rate: 20 Mbps}, positions: {grid: 200 m}},\n"
      "        {count: 3, radio: %s, edge: {speed: 1 THz}, positions: {random: [400 m, 400 m]}}]\n"
      "devices: {count: 30, speed: 1 kHz, positions: {random: [400 m, 400 m]}%s}\n"
      "mec_links: {layout: ring, rate: 20 Mbps}\n"
      "cloud: {speed: 1 THz}\n"
      "workloads: [{arrivals: {poisson: 0.8/s}, task: {size: {exponential: 500 kB}, work: 1 MI, result: 200 kB}}]\n",
      radio, radio, devices);
  Sim *sim = sim_create(arena, read_scenario_string(arena, yaml, nullptr), (SimOptions){0});
  Random random;
  random_seed(&random, 3);
  int checked_count = 0;
  sim_begin_episode(sim, (EpisodeSeed){.seed = sim_get_scenario(sim)->seed}, (Observer){0});
  for (Decision decision; sim_next(sim, &decision);) {
    check_earliest_finish(sim, decision.task);
    sim_assign_whole(sim, decision.task, (int32_t)gsl_rng_uniform_int(&random.gsl, sim->scenario->server_count));
    checked_count += check_rates(sim);
  }
  assert_true(checked_count > 10000);
}

static void test_rates_are_max_min_fair(void **state) {
  check_random_traffic(*state, "{rate: 40 Mbps}", "");
}

static void test_airtime_is_max_min_fair(void **state) {
  check_random_traffic(*state, "{bandwidth: 5 MHz, fading: rayleigh}",
                       ", movement: {random_waypoint: {speed: 20 m/s}}");
}

static void test_best_station_is_strongest_in_range(void **state) {
  const Scenario *scenario = read_scenario_string(
      *state,
      "cells: [{count: 150, positions: {random: [3 km, 1 km]}, radio: {rate: 1 Mbps, range: 120 m}},\n"
      "        {count: 9, positions: {grid: 900 m},\n"
      "         radio: {rate: 1 Mbps, station_power: 90 W, path_loss_exponent: 2.8, range: 500 m}}]\n"
      "devices: {count: 2000, speed: 1 GHz, positions: {random: [4 km, 3 km]}}\n"
      "workloads: [{task: {work: 1 MI}}]\n",
      nullptr);
  Sim *sim = sim_create(*state, scenario, (SimOptions){0});
  sim_begin_episode(sim, (EpisodeSeed){.seed = sim_get_scenario(sim)->seed}, (Observer){0});
  for (int32_t device = 0; device < 2000; device++) {
    Point position = scenario->device_positions[device];
    int32_t best = NO_CELL;
    double best_dbw = -INFINITY;
    for (int32_t cell = 0; cell < scenario->cell_count; cell++) {
      const Channel *channel = &scenario->cells[cell].radio->channel;
      Point station = scenario->cells[cell].position;
      double distance_m = hypot(position.x_m - station.x_m, position.y_m - station.y_m);
      double dbw = 10 * log10(channel->station_power_w) - channel->reference_loss_db -
                   10 * channel->path_loss_exponent * log10(fmax(1, distance_m));
      if (distance_m > channel->range_m || dbw <= best_dbw) continue;
      best = cell;
      best_dbw = dbw;
    }
    assert_int_equal(coverage_find_best_station(sim->radio.coverage, position, NO_CELL).cell, best);
  }
}

static void test_best_station_has_highest_rate_under_shadowing(void **state) {
  const Scenario *scenario = read_scenario_string(
      *state,
      "cells: [{count: 60, positions: {random: [3 km, 2 km]}, radio: {bandwidth: 5 MHz, shadowing: 8 dB}},\n"
      "        {count: 9, positions: {grid: 900 m}, radio: {bandwidth: 5 MHz, shadowing: 2 dB, station_power: 90 W}}]\n"
      "devices: {count: 2000, speed: 1 GHz, positions: {random: [3 km, 2 km]}}\n"
      "workloads: [{task: {work: 1 MI}}]\n",
      nullptr);
  Sim *sim = sim_create(*state, scenario, (SimOptions){0});
  sim_begin_episode(sim, (EpisodeSeed){.seed = sim_get_scenario(sim)->seed}, (Observer){0});
  for (Device *device = sim->radio.devices; device < sim->radio.devices + 2000; device++) {
    radio_attach_device(&sim->radio, device);
    double chosen_bps = radio_get_rates_bps(&sim->radio, device)[DOWN];
    for (device->cell = 0; device->cell < scenario->cell_count; device->cell++) {
      device->rates_tick = -1;
      assert_true(radio_get_rates_bps(&sim->radio, device)[DOWN] <= chosen_bps);
    }
  }
}

static void test_best_split_is_optimal_on_a_grid(void **) {
  constexpr int STEPS = 40;
  Random random;
  random_seed(&random, 4);
  for (int trial = 0; trial < 600; trial++) {
    double u[7 * TIER_COUNT + 2], *next = u;
    for (int i = 0; i < COUNT_OF(u); i++) u[i] = gsl_rng_uniform(&random.gsl);
    TierCost costs[TIER_COUNT];
    for (Tier tier = 0; tier < TIER_COUNT; tier++, next += 7)
      costs[tier] =
          (TierCost){tier, next[0] / 9, next[1], next[2] / 3, next[3], next[4] / 9, next[5], next[6] / 9, 0, {}, {}};
    Objective objective = {.deadline = 1, .energy = 1, .delay = trial % 2 ? 3 * next[0] : 0};
    RewardContext reward_context = {.objective = &objective, .scale = {1.5, 2}, .remaining_time_s = next[1]};
    double best = -INFINITY;
    for (unsigned set = 1; set <= TIER_SET_COUNT; set++)
      best = fmax(best, split_find_best(costs, set, &reward_context).reward);
    for (int local = 0; local <= STEPS; local++)
      for (int edge = 0; local + edge <= STEPS; edge++) {
        double shares[] = {(double)local / STEPS, (double)edge / STEPS, (double)(STEPS - local - edge) / STEPS};
        assert_true(split_evaluate(costs, shares, &reward_context).reward <= best + 1e-9);
      }
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_rates_are_max_min_fair),
      cmocka_unit_test(test_airtime_is_max_min_fair),
      cmocka_unit_test(test_best_station_is_strongest_in_range),
      cmocka_unit_test(test_best_station_has_highest_rate_under_shadowing),
      cmocka_unit_test(test_best_split_is_optimal_on_a_grid),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
