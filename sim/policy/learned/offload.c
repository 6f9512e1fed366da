// hierarchical, static and select: an OffloadAgent acting on an OffloadEnvironment.
#include "sim/core/pool.h"
#include "sim/environment/probe_task.h"
#include "sim/estimate/requirements.h"
#include "sim/model/compute/scheduler.h"
#include "sim/policy/learned/action_collapse.h"
#include "sim/policy/learned/offload_agent.h"
#include "sim/policy/learned/policies.h"
#include "sim/scenario/radio_channels.h"

#include <math.h>

// A task whose tiers can finish less than this share in time is treated as late.
constexpr double MIN_FEASIBLE_SHARE = 0.8;

// A job's `policy_data`.
typedef struct {
  JobCredit credit;
  int64_t id; // of its latest decision; 0 before the first
  double caused_misses;
  QueuedTask *queued_task;
} JobDecisionState;

// The decisions of one cell in a training episode.
typedef struct {
  ProbeTask last_task;
  int32_t cell;
  bool is_open;
} Trajectory;

typedef struct {
  OffloadSettings settings; // resolved
  OffloadAgent *agent;
  StationQueues *queues;           // null if no task waits
  OffloadEnvironment *environment; // null for a residual agent
  Pool job_state_pool;
  bool has_coupled_tasks;
  int64_t last_decision_id;
  ActionCollapseStats collapse_stats;
  Trajectory **trajectories; // by cell + 1, which includes NO_CELL; each is allocated at its first decision
  LIST(Trajectory *) open_trajectories;
} OffloadPolicy;

static bool link_is_shared(const LinkSpec *link) {
  return link && (link->sharing != LINK_UNSHARED || link->transmit_queue == TRANSMIT_QUEUE_FIFO ||
                  has_channel_number(&link->channel));
}

// Whether the choice for one task can change the outcome of another.
static bool tasks_are_coupled(const Scenario *scenario) {
  const Arrivals *arrivals = &scenario->workloads[0].arrivals;
  bool one_task_each = scenario->workload_count == 1 && arrivals->kind == ARRIVALS_AT && arrivals->count == 1;
  for (const NodeGroup *group = scenario->groups; group < scenario->groups + scenario->group_count; group++)
    if ((!get_cpu_scheduler(group)->has_unlimited_cores || group->battery_j > 0) &&
        (group->tier != TIER_LOCAL || !one_task_each))
      return true;
  for (const CellSpec *cell = scenario->cells; cell < scenario->cells + scenario->cell_count; cell++)
    if (link_is_shared(cell->radio)) return true;
  for (int32_t link = 0; link < scenario->graph.link_count; link++)
    if (link_is_shared(scenario->graph.links[link].spec)) return true;
  for (int32_t mesh = 0; mesh < scenario->graph.mesh_count; mesh++)
    if (link_is_shared(scenario->graph.meshes[mesh].spec)) return true;
  return scenario->objective.balance > 0;
}

static void create_policy(Policy *policy) {
  OffloadPolicy *offload = policy->state = NEW(policy->arena, OffloadPolicy, 1);
  offload->settings = offload_resolve_settings(policy->spec);
  const OffloadSettings *settings = &offload->settings;
  OffloadAgentKind kind = policy->kind == &hierarchical_policy ? AGENT_HIERARCHICAL
                          : policy->kind == &static_policy     ? AGENT_STATIC
                                                               : AGENT_SELECT;
  offload->trajectories = NEW(policy->arena, Trajectory *, policy->scenario->cell_count + 1);
  offload->has_coupled_tasks = tasks_are_coupled(policy->scenario);
  if (settings->order != ORDER_NONE)
    offload->queues = station_queues_create(policy->arena, policy->scenario, settings->order);
  OffloadOptions options = {.action_type = OFFLOAD_ACTION_SHARES,
                            .edge_scope = settings->edge_scope,
                            .observes_competing_uploads = !settings->as_published,
                            .queues = offload->queues};
  if (settings->inputs == INPUTS_OBSERVATION)
    offload->environment =
        offload_environment_create(policy->arena, policy->scenario, policy->reward_calculator, options);
  offload->agent =
      offload_agent_create(policy, settings, kind, offload->environment ? &offload->environment->base.shape : nullptr,
                           offload->queues, offload->has_coupled_tasks ? settings->discount : 0);
}

