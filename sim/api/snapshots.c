// The entry points that save, restore and inspect one simulation of an environment.
#include "sim/api/environment_batch.h"

#include <string.h>

typedef struct {
  mecsim_snapshot public;
  const Env *env;
  int64_t env_creation_time_ns;
  char bytes[]; // the rows, then the region's image
} Snapshot;

typedef struct {
  Env *env;
  int32_t index;
  Snapshot *snapshot;
  const void *output; // the caller's pointer for the result
  uint64_t seed;
  float *state;
} Arguments;

constexpr int ROW_COUNT = 9;

// The state of a simulation outside its region.
typedef struct {
  void *data;
  size_t size;
} Row;

static size_t list_rows(Env *env, int32_t index, Row rows[ROW_COUNT]) {
  InstanceArrays arrays = env_get_arrays(env, index);
  size_t agent_count = env->public.agent_count, total_size = 0;
  const mecsim_game_shape *shape = &env->spec.shape;
  const Row listed_rows[ROW_COUNT] = {
      {&env->slots[index].progress, sizeof(SlotProgress)},
      {arrays.observations, agent_count * shape->observation_size * sizeof(float)},
      {arrays.masks, agent_count * shape->mask_size * sizeof(bool)},
      {arrays.task_indices, agent_count * sizeof(int32_t)},
      {&env->decision_ids[index], sizeof(int64_t)},
      {(void *)&env->decisions[index], sizeof(mecsim_decision *)},
      {&env->times_s[index], sizeof(double)},
      {&env->terminated[index], sizeof(bool)},
      {&env->truncated[index], sizeof(bool)},
  };
  for (int i = 0; i < ROW_COUNT; i++) total_size += (rows[i] = listed_rows[i]).size;
  return total_size;
}

static const Slot *get_slot_with_region(const Env *env, int32_t index) {
  const Slot *slot = env_get_started_slot(env, index);
  if (!env->options.snapshots)
    raise_input_error((InputLocation){}, "the environment was created without the option `snapshots`; set it");
  if (!slot->region)
    raise_input_error(env->scenario->location, "a simulation on ns-3 has no snapshots, because its packets and sockets "
                                               "are in another process; use `network: flow`");
  return slot;
}

static void save_snapshot(Arena *, void *context) {
  Arguments *arguments = context;
  api_require(arguments->output, "snapshot");
  Env *env = arguments->env;
  const Region *region = get_slot_with_region(env, arguments->index)->region;
  Row rows[ROW_COUNT];
  size_t size = sizeof(Snapshot) + list_rows(env, arguments->index, rows) + region_get_image_size(region);
  Snapshot *snapshot = arguments->snapshot = arena_alloc_uninitialized(size);
  snapshot->public = (mecsim_snapshot){arguments->index, size, sizeof(mecsim_snapshot)};
  snapshot->env = env;
  snapshot->env_creation_time_ns = env->creation_time_ns;
  char *bytes = snapshot->bytes;
  for (int i = 0; i < ROW_COUNT; i++) bytes = mempcpy(bytes, rows[i].data, rows[i].size);
  region_save_image(region, bytes);
}

mecsim_status mecsim_env_snapshot(mecsim_env *env, int32_t index, mecsim_snapshot **snapshot, mecsim_error *error) {
  Arguments arguments = {.env = (Env *)env, .index = index, .output = (const void *)snapshot};
  mecsim_status status = api_call(save_snapshot, &arguments, nullptr, error);
  if (snapshot) *snapshot = (mecsim_snapshot *)arguments.snapshot;
  return status;
}

static void restore_snapshot(Arena *, void *context) {
  const Arguments *arguments = context;
  const Snapshot *snapshot = arguments->snapshot;
  Env *env = arguments->env;
  api_require(env, "env");
  api_require(snapshot, "snapshot");
  if (snapshot->env != env || snapshot->env_creation_time_ns != env->creation_time_ns)
    raise_input_error((InputLocation){}, "`snapshot` is of another environment; restore it in the one that made it");
  int32_t index = snapshot->public.index;
  Region *region = env_get_slot(env, index)->region;
  Row rows[ROW_COUNT];
  list_rows(env, index, rows);
  const char *bytes = snapshot->bytes;
  for (int i = 0; i < ROW_COUNT; bytes += rows[i++].size) memcpy(rows[i].data, bytes, rows[i].size);
  region_restore_image(region, bytes);
}

mecsim_status mecsim_env_restore(mecsim_env *env, const mecsim_snapshot *snapshot, mecsim_error *error) {
  return api_call(restore_snapshot, &(Arguments){.env = (Env *)env, .snapshot = (Snapshot *)snapshot}, nullptr, error);
}

void mecsim_snapshot_destroy(mecsim_snapshot *snapshot) {
  arena_free(snapshot);
}

static void redraw_arrivals(Arena *, void *context) {
  const Arguments *arguments = context;
  get_slot_with_region(arguments->env, arguments->index);
  SlotProgress *progress = &arguments->env->slots[arguments->index].progress;
  if (progress->state != SLOT_RUNNING) return;
  progress->state = SLOT_FAILED; // stays set if an error is raised
  sim_redraw_arrivals(progress->instance->sim, arguments->seed);
  progress->state = SLOT_RUNNING;
}

mecsim_status mecsim_env_redraw_arrivals(mecsim_env *env, int32_t index, uint64_t seed, mecsim_error *error) {
  return api_call(redraw_arrivals, &(Arguments){.env = (Env *)env, .index = index, .seed = seed}, nullptr, error);
}

static void write_state(Arena *, void *context) {
  const Arguments *arguments = context;
  const Slot *slot = env_get_started_slot(arguments->env, arguments->index);
  api_require(arguments->state, "state");
  if (!arguments->env->public.state_size)
    raise_input_error((InputLocation){}, "the environment was created without the option `agents`; set it");
  encode_global_state(slot->progress.instance->dispatcher, arguments->state);
}

mecsim_status mecsim_env_get_state(mecsim_env *env, int32_t index, float *state, mecsim_error *error) {
  return api_call(write_state, &(Arguments){.env = (Env *)env, .index = index, .state = state}, nullptr, error);
}
