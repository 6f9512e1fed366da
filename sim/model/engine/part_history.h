// What the log needs to explain a part's delay, beyond its times. It is recorded only with `records_history`.
#pragma once

#include "sim/scenario/network_graph.h"

typedef struct {
  double requested_s, ended_s; // it ended when it arrived or was cancelled
  double slowdown_s;           // the time lost to other transfers, on its route or in its transmit queue
  double stalled_s;            // the time without a route
  LinkId link;                 // its bottleneck, if `has_link`
  Direction direction;
  bool has_link, exists;
} TransferSummary;

typedef struct {
  TransferSummary input; // the one that ended last
  TransferSummary result;
  // Both are 0 unless its attempt failed and a retry was scheduled.
  int32_t failed_attempt; // from 1
  double failed_s;
} PartHistory;
