#include "sim/environment/schedule_environment.h"

#include "sim/environment/dispatcher.h"
#include "sim/model/engine/route_view.h"

#include <math.h>
#include <string.h>

typedef struct {
  Environment base;
  int32_t window, column_count;
  const int32_t *group_ends; // see list_group_ends
} ScheduleEnvironment;

constexpr int SAMPLED_TASKS = 1000;
constexpr int MAX_SAMPLED_EPISODES = 32;

enum { PRESENT, PATH_AFTER, SUCCESSORS, JOB_TASKS_LEFT, JOB_AGE, TIME_LEFT, TASK_FEATURE_COUNT };
enum { ALLOWED, RUN, LOAD, WAIT, FINISH, LAG, ENERGY, PAIR_FEATURE_COUNT };

static const char *const TASK_FEATURES[TASK_FEATURE_COUNT] = {"present",        "path_after", "successors",
                                                              "job_tasks_left", "job_age",    "time_left"};
static const char *const PAIR_FEATURES[PAIR_FEATURE_COUNT] = {"allowed", "run", "load",  "wait",
                                                              "finish",  "lag", "energy"};

// Sets `task_unit_s` and `job_unit_s` from a fixed sample of jobs. They are those of training, so that an agent sees
// the same units when it is evaluated.
static void measure_time_units(Arena *parent, const Scenario *scenario, mecsim_game_shape *shape) {

  Arena *arena = arena_create(parent);
  Scenario *unlimited = NEW(arena, Scenario, 1); // no backlog limit, because the sampled tasks are never placed
  *unlimited = *scenario;
  unlimited->backlog_limit = INT32_MAX;
  Sim *sim = sim_create(arena, unlimited, (SimOptions){.plans = true});
  RankCalculator *rank_calculator = rank_calculator_create(arena, unlimited);
  double total_s = 0, task_count = 0, job_count = 0;
  for (int64_t episode = 0; episode < MAX_SAMPLED_EPISODES && task_count < SAMPLED_TASKS; episode++) {
    sim_begin_episode(sim, (EpisodeSeed){.phase = PHASE_VALIDATION, .episode = episode}, (Observer){0});
    for (Decision decision; task_count < SAMPLED_TASKS && sim_next(sim, &decision);) {
      if (decision.kind != DECIDE_JOB) continue;
      total_s += compute_job_ranks(job_get_arena(sim, decision.job), rank_calculator, sim, decision.job).total_run_s;
      task_count += decision.job->task_count;
      job_count++;
    }
  }
  arena_destroy(arena);
  bool has_work = total_s > 0 && isfinite(total_s);
  shape->task_unit_s = has_work ? total_s / task_count : 1;
  shape->job_unit_s = has_work ? total_s / job_count : 1;
}

// The first column is the job's device, if any job has one. Then come the servers.
static int32_t count_device_columns(const Scenario *scenario) {
  for (int32_t i = 0; i < scenario->workload_count; i++)
    if (scenario->workloads[i].sources[0] != CONTROLLER) return 1;
  return 0;
}

mecsim_game_shape schedule_environment_get_shape(Arena *arena, const Scenario *scenario, int32_t window) {
  int32_t device_column_count = count_device_columns(scenario);
  int32_t column_count = device_column_count + scenario->server_count;
  int32_t size = 1 + window * (TASK_FEATURE_COUNT + column_count * PAIR_FEATURE_COUNT);
  const char **names = NEW(arena, const char *, size), **name = names;
  *name++ = "pending";
  for (int32_t task = 0; task < window; task++) {
    for (int i = 0; i < TASK_FEATURE_COUNT; i++) *name++ = arena_printf(arena, "task%d_%s", task, TASK_FEATURES[i]);
    for (int32_t node = -device_column_count; node < scenario->server_count; node++) {
      Name column = node < 0 ? (Name){"local"} : format_node_name(scenario, node);
      for (int i = 0; i < PAIR_FEATURE_COUNT; i++)
        *name++ = arena_printf(arena, "task%d_%s_%s", task, column.text, PAIR_FEATURES[i]);
    }
  }
  mecsim_game_shape shape = {
      .observation_size = size, .mask_size = window * column_count + 1, .action_size = 1, .features = names};
  measure_time_units(arena, get_training_scenario(scenario), &shape);
  return shape;
}

static void encode_task_features(const Environment *base, const Task *task, float *features) {
  const Job *job = task->job;
  double unit_s = base->shape.task_unit_s, now_s = sim_get_time_s(base->sim);
  features[PRESENT] = 1;
  features[PATH_AFTER] = feature_squash(get_pending_path_after_s(task), 4 * unit_s);
  features[SUCCESSORS] = feature_squash(job->graph->first_out[task->index + 1] - job->graph->first_out[task->index], 2);
  features[JOB_TASKS_LEFT] = feature_squash(job->unfinished_tasks, 16);
  features[JOB_AGE] = feature_squash(now_s - job->arrival_s, 4 * unit_s);
  features[TIME_LEFT] = feature_squash(job->absolute_deadline_s - now_s, 4 * unit_s);
}

