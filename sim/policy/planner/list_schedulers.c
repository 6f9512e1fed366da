// HEFT and CPOP (Topcuoglu, Hariri and Wu, 2002) and PEFT (Arabnejad and Barbosa, 2014). Each lists a job's tasks by a
// priority, and puts each in the earliest slot of some node.
#include "sim/estimate/node_search.h"
#include "sim/estimate/ranks.h"
#include "sim/estimate/tiers.h"
#include "sim/model/compute/scheduler.h"
#include "sim/model/engine/route_view.h"
#include "sim/policy/planner/optimistic_costs.h"
#include "sim/policy/planner/planner.h"
#include "sim/policy/planner/policies.h"

#include <math.h>

static const Key keys[] = {
    {.name = "link_contention",
     .type = KEY_FLAG,
     .offset = offsetof(ListSchedulerSettings, has_link_contention),
     .default_value = "false",
     .help = "Reserves time on shared links for each transfer, and sends the transfers in the planned order"},
    {0}};

typedef struct {
  Planner *planner;
  RankCalculator *rank_calculator;
} ListScheduler;

// The state while one job is planned.
typedef struct {
  Policy *policy;
  Planner *planner;
  Arena *arena;
  Job *job;
  JobRanks ranks;
  const double *priorities;
  const OptimisticCosts *optimistic_costs; // PEFT's
  const bool *is_critical;                 // CPOP's
  int32_t critical_node;
  int32_t anchor_node; // see is_outside_partition
} JobPlan;

static const ListSchedulerSettings *get_settings(const JobPlan *plan) {
  return plan->policy->spec->settings;
}

static void create_scheduler(Policy *policy) {
  ListScheduler *scheduler = policy->state = NEW(policy->arena, ListScheduler, 1);
  const ListSchedulerSettings *settings = policy->spec->settings;
  scheduler->planner = planner_create(policy->arena, policy->scenario, settings->has_link_contention);
  scheduler->rank_calculator = rank_calculator_create(policy->arena, policy->scenario);
}

static void begin_episode(Policy *policy) {
  planner_begin_episode(((ListScheduler *)policy->state)->planner, policy->sim);
}

static void on_job_ended(Policy *policy, const Job *job, double) {
  if (job->policy_data) planner_end_job(((ListScheduler *)policy->state)->planner, job, job->policy_data);
}

// The time that follows a task's finish on `node`: PEFT's optimistic cost, or else `return_s`.
static double get_time_after_s(const JobPlan *plan, const Task *task, int32_t node, double return_s) {
  return plan->optimistic_costs ? get_optimistic_cost_s(plan->optimistic_costs, task, node) : return_s;
}

static double get_slot_end_s(const JobPlan *plan, const Task *task, Slot slot) {
  double after_s = get_time_after_s(plan, task, slot.node, slot.return_s);
  // An optimistic cost includes the return of the result, but not its wait for a link.
  if (get_settings(plan)->has_link_contention && isfinite(slot.return_s)) after_s = fmax(after_s, slot.return_s);
  return slot.finish_s + after_s + (slot.lacks_image ? MAX_ESTIMATE_S : 0);
}

typedef struct {
  NodeSearch base;
  const JobPlan *plan;
} SlotSearch;

static double evaluate_slot_end_s(NodeSearch *search, int32_t node, double min_start_s, double min_return_s) {
  const JobPlan *plan = CONTAINER_OF(search, SlotSearch, base)->plan;
  const Task *task = search->task;
  double after_s = get_time_after_s(plan, task, node, min_return_s);
  // The factor keeps a start that was computed in another order of operations from missing a gap that just fits.
  if (!node_search_may_win(search, node,
                           min_start_s + estimate_run_time_s(plan->policy->scenario, task, node) + after_s) ||
      !node_search_may_win(search, node,
                           planner_bound_finish_s(plan->planner, task, node, min_start_s * (1 - 1e-15)) + after_s) ||
      is_outside_partition(search->sim, plan->job, plan->anchor_node, node))
    return INFINITY;
  return get_slot_end_s(plan, task, planner_find_slot(plan->planner, task, node));
}

static int32_t skip_busy_servers(NodeSearch *search, int32_t node, int32_t end, double min_start_s, double max_start_s,
                                 double run_s) {
  return planner_skip_busy_servers(CONTAINER_OF(search, SlotSearch, base)->plan->planner, node, end,
                                   (GapQuery){min_start_s, max_start_s, run_s});
}

static bool is_candidate(Sim *sim, const Task *task, int32_t node) {
  if (sim_is_usable(sim, task, node)) return true;
  int32_t count = 0;
  const int32_t *candidates = sim_list_candidates(sim, task, &count);
  while (count && candidates[count - 1] != node) count--;
  return count;
}

