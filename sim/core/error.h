// Errors unwind to the nearest guard on their thread. Arenas own all memory and handles, so nothing leaks.
#pragma once

// The values are those of mecsim_status.
typedef enum { ERROR_NONE, ERROR_FAILURE, ERROR_INPUT, ERROR_INTERRUPTED, ERROR_SLO_UNMET } ErrorKind;

typedef struct {
  ErrorKind kind;
  char message[1024];
} Error;

// Where a value was written. `file` may name an option, such as "--set"; `line` is 0 where there is none.
typedef struct {
  const char *file;
  int line;
} InputLocation;

// Runs `body`. Returns false and fills `error` if it raised one.
[[nodiscard]] bool error_guard(Error *error, void (*body)(void *context), void *context);

[[noreturn]] void error_raise(const Error *error);

// For invalid input. The message states the fault and its remedy.
[[noreturn]] void raise_input_error(InputLocation location, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Any other failure.
[[noreturn]] void raise_runtime_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
