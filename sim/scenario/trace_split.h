// Divides arrival traces between training and evaluation, so that no agent is measured on rows that it trained on.
#pragma once

#include "sim/scenario/scenario.h"

// Whether training episodes would replay a trace row of the evaluation episodes.
bool scenario_shares_trace_rows(const Scenario *scenario);

// If it does, returns a copy with `trace_split_s` set to the median arrival time of the longest shared trace. Its
// `training` scenario ends there, and its measurement starts there. Otherwise returns `*scenario`. Raises an input
// error if the rows all have one time.
Scenario scenario_split_traces(Arena *arena, const Scenario *scenario);
