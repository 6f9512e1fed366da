// Text in aligned columns, for a terminal.
#pragma once

#include "sim/core/arena.h"

#include <stdio.h>

typedef struct Table Table;

// The first `key_columns` columns identify a row.
Table *table_create(Arena *arena, int column_count, int key_columns);
// Copies `string` into the next cell, row by row. The first row is the heading. Control characters become spaces.
void table_add_string(Table *table, const char *string);
// As table_add_string, and right-aligns the column.
void table_add_number(Table *table, const char *string);

// Columns that do not fit in `width` are printed in further blocks, which repeat the key columns.
void table_print(const Table *table, FILE *out, int width);
