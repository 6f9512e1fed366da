#include "sim/policy/learned/residual_features.h"

#include "sim/core/min_max.h"

#include <math.h>
#include <string.h>

// In units of T.
static const double ARRIVAL_WINDOWS[ARRIVAL_WINDOW_COUNT] = {0.4, 2.5, 40};
constexpr double MAX_DEVICE_BACKLOG = 8;
// A task is fragile at these ratios of its slack to its exposure.
static const double FRAGILITY_RATIOS[] = {0.1, 0.5, 2};

const char *const value_feature_names[] = {
    "upload_end",    "radio_backlog",     "wired_backlog",    "upload_time_sum",
    "edge_backlog",  "edge_end",          "priority_end",     "late_backlog",
    "risk_sum",      "fragile_time_0.1",  "fragile_time_0.5", "fragile_time_2",
    "fragile_count", "near_miss_count",   "device_backlog",   "device_backlog_squared",
    "edge_share",    "cloud_share",       "short_term_load",  "medium_term_load",
    "local_energy",  "edge_energy",       "cloud_energy",     "log_arrivals",
    "radio_demand",  "wired_demand",      "edge_demand",      "local_demand",
    "radio_load",    "edge_load",         "device_load",      "delay_weight",
    "energy_weight", "edge_shares_cores", "has_contention"};

const char *const share_feature_names[] = {"local_share",         "edge_slack",     "cloud_slack",  "exposure",
                                           "on_time_probability", "harm_to_others", "has_priority", "local_slack"};

// Maps [0, infinity) to [0, 1).
static double squash(double amount) {
  return amount / (1 + amount);
}

// Nearly linear up to 1, and at most 4.
static float compress(double amount) {
  return (float)(amount / (1 + amount / 4));
}

static void count_arrival(CellHistory *history, double now_s, double per_unit_s) {
  double gap = (now_s - history->last_arrival_s) * per_unit_s, decay = 1;
  for (int i = 0; i < ARRIVAL_WINDOW_COUNT; i++) {
    decay = exp(-min_double(gap / ARRIVAL_WINDOWS[i], 50));
    history->arrival_counts[i] = history->arrival_counts[i] * decay + 1;
  }
  history->elapsed_fraction = 1 - (1 - history->elapsed_fraction) * decay;
  history->last_arrival_s = now_s;
}

// The entry of the task's own device is removed, because each action has its own value for it.
static void sum_device_backlogs(const SplitProblem *problem, CellHistory *history, FeatureContext *context) {
  double now_s = sim_get_time_s(problem->sim);
  int kept_count = 0;
  context->device_backlog = context->device_backlog_squared = 0;
  for (int i = 0; i < history->busy_count; i++) {
    double backlog = min_double(MAX_DEVICE_BACKLOG, (history->busy_devices[i].free_s - now_s) * context->per_unit_s);
    if (backlog <= 0 || history->busy_devices[i].device == problem->task->job->source) continue;
    history->busy_devices[kept_count++] = history->busy_devices[i];
    context->device_backlog += backlog;
    context->device_backlog_squared += backlog * backlog;
  }
  history->busy_count = kept_count;
}

static void encode_exogenous_features(const SplitProblem *problem, double gap_s, FeatureContext *context) {
  const TaskDemand *demand = &problem->demand;
  double per_scale_s = demand->scale_s > 0 ? 1 / demand->scale_s : 0;
  double remote_share = demand->local_s > 0 ? max_double(0, 1 - demand->scale_s / demand->local_s) : 1;
  const double amounts[EXOGENOUS_FEATURE_COUNT] = {4 * gap_s * context->per_unit_s,
                                                   demand->scale_s * context->per_unit_s,
                                                   demand->radio_s * context->per_unit_s,
                                                   demand->edge_s * context->per_unit_s,
                                                   demand->local_s * context->per_unit_s,
                                                   remote_share,
                                                   2 * remote_share * demand->radio_s * per_scale_s,
                                                   2 * remote_share * demand->edge_s * per_scale_s};
  for (int i = 0; i < EXOGENOUS_FEATURE_COUNT; i++) context->exogenous_features[i] = compress(amounts[i]);
}

