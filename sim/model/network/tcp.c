// docs/ns3.md derives these terms, and measures them against ns-3.
#include "sim/model/network/tcp.h"

#include "sim/model/network/rate_solver.h"
#include "sim/model/radio/radio_mode.h"

#include <math.h>

// As bindings/ns3 sets TCP. A header is TCP's, IP's and PPP's.
constexpr int SEGMENT_BITS = 1460 * 8;
constexpr int HEADER_BITS = 42 * 8;
constexpr int PACKET_BITS = SEGMENT_BITS + HEADER_BITS;
constexpr int INITIAL_WINDOW = 10; // segments

// The effective rate of Wi-Fi or LTE, and the medium access delay of a packet. Fitted to ns-3.
typedef struct {
  double rate_bps, access_s;
} Medium;

// The first aggregate frame goes out before acknowledgements compete for the channel.
static Medium get_wifi_medium(double peak_bps, double bits) {
  double first_share = fmin(1, 65535 * 8 / bits);
  return (Medium){1 / (first_share * 1.04 / peak_bps + (1 - first_share) * (1.25 / peak_bps + 0.8e-9)), 0.1e-3};
}

static Medium get_lte_medium(double peak_bps, Direction direction) {
  return direction == UP ? (Medium){fmin(peak_bps, 70e6), 12e-3} : (Medium){0.98 * peak_bps, 3.5e-3};
}

static Medium get_medium(const LinkSpec *spec, Direction direction, double rate_bps, double bits) {
  if (spec->technology == TECHNOLOGY_SHARED_LINK) return (Medium){rate_bps, 0};
  // A rate that varies, or is unlimited, corresponds to no single mode.
  bool is_fixed = rate_bps == spec->rate_bps[direction] && isfinite(rate_bps);
  double mode_bps = is_fixed ? find_radio_mode(spec->technology, rate_bps).rate_bps : rate_bps;
  return spec->technology == TECHNOLOGY_WIFI ? get_wifi_medium(mode_bps, bits) : get_lte_medium(mode_bps, direction);
}

typedef struct {
  double model_bps, packet_bps; // of the slowest hop, in the flow model and for packets
  double s_per_bit, access_s;   // summed over the hops
  double acknowledgement_s;     // for an empty packet to return, excluding latency
} RouteProfile;

static RouteProfile compute_route_profile(const Route *route, double payload_bits) {
  RouteProfile profile = {.model_bps = INFINITY, .packet_bps = INFINITY};
  for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++) {
    const Link *link = hop->link;
    double rate_bps = link->capacity * hop->weight;
    if (!(rate_bps > 0)) continue;
    Direction reverse = link->direction == UP ? DOWN : UP;
    Medium outbound = get_medium(link->spec, link->direction, rate_bps, payload_bits);
    Medium inbound = get_medium(link->spec, reverse, link->spec->rate_bps[reverse], HEADER_BITS);
    profile.model_bps = fmin(profile.model_bps, rate_bps);
    profile.packet_bps = fmin(profile.packet_bps, outbound.rate_bps);
    profile.s_per_bit += 1 / outbound.rate_bps;
    profile.access_s += outbound.access_s;
    profile.acknowledgement_s += inbound.access_s + (inbound.rate_bps > 0 ? HEADER_BITS / inbound.rate_bps : 0);
  }
  return profile;
}

static double count_segments(double payload_bits) {
  return ceil(payload_bits / SEGMENT_BITS);
}

double tcp_get_wire_bits(const TcpSettings *tcp, const Route *route, double payload_bits) {
  if (!tcp->correction) return payload_bits;
  RouteProfile profile = compute_route_profile(route, payload_bits);
  double airtime_factor = isfinite(profile.model_bps) ? profile.model_bps / profile.packet_bps : 1;
  return (payload_bits + HEADER_BITS * count_segments(payload_bits)) * airtime_factor;
}

// The sender idles in each round whose window is sent before the round's first acknowledgement is back.
static double compute_slow_start_idle_s(double segments, double segment_s, double round_trip_s) {
  double idle_s = 0, window = INITIAL_WINDOW, sent = window;
  while (sent < segments && window * segment_s < round_trip_s) {
    idle_s += round_trip_s - window * segment_s;
    window *= 2;
    sent += window;
  }
  return idle_s;
}

static double compute_round_trip_s(const Route *route, RouteProfile profile, double packet_bits) {
  return 2 * route->latency_s + profile.access_s + profile.acknowledgement_s + packet_bits * profile.s_per_bit;
}

// The SYN, the SYN-ACK, and the ACK that precedes the data.
static double compute_handshake_s(const TcpSettings *tcp, const Route *route, RouteProfile profile) {
  return tcp->connections == CONNECTIONS_FRESH ? compute_round_trip_s(route, profile, 2 * HEADER_BITS) : 0;
}

// Packets differ from flows here: a competing transfer with a downstream bottleneck takes an equal share of this link
// until its window is full, and one that is still in slow start takes less than the flow model gives it.
typedef struct {
  const TcpSettings *tcp;
  double equal_bps;                    // of the link
  double start_s, end_s;               // of the transfer that is corrected, in the flow model
  double packet_start_s, packet_end_s; // and as packets
} Contention;

constexpr int MAX_SAMPLED_COMPETITORS = 16;

