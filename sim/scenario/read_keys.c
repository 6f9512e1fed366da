// Reads a map by its table of keys.
#include "sim/scenario/document.h"
#include "sim/scenario/reading.h"

#include <math.h>
#include <string.h>

// Far outside real use, but narrow enough that no sum, product or quotient of them overflows.
static const struct {
  double min_magnitude, max_magnitude;
} MAGNITUDE_LIMITS[] = {
    [DIMENSION_NONE] = {1e-60, 1e15},          [DIMENSION_TIME] = {1e-12, 1e12},
    [DIMENSION_SIZE] = {1e-6, 1e18},           [DIMENSION_RATE] = {1e-3, 1e18},
    [DIMENSION_SPEED] = {1e-3, 1e21},          [DIMENSION_WORK] = {1e-6, 1e24},
    [DIMENSION_WORK_PER_BIT] = {1e-12, 1e12},  [DIMENSION_ENERGY] = {1e-18, 1e15},
    [DIMENSION_ENERGY_PER_BIT] = {1e-24, 1e6}, [DIMENSION_ENERGY_PER_CYCLE] = {1e-24, 1e6},
    [DIMENSION_POWER] = {1e-30, 1e12},         [DIMENSION_PER_SECOND] = {1e-12, 1e12},
    [DIMENSION_LENGTH] = {1e-6, 1e9},          [DIMENSION_VELOCITY] = {1e-6, 1e6},
    [DIMENSION_DECIBELS] = {1e-12, 300},       [DIMENSION_CARBON_INTENSITY] = {1e-12, 1e9},
    [DIMENSION_ENERGY_PRICE] = {1e-12, 1e15},
};

static const char *describe_value_kind(const Value *value) {
  static const char *const names[] = {"empty", "a single value", "a list", "a map"};
  return names[value->kind == VALUE_SCALAR && !*value->text ? VALUE_NULL : value->kind];
}

const char *read_string(const char *subject, const Value *value) {
  if (value->kind != VALUE_SCALAR || !*value->text)
    raise_input_error(value->location, "%s is %s; write a string", subject, describe_value_kind(value));
  for (const char *character = value->text; *character; character++)
    if ((unsigned char)*character < ' ' || *character == 0x7f)
      raise_input_error(value->location, "%s contains a line break or another control character; remove it", subject);
  return value->text;
}

[[noreturn]] static void raise_range_error(const Key *key, const Value *value, const char *bound, double limit) {
  raise_input_error(value->location, "%s is %.60s; write a value %s %s", key->name, value->text, bound,
                    quantity_format(limit, key->dimension).text);
}

static bool is_unlimited(const char *text) {
  return is_same_word(text, "unlimited") || is_same_word(text, ".inf") || is_same_word(text, "inf");
}

static double parse_number(const Key *key, const Value *value) {
  if (value->kind != VALUE_SCALAR)
    raise_input_error(value->location, "%s is %s; write %s, such as %s", key->name, describe_value_kind(value),
                      get_dimension_name(key->dimension), get_dimension_example(key->dimension));
  if (key->unlimited && is_unlimited(value->text)) return INFINITY;
  double number = quantity_read(value->location, key->name, value->text, key->dimension);
  double min_magnitude = MAGNITUDE_LIMITS[key->dimension].min_magnitude,
         max_magnitude = key->maximum ? key->maximum : MAGNITUDE_LIMITS[key->dimension].max_magnitude;
  if (key->positive && number <= 0) raise_range_error(key, value, "above", 0);
  if (number < key->minimum) raise_range_error(key, value, "of at least", key->minimum);
  if (number > max_magnitude) raise_range_error(key, value, "of at most", max_magnitude);
  if (number > 0 && number < min_magnitude) raise_range_error(key, value, "of at least", min_magnitude);
  return number;
}

static int32_t parse_count(const Key *key, const Value *value) {
  double number = 0;
  if (value->kind == VALUE_SCALAR && key->unlimited && is_unlimited(value->text)) return INT32_MAX;
  uint64_t integer = 0;
  const char *rest = integer_parse(value->text, &integer) ? "" : number_scan(value->text, &number);
  if (integer) number = (double)integer;
  // 1.000 is a thousand in many countries.
  if (!rest || *rest || number != floor(number) || strstr(value->text, ".000"))
    raise_input_error(value->location, "%s is %.60s; write an integer, with no unit or separator", key->name,
                      value->kind == VALUE_SCALAR ? value->text : describe_value_kind(value));
  if (number >= INT32_MAX) raise_range_error(key, value, "of at most", key->maximum ? key->maximum : INT32_MAX - 1);
  return (int32_t)parse_number(key, value);
}

// The arguments and the result of one check.
typedef struct {
  const Key *key;
  const Value *value;
  const Section *section;
  double number;
} KeyCheck;

static void check_number(void *context) {
  KeyCheck *check = context;
  check->number = parse_number(check->key, check->value);
}

static void check_count(void *context) {
  KeyCheck *check = context;
  check->number = parse_count(check->key, check->value);
}

