#include "sim/core/string_table.h"

#include "sim/core/random.h"

#include <string.h>

static uint64_t hash_string(const char *string, size_t length) {
  uint64_t hash = length, word = 0;
  for (; length >= sizeof word; length -= sizeof word, string += sizeof word) {
    memcpy(&word, string, sizeof word);
    hash = hash_mix(hash, word);
  }
  word = 0;
  memcpy(&word, string, length);
  return hash_mix(hash, word);
}

// Strings with equal hashes take consecutive keys. Returns the index of `string`, or -1 with `*key` at a free key.
static int32_t find_index(const StringTable *table, const char *string, uint64_t *key) {
  for (;; ++*key) {
    int32_t index = (int32_t)(intptr_t)map_get(&table->index_by_hash, *key) - 1;
    if (index < 0 || !strcmp(string_table_get(table, index), string)) return index;
  }
}

int32_t string_table_find(const StringTable *table, const char *string) {
  uint64_t key = hash_string(string, strlen(string));
  return find_index(table, string, &key);
}

int32_t string_table_add(Arena *arena, StringTable *table, const char *string) {
  size_t length = strlen(string);
  uint64_t key = hash_string(string, length);
  int32_t index = find_index(table, string, &key);
  if (index >= 0) return index;
  while ((size_t)(table->text.capacity - table->text.count) <= length)
    table->text.items = arena_grow_list(arena, table->text.items, &table->text.capacity, 1);
  memcpy(table->text.items + table->text.count, string, length + 1);
  LIST_PUSH(arena, table->starts, table->text.count);
  table->text.count += (int32_t)length + 1;
  map_put(arena, &table->index_by_hash, key, (void *)(intptr_t)table->starts.count);
  return table->starts.count - 1;
}
