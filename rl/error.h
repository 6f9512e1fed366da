// The error from reading or writing a file. The caller adds the path to the message.
#pragma once

typedef struct {
  char message[400];
} RlError;

// Sets the message and returns false.
bool rl_set_error(RlError *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
