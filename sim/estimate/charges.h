// The cost and the carbon that a job causes, at the rates of its arrival. The price of a server's uptime and its idle
// power do not depend on the job, and are omitted.
#pragma once

#include "sim/estimate/job_cost.h"

// Of computing the whole task on `node` at `speed_hz`.
Charges estimate_compute_charges(const Scenario *scenario, const Task *task, int32_t node, double speed_hz);

// Of a job that has ended. The transfers count only if the objective weighs charges.
Charges get_job_charges(const Scenario *scenario, const Job *job);

// Of computing all tasks on the dearest group of servers, and sending all data over the dearest path to one.
Charges estimate_job_max_charges(Sim *sim, const ServerOrder *order, const Job *job);
