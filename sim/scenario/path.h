// Dotted paths into a scenario, such as cells.0.devices.count or policies.dqn.learning_rate.
#pragma once

#include "sim/scenario/value.h"

// A copy of `root` with `value` at `path`; `root` itself stays as it was. Missing keys are created, at `location`.
const Value *path_set(Arena *arena, const Value *root, const char *path, const Value *value, InputLocation location);

// Returns the canonical form of `path`: list items by index, and a dot after each step.
const char *path_canonicalize(Arena *arena, const Value *root, const char *path, InputLocation location);

// Whether the canonical path `inner` equals `outer` or has it as a prefix.
bool is_path_within(const char *inner, const char *outer);