static void begin_episode(Policy *policy) {
  OffloadPolicy *offload = policy->state;
  if (offload->environment)
    environment_begin_episode(&offload->environment->base, policy->sim);
  else
    residual_agent_begin_episode(offload->agent->residual);
  if (offload->queues) station_queues_clear(offload->queues);
  action_collapse_begin_episode(&offload->collapse_stats, policy);
  if (policy->learning) offload_agent_begin_episode(offload->agent);
}

// The estimated reward that `shares` lose against the best single tier, in reward units.
static double estimate_regret(const OffloadView *view, const RewardContext *reward_context,
                              const double shares[TIER_COUNT]) {
  double chosen = split_evaluate(view->costs, shares, reward_context).reward, best = chosen;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (view->allowed[tier]) best = fmax(best, split_find_best(view->costs, 1U << tier, reward_context).reward);
  return (best - chosen) / get_reward_unit(reward_context->objective);
}

// The optimal local share often finishes exactly at the deadline, where the reward is discontinuous and a stochastic
// policy cannot converge. So the share that the device cannot finish in time moves to the task's other tiers.
static void redistribute_local_share(const OffloadView *view, const RewardContext *reward_context,
                                     double shares[TIER_COUNT]) {
  double max_local_share = view->max_shares[TIER_LOCAL], remote = shares[TIER_EDGE] + shares[TIER_CLOUD],
         total_max_share = max_local_share;
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++)
    total_max_share += shares[tier] > 0 ? view->max_shares[tier] : 0;
  bool deadline_counts = isfinite(reward_context->remaining_time_s) && reward_context->objective->deadline > 0;
  if (!deadline_counts || shares[TIER_LOCAL] <= max_local_share || remote == 0 || total_max_share < MIN_FEASIBLE_SHARE)
    return;
  shares[TIER_LOCAL] = max_local_share;
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++) shares[tier] = shares[tier] / remote * (1 - max_local_share);
}

static void dequeue_task(OffloadPolicy *offload, JobDecisionState *job_state) {
  if (job_state->queued_task) station_queues_remove_task(offload->queues, job_state->queued_task);
  job_state->queued_task = nullptr;
}

static void extend_trajectory(Policy *policy, int32_t cell, const Task *task) {
  OffloadPolicy *offload = policy->state;
  if (!offload->trajectories[cell + 1]) offload->trajectories[cell + 1] = NEW(policy->arena, Trajectory, 1);
  Trajectory *trajectory = offload->trajectories[cell + 1];
  if (!trajectory->is_open) LIST_PUSH(policy->arena, offload->open_trajectories, trajectory);
  trajectory->is_open = true;
  trajectory->cell = cell;
  probe_task_copy(&trajectory->last_task, task);
}

static void close_trajectories(OffloadPolicy *offload) {
  while (offload->open_trajectories.count)
    offload->open_trajectories.items[--offload->open_trajectories.count]->is_open = false;
}

// A time or task limit is not a terminal state, so the value of the current state is bootstrapped in each cell.
static void truncate_trajectories(Policy *policy) {
  OffloadPolicy *offload = policy->state;
  if (offload->agent->residual && offload->open_trajectories.count)
    residual_agent_truncate_trajectories(offload->agent->residual);
  for (int32_t i = 0; i < offload->open_trajectories.count; i++) {
    Trajectory *trajectory = offload->open_trajectories.items[i];
    float state[MAX_OFFLOAD_OBSERVATION_SIZE];
    RlDecision decision = {.trajectory_id = trajectory->cell, .state = state};
    if (offload->environment) {
      Environment *environment = &offload->environment->base;
      environment_observe(environment, probe_task_make_ready(&trajectory->last_task, policy->sim), 1, state);
      decision.allowed = environment->mask;
      offload_agent_truncate_shares(offload->agent, &decision);
    }
    if (!offload->queues || trajectory->cell == NO_CELL ||
        !station_queues_get_length(offload->queues, trajectory->cell))
      continue;
    encode_queue_features(offload->queues, policy->sim, trajectory->cell, state, nullptr);
    offload_agent_truncate_order(offload->agent, &decision);
  }
  close_trajectories(offload);
}

