// The entry points of environments.
#include "sim/api/environment_batch.h"
#include "sim/scenario/node_speeds.h"
#include "sim/study/study_point.h"

#include <locale.h>
#include <string.h>
#include <time.h>

constexpr int MAX_SIMULATIONS = 1 << 16;
constexpr int MAX_THREADS = 1024;
constexpr int MAX_EMPTY_EPISODES = 1000;

typedef struct {
  Env *env;
  Arena *arena;
  const mecsim_scenario *scenario;
  mecsim_env_options options;
  int32_t index;
  const mecsim_draws *episode_seed;
} Arguments;

static const Scenario *read_single_point(Arena *arena, const mecsim_scenario *source) {
  ScenarioRequest request = api_scenario_request(arena, source);
  // Selecting one built-in policy keeps the file's policies from being read or swept.
  request.policies = (const char *const[]){"random"};
  request.policy_count = 1;
  ScenarioFile *file = scenario_file_open(arena, &request);
  const SweepPoint *point = study_read_point(arena, file, 0, &(TraceUsage){TRACES_SPLIT});
  if (scenario_file_get_point_count(file) > 1) {
    const Setting *swept = &point->settings[point->override_count];
    raise_input_error(point->scenario.location,
                      "an environment runs one point of a sweep; select it with an override, such as %s=%s",
                      swept->path, swept->value);
  }
  return &point->scenario;
}

InstanceArrays env_get_arrays(const Env *env, int32_t index) {
  const mecsim_game_shape *shape = &env->spec.shape;
  size_t first_row = (size_t)index * env->public.agent_count;
  return (InstanceArrays){.observations = env->observations + first_row * shape->observation_size,
                          .masks = env->masks + first_row * shape->mask_size,
                          .task_indices = env->task_indices + first_row,
                          .actions = env->public.actions + first_row * shape->action_size,
                          .answer = env->public.answers ? &env->public.answers[index] : nullptr};
}

// The library runs in the C locale, and the callback in the program's.
static void call_control(void *context, mecsim_control *control) {
  const Slot *slot = context;
  Env *env = slot->env;
  control->simulation = (int32_t)(slot - env->slots);
  locale_t library_locale = uselocale(LC_GLOBAL_LOCALE);
  env->is_in_callback = true;
  mecsim_status status = env->options.control(env->options.context, control);
  env->is_in_callback = false;
  uselocale(library_locale);
  control_check_commands(control);
  if (status == MECSIM_INTERRUPTED) error_raise(&(Error){ERROR_INTERRUPTED, "interrupted"});
  if (status != MECSIM_OK)
    raise_runtime_error("the control function failed at %g s: %.900s", control->now_s,
                        *control->error.message ? control->error.message : "it set no error message");
}

static void create_instance(Env *env, int32_t index, const Scenario *scenario, EpisodeSeed seed) {
  Slot *slot = &env->slots[index];
  slot->scenario = nullptr;
  arena_destroy(slot->arena);
  slot->arena = nullptr;
  slot->arena = arena_create(slot->owner);
  if (slot->region) region_clear(slot->region);
  Arena *arena = slot->region ? arena_create_in_region(slot->region) : slot->arena;
  SimOptions options = {};
  if (scenario->network == NETWORK_NS3)
    options = (SimOptions){.transport = &packet_transport, .transport_options = &env->packets};
  slot->progress.instance = slot->initial_instance =
      environment_instance_create(arena, scenario_draw_speeds(arena, scenario, seed.seed, seed.replication), &env->spec,
                                  &env->options, options, env_get_arrays(env, index));
  slot->env = env;
  if (env->options.control)
    slot->initial_instance->control_view =
        control_view_create(slot->initial_instance->dispatcher, env->options.scales_servers, call_control, slot);
  if (slot->region) {
    slot->initial_image = arena_alloc(slot->arena, 1, region_get_image_size(slot->region));
    region_save_image(slot->region, slot->initial_image);
  }
  slot->scenario = scenario;
  slot->speed_seed = seed;
  slot->has_random_speeds = scenario_has_random_speeds(scenario);
}

