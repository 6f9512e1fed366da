#include "sim/scenario/formats/workflow_builder.h"

#include "sim/scenario/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void builder_check_limit(const WorkflowBuilder *builder, int64_t count, int32_t limit, const char *subject, int line) {
  if (count > limit)
    raise_input_error((InputLocation){builder->path, line}, "a workflow may have at most %d %s; use a smaller one",
                      limit, subject);
}

int32_t builder_intern_task(WorkflowBuilder *builder, const char *name, int line) {
  int32_t task = string_table_add(builder->arena, &builder->task_names, name);
  if (task < builder->tasks.count) return task;
  builder_check_limit(builder, task + 1, MAX_WORKFLOW_TASKS, "tasks", line);
  LIST_PUSH(builder->arena, builder->tasks, (BuilderTask){.work_cycles = NAN, .declaration_index = -1, .line = line});
  return task;
}

void builder_declare_task(WorkflowBuilder *builder, int32_t task, int line) {
  BuilderTask *declared = &builder->tasks.items[task];
  if (declared->declaration_index >= 0)
    raise_input_error((InputLocation){builder->path, line},
                      "task '%s' was already declared on line %d; give each task its own id",
                      string_table_get(&builder->task_names, task), declared->line);
  declared->declaration_index = builder->declared_count++;
  declared->line = line;
}

void builder_set_work(WorkflowBuilder *builder, int32_t task, double cycles, int line) {
  BuilderTask *target = &builder->tasks.items[task];
  if (!isnan(target->work_cycles) && target->work_cycles != cycles)
    raise_input_error((InputLocation){builder->path, line}, "task '%s' has another run time on line %d; keep one",
                      string_table_get(&builder->task_names, task), target->work_line);
  target->work_cycles = cycles;
  target->work_line = line;
}

void builder_add_edge(WorkflowBuilder *builder, BuilderEdge edge) {
  builder_check_limit(builder, builder->edges.count + 1, MAX_WORKFLOW_LINKS, "mentions of edges", edge.line);
  LIST_PUSH(builder->arena, builder->edges, edge);
}

int32_t builder_intern_file(WorkflowBuilder *builder, const char *name, int line) {
  int32_t file = string_table_add(builder->arena, &builder->file_names, name);
  builder_check_limit(builder, file + 1, MAX_WORKFLOW_LINKS, "files", line);
  return file;
}

void builder_add_file_use(WorkflowBuilder *builder, FileUse use) {
  builder_check_limit(builder, builder->uses.count + 1, MAX_WORKFLOW_LINKS, "uses of files", use.line);
  LIST_PUSH(builder->arena, builder->uses, use);
}

double builder_get_work_scale(const WorkflowBuilder *builder, const char *default_unit) {
  const WorkflowOptions *options = builder->options;
  const char *name = options->work_unit ? options->work_unit : default_unit;
  Unit unit;
  if (!unit_find_scaled(name, &unit) || (unit.dimension != DIMENSION_TIME && unit.dimension != DIMENSION_WORK))
    raise_input_error(options->location,
                      "work_unit must be a unit of time or of work, such as ms or Gflop, not '%.40s'", name);
  return unit_apply(unit, unit.dimension == DIMENSION_TIME ? options->reference_speed_hz : 1);
}

double builder_get_data_scale(const WorkflowBuilder *builder) {
  const WorkflowOptions *options = builder->options;
  return unit_apply(
      unit_read_scaled(options->location, "data_unit", options->data_unit ? options->data_unit : "B", DIMENSION_SIZE),
      1);
}

// Far above any real value, and low enough that sums stay finite.
constexpr double MAX_VALUE = 1e30;

static double validate_value(const WorkflowBuilder *builder, double value, int32_t task, const char *subject,
                             int line) {
  InputLocation location = {builder->path, line};
  const char *name = string_table_get(&builder->task_names, task);
  if (!(fabs(value) <= MAX_VALUE))
    raise_input_error(location, "task '%s' has a %s that is too large (%g); check its unit", name, subject, value);
  if (value >= 0) return value;
  if (builder->options->negative == NEGATIVE_ERROR)
    raise_input_error(
        location,
        "task '%s' has a negative %s; correct it, or write `negative: zero` or `negative: absolute` beside `file`",
        name, subject);
  return builder->options->negative == NEGATIVE_ZERO ? 0 : -value;
}

static const RunTime *create_run_times(const WorkflowBuilder *builder, int32_t task_id, RunTime *all_times) {
  const BuilderTask *task = &builder->tasks.items[task_id];
  if (task->time_count != builder->server_count)
    raise_input_error(
        (InputLocation){builder->path, task->work_line},
        "task '%s' lists %d run times, one for each server, but the scenario has %d servers; make them agree",
        string_table_get(&builder->task_names, task_id), task->time_count, builder->server_count);
  RunTime *times = all_times + task->first_time;
  for (int32_t server = 0; server < task->time_count; server++) {
    double run_s = validate_value(builder, builder->times_s.items[task->first_time + server], task_id, "run time",
                                  task->work_line);
    times[server] = (RunTime){.target = {TARGET_NODE, server}, .run_s = run_s};
  }
  return times;
}

