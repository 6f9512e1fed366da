// Each target passes bytes to one reader. It aborts if the reader raises anything but an input error, or violates a
// postcondition.
#pragma once

#include <stddef.h>
#include <stdint.h>

// `target` is the name of a directory in tests/fuzz/inputs. Returns whether the reader accepted the bytes.
bool fuzz_target_run(const char *target, const uint8_t *bytes, size_t size);