static void allocate_arrays(Env *env, size_t count) {
  Arena *arena = env->arena;
  mecsim_game_shape shape = env->spec.shape;
  bool has_agents = env->options.agents != MECSIM_ONE_AGENT;
  env->public = (mecsim_env){.count = (int32_t)count,
                             .shape = shape,
                             .scenario_seed = env->scenario->seed,
                             .struct_size = sizeof(mecsim_env),
                             .agent_count = count_agents(env->scenario, env->options.agents),
                             .state_size = has_agents ? get_global_state_size(env->scenario) : 0};
  env->public.has_controller_agent = has_agents && has_controller_jobs(env->scenario);
  env->public.has_random_speeds =
      scenario_has_random_speeds(env->scenario) || scenario_has_random_speeds(get_training_scenario(env->scenario));
  size_t row_count = count * env->public.agent_count;
  env->public.actions = NEW(arena, double, (row_count * shape.action_size));
  env->public.observations = env->observations = NEW(arena, float, (row_count * shape.observation_size));
  env->public.masks = env->masks = NEW(arena, bool, (row_count * shape.mask_size));
  env->public.task_indices = env->task_indices = NEW(arena, int32_t, row_count);
  env->public.agent_rewards = env->agent_rewards = NEW(arena, double, row_count);
  env->public.decision_ids = env->decision_ids = NEW(arena, int64_t, count);
  env->public.decisions = env->decisions = NEW(arena, const mecsim_decision *, count);
  env->public.rewards = env->rewards = NEW(arena, double, count);
  env->public.times_s = env->times_s = NEW(arena, double, count);
  env->public.terminated = env->terminated = NEW(arena, bool, count);
  env->public.truncated = env->truncated = NEW(arena, bool, count);
  env->public.first_feedback = env->first_feedback = NEW(arena, int32_t, count + 1);
  if (env->options.game.kind == MECSIM_RAW) env->public.answers = NEW(arena, mecsim_answer, count);
  env->slots = NEW(arena, Slot, count);
}

static void check_agent_options(const Env *env) {
  const mecsim_env_options *options = &env->options;
  const Scenario *scenario = env->scenario, *training = get_training_scenario(scenario);
  if ((unsigned)options->agents > MECSIM_AGENT_PER_CELL)
    raise_input_error((InputLocation){}, "invalid `agents` %d; expected a mecsim_agents value", (int)options->agents);
  if (options->agents == MECSIM_ONE_AGENT) {
    if (options->simultaneous) raise_input_error((InputLocation){}, "`simultaneous` requires `agents`; set it");
    return;
  }
  if (options->game.kind == MECSIM_RAW || options->game.window > 1)
    raise_input_error((InputLocation){}, "`agents` requires MECSIM_OFFLOAD, or MECSIM_SCHEDULE with a `window` of 1");
  if (training->node_count != scenario->node_count || training->cell_count != scenario->cell_count ||
      count_agents(training, options->agents) != count_agents(scenario, options->agents))
    raise_input_error(scenario->location,
                      "the agents are devices or cells, so `training` cannot change the number of nodes (%d, and %d in "
                      "training), the number of cells, or whether the controller has jobs",
                      scenario->node_count, training->node_count);
}

static void check_training_shape(Arena *arena, const Env *env) {
  if (!env->scenario->training) return;
  mecsim_game_shape shape = environment_spec_create(arena, env->scenario->training, env->options.game).shape;
  if (shape.mask_size != env->spec.shape.mask_size ||
      (env->spec.options.kind == MECSIM_SCHEDULE &&
       env->scenario->training->server_count != env->scenario->server_count))
    raise_input_error(env->scenario->location,
                      "the actions are nodes, so `training` cannot change the number of servers (%d, and %d in "
                      "training) or whether devices send jobs",
                      env->scenario->server_count, env->scenario->training->server_count);
}

static void check_thread_count(const Env *env) {
  long long thread_count = env->options.threads;
  if (thread_count < 0 || thread_count > MAX_THREADS)
    raise_input_error((InputLocation){}, "invalid `threads` %lld; expected from 1 to %d", thread_count, MAX_THREADS);
  if (thread_count > 1 && env->options.control)
    raise_input_error((InputLocation){}, "`threads` is %lld, but a control function runs on the calling thread; use 1",
                      thread_count);
  if (thread_count > 1 &&
      (env->scenario->network == NETWORK_NS3 || get_training_scenario(env->scenario)->network == NETWORK_NS3))
    raise_input_error(
        env->scenario->location,
        "`threads` is %lld, but an ns-3 worker belongs to one thread; use 1, and an environment for each thread",
        thread_count);
}

