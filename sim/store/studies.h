// Stores studies and the status of their runs.
#pragma once

#include "sim/store/spool.h"

// The inputs of a study. `overrides` and `policies` are JSON arrays.
typedef struct {
  const char *scenario, *path, *text, *overrides, *policies, *inputs_digest, *log, *version;
  int64_t repeat_of;    // a run_id, or 0
  int format;           // of a stored study; studies_add ignores it
  const char *minimize; // of a search, and otherwise NULL; not read from a stored study
} StudyConfig;

typedef struct {
  int32_t point, replication;
  const char *policy, *network;
  uint64_t seed;
} RunKey;

// The runs of a study other than a search have consecutive ids, in the order passed to studies_add.
typedef struct {
  int64_t study_id, first_run_id;
} StudyIds;

const char *encode_json_string_array(Arena *arena, Database *database, const char *const *items, int32_t count);
const char *const *decode_json_string_array(Arena *arena, Database *database, const char *json, int32_t *count);

// Adds a study whose runs are all pending. `points` holds the rows that describe its sweep points.
StudyIds studies_add(Arena *parent, Database *database, const StudyConfig *config, const RunKey *runs, int32_t count,
                     Spool *points);

// Finds the latest study with this configuration, and sets `done[i]` for each finished run. Raises an input error if
// the scenario is stored only with another configuration. The ids are 0 if it is not stored. A search resumes
// only a search for the same quantity, and does not use `done`.
StudyIds studies_resume(Arena *parent, Database *database, const StudyConfig *config, bool *done, int32_t count);

// Neither function changes a run that another process has already finished. `warning` may be NULL.
void studies_finish_run(Arena *parent, Database *database, int64_t run_id, Spool *rows, const char *warning);
void studies_fail_run(Arena *parent, Database *database, int64_t run_id, const char *message);

// Raises an input error if `run_id` does not exist.
void studies_read_run(Arena *arena, Database *database, int64_t run_id, StudyConfig *config, RunKey *key);

typedef struct {
  const char *name;
  double value; // NaN for NULL
} SummaryValue;

typedef LIST(SummaryValue) RunSummary;

// Returns the numbers in a run's row of `run_totals`, sorted by column name; empty if the run is not done.
RunSummary studies_read_run_summary(Arena *arena, Database *database, int64_t run_id);

// Returns the database format that the study was run in, which defines the meaning of its results.
int studies_get_format(Database *database, int64_t study_id);
int64_t studies_get_first_run_id(Database *database, int64_t study_id);
// Returns `study_id`, or the latest study if it is 0. Raises an input error if the study does not exist.
int64_t studies_find(Database *database, int64_t study_id);
