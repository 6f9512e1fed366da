// Matches header cells, such as `Size (kB)`, with columns.
#pragma once

#include "sim/scenario/formats/table.h"

// Qualities above MATCH_INVALID_UNIT are valid matches; higher is better.
enum { MATCH_NONE, MATCH_INVALID_UNIT, MATCH_BEST = 100 };

typedef struct {
  int quality;
  bool has_trailing_text; // after a unit in brackets
  char unit[40];
} ColumnMatch;

// Returns the cell index that the option `name` gives as a number from 1, or -1 if `name` is NULL or not a number.
int32_t parse_column_number(const char *name);
// Whether the scenario sets the column to `none`.
bool is_column_disabled(const Column *column);
bool column_accepts_unit(const Column *column, Unit unit);

ColumnMatch column_match_cell(const Column *column, const char *cell);
// Finds a unit of `column` at the end of `cell`, as in `DL_kbps`.
ColumnMatch column_match_unit_suffix(const Column *column, const char *cell);
// Whether `cell` contains one of the column's keywords as a word.
bool column_has_keyword(const Column *column, const char *cell);
// Whether `cell` is `name`, ignoring case and word separators. With `allows_unit`, text in brackets may follow.
bool is_cell_named(const char *cell, const char *name, bool allows_unit);
