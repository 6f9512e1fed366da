#include "sim/scenario/formats/table.h"

#include "sim/scenario/formats/column_names.h"
#include "sim/scenario/formats/table_header.h"

#include <math.h>
#include <string.h>

constexpr int MAX_TABLE_MB = 1'000'000;
constexpr int32_t MAX_TABLE_ROWS = 1'000'000'000;
constexpr double HALF_A_DAY_S = 43'200;
constexpr double MAX_VALUE = 1e30;

static Table *create_table(Arena *arena, const TableSpec *spec) {
  Table *table = NEW(arena, Table, 1);
  table->schema.spec = *spec;
  table->records = records_open(input_open(arena, spec->path, spec->options.location, MAX_TABLE_MB));
  table->location.file = table->records->location.file = spec->path;
  for (int32_t i = 0; i < MAX_COLUMNS; i++) table->values[i] = NAN;
  return table;
}

Table *table_open(Arena *arena, Arena *schema_arena, const TableSpec *spec, ChunkChecksums *checksums) {
  Table *table = create_table(arena, spec);
  table->records->input->recorded_checksums = checksums;
  const TableHeader *header = &table->schema.header;
  table->schema.header = table_header_read(schema_arena, table->records, spec);
  table->checked_key_count = table->min_cell_count = header->cell_count;
  while (table->min_cell_count && !*header->names[table->min_cell_count - 1]) table->min_cell_count--;
  return table;
}

Table *table_resume(Arena *arena, const TableSchema *schema, const ChunkChecksums *checksums) {
  Table *table = create_table(arena, &schema->spec);
  table->schema = *schema;
  table->is_resumed = true;
  table->records->input->expected_checksums = checksums;
  table->records->separator = schema->header.separator;
  for (int32_t i = 0; schema->header.separator == SEPARATOR_JSON && i < schema->header.cell_count; i++)
    string_table_add(arena, &table->records->json_keys, schema->header.names[i]);
  return table;
}

// Decimal marks

// Reads ahead until a number shows the decimal mark.
static void probe_decimal_mark(Table *table) {
  Arena *scratch = arena_create(table->records->input->arena);
  TableSchema *schema = &table->schema;
  Table *probe = table_resume(scratch, schema, nullptr);
  probe->is_probe = true;
  input_seek(probe->records->input, table->row_position);
  while (!probe->schema.has_decimal_point && !probe->schema.has_decimal_comma && table_read_row(probe)) continue;
  schema->has_decimal_point = probe->schema.has_decimal_point;
  schema->has_decimal_comma = probe->schema.has_decimal_comma;
  schema->is_decimal_probed = true;
  arena_destroy(scratch);
}

[[noreturn]] static void raise_decimal_mark_error(InputLocation location, char mark, const char *subject) {
  raise_input_error(
      location, "the '%c' in the %.60s could mark decimals or thousands; write `decimal: point` or `decimal: comma`",
      mark, subject);
}

// Returns the file's decimal mark, for a number in which `mark` is ambiguous.
static char resolve_decimal_mark(Table *table, char mark, const char *subject) {
  TableSchema *schema = &table->schema;
  if (schema->spec.options.decimal) return schema->spec.options.decimal == DECIMAL_POINT ? '.' : ',';
  if (schema->header.separator == SEPARATOR_JSON || table->is_probe) return '.';
  if (!schema->has_decimal_point && !schema->has_decimal_comma && !schema->is_decimal_probed) probe_decimal_mark(table);
  if (!table->first_ambiguity.mark) {
    table->first_ambiguity.location = table->location;
    table->first_ambiguity.subject = subject;
    table->first_ambiguity.mark = mark;
  }
  if (schema->has_decimal_point != schema->has_decimal_comma) return schema->has_decimal_point ? '.' : ',';
  // Spreadsheets that write decimal commas separate cells by semicolons.
  if (mark == '.' && !schema->has_decimal_comma && (schema->header.separator != ';' || schema->header.cell_count == 1))
    return '.';
  raise_decimal_mark_error(table->location, mark, subject);
}

