// The tasks that a dispatcher holds, and a bounded shortlist of them. Tasks that compete for the same nodes form a
// pool, so that those whose nodes are busy do not displace others from the shortlist.
#pragma once

#include "sim/environment/dispatch_state.h"

constexpr int BACKLOG_POOL_COUNT = 4;
constexpr int MAX_SHORTLIST_TASKS = 18 * BACKLOG_POOL_COUNT;

typedef struct Backlog Backlog;

Backlog *backlog_create(Arena *arena);
void backlog_begin_episode(Backlog *backlog);

// Call after dispatch_state_add_ready_task. Returns false, and adds nothing, if the task needs a new pool and all are
// in use.
bool backlog_add_task(Backlog *backlog, const Sim *sim, Task *task);
// Call after dispatch_state_assign_task.
void backlog_remove_task(Backlog *backlog, const Task *task);
void backlog_remove_job(Backlog *backlog, const Job *job);

// Returns the number of `tasks` written. From each pool it takes the jobs with the least remaining work, one with much,
// the one with the next deadline, and a new job. From each job it takes the tasks of highest rank, and one of low rank.
int backlog_shortlist_tasks(Backlog *backlog, double now_s, Task *tasks[MAX_SHORTLIST_TASKS]);
// A device's job is new when one of its tasks has just become ready, since its device may be free when no other node
// is. Advances each pool to its next new job. Returns false if there are none.
bool backlog_advance_new_jobs(Backlog *backlog);
