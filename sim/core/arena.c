#include "sim/core/arena.h"

#include "sim/core/error.h"
#include "sim/core/region.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Each block is its own allocation, so sanitizers see its bounds outside regions.
typedef struct Block {
  struct Block *older, *newer;
  void (*release)(void *handle);
  void *handle; // without `release`: the block's region, or NULL
} Block;

struct Arena {
  Block ring;
  Region *region; // NULL for the heap
};

static void destroy_all_blocks(void *handle);

static Region *get_block_region(const Block *block) {
  if (!block->release) return block->handle;
  return block->release == destroy_all_blocks ? ((Arena *)block->handle)->region : nullptr;
}

[[noreturn]] static void raise_out_of_memory() {
  raise_runtime_error("out of memory");
}

static size_t compute_block_size(size_t count, size_t size) {
  size_t bytes = 0;
  if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX - sizeof(Block)) raise_out_of_memory();
  return sizeof(Block) + bytes;
}

static void link_neighbours(Block *block) {
  block->older->newer = block;
  block->newer->older = block;
}

static void *append_block(Arena *arena, Block *block) {
  if (!block) raise_out_of_memory();
  block->older = arena ? arena->ring.older : block;
  block->newer = arena ? &arena->ring : block;
  link_neighbours(block);
  return block + 1;
}

// Large tables are read at random, which small pages make several times slower. This is only advice to the kernel.
static void *advise_huge_pages(void *memory, size_t bytes) {
  constexpr size_t PAGE_BYTES = 4096;
  constexpr size_t HUGE_PAGE_BYTES = 2 << 20;
  if (memory && bytes >= 2 * HUGE_PAGE_BYTES)
    madvise((char *)memory + PAGE_BYTES - (uintptr_t)memory % PAGE_BYTES, bytes - PAGE_BYTES, MADV_HUGEPAGE);
  return memory;
}

static Block *allocate_region_block(Region *region, size_t bytes) {
  Block *block = memset(region_resize(region, nullptr, bytes), 0, bytes);
  block->handle = region;
  return block;
}

void *arena_alloc_uninitialized(size_t size) {
  Block *block = malloc(compute_block_size(1, size));
  if (block) *block = (Block){};
  return append_block(nullptr, block);
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  size_t bytes = compute_block_size(count, size);
  if (arena && arena->region) return append_block(arena, allocate_region_block(arena->region, bytes));
  return append_block(arena, advise_huge_pages(calloc(1, bytes), bytes));
}

void *arena_resize(Arena *arena, void *block, size_t count, size_t size) {
  if (!block) return arena_alloc(arena, count, size);
  Block *header = (Block *)block - 1;
  Region *region = get_block_region(header);
  size_t bytes = compute_block_size(count, size);
  Block *resized = region ? region_resize(region, header, bytes) : realloc(header, bytes);
  if (!resized) raise_out_of_memory();
  link_neighbours(resized);
  return resized + 1;
}

static void destroy_block(Block *block) {
  Region *region = get_block_region(block);
  if (block->release) block->release(block->handle);
  if (region)
    region_free(region, block);
  else
    free(block);
}

void arena_free(void *block) {
  if (!block) return;
  Block *header = (Block *)block - 1;
  header->older->newer = header->newer;
  header->newer->older = header->older;
  destroy_block(header);
}

static void destroy_all_blocks(void *handle) {
  Block *ring = &((Arena *)handle)->ring;
  while (ring->older != ring) {
    Block *newest = ring->older;
    ring->older = newest->older;
    ring->older->newer = ring;
    destroy_block(newest);
  }
}

static Arena *initialize_arena(Arena *arena, Region *region) {
  arena->region = region;
  arena->ring.older = arena->ring.newer = &arena->ring;
  Block *header = (Block *)arena - 1;
  header->release = destroy_all_blocks;
  header->handle = arena;
  return arena;
}

Arena *arena_create(Arena *parent) {
  return initialize_arena(NEW(parent, Arena, 1), parent ? parent->region : nullptr);
}

Arena *arena_create_in_region(Region *region) {
  Block *block = allocate_region_block(region, compute_block_size(1, sizeof(Arena)));
  return initialize_arena(append_block(nullptr, block), region);
}

Region *arena_get_region(const Arena *arena) {
  return arena->region;
}

void arena_destroy(Arena *arena) {
  arena_free(arena);
}

void *arena_register_cleanup(Arena *arena, void *handle, void (*release)(void *handle)) {
  if (!handle) raise_out_of_memory();
  if (arena && arena->region) {
    release(handle);
    raise_runtime_error("this scenario keeps state outside the simulation's memory, so it has no snapshots");
  }
  Block *block = malloc(sizeof *block);
  if (block)
    *block = (Block){.release = release, .handle = handle};
  else
    release(handle);
  append_block(arena, block);
  return handle;
}

void *arena_grow_list(Arena *arena, void *items, int32_t *capacity, size_t size) {
  if (*capacity > INT32_MAX / 2) raise_out_of_memory();
  int32_t new_capacity = *capacity ? 2 * *capacity : 4;
  items = arena_resize(arena, items, new_capacity, size);
  *capacity = new_capacity;
  return items;
}

char *arena_printf(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(nullptr, 0, format, arguments);
  va_end(arguments);
  if (length < 0) raise_out_of_memory();
  char *string = NEW(arena, char, (size_t)length + 1);
  va_start(arguments, format);
  vsnprintf(string, (size_t)length + 1, format, arguments);
  va_end(arguments);
  return string;
}

char *arena_copy_string(Arena *arena, const char *string) {
  size_t bytes = strlen(string) + 1;
  return memcpy(NEW(arena, char, bytes), string, bytes);
}
