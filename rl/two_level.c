#include "rl/two_level.h"

#include "rl/action.h"

#include <string.h>

constexpr int MAX_SETS = (1 << RL_MAX_TARGETS) - 1;

typedef struct {
  float state[RL_MAX_TWO_LEVEL_INPUTS + RL_MAX_TARGETS];
  bool members[RL_MAX_TARGETS];
} SecondLevel;

static int get_set_count(int target_count) {
  return (1 << target_count) - 1;
}

static void fill_set_mask(const bool *allowed, int target_count, bool *sets) {
  int excluded = 0;
  for (int target = 0; allowed && target < target_count; target++) excluded |= !allowed[target] << target;
  for (int set = 0; set < get_set_count(target_count); set++) sets[set] = !((set + 1) & excluded);
}

static void build_second_level_input(RlShape actor, const float *state, int set, SecondLevel *second) {
  int input_count = actor.input_count - actor.output_count;
  memcpy(second->state, state, input_count * sizeof *state);
  for (int target = 0; target < actor.output_count; target++) {
    second->members[target] = (set + 1) >> target & 1;
    second->state[input_count + target] = second->members[target];
  }
}

bool rl_two_level_init(RlTwoLevel *agent, int input_count, int target_count, RlDqnConfig sets, RlPpoConfig shares,
                       const gsl_rng *rng) {
  *agent = (RlTwoLevel){0};
  if (input_count > RL_MAX_TWO_LEVEL_INPUTS || target_count < 1 || target_count > RL_MAX_TARGETS) return false;
  sets.shape.input_count = input_count;
  sets.shape.output_count = get_set_count(target_count);
  shares.shape.input_count = input_count + target_count;
  shares.shape.output_count = target_count;
  shares.kind = RL_ACTION_SHARES;
  agent->sets = rl_dqn_create(&sets, rng);
  agent->shares = rl_ppo_create(&shares, rng);
  if (agent->sets && agent->shares) return true;
  rl_two_level_release(agent);
  return false;
}

void rl_two_level_release(RlTwoLevel *agent) {
  rl_dqn_free(agent->sets);
  rl_ppo_free(agent->shares);
  *agent = (RlTwoLevel){0};
}

void rl_two_level_set_progress(RlTwoLevel *agent, float progress) {
  rl_dqn_set_progress(agent->sets, progress);
  rl_ppo_set_progress(agent->shares, progress);
}

void rl_two_level_select_shares(RlTwoLevel *agent, const RlDecision *decision, float *shares) {
  RlShape actor = rl_ppo_get_actor(agent->shares)->shape;
  bool sets[MAX_SETS];
  fill_set_mask(decision->allowed, actor.output_count, sets);
  RlDecision level = *decision;
  level.allowed = sets;
  SecondLevel second;
  build_second_level_input(actor, decision->state, rl_dqn_select_action(agent->sets, &level), &second);
  level.state = second.state;
  level.allowed = second.members;
  rl_ppo_select_continuous_action(agent->shares, &level, shares);
}

void rl_two_level_record_reward(RlTwoLevel *agent, int64_t id, float reward) {
  rl_ppo_record_reward(agent->shares, id, reward);
  rl_dqn_record_reward(agent->sets, id, reward);
}

static void build_greedy_second_level_input(RlNetwork *sets, RlShape actor, const float *state, const bool *allowed,
                                            SecondLevel *second) {
  bool allowed_sets[MAX_SETS];
  fill_set_mask(allowed, actor.output_count, allowed_sets);
  int set = rl_argmax(rl_network_forward(sets, state, 1), allowed_sets, sets->shape.output_count);
  build_second_level_input(actor, state, set, second);
}

void rl_two_level_truncate_trajectory(RlTwoLevel *agent, const RlDecision *final_decision) {
  SecondLevel second;
  build_greedy_second_level_input(rl_dqn_get_network(agent->sets), rl_ppo_get_actor(agent->shares)->shape,
                                  final_decision->state, final_decision->allowed, &second);
  bool sets[MAX_SETS];
  fill_set_mask(final_decision->allowed, rl_ppo_get_actor(agent->shares)->shape.output_count, sets);
  rl_dqn_end_trajectory(agent->sets, final_decision->trajectory_id, final_decision->state, sets);
  rl_ppo_end_trajectory(agent->shares, final_decision->trajectory_id, second.state);
}

void rl_two_level_end_episode(RlTwoLevel *agent) {
  rl_ppo_end_episode(agent->shares);
  rl_dqn_end_episode(agent->sets);
}

RlStatus rl_two_level_get_status(const RlTwoLevel *agent) {
  RlStatus status = rl_dqn_get_status(agent->sets);
  return status != RL_OK ? status : rl_ppo_get_status(agent->shares);
}

void rl_two_level_select_greedy_shares(RlNetwork *sets, RlNetwork *actor, const float *state, const bool *allowed,
                                       float *shares) {
  SecondLevel second;
  build_greedy_second_level_input(sets, actor->shape, state, allowed, &second);
  rl_softmax(rl_network_forward(actor, second.state, 1), second.members, actor->shape.output_count, shares);
}
