// Summaries of the timelines of many servers, by which a search skips those that cannot start a task in time without
// reading their timelines.
#pragma once

#include "sim/policy/planner/timeline.h"

typedef struct GapIndex GapIndex;

// All `count` servers are idle at first.
GapIndex *gap_index_create(Arena *arena, int32_t count);
void gap_index_clear(GapIndex *index);
// Call when the timeline of `server` has changed, other than by discarding the past.
void gap_index_update(GapIndex *index, int32_t server, const Timeline *timeline);

// A span that lasts at least `duration_s`, and starts between the two times.
typedef struct {
  double min_start_s, max_start_s, duration_s;
} GapQuery;

// The first server from `server` up to `end` on which a core may be free for such a span; otherwise `end`.
int32_t gap_index_find_next(const GapIndex *index, int32_t server, int32_t end, GapQuery query);
