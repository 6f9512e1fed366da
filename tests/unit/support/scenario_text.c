#include "tests/unit/support/scenario_text.h"

#include "tests/unit/support/check.h"

#include <string.h>

typedef struct {
  Arena *arena;
  ScenarioRequest request;
  int32_t point;
  const SweepPoint *result;
} ReadCall;

static void read_point(void *context) {
  ReadCall *call = context;
  if (!call->request.path) call->request.path = "test.yaml";
  ScenarioFile *file = scenario_file_open(call->arena, &call->request);
  assert_in_range(call->point, 0, scenario_file_get_point_count(file) - 1);
  call->result = scenario_file_read(call->arena, file, call->point);
}

const SweepPoint *read_scenario_point(Arena *arena, ScenarioRequest request, int32_t point) {
  ReadCall call = {arena, request, point, nullptr};
  Error error;
  if (!error_guard(&error, read_point, &call)) fail_msg("%s", error.message);
  return call.result;
}

const Scenario *read_scenario_string(Arena *arena, const char *yaml, const PolicySchema *const *catalog) {
  return &read_scenario_point(arena, (ScenarioRequest){.text = yaml, .catalog = catalog}, 0)->scenario;
}

const char *get_scenario_error(Arena *arena, ScenarioRequest request) {
  Error error;
  if (error_guard(&error, read_point, &(ReadCall){arena, request, 0, nullptr})) fail_msg("accepted: %s", request.text);
  assert_int_equal(error.kind, ERROR_INPUT);
  return arena_copy_string(arena, error.message);
}

int open_test_arena(void **state) {
  *state = arena_create(nullptr);
  return 0;
}

int close_test_arena(void **state) {
  arena_destroy(*state);
  return 0;
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("expected \"%s\" in:\n%s", part, text);
}
