#include "sim/store/database.h"

#include "sim/store/migration.h"
#include "sim/store/ofd_vfs.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

constexpr int APPLICATION_ID = 0x4d454353; // "MECS"
constexpr int RETRY_MS = 5;
constexpr int READER_TIMEOUT_S = 60;

void database_raise_error(const Database *database) {
  const char *path = database->path, *reason = sqlite3_errmsg(database->handle);
  int code = sqlite3_errcode(database->handle), system_errno = sqlite3_system_errno(database->handle);
  switch (code) {
  case SQLITE_NOTADB:
    raise_input_error((InputLocation){path, 0}, "this is not a mecsim results database; name another file");
  case SQLITE_CORRUPT:
    raise_input_error((InputLocation){path, 0}, "the database is corrupt or truncated; use an intact copy");
  case SQLITE_CANTOPEN:
    raise_runtime_error("%s: cannot open the database: %s", path, system_errno ? strerror(system_errno) : reason);
  case SQLITE_READONLY: raise_runtime_error("%s: the database or its directory is read-only; name another file", path);
  case SQLITE_NOMEM: raise_runtime_error("out of memory");
  case SQLITE_FULL: raise_runtime_error("%s: the disk is full", path);
  case SQLITE_IOERR:
    if (sqlite3_extended_errcode(database->handle) == SQLITE_IOERR_LOCK)
      raise_runtime_error(
          "%s: this file system has no file locks; write to a local disk, and copy the database afterwards", path);
    raise_runtime_error("%s: %s%s%s", path, reason, system_errno ? ": " : "; the disk may be full",
                        system_errno ? strerror(system_errno) : "");
  case SQLITE_BUSY:
    if (database->busy_handler.should_retry) error_raise(&(Error){ERROR_INTERRUPTED, "interrupted"});
    raise_runtime_error("%s: another process keeps the database locked; try again when it has finished", path);
  default: raise_runtime_error("%s: %s", path, reason);
  }
}

static void check_result(const Database *database, int code) {
  if (code != SQLITE_OK) database_raise_error(database);
}

void sql_execute_script(Database *database, const char *sql) {
  check_result(database, sqlite3_exec(database->handle, sql, nullptr, nullptr, nullptr));
}

static int bind_values(sqlite3_stmt *statement, const SqlValue *values) {
  int code = SQLITE_OK;
  for (int i = 0; values && values[i].kind != SQL_VALUE_END && code == SQLITE_OK; i++)
    code = values[i].kind == SQL_VALUE_INTEGER
               ? sqlite3_bind_int64(statement, i + 1, values[i].integer)
               : sqlite3_bind_text(statement, i + 1, values[i].string, -1, SQLITE_TRANSIENT);
  return code;
}

void sql_bind(Database *database, sqlite3_stmt *statement, const SqlValue *values) {
  sqlite3_reset(statement);
  check_result(database, bind_values(statement, values));
}

static void finalize_statement(void *statement) {
  sqlite3_finalize(statement);
}

void sql_register_cleanup(Arena *arena, sqlite3_stmt *statement) {
  arena_register_cleanup(arena, statement, finalize_statement);
}

sqlite3_stmt *sql_prepare(Arena *arena, Database *database, const char *sql, const SqlValue *values) {
  sqlite3_stmt *statement = nullptr;
  check_result(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, nullptr));
  sql_register_cleanup(arena, statement);
  sql_bind(database, statement, values);
  return statement;
}

bool sql_step(Database *database, sqlite3_stmt *statement) {
  int code = sqlite3_step(statement);
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_raise_error(database);
  return code == SQLITE_ROW;
}

int64_t sql_execute(Database *database, const char *sql, const SqlValue *values) {
  sqlite3_stmt *statement = nullptr;
  check_result(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, nullptr));
  int code = bind_values(statement, values);
  int64_t result = code == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  check_result(database, sqlite3_finalize(statement));
  if (code != SQLITE_OK) raise_runtime_error("%s: %s", database->path, sqlite3_errstr(code));
  return result;
}

double sql_get_number(sqlite3_stmt *statement, int column) {
  return sqlite3_column_type(statement, column) == SQLITE_NULL ? NAN : sqlite3_column_double(statement, column);
}

const char *sql_get_string(Arena *arena, sqlite3_stmt *statement, int column) {
  const char *string = (const char *)sqlite3_column_text(statement, column);
  return arena_copy_string(arena, string ? string : "");
}

