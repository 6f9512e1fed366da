// Dated files whose spans overlap share one clock, which starts at the earliest date among them. A file's origin thus
// depends on files that are read after it, so the scenario is read again whenever shared_clock_update changes one.
#pragma once

#include "sim/scenario/formats/time_range.h"

// Set `arena`; the rest starts zeroed.
typedef struct {
  Arena *arena;
  StringTable paths;
  LIST(struct DatedFile) files; // in the order of reading
  int32_t next_index;
} SharedClock;

// Returns the time in the file `path` that is time 0 of an episode, as far as is known.
double shared_clock_get_origin_s(SharedClock *clock, const char *path, const TimeRange *range,
                                 const TableOptions *options);
// Call it after each reading of the scenario. Returns whether an origin has changed.
bool shared_clock_update(SharedClock *clock);
