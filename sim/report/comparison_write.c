#include "sim/report/comparison_columns.h"
#include "sim/report/record_writer.h"

#include <math.h>
#include <string.h>

constexpr int DEFAULT_WIDTH = 120;
constexpr int MAX_WORKLOADS_SHOWN = 8;
constexpr int MAX_NOTES = 10;

typedef struct {
  Metric metric;
  ColumnScale scale;
  int interval_width; // of the widest "±1.2"; 0 if there is none
  bool has_parentheses;
} MetricColumn;

typedef struct {
  Arena *arena;
  const Comparison *comparison;
  bool shows_differences;
  MetricColumn columns[METRIC_COUNT];
  int column_count;
} Layout;

static Estimate get_shown_estimate(const Layout *layout, const ComparisonRow *row, Metric metric) {
  return layout->shows_differences ? row->differences[metric] : row->means[metric];
}

static bool is_shown(const Layout *layout, Metric metric) {
  if (!layout->comparison->is_informative[metric]) return false;
  if (layout->comparison->rows.items->workload) return metric <= METRIC_P99_OUTPUT_TOKEN;
  return !layout->shows_differences || metric_info[metric].role == ROLE_PRIMARY;
}

// Whether lost jobs make the value of this cell misleading.
static bool is_biased(const Layout *layout, const ComparisonRow *row, Metric metric) {
  return metric_info[metric].is_lowered_by_losses && !isnan(get_shown_estimate(layout, row, metric).value) &&
         (has_heavy_losses(row) || (layout->shows_differences && has_heavy_losses(row->reference)));
}

// The margin of a proportion is rounded up, so that it never prints as 0.
static const char *format_margin(Arena *arena, const MetricColumn *column, Estimate estimate) {
  double margin = estimate_get_margin(estimate),
         steps_per_unit = column->scale.factor * pow(10, column->scale.decimals);
  if (metric_info[column->metric].aggregation == AGGREGATE_PROPORTION)
    margin = ceil(margin * steps_per_unit) / steps_per_unit;
  return format_column_number(arena, column->scale, margin, false);
}

static void compute_layout(Layout *layout) {
  const Comparison *comparison = layout->comparison;
  for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
    if (!is_shown(layout, metric)) continue;
    MetricColumn column = {.metric = metric, .scale = choose_column_scale(comparison, metric)};
    // The delay bound does not depend on the policy, so its interval is omitted.
    for (int32_t i = 0; i < comparison->rows.count && metric != METRIC_DELAY_BOUND; i++) {
      Estimate estimate = get_shown_estimate(layout, &comparison->rows.items[i], metric);
      int width = isnan(estimate.low) ? 0 : 1 + (int)strlen(format_margin(layout->arena, &column, estimate));
      if (width > column.interval_width) column.interval_width = width;
      column.has_parentheses |= is_biased(layout, &comparison->rows.items[i], metric);
    }
    layout->columns[layout->column_count++] = column;
  }
}

// Formats a cell, padded so that the means of a column are aligned.
static const char *format_cell(const Layout *layout, const MetricColumn *column, const ComparisonRow *row) {
  Arena *arena = layout->arena;
  Estimate estimate = get_shown_estimate(layout, row, column->metric);
  bool has_bias = is_biased(layout, row, column->metric);
  const char *mean = format_column_number(arena, column->scale, estimate.value, layout->shows_differences);
  if (column->has_parentheses) mean = arena_printf(arena, has_bias ? "(%s)" : "%s ", mean);
  if (!column->interval_width) return mean;
  const char *mark = !layout->shows_differences ? "" : estimate_excludes_zero(estimate) && !has_bias ? "*" : " ";
  if (isnan(estimate.low)) return arena_printf(arena, "%s%s %*s", mean, mark, column->interval_width, "");
  return arena_printf(arena, "%s%s ±%-*s", mean, mark, column->interval_width - 1,
                      format_margin(arena, column, estimate));
}

static const char *format_overload(Arena *arena, const ComparisonRow *row) {
  if (row->overloaded_count == row->samples.count) return row->overloaded;
  return row->overloaded
             ? arena_printf(arena, "%s, %d/%d runs", row->overloaded, row->overloaded_count, row->samples.count)
             : "-";
}

static void print_table(Layout layout, FILE *out, int width) {
  const Comparison *comparison = layout.comparison;
  bool has_studies = comparison->study_count > 1, names_reference = has_studies && layout.shows_differences;
  compute_layout(&layout);
  Table *table = create_comparison_table(layout.arena, comparison, has_studies,
                                         names_reference + comparison->has_overloaded_runs + layout.column_count);
  if (comparison->has_overloaded_runs) table_add_string(table, "overloaded");
  if (names_reference) table_add_string(table, "against");
  for (const MetricColumn *column = layout.columns; column < layout.columns + layout.column_count; column++)
    table_add_string(table,
                     format_column_heading(layout.arena, comparison->metrics[column->metric].heading, column->scale));
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    const ComparisonRow *row = &comparison->rows.items[i];
    if (layout.shows_differences && !row->reference) continue;
    add_key_cells(table, comparison, has_studies, row);
    if (comparison->has_overloaded_runs) table_add_string(table, format_overload(layout.arena, row));
    if (names_reference) table_add_string(table, row->reference->policy);
    for (const MetricColumn *column = layout.columns; column < layout.columns + layout.column_count; column++)
      table_add_number(table, format_cell(&layout, column, row));
  }
  table_print(table, out, width);
}

