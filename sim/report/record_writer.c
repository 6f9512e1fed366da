#include "sim/report/record_writer.h"

#include "sim/core/error.h"
#include "sim/report/json_writer.h"
#include "sim/report/table.h"
#include "sim/scenario/units.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// A table is aligned one page at a time, which bounds its memory.
constexpr int PAGE_ROWS = 5000;
constexpr int UNLIMITED_WIDTH = 1 << 30;

struct RecordWriter {
  Arena *arena, *page_arena;
  FILE *out;
  mecsim_format format;
  const char *const *names;
  int count, column;
  int64_t rows;
  Table *page;
  JsonWriter *json;
};

static void write_csv_string(FILE *out, const char *string) {
  double number = 0;
  const char *start = string + strspn(string, " "), *rest = number_scan(start, &number);
  bool is_formula = *start && strchr("=+-@\t\r\n", *start) && !(rest && !*rest);
  // A semicolon or a tab separates cells in some spreadsheets.
  bool is_quoted = !*string || strpbrk(string, ",;\"\t\r\n");
  if (is_quoted) fputc('"', out);
  if (is_formula) fputc('\'', out);
  for (; *string; string++) {
    if (*string == '"') fputc('"', out);
    fputc(*string, out);
  }
  if (is_quoted) fputc('"', out);
}

static void begin_page(RecordWriter *writer) {
  writer->page_arena = arena_create(writer->arena);
  writer->page = table_create(writer->page_arena, writer->count, 0);
  for (int i = 0; i < writer->count; i++) table_add_string(writer->page, writer->names[i]);
}

RecordWriter *record_writer_create(Arena *arena, FILE *out, mecsim_format format, const char *const *names, int count) {
  RecordWriter *writer = NEW(arena, RecordWriter, 1);
  *writer = (RecordWriter){.arena = arena, .out = out, .format = format, .names = names, .count = count};
  if (format == MECSIM_TABLE) begin_page(writer);
  if (format == MECSIM_JSON) json_begin_array(writer->json = json_writer_create(arena, out, false));
  for (int i = 0; format == MECSIM_CSV && i < count; i++) {
    write_csv_string(out, names[i]);
    fputc(i + 1 < count ? ',' : '\n', out);
  }
  return writer;
}

static void begin_value(RecordWriter *writer) {
  if (writer->format == MECSIM_JSON) {
    if (!writer->column) {
      json_break_line(writer->json);
      json_begin_object(writer->json);
    }
    json_write_string(writer->json, writer->names[writer->column]);
  } else if (writer->page && !writer->column && writer->rows && writer->rows % PAGE_ROWS == 0) {
    table_print(writer->page, writer->out, UNLIMITED_WIDTH);
    fputc('\n', writer->out);
    arena_destroy(writer->page_arena);
    begin_page(writer);
  }
}

static void end_value(RecordWriter *writer) {
  bool ends_row = ++writer->column == writer->count;
  if (writer->format == MECSIM_CSV) fputc(ends_row ? '\n' : ',', writer->out);
  if (!ends_row) return;
  if (writer->format == MECSIM_JSON) json_end_object(writer->json);
  if (ferror(writer->out)) raise_runtime_error("cannot write the output");
  writer->column = 0;
  writer->rows++;
}

void record_write_string(RecordWriter *writer, const char *string) {
  begin_value(writer);
  if (writer->format == MECSIM_TABLE)
    table_add_string(writer->page, string ? string : "");
  else if (writer->format == MECSIM_JSON)
    json_write_string(writer->json, string);
  else if (string)
    write_csv_string(writer->out, string);
  end_value(writer);
}

static void write_digits(RecordWriter *writer, const char *digits) {
  if (writer->format == MECSIM_TABLE)
    table_add_number(writer->page, digits);
  else
    fputs(digits, writer->out);
}

static void write_number(RecordWriter *writer, double number) {
  char digits[NUMBER_STRING_SIZE];
  if (isinf(number))
    snprintf(digits, sizeof digits, "%sInf", number < 0 ? "-" : "");
  else if (writer->format == MECSIM_TABLE)
    snprintf(digits, sizeof digits, fabs(number) >= 1e5 && fabs(number) < 1e12 ? "%.0f" : "%.6g", number);
  else
    format_exact_number(digits, number);
  write_digits(writer, digits);
}

void record_write_number(RecordWriter *writer, double number) {
  if (isnan(number)) {
    record_write_string(writer, nullptr);
    return;
  }
  begin_value(writer);
  if (writer->format == MECSIM_JSON)
    json_write_number(writer->json, number, 0);
  else
    write_number(writer, number);
  end_value(writer);
}

void record_write_integer(RecordWriter *writer, int64_t integer) {
  begin_value(writer);
  if (writer->format == MECSIM_JSON) {
    json_write_integer(writer->json, integer);
  } else {
    char digits[NUMBER_STRING_SIZE];
    snprintf(digits, sizeof digits, "%" PRId64, integer);
    write_digits(writer, digits);
  }
  end_value(writer);
}

void record_writer_finish(RecordWriter *writer) {
  assert(!writer->column);
  if (writer->format == MECSIM_TABLE) table_print(writer->page, writer->out, UNLIMITED_WIDTH);
  if (writer->format != MECSIM_JSON) return;
  json_break_line(writer->json);
  json_end_array(writer->json);
  fputc('\n', writer->out);
}
