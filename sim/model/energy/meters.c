#include "sim/model/energy/meters.h"

#include <assert.h>

void energy_meters_create(EnergyMeters *meters, Arena *arena, const Scenario *scenario) {
  *meters = (EnergyMeters){.arena = arena, .scenario = scenario};
  for (const NodeGroup *group = scenario->groups; group < scenario->groups + scenario->group_count; group++)
    meters->has_dynamic_energy |= group->energy_j_per_bit != 0 || group->energy_j_per_cycle != 0 ||
                                  group->capacitance != 0 || group->busy_power_w != group->idle_power_w;
  if (meters->has_dynamic_energy) meters->by_node = NEW(arena, EnergyMeter, scenario->node_count);
}

void energy_meters_add(EnergyMeters *meters, int32_t node, double energy_j) {
  if (energy_j == 0) return;
  assert(meters->has_dynamic_energy);
  EnergyMeter *meter = &meters->by_node[node];
  if (meter->episode_j == 0) LIST_PUSH(meters->arena, meters->active_nodes, node);
  meter->episode_j += energy_j;
}

void energy_meters_reset(EnergyMeters *meters) {
  while (meters->active_nodes.count)
    meters->by_node[meters->active_nodes.items[--meters->active_nodes.count]].episode_j = 0;
}

void energy_meters_end_episode(EnergyMeters *meters) {
  while (meters->active_nodes.count) {
    EnergyMeter *meter = &meters->by_node[meters->active_nodes.items[--meters->active_nodes.count]];
    *meter = (EnergyMeter){.total_j = meter->total_j + meter->episode_j};
  }
}

double energy_meters_get_total_j(const EnergyMeters *meters, int32_t node, double uptime_s) {
  double dynamic_j = meters->has_dynamic_energy ? meters->by_node[node].total_j : 0;
  return dynamic_j + get_node_group(meters->scenario, node)->idle_power_w * uptime_s;
}
