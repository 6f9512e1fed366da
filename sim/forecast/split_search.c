#include "sim/forecast/split_search.h"

#include "sim/core/min_max.h"

#include <math.h>
#include <string.h>

// Sets whose score is this far below the best, in units of the largest weight, are not refined.
constexpr double REFINEMENT_MARGIN = 0.25;
// An upload that is alone may take priority if a typical task needs the radio for this fraction of its deadline.
constexpr double MIN_PRIORITY_DEMAND = 0.05;
constexpr double MIN_SHARE = 1e-3;
// In SPLITS_ALL_TIERS, the share of a tier outside the set. Such a part still waits for its node and returns a result.
constexpr double MIN_POSITIVE_SHARE = 1e-9;

constexpr int MAX_BALANCING_STEPS = 3;
// The pattern search halves its step from the first to the last, and repeats a successful move this often.
constexpr double FIRST_STEP = 1.0 / 8;
constexpr double LAST_STEP = 1.0 / 32;
constexpr int MAX_REPEATED_MOVES = 8;
constexpr unsigned LOCAL_SET = 1U << TIER_LOCAL;
constexpr unsigned REMOTE_SET = 1U << TIER_EDGE | 1U << TIER_CLOUD;

double split_get_typical_time_s(const SplitProblem *problem) {
  return max_double(problem->cell->mean_demand.radio_s, problem->cell->mean_demand.edge_s);
}

SplitScoring split_get_marginal_cost_scoring(const SplitProblem *problem, double price, double risk) {
  double typical_s = split_get_typical_time_s(problem);
  double price_per_s = typical_s > 0 ? price * get_reward_unit(problem->reward_context.objective) / typical_s : 0;
  return (SplitScoring){
      .risk = risk, .radio_price_per_s = price_per_s, .server_price_per_s = price_per_s, .counts_earlier_tasks = true};
}

double split_get_max_local_share(const SplitProblem *problem, double speed_hz) {
  TierCost cost = problem->costs[TIER_LOCAL];
  cost.compute_s *= problem->default_speeds_hz[TIER_LOCAL] / speed_hz;
  return tier_cost_get_max_share(&cost, problem->reward_context.remaining_time_s);
}

static const ForecastTask *get_own_task(const SplitProblem *problem) {
  return &problem->tasks[problem->earlier_task_count];
}

static bool has_deadline_term(const SplitProblem *problem) {
  return get_own_task(problem)->remaining_time_s < INFINITY && get_own_task(problem)->deadline_weight > 0;
}

static SplitCandidate create_candidate(const SplitSearch *search, const SplitAction *action) {
  SplitCandidate candidate = {.action = *action, .score = -INFINITY};
  for (Tier tier = 0; tier < TIER_COUNT && search->space == SPLITS_ALL_TIERS && search->problem->is_divisible; tier++)
    if (search->problem->tier_set >> tier & 1)
      candidate.action.shares[tier] = max_double(action->shares[tier], MIN_POSITIVE_SHARE);
  candidate.usage = split_get_usage(search->problem, &candidate.action);
  candidate.charge = search->scoring.radio_price_per_s * candidate.usage.radio_s +
                     search->scoring.server_price_per_s * candidate.usage.server_s +
                     search->scoring.local_price_per_s * candidate.usage.compute_s[TIER_LOCAL];
  return candidate;
}

static void compute_score(SplitSearch *search, SplitCandidate *candidate) {
  SplitProblem *problem = search->problem;
  const SplitForecast *forecast = &search->forecast;
  split_forecast(problem, &candidate->action, &candidate->usage, search->scoring.risk, &search->forecast);
  const TaskForecast *own = &forecast->tasks[problem->earlier_task_count];
  double gain =
      search->scoring.counts_earlier_tasks ? forecast->total_value - search->baseline.total_value : own->value;
  // Among equal rewards the earliest finish wins.
  double tie_breaker = 1e-9 * own->finish_s / (own->finish_s + problem->cell->mean_demand.scale_s + 1e-300);
  candidate->score = gain - candidate->usage.energy_cost - candidate->charge -
                     tie_breaker * get_reward_unit(problem->reward_context.objective);
}

SplitCandidate split_search_evaluate(SplitSearch *search, const SplitAction *action) {
  SplitCandidate candidate = create_candidate(search, action);
  compute_score(search, &candidate);
  return candidate;
}

