#include "sim/report/explain.h"

#include "sim/core/map.h"
#include "sim/core/random.h"
#include "sim/report/record_writer.h"
#include "sim/report/table.h"
#include "sim/scenario/units.h"
#include "sim/store/critical_path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int UNLIMITED_WIDTH = 1 << 30;
constexpr int MAX_LISTED_RESOURCES = 12;
constexpr int MAX_LISTED_JOBS = 5;

// Tables

static QuantityString format_time(double time_s) {
  return isnan(time_s) ? (QuantityString){} : quantity_format(time_s, DIMENSION_TIME);
}

// Control characters of a scenario's names must not reach the terminal.
static void print_line(Arena *arena, FILE *out, const char *line) {
  Table *table = table_create(arena, 1, 0);
  table_add_string(table, line);
  table_print(table, out, UNLIMITED_WIDTH);
}

static Table *create_table(Arena *arena, const char *const *headings, int count) {
  Table *table = table_create(arena, count, 0);
  for (int i = 0; i < count; i++) table_add_string(table, headings[i]);
  return table;
}

// Adds the cells of the last five columns.
static void add_step_cells(Arena *arena, Table *table, const char *step, const char *resource, const char *direction,
                           double duration_s, double total_s, double slowdown_s) {
  table_add_string(table, step);
  table_add_string(table, direction ? arena_printf(arena, "%s (%s)", resource, direction) : resource ? resource : "");
  table_add_number(table, format_time(duration_s).text);
  table_add_number(table, arena_printf(arena, "%.1f%%", 100 * duration_s / total_s));
  table_add_number(table, format_time(slowdown_s).text);
}

// Unknown and inapplicable slowdowns are NaN, and so is a sum of nothing else.
static double add_slowdown_s(double sum_s, double slowdown_s) {
  return isnan(slowdown_s) ? sum_s : isnan(sum_s) ? slowdown_s : sum_s + slowdown_s;
}

static const char *format_run(Arena *arena, Database *database, int64_t run_id) {
  sqlite3_stmt *row = sql_prepare(arena, database,
                                  "SELECT printf('run %d (%s, %sreplication %d)', run_id, policy,"
                                  " coalesce(sweep || ', ', ''), replication) FROM finished_runs WHERE run_id = ?",
                                  SQL_VALUES(SQL_INT(run_id)));
  sql_step(database, row);
  return sql_get_string(arena, row, 0);
}

// One job

static void print_job(Arena *arena, const char *run, const LoggedJob *job, Steps steps, FILE *out) {
  static const char *const headings[] = {"after", "task", "step", "where", "time", "share", "lost to sharing"};
  double total_s = job->end_s - job->arrival_s, slowdown_s = NAN;
  print_line(arena, out,
             arena_printf(arena, "Job %lld of %s: %s from %s, arrived at %.9g s.", (long long)job->id, run,
                          job->workload, job->source, job->arrival_s));
  const char *deadline =
      isnan(job->deadline_s) ? "" : arena_printf(arena, "; its deadline is %s", format_time(job->deadline_s).text);
  if (job->loss_reason)
    fprintf(out, "Status %s (%s) after %s%s.\n", job->status, job->loss_reason, format_time(total_s).text, deadline);
  else
    fprintf(out, "Status %s, with a delay of %s%s.\n", job->status, format_time(total_s).text, deadline);
  if (!steps.count) return;
  Table *table = create_table(arena, headings, COUNT_OF(headings));
  for (const Step *step = steps.items; step < steps.items + steps.count; step++) {
    const LoggedPart *part = step->part;
    bool is_retried = part->attempt > 1 || !isnan(part->failed_s);
    table_add_number(table, format_time(step->start_s - job->arrival_s).text);
    table_add_string(table, is_retried ? arena_printf(arena, "%s, attempt %d", part->task, part->attempt) : part->task);
    add_step_cells(arena, table, get_step_name(step->kind), step->resource, step->direction,
                   step->end_s - step->start_s, total_s, step->slowdown_s);
    slowdown_s = add_slowdown_s(slowdown_s, step->slowdown_s);
  }
  table_add_string(table, "");
  table_add_string(table, "");
  add_step_cells(arena, table, "total", nullptr, nullptr, total_s, total_s, slowdown_s);
  fputc('\n', out);
  table_print(table, out, UNLIMITED_WIDTH);
}

static void write_steps(Arena *arena, Steps steps, mecsim_format format, FILE *out) {
  static const char *const names[] = {"task",      "attempt", "step",       "resource",
                                      "direction", "start_s", "duration_s", "slowdown_s"};
  RecordWriter *writer = record_writer_create(arena, out, format, names, COUNT_OF(names));
  for (const Step *step = steps.items; step < steps.items + steps.count; step++) {
    record_write_string(writer, step->part->task);
    record_write_integer(writer, step->part->attempt);
    record_write_string(writer, get_step_name(step->kind));
    record_write_string(writer, step->resource);
    record_write_string(writer, step->direction);
    record_write_number(writer, step->start_s);
    record_write_number(writer, step->end_s - step->start_s);
    record_write_number(writer, step->slowdown_s);
  }
  record_writer_finish(writer);
}

