// Charges the energy of servers whose price or carbon intensity follows a trace. Their meters are read whenever a trace
// changes, so no other event costs more.
#pragma once

#include "sim/model/engine/state.h"

// Creates `sim->billing` at the first call, if a server has such a trace.
void billing_begin_episode(Sim *sim);

// The following need `sim->billing`.

// Discards the charges of this episode. Call it when the energy meters and the downtimes have been reset.
void billing_reset(Sim *sim);
// Idle power is charged until `end_s`, and the energy of computation until billing_end_episode.
void billing_end_window(Sim *sim, double end_s);
// Call it before the energy meters end their episode.
void billing_end_episode(Sim *sim);
// The charges for the energy of `server` over finished episodes. Its tariff has a trace.
Charges billing_get_charges(const Billing *billing, int32_t server);
