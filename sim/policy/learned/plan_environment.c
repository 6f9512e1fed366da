#include "sim/policy/learned/plan_environment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// They follow one load for each action.
typedef enum { DEPTH, WORK, PREDECESSORS_FINISH, LAST_LOAD, TASK_FEATURE_COUNT } TaskFeature;

static bool has_device_workload(const Scenario *scenario) {
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++)
    if (workload->sources[workload->source_count - 1] != CONTROLLER) return true;
  return false;
}

int plan_environment_get_action_count(const Scenario *scenario) {
  return scenario->server_count + has_device_workload(scenario);
}

static mecsim_game_shape compute_shape(Arena *arena, const Scenario *scenario) {
  static const char *const task_features[TASK_FEATURE_COUNT] = {"depth", "work", "predecessors_finish", "last_load"};
  int action_count = plan_environment_get_action_count(scenario);
  const char **names = NEW(arena, const char *, action_count + TASK_FEATURE_COUNT);
  for (int action = 0; action < action_count; action++)
    names[action] = action < scenario->server_count ? arena_printf(arena, "load_%d", action) : "load_device";
  memcpy(names + action_count, task_features, sizeof task_features);
  return (mecsim_game_shape){.observation_size = action_count + TASK_FEATURE_COUNT,
                             .mask_size = action_count,
                             .action_size = 1,
                             .features = names};
}

static void begin_episode(Environment *base) {
  planner_begin_episode(((PlanEnvironment *)base)->planner, base->sim);
}

int32_t plan_environment_get_node(const PlanEnvironment *environment, int action) {
  return action < environment->base.scenario->server_count ? action : environment->job->source;
}

static int compare_tasks(const void *left, const void *right, void *context) {
  const JobRanks *ranks = context;
  int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
  const int32_t *depth = ranks->job->graph->depth;
  if (depth[a] != depth[b]) return depth[a] - depth[b];
  return ranks->run_s[a] < ranks->run_s[b] ? -1 : ranks->run_s[a] > ranks->run_s[b] ? 1 : a - b;
}

static void compute_job_units(PlanEnvironment *environment) {
  const Job *job = environment->job;
  const JobRanks *ranks = &environment->ranks;
  double job_unit_s = ranks->total_run_s / get_job_node_count(environment->base.scenario, job);
  environment->max_depth = 0;
  for (int32_t task = 0; task < job->task_count; task++) {
    job_unit_s = fmax(job_unit_s, ranks->upward_s[task]);
    if (job->graph->depth[task] > environment->max_depth) environment->max_depth = job->graph->depth[task];
  }
  environment->job_unit_s = job_unit_s > 0 ? job_unit_s : 1;
  environment->task_unit_s = ranks->total_run_s > 0 ? ranks->total_run_s / job->task_count : environment->job_unit_s;
}

const int32_t *plan_environment_begin_job(PlanEnvironment *environment, Job *job) {
  Sim *sim = environment->base.sim;
  Arena *arena = job_get_arena(sim, job);
  environment->job = job;
  environment->anchor_node = NO_NODE;
  environment->last_action = -1;
  environment->slots = planner_begin_job(environment->planner, job);
  job->policy_data = (void *)environment->slots;
  environment->ranks = compute_job_ranks(arena, environment->rank_calculator, sim, job);
  compute_job_units(environment);
  for (int action = 0; action < environment->base.shape.mask_size; action++) {
    int32_t node = plan_environment_get_node(environment, action);
    environment->loads_s[action] = node == CONTROLLER ? 0 : sim_get_load_s(sim, node);
  }
  int32_t *order = NEW(arena, int32_t, job->task_count);
  for (int32_t task = 0; task < job->task_count; task++) order[task] = task;
  qsort_r(order, job->task_count, sizeof *order, compare_tasks, &environment->ranks);
  return order;
}

static void fill_mask(PlanEnvironment *environment, const Task *task) {
  Environment *base = &environment->base;
  int32_t count = 0, server_count = base->scenario->server_count;
  const int32_t *candidates = sim_list_candidates(base->sim, task, &count);
  memset(base->mask, 0, base->shape.mask_size);
  bool allows_any = false;
  for (const int32_t *node = candidates; node < candidates + count; node++)
    allows_any |= base->mask[*node < server_count ? *node : server_count] =
        !is_outside_partition(base->sim, task->job, environment->anchor_node, *node);
  if (!allows_any) base->mask[*candidates < server_count ? *candidates : server_count] = true;
}

