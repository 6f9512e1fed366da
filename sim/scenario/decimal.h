// Converts short decimal numbers exactly, several times faster than strtod.
#pragma once

#include <float.h>
#include <stdint.h>

// The value is significand / 10^fraction_length.
typedef struct {
  uint64_t significand;
  int fraction_length;
  bool has_point;
} DecimalDigits;

// Scans digits with at most one point. Returns the text after them, or NULL unless there are 1 to 19 digits.
static inline const char *decimal_scan(const char *text, DecimalDigits *digits) {
  const char *next = text, *point = nullptr;
  uint64_t significand = 0;
  for (; (unsigned)(*next - '0') < 10; next++) significand = 10 * significand + (*next - '0');
  if (*next == '.')
    for (point = next++; (unsigned)(*next - '0') < 10; next++) significand = 10 * significand + (*next - '0');
  *digits = (DecimalDigits){significand, point ? (int)(next - point - 1) : 0, point};
  long digit_count = next - text - digits->has_point;
  return digit_count >= 1 && digit_count <= 19 ? next : nullptr;
}

// Sets `*value` to the nearest double. Returns false in the rare cases that need strtod.
static inline bool decimal_convert(DecimalDigits digits, double *value) {
  static constexpr double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                             1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
  // Both operands are exact, so the quotient is correctly rounded.
  if (digits.significand <= UINT64_C(1) << DBL_MANT_DIG) {
    *value = (double)(int64_t)digits.significand / POWERS_OF_TEN[digits.fraction_length];
    return true;
  }
  // The second rounding is wrong only if the first gave the midpoint of two doubles.
  long double quotient = (long double)digits.significand / POWERS_OF_TEN[digits.fraction_length];
  *value = (double)quotient;
  long double mirrored = quotient + (quotient - *value);
  return LDBL_MANT_DIG >= 64 && (mirrored == quotient || (double)mirrored != mirrored);
}
