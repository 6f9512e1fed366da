// Replays the fuzzers' seeds and findings. Those named invalid-* must raise an input error, and the others must not.
#include "tests/fuzz/targets.h"
#include "tests/unit/support/check.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

static void replay_input(char *path) {
  uint8_t bytes[8192];
  FILE *file = open_test_file(path, "rb");
  size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  assert_true(size < sizeof bytes);
  char *name = strrchr(path, '/');
  *name++ = 0;
  const char *target = strrchr(path, '/') + 1;
  bool is_valid = strncmp(name, "invalid-", strlen("invalid-")) != 0;
  if (fuzz_target_run(target, bytes, size) != is_valid)
    fail_msg("%s/%s was %s", target, name, is_valid ? "rejected" : "accepted");
  for (size_t length = 0; length < size; length++) fuzz_target_run(target, bytes, length);
}

static void test_fuzz_corpus_and_prefixes(void **) {
  glob_t matches;
  assert_int_equal(glob("tests/fuzz/inputs/*/*", 0, nullptr, &matches), 0);
  for (size_t i = 0; i < matches.gl_pathc; i++) replay_input(matches.gl_pathv[i]);
  globfree(&matches);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_fuzz_corpus_and_prefixes)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
