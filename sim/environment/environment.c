#include "sim/environment/environment.h"

#include "sim/core/min_max.h"
#include "sim/model/compute/scheduler.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

Environment environment_init(Arena *arena, const EnvironmentType *type, RewardCalculator *reward_calculator,
                             mecsim_game_shape shape) {
  return (Environment){
      .type = type, .reward_calculator = reward_calculator, .shape = shape, .mask = NEW(arena, bool, shape.mask_size)};
}

void environment_begin_episode(Environment *environment, Sim *sim) {
  environment->sim = sim;
  environment->scenario = sim_get_scenario(sim);
  environment->tasks = nullptr;
  if (environment->type->begin_episode) environment->type->begin_episode(environment);
}

void environment_select_tasks(Environment *environment, Task *const *tasks, int32_t task_count, const bool *mask) {
  environment->tasks = tasks;
  environment->task_count = task_count;
  memcpy(environment->mask, mask, environment->shape.mask_size * sizeof *mask);
  if (environment->type->select) environment->type->select(environment);
}

bool environment_validate_action(const mecsim_game_shape *shape, const double *action,
                                 char reason[MAX_ACTION_REASON_SIZE]) {
  int32_t placement_size = shape->action_size - (int32_t)shape->allocation_size;
  if (placement_size == 1 && !(*action >= 0 && *action < shape->mask_size && *action == (int32_t)*action)) {
    snprintf(reason, MAX_ACTION_REASON_SIZE, "the index is %.15g, expected an integer from 0 to %d", *action,
             shape->mask_size - 1);
    return false;
  }
  for (int32_t i = placement_size == 1; i < shape->action_size; i++) {
    if (action[i] >= 0 && action[i] <= 1) continue;
    snprintf(reason, MAX_ACTION_REASON_SIZE, "%s %d is %.15g, expected 0 to 1",
             i < placement_size ? "weight" : "allocation value", i < placement_size ? i : i - placement_size,
             action[i]);
    return false;
  }
  return true;
}

// Returns the value of an action for the MECSIM_ALLOCATE bit `resource`; 0 if it has none.
static double get_allocated_fraction(const Environment *environment, const double *action, uint64_t resource) {
  if (!(environment->allocation & resource)) return 0;
  const double *values = action + environment->shape.action_size - environment->shape.allocation_size;
  double fraction = values[__builtin_popcountll(environment->allocation & (resource - 1))];
  return fraction > 0 ? max_double(fraction, MIN_ALLOCATED_SHARE) : 0;
}

Allocation environment_get_allocation(const Environment *environment, const double *action, const Task *task,
                                      int32_t node) {
  Allocation allocation = {};
  if (!environment->allocation || node == NO_NODE) return allocation;
  const NodeGroup *group = get_node_group(environment->scenario, node);
  double speed_fraction = get_allocated_fraction(environment, action, MECSIM_ALLOCATE_SPEED);
  if (speed_fraction > 0) allocation.speed_hz = round_up_speed_hz(group, speed_fraction * group->speed_hz);
  if (get_cpu_scheduler(group)->shares_cores)
    allocation.cpu_share = get_allocated_fraction(environment, action, MECSIM_ALLOCATE_CPU_SHARE);
  allocation.bandwidth_share = get_allocated_fraction(environment, action, MECSIM_ALLOCATE_BANDWIDTH_SHARE);
  if (!isnan(sim_get_channel_gain(environment->sim, task->job->source)))
    allocation.transmit_power_w = get_allocated_fraction(environment, action, MECSIM_ALLOCATE_TRANSMIT_POWER) *
                                  sim_get_max_transmit_power_w(environment->sim, task->job->source);
  return allocation;
}

int32_t environment_get_action_index(const Environment *environment, const double *action) {
  int32_t index = (int32_t)*action;
  if (environment->mask[index]) return index;
  for (index = 0; !environment->mask[index]; index++) assert(index + 1 < environment->shape.mask_size);
  return index;
}

float feature_log(double ratio) {
  constexpr float MAX_RATIO = 1e5F;
  return logf(ratio > MAX_RATIO ? MAX_RATIO : ratio > 1 / MAX_RATIO ? (float)ratio : 1 / MAX_RATIO);
}

float feature_squash(double amount, double unit) {
  return amount > 0 && isfinite(unit) ? 1 - unit / (unit + amount) : 0;
}
