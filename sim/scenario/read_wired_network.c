// Switches, the topology file, and the links of `mec_links` and `links`.
#include "sim/scenario/read_planning.h"
#include "sim/scenario/reading.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const LAYOUT_NAMES[] = {"mesh", "ring", "line", "star", nullptr};

static const Key SWITCH_KEYS[] = {
    CUSTOM_KEY("name", "Names the switch, or the group whose members are this name with an index, as `agg0`",
               .required = true),
    CUSTOM_KEY("count", "The number of switches in the group", .default_value = "1", .minimum = 1,
               .maximum = MAX_SWITCHES),
    {0},
};

static const Key MEC_KEYS[] = {
    CUSTOM_KEY("layout", "`mesh`, `ring`, `line`, `star` (around cell0), or a list of pairs such as `[[cell0, cell1]]`",
               .default_value = "mesh"),
    {0},
};

static const Key LINK_GROUP_KEYS[] = {
    CUSTOM_KEY("between", "Two cells, switches or groups of them; the larger group is divided evenly, in order, among "
                          "the smaller. `rate` is from the first to the second"),
    CUSTOM_KEY("among", "In place of `between`: a group, or a list of cells and switches, linked by `layout`"),
    CUSTOM_KEY("layout", "`mesh`, `ring`, `line`, or `star` around the first member", .default_value = "mesh"),
    CUSTOM_KEY("name", "Names the link in `faults`, dotted paths and results; several links get an index each"),
    {0},
};

static const Key TOPOLOGY_KEYS[] = {
    CUSTOM_KEY("file", "A GML, GraphML or node-link JSON file. `rate` and `latency` serve the edges that have none",
               .required = true),
    CUSTOM_KEY("format", "`gml`, `graphml` or `json`; by default the file's extension decides"),
    CUSTOM_KEY("rate_attribute", "The edge attribute that holds the rate", .default_value = "LinkSpeedRaw"),
    CUSTOM_KEY("rate_unit", "The unit of that attribute's numbers, as `Mbps`; `LinkSpeedRaw` is in `bps`"),
    CUSTOM_KEY("latency_attribute", "The edge attribute that holds the latency; by default it is 5 µs for each km of "
                                    "`dist`, else of the great-circle distance"),
    CUSTOM_KEY("latency_unit", "The unit of that attribute's numbers, as `ms`"),
    {0},
};

const Section SWITCH_SECTION = {"a group of switches", "`switches.N`", {SWITCH_KEYS}};
const Section MEC_SECTION = {"the MEC links", "`mec_links`", {LINK_KEYS, LINK_TARIFF_KEYS, MEC_KEYS}};
const Section LINK_GROUP_SECTION = {
    "a group of links", "`links.N`", {LINK_GROUP_KEYS, LINK_KEYS, DOWN_KEYS, LINK_TARIFF_KEYS}};
const Section TOPOLOGY_SECTION = {"the topology", "`topology`", {TOPOLOGY_KEYS, LINK_KEYS, LINK_TARIFF_KEYS}};

// Switches

static const char *read_graph_name(const Value *value) {
  const char *name = read_string("name", value);
  if (strlen(name) > MAX_GRAPH_NAME_BYTES)
    raise_input_error(value->location, "the name '%.60s' is longer than %d bytes, which is the limit; shorten it", name,
                      MAX_GRAPH_NAME_BYTES);
  return name;
}

static const char *read_optional_string(const Value *map, const char *key) {
  return map_find(map, key) ? read_string(key, map_find(map, key)) : nullptr;
}

static const TopologyFile *read_topology_file(Reader *reader, const Value *map) {
  static const char *const format_names[] = {"gml", "graphml", "json", nullptr};
  const Value *file = map_find(map, "file"), *format = map_find(map, "format");
  TopologyOptions options = {.format = format ? TOPOLOGY_GML + read_choice("format", format_names, format)
                                              : TOPOLOGY_BY_EXTENSION,
                             .rate_attribute = read_optional_string(map, "rate_attribute"),
                             .rate_unit = read_optional_string(map, "rate_unit"),
                             .latency_attribute = read_optional_string(map, "latency_attribute"),
                             .latency_unit = read_optional_string(map, "latency_unit"),
                             .location = file->location};
  if (!options.latency_attribute) reject_unused_key(map, "latency_unit", "without `latency_attribute`");
  const char *path = read_path(reader, "file", file);
  // A sweep over `rate` or `latency` shares one parsed file.
  const char *kind = arena_printf(reader->scratch, "topology %d", options.format);
  for (const Key *key = TOPOLOGY_KEYS + 2; key->name; key++)
    kind =
        arena_printf(reader->scratch, "%s\n%s", kind, map_find(map, key->name) ? map_find(map, key->name)->text : "");
  const void **cache_slot = get_cache_slot(reader, kind, path, nullptr);
  if (!*cache_slot) *cache_slot = topology_file_read(reader->cache->arena, path, &options);
  return *cache_slot;
}

