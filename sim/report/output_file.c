#include "sim/report/output_file.h"

#include "sim/core/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct OutputFile {
  const OutputKind *kind;
  const char *path, *target, *temporary_path;
  FILE *stream;
};

static bool has_signature(const char *path, const char *signature) {
  char start[256];
  FILE *file = fopen(path, "re");
  size_t size = file ? fread(start, 1, sizeof start, file) : 0;
  if (file) fclose(file);
  return memmem(start, size, signature, strlen(signature));
}

// SQLite's auxiliary files may be empty or absent while a study is being written.
static bool is_sqlite_auxiliary_file(const char *path) {
  const char *suffix = strrchr(path, '-');
  return suffix && (!strcmp(suffix, "-wal") || !strcmp(suffix, "-shm") || !strcmp(suffix, "-journal"));
}

// Returns the path to replace, which is the target of a symbolic link.
static const char *check_destination(Arena *arena, const char *path, const OutputKind *kind) {
  InputLocation location = {path, 0};
  struct stat status;
  if (!*path)
    raise_input_error((InputLocation){}, "the %s has no name; write one such as %s", kind->noun, kind->example);
  char *resolved = realpath(path, nullptr);
  const char *target = resolved ? arena_register_cleanup(arena, resolved, free) : path;
  if (is_sqlite_auxiliary_file(target))
    raise_input_error(location, "SQLite reserves this file name; use one such as %s", kind->example);
  if (stat(target, &status)) return target;
  if (!S_ISREG(status.st_mode)) raise_input_error(location, "this is not a file; name one, such as %s", kind->example);
  if (status.st_size && !has_signature(target, kind->signature))
    raise_input_error(location, "this is not a mecsim %s, so it is not overwritten; name another file with -o",
                      kind->noun);
  return target;
}

static void discard_file(void *context) {
  OutputFile *file = context;
  if (!file->stream) return;
  fclose(file->stream);
  unlink(file->temporary_path);
}

OutputFile *output_file_prepare(Arena *arena, const char *path, const OutputKind *kind) {
  const char *target = check_destination(arena, path, kind);
  const char *temporary_path = arena_printf(arena, "%s.%d.tmp", target, gettid());
  OutputFile *file = arena_register_cleanup(arena, NEW(arena, OutputFile, 1), discard_file);
  *file = (OutputFile){kind, path, target, temporary_path, nullptr};
  return file;
}

FILE *output_file_create_stream(OutputFile *file) {
  file->stream = fopen(file->temporary_path, "wxe");
  if (!file->stream && errno == ENOMEM) raise_runtime_error("out of memory");
  if (!file->stream)
    raise_input_error((InputLocation){file->path, 0}, "cannot write to its directory: %s", strerror(errno));
  return file->stream;
}

void output_file_commit(OutputFile *file) {
  if (fflush(file->stream) || ferror(file->stream) || fsync(fileno(file->stream)) ||
      rename(file->temporary_path, file->target))
    raise_runtime_error("%s: cannot write the %s: %s", file->path, file->kind->noun, strerror(errno));
  fclose(file->stream);
  file->stream = nullptr;
}
