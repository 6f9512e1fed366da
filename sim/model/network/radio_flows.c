#include "sim/model/network/radio_flows.h"

#include "sim/core/min_max.h"
#include "sim/core/share_rule.h"
#include "sim/model/network/rate_solver.h"
#include "sim/model/radio/channel.h"

// Rates and usage

RadioUsage radio_flow_get_usage(const Network *network, const RadioFlow *flow, double sent_bits) {
  RadioUsage usage = flow->usage;
  if (!flow->hop->link->uses_airtime || flow->fraction == 0) return usage;
  double elapsed_s = network->clock->now_s - flow->settled_s;
  double transmit_s = flow->divides_band ? elapsed_s : (sent_bits - flow->settled_bits) / flow->hop->weight;
  if (flow->divides_band && network->clock->slot_s > 0 && elapsed_s > 0 && flow->transfer &&
      sent_bits >= flow->transfer->bits) // it ended within the slot
    transmit_s = min_double(elapsed_s, (sent_bits - flow->settled_bits) / (flow->fraction * flow->hop->weight));
  usage.airtime_s += flow->divides_band ? flow->fraction * transmit_s : transmit_s;
  usage.transmit_j += flow->power_w * transmit_s;
  usage.sinr_integral_s += flow->sinr * elapsed_s;
  usage.duration_s += elapsed_s;
  return usage;
}

void radio_flow_settle_usage(const Network *network, RadioFlow *flow, double sent_bits) {
  flow->usage = radio_flow_get_usage(network, flow, sent_bits);
  flow->settled_s = network->clock->now_s;
  flow->settled_bits = sent_bits;
}

// Call before anything changes that radio_flow_get_usage reads.
static void settle_flow(const Network *network, RadioFlow *flow) {
  if (flow->transfer && flow->settled_s != network->clock->now_s)
    radio_flow_settle_usage(network, flow, network->transport->get_sent_bits(network->transport_state, flow->transfer));
}

double radio_flow_compute_weight(RadioFlow *flow) {
  const DeviceChannel *channel = flow->channel;
  const Link *link = channel->cell_link;
  if (!link->uses_airtime) return 1;
  flow->sinr = compute_sinr(link->spec, flow->power_w * channel->gain, channel->interference_w);
  if (flow->divides_band && flow->fraction > 0) flow->sinr /= flow->fraction;
  return channel_compute_rate_bps(link->spec, link->direction, flow->sinr);
}

void device_channel_update_weights(Network *network, const DeviceChannel *channel) {
  for (RadioFlow *flow = channel->flows; flow; flow = flow->next) {
    settle_flow(network, flow);
    rate_solver_set_weight(network, flow->hop, radio_flow_compute_weight(flow));
  }
}

double radio_flow_get_peak_power_w(const Network *network, const RadioFlow *flow) {
  const Link *link = flow->channel->cell_link;
  const LinkSpec *spec = link->spec;
  double power_w = link->uses_airtime && link->direction == UP ? flow->power_w : 0;
  if (spec->energy_j_per_bit == 0) return power_w;
  return power_w + spec->energy_j_per_bit * radio_compute_peak_rate_bps(network->radio, spec, link->direction);
}

// Shares

void share_pool_mark_changed(Network *network, SharePool *pool) {
  if (pool->is_changed) return;
  pool->is_changed = true;
  LIST_PUSH(network->arena, network->radio_access->changed_pools, pool);
}

static double get_capacity(const Link *link, double fraction) {
  double capacity = link->uses_airtime ? 1 : link->rate_state->rate_bps;
  return isinf(capacity) ? capacity : fraction * capacity;
}

static void set_fraction(Network *network, Link *link, double fraction) {
  double capacity = get_capacity(link, fraction);
  if (capacity != link->capacity) rate_solver_set_capacity(network, link, capacity);
}

static double get_requested_share(const RadioFlow *flow) {
  return flow->allocation ? flow->allocation->bandwidth_share / flow->sibling_count : 0;
}

void share_pool_update(Network *network, SharePool *pool) {
  bool is_shared = pool->common_link->is_shared;
  double share_sum = 0;
  int32_t equal_count = 0;
  for (const RadioFlow *flow = pool->reserved_flows; flow && is_shared; flow = flow->next_reserved) {
    share_sum += get_requested_share(flow);
    equal_count += get_requested_share(flow) == 0;
  }
  double rest = get_unallocated_capacity(1, share_sum), scale = get_share_scale(1, share_sum);
  for (RadioFlow *flow = pool->reserved_flows; flow; flow = flow->next_reserved) {
    double share = get_requested_share(flow);
    double fraction = share > 0 ? share * scale : rest / max_double(1, equal_count);
    set_fraction(network, &flow->own_link, fraction);
    if (fraction == flow->fraction) continue;
    settle_flow(network, flow);
    flow->fraction = fraction;
    if (flow->divides_band) rate_solver_set_weight(network, flow->hop, radio_flow_compute_weight(flow));
  }
  set_fraction(network, pool->common_link, rest);
  pool->is_changed = false;
}

static void count_siblings(RadioFlow *flow, int32_t change) {
  for (RadioFlow *other = flow->channel->flows; other && flow->allocation && flow->transfer; other = other->next) {
    if (other == flow || other->allocation != flow->allocation) continue;
    other->sibling_count += change;
    flow->sibling_count += change;
  }
}

void radio_flow_reserve_fraction(Network *network, RadioFlow *flow) {
  SharePool *pool = flow->channel->pool;

  flow->sibling_count = 1;
  count_siblings(flow, 1);
  flow->previous_reserved = nullptr;
  flow->next_reserved = pool->reserved_flows;
  if (flow->next_reserved) flow->next_reserved->previous_reserved = flow;
  pool->reserved_flows = flow;
  share_pool_mark_changed(network, pool);
}

void radio_flow_release_fraction(Network *network, RadioFlow *flow) {
  SharePool *pool = flow->channel->pool;
  count_siblings(flow, -1);
  *(flow->previous_reserved ? &flow->previous_reserved->next_reserved : &pool->reserved_flows) = flow->next_reserved;
  if (flow->next_reserved) flow->next_reserved->previous_reserved = flow->previous_reserved;
  share_pool_mark_changed(network, pool);
}

void radio_flow_set_counted(Network *network, RadioFlow *flow, bool is_counted) {
  if (!flow->is_reserved) return;
  if (is_counted)
    radio_flow_reserve_fraction(network, flow);
  else
    radio_flow_release_fraction(network, flow);
}
