#include "sim/forecast/split_problem.h"

#include "sim/core/min_max.h"
#include "sim/model/compute/scheduler.h"
#include "sim/model/engine/contention_view.h"

#include <math.h>

// Rates stay within these limits, so that a forecast has no infinite or undefined time.
constexpr double MIN_RATE_BPS = 1e-9;
constexpr double MAX_RATE_BPS = 1e30;
// Lower transmit powers are searched if they could save this part of the largest weight in the reward.
constexpr double MIN_POWER_SAVING = 0.02;

static double clamp_rate_bps(double rate_bps) {
  return min_double(MAX_RATE_BPS, max_double(MIN_RATE_BPS, rate_bps));
}

// Whether the queue of `node` may be full when the smallest part arrives.
static bool has_full_queue(Sim *sim, const Task *task, int32_t node) {
  double admission_s = sim_forecast_admission(sim, task, node).certain_s;
  return admission_s > 0 &&
         (task->size_bits == 0 || admission_s > sim_get_path(sim, task->job->source, node).latency_s);
}

// A tier whose queue is full is excluded, unless all are.
static unsigned find_tier_set(Sim *sim, const Task *task, const int32_t nodes[TIER_COUNT]) {
  unsigned existing_set = 0, admitting_set = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (nodes[tier] == NO_NODE) continue;
    existing_set |= 1U << tier;
    admitting_set |= (unsigned)!has_full_queue(sim, task, nodes[tier]) << tier;
  }
  return admitting_set ? admitting_set : existing_set;
}

static const LinkSpec *get_source_radio(const SplitProblem *problem) {
  int32_t cell = sim_get_cell(problem->sim, problem->task->job->source);
  return cell == NO_CELL ? nullptr : sim_get_scenario(problem->sim)->cells[cell].radio;
}

static void add_route(SplitProblem *problem, Tier tier, Path up) {
  const Task *task = problem->task;
  const TierCost *cost = &problem->costs[tier];
  const LinkSpec *radio = get_source_radio(problem);
  RouteContention route = sim_get_route_contention(problem->sim, task->job->source, cost->node);
  const Allocation *allocation = sim_get_upload_allocation(problem->sim, task, task->job->source);
  if (allocation && allocation->transmit_power_w > 0) {
    double power_w =
        min_double(allocation->transmit_power_w, sim_get_max_transmit_power_w(problem->sim, task->job->source));
    double rate_bps = sim_get_upload_rate_bps(problem->sim, task->job->source, power_w);
    if (rate_bps > 0) route.radio.rate_bps = rate_bps;
  }
  problem->wired_link_ids[tier] = route.wired.link;
  problem->wired_links[tier] = (ForecastLink){clamp_rate_bps(route.wired.rate_bps), route.wired.transfer_count};
  if (route.radio.link) problem->radio_background_count = route.radio.transfer_count;
  problem->is_contended[tier] |= route.radio.link || route.wired.link;
  int wired_link = route.wired.link == problem->wired_link_ids[TIER_EDGE] ? TIER_EDGE : (int)tier;
  problem->own_parts[tier] = (ForecastPart){.unsent_bits = task->size_bits,
                                            .radio_bps = clamp_rate_bps(route.radio.rate_bps),
                                            .radio_share = allocation ? allocation->bandwidth_share : 0,
                                            .max_bps = clamp_rate_bps(up.rate_bps),
                                            .latency_s = cost->up_latency_s,
                                            .compute_s = cost->compute_s,
                                            .return_s = cost->return_s,
                                            .wait_s = cost->wait_s,
                                            .tier = tier,
                                            .wired_link = route.wired.link ? wired_link : NO_WIRED_LINK,
                                            .shares_radio = radio && radio->sharing != LINK_UNSHARED,
                                            .follows_previous = radio && radio->transmit_queue == TRANSMIT_QUEUE_FIFO};
}

