#include "sim/scenario/formats/time_range.h"

// If all times are at least three years, they are Unix times.
constexpr double MIN_UNIX_TIME_S = 1e8;
// 1989: no episode is this long, so one such time shows that the file has Unix times.
constexpr double CERTAIN_UNIX_TIME_S = 6e8;

void time_range_add(TimeRange *range, double time_s, InputLocation location) {
  bool is_first = !range->min_location.file;
  if (!range->kind) range->kind = TIMES_NUMBERS;
  if (is_first || time_s > range->max_s) range->max_s = time_s;
  if (!is_first && time_s >= range->min_s) return;
  range->min_s = time_s;
  range->min_location = location;
}

double time_range_add_row(TimeRange *range, const Table *table, double time_s) {
  if (!range->kind) *range = (TimeRange){.kind = table->schema.time_kind, .epoch_s = table->schema.epoch_s};
  if (range->kind != table->schema.time_kind)
    raise_input_error(table->location,
                      "the times are not written like those of %.200s; use dates or numbers throughout",
                      range->min_location.file);
  time_s += table->schema.epoch_s - range->epoch_s;
  time_range_add(range, time_s, table->location);
  return time_s;
}

bool time_range_is_dated(const TimeRange *range) {
  return range->kind != TIMES_NUMBERS || range->min_s >= MIN_UNIX_TIME_S;
}

static double parse_origin_s(const TimeRange *range, const TableOptions *options) {
  const char *text = options->time_origin;
  CellDate date;
  if ((options->date_format && cell_parse_date(text, options->date_format, options->location, nullptr, &date)) ||
      cell_parse_date(text, nullptr, options->location, nullptr, &date)) {
    if (date.has_day ? range->kind != TIMES_OF_DAY && range->epoch_s + range->max_s >= MIN_UNIX_TIME_S
                     : range->kind == TIMES_OF_DAY)
      return date.whole_s - range->epoch_s + date.fraction_s;
  } else {
    double origin_s = quantity_read(options->location, "time_origin", text, DIMENSION_TIME);
    if (range->kind == TIMES_NUMBERS || (range->kind == TIMES_DATES && origin_s >= MIN_UNIX_TIME_S))
      return origin_s - range->epoch_s;
  }
  static const char *const EXAMPLES[] = {[TIMES_NUMBERS] = "a time such as 3600 s",
                                         [TIMES_DATES] = "a date such as 2024-03-31 14:05:00",
                                         [TIMES_OF_DAY] = "a time of day such as 14:05:00"};
  raise_input_error(options->location, "time_origin is '%.60s', unlike the times in %.200s; write %s", text,
                    range->min_location.file, EXAMPLES[range->kind]);
}

double time_range_get_origin_s(const TimeRange *range, const TableOptions *options) {
  if (options->time_origin) return parse_origin_s(range, options);
  if (time_range_is_dated(range)) return range->min_s;
  if (range->max_s >= CERTAIN_UNIX_TIME_S)
    raise_input_error(range->min_location,
                      "the time %g s is among Unix times of up to %.0f s, so it may be a missing value; remove the "
                      "row, or give `time_origin`",
                      range->min_s, range->max_s);
  return 0;
}
