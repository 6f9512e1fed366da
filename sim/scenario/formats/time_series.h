// A piecewise constant quantity from a table, such as a link rate or an arrival rate.
#pragma once

#include "sim/scenario/formats/time_range.h"
#include "sim/scenario/scenario.h"

typedef struct {
  TableOptions table;
  ColumnOptions time, value;
  bool repeats;
  enum { SERIES_TABLE, SERIES_MAHIMAHI } format;
} SeriesOptions;

typedef struct {
  double time_s, value;
} SeriesSample;

// A series in the file's own times.
typedef struct {
  const SeriesSample *points; // at least one; times ascend strictly
  int32_t count;
  double end_s; // where the last value ends, if the series repeats
  TimeRange times;
  const char *description; // of its rows and columns
} SeriesFile;

// `column` describes the values; its `options` are ignored. Negative values are an input error.
SeriesFile series_file_read(Arena *arena, const char *path, const SeriesOptions *options, const Column *column);

// Returns the series from the file time `origin_s` on. The value in effect at that time starts at 0.
TimeSeries series_file_align(Arena *arena, const SeriesFile *file, double origin_s, bool repeats);

// The time column of any table.
Column create_time_column(ColumnOptions options);
