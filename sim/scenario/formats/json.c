#include "sim/scenario/formats/json.h"

#include <string.h>
#include <yajl/yajl_parse.h>

constexpr int MAX_DEPTH = 64;
constexpr int IGNORED = -1;
constexpr int MAX_KEY_LENGTH = 200;

typedef struct {
  Input *input;
  yajl_handle parser;
  const JsonDialect *dialects, *dialect;
  int dialect_count;
  int elements[MAX_DEPTH], depth; // of the open objects and arrays
  bool in_array[MAX_DEPTH];
  char key[MAX_KEY_LENGTH];
  LIST(char) text;
  size_t counted_bytes; // bytes of this chunk whose lines are counted
  int token_bytes;      // since the parser last found a value
  // The current event. A type of 0 ends an object or array.
  JsonType type;
  const char *token;
  size_t token_length;
  Error error;
} JsonReader;

static void count_lines(JsonReader *reader, size_t end) {
  const char *chunk = reader->input->text;
  if (end > (size_t)reader->input->length) end = reader->input->length;
  while (reader->counted_bytes < end) {
    const char *line_end = memchr(chunk + reader->counted_bytes, '\n', end - reader->counted_bytes);
    reader->counted_bytes = line_end ? (size_t)(line_end - chunk) + 1 : end;
    reader->input->location.line += line_end != nullptr;
  }
}

static InputLocation get_location(JsonReader *reader) {
  count_lines(reader, yajl_get_bytes_consumed(reader->parser));
  return reader->input->location;
}

static const JsonRule *find_rule_in(const JsonRule *rule, int parent, const char *key) {
  for (; rule->types; rule++)
    if (rule->parent == parent && (!rule->key || (*rule->key == *key && !strcmp(rule->key, key)))) return rule;
  return nullptr;
}

static const JsonRule *find_rule(JsonReader *reader) {
  int parent = reader->elements[reader->depth - 1];
  if (parent == IGNORED) return nullptr;
  const char *key = reader->in_array[reader->depth - 1] ? "" : reader->key;
  if (reader->depth > 1) return find_rule_in(reader->dialect->rules, parent, key);
  for (int i = 0; i < reader->dialect_count; i++) {
    reader->dialect = &reader->dialects[i];
    const JsonRule *rule = find_rule_in(reader->dialect->rules, parent, key);
    if (rule) return rule;
  }
  return nullptr;
}

static const char *describe_types(unsigned types) {
  if (types & JSON_OBJECT) return "an object in { }";
  if (types & JSON_STRING) return types & JSON_NUMBER ? "a string or a number" : "a string";
  return types & JSON_NUMBER ? "a number" : types & JSON_ARRAY ? "a list in [ ]" : "true or false";
}

static void dispatch_value(JsonReader *reader, const JsonRule *rule) {
  if (!(rule->types & reader->type))
    raise_input_error(get_location(reader), "%s '%s' is %s; write %s", rule->key ? "the value of" : "an item after",
                      reader->key, describe_types(reader->type), describe_types(rule->types));
  while ((size_t)reader->text.capacity <= reader->token_length)
    reader->text.items = arena_grow_list(reader->input->arena, reader->text.items, &reader->text.capacity, 1);
  memcpy(reader->text.items, reader->token, reader->token_length);
  reader->text.items[reader->token_length] = 0;
  JsonValue value = {rule->element, reader->type, reader->key, reader->text.items, get_location(reader)};
  reader->dialect->begin(reader->dialect->context, &value);
}

