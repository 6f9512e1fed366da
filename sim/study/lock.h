// Calls a function with a mutex held, and unlocks the mutex also if the function raises an error.
#pragma once

#include "sim/core/error.h"

#include <pthread.h>

static inline void call_with_lock(pthread_mutex_t *mutex, void (*body)(void *context), void *context) {
  Error error;
  pthread_mutex_lock(mutex);
  bool succeeded = error_guard(&error, body, context);
  pthread_mutex_unlock(mutex);
  if (!succeeded) error_raise(&error);
}
