#include "sim/scenario/reader.h"

#include "sim/scenario/document.h"
#include "sim/scenario/path.h"
#include "sim/scenario/read_training.h"
#include "sim/scenario/reading.h"
#include "sim/scenario/sweep_range.h"
#include "sim/scenario/text_file.h"

#include <math.h>
#include <string.h>

static const InputLocation SET_OPTION = {.file = "--set"};

// An override, or a swept path.
typedef struct {
  Setting setting;
  const Value *value; // for a swept path, the list of its values
  const char *canonical_path;
  InputLocation location;
  bool is_inside_sweep; // an override within a swept value, so applied again after it
} Change;

struct ScenarioFile {
  const char *path, *text;
  const Value *root; // with the overrides
  PolicySelection selection;
  LIST(Change) overrides, swept;
  int32_t point_count, max_point_count;
  FileCache cache;
};

static const Value *apply_change(Arena *arena, const ScenarioFile *file, const Value *root, const Change *change,
                                 const Value *value) {
  return add_selected_policies(arena, path_set(arena, root, change->setting.path, value, change->location),
                               &file->selection);
}

static const char *copy_trimmed(Arena *arena, const char *text, const char *end) {
  while (text < end && *text == ' ') text++;
  while (text < end && end[-1] == ' ') end--;
  return arena_printf(arena, "%.*s", (int)(end - text), text);
}

static void add_override(Arena *arena, ScenarioFile *file, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals)
    raise_input_error(SET_OPTION, "'%.200s' has no value; write PATH=VALUE, as in cells.0.edge.count=4", text);
  Change change = {.setting = {copy_trimmed(arena, text, equals), copy_trimmed(arena, equals + 1, text + strlen(text))},
                   .location = SET_OPTION};
  change.value = document_parse(arena, change.setting.value, SET_OPTION);
  if (change.value->kind == VALUE_NULL && !*change.value->text)
    raise_input_error(SET_OPTION, "%.200s has no value; write one after the =, or `null` to remove the key",
                      change.setting.path);
  change.canonical_path = path_canonicalize(arena, file->root, change.setting.path, SET_OPTION);
  file->root = apply_change(arena, file, file->root, &change, change.value);
  LIST_PUSH(arena, file->overrides, change);
}

static void check_swept_values(Arena *arena, const Change *change) {
  const Value *list = change->value;
  if (list->kind != VALUE_LIST || !list->count)
    raise_input_error(
        change->location,
        "the sweep of %.200s needs a list of values or a range; write it as `cells.0.edge.count: [2, 3, 4]`, or "
        "`{from: 1, to: 8}`",
        change->setting.path);
  Arena *scratch = arena_create(arena);
  StringTable seen = {0};
  for (int32_t i = 0; i < list->count; i++) {
    const char *text = value_format(scratch, list->items[i]);
    if (string_table_add(scratch, &seen, text) != i)
      raise_input_error(list->items[i]->location, "the sweep of %.200s lists %.60s twice; keep one",
                        change->setting.path, text);
  }
  arena_destroy(scratch);
}

static bool is_overridden(const ScenarioFile *file, const char *canonical_path) {
  for (int32_t i = 0; i < file->overrides.count; i++)
    if (!strcmp(file->overrides.items[i].canonical_path, canonical_path)) return true;
  return false;
}

static void add_swept_path(Arena *arena, ScenarioFile *file, const Value *path, const Value *list) {
  Change change = {.setting.path = path->text, .value = list, .location = path->location};
  change.canonical_path = path_canonicalize(arena, file->root, path->text, path->location);
  if (is_path_within(change.canonical_path, "sweep."))
    raise_input_error(path->location, "a sweep cannot change `sweep`; name another key");
  if (is_overridden(file, change.canonical_path) ||
      !is_policy_path_selected(file->root, &file->selection, change.canonical_path))
    return;
  for (int32_t i = 0; i < file->swept.count; i++)
    if (is_path_within(file->swept.items[i].canonical_path, change.canonical_path))
      raise_input_error(path->location,
                        "sweeping %.200s would undo the sweep of %.200s; put the outer path first, or remove one",
                        path->text, file->swept.items[i].setting.path);
  if (list->kind == VALUE_MAP)
    list = change.value = expand_sweep_range(arena, path->text, list, file->selection.catalog);
  if (list->count > file->max_point_count / file->point_count)
    raise_input_error(
        path->location, "the sweep has more than %d combinations, which is the limit; list fewer values%s",
        file->max_point_count, file->max_point_count < INT32_MAX ? ", or search them with `mecsim optimize`" : "");
  check_swept_values(arena, &change);
  file->point_count *= list->count;
  LIST_PUSH(arena, file->swept, change);
  for (int32_t i = 0; i < file->overrides.count; i++)
    file->overrides.items[i].is_inside_sweep |=
        is_path_within(file->overrides.items[i].canonical_path, change.canonical_path);
}

