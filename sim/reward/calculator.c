#include "sim/reward/calculator.h"

#include "sim/core/min_max.h"
#include "sim/estimate/charges.h"
#include "sim/estimate/ranks.h"
#include "sim/reward/round_trips.h"
#include "sim/reward/server_front.h"

#include <assert.h>
#include <math.h>
#include <string.h>

// The cost of a late or lost job without an `objective`, in typical delays.
constexpr double MISS_PENALTY = 4;
// The fraction of an expected deadline miss that is charged. It is below 1 because some would occur anyway.
constexpr double EXPECTED_MISS_WEIGHT = 0.8;

// The delay on one idle server, as a function of the task.
typedef struct {
  double up_latency_s, up_s_per_bit, s_per_cycle, down_latency_s, down_s_per_bit;
} DelayCoefficients;

// The servers that the unrestricted tasks of one cell, or of the controller, can use. It is applicable if each tier has
// one speed that matters, and no path can be better than the usual one.
typedef struct {
  int server_count;
  DelayCoefficients servers[TIER_COUNT - 1];
} CellDelayModel;

struct RewardCalculator {
  Arena *arena;
  const Scenario *scenario;
  bool uses_energy;
  Objective weights[2]; // by whether the job has a deadline
  ServerFront edge_fronts[FRONT_KIND_COUNT];
  ServerFront *cell_fronts[FRONT_KIND_COUNT]; // by cell; created on first use, for cells with several servers
  LIST(TierCost) options[TIER_COUNT];
  RoundTripCache round_trips;

  // Delay is the only scaled term for jobs without deadlines or energy, as in most queueing studies. Their rewards and
  // bounds are computed from cached coefficients.
  // `delay_models` is by cell + 1, with the controller first, and is null if energy has a weight or delay has none.
  // Consecutive cells with equal coefficients share a model.
  const CellDelayModel **delay_models, *newest_model;
  const Job *modelled_job; // the last job that was rewarded, if its model was applicable
  double modelled_bound, modelled_min_delay_s;

  // The last job that was rewarded, if that took its scale. Its bound follows, and needs the same one.
  const Job *scaled_job;
  RewardScale last_scale;

  // Set at the first DAG job.
  RankCalculator *rank_calculator;
  ServerOrder server_order;
};

static bool link_uses_energy(const LinkSpec *link) {
  return link && (link->energy_j_per_bit > 0 || link->channel.bandwidth_hz > 0);
}

static bool has_node_energy_model(const Scenario *scenario) {
  for (const NodeGroup *group = scenario->groups; group < scenario->groups + scenario->group_count; group++)
    if (group->energy_j_per_bit > 0 || group->energy_j_per_cycle > 0 || group->capacitance > 0 ||
        group->busy_power_w > group->idle_power_w)
      return true;
  return false;
}

bool scenario_uses_energy(const Scenario *scenario) {
  if (has_node_energy_model(scenario)) return true;
  for (const CellSpec *cell = scenario->cells; cell < scenario->cells + scenario->cell_count; cell++)
    if (link_uses_energy(cell->radio)) return true;
  for (int32_t link = 0; link < scenario->graph.link_count; link++)
    if (link_uses_energy(scenario->graph.links[link].spec)) return true;
  for (int32_t mesh = 0; mesh < scenario->graph.mesh_count; mesh++)
    if (link_uses_energy(scenario->graph.meshes[mesh].spec)) return true;
  return false;
}

// Without a node energy model, local execution is free and any transmit energy would be all of E_max.
static Objective compute_weights(const Scenario *scenario, bool has_deadline) {
  if (scenario->objective.given) return scenario->objective;
  return (Objective){.deadline = 1, .energy = has_node_energy_model(scenario), .delay = !has_deadline};
}

static const Objective *get_job_weights(const RewardCalculator *calculator, const Job *job) {
  return &calculator->weights[job->relative_deadline_s < INFINITY];
}

// Whether the reward depends only on whether the job is on time, and on the balance.
static bool has_no_scaled_term(const RewardCalculator *calculator, const Objective *weights) {
  return weights->delay == 0 && !weights->weighs_charges && (weights->energy == 0 || !calculator->uses_energy);
}