static void create_env(Arena *, void *context) {
  Arguments *arguments = context;
  mecsim_env_options options = arguments->options;
  CHECK_RESERVED(&options, "mecsim_env_options");
  CHECK_RESERVED(&options.game, "mecsim_game");
  int32_t count = options.count ? options.count : 1;
  if (count < 1 || count > MAX_SIMULATIONS)
    raise_input_error((InputLocation){0}, "invalid `count` %d; an environment has from 1 to %d simulations", count,
                      MAX_SIMULATIONS);
  if (options.max_steps < 0)
    raise_input_error((InputLocation){0}, "invalid `max_steps` %lld; expected a positive number, or 0 for no limit",
                      (long long)options.max_steps);
  Arena *arena = arguments->arena = arena_create(nullptr);
  Env *env = arguments->env = NEW(arena, Env, 1);
  *env = (Env){.arena = arena, .options = options, .scenario = read_single_point(arena, arguments->scenario)};
  PolicySpec policy = {.label = options.game.kind == MECSIM_OFFLOAD ? "Offload-v0" : "Schedule-v0",
                       .location = env->scenario->location};
  const Scenario *training = get_training_scenario(env->scenario);
  if (options.game.kind != MECSIM_RAW) {
    environment_check_options(env->scenario, &policy, options.game);
    environment_check_options(training, &policy, options.game);
  }
  check_agent_options(env);
  check_thread_count(env);
  control_check_options(env->scenario, policy.location, "the environment", options.control, options.scales_servers);
  control_check_options(training, policy.location, "the environment", options.control, options.scales_servers);
  if (env->scenario->network == NETWORK_NS3) packets_check(env->scenario);
  if (training->network == NETWORK_NS3) packets_check(training);
  env->spec = environment_spec_create(arena, env->scenario, options.game);
  check_training_shape(arena, env);
  allocate_arrays(env, count);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  env->creation_time_ns = now.tv_sec * 1'000'000'000LL + now.tv_nsec;
  bool has_regions = options.snapshots && env->scenario->network != NETWORK_NS3 && training->network != NETWORK_NS3;
  for (int32_t index = 0; index < count; index++) {
    Slot *slot = &env->slots[index];
    slot->progress.training_seed = (EpisodeSeed){.seed = training->seed, .replication = index, .phase = PHASE_TRAINING};
    slot->owner = arena_create(arena);
    slot->error = NEW(slot->owner, Error, 1);
    if (has_regions) slot->region = region_create(slot->owner);
    create_instance(env, index, training, slot->progress.training_seed);
  }
  if (options.threads > 1 && count > 1)
    env->workers = worker_pool_create(arena, options.threads < count ? (int32_t)options.threads : count);
}

static void require_env_pointer(Arena *, void *context) {
  api_require(context, "env");
}

mecsim_status mecsim_env_create(const mecsim_scenario *scenario, const mecsim_env_options *options, mecsim_env **env,
                                mecsim_error *error) {
  if (!env) return api_call(require_env_pointer, nullptr, nullptr, error);
  Arguments arguments = {.scenario = scenario};
  if (options) arguments.options = *options;
  mecsim_status status = api_call(create_env, &arguments, nullptr, error);
  if (status) arena_destroy(arguments.arena);
  *env = status ? nullptr : &arguments.env->public;
  return status;
}

void mecsim_env_destroy(mecsim_env *env) {
  if (env) arena_destroy(((Env *)env)->arena);
}

Slot *env_get_slot(const Env *env, int32_t index) {
  api_require(env, "env");
  if (env->is_in_callback)
    raise_input_error((InputLocation){}, "the environment was used inside its control function; use it after the step");
  if (index < 0 || index >= env->public.count)
    raise_input_error((InputLocation){0}, "invalid simulation `index` %d; expected from 0 to %d", index,
                      env->public.count - 1);
  return &env->slots[index];
}

