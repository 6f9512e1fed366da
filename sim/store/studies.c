#include "sim/store/studies.h"

#include "sim/store/migration.h"
#include "sim/store/slo_verdicts.h"

#include <stdlib.h>
#include <string.h>

#define CONFIG_COLUMNS                                                                                                 \
  "scenario, scenario_path, scenario_text, overrides, policies, inputs_digest, log, version, repeat_of, format"
constexpr int CONFIG_COLUMN_COUNT = 10;

const char *encode_json_string_array(Arena *arena, Database *database, const char *const *items, int32_t count) {
  const char *json = "[]";
  sqlite3_stmt *append = sql_prepare(arena, database, "SELECT json_insert(?, '$[#]', ?)", nullptr);
  for (int32_t i = 0; i < count; i++) {
    sql_bind(database, append, SQL_VALUES(SQL_STRING(json), SQL_STRING(items[i])));
    sql_step(database, append);
    json = sql_get_string(arena, append, 0);
  }
  sqlite3_reset(append);
  return json;
}

const char *const *decode_json_string_array(Arena *arena, Database *database, const char *json, int32_t *count) {
  LIST(const char *) list = {0};
  sqlite3_stmt *items =
      sql_prepare(database->arena, database, "SELECT value FROM json_each(?)", SQL_VALUES(SQL_STRING(json)));
  while (sql_step(database, items)) LIST_PUSH(arena, list, sql_get_string(arena, items, 0));
  *count = list.count;
  return list.items;
}

static StudyConfig read_study_config(Arena *arena, sqlite3_stmt *row) {
  return (StudyConfig){sql_get_string(arena, row, 0),
                       sql_get_string(arena, row, 1),
                       sql_get_string(arena, row, 2),
                       sql_get_string(arena, row, 3),
                       sql_get_string(arena, row, 4),
                       sql_get_string(arena, row, 5),
                       sql_get_string(arena, row, 6),
                       sql_get_string(arena, row, 7),
                       sqlite3_column_int64(row, 8),
                       sqlite3_column_int(row, 9),
                       nullptr};
}

int studies_get_format(Database *database, int64_t study_id) {
  return (int)sql_execute(database, "SELECT format FROM studies WHERE study_id = ?", SQL_VALUES(SQL_INT(study_id)));
}

int64_t studies_get_first_run_id(Database *database, int64_t study_id) {
  return sql_execute(database, "SELECT min(run_id) FROM main.planned_runs WHERE study_id = ?",
                     SQL_VALUES(SQL_INT(study_id)));
}

StudyIds studies_add(Arena *parent, Database *database, const StudyConfig *config, const RunKey *runs, int32_t count,
                     Spool *points) {
  Arena *arena = arena_create(parent);
  database_begin(arena, database);
  sql_execute(database,
              "INSERT INTO studies (" CONFIG_COLUMNS
              ", started_at, token) VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?,"
              " strftime('%Y-%m-%dT%H:%M:%SZ'), hex(randomblob(16)))",
              SQL_VALUES(SQL_STRING(config->scenario), SQL_STRING(config->path), SQL_STRING(config->text),
                         SQL_STRING(config->overrides), SQL_STRING(config->policies), SQL_STRING(config->inputs_digest),
                         SQL_STRING(config->log), SQL_STRING(config->version), SQL_INT(config->repeat_of),
                         SQL_INT(DATABASE_FORMAT)));
  int64_t study_id = sqlite3_last_insert_rowid(database->handle);
  if (config->minimize)
    sql_execute(database, "INSERT INTO searches (study_id, minimize, status) VALUES (?, ?, 'running')",
                SQL_VALUES(SQL_INT(study_id), SQL_STRING(config->minimize)));
  sqlite3_stmt *insert = sql_prepare(
      arena, database,
      "INSERT INTO planned_runs (study_id, point, policy, replication, seed, network) VALUES (?, ?, ?, ?, ?, ?)",
      nullptr);
  for (const RunKey *run = runs; run < runs + count; run++) {
    sql_bind(database, insert,
             SQL_VALUES(SQL_INT(study_id), SQL_INT(run->point), SQL_STRING(run->policy), SQL_INT(run->replication),
                        SQL_INT((int64_t)run->seed), SQL_STRING(run->network)));
    sql_step(database, insert);
  }
  spool_insert(arena, points, database, "study_id", study_id);
  StudyIds ids = {study_id, studies_get_first_run_id(database, study_id)};
  database_commit(database);
  arena_destroy(arena);
  return ids;
}

