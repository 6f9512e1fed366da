// The solver on random links and routes, against the definition of max-min fairness.
#include "sim/core/random.h"
#include "sim/model/network/rate_solver.h"
#include "tests/unit/support/check.h"

constexpr int LINK_COUNT = 24;
constexpr int ROUTE_COUNT = 60;
constexpr int MAX_HOP_COUNT = 5;

typedef struct {
  Network network;
  Link links[LINK_COUNT];
  Route *routes[ROUTE_COUNT];
  Random random;
  bool has_weights;
} RandomNetwork;

static int draw_index(RandomNetwork *sample, int count) {
  return (int)gsl_rng_uniform_int(&sample->random.gsl, count);
}

// Few distinct values, so that levels tie.
static double draw_capacity(RandomNetwork *sample) {
  static const double capacities[] = {0, 10, 10, 10, 20, 20, 35, 100, 1e4, 1e9, INFINITY};
  return capacities[draw_index(sample, COUNT_OF(capacities))];
}

static double draw_weight(RandomNetwork *sample) {
  return sample->has_weights ? exp(4 * gsl_rng_uniform(&sample->random.gsl) - 2) : 1;
}

// The first hop is on one of the first third of the links, and only that hop has a weight, as on a radio.
static Route *create_route(RandomNetwork *sample) {
  Route *route = arena_alloc(sample->network.arena, 1, sizeof(Route) + MAX_HOP_COUNT * sizeof(Hop));
  route->hop_count = route->constraint_count = 1 + draw_index(sample, MAX_HOP_COUNT);
  constexpr int radio_count = LINK_COUNT / 3;
  constexpr int choice_count = (LINK_COUNT - radio_count) / (MAX_HOP_COUNT - 1);
  route->hops[0] =
      (Hop){.link = &sample->links[draw_index(sample, radio_count)], .weight = draw_weight(sample), .route = route};
  for (int i = 1; i < route->hop_count; i++) {
    int index = radio_count + (i - 1) * choice_count + draw_index(sample, choice_count);
    route->hops[i] = (Hop){.link = &sample->links[index], .weight = 1, .route = route};
  }
  return route;
}

static void apply_random_change(RandomNetwork *sample, int max_transfer_count) {
  Route *route = sample->routes[draw_index(sample, ROUTE_COUNT)];
  int kind = draw_index(sample, 10);
  if (kind == 0)
    rate_solver_set_capacity(&sample->network, &sample->links[draw_index(sample, LINK_COUNT)], draw_capacity(sample));
  else if (kind == 1)
    rate_solver_set_weight(&sample->network, route->hops, draw_weight(sample));
  else
    rate_solver_change_transfer_count(&sample->network, route,
                                      route->transfer_count > draw_index(sample, max_transfer_count) ? -1 : 1);
}

static double get_hop_share(const Hop *hop) {
  return route_get_rate_bps(hop->route) / hop->weight;
}

// Checks that the hop's link is not overloaded. Returns whether it is saturated, and gives no other transfer more.
static bool check_hop(const Hop *hop) {
  const Link *link = hop->link;
  double usage = 0, max_share = 0;
  for (const Hop *other = link->active_hops; other; other = other->next) {
    usage += other->route->transfer_count * get_hop_share(other);
    max_share = fmax(max_share, get_hop_share(other));
  }
  if (!link->is_shared) usage = max_share;
  assert_true(usage >= 0 && usage <= link->capacity * (1 + 1e-9));
  return usage >= link->capacity * (1 - 1e-8) && get_hop_share(hop) >= max_share * (1 - 1e-8);
}

static void check_random_network(uint64_t seed, bool has_weights) {
  Arena *arena = arena_create(nullptr);
  RandomNetwork *sample = NEW(arena, RandomNetwork, 1);
  sample->network.clock = NEW(arena, Clock, 1);
  sample->network.arena = sample->network.couplings.arena = arena;
  sample->has_weights = has_weights;
  random_seed(&sample->random, seed);
  for (Link *link = sample->links; link < sample->links + LINK_COUNT; link++) {
    *link = (Link){.level = INFINITY, .is_shared = draw_index(sample, 6) > 0};
    rate_solver_set_capacity(&sample->network, link, draw_capacity(sample));
  }
  for (int i = 0; i < ROUTE_COUNT; i++) sample->routes[i] = create_route(sample);
  for (int step = 0; step < 300; step++) {
    for (int i = step % 50 ? draw_index(sample, 3) : 100; i >= 0; i--) apply_random_change(sample, 1 + (int)(seed % 5));
    rate_solver_solve(&sample->network);
    for (int i = 0; i < ROUTE_COUNT; i++) {
      const Route *route = sample->routes[i];
      bool has_bottleneck = !route->transfer_count;
      for (int hop = 0; route->transfer_count && hop < route->hop_count; hop++)
        has_bottleneck |= check_hop(&route->hops[hop]);
      if (!has_bottleneck) fail_msg("route %d has no bottleneck in step %d of seed %d", i, step, (int)seed);
    }
  }
  arena_destroy(arena);
}

static void test_equal_shares_are_max_min_fair(void **) {
  for (uint64_t seed = 0; seed < 60; seed++) check_random_network(seed, false);
}

static void test_weighted_shares_are_max_min_fair(void **) {
  for (uint64_t seed = 0; seed < 60; seed++) check_random_network(seed, true);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_equal_shares_are_max_min_fair),
                                     cmocka_unit_test(test_weighted_shares_are_max_min_fair)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