void explain_job(Arena *arena, Database *database, int64_t run_id, int64_t job_id, mecsim_format format, FILE *out) {
  const LoggedJob *job = job_reader_read(job_reader_create(arena, database, run_id), job_id);
  Steps steps = {};
  job_find_critical_path(arena, job, &steps);
  if (format == MECSIM_TABLE)
    print_job(arena, format_run(arena, database, run_id), job, steps, out);
  else
    write_steps(arena, steps, format, out);
}

// The slowest jobs

// The steps of one kind on one resource.
typedef struct {
  StepKind kind;
  const char *resource, *direction;
  int32_t order; // of first occurrence
  int64_t job_count, last_job_id;
  double duration_s, slowdown_s;
} StepSums;

typedef struct {
  Map by_key;
  LIST(StepSums *) groups;
} StepGroups;

typedef struct {
  StepGroups by_kind, by_resource;
  int64_t completed_count, job_count;
  double delay_sum_s, min_delay_s;
} TailSums;

static void add_to_group(Arena *arena, StepGroups *groups, const Step *step, int64_t job_id) {
  uint64_t key = hash_mix(hash_mix(step->kind, (uintptr_t)step->resource), step->direction ? *step->direction : 0);
  StepSums *sums = map_get(&groups->by_key, key);
  if (!sums) {
    sums = NEW(arena, StepSums, 1);
    *sums = (StepSums){step->kind, step->resource, step->direction, groups->groups.count, 0, -1, 0, NAN};
    map_put(arena, &groups->by_key, key, sums);
    LIST_PUSH(arena, groups->groups, sums);
  }
  sums->job_count += sums->last_job_id != job_id;
  sums->last_job_id = job_id;
  sums->duration_s += step->end_s - step->start_s;
  sums->slowdown_s = add_slowdown_s(sums->slowdown_s, step->slowdown_s);
}

static int compare_durations_descending(const void *one, const void *other) {
  const StepSums *a = *(StepSums *const *)one, *b = *(StepSums *const *)other;
  return a->duration_s > b->duration_s ? -1 : a->duration_s < b->duration_s ? 1 : a->order - b->order;
}

static void sort_groups(StepGroups *groups) {
  if (groups->groups.count)
    qsort(groups->groups.items, groups->groups.count, sizeof(StepSums *), compare_durations_descending);
}

static TailSums sum_slowest_jobs(Arena *arena, Database *database, int64_t run_id) {
  JobReader *reader = job_reader_create(arena, database, run_id);
  TailSums tail = {.min_delay_s = INFINITY};
  tail.completed_count =
      sql_execute(database, "SELECT done + late FROM run_totals WHERE run_id = ?", SQL_VALUES(SQL_INT(run_id)));
  // The histogram bounds the delays from below, so that few jobs are sorted.
  sqlite3_stmt *ids = sql_prepare(
      arena, database,
      "SELECT job_id FROM (SELECT job_id FROM jobs WHERE run_id = ?1"
      "  AND delay_s >= (SELECT max(low_s) FROM (SELECT low_s, sum(jobs) OVER (ORDER BY low_s DESC) AS jobs_above"
      "                                          FROM delay_buckets WHERE run_id = ?1) WHERE jobs_above >= ?2)"
      "  AND arrival_s >= (SELECT warmup_s FROM log_episodes WHERE run_id = ?1)"
      "  ORDER BY delay_s DESC, job_id LIMIT ?2) ORDER BY job_id",
      SQL_VALUES(SQL_INT(run_id), SQL_INT((tail.completed_count + 99) / 100)));
  for (Steps steps = {}; sql_step(database, ids); tail.job_count++) {
    const LoggedJob *job = job_reader_read(reader, sqlite3_column_int64(ids, 0));
    job_find_critical_path(arena, job, &steps);
    tail.delay_sum_s += job->end_s - job->arrival_s;
    tail.min_delay_s = fmin(tail.min_delay_s, job->end_s - job->arrival_s);
    for (Step *step = steps.items; step < steps.items + steps.count; step++) {
      add_to_group(arena, &tail.by_resource, step, job->id);
      step->resource = step->direction = nullptr;
      add_to_group(arena, &tail.by_kind, step, job->id);
    }
  }
  sort_groups(&tail.by_kind);
  sort_groups(&tail.by_resource);
  return tail;
}