static void handle_event(void *context) {
  JsonReader *reader = context;
  if (reader->type == JSON_END) {
    int element = reader->elements[--reader->depth];
    if (element > JSON_ROOT)
      reader->dialect->end(reader->dialect->context,
                           &(JsonValue){.element = element, .location = get_location(reader)});
    return;
  }
  if (!reader->depth && reader->type != JSON_OBJECT)
    raise_input_error(get_location(reader), "the file contains %s; write one object in { }",
                      describe_types(reader->type));
  const JsonRule *rule = reader->depth ? find_rule(reader) : nullptr;
  if (rule) dispatch_value(reader, rule);
  if (!(reader->type & (JSON_OBJECT | JSON_ARRAY))) return;
  if (reader->depth == MAX_DEPTH)
    raise_input_error(get_location(reader), "values are nested more than %d deep; flatten them", MAX_DEPTH);
  reader->in_array[reader->depth] = reader->type == JSON_ARRAY;
  reader->elements[reader->depth] = rule ? rule->element : reader->depth ? IGNORED : JSON_ROOT;
  reader->depth++;
}

static int emit_event(JsonReader *reader, JsonType type, const void *token, size_t length) {
  reader->type = type;
  reader->token = token;
  reader->token_length = length;
  reader->token_bytes = 0;
  return error_guard(&reader->error, handle_event, reader);
}

static int on_boolean(void *reader, int flag) {
  const char *text = flag ? "true" : "false";
  return emit_event(reader, JSON_BOOLEAN, text, strlen(text));
}

static int on_number(void *reader, const char *text, size_t length) {
  return emit_event(reader, JSON_NUMBER, text, length);
}

static int on_string(void *reader, const unsigned char *text, size_t length) {
  return emit_event(reader, JSON_STRING, text, length);
}

static int on_object(void *reader) {
  return emit_event(reader, JSON_OBJECT, "", 0);
}

static int on_array(void *reader) {
  return emit_event(reader, JSON_ARRAY, "", 0);
}

static int on_end(void *reader) {
  return emit_event(reader, JSON_END, "", 0);
}

static int on_key(void *context, const unsigned char *text, size_t length) {
  JsonReader *reader = context;
  if (length >= MAX_KEY_LENGTH) length = MAX_KEY_LENGTH - 1;
  memcpy(reader->key, text, length);
  reader->key[length] = 0;
  return true;
}

static const yajl_callbacks CALLBACKS = {.yajl_boolean = on_boolean,
                                         .yajl_number = on_number,
                                         .yajl_string = on_string,
                                         .yajl_start_map = on_object,
                                         .yajl_map_key = on_key,
                                         .yajl_end_map = on_end,
                                         .yajl_start_array = on_array,
                                         .yajl_end_array = on_end};

static void free_parser(void *parser) {
  yajl_free(parser);
}

[[noreturn]] static void raise_syntax_error(JsonReader *reader) {
  if (reader->error.kind) error_raise(&reader->error);
  char cause[200] = "";
  unsigned char *message = yajl_get_error(reader->parser, false, nullptr, 0);
  if (message) snprintf(cause, sizeof cause, "%.*s", (int)strcspn((char *)message, ".\n"), message);
  yajl_free_error(reader->parser, message);
  raise_input_error(get_location(reader),
                    "this is not valid JSON (%s); correct it, or set `format` if the file is of another kind", cause);
}

void json_read(Input *input, const JsonDialect *dialects, int dialect_count) {
  JsonReader reader = {.input = input, .dialects = dialects, .dialect_count = dialect_count};
  reader.parser = arena_register_cleanup(input->arena, yajl_alloc(&CALLBACKS, nullptr, &reader), free_parser);
  input->location.line = 1;
  while (input_read_chunk(input)) {
    reader.counted_bytes = 0;
    reader.token_bytes += input->length;
    if (yajl_parse(reader.parser, (unsigned char *)input->text, input->length)) raise_syntax_error(&reader);
    if (reader.token_bytes > MAX_TOKEN_BYTES)
      raise_input_error(input->location, "a value is longer than the limit of %d MB; shorten it", MAX_TOKEN_MB);
    count_lines(&reader, input->length);
  }
  if (yajl_complete_parse(reader.parser))
    raise_input_error(input->location,
                      "the file ends before its JSON does, so it may be truncated; copy or export it again");
}
