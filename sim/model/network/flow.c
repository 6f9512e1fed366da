// The first route of a bottleneck link has its own timer. Further routes form the link's RouteGroup, which has one
// timer and one virtual time, so a change of the link's level costs the same for any number of routes.
#include "sim/model/network/flow.h"

#include "sim/core/min_max.h"
#include "sim/core/pool.h"
#include "sim/model/network/tcp.h"

typedef struct {
  Clock *clock;
  TcpSettings tcp;
  const TimerType *group_timer_type;
  Pool group_pool;
  LIST(RouteGroup *) changed_groups;
} FlowTransport;

static void mark_group_changed(FlowTransport *flow, RouteGroup *group) {
  if (group->has_changed) return;
  group->has_changed = true;
  LIST_PUSH(flow->clock->arena, flow->changed_groups, group);
}

// Puts the route's queue back on the simulation's time.
static void leave_group(FlowTransport *flow, Route *route) {
  RouteGroup *group = route->group;
  virtual_time_advance(&route->flows, flow_get_queue_time(route, flow->clock->now_s));
  route->flows.updated_s = flow->clock->now_s;
  route->flows.rate *= group->routes.rate;
  route->flows.carried_error_s = 0;
  route->group = nullptr;
  virtual_time_remove(flow->clock, &group->routes, &route->group_entry);
  mark_group_changed(flow, group);
}

static void join_group(FlowTransport *flow, Route *route, Link *link) {
  Clock *clock = flow->clock;
  if (!link->group) {
    link->group = pool_allocate(clock->arena, &flow->group_pool, sizeof(RouteGroup));
    *link->group = (RouteGroup){.routes.timer.type = flow->group_timer_type, .link = link};
  }
  VirtualTimeQueue *flows = &route->flows;
  timer_cancel(clock, &flows->timer, TIMER_FINISH);
  virtual_time_advance(flows, clock->now_s);
  flows->rate = route->bottleneck->weight;
  double remaining_bits = heap_get_min_key(&flows->members) - flows->served;
  virtual_time_add(clock, &link->group->routes, &route->group_entry,
                   remaining_bits > 0 ? remaining_bits / flows->rate : 0);
  flows->updated_s = link->group->routes.served;
  route->group = link->group;
  mark_group_changed(flow, link->group);
}

static inline void release_own_timer(Route *route) {
  if (route->timed_link) route->timed_link->timed_route = nullptr;
  route->timed_link = nullptr;
}

static inline void use_own_timer(FlowTransport *flow, Route *route, Link *link) {
  link->timed_route = route;
  route->timed_link = link;
  virtual_time_set_rate(flow->clock, &route->flows, route_get_rate_bps(route));
}

bool flow_update_ungrouped_route(void *state, Route *route) {
  FlowTransport *flow = state;
  if (UNLIKELY(!route->transfer_count || route->group || flow->changed_groups.count)) return false;
  Link *link = route->bottleneck->link;
  if (UNLIKELY(route->timed_link != (link->timed_route ? link : nullptr))) return false;
  use_own_timer(flow, route, link);
  return true;
}

static void update_route(FlowTransport *flow, Route *route) {
  Link *link = route->bottleneck->link;
  if (route->timed_link != link) {
    // It is back in its group after a forecast.
    if (route->group && route->group == link->group && route->flows.rate == route->bottleneck->weight) {
      mark_group_changed(flow, route->group);
      return;
    }
    if (route->group) leave_group(flow, route);
    release_own_timer(route);
    if (link->timed_route) {
      join_group(flow, route, link);
      return;
    }
  }
  use_own_timer(flow, route, link);
}

static void update_groups(FlowTransport *flow) {
  for (int32_t i = 0; i < flow->changed_groups.count; i++) {
    RouteGroup *group = flow->changed_groups.items[i];
    group->has_changed = false;
    virtual_time_set_rate(flow->clock, &group->routes, group->link->level);
    if (group->routes.members.count) continue;
    group->link->group = nullptr;
    virtual_time_release(&group->routes);
    pool_free(&flow->group_pool, group, sizeof *group);
  }
  flow->changed_groups.count = 0;
}

static void update_rates(void *state, const RateChanges *changes) {
  FlowTransport *flow = state;
  for (int32_t i = 0; i < changes->links.count; i++) {
    const Link *link = changes->links.items[i];
    Route *route = link->timed_route;
    if (link->group) mark_group_changed(flow, link->group);
    if (route && !route->has_changed && route->flows.rate != route_get_rate_bps(route))
      virtual_time_set_rate(flow->clock, &route->flows, route_get_rate_bps(route));
  }
  for (int32_t i = 0; i < changes->routes.count; i++)
    if (changes->routes.items[i]->transfer_count) update_route(flow, changes->routes.items[i]);
  if (flow->changed_groups.count) update_groups(flow);
}

