// Reads a scenario file, with its overrides and its sweep.
#pragma once

#include "sim/scenario/scenario.h"

// One value of a dotted path, both as the user wrote them.
typedef struct {
  const char *path, *value;
} Setting;

// Returns a setting's value in its base unit, or NaN if it is not a quantity.
double parse_setting_number(const char *value);

typedef struct {
  const char *path;             // names the file in messages, and is the base of the paths in it
  const char *text;             // read in place of the file, if not NULL
  const char *const *overrides; // PATH=VALUE, applied in order; one on a swept path ends that sweep
  int32_t override_count;
  const char *const *policies; // if any: labels from the file's list, or names of policies that are not in it
  int32_t policy_count;
  const PolicySchema *const *catalog; // ends with NULL
  bool skips_unknown_policies;        // ignores the file's unknown policies instead of raising an error
  bool allows_large_sweep;            // of up to INT32_MAX points, in place of MAX_SWEEP_POINTS
} ScenarioRequest;

typedef struct ScenarioFile ScenarioFile;

// Parses the file and applies the overrides. It lives as long as `arena`.
ScenarioFile *scenario_file_open(Arena *arena, const ScenarioRequest *request);
// The file's text, in UTF-8, without the overrides.
const char *scenario_file_get_text(const ScenarioFile *file);
// Combinations of swept values; 1 without a sweep. The last swept path varies fastest.
int32_t scenario_file_get_point_count(const ScenarioFile *file);

// One swept path.
typedef struct {
  const char *path;
  const char *const *values; // as written
  const double *numbers;     // their values in base units; NULL unless all are numbers
  int32_t count;
} SweepAxis;

int32_t scenario_file_get_axis_count(const ScenarioFile *file);
// The result lives as long as `arena` and `file`.
SweepAxis scenario_file_get_axis(Arena *arena, const ScenarioFile *file, int32_t index);

typedef struct {
  Scenario scenario;
  const Setting *settings; // the overrides, then this point's swept values
  int32_t setting_count, override_count;
  const char *const *input_files; // every other file that it names, in a fixed order
  int32_t input_file_count;
} SweepPoint;

// Validates one combination. The result lives as long as `arena` and `file`. Calls on one file must not overlap.
const SweepPoint *scenario_file_read(Arena *arena, ScenarioFile *file, int32_t point);
