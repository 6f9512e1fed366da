#include "sim/forecast/split_forecast.h"

#include "sim/core/min_max.h"
#include "sim/estimate/charges.h"

#include <math.h>

#include <string.h>

// Beyond this many times its uncertainty, a slack is certain to suffice.
constexpr double CERTAIN_MARGIN = 12;
// Only a later upload that also takes a bandwidth share can slow one that has a share, so less of its time is exposed.
constexpr double PRIORITY_EXPOSURE = 0.15;

static Charges estimate_charges(const SplitProblem *problem, const SplitAction *action) {
  const Scenario *scenario = sim_get_scenario(problem->sim);
  Charges charges = {};
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    const TierCost *cost = &problem->costs[tier];
    double share = action->shares[tier], default_hz = problem->default_speeds_hz[tier];
    if (share <= 0) continue;
    charges = add_charges(add_charges(charges, 1, cost->return_charges), share, cost->charges);
    if (action->speeds_hz[tier] == default_hz) continue;
    charges = add_charges(charges, share,
                          estimate_compute_charges(scenario, problem->task, cost->node, action->speeds_hz[tier]));
    charges = add_charges(charges, -share, estimate_compute_charges(scenario, problem->task, cost->node, default_hz));
  }
  return charges;
}

SplitUsage split_get_usage(const SplitProblem *problem, const SplitAction *action) {
  const Scenario *scenario = sim_get_scenario(problem->sim);
  const PowerLevel *power = &problem->power_levels[action->power_level];
  SplitUsage usage = {};
  double energy_j = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    double share = action->shares[tier];
    if (share <= 0) continue;
    const TierCost *cost = &problem->costs[tier];
    double default_hz = problem->default_speeds_hz[tier], speed_hz = action->speeds_hz[tier];
    usage.compute_s[tier] = share * (tier == TIER_LOCAL ? cost->compute_s : problem->own_parts[tier].compute_s);
    energy_j += share * cost->energy_j + cost->return_energy_j;
    if (speed_hz != default_hz) {
      usage.compute_s[tier] *= default_hz / speed_hz;
      energy_j += share * (estimate_compute_energy_j(scenario, problem->task, cost->node, speed_hz) -
                           estimate_compute_energy_j(scenario, problem->task, cost->node, default_hz));
    }
    if (tier == TIER_LOCAL) continue;
    energy_j += share * power->extra_energy_j;
    usage.server_s += usage.compute_s[tier] / problem->servers[tier].priced_cores;
    if (problem->cell->mean_demand.radio_s > 0) usage.radio_s += share * problem->task->size_bits / power->radio_bps;
  }
  const RewardContext *context = &problem->reward_context;
  if (context->scale.energy_j > 0) usage.energy_cost = context->objective->energy * energy_j / context->scale.energy_j;
  if (context->objective->weighs_charges)
    usage.energy_cost += weigh_charges(context, estimate_charges(problem, action));
  return usage;
}

// Returns the number of parts, the earlier ones included.
static int add_own_parts(SplitProblem *problem, const SplitAction *action, const SplitUsage *usage) {
  int count = problem->earlier_part_count;
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++) {
    if (action->shares[tier] <= 0) continue;
    ForecastPart *part = &problem->parts[count++];
    *part = problem->own_parts[tier];
    part->task = problem->earlier_task_count;
    part->unsent_bits *= action->shares[tier];
    part->compute_s = usage->compute_s[tier];
    if (action->power_level) {
      part->radio_bps = problem->power_levels[action->power_level].radio_bps;
      part->max_bps = min_double(part->max_bps, part->radio_bps);
    }
    if (action->has_priority)
      part->radio_share = max_double(MIN_ALLOCATED_SHARE, min_double(1, part->max_bps / part->radio_bps));
  }
  return count;
}

// An upload in progress. Amounts are in seconds of the whole radio, and rates are fractions of it.
typedef struct {
  double remaining_s, rate;
  double max_rate, wired_rate; // the second is its wired link's, if it had that alone
  const ForecastPart *part;
} Flow;

