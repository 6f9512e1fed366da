// One condition of `where`.
#pragma once

#include "sim/core/string_table.h"
#include "sim/scenario/formats/cells.h"

// All zeros, apart from `column` and `location`, matches nothing.
typedef struct {
  const char *column;   // a name, or a number from 1
  StringTable strings;  // in lower case
  LIST(double) numbers; // those of `strings` that are numbers, ascending
  bool is_range;        // in place of the two lists
  bool is_date_range;   // `min` and `max` are Unix times
  double min, max;      // inclusive
  InputLocation location;
} RowFilter;

// Adds a value that matches as a string in any letter case or, if it is one, as a number.
void row_filter_add_value(Arena *arena, RowFilter *filter, const char *value);
// Each bound is a plain number, a date or NULL. `date_format` is as for cell_parse_date.
void row_filter_set_range(RowFilter *filter, const char *min, const char *max, const char *date_format);

// Whether row_filter_matches may use `number`.
static inline bool row_filter_uses_numbers(const RowFilter *filter) {
  return filter->numbers.count || filter->is_range;
}

// `number` is the cell's value, a Unix time if it is a date, or NaN.
bool row_filter_matches(const RowFilter *filter, const char *cell, double number);
