// A quantity that is drawn at random: {uniform: [1 MB, 5 MB]}, {normal: {mean: 2 s, deviation: 1 s}}.
#include "sim/scenario/reading.h"

#include <math.h>
#include <string.h>

static const Key DISTRIBUTION_KEYS[] = {
    CUSTOM_KEY("uniform", "`[low, high]`; inclusive for counts"),
    CUSTOM_KEY("exponential", "`mean`"),
    CUSTOM_KEY("normal", "`[mean, deviation]`; negative values are drawn again"),
    CUSTOM_KEY("lognormal", "`[mean, deviation]`, both of the value itself and not of its logarithm"),
    CUSTOM_KEY("gamma", "`[mean, shape]`"),
    CUSTOM_KEY("weibull", "`[scale, shape]`"),
    CUSTOM_KEY("pareto", "`[minimum, shape]`; the shape is above 1, so that there is a mean"),
    CUSTOM_KEY("choice", "A list of values, all equally likely"),
    {0},
};

const Section DISTRIBUTION_SECTION = {"a distribution", "in place of a value that may be random", {DISTRIBUTION_KEYS}};

typedef struct {
  const char *name;
  DistributionKind kind;
  const char *parameters[2];
  double min_shape; // 0 if the second parameter is not a shape
} Family;

static const Family FAMILIES[] = {
    {"uniform", DISTRIBUTION_UNIFORM, {"low", "high"}, 0},
    {"exponential", DISTRIBUTION_EXPONENTIAL, {"mean"}, 0},
    {"normal", DISTRIBUTION_NORMAL, {"mean", "deviation"}, 0},
    {"lognormal", DISTRIBUTION_LOGNORMAL, {"mean", "deviation"}, 0},
    {"gamma", DISTRIBUTION_GAMMA, {"mean", "shape"}, 0.01},
    {"weibull", DISTRIBUTION_WEIBULL, {"scale", "shape"}, 0.1},
    {"pareto", DISTRIBUTION_PARETO, {"minimum", "shape"}, 1.001},
    {"choice", DISTRIBUTION_CHOICE, {nullptr}, 0},
};

static const Family *read_family(Reader *reader, const Key *key, const Value *map) {
  read_section(reader, &DISTRIBUTION_SECTION, map, nullptr);
  const char *names[COUNT_OF(FAMILIES) + 1] = {0};
  for (int i = 0; i < COUNT_OF(FAMILIES); i++) names[i] = FAMILIES[i].name;
  const char *name = read_alternative(map, key->name, names);
  const Family *family = FAMILIES;
  while (family->name != name) family++;
  return family;
}

// Parameters are positional or named.
static const Value *get_parameter(const Key *key, const Family *family, const Value *parameters, int index) {
  int32_t expected_count = family->parameters[1] ? 2 : 1;
  const Value *value = nullptr;
  if (parameters->kind == VALUE_MAP && parameters->count == expected_count)
    value = map_find(parameters, family->parameters[index]);
  if (parameters->kind != VALUE_MAP && list_get_count(parameters) == expected_count)
    value = list_get_item(parameters, index);
  if (value) return value;
  const char *first = family->parameters[0], *second = family->parameters[1];
  if (!second)
    raise_input_error(parameters->location, "%s: %s takes one value; write {%s: %s}", key->name, family->name,
                      family->name, first);
  raise_input_error(parameters->location, "%s: %s takes two values; write [%s, %s] or {%s: ..., %s: ...}", key->name,
                    family->name, first, second, first, second);
}

static double read_sample_value(const Key *key, const Value *value, bool is_integer) {
  return is_integer ? read_count(key, value) : read_number(key, value);
}

static Distribution read_choices(Reader *reader, const Key *key, const Value *list, bool is_integer) {
  int32_t count = list_get_count(list);
  if (!count) raise_input_error(list->location, "%s: the choice is empty; list at least one value", key->name);
  double *values = NEW(reader->arena, double, count);
  for (int32_t i = 0; i < count; i++) values[i] = read_sample_value(key, list_get_item(list, i), is_integer);
  return (Distribution){.kind = DISTRIBUTION_CHOICE, .count = count, .values = values};
}

static Distribution read_uniform(const Key *key, const Family *family, const Value *parameters, bool is_integer) {
  Distribution uniform = {.kind = is_integer ? DISTRIBUTION_UNIFORM_COUNT : DISTRIBUTION_UNIFORM};
  uniform.a = read_sample_value(key, get_parameter(key, family, parameters, 0), is_integer);
  uniform.b = read_sample_value(key, get_parameter(key, family, parameters, 1), is_integer);
  if (uniform.a > uniform.b)
    raise_input_error(parameters->location, "%s: uniform's bounds %g and %g are reversed; write the lower first",
                      key->name, uniform.a, uniform.b);
  return uniform;
}

static Distribution read_unbounded(const Key *key, const Family *family, const Value *parameters) {
  Key first = *key, second = {.name = key->name, .dimension = key->dimension};
  first.positive |= family->kind != DISTRIBUTION_NORMAL;
  if (family->min_shape) second = (Key){.name = "shape", .minimum = family->min_shape, .maximum = 1e6};
  Distribution distribution = {.kind = family->kind,
                               .a = read_number(&first, get_parameter(key, family, parameters, 0))};
  if (family->parameters[1]) distribution.b = read_number(&second, get_parameter(key, family, parameters, 1));
  return distribution;
}

static Distribution read_constant_or_distribution(Reader *reader, const Key *key, const Value *value, bool is_integer) {
  if (value->kind == VALUE_LIST)
    raise_input_error(value->location, "%s is a list; write one value, {uniform: [low, high]} or {choice: [...]}",
                      key->name);
  if (value->kind != VALUE_MAP) return (Distribution){.a = read_sample_value(key, value, is_integer)};
  const Family *family = read_family(reader, key, value);
  const Value *parameters = map_find(value, family->name);
  Key finite = *key;
  finite.unlimited = false;
  if (family->kind == DISTRIBUTION_CHOICE) return read_choices(reader, &finite, parameters, is_integer);
  if (family->kind == DISTRIBUTION_UNIFORM) return read_uniform(&finite, family, parameters, is_integer);
  if (is_integer || key->maximum)
    raise_input_error(parameters->location, "%s needs an upper bound, which %s lacks; write uniform or choice",
                      key->name, family->name);
  return read_unbounded(&finite, family, parameters);
}

Distribution read_distribution(Reader *reader, const Key *key, const Value *value) {
  return read_constant_or_distribution(reader, key, value, false);
}

Distribution read_count_distribution(Reader *reader, const Key *key, const Value *value) {
  return read_constant_or_distribution(reader, key, value, true);
}

double get_max_count(const Distribution *distribution) {
  if (distribution->kind == DISTRIBUTION_UNIFORM_COUNT) return distribution->b;
  double max_count = distribution->a;
  for (int32_t i = 0; i < distribution->count; i++) max_count = fmax(max_count, distribution->values[i]);
  return max_count;
}

bool value_has_dimension(const Value *value, Dimension dimension) {
  for (int32_t i = 0; i < value->count; i++)
    if (value_has_dimension(value->kind == VALUE_MAP ? map_get_value(value, i) : value->items[i], dimension))
      return true;
  return quantity_has_dimension(value->text, dimension);
}