// Sets the max-min fair rates. A wired link is divided equally.
static void set_flow_rates(const SplitProblem *problem, Flow *flows, int count) {
  double wired_counts[TIER_COUNT] = {0, problem->wired_links[TIER_EDGE].background_count,
                                     problem->wired_links[TIER_CLOUD].background_count};
  double reserved_share = 0;
  unsigned paused = 0, fair = 0;
  for (int i = 0; i < count; i++) {
    const ForecastPart *part = flows[i].part;
    if (part->follows_previous && i && flows[i - 1].part->task == part->task) {
      paused |= 1U << i;
      continue;
    }
    if (part->shares_radio) reserved_share += part->radio_share;
    if (part->shares_radio && part->radio_share == 0) fair |= 1U << i;
  }
  if (reserved_share >= 1) paused |= fair;
  for (int i = 0; i < count; i++) wired_counts[flows[i].part->wired_link] += !(paused >> i & 1);
  for (int i = 0; i < count; i++) {
    Flow *flow = &flows[i];
    const ForecastPart *part = flow->part;
    flow->rate = paused >> i & 1 ? 0 : flow->max_rate;
    if (part->wired_link && flow->rate > 0)
      flow->rate = min_double(flow->rate, flow->wired_rate / wired_counts[part->wired_link]);
    if (part->radio_share > 0) flow->rate = min_double(flow->rate, part->radio_share / max_double(1, reserved_share));
  }
  fair &= ~paused;
  double free_share = 1 - reserved_share, user_count = __builtin_popcount(fair) + problem->radio_background_count;
  while (fair) {
    double level = free_share / user_count;
    unsigned limited = 0;
    for (unsigned rest = fair; rest; rest &= rest - 1) {
      int i = __builtin_ctz(rest);
      if (flows[i].rate >= level) continue;
      limited |= 1U << i;
      free_share -= flows[i].rate;
      user_count--;
    }
    if (!limited)
      for (; fair; fair &= fair - 1) flows[__builtin_ctz(fair)].rate = level;
    fair &= ~limited;
  }
}

static void forecast_uploads(const SplitProblem *problem, SplitForecast *forecast) {
  Flow flows[MAX_FORECAST_PARTS];
  int count = 0;
  for (int i = 0; i < forecast->part_count; i++) {
    const ForecastPart *part = &problem->parts[i];
    forecast->parts[i].sent_s = 0;
    if (part->unsent_bits <= 0) continue;
    if (!part->shares_radio && !part->wired_link && !part->follows_previous && part->radio_share == 0) {
      forecast->parts[i].sent_s = clamp_estimate_s(part->unsent_bits / part->max_bps);
      continue;
    }
    double s_per_bit = 1 / part->radio_bps;
    flows[count++] = (Flow){part->unsent_bits * s_per_bit, 0, part->max_bps * s_per_bit,
                            problem->wired_links[part->wired_link].rate_bps * s_per_bit, part};
  }
  for (double time_s = 0; count;) {
    set_flow_rates(problem, flows, count);
    // Fractions are compared by their cross products, which saves a division for each flow.
    int first = 0;
    for (int i = 1; i < count; i++)
      if (flows[i].remaining_s * flows[first].rate < flows[first].remaining_s * flows[i].rate) first = i;
    double step_s =
        flows[first].rate > 0 ? clamp_estimate_s(flows[first].remaining_s / flows[first].rate) : MAX_ESTIMATE_S;
    time_s += step_s;
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
      flows[i].remaining_s -= flows[i].rate * step_s;
      if (i == first || flows[i].remaining_s <= 0)
        forecast->parts[flows[i].part - problem->parts].sent_s = time_s;
      else
        flows[kept_count++] = flows[i];
    }
    count = kept_count;
  }
}

static double round_up_stage_s(double time_s, double slot_s) {
  return slot_s > 0 ? round_up_to_slot(time_s, slot_s) : time_s;
}

// `order` lists the server's parts by `start_s`, which is the arrival of their input so far.
static void forecast_queue(const SplitProblem *problem, const ForecastServer *server, const int *order, int count,
                           double slot_s, SplitForecast *forecast) {
  double free_s[MAX_FORECAST_CORES];
  memcpy(free_s, server->core_free_s, sizeof free_s);
  for (int i = 0; i < count; i++) {
    PartForecast *part = &forecast->parts[order[i]];
    part->start_s = max_double(part->start_s, round_up_stage_s(free_s[0], slot_s));
    part->computed_s = part->start_s + round_up_stage_s(problem->parts[order[i]].compute_s, slot_s);
    int core = 0;
    for (; core + 1 < MAX_FORECAST_CORES && free_s[core + 1] < part->computed_s; core++)
      free_s[core] = free_s[core + 1];
    free_s[core] = part->computed_s;
  }
}

