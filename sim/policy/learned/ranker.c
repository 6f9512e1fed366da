// The ranker, and its training by evolution strategies. Each episode is run twice with the same seed, with the
// parameters perturbed in opposite directions. A long episode is divided into segments of arrivals, each with its own
// direction, and a job's reward is credited to the segment in which it arrived.
#include "rl/evolution.h"
#include "sim/policy/learned/pair_dispatcher.h"
#include "sim/policy/learned/policies.h"
#include "sim/policy/learned/ranker_initialization.h"
#include "sim/policy/learned/weights.h"
#include "sim/scenario/reading.h"

#include <math.h>

constexpr int SAMPLED_TASKS = 4000;
constexpr int MAX_SAMPLED_EPISODES = 200;
constexpr int SEGMENT_TASKS_PER_IN_FLIGHT = 20;
constexpr int MIN_BATCH_SEGMENTS = 4;

// An agent whose training had less than the first mean of the feature `transfer` is refused for a scenario whose first
// PROBED_TASKS tasks have more than the second.
constexpr double MIN_TRAINED_TRANSFER_FRACTION = 1e-4;
constexpr double MAX_UNTRAINED_TRANSFER_FRACTION = 0.02;
constexpr int PROBED_TASKS = 1000;

typedef struct {
  TrainingSettings training;
  double learning_rate, noise;
  int32_t hidden_width, segment_tasks, batch_tasks;
} Settings;

static const Key keys[] = {
    NUMBER_KEY("learning_rate", Settings, learning_rate, NONE, "Adam's step size at the start; it decays to 0",
               .default_value = "0.04", .positive = true, .maximum = 10),
    NUMBER_KEY("noise", Settings, noise, NONE, "Standard deviation of the antithetic perturbation of each weight",
               .default_value = "0.12", .positive = true, .maximum = 10),
    KEY_AT("hidden_width", KEY_COUNT, Settings, hidden_width, "Units in the network's hidden layer",
           .default_value = "16", .minimum = 2, .maximum = 256),
    KEY_AT("stretch_tasks", KEY_COUNT, Settings, segment_tasks,
           "Minimum number of task arrivals between perturbations within an episode", .default_value = "100",
           .minimum = 10),
    KEY_AT("batch_tasks", KEY_COUNT, Settings, batch_tasks, "Minimum number of task arrivals between gradient steps",
           .default_value = "4000", .minimum = 1),
    {0},
};

typedef struct {
  double start_s;
  int64_t tasks;
  double reward_difference; // the rewards of the first run minus those of the second
  float *direction;
} EpisodeSegment;

typedef struct {
  PairDispatcher *dispatcher;
  Weights weights;
  RlNetwork *const *network;
  double episode_reward; // of the episode

  // Training.
  Random random;
  FeatureMoments moments;

  RlEvolution *evolution;        // null until the first episode
  LIST(EpisodeSegment) segments; // reused between episodes, to keep the allocations of their directions
  int32_t segment_count;         // of this episode
  int32_t segment;               // the index of the current one
  float sign;                    // of the perturbation; 0 outside training
  int64_t arrived_tasks;
  double last_arrival_s;
  int64_t batch_tasks, batch_segments;
} Ranker;

static void release_network(void *network) {
  rl_network_free(network);
}

static void release_evolution(void *evolution) {
  rl_evolution_free(evolution);
}

static void create_policy(Policy *policy) {
  const Settings *settings = policy->spec->settings;
  Ranker *ranker = policy->state = NEW(policy->arena, Ranker, 1);
  ranker->dispatcher = pair_dispatcher_create(policy);

  RlNetwork *network = nullptr;
  if (!settings->training.agent) {
    RlShape shape = {
        .input_count = PAIR_FEATURE_COUNT, .output_count = 1, .hidden_layer_count = 1, .width = settings->hidden_width};
    network = arena_register_cleanup(policy->arena, rl_network_create(shape), release_network);
    ranker_imitate_rule(network);
  }
  ranker->network = weights_add_network(&ranker->weights,
                                        (RlNamedNetwork){"pairs", pair_feature_names, PAIR_FEATURE_COUNT, 1, network});
}

static void begin_episode(Policy *policy) {
  Ranker *ranker = policy->state;
  pair_dispatcher_begin_episode(ranker->dispatcher);
  ranker->dispatcher->network = *ranker->network;
  ranker->episode_reward = 0;
  ranker->segment = -1;
  ranker->arrived_tasks = 0;
}

