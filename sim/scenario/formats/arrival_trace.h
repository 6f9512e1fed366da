// Arrival traces. A file is scanned once, which validates it and divides it into blocks of rows. Simulations then read
// it by row index through an ArrivalReader. A long trace in time order stays on disk.
#pragma once

#include "sim/scenario/formats/time_range.h"
#include "sim/scenario/scenario.h"

// To add a quantity, add it here, to TraceRow, to QUANTITY_COLUMNS in arrival_table.c and to ARRIVAL_TRACE_KEYS.
enum { TRACE_TIME, TRACE_DEVICE, TRACE_SIZE, TRACE_WORK, TRACE_RESULT, TRACE_DEADLINE, TRACE_QUANTITY_END };
// These have no default names.
enum { TRACE_SERVICE = TRACE_QUANTITY_END, TRACE_PROMPT_TOKENS, TRACE_OUTPUT_TOKENS, TRACE_COLUMN_COUNT };

typedef enum { TRACE_AUTO, TRACE_TABLE, TRACE_SWF, TRACE_AZURE_FUNCTIONS, TRACE_ALIBABA_BATCH } TraceFormat;

typedef struct {
  TableOptions table;
  TraceFormat format;
  ColumnOptions columns[TRACE_COLUMN_COUNT];
  double reference_speed_hz;
  bool is_time_end;
  enum { DEVICE_IDS_AUTO, DEVICE_IDS_TEXT } device_ids;
  bool is_for_dag;   // the workload has a DAG, so columns of task quantities are errors
  double duration_s; // limits the graphs that are built for TRACE_ALIBABA_BATCH; may be infinite
} ArrivalTraceOptions;

// Consecutive rows. Rows of equal time are never in different blocks.
typedef struct {
  int64_t first_row;
  double start_s;         // at most the time of its first row, and above the times of earlier rows
  InputPosition position; // in a streamed file
} TraceBlock;

typedef struct ArrivalReader ArrivalReader;

// Independent of the workload, so that the points of a sweep share it. Its rows have the file's times, and their
// `source` is an index in `device_ids`.
struct ArrivalTrace {
  const char *path, *description;
  ArrivalTraceOptions options;
  int64_t row_count;
  int64_t unusable_count; // jobs that the file lists without a valid run time; not among the rows
  TimeRange times;
  LIST(TraceBlock) blocks;
  StringTable device_ids; // empty without a device column
  LIST(int32_t) device_id_lines;
  StringTable service_ids; // empty without a service column
  LIST(int32_t) service_id_lines;
  bool has_prompt_tokens, has_output_tokens;
  bool has_row_without_work, has_row_without_size_or_work, has_work_per_bit, has_deadline;
  const Graph *graphs; // that TraceRow.graph indexes
  int32_t graph_count;

  // Writes the rows of a block, sorted by time and then by line.
  void (*load_block)(ArrivalReader *reader, int32_t block, TraceRow *rows, int32_t row_count);
  const void *storage; // for `load_block`
};

// `path` and the strings of `options` must live as long as `arena`.
const ArrivalTrace *arrival_trace_scan(Arena *arena, const char *path, const ArrivalTraceOptions *options);
// Replaces TRACE_AUTO by the format that the extension of `path` implies.
TraceFormat resolve_trace_format(TraceFormat format, const char *path);

// Returns the source of each of the trace's `device_ids`, or NULL if it has none.
const int32_t *arrival_trace_map_sources(Arena *arena, const ArrivalTrace *trace, const Scenario *scenario,
                                         const Workload *workload);

// A cache of one block. It holds no simulation state: a position in a trace is a row index.
struct ArrivalReader {
  Arena *arena;
  const Workload *workload;
  const ArrivalTrace *trace;
  Table *table; // of a streamed file; opened on first use
  int64_t first_row;
  LIST(TraceRow) rows;
};

// `workload->arrivals.trace` must be set, apart from its row range.
ArrivalReader *arrival_reader_create(Arena *arena, const Workload *workload);
// Loads the block of row `index`. Raises a runtime error if a streamed file has changed since it was scanned.
void arrival_reader_load(ArrivalReader *reader, int64_t index);
// Returns the index of the first row whose episode time is at least `time_s`, or the trace's `row_count`.
int64_t arrival_reader_find_row(ArrivalReader *reader, double time_s);

// Rows are ordered by episode time, then by source. The result is valid until the next call on `reader`.
static inline const TraceRow *arrival_reader_get_row(ArrivalReader *reader, int64_t index) {
  if ((uint64_t)(index - reader->first_row) >= (uint64_t)reader->rows.count) arrival_reader_load(reader, index);
  return &reader->rows.items[index - reader->first_row];
}