static double get_replacement_number(const Key *key) {
  if (key->unlimited) return INFINITY;
  double number = quantity_read((InputLocation){}, key->name, get_dimension_example(key->dimension), key->dimension);
  return fmax(key->minimum, key->maximum ? fmin(number, key->maximum) : number);
}

double read_number(const Key *key, const Value *value) {
  KeyCheck check = {.key = key, .value = value};
  return try_checking(check_number, &check, REPLACEMENT_LOCAL) ? check.number : get_replacement_number(key);
}

int32_t read_count(const Key *key, const Value *value) {
  KeyCheck check = {.key = key, .value = value};
  Replacement replacement = strcmp(key->name, "count") ? REPLACEMENT_LOCAL : REPLACEMENT_GLOBAL;
  return (int32_t)(try_checking(check_count, &check, replacement) ? check.number : fmax(1, key->minimum));
}

static int find_choice(const char *subject, const char *const *choices, const Value *value) {
  Suggestion suggestion = {.typed = read_string(subject, value)};
  for (int i = 0; choices[i]; i++) {
    if (is_same_word(value->text, choices[i])) return i;
    suggestion_add_candidate(&suggestion, choices[i]);
  }
  raise_input_error(value->location, "%s cannot be '%.60s'; %s", subject, value->text, format_suggestion(&suggestion));
}

static void check_choice(void *context) {
  KeyCheck *check = context;
  check->number = find_choice(check->key->name, check->key->choices, check->value);
}

int read_choice(const char *subject, const char *const *choices, const Value *value) {
  KeyCheck check = {.key = &(Key){.name = subject, .choices = choices}, .value = value};
  try_checking(check_choice, &check, REPLACEMENT_LOCAL);
  return (int)check.number;
}

static bool read_flag(const char *subject, const Value *value) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on", nullptr};
  return read_choice(subject, words, value) % 2;
}

const char *read_path(Reader *reader, const char *subject, const Value *value) {
  const char *path = read_string(subject, value), *slash = strrchr(reader->path, '/');
  if (*path == '/' || !slash || value->location.file != reader->path) return path;
  return arena_printf(reader->arena, "%.*s/%s", (int)(slash - reader->path), reader->path, path);
}

void register_input_file(Reader *reader, const char *path) {
  if (string_table_add(reader->scratch, &reader->input_names, path) == reader->input_files.count)
    LIST_PUSH(reader->arena, reader->input_files, path);
}

const void **get_cache_slot(Reader *reader, const char *kind, const char *path, const Value *options) {
  FileCache *cache = reader->cache;
  register_input_file(reader, path);
  Arena *scratch = arena_create(reader->scratch);
  char *cache_key = arena_printf(scratch, "%s\n%s", kind, path);
  for (int32_t entry = 0; options && entry < options->count; entry++)
    if (strcmp(map_get_key(options, entry)->text, "file") != 0)
      cache_key = arena_printf(scratch, "%s\n%s=%s", cache_key, map_get_key(options, entry)->text,
                               value_format(scratch, map_get_value(options, entry)));
  int32_t slot = string_table_add(cache->arena, &cache->keys, cache_key);
  while (slot >= cache->results.count) LIST_PUSH(cache->arena, cache->results, nullptr);
  arena_destroy(scratch);
  return &cache->results.items[slot];
}

static bool is_word(const Value *value, const char *word) {
  return value->kind == VALUE_SCALAR && is_same_word(value->text, word);
}

// A number whose default is `automatic` may have that value, which is stored as NaN.
static bool is_automatic(const Key *key, const Value *value) {
  return key->default_value && !strcmp(key->default_value, "automatic") && is_word(value, key->default_value);
}

static void read_key(Reader *reader, const Key *key, const Value *value, void *field) {
  switch (key->type) {
  case KEY_NUMBER: *(double *)field = is_automatic(key, value) ? NAN : read_number(key, value); break;
  case KEY_COUNT: *(int32_t *)field = read_count(key, value); break;
  case KEY_FLAG: *(bool *)field = read_flag(key->name, value); break;
  case KEY_CHOICE: *(int *)field = read_choice(key->name, key->choices, value); break;
  case KEY_STRING: *(const char **)field = read_string(key->name, value); break;
  case KEY_DISTRIBUTION: *(Distribution *)field = read_distribution(reader, key, value); break;
  case KEY_PATH:
    // A path may have one reserved word in `choices`, which its owner recognizes by address.
    if (key->choices && is_word(value, key->choices[0])) {
      *(const char **)field = key->choices[0];
      break;
    }
    *(const char **)field = read_path(reader, key->name, value);
    register_input_file(reader, *(const char **)field);
    break;
  case KEY_CUSTOM: break;
  }
}

static void read_default_value(Reader *reader, const Key *key, void *field) {
  Value scalar = {.kind = VALUE_SCALAR, .location = {.file = "a default"}, .text = key->default_value};
  bool is_nested = *key->default_value == '{';
  read_key(reader, key, is_nested ? document_parse(reader->scratch, key->default_value, scalar.location) : &scalar,
           field);
}

