// Choosing among a node's speed levels.
#pragma once

#include "sim/policy/policy.h"

typedef enum { SPEED_HIGHEST, SPEED_LOWEST, SPEED_DEADLINE } SpeedRule;

#define SPEED_KEY(Settings, default_rule)                                                                              \
  {.name = "speed",                                                                                                    \
   .type = KEY_CHOICE,                                                                                                 \
   .offset = offsetof(Settings, speed),                                                                                \
   .default_value = default_rule,                                                                                      \
   .choices = (const char *const[]){"highest", "lowest", "deadline", nullptr},                                         \
   .help = "With speed_levels or min_speed; `deadline` takes the best speed that is forecast to be on time"}

// The speed with the highest reward among those at which `share` of the task is on time; full speed if there is none.
// `cost` assumes the task's default speed.
double choose_deadline_speed_hz(const Scenario *scenario, const Task *task, TierCost cost, double share,
                                const RewardContext *reward_context);

// Assigns the positive `shares` to `nodes`, each at the speed level that `rule` selects. Under SPEED_DEADLINE, the
// tasks of a DAG run at full speed.
void assign_tier_shares(Policy *policy, Task *task, const int32_t nodes[TIER_COUNT], const double shares[TIER_COUNT],
                        SpeedRule rule);
