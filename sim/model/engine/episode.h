// Creates a simulation, and begins and ends its episodes.
#pragma once

#include "sim/model/engine/state.h"

// Reports the incidents and ended jobs that the observer has not yet seen.
void notify_observer(Sim *sim);
// Aborts the remaining jobs as JOB_UNFINISHED, and records the episode's usage.
void end_episode(Sim *sim);
