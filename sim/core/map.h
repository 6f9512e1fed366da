// A hash table from integers to pointers. All zeros is an empty one.
#pragma once

#include "sim/core/arena.h"

typedef struct {
  uint64_t key;
  void *value;
} MapSlot;

typedef struct {
  MapSlot *slots;
  size_t count, capacity;
} Map;

// NULL if the key is absent.
void *map_get(const Map *map, uint64_t key);
// The first slot probed for `key`, for prefetching. The map must not be empty.
const MapSlot *map_get_first_slot(const Map *map, uint64_t key);
// `value` is not NULL.
void map_put(Arena *arena, Map *map, uint64_t key, void *value);
