// A connection to a results database. SQLite errors are raised. One thread may use it at a time.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/error.h"

#include <sqlite3.h>
#include <time.h>

// Called while another process holds the lock. If `should_retry` returns false, ERROR_INTERRUPTED is raised.
typedef struct {
  void *context;
  bool (*should_retry)(void *context, double waited_s);
} BusyHandler;

typedef struct {
  sqlite3 *handle;
  Arena *arena;          // owns `handle`
  const char *path;      // as the user gave it
  const char *file_name; // of the open file, for SQLite
  BusyHandler busy_handler;
  bool uses_write_ahead_log;
  time_t flushed_at; // when the last durable transaction began
} Database;

// Both open functions reject a file that is not a results database or has a later format, and do not modify it. They
// migrate an older format; a reader migrates a temporary copy if the file is read-only. A reader sees one snapshot,
// regardless of concurrent writes.
Database *database_open_reader(Arena *arena, const char *path);
// Creates the file if it does not exist.
Database *database_open_writer(Arena *arena, const char *path, BusyHandler busy_handler);

Database *database_open_in_memory(Arena *arena);

// Begins a write transaction, which is rolled back when `arena` is destroyed unless database_commit was called.
void database_begin(Arena *arena, Database *database);
void database_commit(Database *database);

// Raises the error of the last SQLite call.
[[noreturn]] void database_raise_error(const Database *database);

typedef struct {
  enum { SQL_VALUE_END, SQL_VALUE_INTEGER, SQL_VALUE_STRING } kind;
  int64_t integer;
  const char *string; // may be NULL
} SqlValue;

#define SQL_INT(value) ((SqlValue){.kind = SQL_VALUE_INTEGER, .integer = (value)})
#define SQL_STRING(value) ((SqlValue){.kind = SQL_VALUE_STRING, .string = (value)})
// Builds the parameter list of a statement. Pass NULL for a statement without parameters.
#define SQL_VALUES(...) ((const SqlValue[]){__VA_ARGS__, {.kind = SQL_VALUE_END}})

// The statement is finalized with `arena`, which must be destroyed before the database's arena.
sqlite3_stmt *sql_prepare(Arena *arena, Database *database, const char *sql, const SqlValue *values);
// Finalizes a statement that the caller prepared when `arena` is destroyed.
void sql_register_cleanup(Arena *arena, sqlite3_stmt *statement);
// Resets `statement` and binds `values`.
void sql_bind(Database *database, sqlite3_stmt *statement, const SqlValue *values);
// Returns whether there is a row.
bool sql_step(Database *database, sqlite3_stmt *statement);
// Executes one statement. Returns the first column of its first row, or 0 if it has no row.
int64_t sql_execute(Database *database, const char *sql, const SqlValue *values);

// Executes any number of statements that have no parameters.
void sql_execute_script(Database *database, const char *sql);

// Returns a column of the current row; NaN for NULL.
double sql_get_number(sqlite3_stmt *statement, int column);
// Returns a copy of a column of the current row; "" for NULL.
const char *sql_get_string(Arena *arena, sqlite3_stmt *statement, int column);
