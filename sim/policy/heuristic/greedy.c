// greedy: maximizes the estimated reward of each task, ignoring later tasks.
#include "sim/estimate/charges.h"
#include "sim/policy/heuristic/policies.h"
#include "sim/policy/heuristic/speed.h"

#include <math.h>

typedef struct {
  EdgeScope edge_scope;
  SpeedRule speed;
} Settings;

static const Key keys[] = {EDGE_SCOPE_KEY(Settings), SPEED_KEY(Settings, "deadline"), {0}};

// Up to this many combinations of speed levels are all tried. Beyond it, one tier's speed changes at a time.
constexpr int MAX_LEVEL_COMBINATIONS = 64;
constexpr int MAX_SPEED_PASSES = 3;
// A range of speeds is sampled at this many geometric steps, and the step around the best sample is then halved.
constexpr int RANGE_STEP_COUNT = 6;
constexpr int RANGE_REFINEMENT_COUNT = 8;

// What queue limits would do to a split, from the best case to the worst. A split that is probably admitted counts
// only if it is on time, and it is preferred only to splits that are late.
typedef enum { FORECAST_ON_TIME, FORECAST_PROBABLY_ON_TIME, FORECAST_LATE, FORECAST_DROPPED } AdmissionClass;

typedef struct {
  Split split;
  double speeds_hz[TIER_COUNT]; // 0 for the task's default
  AdmissionClass admission;
} Choice;

static constexpr Choice NO_CHOICE = {.split = {.reward = -INFINITY, .delay_s = INFINITY},
                                     .admission = FORECAST_DROPPED};

// The search over the splits that use exactly the remote tiers of `remote_set`.
typedef struct {
  const Scenario *scenario;
  const Task *task;
  RewardContext reward_context;
  AdmissionForecast admissions[TIER_COUNT];
  bool has_full_queue;
  unsigned remote_set;
  TierCost costs[TIER_COUNT]; // at the default speeds
  Choice best;
} ChoiceSearch;

static bool is_better_choice(const ChoiceSearch *search, const Choice *choice, const Choice *other) {
  if (search->has_full_queue && choice->admission != other->admission) return choice->admission < other->admission;
  return split_is_better(&choice->split, &other->split);
}

static AdmissionClass classify_admission(const ChoiceSearch *search, const Split *split) {
  bool is_certain = true, is_likely = true;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (split->shares[tier] <= 0) continue;
    double arrival_s = search->costs[tier].up_latency_s + split->shares[tier] * search->costs[tier].upload_s;
    is_certain &= arrival_s >= search->admissions[tier].certain_s;
    is_likely &= arrival_s >= search->admissions[tier].likely_s;
  }
  if (!is_within_deadline(&search->reward_context, split->delay_s))
    return is_certain ? FORECAST_LATE : FORECAST_DROPPED;
  return is_certain ? FORECAST_ON_TIME : is_likely ? FORECAST_PROBABLY_ON_TIME : FORECAST_DROPPED;
}

static void offer_split(ChoiceSearch *search, const Split *split, const double speeds_hz[TIER_COUNT],
                        bool must_be_on_time) {
  if (split->reward == -INFINITY || (must_be_on_time && !is_within_deadline(&search->reward_context, split->delay_s)))
    return;
  Choice choice = {*split, {speeds_hz[TIER_LOCAL], speeds_hz[TIER_EDGE], speeds_hz[TIER_CLOUD]}, FORECAST_ON_TIME};
  if (search->has_full_queue) choice.admission = classify_admission(search, split);
  if (is_better_choice(search, &choice, &search->best)) search->best = choice;
}

