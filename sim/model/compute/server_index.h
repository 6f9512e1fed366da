// Indexes of the servers by what policies see of their load. Each value is a lower bound, within rounding errors, so a
// scan that skips servers by it has the same result as a full one.
#pragma once

#include "sim/core/kinetic_tree.h"
#include "sim/model/compute/delayed_load.h"

// A scan of fewer servers is faster than the updates of an index.
constexpr int32_t MIN_INDEXED_SERVERS = 48;

// All are infinite for a server that is down or offline.
typedef enum {
  INDEX_LOAD,     // NodeLoad.load_s
  INDEX_WAIT,     // ExecutionForecast.wait_s
  INDEX_SLOWDOWN, // ExecutionForecast.slowdown, for an execution without an allocation
  INDEX_KIND_COUNT
} ServerIndexKind;

// Returns a tree by server, valid until time advances or a server changes. An index is maintained from its first use
// on. `delayed_loads` is NULL without an observation delay.
const KineticTree *server_index_get(Compute *compute, const DelayedLoads *delayed_loads, ServerIndexKind kind);
// The bounds of the last two indexes for one server, whether or not it is up. It uses no index.
ExecutionForecast server_index_bound_forecast(const Compute *compute, const DelayedLoads *delayed_loads,
                                              int32_t server);
