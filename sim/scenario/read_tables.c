// What the keys that name tables share: `where`, time series, and notes about the files for `check` and `run`.
#include "sim/scenario/reading.h"

#include <string.h>

constexpr int32_t MAX_FILTERS = 100;
constexpr int32_t MAX_FILTER_VALUES = 100'000;

static const char *read_filter_value(const Value *value) {
  if (value->kind != VALUE_SCALAR)
    raise_input_error(value->location,
                      "where: write a value, a list of values or {min: ..., max: ...} for each column");
  return value->text;
}

static void read_filter_range(const Value *map, const char *date_format, RowFilter *filter) {
  const Value *min = map_find(map, "min"), *max = map_find(map, "max");
  if (!map->count || map->count != (min != nullptr) + (max != nullptr))
    raise_input_error(map->location, "where: the range of %.60s takes `min`, `max` or both; remove other keys",
                      filter->column);
  row_filter_set_range(filter, min ? read_filter_value(min) : nullptr, max ? read_filter_value(max) : nullptr,
                       date_format);
}

void read_row_filters(Arena *arena, const Value *map, TableOptions *options) {
  const Value *where = map_find(map, "where");
  if (!where) return;
  if (where->kind != VALUE_MAP || where->count > MAX_FILTERS)
    raise_input_error(where->location, "where maps up to %d columns to values; write it as {event: submit}",
                      MAX_FILTERS);
  RowFilter *filters = NEW(arena, RowFilter, where->count);
  for (int32_t entry = 0; entry < where->count; entry++) {
    const Value *value = map_get_value(where, entry);
    RowFilter *filter = &filters[entry];
    *filter =
        (RowFilter){.column = arena_copy_string(arena, map_get_key(where, entry)->text), .location = value->location};
    if (value->count > MAX_FILTER_VALUES)
      raise_input_error(value->location, "where: %.60s has %d values, and the limit is %d; list fewer", filter->column,
                        value->count, MAX_FILTER_VALUES);
    if (value->kind == VALUE_MAP) read_filter_range(value, options->date_format, filter);
    for (int32_t i = 0; value->kind != VALUE_MAP && i < list_get_count(value); i++)
      row_filter_add_value(arena, filter, read_filter_value(list_get_item(value, i)));
  }
  options->filters = filters;
  options->filter_count = where->count;
}

static bool is_listed(const char *const *strings, const char *string) {
  while (*strings && strcmp(*strings, string) != 0) strings++;
  return *strings;
}

void reject_keys_except(const Value *map, const char *const *used_keys, const char *reason) {
  for (int32_t entry = 0; entry < map->count; entry++)
    if (!is_listed(used_keys, map_get_key(map, entry)->text))
      reject_unused_key(map, map_get_key(map, entry)->text, reason);
}

void add_input_note(Reader *reader, const char *path, const char *description) {
  const char *note = arena_printf(reader->arena, "%s: %s", path, description);
  Scenario *scenario = reader->scenario;
  if (string_table_add(reader->scratch, &reader->input_notes, note) == scenario->input_notes.count)
    LIST_PUSH(reader->arena, scenario->input_notes, note);
}

TimeSeries read_time_series(Reader *reader, const Section *section, const Value *map, const Column *column) {
  SeriesOptions options = {.table.location = map->location};
  read_section(reader, section, map, &options);
  if (options.format == SERIES_MAHIMAHI)
    reject_keys_except(map, STRING_LIST("trace", "format", "repeat", "time_origin"), "on a Mahimahi trace");
  const char *path = read_path(reader, "trace", map_find(map, "trace"));
  Arena *cache_arena = reader->cache->arena;
  const void **cache_slot = get_cache_slot(reader, section->name, path, map);
  if (!*cache_slot) {
    read_row_filters(cache_arena, map, &options.table);
    SeriesFile *file = NEW(cache_arena, SeriesFile, 1);
    *file = series_file_read(cache_arena, arena_copy_string(cache_arena, path), &options, column);
    *cache_slot = file;
  }
  const SeriesFile *file = *cache_slot;
  add_input_note(reader, path, file->description);
  double origin_s = shared_clock_get_origin_s(reader->clock, path, &file->times, &options.table);
  cache_slot = get_cache_slot(reader, arena_printf(reader->scratch, "%s from %a", section->name, origin_s), path, map);
  if (!*cache_slot) {
    TimeSeries *series = NEW(cache_arena, TimeSeries, 1);
    *series = series_file_align(cache_arena, file, origin_s, options.repeats);
    *cache_slot = series;
  }
  return *(const TimeSeries *)*cache_slot;
}
