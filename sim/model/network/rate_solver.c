// Each route has one bottleneck link. A link's level is the capacity that it gives each transfer whose bottleneck it
// is: what the other transfers leave, divided equally. Solving a link captures the routes that use more than that
// level, and marks the links that the new level affects. The result is max-min fair once no link is marked.
#include "sim/model/network/rate_solver.h"

#include "sim/core/min_max.h"

#include <math.h>

// Smaller relative changes of a level are ignored. Captures need a larger difference, or links whose levels tie would
// pass a route back and forth.
constexpr double TOLERANCE = 1e-13;
constexpr double CAPTURE_TOLERANCE = 1e-11;

// A link without bottlenecked transfers becomes tight above the first utilization, and slack below the second.
constexpr double TIGHT_UTILIZATION = 0.97;
constexpr double SLACK_UTILIZATION = 0.85;
constexpr double MAX_HEADROOM = 4;

// Equal shares converge in a few rounds. Airtime and bit rates that limit each other converge only asymptotically, so
// after this many updates for each link, levels may only decrease, which ends the iteration with feasible rates.
// Twice as many updates can only be a cycle of rounding errors, and end it too.
constexpr int MAX_UPDATES_PER_LINK = 2000;

static void mark_changed(Network *network, Route *route) {
  if (route->has_changed) return;
  route->has_changed = true;
  LIST_PUSH(network->arena, network->changes.routes, route);
}

static void set_level(Network *network, Link *link, double level) {
  link->level = level;
  if (!link->has_changed) LIST_PUSH(network->arena, network->changes.links, link);
  link->has_changed = true;
  couplings_propagate_level(&network->couplings, link);
}

static void change_own_count(Network *network, Link *link, int32_t change) {
  link->own_transfer_count += change;
  if (!link->is_shared) return;
  if (!link->own_transfer_count) link->level = INFINITY;
  if (link->own_transfer_count || link->load) couplings_mark_unsolved(&network->couplings, link);
}

// `level` stands in until the link is solved, if it has none.
static void attach_route(Network *network, Hop *bottleneck, double level) {
  Route *route = bottleneck->route;
  Link *link = bottleneck->link;
  if (!link->own_transfer_count && link->is_shared) link->level = level;
  route->bottleneck = bottleneck;
  change_own_count(network, link, route->transfer_count);
  if (route->constraint_count == 1) return;
  couplings_add_route(&network->couplings, route);
  bottleneck->bottleneck_s -= network->clock->now_s;
}

static void detach_route(Network *network, Route *route) {
  if (route->constraint_count > 1) {
    couplings_remove_route(&network->couplings, route);
    route->bottleneck->bottleneck_s += network->clock->now_s;
  }
  change_own_count(network, route->bottleneck->link, -route->transfer_count);
}

// Solving one link

// For a link that is tight, or has no couplings. Infinite if it is no bottleneck, and negative if it is overloaded.
static double compute_level(const Link *link) {
  if (!link_is_contended(link)) return link->capacity;
  double spare = link->capacity - (link->load ? compensated_sum_get(link->load->reserved_usage) : 0);
  if (link->own_transfer_count) return spare / link->own_transfer_count;
  return spare < -CAPTURE_TOLERANCE * link->capacity ? -1 : INFINITY;
}

static bool exceeds_level(const Link *link, double foreign_level, double level) {
  return foreign_level > level * (1 + CAPTURE_TOLERANCE) || (foreign_level == INFINITY && link->capacity < INFINITY);
}

// Heap keys are not negative, and the minimum comes first.
static void queue_for_capture(Network *network, Coupling *coupling, double top_level) {
  heap_set(network->arena, &network->capture_candidates, &coupling->capture_entry, 1 / top_level, 0);
}

// Moves routes to `link`, those that use the most first, until none of the others exceeds its level. Each capture
// raises that level, so the first level bounds the candidates, unless an infinite rate is missing from the usage.
static void capture_routes(Network *network, Link *link) {
  Heap *candidates = &network->capture_candidates;
  double level = compute_level(link), max_foreign_level = 0;
  for (Coupling *coupling = link->load->couplings; coupling; coupling = coupling->next) {
    double top_level = coupling_get_top_level(coupling);
    if (link->load->max_foreign_level == INFINITY || exceeds_level(link, top_level, level))
      queue_for_capture(network, coupling, top_level);
    else
      max_foreign_level = max_double(max_foreign_level, top_level);
  }
  while (candidates->count) {
    Coupling *coupling = CONTAINER_OF(heap_pop(candidates), Coupling, capture_entry);
    double top_level = coupling_get_top_level(coupling);
    if (!exceeds_level(link, top_level, compute_level(link))) {
      max_foreign_level = max_double(max_foreign_level, top_level);
      break;
    }
    Hop *hop = coupling_get_top_hop(coupling);
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): CONTAINER_OF leaves the member, but not the Coupling
    bool has_other_hops = coupling->weighted_hops.count + (coupling->unit_hops != nullptr) > 1 ||
                          (coupling->unit_hops && coupling->unit_hops->next_coupled);
    detach_route(network, hop->route);
    attach_route(network, hop, min_double(top_level, link->capacity));
    mark_changed(network, hop->route);
    if (has_other_hops) queue_for_capture(network, coupling, coupling_get_top_level(coupling));
  }
  heap_clear(candidates);
  if (link->load) link->load->max_foreign_level = max_foreign_level;
}

