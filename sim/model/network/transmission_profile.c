#include "sim/model/network/transmission_profile.h"

#include "sim/core/min_max.h"
#include "sim/model/network/radio_flows.h"
#include "sim/model/network/tcp.h"
#include "sim/model/radio/channel.h"

struct HopSnapshot {
  double bottleneck_s, offered_bits;
};

static double get_bottleneck_s(const Network *network, const Hop *hop) {
  const Route *route = hop->route;
  return hop->bottleneck_s + (route->transfer_count && route->bottleneck == hop ? network->clock->now_s : 0);
}

// The link of the graph, where the hop has a private copy of a radio.
static const Link *get_hop_link(const Hop *hop) {
  const RadioFlow *flow = hop->route->radio_flow;
  return flow && flow->hop == hop ? flow->channel->cell_link : hop->link;
}

static bool has_rate_trace(const Link *link) {
  return !link->uses_airtime && link->rate_state->traced_links.count;
}

static double get_offered_bits(const Network *network, const Link *link) {
  const TimeIntegral *offered = &link->rate_state->offered_bits;
  return offered->total + offered->value * (network->clock->now_s - offered->since_s);
}

HopSnapshot *transmission_take_snapshot(const Network *network, const Transfer *transfer) {
  const Route *route = transfer->route;
  if (route->hop_count == 1 && !has_rate_trace(get_hop_link(route->hops))) return nullptr;
  HopSnapshot *snapshot = arena_resize(network->arena, nullptr, route->hop_count, sizeof *snapshot);
  for (int32_t i = 0; i < route->hop_count; i++) {
    const Link *link = get_hop_link(&route->hops[i]);
    snapshot[i] = (HopSnapshot){get_bottleneck_s(network, &route->hops[i]),
                                has_rate_trace(link) ? get_offered_bits(network, link) : 0};
  }
  return snapshot;
}

// The integral of a traced rate restarts at the end of the warm-up.
static double get_mean_rate_bps(const Network *network, const Link *link, double started_s, double offered_bits) {
  double now_s = network->clock->now_s, warmup_s = network->scenario->warmup_s;
  if (started_s < warmup_s && warmup_s <= now_s) {
    started_s = warmup_s;
    offered_bits = 0;
  }
  offered_bits = get_offered_bits(network, link) - offered_bits;
  return offered_bits > 0 && now_s > started_s ? offered_bits / (now_s - started_s) : link->rate_state->rate_bps;
}

static double get_unshared_radio_flow_s(const Network *network, const RadioFlow *flow, double bits) {
  if (!flow->divides_band) return radio_flow_get_usage(network, flow, bits).airtime_s;
  const DeviceChannel *channel = flow->channel;
  const Link *link = channel->cell_link;
  double sinr = compute_sinr(link->spec, flow->power_w * channel->gain, channel->interference_w);
  return bits / channel_compute_rate_bps(link->spec, link->direction, sinr);
}

TransmissionProfile transmission_get_profile(const Network *network, const Transfer *transfer,
                                             Transmission transmission, HopSnapshot *snapshot) {
  const Route *route = transmission.route;
  const TcpSettings *tcp = &network->scenario->tcp;
  double bits = transmission.sent_bits;
  if (!snapshot && !route->is_private && !tcp->correction && route->constraint_count == 1)
    return (TransmissionProfile){route->hops->link, bits / (route->hops->link->capacity * route->hops->weight)};
  double overhead = tcp->correction && bits > 0 ? tcp_get_wire_bits(tcp, route, bits) / bits : 1;
  TransmissionProfile profile = {.unshared_s =
                                     route->constraint_count > route->hop_count ? bits / route->max_rate_bps : 0};
  double max_bottleneck_s = -1, bottleneck_unshared_s = 0;
  for (int32_t i = 0; i < route->hop_count; i++) {
    const Hop *hop = &route->hops[i];
    const Link *link = get_hop_link(hop);
    double unshared_s = 0;
    if (link->uses_airtime)
      unshared_s = route->radio_flow ? get_unshared_radio_flow_s(network, route->radio_flow, bits) : bits / hop->weight;
    else if (snapshot && has_rate_trace(link))
      unshared_s = bits / get_mean_rate_bps(network, link, transfer->started_s, snapshot[i].offered_bits);
    else
      unshared_s = bits / link->rate_state->rate_bps;
    if (unshared_s > profile.unshared_s) profile.unshared_s = unshared_s;
    double bottleneck_s = snapshot ? max_double(0, get_bottleneck_s(network, hop) - snapshot[i].bottleneck_s) : 0;
    if (bottleneck_s < max_bottleneck_s || (bottleneck_s == max_bottleneck_s && unshared_s <= bottleneck_unshared_s))
      continue;
    profile.bottleneck = link;
    max_bottleneck_s = bottleneck_s;
    bottleneck_unshared_s = unshared_s;
  }
  profile.unshared_s *= overhead;
  if (snapshot) arena_free(snapshot);
  return profile;
}