static void add_tier(SplitProblem *problem, Tier tier, int32_t node) {
  Sim *sim = problem->sim;
  const Task *task = problem->task;
  const Scenario *scenario = sim_get_scenario(sim);
  const NodeGroup *group = get_node_group(scenario, node);
  int32_t source = task->job->source;
  Path up = sim_get_task_path(sim, task, source, node);
  Path down = task->result_bits > 0 ? estimate_shared_path(sim, node, source) : up;
  // A part's overhead is taken to be that of the whole task, which is an upper bound.
  up.latency_s += sim_estimate_tcp_overhead_s(sim, up, task->size_bits);
  down.latency_s += sim_estimate_tcp_overhead_s(sim, down, task->result_bits);
  TierCost *cost = &problem->costs[tier];
  *cost = estimate_loaded_cost(sim, task, node, up, down);
  cost->wait_s = clamp_estimate_s(cost->wait_s);
  cost->upload_s = clamp_estimate_s(cost->upload_s);
  cost->compute_s = clamp_estimate_s(cost->compute_s);
  cost->return_s = clamp_estimate_s(cost->return_s);
  problem->default_speeds_hz[tier] = task_get_default_speed_hz(scenario, task, node);
  // A batch runs at the node's own speed.
  bool has_speeds = !task->request && (group->speed_level_count > 1 || group->min_speed_hz > 0);
  problem->speed_groups[tier] = has_speeds ? group : nullptr;

  bool has_unlimited_cores = get_cpu_scheduler(group)->has_unlimited_cores;
  int32_t cell = scenario->nodes[node].cell;
  double cores = (double)group->cores * (tier == TIER_EDGE && cell != NO_CELL ? scenario->cells[cell].server_count : 1);
  problem->servers[tier] =
      (ForecastServer){.cores = group->cores,
                       .load_s = has_unlimited_cores ? 0 : sim_get_load_s(sim, node) / group->cores,
                       .priced_cores = has_unlimited_cores ? INFINITY : cores};
  if (tier == TIER_LOCAL) return;
  problem->is_contended[tier] = !has_unlimited_cores;
  add_route(problem, tier, up);
}

static void add_power_levels(SplitProblem *problem, const ForecastPart *part) {
  const Task *task = problem->task;
  const RewardContext *context = &problem->reward_context;
  problem->power_levels[0] = (PowerLevel){.radio_bps = part->radio_bps};
  problem->power_level_count = 1;
  if (task->job->radio_bps[UP] == 0 || context->scale.energy_j == 0 ||
      (task->spec && task->spec->allocation.transmit_power_w > 0))
    return;
  double power_w = sim_get_max_transmit_power_w(problem->sim, task->job->source);
  double full_energy_j = power_w * task->size_bits / part->radio_bps;
  if (context->objective->energy * full_energy_j / context->scale.energy_j <
      MIN_POWER_SAVING * get_reward_unit(context->objective))
    return;
  while (problem->power_level_count < MAX_POWER_LEVELS) {
    power_w /= 4;
    double rate_bps = sim_get_upload_rate_bps(problem->sim, task->job->source, power_w);
    if (rate_bps <= 0) return;
    problem->power_levels[problem->power_level_count++] =
        (PowerLevel){power_w, rate_bps, power_w * task->size_bits / rate_bps - full_energy_j};
  }
}

static bool shares_cores(const SplitProblem *problem, int32_t node) {
  return get_node_group(sim_get_scenario(problem->sim), node)->sharing == SHARING_FAIR;
}

static bool is_forecast(const SplitProblem *problem, const Part *part) {
  return part && (part->state == PART_UPLOADING || (part->state == PART_RUNNING && shares_cores(problem, part->node)));
}

static void add_earlier_part(SplitProblem *problem, const TrackedPart *tracked, Tier tier) {
  Sim *sim = problem->sim;
  const Part *part = tracked->part;
  const LinkSpec *radio = get_source_radio(problem);
  int32_t source = part->task->job->source;
  double now_s = sim_get_time_s(sim);
  ForecastPart *forecast = &problem->parts[problem->earlier_part_count++];
  *forecast = (ForecastPart){.radio_bps = tracked->radio_bps,
                             .radio_share = part->allocation.bandwidth_share,
                             .max_bps = tracked->max_bps,
                             .compute_s = tracked->compute_s,
                             .return_s = tracked->return_s,
                             .wait_s = max_double(0, tracked->start_s - now_s),
                             .task = problem->earlier_task_count,
                             .tier = tier,
                             .uses_server_model = part->node == problem->costs[tier].node};
  if (part->state == PART_RUNNING) {
    forecast->compute_s = sim_get_remaining_s(sim, part);
    return;
  }
  forecast->unsent_bits = sim_get_unsent_bits(sim, part);
  if (forecast->unsent_bits == 0) {
    forecast->latency_s = min_double(tracked->latency_s, max_double(0, tracked->arrival_s - now_s));
    return;
  }
  forecast->latency_s = tracked->latency_s;
  forecast->shares_radio =
      radio && sim_get_cell(sim, source) == sim_get_cell(sim, problem->task->job->source) &&
      (radio->sharing == LINK_FAIR || (radio->sharing == LINK_PER_DEVICE && source == problem->task->job->source));
  forecast->follows_previous = radio && radio->transmit_queue == TRANSMIT_QUEUE_FIFO;
  problem->radio_background_count -= forecast->shares_radio;
  for (int link = TIER_CLOUD; link >= TIER_EDGE && tracked->wired_link; link--)
    if (tracked->wired_link == problem->wired_link_ids[link]) forecast->wired_link = link;
  problem->wired_links[forecast->wired_link].background_count--;
}