static void roll_back_transaction(void *handle) {
  if (!sqlite3_get_autocommit(handle)) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

// A flush would dominate the time of short runs, so at most one commit per second flushes the write-ahead log.
static void set_commit_durability(Database *database) {
  time_t now = time(nullptr);
  sql_execute_script(database,
                     now == database->flushed_at ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = FULL");
  database->flushed_at = now;
}

// The PRAGMA is a write, so it takes the lock. BEGIN IMMEDIATE would also lock attached databases, which are only read.
void database_begin(Arena *arena, Database *database) {
  if (database->uses_write_ahead_log) set_commit_durability(database);
  arena_register_cleanup(arena, database->handle, roll_back_transaction);
  sql_execute_script(database, arena_printf(arena, "BEGIN; PRAGMA main.application_id = %d", APPLICATION_ID));
}

void database_commit(Database *database) {
  sql_execute_script(database, "COMMIT");
}

static int wait_for_lock(void *context, int attempts) {
  const BusyHandler *busy_handler = &((Database *)context)->busy_handler;
  double waited_s = attempts * RETRY_MS / 1000.0;
  if (!(busy_handler->should_retry ? busy_handler->should_retry(busy_handler->context, waited_s)
                                   : waited_s < READER_TIMEOUT_S))
    return 0;
  sqlite3_sleep(RETRY_MS);
  return 1;
}

static void close_handle(void *handle) {
  sqlite3_close_v2(handle);
}

// Returns `path` in a form that SQLite does not interpret, as it would :memory: or file:x.
static const char *get_file_name(Arena *arena, const char *path) {
  return arena_printf(arena, "%s%s", path[0] == '/' ? "" : "./", path);
}

static Database *open_file(Arena *arena, const char *path, const char *file_name, int flags, BusyHandler busy_handler) {
  Database *database = NEW(arena, Database, 1);
  *database = (Database){
      .arena = arena, .path = arena_copy_string(arena, path), .file_name = file_name, .busy_handler = busy_handler};
  int code = sqlite3_open_v2(file_name, &database->handle, flags | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                             ofd_vfs_register());
  sqlite3 *handle = arena_register_cleanup(arena, database->handle, close_handle);
  check_result(database, code);
  sqlite3_busy_handler(handle, wait_for_lock, database);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  return database;
}

Database *database_open_in_memory(Arena *arena) {
  return open_file(arena, ":memory:", ":memory:", SQLITE_OPEN_CREATE, (BusyHandler){});
}

static Database *open_connection(Arena *arena, const char *path, int flags, BusyHandler busy_handler) {
  struct stat file;
  InputLocation location = {path, 0};
  if (!*path) raise_input_error((InputLocation){0}, "the database has no name; write one such as results.db");
  if (!stat(path, &file)) {
    if (!S_ISREG(file.st_mode))
      raise_input_error(location, "this is not a file; name a results database, such as results.db");
    // SQLite would take a file of one byte for an empty database.
    if (file.st_size == 1) raise_input_error(location, "this is not a mecsim results database; name another file");
  } else if (!(flags & SQLITE_OPEN_CREATE))
    raise_input_error(location, "%s; name a database that `mecsim run` has written", strerror(errno));
  return open_file(arena, path, get_file_name(arena, path), flags, busy_handler);
}

// Returns the format version, or 0 for an empty file. It is one statement because another process may be creating the
// schema.
static int64_t read_format(Database *database) {
  int64_t format =
      sql_execute(database,
                  "SELECT CASE WHEN application_id = ? AND user_version > 0 THEN user_version"
                  " WHEN application_id OR user_version OR EXISTS (SELECT * FROM sqlite_schema) THEN -1 END"
                  " FROM pragma_application_id, pragma_user_version",
                  SQL_VALUES(SQL_INT(APPLICATION_ID)));
  InputLocation location = {database->path, 0};
  if (format < 0) raise_input_error(location, "this is not a mecsim results database; name another file");
  if (format > DATABASE_FORMAT)
    raise_input_error(
        location,
        "a later mecsim wrote this database in format %lld; this version reads formats up to %d, so upgrade it",
        (long long)format, DATABASE_FORMAT);
  return format;
}

// A write-ahead log needs memory that all connections share, so it is unsafe on any file system that other hosts can
// mount, such as NFS, Lustre, GFS2 or FUSE.
static bool is_on_local_file_system(const char *path) {
  static const uint32_t magic_numbers[] = {
      0xef53,     // ext2, ext3 and ext4
      0x58465342, // XFS
      0x9123683e, // Btrfs
      0x2fc12fc1, // ZFS
      0xf2f52010, // F2FS
      0xca451a4e, // bcachefs
      0x01021994, // tmpfs
      0x858458f6, // ramfs
      0x794c7630, // overlayfs
  };
  struct statfs system;
  if (statfs(path, &system)) return false;
  for (int i = 0; i < COUNT_OF(magic_numbers); i++)
    if ((uint32_t)system.f_type == magic_numbers[i]) return true;
  return false;
}

// Leaves one plain file, which any client can read from any medium. Does nothing while other connections are open.
static void try_to_end_write_ahead_log(void *context) {
  Database *database = context;
  sqlite3_busy_handler(database->handle, nullptr, nullptr);
  if (sqlite3_wal_checkpoint_v2(database->handle, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr) == SQLITE_OK)
    sqlite3_exec(database->handle, "PRAGMA synchronous = FULL; PRAGMA journal_mode = DELETE", nullptr, nullptr,
                 nullptr);
  sqlite3_busy_handler(database->handle, wait_for_lock, database);
}

// SQLite does not always call the busy handler for these statements.
static void set_journal_mode(Database *database, const char *pragma) {
  sql_execute_script(database, "PRAGMA synchronous = FULL");
  for (int attempts = 0; sqlite3_exec(database->handle, pragma, nullptr, nullptr, nullptr); attempts++)
    if (sqlite3_errcode(database->handle) != SQLITE_BUSY || !wait_for_lock(database, attempts))
      database_raise_error(database);
}

// With a write-ahead log, readers and the writer never wait for each other.
static void begin_write_ahead_log(Arena *arena, Database *database) {
  set_journal_mode(database, "PRAGMA journal_mode = WAL");
  arena_register_cleanup(arena, database, try_to_end_write_ahead_log);
  database->uses_write_ahead_log = true;
  sql_execute_script(database, "PRAGMA journal_size_limit = 33554432");
}

static void remove_file(void *path) {
  unlink(path);
}

static Database *open_temporary_copy(Arena *arena, Database *original) {
  const char *directory = secure_getenv("TMPDIR");
  char *name = arena_printf(arena, "%s/mecsim-XXXXXX", directory && *directory ? directory : "/tmp");
  int descriptor = mkstemp(name);
  if (descriptor < 0)
    raise_runtime_error("%s: cannot create %s to upgrade this read-only database: %s", original->path, name,
                        strerror(errno));
  close(descriptor);
  arena_register_cleanup(arena, name, remove_file);
  Database *copy = open_file(arena, original->path, get_file_name(arena, name), 0, (BusyHandler){});
  sql_execute_script(copy, "PRAGMA synchronous = OFF");
  sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", original->handle, "main");
  if (!backup) database_raise_error(copy);
  int step_code = sqlite3_backup_step(backup, -1);
  check_result(copy, sqlite3_backup_finish(backup));
  if (step_code != SQLITE_DONE) raise_runtime_error("%s: %s", original->path, sqlite3_errstr(step_code));
  return copy;
}

// A write also needs the directory, for the journal.
static bool is_writable(Arena *arena, const Database *database) {
  char *directory = arena_copy_string(arena, sqlite3_db_filename(database->handle, "main"));
  strrchr(directory, '/')[1] = 0;
  return !sqlite3_db_readonly(database->handle, "main") && !access(directory, W_OK);
}

Database *database_open_reader(Arena *arena, const char *path) {
  Database *database = open_connection(arena, path, 0, (BusyHandler){});
  int64_t format = read_format(database);
  if (!format)
    raise_input_error((InputLocation){path, 0}, "this file is empty; name a database that `mecsim run` has written");
  if (!is_on_local_file_system(path)) try_to_end_write_ahead_log(database);
  if (format < DATABASE_FORMAT) {
    if (!is_writable(arena, database)) database = open_temporary_copy(arena, database);
    migrate_database(arena, database);
  }
  sql_execute_script(database, "PRAGMA query_only = ON; BEGIN");
  return database;
}

Database *database_open_writer(Arena *arena, const char *path, BusyHandler busy_handler) {
  Database *database = open_connection(arena, path, SQLITE_OPEN_CREATE, busy_handler);
  int64_t format = read_format(database);
  sql_execute_script(database, "PRAGMA page_size = 8192; PRAGMA cache_size = -4096; PRAGMA secure_delete = OFF");
  if (is_on_local_file_system(path))
    begin_write_ahead_log(arena, database);
  else
    set_journal_mode(database, "PRAGMA journal_mode = DELETE");
  if (format < DATABASE_FORMAT) migrate_database(arena, database);
  return database;
}
