// GML and GraphML, through igraph. The library is loaded on first use, because it and its 20 dependencies would double
// the start-up time of every run.
#include "sim/scenario/formats/input.h"
#include "sim/scenario/topology/topology_builder.h"

#include <dlfcn.h>
#include <igraph/igraph.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static_assert(IGRAPH_VERSION_MAJOR == 0 && IGRAPH_VERSION_MINOR == 10, "LIBRARY_NAME is that of igraph 0.10");
static const char LIBRARY_NAME[] = "libigraph.so.3";

// clang-format off
#define FOR_EACH_SYMBOL(X) \
  X(IGRAPH_FINALLY_FREE) X(igraph_set_error_handler) X(igraph_set_warning_handler) X(igraph_set_fatal_handler) \
  X(igraph_set_attribute_table) X(igraph_cattribute_table) X(igraph_read_graph_gml) X(igraph_read_graph_graphml) \
  X(igraph_destroy) X(igraph_vcount) X(igraph_ecount) X(igraph_edge) X(igraph_is_directed) X(igraph_cattribute_list) \
  X(igraph_cattribute_VAN) X(igraph_cattribute_VAS) X(igraph_cattribute_EAN) X(igraph_cattribute_EAS) \
  X(igraph_strvector_init) X(igraph_strvector_destroy) X(igraph_strvector_size) X(igraph_strvector_get) \
  X(igraph_vector_int_init) X(igraph_vector_int_destroy)
// clang-format on
#define DECLARE_SYMBOL(name) typeof(name) *name; // NOLINT(bugprone-macro-parentheses): a declarator
#define LOAD_SYMBOL(name) library.name = find_symbol(handle, #name);

// Debian's igraph is not thread-safe: its handlers and its cleanup stack are global. The mutex guards them, and all of
// this file's variables.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
  FOR_EACH_SYMBOL(DECLARE_SYMBOL)
  bool is_loaded;
} library;
static char first_error[400];

typedef struct {
  igraph_strvector_t names;
  igraph_vector_int_t types;
} AttributeList;

typedef struct {
  TopologyBuilder *builder;
  TopologyFormat format;
  FILE *stream;
  igraph_t graph;
  bool has_graph;
  AttributeList vertex_attributes, edge_attributes;
} IgraphReader;

static void *find_symbol(void *handle, const char *name) {
  void *symbol = handle ? dlsym(handle, name) : nullptr;
  if (!symbol)
    raise_runtime_error("cannot load igraph, which reads GML and GraphML: %s; install libigraph-dev", dlerror());
  return symbol;
}

static void load_library() {
  if (library.is_loaded) return;
  void *handle = dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_LOCAL);
  FOR_EACH_SYMBOL(LOAD_SYMBOL)
  library.is_loaded = true;
}

// igraph calls this once for each stack frame; the innermost call has the cause.
static void record_error(const char *reason, const char *, int, igraph_error_t) {
  if (!*first_error) snprintf(first_error, sizeof first_error, "%.*s", (int)strcspn(reason, "\n"), reason);
  library.IGRAPH_FINALLY_FREE();
}

// The warnings are about what a topology does not use, such as nested attributes.
static void ignore_warning(const char *, const char *, int) {}

// Some invalid files fail an assertion in igraph, which would end the host process.
[[noreturn]] static void raise_fatal_error(const char *reason, const char *file, int line) {
  record_error(reason, file, line, IGRAPH_FAILURE);
  raise_runtime_error("igraph failed: %s", first_error);
}

[[noreturn]] static void raise_parse_error(const IgraphReader *reader) {
  const char *line = strstr(first_error, "line ");
  InputLocation location = {reader->builder->path, line ? (int)strtol(line + strlen("line "), nullptr, 10) : 0};
  if (strstr(first_error, "attribute type"))
    raise_input_error(
        location,
        "this is not valid GraphML (%s); write that `attr.type` as boolean, int, long, float, double or string",
        first_error);
  raise_input_error(location, "this is not valid %s (%s); correct it, or set `format` if the file is of another kind",
                    reader->format == TOPOLOGY_GML ? "GML" : "GraphML", first_error);
}

static void check_status(igraph_error_t status) {
  if (status != IGRAPH_SUCCESS) raise_runtime_error("igraph failed: %s", first_error);
}

static void parse_graph(void *context) {
  IgraphReader *reader = context;
  igraph_error_t status = reader->format == TOPOLOGY_GML
                              ? library.igraph_read_graph_gml(&reader->graph, reader->stream)
                              : library.igraph_read_graph_graphml(&reader->graph, reader->stream, 0);
  reader->has_graph = status == IGRAPH_SUCCESS;
}

static AttributeValue get_value(const IgraphReader *reader, const char *name, bool is_string, bool is_edge,
                                int32_t index) {
  AttributeValue value = {.name = name, .location = {reader->builder->path, 0}};
  if (is_string)
    value.text = (is_edge ? library.igraph_cattribute_EAS : library.igraph_cattribute_VAS)(&reader->graph, name, index);
  else
    value.number =
        (is_edge ? library.igraph_cattribute_EAN : library.igraph_cattribute_VAN)(&reader->graph, name, index);
  return value;
}

