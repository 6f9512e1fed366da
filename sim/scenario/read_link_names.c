// The names of links and of groups of links.
#include "sim/scenario/reading.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  Reader *reader;
  const NetworkGraph *graph;
  const Value *value;
  LinkIdList links;
} LinkLookup;

static const struct {
  const char *name;
  LinkOrigin origin;
} ORIGIN_NAMES[] = {{"uplink", ORIGIN_UPLINK},
                    {"mec", ORIGIN_MEC_LINKS},
                    {"mec_links", ORIGIN_MEC_LINKS},
                    {"topology", ORIGIN_TOPOLOGY_FILE}};

// Returns whether `name` is of the form mec0-1.
static bool parse_mec_name(Reader *reader, const char *name, int32_t cells[2]) {
  const char *dash = strchr(name, '-');
  if (!dash) return false;
  cells[0] = parse_numbered_name(arena_printf(reader->scratch, "%.*s", (int)(dash - name), name), "mec");
  cells[1] = parse_numbered_name(dash + 1, "");
  return cells[0] >= 0 && cells[1] >= 0;
}

void register_link_group_name(Reader *reader, const Value *name) {
  int32_t cells[2];
  bool is_reserved = is_same_word(name->text, "radio") || parse_numbered_name(name->text, "radio") >= 0 ||
                     parse_numbered_name(name->text, "uplink") >= 0 || parse_mec_name(reader, name->text, cells);
  for (int i = 0; i < COUNT_OF(ORIGIN_NAMES); i++) is_reserved |= is_same_word(name->text, ORIGIN_NAMES[i].name);
  if (is_reserved ||
      string_table_add(reader->scratch, &reader->link_group_names, name->text) < reader->named_link_groups.count)
    raise_input_error(name->location, "the name '%.60s' already means other links; choose another", name->text);
  LIST_PUSH(reader->scratch, reader->named_link_groups, reader->graph_builder.groups.count - 1);
}

static void add_link(LinkLookup *lookup, LinkId id) {
  if (lookup->links.count == MAX_FAULTS)
    raise_input_error(lookup->value->location, "link: '%.60s' names more than %d links, which is the limit; name fewer",
                      lookup->value->text, MAX_FAULTS);
  LIST_PUSH(lookup->reader->scratch, lookup->links, id);
}

static void add_wired_link(LinkLookup *lookup, int32_t index) {
  add_link(lookup, (LinkId){.kind = LINK_WIRED, .index = index});
}

static void add_group(LinkLookup *lookup, int32_t group_index) {
  const NetworkGraph *graph = lookup->graph;
  const LinkGroup *group = &graph->link_groups[group_index];
  for (int32_t i = 0; i < group->link_count; i++) add_wired_link(lookup, group->first_link + i);
  for (const Mesh *mesh = graph->meshes; !group->link_count && mesh < graph->meshes + graph->mesh_count; mesh++) {
    int32_t end = mesh->first_vertex + mesh->vertex_count;
    for (int32_t vertex = mesh->first_vertex; mesh->group == group_index && vertex < end; vertex++)
      for (int32_t other = vertex + 1; other < end; other++) add_link(lookup, make_mesh_link_id(vertex, other));
  }
}

// Selects among the links that join two vertices.
typedef struct {
  bool requires_mec_link;
  int32_t parallel_number; // 0 selects all
} LinkFilter;

static void add_if_selected(LinkLookup *lookup, LinkId id, int32_t end, int32_t other_end, LinkFilter filter) {
  WiredLink link = get_wired_link(lookup->graph, id);
  bool is_mec_link = lookup->graph->link_groups[link.group].origin == ORIGIN_MEC_LINKS &&
                     link.named_ends[end > other_end] == end && link.named_ends[end < other_end] == other_end;
  if (filter.requires_mec_link ? is_mec_link
                               : !filter.parallel_number || filter.parallel_number == link.parallel_number)
    add_link(lookup, id);
}

static void add_links_between(LinkLookup *lookup, int32_t end, int32_t other_end, LinkFilter filter) {
  const NetworkGraph *graph = lookup->graph;
  int32_t source = resolve_site(lookup->reader->scenario, end),
          target = resolve_site(lookup->reader->scenario, other_end);
  const Mesh *mesh = find_vertex_mesh(graph, source);
  if (mesh && source != target && mesh == find_vertex_mesh(graph, target))
    add_if_selected(lookup, make_mesh_link_id(source, target), end, other_end, filter);
  const Arc *arcs_end = graph->arcs + graph->first_arc[source + 1];
  for (const Arc *arc = find_arc(graph, source, target); arc && arc < arcs_end && arc->target == target; arc++)
    add_if_selected(lookup, (LinkId){.kind = LINK_WIRED, .index = arc->link}, end, other_end, filter);
}