static void print_groups(Arena *arena, const TailSums *tail, const StepGroups *groups, FILE *out) {
  static const char *const headings[] = {"jobs", "step", "where", "mean time", "share", "lost to sharing"};
  Table *table = create_table(arena, headings, COUNT_OF(headings));
  double job_count = (double)tail->job_count, mean_delay_s = tail->delay_sum_s / job_count;
  StepSums others = {.slowdown_s = NAN};
  for (int32_t i = 0; i < groups->groups.count; i++) {
    const StepSums *sums = groups->groups.items[i];
    if (i >= MAX_LISTED_RESOURCES) {
      others.duration_s += sums->duration_s;
      others.slowdown_s = add_slowdown_s(others.slowdown_s, sums->slowdown_s);
      continue;
    }
    table_add_number(table, arena_printf(arena, "%lld", (long long)sums->job_count));
    add_step_cells(arena, table, get_step_name(sums->kind), groups == &tail->by_kind ? "anywhere" : sums->resource,
                   sums->direction, sums->duration_s / job_count, mean_delay_s, sums->slowdown_s / job_count);
  }
  if (groups->groups.count > MAX_LISTED_RESOURCES) {
    table_add_string(table, "");
    add_step_cells(arena, table, arena_printf(arena, "%d more", groups->groups.count - MAX_LISTED_RESOURCES), nullptr,
                   nullptr, others.duration_s / job_count, mean_delay_s, others.slowdown_s / job_count);
  }
  fputc('\n', out);
  table_print(table, out, UNLIMITED_WIDTH);
}

// Prints `prefix` and the first column of `sql`, unless that is NULL.
static void print_list(Arena *arena, Database *database, const char *prefix, const char *sql, const SqlValue *values,
                       FILE *out) {
  sqlite3_stmt *row = sql_prepare(arena, database, sql, values);
  const char *list = sql_step(database, row) ? sql_get_string(arena, row, 0) : "";
  if (*list) fprintf(out, "\n%s: %s.\n", prefix, list);
}

static void print_slowest_jobs(Arena *arena, Database *database, int64_t run_id, const TailSums *tail, FILE *out) {
  const char *run = format_run(arena, database, run_id);
  if (tail->job_count) {
    print_line(arena, out,
               arena_printf(arena, "The slowest %lld of the %lld completed jobs of %s.", (long long)tail->job_count,
                            (long long)tail->completed_count, run));
    fprintf(out, "Their delays are at least %s, with a mean of %s.\n", format_time(tail->min_delay_s).text,
            format_time(tail->delay_sum_s / (double)tail->job_count).text);
  } else {
    print_line(arena, out, arena_printf(arena, "No job of %s was completed after the warm-up.", run));
  }
  if (tail->by_resource.groups.count > tail->by_kind.groups.count) print_groups(arena, tail, &tail->by_kind, out);
  if (tail->by_resource.groups.count) print_groups(arena, tail, &tail->by_resource, out);
  print_list(arena, database, "Lost jobs, which are not included",
             "SELECT group_concat(jobs || ' to ' || loss_reason, ', ') FROM (SELECT loss_reason, sum(jobs) AS jobs"
             " FROM losses WHERE run_id = ? GROUP BY loss_reason ORDER BY 2 DESC, 1)",
             SQL_VALUES(SQL_INT(run_id)), out);
  print_list(arena, database, "The slowest jobs",
             "SELECT group_concat(job_id, ', ') FROM (SELECT job_id FROM log_slowest WHERE run_id = ?"
             " ORDER BY position LIMIT ?)",
             SQL_VALUES(SQL_INT(run_id), SQL_INT(MAX_LISTED_JOBS)), out);
}

static void write_groups(Arena *arena, const TailSums *tail, mecsim_format format, FILE *out) {
  static const char *const names[] = {"step", "resource", "direction", "jobs", "duration_s", "slowdown_s"};
  RecordWriter *writer = record_writer_create(arena, out, format, names, COUNT_OF(names));
  for (int32_t i = 0; i < tail->by_resource.groups.count; i++) {
    const StepSums *sums = tail->by_resource.groups.items[i];
    record_write_string(writer, get_step_name(sums->kind));
    record_write_string(writer, sums->resource);
    record_write_string(writer, sums->direction);
    record_write_integer(writer, sums->job_count);
    record_write_number(writer, sums->duration_s / (double)tail->job_count);
    record_write_number(writer, sums->slowdown_s / (double)tail->job_count);
  }
  record_writer_finish(writer);
}

void explain_slowest_jobs(Arena *arena, Database *database, int64_t run_id, mecsim_format format, FILE *out) {
  TailSums tail = sum_slowest_jobs(arena, database, run_id);
  if (format == MECSIM_TABLE)
    print_slowest_jobs(arena, database, run_id, &tail, out);
  else
    write_groups(arena, &tail, format, out);
}
