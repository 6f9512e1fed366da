// An arena owns blocks, handles and child arenas, and releases them together, newest first.
// A failed allocation raises an error. One arena serves one thread at a time.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Arena Arena;
typedef struct Region Region;

// `parent` may be NULL. Destroying an arena twice is a bug; destroying NULL is not.
Arena *arena_create(Arena *parent);
void arena_destroy(Arena *arena);

// An arena whose blocks and child arenas are in `region`, which releases them. It cannot own handles.
Arena *arena_create_in_region(Region *region);
// NULL for an arena on the heap.
Region *arena_get_region(const Arena *arena);

// Zeroed memory.
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull, malloc));
// As realloc: the added memory is not zeroed.
void *arena_resize(Arena *arena, void *block, size_t count, size_t size) __attribute__((returns_nonnull));
// A block that no arena owns.
void *arena_alloc_uninitialized(size_t size) __attribute__((returns_nonnull, malloc));
// Releases one block early.
void arena_free(void *block);

// Calls `release(handle)` when the arena is destroyed. Raises "out of memory" if `handle` is NULL, and returns it
// otherwise.
void *arena_register_cleanup(Arena *arena, void *handle, void (*release)(void *handle))
    __attribute__((returns_nonnull));

char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3), returns_nonnull));
char *arena_copy_string(Arena *arena, const char *string) __attribute__((returns_nonnull));

#define NEW(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer) - offsetof(Type, member)))

// A dynamic array; all zeros is an empty one.
#define LIST(Type)                                                                                                     \
  struct {                                                                                                             \
    Type *items;                                                                                                       \
    int32_t count, capacity;                                                                                           \
  }

void *arena_grow_list(Arena *arena, void *items, int32_t *capacity, size_t size) __attribute__((returns_nonnull));

#define LIST_PUSH(arena, list, ...)                                                                                    \
  do {                                                                                                                 \
    if ((list).count == (list).capacity)                                                                               \
      (list).items = arena_grow_list(arena, (list).items, &(list).capacity, sizeof *(list).items);                     \
    (list).items[(list).count] = (__VA_ARGS__);                                                                        \
    (list).count++;                                                                                                    \
  } while (0)
