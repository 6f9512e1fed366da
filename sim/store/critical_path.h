// Divides the time of a logged job into consecutive steps.
#pragma once

#include "sim/store/job_reader.h"

typedef enum {
  STEP_DECISION, // the task is ready, and the policy has not placed it
  STEP_NO_ROUTE,
  STEP_UPLOAD, // of the input, or the predecessor's data, that arrived last
  STEP_COLD_START,
  STEP_QUEUE,
  STEP_BATCH, // waits for its batch to start
  STEP_COMPUTE,
  STEP_DOWNLOAD,
  STEP_RETRY_DELAY,
  STEP_KIND_COUNT,
} StepKind;

const char *get_step_name(StepKind kind);

typedef struct {
  StepKind kind;
  const LoggedPart *part;
  const char *resource;  // a node or a link; NULL for none. Equal names have one address
  const char *direction; // "up" or "down" on a link, and otherwise NULL
  double start_s, end_s;
  double slowdown_s; // the part of it that was lost to sharing; NaN if that does not apply, or is unknown
} Step;

typedef LIST(Step) Steps;

// Replaces `steps` by the job's critical path, which has no gap from its arrival to its end, and no empty step. That
// of a lost job leads to the task that made progress last.
void job_find_critical_path(Arena *arena, const LoggedJob *job, Steps *steps);

// Replaces `steps` by those of every part of the job.
void job_list_all_steps(Arena *arena, const LoggedJob *job, Steps *steps);
