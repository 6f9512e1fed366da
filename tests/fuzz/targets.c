#include "tests/fuzz/targets.h"

#include "rl/agent_file.h"
#include "sim/policy/policy.h"
#include "sim/report/describe.h"
#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/formats/time_series.h"
#include "sim/scenario/formats/tracks.h"
#include "sim/scenario/formats/workflow.h"
#include "sim/scenario/reader.h"
#include "sim/scenario/topology/topology_file.h"
#include "sim/scenario/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REQUIRE(condition) require(condition, #condition)

typedef struct {
  Arena *arena;
  const char *text; // the bytes, and a NUL
  size_t size;
  int format; // of the target's reader
} Sample;

static void require(bool is_true, const char *description) {
  if (is_true) return;
  fprintf(stderr, "assertion failed: %s\n", description);
  abort();
}

static bool is_finite_non_negative(double value) {
  return value >= 0 && isfinite(value);
}

static void close_file(void *descriptor) {
  close(*(int *)descriptor);
}

static void close_stream(void *stream) {
  fclose(stream);
}

static const char *write_memory_file(const Sample *sample) {
  int *descriptor = NEW(sample->arena, int, 1);
  *descriptor = memfd_create("sample", 0);
  REQUIRE(*descriptor >= 0 && write(*descriptor, sample->text, sample->size) == (ssize_t)sample->size);
  arena_register_cleanup(sample->arena, descriptor, close_file);
  return arena_printf(sample->arena, "/proc/self/fd/%d", *descriptor);
}

// Keeps the files that a scenario can name inside the checkout. A slash may only follow a letter or digit, as in
// 2/s.
static bool could_name_other_files(const char *text) {
  for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
    if (slash == text || !isalnum((unsigned char)slash[-1])) return true;
  return strstr(text, "..") || strchr(text, '\\');
}

static void read_scenario(void *context) {
  const Sample *sample = context;
  if (could_name_other_files(sample->text)) raise_input_error((InputLocation){0}, "not tried");
  char *text = arena_copy_string(sample->arena, sample->text);
  const char *overrides[4];
  ScenarioRequest request = {
      .path = "tests/fuzz/inputs/sample.yaml", .text = text, .overrides = overrides, .catalog = policy_catalog};
  // Each $ at the end starts an override.
  for (char *separator; request.override_count < COUNT_OF(overrides) && (separator = strrchr(text, '$'));
       *separator = 0)
    overrides[request.override_count++] = separator + 1;
  ScenarioFile *file = scenario_file_open(sample->arena, &request);
  const Scenario *scenario =
      &scenario_file_read(sample->arena, file, scenario_file_get_point_count(file) - 1)->scenario;
  REQUIRE(scenario->edge_count <= scenario->server_count && scenario->server_count <= scenario->node_count);
  for (int32_t i = 0; i < scenario->group_count; i++)
    REQUIRE(scenario->groups[i].speed_hz > 0 && scenario->groups[i].cores > 0);
  policies_check(scenario);
  describe_scenario(arena_register_cleanup(sample->arena, fmemopen(nullptr, 4096, "w+"), close_stream), scenario);
}

static void read_units(void *context) {
  const Sample *sample = context;
  Dimension dimension = DIMENSION_NONE;
  while (dimension < DIMENSION_DECIBELS && !quantity_has_dimension(sample->text, dimension)) dimension++;
  double value = quantity_read((InputLocation){0}, "value", sample->text, dimension);
  REQUIRE(isfinite(value) && quantity_format(value, dimension).text[0]);
}

static void read_workflow(void *context) {
  const Sample *sample = context;
  WorkflowOptions options = {.format = sample->format, .reference_speed_hz = 1e9, .negative = sample->size % 3};
  Graph graph = workflow_read(sample->arena, write_memory_file(sample), &options, 2);
  REQUIRE(graph.task_count > 0);
  for (const TaskSpec *task = graph.tasks; task < graph.tasks + graph.task_count; task++) {
    REQUIRE(task->name && is_finite_non_negative(task->work.a) && is_finite_non_negative(task->size_bits.a) &&
            is_finite_non_negative(task->result_bits.a));
    for (int32_t i = 0; i < task->time_count; i++) REQUIRE(is_finite_non_negative(task->times[i].run_s));
  }
  for (const EdgeSpec *edge = graph.edges; edge < graph.edges + graph.edge_count; edge++)
    REQUIRE(graph.depth[edge->from] < graph.depth[edge->to] && is_finite_non_negative(edge->data_bits.a));
}

