#include "sim/policy/learned/offload_agent.h"

#include "rl/action.h"

#include <string.h>

// The order decides which tasks are served, so the last task of a queue counts nearly as much as its first.
constexpr float ORDER_DISCOUNT = 0.98F;

static void release_learners(void *handle) {
  OffloadAgent *agent = handle;
  if (agent->two_level) rl_two_level_release(agent->two_level);
  rl_ppo_free(agent->one_level);
  rl_ppo_free(agent->order_learner);
}

static RlPpo *create_ppo(OffloadAgent *agent, RlPpoConfig config, int inputs, int outputs) {
  config.shape.input_count = inputs;
  config.shape.output_count = outputs;
  RlPpo *ppo = rl_ppo_create(&config, &agent->random.gsl);
  if (!ppo) raise_runtime_error("out of memory");
  return ppo;
}

static void prepare_training(OffloadAgent *agent) {
  Policy *policy = agent->policy;
  EpisodeSeed episode_seed = {
      .seed = policy->scenario->seed, .replication = policy->replication, .phase = PHASE_TRAINING};
  random_seed(&agent->random, derive_stream_seed(episode_seed, STREAM_LEARNER, 0));
  arena_register_cleanup(policy->arena, agent, release_learners);
}

static void create_share_learners(OffloadAgent *agent, int inputs, float discount) {
  const OffloadSettings *settings = agent->settings;
  RlActionKind action = agent->kind == AGENT_SELECT ? RL_ACTION_DISCRETE : RL_ACTION_SHARES;
  RlPpoConfig config = offload_get_ppo_config(settings, action, discount);
  if (agent->kind != AGENT_HIERARCHICAL) {
    agent->one_level = create_ppo(agent, config, inputs, TIER_COUNT);
    return;
  }
  agent->two_level = &agent->two_level_storage;
  if (!rl_two_level_init(agent->two_level, inputs, TIER_COUNT, offload_get_dqn_config(settings, discount), config,
                         &agent->random.gsl))
    raise_runtime_error("out of memory");
}

static void create_order_learner(OffloadAgent *agent) {
  const OffloadSettings *settings = agent->settings;
  RlPpoConfig config = offload_get_ppo_config(settings, RL_ACTION_CANDIDATE, ORDER_DISCOUNT);
  // It has few inputs, and runs once for each waiting task.
  if (!agent->residual) config.shape.width = (config.shape.width + 1) / 2;
  config.candidate_input_count = QUEUED_TASK_FEATURE_COUNT;
  agent->order_learner = create_ppo(agent, config, QUEUE_FEATURE_COUNT, 1);
}

static RlNetwork *get_actor(RlPpo *ppo) {
  return ppo ? rl_ppo_get_actor(ppo) : nullptr;
}

// Returns the new feature count.
static int append_feature_names(OffloadAgent *agent, int offset, const char *const *names, int count) {
  memcpy(agent->feature_names + offset, names, count * sizeof *names);
  return offset + count;
}

static void add_share_networks(OffloadAgent *agent, const mecsim_game_shape *shape, float discount) {
  const OffloadSettings *settings = agent->settings;
  OffloadAgentKind kind = agent->kind;
  int inputs = append_feature_names(agent, 0, shape->features, shape->observation_size);
  if (!settings->training.agent) create_share_learners(agent, inputs, discount);
  Weights *weights = &agent->weights;
  if (kind == AGENT_HIERARCHICAL) {
    RlNetwork *sets = agent->two_level ? rl_dqn_get_network(agent->two_level->sets) : nullptr;
    agent->sets =
        weights_add_network(weights, (RlNamedNetwork){"sets", agent->feature_names, inputs, TIER_SET_COUNT, sets});
    const char *const members[TIER_COUNT] = {"set_has_local", "set_has_edge", "set_has_cloud"};
    inputs = append_feature_names(agent, inputs, members, TIER_COUNT);
  }
  agent->actor = weights_add_network(
      weights, (RlNamedNetwork){kind == AGENT_SELECT ? "tier" : "shares", agent->feature_names, inputs, TIER_COUNT,
                                get_actor(agent->two_level ? agent->two_level->shares : agent->one_level)});
}

OffloadAgent *offload_agent_create(Policy *policy, const OffloadSettings *settings, OffloadAgentKind kind,
                                   const mecsim_game_shape *shape, const StationQueues *queues, float discount) {
  static const SplitSpace spaces[] = {
      [AGENT_HIERARCHICAL] = SPLITS_ANY, [AGENT_STATIC] = SPLITS_ALL_TIERS, [AGENT_SELECT] = SPLITS_ONE_TIER};
  OffloadAgent *agent = NEW(policy->arena, OffloadAgent, 1);
  *agent = (OffloadAgent){.kind = kind, .policy = policy, .settings = settings};
  bool trains = !settings->training.agent;
  if (trains) prepare_training(agent);
  if (shape)
    add_share_networks(agent, shape, discount);
  else
    agent->residual = residual_agent_create(policy, settings, spaces[kind], queues, discount,
                                            trains ? &agent->random : nullptr, &agent->weights);
  if (settings->order != ORDER_LEARNED) return agent;
  if (trains) create_order_learner(agent);
  agent->order = weights_add_network(&agent->weights,
                                     (RlNamedNetwork){"order", queued_task_feature_names, QUEUED_TASK_FEATURE_COUNT, 1,
                                                      get_actor(agent->order_learner)});
  return agent;
}

