// Arrivals from a trace.
#include "sim/scenario/arrival_window.h"
#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/reading.h"

#include <math.h>

static const Key TRACE_KEYS[] = {
    CUSTOM_KEY("trace",
               "A table with a row for each job: its time, and optionally device, size, work, result and deadline"),
    {0},
};

const Section ARRIVAL_TRACE_SECTION = {"arrivals from a trace",
                                       "`arrivals` with `trace`",
                                       {TRACE_KEYS, ARRIVAL_TRACE_KEYS, TABLE_KEYS, TIME_KEYS, ARRIVAL_WINDOW_KEYS}};

static bool has_dag(const Workload *workload) {
  bool has_one_task = workload->graph_count > 0;
  for (int32_t i = 0; i < workload->graph_count; i++) has_one_task &= workload->graphs[i].task_count == 1;
  return !has_one_task;
}

static void check_keys_apply(const Value *map, const ArrivalTraceOptions *options) {
#define COMMON_KEYS "trace", "format", "where", "decimal", "device_column", "time_origin", "start_time", "end_time"
  if (options->format == TRACE_AZURE_FUNCTIONS)
    reject_keys_except(map, STRING_LIST(COMMON_KEYS, "service_column"), "with `format: azure-functions`");
  if (options->format == TRACE_ALIBABA_BATCH)
    reject_keys_except(map, STRING_LIST(COMMON_KEYS, "device_ids", "reference_speed"), "with `format: alibaba-batch`");
#undef COMMON_KEYS
}

static const ArrivalTrace *scan_trace(Reader *reader, const Value *map, const Workload *workload) {
  ArrivalTraceOptions options = {.table.location = map->location, .is_for_dag = has_dag(workload)};
  read_section(reader, &ARRIVAL_TRACE_SECTION, map, &options);
  check_keys_apply(map, &options);
  options.duration_s = options.format == TRACE_ALIBABA_BATCH ? get_arrivals_end_s(reader->scenario) : INFINITY;
  const char *path = read_path(reader, "trace", map_find(map, "trace"));
  const char *kind = arena_printf(reader->scratch, "arrivals %d %a", options.is_for_dag, options.duration_s);
  const void **cache_slot = get_cache_slot(reader, kind, path, map);
  if (!*cache_slot) {
    Arena *cache_arena = reader->cache->arena;
    read_row_filters(cache_arena, map, &options.table);
    *cache_slot = arrival_trace_scan(cache_arena, arena_copy_string(cache_arena, path), &options);
  }
  return *cache_slot;
}

static void warn_of_skipped_rows(Reader *reader, const ArrivalTrace *trace, int64_t count, const char *reason) {
  if (count)
    LIST_PUSH(reader->arena, reader->scenario->warnings,
              arena_printf(reader->arena, "%s: skipped %lld of %lld jobs, %s", trace->path, (long long)count,
                           (long long)(trace->row_count + trace->unusable_count), reason));
}

static void select_rows(Reader *reader, Workload *workload) {
  const Scenario *scenario = reader->scenario;
  Arrivals *arrivals = &workload->arrivals;
  const ArrivalTrace *trace = arrivals->trace.file;
  Arena *scratch = arena_create(reader->scratch);
  ArrivalReader *rows = arrival_reader_create(scratch, workload);
  TimeWindow window = get_arrival_window(scenario, arrivals, CONTROLLER);
  warn_of_skipped_rows(reader, trace, trace->unusable_count, "which have no valid start or run time");
  warn_of_skipped_rows(reader, trace, arrival_reader_find_row(rows, 0), "which arrive before time 0");
  arrivals->trace.first_row = arrival_reader_find_row(rows, window.min_s);
  arrivals->trace.end_row = arrival_reader_find_row(rows, fmax(window.min_s, window.end_s));
  if (scenario->duration_s) {
    int64_t end_row = arrival_reader_find_row(rows, scenario->duration_s * (1 - TIME_TOLERANCE));
    warn_of_skipped_rows(reader, trace, trace->row_count - end_row, "which arrive at or after `duration`");
  }
  arena_destroy(scratch);
  arrivals->last_s = fmin(arrivals->end_s, fmax(0, trace->times.max_s - arrivals->trace.origin_s));
}

void read_arrival_trace(Reader *reader, const Value *map, Workload *workload) {
  const ArrivalTrace *trace = scan_trace(reader, map, workload);
  add_input_note(reader, trace->path, trace->description);
  read_arrival_window(map, &workload->arrivals);
  workload->arrivals.trace = (TraceBinding){
      .file = trace,
      .origin_s = shared_clock_get_origin_s(reader->clock, trace->path, &trace->times, &trace->options.table),
      .sources_by_id = arrival_trace_map_sources(reader->arena, trace, reader->scenario, workload)};
  select_rows(reader, workload);
  if (trace->options.format != TRACE_ALIBABA_BATCH) return;
  if (!trace->graph_count)
    raise_input_error(map->location,
                      "no job of %.200s arrives in the episode; the first is at %.0f s, so write `time_origin: %.0f s`",
                      trace->path, trace->times.min_s, trace->times.min_s);
  workload->graphs = trace->graphs;
  workload->graph_count = trace->graph_count;
}
