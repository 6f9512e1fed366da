// ns-2 movement files, as SUMO and BonnMotion write them.
#pragma once

#include "sim/scenario/formats/input.h"
#include "sim/scenario/scenario.h"

// Returns a track for each node of the file, at least one, by ascending node number. A node is tracked from its first
// timed command until it last stops.
Track *ns2_tracks_read(Arena *arena, Input *input, int32_t *count);