static inline double resolve_number(Table *table, const CellNumber *number, const char *subject) {
  TableSchema *schema = &table->schema;
  if (number->is_ambiguous)
    return resolve_decimal_mark(table, number->mark, subject) == number->mark ? number->value : number->thousands_value;
  schema->has_decimal_point |= number->mark == '.';
  schema->has_decimal_comma |= number->mark == ',';
  if (schema->has_decimal_comma && schema->has_decimal_point && table->first_ambiguity.mark)
    raise_decimal_mark_error(table->first_ambiguity.location, table->first_ambiguity.mark,
                             table->first_ambiguity.subject);
  return number->value;
}

// Cells

static inline void set_time_kind(Table *table, TimeKind kind, const char *text) {
  if (table->schema.time_kind && table->schema.time_kind != kind)
    raise_input_error(table->location,
                      "'%.40s' is not written like the times above it; use dates or numbers throughout", text);
  table->schema.time_kind = kind;
}

static bool is_time_of_day(const char *text) {
  size_t digit_count = strspn(text, "0123456789");
  return digit_count && digit_count <= 2 && strchr(text, ':') == text + digit_count;
}

// A date and its time of day may be in two cells: the column `date` and this one, or this one and the next after
// spaces.
static bool parse_date(Table *table, int32_t cell, CellDate *date) {
  const TableHeader *header = &table->schema.header;
  const char *text = records_get_cell(table->records, cell), *day = nullptr;
  if (header->day_cell >= 0 && is_time_of_day(text)) {
    day = records_get_cell(table->records, header->day_cell);
  } else if (header->separator == SEPARATOR_SPACES && !is_time_of_day(text) && !strchr(text, ':') &&
             is_time_of_day(records_get_cell(table->records, cell + 1))) {
    day = text;
    text = records_get_cell(table->records, cell + 1);
  }
  char joined[200];
  if (day) snprintf(joined, sizeof joined, "%.90s %.90s", day, text);
  return cell_parse_date(day ? joined : text, table->schema.spec.options.date_format, table->location,
                         &table->date_cache, date);
}

static double convert_date(Table *table, CellDate date, const char *text) {
  TableSchema *schema = &table->schema;
  if (!schema->time_kind) schema->epoch_s = date.whole_s;
  set_time_kind(table, date.has_day ? TIMES_DATES : TIMES_OF_DAY, text);
  if (!date.has_day && !table->is_resumed && date.whole_s < table->last_time_of_day_s - HALF_A_DAY_S)
    raise_input_error(table->location,
                      "the time of day goes back, perhaps past midnight; write the date with each time");
  table->last_time_of_day_s = date.whole_s;
  return date.whole_s - schema->epoch_s + date.fraction_s;
}

static inline double convert_number(Table *table, int32_t index, const CellNumber *number, Unit unit) {
  const Column *column = &table->schema.spec.columns[index];
  if (*number->unit && !column_accepts_unit(column, unit))
    unit = unit_read(table->location, column->key, number->unit, column->dimension);
  if (!*number->unit && !table->schema.header.has_unit[index])
    raise_input_error(table->location,
                      "the %s has no unit; put one in the header, in brackets, or give `%s_unit` (as in %s)",
                      column->key, column->key, get_dimension_example(column->dimension));
  double value = unit_apply(unit, resolve_number(table, number, column->key));
  if (!(fabs(value) < MAX_VALUE))
    raise_input_error(table->location, "the %s, %g, is too large; check its unit", column->key, value);
  table->dimensions[index] = unit.dimension;
  return value;
}

static inline double read_value(Table *table, int32_t index) {
  const TableSchema *schema = &table->schema;
  const Column *column = &schema->spec.columns[index];
  const char *text = records_get_cell(table->records, schema->header.cells[index]);
  if (cell_is_missing(text)) return NAN;
  bool is_time = column->type == COLUMN_TIME;
  const char *date_format = is_time ? schema->spec.options.date_format : nullptr;
  CellDate date;
  bool expects_date = is_time && (date_format || schema->time_kind > TIMES_NUMBERS);
  if (expects_date && parse_date(table, schema->header.cells[index], &date)) return convert_date(table, date, text);
  if (date_format)
    raise_input_error(table->location, "'%.40s' does not fit `date_format`, which is '%s'; make them agree", text,
                      date_format);
  CellNumber number;
  Unit unit = schema->header.units[index];
  if (cell_parse_number(text, &number) && (!*number.unit || unit_find(number.unit, &unit))) {
    if (is_time) set_time_kind(table, TIMES_NUMBERS, text);
    return convert_number(table, index, &number, unit);
  }
  if (is_time && parse_date(table, schema->header.cells[index], &date)) return convert_date(table, date, text);
  raise_input_error(table->location,
                    "the %s '%.40s' is not a number%s; write one, with any unit in the header, or remove the row",
                    column->key, text, is_time ? " or a date such as 2024-03-31 14:05:00" : "");
}

