// Validates and applies the placements that a policy chooses.
#include "sim/model/engine/allocation.h"
#include "sim/model/engine/decisions.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/parts.h"
#include "sim/model/engine/radio_allocation.h"
#include "sim/model/engine/serving.h"
#include "sim/model/engine/tasks.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

[[noreturn, gnu::format(printf, 2, 3)]] static void raise_placement_error(const Task *task, const char *format, ...) {
  char reason[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  Name buffer;
  raise_runtime_error("invalid placement for task '%s' of job %lld: %s", get_task_name(task, &buffer),
                      (long long)task->job->id, reason);
}

[[gnu::noinline]] static void validate_allocations(const Sim *sim, const Task *task, const Placement *placement) {
  char reason[200];
  if (!validate_allocation(sim->scenario, placement->node, placement->allocation, reason, sizeof reason) ||
      !validate_radio_allocation(sim, task->job->source, placement->allocation, reason, sizeof reason))
    raise_placement_error(task, "%s", reason);
}

static void validate_placement(const Sim *sim, const Task *task, const Placement *placement) {
  const Scenario *scenario = sim->scenario;
  if (placement->node < 0 || placement->node >= scenario->node_count)
    raise_placement_error(task, "there is no such node: `node` is %d, expected 0 to %d", placement->node,
                          scenario->node_count - 1);
  if (!sim_is_allowed(sim, task, placement->node))
    raise_placement_error(
        task,
        "%s is unreachable from the task's source, is excluded by its `pin` or `times`, or cannot hold its service",
        format_node_name(scenario, placement->node).text);
  static const Allocation DEFAULT_ALLOCATION = {};
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
  if (memcmp(&placement->allocation, &DEFAULT_ALLOCATION, sizeof DEFAULT_ALLOCATION) != 0)
    validate_allocations(sim, task, placement);
}

// A job that cannot send its input is aborted before the policy's next placement, which must not see its load.
static void place_task(Sim *sim, Task *task, const Placement *placements, int count, double planned_start_s) {
  Placement adjusted[TIER_COUNT];
  if (UNLIKELY(sim->has_serving)) {
    count = serving_adjust_placements(sim, task, placements, count, adjusted);
    placements = adjusted;
    // A fixed start order could deadlock with a wait for memory or for a batch.
    if (task->request) planned_start_s = NAN;
  }
  decisions_remove_held_task(sim, task);
  task->placed = true;
  for (int i = 0; i < count; i++) {
    if (placements[i].share == 0 || part_fetch_inputs(sim, part_create(sim, task, &placements[i], planned_start_s)))
      continue;
    job_fail_transfer(sim, task->job);
    return;
  }
  if (sim->has_serving && task->state == TASK_READY) serving_begin_attempt(sim, task);
}

void sim_check_placements(const Sim *sim, const Task *task, const Placement *placements, int count) {
  unsigned used_tiers = 0;
  double total_share = 0;
  for (const Placement *placement = placements; placement < placements + count; placement++) {
    if (placement->share == 0) continue;
    if (!(placement->share > 0)) raise_placement_error(task, "`share` is %g, expected 0 to 1", placement->share);
    validate_placement(sim, task, placement);
    Tier tier = get_node_tier(sim->scenario, placement->node);
    if (used_tiers >> tier & 1)
      raise_placement_error(task, "it has two parts on the %s tier, expected at most one", get_tier_name(tier));
    if (used_tiers && task->job->task_count > 1)
      raise_placement_error(task, "only the task of a one-task job may be split, and its job has %d tasks",
                            task->job->task_count);
    used_tiers |= 1U << tier;
    total_share += placement->share;
  }
  if (fabs(total_share - 1) > 1e-6) raise_placement_error(task, "its shares must sum to 1, but sum to %g", total_share);
}

void sim_assign(Sim *sim, Task *task, const Placement *placements, int count) {
  if (task->job->status != JOB_RUNNING) return;
  if (task->state != TASK_READY || task->placed) raise_placement_error(task, "it is not ready, or is already placed");
  sim_check_placements(sim, task, placements, count);
  place_task(sim, task, placements, count, NAN);
}

void sim_assign_in_advance(Sim *sim, Task *task, Placement placement) {
  if (task->job->status != JOB_RUNNING) return;
  assert(!task->parts);
  place_task(sim, task, &placement, 1, NAN);
}

void sim_reject(Sim *sim, Task *task) {
  assert(task->job->status != JOB_RUNNING || (task->state == TASK_READY && !task->placed));
  job_abort(sim, task->job, LOSS_REJECTION);
}

void sim_plan(Sim *sim, Task *task, int32_t node, double start_s) {
  if (task->job->status != JOB_RUNNING) return;
  if (task->placed) raise_placement_error(task, "it is already planned");
  if (!(start_s >= 0)) raise_placement_error(task, "`start_s` is %g, expected at least 0", start_s);
  Placement placement = {.node = node, .share = 1};
  validate_placement(sim, task, &placement);
  place_task(sim, task, &placement, 1, start_s);
}
