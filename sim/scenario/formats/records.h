// Splits the lines of a CSV, space-separated or JSON Lines file into records of string cells.
#pragma once

#include "sim/core/string_table.h"
#include "sim/scenario/formats/input.h"

#include <csv.h>

// Values of `separator` that are not literal.
constexpr char SEPARATOR_SPACES = ' '; // runs of spaces and tabs
constexpr char SEPARATOR_JSON = '{';   // one object on each line

constexpr int32_t MAX_RECORD_CELLS = 20'000;

typedef struct {
  Input *input;
  char separator;
  // The current record. Its cells are trimmed, and valid until the next is read.
  InputLocation location;
  LIST(const char *) cells;
  StringTable json_keys; // cell i of a JSON record holds the value of key i

  LIST(char) text; // holds the cells that are not split in place
  struct csv_parser csv_parser;
  size_t csv_bytes; // of the current record
  bool is_complete;
  struct JsonLineParser *json_parser;
} RecordReader;

RecordReader *records_open(Input *input);
// Splits a copy of `line` at `separator`. A quote that it leaves open ends with it.
void records_split_line(RecordReader *records, const char *line);
// Splits the line that `input` has just read, in place. Reads further lines while a quote is open.
void records_split_input(RecordReader *records);
// Parses the JSON object in `line`, and adds its new keys to `json_keys`.
void records_parse_json(RecordReader *records, const char *line);

// Makes the capacity of `text` at least `size`.
void records_reserve_text(RecordReader *records, size_t size);

// Returns an empty string if `index` is negative or past the end of the record.
static inline const char *records_get_cell(const RecordReader *records, int32_t index) {
  return (uint32_t)index < (uint32_t)records->cells.count ? records->cells.items[index] : "";
}
