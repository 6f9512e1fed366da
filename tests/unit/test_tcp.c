// The TCP correction and the radio modes, against hand derivations and the standards' tables.
#include "sim/model/network/tcp.h"
#include "sim/model/radio/radio_mode.h"
#include "tests/unit/support/check.h"

static const TcpSettings OFF = {0}, WARM = {.correction = true},
                         FRESH = {.correction = true, .connections = CONNECTIONS_FRESH};
static const double SEGMENT_BITS = 11680, PACKET_BITS = 12016, HEADER_BITS = 336;

static Route *create_route(Arena *arena, double latency_s, int hop_count, const double *rates_bps) {
  Route *route = arena_alloc(arena, 1, sizeof *route + hop_count * sizeof(Hop));
  route->latency_s = latency_s;
  route->hop_count = hop_count;
  for (int i = 0; i < hop_count; i++) {
    LinkSpec *spec = NEW(arena, LinkSpec, 1);
    spec->rate_bps[UP] = spec->rate_bps[DOWN] = rates_bps[i];
    route->hops[i] = (Hop){.link = NEW(arena, Link, 1), .weight = 1, .route = route};
    *route->hops[i].link = (Link){.spec = spec, .capacity = rates_bps[i]};
  }
  route->bottleneck = route->hops;
  return route;
}

static void test_warm_connections_add_headers_and_forwarding(void **state) {
  const Route *route = create_route(*state, 0.01, 2, (double[]){1e8, 1e7});
  assert_near(tcp_get_wire_bits(&OFF, route, 8e6), 8e6, 0);
  assert_near(tcp_get_extra_delay_s(&OFF, route, 8e6, 1), 0, 0);
  assert_near(tcp_get_wire_bits(&WARM, route, 3 * SEGMENT_BITS), 3 * PACKET_BITS, 1e-9);
  assert_near(tcp_get_wire_bits(&WARM, route, 3 * SEGMENT_BITS + 8), 3 * PACKET_BITS + 8 + HEADER_BITS, 1e-9);
  assert_near(tcp_get_extra_delay_s(&WARM, route, 8e6, 1), PACKET_BITS / 1e8, 1e-15);
  assert_near(tcp_get_extra_delay_s(&WARM, route, 8, 1), (8 + HEADER_BITS) / 1e8, 1e-15);
}

static void test_slow_start_doubles_from_ten_segments(void **state) {
  const Route *route = create_route(*state, 0.5, 1, (double[]){INFINITY});
  const double segments[] = {1, 10, 11, 30, 31, 70, 71}, round_trips[] = {1, 1, 2, 2, 3, 3, 4};
  for (int i = 0; i < COUNT_OF(segments); i++)
    assert_near(tcp_get_extra_delay_s(&FRESH, route, segments[i] * SEGMENT_BITS, 0), round_trips[i], 1e-12);
  assert_near(tcp_get_wire_bits(&FRESH, route, SEGMENT_BITS), PACKET_BITS, 0);
  // At 40 ms a segment, windows of 10 and 20 leave 0.6 s and 0.2 s of a round trip idle, and one of 40 fills it.
  assert_near(tcp_get_extra_delay_s(&FRESH, route, 1000 * SEGMENT_BITS, 40), 1 + 0.6 + 0.2, 1e-12);
}

static void test_radio_modes_match_the_standards(void **) {
  const struct {
    double rate_mbps;
    int32_t width_mhz, mcs, antennas;
  } wifi[] = {{6.5, 20, 0, 1}, {65, 20, 7, 1}, {180, 40, 9, 1}, {390, 80, 9, 1}, {1560, 160, 9, 2}};
  for (int i = 0; i < COUNT_OF(wifi); i++) {
    RadioMode mode = find_radio_mode(TECHNOLOGY_WIFI, wifi[i].rate_mbps * 1.001e6);
    assert_near(mode.rate_bps, wifi[i].rate_mbps * 1e6, 0);
    assert_true(mode.width_mhz == wifi[i].width_mhz && mode.mcs == wifi[i].mcs && mode.antennas == wifi[i].antennas);
  }
  // MCS 9 would give this at 20 MHz, where the standard forbids it.
  assert_int_not_equal(find_radio_mode(TECHNOLOGY_WIFI, 86.7e6).width_mhz, 20);
  assert_int_equal(find_radio_mode(TECHNOLOGY_LTE, 35e6).resource_blocks, 50);
}

int main() {
  Arena *arena = arena_create(nullptr);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(test_warm_connections_add_headers_and_forwarding, arena),
      cmocka_unit_test_prestate(test_slow_start_doubles_from_ten_segments, arena),
      cmocka_unit_test(test_radio_modes_match_the_standards),
  };
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  arena_destroy(arena);
  return failures;
}