RewardCalculator *reward_calculator_create(Arena *arena, const Scenario *scenario) {
  RewardCalculator *calculator = NEW(arena, RewardCalculator, 1);
  *calculator = (RewardCalculator){.arena = arena,
                                   .scenario = scenario,
                                   .uses_energy = scenario_uses_energy(scenario),
                                   .weights = {compute_weights(scenario, false), compute_weights(scenario, true)}};
  for (FrontKind kind = 0; kind < FRONT_KIND_COUNT; kind++)
    calculator->edge_fronts[kind] = server_front_create(arena, scenario, kind, 0, scenario->edge_count);
  const Objective *weights = &calculator->weights[false];
  if (weights->delay > 0 && !weights->weighs_charges && (weights->energy == 0 || !calculator->uses_energy))
    calculator->delay_models = NEW(arena, const CellDelayModel *, scenario->cell_count + 1);
  return calculator;
}

static void add_cost(RewardCalculator *calculator, const Task *task, int32_t node, Path up, Path down) {
  if (up.rate_bps > 0)
    LIST_PUSH(calculator->arena, calculator->options[get_node_tier(calculator->scenario, node)],
              estimate_idle_cost(calculator->scenario, task, node, up, down));
}

static void add_node(RewardCalculator *calculator, Sim *sim, const Job *job, int32_t node, RoundTripKind path_kind) {
  const Task *task = job->tasks;
  if (task->spec && !target_contains(calculator->scenario, task->spec->pin, node)) return;
  if (estimate_run_time_s(calculator->scenario, task, node) == INFINITY) return;
  RoundTrip paths = round_trip_cache_get(&calculator->round_trips, calculator->arena, sim, job, node, path_kind);
  add_cost(calculator, task, node, paths.up, paths.down);
}

// `cell` has servers.
static ServerFront get_cell_front(RewardCalculator *calculator, FrontKind kind, int32_t cell) {
  const Scenario *scenario = calculator->scenario;
  const CellSpec *spec = &scenario->cells[cell];
  if (spec->server_count == 1) return (ServerFront){&spec->first_server, 1};
  if (!calculator->cell_fronts[kind])
    calculator->cell_fronts[kind] = NEW(calculator->arena, ServerFront, scenario->cell_count);
  ServerFront *front = &calculator->cell_fronts[kind][cell];
  if (!front->count)
    *front = server_front_create(calculator->arena, scenario, kind, spec->first_server,
                                 spec->first_server + spec->server_count);
  return *front;
}

// Returns the added servers if they are in the job's own cell. Only that has the best path in every respect: a farther
// server may have a faster one.
static ServerFront add_nearest_cell_servers(RewardCalculator *calculator, Sim *sim, const Job *job, FrontKind kind,
                                            RoundTripKind path_kind) {
  int32_t cell = job->source == CONTROLLER ? NO_CELL : sim_get_nearest_server_cell(sim, job->cell);
  if (cell == NO_CELL) return (ServerFront){};
  ServerFront front = get_cell_front(calculator, kind, cell);
  for (int32_t i = 0; i < front.count; i++) add_node(calculator, sim, job, front.nodes[i], path_kind);
  return cell == job->cell ? front : (ServerFront){};
}

static void add_remote_servers(RewardCalculator *calculator, Sim *sim, const Job *job, FrontKind kind,
                               ServerFront own_front) {
  Path up[2], down[2];
  int path_count = -1;
  ServerFront front = calculator->edge_fronts[kind];
  for (int32_t index = 0; index < front.count; index++) {
    int32_t node = front.nodes[index];
    if (server_front_covers(calculator->scenario, kind, own_front, node)) continue;
    if (path_count < 0) {
      path_count = sim_get_best_remote_paths(sim, job, UP, up);
      sim_get_best_remote_paths(sim, job, DOWN, down);
    }
    for (int i = 0; i < path_count; i++) add_cost(calculator, job->tasks, node, up[i], down[i]);
  }
}

