// Executes all runs of a scenario on threads or a cluster, and stores them.
#pragma once

#include "sim/study/run_scheduler.h"

// `outcome` is filled also when an error is raised.
void study_run(Arena *parent, const StudyRequest *request, mecsim_outcome *outcome);

// Calls `coordinate` with the plan on rank 0, or without a cluster. The other ranks execute the runs that it sends.
void study_coordinate(Arena *parent, const StudyRequest *request,
                      void (*coordinate)(Arena *arena, Plan *plan, void *context), void *context);
// Returns when the queued runs are stored, or the study is stopping.
void study_execute_pending_runs(Arena *arena, RunScheduler *scheduler);

// Repeats a stored run from its stored scenario. `request` provides the catalog and the options.
void study_repeat(Arena *arena, const mecsim_stored_run *run, StudyRequest request, mecsim_outcome *outcome);

// Trains the scenario's only learning policy, and saves the agent to `agent_path`.
void study_train(Arena *arena, const ScenarioRequest *request, const char *agent_path,
                 const mecsim_callbacks *callbacks);
