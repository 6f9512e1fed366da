#include "sim/reward/server_front.h"

#include "sim/core/min_max.h"
#include "sim/estimate/task_cost.h"

static double get_j_per_cycle(const Scenario *scenario, FrontKind kind, int32_t server) {
  static const Task ONE_CYCLE = {.work_cycles = 1};
  const NodeGroup *group = get_node_group(scenario, server);
  double energy_j = task_get_energy_j(scenario, &ONE_CYCLE, server, group->speed_hz);
  for (int32_t level = 0; kind == FRONT_CHEAPEST && level + 1 < group->speed_level_count; level++)
    energy_j = min_double(energy_j, task_get_energy_j(scenario, &ONE_CYCLE, server, group->speed_levels_hz[level]));
  return energy_j;
}

// Prices may be negative, so where charges count, a server covers only its equals.
static bool covers_server(const Scenario *scenario, FrontKind kind, int32_t server, int32_t other) {
  int32_t cheaper = kind == FRONT_CHEAPEST ? server : other, costlier = kind == FRONT_CHEAPEST ? other : server;
  const NodeGroup *low = get_node_group(scenario, cheaper), *high = get_node_group(scenario, costlier);
  if (low == high) return true;
  if (low->speed_hz < high->speed_hz || low->energy_j_per_bit > high->energy_j_per_bit) return false;
  double low_j = get_j_per_cycle(scenario, kind, cheaper), high_j = get_j_per_cycle(scenario, kind, costlier);
  if (!scenario->objective.weighs_charges) return low_j <= high_j;
  return low_j == high_j && low->tariff == high->tariff && low->speed_hz == high->speed_hz &&
         low->energy_j_per_bit == high->energy_j_per_bit && low->speed_level_count == 1 && high->speed_level_count == 1;
}

bool server_front_covers(const Scenario *scenario, FrontKind kind, ServerFront front, int32_t server) {
  for (int32_t i = 0; i < front.count; i++)
    if (covers_server(scenario, kind, front.nodes[i], server)) return true;
  return false;
}

ServerFront server_front_create(Arena *arena, const Scenario *scenario, FrontKind kind, int32_t first, int32_t end) {
  LIST(int32_t) nodes = {};
  for (int32_t server = first; server < end; server++) {
    if (server_front_covers(scenario, kind, (ServerFront){nodes.items, nodes.count}, server)) continue;
    int32_t count = 0;
    for (int32_t i = 0; i < nodes.count; i++)
      if (!covers_server(scenario, kind, server, nodes.items[i])) nodes.items[count++] = nodes.items[i];
    nodes.count = count;
    LIST_PUSH(arena, nodes, server);
  }
  return (ServerFront){nodes.items, nodes.count};
}
