// The edge servers in order of their latency from a vertex, so that a search can stop at the first that cannot win.
// Latencies are those of the intact network, which no fault shortens. Paths over uplinks are not considered.
#pragma once

#include "sim/model/network/nearest_servers.h"
#include "sim/model/network/path.h"

typedef struct {
  struct ServerRunList *lists; // by vertex; each is a prefix of the order, computed on first use
  int64_t stored_run_count;
  LIST(struct ReachedServer) scratch;
} ServerOrders;

// Fills `run` with the next servers at other vertices than `cursor->vertex`, or returns false. Beyond a limit, a last
// run holds all edge servers, with the least latency of those not yet returned.
[[nodiscard]] bool server_order_next(ServerOrders *orders, NearestServers *servers, ServerCursor *cursor,
                                     ServerRun *run);
