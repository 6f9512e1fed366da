#include "sim/model/engine/parts.h"

#include "sim/model/engine/allocation.h"

#include <math.h>

[[gnu::noinline]] static double find_listed_time_s(const Scenario *scenario, const Task *task, int32_t node) {
  const TaskSpec *spec = task->spec;
  for (const RunTime *time = spec->times; time < spec->times + spec->time_count; time++)
    if (target_contains(scenario, time->target, node))
      return task_get_listed_time_s(task, (int32_t)(time - spec->times));
  return INFINITY;
}

double task_get_run_time_s(const Scenario *scenario, const Task *task, int32_t node) {
  if (UNLIKELY(task->spec && task->spec->time_count)) return find_listed_time_s(scenario, task, node);
  return task->work_cycles / get_node_group(scenario, node)->speed_hz;
}

double task_get_energy_j(const Scenario *scenario, const Task *task, int32_t node, double speed_hz) {
  const NodeGroup *group = get_node_group(scenario, node);
  bool has_times = task->spec && task->spec->time_count;
  double cycles = has_times ? task_get_run_time_s(scenario, task, node) * group->speed_hz : task->work_cycles;
  return energy_compute_dynamic_j(group, task->size_bits, cycles, speed_hz);
}

static double get_part_energy_j(const Sim *sim, const Part *part) {
  if (!sim->energy.has_dynamic_energy) return 0;
  const Task *task = part->task;
  double speed_hz = part->allocation.speed_hz;
  if (task->actual_work_cycles == 0) return part->share * task_get_energy_j(sim->scenario, task, part->node, speed_hz);
  return part->share * energy_compute_dynamic_j(get_node_group(sim->scenario, part->node), task->size_bits,
                                                task->actual_work_cycles, speed_hz);
}

double part_get_power_w(const Sim *sim, const Part *part) {
  return part->run_s > 0 ? get_part_energy_j(sim, part) / part->run_s : 0;
}

[[gnu::noinline]] static double get_min_edge_load_s(const Sim *sim) {
  double min_load_s = INFINITY;
  for (int32_t node = 0; node < sim->scenario->edge_count; node++)
    min_load_s = min_double(min_load_s, compute_get_load_s(&sim->compute, node));
  return min_load_s;
}

Part *part_create(Sim *sim, Task *task, const Placement *placement, double planned_start_s) {
  const Scenario *scenario = sim->scenario;
  Node *node = compute_get_or_create_node(&sim->compute, placement->node);
  double full_speed_hz = node->group->speed_hz;
  double task_run_s = task->actual_work_cycles > 0 ? task->actual_work_cycles / full_speed_hz
                                                   : task_get_run_time_s(scenario, task, placement->node);
  Allocation allocation = resolve_allocation(scenario, task, placement->node, placement->allocation);
  double run_s = placement->share * task_run_s;
  if (allocation.speed_hz < full_speed_hz) run_s *= full_speed_hz / allocation.speed_hz;
  double backlog_s = compute_get_load_s(&sim->compute, placement->node);
  double min_backlog_s = scenario->objective.balance > 0 ? get_min_edge_load_s(sim) : 0;
  if (task->spec && task->spec->time_count) task->work_cycles = task_run_s * full_speed_hz;
  Part *part = pool_allocate(sim->arena, &sim->jobs.part_pool, sizeof *part);
  *part = (Part){.task = task,
                 .next = task->parts,
                 .node = placement->node,
                 .share = placement->share,
                 .allocation = allocation,
                 .run_s = run_s,
                 .backlog_s = backlog_s,
                 .min_backlog_s = min_backlog_s,
                 .assigned_s = sim->clock.now_s,
                 .queued_s = NAN,
                 .start_s = NAN,
                 .finish_s = NAN,
                 .returned_s = NAN,
                 .execution = create_execution(node->group, task, allocation.cpu_share)};
  part->execution.run_s = run_s;
  task->parts = part;
  task->parts_to_compute++;
  task->parts_to_return++;
  compute_reserve(&sim->compute, node, &part->execution, planned_start_s);
  return part;
}

void part_record_start(Sim *sim, Part *part) {
  assert(part->execution.state == EXECUTION_RUNNING && part->state < PART_RUNNING);
  part->state = PART_RUNNING;
  if (isnan(part->start_s)) part->start_s = sim->clock.now_s;
  Battery *battery = batteries_find(&sim->batteries, part->node);
  if (battery) battery_add_load(battery, &sim->clock, part_get_power_w(sim, part));
}

static void charge_energy(Sim *sim, Part *part, double energy_j) {
  part->compute_energy_j += energy_j;
  energy_meters_add(&sim->energy, part->node, energy_j);
  Battery *battery = batteries_find(&sim->batteries, part->node);
  if (battery) battery_remove_load(battery, &sim->clock, part_get_power_w(sim, part), energy_j);
}

void part_record_completion(Sim *sim, Part *part) {
  assert(part->execution.state == EXECUTION_ENDED && part->state == PART_RUNNING);
  charge_energy(sim, part, get_part_energy_j(sim, part) - part->compute_energy_j);
  part->state = PART_RETURNING;
  part->finish_s = sim->clock.now_s;
}

void part_record_suspension(Sim *sim, Part *part, double used_s) {
  assert(part->execution.state == EXECUTION_QUEUED && part->state == PART_RUNNING);
  charge_energy(sim, part, used_s * part_get_power_w(sim, part));
  part->state = PART_QUEUED;
}

void part_cancel(Sim *sim, Part *part) {
  if (part->service_use) sim->serving->release_part(sim, part);
  // The execution of a member of a batch has ended when the batch starts.
  if (part->state < PART_RETURNING && part->execution.state != EXECUTION_ENDED) {
    double used_s = compute_cancel(&sim->compute, compute_find_node(&sim->compute, part->node), &part->execution);
    if (part->state == PART_RUNNING) charge_energy(sim, part, used_s * part_get_power_w(sim, part));
  }
  part->state = PART_LOST;
}
