#include "sim/model/engine/allocation.h"

#include "sim/core/min_max.h"
#include "sim/model/compute/scheduler.h"
#include "sim/model/engine/view.h"

#include <stdio.h>

double round_up_speed_hz(const NodeGroup *group, double speed_hz) {
  if (group->min_speed_hz > 0) return min_double(group->speed_hz, max_double(group->min_speed_hz, speed_hz));
  for (int32_t level = 0; level < group->speed_level_count; level++)
    if (group->speed_levels_hz[level] >= speed_hz) return group->speed_levels_hz[level];
  return group->speed_hz;
}

Allocation resolve_allocation(const Scenario *scenario, const Task *task, int32_t node, Allocation requested) {
  const NodeGroup *group = get_node_group(scenario, node);
  Allocation defaults = task->spec ? task->spec->allocation : (Allocation){};
  if (requested.speed_hz == 0)
    requested.speed_hz = defaults.speed_hz > 0 ? round_up_speed_hz(group, defaults.speed_hz) : group->speed_hz;
  if (defaults.cpu_share > 0 && requested.cpu_share == 0 && get_cpu_scheduler(group)->shares_cores)
    requested.cpu_share = defaults.cpu_share;
  if (requested.bandwidth_share == 0) requested.bandwidth_share = defaults.bandwidth_share;
  if (requested.transmit_power_w == 0) requested.transmit_power_w = defaults.transmit_power_w;
  if (node == task->job->source || task->job->source == CONTROLLER)
    requested.bandwidth_share = requested.transmit_power_w = 0;
  return requested;
}

static bool validate_speed(const Scenario *scenario, int32_t node, double speed_hz, char *reason, size_t reason_size) {
  const NodeGroup *group = get_node_group(scenario, node);
  if (round_up_speed_hz(group, speed_hz) == speed_hz) return true;
  Name name = format_node_name(scenario, node);
  if (group->min_speed_hz > 0)
    snprintf(reason, reason_size, "`speed_hz` is %.17g, expected %.17g to %.17g on %s, or 0 for the default", speed_hz,
             group->min_speed_hz, group->speed_hz, name.text);
  else
    snprintf(reason, reason_size,
             "%s has no such speed level: `speed_hz` is %g, expected one of its %d levels from %g to %g, or 0 for the "
             "default",
             name.text, speed_hz, group->speed_level_count, group->speed_levels_hz[0], group->speed_hz);
  return false;
}

static bool validate_cpu_share(const Scenario *scenario, int32_t node, double share, char *reason, size_t reason_size) {
  if (!(share >= MIN_ALLOCATED_SHARE && share <= 1))
    snprintf(reason, reason_size, "`cpu_share` is %.15g, expected %g to 1, or 0 for the default", share,
             MIN_ALLOCATED_SHARE);
  else if (!get_cpu_scheduler(get_node_group(scenario, node))->shares_cores)
    snprintf(reason, reason_size,
             "`cpu_share` is %g, expected 0 on %s, whose `sharing` is not `fair` or `fair_per_source`", share,
             format_node_name(scenario, node).text);
  else
    return true;
  return false;
}

bool validate_allocation(const Scenario *scenario, int32_t node, Allocation allocation, char *reason,
                         size_t reason_size) {
  return (allocation.speed_hz == 0 || validate_speed(scenario, node, allocation.speed_hz, reason, reason_size)) &&
         (allocation.cpu_share == 0 || validate_cpu_share(scenario, node, allocation.cpu_share, reason, reason_size));
}
