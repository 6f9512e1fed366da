// Finds the worker program.
#pragma once

#include <limits.h>

typedef struct {
  char text[PATH_MAX];
} WorkerPath;

// MECSIM_NS3_WORKER if that is set; otherwise found from the file that holds this code, be it the program or the
// shared library. If there is no worker, raises an error that says what to install.
WorkerPath locate_worker();
