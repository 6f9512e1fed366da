#include "sim/scenario/shared_clock.h"

#include <math.h>
#include <stdlib.h>

typedef struct DatedFile {
  int32_t path;
  TimeRange range;
  double origin_s;
} DatedFile;

// Unix times.
typedef struct {
  double start_s, end_s;
  const DatedFile *earliest;
  int32_t path;
} Span;

double shared_clock_get_origin_s(SharedClock *clock, const char *path, const TimeRange *range,
                                 const TableOptions *options) {
  double origin_s = time_range_get_origin_s(range, options);
  if (!time_range_is_dated(range)) return origin_s;
  int32_t index = clock->next_index++;
  if (index == clock->files.count)
    LIST_PUSH(clock->arena, clock->files,
              (DatedFile){string_table_add(clock->arena, &clock->paths, path), *range, range->min_s});
  return options->time_origin ? origin_s : clock->files.items[index].origin_s;
}

static int compare_spans(const void *left, const void *right) {
  const Span *a = left, *b = right;
  return a->start_s != b->start_s ? (a->start_s > b->start_s) - (a->start_s < b->start_s) : a->path - b->path;
}

// Selections of one file by `where` have one span.
static Span *compute_spans(const SharedClock *clock) {
  Span *spans = NEW(clock->arena, Span, clock->paths.starts.count);
  for (const DatedFile *file = clock->files.items; file < clock->files.items + clock->files.count; file++) {
    Span *span = &spans[file->path];
    double start_s = file->range.epoch_s + file->range.min_s, end_s = file->range.epoch_s + file->range.max_s;
    end_s = span->earliest ? fmax(end_s, span->end_s) : end_s;
    if (!span->earliest || start_s < span->start_s) *span = (Span){start_s, end_s, file, file->path};
    span->end_s = end_s;
  }
  return spans;
}

bool shared_clock_update(SharedClock *clock) {
  clock->next_index = 0;
  if (clock->files.count < 2) return false;
  int32_t count = clock->paths.starts.count;
  Span *spans = compute_spans(clock), group = {.end_s = -INFINITY};
  qsort(spans, count, sizeof *spans, compare_spans);
  const DatedFile **earliest_by_path = NEW(clock->arena, const DatedFile *, count);
  for (int32_t i = 0; i < count; i++) {
    if (!i || spans[i].start_s > group.end_s) group = spans[i];
    group.end_s = fmax(group.end_s, spans[i].end_s);
    earliest_by_path[spans[i].path] = group.earliest;
  }
  bool has_changed = false;
  for (DatedFile *file = clock->files.items; file < clock->files.items + clock->files.count; file++) {
    const TimeRange *earliest = &earliest_by_path[file->path]->range;
    double origin_s = earliest->epoch_s - file->range.epoch_s + earliest->min_s;
    has_changed |= origin_s != file->origin_s;
    file->origin_s = origin_s;
  }
  return has_changed;
}
