// The power that one device harvests: constant between changes, and independent of what the policy does.
#pragma once

#include "sim/scenario/scenario.h"

typedef struct {
  const Harvest *spec;

  int64_t step_count; // changes so far
  double power_w;
  double next_change_s; // infinite if there is none
  Random random;
} Harvester;

// Sets the power of time 0.
void harvester_begin_episode(Harvester *harvester, const Scenario *scenario, int32_t device, EpisodeSeed episode_seed);
// Sets the power that holds from `next_change_s`.
void harvester_advance(Harvester *harvester);