// Describes the first difference between two configurations; NULL if they give the same study.
static const char *describe_difference(Arena *arena, const StudyConfig *stored, const StudyConfig *requested) {
  if (stored->format != DATABASE_FORMAT)
    return arena_printf(arena, "it was run by mecsim %s, whose results (format %d) have other definitions",
                        stored->version, stored->format);
  if (strcmp(stored->text, requested->text) != 0) return "the scenario has changed since";
  if (strcmp(stored->overrides, requested->overrides) != 0)
    return arena_printf(arena, "it had the overrides %s, not %s", stored->overrides, requested->overrides);
  if (strcmp(stored->policies, requested->policies) != 0)
    return arena_printf(arena, "it selected the policies %s, not %s", stored->policies, requested->policies);
  if (strcmp(stored->inputs_digest, requested->inputs_digest) != 0)
    return "an input file of the scenario has changed since";
  if (strcmp(stored->log, requested->log) != 0) return arena_printf(arena, "it was run with --log %s", stored->log);
  if (strcmp(stored->version, requested->version) != 0)
    return arena_printf(arena, "it was run by mecsim %s", stored->version);
  return nullptr;
}

static StudyIds read_finished_runs(Arena *arena, Database *database, int64_t study_id, bool *done, int32_t count) {
  sqlite3_stmt *runs =
      sql_prepare(arena, database, "SELECT status = 'done' FROM planned_runs WHERE study_id = ? ORDER BY run_id",
                  SQL_VALUES(SQL_INT(study_id)));
  int32_t stored_count = 0;
  for (; sql_step(database, runs); stored_count++)
    if (stored_count < count) done[stored_count] = sqlite3_column_int(runs, 0);
  if (stored_count != count)
    raise_input_error((InputLocation){database->path, 0},
                      "study %lld has %d runs, expected %d; omit --resume to start a new study", (long long)study_id,
                      stored_count, count);
  return (StudyIds){study_id, studies_get_first_run_id(database, study_id)};
}

StudyIds studies_resume(Arena *parent, Database *database, const StudyConfig *config, bool *done, int32_t count) {
  Arena *arena = arena_create(parent);
  sqlite3_stmt *row = sql_prepare(
      arena, database,
      "SELECT " CONFIG_COLUMNS ", study_id FROM studies LEFT JOIN searches USING (study_id) WHERE repeat_of IS NULL"
      " AND (scenario = ? OR scenario_path = ? OR scenario_text = ?) AND minimize IS ? ORDER BY study_id DESC",
      SQL_VALUES(SQL_STRING(config->scenario), SQL_STRING(config->path), SQL_STRING(config->text),
                 SQL_STRING(config->minimize)));
  StudyIds ids = {0};
  const char *mismatch = nullptr;
  while (!ids.study_id && sql_step(database, row)) {
    StudyConfig stored = read_study_config(arena, row);
    int64_t study_id = sqlite3_column_int64(row, CONFIG_COLUMN_COUNT);
    const char *change = describe_difference(arena, &stored, config);
    if (!change)
      ids = config->minimize ? (StudyIds){.study_id = study_id}
                             : read_finished_runs(arena, database, study_id, done, count);
    else if (!mismatch)
      mismatch = arena_printf(arena, "cannot resume study %lld: %s", (long long)study_id, change);
  }
  if (!ids.study_id && mismatch)
    raise_input_error((InputLocation){database->path, 0},
                      "%s; restore that configuration, or omit --resume to start a new study", mismatch);
  arena_destroy(arena);
  return ids;
}

