#include "sim/model/network/mesh_usage.h"

#include <stdlib.h>

// Pairs with consecutive keys share a block, so that a densely used mesh needs few slots of the map.
constexpr int PAIRS_PER_BLOCK = 4;

MeshLinkUsage *mesh_usage_find(const MeshUsage *usage, uint64_t key) {
  MeshLinkUsage *block = map_get(&usage->blocks, key / PAIRS_PER_BLOCK);
  return block ? block + 2 * (key % PAIRS_PER_BLOCK) : nullptr;
}

MeshLinkUsage *mesh_usage_get_or_create(MeshUsage *usage, Arena *arena, uint64_t key) {
  MeshLinkUsage *pair = mesh_usage_find(usage, key);
  if (pair) return pair;
  MeshLinkUsage *block = slab_allocate(arena, &usage->slab, sizeof(MeshLinkUsage[PAIRS_PER_BLOCK][2]));
  map_put(arena, &usage->blocks, key / PAIRS_PER_BLOCK, block);
  return block + 2 * (key % PAIRS_PER_BLOCK);
}

void mesh_usage_update_all(MeshUsage *usage, void (*update)(MeshLinkUsage *link)) {
  for (size_t slot = 0; slot < usage->blocks.capacity; slot++) {
    MeshLinkUsage *block = usage->blocks.slots[slot].value;
    for (int i = 0; block && i < 2 * PAIRS_PER_BLOCK; i++) update(&block[i]);
  }
}

static int compare_keys(const void *slot, const void *other_slot) {
  uint64_t key = ((const MapSlot *)slot)->key, other_key = ((const MapSlot *)other_slot)->key;
  return (key > other_key) - (key < other_key);
}

void mesh_usage_visit(const MeshUsage *usage, Arena *arena,
                      void (*visit)(void *context, uint64_t key, const MeshLinkUsage pair[2]), void *context) {
  if (!usage->blocks.count) return;
  MapSlot *blocks = NEW(arena, MapSlot, usage->blocks.count);
  size_t count = 0;
  for (size_t slot = 0; slot < usage->blocks.capacity; slot++)
    if (usage->blocks.slots[slot].value) blocks[count++] = usage->blocks.slots[slot];
  qsort(blocks, count, sizeof *blocks, compare_keys);
  for (const MapSlot *block = blocks; block < blocks + count; block++)
    for (size_t i = 0; i < PAIRS_PER_BLOCK; i++) {
      const MeshLinkUsage *pair = (const MeshLinkUsage *)block->value + 2 * i;
      if (pair[0].total_bits + pair[1].total_bits > 0) visit(context, block->key * PAIRS_PER_BLOCK + i, pair);
    }
  arena_free(blocks);
}
