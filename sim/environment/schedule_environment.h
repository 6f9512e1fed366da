// Schedule-v0: places one of the `window` oldest pending tasks on a node, or waits. Every feature is in [0, 1]. The
// tasks must come from a Dispatcher.
#pragma once

#include "sim/environment/environment.h"

// Simulates a sample of arrivals to measure the time units, so compute it once for all instances.
mecsim_game_shape schedule_environment_get_shape(Arena *arena, const Scenario *scenario, int32_t window);
Environment *schedule_environment_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator,
                                         mecsim_game_shape shape, int32_t window);
