#include "sim/core/error.h"

#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct Guard {
  struct Guard *outer;
  Error *error;
  jmp_buf jump_buffer;
} Guard;

static thread_local Guard *innermost_guard;

bool error_guard(Error *error, void (*body)(void *context), void *context) {
  Guard guard;
  guard.outer = innermost_guard;
  guard.error = error;
  error->kind = ERROR_NONE;
  innermost_guard = &guard;
  if (!setjmp(guard.jump_buffer)) body(context);
  innermost_guard = guard.outer;
  return error->kind == ERROR_NONE;
}

void error_raise(const Error *error) {
  assert(innermost_guard && error->kind != ERROR_NONE);
  *innermost_guard->error = *error;
  longjmp(innermost_guard->jump_buffer, 1);
}

void raise_input_error(InputLocation location, const char *format, ...) {
  Error error = {.kind = ERROR_INPUT};
  int length = 0;
  if (location.file && location.line > 0)
    length = snprintf(error.message, sizeof error.message, "%.500s:%d: ", location.file, location.line);
  else if (location.file)
    length = snprintf(error.message, sizeof error.message, "%.500s: ", location.file);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message + length, sizeof error.message - length, format, arguments);
  va_end(arguments);
  error_raise(&error);
}

void raise_runtime_error(const char *format, ...) {
  Error error = {.kind = ERROR_FAILURE};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message, sizeof error.message, format, arguments);
  va_end(arguments);
  error_raise(&error);
}