static void sample_shares(OffloadAgent *agent, const RlDecision *decision, float shares[TIER_COUNT]) {
  switch (agent->kind) {
  case AGENT_HIERARCHICAL: rl_two_level_select_shares(agent->two_level, decision, shares); break;
  case AGENT_STATIC: rl_ppo_select_continuous_action(agent->one_level, decision, shares); break;
  case AGENT_SELECT: shares[rl_ppo_select_discrete_action(agent->one_level, decision)] = 1; break;
  }
}

static void infer_shares(OffloadAgent *agent, const RlDecision *decision, float shares[TIER_COUNT]) {
  if (agent->kind == AGENT_HIERARCHICAL) {
    rl_two_level_select_greedy_shares(*agent->sets, *agent->actor, decision->state, decision->allowed, shares);
    return;
  }
  const float *logits = rl_network_forward(*agent->actor, decision->state, 1);
  if (agent->kind == AGENT_STATIC)
    rl_softmax(logits, decision->allowed, TIER_COUNT, shares);
  else
    shares[rl_argmax(logits, decision->allowed, TIER_COUNT)] = 1;
}

void offload_agent_choose_shares(OffloadAgent *agent, const RlDecision *decision, double shares[TIER_COUNT]) {
  float raw_shares[TIER_COUNT] = {0};
  (agent->policy->learning ? sample_shares : infer_shares)(agent, decision, raw_shares);
  double sum = (double)raw_shares[TIER_LOCAL] + raw_shares[TIER_EDGE] + raw_shares[TIER_CLOUD];
  for (Tier tier = 0; tier < TIER_COUNT; tier++) shares[tier] = raw_shares[tier] / sum;
}

int offload_agent_choose_task(OffloadAgent *agent, const RlDecision *decision) {
  if (!agent->policy->learning) {
    const float *scores = rl_network_forward(*agent->order, decision->candidates, decision->candidate_count);
    if (!scores) raise_runtime_error("out of memory");
    return rl_argmax(scores, nullptr, decision->candidate_count);
  }
  int index = rl_ppo_select_discrete_action(agent->order_learner, decision);
  if (decision->candidate_count == 1) rl_ppo_end_trajectory(agent->order_learner, decision->trajectory_id, nullptr);
  return index;
}

void offload_agent_begin_episode(OffloadAgent *agent) {
  float progress = agent->policy->progress;
  if (agent->two_level) rl_two_level_set_progress(agent->two_level, progress);
  if (agent->one_level) rl_ppo_set_progress(agent->one_level, progress);
  if (agent->order_learner) rl_ppo_set_progress(agent->order_learner, progress);
}

void offload_agent_add_reward(OffloadAgent *agent, int64_t id, float reward) {
  if (agent->two_level) rl_two_level_record_reward(agent->two_level, id, reward);
  if (agent->one_level) rl_ppo_record_reward(agent->one_level, id, reward);
  if (agent->order_learner) rl_ppo_record_reward(agent->order_learner, id, reward);
}

void offload_agent_truncate_shares(OffloadAgent *agent, const RlDecision *final_decision) {
  if (agent->two_level) rl_two_level_truncate_trajectory(agent->two_level, final_decision);
  if (agent->one_level) rl_ppo_end_trajectory(agent->one_level, final_decision->trajectory_id, final_decision->state);
}

void offload_agent_truncate_order(OffloadAgent *agent, const RlDecision *final_decision) {
  if (agent->order_learner)
    rl_ppo_end_trajectory(agent->order_learner, final_decision->trajectory_id, final_decision->state);
}

void offload_agent_end_episode(OffloadAgent *agent) {
  if (agent->residual) residual_agent_end_episode(agent->residual);
  if (agent->two_level) rl_two_level_end_episode(agent->two_level);
  if (agent->one_level) rl_ppo_end_episode(agent->one_level);
  if (agent->order_learner) rl_ppo_end_episode(agent->order_learner);
  offload_agent_get_warning(agent); // raises if a learner ran out of memory
}

const char *offload_agent_get_warning(const OffloadAgent *agent) {
  const char *warning = agent->residual ? residual_agent_get_warning(agent->residual) : nullptr;
  if (agent->two_level) warning = get_learner_warning(rl_two_level_get_status(agent->two_level));
  if (agent->one_level) warning = get_learner_warning(rl_ppo_get_status(agent->one_level));
  if (!warning && agent->order_learner) warning = get_learner_warning(rl_ppo_get_status(agent->order_learner));
  return warning;
}
