// Queries of what a new part would compete with, for policies that forecast links and servers themselves.
#pragma once

#include "sim/model/engine/view.h"

typedef struct {
  const void *link;       // identifies the link; null unless it is shared
  double rate_bps;        // without competing transfers; infinite if there is no link
  int32_t transfer_count; // now sending on it
} LinkContention;

typedef struct {
  LinkContention radio;
  LinkContention wired; // the shared wired link on which a new transfer would get the lowest rate
} RouteContention;

// For an upload from `source`, a device or CONTROLLER, to `server`.
RouteContention sim_get_route_contention(Sim *sim, int32_t source, int32_t server);

// The rate of an upload that has all of the airtime, at `power_w`. 0 unless the radio of `device` has a bandwidth.
double sim_get_upload_rate_bps(Sim *sim, int32_t device, double power_w);

// What TCP is expected to add to a transfer of `bits` over `path`. 0 unless the run is on ns-3 or has the TCP
// correction.
double sim_estimate_tcp_overhead_s(const Sim *sim, Path path, double bits);

// Whether a placement may have a `bandwidth_share`.
bool sim_allows_bandwidth_shares(const Sim *sim);

// The bits of its input that a part in the state PART_UPLOADING has not sent yet.
double sim_get_unsent_bits(Sim *sim, const Part *part);

constexpr int MAX_LISTED_EXECUTIONS = 64;

typedef struct {
  // The remaining run times of the running parts, then of the queued ones, that would delay a part of the task.
  double remaining_s[MAX_LISTED_EXECUTIONS];
  int count;
  int32_t reserved_count; // parts whose input has not arrived
  double reserved_s;      // their run time
} ServerBacklog;

// Returns false, and leaves `backlog` undefined, if `server` has more than MAX_LISTED_EXECUTIONS admitted parts, or if
// policies see its load with a delay.
[[nodiscard]] bool sim_get_server_backlog(const Sim *sim, const Task *task, int32_t server, ServerBacklog *backlog);
