// Runs a study on several processes. Rank 0 dispatches runs to idle ranks, and stores the rows that they return.
#pragma once

#include "sim/study/run_scheduler.h"

// For rank 0. Returns when all dispatched runs are stored, or the study is stopping.
void cluster_dispatch_runs(Arena *arena, const mecsim_cluster *cluster, RunScheduler *scheduler);
// For rank 0, also after an error. Stops the other ranks, and waits for their acknowledgements.
void cluster_stop_workers(Arena *arena, const mecsim_cluster *cluster);

// For the other ranks. Executes runs until stopped; errors are sent to rank 0.
void cluster_run_worker(Arena *arena, const StudyRequest *request);
