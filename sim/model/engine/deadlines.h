// Drops a job at its deadline.
#pragma once

#include "sim/model/engine/state.h"

// The timer in `Job.deadline_timer`.
extern const TimerType DEADLINE_TIMER;

// Drops the part's job, and returns true, if it has `drop_early` and `run_s` more would make it late.
[[nodiscard]] bool drop_if_late(Sim *sim, const Part *part, double run_s);
