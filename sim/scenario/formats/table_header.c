#include "sim/scenario/formats/table_header.h"

#include "sim/scenario/formats/column_names.h"

#include <string.h>

constexpr int MAX_TITLE_LINES = 100;

// In order of preference. A single column takes the first, so that a comma in it is a decimal mark.
static const char SEPARATORS[] = {';', '\t', '|', ',', SEPARATOR_SPACES, 0};

typedef struct {
  const char *text;
  InputPosition start, end;
} Line;

typedef struct {
  Arena *arena;
  RecordReader *records;
  const TableSpec *spec;
  Line lines[MAX_TITLE_LINES + 1]; // the first ones that are not blank
  int32_t line_count;
  TableHeader header;
} HeaderSearch;

static void load_first_lines(HeaderSearch *search, Arena *scratch) {
  Input *input = search->records->input;
  InputPosition start = input_get_position(input);
  while (search->line_count < COUNT_OF(search->lines) && start.offset < MAX_TOKEN_BYTES && input_read_line(input)) {
    InputPosition end = input_get_position(input);
    const char *text = input->text + strspn(input->text, " \t");
    if (*text && *text != search->spec->comment_prefix)
      search->lines[search->line_count++] = (Line){arena_copy_string(scratch, input->text), start, end};
    start = end;
  }
}

static int32_t split_line(const HeaderSearch *search, const Line *line, char separator) {
  search->records->separator = separator;
  search->records->location.line = line->start.line + 1;
  records_split_line(search->records, line->text);
  return search->records->cells.count;
}

// Between spaces, a leading # is not a cell, and a unit in brackets belongs to the name before it.
static int32_t split_header_line(const HeaderSearch *search, const Line *line, char separator) {
  RecordReader *records = search->records;
  int32_t count = split_line(search, line, separator);
  if (separator != SEPARATOR_SPACES) return count;
  records->cells.count = 0;
  for (int32_t i = 0; i < count; i++) {
    const char *cell = records->cells.items[i], **end = &records->cells.items[records->cells.count];
    if (records->cells.count && (*cell == '(' || *cell == '['))
      end[-1] = arena_printf(records->input->arena, "%.100s %.40s", end[-1], cell);
    else if (i || strcmp(cell, "#") != 0)
      records->cells.items[records->cells.count++] = cell;
  }
  return records->cells.count;
}

static void set_names(HeaderSearch *search, const char *const *names, int32_t count) {
  search->header.names = NEW(search->arena, const char *, count);
  search->header.cell_count = count;
  for (int32_t i = 0; i < count; i++)
    search->header.names[i] =
        names ? arena_copy_string(search->arena, names[i]) : arena_printf(search->arena, "%d", i + 1);
}

static void set_header_line(HeaderSearch *search, const Line *line, char separator) {
  int32_t count = split_header_line(search, line, separator);
  set_names(search, search->records->cells.items, count);
  search->header.separator = separator;
  search->header.location.line = line->start.line + 1;
  input_seek(search->records->input, line->end);
}

static void set_first_row(HeaderSearch *search, const Line *line, char separator) {
  search->header.separator = separator;
  search->header.location.line = line->start.line + 1;
  input_seek(search->records->input, line->start);
}

// Sets `*index` to the best cell, and `*tied_index` to an equally good one; each is -1 if there is none.
static ColumnMatch match_cells(const Column *column, const char *const *cells, int32_t count, int32_t *index,
                               int32_t *tied_index) {
  ColumnMatch best = {0};
  *index = *tied_index = -1;
  for (int32_t cell = 0; cell < count; cell++) {
    ColumnMatch match = column_match_cell(column, cells[cell]);
    if (match.quality && match.quality == best.quality) *tied_index = cell;
    if (match.quality <= best.quality) continue;
    best = match;
    *index = cell;
    *tied_index = -1;
  }
  return best;
}

// Prose has spaces too, so they separate a header's cells only if the next line is a row of the same width.
static bool may_be_space_separated(const HeaderSearch *search, const Line *line) {
  if (line + 1 == search->lines + search->line_count || strpbrk(line->text, ";|,") ||
      !strpbrk(line[1].text, "0123456789"))
    return false;
  int32_t row_width = split_line(search, line + 1, SEPARATOR_SPACES);
  return row_width > 1 && row_width == split_header_line(search, line, SEPARATOR_SPACES);
}

