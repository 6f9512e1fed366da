// Graphviz DOT: `size` in flops and bytes, as daggen and SimGrid write it, or `Weight` in seconds and bytes.
#include "sim/scenario/formats/workflow_builder.h"

#include <graphviz/cgraph.h>
#include <pthread.h>
#include <string.h>

// cgraph keeps its parser in globals.
static pthread_mutex_t cgraph_lock = PTHREAD_MUTEX_INITIALIZER;

// cgraph takes quadratic time over a long token.
constexpr int MAX_STATEMENT_KB = 100;

// cgraph keeps no line numbers. It is fed one line at a time, and its callbacks record the line of each object.
typedef struct {
  Agiddisc_t ids;
  WorkflowBuilder *builder;
  Input *input;
  const char *unread; // of the current line; NULL once its terminator was consumed
  size_t unread_length;
  bool at_end;
  size_t token_bytes;     // since a node was last named
  int node_line;          // where a node was last named
  Agobj_t *new_object;    // the object just created
  LIST(int32_t) lines[2]; // of nodes and of edges, by sequence number
  Agraph_t *graph;
  Error error;
} DotReader;

static DotReader *get_reader(Agraph_t *graph) {
  return CONTAINER_OF(graph->clos->disc.id, DotReader, ids);
}

static void load_line(void *context) {
  DotReader *dot = context;
  if (dot->token_bytes > MAX_STATEMENT_KB * (size_t)1000)
    raise_input_error((InputLocation){dot->builder->path, dot->node_line},
                      "no node is named in the %d kB after this; close the quote or comment, or shorten it",
                      MAX_STATEMENT_KB);
  if (dot->unread) return;
  dot->unread = input_read_line(dot->input);
  dot->at_end = !dot->unread;
  dot->unread_length = dot->unread ? strlen(dot->unread) : 0;
}

static int read_bytes(void *context, char *buffer, int size) {
  DotReader *dot = context;
  // After a syntax error cgraph would continue reading, and the line would be lost.
  if (size <= 0 || dot->error.kind || agerrors() >= AGERR) return 0;
  if (!error_guard(&dot->error, load_line, dot) || dot->at_end) return 0;
  size_t length = dot->unread_length < (size_t)size ? dot->unread_length : (size_t)size;
  memcpy(buffer, dot->unread, length);
  dot->unread += length;
  dot->unread_length -= length;
  dot->token_bytes += length + 1;
  if (length == (size_t)size) return size;
  buffer[length] = '\n';
  dot->unread = nullptr;
  return (int)length + 1;
}

static long on_name(void *graph, int kind, char *name, IDTYPE *id, int create) {
  DotReader *dot = get_reader(graph);
  if (kind == AGNODE) {
    dot->node_line = dot->input->location.line;
    dot->token_bytes = 0;
  }
  return AgIdDisc.map(graph, kind, name, id, create);
}

static void record_line(void *context) {
  DotReader *dot = context;
  bool is_edge = AGTYPE(dot->new_object) != AGNODE;
  int32_t sequence = AGSEQ(dot->new_object);
  while (dot->lines[is_edge].count <= sequence) LIST_PUSH(dot->builder->arena, dot->lines[is_edge], dot->node_line);
}

static void on_object_created(void *graph, int kind, void *object) {
  DotReader *dot = get_reader(graph);
  dot->new_object = object;
  if (kind != AGRAPH && !dot->error.kind) (void)error_guard(&dot->error, record_line, dot);
}

static int get_object_line(const DotReader *dot, void *object) {
  return dot->lines[AGTYPE(object) != AGNODE].items[AGSEQ(object)];
}

static Agsym_t *find_attribute(const DotReader *dot, int kind, const char *name) {
  Agsym_t *found = nullptr;
  for (Agsym_t *symbol = nullptr; (symbol = agnxtattr(dot->graph, kind, symbol));) {
    if (strcasecmp(symbol->name, name) != 0) continue;
    if (found)
      raise_input_error((InputLocation){dot->builder->path, 0},
                        "an attribute is written both `%s` and `%s`; write it one way throughout", found->name,
                        symbol->name);
    found = symbol;
  }
  return found;
}