void read_switches(Reader *reader, const Value *root) {
  const Value *topology = map_find(root, "topology"), *list = map_find(root, "switches");
  reader->vertex_names = (VertexNames){.arena = reader->arena, .scratch = reader->scratch};
  if (topology) {
    reader->topology_defaults = read_wired_link(reader, &TOPOLOGY_SECTION, topology);
    vertex_names_add_file(&reader->vertex_names, read_topology_file(reader, topology));
  }
  for (int32_t i = 0; i < list_get_count(list); i++) {
    const Value *item = list_get_item(list, i), *count = map_find(item, "count");
    if (item->kind != VALUE_SCALAR) read_section(reader, &SWITCH_SECTION, item, nullptr);
    const Value *name = item->kind == VALUE_SCALAR ? item : map_find(item, "name");
    if (is_reserved_name(read_graph_name(name)) || is_same_word(name->text, "cell") ||
        is_same_word(name->text, "topology"))
      raise_input_error(name->location, "the name '%s' already has a meaning; choose another", name->text);
    vertex_names_add_switches(&reader->vertex_names, name,
                              count ? read_count(section_find_key(&SWITCH_SECTION, "count"), count) : 1, count);
  }
}

// `mec_links`

typedef struct {
  int32_t low, high, item;
} CellPair;

static int compare_cell_pairs(const void *one, const void *other) {
  const CellPair *a = one, *b = other;
  return a->low != b->low ? a->low - b->low : a->high != b->high ? a->high - b->high : a->item - b->item;
}

static int32_t read_cell(const Reader *reader, const Value *value) {
  const char *name = read_string("layout", value);
  int32_t cell_count = reader->scenario->cell_count, number = parse_numbered_name(name, "");
  VertexList cells = number >= 0 ? (VertexList){nullptr, number, 1}
                                 : vertex_names_find(&reader->vertex_names, "layout", name, value->location);
  if (cells.count != 1 || vertex_list_get(cells, 0) >= cell_count)
    raise_input_error(value->location, "layout: there is no cell '%.60s'; write one from cell0 to cell%d", name,
                      cell_count - 1);
  return vertex_list_get(cells, 0);
}

static void add_cell_pairs(Reader *reader, const Value *list, const LinkSpec *spec) {
  CellPair *pairs = NEW(reader->scratch, CellPair, list->count);
  for (int32_t i = 0; i < list->count; i++) {
    const Value *pair = list->items[i];
    if (pair->kind != VALUE_LIST || pair->count != 2)
      raise_input_error(pair->location, "layout lists pairs of cells; write them as [[cell0, cell1], [cell1, cell2]]");
    int32_t one = read_cell(reader, pair->items[0]), other = read_cell(reader, pair->items[1]);
    if (one == other) raise_input_error(pair->location, "layout links cell%d to itself; name two different cells", one);
    pairs[i] = one < other ? (CellPair){one, other, i} : (CellPair){other, one, i};
  }
  qsort(pairs, list->count, sizeof *pairs, compare_cell_pairs);
  for (const CellPair *pair = pairs; pair < pairs + list->count; pair++) {
    if (pair > pairs && pair->low == pair[-1].low && pair->high == pair[-1].high)
      raise_input_error(list->items[pair->item]->location,
                        "layout links cell%d and cell%d twice; keep one, as links are bidirectional", pair->low,
                        pair->high);
    graph_builder_add_link(&reader->graph_builder, pair->low, pair->high, spec);
  }
}

static LinkLayout read_layout(const Value *layout) {
  return layout ? read_choice("layout", LAYOUT_NAMES, layout) : LAYOUT_MESH;
}

static void read_mec_links(Reader *reader, const Value *map) {
  const LinkSpec *spec = read_wired_link(reader, &MEC_SECTION, map);
  const Value *layout = map_find(map, "layout");
  graph_builder_begin_group(&reader->graph_builder, (LinkGroup){.origin = ORIGIN_MEC_LINKS, .spec = spec},
                            map->location);
  if (layout && layout->kind == VALUE_LIST)
    add_cell_pairs(reader, layout, spec);
  else
    graph_builder_add_layout(&reader->graph_builder, (VertexList){.count = reader->scenario->cell_count},
                             read_layout(layout));
}

// The topology file

static void check_edge(const TopologyFile *file, const TopologyEdge *edge, const Value *map) {
  const char *source = file->vertices[edge->ends[0]].name, *target = file->vertices[edge->ends[1]].name;
  const Value *rate_attribute = map_find(map, "rate_attribute");
  if (isnan(edge->rate_bps[UP] + edge->rate_bps[DOWN]) && !map_find(map, "rate"))
    raise_input_error(map->location,
                      "the edge between '%s' and '%s' in %.300s has no rate in '%.60s'; add `rate` for such edges, as "
                      "in `rate: 10 Gbps`, or set `rate_attribute`",
                      source, target, file->path, rate_attribute ? rate_attribute->text : "LinkSpeedRaw");
  if (isnan(edge->latency_s) && !map_find(map, "latency"))
    raise_input_error(map->location,
                      "the edge between '%s' and '%s' in %.300s has no latency, no `dist`, and an end without "
                      "coordinates; add `latency` for such edges, as in `latency: 1 ms`, or set `latency_attribute`",
                      source, target, file->path);
}

