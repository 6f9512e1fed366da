// The links of a simulation: their rates over time, their faults and their usage.
#pragma once

#include "sim/model/network/state.h"
#include "sim/model/radio/channel.h"

void links_create(Network *network);
// Sets every link up, restarts the rate traces, and resets usage.
void links_begin_episode(Network *network);
void links_reset_usage(Network *network);
// Ends the measurement of utilization. Call transfer_add_window_usage for each transfer as well.
void links_end_window(Network *network);
// Adds the episode's bits and airtime, including those after the window, to the totals.
void links_end_episode(Network *network);

// A link of a mesh is created on first use. Without `creates_link`, its mesh's prototype is returned in its place.
Link *links_get_hop_link(Network *network, WiredHop hop, bool creates_link);
// Frees the links of meshes that have no transfers, and keeps their usage. No route may cross them.
void links_evict_idle(Network *network);
// A wired link is also down while one of its vertices is.
bool link_is_down(const Network *network, const Link *link);
// Each adds or removes one fault; faults nest. Returns whether the state changed. The caller reroutes transfers.
bool links_update_fault(Network *network, LinkId id, bool is_failure);
bool links_update_vertex_fault(Network *network, int32_t vertex, bool is_failure);
// Makes `link` an idle copy of one direction of a radio, with its whole capacity. It gets no faults, no traced rates
// and no row of usage.
void links_init_private(Network *network, Link *link, const Link *radio_link, bool is_shared);
// Call when a timer of type `rate_change` fires.
void links_advance_rate_trace(Network *network, Timer *timer);

// Every radio and uplink, then the other links; of a mesh, only those that carried data.
void links_visit_usage(const Network *network, double measured_s, void (*visit)(void *context, const LinkUsage *link),
                       void *context);

static inline double link_get_transmit_power_w(const Link *link) {
  return channel_get_transmit_power_w(&link->spec->channel, link->direction);
}