// Half of the spare capacity, as a factor, stays unreserved for new transfers.
static void make_slack(Network *network, Link *link, double usage) {
  link->load->is_tight = false;
  link->load->headroom = usage > 0 ? min_double(MAX_HEADROOM, sqrt(link->capacity / usage)) : MAX_HEADROOM;
  couplings_renew_reservations(&network->couplings, link);
}

// Returns false if a slack link has enough capacity, and stays slack.
static bool tighten_if_needed(Network *network, Link *link) {
  LinkLoad *load = link->load;
  if (!link->own_transfer_count) {
    if (compensated_sum_get(load->reserved_usage) <= link->capacity && load->max_foreign_level < INFINITY) return false;
    double usage = link_compute_foreign_usage(link);
    if (usage < TIGHT_UTILIZATION * link->capacity) {
      make_slack(network, link, usage);
      return false;
    }
  }
  load->is_tight = true;
  couplings_renew_reservations(&network->couplings, link);
  return true;
}

// Aitken's extrapolation: if the last three steps of a level shrink by one ratio, returns the limit of that series.
static double extrapolate_level(const Network *network, const Link *link, double level) {
  LinkLoad *load = link->load;
  double step = level - link->level, ratio = load->solve_id == network->solve_id ? step / load->last_step : NAN;
  bool is_geometric = ratio > 0 && ratio < 1 && fabs(ratio - load->last_step_ratio) < 0.01 * (1 - ratio);
  load->solve_id = is_geometric ? -1 : network->solve_id;
  load->last_step = step;
  load->last_step_ratio = ratio;
  return is_geometric ? min_double(2 * level, max_double(level / 2, level + step * ratio / (1 - ratio))) : level;
}

static void solve_link(Network *network, Link *link, bool may_increase) {
  bool is_contended = link_is_contended(link);
  if (link->load && is_contended && !link->load->is_tight && !tighten_if_needed(network, link)) {
    link->is_unsolved = false;
    return;
  }
  double level = compute_level(link);
  if (link->load && link->load->couplings && link->capacity < INFINITY &&
      (!is_contended || level < 0 || exceeds_level(link, link->load->max_foreign_level, level))) {
    capture_routes(network, link);
    level = compute_level(link);
    if (link->load && !is_contended) couplings_renew_reservations(&network->couplings, link);
  }
  if (link->load && is_contended && !link->own_transfer_count) {
    double usage = compensated_sum_get(link->load->reserved_usage);
    if (usage < SLACK_UTILIZATION * link->capacity) make_slack(network, link, usage);
  }
  link->is_unsolved = false;
  if (!link->own_transfer_count) return;
  level = max_double(level, 0);
  if (!(level < link->level * (1 - TOLERANCE) || (may_increase && level > link->level * (1 + TOLERANCE)))) return;
  double next_level = link->load && may_increase ? extrapolate_level(network, link, level) : level;
  set_level(network, link, next_level);
  if (next_level != level) couplings_mark_unsolved(&network->couplings, link);
}

void rate_solver_solve(Network *network) {
  Couplings *couplings = &network->couplings;
  int64_t max_update_count =
      (int64_t)MAX_UPDATES_PER_LINK * couplings->unsolved_links.count + 64 * (int64_t)couplings->coupling_count;
  network->solve_id++;
  for (int32_t i = 0; i < couplings->unsolved_links.count; i++) {
    Link *link = couplings->unsolved_links.items[i];
    if (i < 2 * max_update_count)
      solve_link(network, link, i < max_update_count);
    else
      link->is_unsolved = false;
  }
  couplings->unsolved_links.count = 0;
}

// Changes

void rate_solver_set_capacity(Network *network, Link *link, double capacity) {
  bool was_contended = link_is_contended(link);
  link->capacity = capacity;
  if (!link->is_shared) link->level = capacity;
  if (!link->load && !link->own_transfer_count) return;
  if (link->load && !(was_contended && link_is_contended(link))) {
    link->load->is_tight = false;
    couplings_renew_reservations(&network->couplings, link);
  }
  if (link->is_shared)
    couplings_mark_unsolved(&network->couplings, link);
  else
    set_level(network, link, capacity);
}

