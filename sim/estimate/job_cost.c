#include "sim/estimate/job_cost.h"

#include <math.h>
#include <stdlib.h>

constexpr int MAX_SAMPLED_GROUPS = 8;

static int compare_servers(const void *left, const void *right, void *context) {
  const Scenario *scenario = context;
  int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
  const NodeGroup *group = get_node_group(scenario, a), *other = get_node_group(scenario, b);
  if (group->speed_hz != other->speed_hz) return group->speed_hz > other->speed_hz ? -1 : 1;
  return group == other ? a - b : group < other ? -1 : 1;
}

ServerOrder sort_servers_by_speed(Arena *arena, const Scenario *scenario) {
  int32_t count = scenario->server_count;
  ServerOrder order = {NEW(arena, int32_t, count), NEW(arena, int32_t, count)};
  for (int32_t server = 0; server < count; server++) order.servers[server] = server;
  qsort_r(order.servers, count, sizeof(int32_t), compare_servers, (void *)scenario);
  for (int32_t index = count - 1, end = count; index >= 0; index--) {
    if (get_node_group(scenario, order.servers[index]) != get_node_group(scenario, order.servers[end - 1]))
      end = index + 1;
    order.group_ends[index] = end;
  }
  return order;
}

double get_job_transfer_bits(const Job *job) {
  double bits = 0;
  if (job->source != CONTROLLER)
    for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
      bits += task->size_bits + task->result_bits;
  for (int32_t edge = 0; edge < job->graph->edge_count; edge++) bits += job->edge_bits[edge];
  return bits;
}

static double estimate_job_compute_energy_j(const Scenario *scenario, const Job *job, int32_t node) {
  double energy_j = 0;
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    if (task_is_unrestricted(task) || isfinite(estimate_run_time_s(scenario, task, node)))
      energy_j += estimate_full_speed_energy_j(scenario, task, node);
  return energy_j;
}

double estimate_job_max_energy_j(Sim *sim, const ServerOrder *order, const Job *job) {
  const Scenario *scenario = sim_get_scenario(sim);
  bool has_device = job->source != CONTROLLER;
  double compute_j =
      node_has_processor(scenario, job->source) ? estimate_job_compute_energy_j(scenario, job, job->source) : 0;
  double bits = get_job_transfer_bits(job), j_per_bit = 0;
  for (int32_t index = 0, group_count = 0; index < scenario->server_count && group_count < MAX_SAMPLED_GROUPS;
       index = order->group_ends[index], group_count++) {
    int32_t node = order->servers[index], from = has_device ? job->source : order->servers[0];
    compute_j = fmax(compute_j, estimate_job_compute_energy_j(scenario, job, node));
    if (bits > 0) j_per_bit = fmax(j_per_bit, sim_get_intact_path(sim, job, from, node).energy_j_per_bit);
  }
  return compute_j + bits * j_per_bit;
}
