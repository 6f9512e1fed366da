#include "sim/report/comparison.h"

#include "sim/core/suggestion.h"
#include "sim/report/comparison_estimates.h"
#include "sim/store/studies.h"

#include <math.h>
#include <string.h>

// Each metric follows as two columns: its value and its weight.
typedef enum {
  POINT,
  POLICY,
  WORKLOAD,
  WORKLOAD_POSITION,
  RUN_ID,
  REPLICATION,
  JOBS_DIGEST,
  JOBS,
  HAS_DEADLINES,
  CENSORED,
  OVERLOADED,
  USES_REWARD,
  FIRST_METRIC
} RunColumn;

// Returns an expression for `column` of the row of `user_metrics` that belongs to the run `s` and the metric `name`.
static const char *format_user_metric_sql(Arena *arena, const char *column, const char *name) {
  char *sql =
      sqlite3_mprintf("(SELECT u.%s FROM user_metrics u WHERE u.run_id = s.run_id AND metric = %Q)", column, name);
  if (!sql) raise_runtime_error("out of memory");
  return arena_register_cleanup(arena, sql, sqlite3_free);
}

static void add_user_metrics(Arena *arena, Database *database, Comparison *comparison, int64_t study_id) {
  sqlite3_stmt *row = sql_prepare(arena, database,
                                  "SELECT metric FROM planned_runs JOIN user_metrics USING (run_id) WHERE study_id = ?"
                                  " GROUP BY metric ORDER BY min(position)",
                                  SQL_VALUES(SQL_INT(study_id)));
  while (sql_step(database, row)) {
    const char *name = sql_get_string(arena, row, 0);
    int index = METRIC_FIRST_USER;
    while (index < comparison->metric_count && strcmp(comparison->metrics[index].title, name) != 0) index++;
    if (index < comparison->metric_count || index == METRIC_COUNT) continue;
    comparison->metrics[comparison->metric_count++] = (MetricInfo){
        arena_printf(arena, "user:%s", name), name, name, .run_sql = format_user_metric_sql(arena, "value", name),
        .weight_sql = format_user_metric_sql(arena, "jobs", name)};
  }
}

static const char *format_runs_sql(Arena *arena, const Comparison *comparison, bool by_workload) {
  const char *metrics = "";
  for (const MetricInfo *info = comparison->metrics; info < comparison->metrics + comparison->metric_count; info++) {
    const char *value = by_workload ? info->workload_sql : info->run_sql;
    metrics = arena_printf(arena, "%s, %s, %s", metrics, value ? value : "NULL",
                           value && info->weight_sql ? info->weight_sql : "s.jobs");
  }
  // A search adds replications later, so the runs of a point or a policy need not be consecutive.
  return arena_printf(
      arena,
      "SELECT point, policy, %s, run_id, replication, t.jobs_digest, s.jobs, s.jobs_with_deadline > 0,"
      " s.censored, t.overloaded, t.uses_reward%s"
      " FROM planned_runs JOIN run_totals t USING (run_id) JOIN %s s USING (run_id)"
      " LEFT JOIN run_indicators i USING (run_id)"
      " WHERE study_id = ? ORDER BY point, min(run_id) OVER (PARTITION BY point, policy), %s replication",
      by_workload ? "workload, position" : "NULL, -1", metrics, by_workload ? "workload_summary" : "run_totals",
      by_workload ? "position," : "");
}

static bool are_strings_equal(const char *one, const char *other) {
  return one && other ? !strcmp(one, other) : one == other;
}

const char *get_point_setting(const ComparedPoint *point, const char *path) {
  for (int32_t i = point->settings.count - 1; i >= 0; i--)
    if (!strcmp(point->settings.items[i].path, path)) return point->settings.items[i].value;
  return nullptr;
}

static const ComparedPoint *load_point(Arena *arena, Database *database, sqlite3_stmt *settings, int64_t study_id,
                                       int32_t index) {
  ComparedPoint *point = NEW(arena, ComparedPoint, 1);
  *point = (ComparedPoint){.study_id = study_id, .point = index};
  sql_bind(database, settings, SQL_VALUES(SQL_INT(study_id), SQL_INT(index)));
  while (sql_step(database, settings))
    LIST_PUSH(arena, point->settings,
              (PointSetting){sql_get_string(arena, settings, 0), sql_get_string(arena, settings, 1),
                             sqlite3_column_int(settings, 2)});
  return point;
}