// The estimates that servers of one group share if their paths are of one class.
typedef struct {
  uint64_t key;
  bool is_usable, has_idle_features;
  TransferTimes transfers;
  float run, energy_j;
  float idle_features[PAIR_FEATURE_COUNT];
} NodeClass;

// Tasks that exchange data with more vertices share no estimates.
constexpr int MAX_PEER_VERTICES = 8;

// The columns of one task. Until finish_columns, LAG holds the finish time, and ENERGY is in joules.
typedef struct {
  const ScheduleEnvironment *environment;
  const Task *task;
  bool *allowed;
  float *features;
  float min_finish_s, max_energy_j;
  bool has_node, has_work;
  int32_t peer_vertices[MAX_PEER_VERTICES];
  int peer_count; // above MAX_PEER_VERTICES if they do not fit
} ColumnEncoder;

static NodeClass estimate_node_class(const ColumnEncoder *encoder, int32_t node) {
  const Environment *base = &encoder->environment->base;
  const Task *task = encoder->task;
  return (NodeClass){.is_usable = true,
                     .transfers = estimate_transfer_times(base->sim, task, node, nullptr, nullptr),
                     .run = feature_squash(estimate_run_time_s(base->scenario, task, node), base->shape.task_unit_s),
                     .energy_j = estimate_round_trip_energy_j(base->sim, task, node)};
}

static void encode_column(ColumnEncoder *encoder, int32_t node, NodeClass *node_class) {
  const Environment *base = &encoder->environment->base;
  const Task *task = encoder->task;
  int32_t column =
      node == task->job->source ? 0 : encoder->environment->column_count - base->scenario->server_count + node;
  float *pair = encoder->features + column * PAIR_FEATURE_COUNT;
  bool is_idle = !sim_get_part_count(base->sim, node);
  encoder->allowed[column] = encoder->has_node = true;
  encoder->has_work |= !is_idle;
  if (is_idle && node_class->has_idle_features) {
    memcpy(pair, node_class->idle_features, sizeof node_class->idle_features);
    return;
  }
  double unit_s = base->shape.task_unit_s, wait_s = estimate_start_delay_s(base->sim, task, node);
  double finish_s = estimate_finish_after_s(base->sim, task, node, wait_s, node_class->transfers);
  pair[ALLOWED] = 1;
  pair[RUN] = node_class->run;
  pair[LOAD] = feature_squash(sim_get_load_s(base->sim, node), 2 * unit_s);
  pair[WAIT] = feature_squash(wait_s, unit_s);
  pair[FINISH] = feature_squash(finish_s, 2 * unit_s);
  pair[LAG] = finish_s;
  pair[ENERGY] = node_class->energy_j;
  if (pair[LAG] < encoder->min_finish_s) encoder->min_finish_s = pair[LAG];
  if (pair[ENERGY] > encoder->max_energy_j) encoder->max_energy_j = pair[ENERGY];
  // Under an observation delay, a server that appears idle may have work that its forecast shows.
  if (!is_idle || base->scenario->observation_delay_s > 0) return;
  memcpy(node_class->idle_features, pair, sizeof node_class->idle_features);
  node_class->has_idle_features = true;
}

static void encode_single_column(ColumnEncoder *encoder, int32_t node) {
  NodeClass node_class = estimate_node_class(encoder, node);
  encode_column(encoder, node, &node_class);
}

static void add_peer(ColumnEncoder *encoder, int32_t node) {
  const Environment *base = &encoder->environment->base;
  if (node == CONTROLLER || encoder->peer_count > MAX_PEER_VERTICES) return;
  int32_t vertex = node < base->scenario->server_count ? get_node_vertex(base->scenario, node)
                                                       : base->scenario->cells[sim_get_cell(base->sim, node)].vertex;
  for (int i = 0; i < encoder->peer_count; i++)
    if (encoder->peer_vertices[i] == vertex) return;
  if (encoder->peer_count++ < MAX_PEER_VERTICES) encoder->peer_vertices[encoder->peer_count - 1] = vertex;
}

// Never 0. `range_end` identifies the servers that run the task alike.
static uint64_t compute_class_key(const ColumnEncoder *encoder, int32_t server, int32_t range_end) {
  if (encoder->peer_count > MAX_PEER_VERTICES) return (uint64_t)server + 1;
  uint64_t key = range_end;
  for (int i = 0; i < encoder->peer_count; i++)
    key = hash_mix(key, sim_get_path_class(encoder->environment->base.sim, encoder->peer_vertices[i], server));
  return key | 1ULL << 63;
}