static void create_tasks(Arena *arena, const WorkflowBuilder *builder, Graph *graph) {
  const StringTable *names = &builder->task_names;
  char *text = memcpy(NEW(arena, char, names->text.count), names->text.items, names->text.count);
  RunTime *times = NEW(arena, RunTime, builder->times_s.count);
  graph->task_count = builder->declared_count;
  graph->tasks = NEW(arena, TaskSpec, graph->task_count);
  for (int32_t task_id = 0; task_id < builder->tasks.count; task_id++) {
    const BuilderTask *task = &builder->tasks.items[task_id];
    const char *name = text + names->starts.items[task_id];
    InputLocation location = {builder->path, task->line};
    if (task->declaration_index < 0)
      raise_input_error(location, "task '%s' is mentioned here but never declared; add it, or correct the name", name);
    TaskSpec *spec = &graph->tasks[task->declaration_index];
    *spec = (TaskSpec){.name = name, .line = task->line, .time_count = task->time_count};
    spec->size_bits.a = validate_value(builder, task->size_bits, task_id, "size", task->line);
    spec->result_bits.a = validate_value(builder, task->result_bits, task_id, "result size", task->line);
    if (task->time_count)
      spec->times = create_run_times(builder, task_id, times);
    else if (isnan(task->work_cycles))
      raise_input_error(location, "task '%s' has no run time; give it one", name);
    else
      spec->work.a = validate_value(builder, task->work_cycles, task_id, "run time", task->work_line);
  }
}

static int compare_edges(const void *left, const void *right) {
  const BuilderEdge *a = left, *b = right;
  if (a->from != b->from) return a->from - b->from;
  if (a->to != b->to) return a->to - b->to;
  return a->bits != b->bits ? (a->bits > b->bits) - (a->bits < b->bits) : a->line - b->line;
}

static bool have_same_endpoints(const BuilderEdge *a, const BuilderEdge *b) {
  return a->from == b->from && a->to == b->to;
}

static void create_edges(Arena *arena, WorkflowBuilder *builder, Graph *graph) {
  BuilderEdge *edges = builder->edges.items;
  int32_t count = builder->edges.count, unique_count = 0;
  for (int32_t i = 0; i < count; i++) {
    edges[i].bits = validate_value(builder, edges[i].bits, edges[i].from, "size on an outgoing edge", edges[i].line);
    edges[i].from = builder->tasks.items[edges[i].from].declaration_index;
    edges[i].to = builder->tasks.items[edges[i].to].declaration_index;
  }
  if (count) qsort(edges, count, sizeof *edges, compare_edges);
  for (int32_t i = 0; i < count; i++) unique_count += !i || !have_same_endpoints(&edges[i], &edges[i - 1]);
  graph->edges = NEW(arena, EdgeSpec, unique_count);
  for (int32_t i = 0; i < count; i++) {
    const BuilderEdge *edge = &edges[i];
    if (!i || !have_same_endpoints(edge, edge - 1))
      graph->edges[graph->edge_count++] = (EdgeSpec){edge->from, edge->to, {.a = edge->bits}, edge->line};
    else if (builder->is_multigraph || edge->bits != edge[-1].bits)
      graph->edges[graph->edge_count - 1].data_bits.a += edge->bits;
  }
  arena_free(edges);
}

static void check_option(const WorkflowBuilder *builder, const char *key, const char *value, unsigned required_level) {
  if (value && builder->configurable < required_level)
    raise_input_error(builder->options->location, "%s has no effect on '%s', whose format defines it; remove it", key,
                      builder->path);
}

Graph builder_create_graph(Arena *arena, WorkflowBuilder *builder) {
  check_option(builder, "work_unit", builder->options->work_unit, CONFIGURABLE_UNITS);
  check_option(builder, "data_unit", builder->options->data_unit, CONFIGURABLE_UNITS);
  check_option(builder, "work_attribute", builder->options->work_attribute, CONFIGURABLE_UNITS_AND_NAMES);
  check_option(builder, "data_attribute", builder->options->data_attribute, CONFIGURABLE_UNITS_AND_NAMES);
  check_option(builder, "size_attribute", builder->options->size_attribute, CONFIGURABLE_UNITS_AND_NAMES);
  check_option(builder, "result_attribute", builder->options->result_attribute, CONFIGURABLE_UNITS_AND_NAMES);
  check_option(builder, "default_work", builder->options->default_work_cycles ? "" : nullptr,
               CONFIGURABLE_UNITS_AND_NAMES);
  if (!builder->tasks.count)
    raise_input_error((InputLocation){builder->path, 0}, "the workflow has no tasks; give it at least one");
  Graph graph = {.file = arena_copy_string(arena, builder->path)};
  create_tasks(arena, builder, &graph);
  create_edges(arena, builder, &graph);
  graph_build_index(arena, &graph);
  for (int32_t i = 0; i < builder->uses.count; i++) {
    FileUse *use = &builder->uses.items[i];
    use->bits = validate_value(builder, use->bits, use->task, "file size", use->line);
    use->task = builder->tasks.items[use->task].declaration_index;
  }
  if (builder->uses.count) file_uses_apply(builder, &graph);
  return graph;
}
