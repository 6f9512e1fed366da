#include "sim/study/search_space.h"

#include <gsl/gsl_sort_double.h>
#include <string.h>

// They define the experiment. A search over them would choose a lucky sample, or the shortest bill.
static const char *const EXPERIMENT_KEYS[] = {"seed", "replications", "episodes", "duration", "warmup", "stop"};

static const int32_t *sort_values(Arena *arena, SweepAxis axis) {
  size_t *order = NEW(arena, size_t, axis.count);
  int32_t *indices = NEW(arena, int32_t, axis.count);
  if (axis.numbers) gsl_sort_index(order, axis.numbers, 1, axis.count);
  for (int32_t i = 0; i < axis.count; i++) indices[i] = axis.numbers ? (int32_t)order[i] : i;
  return indices;
}

SearchSpace search_space_create(Arena *arena, const Plan *plan, const Scenario *scenario, SearchProblem *problem) {
  const ScenarioFile *file = plan_get_file(plan);
  SearchSpace space = {.point_count = scenario_file_get_point_count(file), .policy_count = scenario->policy_count};
  int32_t stride = space.point_count;
  for (int32_t index = 0; index < scenario_file_get_axis_count(file); index++) {
    SweepAxis axis = scenario_file_get_axis(arena, file, index);
    if (axis.count == 1) continue;
    for (int i = 0; i < COUNT_OF(EXPERIMENT_KEYS); i++)
      if (!strcmp(axis.path, EXPERIMENT_KEYS[i]))
        raise_input_error(scenario->location, "a search cannot choose `%s`; give it one value, as with --set '%s=%s'",
                          axis.path, axis.path, axis.values[0]);
    stride /= axis.count;
    space.paths[space.path_count++] = (PathAxis){axis, sort_values(arena, axis), stride};
    problem->axes[problem->axis_count++] = (SearchAxis){axis.count, axis.numbers != nullptr};
  }
  if (space.policy_count > 1) problem->axes[problem->axis_count++] = (SearchAxis){space.policy_count, false};
  return space;
}

SweepChoice search_space_decode(const SearchSpace *space, int64_t point) {
  SweepChoice choice = {.policy_index = (int32_t)(point % space->policy_count)};
  point /= space->policy_count;
  for (int axis = space->path_count - 1; axis >= 0; axis--) {
    const PathAxis *path = &space->paths[axis];
    choice.point += path->sweep_indices[point % path->sweep.count] * path->sweep_stride;
    point /= path->sweep.count;
  }
  return choice;
}

static const char *append_line(Arena *arena, const char *text, const char *line) {
  return *text ? arena_printf(arena, "%s\n%s", text, line) : line;
}

const char *describe_assumptions(Arena *arena, const SearchSpace *space, const SearchResult *result,
                                 const char *quantity) {
  const char *notes = "";
  for (int axis = 0; axis < space->path_count; axis++) {
    AxisAssumption assumption = result->assumptions[axis];
    const char *path = space->paths[axis].sweep.path;
    if (assumption.direction)
      notes = append_line(arena, notes,
                          arena_printf(arena, "Assumed monotonic: a %s %s does not fail an objective that passed.",
                                       assumption.direction > 0 ? "higher" : "lower", path));
    if (assumption.is_refuted)
      notes = append_line(arena, notes,
                          arena_printf(arena, "Not monotonic: the runs show that %s can harm as well as help.", path));
    if (assumption.is_sampled)
      notes = append_line(
          arena, notes,
          arena_printf(
              arena,
              "Sampled %s coarsely, then finely near the best points; a narrow optimum elsewhere would be missed.",
              path));
  }
  if (!result->is_bound_exact && space->point_count * (int64_t)space->policy_count > result->measured_point_count)
    notes = append_line(
        arena, notes,
        arena_printf(arena,
                     "Assumed that the %s of the points that were not run follows the trends of those that were.",
                     quantity));
  if (result->is_found && result->tolerance > 0)
    notes = append_line(arena, notes,
                        arena_printf(arena, "Looked for a saving below %g%% only by changing one path at a time.",
                                     100 * result->tolerance));
  if (result->undecided_count)
    notes = append_line(arena, notes,
                        arena_printf(arena, "%d %s point%s remained inconclusive; a longer `duration` may decide that.",
                                     result->undecided_count, result->is_found ? "better" : "measured",
                                     result->undecided_count > 1 ? "s" : ""));
  if (result->has_reached_run_limit)
    notes = append_line(arena, notes,
                        "Stopped at the limit of runs, so a better point may exist; resume with a higher --max-runs.");
  return notes;
}