// Segments

// A segment must be long relative to the tasks in flight, and never separates jobs that arrive together.
static bool is_segment_complete(const Policy *policy, const Ranker *ranker, const Job *job) {
  if (ranker->segment < 0) return true;
  const EpisodeSegment *segment = &ranker->segments.items[ranker->segment];
  if (ranker->sign < 0) return ranker->segment + 1 < ranker->segment_count && job->arrival_s >= segment[1].start_s;
  int64_t in_flight = ranker->arrived_tasks - policy->totals.task_count;
  return job->arrival_s > ranker->last_arrival_s && segment->tasks >= SEGMENT_TASKS_PER_IN_FLIGHT * in_flight &&
         segment->tasks >= ((const Settings *)policy->spec->settings)->segment_tasks;
}

static void add_segment(Policy *policy, Ranker *ranker, double start_s) {
  if (ranker->segment_count == ranker->segments.count)
    LIST_PUSH(policy->arena, ranker->segments,
              (EpisodeSegment){.direction = NEW(policy->arena, float, (*ranker->network)->parameter_count)});
  EpisodeSegment *segment = &ranker->segments.items[ranker->segment_count++];
  *segment = (EpisodeSegment){.start_s = start_s, .direction = segment->direction};
  rl_evolution_sample_direction(ranker->evolution, &ranker->random.gsl, segment->direction);
}

static void record_arrival(Policy *policy, Ranker *ranker, const Job *job) {
  if (is_segment_complete(policy, ranker, job)) {
    if (++ranker->segment == ranker->segment_count) add_segment(policy, ranker, job->arrival_s);
    ranker->dispatcher->network = rl_evolution_perturb_network(
        ranker->evolution, ranker->segments.items[ranker->segment].direction, ranker->sign);
  }
  if (ranker->sign > 0) ranker->segments.items[ranker->segment].tasks += job->task_count;
  ranker->arrived_tasks += job->task_count;
  ranker->last_arrival_s = job->arrival_s;
}

// Running

static void handle_decision(Policy *policy, const Decision *decision) {
  Ranker *ranker = policy->state;
  if (ranker->sign != 0 && decision->kind == DECIDE_TASK && !get_job_dispatch_state(decision->job))
    record_arrival(policy, ranker, decision->job);
  pair_dispatcher_handle_decision(ranker->dispatcher, decision);
}

static void on_job_ended(Policy *policy, const Job *job, double) {
  Ranker *ranker = policy->state;
  double reward = pair_dispatcher_end_job(ranker->dispatcher, job);
  ranker->episode_reward += reward;
  if (ranker->sign == 0 || ranker->segment < 0) return;
  EpisodeSegment *segment = &ranker->segments.items[ranker->segment];
  while (segment > ranker->segments.items && segment->start_s > job->arrival_s) segment--;
  segment->reward_difference += ranker->sign * reward;
}

// Training

static void record_observation(Policy *policy, const float *rows, int count) {
  feature_moments_add_rows(&((Ranker *)policy->state)->moments, rows, count);
}

// Runs the initial network to measure the features' moments and the mean job delay.
static void prepare_training(Policy *policy, Sim *sim, EpisodeSeed episode_seed) {
  Ranker *ranker = policy->state;
  random_seed(&ranker->random, derive_stream_seed(episode_seed, STREAM_LEARNER, 0));
  EpisodeTotals sum = {0};
  ranker->dispatcher->on_observation = record_observation;
  for (; sum.task_count < SAMPLED_TASKS && episode_seed.episode < MAX_SAMPLED_EPISODES; episode_seed.episode++) {
    EpisodeTotals totals = policy_run_episode(policy, sim, episode_seed, nullptr);
    sum.task_count += totals.task_count;
    sum.job_count += totals.job_count;
    sum.delay_s += totals.delay_s;
  }
  ranker->dispatcher->on_observation = nullptr;
  if (sum.delay_s > 0) ranker->dispatcher->environment->typical_delay_s = sum.delay_s / (double)sum.job_count;
  RlNetwork *network = *ranker->network;
  float *deviations = NEW(policy->arena, float, network->parameter_count);
  ranker_initialize_training(network, &ranker->moments, &ranker->random.gsl,
                             (float)((const Settings *)policy->spec->settings)->noise, deviations);
  ranker->evolution =
      arena_register_cleanup(policy->arena, rl_evolution_create(network, deviations), release_evolution);
}

