// Attributes the time that a transfer spends on one route to a link, and to sharing. It changes no network state.
#pragma once

#include "sim/model/network/transfers.h"

typedef struct HopSnapshot HopSnapshot;

// Call when `transfer` has entered a route. The result is a block of the network's arena, or NULL if none is needed.
HopSnapshot *transmission_take_snapshot(const Network *network, const Transfer *transfer);

typedef struct {
  const Link *bottleneck; // the link that limited its rate for longest
  double unshared_s;      // the time that the same bits would have taken alone on the route
} TransmissionProfile;

// Call when `transfer` has left the route of `transmission`. Frees `snapshot`.
TransmissionProfile transmission_get_profile(const Network *network, const Transfer *transfer,
                                             Transmission transmission, HopSnapshot *snapshot);
