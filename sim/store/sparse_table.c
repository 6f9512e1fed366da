#include "sim/store/sparse_table.h"

#include <assert.h>
#include <string.h>

SparseTable sparse_table_create(Arena *arena, Spool *spool, const SparseSchema *schema) {
  assert(schema->column_count <= SPOOL_MAX_NUMBERS);
  SparseTable table = {.schema = schema, .arena = arena, .spool = spool, .used_count = 1};
  for (int i = 0; i < schema->column_count; i++) table.order[i] = i;
  return table;
}

// Compares bits, so that NaN equals NaN.
static bool has_default(const SparseSchema *schema, const double *numbers, int column) {
  uint64_t bits = 0, default_bits = 0;
  memcpy(&bits, &numbers[column], sizeof bits);
  memcpy(&default_bits, &schema->defaults[column], sizeof default_bits);
  return bits == default_bits;
}

[[gnu::cold]] static void create_shapes(SparseTable *table) {
  const SparseSchema *schema = table->schema;
  const char *columns = schema->columns[0];
  for (int i = 1; i < table->used_count; i++)
    columns = arena_printf(table->arena, "%s, %s", columns, schema->columns[table->order[i]]);
  RowShape *shapes = NEW(table->arena, RowShape, 2);
  shapes[0] = shapes[1] = (RowShape){schema->table, table->has_string ? schema->string_column : nullptr, columns};
  table->shapes = shapes;
}

void sparse_table_add_row(SparseTable *table, const double *numbers, const char *string, bool is_deferred) {
  const SparseSchema *schema = table->schema;
  for (int i = table->used_count, count = schema->column_count; i < count; i++) {
    uint8_t column = table->order[i];
    if (has_default(schema, numbers, column)) continue;
    table->order[i] = table->order[table->used_count];
    table->order[table->used_count++] = column;
    table->shapes = nullptr;
  }
  if (string && !table->has_string) {
    table->has_string = true;
    table->shapes = nullptr;
  }
  if (!table->shapes) create_shapes(table);
  double used[SPOOL_MAX_NUMBERS];
  for (int i = 0; i < table->used_count; i++) used[i] = numbers[table->order[i]];
  spool_add_row(table->spool, &table->shapes[is_deferred], &string, table->has_string, used, table->used_count);
}
