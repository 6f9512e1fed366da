// The structure of a workload's jobs: one task, a listed DAG, a random one, or workflow files.
#include "sim/scenario/read_services.h"
#include "sim/scenario/read_tasks.h"

#include <string.h>

static const Key DAG_KEYS[] = {
    CUSTOM_KEY("tasks", "A list of tasks"),
    CUSTOM_KEY("edges", "A list of the edges between those tasks"),
    CUSTOM_KEY("random", "In place of `tasks`: each job draws its own DAG"),
    CUSTOM_KEY("file", "In place of `tasks`: workflow files; see below"),
    {0},
};

static const Key EDGE_KEYS[] = {
    CUSTOM_KEY("from", "The name of the predecessor", .required = true),
    CUSTOM_KEY("to", "The name of the successor", .required = true),
    DISTRIBUTION_KEY("data", EdgeSpec, data_bits, SIZE, "The data transferred between their nodes; by default none"),
    {0},
};

static const Key RANDOM_KEYS[] = {
    CUSTOM_KEY("tasks", "The task count, including the entry and exit tasks; may be `uniform` or a `choice`",
               .minimum = 2, .maximum = MAX_RANDOM_TASKS, .required = true),
    NUMBER_KEY("edge_probability", RandomGraph, edge_probability, NONE,
               "The probability of an edge between two inner tasks", .default_value = "0.1", .maximum = 1),
    DISTRIBUTION_KEY("work", RandomGraph, work_cycles, WORK, "The work of each task", .required = true),
    DISTRIBUTION_KEY("data", RandomGraph, data_bits, SIZE, "The data on each edge; by default none"),
    {0},
};

static const Key FILE_KEYS[] = {
    CUSTOM_KEY("file", "A workflow file, a directory of them, or a list of either. Each job selects one at random"),
    {0},
};

const Section DAG_SECTION = {"a DAG", "`workloads.N.dag`", {DAG_KEYS}};
const Section EDGE_SECTION = {"a DAG's edge", "`workloads.N.dag.edges.N`", {EDGE_KEYS}};
const Section RANDOM_DAG_SECTION = {"a random DAG", "`workloads.N.dag.random`", {RANDOM_KEYS}};
const Section WORKFLOW_SECTION = {"a DAG from files", "`dag` with `file`", {FILE_KEYS, WORKFLOW_KEYS}};

static Graph *add_graph(Reader *reader, Workload *workload, int32_t task_count, InputLocation location) {
  Graph *graph = NEW(reader->arena, Graph, 1);
  *graph = (Graph){.file = location.file, .tasks = NEW(reader->arena, TaskSpec, task_count), .task_count = task_count};
  workload->graphs = graph;
  workload->graph_count = 1;
  return graph;
}

static void read_single_task(Reader *reader, const Value *map, Workload *workload) {
  Graph *graph = add_graph(reader, workload, 1, map ? map->location : workload->location);
  graph->tasks->name = "task";
  read_task(&(TaskReader){.reader = reader, .workload = workload}, map, graph->tasks);
  graph_build_index(reader->arena, graph);
}

static int32_t read_edge_endpoint(const Graph *graph, const StringTable *names, const Value *edge, const char *key) {
  const Value *value = map_find(edge, key);
  int32_t task = string_table_find(names, read_string(key, value));
  if (task >= 0) return task;
  Suggestion suggestion = {.typed = value->text};
  for (int32_t i = 0; i < graph->task_count; i++) suggestion_add_candidate(&suggestion, graph->tasks[i].name);
  raise_input_error(value->location, "%s: no task is named '%.60s'; %s", key, value->text,
                    format_suggestion(&suggestion));
}

static void read_edges(Reader *reader, const Value *list, const StringTable *names, Graph *graph) {
  graph->edge_count = list_get_count(list);
  graph->edges = NEW(reader->arena, EdgeSpec, graph->edge_count);
  for (int32_t i = 0; i < graph->edge_count; i++) {
    const Value *map = list_get_item(list, i);
    EdgeSpec *edge = &graph->edges[i];
    read_section(reader, &EDGE_SECTION, map, edge);
    edge->from = read_edge_endpoint(graph, names, map, "from");
    edge->to = read_edge_endpoint(graph, names, map, "to");
    edge->line = map->location.line;
  }
}

