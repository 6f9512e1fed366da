// A PolicyKind is a constant table of functions; a Policy is an instance of one, in one run.
#pragma once

#include "sim/reward/calculator.h"

typedef struct Policy Policy;
typedef struct Weights Weights; // learned/weights.h

typedef struct {
  int64_t job_count, task_count, on_time_count, lost_count;
  double reward;  // summed over one-task jobs
  double delay_s; // summed; a lost job counts the time until it was lost
  double energy_j;
} EpisodeTotals;

// The first member of every learner's settings, filled by `training_keys`.
typedef struct {
  int32_t train_episodes; // 0: the learner's default
  const char *agent;      // a file to load in place of training
} TrainingSettings;

extern const Key training_keys[];
// The value of `agent`, by its address, for the agent that is built in.
extern const char PRETRAINED_AGENT[];

// The additional functions of a policy that learns. Optional ones may be null.
typedef struct {
  int32_t (*get_default_episode_count)(const Policy *policy, double tasks_per_episode);
  // Optional. One training step on `episode_seed`, for a learner that needs more than one run of the episode with
  // `policy->learning` set. It may call policy_run_episode on `sim` any number of times.
  EpisodeTotals (*train_episode)(Policy *policy, Sim *sim, EpisodeSeed episode_seed);
  // Optional. The reward of the last episode, for learning curves and checkpoint selection. The default is
  // `totals->reward`.
  double (*get_episode_reward)(Policy *policy, const EpisodeTotals *totals);
  Weights *(*get_weights)(Policy *policy);
  bool keeps_last_weights; // and not the checkpoint with the best validation reward
  // Optional. Called after the last validation. Returns a warning with a remedy, such as for an action collapse, or
  // null.
  const char *(*diagnose)(Policy *policy);
  // Optional. Whether the untrained policy is a strong rule. The trained weights then replace it only if they are
  // better.
  bool (*starts_from_rule)(const Policy *policy);
  // Optional. Returns the rule that an agent from a file is compared with, allocated from `arena`.
  Policy *(*create_rule)(const Policy *policy, Arena *arena);
  // Optional. Raises an input error if the agent that was loaded from `path` does not suit the scenario.
  void (*check_agent)(Policy *policy, const char *path);
} Learner;

// Only `schema` and `decide` are required. Any function may raise an error.
typedef struct {
  PolicySchema schema;
  bool plans; // receives DECIDE_JOB decisions
  // Raises an input error at `spec->location` for an unsupported scenario or invalid settings.
  void (*check)(const Scenario *scenario, const PolicySpec *spec);
  void (*create)(Policy *policy); // sets `policy->state`, from `policy->arena`
  void (*begin_episode)(Policy *policy);
  void (*decide)(Policy *policy, const Decision *decision);
  // `reward` is NaN for a job of several tasks, and if job_is_censored. The job's tasks are no longer held.
  void (*on_job_ended)(Policy *policy, const Job *job, double reward);
  void (*on_stop)(Policy *policy); // as in Observer
  void (*end_episode)(Policy *policy);
  const Learner *learner;
} PolicyKind;

// Callbacks during an episode. All are optional.
typedef struct {
  void *context;
  void (*on_job_ended)(void *context, const Job *job, double reward);
  void (*on_incident)(void *context, const Incident *incident);
  // Called every few thousand decisions, or more often with `reports_progress_eagerly`. It may raise an error to
  // interrupt.
  void (*report_progress)(void *context, double now_s);
  bool reports_progress_eagerly;
} EpisodeObserver;

struct Policy {
  const PolicyKind *kind;
  const PolicySpec *spec;
  const Scenario *scenario;
  Arena *arena;
  RewardCalculator *reward_calculator;
  int32_t replication;
  void *state;

  // Of the current episode.
  Sim *sim;
  EpisodeSeed episode_seed;
  Random random; // seeded from `episode_seed`
  EpisodeTotals totals;
  const EpisodeObserver *observer;

  bool learning;   // explore and update; otherwise act greedily
  double progress; // from 0 to 1 over the training
};

static inline const PolicyKind *get_policy_kind(const PolicySpec *spec) {
  return (const PolicyKind *)spec->schema;
}

// The built-in policies, for the scenario reader. Ends with null.
extern const PolicySchema *const policy_catalog[];

// Raises an input error if one of the scenario's policies does not support it.
void policies_check(const Scenario *scenario);

Policy *policy_create(Arena *arena, const Scenario *scenario, const PolicySpec *spec, int32_t replication);

// Runs one episode. `sim` was created with this kind's `plans`. `observer` may be null.
EpisodeTotals policy_run_episode(Policy *policy, Sim *sim, EpisodeSeed episode_seed, const EpisodeObserver *observer);