static void add_sample(Arena *arena, Comparison *comparison, ComparisonRow *row, sqlite3_stmt *run) {
  Sample sample = {.run_id = sqlite3_column_int64(run, RUN_ID),
                   .jobs_digest = sqlite3_column_int64(run, JOBS_DIGEST),
                   .replication = sqlite3_column_int(run, REPLICATION),
                   .has_deadlines = sqlite3_column_int(run, HAS_DEADLINES)};
  for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
    bool exists = (int)metric < comparison->metric_count;
    sample.values[metric] = exists ? sql_get_number(run, FIRST_METRIC + 2 * (int)metric) : NAN;
    sample.weights[metric] = exists ? sql_get_number(run, FIRST_METRIC + 2 * (int)metric + 1) : 0;
  }
  comparison->is_informative[METRIC_MET] |= sample.has_deadlines;
  comparison->uses_reward |= sqlite3_column_int(run, USES_REWARD);
  row->job_count += sqlite3_column_int64(run, JOBS);
  comparison->has_empty_runs |= !sqlite3_column_int64(run, JOBS);
  comparison->has_censored_jobs |= sqlite3_column_int64(run, CENSORED) > 0;
  if (sqlite3_column_type(run, OVERLOADED) != SQLITE_NULL) {
    if (!row->overloaded_count++) row->overloaded = sql_get_string(arena, run, OVERLOADED);
    comparison->has_overloaded_runs = true;
  }
  LIST_PUSH(arena, row->samples, sample);
}

static void load_study(Arena *arena, Database *database, Comparison *comparison, int64_t study_id, bool by_workload) {
  sqlite3_stmt *run =
      sql_prepare(arena, database, format_runs_sql(arena, comparison, by_workload), SQL_VALUES(SQL_INT(study_id)));
  sqlite3_stmt *settings = sql_prepare(arena, database,
                                       "SELECT path, value, swept FROM settings WHERE study_id = ? AND point IN (-1, ?)"
                                       " AND path || '.' NOT GLOB 'sweep.*' ORDER BY position",
                                       nullptr);
  for (ComparisonRow *row = nullptr; sql_step(database, run); add_sample(arena, comparison, row, run)) {
    int32_t index = sqlite3_column_int(run, POINT);
    bool is_same_point = row && row->point->point == index;
    if (is_same_point && are_strings_equal(row->policy, (const char *)sqlite3_column_text(run, POLICY)) &&
        are_strings_equal(row->workload, (const char *)sqlite3_column_text(run, WORKLOAD)))
      continue;
    ComparisonRow next = {.point = is_same_point ? row->point : load_point(arena, database, settings, study_id, index),
                          .policy = sql_get_string(arena, run, POLICY),
                          .workload = by_workload ? sql_get_string(arena, run, WORKLOAD) : nullptr,
                          .workload_position = sqlite3_column_int(run, WORKLOAD_POSITION)};
    LIST_PUSH(arena, comparison->rows, next);
    row = &comparison->rows.items[comparison->rows.count - 1];
  }
}

static bool does_setting_vary(const Comparison *comparison, const char *path) {
  const ComparisonRow *rows = comparison->rows.items;
  for (int32_t i = 1; i < comparison->rows.count; i++)
    if (!are_strings_equal(get_point_setting(rows[i].point, path), get_point_setting(rows[0].point, path))) return true;
  return false;
}

static void find_paths(Arena *arena, Comparison *comparison) {
  int64_t study_id = 0;
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    const ComparedPoint *point = comparison->rows.items[i].point;
    for (int32_t j = 0; point->study_id != study_id && j < point->settings.count; j++) {
      const PointSetting *setting = &point->settings.items[j];
      bool is_known = false;
      for (int32_t k = 0; k < comparison->paths.count; k++)
        is_known |= !strcmp(comparison->paths.items[k], setting->path);
      if (!is_known && (setting->is_swept || does_setting_vary(comparison, setting->path)))
        LIST_PUSH(arena, comparison->paths, setting->path);
    }
    study_id = point->study_id;
  }
}

// Whether `point` has all the swept values of `first`.
static bool matches_sweep_point(const ComparedPoint *point, const ComparedPoint *first) {
  for (int32_t i = 0; i < first->settings.count; i++) {
    const PointSetting *setting = &first->settings.items[i];
    if (setting->is_swept && !are_strings_equal(get_point_setting(point, setting->path), setting->value)) return false;
  }
  return true;
}

// Searches the rows of one point, which start at `first`. A NULL `policy` matches any.
static const ComparisonRow *find_policy(const Comparison *comparison, const ComparisonRow *first, const char *policy,
                                        const char *workload) {
  const ComparisonRow *end = comparison->rows.items + comparison->rows.count;
  for (const ComparisonRow *row = first; row < end && row->point == first->point; row++)
    if ((!policy || !strcmp(row->policy, policy)) && are_strings_equal(row->workload, workload)) return row;
  return nullptr;
}

// A cursor over the rows of the first study. Studies usually sweep in the same order, so each search starts at the
// previous match.
typedef struct {
  int32_t count, match_index;
} FirstStudyCursor;

static const ComparisonRow *find_in_first_study(const Comparison *comparison, FirstStudyCursor *study,
                                                const ComparisonRow *row, const char *baseline) {
  for (int32_t step = 0; step < study->count; step++) {
    int32_t index = (study->match_index + step) % study->count;
    const ComparisonRow *first = &comparison->rows.items[index];
    if (!matches_sweep_point(row->point, first->point)) continue;
    study->match_index = index;
    const ComparisonRow *same = find_policy(comparison, first, row->policy, row->workload);
    return same ? same : find_policy(comparison, first, baseline, row->workload);
  }
  return nullptr;
}

