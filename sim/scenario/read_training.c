#include "sim/scenario/read_training.h"

#include "sim/scenario/path.h"
#include "sim/scenario/scenario_limits.h"

// They describe the study or its evaluation, so a value for training would be ignored.
static const char *const STUDY_KEYS[] = {"name",     "episodes", "replications", "warmup",
                                         "policies", "sweep",    "training",     "definitions"};

static void check_path(Arena *arena, const Value *root, const Value *path) {
  const char *canonical_path = path_canonicalize(arena, root, path->text, path->location);
  for (int i = 0; i < COUNT_OF(STUDY_KEYS); i++)
    if (is_path_within(canonical_path, arena_printf(arena, "%s.", STUDY_KEYS[i])))
      raise_input_error(path->location, "training cannot change %.200s; set `%s` at the top level", path->text,
                        STUDY_KEYS[i]);
}

const Value *apply_training_overrides(Arena *arena, const Value *root) {
  const Value *overrides = map_find(root, "training");
  if (overrides->kind != VALUE_MAP || overrides->count > MAX_SETTINGS)
    raise_input_error(overrides->location,
                      "training maps up to %d paths to values; write it as {workloads.0.arrivals.trace: other.csv}",
                      MAX_SETTINGS);
  // Training uses every job, and its `duration` may be shorter than the evaluation's warm-up.
  root = path_set(arena, root, "warmup", value_create_scalar(arena, "0 s", sizeof "0 s" - 1, overrides->location),
                  overrides->location);
  for (int32_t entry = 0; entry < overrides->count; entry++) {
    const Value *path = map_get_key(overrides, entry);
    check_path(arena, root, path);
    root = path_set(arena, root, path->text, map_get_value(overrides, entry), path->location);
  }
  return root;
}
