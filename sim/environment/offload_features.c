#include "sim/environment/offload_features.h"

#include <math.h>
#include <string.h>

#define NODE_FEATURES(tier)                                                                                            \
  tier "_usable", tier "_log_speed", tier "_energy", tier "_backlog", tier "_log_time", tier "_fit"
#define ROUTE_FEATURES(tier)                                                                                           \
  tier "_log_rate", tier "_latency", tier "_route_backlog", tier "_route_transfers", tier "_joint_fit"

constexpr int TASK_FEATURE_COUNT = 9;
constexpr int NODE_FEATURE_COUNT = 6;
constexpr int ROUTE_FEATURE_COUNT = 5;
static_assert(OFFLOAD_FEATURE_COUNT == TASK_FEATURE_COUNT + 3 * NODE_FEATURE_COUNT + 2 * ROUTE_FEATURE_COUNT);

const char *const offload_feature_names[] = {
    "log_size",
    "log_work",
    "log_result",
    "log_deadline",
    "has_deadline",
    "battery",
    "local_edge_margin",
    "local_cloud_margin",
    "all_tiers_margin",
    NODE_FEATURES("local"),
    NODE_FEATURES("edge"),
    ROUTE_FEATURES("edge"),
    NODE_FEATURES("cloud"),
    ROUTE_FEATURES("cloud"),
};

// The quantities that normalize the features of one task.
typedef struct {
  Sim *sim;
  const Task *task;
  const RewardContext *reward_context;
  double unit_s; // the time left to the deadline, or the slowest tier's delay where there is none
} FeatureScale;

static double get_max_share(const FeatureScale *scale, const TierCost *cost) {
  return cost->node == NO_NODE ? 0 : tier_cost_get_max_share(cost, scale->unit_s);
}

// In (-1, 1): positive if tiers that can finish `total_share` of the task meet the deadline, and steepest at 0.
static float encode_margin(float total_share) {
  return (total_share - 1) / (0.1F + fabsf(total_share - 1));
}

static void encode_node_features(const FeatureScale *scale, const TierCost *cost, float max_share, float *features) {
  double max_energy_j = scale->reward_context->scale.energy_j;
  double relative_time = tier_cost_get_finish_s(cost, 1) / scale->unit_s;
  *features++ = sim_is_usable(scale->sim, scale->task, cost->node);
  *features++ = feature_log(get_node_group(sim_get_scenario(scale->sim), cost->node)->speed_hz / 1e9);
  *features++ = max_energy_j > 0 ? fmin(4, (cost->energy_j + cost->return_energy_j) / max_energy_j) : 0;
  *features++ = feature_squash(cost->wait_s, scale->unit_s);
  *features++ = feature_log(relative_time < 0.02 ? 0.02 : relative_time < 50 ? relative_time : 50);
  *features = max_share;
}

static void encode_route_features(const FeatureScale *scale, const TierCost *cost, float joint_share, float *features) {
  Congestion congestion = sim_get_congestion(scale->sim, scale->task->job->source, cost->node);
  *features++ = cost->upload_s > 0 ? feature_log(scale->task->size_bits / cost->upload_s / 1e8) : 0;
  *features++ = feature_squash(cost->up_latency_s + cost->return_s, scale->unit_s);
  *features++ = feature_squash(congestion.backlog_s, 0.25);
  *features++ = feature_squash(congestion.transfer_count, 2);
  *features = joint_share;
}

static void encode_task_features(const FeatureScale *scale, const double *max_shares, const float *joint_shares,
                                 float *features) {
  const Task *task = scale->task;
  int32_t source = task->job->source;

  *features++ = feature_log(task->size_bits / 8e6);
  *features++ = feature_log(task->work_cycles / 1e9);
  *features++ = feature_log(task->result_bits / 8e5);
  *features++ = feature_log(scale->unit_s);
  *features++ = isfinite(scale->reward_context->remaining_time_s) != 0;
  *features++ = source == CONTROLLER ? 1 : sim_get_battery_fraction(scale->sim, source);
  *features++ = encode_margin(max_shares[TIER_LOCAL] + max_shares[TIER_EDGE]);
  *features++ = encode_margin(max_shares[TIER_LOCAL] + max_shares[TIER_CLOUD]);
  *features = encode_margin(max_shares[TIER_LOCAL] + joint_shares[TIER_EDGE] + joint_shares[TIER_CLOUD]);
}

void encode_offload_features(Sim *sim, const Task *task, const RewardContext *reward_context, EdgeScope scope,
                             OffloadView *view, float observation[OFFLOAD_FEATURE_COUNT]) {
  double unit_s =
      isfinite(reward_context->remaining_time_s) ? reward_context->remaining_time_s : reward_context->scale.delay_s;
  FeatureScale scale = {sim, task, reward_context, unit_s > 1e-9 ? fmin(unit_s, 1e9) : 1e-9};
  *view = (OffloadView){};
  memset(observation, 0, OFFLOAD_FEATURE_COUNT * sizeof *observation);
  find_tier_nodes(sim, task, scope, view->nodes);
  TierCost joint[TIER_COUNT];
  estimate_joint_and_single_costs(sim, task, view->nodes, joint, view->costs);
  float joint_shares[TIER_COUNT] = {0}, *features = observation + TASK_FEATURE_COUNT;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    view->allowed[tier] = view->nodes[tier] != NO_NODE;
    if (view->allowed[tier] && tier != TIER_LOCAL) {
      joint_shares[tier] = get_max_share(&scale, &joint[tier]);
      encode_route_features(&scale, &view->costs[tier], joint_shares[tier], features + NODE_FEATURE_COUNT);
    }
    view->max_shares[tier] = get_max_share(&scale, &view->costs[tier]);
    if (view->allowed[tier]) encode_node_features(&scale, &view->costs[tier], view->max_shares[tier], features);
    features += NODE_FEATURE_COUNT + (tier == TIER_LOCAL ? 0 : ROUTE_FEATURE_COUNT);
  }
  encode_task_features(&scale, view->max_shares, joint_shares, observation);
}
