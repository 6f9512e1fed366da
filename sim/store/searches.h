// Stores the points, the runs and the answer of a search, which adds to its study as it proceeds.
#pragma once

#include "sim/store/interval.h"
#include "sim/store/studies.h"

// Adds the rows of `point`, unless the study has them. Raises an input error if it has them with another digest.
void searches_add_point(Arena *parent, Database *database, int64_t study_id, int32_t point, const char *inputs_digest,
                        Spool *rows);

typedef struct {
  int64_t run_id;
  bool has_result; // it is done, or was stopped as overloaded
} StoredRun;

// Finds each of `keys` in the study, or adds it as pending, and fills `runs`.
void searches_add_runs(Arena *parent, Database *database, int64_t study_id, const RunKey *keys, int32_t count,
                       StoredRun *runs);

typedef struct {
  bool is_found;
  int32_t point_count, policy_count; // of the whole space
  int32_t point, run_count;
  const char *policy, *notes;
  Estimate value;
} SearchAnswer;

void searches_write_answer(Arena *parent, Database *database, int64_t study_id, const SearchAnswer *answer);
