// Applies compute_reward to the jobs of one scenario: their scales, rewards and upper bounds.
#pragma once

#include "sim/reward/split.h"

// Whether any computation or transfer uses energy, beyond the nodes' idle power.
bool scenario_uses_energy(const Scenario *scenario);

// Caches what is the same for all jobs of a scenario.
typedef struct RewardCalculator RewardCalculator;

RewardCalculator *reward_calculator_create(Arena *arena, const Scenario *scenario);

// The context in which to evaluate placements of a running job now.
RewardContext reward_get_context(RewardCalculator *calculator, Sim *sim, const Job *job);

// The following take a job that has ended.

// The reward under the scenario's objective, for any number of tasks; NaN if job_is_censored. A one-task job is scaled
// by its maximum-energy and slowest tiers; a DAG job by estimate_job_max_energy_j and estimate_serial_time_s. Without
// an objective, energy has a weight if a node has an energy model, and delay if the job has no deadline.
double reward_compute_for_job(RewardCalculator *calculator, Sim *sim, const Job *job);

// An upper bound: the best reward if no resource were shared. NaN for a job of several tasks. Call it after
// reward_compute_for_job for the same job.
double reward_compute_bound(RewardCalculator *calculator, Sim *sim, const Job *job);

// Returns true if reward_compute_for_job has just found the job's delay bound, which it then writes to `delay_s`.
[[nodiscard]] bool reward_find_min_delay_s(const RewardCalculator *calculator, const Job *job, double *delay_s);

// The reward of DAG schedulers. It is reward_compute_for_job if the scenario has an `objective`. Otherwise it is the
// negated delay in units of `typical_delay_s`, minus a fixed penalty for a late or lost job. NaN if
// job_is_censored.
double reward_compute_for_scheduler(RewardCalculator *calculator, Sim *sim, const Job *job, double typical_delay_s);

// The terms of reward_compute_for_scheduler that a censored job accrued until `stop`: neither a met nor a missed
// deadline.
double reward_compute_accrued(RewardCalculator *calculator, Sim *sim, const Job *job, double typical_delay_s);

// Converts the `reward` of a one-task job into a training signal. It subtracts the bound, which no action changes, to
// reduce variance, and a charge for the `expected_misses` that the job caused earlier jobs, then normalizes.
double reward_shape_for_training(RewardCalculator *calculator, Sim *sim, const Job *job, double reward,
                                 double expected_misses);
