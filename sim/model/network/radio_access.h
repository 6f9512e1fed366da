// Radio transfers whose rate is more than an equal share of a fixed capacity: under interference, `per_device`
// sharing or OFDMA, or with a transmit power or a bandwidth share of their own. Each is a flow on a private route,
// whose radio hop gets its weight and its link from this module.
#pragma once

#include "sim/model/network/radio_flows.h"

// Leaves `network->radio_access` NULL if the scenario has none of these features; the first allocation then creates it.
void radio_access_create(Network *network);
// Call after radio_begin_episode, with no transfers left.
void radio_access_begin_episode(Network *network);

// `allocation` may be NULL. After a handover `max_power_w` may be below the allocated power.
static inline double get_allocated_power_w(const Allocation *allocation, double max_power_w) {
  double power_w = allocation ? allocation->transmit_power_w : 0;
  return power_w > 0 && power_w < max_power_w ? power_w : max_power_w;
}

bool radio_access_controls_device(const Network *network, int32_t device, Direction direction);

// Whether a transfer needs a flow. `allocation` is NULL unless it is an upload that has one.
static inline bool radio_access_needs_flow(const Network *network, int32_t from, int32_t to,
                                           const Allocation *allocation) {
  if (allocation) return true;
  int32_t device = select_device_end(from, to);
  return network->radio_access && device >= network->scenario->server_count &&
         radio_access_controls_device(network, device, device == from ? UP : DOWN);
}

// Returns a private copy of `route` that has a flow. Count a transfer on it at once. `transfer` is NULL for a forecast,
// which causes no interference. Transfers with the same `allocation` pointer divide its share equally.
Route *radio_access_add_flow(Network *network, Route *route, int32_t from, int32_t to, const Transfer *transfer,
                             const Allocation *allocation);
// `flow` stays readable until the end of the next network_update_rates.
void radio_access_remove_flow(Network *network, RadioFlow *flow, double sent_bits);

// Applies the changes of shares and interference to the rate solver.
void radio_access_update(Network *network);
// Call when the rate solver holds no removed flow any more.
void radio_access_free_removed(Network *network);
// Call after positions, fading or a traced rate have changed, and stale transfers have been rerouted.
void radio_access_refresh(Network *network);
void radio_access_set_station_down(Network *network, int32_t cell, bool is_down);

// The rate that `device` would have now with all of the airtime, on a radio that has a bandwidth. `power_w` is the
// transmitter's.
double radio_access_get_rate_bps(const Network *network, Device *device, Direction direction, double power_w);
// Calls `visit` for each link of this module that competes with a new transfer of `device`.
void radio_access_visit_links(const Network *network, int32_t device, Direction direction,
                              void (*visit)(void *context, const Link *link), void *context);
// The largest number of flows in one direction of one cell, with that link in `link`; 0 if there are none.
int64_t radio_access_find_busiest_link(const Network *network, const Link **link);
