#include "sim/model/network/routes.h"

#include "sim/model/network/links.h"
#include "sim/model/network/tcp.h"

// Enough for every cell's routes to the cloud and back, plus a margin.
static int64_t get_spare_hop_count(const Network *network) {
  return 4096 + 5 * (int64_t)network->scenario->cell_count;
}

void routes_create(Network *network) {
  network->max_cached_hop_count = get_spare_hop_count(network);
}

static size_t get_route_size(int32_t hop_count) {
  return sizeof(Route) + hop_count * sizeof(Hop);
}

void routes_free(Network *network, Route *route) {
  assert(!route->transfer_count && !route->has_changed);
  virtual_time_release(&route->flows);
  int32_t count = route->constraint_count;
  if (count <= MAX_POOLED_HOPS)
    pool_free(&network->route_pools[count - 1], route, get_route_size(count));
  else
    arena_free(route);
}

// Limits each route that ends with it to the weight of that hop. The routes of one link share it, as they often have
// the same other bottleneck.
static Link *get_or_create_cap_link(Network *network, const Link *link) {
  Link *cap_link = map_get(&network->cap_links, (uintptr_t)link);
  if (cap_link) return cap_link;
  cap_link = slab_allocate(network->arena, &network->link_slab, sizeof *cap_link);
  *cap_link = (Link){.capacity = 1, .level = 1};
  map_put(network->arena, &network->cap_links, (uintptr_t)link, cap_link);
  return cap_link;
}

// The caller sets the first `hop_count` hops. `cap_link` is NULL if `max_rate_bps` is infinite.
static Route *allocate_route(Network *network, int32_t hop_count, double max_rate_bps, Link *cap_link) {
  assert(hop_count > 0);
  int32_t count = hop_count + (cap_link != nullptr);
  Route *route = count <= MAX_POOLED_HOPS
                     ? pool_allocate(network->arena, &network->route_pools[count - 1], get_route_size(count))
                     : arena_alloc(network->arena, 1, get_route_size(count));
  *route = (Route){.flows.timer.type = network->timer_types.transmission_end,
                   .max_rate_bps = max_rate_bps,
                   .hop_count = hop_count,
                   .constraint_count = count};
  if (cap_link) route->hops[hop_count] = (Hop){.link = cap_link, .weight = max_rate_bps, .route = route};
  return route;
}

static void set_hop(Route *route, int32_t index, Link *link) {
  route->hops[index] = (Hop){.link = link, .weight = 1, .route = route};
  route->latency_s += link->spec->latency_s;
  route->energy_j_per_bit += link->spec->energy_j_per_bit;
}

static Route *create_route(Network *network, Link *const *links, int32_t count) {
  double latency_s = 0, loss_probability = 0;
  for (int32_t i = 0; i < count; i++) {
    latency_s += links[i]->spec->latency_s;
    loss_probability = tcp_add_link_loss(loss_probability, links[i]->spec);
  }
  double max_rate_bps = tcp_compute_loss_limited_rate_bps(latency_s, loss_probability);
  const Link *access_link = links[count - 1]->id.kind == LINK_RADIO ? links[count - 1] : links[0];
  Route *route = allocate_route(network, count, max_rate_bps,
                                max_rate_bps < INFINITY ? get_or_create_cap_link(network, access_link) : nullptr);
  for (int32_t i = 0; i < count; i++) set_hop(route, i, links[i]);
  return route;
}

static bool follows_path(const Network *network, const Route *route) {
  if (route->hop_count != network->path.count) return false;
  for (int32_t i = 0; i < route->hop_count; i++)
    if (route->hops[i].link != network->path.items[i]) return false;
  return true;
}

// Returns the route along `network->path`, as the new head of the list `alternatives`.
static Route *intern_path(Network *network, Route *alternatives) {
  Route **cursor = &alternatives;
  while (*cursor && !follows_path(network, *cursor)) cursor = &(*cursor)->alternative;
  Route *route = *cursor;
  if (route) {
    *cursor = route->alternative;
  } else {
    route = create_route(network, network->path.items, network->path.count);
  }
  route->alternative = alternatives;
  route->generation = network->router.graph.generation;
  return route;
}

static bool has_usable_radio(const Network *network, Endpoint endpoint, bool is_intact) {
  if (!endpoint.on_radio) return true;
  const Link *radio = network->cells[endpoint.site].radio;
  return radio && (is_intact || !radio->fault_count);
}

static bool are_sites_connected(const Network *network, const Connectivity *connectivity, int32_t from, int32_t to) {
  const Scenario *scenario = network->scenario;
  return from == to || router_are_connected(&network->router, connectivity, get_site_vertex(scenario, from),
                                            get_site_vertex(scenario, to));
}

bool routes_are_connected_intact(const Network *network, Endpoint from, Endpoint to) {
  return has_usable_radio(network, from, true) && has_usable_radio(network, to, true) &&
         are_sites_connected(network, &network->router.intact, from.site, to.site);
}

bool routes_are_connected(Network *network, Endpoint from, Endpoint to, bool is_intact) {
  is_intact |= !network->links_can_fail;
  return has_usable_radio(network, from, is_intact) && has_usable_radio(network, to, is_intact) &&
         (from.site == to.site ||
          are_sites_connected(network, routes_get_connectivity(network, is_intact), from.site, to.site));
}

