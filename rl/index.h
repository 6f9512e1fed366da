// A hash map from an integer key to a non-negative position in the replay buffer.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  int64_t key, position; // The position is negative in a free entry.
} RlIndexEntry;

// All zeros is an empty map.
typedef struct {
  RlIndexEntry *entries;
  size_t capacity, count;
} RlIndex;

void rl_index_release(RlIndex *index);
void rl_index_clear(RlIndex *index);

// Inserts or replaces `key`. Returns false if allocation fails.
[[nodiscard]] bool rl_index_put(RlIndex *index, int64_t key, int64_t position);

// Removes `key` and returns its position, or -1 if it is absent.
int64_t rl_index_remove(RlIndex *index, int64_t key);
