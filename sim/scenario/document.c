#include "sim/scenario/document.h"

#include "sim/core/string_table.h"
#include "sim/core/suggestion.h"
#include "sim/scenario/scenario_limits.h"

#include <string.h>
#include <yaml.h>

// Long text counts as several values, so that aliases of it cannot expand without limit.
constexpr int BYTES_PER_VALUE = 64;
constexpr int MAX_DIRECTIVES = 100;

typedef struct {
  yaml_parser_t yaml;
  yaml_event_t event;
  Arena *arena, *scratch;
  const char *text;
  InputLocation start;
  int32_t expanded_count;    // of all values parsed so far
  LIST(const Value *) stack; // the items of the collections that are open
  StringTable anchor_names;
  LIST(const Value *) anchors; // NULL while the value is open
} Parser;

static void release_parser(void *handle) {
  Parser *parser = handle;
  yaml_event_delete(&parser->event);
  yaml_parser_delete(&parser->yaml);
}

static InputLocation get_line_location(const Parser *parser, size_t line) {
  return (InputLocation){parser->start.file, parser->start.line ? parser->start.line + (int)line : 0};
}

static InputLocation get_location(const Parser *parser) {
  return get_line_location(parser, parser->event.start_mark.line);
}

static const char *get_syntax_remedy(const char *problem) {
  static const char *const remedies[][2] = {
      {"cannot start any token", "indent with spaces, not tabs, and quote text that starts with %, @ or `"},
      {"tab character", "indent with spaces, not tabs"},
      {"mapping values", "give each key its own line, indented like its neighbours, or put the keys in { }"},
      {"expected ',' or", "close each [ and {, and put commas between their items"},
      {"expected ':'", "write each entry as `key: value`, with a space after the colon"},
      {"end of stream", "close the quotation"},
      {"escape", "put text with backslashes in single quotes"},
      {"UTF-8", "save the file as UTF-8"},
      {"control characters", "remove them, and save the file as UTF-8 text"},
  };
  for (int i = 0; i < COUNT_OF(remedies); i++)
    if (strstr(problem, remedies[i][0])) return remedies[i][1];
  return "check the indentation, brackets and quotes there";
}

[[noreturn]] static void raise_syntax_error(const Parser *parser) {
  const yaml_parser_t *yaml = &parser->yaml;
  if (yaml->error == YAML_MEMORY_ERROR || !yaml->problem) raise_runtime_error("out of memory");
  if (!strncmp(parser->text, "```", 3))
    raise_input_error(parser->start, "this is a Markdown code fence; remove the lines of ```");
  size_t line = yaml->problem_mark.line;
  if (yaml->error == YAML_READER_ERROR)
    for (size_t i = 0; i < yaml->problem_offset && parser->text[i]; i++) line += parser->text[i] == '\n';
  // An unclosed bracket or quotation, or a missing colon, is detected only later.
  if (yaml->context &&
      (strstr(yaml->context, "flow") || strstr(yaml->context, "quoted") || strstr(yaml->context, "key")))
    line = yaml->context_mark.line;
  raise_input_error(get_line_location(parser, line), "this is not valid YAML (%s); %s", yaml->problem,
                    get_syntax_remedy(yaml->problem));
}

static yaml_event_type_t read_next_event(Parser *parser) {
  yaml_event_delete(&parser->event);
  if (!yaml_parser_parse(&parser->yaml, &parser->event)) raise_syntax_error(parser);
  return parser->event.type;
}

static void check_size(Parser *parser, int32_t expanded_count, int32_t depth) {
  parser->expanded_count += expanded_count;
  if (parser->expanded_count > MAX_VALUE_COUNT)
    raise_input_error(
        get_location(parser),
        "the scenario contains more than %d values, with aliases expanded; use `count`, or move long lists to workflow "
        "or CSV files",
        MAX_VALUE_COUNT);
  if (depth > MAX_NESTING_DEPTH)
    raise_input_error(get_location(parser), "lists and maps are nested more than %d deep; check the brackets",
                      MAX_NESTING_DEPTH);
}

