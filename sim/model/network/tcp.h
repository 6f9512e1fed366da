// TCP in the flow model: the rate limit under packet loss, and the optional correction.
#pragma once

#include "sim/model/network/link.h"

// Bits on the wire for a payload, headers included.
double tcp_get_wire_bits(const TcpSettings *tcp, const Route *route, double payload_bits);

// What handshake and slow start add to a transfer whose bits took `sending_s` at its fair rate.
double tcp_get_extra_delay_s(const TcpSettings *tcp, const Route *route, double payload_bits, double sending_s);

// An estimate, before it starts, of what headers, handshake and slow start add to a transfer that has its path alone.
double tcp_estimate_overhead_s(const TcpSettings *tcp, double latency_s, double rate_bps, double payload_bits);

// The steady-state throughput of one connection under the `packet_loss` of the route's links, after Mathis et al.:
// MSS / RTT x sqrt(3 / 2p). Infinite without loss, or without latency.
double tcp_compute_loss_limited_rate_bps(double latency_s, double loss_probability);

// The loss probability of a route that is extended by `link`.
static inline double tcp_add_link_loss(double loss_probability, const LinkSpec *link) {
  return loss_probability + (1 - loss_probability) * link->packet_loss;
}
