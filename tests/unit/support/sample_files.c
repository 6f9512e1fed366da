#include "tests/unit/support/sample_files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int samples_setup(void **state) {
  Arena *arena = arena_create(nullptr);
  SampleDirectory *samples = *state = NEW(arena, SampleDirectory, 1);
  *samples = (SampleDirectory){arena, mkdtemp(arena_printf(arena, "%s/mecsim-XXXXXX", P_tmpdir))};
  return !samples->directory;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
  return remove(path);
}

int samples_teardown(void **state) {
  const SampleDirectory *samples = *state;
  int failed = nftw(samples->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  arena_destroy(samples->arena);
  return failed;
}

const char *write_sample_file(const SampleDirectory *samples, const char *name, const char *text) {
  const char *path = arena_printf(samples->arena, "%s/%s", samples->directory, name);
  FILE *file = open_test_file(path, "wb");
  for (; *text; text++) fputc(*text == '`' ? '"' : *text, file);
  assert_int_equal(fclose(file), 0);
  return path;
}

void assert_outcome(void (*body)(void *context), void *context, const char *expected) {
  Error error;
  bool succeeded = error_guard(&error, body, context);
  if (succeeded && expected) fail_msg("no error was raised; expected: %s", expected);
  if (!succeeded && (!expected || error.kind != ERROR_INPUT || !strstr(error.message, expected)))
    fail_msg("actual: %s\nexpected: %s", error.message, expected ? expected : "success");
}