// Fills `options` with the task's usual nodes or, with `for_bound`, with every node that might be better, on best-case
// paths.
static void list_options(RewardCalculator *calculator, Sim *sim, const Job *job, bool for_bound) {
  const Scenario *scenario = calculator->scenario;
  const TaskSpec *spec = job->tasks->spec;
  RoundTripKind path_kind = for_bound ? ROUND_TRIP_BEST : ROUND_TRIP_INTACT;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) calculator->options[tier].count = 0;
  if (node_has_processor(scenario, job->source)) add_node(calculator, sim, job, job->source, path_kind);
  if (spec && (spec->time_count || spec->pin.kind > TARGET_TIER)) {
    for (int32_t node = 0; node < scenario->server_count; node++) add_node(calculator, sim, job, node, path_kind);
    return;
  }
  int32_t cloud_count = 0;
  const int32_t *clouds = sim_list_cloud_groups(sim, &cloud_count);
  for (int32_t i = 0; i < cloud_count; i++) add_node(calculator, sim, job, clouds[i], path_kind);
  if (spec && spec->pin.kind == TARGET_TIER && spec->pin.index != TIER_EDGE) return;
  FrontKind kind = for_bound ? FRONT_CHEAPEST : FRONT_COSTLIEST;
  ServerFront own_front = add_nearest_cell_servers(calculator, sim, job, kind, path_kind);
  if (for_bound || !calculator->options[TIER_EDGE].count) add_remote_servers(calculator, sim, job, kind, own_front);
}

static RewardScale get_unit_scale(const RewardCalculator *calculator) {
  return (RewardScale){.energy_j = calculator->uses_energy, .delay_s = 1, .charges = {1, 1}};
}

// The maximum over `options`, plus that of a result from each tier.
static Charges find_max_charges(const RewardCalculator *calculator) {
  Charges max_charges = {}, total_return = {};
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    Charges max_return = {};
    for (int32_t i = 0; i < calculator->options[tier].count; i++) {
      max_charges = get_max_charges(max_charges, calculator->options[tier].items[i].charges);
      max_return = get_max_charges(max_return, calculator->options[tier].items[i].return_charges);
    }
    total_return = add_charges(total_return, 1, max_return);
  }
  return add_charges(max_charges, 1, total_return);
}

static RewardScale compute_task_scale(RewardCalculator *calculator, Sim *sim, const Job *job) {
  if (!calculator->scenario->objective.normalizes) return get_unit_scale(calculator);
  RewardScale scale = {0};
  const Objective *weights = get_job_weights(calculator, job);
  if (!calculator->uses_energy && weights->delay == 0 && !weights->weighs_charges) return scale;
  list_options(calculator, sim, job, false);
  if (weights->weighs_charges) scale.charges = find_max_charges(calculator);
  double total_return_j = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    double return_j = 0;
    for (int32_t i = 0; i < calculator->options[tier].count; i++) {
      const TierCost *cost = &calculator->options[tier].items[i];
      double finish_s = tier_cost_get_finish_s(cost, 1);
      if (cost->energy_j > scale.energy_j) scale.energy_j = cost->energy_j;
      if (finish_s > scale.delay_s) scale.delay_s = finish_s;
      if (cost->return_energy_j > return_j) return_j = cost->return_energy_j;
    }
    total_return_j += return_j;
  }
  scale.energy_j += total_return_j;
  return scale;
}

static RewardScale compute_dag_scale(RewardCalculator *calculator, Sim *sim, const Job *job) {
  if (!calculator->scenario->objective.normalizes) return get_unit_scale(calculator);
  if (!calculator->rank_calculator) {
    calculator->server_order = sort_servers_by_speed(calculator->arena, calculator->scenario);
    calculator->rank_calculator = rank_calculator_create(calculator->arena, calculator->scenario);
  }
  return (RewardScale){.energy_j = estimate_job_max_energy_j(sim, &calculator->server_order, job),
                       .delay_s = estimate_serial_time_s(calculator->rank_calculator, sim, job),
                       .charges = calculator->scenario->objective.weighs_charges
                                      ? estimate_job_max_charges(sim, &calculator->server_order, job)
                                      : (Charges){}};
}

static RewardScale compute_scale(RewardCalculator *calculator, Sim *sim, const Job *job) {
  return job->task_count == 1 ? compute_task_scale(calculator, sim, job) : compute_dag_scale(calculator, sim, job);
}

// The remaining time is not taken from `absolute_deadline_s`, so that it is exact at arrival.
RewardContext reward_get_context(RewardCalculator *calculator, Sim *sim, const Job *job) {
  return (RewardContext){.objective = get_job_weights(calculator, job),
                         .scale = compute_scale(calculator, sim, job),
                         .remaining_time_s = job->relative_deadline_s - (sim_get_time_s(sim) - job->arrival_s),
                         .clock_error_s = get_clock_error_s(sim_get_time_s(sim))};
}