// Processor sharing: all present parts gain the same service, until the next arrives or the shortest ends.
static void forecast_shared_cores(const SplitProblem *problem, const ForecastServer *server, const int *order,
                                  int count, double slot_s, SplitForecast *forecast) {
  double end_service_s[MAX_FORECAST_PARTS], time_s = 0, service_s = 0;
  int present[MAX_FORECAST_PARTS], present_count = 0; // by descending `end_service_s`
  for (int next = 0; next < count || present_count;) {
    double slowdown = max_double(1, (double)(present_count + server->background_count) / server->cores);
    double end_s = present_count ? time_s + (end_service_s[present_count - 1] - service_s) * slowdown : INFINITY;
    if (present_count && (next == count || end_s <= forecast->parts[order[next]].start_s)) {
      time_s = end_s;
      service_s = end_service_s[--present_count];
      forecast->parts[present[present_count]].computed_s = round_up_stage_s(end_s, slot_s);
      continue;
    }
    int part = order[next++], index = present_count++;
    service_s += (forecast->parts[part].start_s - time_s) / slowdown;
    time_s = forecast->parts[part].start_s;
    double part_end_s = service_s + problem->parts[part].compute_s;
    for (; index && end_service_s[index - 1] < part_end_s; index--) {
      end_service_s[index] = end_service_s[index - 1];
      present[index] = present[index - 1];
    }
    end_service_s[index] = part_end_s;
    present[index] = part;
  }
}

static void forecast_servers(const SplitProblem *problem, double slot_s, SplitForecast *forecast) {
  int orders[TIER_COUNT][MAX_FORECAST_TASKS], counts[TIER_COUNT] = {};
  for (int i = 0; i < forecast->part_count; i++) {
    const ForecastPart *part = &problem->parts[i];
    PartForecast *times = &forecast->parts[i];
    double arrival_s = times->sent_s + part->latency_s;
    times->start_s =
        round_up_stage_s(part->uses_server_model ? arrival_s : max_double(arrival_s, part->wait_s), slot_s);
    times->computed_s = times->start_s + round_up_stage_s(part->compute_s, slot_s);
    if (!part->uses_server_model) continue;
    int *order = orders[part->tier], index = counts[part->tier]++;
    for (; index && forecast->parts[order[index - 1]].start_s > times->start_s; index--)
      order[index] = order[index - 1];
    order[index] = i;
  }
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++) {
    const ForecastServer *server = &problem->servers[tier];
    if (counts[tier])
      (server->model == SERVER_QUEUE ? forecast_queue : forecast_shared_cores)(problem, server, orders[tier],
                                                                               counts[tier], slot_s, forecast);
  }
}

// Keeps in `task` the part with the lowest margin, which is its slack in units of its uncertainty.
static void add_part_margin(TaskForecast *task, double *min_margin, double slack_s, double exposure_s, double error_s,
                            double risk) {
  double uncertainty_s = slack_s < 0 ? error_s : risk * exposure_s + error_s;
  double margin = uncertainty_s > 0 ? slack_s / uncertainty_s : slack_s < 0 ? -INFINITY : INFINITY;
  if (margin > *min_margin || (margin == *min_margin && slack_s >= task->slack_s)) return;
  *min_margin = margin;
  task->slack_s = slack_s;
  task->exposure_s = exposure_s;
}

static double get_on_time_probability(double margin) {
  if (fabs(margin) > CERTAIN_MARGIN) return margin > 0;
  double tail = 0.5 * exp(-fabs(margin));
  return margin >= 0 ? 1 - tail : tail;
}

// The time in which a later arrival could delay a part: its upload, and its time on shared cores or in an unknown
// queue.
static double get_exposure_s(const SplitProblem *problem, const ForecastPart *part, const PartForecast *times) {
  if (!problem->is_contended[part->tier] && !part->shares_radio) return 0;
  double upload_s = times->sent_s * (part->radio_share > 0 ? PRIORITY_EXPOSURE : 1);
  if (!part->uses_server_model) return max_double(upload_s, part->wait_s);
  return upload_s + (problem->servers[part->tier].model == SERVER_SHARED_CORES ? times->computed_s - times->sent_s : 0);
}

