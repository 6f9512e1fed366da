// The Azure Functions trace of 2019: a row for each function, with its invocation count in the columns 1, 2, ... for
// each minute. Only the counts are stored; a minute is one block, whose rows are generated on demand.
#include "sim/scenario/formats/arrival_formats.h"

#include "sim/scenario/scenario_limits.h"

#include <math.h>

enum { FUNCTION, DEVICE, SERVICE };

constexpr double MINUTE_S = 60;
constexpr int64_t MAX_INVOCATIONS = 10'000'000'000;

typedef struct {
  int32_t function, count;
} InvocationCount;

typedef struct {
  int32_t cell;
  int64_t total_count;
  LIST(InvocationCount) counts; // those above 0
} Minute;

typedef struct {
  LIST(Minute) minutes; // by minute of the day
  LIST(int32_t) function_devices, function_services;
} InvocationTable;

static double get_invocation_time_s(int32_t minute, int32_t index, int32_t count) {
  return MINUTE_S * minute + MINUTE_S * index / count;
}

static void generate_minute(ArrivalReader *reader, int32_t block, TraceRow *rows, int32_t row_count) {
  const InvocationTable *invocations = reader->trace->storage;
  int32_t minute_index = (int32_t)(reader->trace->blocks.items[block].start_s / MINUTE_S);
  const Minute *minute = &invocations->minutes.items[minute_index];
  TraceRow *row = rows;
  for (const InvocationCount *entry = minute->counts.items; entry < minute->counts.items + minute->counts.count;
       entry++)
    for (int32_t i = 0; i < entry->count; i++, row++) {
      *row = create_trace_row(get_invocation_time_s(minute_index, i, entry->count), entry->function);
      row->source = invocations->function_devices.items[entry->function];
      row->service_id = invocations->function_services.items[entry->function];
    }
  sort_trace_rows(rows, row_count);
}

// The minutes are the last columns, and are consecutive.
static void find_minute_columns(Arena *arena, const TableHeader *header, InvocationTable *invocations) {
  for (int32_t cell = 0; cell < header->cell_count; cell++) {
    CellNumber number;
    bool is_number = cell_parse_number(header->names[cell], &number) && !*number.unit;
    bool is_first = !invocations->minutes.count;
    if (!*header->names[cell] || (is_first && !is_number)) continue;
    while (is_first && invocations->minutes.count + 1 < fmin(number.value, MAX_RECORD_CELLS))
      LIST_PUSH(arena, invocations->minutes, (Minute){.cell = -1});
    if (!is_number || number.value != invocations->minutes.count + 1)
      raise_input_error(header->location, "column %d is '%.40s', where minute %d is expected; correct the header",
                        cell + 1, header->names[cell], invocations->minutes.count + 1);
    LIST_PUSH(arena, invocations->minutes, (Minute){.cell = cell});
  }
  if (!invocations->minutes.count)
    raise_input_error(
        header->location,
        "the header has no columns 1, 2, ... of minutes; name an invocations_per_function file, or remove "
        "`format` for a trace with a row for each invocation");
}

static int32_t read_count(const Table *table, int32_t minute, int32_t cell) {
  const char *text = records_get_cell(table->records, cell);
  CellNumber number;
  if (cell_is_missing(text)) return 0;
  if (!cell_parse_number(text, &number) || *number.unit || number.is_ambiguous || number.value < 0 ||
      number.value > MAX_RESIDENT_ROWS || number.value != floor(number.value))
    raise_input_error(table->location, "the count of minute %d is '%.40s'; write an integer from 0 to %d", minute + 1,
                      text, MAX_RESIDENT_ROWS);
  return (int32_t)number.value;
}

static void read_function(Arena *arena, ArrivalTrace *trace, const Table *table, InvocationTable *invocations) {
  int32_t function = invocations->function_devices.count;
  LIST_PUSH(arena, invocations->function_devices,
            intern_device_id(arena, trace, table, table_has_column(table, DEVICE) ? DEVICE : FUNCTION));
  LIST_PUSH(arena, invocations->function_services, intern_service_id(arena, trace, table, SERVICE));
  for (int32_t i = 0; i < invocations->minutes.count; i++) {
    Minute *minute = &invocations->minutes.items[i];
    int32_t count = read_count(table, i, minute->cell);
    if (!count) continue;
    minute->total_count += count;
    trace->row_count += count;
    if (minute->total_count > MAX_RESIDENT_ROWS || trace->row_count > MAX_INVOCATIONS)
      raise_input_error(table->location,
                        "the limits are %d invocations in a minute and %lld in all; select functions with `where`",
                        MAX_RESIDENT_ROWS, (long long)MAX_INVOCATIONS);
    LIST_PUSH(arena, minute->counts, (InvocationCount){function, count});
    time_range_add(&trace->times, get_invocation_time_s(i, 0, count), table->location);
    time_range_add(&trace->times, get_invocation_time_s(i, count - 1, count), table->location);
  }
}

void scan_azure_functions(Arena *arena, Arena *scratch, ArrivalTrace *trace) {
  TableSpec spec = {
      .path = trace->path,
      .options = trace->options.table,
      .columns = {[FUNCTION] = {.key = "function", .names = STRING_LIST("HashFunction"), .type = COLUMN_STRING},
                  [DEVICE] = create_device_column(trace, STRING_LIST("HashFunction")),
                  [SERVICE] = create_service_column(trace)},
      .column_count = 3,
      .required_sets = {1U << FUNCTION}};
  Table *table = table_open(scratch, scratch, &spec, nullptr);
  InvocationTable *invocations = NEW(arena, InvocationTable, 1);
  find_minute_columns(arena, &table->schema.header, invocations);
  while (table_read_row(table)) read_function(arena, trace, table, invocations);
  int64_t first_row = 0;
  for (int32_t i = 0; i < invocations->minutes.count; i++) {
    int64_t count = invocations->minutes.items[i].total_count;
    if (count) LIST_PUSH(arena, trace->blocks, (TraceBlock){.first_row = first_row, .start_s = MINUTE_S * i});
    first_row += count;
  }
  trace->has_row_without_work = trace->has_row_without_size_or_work = true;
  trace->storage = invocations;
  trace->load_block = generate_minute;
  trace->description =
      arena_printf(arena, "%d functions, %lld invocations in %d minutes", invocations->function_devices.count,
                   (long long)trace->row_count, invocations->minutes.count);
}