void begin_feature_context(const SplitProblem *problem, CellHistory *history, FeatureContext *context) {
  const TaskDemand *mean = &problem->cell->mean_demand;
  const RewardContext *reward_context = &problem->reward_context;
  double per_unit_s = context->per_unit_s = mean->scale_s > 0 ? 1 / mean->scale_s : 0;
  encode_exogenous_features(problem, sim_get_time_s(problem->sim) - history->last_arrival_s, context);
  count_arrival(history, sim_get_time_s(problem->sim), per_unit_s);
  sum_device_backlogs(problem, history, context);
  double typical_time = split_get_typical_time_s(problem) * per_unit_s,
         reward_unit = get_reward_unit(reward_context->objective);
  double arrivals = history->arrival_counts[2] / (ARRIVAL_WINDOWS[2] * history->elapsed_fraction + 1); // for each T
  context->device_weight = 1 / min_double(history->device_count, MAX_BUSY_DEVICES);
  float *features = context->features;
  for (int i = 0; i < 2; i++)
    *features++ = compress(history->arrival_counts[i] / ARRIVAL_WINDOWS[i] * typical_time / 2);
  double energy_weight = reward_context->objective->energy / reward_unit;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    *features++ = reward_context->scale.energy_j > 0
                      ? compress(energy_weight * problem->costs[tier].energy_j / reward_context->scale.energy_j)
                      : 0;
  *features++ = (float)log1p(arrivals) / 2;
  *features++ = compress(2 * mean->radio_s * per_unit_s);
  *features++ = compress(mean->wired_s * per_unit_s) / 2;
  *features++ = compress(2 * mean->edge_s * per_unit_s);
  *features++ = 2 * (float)squash(mean->local_s * per_unit_s / 2);
  *features++ = 2 * (float)squash(arrivals * mean->radio_s * per_unit_s);
  *features++ = 2 * (float)squash(arrivals * mean->edge_s * per_unit_s);
  *features++ = 2 * (float)squash(arrivals * mean->local_s * per_unit_s / history->device_count);
  *features++ = 2 * (float)(reward_context->objective->delay / reward_unit);
  *features++ = reward_context->scale.energy_j > 0 ? (float)energy_weight : 0;
  *features++ = problem->servers[TIER_EDGE].model == SERVER_SHARED_CORES;
  *features = mean->radio_s > 0 || mean->edge_s > 0;
}

static double get_device_backlog_s(const SplitProblem *problem, const SplitForecast *forecast) {
  if (problem->servers[TIER_LOCAL].priced_cores == INFINITY) return 0;
  return max_double(problem->servers[TIER_LOCAL].load_s, forecast->own_finish_s[TIER_LOCAL]);
}

void cell_history_add_forecast(CellHistory *history, const SplitProblem *problem, const SplitForecast *forecast) {
  double backlog_s = get_device_backlog_s(problem, forecast);
  if (backlog_s == 0 || history->busy_count == MAX_BUSY_DEVICES) return;
  history->busy_devices[history->busy_count].device = problem->task->job->source;
  history->busy_devices[history->busy_count++].free_s = sim_get_time_s(problem->sim) + backlog_s;
}

// Writes 8 features.
static void encode_backlogs(const SplitSearch *search, const SplitCandidate *candidate, double per_unit_s,
                            float *features) {
  const SplitProblem *problem = search->problem;
  const SplitForecast *forecast = &search->forecast;
  const ForecastServer *edge = &problem->servers[TIER_EDGE];
  double edge_s =
      edge->load_s + (edge->priced_cores < INFINITY ? candidate->usage.compute_s[TIER_EDGE] / edge->cores : 0);
  double radio_s = problem->radio_background_count * problem->cell->mean_demand.radio_s / 2;
  double upload_end_s = 0, wired_s = 0, upload_sum_s = 0, edge_end_s = 0, priority_end_s = 0, late_s = 0;
  for (int i = 0; i < forecast->part_count; i++) {
    const ForecastPart *part = &problem->parts[i];
    const PartForecast *times = &forecast->parts[i];
    double airtime_s = part->shares_radio ? part->unsent_bits / part->radio_bps : 0;
    radio_s += airtime_s;
    if (part->wired_link) wired_s += part->unsent_bits / problem->wired_links[part->wired_link].rate_bps;
    upload_end_s = max_double(upload_end_s, times->sent_s);
    upload_sum_s += times->sent_s;
    if (part->tier == TIER_EDGE) edge_end_s = max_double(edge_end_s, times->computed_s);
    if (part->radio_share > 0) priority_end_s = max_double(priority_end_s, times->sent_s);
    if (forecast->tasks[part->task].slack_s < 0) late_s += airtime_s;
  }
  const double times_s[] = {upload_end_s,   radio_s, wired_s, upload_sum_s / 2, edge_s, max_double(edge_end_s, edge_s),
                            priority_end_s, late_s};
  for (size_t i = 0; i < COUNT_OF(times_s); i++) features[i] = compress(2 * times_s[i] * per_unit_s);
}

