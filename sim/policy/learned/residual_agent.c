#include "sim/policy/learned/residual_agent.h"

#include "rl/action.h"
#include "rl/residual_dqn.h"
#include "sim/core/min_max.h"

#include <math.h>
#include <string.h>

// Inputs vary by about 1, so one that was nearly constant in training counts as having this standard deviation.
constexpr float MIN_INPUT_DEVIATION = 0.1F;
// The rule decides alone if a feature of the scenario is this many standard deviations from its mean in training.
constexpr float MAX_SCENARIO_DEVIATION = 5;
// Candidates this far below the best score, in units of the largest weight, are not considered.
constexpr double MAX_SCORE_DEFICIT = 0.3;
// Limits each term of the training signal, in the same unit, for forecasts over links that are down.
constexpr double MAX_SIGNAL = 20;
// A proposal that is worse than the candidate is not used, so PPO sees at most this loss.
constexpr float MAX_PROPOSAL_LOSS = 0.01F;

constexpr int MAX_VALUE_INPUTS = VALUE_FEATURE_COUNT + QUEUE_FEATURE_COUNT;
constexpr int MAX_SHARE_INPUTS = MAX_VALUE_INPUTS + SHARE_FEATURE_COUNT;

typedef struct {
  CellHistory history;
  int64_t last_step;
  int64_t episode_number; // of the two above
} CellState;

struct ResidualAgent {
  Policy *policy;
  const OffloadSettings *settings;
  SplitSpace space;
  const StationQueues *queues;
  int value_input_count;
  const char *feature_names[MAX_SHARE_INPUTS];
  RlNetwork *const *values, *const *share_offsets; // the second is null for SPLITS_ONE_TIER

  // Null in an agent that was loaded.
  const gsl_rng *rng;
  RlResidualDqn *value_learner;
  RlPpo *share_learner;

  CellTracker *tracker;
  CellState *cells; // by cell + 1
  int64_t episode_number, proposal_count;

  // Of the current decision.
  SplitProblem problem;
  SplitSearch search;
  FeatureContext context;
  float queue_features[QUEUE_FEATURE_COUNT];
  float rows[MAX_SPLIT_CANDIDATES * MAX_VALUE_INPUTS];
  double reward_unit;
};

// An action with its inputs: those of the value network, then those that only PPO has.
typedef struct {
  SplitCandidate candidate;
  double value; // its score plus the residual, in units of the largest weight
  float inputs[MAX_SHARE_INPUTS];
} ValuedAction;

static void release_learners(void *handle) {
  ResidualAgent *agent = handle;
  rl_residual_dqn_free(agent->value_learner);
  rl_ppo_free(agent->share_learner);
}

static void create_learners(ResidualAgent *agent, double discount) {
  const OffloadSettings *settings = agent->settings;
  arena_register_cleanup(agent->policy->arena, agent, release_learners);
  RlPpoConfig share_config = offload_get_ppo_config(settings, RL_ACTION_GAUSSIAN, 0);
  RlResidualDqnConfig value_config = {.shape = share_config.shape,
                                      .group_count = agent->policy->scenario->cell_count + 1,
                                      .exogenous_count = EXOGENOUS_FEATURE_COUNT,
                                      .learning_rate = (float)settings->set_learning_rate,
                                      .discount = (float)discount,
                                      .lambda = (float)settings->gae_lambda,
                                      .batch_size = settings->batch_size,
                                      .replay_size = settings->replay_size,
                                      .update_period = settings->update_period,
                                      .min_update_steps = settings->rollout_steps,
                                      .max_input_scale = 1 / MIN_INPUT_DEVIATION};
  value_config.shape.input_count = agent->value_input_count;
  value_config.shape.output_count = 1;
  agent->value_learner = rl_residual_dqn_create(&value_config, agent->rng);
  if (!agent->value_learner) raise_runtime_error("out of memory");
  if (agent->space == SPLITS_ONE_TIER) return;
  share_config.shape.input_count = agent->value_input_count + SHARE_FEATURE_COUNT;
  share_config.shape.output_count = TIER_COUNT;
  share_config.entropy_weight = 0;
  agent->share_learner = rl_ppo_create(&share_config, agent->rng);
  if (!agent->share_learner) raise_runtime_error("out of memory");
  rl_network_randomize(rl_ppo_get_actor(agent->share_learner), agent->rng, 0);
}