static void estimate_rows(Arena *arena, Database *database, Comparison *comparison, const char *baseline) {
  DelayPooler *pooler = delay_pooler_create(arena, database);
  for (int32_t i = 0; i < comparison->rows.count; i++) estimate_row_means(arena, pooler, &comparison->rows.items[i]);
  const ComparisonRow *first_of_point = comparison->rows.items;
  FirstStudyCursor first_study = {0};
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    ComparisonRow *row = &comparison->rows.items[i];
    if (row->point != first_of_point->point) first_of_point = row;
    bool is_in_first = row->point->study_id == comparison->studies[0];
    first_study.count += is_in_first;
    const ComparisonRow *reference = is_in_first ? find_policy(comparison, first_of_point, baseline, row->workload)
                                                 : find_in_first_study(comparison, &first_study, row, baseline);
    row->reference = reference == row ? nullptr : reference;
    estimate_row_differences(arena, row);
  }
}

static void check_baseline(const Comparison *comparison, const char *baseline) {
  Suggestion suggestion = {.typed = baseline};
  const ComparisonRow *rows = comparison->rows.items;
  for (int32_t i = 0; i < comparison->rows.count && rows[i].point->study_id == comparison->studies[0]; i++) {
    if (!strcmp(rows[i].policy, baseline)) return;
    if (rows[i].point == rows[0].point) suggestion_add_candidate(&suggestion, rows[i].policy);
  }
  raise_input_error((InputLocation){"--baseline", 0}, "study %lld has no finished run of '%s'; %s",
                    (long long)comparison->studies[0], baseline, format_suggestion(&suggestion));
}

static bool is_any_mean_different(const Comparison *comparison, Metric metric, Metric other_metric) {
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    const Estimate *means = comparison->rows.items[i].means;
    if (fabs(means[metric].value - means[other_metric].value) > 1e-9 * fabs(means[metric].value)) return true;
  }
  return false;
}

static void find_informative_metrics(Comparison *comparison) {
  bool *is_informative = comparison->is_informative;
  for (int32_t i = 0; i < comparison->rows.count; i++)
    for (Metric metric = METRIC_MET + 1; metric < METRIC_COUNT; metric++) {
      const ComparisonRow *row = &comparison->rows.items[i];
      double value = row->means[metric].value;
      is_informative[metric] |= !isnan(value) &&
                                (value != 0 || metric == METRIC_MEAN_DELAY || metric >= METRIC_FIRST_USER) &&
                                row->job_count >= metric_info[metric].min_job_count;
    }
  is_informative[METRIC_DEVICE_ENERGY] &= is_any_mean_different(comparison, METRIC_DEVICE_ENERGY, METRIC_ENERGY);
  if (!comparison->uses_reward || !is_any_mean_different(comparison, METRIC_REWARD, METRIC_MET))
    is_informative[METRIC_REWARD] = is_informative[METRIC_REWARD_SHARE] = false;
}

static void check_formats(Database *database, const Comparison *comparison) {
  long long first = comparison->studies[0], first_format = studies_get_format(database, first);
  for (int32_t i = 1; i < comparison->study_count; i++) {
    long long other = comparison->studies[i], other_format = studies_get_format(database, other);
    if (other_format != first_format)
      raise_input_error(
          (InputLocation){"--study", 0},
          "study %lld has format %lld and study %lld has format %lld, which define met_fraction, percentiles, "
          "energy and reward differently; run the older scenario again, or compare each study alone",
          first, first_format, other, other_format);
  }
}

Comparison *comparison_load(Arena *arena, Database *database, const mecsim_compare_options *options, bool by_workload) {
  Comparison *comparison = NEW(arena, Comparison, 1);
  int64_t *studies = NEW(arena, int64_t, options->study_count + 1);
  comparison->studies = studies;
  memcpy(comparison->metrics, metric_info, sizeof metric_info);
  comparison->metric_count = METRIC_FIRST_USER;
  for (int32_t i = 0; i < options->study_count || !i; i++) {
    studies[i] = studies_find(database, i < options->study_count ? options->studies[i] : 0);
    for (int32_t j = 0; j < i; j++)
      if (studies[j] == studies[i])
        raise_input_error((InputLocation){"--study", 0}, "study %lld is given twice; name two different ones",
                          (long long)studies[i]);
    comparison->study_count++;
    add_user_metrics(arena, database, comparison, studies[i]);
  }
  for (int32_t i = 0; i < comparison->study_count; i++)
    load_study(arena, database, comparison, studies[i], by_workload);
  check_formats(database, comparison);
  if (options->baseline) check_baseline(comparison, options->baseline);
  find_paths(arena, comparison);
  estimate_rows(arena, database, comparison, options->baseline);
  find_informative_metrics(comparison);
  return comparison;
}
