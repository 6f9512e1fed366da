#include "sim/policy/policy.h"

#include <math.h>

constexpr int DECISIONS_PER_PROGRESS_REPORT = 4096;

const char PRETRAINED_AGENT[] = "pretrained";

const Key training_keys[] = {
    {.name = "train_episodes",
     .type = KEY_COUNT,
     .offset = offsetof(TrainingSettings, train_episodes),
     .minimum = 1,
     .help = "Episodes of training; by default as many as the policy needs for episodes of this size"},
    {.name = "agent",
     .type = KEY_PATH,
     .offset = offsetof(TrainingSettings, agent),
     .choices = (const char *const[]){PRETRAINED_AGENT, nullptr},
     .help = "An agent file from `mecsim train`, to use in place of training; or `pretrained`, for hierarchical"},
    {0}};

void policies_check(const Scenario *scenario) {
  for (const PolicySpec *spec = scenario->policies; spec < scenario->policies + scenario->policy_count; spec++) {
    const PolicyKind *kind = get_policy_kind(spec);
    if (kind->check) kind->check(scenario, spec);
    if (kind->check && kind->learner && scenario->training) kind->check(scenario->training, spec);
  }
}

Policy *policy_create(Arena *arena, const Scenario *scenario, const PolicySpec *spec, int32_t replication) {
  Policy *policy = NEW(arena, Policy, 1);
  *policy = (Policy){.kind = get_policy_kind(spec),
                     .spec = spec,
                     .scenario = scenario,
                     .arena = arena,
                     .reward_calculator = reward_calculator_create(arena, scenario),
                     .replication = replication};
  if (policy->kind->create) policy->kind->create(policy);
  return policy;
}

static void on_job_ended(void *context, const Job *job) {
  Policy *policy = context;
  EpisodeTotals *totals = &policy->totals;
  // Results report rewards for one-task jobs only.
  double reward = job->task_count == 1 ? reward_compute_for_job(policy->reward_calculator, policy->sim, job) : NAN;
  totals->job_count++;
  totals->task_count += job->task_count;
  totals->on_time_count += job->status == JOB_DONE;
  totals->lost_count += job_is_lost(job);
  totals->reward += isnan(reward) ? 0 : reward;
  totals->delay_s += job->finish_s - job->arrival_s;
  totals->energy_j += job->energy_j;
  if (policy->kind->on_job_ended) policy->kind->on_job_ended(policy, job, reward);
  const EpisodeObserver *observer = policy->observer;
  if (observer && observer->on_job_ended) observer->on_job_ended(observer->context, job, reward);
}

static void forward_incident(void *context, const Incident *incident) {
  const EpisodeObserver *observer = ((Policy *)context)->observer;
  observer->on_incident(observer->context, incident);
}

static void forward_stop(void *context) {
  Policy *policy = context;
  if (policy->kind->on_stop) policy->kind->on_stop(policy);
}

static void forward_progress(void *context) {
  const Policy *policy = context;
  policy->observer->report_progress(policy->observer->context, sim_get_time_s(policy->sim));
}

static void begin_episode(Policy *policy, Sim *sim, EpisodeSeed episode_seed, const EpisodeObserver *observer) {
  policy->sim = sim;
  policy->episode_seed = episode_seed;
  policy->observer = observer;
  policy->totals = (EpisodeTotals){0};
  random_seed(&policy->random, derive_stream_seed(episode_seed, STREAM_POLICY, 0));
  sim_begin_episode(sim, episode_seed,
                    (Observer){.context = policy,
                               .on_job_ended = on_job_ended,
                               .on_incident = observer && observer->on_incident ? forward_incident : nullptr,
                               .on_stop = forward_stop,
                               .on_progress = observer && observer->report_progress ? forward_progress : nullptr});
  if (policy->kind->begin_episode) policy->kind->begin_episode(policy);
}

EpisodeTotals policy_run_episode(Policy *policy, Sim *sim, EpisodeSeed episode_seed, const EpisodeObserver *observer) {
  begin_episode(policy, sim, episode_seed, observer);
  int64_t interval = observer && observer->reports_progress_eagerly ? 1 : DECISIONS_PER_PROGRESS_REPORT,
          decisions_until_report = interval;
  for (Decision decision; sim_next(sim, &decision);) {
    policy->kind->decide(policy, &decision);
    decisions_until_report -= decision.kind == DECIDE_JOB ? decision.job->task_count : 1;
    if (decisions_until_report > 0) continue;
    decisions_until_report = interval;
    if (observer && observer->report_progress) observer->report_progress(observer->context, sim_get_time_s(sim));
  }
  if (policy->kind->end_episode) policy->kind->end_episode(policy);
  return policy->totals;
}
