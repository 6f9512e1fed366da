// Faults of nodes, links, switches and cells.
#include "sim/scenario/reading.h"

static const Key FAULT_KEYS[] = {
    CUSTOM_KEY("node", "A node, a switch, a cell, a group or a tier, or a list of them. Each member fails "
                       "independently; a cell fails with its radio, links and servers"),
    CUSTOM_KEY("link", "In place of `node`: a link such as `radio0`, `uplink0`, `mec0-1` or `agg0-agg1`, a group of "
                       "links, a cell or switch for all its wired links, or a list of them"),
    NUMBER_KEY("at", Fault, at_s, TIME, "The start of the outage"),
    NUMBER_KEY("for", Fault, for_s, TIME, "The duration of the outage", .default_value = "unlimited", .positive = true,
               .unlimited = true),
    NUMBER_KEY("mean_time_to_failure", Fault, mean_time_to_failure_s, TIME,
               "In place of `at`: the mean of its exponential uptimes", .minimum = 1e-3),
    NUMBER_KEY("mean_time_to_repair", Fault, mean_time_to_repair_s, TIME, "The mean of its exponential downtimes",
               .default_value = "unlimited", .positive = true, .unlimited = true),
    {0},
};

const Section FAULT_SECTION = {"a fault", "`faults.N`", {FAULT_KEYS}};

typedef struct {
  Reader *reader;
  LIST(Fault) faults;
  Fault timing; // of the current entry, with no target
} FaultReader;

// Returns a new fault for the caller to give a target.
static Fault *add_fault(FaultReader *reader) {
  if (reader->faults.count == MAX_FAULTS)
    raise_input_error(reader->timing.location,
                      "faults names more than %d nodes and links, which is the limit; name fewer", MAX_FAULTS);
  LIST_PUSH(reader->reader->arena, reader->faults, reader->timing);
  return &reader->faults.items[reader->faults.count - 1];
}

// The faults added from now on have the same outages as each other.
static void begin_stream(FaultReader *reader) {
  reader->timing.stream = reader->faults.count;
}

static void add_link_fault(FaultReader *reader, LinkId id) {
  add_fault(reader)->link = id;
}

// The links of a cell with a `site` end at that site, which stays up, so they fail one by one.
static void add_vertex_fault(FaultReader *reader, int32_t vertex) {
  const NetworkGraph *graph = &reader->reader->scenario->graph;
  int32_t site = resolve_site(reader->reader->scenario, vertex);
  begin_stream(reader);
  add_fault(reader)->vertex = vertex;
  for (int32_t i = graph->first_arc[site]; site != vertex && i < graph->first_arc[site + 1]; i++) {
    const int32_t *ends = graph->links[graph->arcs[i].link].named_ends;
    if (ends[0] == vertex || ends[1] == vertex)
      add_link_fault(reader, (LinkId){.kind = LINK_WIRED, .index = graph->arcs[i].link});
  }
}

static void read_link_target(FaultReader *reader, const Value *value) {
  const Scenario *scenario = reader->reader->scenario;
  LinkIdList links = find_named_links(reader->reader, value);
  for (int32_t i = 0; i < links.count; i++) {
    begin_stream(reader);
    add_link_fault(reader, links.items[i]);
  }
  if (links.count) return;
  VertexList vertices = vertex_names_find(&reader->reader->vertex_names, "link", value->text, value->location);
  if (!vertices.count) raise_unknown_link_error(reader->reader, value);
  for (int32_t i = 0; i < vertices.count; i++) {
    int32_t vertex = vertex_list_get(vertices, i), site = resolve_site(scenario, vertex);
    add_vertex_fault(reader, vertex);
    if (site != vertex && reader->faults.count == reader->timing.stream + 1)
      raise_input_error(
          value->location, "link: %s has no wired links of its own; name its site, %s, or write `node` for the cell",
          format_vertex_name(&scenario->graph, vertex).text, format_vertex_name(&scenario->graph, site).text);
  }
}

static void read_node_target(FaultReader *reader, const Value *value) {
  const Scenario *scenario = reader->reader->scenario;
  VertexList vertices = find_target_vertices(reader->reader, "node", value);
  for (int32_t i = 0; i < vertices.count; i++) {
    int32_t vertex = vertex_list_get(vertices, i);
    add_vertex_fault(reader, vertex);
    if (vertex >= scenario->cell_count) continue;
    const CellSpec *cell = &scenario->cells[vertex];
    if (cell->radio) add_link_fault(reader, (LinkId){.kind = LINK_RADIO, .cell = vertex});
    for (int32_t server = 0; server < cell->server_count; server++)
      add_fault(reader)->node = cell->first_server + server;
  }
  if (vertices.count) return;
  NodeList nodes = get_target_nodes(reader->reader, read_target(reader->reader, "node", value));
  for (int32_t i = 0; i < nodes.count; i++) {
    begin_stream(reader);
    add_fault(reader)->node = nodes.items[i];
  }
}

static Fault read_timing(Reader *reader, const Value *map) {
  static const char *const timing_keys[] = {"at", "mean_time_to_failure", nullptr};
  Fault fault = {.node = -1, .vertex = NO_VERTEX, .location = map->location};
  read_section(reader, &FAULT_SECTION, map, &fault);
  if (read_alternative(map, "a fault", timing_keys) == timing_keys[0])
    reject_unused_key(map, "mean_time_to_repair", "beside `at`, which takes `for`");
  else
    reject_unused_key(map, "for", "beside `mean_time_to_failure`, which takes `mean_time_to_repair`");
  return fault;
}

static void read_fault(Reader *reader, const Value *map, void *context) {
  static const char *const target_keys[] = {"node", "link", nullptr};
  FaultReader *fault_reader = context;
  fault_reader->timing = read_timing(reader, map);
  read_alternative(map, "a fault", target_keys);
  const Value *nodes = map_find(map, "node"), *links = map_find(map, "link");
  for (int32_t i = 0; i < list_get_count(links); i++) read_link_target(fault_reader, list_get_item(links, i));
  for (int32_t i = 0; i < list_get_count(nodes); i++) read_node_target(fault_reader, list_get_item(nodes, i));
}

void read_faults(Reader *reader, const Value *list) {
  FaultReader fault_reader = {.reader = reader};
  for (int32_t i = 0; i < list_get_count(list); i++)
    try_reading_value(reader, read_fault, list_get_item(list, i), &fault_reader);
  reader->scenario->faults = fault_reader.faults.items;
  reader->scenario->fault_count = fault_reader.faults.count;
}
