#include "sim/scenario/formats/arrival_formats.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

TraceFormat resolve_trace_format(TraceFormat format, const char *path) {
  return format ? format : has_extension(path, ".swf") ? TRACE_SWF : TRACE_TABLE;
}

const ArrivalTrace *arrival_trace_scan(Arena *arena, const char *path, const ArrivalTraceOptions *options) {
  ArrivalTrace *trace = NEW(arena, ArrivalTrace, 1);
  *trace = (ArrivalTrace){.path = path, .options = *options};
  trace->options.format = resolve_trace_format(options->format, path);
  Arena *scratch = arena_create(arena);
  switch (trace->options.format) {
  case TRACE_AZURE_FUNCTIONS: scan_azure_functions(arena, scratch, trace); break;
  case TRACE_ALIBABA_BATCH: scan_alibaba_batch(arena, scratch, trace); break;
  default: scan_arrival_table(arena, scratch, trace);
  }
  arena_destroy(scratch);
  if (!trace->row_count)
    raise_input_error((InputLocation){path, 0}, "the trace has no job that can be run; check `format` and `where`");
  return trace;
}

TraceRow create_trace_row(double time_s, int32_t line) {
  return (TraceRow){.time_s = time_s,
                    .size_bits = NAN,
                    .work_cycles = NAN,
                    .result_bits = NAN,
                    .deadline_s = NAN,
                    .graph = -1,
                    .prompt_tokens = -1,
                    .output_tokens = -1,
                    .line = line};
}

Column create_device_column(const ArrivalTrace *trace, const char *const *names) {
  return (Column){
      .key = "device", .names = names, .type = COLUMN_STRING, .options = trace->options.columns[TRACE_DEVICE]};
}

Column create_service_column(const ArrivalTrace *trace) {
  static const char *const NO_NAMES[] = {nullptr};
  return (Column){
      .key = "service", .names = NO_NAMES, .type = COLUMN_STRING, .options = trace->options.columns[TRACE_SERVICE]};
}

int32_t intern_service_id(Arena *arena, ArrivalTrace *trace, const Table *table, int32_t column) {
  if (!table_has_column(table, column)) return 0;
  int32_t id = string_table_add(arena, &trace->service_ids, table_require_string(table, column));
  if (id < trace->service_id_lines.count) return id;
  if (id == MAX_SERVICES)
    raise_input_error(table->location, "the service column has more than %d distinct values; select rows with `where`",
                      MAX_SERVICES);
  LIST_PUSH(arena, trace->service_id_lines, table->location.line);
  return id;
}

int32_t intern_device_id(Arena *arena, ArrivalTrace *trace, const Table *table, int32_t column) {
  constexpr int32_t MAX_ID_BYTES = 1'000'000'000;
  if (!table_has_column(table, column)) return 0;
  int32_t id = string_table_add(arena, &trace->device_ids, table_require_string(table, column));
  if (id < trace->device_id_lines.count) return id;
  if (trace->device_ids.text.count > MAX_ID_BYTES)
    raise_input_error(table->location, "the distinct device ids exceed %d bytes; write `device_column: none`",
                      MAX_ID_BYTES);
  LIST_PUSH(arena, trace->device_id_lines, table->location.line);
  return id;
}

static int compare_times(const void *left, const void *right) {
  const TraceRow *a = left, *b = right;
  return a->time_s != b->time_s ? (a->time_s > b->time_s) - (a->time_s < b->time_s) : a->line - b->line;
}

void sort_trace_rows(TraceRow *rows, int32_t count) {
  if (count > 1) qsort(rows, count, sizeof *rows, compare_times);
}

static void copy_resident_block(ArrivalReader *reader, int32_t block, TraceRow *rows, int32_t row_count) {
  const TraceRow *all_rows = reader->trace->storage;
  memcpy(rows, all_rows + reader->trace->blocks.items[block].first_row, row_count * sizeof *rows);
}

void set_resident_rows(Arena *arena, ArrivalTrace *trace, TraceRowList rows) {
  trace->row_count = rows.count;
  trace->storage = rows.items;
  trace->load_block = copy_resident_block;
  trace->blocks.count = 0;
  for (int32_t i = 0; i < rows.count;) {
    LIST_PUSH(arena, trace->blocks, (TraceBlock){.first_row = i, .start_s = rows.items[i].time_s});
    i += MIN_BLOCK_ROWS;
    while (i < rows.count && rows.items[i].time_s == rows.items[i - 1].time_s) i++;
  }
}

// Sources

constexpr int32_t NOT_A_NODE_NAME = -2;

// Parses `device3`, `3` or `controller`. A number that is too large gives the scenario's `node_count`.
static int32_t parse_source(const Scenario *scenario, const char *text) {
  if (!strcasecmp(text, "controller")) return CONTROLLER;
  double number = 0;
  const char *rest = number_scan(strncasecmp(text, "device", 6) ? text : text + 6, &number);
  if (!rest || *rest) return NOT_A_NODE_NAME;
  bool is_valid = number >= 0 && number < scenario->node_count && number == floor(number);
  return is_valid ? scenario->server_count + (int32_t)number : scenario->node_count;
}

