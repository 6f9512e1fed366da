// Advances the radio module at a fixed interval, whatever the policy does, and acts on its handovers.
#pragma once

#include "sim/model/engine/state.h"

// Call after radio_begin_episode.
void schedule_radio_tick(Sim *sim);
// Reports `sim->radio.handovers`, and schedules the reconnections. The caller reroutes transfers.
void apply_handovers(Sim *sim);