// radio0, uplink0 and mec0-1. Returns false for a name of another form.
static bool match_cell_link(LinkLookup *lookup) {
  const Scenario *scenario = lookup->reader->scenario;
  const Value *value = lookup->value;
  int32_t radio = parse_numbered_name(value->text, "radio"), uplink = parse_numbered_name(value->text, "uplink");
  int32_t cells[2] = {radio >= 0 ? radio : uplink, 0};
  if (cells[0] < 0 && !parse_mec_name(lookup->reader, value->text, cells)) return false;
  if (cells[0] >= scenario->cell_count || cells[1] >= scenario->cell_count)
    raise_input_error(value->location, "link: there is no %s; cells count from 0 to %d", value->text,
                      scenario->cell_count - 1);
  const CellSpec *cell = &scenario->cells[cells[0]];
  if (radio >= 0 && cell->radio) add_link(lookup, (LinkId){.kind = LINK_RADIO, .cell = radio});
  if (uplink >= 0 && cell->uplink) add_wired_link(lookup, cell->uplink_link);
  if (radio < 0 && uplink < 0) add_links_between(lookup, cells[0], cells[1], (LinkFilter){.requires_mec_link = true});
  return true;
}

// radio, uplink, mec_links and topology.
static bool match_kind(LinkLookup *lookup) {
  const Scenario *scenario = lookup->reader->scenario;
  bool is_match = is_same_word(lookup->value->text, "radio");
  for (int32_t cell = 0; is_match && cell < scenario->cell_count; cell++)
    if (scenario->cells[cell].radio) add_link(lookup, (LinkId){.kind = LINK_RADIO, .cell = cell});
  for (int i = 0; i < COUNT_OF(ORIGIN_NAMES); i++) {
    if (!is_same_word(lookup->value->text, ORIGIN_NAMES[i].name)) continue;
    is_match = true;
    for (int32_t group = 0; group < lookup->graph->link_group_count; group++)
      if (lookup->graph->link_groups[group].origin == ORIGIN_NAMES[i].origin) add_group(lookup, group);
  }
  return is_match;
}

static int32_t find_group(const Reader *reader, const char *name) {
  int32_t index = string_table_find(&reader->link_group_names, name);
  return index < 0 ? -1 : reader->named_link_groups.items[index];
}

// trunk and trunk0.
static bool match_group(LinkLookup *lookup) {
  const char *name = lookup->value->text;
  int32_t group = find_group(lookup->reader, name);
  if (group >= 0) {
    add_group(lookup, group);
    return true;
  }
  char *prefix = arena_copy_string(lookup->reader->scratch, name);
  for (size_t length = strlen(name); length > 1 && isdigit((unsigned char)name[length - 1]);) {
    prefix[--length] = 0;
    group = find_group(lookup->reader, prefix);
    int32_t member = parse_numbered_name(name + length, "");
    if (group < 0 || member < 0 || member >= lookup->graph->link_groups[group].link_count) continue;
    add_wired_link(lookup, lookup->graph->link_groups[group].first_link + member);
    return true;
  }
  return false;
}

// Vertex names may contain dashes, so every dash is tried.
static bool match_ends(LinkLookup *lookup, char *name, int32_t parallel_number) {
  const VertexNames *names = &lookup->reader->vertex_names;
  bool is_match = false;
  for (char *dash = name; (dash = strchr(dash, '-')); *dash++ = '-') {
    *dash = 0;
    VertexList first = vertex_names_find(names, "link", name, lookup->value->location),
               second = first.count ? vertex_names_find(names, "link", dash + 1, lookup->value->location) : first;
    if (first.count != 1 || second.count != 1) continue;
    if (lookup->links.count)
      raise_input_error(lookup->value->location, "link: '%.200s' has several readings; rename one of its ends",
                        lookup->value->text);
    is_match = true;
    add_links_between(lookup, vertex_list_get(first, 0), vertex_list_get(second, 0),
                      (LinkFilter){.parallel_number = parallel_number});
  }
  return is_match;
}

// agg0-agg1, and agg0-agg1#2 for one of several parallel links.
static bool match_link_by_ends(LinkLookup *lookup) {
  char *name = arena_copy_string(lookup->reader->scratch, lookup->value->text), *suffix = strrchr(name, '#');
  if (match_ends(lookup, name, 0)) return true;
  int32_t parallel_number = suffix ? parse_numbered_name(suffix, "#") : -1;
  if (parallel_number <= 0) return false;
  *suffix = 0;
  return match_ends(lookup, name, parallel_number);
}

LinkIdList find_named_links(Reader *reader, const Value *value) {
  LinkLookup lookup = {.reader = reader, .graph = &reader->scenario->graph, .value = value};
  read_string("link", value);
  bool is_link_name =
      match_cell_link(&lookup) || match_kind(&lookup) || match_group(&lookup) || match_link_by_ends(&lookup);
  if (is_link_name && !lookup.links.count)
    raise_input_error(value->location, "link: the scenario has no %.200s; add that link, or name another", value->text);
  return lookup.links;
}

void raise_unknown_link_error(Reader *reader, const Value *value) {
  Suggestion suggestion = {.typed = value->text};
  for (int32_t i = 0; i < reader->named_link_groups.count; i++)
    suggestion_add_candidate(&suggestion, string_table_get(&reader->link_group_names, i));
  vertex_names_add_candidates(&reader->vertex_names, &suggestion);
  if (suggestion.best)
    raise_input_error(value->location, "link: '%.60s' is not a link's name; %s", value->text,
                      format_suggestion(&suggestion));
  raise_input_error(value->location,
                    "link: '%.60s' is not a link's name; write one such as radio0, uplink0 or mec0-1, a `name` from "
                    "`links`, or two ends as in agg0-agg1",
                    value->text);
}