// The bits that a competing transfer has sent on the link as packets, `age_s` after it began, if its downstream
// bottleneck passes `rate_bps`.
static double estimate_sent_packet_bits(const Contention *contention, const Route *route, RouteProfile profile,
                                        double rate_bps, double age_s) {
  double trip_s = compute_round_trip_s(route, profile, PACKET_BITS),
         sending_s = age_s - compute_handshake_s(contention->tcp, route, profile);
  if (sending_s <= 0) return 0;
  double first_bits = INITIAL_WINDOW * PACKET_BITS, window_bits = 1.125 * (first_bits + profile.packet_bps * trip_s);
  double bits =
      fmin(fmax(contention->equal_bps, rate_bps) * sending_s, window_bits + rate_bps * fmax(0, sending_s - trip_s));
  bool starts_slowly = contention->tcp->connections == CONNECTIONS_FRESH;
  return starts_slowly ? fmin(bits, first_bits * (exp2(floor(sending_s / trip_s) + 1) - 1)) : bits;
}

// How many more bits the transfers of `route` send on the link during `contention` as packets than as flows.
static double estimate_excess_bits(const Contention *contention, const Route *route) {
  const Heap *members = &route->flows.members;
  int32_t count = members->count < MAX_SAMPLED_COMPETITORS ? members->count : MAX_SAMPLED_COMPETITORS;
  double excess = 0;
  for (int64_t i = 0; i < count; i++) {
    const Transfer *competitor = CONTAINER_OF(members->items[i * members->count / count].entry, Transfer, entry);
    double age_s = contention->end_s - competitor->started_s,
           wire_bits = tcp_get_wire_bits(contention->tcp, route, competitor->bits);
    if (age_s <= 0) continue;
    double rate_bps = fmax(0, wire_bits - flow_get_remaining_bits(competitor, contention->end_s)) / age_s;
    RouteProfile profile = compute_route_profile(route, competitor->bits);
    excess += fmin(wire_bits, estimate_sent_packet_bits(contention, route, profile, rate_bps,
                                                        contention->packet_end_s - competitor->started_s)) -
              fmin(wire_bits, estimate_sent_packet_bits(contention, route, profile, rate_bps,
                                                        contention->packet_start_s - competitor->started_s)) -
              rate_bps * fmin(age_s, contention->end_s - contention->start_s);
  }
  return count ? excess * members->count / count : 0;
}

static bool has_downstream_bottleneck(const Hop *hop) {
  for (const Hop *later = hop + 1; later < hop->route->hops + hop->route->hop_count; later++)
    if (hop_is_bottleneck(later)) return !hop_is_bottleneck(hop);
  return false;
}

// The delay that competing transfers add on the bottleneck link of `route`. It may be negative.
static double estimate_contention_delay_s(Contention contention, const Route *route) {
  const Hop *bottleneck = route->hops;
  while (bottleneck < route->hops + route->hop_count && !hop_is_bottleneck(bottleneck)) bottleneck++;
  if (bottleneck == route->hops + route->hop_count || bottleneck->link->uses_airtime) return 0;
  double count = 0, excess = 0, bottlenecked_bps = 0;
  for (const Hop *hop = bottleneck->link->active_hops; hop; hop = hop->next) count += hop->route->transfer_count;
  contention.equal_bps = bottleneck->link->capacity / count;
  for (const Hop *hop = bottleneck->link->active_hops; hop; hop = hop->next) {
    if (hop_is_bottleneck(hop)) bottlenecked_bps += hop->route->transfer_count * route_get_rate_bps(hop->route);
    if (has_downstream_bottleneck(hop)) excess += estimate_excess_bits(&contention, hop->route);
  }
  return bottlenecked_bps > 0 ? excess / bottlenecked_bps : 0;
}

double tcp_get_extra_delay_s(const TcpSettings *tcp, const Route *route, double payload_bits, double sending_s) {
  if (!tcp->correction) return 0;
  RouteProfile profile = compute_route_profile(route, payload_bits);
  double segments = count_segments(payload_bits), wire_bits = payload_bits + HEADER_BITS * segments;
  double start_s = compute_handshake_s(tcp, route, profile), idle_s = 0;
  if (tcp->connections == CONNECTIONS_FRESH)
    idle_s = compute_slow_start_idle_s(segments, sending_s * PACKET_BITS / wire_bits,
                                       compute_round_trip_s(route, profile, PACKET_BITS));
  double now_s = route->flows.updated_s;
  Contention contention = {.tcp = tcp,
                           .start_s = now_s - sending_s,
                           .end_s = now_s,
                           .packet_start_s = now_s - sending_s + start_s,
                           .packet_end_s = now_s + start_s + idle_s};
  // Each hop stores a packet before it forwards it; `sending_s` covers the slowest hop.
  double forwarding_s = profile.access_s + fmin(PACKET_BITS, wire_bits) * (profile.s_per_bit - 1 / profile.packet_bps);
  return fmax(0, forwarding_s + start_s + idle_s + estimate_contention_delay_s(contention, route));
}

double tcp_estimate_overhead_s(const TcpSettings *tcp, double latency_s, double rate_bps, double payload_bits) {
  double segments = count_segments(payload_bits), headers_s = HEADER_BITS * segments / rate_bps;
  if (tcp->connections != CONNECTIONS_FRESH) return headers_s;
  return headers_s + 2 * latency_s + compute_slow_start_idle_s(segments, PACKET_BITS / rate_bps, 2 * latency_s);
}

double tcp_compute_loss_limited_rate_bps(double latency_s, double loss_probability) {
  constexpr int MSS_BITS = 1448 * 8; // on Ethernet, with TCP timestamps
  if (loss_probability == 0 || latency_s == 0) return INFINITY;
  return MSS_BITS / (2 * latency_s) * sqrt(1.5 / loss_probability);
}