// The score if no other upload were in progress, and the task were certain to meet a deadline that it can meet.
static double get_score_bound(const SplitSearch *search, const SplitCandidate *candidate) {
  const SplitProblem *problem = search->problem;
  const ForecastTask *task = get_own_task(problem);
  double finish_s = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    const TierCost *cost = &problem->costs[tier];
    double share = candidate->action.shares[tier];
    if (share > 0)
      finish_s = max_double(finish_s, max_double(cost->up_latency_s + share * cost->upload_s, cost->wait_s) +
                                          candidate->usage.compute_s[tier] + cost->return_s);
  }
  bool may_be_on_time = finish_s * (1 - min_double(1, 2 * problem->work_error)) <= task->remaining_time_s;
  return task->deadline_weight * may_be_on_time - task->delay_weight_per_s * finish_s - candidate->usage.energy_cost -
         candidate->charge;
}

static double get_refinement_threshold(const SplitSearch *search) {
  return search->best->score - REFINEMENT_MARGIN * get_reward_unit(search->problem->reward_context.objective);
}

static int32_t get_speed_level(const NodeGroup *group, double speed_hz) {
  int32_t level = 0;
  while (level + 1 < group->speed_level_count && group->speed_levels_hz[level] < speed_hz) level++;
  return level;
}

static unsigned get_tier_set(const SplitAction *action) {
  unsigned set = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    set |= (unsigned)(action->shares[tier] > 10 * MIN_POSITIVE_SHARE) << tier;
  return set;
}

static int get_variant(const SplitProblem *problem, const SplitAction *action) {
  unsigned set = get_tier_set(action);
  const NodeGroup *group = problem->speed_groups[TIER_LOCAL];
  int speed_class = 0;
  if (group && group->min_speed_hz == 0 && set & LOCAL_SET) {
    int32_t level = get_speed_level(group, action->speeds_hz[TIER_LOCAL]);
    speed_class =
        group->speed_level_count > MAX_SPEED_CLASSES ? level * MAX_SPEED_CLASSES / group->speed_level_count : level;
  }
  return (2 * speed_class + (action->has_priority && set != LOCAL_SET)) * (int)TIER_SET_COUNT + (int)set - 1;
}

// Returns null if the variant of `action` has no candidate yet.
static SplitCandidate *find_incumbent(SplitSearch *search, const SplitAction *action) {
  int number = search->candidate_numbers[get_variant(search->problem, action)];
  return number ? &search->candidates[number - 1] : nullptr;
}

// Returns whether `candidate` is the best of its variant so far.
static bool record_candidate(SplitSearch *search, const SplitCandidate *candidate) {
  SplitCandidate *incumbent = find_incumbent(search, &candidate->action);
  if (incumbent && !(candidate->score > incumbent->score)) return false;
  if (!incumbent) {
    incumbent = &search->candidates[search->candidate_count++];
    search->candidate_numbers[get_variant(search->problem, &candidate->action)] = (uint8_t)search->candidate_count;
  }
  *incumbent = *candidate;
  if (incumbent->score > search->best->score) search->best = incumbent;
  return true;
}

// As record_candidate, but skips the forecast of an action that cannot matter.
static bool try_action(SplitSearch *search, const SplitAction *action) {
  SplitCandidate candidate = create_candidate(search, action);
  double bound = get_score_bound(search, &candidate);
  const SplitCandidate *incumbent = find_incumbent(search, action);
  if ((incumbent && bound <= incumbent->score) || bound < get_refinement_threshold(search)) return false;
  compute_score(search, &candidate);
  return record_candidate(search, &candidate);
}

// Divides the total share of the tiers in `set` so that they would finish together, if each were linear between its
// fixed delay and `finish_s`. Returns the largest change of a share.
static double equalize_finish_times(const SplitProblem *problem, unsigned set, const double finish_s[TIER_COUNT],
                                    SplitAction *action) {
  double fixed_s[TIER_COUNT] = {}, shares_per_s[TIER_COUNT] = {}, total_share = 0, total_per_s = 0, offset = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!(set >> tier & 1)) continue;
    const TierCost *cost = &problem->costs[tier];
    fixed_s[tier] = max_double(cost->up_latency_s, tier == TIER_LOCAL ? cost->wait_s : 0) + cost->return_s;
    shares_per_s[tier] =
        action->shares[tier] / max_double(finish_s[tier] - fixed_s[tier], 1e-6 * finish_s[tier] + 1e-100);
    total_share += action->shares[tier];
    total_per_s += shares_per_s[tier];
    offset += fixed_s[tier] * shares_per_s[tier];
  }
  double common_s = (total_share + offset) / total_per_s, shares[TIER_COUNT] = {}, sum = 0, max_change = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (set >> tier & 1)
      sum += shares[tier] = max_double(MIN_SHARE * total_share, (common_s - fixed_s[tier]) * shares_per_s[tier]);
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!(set >> tier & 1)) continue;
    max_change = max_double(max_change, fabs(shares[tier] * total_share / sum - action->shares[tier]));
    action->shares[tier] = shares[tier] * total_share / sum;
  }
  return max_change;
}

