// Named queries and user-supplied SQL.
#pragma once

#include "sim/store/database.h"

typedef struct {
  const char *name;
  const char *sql; // its first line is a comment that describes it
} NamedQuery;

// Terminated by an entry whose `name` is NULL.
extern const NamedQuery named_queries[];

// Raises an input error for an unknown name, invalid SQL, several statements, or a statement that would change the
// database or the process. The view `latest_runs` shows the study `study_id`, or the latest if that is 0.
sqlite3_stmt *query_prepare(Arena *arena, Database *database, int64_t study_id, const char *name_or_sql);
// As sql_step, but a fault of the statement, such as an invalid argument of a function, is an input error.
bool query_step(Database *database, sqlite3_stmt *statement);
