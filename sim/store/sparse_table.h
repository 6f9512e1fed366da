// Spools the rows of a wide table without the columns that have had their default in every row so far. SQLite inserts
// a default in a third of the time of a value.
#pragma once

#include "sim/store/spool.h"

// `defaults` are the DEFAULT clauses of the numeric `columns`, with NaN for NULL.
typedef struct {
  const char *table;
  const char *string_column; // NULL if it has none
  const char *const *columns;
  const double *defaults;
  int column_count;
} SparseSchema;

typedef struct {
  const SparseSchema *schema;
  Arena *arena;
  Spool *spool;
  const RowShape *shapes; // two equal ones; see `is_deferred`
  bool has_string;
  int used_count;
  uint8_t order[SPOOL_MAX_NUMBERS]; // indices of the columns; the first `used_count` are spooled
} SparseTable;

// The first column is always spooled.
SparseTable sparse_table_create(Arena *arena, Spool *spool, const SparseSchema *schema);

// `numbers` has every column. If they are a minority, rows with `is_deferred` are inserted after their neighbours.
void sparse_table_add_row(SparseTable *table, const double *numbers, const char *string, bool is_deferred);