static void check_arrivals(const Sample *sample, ArrivalTraceOptions options) {
  constexpr int64_t MAX_CHECKED_ROWS = 100'000; // a few bytes can count millions of invocations
  options.reference_speed_hz = 1e9;
  options.duration_s = INFINITY;
  const ArrivalTrace *trace = arrival_trace_scan(sample->arena, write_memory_file(sample), &options);
  Workload workload = {.name = "w", .sources = (int32_t[]){0, 1}, .source_count = 2};
  workload.arrivals.trace = (TraceBinding){
      .file = trace,
      .origin_s = time_range_get_origin_s(&trace->times, &options.table),
      .sources_by_id = arrival_trace_map_sources(sample->arena, trace, &(Scenario){.node_count = 3}, &workload)};
  if (trace->row_count > MAX_CHECKED_ROWS) return;
  ArrivalReader *reader = arrival_reader_create(sample->arena, &workload);
  double previous_s = 0;
  for (int64_t i = arrival_reader_find_row(reader, 0); i < trace->row_count; i++) {
    const TraceRow *row = arrival_reader_get_row(reader, i);
    REQUIRE(isfinite(row->time_s) && row->time_s >= previous_s && (row->source == 0 || row->source == 1));
    REQUIRE(!(row->size_bits < 0) && !(row->work_cycles < 0) && !isinf(row->size_bits + row->work_cycles));
    REQUIRE(row->graph < trace->graph_count && (row->graph >= 0) == (options.format == TRACE_ALIBABA_BATCH));
    previous_s = row->time_s;
  }
}

static void read_arrivals(void *context) {
  const Sample *sample = context;
  check_arrivals(sample, (ArrivalTraceOptions){.format = sample->format});
}

static void read_numbered_arrivals(void *context) {
  RowFilter filter = {.column = "3"};
  row_filter_set_range(&filter, "1", nullptr, nullptr);
  check_arrivals(context, (ArrivalTraceOptions){.table = {.filters = &filter, .filter_count = 1},
                                                .columns = {[TRACE_TIME] = {"1", "s"}, [TRACE_WORK] = {"2", "10 ms"}},
                                                .is_time_end = true});
}

static void read_rates(void *context) {
  const Sample *sample = context;
  SeriesOptions options = {.value = {"DL", "kbps"}, .format = sample->format};
  SeriesFile file = series_file_read(sample->arena, write_memory_file(sample), &options,
                                     &(Column){.key = "rate", .dimension = DIMENSION_RATE});
  TimeSeries series =
      series_file_align(sample->arena, &file, time_range_get_origin_s(&file.times, &options.table), true);
  REQUIRE(series.points[0].time_s == 0 && is_finite_non_negative(series.period_s));
  REQUIRE(series.count == 1 || series.period_s > series.points[series.count - 1].time_s);
  for (int32_t i = 0; i < series.count; i++)
    REQUIRE(is_finite_non_negative(series.points[i].value) &&
            (!i || series.points[i].time_s > series.points[i - 1].time_s));
}

static void read_positions(void *context) {
  const Sample *sample = context;
  PositionFile file =
      positions_read(sample->arena, write_memory_file(sample), &(PositionOptions){.max_count = -1}, &(MapOrigin){0});
  REQUIRE(file.count > 0);
  for (int32_t i = 0; i < file.count; i++) REQUIRE(isfinite(file.points[i].x_m) && isfinite(file.points[i].y_m));
}