// Rows

static bool passes_filter(Table *table, const RowFilter *filter, int32_t cell) {
  const char *text = records_get_cell(table->records, cell);
  if (!row_filter_uses_numbers(filter) || cell_is_missing(text)) return row_filter_matches(filter, text, NAN);
  CellNumber number;
  CellDate date;
  if (filter->is_date_range && parse_date(table, cell, &date))
    return row_filter_matches(filter, text, date.whole_s + date.fraction_s);
  if (!filter->is_date_range && cell_parse_number(text, &number) && !*number.unit)
    return row_filter_matches(filter, text, resolve_number(table, &number, filter->column));
  if (filter->is_range)
    raise_input_error(table->location, "`where` has a range for %.60s, but '%.40s' is not a %s; correct one of them",
                      filter->column, text, filter->is_date_range ? "date" : "plain number");
  return row_filter_matches(filter, text, NAN);
}

static bool passes_filters(Table *table) {
  const TableOptions *options = &table->schema.spec.options;
  for (int32_t i = 0; i < options->filter_count; i++)
    if (!passes_filter(table, &options->filters[i], table->schema.header.filter_cells[i])) return false;
  return true;
}

static bool is_row_of_units(const Table *table) {
  bool has_unit = false;
  for (int32_t column = 0; column < table->schema.spec.column_count; column++) {
    const char *text = records_get_cell(table->records, table->schema.header.cells[column]);
    if (cell_is_missing(text)) continue;
    text += strspn(text, "([");
    char name[40];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, ")]"), text);
    Unit unit;
    if (!unit_find(name, &unit)) return false;
    has_unit = true;
  }
  return has_unit;
}

static void check_row_shape(Table *table) {
  const TableHeader *header = &table->schema.header;
  const RecordReader *records = table->records;
  if (header->separator == SEPARATOR_JSON) {
    while (table->checked_key_count < records->json_keys.starts.count)
      table_header_check_late_key(header, &table->schema.spec,
                                  string_table_get(&records->json_keys, table->checked_key_count++), table->location);
    return;
  }
  for (int32_t cell = header->cell_count; cell < records->cells.count; cell++)
    if (*records->cells.items[cell])
      raise_input_error(table->location,
                        "this row has more cells than the %d of line %d; put quotes around values that contain '%c'",
                        header->cell_count, header->location.line, header->separator);
  if (!table->row_count && is_row_of_units(table))
    raise_input_error(table->location, "this is a row of units; move each into the header, as in `time (s)`");
  const char *first_cell = records->cells.items[0];
  if ((*first_cell | 0x20) == 't' && !strcasecmp(first_cell, "total"))
    raise_input_error(table->location, "this is a row of totals; remove it");
  if (records->cells.count >= table->min_cell_count) return;
  if (!records->input->is_line_terminated)
    raise_input_error(table->location,
                      "the last row has %d of %d cells and no line break, so the file may be truncated; copy it again, "
                      "or end the row with a line break",
                      records->cells.count, header->cell_count);
  table->min_cell_count = records->cells.count;
}

// A line that starts with `# ` is data if its first cell may be text and the rest is a full row.
static bool is_data_after_hash(const Table *table, const char *line) {
  const TableSchema *schema = &table->schema;
  if (schema->header.separator == SEPARATOR_SPACES || schema->header.separator == SEPARATOR_JSON) return false;
  records_split_line(table->records, line);
  bool has_number = false;
  for (int32_t i = 0; i < schema->spec.column_count; i++) {
    int32_t cell = schema->header.cells[i];
    if (schema->spec.columns[i].type == COLUMN_STRING || cell < 0) continue;
    if (!cell) return false;
    CellNumber number;
    has_number |= cell_parse_number(records_get_cell(table->records, cell), &number);
  }
  return has_number && table->records->cells.count == schema->header.cell_count;
}

