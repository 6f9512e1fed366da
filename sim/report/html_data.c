#include "sim/report/html_data.h"

#include "sim/report/comparison.h"
#include "sim/report/json_writer.h"
#include "sim/store/critical_path.h"

#include <string.h>

constexpr int MAX_WORKLOADS_SHOWN = 12;     // with more, there is no comparison by workload
constexpr int MAX_POOLED_REPLICATIONS = 50; // for curves and shares
constexpr int SIGNIFICANT_DIGITS = 8;
// Sweep points get details until either limit is reached. SQLite steps, unlike seconds, are reproducible.
constexpr long MAX_DETAIL_BYTES = 3 << 20;
constexpr int64_t MAX_DETAIL_STEPS = 20'000'000;
constexpr int SQL_STEPS_PER_PART = 200; // an estimate, for the rows that a JobReader reads
constexpr int MAX_SLOWEST_JOBS = 10;
constexpr int MAX_CHARTED_STEPS = 500;       // no further slow job is read once its run has this many
constexpr int MAX_TASKS_PER_SLOW_JOB = 1000; // on average

// Each query runs once per scope: the study, a sweep point, or a policy at a point. Each limits its row count.
static const struct {
  const char *scope, *name, *sql;
} queries[] = {
#include "data/report_queries.inc"
};

// The finished runs of one policy at one point.
typedef struct {
  int32_t point;
  const char *policy;
  int64_t first_run_id;
  const char *run_ids; // a JSON array of the first MAX_POOLED_REPLICATIONS
} RunGroup;

typedef struct {
  Database *database;
  FILE *out;
  JsonWriter *json;
  int64_t study_id, steps;
  sqlite3_stmt *statements[COUNT_OF(queries)];
  Arena *arena;
} ReportWriter;

static void bind_if_named(sqlite3_stmt *statement, const char *name, int64_t value) {
  int index = sqlite3_bind_parameter_index(statement, name);
  if (index) sqlite3_bind_int64(statement, index, value);
}

static void write_key(JsonWriter *json, const char *key) {
  json_break_line(json);
  json_write_string(json, key);
}

static void write_column(JsonWriter *json, sqlite3_stmt *row, int column) {
  switch (sqlite3_column_type(row, column)) {
  case SQLITE_INTEGER: json_write_integer(json, sqlite3_column_int64(row, column)); break;
  case SQLITE_FLOAT: json_write_number(json, sqlite3_column_double(row, column), SIGNIFICANT_DIGITS); break;
  default: json_write_string(json, (const char *)sqlite3_column_text(row, column));
  }
}

// Begins a table, which is an array of rows, with the row of its column names.
static void begin_table(JsonWriter *json, const char *key, const char *const *columns, int column_count) {
  write_key(json, key);
  json_begin_array(json);
  json_begin_array(json);
  for (int i = 0; i < column_count; i++) json_write_string(json, columns[i]);
  json_end_array(json);
}

static void write_table(const ReportWriter *writer, sqlite3_stmt *rows) {
  int column_count = sqlite3_column_count(rows);
  json_begin_array(writer->json);
  json_begin_array(writer->json);
  for (int i = 0; i < column_count; i++) json_write_string(writer->json, sqlite3_column_name(rows, i));
  json_end_array(writer->json);
  while (sql_step(writer->database, rows)) {
    json_begin_array(writer->json);
    for (int i = 0; i < column_count; i++) write_column(writer->json, rows, i);
    json_end_array(writer->json);
  }
  json_end_array(writer->json);
}

static void write_tables(ReportWriter *writer, const char *scope, const RunGroup *runs) {
  for (int i = 0; i < COUNT_OF(queries); i++) {
    if (strcmp(queries[i].scope, scope) != 0) continue;
    sqlite3_stmt *statement = writer->statements[i];
    sqlite3_reset(statement);
    bind_if_named(statement, ":study", writer->study_id);
    bind_if_named(statement, ":point", runs->point);
    bind_if_named(statement, ":first", runs->first_run_id);
    int runs_index = sqlite3_bind_parameter_index(statement, ":runs");
    if (runs_index) sqlite3_bind_text(statement, runs_index, runs->run_ids, -1, SQLITE_STATIC);
    write_key(writer->json, queries[i].name);
    write_table(writer, statement);
    writer->steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
  }
}

static void write_step(JsonWriter *json, const LoggedJob *job, const Step *step) {
  json_begin_array(json);
  json_write_integer(json, job->id);
  json_write_string(json, job->workload);
  json_write_string(json, get_step_name(step->kind));
  json_write_string(json, step->resource);
  const double times_s[] = {job->arrival_s, step->start_s - job->arrival_s, step->end_s - job->arrival_s,
                            step->slowdown_s};
  for (int i = 0; i < COUNT_OF(times_s); i++) json_write_number(json, times_s[i], SIGNIFICANT_DIGITS);
  json_end_array(json);
}

