// What the formats of arrival traces share.
#pragma once

#include "sim/scenario/formats/arrival_trace.h"

// A block ends at the first change of time after this many rows.
constexpr int32_t MIN_BLOCK_ROWS = 4096;

typedef LIST(TraceRow) TraceRowList;

// Each fills `trace`, whose `path` and `options` are set. `arena` owns the result.
void scan_arrival_table(Arena *arena, Arena *scratch, ArrivalTrace *trace);
void scan_azure_functions(Arena *arena, Arena *scratch, ArrivalTrace *trace);
void scan_alibaba_batch(Arena *arena, Arena *scratch, ArrivalTrace *trace);

// A row that leaves every quantity to the workload.
TraceRow create_trace_row(double time_s, int32_t line);
Column create_device_column(const ArrivalTrace *trace, const char *const *names);
// Returns the index in `trace->device_ids` of the current row's cell in `column`, or 0 if there is no such column.
int32_t intern_device_id(Arena *arena, ArrivalTrace *trace, const Table *table, int32_t column);
Column create_service_column(const ArrivalTrace *trace);
// As intern_device_id, for `trace->service_ids`.
int32_t intern_service_id(Arena *arena, ArrivalTrace *trace, const Table *table, int32_t column);
// Sorts by time, then by line.
void sort_trace_rows(TraceRow *rows, int32_t count);
// Makes `rows`, which are sorted and belong to `arena`, the trace's storage.
void set_resident_rows(Arena *arena, ArrivalTrace *trace, TraceRowList rows);
