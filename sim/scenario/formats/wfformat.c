// WfFormat. Up to 1.4 a task holds its run time and files, and is known by name. From 1.5 on the specification's tasks
// and files and the execution's tasks are joined by id.
#include "sim/scenario/formats/json_workflow.h"

#include <math.h>
#include <string.h>

enum {
  WORKFLOW = 1,
  SPECIFICATION,
  EXECUTION,
  TASKS,
  TASK,
  OLD_TASKS,
  OLD_TASK,
  RUNS,
  RUN,
  TASK_ID,
  RUN_TIME,
  PARENTS,
  PARENT,
  CHILDREN,
  CHILD,
  INPUTS,
  INPUT,
  OUTPUTS,
  OUTPUT,
  FILES,
  LISTED_FILE,
  USES,
  USE,
  FILE_ID,
  FILE_SIZE,
  LINK,
};

static const JsonRule RULES[] = {
    {PARENTS, nullptr, PARENT, JSON_NAME},
    {CHILDREN, nullptr, CHILD, JSON_NAME},
    {INPUTS, nullptr, INPUT, JSON_NAME},
    {OUTPUTS, nullptr, OUTPUT, JSON_NAME},
    {JSON_ROOT, "workflow", WORKFLOW, JSON_OBJECT},
    {WORKFLOW, "specification", SPECIFICATION, JSON_OBJECT},
    {SPECIFICATION, "tasks", TASKS, JSON_ARRAY},
    {TASKS, nullptr, TASK, JSON_OBJECT},
    {TASK, "id", TASK_ID, JSON_NAME},
    {TASK, "parents", PARENTS, JSON_ARRAY},
    {TASK, "children", CHILDREN, JSON_ARRAY},
    {TASK, "inputFiles", INPUTS, JSON_ARRAY},
    {TASK, "outputFiles", OUTPUTS, JSON_ARRAY},
    {SPECIFICATION, "files", FILES, JSON_ARRAY},
    {FILES, nullptr, LISTED_FILE, JSON_OBJECT},
    {LISTED_FILE, "id", FILE_ID, JSON_NAME},
    {LISTED_FILE, "sizeInBytes", FILE_SIZE, JSON_NAME},
    {WORKFLOW, "execution", EXECUTION, JSON_OBJECT},
    {EXECUTION, "tasks", RUNS, JSON_ARRAY},
    {RUNS, nullptr, RUN, JSON_OBJECT},
    {RUN, "id", TASK_ID, JSON_NAME},
    {RUN, "runtimeInSeconds", RUN_TIME, JSON_NAME},
    {WORKFLOW, "jobs", OLD_TASKS, JSON_ARRAY},
    {WORKFLOW, "tasks", OLD_TASKS, JSON_ARRAY},
    {OLD_TASKS, nullptr, OLD_TASK, JSON_OBJECT},
    {OLD_TASK, "name", TASK_ID, JSON_NAME},
    {OLD_TASK, "runtime", RUN_TIME, JSON_NAME},
    {OLD_TASK, "runtimeInSeconds", RUN_TIME, JSON_NAME},
    {OLD_TASK, "parents", PARENTS, JSON_ARRAY},
    {OLD_TASK, "children", CHILDREN, JSON_ARRAY},
    {OLD_TASK, "files", USES, JSON_ARRAY},
    {USES, nullptr, USE, JSON_OBJECT},
    {USE, "name", FILE_ID, JSON_NAME},
    {USE, "size", FILE_SIZE, JSON_NAME}, // bytes, though the schema says KB
    {USE, "sizeInBytes", FILE_SIZE, JSON_NAME},
    {USE, "link", LINK, JSON_STRING},
    {0},
};

// A task's id may come after the edges and files that need it.
constexpr int32_t UNKNOWN = -1;

typedef struct {
  double bits; // NaN if the file is not listed
  int32_t line;
} ListedFile;

typedef struct {
  WorkflowBuilder *builder;
  LIST(ListedFile) files;
  struct {
    int32_t id, line, run_line, first_edge, first_use;
    double run_s;
  } task;
  FileUse file;
  bool has_link;
} WfFormatReader;

static void read_link(WfFormatReader *reader, const JsonValue *value) {
  reader->has_link = true;
  reader->file.writes = !strcasecmp(value->text, "output");
  if (!reader->file.writes && strcasecmp(value->text, "input") != 0)
    raise_input_error(value->location, "'%.40s' is not a file's link; write input or output", value->text);
}

