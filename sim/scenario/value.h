// The values of a YAML document. They never change once built, so aliases and overridden copies share them.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/error.h"

typedef enum { VALUE_NULL, VALUE_SCALAR, VALUE_LIST, VALUE_MAP } ValueKind;

typedef struct Value {
  ValueKind kind;
  int32_t count;          // of a list's items, or a map's entries
  int32_t expanded_count; // values in it, with aliases expanded
  int32_t height;         // levels of nesting in it
  InputLocation location;
  const char *text;            // as written; empty for a list or a map
  const struct Value *items[]; // in a map, each key is followed by its value
} Value;

Value *value_create_scalar(Arena *arena, const char *text, size_t length, InputLocation location);
// A list or a map whose items the caller fills.
Value *value_create_collection(Arena *arena, ValueKind kind, int32_t count, InputLocation location);

static inline const Value *map_get_key(const Value *map, int32_t entry) {
  return map->items[2 * entry];
}

static inline const Value *map_get_value(const Value *map, int32_t entry) {
  return map->items[2 * entry + 1];
}

// Returns the index of the entry with `key`, or -1. `map` may be NULL or any other value.
int32_t map_find_index(const Value *map, const char *key);
// NULL if the key is missing or null.
const Value *map_find(const Value *map, const char *key);

// Where a list is expected, any other value is treated as a list of one, and NULL for an empty one.
static inline int32_t list_get_count(const Value *list) {
  return !list ? 0 : list->kind == VALUE_LIST ? list->count : 1;
}

static inline const Value *list_get_item(const Value *list, int32_t index) {
  return list->kind == VALUE_LIST ? list->items[index] : list;
}

// A list item's `label`, else its `name`, else its own text; NULL if it has none.
const char *get_item_name(const Value *item);

// One line of YAML that reads back as this value.
const char *value_format(Arena *arena, const Value *value);
