#include "rl/index.h"

#include <stdlib.h>
#include <string.h>

static size_t get_bucket_index(const RlIndex *index, int64_t key) {
  return (size_t)((uint64_t)key * 0x9e3779b97f4a7c15U >> 32) & (index->capacity - 1);
}

static size_t find_slot(const RlIndex *index, int64_t key) {
  size_t slot = get_bucket_index(index, key);
  while (index->entries[slot].position >= 0 && index->entries[slot].key != key)
    slot = (slot + 1) & (index->capacity - 1);
  return slot;
}

static void mark_all_free(RlIndex *index) {
  memset(index->entries, 0xff, index->capacity * sizeof *index->entries);
}

static bool grow_table(RlIndex *index) {
  RlIndex grown = {.capacity = index->capacity ? 2 * index->capacity : 16, .count = index->count};
  grown.entries = malloc(grown.capacity * sizeof *grown.entries);
  if (!grown.entries) return false;
  mark_all_free(&grown);
  for (size_t slot = 0; slot < index->capacity; slot++)
    if (index->entries[slot].position >= 0)
      grown.entries[find_slot(&grown, index->entries[slot].key)] = index->entries[slot];
  free(index->entries);
  *index = grown;
  return true;
}

void rl_index_release(RlIndex *index) {
  free(index->entries);
}

void rl_index_clear(RlIndex *index) {
  if (index->count) mark_all_free(index);
  index->count = 0;
}

bool rl_index_put(RlIndex *index, int64_t key, int64_t position) {
  if (2 * index->count >= index->capacity && !grow_table(index)) return false;
  RlIndexEntry *entry = &index->entries[find_slot(index, key)];
  index->count += entry->position < 0;
  *entry = (RlIndexEntry){key, position};
  return true;
}

int64_t rl_index_remove(RlIndex *index, int64_t key) {
  if (!index->count) return -1;
  RlIndexEntry *entries = index->entries;
  size_t slot_mask = index->capacity - 1, free_slot = find_slot(index, key);
  int64_t position = entries[free_slot].position;
  if (position < 0) return -1;
  // Backward-shift deletion: move each later entry whose probe sequence includes the free slot.
  for (size_t slot = (free_slot + 1) & slot_mask; entries[slot].position >= 0; slot = (slot + 1) & slot_mask) {
    if (((slot - get_bucket_index(index, entries[slot].key)) & slot_mask) < ((slot - free_slot) & slot_mask)) continue;
    entries[free_slot] = entries[slot];
    free_slot = slot;
  }
  entries[free_slot].position = -1;
  index->count--;
  return position;
}