Slot *env_get_started_slot(const Env *env, int32_t index) {
  Slot *slot = env_get_slot(env, index);
  if (slot->progress.state == SLOT_NEW || slot->progress.state == SLOT_FAILED)
    raise_input_error((InputLocation){0}, "simulation %d has %s; reset it", index,
                      slot->progress.state == SLOT_NEW ? "no episode yet" : "failed");
  return slot;
}

static double *get_agent_rewards(const Env *env, int32_t index) {
  return env->agent_rewards + (size_t)index * env->public.agent_count;
}

static void publish_status(Env *env, int32_t index, EpisodeStatus state) {
  SlotProgress *slot = &env->slots[index].progress;
  const DecisionView *view = slot->instance->view;
  slot->state = state == EPISODE_RUNNING ? SLOT_RUNNING : SLOT_ENDED;
  env->decision_ids[index] = state == EPISODE_RUNNING ? slot->instance->dispatcher->decision_id : 0;
  env->decisions[index] = view && state != EPISODE_TERMINATED ? &view->decision : nullptr;
  env->terminated[index] = state == EPISODE_TERMINATED;
  env->truncated[index] = state == EPISODE_TRUNCATED;
  env->times_s[index] = sim_get_time_s(slot->instance->sim);
  env->rewards[index] = 0;
  if (slot->instance->agents) memset(get_agent_rewards(env, index), 0, env->public.agent_count * sizeof(double));
}

static void mark_failed(Env *env, int32_t index) {
  env->slots[index].progress.state = SLOT_FAILED;
  env->decisions[index] = nullptr;
}

// Each episode in a region starts from the same image, so snapshots do not grow with the number of episodes.
static void prepare_instance(Env *env, int32_t index, EpisodeSeed seed) {
  Slot *slot = &env->slots[index];
  const Scenario *scenario = seed.phase == PHASE_EVALUATION ? env->scenario : get_training_scenario(env->scenario);
  bool has_other_speeds = slot->has_random_speeds &&
                          (slot->speed_seed.seed != seed.seed || slot->speed_seed.replication != seed.replication);
  bool needs_instance = slot->progress.state == SLOT_FAILED || slot->scenario != scenario || has_other_speeds;
  mark_failed(env, index); // stays set if an error is raised
  if (needs_instance) {
    create_instance(env, index, scenario, seed);
  } else if (slot->region) {
    region_restore_image(slot->region, slot->initial_image);
    slot->progress.instance = slot->initial_instance;
  }
}

// Advances `episode_seed` past the episode that it starts.
static void begin_episode(Env *env, int32_t index, EpisodeSeed *episode_seed) {
  SlotProgress *slot = &env->slots[index].progress;
  prepare_instance(env, index, *episode_seed);
  for (int empty_count = 0; !environment_instance_reset(slot->instance, *episode_seed); episode_seed->episode++)
    if (++empty_count == MAX_EMPTY_EPISODES)
      raise_input_error(env->scenario->location,
                        "no task needed a decision in %d episodes; raise `duration` or the arrival rate", empty_count);
  episode_seed->episode++;
  publish_status(env, index, EPISODE_RUNNING);
}

static void reset_env(Arena *, void *context) {
  const Arguments *arguments = context;
  const mecsim_draws *episode_seed = arguments->episode_seed;
  Env *env = arguments->env;
  SlotProgress *slot = &env_get_slot(env, arguments->index)->progress;
  if (episode_seed) CHECK_RESERVED(episode_seed, "mecsim_draws");
  if (episode_seed &&
      (episode_seed->replication < 0 || episode_seed->episode < 0 || episode_seed->episode > INT64_MAX / 2))
    raise_input_error(
        (InputLocation){0},
        "invalid `draws`: replication=%d, episode=%lld; expected replication >= 0 and episode in [0, 2^62)",
        episode_seed->replication, (long long)episode_seed->episode);
  // An evaluation episode leaves the sequence of training episodes unchanged.
  EpisodeSeed evaluation_seed;
  EpisodeSeed *next_seed = episode_seed && episode_seed->evaluation ? &evaluation_seed : &slot->training_seed;
  if (episode_seed)
    *next_seed = (EpisodeSeed){.seed = episode_seed->seed,
                               .replication = episode_seed->replication,
                               .phase = episode_seed->evaluation ? PHASE_EVALUATION : PHASE_TRAINING,
                               .episode = episode_seed->episode};
  begin_episode(env, arguments->index, next_seed);
}