// Edges that silently carried nothing would give a wrong result.
static void check_no_data_attribute(const DotReader *dot) {
  static const char *const NAMES[] = {"data", "bytes", "data_size", "transfer_data", "volume", "comm", "cost"};
  for (int i = 0; i < COUNT_OF(NAMES); i++)
    if (find_attribute(dot, AGEDGE, NAMES[i]))
      raise_input_error((InputLocation){dot->builder->path, 0},
                        "the edges have no `size` or `Weight`; name their data, as in `data_attribute: %s`", NAMES[i]);
}

static Agsym_t *choose_attribute(const DotReader *dot, int kind, const char *name, const char *option) {
  InputLocation file = {dot->builder->path, 0};
  if (name) {
    Agsym_t *symbol = find_attribute(dot, kind, name);
    if (!symbol)
      raise_input_error(file, "no %s has the attribute '%s'; correct `%s`", kind == AGNODE ? "node" : "edge", name,
                        option);
    return symbol;
  }
  Agsym_t *size = find_attribute(dot, kind, "size"), *weight = find_attribute(dot, kind, "Weight");
  if (size && weight)
    raise_input_error(file, "both `size` and `%s` are given; name one with `%s`", weight->name, option);
  return size ? size : weight;
}

// A node that is never declared has no value.
static double get_attribute_value(const DotReader *dot, void *object, Agsym_t *symbol) {
  const char *text = symbol ? agxget(object, symbol) : "";
  return *text
             ? parse_plain_number((InputLocation){dot->builder->path, get_object_line(dot, object)}, symbol->name, text)
             : 0;
}

static bool has_value(void *object, Agsym_t *symbol) {
  return symbol && *agxget(object, symbol);
}

static const char *fold_case(Arena *arena, const char *name) {
  char *folded = arena_copy_string(arena, name);
  for (char *next = folded; *next; next++)
    if (*next >= 'A' && *next <= 'Z') *next += 'a' - 'A';
  return folded;
}

// DOT creates a node wherever it is mentioned, so a name in the wrong case would add a task without work.
static void check_undeclared_nodes(const DotReader *dot, Agsym_t *work) {
  Arena *arena = dot->builder->arena;
  StringTable folded_names = {0};
  LIST(Agnode_t *) undeclared_nodes = {0};
  for (Agnode_t *node = agfstnode(dot->graph); node; node = agnxtnode(dot->graph, node))
    if (!has_value(node, work) &&
        string_table_add(arena, &folded_names, fold_case(arena, agnameof(node))) == undeclared_nodes.count)
      LIST_PUSH(arena, undeclared_nodes, node);
  for (Agnode_t *node = agfstnode(dot->graph); node && undeclared_nodes.count; node = agnxtnode(dot->graph, node)) {
    int32_t index = has_value(node, work) ? string_table_find(&folded_names, fold_case(arena, agnameof(node))) : -1;
    if (index >= 0)
      raise_input_error(
          (InputLocation){dot->builder->path, get_object_line(dot, undeclared_nodes.items[index])},
          "node '%.60s' has no `%s`, and differs from '%.60s' only in case; correct its name, or give it one",
          agnameof(undeclared_nodes.items[index]), work->name, agnameof(node));
  }
}

