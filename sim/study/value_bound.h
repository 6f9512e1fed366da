// The cost, energy or carbon that a scenario has whatever its jobs do.
#pragma once

#include "sim/mecsim.h"
#include "sim/scenario/scenario.h"

// That of the uptime of all nodes over the measured span, without faults. Autoscaled servers count up to `min_count`.
double compute_value_bound(const Scenario *scenario, mecsim_minimize quantity);