// The lowest energy cost and charge of any division of the share that the tiers in `set` have.
static double get_min_cost(const SplitSearch *search, unsigned set, const SplitAction *action) {
  double total_share = 0, min_cost = INFINITY;
  SplitAction corner = *action;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (set >> tier & 1) total_share += action->shares[tier];
  for (Tier whole = 0; whole < TIER_COUNT; whole++) {
    if (!(set >> whole & 1)) continue;
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
      if (set >> tier & 1) corner.shares[tier] = tier == whole ? total_share : 0;
    SplitCandidate candidate = create_candidate(search, &corner);
    min_cost = min_double(min_cost, candidate.usage.energy_cost + candidate.charge);
  }
  return min_cost;
}

// Gives `total_share` to the tiers in `set`, and moves it towards the division with the earliest finish.
static void try_balanced_action(SplitSearch *search, SplitAction action, unsigned set, double total_share) {
  const SplitProblem *problem = search->problem;
  int tier_count = __builtin_popcount(set);
  double finish_s[TIER_COUNT] = {};
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!(set >> tier & 1)) continue;
    TierCost cost = problem->costs[tier];
    cost.compute_s *= problem->default_speeds_hz[tier] / action.speeds_hz[tier];
    action.shares[tier] = total_share / tier_count;
    finish_s[tier] = tier_cost_get_finish_s(&cost, action.shares[tier]);
  }
  if (tier_count == 1) {
    try_action(search, &action);
    return;
  }
  equalize_finish_times(problem, set, finish_s, &action);
  const ForecastTask *task = get_own_task(problem);
  double score_bound = task->deadline_weight - get_min_cost(search, set, &action);
  if (score_bound < search->best->score) return;
  for (int step = 0; step < MAX_BALANCING_STEPS; step++) {
    SplitCandidate candidate = split_search_evaluate(search, &action);
    record_candidate(search, &candidate);
    const TaskForecast *own = &search->forecast.tasks[problem->earlier_task_count];
    if (task->delay_weight_per_s == 0 &&
        (own->on_time_probability > 0.9 || own->finish_s > 1.5 * task->remaining_time_s))
      return;
    if (equalize_finish_times(problem, set, search->forecast.own_finish_s, &action) < LAST_STEP * total_share / 4)
      return;
  }
}

static bool is_set_allowed(const SplitSearch *search, unsigned set) {
  const SplitProblem *problem = search->problem;
  if (set & ~problem->tier_set) return false;
  return (search->space != SPLITS_ONE_TIER && problem->is_divisible) || __builtin_popcount(set) == 1;
}

// The sets with a local part. The device takes what it can finish by the deadline, or the share that finishes first.
static void seed_local_sets(SplitSearch *search, SplitAction action) {
  const SplitProblem *problem = search->problem;
  bool has_deadline = has_deadline_term(problem);
  double share = split_get_max_local_share(problem, action.speeds_hz[TIER_LOCAL]) / (1 + problem->work_error);

  for (unsigned set = LOCAL_SET; set <= ALL_TIERS; set += 2) {
    if (!is_set_allowed(search, set)) continue;
    bool seeks_speed = get_own_task(problem)->delay_weight_per_s > 0 || problem->reward_context.scale.energy_j == 0;
    if (set == LOCAL_SET || seeks_speed) try_balanced_action(search, action, set, 1);
    if (set == LOCAL_SET || share < MIN_SHARE || share >= 1 || !has_deadline) continue;
    SplitAction split = action;
    split.shares[TIER_LOCAL] = share;
    try_balanced_action(search, split, set & REMOTE_SET, 1 - share);
  }
}

