#include "sim/report/comparison_columns.h"

#include <math.h>
#include <string.h>

constexpr int TABLE_WIDTH = 120;

// Means within this relative difference are equal.
constexpr double TIE_TOLERANCE = 1e-9;

static const Metric compared_metrics[] = {METRIC_MEAN_DELAY, METRIC_P99_DELAY, METRIC_MET};

// Whether `row` is on ns-3, and its reference is the same policy on the flow model.
static bool is_pair(const ComparisonRow *row) {
  return row->reference && row->reference->point->study_id != row->point->study_id &&
         !strcmp(row->reference->policy, row->policy);
}

// Returns the flow model's error: absolute for a fraction, and otherwise relative to ns-3.
static double compute_flow_model_error(const ComparisonRow *row, Metric metric) {
  double packets = row->means[metric].value, flow = row->reference->means[metric].value;
  return flow == packets ? 0 : metric_info[metric].quantity == QUANTITY_FRACTION ? flow - packets : flow / packets - 1;
}

static void print_pairs(Arena *arena, const Comparison *comparison, FILE *out) {
  static const ColumnScale percent = {"%", 100, 1};
  int count = COUNT_OF(compared_metrics) - !comparison->is_informative[METRIC_MET];
  ColumnScale scales[COUNT_OF(compared_metrics)];
  Table *table = create_comparison_table(arena, comparison, false, 3 * count);
  for (int i = 0; i < count; i++) {
    scales[i] = choose_column_scale(comparison, compared_metrics[i]);
    table_add_string(table,
                     arena_printf(arena, "%s: flow",
                                  format_column_heading(arena, metric_info[compared_metrics[i]].heading, scales[i])));
    table_add_string(table, "ns-3");
    table_add_string(table,
                     metric_info[compared_metrics[i]].quantity == QUANTITY_FRACTION ? "error (points)" : "error (%)");
  }
  for (int32_t r = 0; r < comparison->rows.count; r++) {
    const ComparisonRow *row = &comparison->rows.items[r];
    if (!is_pair(row)) continue;
    add_key_cells(table, comparison, false, row);
    for (int i = 0; i < count; i++) {
      table_add_number(table,
                       format_column_number(arena, scales[i], row->reference->means[compared_metrics[i]].value, false));
      table_add_number(table, format_column_number(arena, scales[i], row->means[compared_metrics[i]].value, false));
      table_add_number(table,
                       format_column_number(arena, percent, compute_flow_model_error(row, compared_metrics[i]), true));
    }
  }
  table_print(table, out, TABLE_WIDTH);
}

static int compare_means(const ComparisonRow *one, const ComparisonRow *other, Metric metric) {
  double a = one->means[metric].value, b = other->means[metric].value;
  return (a > b * (1 + TIE_TOLERANCE)) - (b > a * (1 + TIE_TOLERANCE));
}

static void print_ranking(const Comparison *comparison, Metric metric, const char *title, FILE *out) {
  const ComparisonRow *end = comparison->rows.items + comparison->rows.count;
  int pairs = 0, swapped = 0;
  for (const ComparisonRow *one = comparison->rows.items; one < end; one++)
    for (const ComparisonRow *other = one + 1; other < end && other->point == one->point; other++) {
      if (!is_pair(one) || !is_pair(other)) continue;
      pairs++;
      swapped += compare_means(one, other, metric) * compare_means(one->reference, other->reference, metric) < 0;
    }
  if (swapped)
    fprintf(out, "Ranking by %s: %d of %d pairs of policies change order.\n", title, swapped, pairs);
  else if (pairs)
    fprintf(out, "Ranking by %s: no policies change order.\n", title);
}

static double compute_max_error_percent(const Comparison *comparison, Metric metric) {
  double max_error = NAN;
  for (int32_t i = 0; i < comparison->rows.count; i++)
    if (is_pair(&comparison->rows.items[i]))
      max_error = fmax(max_error, fabs(compute_flow_model_error(&comparison->rows.items[i], metric)));
  return 100 * max_error;
}

void comparison_write_validation(Arena *arena, Database *database, int64_t flow_study, int64_t packet_study,
                                 FILE *out) {
  mecsim_compare_options options = {.studies = (int64_t[]){flow_study, packet_study}, .study_count = 2};
  Comparison *comparison = comparison_load(arena, database, &options, false);
  int32_t kept_count = 0;
  for (int32_t i = 0; i < comparison->paths.count; i++)
    if (strcmp(comparison->paths.items[i], "network") != 0)
      comparison->paths.items[kept_count++] = comparison->paths.items[i];
  comparison->paths.count = kept_count;

  fprintf(out, "The flow model (study %lld) against ns-3 (study %lld), with the same agents and jobs\n\n",
          (long long)flow_study, (long long)packet_study);
  print_pairs(arena, comparison, out);
  double delay_error = compute_max_error_percent(comparison, METRIC_MEAN_DELAY);
  fputc('\n', out);
  if (!isnan(delay_error)) fprintf(out, "The flow model's mean delay is within %.1f%% of ns-3's.\n", delay_error);
  print_ranking(comparison, METRIC_MEAN_DELAY, "mean delay", out);
  if (!comparison->is_informative[METRIC_MET]) return;
  fprintf(out, "Its share of deadlines met is within %.1f points.\n",
          compute_max_error_percent(comparison, METRIC_MET));
  print_ranking(comparison, METRIC_MET, "deadlines met", out);
}
