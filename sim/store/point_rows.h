// Writes the rows that describe one sweep point: its settings and its topology.
#pragma once

#include "sim/scenario/reader.h"
#include "sim/store/spool.h"

// Call it once per study, with any of its points: all have the same overrides.
void point_rows_write_overrides(Spool *spool, const SweepPoint *point);
void point_rows_write(Arena *arena, Spool *spool, int32_t index, const SweepPoint *point);
