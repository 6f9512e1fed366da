#include "sim/scenario/formats/records.h"

#include <string.h>

static void free_parser(void *parser) {
  csv_free(parser);
}

RecordReader *records_open(Input *input) {
  RecordReader *records = NEW(input->arena, RecordReader, 1);
  records->input = input;
  csv_init(&records->csv_parser, 0);
  csv_set_blk_size(&records->csv_parser, CHUNK_BYTES);
  arena_register_cleanup(input->arena, &records->csv_parser, free_parser);
  return records;
}

static bool is_blank(char character) {
  return (unsigned char)(character - 1) < ' ';
}

static inline void add_cell(RecordReader *records, const char *cell) {
  if (records->cells.count == MAX_RECORD_CELLS)
    raise_input_error(records->location, "a row may have at most %d cells; remove some columns", MAX_RECORD_CELLS);
  LIST_PUSH(records->input->arena, records->cells, cell);
}

// A line without quotes needs no CSV parser, which would take most of the time of reading a trace.
static void split_unquoted(RecordReader *records, char *next) {
  const char separator = records->separator;
  records->cells.count = 0;
  if (separator == SEPARATOR_SPACES) {
    for (;;) {
      while (is_blank(*next)) *next++ = 0;
      if (!*next) return;
      add_cell(records, next);
      while ((unsigned char)*next > ' ') next++;
    }
  }
  for (bool has_more = true; has_more; next++) {
    while (is_blank(*next) && *next != separator) next++;
    char *start = next, *end = next = strchrnul(next, separator);
    has_more = *next;
    while (end > start && is_blank(end[-1])) end--;
    *end = 0;
    add_cell(records, start);
  }
}

// `text` has room for the whole record, so this allocates nothing.
static void on_cell(void *cell, size_t length, void *context) {
  RecordReader *records = context;
  const char *start = cell ? cell : "", *end = start + length;
  while (start < end && is_blank(*start)) start++;
  while (start < end && is_blank(end[-1])) end--;
  if (start == end && records->separator == SEPARATOR_SPACES) return;
  *(char *)mempcpy(records->text.items + records->text.count, start, end - start) = 0;
  records->text.count += (int32_t)(end - start) + 1;
}

static void on_row(int, void *context) {
  ((RecordReader *)context)->is_complete = true;
}

void records_reserve_text(RecordReader *records, size_t size) {
  while ((size_t)records->text.capacity < size)
    records->text.items = arena_grow_list(records->input->arena, records->text.items, &records->text.capacity, 1);
}

static void parse_csv(RecordReader *records, const char *text) {
  size_t length = strlen(text);
  records->csv_bytes += length;
  records_reserve_text(records, records->csv_bytes + 1);
  if (csv_parse(&records->csv_parser, text, length, on_cell, on_row, records) != length)
    raise_runtime_error("out of memory");
}

static void begin_csv_record(RecordReader *records, const char *line) {
  records->text.count = 0;
  records->csv_bytes = 0;
  records->is_complete = false;
  csv_set_delim(&records->csv_parser, records->separator);
  parse_csv(records, line);
}

static void end_csv_record(RecordReader *records) {
  records->cells.count = 0;
  for (const char *cell = records->text.items; cell < records->text.items + records->text.count;
       cell += strlen(cell) + 1)
    add_cell(records, cell);
}

void records_split_line(RecordReader *records, const char *line) {
  if (!strchr(line, '"')) {
    size_t size = strlen(line) + 1;
    records_reserve_text(records, size);
    split_unquoted(records, memcpy(records->text.items, line, size));
    return;
  }
  begin_csv_record(records, line);
  csv_fini(&records->csv_parser, on_cell, on_row, records);

  end_csv_record(records);
}

void records_split_input(RecordReader *records) {
  Input *input = records->input;
  if (records->separator == SEPARATOR_JSON) {
    records_parse_json(records, input->text);
    return;
  }
  if (!memchr(input->text, '"', input->length)) {
    split_unquoted(records, input->text);
    return;
  }
  begin_csv_record(records, input->text);

  for (parse_csv(records, "\n"); !records->is_complete; parse_csv(records, "\n")) {
    const char *line = input_read_line(input);
    if (!line || records->csv_bytes > MAX_TOKEN_BYTES)
      raise_input_error(records->location, "a quote that opens on this line is never closed; close it");
    parse_csv(records, line);
  }
  end_csv_record(records);
}
