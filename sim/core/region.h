// An allocator whose whole state can be saved as an image, and restored later. Its memory never moves and is kept
// until its owner is destroyed, so the pointers in an image stay valid and restoring is a copy of the bytes in use.
#pragma once

#include "sim/core/arena.h"

// `owner` is not in a region.
Region *region_create(Arena *owner);
// Returns the object that `create` made for `key` at the first call. It is outside the region and its images, so it may
// own handles, but must hold no state that a result depends on.
void *region_get_cache(Region *region, const void *key, void *(*create)(Arena *arena, const void *key));
// Releases every allocation. Images stay valid.
void region_clear(Region *region);

// As realloc; `memory` may be NULL. Raises an error if there is no memory.
void *region_resize(Region *region, void *memory, size_t size) __attribute__((returns_nonnull));
void region_free(Region *region, void *memory);

size_t region_get_image_size(const Region *region);
// `image` has region_get_image_size bytes.
void region_save_image(const Region *region, void *image);
// `image` was saved from the same region.
void region_restore_image(Region *region, const void *image);
