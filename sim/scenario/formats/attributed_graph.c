#include "sim/scenario/formats/attributed_graph.h"

#include "sim/scenario/units.h"

#include <math.h>
#include <string.h>

// Defaults for `work_attribute` and `data_attribute`.
static const char *const WORK_NAMES[] = {"runtime", "weight", "comp", "work", "cost", nullptr};
static const char *const DATA_NAMES[] = {"data", "weight", "transfer_data", "data_size", "size", nullptr};

AttributedGraph attributed_graph_create(WorkflowBuilder *builder) {
  return (AttributedGraph){.builder = builder,
                           .cycles_per_unit = builder_get_work_scale(builder, "s"),
                           .bits_per_unit = builder_get_data_scale(builder)};
}

void attributed_graph_begin_item(AttributedGraph *graph, InputLocation location) {
  graph->location = location;
  graph->has_value = false;
  graph->task = UNKNOWN_TASK;
  graph->values = (BuilderTask){.work_cycles = NAN, .first_time = graph->builder->times_s.count};
  graph->edge = (BuilderEdge){UNKNOWN_TASK, UNKNOWN_TASK, location.line, 0};
}

static bool is_named(const char *name, const char *option) {
  return option && !strcasecmp(name, option);
}

static bool match_attribute(AttributedGraph *graph, const char *name, InputLocation location, const char *option,
                            const char *const *default_names, const char *option_key) {
  bool is_match = is_named(name, option);
  for (; !option && *default_names; default_names++) is_match |= is_named(name, *default_names);
  if (is_match && graph->has_value)
    raise_input_error(location, "'%s' is the second attribute here that could be meant; name one with `%s`", name,
                      option_key);
  graph->has_value |= is_match;
  return is_match;
}

bool attributed_graph_set_node_value(AttributedGraph *graph, const char *name, const char *text,
                                     InputLocation location) {
  const WorkflowOptions *options = graph->builder->options;
  bool is_size = is_named(name, options->size_attribute), is_result = is_named(name, options->result_attribute);
  double bits = is_size || is_result ? graph->bits_per_unit * parse_plain_number(location, name, text ? text : "[") : 0;
  if (is_size) graph->values.size_bits = bits;
  if (is_result) graph->values.result_bits = bits;
  graph->has_size |= is_size;
  graph->has_result |= is_result;
  if ((is_size || is_result) && !options->work_attribute) return false;
  if (!match_attribute(graph, name, location, options->work_attribute, WORK_NAMES, "work_attribute")) return false;
  graph->values.work_line = location.line;
  if (!text) return true;
  graph->values.work_cycles = graph->cycles_per_unit * parse_plain_number(location, name, text);
  if (!options->work_unit && !is_named(name, "runtime") && !is_named(name, "weight"))
    raise_input_error(location,
                      "'%s' could be a run time or work; give its unit, as `work_unit: s` or `work_unit: flop`", name);
  return false;
}

void attributed_graph_add_run_time(AttributedGraph *graph, const char *text, InputLocation location) {
  WorkflowBuilder *builder = graph->builder;
  double run_s = parse_plain_number(location, "a server's run time", text);
  const char *unit = builder->options->work_unit;
  if (unit)
    run_s = unit_apply(
        unit_read_scaled(builder->options->location, "work_unit, for lists of run times,", unit, DIMENSION_TIME),
        run_s);
  builder_check_limit(builder, builder->times_s.count + 1, MAX_WORKFLOW_LINKS, "run times", location.line);
  LIST_PUSH(builder->arena, builder->times_s, run_s);
  graph->values.time_count++;
}

void attributed_graph_set_edge_value(AttributedGraph *graph, const char *name, const char *text, bool is_number,
                                     InputLocation location) {
  if (match_attribute(graph, name, location, graph->builder->options->data_attribute, DATA_NAMES, "data_attribute")) {
    graph->edge.bits = graph->bits_per_unit * parse_plain_number(location, name, text);
    graph->has_edge_data = true;
  } else if (is_number && !graph->numeric_attribute) {
    graph->numeric_attribute = arena_copy_string(graph->builder->arena, name);
  }
}

void attributed_graph_end_node(AttributedGraph *graph) {
  WorkflowBuilder *builder = graph->builder;
  const WorkflowOptions *options = builder->options;
  if (graph->task == UNKNOWN_TASK) raise_input_error(graph->location, "this node has no id; give it one");
  if (!graph->has_value && !options->default_work_cycles)
    raise_input_error(graph->location,
                      "task '%s' has no attribute '%s'; name the one that holds its work with `work_attribute`, or "
                      "write a default, as in `default_work: 1 Gcycles`",
                      string_table_get(&builder->task_names, graph->task),
                      options->work_attribute ? options->work_attribute : WORK_NAMES[0]);
  if (!graph->has_value) graph->values.work_cycles = options->default_work_cycles;
  builder_declare_task(builder, graph->task, graph->location.line);
  BuilderTask *task = &builder->tasks.items[graph->task];
  graph->values.declaration_index = task->declaration_index;
  graph->values.line = task->line;
  *task = graph->values;
}

void attributed_graph_end_edge(AttributedGraph *graph) {
  if (graph->edge.from == UNKNOWN_TASK || graph->edge.to == UNKNOWN_TASK)
    raise_input_error(graph->location, "this link is incomplete; give it a source and a target");
  builder_add_edge(graph->builder, graph->edge);
}

void attributed_graph_check_nodes(const AttributedGraph *graph) {
  const WorkflowOptions *options = graph->builder->options;
  InputLocation file = {graph->builder->path, 0};
  if (options->size_attribute && !graph->has_size)
    raise_input_error(file, "no node has the attribute '%s'; correct `size_attribute`", options->size_attribute);
  if (options->result_attribute && !graph->has_result)
    raise_input_error(file, "no node has the attribute '%s'; correct `result_attribute`", options->result_attribute);
}

// Edges that silently carried nothing would give a wrong result.
void attributed_graph_check_edges(const AttributedGraph *graph) {
  const WorkflowOptions *options = graph->builder->options;
  if (graph->has_edge_data || !graph->builder->edges.count) return;
  if (options->data_attribute)
    raise_input_error(graph->location, "no link has the attribute '%s'; correct `data_attribute`",
                      options->data_attribute);
  if (graph->numeric_attribute)
    raise_input_error(graph->location,
                      "the links' data has none of the default names; name it, as in `data_attribute: %s`",
                      graph->numeric_attribute);
}
