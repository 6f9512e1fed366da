#include "sim/study/study_point.h"

#include "sim/policy/external/registry.h"
#include "sim/scenario/error_list.h"
#include "sim/scenario/scenario_limits.h"
#include "sim/scenario/trace_split.h"

#include <string.h>

// An agent file, or an agent from an environment, may have been trained on this scenario too.
static bool has_training(const Scenario *scenario) {
  for (const PolicySpec *spec = scenario->policies; spec < scenario->policies + scenario->policy_count; spec++) {
    const mecsim_policy *callbacks = get_callback_policy(spec->schema);
    if (get_policy_kind(spec)->learner || (callbacks && callbacks->act)) return true;
  }
  return scenario->training;
}

static bool sweeps_policies(const SweepPoint *point) {
  for (int32_t i = point->override_count; i < point->setting_count; i++)
    if (!strncmp(point->settings[i].path, "policies", strlen("policies"))) return true;
  return false;
}

static TraceUsage decide_trace_usage(Arena *arena, ScenarioFile *file, const SweepPoint *point) {
  bool is_split = has_training(&point->scenario);
  for (int32_t index = 0;
       !is_split && sweeps_policies(point) && index < scenario_file_get_point_count(file) && index < MAX_SWEEP_POINTS;
       index++) {
    Arena *scratch = arena_create(arena);
    int64_t error_count = error_list_count_raised();
    const Scenario *other = &scenario_file_read(scratch, file, index)->scenario;
    is_split = error_list_count_raised() == error_count && has_training(other);
    arena_destroy(scratch);
  }
  return is_split ? TRACES_SPLIT : TRACES_WHOLE;
}

const SweepPoint *study_read_point(Arena *arena, ScenarioFile *file, int32_t index, TraceUsage *usage) {
  int64_t error_count = error_list_count_raised();
  const SweepPoint *point = scenario_file_read(arena, file, index);
  if (error_list_count_raised() > error_count || !scenario_shares_trace_rows(&point->scenario)) return point;
  if (*usage == TRACES_UNDECIDED) *usage = decide_trace_usage(arena, file, point);
  if (*usage == TRACES_WHOLE) return point;
  SweepPoint *split_point = NEW(arena, SweepPoint, 1);
  *split_point = *point;
  split_point->scenario = scenario_split_traces(arena, &point->scenario);
  return split_point;
}
