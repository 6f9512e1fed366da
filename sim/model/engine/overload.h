// Stops a run whose backlog has exceeded `backlog_limit`.
#pragma once

#include "sim/model/engine/state.h"

// The message names the longest queue.
[[noreturn]] void raise_overload_error(const Sim *sim);
