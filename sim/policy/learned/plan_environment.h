// The environment of Koo and Lim's planner. Each step plans one task of a job and has an immediate reward. Action a is
// server a; if devices send jobs, one more action selects the task's device. It uses `job->policy_data`.
#pragma once

#include "sim/environment/environment.h"
#include "sim/estimate/ranks.h"
#include "sim/policy/planner/planner.h"

typedef struct {
  Environment base;
  Planner *planner;
  RankCalculator *rank_calculator;
  Objective weights; // of the finish time (`delay`) and the standard deviation of the loads (`balance`)
  double *loads_s;   // by action

  // Of the job being planned.
  const Job *job;
  JobRanks ranks;
  const Slot *slots;
  double task_unit_s; // its mean task's run time
  double job_unit_s;  // its makespan bound on an idle system
  int32_t max_depth;
  int32_t anchor_node; // see is_outside_partition
  int last_action;     // -1 before the first
} PlanEnvironment;

int plan_environment_get_action_count(const Scenario *scenario);
// `finish_weight` is in [0, 1].
PlanEnvironment *plan_environment_create(Arena *arena, const Scenario *scenario, double finish_weight);

// Call for each DECIDE_JOB. Returns the indices of the job's tasks in planning order: by depth, then by work.
const int32_t *plan_environment_begin_job(PlanEnvironment *environment, Job *job);

// For the last observation: whether an allowed node could finish the task before the node of `action` could start it.
bool plan_environment_is_wasteful(const PlanEnvironment *environment, int action);
int32_t plan_environment_get_node(const PlanEnvironment *environment, int action);