static void act_on_observation(Policy *policy, Task *task, int32_t cell) {
  const OffloadSettings *settings = policy->spec->settings;
  OffloadPolicy *offload = policy->state;
  JobDecisionState *job_state = task->job->policy_data;
  OffloadEnvironment *environment = offload->environment;
  float observation[MAX_OFFLOAD_OBSERVATION_SIZE];
  environment_observe(&environment->base, &task, 1, observation);

  double shares[TIER_COUNT];
  RlDecision decision = {
      .id = job_state->id, .trajectory_id = cell, .state = observation, .allowed = environment->base.mask};
  offload_agent_choose_shares(offload->agent, &decision, shares);
  if (!settings->as_published) {
    redistribute_local_share(&environment->view, &environment->reward_context, shares);
    job_state->caused_misses = estimate_caused_misses(&environment->competitors, shares);
  }
  if (policy->episode_seed.phase == PHASE_VALIDATION)
    action_collapse_record_shares(&offload->collapse_stats, shares,
                                  estimate_regret(&environment->view, &environment->reward_context, shares));
  environment_act(&environment->base, shares);
}

static void offload_task(Policy *policy, Task *task) {
  OffloadPolicy *offload = policy->state;
  JobDecisionState *job_state = task->job->policy_data;
  dequeue_task(offload, job_state);
  // An attempt ended by a fault is penalized like a missed deadline.
  if (policy->learning && job_state->id) offload_agent_add_reward(offload->agent, job_state->id, -1);
  job_state->id = ++offload->last_decision_id;
  int32_t cell = sim_get_cell(policy->sim, task->job->source);
  if (policy->learning) extend_trajectory(policy, cell, task);
  if (offload->environment)
    act_on_observation(policy, task, cell);
  else
    residual_agent_offload_task(offload->agent->residual, task);
  if (policy->learning && sim_has_reached_task_limit(policy->sim)) truncate_trajectories(policy);
}

static int choose_queued_task(Policy *policy, int32_t cell) {
  OffloadPolicy *offload = policy->state;
  float state[QUEUE_FEATURE_COUNT], candidates[QUEUE_HORIZON * QUEUED_TASK_FEATURE_COUNT];
  encode_queue_features(offload->queues, policy->sim, cell, state, candidates);
  return offload_agent_choose_task(offload->agent,
                                   &(RlDecision){.id = offload->last_decision_id + 1,
                                                 .trajectory_id = cell,
                                                 .state = state,
                                                 .candidates = candidates,
                                                 .candidate_count = station_queues_get_length(offload->queues, cell)});
}

static void serve_queues(Policy *policy) {
  const OffloadSettings *settings = policy->spec->settings;
  StationQueues *queues = ((OffloadPolicy *)policy->state)->queues;
  for (int32_t cursor = 0, cell; (cell = station_queues_find_idle_cell(queues, policy->sim, &cursor)) != NO_CELL;)
    offload_task(policy, station_queues_get_task(
                             queues, cell, settings->order == ORDER_LEARNED ? choose_queued_task(policy, cell) : 0));
}

static void handle_decision(Policy *policy, const Decision *decision) {
  OffloadPolicy *offload = policy->state;
  if (decision->kind == DECIDE_HELD) {
    serve_queues(policy);
    return;
  }
  JobDecisionState *job_state = decision->job->policy_data;
  if (!job_state) {
    job_state = decision->job->policy_data = pool_allocate(policy->arena, &offload->job_state_pool, sizeof *job_state);
    *job_state = (JobDecisionState){0};
  }
  if (offload->queues) job_state->queued_task = station_queues_add_task(offload->queues, policy->sim, decision->task);
  if (!job_state->queued_task) offload_task(policy, decision->task);
}