// The number of valid matches has most weight, then that of matches with an invalid unit, then the width.
static int64_t score_header_line(const HeaderSearch *search, const Line *line, char separator) {
  if (separator == SEPARATOR_SPACES && !may_be_space_separated(search, line)) return -1;
  int32_t count = split_header_line(search, line, separator);
  int64_t score = separator == SEPARATOR_SPACES ? 0 : count;
  for (int32_t column = 0; column < search->spec->column_count; column++) {
    int32_t index = 0, tied_index = 0;
    ColumnMatch match =
        match_cells(&search->spec->columns[column], search->records->cells.items, count, &index, &tied_index);
    if (match.quality) score += INT64_C(1) << (match.quality == MATCH_INVALID_UNIT ? 20 : 30 - match.has_trailing_text);
  }
  return score;
}

static void find_header_by_names(HeaderSearch *search) {
  int64_t best_score = -1;
  const Line *best_line = search->lines;
  char best_separator = *SEPARATORS;
  for (const Line *line = search->lines; line < search->lines + search->line_count; line++)
    for (const char *separator = SEPARATORS; *separator; separator++) {
      int64_t score = score_header_line(search, line, *separator);
      if (score <= best_score) continue;
      best_score = score;
      best_line = line;
      best_separator = *separator;
    }
  set_header_line(search, best_line, best_separator);
}

// Counts the numbered columns that hold a number or a date.
static int count_numeric_cells(const HeaderSearch *search) {
  int count = 0;
  for (const Column *column = search->spec->columns; column < search->spec->columns + search->spec->column_count;
       column++) {
    const char *text = records_get_cell(search->records, parse_column_number(column->options.name));
    CellNumber number;
    CellDate date;
    Unit unit;
    if (column->type == COLUMN_STRING || !*text) continue;
    count += (cell_parse_number(text, &number) && unit_find(number.unit, &unit)) ||
             (column->type == COLUMN_TIME &&
              cell_parse_date(text, search->spec->options.date_format, search->records->location, nullptr, &date));
  }
  return count;
}

// Returns 0 if `line` is not a row of data under `separator`; otherwise higher is more likely.
static int score_data_line(const HeaderSearch *search, const Line *line, char separator) {
  if (!strncmp(line->text, "# ", 2)) return 0;
  if (separator == ',' && search->spec->options.decimal == DECIMAL_COMMA && !strchr(line->text, '"')) return 0;
  int32_t width = split_line(search, line, separator);
  int numeric_count = count_numeric_cells(search);
  return numeric_count ? 2 * numeric_count + (width > 1) : 0;
}

// The most complete row determines the separator. The header is the line before the first row, if it is as wide.
static void find_header_by_numbers(HeaderSearch *search) {
  int best_score = 0;
  char best_separator = 0;
  const Line *row = search->lines;
  for (const Line *line = search->lines; line < search->lines + search->line_count; line++)
    for (const char *separator = SEPARATORS; *separator; separator++) {
      int score = score_data_line(search, line, *separator);
      if (score <= best_score) continue;
      best_score = score;
      best_separator = *separator;
    }
  if (!best_score)
    raise_input_error((InputLocation){search->spec->path, row->start.line + 1},
                      "none of the first %d lines has a number or a date in the numbered columns; count them from 1",
                      search->line_count);
  while (row + 1 < search->lines + search->line_count && !score_data_line(search, row, best_separator)) row++;
  int32_t width = split_line(search, row, best_separator);
  if (row > search->lines && split_header_line(search, row - 1, best_separator) == width) {
    set_header_line(search, row - 1, best_separator);
  } else {
    set_names(search, nullptr, width);
    set_first_row(search, row, best_separator);
  }
}

static bool are_required_columns_numbered(const TableSpec *spec) {
  unsigned numbered_set = 0;
  for (int32_t i = 0; i < spec->column_count; i++)
    if (parse_column_number(spec->columns[i].options.name) >= 0) numbered_set |= 1U << i;
  for (const unsigned *set = spec->required_sets; *set; set++)
    if ((*set & numbered_set) == *set) return true;
  return false;
}

static void find_json_keys(HeaderSearch *search) {
  RecordReader *records = search->records;
  for (const Line *line = search->lines; line < search->lines + search->line_count; line++) {
    records->location.line = line->start.line + 1;
    if (strncmp(line->text, "# ", 2) != 0) records_parse_json(records, line->text);
  }
  int32_t count = records->json_keys.starts.count;
  const char **names = NEW(records->input->arena, const char *, count);
  for (int32_t i = 0; i < count; i++) names[i] = string_table_get(&records->json_keys, i);
  set_names(search, names, count);
  set_first_row(search, search->lines, SEPARATOR_JSON);
}

