// batch_task.csv of Alibaba's cluster trace of 2018. Each row is a task, and the name `R4_2_3` means that task 4 of its
// job depends on tasks 2 and 3.
#include "sim/scenario/formats/arrival_formats.h"
#include "sim/scenario/scenario_limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TASK_NAME, JOB_NAME, START_TIME, END_TIME, DEVICE, COLUMN_COUNT };

typedef struct {
  int32_t job, name, line;
  int32_t number; // within its job; -1 for a task without dependencies, such as `task_Nzg3`
  double run_s;   // NaN if the task did not run to an end
} BatchTask;

typedef struct {
  StringTable job_names, task_names;
  LIST(BatchTask) tasks;
  TraceRowList jobs;
} BatchFile;

// Parses the integer that `text` starts with, if the end or `_` follows it. Returns the rest, or NULL.
static const char *parse_task_number(const char *text, int32_t *number) {
  size_t digit_count = strspn(text, "0123456789");
  if (!digit_count || digit_count > 9 || (text[digit_count] && text[digit_count] != '_')) return nullptr;
  *number = (int32_t)strtol(text, nullptr, 10);
  return text + digit_count;
}

static void read_task(Arena *arena, Arena *scratch, ArrivalTrace *trace, const Table *table, BatchFile *file) {
  if (file->tasks.count == MAX_RESIDENT_ROWS)
    raise_input_error(table->location, "the file has more than %d tasks, which is the limit; select some with `where`",
                      MAX_RESIDENT_ROWS);
  const char *name = table_require_string(table, TASK_NAME);
  double start_s = table->values[START_TIME], end_s = table->values[END_TIME];
  // A time of 0 means that the event lies outside the trace.
  BatchTask task = {.job = string_table_add(scratch, &file->job_names, table_require_string(table, JOB_NAME)),
                    .name = string_table_add(scratch, &file->task_names, name),
                    .line = table->location.line,
                    .number = -1,
                    .run_s = start_s > 0 && end_s >= start_s ? end_s - start_s : NAN};
  parse_task_number(name + 1, &task.number);
  LIST_PUSH(scratch, file->tasks, task);
  if (task.job == file->jobs.count) {
    LIST_PUSH(arena, file->jobs, create_trace_row(INFINITY, task.line));
    file->jobs.items[task.job].source = intern_device_id(arena, trace, table, DEVICE);
  }
  double *arrival_s = &file->jobs.items[task.job].time_s;
  if (isnan(task.run_s) || start_s < *arrival_s) *arrival_s = isnan(task.run_s) ? NAN : start_s;
}

static int compare_numbers(const void *left, const void *right) {
  return ((const BatchTask *)left)->number - ((const BatchTask *)right)->number;
}

static int compare_tasks(const void *left, const void *right) {
  const BatchTask *a = left, *b = right;
  return a->job != b->job ? a->job - b->job : a->number != b->number ? a->number - b->number : a->line - b->line;
}

typedef LIST(EdgeSpec) EdgeList;

// The trace truncates names to this length, often within a number.
constexpr ptrdiff_t MAX_NAME_LENGTH = 50;

// Skips a predecessor that the job lacks, and a truncated number, which breaks the ascending order of the list.
static void add_edges(Arena *arena, const BatchTask *tasks, const Graph *graph, int32_t task, EdgeList *edges) {
  int32_t first_edge = edges->count;
  BatchTask key = {0};
  const char *rest = parse_task_number(graph->tasks[task].name + 1, &key.number);
  for (int32_t previous = 0; rest && *rest && (rest = parse_task_number(rest + 1, &key.number));
       previous = key.number) {
    if (!*rest && rest - graph->tasks[task].name == MAX_NAME_LENGTH && key.number < previous) break;
    const BatchTask *predecessor = bsearch(&key, tasks, graph->task_count, sizeof key, compare_numbers);
    bool is_new = predecessor && predecessor != &tasks[task];
    for (int32_t i = first_edge; is_new && i < edges->count; i++) is_new = edges->items[i].from != predecessor - tasks;
    if (is_new)
      LIST_PUSH(arena, *edges,
                (EdgeSpec){.from = (int32_t)(predecessor - tasks), .to = task, .line = tasks[task].line});
  }
}

