#include "sim/report/table.h"

#include <assert.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

constexpr int COLUMN_GAP = 2;

typedef struct {
  const char *string;
  int width;
} Cell;

typedef struct {
  int width;
  bool is_numeric;
} Column;

struct Table {
  Arena *arena;
  locale_t utf8; // loaded for the first non-ASCII string
  Column *columns;
  int column_count, key_columns;
  LIST(Cell) cells;
};

Table *table_create(Arena *arena, int column_count, int key_columns) {
  Table *table = NEW(arena, Table, 1);
  *table = (Table){.arena = arena,
                   .columns = NEW(arena, Column, column_count),
                   .column_count = column_count,
                   .key_columns = key_columns};
  return table;
}

static void free_locale(void *locale) {
  freelocale(locale);
}

// Returns the display width of `string`, after replacing control and unprintable characters in place.
static int sanitize_and_measure(Table *table, char *string) {
  bool is_ascii = true;
  for (char *cursor = string; *cursor; cursor++) {
    if ((unsigned char)*cursor < ' ' || *cursor == 0x7f) *cursor = ' ';
    is_ascii &= (unsigned char)*cursor < 0x80;
  }
  if (is_ascii) return (int)strlen(string);
  if (!table->utf8)
    table->utf8 = arena_register_cleanup(table->arena, newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), free_locale);
  locale_t before = uselocale(table->utf8);
  int width = 0;
  for (const char *end = string + strlen(string); string < end;) {
    wchar_t character = 0;
    long size = (long)mbrtowc(&character, string, end - string, &(mbstate_t){0});
    int columns = size > 0 ? wcwidth(character) : -1;
    if (size <= 0) size = 1;
    if (columns < 0) memset(string, '?', size);
    width += columns < 0 ? (int)size : columns;
    string += size;
  }
  uselocale(before);
  return width;
}

void table_add_string(Table *table, const char *string) {
  char *copy = arena_copy_string(table->arena, string);
  Cell cell = {copy, sanitize_and_measure(table, copy)};
  Column *column = &table->columns[table->cells.count % table->column_count];
  if (cell.width > column->width) column->width = cell.width;
  LIST_PUSH(table->arena, table->cells, cell);
}

void table_add_number(Table *table, const char *string) {
  table->columns[table->cells.count % table->column_count].is_numeric = true;
  table_add_string(table, string);
}

// Prints the key columns, then the columns in [first, end). Lines have no trailing spaces.
static void print_block(const Table *table, FILE *out, int first, int end) {
  for (const Cell *row = table->cells.items; row < table->cells.items + table->cells.count;
       row += table->column_count) {
    int pending_spaces = 0;
    for (int i = 0; i < end; i++) {
      if (i >= table->key_columns && i < first) continue;
      int padding = table->columns[i].width - row[i].width, before = table->columns[i].is_numeric ? padding : 0;
      int length = (int)strlen(row[i].string), trimmed_length = length;
      while (trimmed_length && row[i].string[trimmed_length - 1] == ' ') trimmed_length--;
      pending_spaces += before;
      if (trimmed_length) fprintf(out, "%*s%.*s", pending_spaces, "", trimmed_length, row[i].string);
      pending_spaces = (trimmed_length ? 0 : pending_spaces) + length - trimmed_length + padding - before + COLUMN_GAP;
    }
    fputc('\n', out);
  }
}

// Returns the end of the block that starts at column `first` and fits in `available_width`.
static int find_block_end(const Table *table, int first, int available_width) {
  int end = first;
  while (end < table->column_count &&
         ((available_width -= table->columns[end].width + COLUMN_GAP) >= 0 || end == first))
    end++;
  return end;
}

static int count_blocks(const Table *table, int available_width) {
  int blocks = 0;
  for (int first = table->key_columns; first < table->column_count; blocks++)
    first = find_block_end(table, first, available_width);
  return blocks;
}

void table_print(const Table *table, FILE *out, int width) {
  assert(table->cells.count % table->column_count == 0);
  int available_width = width < INT_MAX - COLUMN_GAP ? width + COLUMN_GAP : INT_MAX;
  for (int i = 0; i < table->key_columns; i++) available_width -= table->columns[i].width + COLUMN_GAP;
  // Balance the widths of the blocks.
  for (int blocks = count_blocks(table, available_width);
       blocks > 1 && available_width > 0 && count_blocks(table, available_width - 1) == blocks;)
    available_width--;
  int first = table->key_columns;
  do {
    int end = find_block_end(table, first, available_width);
    if (first > table->key_columns) fputc('\n', out);
    print_block(table, out, first, end);
    first = end;
  } while (first < table->column_count);
}
