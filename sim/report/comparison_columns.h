// Key columns and number formatting for the comparison tables.
#pragma once

#include "sim/report/comparison.h"
#include "sim/report/table.h"

// Creates a table with the headings of the study (if `shows_study`), the paths, the policy and the workload, if any.
Table *create_comparison_table(Arena *arena, const Comparison *comparison, bool shows_study, int other_columns);
void add_key_cells(Table *table, const Comparison *comparison, bool shows_study, const ComparisonRow *row);

typedef struct {
  const char *unit;
  double factor;
  int decimals;
} ColumnScale;

// Returns a scale that shows the smallest mean of `metric` with three digits. The delay bound shares the scale of the
// mean delay.
ColumnScale choose_column_scale(const Comparison *comparison, Metric metric);
// Returns a heading such as "mean delay (ms)".
const char *format_column_heading(Arena *arena, const char *heading, ColumnScale scale);
// Returns a string such as "12.3" or "inf", or "-" for NaN.
const char *format_column_number(Arena *arena, ColumnScale scale, double value, bool is_signed);