static bool set_status(Database *database, int64_t run_id, const char *status, const char *message) {
  sql_execute(database, "UPDATE planned_runs SET status = ?, message = ? WHERE run_id = ? AND status <> 'done'",
              SQL_VALUES(SQL_STRING(status), SQL_STRING(message), SQL_INT(run_id)));
  return sqlite3_changes(database->handle);
}

void studies_finish_run(Arena *parent, Database *database, int64_t run_id, Spool *rows, const char *warning) {
  Arena *arena = arena_create(parent);
  database_begin(arena, database);
  if (set_status(database, run_id, "done", warning)) spool_insert(arena, rows, database, "run_id", run_id);
  slo_verdicts_update(arena, database, run_id);
  database_commit(database);
  arena_destroy(arena);
}

void studies_fail_run(Arena *parent, Database *database, int64_t run_id, const char *message) {
  Arena *arena = arena_create(parent);
  database_begin(arena, database);
  set_status(database, run_id, "failed", message);
  slo_verdicts_update(arena, database, run_id);
  database_commit(database);
  arena_destroy(arena);
}

void studies_read_run(Arena *arena, Database *database, int64_t run_id, StudyConfig *config, RunKey *key) {
  sqlite3_stmt *row = sql_prepare(database->arena, database,
                                  "SELECT " CONFIG_COLUMNS ", point, replication, policy"
                                  " FROM planned_runs JOIN studies USING (study_id) WHERE run_id = ?",
                                  SQL_VALUES(SQL_INT(run_id)));
  if (!sql_step(database, row))
    raise_input_error((InputLocation){database->path, 0}, "there is no run %lld; write a run_id from the view `runs`",
                      (long long)run_id);
  *config = read_study_config(arena, row);
  *key = (RunKey){.point = sqlite3_column_int(row, CONFIG_COLUMN_COUNT),
                  .replication = sqlite3_column_int(row, CONFIG_COLUMN_COUNT + 1),
                  .policy = sql_get_string(arena, row, CONFIG_COLUMN_COUNT + 2)};
  sqlite3_reset(row);
}

static int compare_names(const void *one, const void *other) {
  return strcmp(((const SummaryValue *)one)->name, ((const SummaryValue *)other)->name);
}

RunSummary studies_read_run_summary(Arena *arena, Database *database, int64_t run_id) {
  RunSummary summary = {};
  sqlite3_stmt *row =
      sql_prepare(database->arena, database, "SELECT * FROM run_totals WHERE run_id = ?", SQL_VALUES(SQL_INT(run_id)));
  if (!sql_step(database, row)) return summary;
  for (int column = 1; column < sqlite3_column_count(row); column++) {
    const char *name = sqlite3_column_name(row, column);
    if (!name) raise_runtime_error("out of memory");
    LIST_PUSH(arena, summary, (SummaryValue){arena_copy_string(arena, name), sql_get_number(row, column)});
  }
  sqlite3_reset(row);
  if (summary.count) qsort(summary.items, summary.count, sizeof *summary.items, compare_names);
  return summary;
}

int64_t studies_find(Database *database, int64_t study_id) {
  InputLocation location = {database->path, 0};
  long long latest = sql_execute(database, "SELECT max(study_id) FROM studies", nullptr);
  if (!latest) raise_input_error(location, "the database holds no study; add one with `mecsim run`");
  if (study_id && !sql_execute(database, "SELECT 1 FROM studies WHERE study_id = ?", SQL_VALUES(SQL_INT(study_id))))
    raise_input_error(location, "there is no study %lld; the latest is %lld", (long long)study_id, latest);
  return study_id ? study_id : latest;
}
