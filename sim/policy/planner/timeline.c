// A treap of the segments between changes in the number of busy cores. Each subtree stores the peak of that number. A
// search skips a subtree whose peak is below the core count, or whose widest gap between peaks is too short.
#include "sim/policy/planner/timeline.h"

#include "sim/core/min_max.h"
#include "sim/core/random.h"

#include <math.h>

// Counts are relative to the start of the run of segments.
typedef struct {
  int32_t change, peak;
  double first_peak_s, last_peak_end_s;
  double widest_gap_s; // between peaks
} Summary;

typedef struct Segment {
  struct Segment *child[2];
  Span span;
  Summary subtree;
  int32_t change; // at its start
  uint32_t priority;
} Segment;

static inline void append_summary(Summary *summary, const Summary *next) {
  int32_t peak = summary->change + next->peak;
  if (peak > summary->peak) {
    *summary = (Summary){summary->change, peak, next->first_peak_s, next->last_peak_end_s, next->widest_gap_s};
  } else if (peak == summary->peak) {
    double between_s = next->first_peak_s - summary->last_peak_end_s;
    summary->widest_gap_s = max_double(max_double(summary->widest_gap_s, next->widest_gap_s), between_s);
    summary->last_peak_end_s = next->last_peak_end_s;
  }
  summary->change += next->change;
}

static Segment *update_summary(Segment *segment) {
  Summary single = {segment->change, segment->change, segment->span.start_s, segment->span.end_s, 0}, subtree = single;
  if (segment->child[0]) {
    subtree = segment->child[0]->subtree;
    append_summary(&subtree, &single);
  }
  if (segment->child[1]) append_summary(&subtree, &segment->child[1]->subtree);
  segment->subtree = subtree;
  return segment;
}

// `next_s` is the start of the first segment after this subtree.
static Segment *add_change(TimelineStore *store, Segment *segment, double time_s, int32_t change, double next_s) {
  if (!segment) {
    segment = pool_allocate(store->arena, &store->pool, sizeof *segment);
    *segment = (Segment){.span = {time_s, next_s}, .change = change, .priority = hash_mix(0, store->created_count++)};
    return update_summary(segment);
  }
  if (time_s == segment->span.start_s) {
    segment->change += change;
    return update_summary(segment);
  }
  int side = time_s > segment->span.start_s;
  if (side && time_s < segment->span.end_s) segment->span.end_s = time_s;
  Segment *child = add_change(store, segment->child[side], time_s, change, side ? next_s : segment->span.start_s);
  segment->child[side] = child;
  if (child->priority <= segment->priority) return update_summary(segment);
  segment->child[side] = child->child[!side];
  child->child[!side] = update_summary(segment);
  return update_summary(child);
}

static void add_span(TimelineStore *store, Timeline *timeline, Span span, int32_t cores) {
  timeline->root = add_change(store, timeline->root, span.start_s, cores, INFINITY);
  timeline->root = add_change(store, timeline->root, span.end_s, -cores, INFINITY);
  timeline->reserved_s += cores * (span.end_s - span.start_s);
}

void timeline_reserve_span(TimelineStore *store, Timeline *timeline, Span span) {
  add_span(store, timeline, span, 1);
}

void timeline_release_span(TimelineStore *store, Timeline *timeline, Span span) {
  span.start_s = max_double(span.start_s, timeline->from_s);
  if (span.start_s < span.end_s) add_span(store, timeline, span, -1);
}

// Advances `gap->start_s` past each interval with no free core. Returns true once one leaves a gap longer than
// `length_s`.
static bool search_gap(const Segment *segment, int32_t free_cores, double length_s, Span *gap) {
  for (; segment; segment = segment->child[1]) {
    const Summary *subtree = &segment->subtree;
    if (subtree->peak < free_cores || subtree->last_peak_end_s <= gap->start_s) return false;
    gap->end_s = subtree->first_peak_s;
    if (gap->end_s - gap->start_s > length_s) return true;
    if (subtree->widest_gap_s <= length_s) {
      gap->start_s = subtree->last_peak_end_s;
      return false;
    }
    const Segment *before = segment->child[0];
    if (search_gap(before, free_cores, length_s, gap)) return true;
    free_cores -= (before ? before->subtree.change : 0) + segment->change;
    if (free_cores > 0) continue;
    gap->end_s = segment->span.start_s;
    if (gap->end_s - gap->start_s > length_s) return true;
    gap->start_s = max_double(gap->start_s, segment->span.end_s);
  }
  return false;
}

Span timeline_find_gap(const Timeline *timeline, double from_s, double length_s) {
  Span gap = {from_s, INFINITY};
  if (!search_gap(timeline->root, timeline->cores, length_s, &gap)) gap.end_s = INFINITY;
  return gap;
}

double timeline_get_free_from_s(const Timeline *timeline, double *widest_gap_s) {
  *widest_gap_s = 0;
  if (!timeline->root || timeline->root->subtree.peak < timeline->cores) return 0;
  const Summary *summary = &timeline->root->subtree;
  *widest_gap_s = max_double(summary->widest_gap_s, summary->first_peak_s - timeline->from_s);
  return summary->last_peak_end_s;
}

typedef struct {
  TimelineStore *store;
  double time_s, busy_s;
  int32_t busy_cores;
} DiscardState;

static Segment *discard_segments(Segment *segment, DiscardState *discarded) {
  if (!segment) return nullptr;
  segment->child[0] = discard_segments(segment->child[0], discarded);
  if (segment->span.start_s >= discarded->time_s) return update_summary(segment);
  discarded->busy_cores += segment->change;
  discarded->busy_s += discarded->busy_cores * (fmin(segment->span.end_s, discarded->time_s) - segment->span.start_s);
  Segment *later = segment->child[1];
  pool_free(&discarded->store->pool, segment, sizeof *segment);
  return discard_segments(later, discarded);
}

void timeline_discard_before(TimelineStore *store, Timeline *timeline, double time_s) {
  DiscardState discarded = {.store = store, .time_s = time_s};
  timeline->root = discard_segments(timeline->root, &discarded);
  if (discarded.busy_cores) timeline->root = add_change(store, timeline->root, time_s, discarded.busy_cores, INFINITY);
  timeline->from_s = time_s;
  timeline->reserved_s = timeline->root ? timeline->reserved_s - discarded.busy_s : 0;
}
