// Random DAGs with one entry and one exit.
#pragma once

#include "sim/scenario/scenario.h"

// Draws the shape alone. Task 0 is the entry, and the last is the exit.
Graph *random_graph_draw(Arena *arena, const RandomGraph *spec, Random *random);
