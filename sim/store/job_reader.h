// Reads single jobs from the log of a run. Times are from the episode's start, and NaN for what did not happen.
#pragma once

#include "sim/store/database.h"

typedef struct {
  const char *link; // its bottleneck; NULL if it had no route, or there was no transfer
  bool is_down;
  double stalled_s;         // without a route
  double slowdown_fraction; // of the rest of its duration
} LoggedTransfer;

// A part, or a task that has none.
typedef struct {
  const char *task, *node; // `node` is NULL for a task without parts
  int32_t attempt;
  double ready_s, sent_s, queued_s, start_s, finish_s, returned_s;
  double failed_s, retry_s; // of an attempt that was retried
  double cold_start_s, slowdown_s;
  bool is_batched;
  LoggedTransfer input, result;
} LoggedPart;

typedef struct {
  int32_t first_part, part_count; // at least 1; the latest attempt first
  int32_t predecessor;            // the one that it waited for; -1 for none
} LoggedTask;

typedef struct {
  int64_t id;
  const char *workload, *source, *status;
  const char *loss_reason; // NULL if it completed
  double arrival_s, end_s, deadline_s;
  LIST(LoggedTask) tasks;
  LIST(LoggedPart) parts;
} LoggedJob;

typedef struct JobReader JobReader;

// Raises an input error with the remedy unless the run is done, has the current format and has logged its tasks.
JobReader *job_reader_create(Arena *arena, Database *database, int64_t run_id);

// The result is valid until the next call, and its strings as long as the reader. Raises an input error if the run has
// no such job.
const LoggedJob *job_reader_read(JobReader *reader, int64_t job_id);
