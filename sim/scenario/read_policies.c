// The list of policies, and the user's selection from it.
#include "sim/scenario/parameters.h"
#include "sim/scenario/path.h"
#include "sim/scenario/reading.h"

#include <stdlib.h>
#include <string.h>

static const InputLocation POLICY_OPTION = {.file = "--policy"};

static const Key POLICY_KEYS[] = {
    CUSTOM_KEY("name",
               "The policy type. Its parameters are keys of the same map. An entry with `plugin` needs no name"),
    CUSTOM_KEY("label", "Names it in results, in `--policy` and in dotted paths; by default its name"),
    {0},
};

const Section POLICY_SECTION = {"a policy", "`policies.N`", {POLICY_KEYS}};

static const PolicySchema *find_schema(const PolicySelection *selection, const char *name) {
  for (const PolicySchema *const *schema = selection->catalog; schema && *schema; schema++)
    if (is_same_word((*schema)->name, name)) return *schema;
  return nullptr;
}

static void add_schema_candidates(const PolicySelection *selection, Suggestion *suggestion) {
  for (const PolicySchema *const *schema = selection->catalog; schema && *schema; schema++)
    suggestion_add_candidate(suggestion, (*schema)->name);
}

static const char *get_entry_kind(const Value *entry) {
  const Value *name = entry->kind == VALUE_MAP ? map_find(entry, "name") : entry;
  if (name) return read_string("a policy's name", name);
  if (map_find(entry, "plugin")) return "plugin";
  raise_input_error(entry->location,
                    "a policy needs `name`; write it as {name: dqn, ...}, with its parameters beside the name");
}

static const char *get_entry_label(const PolicySelection *selection, const Value *entry) {
  const Value *label = map_find(entry, "label");
  if (label) return read_string("label", label);
  const PolicySchema *schema = find_schema(selection, get_entry_kind(entry));
  return schema ? schema->name : get_entry_kind(entry);
}

static int32_t find_label(const PolicySelection *selection, const Value *list, const char *label) {
  for (int32_t i = 0; i < list_get_count(list); i++)
    if (!strcmp(get_entry_label(selection, list_get_item(list, i)), label)) return i;
  return -1;
}

// Returns the index of the entry that `selected` names, or -1.
static int32_t find_selected_index(const PolicySelection *selection, const Value *list, const char *selected) {
  int32_t entry = find_label(selection, list, selected);
  const PolicySchema *schema = entry < 0 ? find_schema(selection, selected) : nullptr;
  return schema ? find_label(selection, list, schema->name) : entry;
}

static const Value *get_policy_list(const Value *root) {
  const Value *list = map_find(root, "policies");
  if (list_get_count(list) > MAX_POLICIES)
    raise_input_error(list->location, "there are more than %d policies, which is the limit; sweep a parameter instead",
                      MAX_POLICIES);
  return list;
}

static bool has_explicit_label(const Value *list, const char *label) {
  for (int32_t i = 0; i < list_get_count(list); i++) {
    const Value *explicit_label = map_find(list_get_item(list, i), "label");
    if (explicit_label && !strcmp(explicit_label->text, label)) return true;
  }
  return false;
}

// A selected policy is added before the overrides apply, and an override may then use its name as another's label.
static const Value *remove_shadowed_policies(Arena *arena, const Value *root) {
  const Value *list = get_policy_list(root);
  Value *remaining = value_create_collection(arena, VALUE_LIST, list_get_count(list), list->location);
  int32_t count = 0;
  for (int32_t i = 0; i < list_get_count(list); i++) {
    const Value *entry = list_get_item(list, i);
    bool is_added = entry->kind == VALUE_SCALAR && entry->location.file == POLICY_OPTION.file;
    if (!is_added || !has_explicit_label(list, entry->text)) remaining->items[count++] = entry;
  }
  if (count == list_get_count(list)) return root;
  remaining->count = count;
  return path_set(arena, root, "policies", remaining, POLICY_OPTION);
}

const Value *add_selected_policies(Arena *arena, const Value *root, const PolicySelection *selection) {
  if (selection->label_count && list_get_count(get_policy_list(root))) root = remove_shadowed_policies(arena, root);
  for (int32_t i = 0; i < selection->label_count; i++) {
    const Value *list = get_policy_list(root);
    const PolicySchema *schema = find_schema(selection, selection->labels[i]);
    if (!schema || find_selected_index(selection, list, selection->labels[i]) >= 0) continue;
    int32_t count = list_get_count(list);
    Value *extended = value_create_collection(arena, VALUE_LIST, count + 1, list ? list->location : POLICY_OPTION);
    for (int32_t entry = 0; entry < count; entry++) extended->items[entry] = list_get_item(list, entry);
    extended->items[count] = value_create_scalar(arena, schema->name, strlen(schema->name), POLICY_OPTION);
    root = path_set(arena, root, "policies", extended, POLICY_OPTION);
  }
  return root;
}

