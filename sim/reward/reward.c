#include "sim/reward/reward.h"

#include "sim/estimate/charges.h"

#include <assert.h>
#include <math.h>

// In [0, 1): 0 if every edge part went to the least-loaded edge server.
static double compute_task_imbalance(const Scenario *scenario, const Task *task) {
  double sum = 0;
  for (const Part *part = task->parts; part; part = part->next)
    if (get_node_tier(scenario, part->node) == TIER_EDGE && part->backlog_s > part->min_backlog_s)
      sum += part->share * (part->backlog_s - part->min_backlog_s) / (part->backlog_s + part->run_s);
  return sum;
}

JobOutcome get_job_outcome(const Scenario *scenario, const Job *job) {
  assert(job->status != JOB_RUNNING);
  JobOutcome outcome = {
      .is_on_time = job->status == JOB_DONE, .delay_s = job->finish_s - job->arrival_s, .energy_j = job->energy_j};
  if (scenario->objective.energy_scope == ENERGY_SCOPE_DEVICE) outcome.energy_j = job_get_device_energy_j(job);
  for (int32_t task = 0; scenario->objective.balance > 0 && task < job->task_count; task++)
    outcome.imbalance += compute_task_imbalance(scenario, &job->tasks[task]) / job->task_count;
  if (scenario->objective.weighs_charges) outcome.charges = get_job_charges(scenario, job);
  return outcome;
}

double get_reward_unit(const Objective *objective) {
  double max_weight = fmax(fmax(objective->deadline, objective->energy), fmax(objective->delay, objective->balance));
  max_weight = fmax(max_weight, fmax(objective->cost, objective->carbon));
  return max_weight > 0 ? max_weight : 1;
}
