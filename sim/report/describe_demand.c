#include "sim/report/describe_demand.h"

#include "sim/report/describe_services.h"
#include "sim/scenario/formats/arrival_trace.h"

#include <math.h>

TaskMeans get_task_means(const Scenario *scenario, const TaskSpec *task, const TraceRow *row) {
  ServiceWork work = estimate_service_work(scenario->services, task->service, row);
  TaskMeans means = {
      .size_bits = row && !isnan(row->size_bits) ? row->size_bits : distribution_get_mean(&task->size_bits),
      .result_bits = row && !isnan(row->result_bits) ? row->result_bits : distribution_get_mean(&task->result_bits),
      .prompt_tokens = work.prompt_tokens,
      .output_tokens = work.output_tokens};
  if (work.output_tokens > 0)
    means.cycles = work.token_cycles;
  else if (row && !isnan(row->work_cycles))
    means.cycles = row->work_cycles * (row->is_work_per_bit ? means.size_bits : 1);
  else
    means.cycles = distribution_get_mean(&task->work) * (task->work_per_bit ? means.size_bits : 1);
  return means;
}

TaskMeans compute_workload_means(Arena *arena, const Scenario *scenario, const Workload *workload) {
  const TraceBinding *trace = &workload->arrivals.trace;
  double row_count = trace->file ? (double)(trace->end_row - trace->first_row) : 0;
  if (row_count == 0) return get_task_means(scenario, workload->graphs->tasks, nullptr);
  Arena *scratch = arena_create(arena);
  ArrivalReader *reader = arrival_reader_create(scratch, workload);
  TaskMeans sums = {};
  for (int64_t index = trace->first_row; index < trace->end_row; index++) {
    TaskMeans means = get_task_means(scenario, workload->graphs->tasks, arrival_reader_get_row(reader, index));
    sums.cycles += means.cycles;
    sums.size_bits += means.size_bits;
    sums.result_bits += means.result_bits;
    sums.prompt_tokens += means.prompt_tokens;
    sums.output_tokens += means.output_tokens;
  }
  arena_destroy(scratch);
  return (TaskMeans){sums.cycles / row_count, sums.size_bits / row_count, sums.result_bits / row_count,
                     sums.prompt_tokens / row_count, sums.output_tokens / row_count};
}

DemandContext create_demand_context(Arena *arena, const Scenario *scenario, Tier tier) {
  DemandContext context = {.arena = arena, .scenario = scenario, .tier = tier};
  for (int32_t i = 0; i < scenario->group_count; i++)
    if (scenario->groups[i].name_id >= context.name_count) context.name_count = scenario->groups[i].name_id + 1;
  NamedGroup *named = NEW(arena, NamedGroup, context.name_count);
  for (const NodeGroup *group = scenario->groups; group < scenario->groups + scenario->group_count; group++) {
    if (group->name_id >= 0) named[group->name_id] = (NamedGroup){group->tier, group->speed_hz};
    if (group->speed_hz > 0) context.tier_speed_hz[group->tier] = group->speed_hz;
  }
  context.named = named;
  return context;
}

static NamedGroup resolve_target(const DemandContext *context, Target target) {
  if (target.kind == TARGET_GROUP) return context->named[target.index];
  if (target.kind == TARGET_TIER) return (NamedGroup){target.index, context->tier_speed_hz[target.index]};
  const NodeGroup *group = get_node_group(context->scenario, target.index);
  return (NamedGroup){group->tier, group->speed_hz};
}

static Tier get_task_tier(const DemandContext *context, const TaskSpec *task) {
  if (task->pin.kind != TARGET_ANY) return resolve_target(context, task->pin).tier;
  for (int32_t i = 0; i < task->time_count; i++)
    if (resolve_target(context, task->times[i].target).tier == context->tier) return context->tier;
  return task->time_count ? resolve_target(context, task->times->target).tier : context->tier;
}

// Converts `times` to cycles at the speed of the nodes that they name.
static double get_cycles_on_tier(const DemandContext *context, const TaskSpec *task, Tier tier, double work_cycles) {
  double cycles = 0, entry_count = 0;
  for (const RunTime *time = task->times; time && time < task->times + task->time_count; time++) {
    if (task->pin.kind == TARGET_NODE && target_contains(context->scenario, time->target, task->pin.index))
      return time->run_s * resolve_target(context, task->pin).speed_hz;
    NamedGroup nodes = resolve_target(context, time->target);
    if (nodes.tier != tier) continue;
    cycles += time->run_s * nodes.speed_hz;
    entry_count++;
  }
  return entry_count ? cycles / entry_count : work_cycles;
}

static void add_task(const DemandContext *context, const TaskSpec *task, const TraceRow *row, double share,
                     Demand *demand) {
  Tier tier = get_task_tier(context, task);
  TaskMeans means = get_task_means(context->scenario, task, row);
  double fixed_cycles = estimate_service_work(context->scenario->services, task->service, row).fixed_cycles;
  double cycles = share * (get_cycles_on_tier(context, task, tier, means.cycles) + fixed_cycles);
  if (task->pin.kind == TARGET_NODE || task->pin.kind == TARGET_GROUP)
    LIST_PUSH(context->arena, demand->pinned, (PinnedDemand){task->pin, cycles});
  else
    demand->cycles[tier] += cycles;
  demand->bits[TIER_LOCAL][tier] += share * means.size_bits;
  demand->bits[tier][TIER_LOCAL] += share * means.result_bits;
}

Demand estimate_job_demand(const DemandContext *context, const Workload *workload, const TraceRow *row) {
  Demand demand = {0};
  const RandomGraph *random = &workload->random_graph;
  demand.cycles[context->tier] =
      distribution_get_mean(&random->task_count) * distribution_get_mean(&random->work_cycles);
  // Only whether data moves within a tier matters, so one edge stands for those of a random graph.
  demand.bits[context->tier][context->tier] = distribution_get_mean(&random->data_bits);
  bool has_own_graph = row && row->graph >= 0;
  int32_t graph_count = has_own_graph ? 1 : workload->graph_count;
  for (int32_t i = 0; i < graph_count; i++) {
    const Graph *graph = &workload->graphs[has_own_graph ? row->graph : i];
    double share = 1.0 / graph_count;
    for (int32_t task = 0; task < graph->task_count; task++)
      add_task(context, &graph->tasks[task], row, share, &demand);
    for (int32_t j = 0; j < graph->edge_count; j++) {
      const EdgeSpec *edge = &graph->edges[j];
      demand.bits[get_task_tier(context, &graph->tasks[edge->from])][get_task_tier(context, &graph->tasks[edge->to])] +=
          share * distribution_get_mean(&edge->data_bits);
    }
  }
  return demand;
}
