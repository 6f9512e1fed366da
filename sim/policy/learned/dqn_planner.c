// Koo and Lim's planner: a job's tasks, by depth and then by work, each go to the node that a Q-network values most.
// Each job is one episode of Q-learning.
#include "rl/action.h"
#include "rl/dqn.h"
#include "sim/policy/learned/action_collapse.h"
#include "sim/policy/learned/plan_environment.h"
#include "sim/policy/learned/policies.h"
#include "sim/policy/learned/weights.h"
#include "sim/scenario/reading.h"

#include <math.h>

constexpr int MAX_SERVERS = 1000;
constexpr int PAPER_EPISODES = 10000;
constexpr int MAX_DEFAULT_STEPS = 510000;

typedef struct {
  TrainingSettings training;
  double learning_rate, discount, epsilon_start, epsilon_end, finish_weight;
  int32_t hidden_layers, hidden_width, batch_size, replay_size, target_period;
} Settings;

#define FRACTION(member, value, ...)                                                                                   \
  NUMBER_KEY(#member, Settings, member, NONE, __VA_ARGS__, .default_value = #value, .maximum = 1)
#define COUNT(member, value, max_value, help)                                                                          \
  KEY_AT(#member, KEY_COUNT, Settings, member, help, .default_value = #value, .minimum = 1, .maximum = (max_value))

static const Key keys[] = {
    FRACTION(learning_rate, 0.0005, "Adam's step size", .positive = true),
    FRACTION(discount, 0.98, "Weight of the job's next task"),
    FRACTION(epsilon_start, 0.08, "Probability of a random node at the start of training"),
    FRACTION(epsilon_end, 0.01, "The same at its end"),
    FRACTION(finish_weight, 0.5,
             "Weight of the finish time in the reward; the standard deviation of the loads has the rest"),
    COUNT(hidden_layers, 2, RL_MAX_HIDDEN_LAYERS, "Hidden layers of the network"),
    COUNT(hidden_width, 64, RL_MAX_WIDTH, "Units in each hidden layer"),
    COUNT(batch_size, 32, 1 << 14, "Decisions in each gradient step"),
    COUNT(replay_size, 50000, 10000000, "Capacity of the replay buffer, in decisions"),
    COUNT(target_period, 30, 10000000, "Steps between copies to the target network"),
    {0},
};

typedef struct {
  PlanEnvironment *environment;
  float *observation;
  RlDqn *learner; // null with an agent file
  Random random;
  Weights weights;
  RlNetwork *const *network;
  int64_t last_decision_id;
  double episode_reward;
  ActionCollapseStats collapse_stats;
} DqnAgent;

static void check_scenario(const Scenario *scenario, const PolicySpec *spec) {
  if (scenario->server_count > MAX_SERVERS)
    raise_input_error(spec->location,
                      "dqn has one output per server, up to %d, but the scenario has %d servers; use ranker",
                      MAX_SERVERS, scenario->server_count);
  const Scenario *training = get_training_scenario(scenario);
  if (training->server_count != scenario->server_count ||
      plan_environment_get_action_count(training) != plan_environment_get_action_count(scenario))
    raise_input_error(spec->location,
                      "dqn has one output per node, so `training` cannot change the number of servers (%d, and %d in "
                      "training) or whether devices send jobs; use ranker",
                      scenario->server_count, training->server_count);
}

static void release_learner(void *learner) {
  rl_dqn_free(learner);
}

static RlDqn *create_learner(Policy *policy, DqnAgent *agent, mecsim_game_shape shape) {
  const Settings *settings = policy->spec->settings;
  RlDqnConfig config = {
      .shape = {shape.observation_size, shape.mask_size, settings->hidden_layers, settings->hidden_width},
      .learning_rate = settings->learning_rate,
      .discount = settings->discount,
      .epsilon_start = settings->epsilon_start,
      .epsilon_end = settings->epsilon_end,
      .batch_size = settings->batch_size,
      .replay_size = settings->replay_size,
      .target_period = settings->target_period};
  EpisodeSeed episode_seed = {
      .seed = policy->scenario->seed, .replication = policy->replication, .phase = PHASE_TRAINING};
  random_seed(&agent->random, derive_stream_seed(episode_seed, STREAM_LEARNER, 0));
  return arena_register_cleanup(policy->arena, rl_dqn_create(&config, &agent->random.gsl), release_learner);
}

static void create_policy(Policy *policy) {
  const Settings *settings = policy->spec->settings;
  DqnAgent *agent = policy->state = NEW(policy->arena, DqnAgent, 1);
  agent->environment = plan_environment_create(policy->arena, policy->scenario, settings->finish_weight);
  mecsim_game_shape shape = agent->environment->base.shape;
  agent->observation = NEW(policy->arena, float, shape.observation_size);
  if (!settings->training.agent) agent->learner = create_learner(policy, agent, shape);
  agent->network = weights_add_network(&agent->weights,
                                       (RlNamedNetwork){"q", shape.features, shape.observation_size, shape.mask_size,
                                                        agent->learner ? rl_dqn_get_network(agent->learner) : nullptr});
}

static void begin_episode(Policy *policy) {
  DqnAgent *agent = policy->state;
  environment_begin_episode(&agent->environment->base, policy->sim);
  action_collapse_begin_episode(&agent->collapse_stats, policy);
  agent->episode_reward = 0;
  if (policy->learning) rl_dqn_set_progress(agent->learner, policy->progress);
}

static void plan_task(Policy *policy, Task *task) {
  DqnAgent *agent = policy->state;
  Environment *environment = &agent->environment->base;
  environment_observe(environment, &task, 1, agent->observation);
  RlDecision decision = {.id = ++agent->last_decision_id, .state = agent->observation, .allowed = environment->mask};
  int action = policy->learning ? rl_dqn_select_action(agent->learner, &decision)
                                : rl_argmax(rl_network_forward(*agent->network, agent->observation, 1),
                                            environment->mask, environment->shape.mask_size);
  if (policy->episode_seed.phase == PHASE_VALIDATION)
    action_collapse_record_node(&agent->collapse_stats, policy->scenario,
                                plan_environment_get_node(agent->environment, action),
                                plan_environment_is_wasteful(agent->environment, action));
  double reward = environment_act(environment, &(double){action}).reward;
  agent->episode_reward += reward;
  if (policy->learning) rl_dqn_record_reward(agent->learner, decision.id, reward);
}

static void plan_job(Policy *policy, Job *job) {
  DqnAgent *agent = policy->state;
  const int32_t *order = plan_environment_begin_job(agent->environment, job);
  for (int32_t i = 0; i < job->task_count && job->status == JOB_RUNNING; i++) plan_task(policy, &job->tasks[order[i]]);
  if (policy->learning) rl_dqn_end_episode(agent->learner);
}

// A task that is retried after a fault has no slot, and goes to its earliest-finish node.
static void handle_decision(Policy *policy, const Decision *decision) {
  if (decision->kind == DECIDE_JOB) plan_job(policy, decision->job);
  if (decision->kind == DECIDE_TASK)
    sim_assign_whole(policy->sim, decision->task, find_earliest_finish_node(policy->sim, decision->task));
}

static void on_job_ended(Policy *policy, const Job *job, double) {
  environment_end_job(&((DqnAgent *)policy->state)->environment->base, job);
}

static int32_t get_default_episode_count(const Policy *, double tasks_per_episode) {
  return (int32_t)fmin(PAPER_EPISODES, ceil(MAX_DEFAULT_STEPS / tasks_per_episode));
}

static double get_episode_reward(Policy *policy, const EpisodeTotals *) {
  return ((const DqnAgent *)policy->state)->episode_reward;
}

static const char *get_warning(Policy *policy) {
  const DqnAgent *agent = policy->state;
  const char *warning = get_learner_warning(rl_dqn_get_status(agent->learner));
  return warning ? warning : action_collapse_get_warning(&agent->collapse_stats, policy);
}

static Weights *get_weights(Policy *policy) {
  return &((DqnAgent *)policy->state)->weights;
}

static const Learner learner = {.get_default_episode_count = get_default_episode_count,
                                .get_episode_reward = get_episode_reward,
                                .diagnose = get_warning,
                                .get_weights = get_weights,
                                .keeps_last_weights = true};

const PolicyKind dqn_policy = {
    .schema = {"dqn",
               "Learned: Koo and Lim's DQN plans each job, task by task, for early finishes and even loads",
               {training_keys, keys},
               sizeof(Settings)},
    .plans = true,
    .check = check_scenario,
    .create = create_policy,
    .begin_episode = begin_episode,
    .decide = handle_decision,
    .on_job_ended = on_job_ended,
    .learner = &learner,
};
