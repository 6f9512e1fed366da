#include "sim/policy/learned/action_collapse.h"

#include <math.h>
#include <string.h>

constexpr double MAX_SAME_ACTION_DISTANCE = 0.05; // L1 norm
constexpr double MIN_SAME_ACTION_FRACTION = 0.99;
// One action is acceptable up to this mean regret.
constexpr double MAX_NODE_REGRET = 0.25;
constexpr double MAX_SHARE_REGRET = 0.05;

void action_collapse_begin_episode(ActionCollapseStats *stats, const Policy *policy) {
  if (policy->episode_seed.phase == PHASE_VALIDATION && policy->episode_seed.episode == 0)
    *stats = (ActionCollapseStats){};
}

static void record_action(ActionCollapseStats *stats, const double action[TIER_COUNT], double regret) {
  if (!stats->decision_count++) memcpy(stats->first_action, action, sizeof stats->first_action);
  double distance = 0;
  for (int i = 0; i < TIER_COUNT; i++) distance += fabs(action[i] - stats->first_action[i]);
  stats->same_action_count += distance < MAX_SAME_ACTION_DISTANCE;
  if (isfinite(regret)) stats->regret += regret;
}

void action_collapse_record_node(ActionCollapseStats *stats, const Scenario *scenario, int32_t node, bool is_wasteful) {
  stats->has_node_actions = true;
  record_action(stats, (double[TIER_COUNT]){node < scenario->server_count ? node : scenario->server_count},
                is_wasteful);
}

void action_collapse_record_shares(ActionCollapseStats *stats, const double shares[TIER_COUNT], double regret) {
  record_action(stats, shares, regret);
}

static const char *format_first_action(const ActionCollapseStats *stats, const Policy *policy) {
  const double *action = stats->first_action;
  if (!stats->has_node_actions)
    return arena_printf(policy->arena, "local %.2f, edge %.2f, cloud %.2f", action[TIER_LOCAL], action[TIER_EDGE],
                        action[TIER_CLOUD]);
  if (*action >= policy->scenario->server_count) return "the device";
  return arena_copy_string(policy->arena, format_node_name(policy->scenario, (int32_t)*action).text);
}

const char *action_collapse_get_warning(const ActionCollapseStats *stats, const Policy *policy) {
  double count = (double)stats->decision_count;
  double max_regret = stats->has_node_actions ? MAX_NODE_REGRET : MAX_SHARE_REGRET;
  if ((double)stats->same_action_count < MIN_SAME_ACTION_FRACTION * count || stats->regret <= max_regret * count)
    return nullptr;
  return arena_printf(policy->arena,
                      "it has collapsed to one action (%s), although others are estimated to be better; try more "
                      "`train_episodes` or a lower `learning_rate`",
                      format_first_action(stats, policy));
}
