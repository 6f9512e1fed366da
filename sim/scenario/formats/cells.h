// Numbers and dates as spreadsheets write them.
#pragma once

#include "sim/core/error.h"

typedef struct {
  double value;
  const char *unit; // the text after it
  char mark;        // its decimal mark, '.' or ',', if it shows one
  // As in 1.234 and 1,234: the mark may instead separate thousands, which gives `thousands_value`.
  bool is_ambiguous;
  double thousands_value;
} CellNumber;

// Accepts either decimal mark, and thousands in groups of three. Returns false if `text` starts with no number.
bool cell_parse_number(const char *text, CellNumber *number);

typedef struct {
  double whole_s, fraction_s; // since 1970, or since midnight
  bool has_day;
} CellDate;

// The day of the previous ISO 8601 date. All zeros is an empty cache.
typedef struct {
  char day[10];
  double midnight_s;
} DateCache;

// `format` is for strptime, or NULL for the usual formats. `cache` may be NULL. Returns false if `text` is no date or
// time of day. Without `format`, an ambiguous order of day, month and year is an input error.
bool cell_parse_date(const char *text, const char *format, InputLocation location, DateCache *cache, CellDate *date);

bool cell_is_placeholder(const char *text);

// Empty, or a placeholder such as `-` or `NA`.
static inline bool cell_is_missing(const char *text) {
  return (*text < '0' || *text > '9') && cell_is_placeholder(text);
}
