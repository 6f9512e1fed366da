#include "sim/environment/pair_environment.h"

#include <math.h>
#include <string.h>

static void begin_episode(Environment *base) {
  dispatch_state_begin_episode(((PairEnvironment *)base)->state, base->sim);
}

// A task that can wait loses nothing by joining a busy node later, unless its data could be sent meanwhile.
static void add_task_pairs(PairEnvironment *environment, int32_t task_index, float *observation) {
  const Task *task = environment->base.tasks[task_index];
  int32_t nodes[MAX_SHORTLIST_NODES];
  PlacementEstimate estimates[MAX_SHORTLIST_NODES];
  int node_count = dispatch_state_shortlist_nodes(environment->state, task, nodes);
  int offered_count = 0, first_omitted = node_count;
  bool transfers_data = get_job_dispatch_state(task->job)->transfer_bits > 0;
  bool may_wait = false, may_queue = !environment->tasks_can_wait || transfers_data;
  double min_finish_s = INFINITY;
  for (int i = 0; i < node_count; i++) {
    PlacementEstimate estimate = estimate_placement(environment->base.sim, task, nodes[i], transfers_data);
    estimates[estimate.has_free_core || may_queue ? offered_count++ : --first_omitted] = estimate;
    may_wait |= environment->tasks_can_wait && !estimate.has_free_core;
    if (estimate.finish_s < min_finish_s) min_finish_s = estimate.finish_s;
  }
  if (!offered_count) return;
  encode_pair_features(environment->state, task, estimates, node_count, offered_count,
                       observation + (size_t)environment->pair_count * PAIR_FEATURE_COUNT);
  for (const PlacementEstimate *estimate = estimates; estimate < estimates + offered_count; estimate++)
    environment->pairs[environment->pair_count++] =
        (Pair){task_index, estimate->node, may_wait, estimate->finish_s > 2 * min_finish_s};
}

static void encode_observation(Environment *base, float *observation) {
  PairEnvironment *environment = (PairEnvironment *)base;
  assert(base->task_count <= MAX_SHORTLIST_TASKS);
  memset(base->mask, false, environment->pair_count);
  environment->pair_count = 0;
  for (int32_t i = 0; i < base->task_count; i++) add_task_pairs(environment, i, observation);
  memset(base->mask, true, environment->pair_count);
}

static ActionResult apply_action(Environment *base, const double *action) {
  PairEnvironment *environment = (PairEnvironment *)base;
  const Pair *pair = &environment->pairs[environment_get_action_index(base, action)];
  dispatch_state_assign_task(environment->state, base->tasks[pair->task_index], pair->node);
  return (ActionResult){.task_index = pair->task_index};
}

// An agent can keep every queue empty and still give some servers all the work, which the imbalance of a JobOutcome
// does not show. So a DAG job's excess work is charged at the weight of balance too.
static double end_job(Environment *base, const Job *job) {
  PairEnvironment *environment = (PairEnvironment *)base;
  dispatch_state_remove_job(environment->state, job);
  double reward = reward_compute_for_scheduler(base->reward_calculator, base->sim, job, environment->typical_delay_s);
  // Evolution strategies have no value function to bootstrap from, and with no charge they would learn to delay jobs
  // past `stop`.
  if (job_is_censored(base->scenario, job))
    reward = reward_compute_accrued(base->reward_calculator, base->sim, job, environment->typical_delay_s);
  const JobDispatchState *job_state = get_job_dispatch_state(job);
  if (job->task_count == 1 || !job_state) return reward;
  return reward - base->scenario->objective.balance * job_state->excess_work / job->task_count;
}

PairEnvironment *pair_environment_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator) {
  static const EnvironmentType type = {
      .begin_episode = begin_episode, .observe = encode_observation, .act = apply_action, .end_job = end_job};
  mecsim_game_shape shape = {
      .observation_size = MAX_PAIRS * PAIR_FEATURE_COUNT, .mask_size = MAX_PAIRS, .action_size = 1};
  PairEnvironment *environment = NEW(arena, PairEnvironment, 1);
  environment->base = environment_init(arena, &type, reward_calculator, shape);
  environment->state = dispatch_state_create(arena, scenario);
  environment->typical_delay_s = 1;
  return environment;
}
