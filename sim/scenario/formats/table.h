// Streams selected columns of a table: CSV as people and spreadsheets save it, space-separated text, or JSON Lines.
// Arrivals, time series, positions and tracks are all read through it.
#pragma once

#include "sim/scenario/formats/records.h"
#include "sim/scenario/formats/row_filter.h"
#include "sim/scenario/units.h"

typedef struct {
  enum { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA } decimal;
  const char *date_format; // for strptime; NULL if not given
  const char *time_origin; // as written; NULL if not given
  const RowFilter *filters;
  int32_t filter_count;
  InputLocation location; // of the entry that names the file
} TableOptions;

// The values of a column's scenario keys; NULL if not given.
typedef struct {
  const char *name; // a header cell, a column number from 1, or `none`
  const char *unit; // may have a factor
} ColumnOptions;

#define STRING_LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

// Each list of strings ends with NULL, and all but `names` may be NULL.
typedef struct {
  const char *key;                    // `time`, for the keys `time_column` and `time_unit`
  const char *const *names;           // the default header cells, in order of preference
  const char *const *names_with_unit; // further ones, which match only if the header gives a valid unit
  const char *const *keywords;        // if the column is absent, an ignored column that contains one is an error
  enum { COLUMN_NUMBER, COLUMN_TIME, COLUMN_STRING } type; // COLUMN_TIME accepts dates too
  Dimension dimension;
  unsigned other_dimensions; // also accepted, as a mask of 1 << Dimension
  const char *default_unit;  // NULL if the file or the scenario must give one
  ColumnOptions options;
} Column;

constexpr int MAX_COLUMNS = 12;

// Everything that it points to must outlive the tables that are opened from it.
typedef struct {
  const char *path;
  TableOptions options;
  Column columns[MAX_COLUMNS];
  int32_t column_count;
  unsigned required_sets[3]; // the file must have all columns of one of these masks of indices; 0 ends the list
  // For a format whose columns are fixed and whose header is optional.
  const char *const *field_names;
  char separator, comment_prefix;
} TableSpec;

typedef struct {
  char separator;
  const char **names; // of all cells; column numbers if the file has no header
  int32_t cell_count;
  int32_t cells[MAX_COLUMNS]; // the cell index of each column, or -1 if it is absent
  int32_t *filter_cells;
  int32_t day_cell; // the column `date`, which completes a time of day; -1 if it is absent
  bool has_unit[MAX_COLUMNS], has_explicit_unit[MAX_COLUMNS];
  Unit units[MAX_COLUMNS];
  InputLocation location;
} TableHeader;

typedef enum { TIMES_UNKNOWN, TIMES_NUMBERS, TIMES_DATES, TIMES_OF_DAY } TimeKind;

// All that is needed to resume reading at any row, once the file has been read to its end.
typedef struct {
  TableSpec spec;
  TableHeader header;
  bool has_decimal_point, has_decimal_comma, is_decimal_probed;
  TimeKind time_kind;
  double epoch_s; // dates are returned relative to this Unix time, which preserves their fractions
} TableSchema;

typedef struct {
  TableSchema schema;
  RecordReader *records;
  int64_t row_count, filtered_count; // returned so far; rejected by the filters
  // The current row.
  InputLocation location;
  double values[MAX_COLUMNS];        // in base units; NaN if missing, or for a COLUMN_STRING
  Dimension dimensions[MAX_COLUMNS]; // of `values`

  bool is_resumed, is_probe;
  InputPosition row_position;
  int32_t min_cell_count, checked_key_count;
  double last_time_of_day_s;
  DateCache date_cache;
  struct {
    InputLocation location;
    const char *subject;
    char mark;
  } first_ambiguity;
} Table;

// Reads the header. `schema_arena` owns what `schema` points to, and `arena` the rest. If `checksums` is not NULL,
// those of the file are appended to it.
Table *table_open(Arena *arena, Arena *schema_arena, const TableSpec *spec, ChunkChecksums *checksums);
// Opens the file again, for input_seek to the position before any row. `checksums` may be NULL.
Table *table_resume(Arena *arena, const TableSchema *schema, const ChunkChecksums *checksums);
// Reads the next row that passes the filters. Returns false at the end of the file; having no row is an input error.
bool table_read_row(Table *table);

static inline bool table_has_column(const Table *table, int32_t column) {
  return table->schema.header.cells[column] >= 0;
}

// Returns the text of a cell of the current row; a missing one is an input error.
const char *table_require_string(const Table *table, int32_t column);
// Returns a value of the current row; a missing one is an input error.
double table_require_value(const Table *table, int32_t column);
// Returns a value of the current row, or NaN; a negative one is an input error.
double table_get_amount(const Table *table, int32_t column);

// Lists the columns that are read and those that are ignored.
const char *table_describe_columns(Arena *arena, const Table *table);
