// The mean demand of a workload on the tiers, and on the links between them.
#pragma once

#include "sim/scenario/arrival_window.h"

typedef struct {
  double cycles; // of its `work` or its tokens; 0 for a task that has `times`
  double size_bits, result_bits, prompt_tokens, output_tokens;
} TaskMeans;

// `row` is the task's trace row, or NULL.
TaskMeans get_task_means(const Scenario *scenario, const TaskSpec *task, const TraceRow *row);
// The means of a workload's one task, over the rows of its trace if it has one.
TaskMeans compute_workload_means(Arena *arena, const Scenario *scenario, const Workload *workload);

typedef struct {
  Target servers; // a node or a group
  double cycles;
} PinnedDemand;

typedef struct {
  double cycles[TIER_COUNT];           // of tasks that may run on any node of the tier
  double bits[TIER_COUNT][TIER_COUNT]; // from one tier to another
  LIST(PinnedDemand) pinned;
} Demand;

// The properties of a named group, indexed by name_id.
typedef struct {
  Tier tier;
  double speed_hz;
} NamedGroup;

typedef struct {
  Arena *arena;
  const Scenario *scenario;
  Tier tier; // where unpinned tasks are placed
  const NamedGroup *named;
  int32_t name_count;
  double tier_speed_hz[TIER_COUNT];
} DemandContext;

DemandContext create_demand_context(Arena *arena, const Scenario *scenario, Tier tier);
// Returns the demand of one job. `row` is its trace row, or NULL.
Demand estimate_job_demand(const DemandContext *context, const Workload *workload, const TraceRow *row);
