// Scenarios from YAML text, which messages call test.yaml.
#pragma once

#include "sim/scenario/reader.h"

// The first point of the sweep. Fails the test on an error. `catalog` may be NULL if no policy is listed.
const Scenario *read_scenario_string(Arena *arena, const char *yaml, const PolicySchema *const *catalog);

// Any request and point. Fails the test on an error.
const SweepPoint *read_scenario_point(Arena *arena, ScenarioRequest request, int32_t point);

// Returns the input error of the first point. Fails the test if there is none.
const char *get_scenario_error(Arena *arena, ScenarioRequest request);

// cmocka fixtures that make `*state` an arena: cmocka_run_group_tests(tests, open_test_arena, close_test_arena).
int open_test_arena(void **state);
int close_test_arena(void **state);

// Fails the test unless `text` contains `part`.
void assert_contains(const char *text, const char *part);
