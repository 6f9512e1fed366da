#include "sim/estimate/requirements.h"

#include "sim/estimate/task_cost.h"

static bool has_unrestricted_task(const Workload *workload) {
  for (const Graph *graph = workload->graphs; graph < workload->graphs + workload->graph_count; graph++)
    for (int32_t task = 0; task < graph->task_count; task++)
      if (task_spec_is_unrestricted(&graph->tasks[task])) return true;
  return !workload->graph_count;
}

// Returns a source of the workload that cannot use the tier, or NO_NODE.
static int32_t find_source_without_tier(Sim *sim, const Workload *workload, Tier tier) {
  for (int32_t i = 0; i < workload->source_count; i++) {
    int32_t source = workload->sources[i];
    if (!sim_source_has_tier(sim, source, tier)) return source;
  }
  return NO_NODE;
}

typedef struct {
  Arena *scratch;
  const Scenario *scenario;
  const PolicySpec *spec;
  Tier tier;
} TierCheck;

static void check_tier(void *context) {
  static const char *const requirements[] = {"a device to run on", "an edge server", "the cloud"};
  static const char *const remedies[] = {"send the workload from devices that have a `speed`",
                                         "add `edge`, and the `radio` and links that lead to it",
                                         "add `cloud`, and the `radio` and `uplink` that lead to it"};
  const TierCheck *check = context;
  const Scenario *scenario = check->scenario;
  Sim *sim = sim_create(check->scratch, scenario, (SimOptions){0});
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++) {
    int32_t source = has_unrestricted_task(workload) ? find_source_without_tier(sim, workload, check->tier) : NO_NODE;
    if (source != NO_NODE)
      raise_input_error(check->spec->location,
                        "policy '%s' needs %s, which %s of workload '%s' does not have; %s, or use another policy",
                        check->spec->label, requirements[check->tier], format_node_name(scenario, source).text,
                        workload->name, remedies[check->tier]);
  }
}

void require_tier(const Scenario *scenario, const PolicySpec *spec, Tier tier) {
  TierCheck check = {arena_create(nullptr), scenario, spec, tier};
  Error error;
  bool passed = error_guard(&error, check_tier, &check);
  arena_destroy(check.scratch);
  if (!passed) error_raise(&error);
}

static bool has_several_tasks(const Workload *workload) {
  for (int32_t i = 0; i < workload->graph_count; i++)
    if (workload->graphs[i].task_count > 1) return true;
  return !workload->graph_count;
}

void require_single_tasks(const Scenario *scenario, const PolicySpec *spec) {
  for (int32_t i = 0; i < scenario->workload_count; i++)
    if (has_several_tasks(&scenario->workloads[i]))
      raise_input_error(spec->location,
                        "policy '%s' places one-task jobs, but workload '%s' is a DAG; use greedy, heft or ranker",
                        spec->label, scenario->workloads[i].name);
}