// Devices with positions count as evenly spread over the cells.
static void count_devices(ResidualAgent *agent) {
  const Scenario *scenario = agent->policy->scenario;
  CellState *cells = agent->cells + 1;
  for (int32_t node = scenario->server_count; node < scenario->node_count; node++)
    cells[scenario->nodes[node].cell].history.device_count++;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    cells[cell].history.device_count =
        max_double(1, cells[cell].history.device_count + cells[NO_CELL].history.device_count / scenario->cell_count);
  cells[NO_CELL].history.device_count = 1;
}

ResidualAgent *residual_agent_create(Policy *policy, const OffloadSettings *settings, SplitSpace space,
                                     const StationQueues *queues, double discount, const Random *random,
                                     Weights *weights) {
  ResidualAgent *agent = NEW(policy->arena, ResidualAgent, 1);
  agent->policy = policy;
  agent->settings = settings;
  agent->space = space;
  agent->queues = queues;
  agent->rng = random ? &random->gsl : nullptr;
  agent->tracker = cell_tracker_create(policy->arena, policy->scenario);
  agent->cells = NEW(policy->arena, CellState, policy->scenario->cell_count + 1);
  count_devices(agent);
  const char **names = mempcpy(agent->feature_names, value_feature_names, sizeof value_feature_names);
  if (queues) names = mempcpy(names, QUEUE_FEATURE_NAMES, QUEUE_FEATURE_COUNT * sizeof *names);
  memcpy(names, share_feature_names, sizeof share_feature_names);
  int input_count = agent->value_input_count = (int)(names - agent->feature_names);
  if (random) create_learners(agent, discount);
  agent->values = weights_add_network(
      weights, (RlNamedNetwork){VALUE_NETWORK_NAME, agent->feature_names, input_count, 1,
                                random ? rl_residual_dqn_get_network(agent->value_learner) : nullptr});
  if (space != SPLITS_ONE_TIER)
    agent->share_offsets = weights_add_network(
        weights, (RlNamedNetwork){"share_offsets", agent->feature_names, input_count + SHARE_FEATURE_COUNT, TIER_COUNT,
                                  random ? rl_ppo_get_actor(agent->share_learner) : nullptr});
  return agent;
}

void residual_agent_begin_episode(ResidualAgent *agent) {
  cell_tracker_begin_episode(agent->tracker);
  agent->episode_number++;
  if (agent->policy->learning && agent->share_learner)
    rl_ppo_set_progress(agent->share_learner, (float)agent->policy->progress);
}

static CellState *get_cell_state(ResidualAgent *agent, int32_t cell) {
  CellState *state = &agent->cells[cell + 1];
  if (state->episode_number != agent->episode_number)
    *state = (CellState){{.device_count = state->history.device_count}, RL_NO_STEP, agent->episode_number};
  return state;
}

// Choosing

static void describe_action(ResidualAgent *agent, const SplitAction *action, ValuedAction *result) {
  result->candidate = split_search_evaluate(&agent->search, action);
  result->value = result->candidate.score / agent->reward_unit;
  encode_value_features(&agent->search, &result->candidate, &agent->context, result->inputs);
  if (agent->queues) memcpy(result->inputs + VALUE_FEATURE_COUNT, agent->queue_features, sizeof agent->queue_features);
  encode_share_features(&agent->search, &result->candidate, &agent->context, result->inputs + agent->value_input_count);
}