// Prints through a table, which removes control characters from stored strings.
static void print_line(Arena *arena, FILE *out, const char *string) {
  Table *table = table_create(arena, 1, 1);
  table_add_string(table, string);
  table_print(table, out, 0);
}

static void print_rows(Arena *arena, Database *database, FILE *out, const char *sql, const SqlValue *values) {
  for (sqlite3_stmt *row = sql_prepare(arena, database, sql, values); sql_step(database, row);)
    print_line(arena, out, sql_get_string(arena, row, 0));
}

static const char title_sql[] =
    "SELECT printf('Study %d: %s', study_id, scenario) || iif(min(network) = 'ns3', ' on ns-3', '')"
    " || iif(count(DISTINCT replication) > 1, printf(', %d replications', count(DISTINCT replication)), '')"
    " || coalesce((SELECT printf(', %s%,d job%s', iif(min(jobs) < max(jobs), 'about ', ''), round(avg(jobs)),"
    "                            iif(max(jobs) = 1, '', 's')) || iif(count(*) > 1, ' a run', '')"
    "              FROM summary WHERE study_id = ?1 GROUP BY study_id), '')"
    " || iif(min(status = 'done'), '', printf('; %d of %d runs are done', sum(status = 'done'), count(*)))"
    " || iif(format = 1, '; stored in format 1, with its definitions of met, energy and reward', '')"
    " FROM runs WHERE study_id = ?1";

static const char trace_split_sql[] = "SELECT 'Every policy is measured on the second half of the trace'"
                                      " || iif(min(split_s) = max(split_s), printf(', from %g s', min(split_s)), '') "
                                      "|| '; agents train on the first half.'"
                                      " FROM trace_splits WHERE study_id = ? GROUP BY study_id";

static const char notes_sql[] =
    "SELECT printf('%s: %s, run %d%s: %s', iif(status = 'failed', 'Failed', 'Warning'), policy, min(run_id),"
    "              iif(count(*) > 1, printf(' and %d more', count(*) - 1), ''), message)"
    " FROM planned_runs WHERE study_id = ? AND message IS NOT NULL AND NOT ?"
    " GROUP BY status, policy ORDER BY min(run_id) LIMIT ?";

static void print_differences(Arena *arena, const Comparison *comparison, FILE *out, int width) {
  const char *reference = nullptr;
  bool has_intervals = false, has_same_jobs = true;
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    const ComparisonRow *row = &comparison->rows.items[i];
    if (!row->reference) continue;
    reference = !reference || !strcmp(reference, row->reference->policy) ? row->reference->policy : "the first policy";
    has_intervals |= row->samples.count > 1 && row->reference->samples.count > 1;
    has_same_jobs &= row->has_same_jobs;
  }
  if (!reference || (!has_intervals && comparison->study_count == 1)) return;
  if (comparison->study_count > 1) reference = arena_printf(arena, "study %lld", (long long)comparison->studies[0]);
  fputc('\n', out);
  print_line(arena, out,
             arena_printf(arena, "Differences from %s, %s%s", reference,
                          has_same_jobs ? "on the same jobs" : "whose jobs were not the same",
                          has_intervals ? " (* where the interval excludes 0)" : ""));
  print_table((Layout){.arena = arena, .comparison = comparison, .shows_differences = true}, out, width);
}

// `by_workload` has no rows if that table is not shown.
static void print_legend(const Comparison *comparison, const Comparison *by_workload, FILE *out) {
  bool has_intervals = false, lacks_differences = false, has_parentheses = false;
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    const ComparisonRow *row = &comparison->rows.items[i];
    has_intervals |= row->samples.count > 1;
    has_parentheses |= has_heavy_losses(row);
    for (Metric metric = 0; row->reference && metric <= METRIC_P99_DELAY; metric++)
      lacks_differences |= comparison->is_informative[metric] && isnan(row->differences[metric].value);
  }
  for (int32_t i = 0; i < by_workload->rows.count; i++)
    has_parentheses |= has_heavy_losses(&by_workload->rows.items[i]);
  const struct {
    bool applies;
    const char *line;
  } notes[] = {
      {has_intervals, "± covers the 95% interval over replications. The p99 is that of all their jobs together."},
      {comparison->is_informative[METRIC_LOST],
       "Lost jobs are left out of the mean delay, and count as infinite in the p99."},
      {has_parentheses, "A value in (parentheses) is too low to compare, because over 1% of the jobs were lost."},
      {comparison->is_informative[METRIC_P99_FIRST_TOKEN],
       "TTFT is the time to first token, and TPOT the time per output token: means of the runs' percentiles."},
      {lacks_differences && (has_intervals || comparison->study_count > 1),
       "A difference is - if a replication lacks a value on either side, or both sides are infinite."},
      {comparison->has_censored_jobs,
       "Jobs that `stop` cut off before their deadline are left out of met, lost, the delays and the reward."},
      {comparison->has_overloaded_runs,
       "An overloaded run's backlog keeps growing, so its results get worse with a longer `duration`."},
      {comparison->has_empty_runs, "A run had no job to measure; check its arrivals against `duration` and `warmup`."}};
  for (int i = 0, printed_count = 0; i < COUNT_OF(notes); i++)
    if (notes[i].applies) fprintf(out, "%s%s\n", printed_count++ ? "" : "\n", notes[i].line);
}

