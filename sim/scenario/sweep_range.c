#include "sim/scenario/sweep_range.h"

#include "sim/scenario/reading.h"

#include <math.h>
#include <string.h>

// The last value may exceed `to` by this fraction of a step, which is rounding error.
constexpr double STEP_TOLERANCE = 1e-9;

static const Key RANGE_KEYS[] = {
    CUSTOM_KEY("from", "The first value, whose unit all values get", .required = true),
    CUSTOM_KEY("to", "No value is larger", .required = true),
    CUSTOM_KEY("step", "The difference between successive values; by default 1, between whole numbers of one unit"),
    CUSTOM_KEY("factor", "In place of `step`: their ratio. The values of an integer key are rounded"),
    {0},
};

const Section RANGE_SECTION = {"a range", "a path of `sweep`", {RANGE_KEYS}};

typedef struct {
  double number;
  const char *unit_name;
  Unit unit;
} Quantity;

static Quantity read_quantity(const char *path, const Value *map, const char *key) {
  const Value *value = map_find(map, key);
  Quantity quantity = {};
  quantity.unit_name = value->kind == VALUE_SCALAR ? number_scan(value->text, &quantity.number) : nullptr;
  if (!quantity.unit_name || !isfinite(quantity.number) || !unit_find(quantity.unit_name, &quantity.unit))
    raise_input_error(value->location,
                      "the range of %.200s has `%s: %.60s`; write a number with any unit, as 4 or 2 GHz, or list the "
                      "values",
                      path, key, value->text);
  return quantity;
}

// Returns the value of `key` in the unit of `from`.
static double read_in_unit(const char *path, const Value *map, const char *key, Quantity from) {
  Quantity quantity = read_quantity(path, map, key);
  bool is_level_step = from.unit.logarithmic && quantity.unit.dimension == DIMENSION_DECIBELS && !strcmp(key, "step");
  if (is_level_step || !strcmp(quantity.unit_name, from.unit_name)) return quantity.number;
  if (quantity.unit.dimension != from.unit.dimension || quantity.unit.logarithmic || from.unit.logarithmic)
    raise_input_error(map_find(map, key)->location,
                      "the range of %.200s has `from: %.60s` and `%s: %.60s`; give both the same unit", path,
                      map_find(map, "from")->text, key, map_find(map, key)->text);
  return unit_apply(quantity.unit, quantity.number) / unit_apply(from.unit, 1);
}

static bool has_count_key(const Key *const *tables, int table_count, const char *name) {
  for (int table = 0; table < table_count; table++)
    for (const Key *key = tables[table]; key && key->name; key++)
      if (key->type == KEY_COUNT && !strcmp(key->name, name)) return true;
  return false;
}

static bool is_count_path(const char *path, const PolicySchema *const *catalog) {
  const char *dot = strrchr(path, '.'), *name = dot ? dot + 1 : path;
  for (const Section *const *section = SECTIONS; *section; section++)
    if (has_count_key((*section)->keys, SECTION_TABLES, name)) return true;
  for (; *catalog; catalog++)
    if (has_count_key((*catalog)->keys, COUNT_OF((*catalog)->keys), name)) return true;
  return false;
}

static double read_step(const char *path, const Value *map, Quantity from, double last) {
  if (!map_find(map, "step")) {
    if (from.number != floor(from.number) || last != floor(last) ||
        strcmp(from.unit_name, read_quantity(path, map, "to").unit_name) != 0)
      raise_input_error(map->location,
                        "the range of %.200s is not between whole numbers of one unit; add `step` or `factor`", path);
    return 1;
  }
  double step = read_in_unit(path, map, "step", from);
  if (!(step > 0))
    raise_input_error(map->location, "the range of %.200s has `step: %.60s`; write a step above 0", path,
                      map_find(map, "step")->text);
  return step;
}

static double read_factor(const char *path, const Value *map, Quantity from) {
  reject_unused_key(map, "step", "beside `factor`");
  Quantity factor = read_quantity(path, map, "factor");
  if (*factor.unit_name || factor.number <= 1 || from.number <= 0 || from.unit.logarithmic)
    raise_input_error(map->location,
                      "the range of %.200s needs a plain `factor` above 1, and a `from` above 0 that is not in dBm; "
                      "change them, or use `step`",
                      path);
  return factor.number;
}

const Value *expand_sweep_range(Arena *arena, const char *path, const Value *map, const PolicySchema *const *catalog) {
  read_section(nullptr, &RANGE_SECTION, map, nullptr);
  Quantity from = read_quantity(path, map, "from");
  double last = read_in_unit(path, map, "to", from);
  if (last < from.number - STEP_TOLERANCE * fabs(last))
    raise_input_error(map->location, "the range of %.200s is empty, as %.60s is above %.60s; swap `from` and `to`",
                      path, map_find(map, "from")->text, map_find(map, "to")->text);
  double factor = map_find(map, "factor") ? read_factor(path, map, from) : 0;
  double step = factor ? 0 : read_step(path, map, from, last);
  double step_count = factor ? log(last / from.number) / log(factor) : (last - from.number) / step;
  if (!(step_count + 1 <= MAX_SWEEP_POINTS))
    raise_input_error(map->location, "the range of %.200s has %.3g values, and the limit is %d; use a larger step",
                      path, step_count + 1, MAX_SWEEP_POINTS);
  int32_t count = (int32_t)(fmax(0, step_count) + STEP_TOLERANCE) + 1;
  Value *list = value_create_collection(arena, VALUE_LIST, count, map->location);
  bool is_rounded = factor && is_count_path(path, catalog);
  const char *separator = *from.unit_name && !strchr("/%", *from.unit_name) ? " " : "";
  list->count = 0;
  for (int32_t i = 0; i < count; i++) {
    double number = factor ? from.number * pow(factor, i) : from.number + i * step;
    if (fabs(number) < STEP_TOLERANCE * step) number = 0;
    const char *text = arena_printf(arena, "%.12g%s%s", is_rounded ? round(number) : number, separator, from.unit_name);
    if (list->count && !strcmp(text, list->items[list->count - 1]->text)) continue;
    list->items[list->count++] = value_create_scalar(arena, text, strlen(text), map->location);
  }
  return list;
}
