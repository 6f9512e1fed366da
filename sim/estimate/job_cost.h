// Data and energy totals of a whole job. They do not depend on the job's placement.
#pragma once

#include "sim/estimate/task_cost.h"

// The servers in descending order of speed, with those of one group adjacent.
typedef struct {
  int32_t *servers;
  int32_t *group_ends; // by index in `servers`: the index after the last server of its group
} ServerOrder;

ServerOrder sort_servers_by_speed(Arena *arena, const Scenario *scenario);

// The sum of the job's edge data and, if its source is a device, its inputs and results.
double get_job_transfer_bits(const Job *job);

// Energy of the whole job on its maximum-energy node, with all its data sent over the maximum-energy path. It samples
// the job's device and one server of each of the fastest groups.
double estimate_job_max_energy_j(Sim *sim, const ServerOrder *order, const Job *job);
