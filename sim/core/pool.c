#include "sim/core/pool.h"

constexpr size_t CACHE_LINE_SIZE = 64;
constexpr size_t FIRST_BLOCK_SIZE = 4096;
constexpr size_t MAX_BLOCK_SIZE = 16 << 20;
// A region packs its blocks together, and a snapshot copies their unused parts too. With its headers this fills 4 KiB.
constexpr size_t REGION_BLOCK_SIZE = 3968;

void *slab_allocate(Arena *arena, Slab *slab, size_t size) {
  size = (size + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
  if (slab->free_size < size) {
    if (arena_get_region(arena))
      slab->block_size = REGION_BLOCK_SIZE;
    else if (slab->block_size < MAX_BLOCK_SIZE)
      slab->block_size = slab->block_size ? 4 * slab->block_size : FIRST_BLOCK_SIZE;
    size_t block_size = size > slab->block_size ? size : slab->block_size;
    char *block = arena_alloc(arena, 1, block_size + CACHE_LINE_SIZE);
    slab->next = block + (CACHE_LINE_SIZE - (uintptr_t)block % CACHE_LINE_SIZE);
    slab->free_size = block_size;
  }
  slab->free_size -= size;
  slab->next += size;
  return slab->next - size;
}