// Returns the anchor's slot, or -1 for none. A later anchor replaces an earlier one of the same name.
static int32_t open_anchor(Parser *parser, const yaml_char_t *anchor, const yaml_char_t *tag) {
  static const char STANDARD_TAG_PREFIX[] = "tag:yaml.org,2002:";
  if (tag && strncmp((const char *)tag, STANDARD_TAG_PREFIX, strlen(STANDARD_TAG_PREFIX)) != 0)
    raise_input_error(get_location(parser), "the tag '%.60s' is not supported; remove it, or put the text in quotes",
                      tag);
  if (!anchor) return -1;
  int32_t slot = string_table_add(parser->scratch, &parser->anchor_names, (const char *)anchor);
  if (slot == parser->anchors.count) LIST_PUSH(parser->scratch, parser->anchors, nullptr);
  parser->anchors.items[slot] = nullptr;
  return slot;
}

static const Value *close_anchor(Parser *parser, int32_t slot, const Value *value) {
  if (slot >= 0 && !parser->anchors.items[slot]) parser->anchors.items[slot] = value;
  return value;
}

static const Value *parse_alias(Parser *parser, int32_t depth) {
  const char *name = (const char *)parser->event.data.alias.anchor;
  int32_t slot = string_table_find(&parser->anchor_names, name);
  if (slot < 0)
    raise_input_error(get_location(parser), "the alias *%.60s has no anchor; put &%.60s before an earlier value", name,
                      name);
  const Value *value = parser->anchors.items[slot];
  if (!value)
    raise_input_error(get_location(parser), "the alias *%.60s is inside its own anchor, which makes a cycle; remove it",
                      name);
  check_size(parser, value->expanded_count, depth + value->height);
  return value;
}

static const Value *parse_scalar(Parser *parser) {
  const char *text = (const char *)parser->event.data.scalar.value;
  size_t length = parser->event.data.scalar.length;
  if (strlen(text) != length)
    raise_input_error(get_location(parser), "the string '%.60s' contains a zero byte; remove it", text);
  if (length > MAX_STRING_BYTES)
    raise_input_error(get_location(parser), "a string of %zu bytes is longer than %d bytes; shorten it", length,
                      MAX_STRING_BYTES);
  int32_t slot = open_anchor(parser, parser->event.data.scalar.anchor, parser->event.data.scalar.tag);
  Value *value = value_create_scalar(parser->arena, text, length, get_location(parser));
  if (parser->event.data.scalar.plain_implicit && (!length || !strcmp(text, "~") || is_same_word(text, "null")))
    value->kind = VALUE_NULL;
  value->expanded_count = 1 + length / BYTES_PER_VALUE;
  check_size(parser, value->expanded_count, 0);
  return close_anchor(parser, slot, value);
}

// Appends the entries of `<<: maps` whose keys are not yet there.
static void merge_maps(Parser *parser, Arena *arena, StringTable *keys, const Value *maps) {
  for (int32_t i = 0; i < list_get_count(maps); i++) {
    const Value *map = list_get_item(maps, i);
    if (map->kind != VALUE_MAP)
      raise_input_error(map->location, "`<<` merges maps only; write `<<: *anchor` or a list of them");
    for (int32_t entry = 0; entry < map->count; entry++) {
      if (string_table_find(keys, map_get_key(map, entry)->text) >= 0) continue;
      string_table_add(arena, keys, map_get_key(map, entry)->text);
      LIST_PUSH(parser->scratch, parser->stack, map_get_key(map, entry));
      LIST_PUSH(parser->scratch, parser->stack, map_get_value(map, entry));
    }
  }
}

static void resolve_map_entries(Parser *parser, int32_t first) {
  Arena *scratch = arena_create(parser->scratch);
  StringTable keys = {0};
  const Value *merged = nullptr, **items = parser->stack.items;
  int32_t kept_count = first;
  for (int32_t i = first; i < parser->stack.count; i += 2) {
    const Value *key = items[i];
    if (key->kind != VALUE_SCALAR)
      raise_input_error(key->location, "a key must be a string; check the brackets and colons here");
    if (string_table_add(scratch, &keys, key->text) != (i - first) / 2)
      raise_input_error(key->location, "'%.60s' is given twice; keep one", key->text);
    if (!strcmp(key->text, "<<")) {
      merged = items[i + 1];
    } else {
      items[kept_count++] = key;
      items[kept_count++] = items[i + 1];
    }
  }
  parser->stack.count = kept_count;
  merge_maps(parser, scratch, &keys, merged);
  arena_destroy(scratch);
}

