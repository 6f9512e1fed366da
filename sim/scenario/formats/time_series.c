#include "sim/scenario/formats/time_series.h"

#include "sim/scenario/scenario_limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TIME, VALUE };

typedef struct {
  SeriesSample point;
  int32_t line;
} SeriesRow;

typedef LIST(SeriesSample) PointList;

Column create_time_column(ColumnOptions options) {
  static const char *const NAMES[] = {"time", "timestamp", "arrival", "arrival time", "date time", "date", nullptr};
  return (Column){.key = "time", .names = NAMES, .type = COLUMN_TIME, .dimension = DIMENSION_TIME, .options = options};
}

static int compare_rows(const void *left, const void *right) {
  const SeriesRow *a = left, *b = right;
  if (a->point.time_s != b->point.time_s) return a->point.time_s < b->point.time_s ? -1 : 1;
  return a->line - b->line;
}

static void check_point_count(int32_t count, InputLocation location) {
  if (count == MAX_RESIDENT_ROWS)
    raise_input_error(location, "a series may have at most %d rows; select some with `where`", MAX_RESIDENT_ROWS);
}

static SeriesFile read_table(Arena *arena, Arena *scratch, const TableSpec *spec) {
  SeriesFile file = {0};
  Table *table = table_open(scratch, scratch, spec, nullptr);
  LIST(SeriesRow) rows = {0};
  double sum = 0;
  while (table_read_row(table)) {
    double time_s = time_range_add_row(&file.times, table, table_require_value(table, TIME));
    double value = table_get_amount(table, VALUE);
    if (isnan(value)) continue;
    check_point_count(rows.count, table->location);
    LIST_PUSH(scratch, rows, (SeriesRow){{time_s, value}, table->location.line});
    sum += value;
  }
  if (!rows.count)
    raise_input_error(table->schema.header.location, "every %s is missing; check `%s_column`", spec->columns[VALUE].key,
                      spec->columns[VALUE].key);
  qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
  SeriesSample *points = NEW(arena, SeriesSample, rows.count);
  for (int32_t i = 0; i < rows.count; i++) {
    if (file.count && points[file.count - 1].time_s == rows.items[i].point.time_s) file.count--;
    points[file.count++] = rows.items[i].point;
  }
  file.points = points;
  // The last value lasts for the mean interval.
  double last_s = points[file.count - 1].time_s;
  file.end_s = file.count > 1 ? last_s + (last_s - points->time_s) / (file.count - 1) : last_s;
  file.description = arena_printf(arena, "%lld rows, mean %s; %s", (long long)table->row_count,
                                  quantity_format(sum / rows.count, spec->columns[VALUE].dimension).text,
                                  table_describe_columns(scratch, table));
  return file;
}

static void append_rate(Arena *arena, PointList *points, int64_t start_ms, int64_t end_ms, int64_t packet_count) {
  constexpr double PACKET_BITS = 1500 * 8;
  double rate_bps = (double)packet_count * PACKET_BITS * 1e3 / (double)(end_ms - start_ms);
  if (!points->count || points->items[points->count - 1].value != rate_bps)
    LIST_PUSH(arena, *points, (SeriesSample){(double)start_ms / 1e3, rate_bps});
}

// Each line is the millisecond of one packet's delivery. The packets of one millisecond are spread over the interval
// since the previous, so that each has been delivered at its time. Those at 0 join the first interval.
static SeriesFile read_mahimahi(Arena *arena, Arena *scratch, const char *path, InputLocation location) {
  constexpr int LIMIT_MB = 10'000;
  Input *input = input_open(scratch, path, location, LIMIT_MB);
  PointList points = {0};
  int64_t start_ms = 0, end_ms = 0, packet_count = 0, total_count = 0;
  for (const char *line; (line = input_read_line(input));) {
    line += strspn(line, " \t");
    if (!*line || *line == '#') continue;
    double time_ms = parse_plain_number(input->location, "a line of a Mahimahi trace", line);
    if (time_ms < (double)end_ms || time_ms > 1e15 || time_ms != floor(time_ms))
      raise_input_error(input->location, "the time is %g; write ascending integer milliseconds, here at least %lld",
                        time_ms, (long long)end_ms);
    if (time_ms > (double)end_ms && end_ms > 0) {
      check_point_count(points.count, input->location);
      append_rate(arena, &points, start_ms, end_ms, packet_count);
      start_ms = end_ms;
      packet_count = 0;
    }
    end_ms = (int64_t)time_ms;
    packet_count++;
    total_count++;
  }
  if (!end_ms) raise_input_error(input->location, "a Mahimahi trace must end after 0 ms; add a later time");
  append_rate(arena, &points, start_ms, end_ms, packet_count);
  SeriesFile file = {.points = points.items, .count = points.count, .end_s = (double)end_ms / 1e3};
  time_range_add(&file.times, 0, input->location);
  file.description = arena_printf(arena, "%lld packets in %lld ms", (long long)total_count, (long long)end_ms);
  return file;
}

SeriesFile series_file_read(Arena *arena, const char *path, const SeriesOptions *options, const Column *column) {
  TableSpec spec = {.path = path,
                    .options = options->table,
                    .columns = {[TIME] = create_time_column(options->time), [VALUE] = *column},
                    .column_count = 2,
                    .required_sets = {1U << TIME | 1U << VALUE}};
  spec.columns[VALUE].options = options->value;
  Arena *scratch = arena_create(arena);
  SeriesFile file = options->format == SERIES_MAHIMAHI ? read_mahimahi(arena, scratch, path, options->table.location)
                                                       : read_table(arena, scratch, &spec);
  arena_destroy(scratch);
  return file;
}

TimeSeries series_file_align(Arena *arena, const SeriesFile *file, double origin_s, bool repeats) {
  SeriesPoint *points = NEW(arena, SeriesPoint, file->count);
  TimeSeries series = {.points = points};
  for (int32_t i = 0; i < file->count; i++) {
    double time_s = i ? fmax(0, file->points[i].time_s - origin_s) : 0;
    if (series.count && points[series.count - 1].time_s == time_s) series.count--;
    points[series.count++] = (SeriesPoint){.time_s = time_s, .value = file->points[i].value};
  }
  for (int32_t i = 0; i < series.count; i++) {
    series.max_value = fmax(series.max_value, points[i].value);
    if (i)
      points[i].integral = points[i - 1].integral + points[i - 1].value * (points[i].time_s - points[i - 1].time_s);
  }
  if (repeats && series.count > 1)
    series.period_s = fmax(file->end_s - origin_s, nextafter(points[series.count - 1].time_s, INFINITY));
  return series;
}
