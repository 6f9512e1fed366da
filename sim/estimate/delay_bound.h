// A lower bound on a job's delay, under any policy.
#pragma once

#include "sim/model/engine/view.h"

typedef struct DelayBound DelayBound;

DelayBound *delay_bound_create(Arena *arena, const Scenario *scenario);

// `job` is running or has just ended. The result does not depend on its placement.
double delay_bound_compute_s(DelayBound *bound, Sim *sim, const Job *job);
