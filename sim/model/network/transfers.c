#include "sim/model/network/transfers.h"

#include "sim/model/network/flow.h"
#include "sim/model/network/links.h"
#include "sim/model/network/rate_solver.h"
#include "sim/model/network/routes.h"

// The link of the graph that `link`, which may be a private copy of a radio, stands for.
static Link *get_graph_link(const Network *network, Link *link) {
  return link->id.kind == LINK_RADIO ? &network->cells[link->id.cell].radio[link->direction] : link;
}

// `hop` uses airtime.
static RadioUsage get_radio_usage(const Network *network, const Hop *hop, double sent_bits) {
  if (hop->route->radio_flow) return radio_flow_get_usage(network, hop->route->radio_flow, sent_bits);
  double airtime_s = sent_bits / hop->weight;
  return (RadioUsage){.airtime_s = airtime_s, .transmit_j = airtime_s * link_get_transmit_power_w(hop->link)};
}

// `sign` is 1 to add the usage of `sent_bits`, and -1 to subtract it.
[[gnu::noinline]] static void record_usage(const Network *network, const Route *route, double sent_bits, double sign) {
  for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++) {
    Link *link = route->radio_flow ? get_graph_link(network, hop->link) : hop->link;
    link->bits += sign * sent_bits;
    if (!link->uses_airtime) continue;
    RadioUsage usage = get_radio_usage(network, hop, sent_bits);
    link->airtime_s += sign * usage.airtime_s;
    link->transmit_j += sign * usage.transmit_j;
  }
}

double transfer_get_sent_bits(const Network *network, const Transfer *transfer) {
  if (transfer->state != TRANSFER_SENDING) return 0;
  return network->transport->get_sent_bits(network->transport_state, transfer);
}

double transfer_get_rate_bps(Network *network, const Transfer *transfer) {
  if (network->radio_access) radio_access_update(network);
  rate_solver_solve(network);
  return route_get_rate_bps(transfer->route);
}

void transfer_discount_usage(const Network *network, const Transfer *transfer) {
  if (transfer->route) record_usage(network, transfer->route, transfer_get_sent_bits(network, transfer), -1);
}

void transfer_add_window_usage(const Network *network, const Transfer *transfer) {
  const Route *route = transfer->route;
  if (!route) return;
  double sent_bits = transfer_get_sent_bits(network, transfer);
  for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++)
    get_graph_link(network, hop->link)->window_usage +=
        hop->link->uses_airtime ? get_radio_usage(network, hop, sent_bits).airtime_s : sent_bits;
}

static void start_propagation(Network *network, Transfer *transfer, double latency_s) {
  transfer->state = TRANSFER_PROPAGATING;
  timer_set(network->clock, &transfer->timer, TIMER_FINISH,
            clock_get_effective_time_s(network->clock, network->clock->now_s + latency_s));
}

TransferState transfer_start(Network *network, Transfer *transfer, const Allocation *allocation) {
  int32_t from = transfer->from, to = transfer->to;
  assert(transfer->state == TRANSFER_WAITING && !are_nodes_colocated(network->scenario, from, to));
  Device *device = network_find_device(network, from, to);
  if (device && !device->is_connected) return TRANSFER_WAITING;
  Route *route = routes_find(network, from, to);
  if (!route) return TRANSFER_WAITING;
  if (UNLIKELY(transfer->bits <= 0)) {
    start_propagation(network, transfer, route->latency_s);
    return TRANSFER_PROPAGATING;
  }
  if (UNLIKELY(radio_access_needs_flow(network, from, to, allocation)))
    route = radio_access_add_flow(network, route, from, to, transfer, allocation);
  else if (device)
    route = routes_bind_device(network, route, device);
  transfer->route = route;
  transfer->state = TRANSFER_SENDING;
  transfer->started_s = network->clock->now_s;
  rate_solver_change_transfer_count(network, transfer->route, 1);
  network->sending_count++;
  if (LIKELY(network->transport == &flow_transport))
    flow_start_transfer(network->transport_state, transfer);
  else
    network->transport->start_transfer(network->transport_state, transfer);
  return TRANSFER_SENDING;
}

static Transmission leave_route(Network *network, Transfer *transfer, double sent_bits) {
  assert(transfer->state == TRANSFER_SENDING && network->sending_count > 0);
  Route *route = transfer->route;
  if (route->is_private) {
    record_usage(network, route, sent_bits, 1);
    if (route->radio_flow) radio_access_remove_flow(network, route->radio_flow, sent_bits);
  } else {
    const Hop *hop = route->hops;
    do {
      assert(!hop->link->uses_airtime && !route->radio_flow);
      hop->link->bits += sent_bits;
    } while (++hop < route->hops + route->hop_count);
  }
  rate_solver_change_transfer_count(network, route, -1);
  network->sending_count--;
  transfer->bits -= sent_bits;
  transfer->route = nullptr;
  transfer->state = TRANSFER_WAITING;
  return (Transmission){route, sent_bits};
}

Transmission transfer_finish_sending(Network *network, Delivery delivery) {
  Transmission transmission = leave_route(network, delivery.transfer, delivery.transfer->bits);
  start_propagation(network, delivery.transfer, delivery.latency_s);
  return transmission;
}

Transmission transfer_interrupt(Network *network, Transfer *transfer) {
  if (transfer->state != TRANSFER_SENDING) return (Transmission){};
  double sent_bits = transfer_get_sent_bits(network, transfer);
  network->transport->cancel_transfer(network->transport_state, transfer);
  return leave_route(network, transfer, sent_bits);
}

Transmission transfer_cancel(Network *network, Transfer *transfer) {
  timer_cancel(network->clock, &transfer->timer, TIMER_FINISH);
  return transfer_interrupt(network, transfer);
}

bool transfer_has_stale_route(const Network *network, const Transfer *transfer) {
  const Route *route = transfer->route;
  if (!route) return false;
  Device *device = network_find_device(network, transfer->from, transfer->to);
  for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++) {
    const Link *link = get_graph_link(network, hop->link);
    if (link_is_down(network, link)) return true;
    if (link->id.kind != LINK_RADIO || !device) continue;
    if (!device->is_connected || device->cell != link->id.cell) return true;
    if (route->radio_flow) continue; // radio_access_refresh updates its rate
    if (link->uses_airtime && hop->weight != radio_get_rates_bps(network->radio, device)[link->direction]) return true;
  }
  return false;
}

DeviceRadioCost transfer_get_device_cost(const Network *network, const Transfer *transfer, Transmission transmission) {
  const Route *route = transmission.route;
  const Hop *hop = &route->hops[transfer->from > transfer->to ? 0 : route->hop_count - 1];
  const Link *link = hop->link;
  bool device_transmits = link->uses_airtime && link->direction == UP;
  double energy_j_per_bit = link->spec->energy_j_per_bit;
  if (route->radio_flow) {
    RadioUsage usage = radio_flow_get_usage(network, route->radio_flow, transmission.sent_bits);
    return (DeviceRadioCost){energy_j_per_bit * transmission.sent_bits + (device_transmits ? usage.transmit_j : 0),
                             radio_flow_get_peak_power_w(network, route->radio_flow)};
  }
  if (device_transmits) energy_j_per_bit += link_get_transmit_power_w(link) / hop->weight;
  double peak_bps = link->uses_airtime ? hop->weight : link->spec->rate_bps[link->direction];
  return (DeviceRadioCost){energy_j_per_bit * transmission.sent_bits, energy_j_per_bit * peak_bps};
}