// Returns the role of each attribute.
static AttributeRole *find_roles(IgraphReader *reader, const AttributeList *list, bool is_edge) {
  igraph_integer_t count = library.igraph_strvector_size(&list->names);
  AttributeRole *roles = NEW(reader->builder->scratch, AttributeRole, count);
  for (igraph_integer_t i = 0; i < count; i++) {
    const char *name = library.igraph_strvector_get(&list->names, i);
    if (VECTOR(list->types)[i] == IGRAPH_ATTRIBUTE_NUMERIC || VECTOR(list->types)[i] == IGRAPH_ATTRIBUTE_STRING)
      roles[i] = is_edge ? get_edge_attribute_role(reader->builder, name) : get_vertex_attribute_role(name);
  }
  return roles;
}

static void copy_attributes(IgraphReader *reader, const AttributeList *list, const AttributeRole *roles, bool is_edge) {
  TopologyBuilder *builder = reader->builder;
  int32_t item_count = is_edge ? builder->links.count : builder->vertices.count;
  for (igraph_integer_t i = 0; i < library.igraph_strvector_size(&list->names); i++) {
    const char *name = library.igraph_strvector_get(&list->names, i);
    bool is_string = VECTOR(list->types)[i] == IGRAPH_ATTRIBUTE_STRING;
    for (int32_t item = 0; roles[i] != ATTRIBUTE_UNUSED && item < item_count; item++)
      topology_builder_set_attribute(builder, item, roles[i], get_value(reader, name, is_string, is_edge, item));
  }
}

static void read_graph(void *context) {
  IgraphReader *reader = context;
  TopologyBuilder *builder = reader->builder;
  AttributeList *vertex_list = &reader->vertex_attributes, *edge_list = &reader->edge_attributes;
  Error fatal_error;
  (void)error_guard(&fatal_error, parse_graph, reader);
  if (!reader->has_graph) raise_parse_error(reader);
  check_status(library.igraph_strvector_init(&vertex_list->names, 0));
  check_status(library.igraph_strvector_init(&edge_list->names, 0));
  check_status(library.igraph_vector_int_init(&vertex_list->types, 0));
  check_status(library.igraph_vector_int_init(&edge_list->types, 0));
  check_status(library.igraph_cattribute_list(&reader->graph, nullptr, nullptr, &vertex_list->names,
                                              &vertex_list->types, &edge_list->names, &edge_list->types));
  const AttributeRole *vertex_roles = find_roles(reader, vertex_list, false),
                      *edge_roles = find_roles(reader, edge_list, true);

  builder->is_directed = library.igraph_is_directed(&reader->graph);
  for (igraph_integer_t i = 0; i < library.igraph_vcount(&reader->graph); i++) topology_builder_add_vertex(builder);
  for (igraph_integer_t i = 0, source = 0, target = 0; i < library.igraph_ecount(&reader->graph); i++) {
    check_status(library.igraph_edge(&reader->graph, i, &source, &target));
    topology_builder_add_edge(builder, (int32_t)source, (int32_t)target);
  }
  copy_attributes(reader, vertex_list, vertex_roles, false);
  copy_attributes(reader, edge_list, edge_roles, true);
}

static void destroy_attribute_list(AttributeList *list) {
  if (list->names.stor_begin) library.igraph_strvector_destroy(&list->names);
  if (list->types.stor_begin) library.igraph_vector_int_destroy(&list->types);
}

// Restores the global settings afterwards, because the host program may use igraph too.
static void read_with_handlers(void *context) {
  IgraphReader *reader = context;
  load_library();
  *first_error = 0;
  igraph_error_handler_t *error_handler = library.igraph_set_error_handler(record_error);
  igraph_warning_handler_t *warning_handler = library.igraph_set_warning_handler(ignore_warning);
  igraph_fatal_handler_t *fatal_handler = library.igraph_set_fatal_handler(raise_fatal_error);
  igraph_attribute_table_t *attribute_table = library.igraph_set_attribute_table(library.igraph_cattribute_table);
  Error error;
  bool has_succeeded = error_guard(&error, read_graph, reader);
  destroy_attribute_list(&reader->vertex_attributes);
  destroy_attribute_list(&reader->edge_attributes);
  if (reader->has_graph) library.igraph_destroy(&reader->graph);
  library.igraph_set_attribute_table(attribute_table);
  library.igraph_set_fatal_handler(fatal_handler);
  library.igraph_set_warning_handler(warning_handler);
  library.igraph_set_error_handler(error_handler);
  if (!has_succeeded) error_raise(&error);
}

static void close_stream(void *stream) {
  fclose(stream);
}

// Returns a stream of the file's text, decompressed and without a byte order mark.
static FILE *open_stream(const TopologyBuilder *builder) {
  Input *input = input_open(builder->scratch, builder->path, builder->options->location, MAX_TOPOLOGY_FILE_MB);
  LIST(char) text = {0};
  while (input_read_chunk(input)) {
    while (!text.items || text.capacity - text.count <= input->length)
      text.items = arena_grow_list(builder->scratch, text.items, &text.capacity, 1);
    memcpy(text.items + text.count, input->text, input->length);
    text.count += input->length;
  }
  return arena_register_cleanup(builder->scratch, fmemopen(text.items, text.count, "r"), close_stream);
}

void read_topology_with_igraph(TopologyBuilder *builder, TopologyFormat format) {
  IgraphReader reader = {.builder = builder, .format = format, .stream = open_stream(builder)};
  Error error;
  pthread_mutex_lock(&mutex);
  bool has_succeeded = error_guard(&error, read_with_handlers, &reader);
  pthread_mutex_unlock(&mutex);
  if (!has_succeeded) error_raise(&error);
}
