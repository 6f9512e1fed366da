#include "sim/scenario/formats/row_filter.h"

#include "sim/scenario/scenario_limits.h"
#include "sim/scenario/units.h"

#include <math.h>
#include <stdlib.h>

// Truncates `text` to one byte more than any value of a scenario has.
static const char *fold_case(const char *text, char folded[MAX_STRING_BYTES + 2]) {
  int length = 0;
  for (; *text && length <= MAX_STRING_BYTES; text++)
    folded[length++] = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
  folded[length] = 0;
  return folded;
}

void row_filter_add_value(Arena *arena, RowFilter *filter, const char *value) {
  char folded[MAX_STRING_BYTES + 2];
  string_table_add(arena, &filter->strings, fold_case(value, folded));
  double number = 0;
  const char *rest = number_scan(value, &number);
  // Longer identifiers lose digits in a double, so they match as strings only.
  if (!rest || *rest || fabs(number) >= 0x1p53) return;
  LIST_PUSH(arena, filter->numbers, number);
  double *slot = filter->numbers.items + filter->numbers.count - 1;
  for (; slot > filter->numbers.items && slot[-1] > number; slot--) *slot = slot[-1];
  *slot = number;
}

static double parse_bound(RowFilter *filter, const char *text, const char *date_format) {
  double number = 0;
  const char *rest = number_scan(text, &number);
  if (rest && !*rest) return number;
  CellDate date;
  if (!(date_format && cell_parse_date(text, date_format, filter->location, nullptr, &date)) &&
      !cell_parse_date(text, nullptr, filter->location, nullptr, &date))
    raise_input_error(filter->location,
                      "where: the bound '%.60s' is not a date or a plain number; write it in the column's unit", text);
  filter->is_date_range = true;
  return date.whole_s + date.fraction_s;
}

void row_filter_set_range(RowFilter *filter, const char *min, const char *max, const char *date_format) {
  filter->is_range = true;
  filter->min = min ? parse_bound(filter, min, date_format) : -INFINITY;
  filter->max = max ? parse_bound(filter, max, date_format) : INFINITY;
  if (filter->min > filter->max)
    raise_input_error(filter->location, "where: min (%.60s) is above max (%.60s); swap them", min, max);
}

static int compare_numbers(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

bool row_filter_matches(const RowFilter *filter, const char *cell, double number) {
  if (filter->is_range) return number >= filter->min && number <= filter->max;
  char folded[MAX_STRING_BYTES + 2];
  return string_table_find(&filter->strings, fold_case(cell, folded)) >= 0 ||
         (filter->numbers.count && !isnan(number) &&
          bsearch(&number, filter->numbers.items, filter->numbers.count, sizeof number, compare_numbers));
}