// Writes 6 features: how easily later arrivals could make the forecast tasks late, or the forecast could be wrong.
static void encode_fragility(const SplitSearch *search, double per_unit_s, float *features) {
  const SplitProblem *problem = search->problem;
  double reward_unit = get_reward_unit(problem->reward_context.objective), sums[6] = {};
  for (int i = 0; i < search->forecast.task_count; i++) {
    const TaskForecast *task = &search->forecast.tasks[i];
    double weight = problem->tasks[i].deadline_weight / reward_unit;
    if (task->slack_s < 0) {
      double closeness = 1 / (1 - 20 * task->slack_s * per_unit_s);
      sums[5] += weight * closeness * closeness;
      continue;
    }
    sums[0] += 2 * weight * (1 - task->on_time_probability);
    for (size_t j = 0; j < COUNT_OF(FRAGILITY_RATIOS) && task->exposure_s > 0; j++) {
      double closeness = 1 / (1 + task->slack_s / (2 * FRAGILITY_RATIOS[j] * task->exposure_s));
      sums[1 + j] += 2 * weight * closeness * closeness * task->exposure_s * per_unit_s;
      if (j == 1) sums[4] += weight * closeness * closeness;
    }
  }
  for (size_t i = 0; i < COUNT_OF(sums); i++) features[i] = compress(sums[i]);
}

void encode_value_features(const SplitSearch *search, const SplitCandidate *candidate, const FeatureContext *context,
                           float row[VALUE_FEATURE_COUNT]) {
  encode_backlogs(search, candidate, context->per_unit_s, row);
  encode_fragility(search, context->per_unit_s, row + 8);
  double backlog =
      min_double(MAX_DEVICE_BACKLOG, get_device_backlog_s(search->problem, &search->forecast) * context->per_unit_s);
  row[14] = (float)((context->device_backlog + backlog) * context->device_weight);
  row[15] = (float)((context->device_backlog_squared + backlog * backlog) * context->device_weight / 4);
  row[16] = (float)candidate->action.shares[TIER_EDGE];
  row[17] = (float)candidate->action.shares[TIER_CLOUD];
  memcpy(row + ACTION_FEATURE_COUNT, context->features, sizeof context->features);
}

// In (-1, 1), and 0 for a tier without a part.
static float encode_slack(const SplitSearch *search, Tier tier, double per_unit_s) {
  const double *finish_s = search->forecast.own_finish_s;
  double limit_s = search->problem->reward_context.remaining_time_s;
  if (limit_s == INFINITY) limit_s = search->forecast.tasks[search->problem->earlier_task_count].finish_s;
  double slack = finish_s[tier] > 0 ? 5 * (limit_s - finish_s[tier]) * per_unit_s : 0;
  return (float)(slack / (1 + fabs(slack)));
}

void encode_share_features(const SplitSearch *search, const SplitCandidate *candidate, const FeatureContext *context,
                           float row[SHARE_FEATURE_COUNT]) {
  const SplitProblem *problem = search->problem;
  const TaskForecast *own = &search->forecast.tasks[problem->earlier_task_count];
  double harm = search->baseline.total_value + own->value - search->forecast.total_value;
  row[0] = (float)candidate->action.shares[TIER_LOCAL];
  row[1] = encode_slack(search, TIER_EDGE, context->per_unit_s);
  row[2] = encode_slack(search, TIER_CLOUD, context->per_unit_s);
  row[3] = compress(own->exposure_s * context->per_unit_s);
  row[4] = (float)own->on_time_probability;
  row[5] = compress(max_double(0, harm) / get_reward_unit(problem->reward_context.objective));
  row[6] = candidate->action.has_priority;
  row[7] = encode_slack(search, TIER_LOCAL, context->per_unit_s);
}
