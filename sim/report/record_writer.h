// Streams rows of values as an aligned table, as CSV, or as a JSON array of objects.
#pragma once

#include "sim/core/arena.h"
#include "sim/mecsim.h"

typedef struct RecordWriter RecordWriter;

// `names` must outlive the result.
RecordWriter *record_writer_create(Arena *arena, FILE *out, mecsim_format format, const char *const *names, int count);

// Each function appends the next value, row by row. NULL and NaN are missing values. In CSV, a string that a
// spreadsheet would evaluate as a formula is prefixed with an apostrophe.
void record_write_string(RecordWriter *writer, const char *string);
void record_write_number(RecordWriter *writer, double number);
void record_write_integer(RecordWriter *writer, int64_t integer);

void record_writer_finish(RecordWriter *writer);
