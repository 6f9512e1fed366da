// The network module: links, routes, fair rates and transfers. It calls nothing above it: completions are return
// values, or timers whose types its caller defines.
#pragma once

#include "sim/model/network/state.h"

// `transport` is NULL for the flow model. `radio` must have been created, and must outlive the network.
void network_create(Network *network, Clock *clock, const Scenario *scenario, const Radio *radio,
                    NetworkTimerTypes timer_types, const TransportBackend *transport, const void *transport_options);
// Call after radio_begin_episode, with no transfers left.
void network_begin_episode(Network *network, EpisodeSeed episode_seed);
// Counts usage from now on only. Call transfer_discount_usage for each transfer next, then network_end_warmup.
void network_reset_usage(Network *network);
void network_end_warmup(Network *network);
// Adds the episode's usage to the totals.
void network_end_episode(Network *network);

static inline bool network_has_pending_changes(const Network *network) {
  return network->changes.routes.count | network->changes.links.count | network->couplings.unsolved_links.count;
}

// Solves the rates and passes them to the transport backend. Call it before time advances. It may free idle routes.
void network_update_rates(Network *network);
