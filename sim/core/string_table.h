// Interns strings: gives each distinct string an index, from 0, in order of first insertion.
#pragma once

#include "sim/core/map.h"

// All zeros is an empty table.
typedef struct {
  LIST(char) text;      // the strings, each with its terminator
  LIST(int32_t) starts; // offset of each string in `text`
  Map index_by_hash;
} StringTable;

// Returns the index of `string`, which is copied if it is new.
int32_t string_table_add(Arena *arena, StringTable *table, const char *string);
// Returns the index of `string`, or -1 if it is absent.
int32_t string_table_find(const StringTable *table, const char *string);

// The result is valid until the next string is added.
static inline const char *string_table_get(const StringTable *table, int32_t index) {
  return table->text.items + table->starts.items[index];
}
