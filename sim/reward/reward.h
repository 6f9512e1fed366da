// The reward function. Every reward, observed or estimated, is compute_reward of a JobOutcome.
#pragma once

#include "sim/model/engine/job.h"

typedef struct {
  bool is_on_time;
  double delay_s, energy_j;
  double imbalance; // dimensionless; 0 for a placement on the least-loaded edge server
  Charges charges;  // read only if the objective weighs them
} JobOutcome;

// The divisors of energy, delay and charges. No policy can change them. A term whose divisor is 0 is omitted.
typedef struct {
  double energy_j; // E_max
  double delay_s;  // T_max
  Charges charges;
} RewardScale;

typedef struct {
  const Objective *objective; // the weights
  RewardScale scale;
  double miss_penalty; // subtracted if the job is late or lost
  // Used only to estimate outcomes (split.h).
  double remaining_time_s; // from now until the deadline
  double clock_error_s;    // the rounding error of `remaining_time_s`, and of estimates that depend on the time
  bool prefers_speed;      // also search for the fastest split when delay has no weight, to break ties
} RewardContext;

// Whether a job that finishes `delay_s` from now would be on time.
static inline bool is_within_deadline(const RewardContext *context, double delay_s) {
  return delay_s <=
         context->remaining_time_s + get_deadline_grace_s(context->remaining_time_s, 0) + context->clock_error_s;
}

// Returns what `charges` subtract from the reward.
static inline double weigh_charges(const RewardContext *context, Charges charges) {
  Charges scale = context->scale.charges;
  return (scale.cost > 0 ? context->objective->cost * charges.cost / scale.cost : 0) +
         (scale.carbon_g > 0 ? context->objective->carbon * charges.carbon_g / scale.carbon_g : 0);
}

static inline double compute_reward(const RewardContext *context, JobOutcome outcome) {
  const Objective *weights = context->objective;
  double reward = outcome.is_on_time ? weights->deadline : 0 - context->miss_penalty;
  if (context->scale.energy_j > 0) reward -= weights->energy * outcome.energy_j / context->scale.energy_j;
  if (weights->delay > 0 && context->scale.delay_s > 0)
    reward -= weights->delay * outcome.delay_s / context->scale.delay_s;
  if (weights->balance > 0) reward -= weights->balance * outcome.imbalance;
  if (weights->weighs_charges) reward -= weigh_charges(context, outcome.charges);
  return reward;
}

// The outcome of a job that has ended. The delay of a lost job is the time until it was lost.
JobOutcome get_job_outcome(const Scenario *scenario, const Job *job);

// The largest weight of `objective`, or 1 if all are 0. Dividing by it makes rewards independent of the weights' scale.
double get_reward_unit(const Objective *objective);