static const Value *parse_value(Parser *parser, int32_t depth);

static const Value *parse_collection(Parser *parser, ValueKind kind, int32_t slot, int32_t depth) {
  InputLocation location = get_location(parser);
  int32_t first = parser->stack.count, initial_count = parser->expanded_count, height = 0;
  check_size(parser, 1, depth + 1);
  while (read_next_event(parser) != (kind == VALUE_MAP ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
    const Value *item = parse_value(parser, depth + 1);
    if (item->height > height) height = item->height;
    LIST_PUSH(parser->scratch, parser->stack, item);
  }
  if (kind == VALUE_MAP) resolve_map_entries(parser, first);
  int32_t items = parser->stack.count - first;
  Value *value = value_create_collection(parser->arena, kind, kind == VALUE_MAP ? items / 2 : items, location);
  for (int32_t i = 0; i < items; i++) value->items[i] = parser->stack.items[first + i];
  parser->stack.count = first;
  value->expanded_count = parser->expanded_count - initial_count;
  value->height = height + 1;
  return close_anchor(parser, slot, value);
}

static const Value *parse_value(Parser *parser, int32_t depth) {
  const yaml_event_t *event = &parser->event;
  if (event->type == YAML_ALIAS_EVENT) return parse_alias(parser, depth);
  if (event->type == YAML_SCALAR_EVENT) return parse_scalar(parser);
  if (event->type == YAML_MAPPING_START_EVENT)
    return parse_collection(
        parser, VALUE_MAP, open_anchor(parser, event->data.mapping_start.anchor, event->data.mapping_start.tag), depth);
  return parse_collection(parser, VALUE_LIST,
                          open_anchor(parser, event->data.sequence_start.anchor, event->data.sequence_start.tag),
                          depth);
}

// libyaml compares each such directive with all the others.
static void check_directive_count(const char *text, InputLocation start) {
  for (int count = 0; (text = strstr(text, "%TAG")); text++)
    if (++count > MAX_DIRECTIVES) raise_input_error(start, "%%TAG directives are not supported; remove them");
}

// Text pasted from a web page has no-break spaces where YAML needs plain ones: in indentation, and after : , or -
static const char *replace_no_break_spaces(Arena *arena, const char *text) {
  char *copy = NEW(arena, char, strlen(text) + 1), *end = copy;
  for (; *text; text++) {
    bool replaced = text[0] == '\xc2' && text[1] == '\xa0' && (end == copy || strchr("\n :,-", end[-1]));
    *end++ = replaced ? ' ' : *text;
    text += replaced;
  }
  return copy;
}

const Value *document_parse(Arena *arena, const char *text, InputLocation start) {
  check_directive_count(text, start);
  Arena *scratch = arena_create(arena);
  text = replace_no_break_spaces(scratch, text);
  Parser *parser = NEW(scratch, Parser, 1);
  *parser = (Parser){.arena = arena, .scratch = scratch, .text = text, .start = start};
  if (!yaml_parser_initialize(&parser->yaml)) raise_runtime_error("out of memory");
  arena_register_cleanup(scratch, parser, release_parser);
  yaml_parser_set_input_string(&parser->yaml, (const unsigned char *)text, strlen(text));
  const Value *root = value_create_collection(arena, VALUE_NULL, 0, start);
  read_next_event(parser);
  while (read_next_event(parser) == YAML_DOCUMENT_START_EVENT) {
    read_next_event(parser);
    const Value *value = parse_value(parser, 0);
    if (root->kind == VALUE_NULL)
      root = value;
    else if (value->kind != VALUE_NULL)
      raise_input_error(value->location,
                        "a second YAML document starts here; remove the `---` above, or split the file");
    read_next_event(parser);
  }
  arena_destroy(scratch);
  return root;
}
