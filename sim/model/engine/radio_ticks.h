// When the radio module is updated. During the drain, idle devices are paused, and ticks stop while no job needs them.
#pragma once

#include "sim/model/engine/state.h"

// Sets `sim->tick_timer` to the tick after `sim->radio.tick`.
void set_tick_timer(Sim *sim);
// Call after each tick. Returns whether further ticks are needed.
[[nodiscard]] bool pause_idle_devices(Sim *sim);
// If `sim->radio.needs_ticks`, call this before a transfer or a decision reads the state of `node`. Does nothing unless
// `node` is a device.
void resume_device(Sim *sim, int32_t node);
