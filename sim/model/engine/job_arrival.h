// Draws and admits each job when it arrives.
#pragma once

#include "sim/model/engine/state.h"

void job_arrival_create(Sim *sim);
// Seeds the workloads' random streams, and schedules the first arrival.
void job_arrival_begin_episode(Sim *sim);