mecsim_status mecsim_env_reset(mecsim_env *env, int32_t index, const mecsim_draws *episode_seed, mecsim_error *error) {
  return api_call(reset_env, &(Arguments){.env = (Env *)env, .index = index, .episode_seed = episode_seed}, nullptr,
                  error);
}

// A plain action is checked without its instance, which another core may have in its cache.
static void check_actions(void *context) {
  Arguments *arguments = context;
  const Env *env = arguments->env;
  bool is_plain = env->options.game.kind != MECSIM_RAW && env->options.agents == MECSIM_ONE_AGENT;
  for (; arguments->index < env->public.count; arguments->index++) {
    const SlotProgress *slot = &env->slots[arguments->index].progress;
    const double *action = env->public.actions + (size_t)arguments->index * env->spec.shape.action_size;
    char reason[MAX_ACTION_REASON_SIZE];
    if (slot->state == SLOT_RUNNING && !(is_plain && environment_validate_action(&env->spec.shape, action, reason)))
      environment_instance_check_action(slot->instance);
  }
}

static void check_step(Env *env) {
  for (int32_t index = 0; index < env->public.count; index++) env_get_started_slot(env, index);
  Arguments arguments = {.env = env};
  Error error;
  if (error_guard(&error, check_actions, &arguments)) return;
  if (env->public.count == 1) raise_input_error((InputLocation){}, "%s", error.message);
  raise_input_error((InputLocation){}, "simulation %d: %s", arguments.index, error.message);
}

// Leaves the simulation's feedback in its instance, and the number of records in `first_feedback[index + 1]`.
static void step_simulation(void *context) {
  Slot *own_slot = context;
  Env *env = own_slot->env;
  int32_t index = (int32_t)(own_slot - env->slots);
  SlotProgress *slot = &own_slot->progress;
  env->first_feedback[index + 1] = 0;
  if (slot->state == SLOT_ENDED) {
    begin_episode(env, index, &slot->training_seed);
    return;
  }
  EnvironmentInstance *instance = slot->instance;
  mark_failed(env, index); // stays set if an error is raised
  publish_status(env, index, environment_instance_step(instance));
  for (int32_t i = 0; i < instance->feedback.count; i++) {
    const mecsim_feedback *feedback = &instance->feedback.items[i];
    env->rewards[index] += feedback->reward;
    if (instance->agents)
      get_agent_rewards(env, index)[agent_group_find_agent(instance->agents, feedback->source, feedback->cell)] +=
          feedback->reward;
  }
  env->first_feedback[index + 1] = instance->feedback.count;
  instance->feedback.count = 0;
}

static void step_simulation_guarded(void *context, int32_t index) {
  Slot *slot = &((Env *)context)->slots[index];
  Error error;
  if (!error_guard(&error, step_simulation, slot)) *slot->error = error;
}

static void collect_feedback(Env *env) {
  env->feedback.count = 0;
  for (int32_t index = 0; index < env->public.count; index++) {
    for (int32_t i = 0; i < env->first_feedback[index + 1]; i++) {
      LIST_PUSH(env->arena, env->feedback, env->slots[index].progress.instance->feedback.items[i]);
      env->public.feedback = env->feedback.items;
    }
    env->first_feedback[index + 1] = env->feedback.count;
  }
}

static void step_env(Arena *, void *context) {
  Env *env = context;
  api_require(env, "env");
  check_step(env);
  int32_t count = env->public.count;
  if (env->workers) worker_pool_run(env->workers, count, step_simulation_guarded, env);
  for (int32_t index = 0; index < count && !env->workers; index++) {
    step_simulation_guarded(env, index);
    // The control function may have asked for an interruption.
    if (env->options.control && env->slots[index].progress.state == SLOT_FAILED) error_raise(env->slots[index].error);
  }
  collect_feedback(env);
  if (env->public.answers) memset(env->public.answers, 0, count * sizeof(mecsim_answer));
  for (const Slot *slot = env->slots; slot < env->slots + count; slot++)
    if (slot->progress.state == SLOT_FAILED) error_raise(slot->error);
}

mecsim_status mecsim_env_step(mecsim_env *env, mecsim_error *error) {
  return api_call(step_env, env, nullptr, error);
}
