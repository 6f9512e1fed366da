#include "sim/scenario/path.h"

#include "sim/core/suggestion.h"
#include "sim/scenario/scenario_limits.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const Value *parent; // a list or a map
  int32_t index;       // of the item or entry; -1 for a key that is missing
  const char *key;     // in a map
} Step;

typedef struct {
  Arena *arena;
  const char *path, *rest;
  InputLocation location;
  Step steps[MAX_NESTING_DEPTH];
  int32_t count;
} PathCursor;

// Names may hold dots, so they are matched against the whole remaining path.
static bool starts_with_step(const char *rest, const char *name) {
  size_t length = name ? strlen(name) : 0;
  return length && !strncmp(rest, name, length) && (!rest[length] || rest[length] == '.');
}

static void consume_step(PathCursor *cursor, size_t length) {
  cursor->rest += length + (cursor->rest[length] == '.');
}

static const char *peek_step(const PathCursor *cursor) {
  return arena_printf(cursor->arena, "%.*s", (int)strcspn(cursor->rest, "."), cursor->rest);
}

static bool is_index(const char *step_name) {
  return !step_name[strspn(step_name, "0123456789")];
}

[[noreturn]] static void raise_missing_item_error(const PathCursor *cursor, const Value *list, const char *step_name) {
  Suggestion suggestion = {.typed = step_name};
  for (int32_t i = 0; i < list->count; i++)
    if (get_item_name(list->items[i])) suggestion_add_candidate(&suggestion, get_item_name(list->items[i]));
  if (suggestion.count && !is_index(step_name))
    raise_input_error(cursor->location, "%.200s: that list has no item '%.60s'; %s", cursor->path, step_name,
                      format_suggestion(&suggestion));
  raise_input_error(cursor->location,
                    "%.200s: that list has no item '%.60s'; write an index, counted from 0 and below %d", cursor->path,
                    step_name, list->count);
}

static int32_t find_item(PathCursor *cursor, const Value *list) {
  int32_t found = -1;
  size_t max_length = 0;
  const char *step_name = peek_step(cursor);
  if (is_index(step_name) && strtol(step_name, nullptr, 10) < list->count) {
    consume_step(cursor, strlen(step_name));
    return (int32_t)strtol(step_name, nullptr, 10);
  }
  for (int32_t i = 0; i < list->count; i++) {
    const char *name = get_item_name(list->items[i]);
    if (!starts_with_step(cursor->rest, name) || strlen(name) < max_length) continue;
    if (strlen(name) == max_length)
      raise_input_error(cursor->location, "%.200s: items %d and %d are both named '%.60s'; write an index",
                        cursor->path, found, i, name);
    found = i;
    max_length = strlen(name);
  }
  if (found < 0) raise_missing_item_error(cursor, list, step_name);
  consume_step(cursor, max_length);
  return found;
}

static bool is_in_list(const PathCursor *cursor) {
  return cursor->count && !cursor->steps[cursor->count - 1].key;
}

// A map may be used as a list of one, so index 0 or its own name resolves to the map itself.
static bool skip_own_name(PathCursor *cursor, const Value *map) {
  if (!cursor->count || is_in_list(cursor)) return false;
  const char *name = get_item_name(map);
  if (!starts_with_step(cursor->rest, name)) name = "0";
  if (!starts_with_step(cursor->rest, name) || map_find_index(map, name) >= 0) return false;
  consume_step(cursor, strlen(name));
  return true;
}

// A bare name is short for {name: ...}. Any other scalar is replaced by an empty map.
static const Value *convert_to_map(const PathCursor *cursor, const Value *value) {
  bool is_name =
      value && value->kind == VALUE_SCALAR && (is_in_list(cursor) || starts_with_step(cursor->rest, value->text));
  Value *map = value_create_collection(cursor->arena, VALUE_MAP, is_name, is_name ? value->location : cursor->location);
  if (is_name) {
    map->items[0] = value_create_scalar(cursor->arena, "name", strlen("name"), value->location);
    map->items[1] = value;
  }
  return map;
}

static Step find_entry(PathCursor *cursor, const Value *map) {
  const char *top_key = cursor->count == 1 ? cursor->steps[0].key : nullptr;
  bool has_path_keys = top_key && (!strcmp(top_key, "sweep") || !strcmp(top_key, "training"));
  const char *key = has_path_keys ? cursor->rest : peek_step(cursor);
  if (!has_path_keys && is_index(key))
    raise_input_error(cursor->location,
                      "%.200s: there is no item %.60s, as that is not a list; write a key there, or set the whole list",
                      cursor->path, key);
  consume_step(cursor, strlen(key));
  return (Step){map, map_find_index(map, key), key};
}

static void resolve_path(PathCursor *cursor, const Value *value) {
  const char *path = cursor->rest = cursor->path;
  if (!*path || *path == '.' || strstr(path, "..") || path[strlen(path) - 1] == '.' || strpbrk(path, "[]"))
    raise_input_error(cursor->location,
                      "'%.200s' is not a path; write keys, names and indices between dots, as cells.0.edge.count",
                      path);
  while (*cursor->rest) {
    if (cursor->count == MAX_NESTING_DEPTH)
      raise_input_error(cursor->location, "%.200s: a path has at most %d steps", path, MAX_NESTING_DEPTH);
    if (value && value->kind == VALUE_LIST) {
      Step step = {value, find_item(cursor, value), nullptr};
      cursor->steps[cursor->count++] = step;
      value = value->items[step.index];
      continue;
    }
    if (!value || value->kind != VALUE_MAP) value = convert_to_map(cursor, value);
    if (skip_own_name(cursor, value) && !*cursor->rest) return;
    Step step = find_entry(cursor, value);
    cursor->steps[cursor->count++] = step;
    value = step.index < 0 ? nullptr : map_get_value(value, step.index);
  }
}

static const Value *replace_child(const PathCursor *cursor, Step step, const Value *value) {
  const Value *parent = step.parent;
  Value *copy =
      value_create_collection(cursor->arena, parent->kind, parent->count + (step.index < 0), parent->location);
  memcpy(copy->items, parent->items, (size_t)parent->count * (step.key ? 2 : 1) * sizeof *copy->items);
  if (step.key && step.index < 0) {
    step.index = parent->count;
    copy->items[2 * step.index] = value_create_scalar(cursor->arena, step.key, strlen(step.key), cursor->location);
  }
  assert(step.index >= 0);
  copy->items[step.key ? 2 * step.index + 1 : step.index] = value;
  return copy;
}

const Value *path_set(Arena *arena, const Value *root, const char *path, const Value *value, InputLocation location) {
  PathCursor cursor = {.arena = arena, .path = path, .location = location};
  resolve_path(&cursor, root);
  while (cursor.count) value = replace_child(&cursor, cursor.steps[--cursor.count], value);
  return value;
}

const char *path_canonicalize(Arena *arena, const Value *root, const char *path, InputLocation location) {
  PathCursor cursor = {.arena = arena, .path = path, .location = location};
  resolve_path(&cursor, root);
  const char *canonical_path = "";
  for (const Step *step = cursor.steps; step < cursor.steps + cursor.count; step++)
    canonical_path = step->key ? arena_printf(arena, "%s%s.", canonical_path, step->key)
                               : arena_printf(arena, "%s%d.", canonical_path, step->index);
  return canonical_path;
}

bool is_path_within(const char *inner, const char *outer) {
  return !strncmp(inner, outer, strlen(outer));
}
