// Planned transfers take turns on their links. Such a transfer starts when its data is ready, no other holds one of its
// links, and none that was planned earlier on them is still to be sent. Two time limits rule out a deadlock: after its
// own planned start it no longer waits for data that is late, and it holds its links for at most twice its planned
// duration.
#pragma once

#include "sim/model/engine/transfer_record.h"

// Binds a new transfer of a job with a `transfer_plan` to its entry there, if it has one. Returns false if it may be
// sent now. Otherwise a timer of `timer_type` fires later, and must be passed to transfer_plan_handle_timer.
[[nodiscard]] bool transfer_plan_defer(Sim *sim, JobTransfer *record, const TimerType *timer_type);
// Returns the deferred transfer that must be sent now, or NULL.
[[nodiscard]] JobTransfer *transfer_plan_handle_timer(Sim *sim, Timer *timer);
bool transfer_plan_is_deferred(const PlannedTransfer *plan);
// Frees the links of a transfer that has been sent or cancelled. Does nothing the second time.
void transfer_plan_release(Sim *sim, PlannedTransfer *plan);
// Removes the planned transfers of an ended job that were never sent.
void transfer_plan_end_job(Sim *sim, const Job *job);
