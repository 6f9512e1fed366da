// Workloads and their sources.
#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/read_planning.h"
#include "sim/scenario/read_services.h"
#include "sim/scenario/read_tasks.h"

#include <stdlib.h>
#include <string.h>

static const Key WORKLOAD_KEYS[] = {
    KEY_AT("name", KEY_STRING, Workload, name,
           "Names it in results and dotted paths; by default `workload0` and so on"),
    CUSTOM_KEY("from",
               "`controller`, `devices`, or a device, a group of devices, a cell such as `cell0`, or a list of those. "
               "Each device has its own arrivals",
               .default_value = "devices"),
    CUSTOM_KEY("arrivals", "When jobs arrive", .default_value = "{at: [0 s]}"),
    CUSTOM_KEY("task", "A job of one task"),
    CUSTOM_KEY("dag", "In place of `task`: a job of tasks that depend on each other"),
    DISTRIBUTION_KEY("deadline", Workload, deadline_s, TIME, "Relative to the job's arrival",
                     .default_value = "unlimited", .positive = true, .unlimited = true),
    KEY_AT("on_deadline", KEY_CHOICE, Workload, on_deadline,
           "Whether a late job runs to its end, or is cancelled; with `drop_early`, a node also drops a task in place "
           "of starting it too late",
           .default_value = "finish", CHOICES("finish", "drop", "drop_early")),
    NUMBER_KEY("timeout", Workload, timeout_s, TIME,
               "An attempt at a task that lasts this long fails, and `retries` applies", .default_value = "unlimited",
               .positive = true, .unlimited = true),
    CUSTOM_KEY("slo", "Its service level objectives, as `{p99_delay: 50 ms, met_fraction: 99%}`"),
    KEY_AT("priority", KEY_COUNT, Workload, priority, "Higher values run first, on nodes with `sharing: priority`",
           .default_value = "0", .minimum = -1e6, .maximum = 1e6),
    KEY_AT("retries", KEY_COUNT, Workload, retries,
           "The maximum number of restarts of a task after a fault or a timeout", .default_value = "0",
           .maximum = 1000),
    NUMBER_KEY("work_error", Workload, work_error, NONE,
               "The default `work_error` of its tasks, also in random DAGs and workflow files", .default_value = "0",
               .maximum = 100),
    NUMBER_KEY("retry_delay", Workload, retry_delay_s, TIME, "The delay before each retry", .default_value = "0 s"),
    {0},
};

const Section WORKLOAD_SECTION = {"a workload", "`workloads.N`", {WORKLOAD_KEYS}};

