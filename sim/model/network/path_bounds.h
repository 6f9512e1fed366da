// Bounds on the paths to and from edge servers, for pruning searches without finding a route.
#pragma once

#include "sim/model/network/state.h"

// The best rate, latency and energy of any wired path from `vertex` to another one, in either direction. `rate_bps` is
// 0 if there is none. Without `includes_uplinks`, only paths within its component count.
Path path_bounds_get_best_hop(Network *network, int32_t vertex, bool includes_uplinks);

// No forecast of a new transfer that crosses `link` with `weight` is above this rate, whatever its other hops are.
// Without `may_use_uplinks`, none of them is an uplink.
double path_bounds_compute_shared_rate_bps(const Link *link, double weight, bool may_use_uplinks);
