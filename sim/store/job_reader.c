#include "sim/store/job_reader.h"

#include "sim/core/string_table.h"
#include "sim/store/log_rows.h"
#include "sim/store/migration.h"

#include <math.h>
#include <string.h>

struct JobReader {
  Arena *arena;
  Database *database;
  int64_t run_id;
  sqlite3_stmt *job_row, *part_rows;
  StringTable string_indices;
  LIST(const char *) strings;
  LoggedJob job;
};

static void check_run(Arena *arena, Database *database, long long run_id) {
  InputLocation location = {database->path, 0};
  sqlite3_stmt *run = sql_prepare(arena, database,
                                  "SELECT status, log = 'tasks', format FROM planned_runs JOIN studies USING (study_id)"
                                  " WHERE run_id = ?",
                                  SQL_VALUES(SQL_INT(run_id)));
  if (!sql_step(database, run))
    raise_input_error(location, "there is no run %lld; the last is %lld, and the view `runs` lists them", run_id,
                      (long long)sql_execute(database, "SELECT max(run_id) FROM planned_runs", nullptr));
  const char *status = sql_get_string(arena, run, 0);
  if (strcmp(status, "done") != 0)
    raise_input_error(location,
                      "run %lld has the status '%s', so it has no results; finish it with `mecsim run --resume`",
                      run_id, status);
  const char *cause = !sqlite3_column_int(run, 1) ? "was logged as a summary, so it has no jobs"
                      : sqlite3_column_int(run, 2) < DATABASE_FORMAT
                          ? "has format 1, which stores no bottlenecks or dependencies"
                          : nullptr;
  if (cause)
    raise_input_error(location,
                      "run %lld %s; store it again with `mecsim repeat %s %lld --log tasks`, and use the new run",
                      run_id, cause, database->path, run_id);
}

JobReader *job_reader_create(Arena *arena, Database *database, int64_t run_id) {
  check_run(arena, database, run_id);
  JobReader *reader = NEW(arena, JobReader, 1);
  *reader = (JobReader){.arena = arena, .database = database, .run_id = run_id};
  reader->job_row = sql_prepare(arena, database,
                                "SELECT workload, source, status, loss_reason, arrival_s, end_s, deadline_s FROM jobs"
                                " WHERE run_id = ? AND job_id = ?",
                                nullptr);
  reader->part_rows = sql_prepare(
      arena, database,
      "SELECT is_task AND NOT slot, iif(item, coalesce(origin, -1), -1), task_name, iif(part_count, node, NULL), "
      "attempt,"
      " origin_s, coalesce(base_s + sent_ticks / ticks_per_s, origin_s), base_s + queued_ticks / ticks_per_s,"
      " base_s + running_ticks / ticks_per_s, base_s + finish_ticks / ticks_per_s,"
      " base_s + returned_ticks / ticks_per_s, failed_s, retry_s, cold_start_s, slowdown_s, batch_size NOT NULL,"
      " transfer_code, input_link, input_is_down, input_stall_s, result_link, result_is_down, result_stall_s"
      " FROM decoded_parts p LEFT JOIN log_links k ON k.run_id = p.run_id AND position = transfer_code >> 16 & 0x1fffff"
      " WHERE p.run_id = ? AND job_id = ? AND slot < max(part_count, is_task > 0) ORDER BY item, slot",
      nullptr);
  return reader;
}

// Equal strings have one address. Returns NULL for NULL.
static const char *intern_string(JobReader *reader, sqlite3_stmt *row, int column) {
  if (sqlite3_column_type(row, column) == SQLITE_NULL) return nullptr;
  const char *string = (const char *)sqlite3_column_text(row, column);
  if (!string) raise_runtime_error("out of memory");
  int32_t index = string_table_add(reader->arena, &reader->string_indices, string);
  if (index == reader->strings.count)
    LIST_PUSH(reader->arena, reader->strings, arena_copy_string(reader->arena, string));
  return reader->strings.items[index];
}

static LoggedTransfer read_transfer(JobReader *reader, int first_column, int64_t code) {
  sqlite3_stmt *row = reader->part_rows;
  return (LoggedTransfer){intern_string(reader, row, first_column), sqlite3_column_int(row, first_column + 1),
                          sqlite3_column_double(row, first_column + 2),
                          (double)(code & ((1 << LINK_PAIR_BIT) - 1)) / SLOWDOWN_UNITS};
}

static LoggedPart read_part(JobReader *reader) {
  sqlite3_stmt *row = reader->part_rows;
  int64_t transfer_code = sqlite3_column_int64(row, 16);
  LoggedPart part = {.task = intern_string(reader, row, 2),
                     .node = intern_string(reader, row, 3),
                     .attempt = sqlite3_column_int(row, 4),
                     .is_batched = sqlite3_column_int(row, 15),
                     .input = read_transfer(reader, 17, transfer_code),
                     .result = read_transfer(reader, 20, transfer_code >> RESULT_SLOWDOWN_BIT)};
  double *numbers[] = {&part.ready_s,    &part.sent_s,   &part.queued_s, &part.start_s,      &part.finish_s,
                       &part.returned_s, &part.failed_s, &part.retry_s,  &part.cold_start_s, &part.slowdown_s};
  for (int i = 0; i < COUNT_OF(numbers); i++) *numbers[i] = i && !part.node ? NAN : sql_get_number(row, 5 + i);
  return part;
}

[[noreturn]] static void raise_unknown_job(const JobReader *reader, long long job_id) {
  InputLocation location = {reader->database->path, 0};
  long long run_id = reader->run_id;
  long long count = sql_execute(reader->database, "SELECT max(last_job_id) + 1 FROM log_episodes WHERE run_id = ?",
                                SQL_VALUES(SQL_INT(run_id)));
  if (!count) raise_input_error(location, "run %lld has no jobs; name another run from the view `summary`", run_id);
  raise_input_error(location,
                    "run %lld has no job %lld; write a job_id from 0 to %lld, or omit it for the slowest jobs", run_id,
                    job_id, count - 1);
}

const LoggedJob *job_reader_read(JobReader *reader, int64_t job_id) {
  Database *database = reader->database;
  const SqlValue *key = SQL_VALUES(SQL_INT(reader->run_id), SQL_INT(job_id));
  sqlite3_stmt *row = reader->job_row;
  sql_bind(database, row, key);
  if (!sql_step(database, row)) raise_unknown_job(reader, job_id);
  LoggedJob *job = &reader->job;
  job->id = job_id;
  job->workload = intern_string(reader, row, 0);
  job->source = intern_string(reader, row, 1);
  job->status = intern_string(reader, row, 2);
  job->loss_reason = intern_string(reader, row, 3);
  job->arrival_s = sql_get_number(row, 4);
  job->end_s = sql_get_number(row, 5);
  job->deadline_s = sql_get_number(row, 6);
  job->tasks.count = job->parts.count = 0;
  sql_bind(database, reader->part_rows, key);
  while (sql_step(database, reader->part_rows)) {
    if (sqlite3_column_int(reader->part_rows, 0) || !job->tasks.count)
      LIST_PUSH(reader->arena, job->tasks, (LoggedTask){job->parts.count, 0, sqlite3_column_int(reader->part_rows, 1)});
    LIST_PUSH(reader->arena, job->parts, read_part(reader));
    job->tasks.items[job->tasks.count - 1].part_count++;
  }
  if (!job->workload || !job->tasks.count)
    raise_input_error((InputLocation){database->path, 0}, "the rows of job %lld are incomplete; use an intact copy",
                      (long long)job_id);
  return job;
}
