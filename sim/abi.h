// Validates the `reserved` arrays of the mecsim.h structs that callers fill.
#pragma once

#include "sim/core/error.h"

#include <stddef.h>
#include <stdint.h>

static inline void check_reserved_words(const uint64_t *words, size_t word_count, const char *name) {
  uint64_t set_bits = 0;
  for (size_t i = 0; i < word_count; i++) set_bits |= words[i];
  if (set_bits)
    raise_input_error((InputLocation){},
                      "`%s` has nonzero reserved bytes; zero-initialize the struct or, if it sets a field of a later "
                      "release, upgrade mecsim " MECSIM_VERSION,
                      name);
}

// Raises an input error that names the struct `name` unless `pointer->reserved` is zero. Ignoring a field of a later
// release would give wrong results.
#define CHECK_RESERVED(pointer, name)                                                                                  \
  check_reserved_words((pointer)->reserved, sizeof(pointer)->reserved / sizeof(uint64_t), name)
