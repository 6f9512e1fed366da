// A route of the model: its addresses, its routing table entries, and its TCP window size.
#pragma once

#include "bindings/ns3/link.h"

namespace shim {

constexpr uint32_t SEGMENT_BYTES = 1460, HEADER_BYTES = 42, INITIAL_SEGMENTS = 10;

struct DirectedLink {
  Link *link;
  int direction;
};

class Path {
public:
  Path(uint32_t number, std::vector<DirectedLink> links, int device) : directed_links(std::move(links)) {
    const uint32_t first_address = Ipv4Address("10.0.0.2").Get();
    for (int end = 0; end < 2; end++) addresses[end] = Ipv4Address(first_address + 2 * number + end);
    double rate_bps = INFINITY;

    for (auto [link, direction] : directed_links) {
      for (const Port &port : link->get_ports(direction, device)) Router::add_route(port, addresses[0], addresses[1]);
      for (const Port &port : link->get_ports(1 - direction, device))
        Router::add_route(port, addresses[1], addresses[0]);
      can_lose_packets |= link->can_lose_packets;
      const double *rates_bps = link->spec.rate_bps;
      rate_bps = std::min(rate_bps, rates_bps[direction]);
      // An acknowledgement may be queued behind a full-size packet.
      round_trip_time += NanoSeconds(2 * link->spec.latency_ns) +
                         (link->wireless_cell ? link->wireless_cell->get_round_trip_time() : Time()) +
                         Seconds(8.0 * (SEGMENT_BYTES + HEADER_BYTES) * (1 / rates_bps[0] + 1 / rates_bps[1]));
    }
    hosts[0] =
        directed_links.front().link->get_ports(directed_links.front().direction, device).front().device->GetNode();
    hosts[1] =
        directed_links.back().link->get_ports(1 - directed_links.back().direction, device).front().device->GetNode();
    const double max_segments = 150000; // 4 * max_segments must fit in TCP's maximum window
    pipe_segments =
        INITIAL_SEGMENTS + std::min(max_segments, rate_bps * round_trip_time.GetSeconds() / 8 / SEGMENT_BYTES);
  }

  // Loss recovery needs twice `pipe_segments`. A larger window would only lengthen the queues.
  uint32_t get_window_bytes() const {
    return (can_lose_packets ? 2 * pipe_segments : pipe_segments + pipe_segments / 8) * SEGMENT_BYTES;
  }

  void count_retransmission() const {
    for (auto [link, direction] : directed_links) link->retransmissions[direction]++;
  }

  std::vector<DirectedLink> directed_links;
  Ipv4Address addresses[2]; // sender, receiver
  Ptr<Node> hosts[2];
  Time round_trip_time;
  bool can_lose_packets = false;
  uint32_t pipe_segments; // the bandwidth-delay product plus the initial window
};

} // namespace shim