// Writes the critical paths of the run's slowest jobs. A run that has not logged its tasks has none.
static void write_slowest_jobs(ReportWriter *writer, int64_t run_id) {
  static const char *const columns[] = {"job_id",    "workload", "step",  "resource",
                                        "arrival_s", "start_s",  "end_s", "slowdown_s"};
  Arena *arena = arena_create(writer->arena);
  sqlite3_stmt *row =
      sql_prepare(arena, writer->database,
                  "SELECT job_id FROM run_totals JOIN log_slowest USING (run_id)"
                  " WHERE run_id = ? AND tasks <= ? * jobs ORDER BY position LIMIT ?",
                  SQL_VALUES(SQL_INT(run_id), SQL_INT(MAX_TASKS_PER_SLOW_JOB), SQL_INT(MAX_SLOWEST_JOBS)));
  JobReader *reader = nullptr;
  Steps steps = {};
  begin_table(writer->json, "slowest_jobs", columns, COUNT_OF(columns));
  for (int step_count = 0; step_count < MAX_CHARTED_STEPS && sql_step(writer->database, row);
       step_count += steps.count) {
    if (!reader) reader = job_reader_create(arena, writer->database, run_id);
    const LoggedJob *job = job_reader_read(reader, sqlite3_column_int64(row, 0));
    job_find_critical_path(arena, job, &steps);
    for (int32_t i = 0; i < steps.count; i++) write_step(writer->json, job, &steps.items[i]);
    writer->steps += (int64_t)SQL_STEPS_PER_PART * job->parts.count;
  }
  json_end_array(writer->json);
  arena_destroy(arena);
}

static void write_point(ReportWriter *writer, const RunGroup *first, const RunGroup *end) {
  JsonWriter *json = writer->json;
  json_begin_object(json);
  write_key(json, "point");
  json_write_integer(json, first->point);
  write_tables(writer, "point", first);
  write_key(json, "policies");
  json_begin_array(json);
  for (const RunGroup *runs = first; runs < end; runs++) {
    json_begin_object(json);
    write_key(json, "policy");
    json_write_string(json, runs->policy);
    write_key(json, "run_id");
    json_write_integer(json, runs->first_run_id);
    write_tables(writer, "policy", runs);
    write_slowest_jobs(writer, runs->first_run_id);
    json_end_object(json);
  }
  json_end_array(json);
  json_end_object(json);
}

// Returns the point that the page opens at, or -1 for the first.
static int32_t find_answer_point(const ReportWriter *writer) {
  for (int i = 0; i < COUNT_OF(queries); i++) {
    if (strcmp(queries[i].name, "answer") != 0) continue;
    sqlite3_reset(writer->statements[i]);
    if (sql_step(writer->database, writer->statements[i])) return sqlite3_column_int(writer->statements[i], 0);
  }
  return -1;
}

// Writes the point that the page opens at. Then visits the others by bisection, so that those within the limits are
// spread over the sweep.
static void write_details(Arena *arena, ReportWriter *writer) {
  LIST(RunGroup) groups = {0};
  LIST(int32_t) starts = {0};
  int32_t answer_point = find_answer_point(writer), answer_index = 0;
  sqlite3_stmt *row = sql_prepare(arena, writer->database,
                                  "SELECT point, policy, min(run_id), json_group_array(run_id) FROM ("
                                  "  SELECT point, policy, run_id,"
                                  "         row_number() OVER (PARTITION BY point, policy ORDER BY replication) AS rank"
                                  "  FROM planned_runs WHERE study_id = ? AND status = 'done')"
                                  " WHERE rank <= ? GROUP BY point, policy ORDER BY point, min(run_id)",
                                  SQL_VALUES(SQL_INT(writer->study_id), SQL_INT(MAX_POOLED_REPLICATIONS)));
  while (sql_step(writer->database, row)) {
    RunGroup runs = {sqlite3_column_int(row, 0), sql_get_string(arena, row, 1), sqlite3_column_int64(row, 2),
                     sql_get_string(arena, row, 3)};
    if (!groups.count || groups.items[groups.count - 1].point != runs.point) LIST_PUSH(arena, starts, groups.count);
    if (runs.point == answer_point) answer_index = starts.count - 1;
    LIST_PUSH(arena, groups, runs);
  }
  int32_t count = starts.count;
  LIST_PUSH(arena, starts, groups.count);

  long byte_limit = ftell(writer->out) + MAX_DETAIL_BYTES;
  writer->steps = 0;
  write_key(writer->json, "details");
  json_begin_array(writer->json);
  if (count)
    write_point(writer, groups.items + starts.items[answer_index], groups.items + starts.items[answer_index + 1]);
  for (int32_t stride = 1 << 29; stride; stride /= 2)
    for (int32_t offset = stride; offset < count && writer->steps < MAX_DETAIL_STEPS && ftell(writer->out) < byte_limit;
         offset += 2 * stride) {
      int32_t index = (answer_index + offset) % count;
      write_point(writer, groups.items + starts.items[index], groups.items + starts.items[index + 1]);
    }
  json_end_array(writer->json);
}

