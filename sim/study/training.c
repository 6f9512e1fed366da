#include "sim/study/training.h"

#include "sim/policy/heuristic/policies.h"
#include "sim/policy/learned/weights.h"

#include <math.h>

constexpr int MAX_CURVE_POINTS = 40;
constexpr int MAX_TASKS_PER_EPISODE = 50000; // longer training episodes are truncated
constexpr int VALIDATION_TASK_COUNT = 4000;
constexpr int MAX_VALIDATION_EPISODES = 200;
// A policy that starts from a rule improves by less than the noise of one validation. Its curve is therefore short, and
// its last weights are compared with its first on this many times as many episodes.
constexpr int MAX_RULE_CURVE_POINTS = 5;
constexpr int RULE_COMPARISON_FACTOR = 5;
// An agent from a file draws a warning if it earns this much less than the rule, in units of the largest weight.
constexpr double MAX_REWARD_DEFICIT = 0.04;

typedef struct {
  Policy *policy;
  Sim *sim;
  EpisodeObserver observer;
  void (*report_progress)(void *context, double fraction);
  void *context;
  int32_t validation_episodes;
} Trainer;

static void forward_progress(void *context, double) {
  const Trainer *trainer = context;
  if (trainer->report_progress) trainer->report_progress(trainer->context, trainer->policy->progress);
}

static EpisodeSeed get_episode_seed(const Policy *policy, Phase phase, int64_t episode) {
  return (EpisodeSeed){policy->scenario->seed, policy->replication, phase, episode};
}

static void add_totals(EpisodeTotals *sum, const EpisodeTotals *totals) {
  sum->job_count += totals->job_count;
  sum->task_count += totals->task_count;
  sum->on_time_count += totals->on_time_count;
  sum->lost_count += totals->lost_count;
  sum->reward += totals->reward;
  sum->delay_s += totals->delay_s;
  sum->energy_j += totals->energy_j;
}

static Sim *create_training_sim(Arena *arena, const Policy *policy) {
  return sim_create(arena, policy->scenario,
                    (SimOptions){.plans = policy->kind->plans, .task_limit = MAX_TASKS_PER_EPISODE});
}

// Runs the `random` policy on validation episodes until they hold VALIDATION_TASK_COUNT tasks, and stores their number
// in `episodes`.
static EpisodeTotals run_random_policy(Trainer *trainer, Arena *scratch, int32_t replication, int32_t *episodes) {
  PolicySpec spec = {.schema = &random_policy.schema, .label = "random"};
  Policy *random = policy_create(scratch, trainer->policy->scenario, &spec, replication);
  Sim *sim = create_training_sim(scratch, random);
  EpisodeTotals sum = {0};
  for (*episodes = 0; sum.task_count < VALIDATION_TASK_COUNT && *episodes < MAX_VALIDATION_EPISODES; ++*episodes) {
    EpisodeTotals totals =
        policy_run_episode(random, sim, get_episode_seed(random, PHASE_VALIDATION, *episodes), &trainer->observer);
    add_totals(&sum, &totals);
  }
  return sum;
}

// Uses the jobs of replication 0, so that all replications train equally long and their curves have the same points.
static int32_t get_default_episode_count(Trainer *trainer, Arena *scratch) {
  int32_t episodes = 0;
  double tasks = (double)run_random_policy(trainer, scratch, 0, &episodes).task_count;
  return trainer->policy->kind->learner->get_default_episode_count(trainer->policy, fmax(1, tasks) / episodes);
}

static double get_episode_reward(Policy *policy, const EpisodeTotals *totals) {
  const Learner *learner = policy->kind->learner;
  return learner->get_episode_reward ? learner->get_episode_reward(policy, totals) : totals->reward;
}

// Returns the mean reward of an episode.
static double run_validation_episodes(Trainer *trainer, int32_t episode_count, EpisodeTotals *sum) {
  Policy *policy = trainer->policy;
  double reward = 0;
  *sum = (EpisodeTotals){0};
  policy->learning = false;
  for (int32_t episode = 0; episode < episode_count; episode++) {
    EpisodeTotals totals = policy_run_episode(policy, trainer->sim, get_episode_seed(policy, PHASE_VALIDATION, episode),
                                              &trainer->observer);
    reward += get_episode_reward(policy, &totals);
    add_totals(sum, &totals);
  }
  return reward / episode_count;
}

