#include "sim/store/queries.h"

#include "sim/core/suggestion.h"
#include "sim/store/pooled_delays.h"
#include "sim/store/studies.h"

#include <string.h>
#include <strings.h>

const NamedQuery named_queries[] = {
#include "data/queries.inc"
    {0}};

static const InputLocation location = {"query", 0};

static const char *find_sql(const char *name_or_sql) {
  if (strpbrk(name_or_sql, " \t\n(*;")) return name_or_sql;
  Suggestion suggestion = {.typed = name_or_sql};
  for (const NamedQuery *query = named_queries; query->name; query++) {
    if (is_same_word(query->name, name_or_sql)) return query->sql;
    suggestion_add_candidate(&suggestion, query->name);
  }
  raise_input_error(location, "no query is named '%s'; %s", name_or_sql, format_suggestion(&suggestion));
}

static bool is_listed(const char *name, const char *const *names) {
  while (*names && strcasecmp(*names, name) != 0) names++;
  return *names;
}

// SQLite classifies ATTACH as read-only, although it can create files, and also pragmas such as hard_heap_limit, which
// change the whole process. Only pragmas that describe the database are allowed.
static int authorize_action(void *, int action, const char *name, const char *argument, const char *, const char *) {
  static const char *const inspections[] = {"table_info",       "table_xinfo", "table_list",      "index_list",
                                            "index_info",       "index_xinfo", "integrity_check", "quick_check",
                                            "foreign_key_list", nullptr};
  static const char *const properties[] = {"application_id", "user_version",  "schema_version",  "journal_mode",
                                           "encoding",       "page_size",     "page_count",      "freelist_count",
                                           "database_list",  "function_list", "compile_options", nullptr};
  if (action == SQLITE_PRAGMA)
    return is_listed(name, inspections) || (!argument && is_listed(name, properties)) ? SQLITE_OK : SQLITE_DENY;
  return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

// `candidates_sql` selects the known names, given the user's `sql` as its parameter.
static const char *suggest_name(Arena *arena, Database *database, const char *name, const char *candidates_sql,
                                const char *sql) {
  const char *dot = strrchr(name, '.');
  Suggestion *suggestion = NEW(arena, Suggestion, 1);
  suggestion->typed = dot ? dot + 1 : name;
  sqlite3_stmt *row = sql_prepare(arena, database, candidates_sql, SQL_VALUES(SQL_STRING(sql)));
  while (sql_step(database, row)) suggestion_add_candidate(suggestion, sql_get_string(arena, row, 0));
  return format_suggestion(suggestion);
}

// Returns the rest of `string` after `prefix`, or NULL if it does not start with it.
static const char *skip_prefix(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) ? nullptr : string + strlen(prefix);
}

[[noreturn]] static void raise_syntax_error(Arena *arena, Database *database, const char *sql) {
  static const char columns_sql[] = "SELECT DISTINCT c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
                                    " WHERE t.type <> 'index' AND ' ' || lower(?) || ' '"
                                    "   GLOB '*[^a-z0-9_]' || t.name || '[^a-z0-9_]*'";
  static const char tables_sql[] = "SELECT name FROM sqlite_schema WHERE type <> 'index' AND ? NOT NULL";
  const char *message = arena_copy_string(arena, sqlite3_errmsg(database->handle));
  const char *column = skip_prefix(message, "no such column: "), *table = skip_prefix(message, "no such table: ");
  if (table) raise_input_error(location, "%s; %s", message, suggest_name(arena, database, table, tables_sql, sql));
  if (!column) raise_input_error(location, "%s", message);
  // Later versions of SQLite quote the name, and append a hint.
  column = arena_printf(arena, "%.*s", (int)strcspn(column + (*column == '"'), "\""), column + (*column == '"'));
  bool is_quoted = strstr(sql, arena_printf(arena, "\"%s\"", column));
  raise_input_error(location, "no such column: %s; %s%s", column,
                    suggest_name(arena, database, column, columns_sql, sql),
                    is_quoted ? " (double quotes name a column; a string takes single quotes)" : "");
}

// Prepares the first statement of `*sql` and advances past it. Returns NULL if only white space and comments remain.
static sqlite3_stmt *prepare_read_only_statement(Arena *arena, Database *database, const char **sql) {
  sqlite3_stmt *statement = nullptr;
  const char *start = *sql;
  int code = sqlite3_prepare_v2(database->handle, start, -1, &statement, sql);
  if (code == SQLITE_ERROR) raise_syntax_error(arena, database, start);
  if (code != SQLITE_OK && code != SQLITE_AUTH) database_raise_error(database);
  if (statement) sql_register_cleanup(arena, statement);
  if (code == SQLITE_AUTH || !sqlite3_stmt_readonly(statement))
    raise_input_error(location, "a query only reads its database; write a SELECT, or use sqlite3 to make changes");
  return statement;
}

bool query_step(Database *database, sqlite3_stmt *statement) {
  int code = sqlite3_step(statement);
  if (code == SQLITE_ERROR || code == SQLITE_AUTH) raise_input_error(location, "%s", sqlite3_errmsg(database->handle));
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_raise_error(database);
  return code == SQLITE_ROW;
}

// A temporary view takes precedence over the stored one, and does not touch the file.
static void select_study(Arena *arena, Database *database, int64_t study_id) {
  sql_execute_script(
      database,
      arena_printf(arena,
                   "PRAGMA query_only = OFF; CREATE TEMP VIEW latest_runs AS"
                   " SELECT run_id, point, sweep, policy, replication FROM finished_runs WHERE study_id = %lld;"
                   " PRAGMA query_only = ON",
                   (long long)studies_find(database, study_id)));
}

sqlite3_stmt *query_prepare(Arena *arena, Database *database, int64_t study_id, const char *name_or_sql) {
  const char *sql = find_sql(name_or_sql);
  if (study_id) select_study(arena, database, study_id);
  // By default, SQLite reads a misspelled column name in double quotes as a string.
  sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  register_pooled_delay_functions(arena, database);
  sqlite3_set_authorizer(database->handle, authorize_action, nullptr);
  sqlite3_stmt *statement = prepare_read_only_statement(arena, database, &sql);
  if (!statement || prepare_read_only_statement(arena, database, &sql))
    raise_input_error(location, "write one statement, such as SELECT * FROM summary");
  return statement;
}
