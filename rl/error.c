#include "rl/error.h"

#include <stdarg.h>
#include <stdio.h>

bool rl_set_error(RlError *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  // NOLINTNEXTLINE(clang-analyzer-security.VAList): the analyzer does not recognize C23 va_start
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}