typedef struct {
  Arena *arena;
  ScenarioFile *file;
  const Value *path, *list;
} SweepEntry;

static void add_sweep_entry(void *context) {
  const SweepEntry *entry = context;
  add_swept_path(entry->arena, entry->file, entry->path, entry->list);
}

static void read_sweep(Arena *arena, ScenarioFile *file, const Value *sweep) {
  file->point_count = 1;
  if (!sweep) return;
  if (sweep->kind != VALUE_MAP || sweep->count > MAX_SETTINGS)
    raise_input_error(sweep->location,
                      "sweep maps up to %d paths to lists of values; write it as {cells.0.edge.count: [2, 3, 4]}",
                      MAX_SETTINGS);
  for (int32_t entry = 0; entry < sweep->count; entry++) {
    const Value *list = map_get_value(sweep, entry);
    if (list->kind != VALUE_NULL || !*list->text)
      try_reading(add_sweep_entry, &(SweepEntry){arena, file, map_get_key(sweep, entry), list});
  }
}

static const char *load_text(Arena *arena, const char *path, const char *inline_text) {
  if (!inline_text) return text_file_read(arena, path, (InputLocation){0}, MAX_SCENARIO_BYTES);
  if (strlen(inline_text) > MAX_SCENARIO_BYTES)
    raise_input_error((InputLocation){path, 0},
                      "the scenario is larger than %d bytes, which is the limit; move long lists to other files",
                      MAX_SCENARIO_BYTES);
  return arena_copy_string(arena, inline_text);
}

ScenarioFile *scenario_file_open(Arena *arena, const ScenarioRequest *request) {
  ScenarioFile *file = NEW(arena, ScenarioFile, 1);
  file->path = arena_copy_string(arena, request->path);
  file->text = load_text(arena, file->path, request->text);
  file->root = document_parse(arena, file->text, (InputLocation){file->path, 1});
  if (file->root->kind != VALUE_MAP)
    raise_input_error(file->root->location,
                      "this is not a scenario; write a YAML map with `cells`, `workloads` and `policies`");
  if (request->override_count > MAX_SETTINGS || request->policy_count > MAX_POLICIES)
    raise_input_error(SET_OPTION, "the limits are %d overrides and %d policies; write the rest in the scenario",
                      MAX_SETTINGS, MAX_POLICIES);

  file->selection = (PolicySelection){request->catalog, NEW(arena, const char *, request->policy_count),
                                      request->policy_count, request->skips_unknown_policies};
  for (int32_t i = 0; i < request->policy_count; i++)
    file->selection.labels[i] = arena_copy_string(arena, request->policies[i]);
  file->root = add_selected_policies(arena, file->root, &file->selection);
  for (int32_t i = 0; i < request->override_count; i++) add_override(arena, file, request->overrides[i]);
  file->max_point_count = request->allows_large_sweep ? INT32_MAX : MAX_SWEEP_POINTS;
  read_sweep(arena, file, map_find(file->root, "sweep"));
  file->cache.arena = arena_create(arena);
  return file;
}

const char *scenario_file_get_text(const ScenarioFile *file) {
  return file->text;
}

int32_t scenario_file_get_point_count(const ScenarioFile *file) {
  return file->point_count;
}

double parse_setting_number(const char *value) {
  double number = NAN;
  Unit unit;
  const char *rest = number_scan(value, &number);
  if (rest && !*rest) return number;
  return rest && unit_find(rest, &unit) ? unit_apply(unit, number) : NAN;
}

int32_t scenario_file_get_axis_count(const ScenarioFile *file) {
  return file->swept.count;
}

SweepAxis scenario_file_get_axis(Arena *arena, const ScenarioFile *file, int32_t index) {
  const Change *change = &file->swept.items[index];
  const char **values = NEW(arena, const char *, change->value->count);
  double *numbers = NEW(arena, double, change->value->count);
  bool is_numeric = true;
  for (int32_t i = 0; i < change->value->count; i++) {
    values[i] = value_format(arena, change->value->items[i]);
    numbers[i] = is_same_word(values[i], "unlimited") ? INFINITY : parse_setting_number(values[i]);
    is_numeric &= !isnan(numbers[i]);
  }
  return (SweepAxis){change->setting.path, values, is_numeric ? numbers : nullptr, change->value->count};
}

