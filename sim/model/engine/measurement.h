// The measurement window of each episode: from `warmup` to `duration` or, without one, to the episode's end. Uptime,
// busy time and utilization are measured within it. Bits and dynamic energy are counted until the episode's end.
#pragma once

#include "sim/model/engine/state.h"

void measurement_begin_episode(Sim *sim);
// Adds the usage of the episode to the totals that engine/usage.h reports.
void measurement_end_episode(Sim *sim);
