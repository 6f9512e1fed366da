// The top-level `training` key: overrides that apply to training and validation episodes only.
#pragma once

#include "sim/scenario/value.h"

// Returns a copy of `root` with the overrides of its `training` map, which must exist.
const Value *apply_training_overrides(Arena *arena, const Value *root);
