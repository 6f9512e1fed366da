// Memory for a simulation's many small records, packed together so that they share cache lines and pages.
#pragma once

#include "sim/core/arena.h"

#include <sanitizer/asan_interface.h>

// Allocates zeroed, cache-aligned memory that lasts as long as its arena. All zeros is an empty one.
typedef struct {
  char *next;
  size_t free_size, block_size;
} Slab;

void *slab_allocate(Arena *arena, Slab *slab, size_t size) __attribute__((returns_nonnull));

// Recycles records of one size, so that memory follows what is in use. All zeros is an empty one.
typedef struct {
  void *free_list;
  Slab slab;
} Pool;

// The record's content is undefined.
static inline void *pool_allocate(Arena *arena, Pool *pool, size_t size) {
  void *record = pool->free_list;
  if (!record) return slab_allocate(arena, &pool->slab, size);
  ASAN_UNPOISON_MEMORY_REGION(record, size);
  pool->free_list = *(void **)record;
  return record;
}

static inline void pool_free(Pool *pool, void *record, size_t size) {
  *(void **)record = pool->free_list;
  pool->free_list = record;
  ASAN_POISON_MEMORY_REGION(record, size);
}
