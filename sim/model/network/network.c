#include "sim/model/network/network.h"

#include "sim/model/network/flow.h"
#include "sim/model/network/links.h"
#include "sim/model/network/paths.h"
#include "sim/model/network/radio_access.h"
#include "sim/model/network/rate_solver.h"
#include "sim/model/network/routes.h"

void network_create(Network *network, Clock *clock, const Scenario *scenario, const Radio *radio,
                    NetworkTimerTypes timer_types, const TransportBackend *transport, const void *transport_options) {
  *network = (Network){.clock = clock,
                       .arena = clock->arena,
                       .scenario = scenario,
                       .radio = radio,
                       .couplings.arena = clock->arena,
                       .timer_types = timer_types,
                       .transport = transport ? transport : &flow_transport};
  for (int32_t i = 0; i < scenario->fault_count; i++) network->links_can_fail |= scenario->faults[i].node < 0;
  network->can_change = network->links_can_fail || radio->can_change;
  links_create(network);
  router_create(&network->router, clock->arena, scenario);
  nearest_servers_create(&network->nearest_edges, &network->router, 0, scenario->edge_count);
  nearest_servers_create(&network->nearest_clouds, &network->router, scenario->edge_count, scenario->server_count);
  routes_create(network);
  paths_create(network);
  radio_access_create(network);
  network->transport_state =
      network->transport->open(clock, scenario, transport ? transport_options : timer_types.group_transmission_end);
}

void network_begin_episode(Network *network, EpisodeSeed episode_seed) {
  assert(!network->sending_count);
  network->can_change |= network->radio->can_change;
  links_begin_episode(network);
  radio_access_begin_episode(network);
  if (network->transport->begin_episode) network->transport->begin_episode(network->transport_state, episode_seed);
}

void network_reset_usage(Network *network) {
  links_reset_usage(network);
}

static void mark_measurement_boundary(const Network *network, bool is_episode_end) {
  if (network->transport->mark_measurement_boundary)
    network->transport->mark_measurement_boundary(network->transport_state, is_episode_end);
}

void network_end_warmup(Network *network) {
  mark_measurement_boundary(network, false);
}

void network_end_episode(Network *network) {
  mark_measurement_boundary(network, true);
  links_end_episode(network);
}

[[gnu::noinline]] static void update_all_rates(Network *network) {
  if (network->radio_access) radio_access_update(network);
  RateChanges *changes = &network->changes;
  if (network->couplings.unsolved_links.count) rate_solver_solve(network);
  network->transport->update_rates(network->transport_state, changes);
  for (int32_t i = 0; i < changes->links.count; i++) changes->links.items[i]->has_changed = false;
  for (int32_t i = 0; i < changes->routes.count; i++) {
    Route *route = changes->routes.items[i];
    route->has_changed = false;
    if (route->is_private && !route->transfer_count) routes_free(network, route);
  }
  changes->links.count = changes->routes.count = 0;
  if (network->radio_access) radio_access_free_removed(network);
  if (network->cached_hop_count > network->max_cached_hop_count) routes_evict_idle(network);
}

// Most instants change one route that is alone on its link, which leaves nothing to solve or to release.
void network_update_rates(Network *network) {
  RateChanges *changes = &network->changes;
  bool has_one_change = !((changes->routes.count - 1) | changes->links.count | network->couplings.unsolved_links.count);
  Route *route = has_one_change ? changes->routes.items[0] : nullptr;
  if (!route || network->radio_access || network->transport != &flow_transport ||
      network->cached_hop_count > network->max_cached_hop_count ||
      !flow_update_ungrouped_route(network->transport_state, route)) {
    update_all_rates(network);
    return;
  }
  route->has_changed = false;
  changes->routes.count = 0;
}