// Tasks that a new one can no longer delay leave the tracker.
static void add_earlier_tasks(SplitProblem *problem) {
  TrackedCell *cell = problem->cell;
  double now_s = sim_get_time_s(problem->sim);
  while (problem->earlier_task_count < cell->tasks.count) {
    const TrackedTask *tracked = &cell->tasks.items[problem->earlier_task_count];
    if (!is_forecast(problem, tracked->parts[0].part) && !is_forecast(problem, tracked->parts[1].part)) {
      tracked_cell_remove_task(cell, problem->earlier_task_count);
      continue;
    }
    double fixed_finish_s = tracked->local_finish_s;
    for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++) {
      const TrackedPart *part = &tracked->parts[tier - TIER_EDGE];
      if (is_forecast(problem, part->part))
        add_earlier_part(problem, part, tier);
      else if (part->part)
        fixed_finish_s = max_double(fixed_finish_s, part->finish_s);
    }
    const Job *job = tracked->job;
    problem->tasks[problem->earlier_task_count++] = (ForecastTask){
        tracked->deadline_weight, tracked->delay_weight_per_s,
        job->absolute_deadline_s - now_s + get_deadline_grace_s(job->relative_deadline_s, job->absolute_deadline_s),
        max_double(0, fixed_finish_s - now_s)};
  }
  if (problem->radio_background_count < 0) problem->radio_background_count = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (problem->wired_links[tier].background_count < 0) problem->wired_links[tier].background_count = 0;
}

// Appends `run_s` to the core that is free first, and keeps `free_s` ascending.
static void occupy_first_core(double *free_s, int core_count, double run_s) {
  double end_s = free_s[0] + run_s;
  int index = 0;
  for (; index + 1 < core_count && free_s[index + 1] < end_s; index++) free_s[index] = free_s[index + 1];
  free_s[index] = end_s;
}

// `foreign_count` parts that are not forecast, with the total run time `foreign_s`, are assumed to arrive now.
static void add_queue_model(ForecastServer *server, const ServerBacklog *backlog, int32_t foreign_count,
                            double foreign_s) {
  double free_s[MAX_LISTED_EXECUTIONS + MAX_FORECAST_CORES] = {};
  int core_count =
      backlog->count + MAX_FORECAST_CORES < server->cores ? backlog->count + MAX_FORECAST_CORES : server->cores;

  for (int i = 0; i < backlog->count; i++) occupy_first_core(free_s, core_count, backlog->remaining_s[i]);
  bool has_spare_cores = server->cores >= backlog->count + backlog->reserved_count + MAX_FORECAST_CORES;
  int step_count = foreign_count < MAX_LISTED_EXECUTIONS ? foreign_count : MAX_LISTED_EXECUTIONS;
  for (int i = 0; i < step_count && foreign_s > 0 && !has_spare_cores; i++)
    occupy_first_core(free_s, core_count, foreign_s / step_count);
  for (int i = 0; i < MAX_FORECAST_CORES; i++) server->core_free_s[i] = i < core_count ? free_s[i] : INFINITY;
  server->model = SERVER_QUEUE;
}

// Where the engine's own estimate covers more, such as services, allocations and stale observations, that one is used.
static void add_server_model(SplitProblem *problem, Tier tier) {
  const Task *task = problem->task;
  ForecastServer *server = &problem->servers[tier];
  int32_t node = problem->costs[tier].node;
  const Scenario *scenario = sim_get_scenario(problem->sim);
  const NodeGroup *group = get_node_group(scenario, node);
  ServerBacklog backlog;
  if (server->priced_cores == INFINITY || group->sharing == SHARING_FAIR_PER_SOURCE || task->request ||
      (task->spec && task->spec->allocation.cpu_share > 0) ||
      !sim_get_server_backlog(problem->sim, task, node, &backlog))
    return;
  int32_t forecast_count = 0;
  double forecast_s = 0;
  for (const ForecastPart *part = problem->parts; part < problem->parts + problem->earlier_part_count; part++) {
    if (part->tier != tier || !part->uses_server_model) continue;
    forecast_count++;
    forecast_s += part->compute_s;
  }
  ForecastPart *own_part = &problem->own_parts[tier];
  own_part->uses_server_model = true;
  if (group->sharing == SHARING_FAIR) {
    server->model = SERVER_SHARED_CORES;
    server->background_count = backlog.count + backlog.reserved_count - forecast_count;
    own_part->compute_s =
        estimate_run_time_s(scenario, task, node) * group->speed_hz / problem->default_speeds_hz[tier];
    return;
  }
  add_queue_model(server, &backlog, backlog.reserved_count - forecast_count, backlog.reserved_s - forecast_s);
  problem->costs[tier].wait_s = server->core_free_s[0];
}

