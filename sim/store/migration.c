#include "sim/store/migration.h"

static const char schema[] = {
#embed "data/schema.sql"
    , 0};

static const char upgrade_from_1[] = {
#embed "data/upgrade-from-1.sql"
    , 0};

static void add_missing_columns(Arena *arena, Database *database, Database *reference, const char *table) {
  sqlite3_stmt *column = sql_prepare(arena, reference,
                                     "SELECT name, printf('ALTER TABLE \"%w\" ADD COLUMN \"%w\" %s', ?1, name, type)"
                                     " || iif(\"notnull\", ' NOT NULL', '') || coalesce(' DEFAULT ' || dflt_value, '')"
                                     " FROM pragma_table_info(?1)",
                                     SQL_VALUES(SQL_STRING(table)));
  while (sql_step(reference, column))
    if (!sql_execute(database, "SELECT 1 FROM pragma_table_info(?) WHERE name = ?",
                     SQL_VALUES(SQL_STRING(table), SQL_STRING(sql_get_string(arena, column, 0)))))
      sql_execute_script(database, sql_get_string(arena, column, 1));
}

// `reference` is an empty database with the current schema.
static void match_schema(Arena *arena, Database *database, Database *reference) {
  sqlite3_stmt *object = sql_prepare(
      arena, reference, "SELECT name, sql, type = 'table', type FROM sqlite_schema WHERE sql NOT NULL ORDER BY rowid",
      nullptr);
  while (sql_step(reference, object)) {
    const char *name = sql_get_string(arena, object, 0), *type = sql_get_string(arena, object, 3);
    bool exists = sql_execute(database, "SELECT 1 FROM sqlite_schema WHERE name = ? AND type = ?",
                              SQL_VALUES(SQL_STRING(name), SQL_STRING(type)));
    if (exists && sqlite3_column_int(object, 2)) {
      add_missing_columns(arena, database, reference, name);
      continue;
    }
    if (exists) sql_execute_script(database, arena_printf(arena, "DROP %s \"%s\"", type, name));
    sql_execute_script(database, sql_get_string(arena, object, 1));
  }
}

void migrate_database(Arena *parent, Database *database) {
  Arena *arena = arena_create(parent);
  database_begin(arena, database);
  // Read under the write lock, because another process may have migrated the file meanwhile.
  int64_t format = sql_execute(database, "PRAGMA user_version", nullptr);
  if (!format) sql_execute_script(database, schema);
  if (format == 1) {
    sql_execute_script(database, "PRAGMA secure_delete = OFF");
    Database *reference = database_open_in_memory(arena);
    sql_execute_script(reference, schema);
    match_schema(arena, database, reference);
    sql_execute_script(database, upgrade_from_1);
  }
  if (format < DATABASE_FORMAT)
    sql_execute_script(database, arena_printf(arena, "PRAGMA user_version = %d", DATABASE_FORMAT));
  database_commit(database);
  arena_destroy(arena);
}
