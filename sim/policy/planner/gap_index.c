#include "sim/policy/planner/gap_index.h"

#include "sim/core/min_max.h"

#include <math.h>
#include <string.h>

constexpr int BLOCK_SIZE = 16;
constexpr int MAX_LISTED_GAPS = 4;
// Gaps shorter than this fraction of a server's widest are not listed.
constexpr double MIN_LISTED_FRACTION = 1.0 / 8;

// Of one server, or the most permissive values of a block.
typedef struct {
  double free_from_s;  // a core is always free from then on
  double widest_gap_s; // before then
} GapSummary;

typedef struct {
  Span listed[MAX_LISTED_GAPS];
  double widest_unlisted_s;
  int32_t count;
} GapList;

struct GapIndex {
  GapSummary *servers, *blocks;
  GapList *lists; // by server
  int32_t server_count, block_count;
};

GapIndex *gap_index_create(Arena *arena, int32_t count) {
  GapIndex *index = NEW(arena, GapIndex, 1);
  int32_t block_count = (count + BLOCK_SIZE - 1) / BLOCK_SIZE;
  *index = (GapIndex){NEW(arena, GapSummary, count), NEW(arena, GapSummary, block_count), NEW(arena, GapList, count),
                      count, block_count};
  return index;
}

void gap_index_clear(GapIndex *index) {
  memset(index->servers, 0, index->server_count * sizeof *index->servers);
  memset(index->blocks, 0, index->block_count * sizeof *index->blocks);
}

// When the list is full, its last gap grows to cover all later ones.
static void list_gaps(GapList *list, const Timeline *timeline, GapSummary summary) {
  list->widest_unlisted_s = MIN_LISTED_FRACTION * summary.widest_gap_s;
  list->count = 0;
  for (double from_s = timeline->from_s; summary.widest_gap_s > 0;) {
    Span gap = timeline_find_gap(timeline, from_s, list->widest_unlisted_s);
    if (isinf(gap.end_s)) return;
    if (list->count == MAX_LISTED_GAPS) {
      list->listed[MAX_LISTED_GAPS - 1].end_s = summary.free_from_s;
      return;
    }
    list->listed[list->count++] = gap;
    from_s = gap.end_s;
  }
}

void gap_index_update(GapIndex *index, int32_t server, const Timeline *timeline) {
  GapSummary *summary = &index->servers[server];
  summary->free_from_s = timeline_get_free_from_s(timeline, &summary->widest_gap_s);
  list_gaps(&index->lists[server], timeline, *summary);
  GapSummary block = *summary;
  int32_t first = server - server % BLOCK_SIZE;
  for (int32_t i = first; i < first + BLOCK_SIZE && i < index->server_count; i++)
    block = (GapSummary){min_double(block.free_from_s, index->servers[i].free_from_s),
                         max_double(block.widest_gap_s, index->servers[i].widest_gap_s)};
  index->blocks[server / BLOCK_SIZE] = block;
}

static bool has_fitting_gap(const GapList *list, GapQuery query) {
  bool fits = list->widest_unlisted_s >= query.duration_s;
  for (const Span *gap = list->listed; gap < list->listed + list->count; gap++)
    fits |= (gap->start_s <= query.max_start_s) &
            (gap->end_s - max_double(gap->start_s, query.min_start_s) >= query.duration_s);
  return fits;
}

int32_t gap_index_find_next(const GapIndex *index, int32_t server, int32_t end, GapQuery query) {
  while (server < end) {
    const GapSummary *block = &index->blocks[server / BLOCK_SIZE];
    int32_t block_end = server - server % BLOCK_SIZE + BLOCK_SIZE;
    if (block->free_from_s > query.max_start_s && block->widest_gap_s < query.duration_s) server = block_end;
    for (; server < block_end && server < end; server++) {
      const GapSummary *summary = &index->servers[server];
      if (summary->free_from_s <= query.max_start_s ||
          (summary->widest_gap_s >= query.duration_s && has_fitting_gap(&index->lists[server], query)))
        return server;
    }
  }
  return end;
}
