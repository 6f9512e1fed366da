// Exposes a spool as an SQLite virtual table, so that one statement inserts all rows of one shape in a block.
#include "sim/store/spool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The table's only cursor. Its columns are the strings, then the numbers.
typedef struct {
  sqlite3_vtab_cursor cursor;
  const char *declaration;
  const SpooledRow *const *next, *const *end;
} SpoolCursor;

// SQLite may disconnect the table after `source` has been freed.
typedef struct {
  sqlite3_vtab base;
  SpoolCursor *source;
} SpoolTable;

static const SpooledRow *get_current_row(const SpoolCursor *source) {
  return *source->next;
}

static const char *get_row_string(const SpooledRow *row, int index) {
  const char *string = (const char *)(row + 1) + row->number_count * sizeof(double);
  while (index--) string += strlen(string) + 1;
  return *string ? string + 1 : nullptr;
}

static int connect_table(sqlite3 *handle, void *context, int, const char *const *, sqlite3_vtab **table, char **) {
  SpoolCursor *source = context;
  int code = sqlite3_declare_vtab(handle, source->declaration);
  SpoolTable *spool_table = code == SQLITE_OK ? malloc(sizeof *spool_table) : nullptr;
  if (!spool_table) return code == SQLITE_OK ? SQLITE_NOMEM : code;
  *spool_table = (SpoolTable){.source = source};
  *table = &spool_table->base;
  return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *, sqlite3_index_info *) {
  return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table) {
  free(table);
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  *cursor = &((SpoolTable *)table)->source->cursor;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *) {
  return SQLITE_OK;
}

static int begin_scan(sqlite3_vtab_cursor *, int, const char *, int, sqlite3_value **) {
  return SQLITE_OK;
}

static int advance_cursor(sqlite3_vtab_cursor *cursor) {
  CONTAINER_OF(cursor, SpoolCursor, cursor)->next++;
  return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *cursor) {
  const SpoolCursor *source = CONTAINER_OF(cursor, SpoolCursor, cursor);
  return source->next == source->end;
}

// SQLite stores integers in fewer bytes than reals, and NaN as NULL.
static void set_number_result(sqlite3_context *result, double number) {
  if (fabs(number) < 0x1p53 && (double)(int64_t)number == number)
    sqlite3_result_int64(result, (int64_t)number);
  else
    sqlite3_result_double(result, number);
}

[[gnu::noinline]] static void set_string_result(sqlite3_context *result, const SpooledRow *row, int index) {
  sqlite3_result_text(result, get_row_string(row, index), -1, SQLITE_STATIC);
}

static int get_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
  const SpooledRow *row = get_current_row(CONTAINER_OF(cursor, SpoolCursor, cursor));
  if (column < SPOOL_MAX_STRINGS)
    set_string_result(result, row, column);
  else
    set_number_result(result, ((const double *)(row + 1))[column - SPOOL_MAX_STRINGS]);
  return SQLITE_OK;
}

static const sqlite3_module module = {.xConnect = connect_table,
                                      .xBestIndex = plan_scan,
                                      .xDisconnect = disconnect_table,
                                      .xOpen = open_cursor,
                                      .xClose = close_cursor,
                                      .xFilter = begin_scan,
                                      .xNext = advance_cursor,
                                      .xEof = is_at_end,
                                      .xColumn = get_column};

// Returns a list such as ", c4, c5, c6".
static const char *format_column_list(Arena *arena, int first, int count) {
  char *list = NEW(arena, char, count * sizeof ", c99" + 1), *end = list;
  for (int i = first; i < first + count; i++) end += strlen(sqlite3_snprintf(sizeof ", c99", end, ", c%d", i));
  return list;
}

static int count_names(const char *names) {
  int count = names != nullptr;
  for (; names && *names; names++) count += *names == ',';
  return count;
}

// OR FAIL avoids a statement journal; an error rolls back the whole transaction anyway.
static const char *format_insert_statement(Arena *arena, const SpooledRow *definition, const char *id_name) {
  const char *strings = get_row_string(definition, 1), *numbers = get_row_string(definition, 2);
  return arena_printf(arena, "INSERT OR FAIL INTO %s (%s, %s%s%s) SELECT ?%s%s FROM spool",
                      get_row_string(definition, 0), id_name, strings ? strings : "", strings ? ", " : "", numbers,
                      format_column_list(arena, 0, count_names(strings)),
                      format_column_list(arena, SPOOL_MAX_STRINGS, count_names(numbers)));
}

static void drop_module(void *handle) {
  sqlite3_create_module(handle, "spool", nullptr, nullptr);
}

// The rows of one shape in the current block.
typedef struct {
  sqlite3_stmt *statement;
  LIST(const SpooledRow *) rows;
  bool is_by_job; // its first number is a job_id
} RowBatch;

static double get_first_number(const SpooledRow *row) {
  return *(const double *)(row + 1);
}

// Jobs end nearly in the order of their ids, and SQLite appends a row faster than it inserts one.
static void add_to_batch(Arena *arena, RowBatch *batch, const SpooledRow *row) {
  constexpr int MAX_DISPLACEMENT = 128;
  LIST_PUSH(arena, batch->rows, row);
  if (!batch->is_by_job) return;
  const SpooledRow **rows = batch->rows.items;
  int32_t index = batch->rows.count - 1, min_index = index > MAX_DISPLACEMENT ? index - MAX_DISPLACEMENT : 0;
  for (; index > min_index && get_first_number(rows[index - 1]) > get_first_number(row); index--)
    rows[index] = rows[index - 1];
  rows[index] = row;
}

// Inserts the largest batch first, so that the others fill the space that it leaves in its pages.
static void insert_batches(Database *database, SpoolCursor *source, RowBatch *batches, int count) {
  for (;;) {
    RowBatch *largest = batches;
    for (RowBatch *batch = batches; batch < batches + count; batch++)
      if (batch->rows.count > largest->rows.count) largest = batch;
    if (!largest->rows.count) return;
    source->next = largest->rows.items;
    source->end = source->next + largest->rows.count;
    largest->rows.count = 0;
    sql_step(database, largest->statement);
    sqlite3_reset(largest->statement);
  }
}

void spool_insert(Arena *parent, Spool *spool, Database *database, const char *id_name, int64_t id) {
  Arena *arena = arena_create(parent);
  SpoolCursor *source = NEW(arena, SpoolCursor, 1);
  if (sqlite3_create_module(database->handle, "spool", &module, source)) database_raise_error(database);
  arena_register_cleanup(arena, database->handle, drop_module);
  source->declaration = arena_printf(arena, "CREATE TABLE x (c0%s)",
                                     format_column_list(arena, 1, SPOOL_MAX_STRINGS + SPOOL_MAX_NUMBERS - 1));

  RowBatch *batches = NEW(arena, RowBatch, SPOOL_MAX_SHAPES);
  int shape_count = 0;
  for (SpoolBlock block; (block = spool_take_block(spool)).size;) {
    for (const char *next = block.bytes; next < block.bytes + block.size;) {
      const SpooledRow *row = (const SpooledRow *)next;
      RowBatch *batch = &batches[row->shape];
      next += row->size;
      if (!row->defines_shape) {
        add_to_batch(arena, batch, row);
        continue;
      }
      batch->statement =
          sql_prepare(arena, database, format_insert_statement(arena, row, id_name), SQL_VALUES(SQL_INT(id)));
      batch->is_by_job = !strncmp(get_row_string(row, 2), "job_id,", strlen("job_id,"));
      shape_count = row->shape + 1;
    }
    insert_batches(database, source, batches, shape_count);
  }
  arena_destroy(arena);
}
