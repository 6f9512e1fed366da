// Combines the replications of a comparison's rows into estimates and paired differences.
#pragma once

#include "sim/report/comparison.h"

// Fills `row->means` and `row->percentiles` from its samples.
void estimate_row_means(Arena *arena, DelayPooler *pooler, ComparisonRow *row);
// Fills `row->differences` and `row->has_same_jobs`. Call it after the means of `row` and of its reference.
void estimate_row_differences(Arena *arena, ComparisonRow *row);