void split_forecast(SplitProblem *problem, const SplitAction *action, const SplitUsage *usage, double risk,
                    SplitForecast *forecast) {
  const TierCost *local = &problem->costs[TIER_LOCAL];
  double slot_s = sim_get_scenario(problem->sim)->slot_s;
  int own_task = problem->earlier_task_count;
  forecast->part_count = add_own_parts(problem, action, usage);
  bool has_local_part = action->shares[TIER_LOCAL] > 0;
  forecast->task_count = own_task + (has_local_part || forecast->part_count > problem->earlier_part_count);
  forecast_uploads(problem, forecast);
  forecast_servers(problem, slot_s, forecast);
  forecast->own_finish_s[TIER_LOCAL] =
      has_local_part ? round_up_stage_s(local->wait_s, slot_s) + round_up_stage_s(usage->compute_s[TIER_LOCAL], slot_s)
                     : 0;
  forecast->total_value = 0;
  for (int index = 0, part_index = 0; index < forecast->task_count; index++) {
    const ForecastTask *task = &problem->tasks[index];
    TaskForecast *result = &forecast->tasks[index];
    double min_margin = INFINITY, work_error = index == own_task ? problem->work_error : 0;
    *result = (TaskForecast){.finish_s = index == own_task ? forecast->own_finish_s[TIER_LOCAL] : task->fixed_finish_s,
                             .slack_s = INFINITY};
    add_part_margin(result, &min_margin, task->remaining_time_s - result->finish_s, 0,
                    work_error * usage->compute_s[TIER_LOCAL], risk);
    for (; part_index < forecast->part_count && problem->parts[part_index].task == index; part_index++) {
      const ForecastPart *part = &problem->parts[part_index];
      PartForecast *times = &forecast->parts[part_index];
      times->finish_s = times->computed_s + round_up_stage_s(part->return_s, slot_s);
      if (index == own_task) forecast->own_finish_s[part->tier] = times->finish_s;
      result->finish_s = max_double(result->finish_s, times->finish_s);
      add_part_margin(result, &min_margin, task->remaining_time_s - times->finish_s,
                      get_exposure_s(problem, part, times), problem->work_error * part->compute_s, risk);
    }
    result->on_time_probability = get_on_time_probability(min_margin);
    result->value = task->deadline_weight * result->on_time_probability - task->delay_weight_per_s * result->finish_s;
    forecast->total_value += result->value;
  }
}

static void record_times(TrackedPart *part, const ForecastPart *input, const PartForecast *times, double now_s) {
  part->arrival_s = now_s + times->sent_s + input->latency_s;
  part->start_s = now_s + times->start_s;
  part->finish_s = now_s + times->finish_s;
}

static void track_task(const SplitProblem *problem, CellTracker *tracker, const SplitForecast *forecast) {
  const Task *task = problem->task;
  const Scenario *scenario = sim_get_scenario(problem->sim);
  const ForecastTask *weights = &problem->tasks[problem->earlier_task_count];
  double now_s = sim_get_time_s(problem->sim);
  TrackedTask *tracked = cell_tracker_add_task(tracker, problem->cell);
  *tracked = (TrackedTask){.job = task->job,
                           .deadline_weight = weights->deadline_weight,
                           .delay_weight_per_s = weights->delay_weight_per_s,
                           .local_finish_s = now_s + forecast->own_finish_s[TIER_LOCAL]};
  for (int i = problem->earlier_part_count; i < forecast->part_count; i++) {
    const ForecastPart *input = &problem->parts[i];
    const Part *part = task->parts;
    while (part && get_node_tier(scenario, part->node) != input->tier) part = part->next;
    TrackedPart *tracked_part = &tracked->parts[input->tier == TIER_CLOUD];
    *tracked_part = (TrackedPart){.part = part,
                                  .wired_link = problem->wired_link_ids[input->tier],
                                  .radio_bps = input->radio_bps,
                                  .max_bps = input->max_bps,
                                  .latency_s = input->latency_s,
                                  .compute_s = input->compute_s,
                                  .return_s = input->return_s};
    record_times(tracked_part, input, &forecast->parts[i], now_s);
  }
}

void split_apply(const SplitProblem *problem, CellTracker *tracker, const SplitAction *action,
                 const SplitForecast *forecast) {
  Placement placements[TIER_COUNT];
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    placements[tier] = (Placement){problem->costs[tier].node,
                                   action->shares[tier],
                                   {.speed_hz = problem->speed_groups[tier] ? action->speeds_hz[tier] : 0}};
  for (int i = 0; i < forecast->part_count; i++) {
    const ForecastPart *part = &problem->parts[i];
    if (i < problem->earlier_part_count) {
      record_times(&problem->cell->tasks.items[part->task].parts[part->tier - TIER_EDGE], part, &forecast->parts[i],
                   sim_get_time_s(problem->sim));
      continue;
    }
    Allocation *allocation = &placements[part->tier].allocation;
    allocation->transmit_power_w = problem->power_levels[action->power_level].power_w;
    if (action->has_priority) allocation->bandwidth_share = part->radio_share;
  }
  sim_assign(problem->sim, problem->task, placements, TIER_COUNT);
  bool is_contended = false;
  for (const ForecastPart *part = problem->parts + problem->earlier_part_count;
       part < problem->parts + forecast->part_count; part++)
    is_contended |= problem->is_contended[part->tier] || part->shares_radio;
  if (problem->task->job->status == JOB_RUNNING && is_contended) track_task(problem, tracker, forecast);
}