// The first line with a cell for each field is the header or the first row.
static void use_field_names(HeaderSearch *search) {
  const TableSpec *spec = search->spec;
  int32_t count = 1;
  while (spec->field_names[count]) count++;
  set_names(search, spec->field_names, count);
  for (const Line *line = search->lines; line < search->lines + search->line_count; line++) {
    if (strcasestr(line->text, spec->field_names[0])) {
      find_header_by_names(search);
      return;
    }
    for (const char *separator = SEPARATORS; *separator; separator++) {
      if (split_line(search, line, *separator) != count) continue;
      set_first_row(search, line, *separator);
      return;
    }
  }
  set_first_row(search, search->lines, spec->separator);
}

static bool is_json_lines(const HeaderSearch *search) {
  const Line *line = search->lines, *last = line + search->line_count - 1;
  while (line < last && !strncmp(line->text, "# ", 2)) line++;
  const char *text = line->text + strspn(line->text, " \t"), *rest = text + 1 + strspn(text + 1, " \t");
  if (*text == '[' && (*rest == '{' || !*rest))
    raise_input_error((InputLocation){search->spec->path, line->start.line + 1},
                      "this is a JSON array; write JSON Lines, with one object on each line");
  return *text == '{';
}

static const char *list_names(const HeaderSearch *search) {
  const char *list = "";
  for (int32_t cell = 0; cell < search->header.cell_count && strlen(list) < 400; cell++)
    list = arena_printf(search->records->input->arena, "%s%s%.40s", list, cell ? ", " : "", search->header.names[cell]);
  return list;
}

[[noreturn]] static void raise_missing_column_error(const HeaderSearch *search, const Column *column) {
  raise_input_error(search->header.location,
                    "no column is named '%.100s' (this row has: %s); add a header with that name, or give the "
                    "column's name or number with `%s_column`",
                    column->options.name ? column->options.name : column->names[0], list_names(search), column->key);
}

// The file and the scenario may both give a unit, if they agree.
static void resolve_unit(HeaderSearch *search, int32_t index, const char *header_unit) {
  const Column *column = &search->spec->columns[index];
  TableHeader *header = &search->header;
  const char *option = column->options.unit;
  Unit *unit = &header->units[index];
  char key[40];
  snprintf(key, sizeof key, "%s_unit", column->key);
  if (option && !(unit_find_scaled(option, unit) && column_accepts_unit(column, *unit)))
    *unit = unit_read_scaled(search->spec->options.location, key, option, column->dimension);
  header->has_unit[index] = header->has_explicit_unit[index] = option || *header_unit;
  if (!header->has_unit[index]) header->has_unit[index] = column->default_unit && unit_find(column->default_unit, unit);
  Unit stated;
  if (!*header_unit || !unit_find_for(header_unit, column->dimension, &stated)) return;
  if (option && (stated.dimension != unit->dimension || unit_apply(stated, 1) != unit_apply(*unit, 1)))
    raise_input_error(header->location, "the header gives %s in %s, but `%s` says %s; keep one", column->key,
                      header_unit, key, option);
  *unit = stated;
}

static void check_column_number(const HeaderSearch *search, int32_t cell, const char *key) {
  if (cell >= search->header.cell_count)
    raise_input_error(search->header.location, "the %s column is number %d, but this row has %d cells; count from 1",
                      key, cell + 1, search->header.cell_count);
}

static void resolve_column(HeaderSearch *search, int32_t index) {
  const Column *column = &search->spec->columns[index];
  TableHeader *header = &search->header;
  int32_t *cell = &header->cells[index], tied_cell = -1;
  ColumnMatch match = match_cells(column, header->names, header->cell_count, cell, &tied_cell);
  if (parse_column_number(column->options.name) >= 0) {
    *cell = parse_column_number(column->options.name);
    check_column_number(search, *cell, column->key);
    match = column_match_unit_suffix(column, header->names[*cell]);
  }
  if (!match.quality && !is_column_disabled(column) && (column->options.name || column->options.unit))
    raise_missing_column_error(search, column);
  if (!match.quality) return;
  Unit unit;
  if (match.quality == MATCH_INVALID_UNIT && (!column->options.unit || unit_find(match.unit, &unit)))
    raise_input_error(header->location,
                      "column '%.60s' looks like the %s, but '%s' is not a clear unit for %s; write one as in %s, "
                      "or ignore the column with `%s_column: none`",
                      header->names[*cell], column->key, match.unit, get_dimension_name(column->dimension),
                      get_dimension_example(column->dimension), column->key);
  if (tied_cell >= 0)
    raise_input_error(header->location,
                      "columns '%.60s' and '%.60s' could both be the %s; give one's number with `%s_column`",
                      header->names[*cell], header->names[tied_cell], column->key, column->key);
  resolve_unit(search, index, match.unit);
}

