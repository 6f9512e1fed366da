// cmocka, and the checks that the unit tests share.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

// Fails on NaN.
#define assert_near(actual, expected, tolerance)                                                                       \
  do {                                                                                                                 \
    double actual_ = (actual), expected_ = (expected);                                                                 \
    if (!(actual_ == expected_ || fabs(actual_ - expected_) <= (tolerance)))                                           \
      fail_msg("%s is %.12g, not %.12g", #actual, actual_, expected_);                                                 \
  } while (0)

// Fails the test if `path` cannot be opened.
static inline FILE *open_test_file(const char *path, const char *mode) {
  FILE *file = fopen(path, mode);
  if (file) return file;
  fail_msg("cannot open %s with mode %s", path, mode);
  abort(); // cmocka does not declare that fail_msg never returns
}
