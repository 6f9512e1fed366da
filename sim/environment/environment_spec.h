// The environments that users select with a mecsim_game.
#pragma once

#include "sim/environment/environment.h"

// Shared by all simulations of a scenario.
typedef struct {
  mecsim_game options; // with defaults filled in
  mecsim_game_shape shape;
} EnvironmentSpec;

// Raises an input error at `policy->location` if `options` are invalid or do not suit `scenario`.
void environment_check_options(const Scenario *scenario, const PolicySpec *policy, mecsim_game options);
// `options` have passed environment_check_options, or are of MECSIM_RAW, whose shape is empty.
EnvironmentSpec environment_spec_create(Arena *arena, const Scenario *scenario, mecsim_game options);
Environment *environment_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator,
                                const EnvironmentSpec *spec);

// Whether the agent decides on each task as it becomes ready, and not once all tasks of the instant are ready.
static inline bool environment_decides_immediately(const EnvironmentSpec *spec) {
  return spec->options.kind == MECSIM_OFFLOAD;
}