static void scale_costs(const ChoiceSearch *search, const double speeds_hz[TIER_COUNT], TierCost costs[TIER_COUNT]) {
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    TierCost *cost = &costs[tier];
    *cost = search->costs[tier];
    if (speeds_hz[tier] == 0) continue;
    double default_hz = task_get_default_speed_hz(search->scenario, search->task, cost->node);
    cost->compute_s *= default_hz / speeds_hz[tier];
    cost->energy_j += estimate_compute_energy_j(search->scenario, search->task, cost->node, speeds_hz[tier]) -
                      estimate_compute_energy_j(search->scenario, search->task, cost->node, default_hz);
    if (!search->scenario->objective.weighs_charges) continue;
    cost->charges = add_charges(cost->charges, 1,
                                estimate_compute_charges(search->scenario, search->task, cost->node, speeds_hz[tier]));
    cost->charges = add_charges(cost->charges, -1,
                                estimate_compute_charges(search->scenario, search->task, cost->node, default_hz));
  }
}

// The local part uses no link, so one estimate covers a set of remote tiers both with and without it.
static void evaluate_speeds(ChoiceSearch *search, const double speeds_hz[TIER_COUNT], bool must_be_on_time) {
  TierCost costs[TIER_COUNT];
  scale_costs(search, speeds_hz, costs);
  for (unsigned set = search->remote_set ? search->remote_set : 1; set <= (search->remote_set | 1); set++) {
    Split split = split_find_best(costs, set, &search->reward_context);
    offer_split(search, &split, speeds_hz, must_be_on_time);
  }
}

// Null unless the search uses the tier, and its node has several speeds.
static const NodeGroup *get_variable_group(const ChoiceSearch *search, Tier tier) {
  if (search->costs[tier].node == NO_NODE) return nullptr;
  const NodeGroup *group = get_node_group(search->scenario, search->costs[tier].node);
  return group->speed_level_count > 1 ? group : nullptr;
}

// Tries every level of the tiers from `tier` on.
static void evaluate_level_combinations(ChoiceSearch *search, double speeds_hz[TIER_COUNT], Tier tier) {
  while (tier < TIER_COUNT && !get_variable_group(search, tier)) tier++;
  if (tier == TIER_COUNT) {
    evaluate_speeds(search, speeds_hz, true);
    return;
  }
  const NodeGroup *group = get_variable_group(search, tier);
  for (int32_t level = group->speed_level_count - 1; level >= 0; level--) {
    speeds_hz[tier] = group->speed_levels_hz[level];
    evaluate_level_combinations(search, speeds_hz, tier + 1);
  }
}

static void evaluate_tier_speed(ChoiceSearch *search, Tier tier, double speed_hz) {
  Choice start = search->best;
  start.speeds_hz[tier] = round_up_speed_hz(get_variable_group(search, tier), speed_hz);
  evaluate_speeds(search, start.speeds_hz, true);
}

static void improve_tier_speed(ChoiceSearch *search, Tier tier) {
  const NodeGroup *group = get_variable_group(search, tier);
  for (int32_t level = group->speed_level_count - 1; level >= 0; level--)
    evaluate_tier_speed(search, tier, group->speed_levels_hz[level]);
  if (group->min_speed_hz == 0) return;
  double ratio = pow(group->speed_hz / group->min_speed_hz, 1.0 / RANGE_STEP_COUNT);
  for (int step = 1; step < RANGE_STEP_COUNT; step++)
    evaluate_tier_speed(search, tier, group->speed_hz / pow(ratio, step));
  for (int i = 0; i < RANGE_REFINEMENT_COUNT; i++) {
    double center_hz = search->best.speeds_hz[tier];
    ratio = sqrt(ratio);
    evaluate_tier_speed(search, tier, center_hz * ratio);
    evaluate_tier_speed(search, tier, center_hz / ratio);
  }
}

// Keeps the best shares, and gives each part the speed that is exactly optimal for it alone.
static void fit_speeds_to_shares(ChoiceSearch *search) {
  Choice choice = search->best;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (choice.split.shares[tier] > 0 && get_variable_group(search, tier))
      choice.speeds_hz[tier] = choose_deadline_speed_hz(search->scenario, search->task, search->costs[tier],
                                                        choice.split.shares[tier], &search->reward_context);
  TierCost costs[TIER_COUNT];
  scale_costs(search, choice.speeds_hz, costs);
  Split split = split_evaluate(costs, choice.split.shares, &search->reward_context);
  offer_split(search, &split, choice.speeds_hz, true);
}

