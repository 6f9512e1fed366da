// The list of runs of a study, with every sweep point validated. That of a search starts empty, and grows.
#pragma once

#include "sim/core/string_table.h"
#include "sim/mecsim.h"
#include "sim/scenario/reader.h"
#include "sim/store/studies.h"
#include "sim/study/run.h"

constexpr int32_t MAX_RUN_COUNT = 1000000;

// A stored run to repeat.
typedef struct {
  int64_t run_id;
  RunKey key;
  const char *inputs_digest;
  bool splits_traces;
  bool is_of_search;  // `inputs_digest` then covers its own point only
  const char *plugin; // the plug-in that the user allows, or NULL
} Repetition;

typedef struct {
  ScenarioRequest scenario;            // its catalog includes the caller's callback policies
  mecsim_run_options options;          // `output` is set
  const Repetition *repetition;        // or NULL
  const mecsim_search_options *search; // NULL unless it is a search
} StudyRequest;

// By mecsim_minimize.
extern const char *const MINIMIZED_NAMES[];

typedef struct {
  int32_t policy_index;
  double training_cost, evaluation_cost; // estimates, relative to other runs
  uint64_t inputs_digest;                // of its point
  bool needs_calling_thread;             // its policy may be called only on the thread that called the library
} RunTraits;

typedef struct PointCache PointCache;

typedef struct {
  const StudyRequest *request;
  LIST(RunKey) runs; // by point, policy and replication
  LIST(RunTraits) traits;
  StringTable warnings; // of the scenario, over all points
  const char *name, *text;
  uint64_t inputs_digest;
  uint64_t digest; // of all inputs that affect the results
  Spool *point_rows;
  PointCache *cache;
} Plan;

// Raises an input error if a policy or the network model does not support `scenario`.
void plan_check_scenario(const Scenario *scenario);

Plan *plan_create(Arena *arena, const StudyRequest *request);
StudyConfig plan_get_study_config(Arena *arena, const Plan *plan, Database *database);

const ScenarioFile *plan_get_file(const Plan *plan);
// Reads a point into `arena`, without caching it. No run may be executing.
const SweepPoint *plan_read_point(Arena *arena, const Plan *plan, int32_t index);

// The arrays have replication 0 of each policy, for the caller to add to the plan's lists.
typedef struct {
  const RunKey *keys;
  const RunTraits *traits;
  const char *inputs_digest;
} SearchPoint;

// Validates a point of a search, and appends its rows to `rows`. No run may be executing.
SearchPoint plan_load_search_point(Arena *arena, Plan *plan, int32_t index, Spool *rows);

// What another process needs to execute a run.
typedef struct {
  int32_t point, policy_index;
  int64_t replication, run_id;
  uint64_t inputs_digest; // of its point
} RunSpec;

RunSpec plan_get_run_spec(const Plan *plan, int32_t run, int64_t run_id);

typedef struct {
  Arena *arena; // owns the other fields; the caller destroys it
  Spool *rows;
  const char *warning;
  Error error;
  bool is_fatal; // other runs would fail too, as on a full disk
} RunResult;

// Executes one run. Thread-safe. Errors are returned in the result, not raised.
RunResult plan_execute_run(const Plan *plan, RunSpec spec, RunProgressCallback progress);