// Without these charges, losing a job early would count as a short delay and a saving of energy. A workload that drops
// late jobs asks for that saving.
static JobOutcome add_loss_charges(JobOutcome outcome, RewardScale scale, const Job *job) {
  outcome.delay_s += scale.delay_s;
  if (job->workload->on_deadline == DEADLINE_DROP) return outcome;
  outcome.energy_j = fmax(outcome.energy_j, scale.energy_j);
  outcome.charges = get_max_charges(outcome.charges, scale.charges);
  return outcome;
}

static RewardContext get_final_context(RewardCalculator *calculator, Sim *sim, const Job *job) {
  RewardContext context = {.objective = get_job_weights(calculator, job)};
  if (!has_no_scaled_term(calculator, context.objective)) context.scale = compute_scale(calculator, sim, job);
  return context;
}

static bool are_paths_equivalent(Path path, Path other) {
  return path.rate_bps == other.rate_bps && path.latency_s == other.latency_s;
}

static const CellDelayModel INAPPLICABLE_MODEL = {};

static bool are_models_equal(const CellDelayModel *model, const CellDelayModel *other) {
  for (int i = 0; i < model->server_count; i++) {
    const DelayCoefficients *a = &model->servers[i], *b = &other->servers[i];
    if (a->up_latency_s != b->up_latency_s || a->up_s_per_bit != b->up_s_per_bit || a->s_per_cycle != b->s_per_cycle ||
        a->down_latency_s != b->down_latency_s || a->down_s_per_bit != b->down_s_per_bit)
      return false;
  }
  return model->server_count == other->server_count;
}

[[gnu::noinline]] static const CellDelayModel *create_delay_model(RewardCalculator *calculator, Sim *sim,
                                                                  const Job *job) {
  const CellDelayModel *inapplicable = &INAPPLICABLE_MODEL;
  CellDelayModel model = {};
  int32_t usual_nodes[TIER_COUNT];
  list_options(calculator, sim, job, false);
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (calculator->options[tier].count > 1) return inapplicable;
    usual_nodes[tier] = calculator->options[tier].count ? calculator->options[tier].items->node : NO_NODE;
  }
  list_options(calculator, sim, job, true);
  for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++) {
    int32_t node = usual_nodes[tier], source = job->source;
    if (calculator->options[tier].count != (node != NO_NODE)) return inapplicable;
    if (node == NO_NODE) continue;
    double speed_hz = get_node_group(calculator->scenario, node)->speed_hz;
    if (get_node_group(calculator->scenario, calculator->options[tier].items->node)->speed_hz != speed_hz)
      return inapplicable;
    Path up = sim_get_intact_path(sim, job, source, node), down = sim_get_intact_path(sim, job, node, source);
    if ((tier == TIER_EDGE && source != CONTROLLER && sim_get_nearest_server_cell(sim, job->cell) == NO_CELL) ||
        !(up.rate_bps > 0 && down.rate_bps > 0) ||
        !are_paths_equivalent(up, sim_get_best_path(sim, job, source, node)) ||
        !are_paths_equivalent(down, sim_get_best_path(sim, job, node, source)))
      return inapplicable;
    model.servers[model.server_count++] =
        (DelayCoefficients){up.latency_s, 1 / up.rate_bps, 1 / speed_hz, down.latency_s, 1 / down.rate_bps};
  }
  if (!model.server_count && job->source == CONTROLLER) return inapplicable;
  if (!calculator->newest_model || !are_models_equal(&model, calculator->newest_model))
    calculator->newest_model = memcpy(NEW(calculator->arena, CellDelayModel, 1), &model, sizeof model);
  return calculator->newest_model;
}

// Returns null unless `job` has completed, has no deadline, and its cell's model is applicable.
static const CellDelayModel *find_delay_model(RewardCalculator *calculator, Sim *sim, const Job *job) {
  if (!calculator->delay_models || job->relative_deadline_s < INFINITY || job->status != JOB_DONE ||
      job->task_count > 1 || job->radio_bps[UP] > 0 || (job->cell == NO_CELL && job->source != CONTROLLER) ||
      task_has_pin_or_times(job->tasks))
    return nullptr;
  const CellDelayModel **model = &calculator->delay_models[job->cell + 1];
  if (!*model) *model = create_delay_model(calculator, sim, job);
  return *model == &INAPPLICABLE_MODEL ? nullptr : *model;
}