static void scan_all_nodes(SlotSearch *search) {
  NodeSearch *base = &search->base;
  int32_t count = 0;
  const int32_t *candidates = sim_list_candidates(base->sim, base->task, &count);
  for (int32_t i = 0; i < count; i++) {
    bool is_excluded = is_outside_partition(base->sim, search->plan->job, search->plan->anchor_node, candidates[i]);
    Slot slot = planner_find_slot(search->plan->planner, base->task, candidates[i]);
    double end_s = is_excluded ? INFINITY : get_slot_end_s(search->plan, base->task, slot);
    if (!node_search_may_win(base, slot.node, end_s)) continue;
    base->best_node = slot.node;
    base->best_s = end_s;
  }
}

static int32_t choose_node(const JobPlan *plan, const Task *task) {
  Sim *sim = plan->policy->sim;
  const Job *job = plan->job;
  int32_t critical_node = plan->is_critical && plan->is_critical[task->index] ? plan->critical_node : NO_NODE;
  if (critical_node != NO_NODE && is_candidate(sim, task, critical_node) &&
      !is_outside_partition(sim, job, plan->anchor_node, critical_node))
    return critical_node;
  SlotSearch search = {
      .base = {.sim = sim,
               .task = task,
               .evaluate = evaluate_slot_end_s,
               .skip_servers = skip_busy_servers,
               .ignores_return = plan->optimistic_costs,
               .min_after_s = plan->optimistic_costs ? plan->optimistic_costs->min_edge_s[task->index] : 0,
               .now_s = sim_get_time_s(sim),
               .relative_tolerance = 1e-14,
               .preferred_node = job->source,
               .best_node = NO_NODE},
      .plan = plan};
  const Slot *slots = job->policy_data;
  for (int32_t i = job->graph->first_in[task->index]; i < job->graph->first_in[task->index + 1]; i++) {
    int32_t edge = job->graph->incoming[i];
    const Slot *predecessor = &slots[job->graph->edges[edge].from];
    node_search_add_input(&search.base, (TaskInput){predecessor->node, predecessor->finish_s, job->edge_bits[edge]});
  }
  if (get_settings(plan)->scans_all_nodes)
    scan_all_nodes(&search);
  else
    node_search_visit_candidates(&search.base);
  return search.base.best_node;
}

static void decide_with_priorities(Policy *policy, const Decision *decision, void (*set_priorities)(JobPlan *plan)) {
  if (decision->kind == DECIDE_TASK)
    sim_assign_whole(policy->sim, decision->task, find_earliest_finish_node(policy->sim, decision->task));
  if (decision->kind != DECIDE_JOB) return;
  const ListScheduler *scheduler = policy->state;
  Job *job = decision->job;
  JobPlan plan = {.policy = policy,
                  .planner = scheduler->planner,
                  .arena = arena_create(policy->arena),
                  .job = job,
                  .anchor_node = NO_NODE};
  job->policy_data = (void *)planner_begin_job(plan.planner, job);
  plan.ranks = compute_job_ranks(plan.arena, scheduler->rank_calculator, policy->sim, job);
  if (get_settings(&plan)->scans_all_nodes) plan.ranks.group_ends = nullptr;
  set_priorities(&plan);
  const int32_t *order = sort_tasks_by_priority(plan.arena, job->graph, plan.priorities);
  for (int32_t i = 0; i < job->task_count && job->status == JOB_RUNNING; i++) {
    Task *task = &job->tasks[order[i]];
    Slot slot = planner_find_slot(plan.planner, task, choose_node(&plan, task));
    planner_reserve_slot(plan.planner, task, slot);
    if (!i && plan.ranks.is_partitioned) plan.anchor_node = slot.node;
  }
  arena_destroy(plan.arena);
}

// HEFT

static void set_heft_priorities(JobPlan *plan) {
  plan->priorities = plan->ranks.upward_s;
}

// CPOP

// Of several critical paths, the one that comes first in the file.
static const bool *mark_critical_path(const JobPlan *plan) {
  const Graph *graph = plan->job->graph;
  const JobRanks *ranks = &plan->ranks;
  bool *is_critical = NEW(plan->arena, bool, graph->task_count);
  int32_t task = graph->order[0];
  for (int32_t i = 1; i < graph->task_count && !graph->depth[graph->order[i]]; i++)
    if (rank_exceeds(plan->priorities[graph->order[i]], plan->priorities[task])) task = graph->order[i];
  while (task >= 0) {
    is_critical[task] = true;
    int32_t next = -1;
    double longest_s = 0;
    for (int32_t edge = graph->first_out[task]; edge < graph->first_out[task + 1]; edge++) {
      double path_s = get_mean_transfer_s(ranks, edge) + ranks->upward_s[graph->edges[edge].to];
      if (next >= 0 && !rank_exceeds(path_s, longest_s)) continue;
      next = graph->edges[edge].to;
      longest_s = path_s;
    }
    task = next;
  }
  return is_critical;
}

