// The usage of the links of meshes that are idle now. It takes a ninth of the memory of their Link records.
#pragma once

#include "sim/core/map.h"
#include "sim/core/pool.h"

// Of one direction; the fields are `bits`, `total_bits` and `window_usage` of Link.
typedef struct {
  double bits, total_bits, window_bits;
} MeshLinkUsage;

// All zeros is an empty one.
typedef struct {
  Map blocks;
  Slab slab;
} MeshUsage;

// Both take the result of make_mesh_link_key, and return a pair by Direction. The first may return NULL for zeros.
MeshLinkUsage *mesh_usage_find(const MeshUsage *usage, uint64_t key);
MeshLinkUsage *mesh_usage_get_or_create(MeshUsage *usage, Arena *arena, uint64_t key);

// Calls `update` for each stored direction, in no particular order.
void mesh_usage_update_all(MeshUsage *usage, void (*update)(MeshLinkUsage *link));
// Calls `visit` for each pair that has `total_bits`, by ascending key.
void mesh_usage_visit(const MeshUsage *usage, Arena *arena,
                      void (*visit)(void *context, uint64_t key, const MeshLinkUsage pair[2]), void *context);
