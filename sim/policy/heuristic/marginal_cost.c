// marginal-cost and drift-plus-penalty: rules that search one forecast of the cell, with different scores.
#include "sim/environment/station_queues.h"
#include "sim/estimate/requirements.h"
#include "sim/forecast/split_search.h"
#include "sim/policy/heuristic/policies.h"
#include "sim/scenario/reading.h"

#include <math.h>

typedef struct {
  EdgeScope edge_scope;
  QueueOrder order;
  bool upload_priority;
  double risk, price, penalty_weight;
} Settings;

static const Key shared_keys[] = {
    EDGE_SCOPE_KEY(Settings),
    KEY_AT("order", KEY_CHOICE, Settings, order, ORDER_HELP, .default_value = "none",
           CHOICES("none", "fifo", "deadline", "shortest")),

    NUMBER_KEY("risk", Settings, risk, NONE,
               "The delay that later arrivals are expected to add to an upload, as a fraction of its duration",
               .default_value = "0.2", .maximum = 1000),
    {0}};

static const Key marginal_cost_keys[] = {
    NUMBER_KEY("price", Settings, price, NONE,
               "The reward that is charged for the radio or edge time of a typical whole task", .default_value = "0.1",
               .maximum = 1000),
    KEY_AT("upload_priority", KEY_FLAG, Settings, upload_priority, UPLOAD_PRIORITY_HELP, .default_value = "true"),
    {0}};

static const Key drift_keys[] = {
    NUMBER_KEY("penalty_weight", Settings, penalty_weight, NONE,
               "V: the weight of a task's forecast reward against the growth of the backlogs", .default_value = "5",
               .minimum = 1e-6, .maximum = 1e9),
    {0}};

typedef struct {
  CellTracker *tracker;
  StationQueues *queues; // null if no task waits; a waiting job's `policy_data` is its QueuedTask
  SplitProblem problem;
  SplitSearch search;
} Rule;

static void create_rule(Policy *policy) {
  const Settings *settings = policy->spec->settings;
  Rule *rule = policy->state = NEW(policy->arena, Rule, 1);
  rule->tracker = cell_tracker_create(policy->arena, policy->scenario);
  if (settings->order != ORDER_NONE)
    rule->queues = station_queues_create(policy->arena, policy->scenario, settings->order);
}

static void begin_episode(Policy *policy) {
  Rule *rule = policy->state;
  cell_tracker_begin_episode(rule->tracker);
  if (rule->queues) station_queues_clear(rule->queues);
}

// Each resource's price is its backlog. Backlogs and demands are in units of a typical task's time on that resource.
static SplitScoring get_drift_scoring(const SplitProblem *problem, const Settings *settings) {
  double radio_backlog_s = 0, typical_s = split_get_typical_time_s(problem),
         local_s = problem->cell->mean_demand.local_s;
  for (const ForecastPart *part = problem->parts; part < problem->parts + problem->earlier_part_count; part++)
    if (part->shares_radio) radio_backlog_s += part->unsent_bits / part->radio_bps;
  radio_backlog_s += problem->radio_background_count * problem->cell->mean_demand.radio_s;
  double weight = get_reward_unit(problem->reward_context.objective) / settings->penalty_weight;
  double shared_weight = typical_s > 0 ? weight / typical_s / typical_s : 0;
  return (SplitScoring){.risk = settings->risk,
                        .radio_price_per_s = shared_weight * radio_backlog_s,
                        .server_price_per_s = shared_weight * problem->servers[TIER_EDGE].load_s,
                        .local_price_per_s =
                            local_s > 0 ? weight * problem->servers[TIER_LOCAL].load_s / local_s / local_s : 0};
}

static void dequeue_job(Rule *rule, const Job *job) {
  if (job->policy_data) station_queues_remove_task(rule->queues, job->policy_data);
}

static void offload_task(Policy *policy, Task *task) {
  const Settings *settings = policy->spec->settings;
  Rule *rule = policy->state;
  SplitProblem *problem = &rule->problem;
  dequeue_job(rule, task->job);
  task->job->policy_data = nullptr;
  split_problem_init(problem, rule->tracker, policy->reward_calculator, policy->sim, task, settings->edge_scope);
  SplitScoring scoring = policy->kind == &marginal_cost_policy
                             ? split_get_marginal_cost_scoring(problem, settings->price, settings->risk)
                             : get_drift_scoring(problem, settings);
  scoring.uses_priority = settings->upload_priority;
  split_search_run(&rule->search, problem, scoring, SPLITS_ANY);
  SplitCandidate best = split_search_evaluate(&rule->search, &rule->search.best->action);
  split_apply(problem, rule->tracker, &best.action, &rule->search.forecast);
}

static void handle_decision(Policy *policy, const Decision *decision) {
  StationQueues *queues = ((Rule *)policy->state)->queues;
  if (decision->kind == DECIDE_TASK) {
    if (queues) decision->job->policy_data = station_queues_add_task(queues, policy->sim, decision->task);
    if (!decision->job->policy_data) offload_task(policy, decision->task);
    return;
  }
  for (int32_t cursor = 0, cell; (cell = station_queues_find_idle_cell(queues, policy->sim, &cursor)) != NO_CELL;)
    offload_task(policy, station_queues_get_task(queues, cell, 0));
}

static void on_job_ended(Policy *policy, const Job *job, double) {
  Rule *rule = policy->state;
  dequeue_job(rule, job);
  cell_tracker_remove_job(rule->tracker, job);
}

#define RULE_POLICY(name, help, keys)                                                                                  \
  {.schema = {name, help, {keys, shared_keys}, sizeof(Settings)},                                                      \
   .check = require_single_tasks,                                                                                      \
   .create = create_rule,                                                                                              \
   .begin_episode = begin_episode,                                                                                     \
   .decide = handle_decision,                                                                                          \
   .on_job_ended = on_job_ended}

const PolicyKind marginal_cost_policy = RULE_POLICY(
    "marginal-cost",
    "The split and speed with the best forecast reward of the whole cell, minus a price for radio and edge time",
    marginal_cost_keys);
const PolicyKind drift_plus_penalty_policy = RULE_POLICY(
    "drift-plus-penalty", "The split and speed with the best forecast reward, minus the Lyapunov drift of the backlogs",
    drift_keys);