static void begin_value(void *context, const JsonValue *value) {
  WfFormatReader *reader = context;
  WorkflowBuilder *builder = reader->builder;
  int line = value->location.line;
  switch (value->element) {
  case TASK:
  case OLD_TASK:
  case RUN:
    reader->task.id = UNKNOWN;
    reader->task.line = line;
    reader->task.run_s = NAN;
    reader->task.first_edge = builder->edges.count;
    reader->task.first_use = builder->uses.count;
    break;
  case TASK_ID: reader->task.id = builder_intern_task(builder, value->text, line); break;
  case RUN_TIME:
    reader->task.run_s = parse_plain_number(value->location, value->key, value->text);
    reader->task.run_line = line;
    break;
  case PARENT:
    builder_add_edge(builder, (BuilderEdge){builder_intern_task(builder, value->text, line), UNKNOWN, line, 0});
    break;
  case CHILD:
    builder_add_edge(builder, (BuilderEdge){UNKNOWN, builder_intern_task(builder, value->text, line), line, 0});
    break;
  case INPUT:
  case OUTPUT:
    builder_add_file_use(builder, (FileUse){UNKNOWN, builder_intern_file(builder, value->text, line), line,
                                            value->element == OUTPUT, NAN});
    break;
  case LISTED_FILE:
  case USE:
    reader->file = (FileUse){UNKNOWN, UNKNOWN, line, false, NAN};
    reader->has_link = false;
    break;
  case FILE_ID: reader->file.file = builder_intern_file(builder, value->text, line); break;
  case FILE_SIZE:
    reader->file.bits = 8 * parse_plain_number(value->location, value->key, value->text);
    reader->file.line = line;
    break;
  case LINK: read_link(reader, value); break;
  default: break;
  }
}

static void end_task(WfFormatReader *reader, int element) {
  WorkflowBuilder *builder = reader->builder;
  int32_t task = reader->task.id;
  if (task == UNKNOWN)
    raise_input_error((InputLocation){builder->path, reader->task.line}, "this task has no %s; give it one",
                      element == OLD_TASK ? "name" : "id");
  if (element != RUN) builder_declare_task(builder, task, reader->task.line);
  if (!isnan(reader->task.run_s))
    builder_set_work(builder, task, reader->task.run_s * builder->options->reference_speed_hz, reader->task.run_line);
  for (int32_t i = reader->task.first_edge; i < builder->edges.count; i++) {
    BuilderEdge *edge = &builder->edges.items[i];
    *(edge->from == UNKNOWN ? &edge->from : &edge->to) = task;
  }
  for (int32_t i = reader->task.first_use; i < builder->uses.count; i++) builder->uses.items[i].task = task;
}

static void end_file(WfFormatReader *reader, int element) {
  WorkflowBuilder *builder = reader->builder;
  FileUse file = reader->file;
  if (file.file == UNKNOWN || isnan(file.bits) || (element == USE && !reader->has_link))
    raise_input_error((InputLocation){builder->path, file.line}, "this file is incomplete; give it %s",
                      element == USE ? "a name, a size and a link" : "an id and sizeInBytes");
  if (element == USE) {
    builder_add_file_use(builder, file);
    return;
  }
  while (reader->files.count <= file.file) LIST_PUSH(builder->arena, reader->files, (ListedFile){NAN, 0});
  reader->files.items[file.file] = (ListedFile){file.bits, file.line};
}

static void join_file_sizes(const WfFormatReader *reader) {
  const WorkflowBuilder *builder = reader->builder;
  for (int32_t i = 0; i < builder->uses.count; i++) {
    FileUse *use = &builder->uses.items[i];
    if (!isnan(use->bits)) continue;
    if (use->file >= reader->files.count || isnan(reader->files.items[use->file].bits))
      raise_input_error((InputLocation){builder->path, use->line},
                        "file '%s' of task '%s' has no size; add it to the specification's `files`",
                        string_table_get(&builder->file_names, use->file),
                        string_table_get(&builder->task_names, use->task));
    use->bits = reader->files.items[use->file].bits;
    use->line = reader->files.items[use->file].line;
  }
}

static void end_value(void *reader, const JsonValue *value) {
  if (value->element == TASK || value->element == OLD_TASK || value->element == RUN) end_task(reader, value->element);
  if (value->element == LISTED_FILE || value->element == USE) end_file(reader, value->element);
  if (value->element == WORKFLOW) join_file_sizes(reader);
}

JsonDialect create_wfformat_dialect(WorkflowBuilder *builder) {
  WfFormatReader *reader = NEW(builder->arena, WfFormatReader, 1);
  reader->builder = builder;
  return (JsonDialect){RULES, begin_value, end_value, reader};
}