// Returns the mean reward of an episode.
static double run_training_episodes(Trainer *trainer, int32_t first, int32_t end, int32_t episodes) {
  Policy *policy = trainer->policy;
  const Learner *learner = policy->kind->learner;
  double reward = 0;
  for (int32_t episode = first; episode < end; episode++) {
    policy->learning = true;
    policy->progress = (double)episode / episodes;
    forward_progress(trainer, 0);
    EpisodeSeed episode_seed = get_episode_seed(policy, PHASE_TRAINING, episode);
    EpisodeTotals totals = learner->train_episode
                               ? learner->train_episode(policy, trainer->sim, episode_seed)
                               : policy_run_episode(policy, trainer->sim, episode_seed, &trainer->observer);
    reward += get_episode_reward(policy, &totals);
  }
  return reward / (end - first);
}

static const char *compare_with_random(Policy *policy, const EpisodeTotals *trained, const EpisodeTotals *random) {
  static const char remedy[] = "try more train_episodes, or a lower learning_rate";
  double jobs = (double)trained->job_count;
  if (!policy->kind->learner->get_episode_reward) {
    if (trained->reward >= random->reward) return nullptr;
    return arena_printf(policy->arena, "its mean reward in validation, %.3g, is below that of random, %.3g; %s",
                        trained->reward / jobs, random->reward / jobs, remedy);
  }
  bool saves_energy = policy->scenario->objective.given && trained->energy_j < random->energy_j;
  if (trained->delay_s <= random->delay_s * (1 + 1e-9) || trained->on_time_count > random->on_time_count ||
      saves_energy)
    return nullptr;
  return arena_printf(policy->arena, "its mean delay in validation, %.3g s, is above that of random, %.3g s; %s",
                      trained->delay_s / jobs, random->delay_s / jobs, remedy);
}

// At most as many as the training has, unless one validation is longer.
static int32_t count_comparison_episodes(const Trainer *trainer, int32_t training_episodes,
                                         const EpisodeTotals *validation) {
  double count = ceil((double)RULE_COMPARISON_FACTOR * VALIDATION_TASK_COUNT * trainer->validation_episodes /
                      (double)validation->task_count);
  return (int32_t)fmax(trainer->validation_episodes, fmin(count, training_episodes));
}

static TrainingResult run_training(Trainer *trainer, int32_t episodes, const EpisodeTotals *random) {
  Policy *policy = trainer->policy;
  const Learner *learner = policy->kind->learner;
  bool starts_from_rule = learner->starts_from_rule && learner->starts_from_rule(policy);
  int32_t point_count = starts_from_rule ? MAX_RULE_CURVE_POINTS : MAX_CURVE_POINTS;
  if (episodes < point_count) point_count = episodes;
  CurvePoint *curve = NEW(policy->arena, CurvePoint, point_count);
  EpisodeTotals totals = {0};
  int32_t comparison_episodes = count_comparison_episodes(trainer, episodes, random);
  double best_reward = starts_from_rule ? run_validation_episodes(trainer, comparison_episodes, &totals) : -INFINITY;
  if (starts_from_rule) weights_save_checkpoint(policy, learner->get_weights(policy));
  for (int32_t point = 0, done = 0; point < point_count; done = curve[point++].episode) {
    curve[point].episode = (int32_t)((int64_t)episodes * (point + 1) / point_count);
    curve[point].train_reward = run_training_episodes(trainer, done, curve[point].episode, episodes);
    curve[point].test_reward = run_validation_episodes(trainer, trainer->validation_episodes, &totals);
    if (starts_from_rule || learner->keeps_last_weights || !(curve[point].test_reward >= best_reward)) continue;
    best_reward = curve[point].test_reward;
    weights_save_checkpoint(policy, learner->get_weights(policy));
  }
  EpisodeTotals comparison_totals;
  if (starts_from_rule ? !(run_validation_episodes(trainer, comparison_episodes, &comparison_totals) > best_reward)
                       : best_reward > curve[point_count - 1].test_reward) {
    weights_restore_checkpoint(learner->get_weights(policy));
    run_validation_episodes(trainer, trainer->validation_episodes, &totals);
  }
  const char *warning = learner->diagnose ? learner->diagnose(policy) : nullptr;
  return (TrainingResult){curve, point_count, warning ? warning : compare_with_random(policy, &totals, random)};
}