static void read_movement(void *context) {
  const Sample *sample = context;
  const char *path = write_memory_file(sample);
  TrackOptions options = {.positions.max_count = -1};
  TrackFile file = tracks_read(sample->arena, path, tracks_list_files(sample->arena, path, (InputLocation){0}),
                               &options, &(MapOrigin){0});
  const Track *tracks =
      tracks_align(sample->arena, &file, time_range_get_origin_s(&file.times, &options.positions.table), false);
  REQUIRE(file.count > 0);
  for (const Track *track = tracks; track < tracks + file.count; track++) {
    REQUIRE(track->count > 0 && track->entry_s <= track->exit_s);
    for (const Waypoint *waypoint = track->waypoints; waypoint < track->waypoints + track->count; waypoint++)
      REQUIRE(is_finite_non_negative(waypoint->time_s) && isfinite(waypoint->point.x_m + waypoint->point.y_m) &&
              (waypoint == track->waypoints || waypoint->time_s > waypoint[-1].time_s));
  }
}

static void read_topology_file(void *context) {
  const Sample *sample = context;
  const TopologyFile *file =
      topology_file_read(sample->arena, write_memory_file(sample),
                         &(TopologyOptions){.format = sample->format, .location = {"s.yaml", 1}});
  REQUIRE(file->vertex_count > 0);
  for (int32_t i = 0; i < file->vertex_count; i++) REQUIRE(strlen(file->vertices[i].name) <= MAX_GRAPH_NAME_BYTES);
  for (const TopologyEdge *edge = file->edges; edge < file->edges + file->edge_count; edge++) {
    REQUIRE(edge->ends[0] != edge->ends[1] && (isnan(edge->latency_s) || is_finite_non_negative(edge->latency_s)));
    for (int end = 0; end < 2; end++)
      REQUIRE(edge->ends[end] >= 0 && edge->ends[end] < file->vertex_count && !(edge->rate_bps[end] <= 0));
  }
}

static void read_agent(void *context) {
  const Sample *sample = context;
  // Without the NUL, so that a read past the end is seen.
  const void *bytes = memcpy(NEW(sample->arena, char, sample->size), sample->text, sample->size);
  RlNamedNetwork part = {.name = "q", .features = (const char *const[]){"size", "load"}, .inputs = 2, .outputs = 1};
  RlError error;
  if (!rl_agent_parse(bytes, sample->size, "mine", &part, 1, &error))
    raise_input_error((InputLocation){0}, "%s", error.message);
  REQUIRE(rl_network_is_finite(part.network) && rl_network_forward(part.network, (float[]){2, 3}, 1));
  rl_network_free(part.network);
}

static const struct {
  const char *name;
  void (*read)(void *sample);
  int format; // of the target's reader
} TARGETS[] = {
    {"scenario", .read = read_scenario},
    {"units", .read = read_units},
    {"json", read_workflow, WORKFLOW_JSON},
    {"dax", read_workflow, WORKFLOW_DAX},
    {"dot", read_workflow, WORKFLOW_DOT},
    {"stg", read_workflow, WORKFLOW_STG},
    {"graphml", read_workflow, WORKFLOW_GRAPHML},
    {"arrivals", .read = read_arrivals},
    {"numbered", .read = read_numbered_arrivals},
    {"swf", read_arrivals, TRACE_SWF},
    {"azure", read_arrivals, TRACE_AZURE_FUNCTIONS},
    {"alibaba", read_arrivals, TRACE_ALIBABA_BATCH},
    {"mahimahi", read_rates, SERIES_MAHIMAHI},
    {"rates", .read = read_rates},
    {"positions", .read = read_positions},
    {"movement", .read = read_movement},
    {"topology-gml", read_topology_file, TOPOLOGY_GML},
    {"topology-graphml", read_topology_file, TOPOLOGY_GRAPHML},
    {"topology-json", read_topology_file, TOPOLOGY_JSON},
    {"agent", .read = read_agent},
};

bool fuzz_target_run(const char *target, const uint8_t *bytes, size_t size) {
  int index = 0;
  while (strcmp(TARGETS[index].name, target) != 0) require(++index < COUNT_OF(TARGETS), "no target has this name");
  Arena *arena = arena_create(nullptr);
  Sample sample = {arena, memcpy(NEW(arena, char, size + 1), bytes, size), size, TARGETS[index].format};
  Error error;
  bool is_accepted = error_guard(&error, TARGETS[index].read, &sample);
  require(is_accepted || error.kind == ERROR_INPUT, error.message);
  arena_destroy(arena);
  return is_accepted;
}
