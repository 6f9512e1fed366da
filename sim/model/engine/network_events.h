// Acts on the completions of the network module.
#pragma once

#include "sim/model/engine/state.h"

extern const NetworkTimerTypes NETWORK_TIMER_TYPES;

// Runs a transport backend that has its own clock until `until_s`. Returns true if it delivered a transfer first, in
// which case the simulation's clock is at the time of that delivery.
bool advance_transport(Sim *sim, double until_s);
