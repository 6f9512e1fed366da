#include "sim/scenario/trace_split.h"

#include "sim/core/same_file.h"
#include "sim/scenario/formats/arrival_trace.h"

#include <math.h>
#include <string.h>

static int64_t count_rows(const Workload *workload) {
  return workload->arrivals.trace.end_row - workload->arrivals.trace.first_row;
}

// Keys that change only the units or columns of a file leave its rows and their indices unchanged. A different number
// of rows comes from a different `where`, by which the user has chosen the division.
static bool have_common_rows(const Workload *workload, const Workload *other_workload) {
  const TraceBinding *one = &workload->arrivals.trace, *other = &other_workload->arrivals.trace;
  if (!one->file || !other->file || one->first_row >= other->end_row || other->first_row >= one->end_row) return false;
  return one->file == other->file ||
         (one->file->row_count == other->file->row_count && is_same_file(one->file->path, other->file->path));
}

// Returns the index of the first workload of `scenario` that has rows of `workload`, or -1.
static int32_t find_common_rows(const Scenario *scenario, const Workload *workload) {
  for (int32_t i = 0; workload->arrivals.trace.file && i < scenario->workload_count; i++)
    if (have_common_rows(&scenario->workloads[i], workload)) return i;
  return -1;
}

static const Workload *find_longest_shared_trace(const Scenario *scenario) {
  const Workload *longest = nullptr;
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++)
    if ((!longest || count_rows(workload) > count_rows(longest)) &&
        find_common_rows(get_training_scenario(scenario), workload) >= 0)
      longest = workload;
  return longest;
}

bool scenario_shares_trace_rows(const Scenario *scenario) {
  return find_longest_shared_trace(scenario);
}

static double read_row_time_s(Arena *arena, const Workload *workload, int64_t row) {
  Arena *scratch = arena_create(arena);
  double time_s = arrival_reader_get_row(arrival_reader_create(scratch, workload), row)->time_s;
  arena_destroy(scratch);
  return time_s;
}

// Returns the first of the workload's rows that is not before `time_s`, or its `end_row`.
static int64_t find_row(Arena *arena, const Workload *workload, double time_s) {
  const TraceBinding *trace = &workload->arrivals.trace;
  Arena *scratch = arena_create(arena);
  int64_t row = arrival_reader_find_row(arrival_reader_create(scratch, workload), time_s);
  arena_destroy(scratch);
  return row < trace->first_row ? trace->first_row : row < trace->end_row ? row : trace->end_row;
}

// Rows of equal time stay together, and neither half is empty.
static double find_split_s(Arena *arena, const Workload *workload) {
  const TraceBinding *trace = &workload->arrivals.trace;
  int64_t median_row = trace->first_row + count_rows(workload) / 2;
  int64_t second_time_row =
      find_row(arena, workload, nextafter(read_row_time_s(arena, workload, trace->first_row), INFINITY));
  if (second_time_row == trace->end_row)
    raise_input_error(workload->arrivals.location,
                      "all jobs of %.200s arrive at one time, so it cannot be divided between training and evaluation; "
                      "name another trace, as in `training: {workloads.%.60s.arrivals.trace: other.csv}`",
                      trace->file->path, workload->name);
  return read_row_time_s(arena, workload, median_row > second_time_row ? median_row : second_time_row);
}

static Workload *copy_workloads(Arena *arena, const Scenario *scenario) {
  return memcpy(NEW(arena, Workload, scenario->workload_count), scenario->workloads,
                scenario->workload_count * sizeof(Workload));
}

// Training may scale or shift the times of a trace, so its rows are cut by index.
static const Scenario *create_training_half(Arena *arena, const Scenario *scenario, double split_s) {
  Scenario *training = NEW(arena, Scenario, 1);
  *training = *get_training_scenario(scenario);
  Workload *workloads = copy_workloads(arena, training);
  double end_s = 0;
  for (Workload *workload = workloads; workload < workloads + training->workload_count; workload++) {
    const Workload original = *workload;
    TraceBinding *trace = &workload->arrivals.trace;
    for (int32_t i = 0; trace->file && i < scenario->workload_count; i++) {
      const Workload *evaluated = &scenario->workloads[i];
      if (!have_common_rows(&original, evaluated)) continue;
      int64_t measured_row = find_row(arena, evaluated, split_s);
      if (measured_row < evaluated->arrivals.trace.end_row && measured_row < trace->end_row)
        trace->end_row = measured_row > trace->first_row ? measured_row : trace->first_row;
    }
    if (trace->end_row == original.arrivals.trace.end_row) continue;
    double cut_s = read_row_time_s(arena, &original, trace->end_row);
    workload->arrivals.end_s = workload->arrivals.last_s = cut_s;
    if (!end_s || cut_s < end_s) end_s = cut_s;
  }
  if (end_s > 0) training->duration_s = end_s;
  training->warmup_s = 0;
  training->workloads = workloads;
  return training;
}

Scenario scenario_split_traces(Arena *arena, const Scenario *scenario) {
  const Workload *longest = find_longest_shared_trace(scenario);
  Scenario evaluation = *scenario;
  if (!longest) return evaluation;
  double split_s = evaluation.trace_split_s = find_split_s(arena, longest);
  evaluation.training = create_training_half(arena, scenario, split_s);

  // Times are not shifted, so that faults, rate traces and tracks stay aligned with the jobs. The requested warm-up
  // precedes the split.
  evaluation.warmup_s = fmax(scenario->warmup_s, split_s);
  double start_s = evaluation.warmup_s - scenario->warmup_s;
  Workload *workloads = copy_workloads(arena, scenario);
  for (Workload *workload = workloads; workload < workloads + scenario->workload_count; workload++) {
    if (workload->arrivals.trace.file) workload->arrivals.trace.first_row = find_row(arena, workload, start_s);
    workload->arrivals.start_s = fmax(workload->arrivals.start_s, start_s);
  }
  evaluation.workloads = workloads;
  return evaluation;
}