static void add_residuals(ResidualAgent *agent, ValuedAction *actions, int count) {
  float *rows = agent->rows;
  for (size_t i = 0; i < (size_t)count; i++)
    memcpy(rows + i * agent->value_input_count, actions[i].inputs, agent->value_input_count * sizeof *rows);
  const float *residuals = rl_network_forward(*agent->values, rows, count);
  if (!residuals) raise_runtime_error("out of memory");
  for (int i = 0; i < count; i++) actions[i].value += residuals[i];
}

// The rule's choice is first. Returns the count.
static int list_actions(ResidualAgent *agent, ValuedAction actions[MAX_SPLIT_CANDIDATES]) {
  const SplitSearch *search = &agent->search;
  int count = 0;
  describe_action(agent, &search->best->action, &actions[count++]);
  for (const SplitCandidate *candidate = search->candidates; candidate < search->candidates + search->candidate_count;
       candidate++)
    if (candidate != search->best && candidate->score > search->best->score - MAX_SCORE_DEFICIT * agent->reward_unit)
      describe_action(agent, &candidate->action, &actions[count++]);
  add_residuals(agent, actions, count);
  return count;
}

// The local share does not grow past what the device can finish in time.
static SplitAction shift_shares(const SplitProblem *problem, SplitAction action, const float offsets[TIER_COUNT]) {
  double old_local_share = action.shares[TIER_LOCAL], sum = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) sum += action.shares[tier] *= expf(fminf(5, fmaxf(-5, offsets[tier])));
  double remote_sum = action.shares[TIER_EDGE] + action.shares[TIER_CLOUD],
         local_share = action.shares[TIER_LOCAL] / sum;
  action.shares[TIER_LOCAL] = local_share;
  if (old_local_share > 0) split_fit_local_speed(problem, old_local_share, &action);
  if (local_share > old_local_share)
    action.shares[TIER_LOCAL] = local_share = min_double(
        local_share, max_double(old_local_share, split_get_max_local_share(problem, action.speeds_hz[TIER_LOCAL])));
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++) action.shares[tier] *= (1 - local_share) / remote_sum;
  return action;
}

// Replaces `chosen` by PPO's shares if they have a higher value. PPO's reward is that difference, which has no noise.
static void improve_shares(ResidualAgent *agent, ValuedAction *chosen) {
  const double *shares = chosen->candidate.action.shares;
  bool members[TIER_COUNT] = {shares[TIER_LOCAL] > 0, shares[TIER_EDGE] > 0, shares[TIER_CLOUD] > 0};
  if (members[TIER_LOCAL] + members[TIER_EDGE] + members[TIER_CLOUD] == 1) return;
  float offsets[TIER_COUNT];
  int64_t id = ++agent->proposal_count;
  if (agent->policy->learning)
    rl_ppo_select_continuous_action(agent->share_learner,
                                    &(RlDecision){.id = id, .state = chosen->inputs, .allowed = members}, offsets);
  else
    memcpy(offsets, rl_network_forward(*agent->share_offsets, chosen->inputs, 1), sizeof offsets);
  if (offsets[TIER_LOCAL] == offsets[TIER_EDGE] && offsets[TIER_EDGE] == offsets[TIER_CLOUD] &&
      !agent->policy->learning)
    return;
  ValuedAction proposal;
  SplitAction action = shift_shares(&agent->problem, chosen->candidate.action, offsets);
  describe_action(agent, &action, &proposal);
  add_residuals(agent, &proposal, 1);
  if (agent->policy->learning) {
    rl_ppo_record_reward(agent->share_learner, id,
                         fminf(1, fmaxf(-MAX_PROPOSAL_LOSS, (float)(proposal.value - chosen->value))));
    rl_ppo_end_trajectory(agent->share_learner, 0, nullptr);
  }
  if (proposal.value > chosen->value + 1e-6) *chosen = proposal;
}

