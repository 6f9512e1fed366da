#include "sim/core/region.h"

#include "sim/core/error.h"
#include "sim/core/map.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

// Each chunk is twice as large as the one before it.
constexpr size_t FIRST_CHUNK_SIZE = 16384;
constexpr int CHUNK_COUNT = 28;
constexpr int MAX_SIZE_BITS = 40;
constexpr int CLASSES_PER_DOUBLING = 4;
constexpr size_t MIN_SIZE = 128; // so that every size class is a multiple of the header's alignment

typedef struct Header {
  struct Header *next_free;
  size_t size; // with this header
} Header;

// The start of an image, which continues with the used bytes of each chunk.
typedef struct {
  Header *free_lists[MAX_SIZE_BITS * CLASSES_PER_DOUBLING];
  size_t used_sizes[CHUNK_COUNT];
  int current_chunk;
} AllocatorState;

struct Region {
  AllocatorState state;
  Arena *owner;
  Map caches;
  char *chunks[CHUNK_COUNT]; // each is allocated on first use
};

Region *region_create(Arena *owner) {
  Region *region = NEW(owner, Region, 1);
  region->owner = owner;
  return region;
}

void *region_get_cache(Region *region, const void *key, void *(*create)(Arena *arena, const void *key)) {
  void *cache = map_get(&region->caches, (uintptr_t)key);
  if (cache) return cache;
  cache = create(region->owner, key);
  map_put(region->owner, &region->caches, (uintptr_t)key, cache);
  return cache;
}

// Pools poison their free records, which a copy of whole chunks reads and writes.
static void unpoison_chunks(const Region *region) {
  for (int i = 0; i < CHUNK_COUNT; i++)
    if (region->chunks[i]) ASAN_UNPOISON_MEMORY_REGION(region->chunks[i], FIRST_CHUNK_SIZE << i);
}

void region_clear(Region *region) {
  unpoison_chunks(region);
  region->state = (AllocatorState){};
}

// Rounds `*size` up to its class, and returns the free list of that class.
static Header **find_free_list(Region *region, size_t *size) {
  size_t last_offset = (*size < MIN_SIZE ? MIN_SIZE : *size) - 1;
  int high_bit = 63 - __builtin_clzll(last_offset), step_bits = high_bit - 2;
  size_t step_count = last_offset >> step_bits;
  *size = (step_count + 1) << step_bits;
  return &region->state.free_lists[high_bit * CLASSES_PER_DOUBLING + step_count % CLASSES_PER_DOUBLING];
}

static Header *extend_used_memory(Region *region, size_t size) {
  AllocatorState *state = &region->state;
  int index = state->current_chunk;
  while (index < CHUNK_COUNT && state->used_sizes[index] + size > FIRST_CHUNK_SIZE << index) index++;
  if (index >= CHUNK_COUNT) raise_runtime_error("out of memory");
  if (!region->chunks[index]) region->chunks[index] = arena_alloc(region->owner, 1, FIRST_CHUNK_SIZE << index);
  state->current_chunk = index;
  state->used_sizes[index] += size;
  return (Header *)(region->chunks[index] + state->used_sizes[index] - size);
}

void *region_resize(Region *region, void *memory, size_t size) {
  if (size >> (MAX_SIZE_BITS - 1)) raise_runtime_error("out of memory");
  size += sizeof(Header);
  const Header *old_header = memory ? (Header *)memory - 1 : nullptr;
  if (old_header && size <= old_header->size) return memory;
  Header **free_list = find_free_list(region, &size), *header = *free_list;
  if (header)
    *free_list = header->next_free;
  else
    header = extend_used_memory(region, size);
  *header = (Header){.size = size};
  if (old_header) {
    memcpy(header + 1, memory, old_header->size - sizeof(Header));
    region_free(region, memory);
  }
  return header + 1;
}

void region_free(Region *region, void *memory) {
  Header *header = (Header *)memory - 1;
  ASAN_UNPOISON_MEMORY_REGION(header, header->size);
  Header **free_list = find_free_list(region, &header->size);
  header->next_free = *free_list;
  *free_list = header;
}

size_t region_get_image_size(const Region *region) {
  size_t size = sizeof region->state;
  for (int i = 0; i <= region->state.current_chunk; i++) size += region->state.used_sizes[i];
  return size;
}

void region_save_image(const Region *region, void *image) {
  unpoison_chunks(region);
  const AllocatorState *state = &region->state;
  image = mempcpy(image, state, sizeof *state);
  for (int i = 0; i <= state->current_chunk; i++)
    if (state->used_sizes[i]) image = mempcpy(image, region->chunks[i], state->used_sizes[i]);
}

void region_restore_image(Region *region, const void *image) {
  unpoison_chunks(region);
  AllocatorState *state = memcpy(&region->state, image, sizeof *state);
  const char *bytes = (const char *)image + sizeof *state;
  for (int i = 0; i <= state->current_chunk; bytes += state->used_sizes[i++])
    if (state->used_sizes[i]) memcpy(region->chunks[i], bytes, state->used_sizes[i]);
}
