// The results of queries about the network.
#pragma once

#include "sim/scenario/graph.h"
#include "sim/scenario/planning.h"

typedef struct {
  double rate_bps; // without competing transfers; infinite within a node or cell; 0 if there is no route
  double latency_s;
  double energy_j_per_bit; // within the objective's `energy_scope`
  Charges charges_per_bit; // may be 0 in a bound
} Path;

static inline double path_get_transfer_time_s(Path path, double bits) {
  return bits > 0 ? bits / path.rate_bps + path.latency_s : 0;
}

// A path without its radio. UP is away from the source; the rates are 0 if there is no path.
typedef struct {
  double rate_bps[2], latency_s;
} WiredPath;

static inline WiredPath join_wired_paths(WiredPath path, WiredPath next) {
  for (int i = 0; i < 2; i++)
    if (next.rate_bps[i] < path.rate_bps[i]) path.rate_bps[i] = next.rate_bps[i];
  path.latency_s += next.latency_s;
  return path;
}

typedef struct ServerPaths ServerPaths; // server_paths.h

typedef struct {
  int32_t from, to;
  double rate_bps;              // the result
  const Allocation *allocation; // of an upload; may be NULL
} TransferQuery;

typedef struct {
  double backlog_s;       // the maximum time that a link of the route needs to send what it carries now
  int32_t transfer_count; // on that link
} Congestion;

// The servers from `first_node` up to `end_node`, and a lower bound of their wired latency.
typedef struct {
  int32_t first_node, end_node;
  double latency_s;
} ServerRun;

typedef struct {
  int32_t vertex, run_index;
} ServerCursor;

// What an estimate of a radio's rate assumes.
typedef enum {
  RADIO_UNSHARED,
  RADIO_SHARED,                // an upper bound of the forecast for any one transfer
  RADIO_SHARED_WITHOUT_UPLINKS // the same, for a transfer that crosses no uplink
} RadioEstimate;
