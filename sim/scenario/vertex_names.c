#include "sim/scenario/reading.h"

#include <ctype.h>
#include <string.h>

constexpr int MAX_SUGGESTED_LABELS = 10'000;

// Registration

void vertex_names_add_file(VertexNames *names, const TopologyFile *file) {
  for (int32_t i = 0; i < file->vertex_count; i++)
    string_table_add(names->scratch, &names->labels, file->vertices[i].name);
  for (int32_t i = 0; i < file->vertex_count; i++)
    string_table_add(names->scratch, &names->labels, file->vertices[i].label);
  LIST_PUSH(names->scratch, names->switch_groups,
            (VertexGroup){.vertex_count = file->vertex_count, .name = "topology", .file_vertices = file->vertices});
  names->file = file;
  names->switch_count = file->vertex_count;
}

// Returns a group whose `first_vertex` counts from the first cell or the first switch.
static VertexGroup add_members(VertexNames *names, const Value *name, bool is_switch, int32_t count, bool is_indexed) {
  int32_t *total_count = is_switch ? &names->switch_count : &names->cell_count;
  VertexGroup group = {.first_vertex = *total_count, .vertex_count = count};
  *total_count += count;
  if (!name) return group;
  int32_t index = string_table_add(names->scratch, &names->group_names, name->text);
  if (index == names->named_vertices.count)
    LIST_PUSH(names->scratch, names->named_vertices, (NamedVertices){.is_switch = is_switch});
  NamedVertices *named = &names->named_vertices.items[index];
  if (named->is_switch != is_switch)
    raise_input_error(name->location, "the name '%.60s' is taken by a switch; choose another", name->text);
  named->is_indexed |= is_indexed || named->members.count + count > 1;
  group.name = name->text;
  group.first_member = named->members.count;
  for (int32_t i = 0; i < count; i++) LIST_PUSH(names->scratch, named->members, group.first_vertex + i);
  return group;
}

void vertex_names_add_cells(VertexNames *names, const Value *name, int32_t count, bool is_indexed) {
  // Such a name still serves in dotted paths. As a vertex name it would be cut, or mean another cell.
  bool is_usable = name && strlen(name->text) <= MAX_GRAPH_NAME_BYTES && !is_same_word(name->text, "cell") &&
                   parse_numbered_name(name->text, "cell") < 0;
  VertexGroup group = add_members(names, is_usable ? name : nullptr, false, count, is_indexed);
  LIST_PUSH(names->scratch, names->cell_groups, group);
}

void vertex_names_add_switches(VertexNames *names, const Value *name, int32_t count, bool is_indexed) {
  if (count > MAX_SWITCHES - names->switch_count)
    raise_input_error(name->location, "the scenario has more than %d switches, which is the limit; lower a count",
                      MAX_SWITCHES);
  VertexGroup group = add_members(names, name, true, count, is_indexed);
  LIST_PUSH(names->scratch, names->switch_groups, group);
}

static const NamedVertices *find_named_vertices(const VertexNames *names, const char *name) {
  int32_t index = string_table_find(&names->group_names, name);
  return index < 0 ? nullptr : &names->named_vertices.items[index];
}

void vertex_names_finish(VertexNames *names, NetworkGraph *graph) {
  int32_t cell_group_count = names->cell_groups.count, count = cell_group_count + names->switch_groups.count;
  VertexGroup *groups = NEW(names->arena, VertexGroup, count);
  for (int32_t i = 0; i < count; i++) {
    VertexGroup *group = &groups[i];
    *group = i < cell_group_count ? names->cell_groups.items[i] : names->switch_groups.items[i - cell_group_count];
    if (i >= cell_group_count) group->first_vertex += names->cell_count;
    if (group->name && !group->file_vertices && !find_named_vertices(names, group->name)->is_indexed)
      group->first_member = -1;
  }
  graph->vertex_groups = groups;
  graph->vertex_group_count = count;
  graph->cell_count = names->cell_count;
  graph->cloud_vertex = names->cell_count + names->switch_count;
  graph->vertex_count = graph->cloud_vertex + 1;
}

// Lookup

static int32_t get_member_vertex(const VertexNames *names, const NamedVertices *named, int32_t member) {
  return named->members.items[member] + (named->is_switch ? names->cell_count : 0);
}

static VertexList list_members(const VertexNames *names, const NamedVertices *named) {
  int32_t count = named->members.count, first = get_member_vertex(names, named, 0);
  if (get_member_vertex(names, named, count - 1) - first == count - 1) return (VertexList){nullptr, first, count};
  int32_t *vertices = NEW(names->scratch, int32_t, count);
  for (int32_t i = 0; i < count; i++) vertices[i] = get_member_vertex(names, named, i);
  return (VertexList){.items = vertices, .count = count};
}

[[noreturn]] static void raise_repeated_label_error(const VertexNames *names, const char *subject, const char *label,
                                                    InputLocation location) {
  Suggestion matches = {.typed = ""};
  for (int32_t i = 0; i < names->file->vertex_count; i++)
    if (!strcmp(names->file->vertices[i].label, label))
      suggestion_add_candidate(&matches, names->file->vertices[i].name);
  raise_input_error(location, "%s: the label '%s' matches %d vertices of %.300s; write one of: %s", subject, label,
                    matches.count, names->file->path, matches.known);
}

typedef struct {
  const char *subject, *name;
  InputLocation location;
  VertexList vertices;
  const char *meaning, *group_name; // of the first match
} Lookup;