static void on_job_ended(Policy *policy, const Job *job, double reward) {
  OffloadPolicy *offload = policy->state;
  JobDecisionState *job_state = job->policy_data;
  if (!job_state) return;
  dequeue_task(offload, job_state);
  if (offload->environment)
    reward = environment_end_job(&offload->environment->base, job);
  else
    residual_agent_end_job(offload->agent->residual, job, reward);
  // A decision without a reward is not trained on, and the preceding one bootstraps from its state.
  if (policy->learning && !job_is_censored(policy->scenario, job) && (offload->environment || offload->agent->order))
    offload_agent_add_reward(
        offload->agent, job_state->id,
        reward_shape_for_training(policy->reward_calculator, policy->sim, job, reward, job_state->caused_misses));
  pool_free(&offload->job_state_pool, job_state, sizeof *job_state);
}

static void end_episode(Policy *policy) {
  close_trajectories(policy->state);
  if (policy->learning) offload_agent_end_episode(((OffloadPolicy *)policy->state)->agent);
}

static int32_t get_default_episode_count(const Policy *policy, double tasks_per_episode) {
  const OffloadPolicy *offload = policy->state;
  double decisions = offload->has_coupled_tasks ? 2e6 : 1e6;
  if (!offload->environment) decisions = offload->agent->order ? 1e6 : offload->has_coupled_tasks ? 1.7e5 : 4e4;
  return (int32_t)ceil(decisions / fmax(tasks_per_episode, 1));
}

static const char *get_warning(Policy *policy) {
  const OffloadPolicy *offload = policy->state;
  const char *warning = offload_agent_get_warning(offload->agent);
  return warning ? warning : action_collapse_get_warning(&offload->collapse_stats, policy);
}

static Weights *get_weights(Policy *policy) {
  return &((OffloadPolicy *)policy->state)->agent->weights;
}

static bool starts_from_rule(const Policy *policy) {
  return !((const OffloadPolicy *)policy->state)->environment;
}

// The same policy with the default inputs and no training, which is the rule on its actions.
static Policy *create_rule(const Policy *policy, Arena *arena) {
  OffloadSettings *settings = NEW(arena, OffloadSettings, 1);
  PolicySpec *spec = NEW(arena, PolicySpec, 1);
  *settings = *(const OffloadSettings *)policy->spec->settings;
  settings->training.agent = nullptr;
  settings->inputs = INPUTS_FORECAST;
  settings->as_published = false;
  settings->upload_priority &= starts_from_rule(policy);
  if (settings->order == ORDER_LEARNED) settings->order = ORDER_DEADLINE;
  *spec = *policy->spec;
  spec->settings = settings;
  return policy_create(arena, policy->scenario, spec, policy->replication);
}

static const Learner learner = {.starts_from_rule = starts_from_rule,
                                .create_rule = create_rule,
                                .get_default_episode_count = get_default_episode_count,
                                .diagnose = get_warning,
                                .get_weights = get_weights};

#define OFFLOAD_POLICY(name, help, ...)                                                                                \
  {.schema = {name, help, {training_keys, __VA_ARGS__}, sizeof(OffloadSettings)},                                      \
   .check = require_single_tasks,                                                                                      \
   .create = create_policy,                                                                                            \
   .begin_episode = begin_episode,                                                                                     \
   .decide = handle_decision,                                                                                          \
   .on_job_ended = on_job_ended,                                                                                       \
   .on_stop = truncate_trajectories,                                                                                   \
   .end_episode = end_episode,                                                                                         \
   .learner = &learner}

const PolicyKind hierarchical_policy =
    OFFLOAD_POLICY("hierarchical", "Learned: DQN picks a set of tiers, and PPO their shares of the task", offload_keys,
                   share_keys, tier_set_keys);
const PolicyKind static_policy =
    OFFLOAD_POLICY("static", "Learned: splits each task over all three tiers", offload_keys, share_keys, tier_set_keys);
const PolicyKind select_policy =
    OFFLOAD_POLICY("select", "Learned: picks one tier for each task", offload_keys, tier_set_keys);
