// Names of nodes, groups, tiers and cells.
#include "sim/scenario/reading.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const NODE_PREFIXES[TIER_COUNT] = {"device", "edge", "cloud"};

static const struct {
  const char *name;
  Tier tier;
} TIER_NAMES[] = {
    {"device", TIER_LOCAL}, {"devices", TIER_LOCAL}, {"local", TIER_LOCAL}, {"edge", TIER_EDGE}, {"cloud", TIER_CLOUD}};

int32_t parse_numbered_name(const char *text, const char *prefix) {
  if (strncasecmp(text, prefix, strlen(prefix)) != 0) return -1;
  text += strlen(prefix);
  size_t digits = strspn(text, "0123456789");
  return digits && digits < 10 && !text[digits] ? (int32_t)strtol(text, nullptr, 10) : -1;
}

bool is_reserved_name(const char *name) {
  for (int i = 0; i < COUNT_OF(TIER_NAMES); i++)
    if (is_same_word(name, TIER_NAMES[i].name) || parse_numbered_name(name, TIER_NAMES[i].name) >= 0) return true;
  return is_same_word(name, "controller") || parse_numbered_name(name, "cell") >= 0;
}

static int32_t get_first_node(const Scenario *scenario, Tier tier) {
  return tier == TIER_EDGE ? 0 : tier == TIER_CLOUD ? scenario->edge_count : scenario->server_count;
}

static int32_t get_tier_size(const Scenario *scenario, Tier tier) {
  int32_t end = tier == TIER_EDGE    ? scenario->edge_count
                : tier == TIER_CLOUD ? scenario->server_count
                                     : scenario->node_count;
  return end - get_first_node(scenario, tier);
}

static void require_tier(const Reader *reader, const char *subject, const Value *value, Tier tier) {
  static const char *const nodes[] = {"devices; add `devices` to a cell", "edge servers; add `edge` to a cell",
                                      "cloud; add `cloud`"};
  if (!get_tier_size(reader->scenario, tier))
    raise_input_error(value->location, "%s names %s, but the scenario has no %s", subject, value->text, nodes[tier]);
}

[[noreturn]] static void raise_unknown_target_error(Reader *reader, const char *subject, const Value *value) {
  Suggestion suggestion = {.typed = value->text};
  for (int32_t i = 0; i < reader->named_groups.count; i++)
    if (reader->named_groups.items[i].nodes.count)
      suggestion_add_candidate(&suggestion, reader->named_groups.items[i].name);
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!get_tier_size(reader->scenario, tier)) continue;
    suggestion_add_candidate(&suggestion, NODE_PREFIXES[tier]);
    suggestion_add_candidate(&suggestion, arena_printf(reader->scratch, "%s0", NODE_PREFIXES[tier]));
  }
  if (!strcmp(subject, "from") || !strcmp(subject, "node"))
    vertex_names_add_candidates(&reader->vertex_names, &suggestion);
  raise_input_error(value->location, "%s: no node, group or tier is named '%.60s'; %s", subject, value->text,
                    format_suggestion(&suggestion));
}

Target read_target(Reader *reader, const char *subject, const Value *value) {
  const char *name = read_string(subject, value);
  for (int i = 0; i < COUNT_OF(TIER_NAMES); i++)
    if (is_same_word(name, TIER_NAMES[i].name)) {
      require_tier(reader, subject, value, TIER_NAMES[i].tier);
      return (Target){TARGET_TIER, TIER_NAMES[i].tier};
    }
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    int32_t number = parse_numbered_name(name, NODE_PREFIXES[tier]), size = get_tier_size(reader->scenario, tier);
    if (number < 0) continue;
    require_tier(reader, subject, value, tier);
    if (number >= size)
      raise_input_error(value->location, "%s: there is no %s; names count from 0, so the last is %s%d", subject, name,
                        NODE_PREFIXES[tier], size - 1);
    return (Target){TARGET_NODE, get_first_node(reader->scenario, tier) + number};
  }
  int32_t name_id = string_table_find(&reader->group_names, name);
  if (name_id < 0) raise_unknown_target_error(reader, subject, value);
  if (!reader->named_groups.items[name_id].nodes.count)
    raise_input_error(value->location, "%s: the group '%.60s' has no nodes; give it a count above 0", subject, name);
  return (Target){TARGET_GROUP, name_id};
}

Tier get_target_tier(const Reader *reader, Target target) {
  if (target.kind == TARGET_NODE) return get_node_tier(reader->scenario, target.index);
  return target.kind == TARGET_GROUP ? reader->named_groups.items[target.index].tier : (Tier)target.index;
}

NodeList get_target_nodes(Reader *reader, Target target) {
  if (target.kind == TARGET_GROUP) {
    const NamedGroup *named_groups = &reader->named_groups.items[target.index];
    return (NodeList){named_groups->nodes.items, named_groups->nodes.count};
  }
  Tier tier = get_target_tier(reader, target);
  int32_t first = get_first_node(reader->scenario, tier), size = get_tier_size(reader->scenario, tier);
  if (!reader->tier_nodes[tier]) {
    int32_t *nodes = NEW(reader->arena, int32_t, size);
    for (int32_t i = 0; i < size; i++) nodes[i] = first + i;
    reader->tier_nodes[tier] = nodes;
  }
  if (target.kind == TARGET_NODE) return (NodeList){&reader->tier_nodes[tier][target.index - first], 1};
  return (NodeList){reader->tier_nodes[tier], size};
}

VertexList find_target_vertices(Reader *reader, const char *subject, const Value *value) {
  const char *name = read_string(subject, value);
  if (parse_numbered_name(name, "cell") >= 0) return vertex_names_read(&reader->vertex_names, subject, value);
  if (is_reserved_name(name) || string_table_find(&reader->group_names, name) >= 0) return (VertexList){0};
  return vertex_names_find(&reader->vertex_names, subject, name, value->location);
}

int compare_nodes(const void *one, const void *other) {
  return *(const int32_t *)one - *(const int32_t *)other;
}
