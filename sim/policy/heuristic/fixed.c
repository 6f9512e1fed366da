// local, edge, cloud and split: the same tiers and shares for every task.
#include "sim/estimate/requirements.h"
#include "sim/policy/heuristic/policies.h"
#include "sim/policy/heuristic/speed.h"

#include <math.h>

typedef struct {
  double shares[TIER_COUNT];
  EdgeScope edge_scope;
  SpeedRule speed;
} Settings;

static const Key speed_keys[] = {SPEED_KEY(Settings, "highest"), {0}};
static const Key scope_keys[] = {EDGE_SCOPE_KEY(Settings), {0}};

#define SHARE_KEY(tier_name, tier, location)                                                                           \
  {.name = tier_name,                                                                                                  \
   .type = KEY_NUMBER,                                                                                                 \
   .offset = offsetof(Settings, shares[tier]),                                                                         \
   .default_value = "0",                                                                                               \
   .maximum = 1,                                                                                                       \
   .help = "The share of each task that runs " location}

static const Key share_keys[] = {SHARE_KEY("local", TIER_LOCAL, "on its device"),
                                 SHARE_KEY("edge", TIER_EDGE, "on an edge server"),
                                 SHARE_KEY("cloud", TIER_CLOUD, "in the cloud"),
                                 {0}};

// If a pin excludes `tier`, the task goes to its earliest-finish node.
static void assign_to_tier(Policy *policy, const Decision *decision, Tier tier) {
  if (decision->kind != DECIDE_TASK) return;
  const Settings *settings = policy->spec->settings;
  Task *task = decision->task;
  int32_t node = find_tier_node(policy->sim, task, tier, settings->edge_scope);
  if (node == NO_NODE) node = find_earliest_finish_node(policy->sim, task);
  if (settings->speed == SPEED_HIGHEST) {
    sim_assign_whole(policy->sim, task, node);
    return;
  }
  double shares[TIER_COUNT] = {0};
  shares[get_node_tier(policy->scenario, node)] = 1;
  assign_tier_shares(policy, task, (int32_t[]){node, node, node}, shares, settings->speed);
}

#define WHOLE_TASK_POLICY(label, tier, description, ...)                                                               \
  static void check_##label(const Scenario *scenario, const PolicySpec *spec) {                                        \
    require_tier(scenario, spec, tier);                                                                                \
  }                                                                                                                    \
  static void decide_##label(Policy *policy, const Decision *decision) {                                               \
    assign_to_tier(policy, decision, tier);                                                                            \
  }                                                                                                                    \
  const PolicyKind label##_policy = {                                                                                  \
      .schema = {.name = #label, .help = description, .keys = {__VA_ARGS__}, .settings_size = sizeof(Settings)},       \
      .check = check_##label,                                                                                          \
      .decide = decide_##label}

WHOLE_TASK_POLICY(local, TIER_LOCAL, "Every task whole on its own device", speed_keys);
WHOLE_TASK_POLICY(edge, TIER_EDGE, "Every task whole on an edge server", scope_keys, speed_keys);
WHOLE_TASK_POLICY(cloud, TIER_CLOUD, "Every task whole in the cloud", speed_keys);

static void check_split(const Scenario *scenario, const PolicySpec *spec) {
  const double *shares = ((const Settings *)spec->settings)->shares;
  double total = shares[TIER_LOCAL] + shares[TIER_EDGE] + shares[TIER_CLOUD];
  if (fabs(total - 1) > 1e-6)
    raise_input_error(spec->location,
                      "the shares of '%s' sum to %g; make them sum to 1, as in {name: split, local: 0.4, edge: 0.6}",
                      spec->label, total);
  require_single_tasks(scenario, spec);
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (shares[tier] > 0) require_tier(scenario, spec, tier);
}

// The share of a tier that cannot be used goes to the others, in proportion.
static void decide_split(Policy *policy, const Decision *decision) {
  if (decision->kind != DECIDE_TASK) return;
  const Settings *settings = policy->spec->settings;
  int32_t nodes[TIER_COUNT];
  double shares[TIER_COUNT], total = 0;
  find_tier_nodes(policy->sim, decision->task, settings->edge_scope, nodes);
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    shares[tier] = nodes[tier] == NO_NODE ? 0 : settings->shares[tier];
    total += shares[tier];
  }
  if (total == 0) {
    sim_assign_whole(policy->sim, decision->task, find_earliest_finish_node(policy->sim, decision->task));
    return;
  }
  for (Tier tier = 0; tier < TIER_COUNT; tier++) shares[tier] /= total;
  assign_tier_shares(policy, decision->task, nodes, shares, settings->speed);
}

const PolicyKind split_policy = {
    .schema = {.name = "split",
               .help = "Every task in fixed shares over its device, the edge and the cloud",
               .keys = {share_keys, scope_keys, speed_keys},
               .settings_size = sizeof(Settings)},
    .check = check_split,
    .decide = decide_split};