[[noreturn]] static void raise_unknown_key_error(const Section *section, const Value *key) {
  double number = 0;
  if (strchr(key->text, ':'))
    raise_input_error(key->location, "'%.60s' is not a key of %s; put a space after the colon", key->text,
                      section->name);
  if (number_scan(key->text, &number))
    raise_input_error(key->location,
                      "'%.60s' is not a key of %s; write numbers with a decimal point, and without commas", key->text,
                      section->name);
  Suggestion suggestion = {.typed = key->text};
  for (int table = 0; table < SECTION_TABLES; table++)
    for (const Key *known = section->keys[table]; known && known->name; known++)
      suggestion_add_candidate(&suggestion, known->name);
  for (const Section *const *other = SECTIONS; *other; other++)
    if (section_find_key(*other, key->text))
      raise_input_error(key->location, "'%s' is a key of %s, not of %s; move it there, or %s", key->text,
                        (*other)->name, section->name, format_suggestion(&suggestion));
  raise_input_error(key->location, "'%.60s' is not a key of %s; %s", key->text, section->name,
                    format_suggestion(&suggestion));
}

static void check_key_is_known(void *context) {
  const KeyCheck *check = context;
  raise_unknown_key_error(check->section, check->value);
}

// Lists the error, and renames a misspelt key to the one that was meant, so that its value is checked too.
static void correct_unknown_key(const Section *section, const Value *map, const Value *name) {
  Suggestion suggestion = {.typed = name->text};
  for (int table = 0; table < SECTION_TABLES; table++)
    for (const Key *known = section->keys[table]; known && known->name; known++)
      suggestion_add_candidate(&suggestion, known->name);
  bool is_renamed = suggestion.best && suggestion.distance <= 2 && map_find_index(map, suggestion.best) < 0;
  try_checking(check_key_is_known, &(KeyCheck){.section = section, .value = name},
               is_renamed                     ? REPLACEMENT_HARMLESS
               : section == &SCENARIO_SECTION ? REPLACEMENT_GLOBAL
                                              : REPLACEMENT_LOCAL);
  if (is_renamed) ((Value *)name)->text = suggestion.best;
}

static void check_keys(const Section *section, const Value *map) {
  if (map->kind != VALUE_MAP)
    raise_input_error(map->location, "%s needs keys, but this is %s; write {%s: ...}, with a space after the colon",
                      section->name, describe_value_kind(map), section->keys[0]->name);
  for (int32_t entry = 0; entry < map->count; entry++) {
    const Value *name = map_get_key(map, entry), *value = map_get_value(map, entry);
    const Key *key = section_find_key(section, name->text);
    if (!key) correct_unknown_key(section, map, name);
    if (key && value->kind == VALUE_NULL && !*value->text && key->type != KEY_CUSTOM)
      raise_input_error(name->location, "%s has no value; write one, or remove the key", key->name);
  }
}

[[noreturn]] static void raise_missing_key_error(const Section *section, const Key *key, InputLocation location) {
  if (key->dimension)
    raise_input_error(location, "%s needs `%s`; add it, as in `%s: %s`", section->name, key->name, key->name,
                      get_dimension_example(key->dimension));
  raise_input_error(location, "%s needs `%s`; add it. %s", section->name, key->name, key->help);
}

typedef struct {
  Reader *reader;
  void (*read)(Reader *reader, const Value *value, void *context);
  const Value *value;
  void *context;
} ValueReading;

static void call_value_reader(void *context) {
  const ValueReading *reading = context;
  reading->read(reading->reader, reading->value, reading->context);
}

bool try_reading_value(Reader *reader, void (*read)(Reader *reader, const Value *value, void *context),
                       const Value *value, void *context) {
  return try_reading(call_value_reader, &(ValueReading){reader, read, value, context});
}

void read_section(Reader *reader, const Section *section, const Value *map, void *out) {
  if (map) check_keys(section, map);
  for (int table = 0; table < SECTION_TABLES; table++)
    for (const Key *key = section->keys[table]; key && key->name; key++) {
      const Value *value = map_find(map, key->name);
      if (!value && key->required)
        raise_missing_key_error(section, key, map ? map->location : reader->scenario->location);
      if (key->type == KEY_CUSTOM) continue;
      if (value)
        read_key(reader, key, value, (char *)out + key->offset);
      else if (key->default_value)
        read_default_value(reader, key, (char *)out + key->offset);
    }
}

const char *read_alternative(const Value *map, const char *subject, const char *const *names) {
  const char *found = nullptr;
  Suggestion all = {.typed = ""};
  for (; *names; names++) {
    suggestion_add_candidate(&all, *names);
    const Value *value = map_find(map, *names);
    if (value && found)
      raise_input_error(value->location, "%s has both `%s` and `%s`; keep one", subject, found, *names);
    if (value) found = *names;
  }
  if (!found) raise_input_error(map->location, "%s needs one of these keys: %s", subject, all.known);
  return found;
}

void reject_unused_key(const Value *map, const char *key, const char *reason) {
  const Value *value = map_find(map, key);
  if (value) raise_input_error(value->location, "%s has no effect %s; remove it", key, reason);
}