// Whether the cell resembles those of training. The network's input scaling holds their statistics.
static bool is_within_training_range(const ResidualAgent *agent) {
  const RlNetwork *network = *agent->values;
  for (int input = VALUE_FEATURE_COUNT - SCENARIO_FEATURE_COUNT; input < VALUE_FEATURE_COUNT; input++) {
    float feature = agent->context.features[input - ACTION_FEATURE_COUNT];
    if (fabsf(feature - network->input_shift[input]) * network->input_scale[input] > MAX_SCENARIO_DEVIATION)
      return false;
  }
  return true;
}

// Returns the amount by which exploration lowered the value of `chosen`.
static double choose_action(ResidualAgent *agent, ValuedAction *chosen) {
  const Policy *policy = agent->policy;
  const OffloadSettings *settings = agent->settings;
  ValuedAction actions[MAX_SPLIT_CANDIDATES];
  int count = list_actions(agent, actions), best = 0;
  for (int i = 1; i < count; i++)
    if (actions[i].value > actions[best].value) best = i;
  int index = best;
  double epsilon = settings->epsilon_start + (settings->epsilon_end - settings->epsilon_start) * policy->progress;
  if (policy->learning && gsl_rng_uniform(agent->rng) < epsilon)
    index = rl_sample_uniform_action(agent->rng, nullptr, count);
  *chosen = actions[index];
  if (agent->share_offsets) improve_shares(agent, chosen);
  return index == best ? 0 : max_double(0, actions[best].value - chosen->value);
}

// Learning. A decision earns the change of the forecast rewards of all tasks, which is its score without the charge.
// What a task earns beyond its forecast is credited to the last decision whose forecast included it.

static float to_signal(double reward, double reward_unit) {
  return (float)max_double(-MAX_SIGNAL, min_double(MAX_SIGNAL, reward / reward_unit));
}

static double get_job_value(const SplitProblem *problem, const SplitForecast *forecast, int index, const Job *job) {
  return forecast->tasks[index].value -
         problem->tasks[index].delay_weight_per_s * (sim_get_time_s(problem->sim) - job->arrival_s);
}

// The rule's charge is the change of this potential, so the network learns how the true cost of a backlog differs.
static double get_backlog_charge(const SplitSearch *search) {
  const SplitProblem *problem = search->problem;
  double radio_s = 0, server_s = 0;
  for (const ForecastPart *part = problem->parts; part < problem->parts + problem->earlier_part_count; part++)
    if (part->shares_radio && problem->cell->mean_demand.radio_s > 0) radio_s += part->unsent_bits / part->radio_bps;
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++)
    server_s += problem->servers[tier].load_s * problem->servers[tier].cores / problem->servers[tier].priced_cores;
  return search->scoring.radio_price_per_s * radio_s + search->scoring.server_price_per_s * server_s;
}

// `search.forecast` is that of `chosen`.
static void record_step(ResidualAgent *agent, CellState *cell, const ValuedAction *chosen, double regret) {
  const SplitProblem *problem = &agent->problem;
  const SplitSearch *search = &agent->search;
  RlResidualDqn *learner = agent->value_learner;
  double unit = agent->reward_unit;
  float backlog_charge = to_signal(get_backlog_charge(search), unit);
  int64_t step = cell->last_step = rl_residual_dqn_add_step(
      learner, (int32_t)(cell - agent->cells), cell->last_step, chosen->inputs, agent->context.exogenous_features,
      to_signal(chosen->candidate.score + regret * unit, unit) - backlog_charge);
  rl_residual_dqn_add_reward(learner, step, backlog_charge + to_signal(chosen->candidate.charge, unit));
  for (int i = 0; i < problem->earlier_task_count; i++) {
    const Job *job = problem->cell->tasks.items[i].job;
    JobCredit *credit = job->policy_data;
    rl_residual_dqn_add_reward(learner, credit->last_step,
                               to_signal(get_job_value(problem, &search->baseline, i, job) - credit->value, unit));
    credit->value = get_job_value(problem, &search->forecast, i, job);
    credit->last_step = step;
  }
  const Job *job = problem->task->job;
  JobCredit *credit = job->policy_data;
  // An attempt that a fault has ended earns nothing.
  if (credit->is_placed)
    rl_residual_dqn_add_reward(learner, credit->last_step, to_signal(credit->energy_cost - credit->value, unit));
  double value = get_job_value(problem, &search->forecast, problem->earlier_task_count, job);
  rl_residual_dqn_add_prior(learner, step,
                            to_signal(value - search->forecast.tasks[problem->earlier_task_count].value, unit));
  *credit = (JobCredit){true, value, chosen->candidate.usage.energy_cost, step, step};
}