// Returns the document at this point of the sweep, and lists the settings that lead to it.
static const Value *apply_point(Reader *reader, const ScenarioFile *file, int32_t point, Setting *settings) {
  const Value *root = file->root;
  int32_t stride = file->point_count;
  for (int32_t i = 0; i < file->swept.count; i++) {
    const Change *change = &file->swept.items[i];
    stride /= change->value->count;
    const Value *value = change->value->items[point / stride % change->value->count];
    settings[file->overrides.count + i] = (Setting){change->setting.path, value_format(reader->arena, value)};
    root = apply_change(reader->scratch, file, root, change, value);
  }
  for (int32_t i = 0; i < file->overrides.count; i++) {
    const Change *change = &file->overrides.items[i];
    settings[i] = change->setting;
    if (change->is_inside_sweep) root = apply_change(reader->scratch, file, root, change, change->value);
  }
  return root;
}

typedef struct {
  Reader reader;
  const ScenarioFile *file;
  int32_t point;
  bool is_training;
  SweepPoint *result;
  bool has_training_key;
} PointRequest;

static void read_point(void *context) {
  PointRequest *request = context;
  Reader *reader = &request->reader;
  const ScenarioFile *file = request->file;
  SweepPoint *result = request->result = NEW(reader->arena, SweepPoint, 1);
  reader->scenario = &result->scenario;
  result->override_count = file->overrides.count;
  result->setting_count = file->overrides.count + file->swept.count;
  Setting *settings = NEW(reader->arena, Setting, result->setting_count);
  result->settings = settings;
  const Value *root = apply_point(reader, file, request->point, settings);
  request->has_training_key = map_find(root, "training");
  read_scenario(reader, request->is_training ? apply_training_overrides(reader->scratch, root) : root);
  if (!request->is_training) read_policies(reader, root, &file->selection);
  result->input_files = reader->input_files.items;
  result->input_file_count = reader->input_files.count;
}

// A reading, or its input error, is discarded if it used a time origin that later files have changed.
static PointRequest read_with_shared_clock(Arena *arena, ScenarioFile *file, int32_t point, bool is_training) {
  SharedClock clock = {.arena = arena_create(arena)};
  for (;;) {
    Arena *point_arena = arena_create(arena);
    PointRequest request = {.reader = {.arena = point_arena,
                                       .scratch = arena_create(point_arena),
                                       .path = file->path,
                                       .cache = &file->cache,
                                       .clock = &clock},
                            .file = file,
                            .point = point,
                            .is_training = is_training};
    Error error;
    if (!error_guard(&error, read_point, &request) && error.kind != ERROR_INPUT) error_raise(&error);
    if (shared_clock_update(&clock)) {
      arena_destroy(point_arena);
      continue;
    }
    if (error.kind) error_raise(&error);
    arena_destroy(request.reader.scratch);
    arena_destroy(clock.arena);
    return request;
  }
}

static bool has_input_file(const SweepPoint *point, const char *path) {
  for (int32_t i = 0; i < point->input_file_count; i++)
    if (!strcmp(point->input_files[i], path)) return true;
  return false;
}

static void add_input_files(Arena *arena, SweepPoint *point, const SweepPoint *training) {
  const char **paths = NEW(arena, const char *, (size_t)point->input_file_count + training->input_file_count);
  int32_t count = 0;
  for (; count < point->input_file_count; count++) paths[count] = point->input_files[count];
  for (int32_t i = 0; i < training->input_file_count; i++) {
    // Unchanged files usually have the same index, which avoids the search.
    bool is_unchanged = i < point->input_file_count && !strcmp(point->input_files[i], training->input_files[i]);
    if (!is_unchanged && !has_input_file(point, training->input_files[i])) paths[count++] = training->input_files[i];
  }
  point->input_files = paths;
  point->input_file_count = count;
}

const SweepPoint *scenario_file_read(Arena *arena, ScenarioFile *file, int32_t point) {
  PointRequest evaluation = read_with_shared_clock(arena, file, point, false);
  if (!evaluation.has_training_key) return evaluation.result;
  const SweepPoint *training = read_with_shared_clock(arena, file, point, true).result;
  evaluation.result->scenario.training = &training->scenario;
  add_input_files(arena, evaluation.result, training);
  return evaluation.result;
}
