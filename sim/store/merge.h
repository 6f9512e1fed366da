// Merges results databases.
#pragma once

#include "sim/store/database.h"

typedef struct {
  int32_t run_count;    // planned in the source
  int32_t copied_count; // finished in the source and missing from the target
} MergeCounts;

// Copies every study of the database at `path` in one transaction. `report_progress` is called for each run, and may
// raise an error.
MergeCounts database_merge(Arena *parent, Database *target, const char *path, void (*report_progress)(void *context),
                           void *context);