// Two classes are kept, so that one server with a busy link does not evict that of its neighbours.
static void encode_usable_servers(ColumnEncoder *encoder) {
  Sim *sim = encoder->environment->base.sim;
  const Task *task = encoder->task;
  const Job *job = task->job;
  add_peer(encoder, job->source);
  for (int32_t i = job->graph->first_in[task->index]; i < job->graph->first_in[task->index + 1]; i++) {
    int32_t edge = job->graph->incoming[i];
    if (job->edge_bits[edge] > 0) add_peer(encoder, job->tasks[job->graph->edges[edge].from].parts->node);
  }
  NodeClass classes[2] = {};
  for (int32_t server = 0, range_end = 0, current = 0; server < encoder->environment->base.scenario->server_count;
       server++) {
    if (server == range_end) range_end = find_uniform_range_end(encoder->environment->group_ends, task, server);
    if (!sim_node_is_up(sim, server)) continue;
    uint64_t key = compute_class_key(encoder, server, range_end);
    if (classes[current].key != key) current = !current;
    NodeClass *node_class = &classes[current];
    if (node_class->key != key) {
      *node_class = sim_is_usable(sim, task, server) ? estimate_node_class(encoder, server) : (NodeClass){};
      node_class->key = key;
    }
    if (node_class->is_usable) encode_column(encoder, server, node_class);
  }
}

static void finish_columns(const ColumnEncoder *encoder) {
  double unit_s = encoder->environment->base.shape.task_unit_s;
  float max_energy_j = encoder->max_energy_j,
        *end = encoder->features + encoder->environment->column_count * PAIR_FEATURE_COUNT;
  for (float *pair = encoder->features; pair < end; pair += PAIR_FEATURE_COUNT) {
    pair[LAG] = feature_squash(pair[LAG] - encoder->min_finish_s, unit_s / 2);
    pair[ENERGY] = pair[ENERGY] < max_energy_j ? pair[ENERGY] / max_energy_j : max_energy_j > 0;
  }
}

// Encodes the nodes of sim_list_candidates. Returns whether one has work, whose completion will cause another decision.
static bool encode_node_columns(const ScheduleEnvironment *environment, const Task *task, bool *allowed,
                                float *features) {
  Sim *sim = environment->base.sim;
  ColumnEncoder encoder = {environment, task, allowed, features, .min_finish_s = INFINITY};
  int32_t source = task->job->source, count = 0;
  if (source != CONTROLLER && sim_is_usable(sim, task, source)) encode_single_column(&encoder, source);
  encode_usable_servers(&encoder);
  const int32_t *unusable_nodes = encoder.has_node ? nullptr : sim_list_candidates(sim, task, &count);
  for (int32_t i = 0; i < count; i++) encode_single_column(&encoder, unusable_nodes[i]);
  finish_columns(&encoder);
  return encoder.has_work;
}

// The mask has a row of columns for each task of the window, then one entry for waiting.
static void encode_observation(Environment *base, float *observation) {
  const ScheduleEnvironment *environment = (ScheduleEnvironment *)base;
  memset(observation, 0, base->shape.observation_size * sizeof *observation);
  memset(base->mask, 0, base->shape.mask_size * sizeof *base->mask);
  *observation++ = feature_squash(base->task_count, 4);
  for (int32_t index = 0; index < base->task_count && index < environment->window; index++) {
    encode_task_features(base, base->tasks[index], observation);
    observation += TASK_FEATURE_COUNT;
    base->mask[base->shape.mask_size - 1] |= encode_node_columns(
        environment, base->tasks[index], base->mask + index * environment->column_count, observation);
    observation += environment->column_count * PAIR_FEATURE_COUNT;
  }
}

static ActionResult apply_action(Environment *base, const double *action) {
  int32_t index = environment_get_action_index(base, action),
          column_count = ((ScheduleEnvironment *)base)->column_count;
  if (index == base->shape.mask_size - 1) return (ActionResult){.task_index = NO_TASK};
  Task *task = base->tasks[index / column_count];
  int32_t server = index % column_count - (column_count - base->scenario->server_count);
  int32_t node = server < 0 ? task->job->source : server;
  sim_assign(base->sim, task, &(Placement){node, 1, environment_get_allocation(base, action, task, node)}, 1);
  return (ActionResult){.task_index = index / column_count};
}

static double end_job(Environment *base, const Job *job) {
  return reward_compute_for_scheduler(base->reward_calculator, base->sim, job, base->shape.job_unit_s);
}

Environment *schedule_environment_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator,
                                         mecsim_game_shape shape, int32_t window) {
  static const EnvironmentType type = {.observe = encode_observation, .act = apply_action, .end_job = end_job};
  ScheduleEnvironment *environment = NEW(arena, ScheduleEnvironment, 1);
  *environment = (ScheduleEnvironment){environment_init(arena, &type, reward_calculator, shape), window,
                                       (shape.mask_size - 1) / window, list_group_ends(arena, scenario)};
  return &environment->base;
}