static int64_t get_max_workload_count(Database *database, const Comparison *comparison) {
  int64_t maximum = 0;
  for (int32_t i = 0; i < comparison->study_count; i++) {
    int64_t count = sql_execute(
        database, "SELECT max(position) + 1 FROM summary JOIN workload_summary USING (run_id) WHERE study_id = ?",
        SQL_VALUES(SQL_INT(comparison->studies[i])));
    if (count > maximum) maximum = count;
  }
  return maximum;
}

static void print_comparison(Arena *arena, Database *database, const mecsim_compare_options *options, FILE *out) {
  const Comparison *comparison = comparison_load(arena, database, options, false);
  int width = options->width > 0 ? options->width : DEFAULT_WIDTH;
  for (int32_t i = 0; i < comparison->study_count; i++) {
    print_rows(arena, database, out, title_sql, SQL_VALUES(SQL_INT(comparison->studies[i])));
    print_rows(arena, database, out, trace_split_sql, SQL_VALUES(SQL_INT(comparison->studies[i])));
  }
  if (comparison->rows.count) {
    fputc('\n', out);
    print_table((Layout){.arena = arena, .comparison = comparison}, out, width);
    int64_t workloads = get_max_workload_count(database, comparison);
    const Comparison *by_workload = &(Comparison){};
    if (workloads > 1 && workloads <= MAX_WORKLOADS_SHOWN) {
      by_workload = comparison_load(arena, database, options, true);
      fputs("\nBy workload\n", out);
      print_table((Layout){.arena = arena, .comparison = by_workload}, out, width);
    }
    print_differences(arena, comparison, out, width);
    print_legend(comparison, by_workload, out);
  }
  for (int32_t i = 0; i < comparison->study_count; i++)
    print_rows(arena, database, out, notes_sql,
               SQL_VALUES(SQL_INT(comparison->studies[i]), SQL_INT(options->omit_warnings), SQL_INT(MAX_NOTES)));
}

static void record_estimate(RecordWriter *writer, Estimate estimate) {
  record_write_number(writer, estimate.value);
  record_write_number(writer, estimate.low);
  record_write_number(writer, estimate.high);
}

static void record_comparison(Arena *arena, const Comparison *comparison, mecsim_format format, FILE *out) {
  static const char *const last_names[] = {"policy",    "metric",  "replications", "mean",           "low",
                                           "high",      "against", "difference",   "difference_low", "difference_high",
                                           "overloaded"};
  LIST(const char *) names = {0};
  LIST_PUSH(arena, names, "study_id");
  for (int32_t i = 0; i < comparison->paths.count; i++)
    LIST_PUSH(arena, names, arena_printf(arena, "set:%s", comparison->paths.items[i]));
  for (int i = 0; i < COUNT_OF(last_names); i++) LIST_PUSH(arena, names, last_names[i]);
  RecordWriter *writer = record_writer_create(arena, out, format, names.items, names.count);
  for (int32_t i = 0; i < comparison->rows.count; i++)
    for (Metric metric = 0; (int)metric < comparison->metric_count; metric++) {
      const ComparisonRow *row = &comparison->rows.items[i];
      record_write_integer(writer, row->point->study_id);
      for (int32_t j = 0; j < comparison->paths.count; j++)
        record_write_string(writer, get_point_setting(row->point, comparison->paths.items[j]));
      record_write_string(writer, row->policy);
      record_write_string(writer, comparison->metrics[metric].name);
      record_write_integer(writer, row->means[metric].count);
      record_estimate(writer, row->means[metric]);
      record_write_string(writer, row->reference ? row->reference->policy : nullptr);
      record_estimate(writer, row->differences[metric]);
      record_write_string(writer, row->overloaded);
    }
  record_writer_finish(writer);
}

void comparison_write(Arena *arena, Database *database, const mecsim_compare_options *options, FILE *out) {
  if (options->format == MECSIM_TABLE)
    print_comparison(arena, database, options, out);
  else
    record_comparison(arena, comparison_load(arena, database, options, false), options->format, out);
}
