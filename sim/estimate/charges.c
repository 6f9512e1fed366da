#include "sim/estimate/charges.h"

#include <math.h>

// With more groups, a job's maximum is that of an evenly spaced sample of them.
constexpr int MAX_SAMPLED_GROUPS = 64;

Charges estimate_compute_charges(const Scenario *scenario, const Task *task, int32_t node, double speed_hz) {
  const NodeGroup *group = get_node_group(scenario, node);
  double run_s = group->tariff ? estimate_run_time_s(scenario, task, node) : INFINITY;
  if (run_s == INFINITY) return (Charges){};
  return tariff_charge_computation(group->tariff, task->job->arrival_s, run_s * group->speed_hz / speed_hz,
                                   task_get_energy_j(scenario, task, node, speed_hz));
}

// A part that was lost while it ran does not record its progress.
static double get_busy_s(const Part *part) {
  if (isnan(part->start_s)) return 0;
  return isnan(part->finish_s) ? fmin(part->run_s, part->task->job->finish_s - part->start_s) : part->run_s;
}

Charges get_job_charges(const Scenario *scenario, const Job *job) {
  Charges sum = job->transfer_charges;
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    for (const Part *part = task->parts; part; part = part->next) {
      const Tariff *tariff = get_node_group(scenario, part->node)->tariff;
      if (tariff)
        sum = add_charges(sum, 1,
                          tariff_charge_computation(tariff, job->arrival_s, get_busy_s(part), part->compute_energy_j));
    }
  return sum;
}

Charges estimate_job_max_charges(Sim *sim, const ServerOrder *order, const Job *job) {
  const Scenario *scenario = sim_get_scenario(sim);
  double bits = get_job_transfer_bits(job);
  Charges max_compute = {}, max_per_bit = {};
  int32_t stride = 1 + scenario->group_count / MAX_SAMPLED_GROUPS;
  for (int32_t index = 0, group = 0; index < scenario->server_count; index = order->group_ends[index], group++) {
    if (group % stride) continue;
    int32_t node = order->servers[index], from = job->source == CONTROLLER ? order->servers[0] : job->source;
    Charges compute = {};
    for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
      compute = add_charges(compute, 1,
                            estimate_compute_charges(scenario, task, node, get_node_group(scenario, node)->speed_hz));
    max_compute = get_max_charges(max_compute, compute);
    if (bits > 0) max_per_bit = get_max_charges(max_per_bit, sim_get_intact_path(sim, job, from, node).charges_per_bit);
  }
  return add_charges(max_compute, bits, max_per_bit);
}