// Lower speeds are tried only for splits that are on time, so a task that must be late runs at full speed.
static void search_speeds_and_shares(ChoiceSearch *search, SpeedRule rule) {
  double speeds_hz[TIER_COUNT] = {}, combination_count = 1;
  int variable_count = 0;
  bool has_range = false;
  for (Tier tier = 0; tier < TIER_COUNT && rule != SPEED_HIGHEST; tier++) {
    const NodeGroup *group = get_variable_group(search, tier);
    if (!group) continue;
    speeds_hz[tier] = rule == SPEED_LOWEST ? group->speed_levels_hz[0] : group->speed_hz;
    combination_count *= group->speed_level_count;
    has_range |= group->min_speed_hz > 0;
    variable_count++;
  }
  evaluate_speeds(search, speeds_hz, false);
  if (rule != SPEED_DEADLINE || !variable_count) return;
  if (!has_range && combination_count <= MAX_LEVEL_COMBINATIONS) {
    evaluate_level_combinations(search, speeds_hz, 0);
    return;
  }
  if (search->best.split.reward == -INFINITY) return;
  fit_speeds_to_shares(search);
  for (int pass = 0; pass < (variable_count > 1 ? MAX_SPEED_PASSES : 1); pass++) {
    double previous_reward = search->best.split.reward;
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
      if (get_variable_group(search, tier)) improve_tier_speed(search, tier);
    fit_speeds_to_shares(search);
    if (search->best.split.reward <= previous_reward) return;
  }
}

static Choice find_best_choice(Policy *policy, const Task *task, const int32_t nodes[TIER_COUNT], SpeedRule rule) {
  ChoiceSearch search = {.scenario = policy->scenario,
                         .task = task,
                         .reward_context = reward_get_context(policy->reward_calculator, policy->sim, task->job)};
  RewardContext *context = &search.reward_context;
  context->prefers_speed = context->scale.energy_j == 0 || context->objective->energy == 0;
  unsigned available_set = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (nodes[tier] == NO_NODE) continue;
    available_set |= 1U << tier;
    search.admissions[tier] = sim_forecast_admission(policy->sim, task, nodes[tier]);
    search.has_full_queue |= search.admissions[tier].certain_s > 0;
  }
  Choice best = NO_CHOICE;
  for (search.remote_set = 0; search.remote_set < TIER_SET_COUNT; search.remote_set += 2) {
    if (search.remote_set & ~available_set) continue;
    estimate_tier_costs(policy->sim, task, nodes, search.remote_set | 1, search.costs);
    search.best = NO_CHOICE;
    search_speeds_and_shares(&search, rule);
    if (is_better_choice(&search, &search.best, &best)) best = search.best;
  }
  return best;
}

static void decide_greedy(Policy *policy, const Decision *decision) {
  if (decision->kind != DECIDE_TASK) return;
  const Settings *settings = policy->spec->settings;
  Task *task = decision->task;
  bool is_divisible = !task->request || !task->request->output_tokens;
  if (task->job->task_count == 1 && is_divisible) {
    int32_t nodes[TIER_COUNT];
    find_tier_nodes(policy->sim, task, settings->edge_scope, nodes);
    Choice choice = find_best_choice(policy, task, nodes, settings->speed);
    if (choice.split.reward > -INFINITY) {
      Placement placements[TIER_COUNT];
      for (Tier tier = 0; tier < TIER_COUNT; tier++)
        placements[tier] = (Placement){nodes[tier], choice.split.shares[tier], {.speed_hz = choice.speeds_hz[tier]}};
      sim_assign(policy->sim, task, placements, TIER_COUNT);
      return;
    }
  }
  sim_assign_whole(policy->sim, task, find_earliest_finish_node(policy->sim, task));
}

const PolicyKind greedy_policy = {
    .schema = {.name = "greedy",
               .help = "The split with the best forecast reward; on a DAG, the node with the earliest forecast finish",
               .keys = {keys},
               .settings_size = sizeof(Settings)},
    .decide = decide_greedy};