Route *flow_begin_completion(Clock *clock, Timer *timer) {
  Route *route = CONTAINER_OF(timer, Route, flows.timer);
  virtual_time_advance_to_first(clock, &route->flows);
  return route;
}

Route *flow_begin_group_completion(void *state, Timer *timer) {
  FlowTransport *flow = state;
  VirtualTimeQueue *routes = &CONTAINER_OF(timer, RouteGroup, routes.timer)->routes;
  Route *route = CONTAINER_OF(routes->members.items[0].entry, Route, group_entry);
  virtual_time_advance_to_first(flow->clock, routes);
  leave_group(flow, route);
  // With slots, the route has been served past the end of its first transfer.
  double end_bits = route->flows.members.items[0].key;
  route->flows.served = flow->clock->slot_s > 0 ? max_double(route->flows.served, end_bits) : end_bits;
  if (virtual_time_has_finished(flow->clock, routes)) timer_set(flow->clock, timer, TIMER_FINISH, flow->clock->now_s);
  return route;
}

bool flow_pop_delivery(Clock *clock, const TcpSettings *tcp, Route *route, Delivery *delivery) {
  double overshoot_s = UNLIKELY(clock->slot_s > 0) ? virtual_time_get_overshoot_s(&route->flows) : 0;
  HeapEntry *entry = virtual_time_pop_finished(clock, &route->flows);
  if (!entry) return false;
  if (!route->flows.members.count) release_own_timer(route);
  Transfer *transfer = CONTAINER_OF(entry, Transfer, entry);
  double latency_s = route->latency_s;
  if (UNLIKELY(tcp->correction))
    latency_s += tcp_get_extra_delay_s(tcp, route, transfer->bits, clock->now_s - transfer->started_s);
  *delivery = (Delivery){transfer, clock->now_s, max_double(latency_s - overshoot_s, 0)};
  return true;
}

static double get_wire_bits(const FlowTransport *flow, const Transfer *transfer) {
  return UNLIKELY(flow->tcp.correction) ? tcp_get_wire_bits(&flow->tcp, transfer->route, transfer->bits)
                                        : transfer->bits;
}

static void *open_flow_transport(Clock *clock, const Scenario *scenario, const void *group_timer_type) {
  FlowTransport *flow = NEW(clock->arena, FlowTransport, 1);
  *flow = (FlowTransport){.clock = clock, .tcp = scenario->tcp, .group_timer_type = group_timer_type};
  return flow;
}

// A group's timer is cancelled when its first route leaves, but other routes may finish in this instant.
[[gnu::noinline]] static void leave_group_early(FlowTransport *flow, Route *route) {
  VirtualTimeQueue *routes = &route->group->routes;
  leave_group(flow, route);
  if (virtual_time_has_finished(flow->clock, routes))
    timer_set(flow->clock, &routes->timer, TIMER_FINISH, clock_get_effective_time_s(flow->clock, flow->clock->now_s));
}

void flow_start_transfer(void *state, Transfer *transfer) {
  FlowTransport *flow = state;
  if (UNLIKELY(transfer->route->group)) leave_group_early(flow, transfer->route);
  virtual_time_add(flow->clock, &transfer->route->flows, &transfer->entry, get_wire_bits(flow, transfer));
}

static void cancel_transfer(void *state, Transfer *transfer) {
  FlowTransport *flow = state;
  Route *route = transfer->route;
  if (route->group) leave_group_early(flow, route);
  virtual_time_remove(flow->clock, &route->flows, &transfer->entry);
  if (!route->flows.members.count) release_own_timer(route);
}

static double get_sent_bits(void *state, const Transfer *transfer) {
  const FlowTransport *flow = state;
  double remaining_bits = flow_get_remaining_bits(transfer, flow->clock->now_s);
  return transfer->bits * max_double(0, 1 - remaining_bits / get_wire_bits(flow, transfer));
}

static double get_unsent_bits(void *state, const Route *route) {
  const FlowTransport *flow = state;
  return virtual_time_get_total_remaining(&route->flows, flow_get_queue_time(route, flow->clock->now_s));
}

const TransportBackend flow_transport = {.open = open_flow_transport,
                                         .start_transfer = flow_start_transfer,
                                         .cancel_transfer = cancel_transfer,
                                         .get_sent_bits = get_sent_bits,
                                         .get_unsent_bits = get_unsent_bits,
                                         .update_rates = update_rates};