// Writes [value, low, high] of the estimate, followed by the same of its difference from the reference.
static void write_estimates(JsonWriter *json, Estimate mean, Estimate difference) {
  const double numbers[] = {mean.value, mean.low, mean.high, difference.value, difference.low, difference.high};
  json_begin_array(json);
  for (int i = 0; i < COUNT_OF(numbers); i++) json_write_number(json, numbers[i], SIGNIFICANT_DIGITS);
  json_end_array(json);
}

static void write_comparison(JsonWriter *json, const char *name, const Comparison *comparison) {
  static const char *const key_columns[] = {"point",   "policy",     "workload",        "replications",
                                            "against", "overloaded", "has_heavy_losses"};
  write_key(json, name);
  json_begin_array(json);
  json_begin_array(json);
  for (int i = 0; i < COUNT_OF(key_columns); i++) json_write_string(json, key_columns[i]);
  for (Metric metric = 0; metric < METRIC_COUNT; metric++)
    if (comparison->is_informative[metric]) json_write_string(json, comparison->metrics[metric].name);
  json_end_array(json);
  for (int32_t i = 0; i < comparison->rows.count; i++) {
    const ComparisonRow *row = &comparison->rows.items[i];
    json_break_line(json);
    json_begin_array(json);
    json_write_integer(json, row->point->point);
    json_write_string(json, row->policy);
    json_write_string(json, row->workload);
    json_write_integer(json, row->samples.count);
    json_write_string(json, row->reference ? row->reference->policy : nullptr);
    json_write_string(json, row->overloaded);
    json_write_integer(json, has_heavy_losses(row));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
      if (comparison->is_informative[metric]) write_estimates(json, row->means[metric], row->differences[metric]);
    json_end_array(json);
  }
  json_end_array(json);
}

static void write_metrics(JsonWriter *json, const Comparison *comparison) {
  static const char *const columns[] = {
      "name", "title", "dimension", "role", "is_higher_better", "is_lowered_by_losses"};
  begin_table(json, "metrics", columns, COUNT_OF(columns));
  for (const MetricInfo *info = comparison->metrics; info < comparison->metrics + comparison->metric_count; info++) {
    json_begin_array(json);
    json_write_string(json, info->name);
    json_write_string(json, info->title);
    json_write_string(json, quantity_names[info->quantity]);
    json_write_string(json, role_names[info->role]);
    json_write_integer(json, info->is_higher_better);
    json_write_integer(json, info->is_lowered_by_losses);
    json_end_array(json);
  }
  json_end_array(json);
}

void html_data_write(Arena *arena, Database *database, const mecsim_report_options *options, FILE *out) {
  mecsim_compare_options compare_options = {
      .studies = &options->study, .study_count = 1, .baseline = options->baseline};
  const Comparison *comparison = comparison_load(arena, database, &compare_options, false);
  ReportWriter writer = {.arena = arena,
                         .database = database,
                         .out = out,
                         .json = json_writer_create(arena, out, true),
                         .study_id = comparison->studies[0]};
  if (!comparison->rows.count)
    raise_input_error((InputLocation){database->path, 0},
                      "study %lld has no finished run; finish it with `mecsim run --resume`, or select "
                      "another with --study",
                      (long long)writer.study_id);
  for (int i = 0; i < COUNT_OF(queries); i++)
    writer.statements[i] = sql_prepare(arena, database, queries[i].sql, nullptr);

  json_begin_object(writer.json);
  write_key(writer.json, "study_id");
  json_write_integer(writer.json, writer.study_id);
  write_tables(&writer, "study", &(RunGroup){0});
  write_metrics(writer.json, comparison);
  write_comparison(writer.json, "comparison", comparison);
  int64_t workload_count = sql_execute(
      database, "SELECT max(position) + 1 FROM planned_runs JOIN workload_summary USING (run_id) WHERE study_id = ?",
      SQL_VALUES(SQL_INT(writer.study_id)));
  bool shows_workloads = workload_count > 1 && workload_count <= MAX_WORKLOADS_SHOWN;
  write_comparison(writer.json, "by_workload",
                   shows_workloads ? comparison_load(arena, database, &compare_options, true) : &(Comparison){0});
  write_details(arena, &writer);
  json_end_object(writer.json);
}
