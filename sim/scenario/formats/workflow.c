#include "sim/scenario/formats/workflow.h"

#include "sim/scenario/formats/json_workflow.h"

static void json_workflow_read(WorkflowBuilder *builder, Input *input) {
  const JsonDialect dialects[] = {create_wfformat_dialect(builder), create_node_link_dialect(builder)};
  json_read(input, dialects, COUNT_OF(dialects));
  if (!builder->tasks.count)
    raise_input_error((InputLocation){builder->path, 0},
                      "the file lists no tasks; write WfFormat (`workflow`), node-link JSON (`nodes` and `links`) or "
                      "SAGA (`task_graph`)");
  if (builder->configurable && !builder->has_link_list && builder->tasks.count > 1)
    raise_input_error((InputLocation){builder->path, 0},
                      "the file has `nodes` but no `links` or `edges`; save it with "
                      "networkx.node_link_data, or add an empty list if the tasks are independent");
}

// The root element selects the handler.
typedef struct {
  WorkflowBuilder *builder;
  XmlHandler handler;
} XmlWorkflow;

static void begin_xml_element(void *context, const XmlElement *element) {
  XmlWorkflow *workflow = context;
  if (element->depth > 1)
    workflow->handler.begin(workflow->handler.context, element);
  else if (xml_has_name(element, "adag"))
    workflow->handler = create_dax_handler(workflow->builder);
  else if (xml_has_name(element, "graphml"))
    workflow->handler = create_graphml_handler(workflow->builder);
  else
    raise_input_error(element->location,
                      "this XML starts with <%.40s>; name a file that starts with <adag> (Pegasus DAX) or <graphml>",
                      element->name);
}

static void end_xml_element(void *context, const XmlElement *element) {
  const XmlWorkflow *workflow = context;
  workflow->handler.end(workflow->handler.context, element);
}

static void xml_workflow_read(WorkflowBuilder *builder, Input *input) {
  xml_read(input, (XmlHandler){begin_xml_element, end_xml_element, &(XmlWorkflow){.builder = builder}});
}

static const struct {
  const char *extensions[2];
  void (*read)(WorkflowBuilder *builder, Input *input);
  int limit_mb;
} FORMATS[] = {
    [WORKFLOW_JSON] = {{".json"}, json_workflow_read, 1000},
    [WORKFLOW_DAX] = {{".dax", ".xml"}, xml_workflow_read, 1000},
    [WORKFLOW_DOT] = {{".dot", ".gv"}, dot_read, 64},
    [WORKFLOW_STG] = {{".stg"}, stg_read, 256},
    [WORKFLOW_GRAPHML] = {{".graphml"}, xml_workflow_read, 1000},
};

static WorkflowFormat get_format_by_extension(const char *path) {
  for (int format = WORKFLOW_JSON; format < COUNT_OF(FORMATS); format++)
    for (int i = 0; i < COUNT_OF(FORMATS[format].extensions); i++)
      if (FORMATS[format].extensions[i] && has_extension(path, FORMATS[format].extensions[i])) return format;
  return WORKFLOW_AUTO;
}

static bool has_workflow_extension(const char *name) {
  return get_format_by_extension(name);
}

void workflow_list_files(Arena *arena, const char *path, const WorkflowOptions *options, PathList *paths) {
  if (!is_directory(path)) {
    LIST_PUSH(arena, *paths, path);
    return;
  }
  int32_t first = paths->count;
  list_directory(arena, path, options->location, options->format ? nullptr : has_workflow_extension, paths);
  if (paths->count == first)
    raise_input_error(
        options->location,
        "the directory '%s' has no .json, .dax, .xml, .graphml, .dot, .gv or .stg file; name one that has", path);
}

Graph workflow_read(Arena *arena, const char *path, const WorkflowOptions *options, int32_t server_count) {
  WorkflowFormat format = options->format ? options->format : get_format_by_extension(path);
  if (!format)
    raise_input_error(
        options->location,
        "the name '%s' has no known extension; end it in .json, .dax, .xml, .graphml, .dot, .gv or .stg, or write "
        "`format: json`, `dax`, `graphml`, `dot` or `stg`",
        path);
  WorkflowBuilder builder = {
      .arena = arena_create(arena), .path = path, .options = options, .server_count = server_count};
  FORMATS[format].read(&builder, input_open(builder.arena, path, options->location, FORMATS[format].limit_mb));
  Graph graph = builder_create_graph(arena, &builder);
  arena_destroy(builder.arena);
  return graph;
}