// Devices are numbered cell by cell, and those of no cell come last.
static int32_t find_first_device(const Scenario *scenario, int32_t cell) {
  int32_t low = scenario->server_count, high = scenario->node_count;
  while (low < high) {
    int32_t middle = low + (high - low) / 2, middle_cell = scenario->nodes[middle].cell;
    if (middle_cell != NO_CELL && middle_cell < cell)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Returns the devices of the cells that are among `vertices` or have their site there.
static NodeList list_cell_devices(Reader *reader, VertexList vertices) {
  const Scenario *scenario = reader->scenario;
  LIST(int32_t) devices = {0};
  int32_t first = vertex_list_get(vertices, 0), last = vertex_list_get(vertices, vertices.count - 1);
  bool are_cells = first < scenario->cell_count;
  for (int32_t i = 0; i < (are_cells ? vertices.count : scenario->cell_count); i++) {
    int32_t cell = are_cells ? vertex_list_get(vertices, i) : i, site = scenario->cells[cell].vertex;
    if (!are_cells && (site < first || site > last ||
                       (vertices.items && !bsearch(&site, vertices.items, vertices.count, sizeof site, compare_nodes))))
      continue;
    for (int32_t node = find_first_device(scenario, cell);
         node < scenario->node_count && scenario->nodes[node].cell == cell; node++)
      LIST_PUSH(reader->arena, devices, node);
  }
  return (NodeList){devices.items, devices.count};
}

static NodeList read_devices(Reader *reader, const Value *value) {
  if (is_same_word(value->text, "controller"))
    raise_input_error(value->location, "from lists the controller beside devices; give it a workload of its own");
  VertexList vertices = find_target_vertices(reader, "from", value);
  if (vertices.count) {
    NodeList devices = list_cell_devices(reader, vertices);
    if (!devices.count)
      raise_input_error(value->location, "from: %s has no devices of its own; name devices or their group",
                        value->text);
    return devices;
  }
  Target target = read_target(reader, "from", value);
  if (get_target_tier(reader, target) != TIER_LOCAL)
    raise_input_error(value->location,
                      "from: jobs come from devices, not from '%.60s'; write `controller` for jobs with no device",
                      value->text);
  return get_target_nodes(reader, target);
}

static void count_sources(int64_t *total, int32_t count, InputLocation location) {
  *total += count;
  if (*total > MAX_SOURCES)
    raise_input_error(location, "the workloads have more than %d sources in all, which is the limit; narrow `from`",
                      MAX_SOURCES);
}

static NodeList read_device_union(Reader *reader, const Value *list, int64_t *total) {
  NodeList *parts = NEW(reader->scratch, NodeList, list->count);
  int32_t count = 0, unique_count = 0;
  for (int32_t i = 0; i < list->count; i++) {
    parts[i] = read_devices(reader, list->items[i]);
    count_sources(total, parts[i].count, list->location);
    count += parts[i].count;
  }
  int32_t *nodes = NEW(reader->arena, int32_t, count), *next = nodes;
  for (int32_t i = 0; i < list->count; i++) next = mempcpy(next, parts[i].items, parts[i].count * sizeof *nodes);
  qsort(nodes, count, sizeof *nodes, compare_nodes);
  for (int32_t i = 0; i < count; i++)
    if (!unique_count || nodes[i] != nodes[unique_count - 1]) nodes[unique_count++] = nodes[i];
  return (NodeList){nodes, unique_count};
}

static NodeList read_sources(Reader *reader, const Value *map, int64_t *total) {
  static const int32_t controller = CONTROLLER;
  const Scenario *scenario = reader->scenario;
  const Value *from = map_find(map, "from");
  if (list_get_count(from) > 1) return read_device_union(reader, from, total);
  if (from && !list_get_count(from))
    raise_input_error(from->location, "from is empty; list devices or groups, or write `controller`");
  if (from && is_same_word(list_get_item(from, 0)->text, "controller")) {
    if (!scenario->server_count)
      raise_input_error(from->location,
                        "the controller's jobs have no server to run on; add `edge` to a cell, or a `cloud`");
    return (NodeList){&controller, 1};
  }
  if (!from && scenario->node_count == scenario->server_count)
    raise_input_error(
        map->location,
        "this workload comes from devices, but there are none; add `devices` to a cell, or write `from: controller`");
  NodeList devices =
      from ? read_devices(reader, list_get_item(from, 0)) : get_target_nodes(reader, (Target){TARGET_TIER, TIER_LOCAL});
  count_sources(total, devices.count, map->location);
  return devices;
}

static bool has_deadline(const Workload *workload) {
  return workload->arrivals.trace.file && workload->arrivals.trace.file->has_deadline;
}

// The trace must supply each value that the workload's `task` omits.
static void check_task_is_complete(const Value *task, const Workload *workload) {
  const ArrivalTrace *trace = workload->arrivals.trace.file;
  bool work = trace && !trace->has_row_without_work, size = trace && !trace->has_row_without_size_or_work;
  if (trace && trace->has_work_per_bit && !map_find(task, "size"))
    raise_input_error(workload->location,
                      "%.200s has work per bit without a size; give `size_column`, or a `size` in `task`", trace->path);
  if (!task && !work)
    raise_input_error(workload->location,
                      "a workload needs `task` or `dag`; add one, as in `task: {work: 500 Mcycles}`");
  if (task) require_work(task, workload->graphs->tasks, work, size);
}

static bool allows_server(const Reader *reader, const TaskSpec *task) {
  if (task->pin.kind != TARGET_ANY && get_target_tier(reader, task->pin) == TIER_LOCAL) return false;
  for (int32_t i = 0; i < task->time_count; i++)
    if (get_target_tier(reader, task->times[i].target) != TIER_LOCAL) return true;
  return !task->time_count;
}

static void check_sensors(const Reader *reader, const Workload *workload) {
  const Scenario *scenario = reader->scenario;
  int32_t sensor = CONTROLLER;
  for (const int32_t *source = workload->sources; source < workload->sources + workload->source_count; source++) {
    if (*source == CONTROLLER || node_has_processor(scenario, *source)) continue;
    sensor = *source;
    int32_t cell = scenario->nodes[sensor].cell;
    if (!scenario->server_count || (cell != NO_CELL && !scenario->cells[cell].radio))
      raise_input_error(get_node_group(scenario, sensor)->location,
                        "%s of workload '%.60s' has no `speed`, and no %s; add one of them",
                        format_node_name(scenario, sensor).text, workload->name,
                        scenario->server_count ? "`radio` to a server" : "`edge` or `cloud` to compute its tasks");
  }
  if (sensor == CONTROLLER) return;
  for (const Graph *graph = workload->graphs; graph < workload->graphs + workload->graph_count; graph++)
    for (const TaskSpec *task = graph->tasks; task < graph->tasks + graph->task_count; task++)
      if (!allows_server(reader, task))
        raise_input_error((InputLocation){graph->file, task->line},
                          "this task must run on its device, and %s has no `speed`; give it one, or change the task's "
                          "`pin` or `times`",
                          format_node_name(scenario, sensor).text);
}

typedef struct {
  Workload *workload;
  int64_t total_sources;
} WorkloadCursor;

static void read_workload(Reader *reader, const Value *map, void *context) {
  WorkloadCursor *cursor = context;
  Workload *workload = cursor->workload;
  workload->location = map->location;
  read_section(reader, &WORKLOAD_SECTION, map, workload);
  workload->drops_early = workload->on_deadline == DEADLINE_DROP_EARLY;
  if (workload->drops_early) workload->on_deadline = DEADLINE_DROP;
  reader->scenario->has_work_errors |= workload->work_error > 0;
  read_slos(reader, map_find(map, "slo"), workload);
  NodeList sources = read_sources(reader, map, &cursor->total_sources);
  workload->sources = sources.items;
  workload->source_count = sources.count;
  read_job(reader, map, workload);
  read_arrivals(reader, map_find(map, "arrivals"), workload);
  const ArrivalTrace *trace = workload->arrivals.trace.file;
  check_sensors(reader, workload);
  bool has_token_work = read_service_demands(reader, map, workload);
  if (trace && trace->graphs) {
    const Value *task = map_find(map, "task");
    if (task && (task->count || task->kind != VALUE_MAP))
      reject_unused_key(map, "task", "beside a trace that has its own tasks");
    reject_unused_key(map, "dag", "beside a trace that has its own tasks");
  } else if (!map_find(map, "dag") && !has_token_work) {
    check_task_is_complete(map_find(map, "task"), workload);
  }
  if (workload->on_deadline == DEADLINE_DROP && !map_find(map, "deadline") && !has_deadline(workload))
    reject_unused_key(map, "on_deadline", "without a `deadline`");
  if (!map_find(map, "retries")) reject_unused_key(map, "retry_delay", "without `retries`");
}

void read_workloads(Reader *reader, const Value *list) {
  int32_t count = list_get_count(list);
  if (!count) raise_input_error(list->location, "workloads is empty; add one, as in `- task: {work: 500 Mcycles}`");
  if (count > MAX_WORKLOADS)
    raise_input_error(list->location, "there are %d workloads, and the limit is %d; merge some, or use a trace", count,
                      MAX_WORKLOADS);
  Workload *workloads = NEW(reader->arena, Workload, count);
  StringTable names = {0};
  WorkloadCursor cursor = {};
  for (int32_t i = 0; i < count; i++) {
    workloads[i].name = arena_printf(reader->arena, "workload%d", i);
    cursor.workload = &workloads[i];
    try_reading_value(reader, read_workload, list_get_item(list, i), &cursor);
    if (string_table_add(reader->scratch, &names, workloads[i].name) != i)
      raise_input_error(workloads[i].location, "two workloads are named '%.60s'; rename one", workloads[i].name);
  }
  reader->scenario->workloads = workloads;
  reader->scenario->workload_count = count;
}
