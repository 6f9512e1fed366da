// Arrival traces with one row for each job: tables, and the Standard Workload Format.
#include "sim/scenario/formats/arrival_formats.h"
#include "sim/scenario/formats/time_series.h"
#include "sim/scenario/scenario_limits.h"

#include <math.h>

// A trace of up to this many rows stays in memory, so that short episodes do not parse it again.
constexpr int32_t MAX_CACHED_ROWS = 65'536;

static const char *const DEVICE_NAMES[] = {"device", "device id", "source", nullptr};

static const struct {
  Column column;
  size_t offset; // in TraceRow
  bool is_of_task;
} QUANTITY_COLUMNS[TRACE_QUANTITY_END] = {
    [TRACE_SIZE] = {{.key = "size",
                     .names = STRING_LIST("size", "input size"),
                     .keywords = STRING_LIST("size", "datasize", "filesize", "tasksize", "bytes", "bits"),
                     .dimension = DIMENSION_SIZE},
                    offsetof(TraceRow, size_bits),
                    true},
    [TRACE_WORK] = {{.key = "work",
                     .names = STRING_LIST("work"),
                     .keywords = STRING_LIST("work", "cycles", "cycle", "mcycles", "gcycles", "flop", "flops", "gflop",
                                             "gflops", "instructions", "mi"),
                     .dimension = DIMENSION_WORK,
                     .other_dimensions = 1U << DIMENSION_TIME | 1U << DIMENSION_WORK_PER_BIT},
                    offsetof(TraceRow, work_cycles),
                    true},
    [TRACE_RESULT] = {{.key = "result",
                       .names = STRING_LIST("result size", "output size"),
                       .names_with_unit = STRING_LIST("result"),
                       .dimension = DIMENSION_SIZE},
                      offsetof(TraceRow, result_bits),
                      true},
    [TRACE_DEADLINE] = {{.key = "deadline",
                         .names = STRING_LIST("deadline"),
                         .keywords = STRING_LIST("deadline", "ddl"),
                         .dimension = DIMENSION_TIME},
                        offsetof(TraceRow, deadline_s),
                        false},
};

static const char *const *const SWF_FIELDS =
    STRING_LIST("job_number", "submit_time", "wait_time", "run_time", "processors", "cpu_time", "memory",
                "requested_processors", "requested_time", "requested_memory", "status", "user", "group", "executable",
                "queue", "partition", "preceding_job", "think_time");

typedef struct {
  TableSchema schema;
  ChunkChecksums checksums;
} StreamedFile;

static void apply_swf_layout(TableSpec *spec, bool is_for_dag) {
  spec->field_names = SWF_FIELDS;
  spec->separator = SEPARATOR_SPACES;
  spec->comment_prefix = ';';
  spec->options.decimal = DECIMAL_POINT;
  Column *columns = spec->columns;
  if (!columns[TRACE_TIME].options.name) columns[TRACE_TIME].options.name = "submit_time";
  if (!columns[TRACE_WORK].options.name && !is_for_dag) columns[TRACE_WORK].options.name = "run_time";
  columns[TRACE_TIME].default_unit = columns[TRACE_WORK].default_unit = columns[TRACE_DEADLINE].default_unit = "s";
}

static TableSpec create_table_spec(const ArrivalTrace *trace) {
  const ArrivalTraceOptions *options = &trace->options;
  TableSpec spec = {.path = trace->path,
                    .options = options->table,
                    .columns = {[TRACE_TIME] = create_time_column(options->columns[TRACE_TIME]),
                                [TRACE_DEVICE] = create_device_column(trace, DEVICE_NAMES)},
                    .column_count = TRACE_COLUMN_COUNT,
                    .required_sets = {1U << TRACE_TIME | (unsigned)options->is_time_end << TRACE_WORK}};
  for (int32_t i = TRACE_SIZE; i < TRACE_QUANTITY_END; i++) {
    spec.columns[i] = QUANTITY_COLUMNS[i].column;
    spec.columns[i].options = options->columns[i];
    if (options->is_for_dag && QUANTITY_COLUMNS[i].is_of_task) spec.columns[i].keywords = nullptr;
  }
  spec.columns[TRACE_SERVICE] = create_service_column(trace);
  for (int32_t i = TRACE_PROMPT_TOKENS; i <= TRACE_OUTPUT_TOKENS; i++)
    spec.columns[i] = (Column){.key = i == TRACE_PROMPT_TOKENS ? "prompt_tokens" : "output_tokens",
                               .names = spec.columns[TRACE_SERVICE].names,
                               .default_unit = "",
                               .options = options->columns[i]};
  if (options->format == TRACE_SWF) apply_swf_layout(&spec, options->is_for_dag);
  return spec;
}