static void append_link(Network *network, Link *link) {
  prefetch_bytes(link, sizeof *link);
  LIST_PUSH(network->arena, network->path, link);
}

void routes_trace_path(Network *network, Endpoint from, Endpoint to, bool is_intact, bool creates_links) {
  network->path.count = 0;
  if (from.on_radio) append_link(network, &network->cells[from.site].radio[UP]);
  if (from.site != to.site) {
    Router *router = &network->router;
    router_find_path(router, routes_get_connectivity(network, is_intact), get_site_vertex(network->scenario, from.site),
                     get_site_vertex(network->scenario, to.site));
    for (int32_t i = 0; i < router->path.count; i++)
      append_link(network, links_get_hop_link(network, router->path.items[i], creates_links));
  }
  if (to.on_radio) append_link(network, &network->cells[to.site].radio[DOWN]);
}

static Route *find_access_route(Network *network, Endpoint from, Endpoint to) {
  Cell *cell = &network->cells[from.site];
  Route **route = &cell->access_routes[from.on_radio ? UP : DOWN];
  if (!cell->radio || (network->links_can_fail && cell->radio->fault_count)) return nullptr;
  if (!*route) {
    routes_trace_path(network, from, to, true, true);
    *route = intern_path(network, nullptr);
  }
  return *route;
}

[[gnu::noinline]] static Route *find_or_create_route(Network *network, Endpoint from, Endpoint to) {
  if (from.site == to.site) return find_access_route(network, from, to);
  if (!routes_are_connected(network, from, to, false)) return nullptr;
  uint64_t key = (uint64_t)from.site << 33 | (uint64_t)to.site << 2 | (unsigned)(from.on_radio << 1 | to.on_radio);
  Route *route = map_get(&network->routes, key);
  if (route && route->generation == network->router.graph.generation) return route;
  routes_trace_path(network, from, to, false, true);
  route = intern_path(network, route);
  map_put(network->arena, &network->routes, key, route);
  network->cached_hop_count += route->hop_count;
  return route;
}

Route *routes_find(Network *network, int32_t from, int32_t to) {
  const Scenario *scenario = network->scenario;
  int32_t device = select_device_end(from, to), server = from + (to - device);
  // Most transfers are between a device and a server of its cell.
  if (device >= scenario->server_count && server < scenario->edge_count && !network->links_can_fail) {
    int32_t cell = scenario->nodes[server].cell;
    Route *route = network->cells[cell].access_routes[device == from ? UP : DOWN];
    if (route && network_get_cell(network, device) == cell) return route;
  }
  return find_or_create_route(network, network_get_endpoint(network, from), network_get_endpoint(network, to));
}

// Returns the remaining list. A route that has state of the transport backend stays.
static Route *evict_idle_alternatives(Network *network, Route *alternatives) {
  for (Route **cursor = &alternatives; *cursor;) {
    Route *route = *cursor;
    if (route->transfer_count || route->transport_data) {
      network->cached_hop_count += route->hop_count;
      cursor = &route->alternative;
    } else {
      *cursor = route->alternative;
      routes_free(network, route);
    }
  }
  return alternatives;
}

void routes_evict_idle(Network *network) {
  assert(!network->changes.routes.count);
  Map old = network->routes;
  network->routes = (Map){.slots = NEW(network->arena, MapSlot, old.capacity), .capacity = old.capacity};
  network->cached_hop_count = 0;
  for (const MapSlot *slot = old.slots; slot < old.slots + old.capacity; slot++) {
    Route *remaining = evict_idle_alternatives(network, slot->value);
    if (remaining) map_put(network->arena, &network->routes, slot->key, remaining);
  }
  arena_free(old.slots);
  if (!network->transport->advance) links_evict_idle(network);
  network->max_cached_hop_count = 2 * network->cached_hop_count + get_spare_hop_count(network);
}

// Returns the index of the hop that uses airtime, or -1.
static int32_t find_airtime_hop(const Route *route) {
  if (route->hops[0].link->uses_airtime) return 0;
  return route->hops[route->hop_count - 1].link->uses_airtime ? route->hop_count - 1 : -1;
}

Route *routes_bind_radio(Network *network, const Route *route, int32_t hop_index, Link *radio_link, double weight) {
  Route *copy =
      allocate_route(network, route->hop_count, route->max_rate_bps,
                     route->constraint_count > route->hop_count ? route->hops[route->hop_count].link : nullptr);
  copy->is_private = true;
  for (int32_t i = 0; i < route->hop_count; i++) set_hop(copy, i, route->hops[i].link);
  copy->hops[hop_index].link = radio_link;
  copy->hops[hop_index].weight = weight;
  return copy;
}

Route *routes_bind_device(Network *network, Route *route, Device *device) {
  int32_t index = device ? find_airtime_hop(route) : -1;
  if (index < 0) return route;
  Link *link = route->hops[index].link;
  double rate_bps = radio_get_rates_bps(network->radio, device)[link->direction];
  Route *copy = routes_bind_radio(network, route, index, link, rate_bps);
  copy->energy_j_per_bit += link_get_transmit_power_w(link) / rate_bps;
  return copy;
}
