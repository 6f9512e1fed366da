// A topology as NetworkX node-link JSON.
#include "sim/core/string_table.h"
#include "sim/scenario/formats/node_link_rules.h"
#include "sim/scenario/topology/topology_builder.h"

#include <string.h>

static const JsonRule RULES[] = {NODE_LINK_RULES, {0}};

constexpr int32_t UNDEFINED = -1;

typedef struct {
  int32_t vertex; // UNDEFINED until its node is read
  InputLocation first_location;
} IdUse;

// Edges may precede nodes, so their ends are indexes in `ids` until the whole file is read.
typedef struct {
  TopologyBuilder *builder;
  StringTable ids;
  LIST(IdUse) id_uses;
  InputLocation item_location;
} JsonTopologyReader;

static int32_t intern_id(JsonTopologyReader *reader, const JsonValue *value) {
  int32_t index = string_table_add(reader->builder->scratch, &reader->ids, value->text);
  if (index == reader->id_uses.count)
    LIST_PUSH(reader->builder->scratch, reader->id_uses, (IdUse){UNDEFINED, value->location});
  return index;
}

static void set_attribute(TopologyBuilder *builder, int32_t index, AttributeRole role, const JsonValue *value) {
  if (role != ATTRIBUTE_UNUSED && !(value->type & JSON_NAME))
    raise_input_error(value->location, "'%.60s' is not a number or a string; write one", value->key);
  topology_builder_set_attribute(
      builder, index, role, (AttributeValue){.name = value->key, .text = value->text, .location = value->location});
}

static void define_vertex(JsonTopologyReader *reader, const JsonValue *value) {
  int32_t index = intern_id(reader, value), vertex = reader->builder->vertices.count - 1;
  IdUse *use = &reader->id_uses.items[index];
  if (use->vertex != UNDEFINED)
    raise_input_error(value->location, "two nodes have the id '%.60s'; give each its own", value->text);
  use->vertex = vertex;
  set_attribute(reader->builder, vertex, ATTRIBUTE_ID, value);
}

static void begin_value(void *context, const JsonValue *value) {
  JsonTopologyReader *reader = context;
  TopologyBuilder *builder = reader->builder;
  int32_t vertex = builder->vertices.count - 1, edge = builder->links.count - 1;
  if (value->element == NODE || value->element == LINK) reader->item_location = value->location;
  switch (value->element) {
  case DIRECTED: builder->is_directed = !strcmp(value->text, "true"); break;
  case NODE: topology_builder_add_vertex(builder); break;
  case NODE_ID: define_vertex(reader, value); break;
  case NODE_ATTRIBUTE: set_attribute(builder, vertex, get_vertex_attribute_role(value->key), value); break;
  case LINK: topology_builder_add_edge(builder, UNDEFINED, UNDEFINED); break;
  case SOURCE:
  case TARGET: builder->links.items[edge].edge.ends[value->element == TARGET] = intern_id(reader, value); break;
  case LINK_ATTRIBUTE: set_attribute(builder, edge, get_edge_attribute_role(builder, value->key), value); break;
  default: break;
  }
}

static void end_value(void *context, const JsonValue *value) {
  const JsonTopologyReader *reader = context;
  const TopologyBuilder *builder = reader->builder;
  if (value->element == NODE && !builder->vertices.items[builder->vertices.count - 1].id)
    raise_input_error(reader->item_location, "this node has no `id`; add one");
  for (int end = 0; value->element == LINK && end < 2; end++)
    if (builder->links.items[builder->links.count - 1].edge.ends[end] == UNDEFINED)
      raise_input_error(reader->item_location, "this edge has no `%s`; add the id of a node",
                        end ? "target" : "source");
}

void read_topology_json(TopologyBuilder *builder) {
  JsonTopologyReader reader = {.builder = builder};
  Input *input = input_open(builder->scratch, builder->path, builder->options->location, MAX_TOPOLOGY_FILE_MB);
  json_read(input, &(JsonDialect){RULES, begin_value, end_value, &reader}, 1);
  for (int32_t i = 0; i < reader.id_uses.count; i++)
    if (reader.id_uses.items[i].vertex == UNDEFINED)
      raise_input_error(reader.id_uses.items[i].first_location, "no node has the id '%.60s'; add it to `nodes`",
                        string_table_get(&reader.ids, i));
  for (int32_t i = 0; i < builder->links.count; i++) {
    int32_t *ends = builder->links.items[i].edge.ends;
    for (int end = 0; end < 2; end++) ends[end] = reader.id_uses.items[ends[end]].vertex;
  }
}
