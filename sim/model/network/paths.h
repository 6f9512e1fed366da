// Estimates of the network for policies. The `sim_` functions of similar names in engine/view.h describe them.
#pragma once

#include "sim/model/network/state.h"

// Where a job's source was when the job arrived.
typedef struct {
  int32_t cell;            // NO_CELL for the controller
  const double *rates_bps; // by Direction; read only on a radio that has a bandwidth
  double transmit_power_w; // the device's; likewise
} SourceAttachment;

void paths_create(Network *network);

// `allocation` is NULL unless it is an upload that has one.
Path paths_get_current(Network *network, int32_t from, int32_t to, const Allocation *allocation);
Path paths_get_intact(Network *network, SourceAttachment source, int32_t from, int32_t to);
Path paths_get_best(Network *network, SourceAttachment source, int32_t from, int32_t to);
int paths_get_best_remote(Network *network, SourceAttachment source, Direction direction, Path paths[2]);
Path paths_get_radio(Network *network, int32_t node, Direction direction, RadioEstimate estimate);
// `cell` is that of the source.
int32_t paths_find_equivalent_servers(Network *network, int32_t cell, int32_t server);
// `predecessor`, which may be NULL, is a sending transfer that will have ended when the queries start.
void paths_forecast_rates(Network *network, TransferQuery *queries, int count, const Transfer *predecessor);
Congestion paths_get_congestion(Network *network, int32_t from, int32_t to);
// `device` is read only if `link` is a radio, and is attached to it.
Congestion paths_get_link_congestion(const Network *network, const Link *link, int32_t device);