// Also stores the bound, which needs the same delays.
static double compute_modelled_reward(RewardCalculator *calculator, const CellDelayModel *model, const Job *job) {
  const Task *task = job->tasks;
  LinearDelay delays[TIER_COUNT] = {};
  int count = 0;
  double max_delay_s = 0;
  if (node_has_processor(calculator->scenario, job->source)) {
    max_delay_s = estimate_run_time_s(calculator->scenario, task, job->source);
    delays[count++] = (LinearDelay){0, max_delay_s};
  }
  for (const DelayCoefficients *server = model->servers; server < model->servers + model->server_count; server++) {
    LinearDelay delay = {
        (task->size_bits > 0 ? server->up_latency_s : 0) +
            (task->result_bits > 0 ? server->down_latency_s + task->result_bits * server->down_s_per_bit : 0),
        task->size_bits * server->up_s_per_bit + task->work_cycles * server->s_per_cycle};
    max_delay_s = max_double(max_delay_s, delay.fixed_s + delay.divisible_s);
    delays[count++] = delay;
  }
  RewardContext context = {.objective = &calculator->weights[false], .scale.delay_s = max_delay_s};
  calculator->modelled_job = job;
  calculator->modelled_min_delay_s = split_find_min_delay_s(delays, count);
  calculator->modelled_bound =
      compute_reward(&context, (JobOutcome){.is_on_time = true, .delay_s = calculator->modelled_min_delay_s});
  return compute_reward(&context, get_job_outcome(calculator->scenario, job));
}

[[gnu::noinline]] static double compute_general_reward(RewardCalculator *calculator, Sim *sim, const Job *job) {
  calculator->modelled_job = calculator->scaled_job = nullptr;
  if (job_is_censored(calculator->scenario, job)) return NAN;
  RewardContext context = get_final_context(calculator, sim, job);
  if (!has_no_scaled_term(calculator, context.objective)) calculator->scaled_job = job;
  calculator->last_scale = context.scale;
  JobOutcome outcome = get_job_outcome(calculator->scenario, job);
  return compute_reward(&context, job_is_lost(job) ? add_loss_charges(outcome, context.scale, job) : outcome);
}

double reward_compute_for_job(RewardCalculator *calculator, Sim *sim, const Job *job) {
  const CellDelayModel *model = find_delay_model(calculator, sim, job);
  return model ? compute_modelled_reward(calculator, model, job) : compute_general_reward(calculator, sim, job);
}

static RewardContext get_delay_only_context(double typical_delay_s, double miss_penalty) {
  static const Objective delay_only = {.delay = 1};
  assert(typical_delay_s > 0);
  return (RewardContext){.objective = &delay_only, .scale.delay_s = typical_delay_s, .miss_penalty = miss_penalty};
}

double reward_compute_for_scheduler(RewardCalculator *calculator, Sim *sim, const Job *job, double typical_delay_s) {
  if (calculator->scenario->objective.given) return reward_compute_for_job(calculator, sim, job);
  if (job_is_censored(calculator->scenario, job)) return NAN;
  RewardContext context = get_delay_only_context(typical_delay_s, MISS_PENALTY);
  return compute_reward(&context, get_job_outcome(calculator->scenario, job));
}

double reward_compute_accrued(RewardCalculator *calculator, Sim *sim, const Job *job, double typical_delay_s) {
  RewardContext context = calculator->scenario->objective.given ? get_final_context(calculator, sim, job)
                                                                : get_delay_only_context(typical_delay_s, 0);
  return compute_reward(&context, get_job_outcome(calculator->scenario, job));
}

static void apply_min_charges(const Scenario *scenario, const Task *task, TierCost *cost) {
  const NodeGroup *group = get_node_group(scenario, cost->node);
  Charges full_speed = estimate_compute_charges(scenario, task, cost->node, group->speed_hz), saving = {};
  for (int32_t level = 0; level + 1 < group->speed_level_count; level++)
    saving = get_max_charges(
        saving, add_charges(full_speed, -1,
                            estimate_compute_charges(scenario, task, cost->node, group->speed_levels_hz[level])));
  cost->charges = add_charges(cost->charges, -1, saving);
}

