// The free-form parameters of an external policy.
#pragma once

#include <stdint.h>

// A KEY_CUSTOM of this name in a policy's tables fills a Parameters.
#define PARAMETERS_KEY_NAME "parameters"

typedef struct {
  const char *const *names, *const *values; // as written
  int32_t count;
} Parameters;
