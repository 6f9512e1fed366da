// A workflow as its file lists it, in any order. Each format fills a WorkflowBuilder; builder_create_graph validates
// it.
#pragma once

#include "sim/core/string_table.h"
#include "sim/scenario/formats/input.h"
#include "sim/scenario/formats/workflow.h"
#include "sim/scenario/formats/xml.h"

constexpr int32_t MAX_WORKFLOW_TASKS = 1'000'000;
constexpr int32_t MAX_WORKFLOW_LINKS = 10'000'000;

// Tasks and files are identified by their indices in `task_names` and `file_names`.
typedef struct {
  double work_cycles; // NaN until given
  double size_bits, result_bits;
  int32_t declaration_index;      // in file order; -1 until declared
  int32_t line, work_line;        // of its declaration and of its work
  int32_t first_time, time_count; // in the builder's `times_s`
} BuilderTask;

typedef struct {
  int32_t from, to, line;
  double bits;
} BuilderEdge;

typedef struct {
  int32_t task, file, line;
  bool writes;
  double bits;
} FileUse;

typedef struct {
  Arena *arena; // destroyed after the file is read
  const char *path;
  const WorkflowOptions *options;
  int32_t server_count;
  StringTable task_names, file_names;
  LIST(BuilderTask) tasks;
  int32_t declared_count;
  LIST(BuilderEdge) edges;
  LIST(FileUse) uses;
  LIST(double) times_s;
  bool is_multigraph; // equal edges add up too
  bool has_link_list; // in node-link JSON
  enum {
    CONFIGURABLE_NOTHING,
    CONFIGURABLE_UNITS,
    CONFIGURABLE_UNITS_AND_NAMES
  } configurable; // the options that apply to the format
} WorkflowBuilder;

void builder_check_limit(const WorkflowBuilder *builder, int64_t count, int32_t limit, const char *subject, int line);
int32_t builder_intern_task(WorkflowBuilder *builder, const char *name, int line);
void builder_declare_task(WorkflowBuilder *builder, int32_t task, int line);
void builder_set_work(WorkflowBuilder *builder, int32_t task, double cycles, int line);
// An edge that is repeated with the same data counts once. Otherwise the data adds up.
void builder_add_edge(WorkflowBuilder *builder, BuilderEdge edge);
int32_t builder_intern_file(WorkflowBuilder *builder, const char *name, int line);
void builder_add_file_use(WorkflowBuilder *builder, FileUse use);

// Cycles in one `work_unit` of the options, or in `default_unit` if they give none. A time is taken at the reference
// speed.
double builder_get_work_scale(const WorkflowBuilder *builder, const char *default_unit);
// Bits in one `data_unit` of the options, or in a byte.
double builder_get_data_scale(const WorkflowBuilder *builder);

Graph builder_create_graph(Arena *arena, WorkflowBuilder *builder);

// Turns the files that tasks read and write into the graph's inputs, results and edge data. `uses` holds declaration
// indices.
void file_uses_apply(WorkflowBuilder *builder, Graph *graph);

// Adds an edge from the writer of each file that has only one, to each of its readers. Call it after the last use.
void add_implied_edges(WorkflowBuilder *builder);

// Both handlers start below the root element.
XmlHandler create_dax_handler(WorkflowBuilder *builder);
XmlHandler create_graphml_handler(WorkflowBuilder *builder);
void dot_check_size(WorkflowBuilder *builder, Input *input);
void dot_read(WorkflowBuilder *builder, Input *input);
void stg_read(WorkflowBuilder *builder, Input *input);
