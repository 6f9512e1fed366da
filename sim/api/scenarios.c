// The entry points that describe scenarios and policies.
#include "sim/api/call.h"
#include "sim/core/suggestion.h"
#include "sim/report/describe.h"
#include "sim/scenario/error_list.h"
#include "sim/scenario/scenario_limits.h"
#include "sim/study/study_point.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const mecsim_scenario *scenario;
  const char *name;
  FILE *out;
} Arguments;

static void describe_point(FILE *out, const SweepPoint *point, const char *title) {
  fputs(title, out);
  for (int32_t i = point->override_count; i < point->setting_count; i++)
    fprintf(out, " %s=%s%s", point->settings[i].path, point->settings[i].value,
            i + 1 < point->setting_count ? "," : "\n");
  describe_scenario(out, &point->scenario);
}

// A sweep that only a search can run is checked at evenly spaced points.
constexpr int32_t SAMPLE_SIZE = 1009;

static int32_t count_checked_points(int32_t point_count) {
  return point_count > MAX_SWEEP_POINTS ? SAMPLE_SIZE : point_count;
}

static int32_t get_checked_point(int32_t point_count, int32_t index) {
  return index ? (int32_t)((int64_t)index * (point_count - 1) / (count_checked_points(point_count) - 1)) : 0;
}

static ScenarioFile *open_checked_file(Arena *arena, const mecsim_scenario *scenario) {
  ScenarioRequest request = api_scenario_request(arena, scenario);
  request.allows_large_sweep = true;
  return scenario_file_open(arena, &request);
}

// Validates every sweep point, but describes only the first and the last, which usually have the extreme loads.
static void check_scenario(Arena *arena, void *context) {
  const Arguments *arguments = context;
  api_require(arguments->out, "out");
  ScenarioFile *file = open_checked_file(arena, arguments->scenario);
  int32_t point_count = scenario_file_get_point_count(file), checked_count = count_checked_points(point_count);
  TraceUsage trace_usage = TRACES_UNDECIDED;
  const SweepPoint *first = nullptr, *last = nullptr;
  for (int32_t index = 0; index < checked_count; index++) {
    Arena *point_arena = arena_create(arena);
    last = study_read_point(point_arena, file, get_checked_point(point_count, index), &trace_usage);
    plan_check_scenario(&last->scenario);
    if (!index) first = last;
    if (index && index + 1 < checked_count) arena_destroy(point_arena);
  }
  if (!first) return;
  bool is_swept = first->setting_count > first->override_count;
  describe_point(arguments->out, first, is_swept ? arena_printf(arena, "Sweep point 1 of %d:", point_count) : "");
  if (point_count > 1)
    describe_point(arguments->out, last, arena_printf(arena, "\nSweep point %d of %d:", point_count, point_count));
  if (checked_count < point_count)
    fprintf(arguments->out, "\nChecked %d of the points. `run` takes at most %d, so use `optimize`.\n", checked_count,
            MAX_SWEEP_POINTS);
}

mecsim_status mecsim_check(const mecsim_scenario *scenario, FILE *out, mecsim_error *error) {
  return api_call(check_scenario, &(Arguments){.scenario = scenario, .out = out}, out, error);
}

typedef struct {
  Arena *arena;
  const mecsim_scenario *scenario;
  ScenarioFile *file;
  TraceUsage trace_usage;
  int32_t point;
  Arena *point_arena;
} ErrorSearch;

static void check_policy_support(void *context) {
  plan_check_scenario(context);
}

// Each policy is checked on its own, as several may refuse the scenario.
static void check_point(void *context) {
  ErrorSearch *search = context;
  int64_t error_count = error_list_count_raised();
  const Scenario *scenario =
      &study_read_point(search->point_arena, search->file, search->point, &search->trace_usage)->scenario;
  if (error_list_count_raised() > error_count) return;
  for (int32_t i = 0; !i || i < scenario->policy_count; i++) {
    Scenario single_policy_scenario = *scenario;
    single_policy_scenario.policies += i;
    single_policy_scenario.policy_count = scenario->policy_count > 0;
    try_reading(check_policy_support, &single_policy_scenario);
  }
}

static void check_points(void *context) {
  ErrorSearch *search = context;
  search->file = open_checked_file(search->arena, search->scenario);
  int32_t point_count = scenario_file_get_point_count(search->file);
  for (int32_t index = 0; index < count_checked_points(point_count) && !error_list_is_full(); index++) {
    search->point = get_checked_point(point_count, index);
    search->point_arena = arena_create(search->arena);
    error_list_begin_point();
    try_reading(check_point, search);
    arena_destroy(search->point_arena);
  }
}

// A message starts with its file and line.
static int compare_locations(const void *one, const void *other) {
  return strverscmp(*(const char *const *)one, *(const char *const *)other);
}

static void list_errors(Arena *arena, void *context) {
  const Arguments *arguments = context;
  api_require(arguments->out, "out");
  StringTable messages =
      error_list_collect(arena, check_points, &(ErrorSearch){.arena = arena, .scenario = arguments->scenario});
  int32_t count = messages.starts.count;
  if (!count) return;
  const char **lines = NEW(arena, const char *, count);
  for (int32_t i = 0; i < count; i++) lines[i] = string_table_get(&messages, i);
  qsort(lines, count, sizeof *lines, compare_locations);
  for (int32_t i = 0; i < count; i++) fprintf(arguments->out, "%s\n", lines[i]);
  fflush(arguments->out);
  raise_input_error((InputLocation){}, "%s", lines[0]);
}

mecsim_status mecsim_list_errors(const mecsim_scenario *scenario, FILE *out, mecsim_error *error) {
  return api_call(list_errors, &(Arguments){.scenario = scenario, .out = out}, out, error);
}

static const PolicySchema *find_policy(const char *name) {
  Suggestion suggestion = {.typed = name};
  for (const PolicySchema *const *schema = policy_catalog; *schema; schema++) {
    if (is_same_word((*schema)->name, name)) return *schema;
    suggestion_add_candidate(&suggestion, (*schema)->name);
  }
  raise_input_error((InputLocation){"policies", 0}, "unknown policy '%s'; %s", name, format_suggestion(&suggestion));
}

static void list_policies(Arena *, void *context) {
  const Arguments *arguments = context;
  api_require(arguments->out, "out");
  const PolicySchema *single_policy_catalog[] = {arguments->name ? find_policy(arguments->name) : nullptr, nullptr};
  describe_policies(arguments->out, arguments->name ? single_policy_catalog : policy_catalog);
}

mecsim_status mecsim_policies(const char *name, FILE *out, mecsim_error *error) {
  return api_call(list_policies, &(Arguments){.name = name, .out = out}, out, error);
}
