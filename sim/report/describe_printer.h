// What the sections of the output of `mecsim check` share.
#pragma once

#include "sim/scenario/scenario.h"
#include "sim/scenario/units.h"

#include <stdio.h>

#define FORMAT_QUANTITY(dimension, value) quantity_format(value, DIMENSION_##dimension).text

typedef struct {
  FILE *out;
  Arena *arena;
  const Scenario *scenario;
} Printer;
