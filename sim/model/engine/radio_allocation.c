#include "sim/model/engine/radio_allocation.h"

#include <stdio.h>

// A policy that computes in single precision may exceed a limit by rounding.
constexpr double LIMIT_TOLERANCE = 1e-6;

static bool is_within_limit(double value, double limit) {
  return value >= 0 && value <= limit * (1 + LIMIT_TOLERANCE);
}

bool validate_radio_allocation(const Sim *sim, int32_t source, Allocation allocation, char *reason,
                               size_t reason_size) {
  if (!select_radio_allocation(&allocation)) return true;
  double max_power_w = sim_get_max_transmit_power_w(sim, source);
  if (!is_within_limit(allocation.bandwidth_share, 1))
    snprintf(reason, reason_size, "`bandwidth_share` is %g, expected 0 to 1", allocation.bandwidth_share);
  else if (!is_within_limit(allocation.transmit_power_w, max_power_w))
    snprintf(reason, reason_size, "`transmit_power_w` is %g, expected 0 to %g, the transmit power of %s",
             allocation.transmit_power_w, max_power_w, format_node_name(sim->scenario, source).text);
  else if (allocation.bandwidth_share > 0 && sim->options.transport)
    snprintf(reason, reason_size, "`bandwidth_share` is %g, expected 0, because ns-3 cannot reserve a share of a radio",
             allocation.bandwidth_share);
  else
    return true;
  return false;
}

bool task_has_transmit_power(const Task *task) {
  for (const Part *part = task->parts; part; part = part->next)
    if (part->allocation.transmit_power_w > 0) return true;
  return task->spec && task->spec->allocation.transmit_power_w > 0;
}
