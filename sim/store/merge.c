#include "sim/store/merge.h"

#include "sim/core/same_file.h"
#include "sim/store/slo_verdicts.h"

// The run `m` of the target's study ?1 is the source's run `s`.
#define SAME_RUN_CONDITION                                                                                             \
  "m.study_id = ?1 AND m.point = s.point AND m.policy = s.policy AND m.replication = s.replication"

typedef LIST(sqlite3_stmt *) Statements;

// For each table whose first column is `id_name`, prepares a statement that copies the rows with id ?2 under id ?1.
static Statements prepare_copies(Arena *arena, Database *database, const char *id_name) {
  sqlite3_stmt *tables = sql_prepare(
      arena, database,
      "SELECT printf('INSERT OR IGNORE INTO main.\"%w\" SELECT ?1, %s FROM source.\"%w\" WHERE %s = ?2', t.name,"
      "   (SELECT group_concat(printf('\"%w\"', name)) FROM pragma_table_info(t.name, 'main') WHERE cid > 0), t.name, "
      "?1)"
      " FROM main.sqlite_schema t JOIN source.sqlite_schema USING (type, name)"
      " WHERE type = 'table' AND t.name NOT IN ('studies', 'planned_runs', 'slo_verdicts')"
      "   AND (SELECT name FROM pragma_table_info(t.name, 'main') WHERE cid = 0) = ?1",
      SQL_VALUES(SQL_STRING(id_name)));
  Statements copies = {0};
  while (sql_step(database, tables))
    LIST_PUSH(arena, copies, sql_prepare(arena, database, sql_get_string(arena, tables, 0), nullptr));
  return copies;
}

static void copy_rows(Database *database, Statements copies, int64_t new_id, int64_t old_id) {
  for (int32_t i = 0; i < copies.count; i++) {
    sql_bind(database, copies.items[i], SQL_VALUES(SQL_INT(new_id), SQL_INT(old_id)));
    sql_step(database, copies.items[i]);
  }
}

// Returns the id in the target of the source's study `old_id`.
static int64_t find_or_add_study(Arena *arena, Database *database, int64_t old_id) {
  int64_t id = sql_execute(
      database, "SELECT m.study_id FROM main.studies m JOIN source.studies s USING (token) WHERE s.study_id = ?",
      SQL_VALUES(SQL_INT(old_id)));
  if (id) return id;
  sqlite3_stmt *insertion = sql_prepare(
      arena, database,
      "SELECT printf('INSERT INTO main.studies (%s) SELECT %s FROM source.studies WHERE study_id = ?', names, names)"
      " FROM (SELECT group_concat(printf('\"%w\"', name)) AS names FROM pragma_table_info('studies', 'main')"
      "       WHERE cid > 0 AND name IN (SELECT name FROM pragma_table_info('studies', 'source')))",
      nullptr);
  sql_step(database, insertion);
  const char *sql = sql_get_string(arena, insertion, 0);
  sqlite3_reset(insertion);
  sql_execute(database, sql, SQL_VALUES(SQL_INT(old_id)));
  return sqlite3_last_insert_rowid(database->handle);
}

// A search adds runs as it proceeds, so a copy of its study may lack some, and their points.
static void add_missing_rows(Database *database, Statements copies, int64_t new_id, int64_t old_id) {
  const SqlValue *ids = SQL_VALUES(SQL_INT(new_id), SQL_INT(old_id));
  sql_execute(database,
              "DELETE FROM main.searches AS m WHERE study_id = ?1 AND EXISTS (SELECT 1 FROM source.searches s"
              " WHERE s.study_id = ?2 AND s.status <> 'running' AND s.run_count >= coalesce(m.run_count, 0))",
              ids);
  sql_execute(database,
              "INSERT INTO main.planned_runs (study_id, point, policy, replication, seed, network)"
              " SELECT ?1, point, policy, replication, seed, network FROM source.planned_runs s WHERE study_id = ?2"
              " AND NOT EXISTS (SELECT 1 FROM main.planned_runs m WHERE " SAME_RUN_CONDITION ") ORDER BY run_id",
              ids);
  copy_rows(database, copies, new_id, old_id);
}

// Copies the status of a run that the target has not finished. Returns whether its results must be copied.
static bool copy_run_status(Database *database, int64_t new_id, int64_t old_id) {
  return sql_execute(
      database,
      "UPDATE main.planned_runs AS m SET status = s.status, message = s.message FROM source.planned_runs s"
      " WHERE m.run_id = ? AND s.run_id = ? AND m.status <> 'done' AND s.status <> 'pending'"
      " RETURNING status = 'done'",
      SQL_VALUES(SQL_INT(new_id), SQL_INT(old_id)));
}

static void detach_source(void *handle) {
  sqlite3_exec(handle, "DETACH source", nullptr, nullptr, nullptr);
}

MergeCounts database_merge(Arena *parent, Database *target, const char *path, void (*report_progress)(void *context),
                           void *context) {
  if (is_same_file(path, target->path)) return (MergeCounts){0};
  Arena *arena = arena_create(parent);
  const Database *source = database_open_reader(arena, path); // migrates it
  sql_execute(target, "ATTACH ? AS source", SQL_VALUES(SQL_STRING(source->file_name)));
  arena_register_cleanup(arena, target->handle, detach_source);
  database_begin(arena, target);
  Statements study_copies = prepare_copies(arena, target, "study_id");
  Statements run_copies = prepare_copies(arena, target, "run_id");
  sqlite3_stmt *studies = sql_prepare(arena, target, "SELECT study_id FROM source.studies ORDER BY study_id", nullptr);
  sqlite3_stmt *runs = sql_prepare(arena, target,
                                   "SELECT m.run_id, s.run_id FROM source.planned_runs s CROSS JOIN main.planned_runs m"
                                   " WHERE s.study_id = ?2 AND " SAME_RUN_CONDITION " ORDER BY s.run_id",
                                   nullptr);
  MergeCounts merged = {0};
  while (sql_step(target, studies)) {
    int64_t old_study_id = sqlite3_column_int64(studies, 0), study_id = find_or_add_study(arena, target, old_study_id);
    add_missing_rows(target, study_copies, study_id, old_study_id);
    for (sql_bind(target, runs, SQL_VALUES(SQL_INT(study_id), SQL_INT(old_study_id))); sql_step(target, runs);
         merged.run_count++) {
      report_progress(context);
      int64_t new_id = sqlite3_column_int64(runs, 0), old_id = sqlite3_column_int64(runs, 1);
      if (!copy_run_status(target, new_id, old_id)) continue;
      copy_rows(target, run_copies, new_id, old_id);
      merged.copied_count++;
    }
    slo_verdicts_update_study(arena, target, study_id);
  }
  database_commit(target);
  arena_destroy(arena);
  return merged;
}
