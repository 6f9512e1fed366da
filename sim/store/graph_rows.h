// Stores the wired network of a sweep point.
#pragma once

#include "sim/scenario/scenario.h"
#include "sim/store/spool.h"

// Writes `mec_links` and, if the graph is explicit, `vertices` and `wired_links`.
void graph_rows_write(Spool *spool, int32_t point, const Scenario *scenario);
// Returns NaN if the rate varies.
double get_fixed_rate_bps(const LinkSpec *link, Direction direction);
