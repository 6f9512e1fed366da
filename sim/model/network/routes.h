// The cache of routes. Transfers between the same endpoints share a route, and so one rate and one timer.
#pragma once

#include "sim/model/network/state.h"

void routes_create(Network *network);

// With `is_intact`, every link counts as up.
static inline Connectivity *routes_get_connectivity(Network *network, bool is_intact) {
  return is_intact || !network->links_can_fail ? &network->router.intact
                                               : router_get_live_connectivity(&network->router);
}

bool routes_are_connected_intact(const Network *network, Endpoint from, Endpoint to);
bool routes_are_connected(Network *network, Endpoint from, Endpoint to, bool is_intact);
// Fills `network->path` with the links between connected endpoints. See links_get_hop_link for `creates_links`.
void routes_trace_path(Network *network, Endpoint from, Endpoint to, bool is_intact, bool creates_links);

// Returns NULL if there is no route. The nodes must not be colocated.
// A route without transfers is valid until the next network_update_rates.
Route *routes_find(Network *network, int32_t from, int32_t to);
// Returns `route` or, if it uses airtime, a private copy with the current rate of `device`, which may be NULL
// otherwise. Count a transfer on the result at once.
Route *routes_bind_device(Network *network, Route *route, Device *device);

// Returns a private copy of `route` whose hop at `hop_index`, on a radio, has `radio_link` and `weight`.
Route *routes_bind_radio(Network *network, const Route *route, int32_t hop_index, Link *radio_link, double weight);

void routes_free(Network *network, Route *route);
// Keeps memory proportional to the routes in use. `network->changes.routes` must be empty.
void routes_evict_idle(Network *network);
