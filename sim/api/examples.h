// The example scenarios that are installed with the program.
#pragma once

#include "sim/core/arena.h"

// Returns `path` unless it is a bare name (no `/` or `.`) that matches no file. A bare name resolves to NAME.yaml in
// the working directory, or else to the example of that name; if neither exists, an input error is raised.
const char *resolve_scenario_path(Arena *arena, const char *path);
