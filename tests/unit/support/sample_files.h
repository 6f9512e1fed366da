// Files written by a test, in a temporary directory.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/error.h"
#include "tests/unit/support/check.h"

typedef struct {
  Arena *arena;
  const char *directory;
} SampleDirectory;

int samples_setup(void **state);
int samples_teardown(void **state);

// The test's state is a SampleDirectory.
#define SAMPLES_TEST(test) cmocka_unit_test_setup_teardown(test, samples_setup, samples_teardown)

// Returns the file's path. Each ` in `text` is written as ", so that JSON and XML need no escapes.
const char *write_sample_file(const SampleDirectory *samples, const char *name, const char *text);

// Fails the test unless `body` raises an input error that contains `expected` or, if that is NULL, succeeds.
void assert_outcome(void (*body)(void *context), void *context, const char *expected);