static void add_file_links(Reader *reader, const Value *map) {
  const TopologyFile *file = reader->vertex_names.file;
  LinkSpec *specs = NEW(reader->arena, LinkSpec, file->edge_count);
  int32_t first_vertex = reader->scenario->cell_count;
  graph_builder_begin_group(&reader->graph_builder, (LinkGroup){.origin = ORIGIN_TOPOLOGY_FILE}, map->location);
  for (int32_t i = 0; i < file->edge_count; i++) {
    const TopologyEdge *edge = &file->edges[i];
    check_edge(file, edge, map);
    specs[i] = *reader->topology_defaults;
    if (!isnan(edge->latency_s)) specs[i].latency_s = edge->latency_s;
    for (Direction direction = UP; direction <= DOWN; direction++) {
      if (isnan(edge->rate_bps[direction])) continue;
      specs[i].rate_bps[direction] = edge->rate_bps[direction];
      specs[i].trace[direction] = (TimeSeries){0};
    }
    graph_builder_add_link(&reader->graph_builder, first_vertex + edge->ends[0], first_vertex + edge->ends[1],
                           &specs[i]);
  }
}

// `links`

static void add_links_between(Reader *reader, const Value *between, const LinkSpec *spec) {
  const Scenario *scenario = reader->scenario;
  if (between->kind != VALUE_LIST || between->count != 2)
    raise_input_error(between->location,
                      "between takes two ends; write them as in `between: [cell0, core]`, or use `among`");
  VertexList first = vertex_names_read(&reader->vertex_names, "between", between->items[0]),
             second = vertex_names_read(&reader->vertex_names, "between", between->items[1]);
  int64_t count = first.count > second.count ? first.count : second.count;
  for (int64_t i = 0; i < count; i++) {
    int32_t end = vertex_list_get(first, (int32_t)(i * first.count / count)),
            other_end = vertex_list_get(second, (int32_t)(i * second.count / count));
    if (end == other_end)
      raise_input_error(between->location,
                        "between links %s to itself; name two different ends, or use `among` to link a group",
                        format_vertex_name(&scenario->graph, end).text);
    if (resolve_site(scenario, end) == resolve_site(scenario, other_end))
      raise_input_error(
          between->location, "between links %s and %s, which are at one site; remove the link or the `site`",
          format_vertex_name(&scenario->graph, end).text, format_vertex_name(&scenario->graph, other_end).text);
    graph_builder_add_link(&reader->graph_builder, end, other_end, spec);
  }
}

static void add_links_among(Reader *reader, const Value *among, const Value *layout) {
  VertexList members = vertex_names_read(&reader->vertex_names, "among", among);
  Arena *scratch = arena_create(reader->scratch);
  Map listed = {0};
  for (int32_t i = 0; members.items && i < members.count; i++) {
    if (map_get(&listed, members.items[i]))
      raise_input_error(among->location, "among names %s twice; name each once",
                        format_vertex_name(&reader->scenario->graph, members.items[i]).text);
    map_put(scratch, &listed, members.items[i], reader);
  }
  arena_destroy(scratch);
  graph_builder_add_layout(&reader->graph_builder, members, read_layout(layout));
}

static void read_link_group(Reader *reader, const Value *map) {
  static const char *const end_keys[] = {"between", "among", nullptr};
  LinkGroup group = {.origin = ORIGIN_LINKS, .spec = read_wired_link(reader, &LINK_GROUP_SECTION, map)};
  const Value *name = map_find(map, "name");
  if (name) group.name = read_graph_name(name);
  graph_builder_begin_group(&reader->graph_builder, group, map->location);
  if (name) register_link_group_name(reader, name);
  if (read_alternative(map, LINK_GROUP_SECTION.name, end_keys) == end_keys[1]) {
    add_links_among(reader, map_find(map, "among"), map_find(map, "layout"));
    return;
  }
  reject_unused_key(map, "layout", "beside `between`");
  add_links_between(reader, map_find(map, "between"), group.spec);
}

void read_wired_links(Reader *reader, const Value *root) {
  const Value *mec_links = map_find(root, "mec_links"), *topology = map_find(root, "topology"),
              *list = map_find(root, "links");
  if (mec_links) read_mec_links(reader, mec_links);
  if (topology) add_file_links(reader, topology);
  for (int32_t i = 0; i < list_get_count(list); i++) read_link_group(reader, list_get_item(list, i));
  reader->scenario->graph.is_explicit =
      reader->has_sites || topology || list_get_count(list) || list_get_count(map_find(root, "switches"));
  graph_builder_finish(&reader->graph_builder);
}
