// Links, routes over them, and transfers, as a running simulation holds them.
#pragma once

#include "sim/core/time_integral.h"
#include "sim/core/virtual_time.h"
#include "sim/model/network/link_usage.h"

typedef struct Route Route;
typedef struct Hop Hop;
typedef struct RadioFlow RadioFlow;
typedef struct LinkRateState LinkRateState;
typedef struct LinkLoad LinkLoad;
typedef struct Coupling Coupling;
typedef struct RouteGroup RouteGroup;

// One direction of a link. The two directions form an array, by Direction, for the life of the simulation. The fields
// before `id` are those that each event uses.
typedef struct Link {
  Hop *active_hops;   // of the routes that have transfers
  double capacity;    // bit/s, or 1 for airtime
  double level;       // the maximum capacity that one transfer gets; infinite if the link is no bottleneck
  LinkLoad *load;     // for the solver; NULL unless a route with other hops has transfers on it
  Route *timed_route; // for the flow model: one of the routes whose bottleneck it is, or NULL
  int32_t transfer_count, own_transfer_count; // the second counts those whose bottleneck it is
  bool is_shared, is_unsolved, has_changed, uses_airtime, is_uplink;
  RouteGroup *group; // for the flow model: the routes other than `timed_route`, or NULL
  double bits;       // in this episode

  LinkId id;
  int32_t fault_count; // of a radio, now in force; see link_is_down
  Direction direction;
  const LinkSpec *spec;
  LinkRateState *rate_state;
  double airtime_s, transmit_j; // in this episode
  double total_bits, total_airtime_s, total_transmit_j;
  double window_usage;  // bits, or seconds of airtime, within the measurement windows
  PacketCounts packets; // totals after warm-up; a packet-level backend adds to them
} Link;

// The rate over time of the links that share a spec and a direction.
struct LinkRateState {
  const LinkSpec *spec;
  Direction direction;
  double rate_bps;
  TimeIntegral offered_bits;
  double total_offered_bits;
  LIST(Link *) traced_links;
  Timer timer; // for the next point of the trace
  int32_t next_point;
  int64_t period_index;
};

struct Hop {
  Link *link;
  double weight; // bit/s for each unit of the link's capacity: 1, or on airtime the device's rate
  Hop *next, *previous;
  Route *route;
  // For the solver, unless it is its route's bottleneck.
  Coupling *coupling;
  Hop *next_coupled, *previous_coupled;
  HeapEntry coupling_entry;
  double bottleneck_s; // the total time for which it has been that bottleneck, less the start of the current period
};

struct Route {
  VirtualTimeQueue flows; // its transfers, in the flow model
  double latency_s, energy_j_per_bit;
  double max_rate_bps; // of each transfer; infinite unless a link has `packet_loss`
  Hop *bottleneck;     // while it has transfers
  Link *timed_link;    // for the flow model: the link whose `timed_route` it is, or NULL
  RouteGroup *group;   // or its group, or NULL
  HeapEntry group_entry;
  int32_t transfer_count, hop_count;
  int32_t constraint_count; // `hop_count`, plus 1 for a last hop on a virtual link that imposes a finite `max_rate_bps`
  bool has_changed;
  bool is_private;       // created for one transfer, because a hop's weight is the rate of its device
  int32_t generation;    // of the topology in which it was last found
  Route *alternative;    // other routes that have joined the same endpoints
  void *transport_data;  // for the transport backend; NULL at first
  RadioFlow *radio_flow; // NULL unless radio_access.c controls its radio hop
  Hop hops[];            // from sender to receiver
};

// The rate of each transfer on a route that has some, as last solved.
static inline double route_get_rate_bps(const Route *route) {
  return route->bottleneck->link->level * route->bottleneck->weight;
}

typedef enum { TRANSFER_WAITING, TRANSFER_SENDING, TRANSFER_PROPAGATING } TransferState;

// Embedded in its owner's record.
typedef struct {
  Timer timer;     // fires when it reaches its destination
  HeapEntry entry; // for the transport backend
  TransferState state;
  Route *route; // NULL unless it is sending
  int32_t from, to;
  double bits; // still to send when it entered `route`
  double started_s;
} Transfer;

// For the flow model: routes with one bottleneck. Its virtual time is the clock of their queues, whose rates are then
// their weights.
struct RouteGroup {
  VirtualTimeQueue routes; // by the virtual time at which the first transfer of each ends
  Link *link;
  bool has_changed;
};

// The time on the clock of `route->flows`.
static inline double flow_get_queue_time(const Route *route, double now_s) {
  return route->group ? virtual_time_get_served(&route->group->routes, now_s) : now_s;
}

// `transfer` is sending. The result includes any headers of the TCP correction.
static inline double flow_get_remaining_bits(const Transfer *transfer, double now_s) {
  const Route *route = transfer->route;
  return virtual_time_get_remaining(&route->flows, &transfer->entry, flow_get_queue_time(route, now_s));
}