static TrainingResult train_on_own_scenario(Policy *policy, void (*report_progress)(void *context, double fraction),
                                            void *context) {
  const TrainingSettings *settings = policy->spec->settings;
  Arena *scratch = arena_create(policy->arena);
  Trainer trainer = {.policy = policy,
                     .sim = create_training_sim(scratch, policy),
                     .report_progress = report_progress,
                     .context = context};
  trainer.observer = (EpisodeObserver){.context = &trainer, .report_progress = forward_progress};
  EpisodeTotals random = run_random_policy(&trainer, scratch, policy->replication, &trainer.validation_episodes);
  if (!random.task_count)
    raise_input_error(policy->spec->location,
                      "no job arrives for '%s' to train on; raise `duration` or the arrival rate", policy->spec->label);
  int32_t episodes = settings->train_episodes ? settings->train_episodes : get_default_episode_count(&trainer, scratch);
  TrainingResult training = run_training(&trainer, episodes > 1 ? episodes : 1, &random);
  policy->progress = 1;
  policy->sim = nullptr;
  policy->observer = nullptr;
  arena_destroy(scratch);
  return training;
}

// Returns a warning if a loaded agent is clearly worse than its rule on validation episodes, and otherwise null.
static const char *compare_with_rule(Policy *policy, void (*report_progress)(void *context, double fraction),
                                     void *context) {
  Arena *scratch = arena_create(policy->arena);
  Trainer trainer = {.policy = policy,
                     .sim = sim_create(scratch, policy->scenario, (SimOptions){.task_limit = VALIDATION_TASK_COUNT}),
                     .report_progress = report_progress,
                     .context = context};
  trainer.observer = (EpisodeObserver){.context = &trainer, .report_progress = forward_progress};
  Policy *rule = policy->kind->learner->create_rule(policy, scratch);
  double deficit = 0, job_count = 0;
  for (int32_t episode = 0; job_count < VALIDATION_TASK_COUNT && episode < MAX_VALIDATION_EPISODES; episode++) {
    EpisodeSeed episode_seed = get_episode_seed(policy, PHASE_VALIDATION, episode);
    EpisodeTotals totals = policy_run_episode(policy, trainer.sim, episode_seed, &trainer.observer);
    deficit += policy_run_episode(rule, trainer.sim, episode_seed, &trainer.observer).reward - totals.reward;
    job_count += (double)totals.job_count;
  }
  policy->sim = nullptr;
  policy->observer = nullptr;
  arena_destroy(scratch);
  const Objective *objective = &policy->scenario->objective;
  if (!(deficit > MAX_REWARD_DEFICIT * job_count * (objective->given ? get_reward_unit(objective) : 1))) return nullptr;
  return arena_printf(policy->arena,
                      "its agent file earns %.3g less for each job here than an untrained agent; train one on this "
                      "scenario, or use marginal-cost",
                      deficit / job_count);
}

TrainingResult policy_train(Policy *policy, void (*report_progress)(void *context, double fraction), void *context) {
  const Learner *learner = policy->kind->learner;
  if (!learner) return (TrainingResult){0};
  const TrainingSettings *settings = policy->spec->settings;
  if (settings->agent) {
    weights_load_file(policy, learner->get_weights(policy), settings->agent);
    if (learner->check_agent) learner->check_agent(policy, settings->agent);
    return (TrainingResult){.warning =
                                learner->create_rule ? compare_with_rule(policy, report_progress, context) : nullptr};
  }
  if (!policy->scenario->training) return train_on_own_scenario(policy, report_progress, context);
  // A policy's state is sized for one scenario, so a second policy is trained.
  Policy *trained = policy_create(policy->arena, policy->scenario->training, policy->spec, policy->replication);
  TrainingResult training = train_on_own_scenario(trained, report_progress, context);
  weights_copy(learner->get_weights(policy), learner->get_weights(trained));
  return training;
}
