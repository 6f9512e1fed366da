// A task graph in GraphML. Each <key> names an attribute, and may give its default.
#include "sim/scenario/formats/attributed_graph.h"

#include <string.h>

constexpr int32_t MAX_KEYS = 1000;

typedef struct {
  const char *name, *default_value; // the second may be NULL
  bool is_for_nodes, is_for_edges, is_number;
  int32_t last_item; // the last node or edge that had a value for it
} AttributeKey;

typedef struct {
  AttributedGraph graph;
  StringTable key_ids;
  LIST(AttributeKey) keys;
  enum { ITEM_NONE, ITEM_NODE, ITEM_EDGE } item_kind; // that is open
  int32_t item_count, open_key;
  bool has_graph, is_directed;
} GraphmlReader;

static bool has_value(const XmlElement *element, const char *attribute, const char *expected) {
  const char *value = xml_find_attribute(element, attribute);
  return value && !strcmp(value, expected);
}

static void declare_key(GraphmlReader *reader, const XmlElement *element) {
  WorkflowBuilder *builder = reader->graph.builder;
  const char *id = xml_require_attribute(element, "id"), *name = xml_find_attribute(element, "attr.name");
  builder_check_limit(builder, reader->keys.count + 1, MAX_KEYS, "keys in GraphML", element->location.line);
  reader->open_key = string_table_add(builder->arena, &reader->key_ids, id);
  if (reader->open_key < reader->keys.count)
    raise_input_error(element->location, "the key '%.60s' is declared twice; keep one", id);
  bool is_for_all = !xml_find_attribute(element, "for") || has_value(element, "for", "all");
  LIST_PUSH(builder->arena, reader->keys,
            (AttributeKey){.name = arena_copy_string(builder->arena, name ? name : id),
                           .is_for_nodes = is_for_all || has_value(element, "for", "node"),
                           .is_for_edges = is_for_all || has_value(element, "for", "edge"),
                           .is_number = xml_find_attribute(element, "attr.type") &&
                                        !has_value(element, "attr.type", "string") &&
                                        !has_value(element, "attr.type", "boolean")});
}

static int32_t intern_task(const GraphmlReader *reader, const XmlElement *element, const char *attribute) {
  return builder_intern_task(reader->graph.builder, xml_require_attribute(element, attribute), element->location.line);
}

static void begin_item(GraphmlReader *reader, const XmlElement *element) {
  AttributedGraph *graph = &reader->graph;
  attributed_graph_begin_item(graph, element->location);
  reader->item_count++;
  reader->item_kind = xml_has_name(element, "node") ? ITEM_NODE : ITEM_EDGE;
  if (reader->item_kind == ITEM_NODE) {
    graph->task = intern_task(reader, element, "id");
    return;
  }
  if (reader->is_directed ? has_value(element, "directed", "false") : !has_value(element, "directed", "true"))
    raise_input_error(element->location, "this edge is not directed; write edgedefault=\"directed\" in <graph>");
  graph->edge.from = intern_task(reader, element, "source");
  graph->edge.to = intern_task(reader, element, "target");
}

static void begin_element(void *context, const XmlElement *element) {
  GraphmlReader *reader = context;
  if (element->depth == 2) reader->open_key = -1;
  if (element->depth == 2 && xml_has_name(element, "key")) declare_key(reader, element);
  if (xml_has_name(element, "graph")) {
    if (reader->has_graph)
      raise_input_error(element->location, "the file has several or nested graphs; give each a file of its own");
    reader->has_graph = true;
    reader->is_directed = !has_value(element, "edgedefault", "undirected");
  }
  if (xml_has_name(element, "hyperedge"))
    raise_input_error(element->location, "hyperedges are not supported; write an <edge> for each dependency");
  if (element->depth == 3 && (xml_has_name(element, "node") || xml_has_name(element, "edge")))
    begin_item(reader, element);
  if (element->depth != 4 || !reader->item_kind || !xml_has_name(element, "data")) return;
  const char *id = xml_require_attribute(element, "key");
  reader->open_key = string_table_find(&reader->key_ids, id);
  if (reader->open_key < 0) raise_input_error(element->location, "the key '%.60s' is not declared; add its <key>", id);
}

static void set_value(GraphmlReader *reader, AttributeKey *key, const char *text, InputLocation location) {
  key->last_item = reader->item_count;
  if (reader->item_kind == ITEM_NODE)
    attributed_graph_set_node_value(&reader->graph, key->name, text, location);
  else
    attributed_graph_set_edge_value(&reader->graph, key->name, text, key->is_number, location);
}

static void end_item(GraphmlReader *reader) {
  bool is_node = reader->item_kind == ITEM_NODE;
  for (AttributeKey *key = reader->keys.items; key && key < reader->keys.items + reader->keys.count; key++)
    if (key->default_value && key->last_item != reader->item_count && (is_node ? key->is_for_nodes : key->is_for_edges))
      set_value(reader, key, key->default_value, reader->graph.location);
  if (is_node)
    attributed_graph_end_node(&reader->graph);
  else
    attributed_graph_end_edge(&reader->graph);
  reader->item_kind = ITEM_NONE;
}

static void end_element(void *context, const XmlElement *element) {
  GraphmlReader *reader = context;
  if (element->depth == 4 && reader->item_kind && xml_has_name(element, "data"))
    set_value(reader, &reader->keys.items[reader->open_key], element->text, element->location);
  if (element->depth == 3 && reader->item_kind) end_item(reader);
  if (element->depth == 3 && reader->open_key >= 0 && xml_has_name(element, "default"))
    reader->keys.items[reader->open_key].default_value = arena_copy_string(reader->graph.builder->arena, element->text);
  if (element->depth > 1) return;
  attributed_graph_check_nodes(&reader->graph);
  attributed_graph_check_edges(&reader->graph);
}

XmlHandler create_graphml_handler(WorkflowBuilder *builder) {
  GraphmlReader *reader = NEW(builder->arena, GraphmlReader, 1);
  reader->graph = attributed_graph_create(builder);
  builder->configurable = CONFIGURABLE_UNITS_AND_NAMES;
  builder->is_multigraph = true; // each <edge> is a distinct edge
  return (XmlHandler){begin_element, end_element, reader};
}
