#include "sim/study/study.h"

#include "sim/store/migration.h"
#include "sim/study/monitor.h"

#include <math.h>
#include <string.h>

// The last bits of libm's functions depend on the CPU. A delay is a difference of much larger times, which magnifies
// that.
constexpr double ROUNDING_TOLERANCE = 1e-6;
constexpr double ABSOLUTE_TOLERANCE = 1e-12;

static const char *relocate_path(Arena *arena, const char *path, const char *directory) {
  const char *slash = strrchr(path, '/');
  return directory ? arena_printf(arena, "%s/%s", directory, slash ? slash + 1 : path) : path;
}

// Whether format 1 has this column of `run_totals`, with today's meaning.
static bool is_comparable_with_format_1(const char *name) {
  static const char *const names[] = {"episodes", "jobs",   "tasks",      "jobs_with_deadline", "done",         "late",
                                      "dropped",  "failed", "unfinished", "mean_delay_s",       "task_energy_j"};
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(names[i], name)) return true;
  return false;
}

typedef struct {
  const SummaryValue *stored, *repeated; // the first pair that differs by more than rounding, or NULL
  bool has_rounding_difference;
} SummaryDifference;

static SummaryDifference compare_summaries(RunSummary stored, RunSummary repeated, int format) {
  SummaryDifference difference = {};
  const SummaryValue *other = repeated.items, *end = repeated.items + repeated.count;
  for (const SummaryValue *one = stored.items; one < stored.items + stored.count; one++) {
    while (other < end && strcmp(other->name, one->name) < 0) other++;
    if (other == end || strcmp(other->name, one->name) != 0) continue;
    if (format < DATABASE_FORMAT && !is_comparable_with_format_1(one->name)) continue;
    if (one->value == other->value || (isnan(one->value) && isnan(other->value))) continue;
    bool are_counts = one->value == floor(one->value) && other->value == floor(other->value);
    double tolerance = ROUNDING_TOLERANCE * fmin(fabs(one->value), fabs(other->value)) + ABSOLUTE_TOLERANCE;
    if (are_counts || !(fabs(one->value - other->value) <= tolerance)) return (SummaryDifference){one, other, false};
    difference.has_rounding_difference = true;
  }
  return difference;
}

void study_repeat(Arena *arena, const mecsim_stored_run *run, StudyRequest request, mecsim_outcome *outcome) {
  StudyConfig config;
  Repetition repetition = {.run_id = run->run_id, .plugin = run->plugin};
  ScenarioRequest *scenario = &request.scenario;
  Arena *source_arena = arena_create(arena);
  Database *source = database_open_reader(source_arena, run->database);
  studies_read_run(arena, source, run->run_id, &config, &repetition.key);
  repetition.splits_traces = sql_execute(
      source, "SELECT count(*) FROM trace_splits JOIN planned_runs USING (study_id, point) WHERE run_id = ?",
      SQL_VALUES(SQL_INT(run->run_id)));
  sqlite3_stmt *search_point =
      sql_prepare(source_arena, source,
                  "SELECT inputs_digest FROM search_points JOIN planned_runs USING (study_id, point) WHERE run_id = ?",
                  SQL_VALUES(SQL_INT(run->run_id)));
  repetition.is_of_search = sql_step(source, search_point);
  if (repetition.is_of_search) config.inputs_digest = sql_get_string(arena, search_point, 0);
  RunSummary stored = studies_read_run_summary(arena, source, run->run_id);
  scenario->overrides = decode_json_string_array(arena, source, config.overrides, &scenario->override_count);
  scenario->policies = decode_json_string_array(arena, source, config.policies, &scenario->policy_count);
  arena_destroy(source_arena);

  scenario->path = relocate_path(arena, config.path, run->folder);
  scenario->text = config.text;
  repetition.inputs_digest = config.inputs_digest;
  request.repetition = &repetition;
  request.options.resume = false;
  request.options.cluster = nullptr;
  study_run(arena, &request, outcome);

  Database *target = database_open_reader(arena, request.options.output);
  long long new_id = studies_get_first_run_id(target, outcome->study_id), old_id = run->run_id;
  RunSummary repeated = studies_read_run_summary(arena, target, new_id);
  if (!stored.count || !repeated.count) return;
  SummaryDifference difference = compare_summaries(stored, repeated, config.format);
  if (difference.stored)
    raise_runtime_error(
        "run %lld is stored, but its summary differs from that of run %lld: %s is %.10g, and was %.10g with mecsim %s; "
        "this is mecsim %s",
        new_id, old_id, difference.stored->name, difference.repeated->value, difference.stored->value, config.version,
        MECSIM_VERSION);
  Monitor monitor = monitor_start(&request.options.callbacks);
  if (difference.has_rounding_difference)
    monitor_warn(
        &monitor,
        arena_printf(
            arena,
            "run %lld equals run %lld except for rounding (relative differences below %g), as on another kind of CPU",
            new_id, old_id, ROUNDING_TOLERANCE));
  if (config.format < DATABASE_FORMAT)
    monitor_warn(
        &monitor,
        arena_printf(arena,
                     "run %lld has format %d, so only its job counts, mean_delay_s and task_energy_j were checked",
                     old_id, config.format));
}