static void check_task_columns(const Table *table) {
  for (int32_t i = TRACE_SIZE; i < TRACE_QUANTITY_END; i++)
    if (QUANTITY_COLUMNS[i].is_of_task && table_has_column(table, i))
      raise_input_error(table->schema.header.location,
                        "the %s column is for jobs of one task, but the workload has a DAG; write `%s_column: none`",
                        QUANTITY_COLUMNS[i].column.key, QUANTITY_COLUMNS[i].column.key);
}

// SWF writes -1 for an unknown value. Returns false if the job's submit time or run time is unknown.
static bool clear_unknown_swf_values(Table *table) {
  bool is_usable = !(table->values[TRACE_TIME] < 0) && !(table->values[TRACE_WORK] < 0);
  for (int32_t i = TRACE_SIZE; i < TRACE_QUANTITY_END; i++)
    if (table->values[i] < 0) table->values[i] = NAN;
  return is_usable;
}

static void convert_work(const ArrivalTraceOptions *options, const Table *table, TraceRow *row) {
  Dimension dimension = isnan(row->work_cycles) ? DIMENSION_WORK : table->dimensions[TRACE_WORK];
  if (dimension == DIMENSION_TIME) row->work_cycles *= options->reference_speed_hz;
  if (dimension == DIMENSION_WORK_PER_BIT) {
    row->is_work_per_bit = isnan(row->size_bits);
    if (!row->is_work_per_bit) row->work_cycles *= row->size_bits;
  }
  if (!options->is_time_end) return;
  double work = table_require_value(table, TRACE_WORK);
  if (row->is_work_per_bit) table_require_value(table, TRACE_SIZE);
  row->time_s -= dimension == DIMENSION_TIME ? work : row->work_cycles / options->reference_speed_hz;
}

static int32_t read_token_count(const Table *table, int32_t column) {
  double count = table_require_value(table, column);
  if (!(count >= 0 && count <= MAX_TOKENS) || count != floor(count))
    raise_input_error(table->location, "%s is %g; write an integer from 0 to %d",
                      table->schema.spec.columns[column].key, count, MAX_TOKENS);
  return (int32_t)count;
}

// Reads the next usable row, apart from its `source`. Returns false at the end of the file.
static inline bool read_job(const ArrivalTraceOptions *options, Table *table, TraceRow *row) {
  do {
    if (!table_read_row(table)) return false;
  } while (options->format == TRACE_SWF && !clear_unknown_swf_values(table));
  *row = create_trace_row(table_require_value(table, TRACE_TIME), table->location.line);
  for (int32_t i = TRACE_SIZE; i < TRACE_QUANTITY_END; i++)
    if (table_has_column(table, i)) *(double *)((char *)row + QUANTITY_COLUMNS[i].offset) = table_get_amount(table, i);
  convert_work(options, table, row);
  if (table_has_column(table, TRACE_PROMPT_TOKENS)) row->prompt_tokens = read_token_count(table, TRACE_PROMPT_TOKENS);
  if (table_has_column(table, TRACE_OUTPUT_TOKENS)) row->output_tokens = read_token_count(table, TRACE_OUTPUT_TOKENS);
  return true;
}

typedef struct {
  ArrivalReader *reader;
  InputPosition position;
  TraceRow *rows;
  int32_t row_count;
} BlockRequest;

static void parse_block(void *context) {
  const BlockRequest *request = context;
  ArrivalReader *reader = request->reader;
  const ArrivalTrace *trace = reader->trace;
  const StreamedFile *file = trace->storage;
  if (!reader->table) reader->table = table_resume(reader->arena, &file->schema, &file->checksums);
  Table *table = reader->table;
  table->row_count = 0;
  input_seek(table->records->input, request->position);
  for (TraceRow *row = request->rows; row < request->rows + request->row_count; row++) {
    if (!read_job(&trace->options, table, row)) raise_input_error(table->location, "the file ends early");
    if (table_has_column(table, TRACE_DEVICE))
      row->source = string_table_find(&trace->device_ids, table_require_string(table, TRACE_DEVICE));
    if (row->source < 0) raise_input_error(table->location, "the device id is new");
    if (table_has_column(table, TRACE_SERVICE))
      row->service_id = string_table_find(&trace->service_ids, table_require_string(table, TRACE_SERVICE));
    if (row->service_id < 0) raise_input_error(table->location, "the service is new");
  }
}

