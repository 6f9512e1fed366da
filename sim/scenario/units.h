// Numbers and units as people write them, whatever the process's locale.
#pragma once

#include "sim/core/error.h"
#include "sim/scenario/key.h"

#include <stdint.h>

// Two factors, so that 300 ms is the double nearest to 0.3.
typedef struct {
  Dimension dimension;
  double multiplier, divisor;
  bool logarithmic; // dBm and dBW
} Unit;

// Looks up a name such as `ms`, `MB/s` or `nJ/bit`. Matching ignores case where that is unambiguous.
bool unit_find(const char *name, Unit *unit);
// `number` of `unit`, in the base unit of its dimension.
static inline double unit_apply(Unit unit, double number) {
  number = (unit.logarithmic ? __builtin_pow(10, number / 10) : number) * unit.multiplier;
  return unit.divisor == 1 ? number : number / unit.divisor;
}

// As unit_find, but raises an input error if `name` is unknown, ambiguous or of another dimension. `subject` names the
// value.
Unit unit_read(InputLocation location, const char *subject, const char *name, Dimension dimension);

// As unit_find, but where `dimension` is DIMENSION_PER_SECOND, Hz is a unit of that.
bool unit_find_for(const char *name, Dimension dimension, Unit *unit);
// As unit_find and unit_read, but a positive factor may precede the name, as in `4 B`.
bool unit_find_scaled(const char *text, Unit *unit);
Unit unit_read_scaled(InputLocation location, const char *subject, const char *text, Dimension dimension);

// Parses the whole of `text` as a YAML 1.2 integer without a minus sign: 5, +5, 0x10 or 0o17.
bool integer_parse(const char *text, uint64_t *integer);

// Reads a decimal number such as -1.5e3 or 10_000, and returns the remaining text, without leading spaces.
// Returns NULL if `text` starts with none. Overflow gives infinity.
const char *number_scan(const char *text, double *number);

// A finite quantity such as `1.5 GHz`, in the base unit. It may be negative. Anything else is an input error.
double quantity_read(InputLocation location, const char *subject, const char *text, Dimension dimension);
// Whether `text` is a number with a unit of this dimension.
bool quantity_has_dimension(const char *text, Dimension dimension);

typedef struct {
  char text[48];
} QuantityString;

// Four significant digits in a unit of similar magnitude, as `12.5 MB`. Infinity is `unlimited`.
QuantityString quantity_format(double value, Dimension dimension);

const char *get_dimension_name(Dimension dimension);    // "a time"
const char *get_dimension_example(Dimension dimension); // "20 ms"