void residual_agent_offload_task(ResidualAgent *agent, Task *task) {
  Policy *policy = agent->policy;
  const OffloadSettings *settings = agent->settings;
  SplitProblem *problem = &agent->problem;
  SplitSearch *search = &agent->search;
  CellState *cell = get_cell_state(agent, task->job->cell);
  split_problem_init(problem, agent->tracker, policy->reward_calculator, policy->sim, task, settings->edge_scope);
  SplitScoring scoring = split_get_marginal_cost_scoring(problem, DEFAULT_PRICE, DEFAULT_RISK);
  scoring.uses_priority = settings->upload_priority;
  split_search_run(search, problem, scoring, agent->space);
  agent->reward_unit = get_reward_unit(problem->reward_context.objective);
  begin_feature_context(problem, &cell->history, &agent->context);
  if (agent->queues)
    encode_queue_features(agent->queues, policy->sim, sim_get_cell(policy->sim, task->job->source),
                          agent->queue_features, nullptr);

  ValuedAction chosen = {.candidate = *search->best};
  double regret = policy->learning || is_within_training_range(agent) ? choose_action(agent, &chosen) : 0;
  split_search_evaluate(search, &chosen.candidate.action);
  if (policy->learning) record_step(agent, cell, &chosen, regret);
  cell_history_add_forecast(&cell->history, problem, &search->forecast);
  split_apply(problem, agent->tracker, &chosen.candidate.action, &search->forecast);
}

// The job's bound does not depend on any action, and subtracting it removes the noise of the task's difficulty.
void residual_agent_end_job(ResidualAgent *agent, const Job *job, double reward) {
  Policy *policy = agent->policy;
  cell_tracker_remove_job(agent->tracker, job);
  if (!policy->learning) return;
  const JobCredit *credit = job->policy_data;
  double bound = reward_compute_bound(policy->reward_calculator, policy->sim, job);
  double unit = agent->reward_unit; // the same for all jobs of a scenario
  if (!isfinite(bound)) bound = 0;
  if (credit->is_placed) rl_residual_dqn_add_prior(agent->value_learner, credit->own_step, to_signal(-bound, unit));
  if (isnan(reward)) return;
  if (credit->is_placed)
    rl_residual_dqn_add_reward(agent->value_learner, credit->last_step,
                               to_signal(reward - credit->value + credit->energy_cost, unit));
  else
    rl_residual_dqn_add_reward(agent->value_learner, get_cell_state(agent, job->cell)->last_step,
                               to_signal(reward - bound, unit));
}

void residual_agent_truncate_trajectories(ResidualAgent *agent) {
  for (int32_t cell = NO_CELL; cell < agent->policy->scenario->cell_count; cell++)
    rl_residual_dqn_truncate_trajectory(agent->value_learner, get_cell_state(agent, cell)->last_step);
}

void residual_agent_end_episode(ResidualAgent *agent) {
  rl_residual_dqn_end_episode(agent->value_learner, (float)agent->policy->progress);
  if (agent->share_learner) rl_ppo_end_episode(agent->share_learner);
}

const char *residual_agent_get_warning(const ResidualAgent *agent) {
  const char *warning = get_learner_warning(rl_residual_dqn_get_status(agent->value_learner));
  return warning || !agent->share_learner ? warning : get_learner_warning(rl_ppo_get_status(agent->share_learner));
}
