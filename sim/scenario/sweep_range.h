// A range of swept values: `{from: 1, to: 64}`, with an optional `step` or `factor`.
#pragma once

#include "sim/scenario/key.h"
#include "sim/scenario/value.h"

// Returns the list of the values of the range `map`, in the unit of its `from`. `path` is the swept path. The values
// of a `factor` are rounded if that ends with a key of a section, or of a policy of `catalog`, that takes integers.
const Value *expand_sweep_range(Arena *arena, const char *path, const Value *map, const PolicySchema *const *catalog);