// The scan accepted the file, so an input error means that it has changed.
static void load_streamed_block(ArrivalReader *reader, int32_t block, TraceRow *rows, int32_t row_count) {
  BlockRequest request = {reader, reader->trace->blocks.items[block].position, rows, row_count};
  Error error;
  if (error_guard(&error, parse_block, &request)) return;
  reader->table = nullptr;
  if (error.kind != ERROR_INPUT) error_raise(&error);
  raise_runtime_error("the trace %.300s changed while the study was running (%.600s)", reader->trace->path,
                      error.message);
}

static void update_summary(ArrivalTrace *trace, const Table *table, const TraceRow *row) {
  time_range_add_row(&trace->times, table, row->time_s);
  trace->has_row_without_work |= isnan(row->work_cycles);
  trace->has_row_without_size_or_work |= isnan(row->work_cycles) && isnan(row->size_bits);
  trace->has_work_per_bit |= row->is_work_per_bit;
  trace->has_deadline |= !isnan(row->deadline_s);
}

static void append_resident_row(Arena *arena, TraceRowList *rows, const Table *table, const TraceRow *row) {
  if (rows->count == MAX_RESIDENT_ROWS)
    raise_input_error(
        table->location,
        "a trace that is not in time order may have at most %d rows; sort it, or select rows with `where`",
        MAX_RESIDENT_ROWS);
  LIST_PUSH(arena, *rows, *row);
}

// Divides the file into blocks, and keeps its first rows. Returns false at the first row that is out of time order.
static bool index_sorted_rows(Arena *arena, ArrivalTrace *trace, Table *table, TraceRowList *rows) {
  InputPosition position = input_get_position(table->records->input);
  double previous_s = -INFINITY;
  int64_t next_block_row = 0;
  for (TraceRow row; read_job(&trace->options, table, &row); trace->row_count++) {
    if (row.time_s < previous_s) return false;
    row.source = intern_device_id(arena, trace, table, TRACE_DEVICE);
    row.service_id = intern_service_id(arena, trace, table, TRACE_SERVICE);
    update_summary(trace, table, &row);
    if (trace->row_count >= next_block_row && row.time_s > previous_s) {
      LIST_PUSH(arena, trace->blocks, (TraceBlock){trace->row_count, row.time_s, position});
      next_block_row = trace->row_count + MIN_BLOCK_ROWS;
    }
    if (rows->count < MAX_CACHED_ROWS) LIST_PUSH(arena, *rows, row);
    previous_s = row.time_s;
    position = input_get_position(table->records->input);
  }
  return true;
}

static void load_unsorted_rows(Arena *arena, ArrivalTrace *trace, Table *table, TraceRowList *rows) {
  rows->count = 0;
  for (TraceRow row; read_job(&trace->options, table, &row);) {
    row.source = intern_device_id(arena, trace, table, TRACE_DEVICE);
    row.service_id = intern_service_id(arena, trace, table, TRACE_SERVICE);
    update_summary(trace, table, &row);
    append_resident_row(arena, rows, table, &row);
  }
  sort_trace_rows(rows->items, rows->count);
  trace->row_count = rows->count;
}

void scan_arrival_table(Arena *arena, Arena *scratch, ArrivalTrace *trace) {
  StreamedFile *file = NEW(arena, StreamedFile, 1);
  file->checksums.arena = arena;
  TableSpec spec = create_table_spec(trace);
  Table *table = table_open(scratch, arena, &spec, &file->checksums);
  if (trace->options.is_for_dag) check_task_columns(table);
  trace->has_prompt_tokens = table_has_column(table, TRACE_PROMPT_TOKENS);
  trace->has_output_tokens = table_has_column(table, TRACE_OUTPUT_TOKENS);
  TraceRowList rows = {0};
  if (!index_sorted_rows(arena, trace, table, &rows)) {
    table = table_open(scratch, scratch, &spec, &file->checksums);
    load_unsorted_rows(arena, trace, table, &rows);
  }
  bool is_resident = rows.count == trace->row_count;
  trace->unusable_count = table->row_count - trace->row_count;
  trace->description =
      arena_printf(arena, "%lld row%s%s; %s", (long long)table->row_count, table->row_count == 1 ? "" : "s",
                   is_resident ? "" : ", streamed", table_describe_columns(scratch, table));
  if (is_resident) {
    set_resident_rows(arena, trace, rows);
    return;
  }
  arena_free(rows.items);
  file->schema = table->schema;
  trace->storage = file;
  trace->load_block = load_streamed_block;
}