static Graph create_graph(Arena *arena, const ArrivalTrace *trace, const StringTable *names, const BatchTask *tasks,
                          int32_t task_count) {
  Graph graph = {.file = trace->path, .tasks = NEW(arena, TaskSpec, task_count), .task_count = task_count};
  EdgeList edges = {0};
  for (int32_t i = 0; i < task_count; i++) {
    graph.tasks[i] = (TaskSpec){.name = string_table_get(names, tasks[i].name),
                                .work.a = tasks[i].run_s * trace->options.reference_speed_hz,
                                .line = tasks[i].line};
    if (i && tasks[i].number >= 0 && tasks[i].number == tasks[i - 1].number)
      raise_input_error((InputLocation){trace->path, tasks[i].line},
                        "task '%.60s' has the same job and number as that on line %d; remove one", graph.tasks[i].name,
                        tasks[i - 1].line);
    add_edges(arena, tasks, &graph, i, &edges);
  }
  if (edges.count) graph.edges = arena_resize(arena, edges.items, edges.count, sizeof *edges.items);
  graph.edge_count = edges.count;
  graph_build_index(arena, &graph);
  return graph;
}

// Graphs take ten times the memory of the rows, so only the jobs that arrive within the duration get one.
static void create_graphs(Arena *arena, ArrivalTrace *trace, BatchFile *file) {
  StringTable names = {0};
  double origin_s = time_range_get_origin_s(&trace->times, &trace->options.table);
  for (int32_t i = 0; i < file->task_names.starts.count; i++)
    string_table_add(arena, &names, string_table_get(&file->task_names, i));
  qsort(file->tasks.items, file->tasks.count, sizeof(BatchTask), compare_tasks);
  LIST(Graph) graphs = {0};
  for (const BatchTask *first = file->tasks.items, *end = first + file->tasks.count, *next; first < end; first = next) {
    for (next = first; next < end && next->job == first->job;) next++;
    TraceRow *job = &file->jobs.items[first->job];
    if (!(job->time_s - origin_s >= 0 && job->time_s - origin_s < trace->options.duration_s)) continue;
    job->graph = graphs.count;
    LIST_PUSH(arena, graphs, create_graph(arena, trace, &names, first, (int32_t)(next - first)));
  }
  trace->graphs = graphs.items;
  trace->graph_count = graphs.count;
}

static TableSpec create_table_spec(const ArrivalTrace *trace) {
  static const char *const FIELDS[] = {"task_name",  "instance_num", "job_name", "task_type", "status",
                                       "start_time", "end_time",     "plan_cpu", "plan_mem",  nullptr};
  static const char *const NAMES[COLUMN_COUNT][2] = {
      {"task_name"}, {"job_name"}, {"start_time"}, {"end_time"}, {"device"}};
  TableSpec spec = {.path = trace->path,
                    .options = trace->options.table,
                    .column_count = COLUMN_COUNT,
                    .required_sets = {(1U << DEVICE) - 1},
                    .field_names = FIELDS,
                    .separator = ','};
  for (int32_t i = 0; i < DEVICE; i++)
    spec.columns[i] = (Column){.key = NAMES[i][0],
                               .names = NAMES[i],
                               .type = i < START_TIME ? COLUMN_STRING : COLUMN_NUMBER,
                               .dimension = DIMENSION_TIME,
                               .default_unit = "s"};
  spec.columns[DEVICE] = create_device_column(trace, NAMES[DEVICE]);
  return spec;
}

void scan_alibaba_batch(Arena *arena, Arena *scratch, ArrivalTrace *trace) {
  TableSpec spec = create_table_spec(trace);
  Table *table = table_open(scratch, scratch, &spec, nullptr);
  BatchFile file = {0};
  while (table_read_row(table)) read_task(arena, scratch, trace, table, &file);
  TraceRowList *jobs = &file.jobs;
  for (const TraceRow *job = jobs->items; job < jobs->items + jobs->count; job++)
    if (!isnan(job->time_s)) time_range_add(&trace->times, job->time_s, (InputLocation){trace->path, job->line});
  if (!file.tasks.count || !trace->times.kind) return;
  create_graphs(arena, trace, &file);
  trace->description = arena_printf(arena, "%d tasks of %d jobs; %s", file.tasks.count, jobs->count,
                                    table_describe_columns(scratch, table));
  int32_t usable_count = 0;
  for (int32_t i = 0; i < jobs->count; i++)
    if (!isnan(jobs->items[i].time_s)) jobs->items[usable_count++] = jobs->items[i];
  trace->unusable_count = jobs->count - usable_count;
  jobs->count = usable_count;
  sort_trace_rows(jobs->items, jobs->count);
  set_resident_rows(arena, trace, *jobs);
}
