// Dispatches the runs of a study, tracks their progress and stores their results. All functions are thread-safe.
#pragma once

#include "sim/study/monitor.h"
#include "sim/study/plan.h"

typedef struct RunScheduler RunScheduler;

constexpr int32_t NO_RUN = -1;

// Opens the database, and adds or resumes the study. The calling thread becomes the owner, on which callbacks run.
RunScheduler *scheduler_create(Arena *arena, const Plan *plan);
const Plan *scheduler_get_plan(const RunScheduler *scheduler);
// Counts the undispatched runs whose `needs_calling_thread` has this value.
int32_t scheduler_count_pending_runs(RunScheduler *scheduler, bool needs_calling_thread);
RunSpec scheduler_get_run_spec(const RunScheduler *scheduler, int32_t run);

// For a search. Only the owner may call these, while no run is executing.
Database *scheduler_get_database(const RunScheduler *scheduler);
int64_t scheduler_get_study_id(const RunScheduler *scheduler);
// Registers the first run of the plan that it does not know yet, and queues it unless `is_done`.
void scheduler_add_run(RunScheduler *scheduler, int64_t run_id, bool is_done);
// Replaces the fraction and the activity in the reports of progress. `activity` is copied.
void scheduler_set_search_progress(RunScheduler *scheduler, double fraction, const char *activity);

// Returns the most expensive undispatched run, or NO_RUN if none remains or the study is stopping. The owner thread
// first gets, in order, the runs that need a calling thread: its own, or another rank's.
int32_t scheduler_take_run(RunScheduler *scheduler);
// Raises ERROR_INTERRUPTED if the study is stopping.
void scheduler_update_progress(RunScheduler *scheduler, int32_t run, bool is_training, double fraction);
// Stores a run or its failure, and destroys `result`. A storage error or a fatal `result` stops the study.
void scheduler_record_result(RunScheduler *scheduler, int32_t run, const RunResult *result);

// Requests a stop. Only the first `reason` is kept.
void scheduler_request_stop(RunScheduler *scheduler, const Error *reason);
bool scheduler_is_stopping(RunScheduler *scheduler);
// Invokes the callbacks that are due. Does nothing except on the owner thread.
void scheduler_report_progress(RunScheduler *scheduler);

// Call these after all workers have ended. They raise the stop reason, or else the first failure. In a search, a run
// that is stopped as overloaded is a result and not a failure.
void scheduler_raise_if_unfinished(RunScheduler *scheduler);
void scheduler_finish_study(RunScheduler *scheduler, mecsim_outcome *outcome);
