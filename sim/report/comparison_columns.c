#include "sim/report/comparison_columns.h"

#include <math.h>
#include <string.h>

static bool ends_with(const char *string, const char *suffix) {
  size_t length = strlen(string), suffix_length = strlen(suffix);
  return length >= suffix_length && !strcmp(string + length - suffix_length, suffix);
}

// Returns the last two components of `path`, or as many as distinguish it from the other paths.
static const char *shorten_path(const Comparison *comparison, const char *path) {
  int component_count = 0;
  for (const char *dot = path + strlen(path); dot > path; dot--) {
    if (*dot != '.' || ++component_count < 2 || (dot[1] >= '0' && dot[1] <= '9')) continue;
    int matches = 0;
    for (int32_t i = 0; i < comparison->paths.count; i++) matches += ends_with(comparison->paths.items[i], dot);
    if (matches == 1) return dot + 1;
  }
  return path;
}

Table *create_comparison_table(Arena *arena, const Comparison *comparison, bool shows_study, int other_columns) {
  bool shows_workload = comparison->rows.items->workload;
  int keys = shows_study + comparison->paths.count + 1 + shows_workload;
  Table *table = table_create(arena, keys + other_columns, keys);
  if (shows_study) table_add_string(table, "study");
  for (int32_t i = 0; i < comparison->paths.count; i++)
    table_add_string(table, shorten_path(comparison, comparison->paths.items[i]));
  table_add_string(table, "policy");
  if (shows_workload) table_add_string(table, "workload");
  return table;
}

void add_key_cells(Table *table, const Comparison *comparison, bool shows_study, const ComparisonRow *row) {
  char study[24];
  snprintf(study, sizeof study, "%lld", (long long)row->point->study_id);
  if (shows_study) table_add_string(table, study);
  for (int32_t i = 0; i < comparison->paths.count; i++) {
    const char *value = get_point_setting(row->point, comparison->paths.items[i]);
    table_add_string(table, value ? value : "-");
  }
  table_add_string(table, row->policy);
  if (row->workload) table_add_string(table, row->workload);
}

ColumnScale choose_column_scale(const Comparison *comparison, Metric metric) {
  // Largest first. A factor of 0 ends each list.
  static const ColumnScale units[QUANTITY_COUNT][6] = {
      [QUANTITY_NUMBER] = {{nullptr, 1, 0}},
      [QUANTITY_TIME] = {{"s", 1, 0}, {"ms", 1e3, 0}, {"µs", 1e6, 0}, {"ns", 1e9, 0}},
      [QUANTITY_ENERGY] = {{"MJ", 1e-6, 0}, {"kJ", 1e-3, 0}, {"J", 1, 0}, {"mJ", 1e3, 0}, {"µJ", 1e6, 0}},
      [QUANTITY_MASS] = {{"t", 1e-6, 0}, {"kg", 1e-3, 0}, {"g", 1, 0}, {"mg", 1e3, 0}},
      [QUANTITY_JOB_RATE] = {{"/s", 1, 0}},
  };
  MetricQuantity quantity = metric_info[metric].quantity;
  if (metric == METRIC_DELAY_BOUND && comparison->is_informative[METRIC_MEAN_DELAY]) metric = METRIC_MEAN_DELAY;
  double min_magnitude = INFINITY, maximum = 0;
  bool is_near_0_or_1 = false;
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    double magnitude = fabs(comparison->rows.items[i].means[metric].value),
           distance_to_0_or_1 = fmin(magnitude, fabs(1 - magnitude));
    is_near_0_or_1 |= distance_to_0_or_1 > 1e-9 && distance_to_0_or_1 < 0.005;
    if (!isfinite(magnitude) || magnitude == 0) continue;
    min_magnitude = fmin(min_magnitude, magnitude);
    maximum = fmax(maximum, magnitude);
  }
  if (quantity == QUANTITY_FRACTION)
    return (ColumnScale){"%", 100, is_near_0_or_1 && metric_info[metric].role != ROLE_SECONDARY ? 2 : 1};
  if (quantity == QUANTITY_REWARD) return (ColumnScale){nullptr, 1, 3};
  if (quantity == QUANTITY_DECIBELS) return (ColumnScale){"dB", 1, 1};
  if (maximum == 0) min_magnitude = maximum = 1;
  min_magnitude = fmax(min_magnitude, maximum / 1e4);
  const ColumnScale *unit = units[quantity];
  while (unit[1].factor > 0 && maximum * unit->factor < 1) unit++;
  return (ColumnScale){unit->unit, unit->factor, (int)fmin(6, fmax(0, 2 - floor(log10(min_magnitude * unit->factor))))};
}

const char *format_column_heading(Arena *arena, const char *heading, ColumnScale scale) {
  return scale.unit ? arena_printf(arena, "%s (%s)", heading, scale.unit) : heading;
}

const char *format_column_number(Arena *arena, ColumnScale scale, double value, bool is_signed) {
  return isnan(value) ? "-" : arena_printf(arena, is_signed ? "%+.*f" : "%.*f", scale.decimals, value * scale.factor);
}
