#include "sim/environment/node_table.h"

#include "sim/estimate/ranks.h"
#include "sim/estimate/tiers.h"
#include "sim/model/compute/scheduler.h"

static_assert((int)MECSIM_LOCAL == TIER_LOCAL && (int)MECSIM_EDGE == TIER_EDGE && (int)MECSIM_CLOUD == TIER_CLOUD,
              "a Tier is a mecsim_tier");

// Assigns each field in place: a compound literal would also clear and copy `reserved`, which is already zero.
static void fill_node_view(mecsim_node *view, Sim *sim, const Task *task, int32_t node,
                           const int32_t nearest[TIER_COUNT]) {
  const Scenario *scenario = sim_get_scenario(sim);
  const NodeGroup *group = get_node_group(scenario, node);
  int32_t source = task->job->source;
  Path up = sim_get_task_path(sim, task, source, node), down = sim_get_path(sim, node, source);
  TierCost cost = estimate_idle_cost(scenario, task, node, up, down);
  view->id = node;
  view->cell = sim_get_cell(sim, node);
  view->part_count = sim_get_part_count(sim, node);
  view->free_cores = sim_get_free_cores(sim, node);
  view->is_up = sim_node_is_up(sim, node);
  view->is_nearest = node == nearest[group->tier];
  view->load_s = sim_get_load_s(sim, node);
  view->wait_s = estimate_start_delay_s(sim, task, node);
  view->run_s = cost.compute_s;
  view->finish_s =
      estimate_finish_after_s(sim, task, node, view->wait_s, estimate_transfer_times(sim, task, node, &up, &down));
  view->energy_j = cost.energy_j + cost.return_energy_j;
  view->up_rate_bps = up.rate_bps;
  view->down_rate_bps = down.rate_bps;
  view->latency_s = up.latency_s;
  Congestion congestion = sim_get_congestion(sim, source, node);
  view->route_backlog_s = congestion.backlog_s;
  view->route_transfer_count = congestion.transfer_count;
  double gain = sim_get_channel_gain(sim, source);
  view->channel_gain = gain >= 0 ? gain : 0;
  view->max_transmit_power_w = gain >= 0 ? sim_get_max_transmit_power_w(sim, source) : 0;
  view->cold_start_s = task->request ? sim_estimate_cold_start_s(sim, task->request->service, node) : 0;
  view->is_warm = !task->request || sim_is_service_warm(sim, task->request->service, node);
  view->queue_length = sim_get_queue_length(sim, node);
  view->battery = group->tier == TIER_LOCAL ? sim_get_battery_fraction(sim, node) : 1;
  view->tier = (mecsim_tier)group->tier;
  view->cores = group->cores;
  view->speed_hz = group->speed_hz;
  view->levels_hz = group->speed_levels_hz;
  view->level_count = group->speed_level_count;
  view->min_speed_hz = group->min_speed_hz;
  view->battery_j = group->battery_j;
  view->harvest_power_w = group->harvest.is_given ? sim_get_harvest_power_w(sim, node) : 0;
  view->shares_cores = get_cpu_scheduler(group)->shares_cores;
}

static mecsim_nodes build_nearest_table(Sim *sim, const Task *task, mecsim_node *buffer) {
  int32_t nearest[TIER_COUNT], count = 0;
  find_tier_nodes(sim, task, EDGE_SCOPE_CELL, nearest);
  for (Tier tier = 0; tier < TIER_COUNT; tier++)
    if (nearest[tier] != NO_NODE) fill_node_view(&buffer[count++], sim, task, nearest[tier], nearest);
  return (mecsim_nodes){.items = buffer, .count = count};
}

mecsim_nodes build_node_table(Sim *sim, const Task *task, bool nearest_only, mecsim_node *buffer) {
  if (nearest_only) return build_nearest_table(sim, task, buffer);
  int32_t nearest[TIER_COUNT];
  for (Tier tier = 0; tier < TIER_COUNT; tier++) nearest[tier] = sim_find_node_on_tier(sim, task, tier);
  mecsim_nodes table = {.items = buffer};
  const int32_t *candidates = sim_list_candidates(sim, task, &table.count);
  int32_t node_count = get_job_node_count(sim_get_scenario(sim), task->job);
  for (int32_t node_index = 0, listed = 0; node_index < node_count; node_index++) {
    int32_t node = get_job_node(task->job, node_index);
    if (listed < table.count && candidates[listed] == node)
      fill_node_view(&buffer[listed++], sim, task, node, nearest);
    else if (sim_is_allowed(sim, task, node))
      fill_node_view(&buffer[table.count + table.unusable_count++], sim, task, node, nearest);
  }
  return table;
}