void rate_solver_set_weight(Network *network, Hop *hop, double weight) {
  assert(weight > 0);
  Route *route = hop->route;
  bool is_coupled = route->transfer_count && route->constraint_count > 1;
  if (is_coupled) couplings_remove_route(&network->couplings, route);
  hop->weight = weight;
  if (is_coupled) couplings_add_route(&network->couplings, route);
  if (route->transfer_count) mark_changed(network, route);
}

// A guess of the level that one more transfer would get. A wrong one costs a capture.
static double estimate_level(const Link *link) {
  if (!link_is_contended(link)) return link->capacity;
  if (link->own_transfer_count) return link->level * link->own_transfer_count / (link->own_transfer_count + 1);
  if (!link->load || !link->load->couplings) return link->capacity;
  const LinkLoad *load = link->load;
  double usage = compensated_sum_get(load->reserved_usage) / (load->is_tight ? 1 : load->headroom);
  return max_double(link->capacity - usage,
                    load->is_tight ? min_double(load->max_foreign_level, link->capacity) : link->capacity / 2);
}

static void activate_route(Network *network, Route *route) {
  Hop *bottleneck = route->hops;
  double level = INFINITY;
  for (Hop *hop = route->hops; hop < route->hops + route->constraint_count; hop++) {
    double hop_level = estimate_level(hop->link);
    if (hop_level * hop->weight < level * bottleneck->weight) {
      bottleneck = hop;
      level = hop_level;
    }
    hop->previous = nullptr;
    hop->next = hop->link->active_hops;
    if (hop->next) hop->next->previous = hop;
    hop->link->active_hops = hop;
  }
  attach_route(network, bottleneck, level);
}

static void deactivate_route(Network *network, Route *route) {
  detach_route(network, route);
  for (const Hop *hop = route->hops; hop < route->hops + route->constraint_count; hop++) {
    *(hop->previous ? &hop->previous->next : &hop->link->active_hops) = hop->next;
    if (hop->next) hop->next->previous = hop->previous;
  }
}

// The level of a shared link whose only route has no other hop needs no solving. Returns false for any other route.
static inline bool change_isolated_route(Network *network, Route *route, int32_t change) {
  Hop *hop = route->hops;
  Link *link = hop->link;
  if (route->constraint_count > 1 || !link->is_shared || link->load ||
      link->own_transfer_count != route->transfer_count)
    return false;
  link->transfer_count = link->own_transfer_count = route->transfer_count += change;
  route->bottleneck = hop;
  hop->next = hop->previous = nullptr;
  link->active_hops = route->transfer_count ? hop : nullptr;
  // The next event waits for this level, and a division would delay it.
  if (route->transfer_count > 1)
    link->level = link->capacity / route->transfer_count;
  else
    link->level = route->transfer_count ? link->capacity : INFINITY;
  if (route->transfer_count || route->is_private || link->group) mark_changed(network, route);
  return true;
}

[[gnu::noinline]] static void change_coupled_route(Network *network, Route *route, int32_t change) {
  for (int32_t i = 0; i < route->constraint_count; i++) route->hops[i].link->transfer_count += change;
  if (route->transfer_count + change == 0) {
    deactivate_route(network, route);
    route->transfer_count = 0;
  } else if (!route->transfer_count) {
    route->transfer_count = change;
    activate_route(network, route);
  } else {
    route->transfer_count += change;
    change_own_count(network, route->bottleneck->link, change);
    couplings_change_transfer_count(&network->couplings, route, change);
  }
  mark_changed(network, route);
}

void rate_solver_change_transfer_count(Network *network, Route *route, int32_t change) {
  assert(change && route->transfer_count + change >= 0);
  if (!change_isolated_route(network, route, change)) change_coupled_route(network, route, change);
}

// Queries

bool hop_is_bottleneck(const Hop *hop) {
  constexpr double TIE_TOLERANCE = 1e-9;
  const Link *link = hop->link;
  double level = link->level;
  if (link_is_contended(link) && !link->own_transfer_count && link->load && link->load->is_tight &&
      compensated_sum_get(link->load->reserved_usage) >= link->capacity * (1 - TIE_TOLERANCE)) {
    level = 0;
    for (const Coupling *coupling = link->load->couplings; coupling; coupling = coupling->next)
      level = max_double(level, coupling_get_top_level(coupling));
  }
  return level * hop->weight <= route_get_rate_bps(hop->route) * (1 + TIE_TOLERANCE);
}