static void update_from_segments(Policy *policy) {
  const Settings *settings = policy->spec->settings;
  Ranker *ranker = policy->state;
  for (const EpisodeSegment *segment = ranker->segments.items; segment < ranker->segments.items + ranker->segment_count;
       segment++) {
    rl_evolution_record_gain(ranker->evolution, segment->direction, segment->reward_difference);
    ranker->batch_tasks += segment->tasks;
    if (++ranker->batch_segments < MIN_BATCH_SEGMENTS || ranker->batch_tasks < settings->batch_tasks) continue;
    rl_evolution_update_network(ranker->evolution, (float)(settings->learning_rate * (1 - policy->progress)));
    ranker->batch_tasks = ranker->batch_segments = 0;
  }
}

static EpisodeTotals train_episode(Policy *policy, Sim *sim, EpisodeSeed episode_seed) {
  Ranker *ranker = policy->state;
  if (!ranker->evolution) prepare_training(policy, sim, episode_seed);
  ranker->segment_count = 0;
  ranker->sign = 1;
  policy_run_episode(policy, sim, episode_seed, nullptr);
  ranker->sign = -1;
  EpisodeTotals totals = policy_run_episode(policy, sim, episode_seed, nullptr);
  ranker->sign = 0;
  update_from_segments(policy);
  return totals;
}

// With devices, estimating transfers makes each task several times more expensive to simulate.
static int32_t get_default_episode_count(const Policy *policy, double tasks_per_episode) {
  double tasks = policy->scenario->node_count > policy->scenario->server_count ? 2e6 : 4e6;
  return (int32_t)ceil(tasks / fmax(tasks_per_episode, 20));
}

static double get_episode_reward(Policy *policy, const EpisodeTotals *) {
  return ((const Ranker *)policy->state)->episode_reward;
}

static const char *get_warning(Policy *policy) {
  const Ranker *ranker = policy->state;
  const char *warning = get_learner_warning(rl_evolution_get_status(ranker->evolution));
  return warning ? warning : action_collapse_get_warning(&ranker->dispatcher->collapse_stats, policy);
}

// The mean of the feature `transfer` over the pairs that are scored for the first tasks of the scenario.
static double sample_transfer_fraction(Policy *policy) {
  Ranker *ranker = policy->state;
  Arena *scratch = arena_create(policy->arena);
  ranker->dispatcher->on_observation = record_observation;
  policy_run_episode(policy, sim_create(scratch, policy->scenario, (SimOptions){.task_limit = PROBED_TASKS}),
                     (EpisodeSeed){.seed = policy->scenario->seed, .phase = PHASE_TRAINING}, nullptr);
  ranker->dispatcher->on_observation = nullptr;
  policy->sim = nullptr;
  arena_destroy(scratch);
  return ranker->moments.sums[PAIR_TRANSFER] / fmax(1, ranker->moments.count);
}

// A network's input shifts are the means of its features in training.
static void check_agent(Policy *policy, const char *path) {
  Ranker *ranker = policy->state;
  const Scenario *scenario = policy->scenario;

  bool has_links = scenario->cell_count > 1 || scenario->node_count > scenario->edge_count;
  if (!has_links || (*ranker->network)->input_shift[PAIR_TRANSFER] > MIN_TRAINED_TRANSFER_FRACTION) return;
  double fraction = sample_transfer_fraction(policy);
  if (fraction > MAX_UNTRAINED_TRANSFER_FRACTION)
    raise_input_error(policy->spec->location,
                      "cannot use the agent file %s: it was trained without transfers, which take %.0f%% of the "
                      "estimated finish times in this scenario. Run `mecsim train` on a scenario with transfers",
                      path, 100 * fraction);
}

static Weights *get_weights(Policy *policy) {
  return &((Ranker *)policy->state)->weights;
}

static const Learner learner = {.get_default_episode_count = get_default_episode_count,
                                .train_episode = train_episode,
                                .get_episode_reward = get_episode_reward,
                                .diagnose = get_warning,
                                .get_weights = get_weights,
                                .check_agent = check_agent};

const PolicyKind ranker_policy = {
    .schema = {"ranker",
               "Learned: one network scores each ready task on each node against waiting, for any number of either",
               {training_keys, keys},
               sizeof(Settings)},
    .create = create_policy,
    .begin_episode = begin_episode,
    .decide = handle_decision,
    .on_job_ended = on_job_ended,
    .learner = &learner,
};
