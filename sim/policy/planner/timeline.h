// The number of a node's reserved cores over time. Each operation takes logarithmic time.
#pragma once

#include "sim/core/pool.h"

// Allocates the segments of any number of timelines. Zero-initialize it, and set `arena`.
typedef struct {
  Arena *arena;
  Pool pool;
  uint64_t created_count;
} TimelineStore;

// Zero-initialize it, and set `cores`.
typedef struct {
  struct Segment *root;
  int32_t cores;
  double from_s;     // earlier reservations are discarded
  double reserved_s; // core-seconds since then
} Timeline;

typedef struct {
  double start_s, end_s;
} Span;

// The first span at or after `from_s`, longer than `length_s`, in which a core is always free. `end_s` may be infinite.
Span timeline_find_gap(const Timeline *timeline, double from_s, double length_s);
// The time from which a core is always free; 0 if one is free now and stays so. Sets `widest_gap_s` to the length of
// the longest gap before that time.
double timeline_get_free_from_s(const Timeline *timeline, double *widest_gap_s);
// `span` lies in a gap, and is not empty.
void timeline_reserve_span(TimelineStore *store, Timeline *timeline, Span span);
// Releases the part of a reserved span that has not been discarded.
void timeline_release_span(TimelineStore *store, Timeline *timeline, Span span);
void timeline_discard_before(TimelineStore *store, Timeline *timeline, double time_s);
