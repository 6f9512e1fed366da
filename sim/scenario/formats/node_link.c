// NetworkX node-link JSON, at the top of the file or under `graph`, and the `task_graph` of SAGA and DAGBench.
#include "sim/scenario/formats/attributed_graph.h"
#include "sim/scenario/formats/json_workflow.h"
#include "sim/scenario/formats/node_link_rules.h"

typedef enum { MULTIGRAPH = NODE_LINK_ELEMENT_END, LIST_ITEM, TASK_GRAPH, TASKS, TASK } WorkflowElement;

static const JsonRule RULES[] = {
    NODE_LINK_RULES,
    {JSON_ROOT, "graph", JSON_ROOT, JSON_ANY},
    {JSON_ROOT, "multigraph", MULTIGRAPH, JSON_BOOLEAN},
    {NODE_ATTRIBUTE, nullptr, LIST_ITEM, JSON_ANY},
    {JSON_ROOT, "task_graph", TASK_GRAPH, JSON_OBJECT},
    {TASK_GRAPH, "tasks", TASKS, JSON_ARRAY},
    {TASK_GRAPH, "dependencies", LINKS, JSON_ARRAY},
    {TASKS, nullptr, TASK, JSON_OBJECT},
    {TASK, "name", NODE_ID, JSON_NAME},
    {TASK, nullptr, NODE_ATTRIBUTE, JSON_ANY},
    // SAGA also saves a task graph alone.
    {JSON_ROOT, "tasks", TASKS, JSON_ARRAY},
    {JSON_ROOT, "dependencies", LINKS, JSON_ARRAY},
    {0},
};

typedef struct {
  AttributedGraph graph;
  bool is_in_time_list;
} NodeLinkReader;

static void begin_value(void *context, const JsonValue *value) {
  NodeLinkReader *reader = context;
  AttributedGraph *graph = &reader->graph;
  WorkflowBuilder *builder = graph->builder;
  int line = value->location.line;
  switch (value->element) {
  case DIRECTED:
    if (*value->text == 'f') raise_input_error(value->location, "the graph is not directed; save a DiGraph");
    break;
  case MULTIGRAPH: builder->is_multigraph = *value->text == 't'; break;
  case NODES:
  case TASKS: builder->configurable = CONFIGURABLE_UNITS_AND_NAMES; break;
  case LINKS: builder->has_link_list = true; break;
  case NODE:
  case TASK:
  case LINK: attributed_graph_begin_item(graph, value->location); break;
  case NODE_ID: graph->task = builder_intern_task(builder, value->text, line); break;
  case NODE_ATTRIBUTE:
    reader->is_in_time_list = attributed_graph_set_node_value(
        graph, value->key, value->type == JSON_ARRAY ? nullptr : value->text, value->location);
    break;
  case LIST_ITEM:
    if (reader->is_in_time_list) attributed_graph_add_run_time(graph, value->text, value->location);
    break;
  case SOURCE: graph->edge.from = builder_intern_task(builder, value->text, line); break;
  case TARGET: graph->edge.to = builder_intern_task(builder, value->text, line); break;
  case LINK_ATTRIBUTE:
    attributed_graph_set_edge_value(graph, value->key, value->text, value->type == JSON_NUMBER, value->location);
    break;
  default: break;
  }
}

static void end_value(void *context, const JsonValue *value) {
  AttributedGraph *graph = &((NodeLinkReader *)context)->graph;
  if (value->element == NODE || value->element == TASK) attributed_graph_end_node(graph);
  if (value->element == NODES || value->element == TASKS) attributed_graph_check_nodes(graph);
  if (value->element == LINK) attributed_graph_end_edge(graph);
  if (value->element == LINKS) attributed_graph_check_edges(graph);
}

JsonDialect create_node_link_dialect(WorkflowBuilder *builder) {
  NodeLinkReader *reader = NEW(builder->arena, NodeLinkReader, 1);
  reader->graph = attributed_graph_create(builder);
  return (JsonDialect){RULES, begin_value, end_value, reader};
}
