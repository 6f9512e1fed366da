// The times that a file covers, and which of them is time 0 of an episode.
#pragma once

#include "sim/scenario/formats/table.h"

// All zeros is an empty range.
typedef struct {
  TimeKind kind;
  double epoch_s;      // the Unix time to which the file's times are relative; 0 for numbers
  double min_s, max_s; // relative to `epoch_s`
  InputLocation min_location;
} TimeRange;

// Adds a time that `table` returned, and returns it relative to `range->epoch_s`.
double time_range_add_row(TimeRange *range, const Table *table, double time_s);
// Adds a plain number of seconds.
void time_range_add(TimeRange *range, double time_s, InputLocation location);

// Whether the times are dates, times of day or Unix times.
bool time_range_is_dated(const TimeRange *range);

// Returns the file time that is time 0: `options->time_origin`, else the earliest if the range is dated, else 0. A
// small number among Unix times is an input error.
double time_range_get_origin_s(const TimeRange *range, const TableOptions *options);
