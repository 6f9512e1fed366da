// The learners and networks of an offloading policy.
#pragma once

#include "sim/environment/offload_environment.h"
#include "sim/policy/learned/residual_agent.h"

typedef enum { AGENT_HIERARCHICAL, AGENT_STATIC, AGENT_SELECT } OffloadAgentKind;

typedef struct {
  OffloadAgentKind kind;
  Policy *policy;
  const OffloadSettings *settings; // resolved
  Random random;
  Weights weights;
  ResidualAgent *residual; // null in an agent that acts on observations
  RlNetwork *const *sets, *const *actor, *const *order;
  const char *feature_names[MAX_OFFLOAD_OBSERVATION_SIZE + TIER_COUNT];

  // The learners. All are null in an agent loaded from a file.
  RlTwoLevel *two_level; // of AGENT_HIERARCHICAL
  RlPpo *one_level;      // of the other kinds
  RlPpo *order_learner;  // with ORDER_LEARNED
  RlTwoLevel two_level_storage;
} OffloadAgent;

// `shape` is that of the policy's OffloadEnvironment, or null for a residual agent. `queues` may be null.
OffloadAgent *offload_agent_create(Policy *policy, const OffloadSettings *settings, OffloadAgentKind kind,
                                   const mecsim_game_shape *shape, const StationQueues *queues, float discount);

// These explore and learn if `policy->learning`. The choice of a task and of its shares have one id and one reward.
void offload_agent_choose_shares(OffloadAgent *agent, const RlDecision *decision, double shares[TIER_COUNT]);
int offload_agent_choose_task(OffloadAgent *agent, const RlDecision *decision);

// For learning episodes only.
void offload_agent_begin_episode(OffloadAgent *agent);
void offload_agent_add_reward(OffloadAgent *agent, int64_t id, float reward);
// These end the trajectory of `final_decision`, whose state is then bootstrapped from: that of the shares, or of the
// order of tasks.
void offload_agent_truncate_shares(OffloadAgent *agent, const RlDecision *final_decision);
void offload_agent_truncate_order(OffloadAgent *agent, const RlDecision *final_decision);
void offload_agent_end_episode(OffloadAgent *agent);

// As get_learner_warning.
const char *offload_agent_get_warning(const OffloadAgent *agent);
