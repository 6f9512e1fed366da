#include "sim/core/map.h"

#include <assert.h>

const MapSlot *map_get_first_slot(const Map *map, uint64_t key) {
  return &map->slots[((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> 32) & (map->capacity - 1)];
}

static MapSlot *find_slot(const Map *map, uint64_t key) {
  for (size_t index = map_get_first_slot(map, key) - map->slots;; index++) {
    MapSlot *slot = &map->slots[index & (map->capacity - 1)];
    if (!slot->value || slot->key == key) return slot;
  }
}

void *map_get(const Map *map, uint64_t key) {
  return map->count ? find_slot(map, key)->value : nullptr;
}

static void grow_map(Arena *arena, Map *map) {
  Map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
  grown.slots = NEW(arena, MapSlot, grown.capacity);
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].value) *find_slot(&grown, map->slots[i].key) = map->slots[i];
  arena_free(map->slots);
  *map = grown;
}

void map_put(Arena *arena, Map *map, uint64_t key, void *value) {
  assert(value);
  if (2 * map->count >= map->capacity) grow_map(arena, map);
  MapSlot *slot = find_slot(map, key);
  map->count += !slot->value;
  *slot = (MapSlot){key, value};
}
