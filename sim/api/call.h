// The locale, arena, error handling and argument conversion that all entry points share.
#pragma once

#include "sim/abi.h"
#include "sim/mecsim.h"
#include "sim/study/plan.h"

// Runs `body` in the C locale, with a temporary arena, and converts a raised error to a status. If `out` is
// not NULL, it is flushed, and a failure to write it is an error.
[[nodiscard]] mecsim_status api_call(void (*body)(Arena *arena, void *arguments), void *arguments, FILE *out,
                                     mecsim_error *error);

// Raises an input error that names the parameter `name` if `argument` is null.
void api_require(const void *argument, const char *name);

// Validates `scenario`. The request's catalog has the built-in policies and `scenario->own_policies`.
ScenarioRequest api_scenario_request(Arena *arena, const mecsim_scenario *scenario);
// Validates `options`, which may be null, and applies its defaults.
StudyRequest api_study_request(ScenarioRequest scenario, const mecsim_run_options *options);