static void check_required_columns(const HeaderSearch *search) {
  const TableSpec *spec = search->spec;
  unsigned found_set = 0, closest_set = *spec->required_sets, common_set = ~0U;
  for (int32_t i = 0; i < spec->column_count; i++) found_set |= (unsigned)(search->header.cells[i] >= 0) << i;
  for (const unsigned *set = spec->required_sets; *set; set++) common_set &= *set;
  for (const unsigned *set = spec->required_sets; *set; set++) {
    if ((*set & found_set) == *set) return;
    if (*set & found_set & ~common_set) closest_set = *set;
  }
  raise_missing_column_error(search, &spec->columns[__builtin_ctz(closest_set & ~found_set)]);
}

static int32_t find_named_cell(const TableHeader *header, const char *name, bool allows_unit) {
  for (int32_t cell = 0; cell < header->cell_count; cell++)
    if (is_cell_named(header->names[cell], name, allows_unit)) return cell;
  return -1;
}

static int32_t find_filter_cell(const HeaderSearch *search, const RowFilter *filter) {
  int32_t cell = parse_column_number(filter->column);
  check_column_number(search, cell, "`where`");
  if (cell < 0) cell = find_named_cell(&search->header, filter->column, false);
  if (cell < 0) cell = find_named_cell(&search->header, filter->column, true);
  if (cell < 0)
    raise_input_error(filter->location, "where: %.200s has no column '%.60s'; write one of: %s", search->spec->path,
                      filter->column, list_names(search));
  return cell;
}

int32_t table_header_find_reader(const TableHeader *header, const TableSpec *spec, int32_t cell) {
  bool is_used = false;
  for (int32_t i = 0; i < spec->column_count; i++) {
    if (header->cells[i] == cell) return i;
    is_used |= cell == header->day_cell && spec->columns[i].type == COLUMN_TIME;
  }
  for (int32_t i = 0; i < spec->options.filter_count; i++) is_used |= header->filter_cells[i] == cell;
  return is_used ? spec->column_count : -1;
}

// Returns the absent column that the ignored cell `name` seems to hold, or NULL.
static const Column *find_suggested_column(const TableHeader *header, const TableSpec *spec, const char *name) {
  for (int32_t i = 0; i < spec->column_count; i++) {
    const Column *column = &spec->columns[i];
    if (header->cells[i] < 0 && !is_column_disabled(column) &&
        (column_has_keyword(column, name) || column_match_cell(column, name).quality))
      return column;
  }
  return nullptr;
}

static void check_ignored_cells(const TableHeader *header, const TableSpec *spec) {
  for (int32_t cell = 0; cell < header->cell_count; cell++) {
    const Column *column = find_suggested_column(header, spec, header->names[cell]);
    if (column && table_header_find_reader(header, spec, cell) < 0)
      raise_input_error(header->location,
                        "column '%.60s' may hold the %s, but would be ignored; read it with `%s_column: %.60s`, or "
                        "confirm with `%s_column: none`",
                        header->names[cell], column->key, column->key, header->names[cell], column->key);
  }
}

void table_header_check_late_key(const TableHeader *header, const TableSpec *spec, const char *name,
                                 InputLocation location) {
  const Column *column = find_suggested_column(header, spec, name);
  if (column)
    raise_input_error(location,
                      "the key '%.60s' may hold the %s, but is not in the first %d lines; add it to the first line, "
                      "as null, or ignore it with `%s_column: none`",
                      name, column->key, MAX_TITLE_LINES, column->key);
}

TableHeader table_header_read(Arena *arena, RecordReader *records, const TableSpec *spec) {
  Arena *scratch = arena_create(records->input->arena);
  HeaderSearch search = {.arena = arena, .records = records, .spec = spec, .header.location = {spec->path, 0}};
  records->location.file = spec->path;
  load_first_lines(&search, scratch);
  if (!search.line_count) raise_input_error(search.header.location, "the file has no rows; save or export it again");
  if (spec->field_names)
    use_field_names(&search);
  else if (is_json_lines(&search))
    find_json_keys(&search);
  else if (are_required_columns_numbered(spec))
    find_header_by_numbers(&search);
  else
    find_header_by_names(&search);
  arena_destroy(scratch);

  TableHeader *header = &search.header;
  records->separator = header->separator;
  for (int32_t i = 0; i < spec->column_count; i++) resolve_column(&search, i);
  check_required_columns(&search);
  header->day_cell = find_named_cell(header, "date", false);
  header->filter_cells = NEW(arena, int32_t, spec->options.filter_count);
  for (int32_t i = 0; i < spec->options.filter_count; i++)
    header->filter_cells[i] = find_filter_cell(&search, &spec->options.filters[i]);
  if (!spec->field_names) check_ignored_cells(header, spec);
  return *header;
}