// For the bound, a node has both its highest speed and the energy of its minimum-energy level.
static void apply_min_energy_levels(RewardCalculator *calculator, const Task *task) {
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    for (int32_t i = 0; i < calculator->options[tier].count; i++) {
      TierCost *cost = &calculator->options[tier].items[i];
      const NodeGroup *group = get_node_group(calculator->scenario, cost->node);
      double saving_j = 0;
      for (int32_t level = 0; level + 1 < group->speed_level_count; level++)
        saving_j = fmax(saving_j, estimate_full_speed_energy_j(calculator->scenario, task, cost->node) -
                                      estimate_compute_energy_j(calculator->scenario, task, cost->node,
                                                                group->speed_levels_hz[level]));
      cost->energy_j -= saving_j;
      if (calculator->scenario->objective.weighs_charges) apply_min_charges(calculator->scenario, task, cost);
    }
}

static TierCost get_option(const RewardCalculator *calculator, Tier tier, int32_t index) {
  return calculator->options[tier].count ? calculator->options[tier].items[index] : (TierCost){.node = NO_NODE};
}

// No split over the tiers of `set` has a higher reward. It is infinite if the objective weighs charges.
static double compute_reward_limit(const TierCost costs[TIER_COUNT], unsigned set, const RewardContext *context) {
  if (context->objective->weighs_charges) return INFINITY;
  double energy_j = INFINITY, return_energy_j = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!(set >> tier & 1)) continue;
    energy_j = min_double(energy_j, costs[tier].energy_j);
    return_energy_j += costs[tier].return_energy_j;
  }
  return compute_reward(context, (JobOutcome){.is_on_time = true, .energy_j = energy_j + return_energy_j});
}

// Returns the maximum of `bound` and the rewards of all splits.
static double raise_bound(double bound, const TierCost costs[TIER_COUNT], const RewardContext *context) {
  static constexpr unsigned SETS_BY_SIZE[TIER_SET_COUNT] = {2, 4, 1, 6, 3, 5, 7};
  for (unsigned i = 0; i < TIER_SET_COUNT; i++) {
    if (compute_reward_limit(costs, SETS_BY_SIZE[i], context) <= bound) continue;
    double reward = split_find_best(costs, SETS_BY_SIZE[i], context).reward;
    if (reward > bound) bound = reward;
  }
  return bound;
}

double reward_compute_bound(RewardCalculator *calculator, Sim *sim, const Job *job) {
  if (job->task_count > 1) return NAN;
  if (job == calculator->modelled_job) return calculator->modelled_bound;
  const Objective *objective = get_job_weights(calculator, job);
  if (has_no_scaled_term(calculator, objective) && (job->status == JOB_DONE || job->relative_deadline_s == INFINITY))
    return objective->deadline;
  RewardScale scale = job == calculator->scaled_job ? calculator->last_scale : compute_task_scale(calculator, sim, job);
  calculator->scaled_job = nullptr;
  RewardContext reward_context = {.objective = objective, .scale = scale, .remaining_time_s = job->relative_deadline_s};
  list_options(calculator, sim, job, true);
  apply_min_energy_levels(calculator, job->tasks);
  double bound = -INFINITY;
  for (int32_t edge = 0; !edge || edge < calculator->options[TIER_EDGE].count; edge++)
    for (int32_t cloud = 0; !cloud || cloud < calculator->options[TIER_CLOUD].count; cloud++) {
      TierCost costs[] = {get_option(calculator, TIER_LOCAL, 0), get_option(calculator, TIER_EDGE, edge),
                          get_option(calculator, TIER_CLOUD, cloud)};
      bound = raise_bound(bound, costs, &reward_context);
    }
  // A job that is lost on arrival can have a higher reward than a late one.
  return fmax(bound, compute_reward(&reward_context, add_loss_charges((JobOutcome){}, reward_context.scale, job)));
}

bool reward_find_min_delay_s(const RewardCalculator *calculator, const Job *job, double *delay_s) {
  *delay_s = calculator->modelled_min_delay_s;
  return job == calculator->modelled_job && job->task_count == 1 && !job->tasks->request;
}

double reward_shape_for_training(RewardCalculator *calculator, Sim *sim, const Job *job, double reward,
                                 double expected_misses) {
  const Objective *objective = get_job_weights(calculator, job);
  double bound = reward_compute_bound(calculator, sim, job);
  reward -= (isfinite(bound) ? bound : 0) + EXPECTED_MISS_WEIGHT * objective->deadline * expected_misses;
  return reward / get_reward_unit(objective);
}
