// Checks that a scenario meets a policy's requirements. Both raise an input error at `spec->location`.
#pragma once

#include "sim/scenario/scenario.h"

// Every unrestricted task must be able to run on `tier`.
void require_tier(const Scenario *scenario, const PolicySpec *spec, Tier tier);
// Every job must have exactly one task.
void require_single_tasks(const Scenario *scenario, const PolicySpec *spec);
