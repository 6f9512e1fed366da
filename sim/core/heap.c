#include "sim/core/heap.h"

#include <string.h>

constexpr int ARITY = 4;

// Non-negative doubles order as their bit patterns do, so key and tie-breaker compare as one integer, without a branch.
static inline bool key_precedes(const double *key, uint64_t tie_breaker, const double *other_key,
                                uint64_t other_tie_breaker) {
  uint64_t bits, other_bits;
  memcpy(&bits, key, sizeof bits);
  memcpy(&other_bits, other_key, sizeof other_bits);
  return bits < other_bits + (tie_breaker < other_tie_breaker);
}

static inline int32_t select_min_slot(const HeapSlot *slots, int32_t a, int32_t b) {
  return a +
         ((b - a) & -(int32_t)key_precedes(&slots[b].key, slots[b].tie_breaker, &slots[a].key, slots[a].tie_breaker));
}

// The index of a missing child is clamped to `last`, which avoids an unpredictable branch.
static inline int32_t find_min_child(const HeapSlot *slots, int32_t first, int32_t last) {
  int32_t second = first + 1 < last ? first + 1 : last, third = first + 2 < last ? first + 2 : last;
  int32_t fourth = first + 3 < last ? first + 3 : last;
  return select_min_slot(slots, select_min_slot(slots, first, second), select_min_slot(slots, third, fourth));
}

static inline int32_t get_parent_index(int32_t index) {
  return (int32_t)((uint32_t)(index - 1) / ARITY);
}

// Field by field, since a wider load would wait for the narrower stores that have just written the slot.
static inline void write_slot(HeapSlot *slots, int32_t index, double key, uint64_t tie_breaker, HeapEntry *entry) {
  slots[index].tie_breaker = tie_breaker;
  slots[index].key = key;
  slots[index].entry = entry;
  entry->position = index + 1;
}

void heap_sift_up(Heap *heap, int32_t index, double key, uint64_t tie_breaker, HeapEntry *entry) {
  HeapSlot *slots = heap->items;
  while (index > 0) {
    int32_t parent = get_parent_index(index);
    if (!key_precedes(&key, tie_breaker, &slots[parent].key, slots[parent].tie_breaker)) break;
    write_slot(slots, index, slots[parent].key, slots[parent].tie_breaker, slots[parent].entry);
    index = parent;
  }
  write_slot(slots, index, key, tie_breaker, entry);
}

// Returns the index at which the hole ends.
[[gnu::noinline]] static int32_t move_hole_down(Heap *heap, int32_t index, double key, uint64_t tie_breaker) {
  HeapSlot *slots = heap->items;
  for (int32_t last = heap->count - 1; index * ARITY < last;) {
    int32_t child = find_min_child(slots, index * ARITY + 1, last);
    if (!key_precedes(&slots[child].key, slots[child].tie_breaker, &key, tie_breaker)) break;
    write_slot(slots, index, slots[child].key, slots[child].tie_breaker, slots[child].entry);
    index = child;
  }
  return index;
}

void heap_sift_down(Heap *heap, int32_t index, double key, uint64_t tie_breaker, HeapEntry *entry) {
  if (index * ARITY < heap->count - 1) index = move_hole_down(heap, index, key, tie_breaker);
  write_slot(heap->items, index, key, tie_breaker, entry);
}

[[gnu::noinline]] void heap_sift(Heap *heap, int32_t index, double key, uint64_t tie_breaker, HeapEntry *entry) {
  const HeapSlot *parent = index ? &heap->items[get_parent_index(index)] : nullptr;
  if (parent && key_precedes(&key, tie_breaker, &parent->key, parent->tie_breaker))
    heap_sift_up(heap, index, key, tie_breaker, entry);
  else
    heap_sift_down(heap, index, key, tie_breaker, entry);
}

void heap_clear(Heap *heap) {
  while (heap->count) heap->items[--heap->count].entry->position = 0;
}

// In preorder, so the ancestors of `index` already have the minimum key, and its descendants have not moved.
// NOLINTNEXTLINE(misc-no-recursion): the depth is that of the heap
static void merge_subtree_ties(Heap *heap, int64_t index, double max_key, uint64_t flags) {
  HeapSlot *slots = heap->items, slot = slots[index];
  if (slot.key > max_key) return;
  Heap ancestors = {.items = slots, .count = (int32_t)index + 1};
  heap_sift(&ancestors, (int32_t)index, slots[0].key, slot.tie_breaker | flags, slot.entry);
  for (int64_t child = index * ARITY + 1; child <= (index + 1) * ARITY && child < heap->count; child++)
    merge_subtree_ties(heap, child, max_key, flags);
}

void heap_merge_ties(Heap *heap, double max_key, uint64_t flags) {
  if (heap->count) merge_subtree_ties(heap, 0, max_key, flags);
}
