#include "sim/store/searches.h"

#include "sim/store/slo_verdicts.h"

void searches_add_point(Arena *parent, Database *database, int64_t study_id, int32_t point, const char *inputs_digest,
                        Spool *rows) {
  Arena *arena = arena_create(parent);
  database_begin(arena, database);
  const SqlValue *values = SQL_VALUES(SQL_INT(study_id), SQL_INT(point), SQL_STRING(inputs_digest));
  if (sql_execute(database, "SELECT inputs_digest <> ?3 FROM search_points WHERE study_id = ?1 AND point = ?2", values))
    raise_input_error((InputLocation){database->path, 0},
                      "cannot resume study %lld: an input file of point %d has changed since; restore it, or omit "
                      "--resume to start a new study",
                      (long long)study_id, point);
  sql_execute(database, "INSERT OR IGNORE INTO search_points (study_id, point, inputs_digest) VALUES (?, ?, ?)",
              values);
  if (sqlite3_changes(database->handle)) spool_insert(arena, rows, database, "study_id", study_id);
  database_commit(database);
  arena_destroy(arena);
}

void searches_add_runs(Arena *parent, Database *database, int64_t study_id, const RunKey *keys, int32_t count,
                       StoredRun *runs) {
  Arena *arena = arena_create(parent);
  database_begin(arena, database);
  sqlite3_stmt *stored = sql_prepare(arena, database,
                                     "SELECT run_id, status = 'done' OR " SQL_STOPPED_AS_OVERLOADED " FROM planned_runs"
                                     " WHERE study_id = ? AND point = ? AND policy = ? AND replication = ?",
                                     nullptr);
  for (int32_t i = 0; i < count; i++) {
    const RunKey *key = &keys[i];
    sql_bind(database, stored,
             SQL_VALUES(SQL_INT(study_id), SQL_INT(key->point), SQL_STRING(key->policy), SQL_INT(key->replication)));
    if (sql_step(database, stored)) {
      runs[i] = (StoredRun){sqlite3_column_int64(stored, 0), sqlite3_column_int(stored, 1)};
      continue;
    }
    sql_execute(
        database,
        "INSERT INTO planned_runs (study_id, point, policy, replication, seed, network) VALUES (?, ?, ?, ?, ?, ?)",
        SQL_VALUES(SQL_INT(study_id), SQL_INT(key->point), SQL_STRING(key->policy), SQL_INT(key->replication),
                   SQL_INT((int64_t)key->seed), SQL_STRING(key->network)));
    runs[i] = (StoredRun){sqlite3_last_insert_rowid(database->handle), false};
    slo_verdicts_update(arena, database, runs[i].run_id);
    sql_execute(database,
                "UPDATE searches SET status = 'running', point = NULL, policy = NULL, value = NULL, low = NULL,"
                " high = NULL, notes = NULL WHERE study_id = ?",
                SQL_VALUES(SQL_INT(study_id)));
  }
  sqlite3_reset(stored);
  database_commit(database);
  arena_destroy(arena);
}

void searches_write_answer(Arena *parent, Database *database, int64_t study_id, const SearchAnswer *answer) {
  Arena *arena = arena_create(parent);
  database_begin(arena, database);
  sqlite3_stmt *update = sql_prepare(
      arena, database,
      "UPDATE searches SET status = ?2, point_count = ?3, policy_count = ?4, point = ?5, policy = ?6, run_count = ?7,"
      " notes = ?8, value = ?9, low = ?10, high = ?11 WHERE study_id = ?1",
      SQL_VALUES(SQL_INT(study_id), SQL_STRING(answer->is_found ? "found" : "none"), SQL_INT(answer->point_count),
                 SQL_INT(answer->policy_count), SQL_INT(answer->point), SQL_STRING(answer->policy),
                 SQL_INT(answer->run_count), SQL_STRING(answer->notes)));
  sqlite3_bind_double(update, 9, answer->value.value);
  sqlite3_bind_double(update, 10, answer->value.low);
  sqlite3_bind_double(update, 11, answer->value.high);
  sql_step(database, update);
  database_commit(database);
  arena_destroy(arena);
}