static TaskDemand get_task_demand(const SplitProblem *problem) {
  const Task *task = problem->task;
  const Scenario *scenario = sim_get_scenario(problem->sim);
  const TaskDemand *mean = &problem->cell->mean_demand;
  TaskDemand demand = {};
  double max_delay_s = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!(problem->tier_set >> tier & 1)) continue;
    const ForecastPart *part = &problem->own_parts[tier];
    const TierCost *cost = &problem->costs[tier];
    if (cost->upload_s >= MAX_ESTIMATE_S) return *mean; // nothing is reachable
    double run_s = clamp_estimate_s(estimate_run_time_s(scenario, task, cost->node));
    max_delay_s = max_double(max_delay_s, cost->up_latency_s + cost->upload_s + run_s);
    if (tier == TIER_LOCAL) demand.local_s = run_s;
    if (tier == TIER_EDGE) demand.edge_s = run_s / problem->servers[tier].priced_cores;
    if (part->shares_radio && get_source_radio(problem)->sharing == LINK_FAIR)
      demand.radio_s = task->size_bits / part->radio_bps;
    if (part->wired_link)
      demand.wired_s = max_double(demand.wired_s, task->size_bits / problem->wired_links[part->wired_link].rate_bps);
  }
  // A server that is down or full says nothing about the size of tasks.
  if (!(problem->tier_set >> TIER_EDGE & 1)) demand.edge_s = mean->edge_s;
  demand.scale_s = task->job->relative_deadline_s < INFINITY ? task->job->relative_deadline_s : max_delay_s;
  return demand;
}

void split_problem_init(SplitProblem *problem, CellTracker *tracker, RewardCalculator *reward_calculator, Sim *sim,
                        Task *task, EdgeScope edge_scope) {
  const Job *job = task->job;
  assert(job->task_count == 1);
  int32_t nodes[TIER_COUNT];
  find_tier_nodes(sim, task, edge_scope, nodes);
  problem->sim = sim;
  problem->task = task;
  problem->cell = cell_tracker_get_cell(tracker, job->cell);
  problem->reward_context = reward_get_context(reward_calculator, sim, job);
  problem->tier_set = find_tier_set(sim, task, nodes);
  problem->is_divisible = !task->request || !task->request->output_tokens;
  problem->work_error = task->spec && task->spec->has_work_error ? task->spec->work_error : job->workload->work_error;
  problem->radio_background_count = problem->earlier_task_count = problem->earlier_part_count = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    problem->costs[tier] = (TierCost){.node = NO_NODE};
    problem->servers[tier] = (ForecastServer){.priced_cores = INFINITY};
    problem->own_parts[tier] = (ForecastPart){.radio_bps = MAX_RATE_BPS};
    problem->wired_links[tier] = (ForecastLink){.rate_bps = MAX_RATE_BPS};
    problem->wired_link_ids[tier] = problem->speed_groups[tier] = nullptr;
    problem->default_speeds_hz[tier] = 0;
    problem->is_contended[tier] = false;
    if (problem->tier_set >> tier & 1) add_tier(problem, tier, nodes[tier]);
  }
  const ForecastPart *remote_part = &problem->own_parts[problem->tier_set >> TIER_EDGE & 1 ? TIER_EDGE : TIER_CLOUD];
  add_power_levels(problem, remote_part);
  problem->allows_priority =
      remote_part->shares_radio && remote_part->radio_share == 0 && sim_allows_bandwidth_shares(sim);
  add_earlier_tasks(problem);
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++)
    if (problem->tier_set >> tier & 1) add_server_model(problem, tier);
  for (ForecastPart *part = problem->parts; part < problem->parts + problem->earlier_part_count; part++)
    part->uses_server_model &= problem->servers[part->tier].model != SERVER_FIXED_WAIT;

  const RewardContext *context = &problem->reward_context;
  problem->tasks[problem->earlier_task_count] = (ForecastTask){
      .deadline_weight = context->objective->deadline,
      .delay_weight_per_s = context->scale.delay_s > 0 ? context->objective->delay / context->scale.delay_s : 0,
      .remaining_time_s =
          context->remaining_time_s + get_deadline_grace_s(context->remaining_time_s, 0) + context->clock_error_s};
  problem->demand = get_task_demand(problem);
  tracked_cell_add_demand(problem->cell, &problem->demand);
}