static void add_match(Lookup *lookup, VertexList vertices, const char *meaning, const char *group_name) {
  if (lookup->meaning)
    raise_input_error(lookup->location, "%s: '%.60s' means both %s '%.60s' and %s '%.60s'; rename a group",
                      lookup->subject, lookup->name, lookup->meaning, lookup->group_name, meaning, group_name);
  lookup->vertices = vertices;
  lookup->meaning = meaning;
  lookup->group_name = group_name;
}

// A group's name may itself end in digits, so every split of the trailing digits is tried.
static void match_members(const VertexNames *names, Lookup *lookup) {
  char prefix[MAX_GRAPH_NAME_BYTES + 12];
  size_t length = strlen(lookup->name);
  if (length >= sizeof prefix) return;
  memcpy(prefix, lookup->name, length);
  while (length > 1 && isdigit((unsigned char)prefix[length - 1])) {
    length--;
    const char *digits = lookup->name + length;
    prefix[length] = 0;
    const NamedVertices *named = find_named_vertices(names, prefix);
    int32_t member = *digits == '0' && digits[1] ? -1 : parse_numbered_name(digits, "");
    if (named && member >= 0 && member < named->members.count)
      add_match(lookup, (VertexList){nullptr, get_member_vertex(names, named, member), 1}, "a member of",
                string_table_get(&names->group_names, (int32_t)(named - names->named_vertices.items)));
  }
}

VertexList vertex_names_find(const VertexNames *names, const char *subject, const char *name, InputLocation location) {
  int32_t cell = parse_numbered_name(name, "cell"), label = string_table_find(&names->labels, name);
  if (cell >= 0 && cell < names->cell_count) return (VertexList){nullptr, cell, 1};
  if (names->file && is_same_word(name, "topology"))
    return (VertexList){nullptr, names->cell_count, names->file->vertex_count};
  Lookup lookup = {.subject = subject, .name = name, .location = location};
  const NamedVertices *named = find_named_vertices(names, name);
  if (named) add_match(&lookup, list_members(names, named), "the group", name);
  match_members(names, &lookup);
  if (names->file && label >= names->file->vertex_count) raise_repeated_label_error(names, subject, name, location);
  if (label >= 0) add_match(&lookup, (VertexList){nullptr, names->cell_count + label, 1}, "the file's vertex", name);
  return lookup.vertices;
}

void vertex_names_add_candidates(const VertexNames *names, Suggestion *suggestion) {
  for (int32_t i = 0; i < names->named_vertices.count; i++)
    suggestion_add_candidate(suggestion, string_table_get(&names->group_names, i));
  for (int32_t i = 0; names->file && i < names->file->vertex_count && i < MAX_SUGGESTED_LABELS; i++)
    suggestion_add_candidate(suggestion, names->file->vertices[i].name);
}

static void check_member_range(const Value *value, const char *subject, const char *group_name, int32_t count) {
  if (count && parse_numbered_name(value->text, group_name) >= count)
    raise_input_error(value->location, "%s: there is no %.60s; names count from 0, so the last is %.60s%d", subject,
                      value->text, group_name, count - 1);
}

[[noreturn]] static void raise_unknown_vertex_error(const VertexNames *names, const char *subject, const Value *value) {
  check_member_range(value, subject, "cell", names->cell_count);
  for (int32_t i = 0; i < names->named_vertices.count; i++)
    check_member_range(value, subject, string_table_get(&names->group_names, i),
                       names->named_vertices.items[i].members.count);
  if (is_same_word(value->text, "topology"))
    raise_input_error(value->location, "%s: the scenario has no topology file; add `topology: {file: ...}`", subject);
  if (is_same_word(value->text, "cloud"))
    raise_input_error(value->location,
                      "%s: the cloud is not a vertex; add a switch, name it here, and make it the cloud's `site`",
                      subject);
  Suggestion suggestion = {.typed = value->text};
  vertex_names_add_candidates(names, &suggestion);
  if (names->cell_count) suggestion_add_candidate(&suggestion, "cell0");
  raise_input_error(value->location, "%s: no cell or switch is named '%.60s'; %s", subject, value->text,
                    suggestion.count ? format_suggestion(&suggestion) : "add it to `switches`");
}

static VertexList read_name(const VertexNames *names, const char *subject, const Value *value) {
  VertexList vertices = vertex_names_find(names, subject, read_string(subject, value), value->location);
  if (!vertices.count) raise_unknown_vertex_error(names, subject, value);
  return vertices;
}

VertexList vertex_names_read(const VertexNames *names, const char *subject, const Value *value) {
  if (!list_get_count(value)) raise_input_error(value->location, "%s is empty; name cells or switches", subject);
  if (list_get_count(value) == 1) return read_name(names, subject, list_get_item(value, 0));
  LIST(int32_t) all = {0};
  for (int32_t i = 0; i < value->count; i++) {
    VertexList vertices = read_name(names, subject, value->items[i]);
    if (vertices.count > MAX_CELLS + MAX_SWITCHES - all.count)
      raise_input_error(value->location, "%s names more than %d vertices, which is the limit; name each once", subject,
                        MAX_CELLS + MAX_SWITCHES);
    for (int32_t j = 0; j < vertices.count; j++) LIST_PUSH(names->scratch, all, vertex_list_get(vertices, j));
  }
  return (VertexList){.items = all.items, .count = all.count};
}