static bool is_comment(const Table *table, const char *line) {
  const TableSchema *schema = &table->schema;
  if (*line == schema->spec.comment_prefix) return true;
  if (*line != '#') return false;
  return schema->header.separator == SEPARATOR_SPACES || !line[1] ||
         (line[1] == ' ' && !is_data_after_hash(table, line));
}

// Reads the next record that is neither empty nor a comment.
static bool read_record(Table *table) {
  RecordReader *records = table->records;
  for (;;) {
    table->row_position = input_get_position(records->input);
    const char *line = input_read_line(records->input);
    if (!line) return false;
    table->location.line = records->location.line = records->input->location.line;
    while (*line == ' ' || *line == '\t') line++;
    if (!*line || is_comment(table, line)) continue;
    records_split_input(records);
    for (int32_t cell = 0; cell < records->cells.count; cell++)
      if (*records->cells.items[cell]) return true;
  }
}

static void check_has_rows(const Table *table) {
  const TableSchema *schema = &table->schema;
  if (table->row_count || table->is_resumed) return;
  if (table->filtered_count)
    raise_input_error(schema->spec.options.filters->location,
                      "where: none of the %lld rows of %.200s matches; correct it", (long long)table->filtered_count,
                      schema->spec.path);
  raise_input_error(schema->header.location, "no rows follow the header; add at least one");
}

bool table_read_row(Table *table) {
  const TableSpec *spec = &table->schema.spec;
  for (;; table->filtered_count++) {
    if (!read_record(table)) {
      check_has_rows(table);
      return false;
    }
    if (!table->is_resumed) check_row_shape(table);
    if (passes_filters(table)) break;
  }
  if (++table->row_count > MAX_TABLE_ROWS)
    raise_input_error(table->location, "the table has more than %d rows, which is the limit; select some with `where`",
                      MAX_TABLE_ROWS);
  for (int32_t i = 0; i < spec->column_count; i++)
    if (table_has_column(table, i) && spec->columns[i].type != COLUMN_STRING) table->values[i] = read_value(table, i);
  return true;
}

[[noreturn]] static void raise_missing_value_error(const Table *table, int32_t column) {
  raise_input_error(table->location, "this row has no %s; fill it in, or remove the row",
                    table->schema.spec.columns[column].key);
}

const char *table_require_string(const Table *table, int32_t column) {
  const char *text = records_get_cell(table->records, table->schema.header.cells[column]);
  if (cell_is_missing(text)) raise_missing_value_error(table, column);
  return text;
}

double table_require_value(const Table *table, int32_t column) {
  if (isnan(table->values[column])) raise_missing_value_error(table, column);
  return table->values[column];
}

double table_get_amount(const Table *table, int32_t column) {
  if (table->values[column] < 0)
    raise_input_error(table->location, "the %s is negative (%.40s); write 0 or more",
                      table->schema.spec.columns[column].key,
                      records_get_cell(table->records, table->schema.header.cells[column]));
  return table->values[column];
}

const char *table_describe_columns(Arena *arena, const Table *table) {
  constexpr int MAX_LISTED_COLUMNS = 30;
  const TableSchema *schema = &table->schema;
  Arena *scratch = table->records->input->arena;
  const char *read_list = "", *ignored_list = "";
  int ignored_count = 0;
  for (int32_t cell = 0; cell < schema->header.cell_count; cell++) {
    const char *name = schema->header.names[cell];
    int32_t column = table_header_find_reader(&schema->header, &schema->spec, cell);
    bool has_key = column >= 0 && column < schema->spec.column_count;
    if (column >= 0)
      read_list = arena_printf(scratch, "%s%s'%.60s'%s%s", read_list, *read_list ? ", " : "", name,
                               has_key ? " as " : "", has_key ? schema->spec.columns[column].key : "");
    else if (*name && ++ignored_count <= MAX_LISTED_COLUMNS)
      ignored_list = arena_printf(scratch, "%s%s'%.60s'", ignored_list, *ignored_list ? ", " : "; ignores ", name);
  }
  if (ignored_count > MAX_LISTED_COLUMNS)
    ignored_list = arena_printf(scratch, "%s and %d more", ignored_list, ignored_count - MAX_LISTED_COLUMNS);
  return arena_printf(arena, "reads %s%s", read_list, ignored_list);
}
