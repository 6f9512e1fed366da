// A kinetic tournament tree: range minima of values that fall linearly with time. An update, a query and each change of
// the order of two neighbouring minima take logarithmic time.
#pragma once

#include "sim/core/arena.h"

typedef struct {
  struct KineticNode *nodes; // the root is at 1, and the leaves start at `leaf_count`
  int32_t leaf_count;        // a power of 2
  double now_s;              // of the last kinetic_tree_advance
} KineticTree;

// All `count` values are infinite at first.
KineticTree kinetic_tree_create(Arena *arena, int32_t count);
// The value at time t becomes `value` - `fall_per_s` * (t - `time_s`), within its rounding error. `value` may be
// infinite.
void kinetic_tree_set(KineticTree *tree, int32_t index, double value, double fall_per_s, double time_s);
// Call before a query, if time or a value has changed. `now_s` may decrease only if every value has been set again.
void kinetic_tree_advance(KineticTree *tree, double now_s);

// Both consider the indices from `first` up to `end`.
// Infinite if the range is empty.
double kinetic_tree_get_min(const KineticTree *tree, int32_t first, int32_t end);
// The first index whose value is finite and at most `max_value`, or `end`.
int32_t kinetic_tree_find_next(const KineticTree *tree, int32_t first, int32_t end, double max_value);
