// The scenario keys that configure the file readers.
#pragma once

#include "sim/scenario/formats/time_series.h"

#define STRING_KEY(key, Options, field, text)                                                                          \
  {.name = key, .type = KEY_STRING, .offset = offsetof(Options, field), .help = text}

// The keys KEY_column and KEY_unit, for the ColumnOptions `field`.
#define COLUMN_KEYS(key, Options, field, column_help, unit_help)                                                       \
  STRING_KEY(key "_column", Options, field.name, column_help), STRING_KEY(key "_unit", Options, field.unit, unit_help)

// These fill a TableOptions, which is the first member of every reader's options. read_row_filters reads `where`.
extern const Key TABLE_KEYS[];
extern const Key TIME_KEYS[];

extern const Key WORKFLOW_KEYS[];      // fill a WorkflowOptions
extern const Key ARRIVAL_TRACE_KEYS[]; // fill an ArrivalTraceOptions
extern const Key POSITION_KEYS[];      // fill a PositionOptions, which is the first member of a TrackOptions
extern const Key TRACK_KEYS[];         // fill a TrackOptions
// These fill a SeriesOptions. A series of another quantity combines SERIES_KEYS with COLUMN_KEYS for `value`.
extern const Key SERIES_KEYS[];
extern const Key LINK_RATE_KEYS[];
extern const Key ARRIVAL_RATE_KEYS[];
