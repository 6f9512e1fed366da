// The interface between a simulation and an agent, built in or external. An environment encodes pending tasks as an
// observation and an action mask, applies an action, and returns rewards. Its caller holds the pending tasks.
#pragma once

#include "sim/mecsim.h"
#include "sim/reward/calculator.h"

#include <assert.h>

typedef struct Environment Environment;

// The `task_index` of an action that places no task.
constexpr int32_t NO_TASK = -1;

typedef struct {
  int32_t task_index; // of the observed task that the action placed, or NO_TASK
  double reward;      // immediate; the delayed reward comes from `end_job`
} ActionResult;

typedef struct {
  void (*begin_episode)(Environment *environment); // optional
  // Encodes `environment->tasks` into `observation` and `environment->mask`.
  void (*observe)(Environment *environment, float *observation);
  // Optional: updates what `act` keeps from `observe`, for environment_select_tasks.
  void (*select)(Environment *environment);
  ActionResult (*act)(Environment *environment, const double *action);
  double (*end_job)(Environment *environment, const Job *job);
} EnvironmentType;

// The first member of each type's own struct.
struct Environment {
  const EnvironmentType *type;
  const Scenario *scenario;
  RewardCalculator *reward_calculator;
  mecsim_game_shape shape;
  uint64_t allocation; // the MECSIM_ALLOCATE bits of the values that end an action
  Sim *sim;            // of the current episode

  // Of the last observation.
  Task *const *tasks; // null once an action has been applied
  int32_t task_count;
  bool *mask; // `shape.mask_size` entries
};

Environment environment_init(Arena *arena, const EnvironmentType *type, RewardCalculator *reward_calculator,
                             mecsim_game_shape shape);
void environment_begin_episode(Environment *environment, Sim *sim);

// Writes up to `shape.observation_size` features. `tasks` must stay valid until environment_act.
static inline void environment_observe(Environment *environment, Task *const *tasks, int32_t task_count,
                                       float *observation) {
  assert(environment->sim && task_count > 0);
  environment->tasks = tasks;
  environment->task_count = task_count;
  environment->type->observe(environment, observation);
}

// Directs the next action to `tasks`, which were observed with `mask`, and whose first is still pending.
void environment_select_tasks(Environment *environment, Task *const *tasks, int32_t task_count, const bool *mask);

// Applies `shape.action_size` numbers, which pass environment_validate_action, to the last observation.
static inline ActionResult environment_act(Environment *environment, const double *action) {
  assert(environment->tasks);
  ActionResult result = environment->type->act(environment, action);
  assert(result.task_index >= NO_TASK && result.task_index < environment->task_count);
  environment->tasks = nullptr;
  return result;
}

// Call once for each job that ends. Returns its reward, which may be NaN if job_is_censored.
static inline double environment_end_job(Environment *environment, const Job *job) {
  return environment->type->end_job(environment, job);
}

constexpr int MAX_ACTION_SIZE = TIER_COUNT + 4;
constexpr int MAX_ACTION_REASON_SIZE = 128;

// Returns true if `action` is valid. Otherwise writes the invalid value and its range to `reason`.
[[nodiscard]] bool environment_validate_action(const mecsim_game_shape *shape, const double *action,
                                               char reason[MAX_ACTION_REASON_SIZE]);
// The allocation that `action` gives a part of `task` on `node`. A value that does not apply there is ignored.
Allocation environment_get_allocation(const Environment *environment, const double *action, const Task *task,
                                      int32_t node);
// Returns the mask index of a valid discrete action. A masked action becomes the first allowed one.
int32_t environment_get_action_index(const Environment *environment, const double *action);

// Feature encodings

// The natural logarithm of `ratio`, clamped to [1e-5, 1e5].
float feature_log(double ratio);
// Maps an unbounded `amount` to [0, 1], with 1/2 at `unit`.
float feature_squash(double amount, double unit);
