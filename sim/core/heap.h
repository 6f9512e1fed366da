// A 4-ary min-heap of entries that are embedded in their owners, so that any of them can be moved or removed.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/branch_hints.h"

#include <assert.h>

// `position` is its index in the heap plus 1, or 0 when it is in none.
typedef struct {
  int32_t position;
} HeapEntry;

// Ordered by `key`, which is never negative or NaN, then by `tie_breaker`.
typedef struct {
  uint64_t tie_breaker;
  double key;
  HeapEntry *entry;
} HeapSlot;

// All zeros is an empty heap. items[0] is the minimum.
typedef LIST(HeapSlot) Heap;

// Sifts an entry up or down, starting from the hole at `index`.
void heap_sift(Heap *heap, int32_t index, double key, uint64_t tie_breaker, HeapEntry *entry);

// The same, for a key that cannot have to move down, or up.
void heap_sift_up(Heap *heap, int32_t index, double key, uint64_t tie_breaker, HeapEntry *entry);
void heap_sift_down(Heap *heap, int32_t index, double key, uint64_t tie_breaker, HeapEntry *entry);

// `entry` is in no heap.
static inline void heap_push(Arena *arena, Heap *heap, HeapEntry *entry, double key, uint64_t tie_breaker) {
  assert(!entry->position && key >= 0);
  key += 0.0; // turns -0 into 0
  if (UNLIKELY(heap->count == heap->capacity))
    heap->items = arena_grow_list(arena, heap->items, &heap->capacity, sizeof *heap->items);
  heap_sift_up(heap, heap->count++, key, tie_breaker, entry);
}

// Inserts `entry`, or moves it if it is in the heap already.
static inline void heap_set(Arena *arena, Heap *heap, HeapEntry *entry, double key, uint64_t tie_breaker) {
  assert(key >= 0);
  if (!entry->position)
    heap_push(arena, heap, entry, key, tie_breaker);
  else if (heap->count == 1)
    heap->items[0] = (HeapSlot){tie_breaker, key + 0.0, entry};
  else
    heap_sift(heap, entry->position - 1, key + 0.0, tie_breaker, entry);
}

// Does nothing if `entry` is in no heap.
static inline void heap_remove(Heap *heap, HeapEntry *entry) {
  if (!entry->position) return;
  assert(heap->items);
  int32_t index = entry->position - 1;
  entry->position = 0;
  const HeapSlot *last = &heap->items[--heap->count];
  if (index < heap->count) heap_sift(heap, index, last->key, last->tie_breaker, last->entry);
}

void heap_clear(Heap *heap);
// Gives the minimum key to every entry whose key is at most `max_key`, so that their tie-breakers order them, and sets
// the bits `flags` in those tie-breakers. The cost is proportional to their number.
void heap_merge_ties(Heap *heap, double max_key, uint64_t flags);

static inline double heap_get_key(const Heap *heap, const HeapEntry *entry) {
  return heap->items[entry->position - 1].key;
}

static inline double heap_get_min_key(const Heap *heap) {
  return heap->count ? heap->items[0].key : __builtin_inf();
}

static inline HeapEntry *heap_pop(Heap *heap) {
  HeapEntry *minimum = heap->items[0].entry;
  minimum->position = 0;
  const HeapSlot *last = &heap->items[--heap->count];
  if (heap->count) heap_sift_down(heap, 0, last->key, last->tie_breaker, last->entry);
  return minimum;
}
