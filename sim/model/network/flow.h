// The flow model: a transfer is an amount of bits that drains at its route's fair rate.
#pragma once

#include "sim/model/network/transport.h"

// The options of its `open` are the TimerType for flow_begin_group_completion.
extern const TransportBackend flow_transport;

// Returns the route whose timer has fired. Call flow_pop_delivery on it until that returns false, and finish each
// delivery before the next call.
Route *flow_begin_completion(Clock *clock, Timer *timer);
// The same for the timer of a RouteGroup. `state` is that of the transport backend.
Route *flow_begin_group_completion(void *state, Timer *timer);
[[nodiscard]] bool flow_pop_delivery(Clock *clock, const TcpSettings *tcp, Route *route, Delivery *delivery);

// The backend's `start_transfer`, for callers that can inline it.
void flow_start_transfer(void *state, Transfer *transfer);
// Does what the backend's `update_rates` does if `route` is the only change. Returns false, and does nothing, if the
// route has no transfers or a group is involved.
[[nodiscard]] bool flow_update_ungrouped_route(void *state, Route *route);
