#include "sim/environment/offload_environment.h"

#include <string.h>

mecsim_game_shape offload_environment_get_shape(Arena *arena, OffloadOptions options) {
  const char **names = NEW(arena, const char *, MAX_OFFLOAD_OBSERVATION_SIZE);
  const char **end = mempcpy(names, offload_feature_names, sizeof offload_feature_names);
  if (options.observes_competing_uploads)
    end = mempcpy(end, competition_feature_names, sizeof competition_feature_names);
  if (options.queues) end = mempcpy(end, QUEUE_FEATURE_NAMES, QUEUE_FEATURE_COUNT * sizeof *names);
  return (mecsim_game_shape){.observation_size = (int32_t)(end - names),
                             .mask_size = TIER_COUNT,
                             .action_size = options.action_type == OFFLOAD_ACTION_TIER ? 1 : TIER_COUNT,
                             .features = names};
}

static void begin_episode(Environment *base) {
  OffloadEnvironment *environment = (OffloadEnvironment *)base;
  if (environment->uploads) upload_tracker_clear(environment->uploads);
}

static void encode_observation(Environment *base, float *observation) {
  OffloadEnvironment *environment = (OffloadEnvironment *)base;
  OffloadView *view = &environment->view;
  const Task *task = base->tasks[0];
  assert(task->job->task_count == 1);
  environment->reward_context = reward_get_context(base->reward_calculator, base->sim, task->job);
  encode_offload_features(base->sim, task, &environment->reward_context, environment->options.edge_scope, view,
                          observation);
  observation += OFFLOAD_FEATURE_COUNT;
  if (environment->uploads) {
    find_competing_uploads(environment->uploads, base->sim, task, view, &environment->competitors);
    encode_competition_features(&environment->competitors, observation);
    observation += COMPETITION_FEATURE_COUNT;
  }
  if (environment->options.queues)
    encode_queue_features(environment->options.queues, base->sim, sim_get_cell(base->sim, task->job->source),
                          observation, nullptr);
  memcpy(base->mask, view->allowed, sizeof view->allowed);
}

static void select_task(Environment *base) {
  float observation[MAX_OFFLOAD_OBSERVATION_SIZE];
  encode_observation(base, observation);
}

// If no allowed tier has a positive weight, the allowed tiers get equal shares.
static void normalize_weights(const bool *mask, const double *weights, double shares[TIER_COUNT]) {
  double sum = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    sum += shares[tier] = !mask[tier] || weights[tier] < 0 ? 0 : weights[tier] < 1 ? weights[tier] : 1;
  if (sum == 0)
    for (Tier tier = 0; tier < TIER_COUNT; tier++) sum += shares[tier] = mask[tier];
  for (Tier tier = 0; tier < TIER_COUNT; tier++) shares[tier] /= sum;
}

static ActionResult apply_action(Environment *base, const double *action) {
  OffloadEnvironment *environment = (OffloadEnvironment *)base;
  double shares[TIER_COUNT] = {};
  switch (environment->options.action_type) {
  case OFFLOAD_ACTION_TIER: shares[environment_get_action_index(base, action)] = 1; break;
  case OFFLOAD_ACTION_WEIGHTS: normalize_weights(base->mask, action, shares); break;
  case OFFLOAD_ACTION_SHARES: memcpy(shares, action, sizeof shares); break;
  }
  Task *task = base->tasks[0];
  Placement placements[TIER_COUNT];
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    placements[tier] =
        (Placement){.node = environment->view.nodes[tier],
                    .share = shares[tier],
                    .allocation = environment_get_allocation(base, action, task, environment->view.nodes[tier])};
  sim_assign(base->sim, task, placements, TIER_COUNT);
  if (environment->uploads) upload_tracker_add_task(environment->uploads, base->sim, task, &environment->view);
  return (ActionResult){.task_index = 0};
}

static double end_job(Environment *base, const Job *job) {
  OffloadEnvironment *environment = (OffloadEnvironment *)base;
  if (environment->uploads) upload_tracker_remove_job(environment->uploads, job);
  return reward_compute_for_job(base->reward_calculator, base->sim, job);
}

OffloadEnvironment *offload_environment_create(Arena *arena, const Scenario *scenario,
                                               RewardCalculator *reward_calculator, OffloadOptions options) {
  static const EnvironmentType type = {begin_episode, encode_observation, select_task, apply_action, end_job};
  OffloadEnvironment *environment = NEW(arena, OffloadEnvironment, 1);
  environment->base = environment_init(arena, &type, reward_calculator, offload_environment_get_shape(arena, options));
  environment->options = options;
  if (options.observes_competing_uploads) environment->uploads = upload_tracker_create(arena, scenario);
  return environment;
}
