#include "sim/report/json_writer.h"

#include "sim/core/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

struct JsonWriter {
  yajl_gen generator;
  FILE *out;
  bool escapes_html, needs_line_break;
};

// `<` occurs only inside strings, where an escape sequence is equivalent.
static void print_token(void *context, const char *token, size_t size) {
  JsonWriter *writer = context;
  if (writer->needs_line_break && size && *token != ',') {
    fputc('\n', writer->out);
    writer->needs_line_break = false;
  }
  for (const char *bracket; writer->escapes_html && (bracket = memchr(token, '<', size)); token = bracket + 1) {
    fwrite(token, 1, bracket - token, writer->out);
    fputs("\\u003c", writer->out);
    size -= bracket + 1 - token;
  }
  fwrite(token, 1, size, writer->out);
}

static void free_generator(void *generator) {
  yajl_gen_free(generator);
}

JsonWriter *json_writer_create(Arena *arena, FILE *out, bool escapes_html) {
  JsonWriter *writer = NEW(arena, JsonWriter, 1);
  *writer = (JsonWriter){.generator = arena_register_cleanup(arena, yajl_gen_alloc(nullptr), free_generator),
                         .out = out,
                         .escapes_html = escapes_html};
  yajl_gen_config(writer->generator, yajl_gen_print_callback, print_token, writer);
  return writer;
}

static void check_status(yajl_gen_status status) {
  if (status != yajl_gen_status_ok) raise_runtime_error("cannot generate JSON: YAJL status %d", status);
}

void json_begin_array(JsonWriter *writer) {
  check_status(yajl_gen_array_open(writer->generator));
}

void json_end_array(JsonWriter *writer) {
  check_status(yajl_gen_array_close(writer->generator));
}

void json_begin_object(JsonWriter *writer) {
  check_status(yajl_gen_map_open(writer->generator));
}

void json_end_object(JsonWriter *writer) {
  check_status(yajl_gen_map_close(writer->generator));
}

void json_write_string(JsonWriter *writer, const char *string) {
  check_status(string ? yajl_gen_string(writer->generator, (const unsigned char *)string, strlen(string))
                      : yajl_gen_null(writer->generator));
}

void json_write_integer(JsonWriter *writer, int64_t integer) {
  check_status(yajl_gen_integer(writer->generator, integer));
}

void format_exact_number(char buffer[static NUMBER_STRING_SIZE], double number) {
  snprintf(buffer, NUMBER_STRING_SIZE, "%.15g", number);
  if (strtod(buffer, nullptr) != number) snprintf(buffer, NUMBER_STRING_SIZE, "%.17g", number);
}

void json_write_number(JsonWriter *writer, double number, int significant_digits) {
  if (isnan(number)) {
    json_write_string(writer, nullptr);
    return;
  }
  char digits[NUMBER_STRING_SIZE];
  if (isinf(number))
    snprintf(digits, sizeof digits, "%s9e999", number < 0 ? "-" : "");
  else if (significant_digits)
    snprintf(digits, sizeof digits, "%.*g", significant_digits, number);
  else
    format_exact_number(digits, number);
  check_status(yajl_gen_number(writer->generator, digits, strlen(digits)));
}

void json_break_line(JsonWriter *writer) {
  writer->needs_line_break = true;
}