// The time for `node` to finish its current load and the critical tasks, after their longest cold start. A task not
// allowed on it counts its mean run time.
static double estimate_critical_finish_s(const JobPlan *plan, int32_t node) {
  const Policy *policy = plan->policy;
  const NodeGroup *group = get_node_group(policy->scenario, node);
  double finish_s =
      get_cpu_scheduler(group)->has_unlimited_cores ? 0 : sim_get_load_s(policy->sim, node) / group->cores;
  double cold_start_s = 0;
  bool allows_any = false;
  for (int32_t index = 0; index < plan->job->task_count; index++) {
    if (!plan->is_critical[index]) continue;
    const Task *task = &plan->job->tasks[index];
    bool allowed = sim_is_allowed(policy->sim, task, node);
    finish_s += allowed ? estimate_run_time_s(policy->scenario, task, node) : plan->ranks.run_s[index];
    if (allowed && task->request) cold_start_s = fmax(cold_start_s, estimate_cold_start_s(policy->sim, task, node));
    allows_any |= allowed;
  }
  return allows_any && sim_node_is_up(policy->sim, node) ? cold_start_s + finish_s : INFINITY;
}

typedef struct {
  int32_t node;
  double finish_s;
} CriticalChoice;

// Returns the node's finish time.
static double offer_critical_node(const JobPlan *plan, CriticalChoice *best, int32_t node) {
  double finish_s = estimate_critical_finish_s(plan, node);
  if (finish_s < best->finish_s) *best = (CriticalChoice){node, finish_s};
  return finish_s;
}

// The servers from `server` up to `end` differ only in their load, and in whether they are up.
static void offer_critical_servers(const JobPlan *plan, CriticalChoice *best, int32_t server, int32_t end) {
  Sim *sim = plan->policy->sim;
  const NodeGroup *group = get_node_group(plan->policy->scenario, server);
  for (double max_load_s = INFINITY; server < end;) {
    double finish_s = offer_critical_node(plan, best, server), load_s = sim_get_load_s(sim, server);
    if (sim_node_is_up(sim, server)) {
      if (isinf(finish_s) || load_s == 0 || get_cpu_scheduler(group)->has_unlimited_cores) return;
      // The margin covers the rounding errors of this sum and of the index.
      max_load_s = load_s + group->cores * (best->finish_s - finish_s + 1e-9 * finish_s + 1e-12 * sim_get_time_s(sim));
    }
    if (max_load_s < 0 || ++server == end) return;
    server = sim_skip_servers_above_load(sim, server, end, max_load_s);
  }
}

static int32_t find_critical_node(const JobPlan *plan) {
  const Job *job = plan->job;
  CriticalChoice best = {NO_NODE, INFINITY};
  if (job->source != CONTROLLER) offer_critical_node(plan, &best, job->source);
  for (int32_t server = 0, end = 0; server < plan->policy->scenario->server_count; server = end) {
    end = find_job_range_end(&plan->ranks, server);
    offer_critical_servers(plan, &best, server, end);
  }
  return best.node;
}

static void set_cpop_priorities(JobPlan *plan) {
  double *priorities = compute_downward_ranks_s(plan->arena, &plan->ranks);
  for (int32_t task = 0; task < plan->job->task_count; task++) priorities[task] += plan->ranks.upward_s[task];
  plan->priorities = priorities;
  plan->is_critical = mark_critical_path(plan);
  plan->critical_node = find_critical_node(plan);
}

// PEFT

static void set_peft_priorities(JobPlan *plan) {
  plan->optimistic_costs =
      compute_optimistic_costs(plan->arena, plan->policy->sim, &plan->ranks, plan->policy->spec->location);
  plan->priorities = plan->optimistic_costs->mean_s;
}

static void decide_heft(Policy *policy, const Decision *decision) {
  decide_with_priorities(policy, decision, set_heft_priorities);
}

static void decide_cpop(Policy *policy, const Decision *decision) {
  decide_with_priorities(policy, decision, set_cpop_priorities);
}

static void decide_peft(Policy *policy, const Decision *decision) {
  decide_with_priorities(policy, decision, set_peft_priorities);
}

#define LIST_SCHEDULER(policy_name, decide_function, help_string)                                                      \
  {.schema = {policy_name, help_string, {keys}, sizeof(ListSchedulerSettings)},                                        \
   .plans = true,                                                                                                      \
   .create = create_scheduler,                                                                                         \
   .begin_episode = begin_episode,                                                                                     \
   .decide = decide_function,                                                                                          \
   .on_job_ended = on_job_ended}

const PolicyKind heft_policy =
    LIST_SCHEDULER("heft", decide_heft, "Plans each job by upward rank, each task where it would finish first");
const PolicyKind cpop_policy = LIST_SCHEDULER(
    "cpop", decide_cpop, "Plans each job's critical path on one node, and other tasks where they would finish first");
const PolicyKind peft_policy = LIST_SCHEDULER(
    "peft", decide_peft, "Plans each task where the job could end first, by a table of optimistic costs");
