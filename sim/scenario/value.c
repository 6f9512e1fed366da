#include "sim/scenario/value.h"

#include "sim/core/suggestion.h"

#include <stdio.h>
#include <string.h>

Value *value_create_scalar(Arena *arena, const char *text, size_t length, InputLocation location) {
  Value *value = arena_alloc(arena, 1, sizeof *value + length + 1);
  *value = (Value){.kind = VALUE_SCALAR, .location = location, .text = memcpy(value + 1, text, length)};
  return value;
}

Value *value_create_collection(Arena *arena, ValueKind kind, int32_t count, InputLocation location) {
  size_t items = (size_t)count * (kind == VALUE_MAP ? 2 : 1);
  Value *value = arena_alloc(arena, 1, sizeof *value + items * sizeof *value->items);
  *value = (Value){.kind = kind, .count = count, .location = location, .text = ""};
  return value;
}

int32_t map_find_index(const Value *map, const char *key) {
  if (!map || map->kind != VALUE_MAP) return -1;
  for (int32_t entry = 0; entry < map->count; entry++)
    if (!strcmp(map_get_key(map, entry)->text, key)) return entry;
  return -1;
}

const Value *map_find(const Value *map, const char *key) {
  int32_t entry = map_find_index(map, key);
  return entry < 0 || map_get_value(map, entry)->kind == VALUE_NULL ? nullptr : map_get_value(map, entry);
}

const char *get_item_name(const Value *item) {
  const Value *name = item->kind == VALUE_MAP ? map_find(item, "label") : item;
  if (!name) name = map_find(item, "name");
  return name && name->kind == VALUE_SCALAR ? name->text : nullptr;
}

typedef struct {
  Arena *arena;
  LIST(char) characters;
} StringBuilder;

static void append_string(StringBuilder *builder, const char *text) {
  for (; *text; text++) LIST_PUSH(builder->arena, builder->characters, *text);
}

static bool needs_quotes(const char *text) {
  if (!*text || strchr(" !&*|>'%@`~<", *text) || is_same_word(text, "null")) return true;
  if (*text == '-' && (!text[1] || strchr("- ", text[1]))) return true;
  for (; *text; text++)
    if ((unsigned char)*text < ' ' || strchr(",:?#[]{}\"", *text)) return true;
  return text[-1] == ' ';
}

static void append_scalar(StringBuilder *builder, const char *text) {
  if (!needs_quotes(text)) {
    append_string(builder, text);
    return;
  }
  append_string(builder, "\"");
  for (; *text; text++) {
    char escaped[8] = {*text};
    if ((unsigned char)*text < ' ' || strchr("\"\\", *text)) snprintf(escaped, sizeof escaped, "\\x%02x", *text);
    append_string(builder, escaped);
  }
  append_string(builder, "\"");
}

static void append_value(StringBuilder *builder, const Value *value) {
  if (value->kind == VALUE_NULL) append_string(builder, "null");
  if (value->kind == VALUE_SCALAR) append_scalar(builder, value->text);
  if (value->kind != VALUE_LIST && value->kind != VALUE_MAP) return;
  bool map = value->kind == VALUE_MAP;
  append_string(builder, map ? "{" : "[");
  for (int32_t i = 0; i < value->count * (map ? 2 : 1); i++) {
    if (i) append_string(builder, map && i % 2 ? ": " : ", ");
    append_value(builder, value->items[i]);
  }
  append_string(builder, map ? "}" : "]");
}

const char *value_format(Arena *arena, const Value *value) {
  StringBuilder builder = {.arena = arena};
  append_value(&builder, value);
  LIST_PUSH(arena, builder.characters, '\0');
  return builder.characters.items;
}