bool is_policy_path_selected(const Value *root, const PolicySelection *selection, const char *canonical_path) {
  static const char policies[] = "policies.";
  if (!selection->label_count || !is_path_within(canonical_path, policies)) return true;
  const char *rest = canonical_path + strlen(policies);
  int32_t entry = (int32_t)strtol(rest, nullptr, 10); // 0 if the list is a single map
  for (int32_t i = 0; i < selection->label_count; i++)
    if (*rest && find_selected_index(selection, get_policy_list(root), selection->labels[i]) == entry) return true;
  return false;
}

static Parameters read_parameters(Arena *arena, const Value *map) {
  if (!map) return (Parameters){0};
  if (map->kind != VALUE_MAP)
    raise_input_error(map->location,
                      "parameters maps names to values; write it as {threshold: 0.5}, with a space after the colon");
  const char **names = NEW(arena, const char *, map->count), **values = NEW(arena, const char *, map->count);
  int32_t count = 0;
  for (int32_t entry = 0; entry < map->count; entry++) {
    const Value *value = map_get_value(map, entry);
    if (value->kind == VALUE_NULL) continue;
    names[count] = arena_copy_string(arena, map_get_key(map, entry)->text);
    values[count++] = arena_copy_string(arena, value->kind == VALUE_SCALAR ? value->text : value_format(arena, value));
  }
  return (Parameters){names, values, count};
}

static PolicySpec read_policy(Reader *reader, const PolicySelection *selection, const Value *entry) {
  Suggestion suggestion = {.typed = get_entry_kind(entry)};
  const PolicySchema *schema = find_schema(selection, suggestion.typed);
  if (!schema) {
    if (strchr(suggestion.typed, ','))
      raise_input_error(entry->location, "no policy is named '%.60s'; put a list in brackets, as [local, edge]",
                        suggestion.typed);
    add_schema_candidates(selection, &suggestion);
    raise_input_error(entry->location, "no policy is named '%.60s'; %s", suggestion.typed,
                      format_suggestion(&suggestion));
  }
  Section section = {.name = arena_printf(reader->scratch, "the policy %s", schema->name), .keys = {POLICY_KEYS}};
  static_assert(sizeof schema->keys + sizeof *section.keys <= sizeof section.keys,
                "a section must hold a policy's tables");
  memcpy(section.keys + 1, schema->keys, sizeof schema->keys);
  void *settings = arena_alloc(reader->arena, 1, schema->settings_size);
  const Value *map =
      entry->kind == VALUE_MAP ? entry : value_create_collection(reader->scratch, VALUE_MAP, 0, entry->location);
  read_section(reader, &section, map, settings);
  const Key *parameters = section_find_key(&section, PARAMETERS_KEY_NAME);
  if (parameters)
    *(Parameters *)((char *)settings + parameters->offset) =
        read_parameters(reader->arena, map_find(map, parameters->name));
  return (PolicySpec){schema, get_entry_label(selection, entry), settings, entry->location};
}

static const Value *get_selected_entry(const PolicySelection *selection, const Value *list, const char *selected) {
  int32_t entry = find_selected_index(selection, list, selected);
  if (entry >= 0) return list_get_item(list, entry);
  Suggestion suggestion = {.typed = selected};
  for (int32_t i = 0; i < list_get_count(list); i++)
    if (map_find(list_get_item(list, i), "label"))
      suggestion_add_candidate(&suggestion, get_entry_label(selection, list_get_item(list, i)));
  add_schema_candidates(selection, &suggestion);
  raise_input_error(POLICY_OPTION, "no policy is named '%.60s'; %s", selected, format_suggestion(&suggestion));
}

typedef struct {
  const PolicySelection *selection;
  PolicySpec *spec;
} PolicyCursor;

static void read_policy_entry(Reader *reader, const Value *entry, void *context) {
  const PolicyCursor *cursor = context;
  *cursor->spec = read_policy(reader, cursor->selection, entry);
}

void read_policies(Reader *reader, const Value *root, const PolicySelection *selection) {
  const Value *list = get_policy_list(root);
  StringTable labels = {0}, selected_labels = {0};
  for (int32_t i = 0; i < list_get_count(list); i++) {
    const char *label = get_entry_label(selection, list_get_item(list, i));
    if (string_table_add(reader->scratch, &labels, label) != i)
      raise_input_error(list_get_item(list, i)->location,
                        "two policies are labelled '%.60s'; give one a `label` of its own", label);
  }
  int32_t requested_count = selection->label_count ? selection->label_count : list_get_count(list), count = 0;
  PolicySpec *policies = NEW(reader->arena, PolicySpec, requested_count);
  for (int32_t i = 0; i < requested_count; i++) {
    const Value *entry =
        selection->label_count ? get_selected_entry(selection, list, selection->labels[i]) : list_get_item(list, i);
    if (selection->skips_unknown && !find_schema(selection, get_entry_kind(entry))) continue;
    if (string_table_add(reader->scratch, &selected_labels, get_entry_label(selection, entry)) == count)
      try_reading_value(reader, read_policy_entry, entry, &(PolicyCursor){selection, &policies[count++]});
  }
  reader->scenario->policies = policies;
  reader->scenario->policy_count = count;
}