static void seed_sets(SplitSearch *search, SplitAction action) {
  const SplitProblem *problem = search->problem;
  const NodeGroup *group = problem->speed_groups[TIER_LOCAL];
  int speed_count = !group ? 1
                    : group->min_speed_hz > 0 || group->speed_level_count > MAX_SPEED_CLASSES
                        ? MAX_SPEED_CLASSES
                        : group->speed_level_count;
  for (int i = 0; i < speed_count && problem->tier_set & LOCAL_SET; i++) {
    if (group) {
      double fraction = (double)i / (speed_count - 1), min_hz = round_up_speed_hz(group, 0);
      action.speeds_hz[TIER_LOCAL] = group->min_speed_hz == 0 && speed_count == group->speed_level_count
                                         ? group->speed_levels_hz[i]
                                         : round_up_speed_hz(group, min_hz + fraction * (group->speed_hz - min_hz));
    }
    seed_local_sets(search, action);
  }
  for (unsigned set = 2; set <= REMOTE_SET; set += 2)
    if (is_set_allowed(search, set)) try_balanced_action(search, action, set, 1);
}

// Without competing uploads the costs are linear, and their optimum is exact.
static void seed_linear_optima(SplitSearch *search, SplitAction action) {
  const SplitProblem *problem = search->problem;
  for (unsigned set = 1; set <= ALL_TIERS; set++) {
    if (__builtin_popcount(set) == 1 || !is_set_allowed(search, set)) continue;
    Split split = split_find_best(problem->costs, set, &problem->reward_context);
    for (Tier tier = 0; tier < TIER_COUNT; tier++) action.shares[tier] = split.shares[tier];
    if (split.reward > -INFINITY) try_action(search, &action);
  }
}

// The tier of a move gains the step, and the tiers in `source_set` lose it in proportion to their shares.
typedef struct {
  enum { MOVE_SHARE, MOVE_SPEED, MOVE_POWER } kind;
  Tier tier;
  unsigned source_set;
} Move;

void split_fit_local_speed(const SplitProblem *problem, double old_share, SplitAction *action) {
  const NodeGroup *group = problem->speed_groups[TIER_LOCAL];
  if (group && group->min_speed_hz > 0 && has_deadline_term(problem) && get_own_task(problem)->delay_weight_per_s == 0)
    action->speeds_hz[TIER_LOCAL] =
        round_up_speed_hz(group, action->speeds_hz[TIER_LOCAL] * action->shares[TIER_LOCAL] / old_share);
}

static bool move_share(const SplitProblem *problem, Move move, double step, SplitAction *action) {
  double source_share = 0, old_local_share = action->shares[TIER_LOCAL];
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (move.source_set >> tier & 1) source_share += action->shares[tier];
  double total_share = source_share + action->shares[move.tier];
  double share = min_double(total_share * (1 - MIN_SHARE),
                            max_double(total_share * MIN_SHARE, action->shares[move.tier] + step * total_share));
  if (fabs(share - action->shares[move.tier]) < MIN_SHARE * total_share) return false;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (move.source_set >> tier & 1) action->shares[tier] *= (total_share - share) / source_share;
  action->shares[move.tier] = share;
  if (old_local_share > 0) split_fit_local_speed(problem, old_local_share, action);
  return true;
}

static bool move_speed(const NodeGroup *group, double step, double *speed_hz) {
  double old_hz = *speed_hz;
  if (group->min_speed_hz > 0) {
    *speed_hz = round_up_speed_hz(group, old_hz * (1 + step));
    return *speed_hz != old_hz;
  }
  int32_t level = get_speed_level(group, old_hz) + (step > 0 ? 1 : -1);
  if (level < 0 || level == group->speed_level_count || fabs(step) < FIRST_STEP / 2) return false;
  *speed_hz = group->speed_levels_hz[level];
  return true;
}

// Returns false if the move changes nothing.
static bool apply_move(const SplitProblem *problem, Move move, double step, SplitAction *action) {
  if (move.kind == MOVE_SHARE) return move_share(problem, move, step, action);
  if (move.kind == MOVE_SPEED) return move_speed(problem->speed_groups[move.tier], step, &action->speeds_hz[move.tier]);
  action->power_level += step > 0 ? 1 : -1;
  return action->power_level >= 0 && action->power_level < problem->power_level_count && fabs(step) >= FIRST_STEP / 2;
}

constexpr int MAX_MOVES = 8;