static void copy_graph(const DotReader *dot) {
  WorkflowBuilder *builder = dot->builder;
  Agraph_t *graph = dot->graph;
  Agsym_t *work = choose_attribute(dot, AGNODE, builder->options->work_attribute, "work_attribute");
  Agsym_t *data = choose_attribute(dot, AGEDGE, builder->options->data_attribute, "data_attribute");
  const WorkflowOptions *options = builder->options;
  Agsym_t *size =
      options->size_attribute ? choose_attribute(dot, AGNODE, options->size_attribute, "size_attribute") : nullptr;
  Agsym_t *result = options->result_attribute
                        ? choose_attribute(dot, AGNODE, options->result_attribute, "result_attribute")
                        : nullptr;
  if (!options->work_attribute && (work == size || work == result)) work = nullptr;
  if (!work && !options->default_work_cycles)
    raise_input_error(
        (InputLocation){builder->path, 0},
        "no node has a `size` or a `Weight`; name the attribute that holds its work with `work_attribute`, or give "
        "`default_work`");
  if (!data) check_no_data_attribute(dot);
  double cycles_per_unit = builder_get_work_scale(builder, work && !strcasecmp(work->name, "size") ? "flop" : "s");
  double bits_per_unit = builder_get_data_scale(builder);
  for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node)) {
    int line = get_object_line(dot, node);
    int32_t task = builder_intern_task(builder, agnameof(node), line);
    builder_declare_task(builder, task, line);
    builder_set_work(builder, task,
                     has_value(node, work) ? cycles_per_unit * get_attribute_value(dot, node, work)
                                           : options->default_work_cycles,
                     line);
    builder->tasks.items[task].size_bits = bits_per_unit * get_attribute_value(dot, node, size);
    builder->tasks.items[task].result_bits = bits_per_unit * get_attribute_value(dot, node, result);
  }
  check_undeclared_nodes(dot, work);
  int32_t task = 0;
  for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node), task++)
    for (Agedge_t *edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge)) {
      int line = get_object_line(dot, edge);
      int32_t head = builder_intern_task(builder, agnameof(aghead(edge)), line);
      builder_add_edge(builder, (BuilderEdge){task, head, line, bits_per_unit * get_attribute_value(dot, edge, data)});
    }
}

// Reads to the end of the file, so that none of it stays in cgraph's buffer.
static bool read_remaining_graphs(DotReader *dot, Agdisc_t *hooks) {
  bool has_graph = false;
  for (Agraph_t *other; (other = agread(dot, hooks)); has_graph = true) agclose(other);
  return has_graph;
}

static void parse_graph(void *context) {
  DotReader *dot = context;
  Agiodisc_t io = AgIoDisc;
  io.afread = read_bytes;
  Agdisc_t hooks = {.mem = &AgMemDisc, .id = &dot->ids, .io = &io};
  agreseterrors();
  dot->graph = agread(dot, &hooks);
  bool has_several_graphs = dot->graph && read_remaining_graphs(dot, &hooks);
  if (dot->error.kind) error_raise(&dot->error);
  if (!dot->graph && dot->at_end)
    raise_input_error(dot->input->location,
                      "the file ends before its graph does, so it may be truncated; copy or export it again");
  if (!dot->graph || agerrors() >= AGERR)
    raise_input_error(
        dot->input->location,
        "this is not valid DOT; correct it (a number such as \"2e9\" needs its quotes), or set `format` if "
        "the file is of another kind");
  if (has_several_graphs)
    raise_input_error(dot->input->location, "the file holds several graphs; give each a file of its own");
  if (!agisdirected(dot->graph))
    raise_input_error((InputLocation){dot->builder->path, 0}, "the graph is not directed; write `digraph` and `->`");
  copy_graph(dot);
}

void dot_read(WorkflowBuilder *builder, Input *input) {
  builder->configurable = CONFIGURABLE_UNITS_AND_NAMES;
  dot_check_size(builder, input);
  DotReader dot = {.ids = AgIdDisc, .builder = builder, .input = input};
  dot.ids.map = on_name;
  dot.ids.idregister = on_object_created;
  Error error;
  pthread_mutex_lock(&cgraph_lock);
  agerrlevel_t previous_level = agseterr(AGMAX);
  bool parsed = error_guard(&error, parse_graph, &dot);
  if (dot.graph) agclose(dot.graph);
  agseterr(previous_level);
  pthread_mutex_unlock(&cgraph_lock);
  if (!parsed) error_raise(&error);
}