static void encode_observation(Environment *base, float *observation) {
  PlanEnvironment *environment = (PlanEnvironment *)base;
  const Task *task = base->tasks[0];
  const Job *job = task->job;
  const Graph *graph = job->graph;
  assert(job == environment->job);
  fill_mask(environment, task);
  double finish_s = job->arrival_s;
  for (int32_t i = graph->first_in[task->index]; i < graph->first_in[task->index + 1]; i++)
    finish_s = fmax(finish_s, environment->slots[graph->edges[graph->incoming[i]].from].finish_s);
  for (int action = 0; action < base->shape.mask_size; action++)
    observation[action] = environment->loads_s[action] / environment->job_unit_s;
  float *features = observation + base->shape.mask_size;
  features[DEPTH] = environment->max_depth ? (float)graph->depth[task->index] / environment->max_depth : 1;
  features[WORK] = environment->ranks.run_s[task->index] / environment->task_unit_s;
  features[PREDECESSORS_FINISH] = (finish_s - job->arrival_s) / environment->job_unit_s;
  features[LAST_LOAD] = environment->last_action < 0 ? 0 : observation[environment->last_action];
}

static Slot find_action_slot(const PlanEnvironment *environment, int action) {
  return planner_find_slot(environment->planner, environment->base.tasks[0],
                           plan_environment_get_node(environment, action));
}

bool plan_environment_is_wasteful(const PlanEnvironment *environment, int action) {
  Slot slot = find_action_slot(environment, action);
  for (int other = 0; other < environment->base.shape.mask_size && slot.start_s > slot.ready_s; other++)
    if (environment->base.mask[other] && find_action_slot(environment, other).finish_s <= slot.start_s) return true;
  return false;
}

static double compute_standard_deviation(const double *values, int32_t count) {
  double sum = 0, sum_of_squares = 0;
  for (const double *value = values; value < values + count; value++) {
    sum += *value;
    sum_of_squares += *value * *value;
  }
  return count ? sqrt(fmax(0, sum_of_squares - sum * sum / count) / count) : 0;
}

// The paper's reward: that of a job that would end with this slot.
static double compute_step_reward(const PlanEnvironment *environment, Slot slot) {
  double deviation_s = compute_standard_deviation(environment->loads_s, environment->base.scenario->edge_count);
  JobOutcome outcome = {.delay_s =
                            slot.finish_s + (isfinite(slot.return_s) ? slot.return_s : 0) - environment->job->arrival_s,
                        .imbalance = deviation_s / environment->task_unit_s};
  return compute_reward(&(RewardContext){.objective = &environment->weights, .scale.delay_s = environment->job_unit_s},
                        outcome);
}

static ActionResult apply_action(Environment *base, const double *action) {
  PlanEnvironment *environment = (PlanEnvironment *)base;
  int index = environment_get_action_index(base, action);
  Slot slot = find_action_slot(environment, index);
  planner_reserve_slot(environment->planner, base->tasks[0], slot);
  environment->loads_s[index] = sim_get_load_s(base->sim, slot.node);
  if (environment->last_action < 0 && environment->ranks.is_partitioned) environment->anchor_node = slot.node;
  environment->last_action = index;
  return (ActionResult){.task_index = 0, .reward = compute_step_reward(environment, slot)};
}

static double end_job(Environment *base, const Job *job) {
  if (job->policy_data) planner_end_job(((PlanEnvironment *)base)->planner, job, job->policy_data);
  return 0;
}

PlanEnvironment *plan_environment_create(Arena *arena, const Scenario *scenario, double finish_weight) {
  static const EnvironmentType type = {
      .begin_episode = begin_episode, .observe = encode_observation, .act = apply_action, .end_job = end_job};
  PlanEnvironment *environment = NEW(arena, PlanEnvironment, 1);
  environment->base = environment_init(arena, &type, nullptr, compute_shape(arena, scenario));
  environment->planner = planner_create(arena, scenario, false);
  environment->rank_calculator = rank_calculator_create(arena, scenario);
  environment->weights = (Objective){.delay = finish_weight, .balance = 1 - finish_weight};
  environment->loads_s = NEW(arena, double, environment->base.shape.mask_size);
  return environment;
}