static void read_listed_graph(Reader *reader, const Value *dag, Workload *workload) {
  const Value *list = map_find(dag, "tasks");
  if (!list_get_count(list))
    raise_input_error(list->location, "tasks is empty; add one, as in `- {name: a, work: 500 Mcycles}`");
  Graph *graph = add_graph(reader, workload, list_get_count(list), dag->location);
  TaskReader tasks = {.reader = reader, .workload = workload};
  StringTable names = {0};
  for (int32_t i = 0; i < graph->task_count; i++) {
    const Value *map = list_get_item(list, i);
    TaskSpec *task = &graph->tasks[i];
    read_task(&tasks, map, task);
    require_work(map, task, names_language_model(reader, map), false);
    if (!task->name) task->name = arena_printf(reader->arena, "task%d", i);
    if (string_table_add(reader->scratch, &names, task->name) != i)
      raise_input_error(map->location, "two tasks are named '%.60s'; rename one", task->name);
  }
  read_edges(reader, map_find(dag, "edges"), &names, graph);
  graph_build_index(reader->arena, graph);
}

static void read_random_graph(Reader *reader, const Value *map, RandomGraph *graph) {
  read_section(reader, &RANDOM_DAG_SECTION, map, graph);
  graph->task_count =
      read_count_distribution(reader, section_find_key(&RANDOM_DAG_SECTION, "tasks"), map_find(map, "tasks"));
  double tasks = get_max_count(&graph->task_count), edges = graph->edge_probability * tasks * tasks / 2;
  if (edges > MAX_RANDOM_EDGES)
    raise_input_error(map->location,
                      "the random DAG has about %.3g edges, and the limit is %d; lower `tasks` or `edge_probability`",
                      edges, MAX_RANDOM_EDGES);
}

static void read_workflows(Reader *reader, const Value *dag, Workload *workload) {
  WorkflowOptions options = {.location = dag->location};
  read_section(reader, &WORKFLOW_SECTION, dag, &options);
  const Value *files = map_find(dag, "file");
  PathList paths = {0};
  for (int32_t i = 0; i < list_get_count(files); i++)
    workflow_list_files(reader->arena, read_path(reader, "file", list_get_item(files, i)), &options, &paths);
  if (!paths.count) raise_input_error(files->location, "file names no workflow; name a file, or a directory of them");
  int32_t server_count = reader->scenario->server_count;
  const char *kind = arena_printf(reader->scratch, "workflow for %d servers", server_count);
  Graph *graphs = NEW(reader->arena, Graph, paths.count);
  for (int32_t i = 0; i < paths.count; i++) {
    const void **cache_slot = get_cache_slot(reader, kind, paths.items[i], dag);
    if (!*cache_slot) {
      Arena *cache_arena = reader->cache->arena;
      Graph *graph = NEW(cache_arena, Graph, 1);
      *graph = workflow_read(cache_arena, arena_copy_string(cache_arena, paths.items[i]), &options, server_count);
      *cache_slot = graph;
    }
    graphs[i] = *(const Graph *)*cache_slot;
  }
  workload->graphs = graphs;
  workload->graph_count = paths.count;
}

void read_job(Reader *reader, const Value *map, Workload *workload) {
  static const char *const kinds[] = {"tasks", "random", "file", nullptr};
  const Value *dag = map_find(map, "dag");
  if (!dag) {
    read_single_task(reader, map_find(map, "task"), workload);
    return;
  }
  reject_unused_key(map, "task", "beside `dag`");
  if (!map_find(dag, "file")) read_section(reader, &DAG_SECTION, dag, nullptr);
  const char *kind = read_alternative(dag, "dag", kinds);
  if (!strcmp(kind, "tasks")) {
    read_listed_graph(reader, dag, workload);
    return;
  }
  reject_unused_key(dag, "edges", "without `tasks`");
  if (!strcmp(kind, "random"))
    read_random_graph(reader, map_find(dag, "random"), &workload->random_graph);
  else
    read_workflows(reader, dag, workload);
}