// The device's share stays at its limit if a smaller one could only cost more.
static bool may_local_share_change(const SplitSearch *search, unsigned set) {
  const SplitProblem *problem = search->problem;
  if (get_own_task(problem)->delay_weight_per_s > 0 || problem->work_error > 0 || problem->speed_groups[TIER_LOCAL] ||
      search->scoring.local_price_per_s > 0 || !has_deadline_term(problem) ||
      problem->reward_context.objective->weighs_charges)
    return true;
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++)
    if (set >> tier & 1 && problem->costs[tier].energy_j < problem->costs[TIER_LOCAL].energy_j) return true;
  return false;
}

static int list_moves(const SplitSearch *search, unsigned set, Move moves[MAX_MOVES]) {
  const SplitProblem *problem = search->problem;
  int count = 0;
  if ((set & REMOTE_SET) == REMOTE_SET) moves[count++] = (Move){MOVE_SHARE, TIER_EDGE, 1U << TIER_CLOUD};
  if (set & LOCAL_SET && set & REMOTE_SET && may_local_share_change(search, set))
    moves[count++] = (Move){MOVE_SHARE, TIER_LOCAL, set & REMOTE_SET};
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT && set == ALL_TIERS && get_own_task(problem)->delay_weight_per_s > 0;
       tier++)
    moves[count++] = (Move){MOVE_SHARE, tier, ALL_TIERS & ~(1U << tier)};
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (set >> tier & 1 && problem->speed_groups[tier]) moves[count++] = (Move){.kind = MOVE_SPEED, .tier = tier};
  if (set & REMOTE_SET && problem->power_level_count > 1) moves[count++] = (Move){.kind = MOVE_POWER};
  return count;
}

// Returns the number of successful moves.
static int repeat_move(SplitSearch *search, const SplitCandidate *incumbent, Move move, double step, int max_count) {
  int count = 0;
  for (; count < max_count; count++) {
    SplitAction action = incumbent->action;
    if (!apply_move(search->problem, move, step, &action) || !try_action(search, &action)) break;
  }
  return count;
}

static void refine_candidate(SplitSearch *search, const SplitCandidate *incumbent) {
  Move moves[MAX_MOVES];
  int move_count = list_moves(search, get_tier_set(&incumbent->action), moves);
  // The margin shrinks with the step, as the possible improvement does.
  double margin = REFINEMENT_MARGIN / 2 * get_reward_unit(search->problem->reward_context.objective) / FIRST_STEP;
  for (int divisor = 1; FIRST_STEP / divisor >= LAST_STEP; divisor *= 2) {
    double step = FIRST_STEP / divisor;
    if (incumbent->score < search->best->score - margin * step) return;
    int max_count = divisor == 1 || move_count > 1 ? MAX_REPEATED_MOVES : 1;
    for (const Move *move = moves; move < moves + move_count; move++)
      if (!repeat_move(search, incumbent, *move, step, max_count))
        repeat_move(search, incumbent, *move, -step, max_count);
  }
}

static bool may_priority_matter(const SplitProblem *problem) {
  const TaskDemand *mean = &problem->cell->mean_demand;
  if (has_deadline_term(problem) && mean->radio_s > MIN_PRIORITY_DEMAND * mean->scale_s) return true;
  for (const ForecastPart *part = problem->parts; part < problem->parts + problem->earlier_part_count; part++)
    if (part->shares_radio) return true;
  return false;
}

void split_search_run(SplitSearch *search, SplitProblem *problem, SplitScoring scoring, SplitSpace space) {
  search->problem = problem;
  search->scoring = scoring;
  search->space = space;
  search->best = search->candidates;
  search->candidates->score = -INFINITY;
  search->candidate_count = 0;
  memset(search->candidate_numbers, 0, sizeof search->candidate_numbers);
  SplitAction action = {};
  split_forecast(problem, &action, &(SplitUsage){}, scoring.risk, &search->baseline);
  for (Tier tier = 0; tier < TIER_COUNT; tier++) action.speeds_hz[tier] = problem->default_speeds_hz[tier];
  seed_sets(search, action);
  if (problem->cell->mean_demand.radio_s == 0) seed_linear_optima(search, action);
  if (scoring.uses_priority && problem->allows_priority && may_priority_matter(problem)) {
    action.has_priority = true;
    seed_sets(search, action);
  }
  for (int i = 0; i < search->candidate_count; i++) refine_candidate(search, &search->candidates[i]);
  assert(search->candidate_count > 0);
}