// An arbitrary string beside `device3` is more likely a misspelling than an id.
static bool has_text_ids(const ArrivalTrace *trace, const Scenario *scenario) {
  if (trace->options.device_ids == DEVICE_IDS_TEXT || trace->options.format == TRACE_AZURE_FUNCTIONS) return true;
  bool has_text = false;
  for (int32_t id = 0; id < trace->device_id_lines.count; id++) {
    const char *text = string_table_get(&trace->device_ids, id);
    if (parse_source(scenario, text) == NOT_A_NODE_NAME)
      has_text = true;
    else if (!strncasecmp(text, "device", 6))
      return false;
  }
  return has_text;
}

static int compare_nodes(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

const int32_t *arrival_trace_map_sources(Arena *arena, const ArrivalTrace *trace, const Scenario *scenario,
                                         const Workload *workload) {
  if (!trace->device_id_lines.count) return nullptr;
  int32_t *sources = NEW(arena, int32_t, trace->device_id_lines.count);
  bool is_cyclic = has_text_ids(trace, scenario);
  for (int32_t id = 0; id < trace->device_id_lines.count; id++) {
    const char *text = string_table_get(&trace->device_ids, id);
    sources[id] = is_cyclic ? workload->sources[id % workload->source_count] : parse_source(scenario, text);
    if (!is_cyclic && !bsearch(&sources[id], workload->sources, workload->source_count, sizeof *sources, compare_nodes))
      raise_input_error((InputLocation){trace->path, trace->device_id_lines.items[id]},
                        "'%.40s' is not a source of workload '%s', whose first is %s and last is %s; write one of "
                        "them, change `from`, or assign the ids to the sources in turn with `device_ids: text`",
                        text, workload->name, format_node_name(scenario, workload->sources[0]).text,
                        format_node_name(scenario, workload->sources[workload->source_count - 1]).text);
  }
  return sources;
}

// Reading

ArrivalReader *arrival_reader_create(Arena *arena, const Workload *workload) {
  ArrivalReader *reader = NEW(arena, ArrivalReader, 1);
  *reader = (ArrivalReader){.arena = arena, .workload = workload, .trace = workload->arrivals.trace.file};
  return reader;
}

static int compare_sources(const void *left, const void *right) {
  const TraceRow *a = left, *b = right;
  return a->source != b->source ? a->source - b->source : a->line - b->line;
}

// Converts file times to episode times and ids to sources, and orders simultaneous rows by source.
static void bind_rows(const Workload *workload, int64_t first_row, TraceRow *rows, int32_t count) {
  const TraceBinding *binding = &workload->arrivals.trace;
  int32_t turn = (int32_t)(first_row % workload->source_count);
  for (int32_t i = 0; i < count; i++) {
    rows[i].time_s -= binding->origin_s;
    rows[i].source = binding->sources_by_id ? binding->sources_by_id[rows[i].source] : workload->sources[turn];
    if (++turn == workload->source_count) turn = 0;
  }
  for (int32_t first = 0, end; first < count; first = end) {
    bool is_sorted = true;
    for (end = first + 1; end < count && rows[end].time_s == rows[first].time_s; end++)
      is_sorted &= rows[end].source >= rows[end - 1].source;
    if (!is_sorted) qsort(rows + first, end - first, sizeof *rows, compare_sources);
  }
}

static void load_block(ArrivalReader *reader, int32_t block) {
  const ArrivalTrace *trace = reader->trace;
  int64_t first_row = trace->blocks.items[block].first_row;
  if (reader->rows.count && reader->first_row == first_row) return;
  int64_t end_row = block + 1 < trace->blocks.count ? trace->blocks.items[block + 1].first_row : trace->row_count;
  int32_t row_count = (int32_t)(end_row - first_row);
  reader->rows.count = 0;
  if (row_count > reader->rows.capacity) {
    reader->rows.items = arena_resize(reader->arena, reader->rows.items, row_count, sizeof(TraceRow));
    reader->rows.capacity = row_count;
  }
  trace->load_block(reader, block, reader->rows.items, row_count);
  bind_rows(reader->workload, first_row, reader->rows.items, row_count);
  reader->first_row = first_row;
  reader->rows.count = row_count;
}

void arrival_reader_load(ArrivalReader *reader, int64_t index) {
  const ArrivalTrace *trace = reader->trace;
  assert(index >= 0 && index < trace->row_count);
  int32_t low = 0, high = trace->blocks.count;
  while (high - low > 1) {
    int32_t middle = low + (high - low) / 2;
    *(trace->blocks.items[middle].first_row <= index ? &low : &high) = middle;
  }
  load_block(reader, low);
}

int64_t arrival_reader_find_row(ArrivalReader *reader, double time_s) {
  const ArrivalTrace *trace = reader->trace;
  double origin_s = reader->workload->arrivals.trace.origin_s;
  if (time_s <= trace->times.min_s - origin_s) return 0;
  if (time_s > trace->times.max_s - origin_s) return trace->row_count;
  int32_t low = 0, high = trace->blocks.count;
  while (high - low > 1) {
    int32_t middle = low + (high - low) / 2;
    *(trace->blocks.items[middle].start_s - origin_s < time_s ? &low : &high) = middle;
  }
  load_block(reader, low);
  int32_t index = 0;
  while (index < reader->rows.count && reader->rows.items[index].time_s < time_s) index++;
  return reader->first_row + index;
}
