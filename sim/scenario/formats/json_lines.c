// A line of a JSON Lines file as a record: the members of its object are the cells.
#include "sim/scenario/formats/records.h"

#include <string.h>
#include <yajl/yajl_parse.h>

constexpr int MAX_DEPTH = 64;

// The callbacks allocate nothing: they write `key\0value\0` for each member to a buffer as long as the line.
typedef struct JsonLineParser {
  yajl_handle handle;
  int depth, object_count;
  char *end;
} JsonLineParser;

static int append_string(JsonLineParser *parser, const char *text, size_t length) {
  if (parser->depth != 1) return parser->depth > 1;
  char *copy = parser->end;
  for (size_t i = 0; i < length; i++) copy[i] = (char)(text[i] ? text[i] : ' ');
  copy[length] = 0;
  parser->end += length + 1;
  return true;
}

static int on_null(void *parser) {
  return append_string(parser, "", 0);
}

static int on_boolean(void *parser, int is_true) {
  const char *text = is_true ? "true" : "false";
  return append_string(parser, text, strlen(text));
}

static int on_number(void *parser, const char *text, size_t length) {
  return append_string(parser, text, length);
}

static int on_string(void *parser, const unsigned char *text, size_t length) {
  return append_string(parser, (const char *)text, length);
}

static int on_array(void *context) {
  JsonLineParser *parser = context;
  if (!append_string(parser, "[]", 2)) return false;
  return ++parser->depth <= MAX_DEPTH;
}

static int on_object(void *context) {
  JsonLineParser *parser = context;
  if (parser->depth)
    append_string(parser, "{}", 2);
  else
    parser->object_count++;
  return ++parser->depth <= MAX_DEPTH;
}

static int on_end(void *parser) {
  ((JsonLineParser *)parser)->depth--;
  return true;
}

static const yajl_callbacks CALLBACKS = {.yajl_null = on_null,
                                         .yajl_boolean = on_boolean,
                                         .yajl_number = on_number,
                                         .yajl_string = on_string,
                                         .yajl_start_map = on_object,
                                         .yajl_map_key = on_string,
                                         .yajl_end_map = on_end,
                                         .yajl_start_array = on_array,
                                         .yajl_end_array = on_end};

static void free_parser(void *handle) {
  yajl_free(handle);
}

static JsonLineParser *create_parser(Arena *arena) {
  JsonLineParser *parser = NEW(arena, JsonLineParser, 1);
  parser->handle = arena_register_cleanup(arena, yajl_alloc(&CALLBACKS, nullptr, parser), free_parser);
  yajl_config(parser->handle, yajl_allow_multiple_values, 1);
  yajl_config(parser->handle, yajl_dont_validate_strings, 1); // cells are bytes, as in CSV
  return parser;
}

// Keys usually have the same order on every line, so `expected_index` is tried first.
static int32_t intern_key(RecordReader *records, const char *key, int32_t expected_index) {
  StringTable *keys = &records->json_keys;
  if (expected_index < keys->starts.count && !strcmp(string_table_get(keys, expected_index), key))
    return expected_index;
  int32_t index = string_table_add(records->input->arena, keys, key);
  if (index >= MAX_RECORD_CELLS)
    raise_input_error(records->location, "the file has more than %d distinct keys; remove some", MAX_RECORD_CELLS);
  return index;
}

void records_parse_json(RecordReader *records, const char *line) {
  constexpr size_t SLACK_BYTES = 4; // for the placeholder of a nested value that the line leaves open
  Arena *arena = records->input->arena;
  if (!records->json_parser) records->json_parser = create_parser(arena);
  JsonLineParser *parser = records->json_parser;
  size_t length = strlen(line);
  records_reserve_text(records, length + SLACK_BYTES);
  parser->end = records->text.items;
  parser->object_count = 0;
  if (yajl_parse(parser->handle, (const unsigned char *)line, length) || parser->depth || parser->object_count != 1 ||
      *(strrchr(line, '}') + 1 + strspn(strrchr(line, '}') + 1, " \t")))
    raise_input_error(records->location,
                      "this line is not one complete JSON object, nested at most %d deep; correct or remove it",
                      MAX_DEPTH);
  records->cells.count = 0;
  int32_t index = -1;
  for (const char *key = records->text.items, *value; key < parser->end; key = value + strlen(value) + 1) {
    value = key + strlen(key) + 1;
    index = intern_key(records, key, index + 1);
    while (records->cells.count <= index) LIST_PUSH(arena, records->cells, "");
    records->cells.items[index] = value;
  }
}
